//! A bot walks through generated halls, and knows them only from the lines that the engine has loaded.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet, VecDeque};

use tagfrag_engine::hosted::{Frame, FrameEncoder, LevelStart, SeatChange, TicCommand};
use tagfrag_engine::plant::{ObjectKind, PlantObject};
use tagfrag_engine::{Game, Launch, Machine, MapLine, Netgame, Rules, Warp};
use tagfrag_headless::HeadlessModule;
use tagfrag_native::Native;
use tagfrag_placeholder::hall::hall;

use super::{FREEDOOM, build, data};
use crate::headless::test_game::{engine, settings};

/// The bot plans on squares of this size, and keeps this many of them away from any obstacle.
const SQUARE: i32 = 4;
const CLEARANCE: i32 = 4;
const DOOR: i32 = 1;
const EXIT: i32 = 52;

type Square = [i32; 2];

fn squares_beside(line: &MapLine) -> impl Iterator<Item = Square> {
    let [from, to] = line.ends.map(|it| it.map(|it| it >> 16));
    let steps = (from[0].abs_diff(to[0]).max(from[1].abs_diff(to[1])) as i32 / SQUARE).max(1);
    (0..=steps).flat_map(move |step| {
        let [x, y] = [0, 1].map(|axis| {
            (from[axis] + (to[axis] - from[axis]) * step / steps + SQUARE / 2).div_euclid(SQUARE)
        });
        let reach = || -CLEARANCE..=CLEARANCE;
        reach().flat_map(move |east| reach().map(move |north| [x + east, y + north]))
    })
}

fn is_obstacle(line: &MapLine) -> bool {
    let [[floor, ceiling], [other_floor, other_ceiling]] =
        line.sides.map(|it| it.map(|it| it >> 16));
    let is_open = (floor - other_floor).abs() <= 24
        && ceiling.min(other_ceiling) - floor.max(other_floor) >= 56;
    line.special != DOOR && (line.is_wall || !is_open || line.special == EXIT)
}

/// For each square from which the zone can be reached, the next square on the way. A way touches a door only
/// if it must.
fn ways_to(zone: &PlantObject, lines: &[MapLine]) -> HashMap<Square, Square> {
    let beside = |is_wanted: fn(&MapLine) -> bool| -> HashSet<_> {
        lines
            .iter()
            .filter(|it| is_wanted(it))
            .flat_map(squares_beside)
            .collect()
    };
    let (blocked, at_doors) = (beside(is_obstacle), beside(|it| it.special == DOOR));
    let [west, south, east, north] = zone.area[0].map(|it| i32::from(it) / SQUARE);
    // A machine may stand in the zone's middle, so the goal is a line across it.
    let goals = (west + 2..east - 2).map(|x| [x, south.midpoint(north)]);
    let goals: VecDeque<_> = goals.filter(|it| !blocked.contains(it)).collect();
    let mut ways: HashMap<_, _> = goals.iter().map(|&it| (it, it)).collect();
    let mut queues = [goals, VecDeque::new()];
    while let Some(here @ [x, y]) = queues.iter_mut().find_map(VecDeque::pop_front) {
        for next in [[x + 1, y], [x - 1, y], [x, y + 1], [x, y - 1]] {
            if let Entry::Vacant(way) = ways.entry(next) {
                way.insert(here);
                queues[usize::from(at_doors.contains(&next))]
                    .extend((!blocked.contains(&next)).then_some(next));
            }
        }
    }
    ways
}

/// Starts a co-op level with one player in this seat.
fn enter(machine: &mut Machine<HeadlessModule>, seat: u8) -> FrameEncoder {
    let start = LevelStart {
        map: Warp { episode: 1, map: 1 },
        skill: 3,
        rules: Rules::Coop,
        carry_over: Vec::new(),
    };
    machine
        .begin_level(LevelStart::split(&start.encode()).unwrap().0, None)
        .unwrap();
    let join = SeatChange::Join {
        class: 0,
        frags: 0,
        has_inventory: false,
    };
    let (mut encoder, mut log) = (FrameEncoder::default(), Vec::new());
    encoder.append(
        &Frame {
            changes: vec![(seat, join)],
            ..Frame::default()
        },
        &mut log,
    );
    machine.run_frames(&log, false).unwrap();
    encoder
}

/// Returns the commands that have taken the player from this seat's start into the zone.
fn walk(
    machine: &mut Machine<HeadlessModule>,
    seat: u8,
    zone: &PlantObject,
    ways: &HashMap<Square, Square>,
) -> Vec<TicCommand> {
    let (mut encoder, mut commands) = (enter(machine, seat), Vec::new());
    let (mut target, mut earlier) = (None, [0; 2]);
    for tic in 0..6000 {
        machine.observe_seat(seat).unwrap();
        let body = machine.position().unwrap().unwrap();
        let here = [0, 1].map(|axis| body.position[axis] >> 16);
        if zone.contains(here.map(|it| it as i16)) {
            return commands;
        }
        let ahead = (0..3).try_fold(
            here.map(|it| (it + SQUARE / 2).div_euclid(SQUARE)),
            |it, _| ways.get(&it).copied(),
        );
        target = ahead.or(target);
        let [east, north] = [0, 1].map(|axis| {
            let target = target.expect("the start has a way to the zone")[axis] * SQUARE;
            f64::from(target - here[axis] - 2 * (body.velocity[axis] >> 16))
        });
        let bearing = (north.atan2(east) / std::f64::consts::TAU * 256.0).round() as i32;
        // A demo holds whole 256ths of a circle.
        let turn = ((bearing - (body.angle >> 24) as i32) << 8) as i16;
        let is_stuck =
            tic % 60 == 59 && std::mem::replace(&mut earlier, here.map(|it| it / 16)) == earlier;
        let (mut frame, mut log) = (
            Frame {
                runs: true,
                ..Frame::default()
            },
            Vec::new(),
        );
        frame.commands[usize::from(seat)] =
            TicCommand::new(16, 0, turn).with_buttons(false, is_stuck);
        commands.push(frame.commands[usize::from(seat)]);
        encoder.append(&frame, &mut log);
        assert!(!machine.run_frames(&log, false).unwrap().has_exited);
    }
    panic!(
        "seat {seat} is stuck near {:?} on its way to {}",
        earlier.map(|it| it / 2),
        zone.name
    );
}

fn referee(wad: &[u8]) -> Machine<HeadlessModule> {
    let mut settings = settings(Game::Doom, None, "");
    settings.net = Some(Netgame::Hosted);
    engine(Game::Doom)
        .start(Launch::new(&settings, data(wad)).unwrap())
        .unwrap()
}

#[test]
fn a_bot_walks_from_every_start_to_every_zone() {
    for seed in 1..=3 {
        let built = build(&hall(seed, [5, 2], 3000).glb);
        let mut machine = referee(&built.wad);
        enter(&mut machine, 0);
        let lines = machine.lines().unwrap();
        let zones: Vec<_> = built
            .objects
            .iter()
            .filter(|it| it.kind == ObjectKind::Zone)
            .collect();
        assert_eq!(zones.len(), 4);
        for zone in zones {
            let ways = ways_to(zone, &lines);
            (0..4).for_each(|seat| assert!(!walk(&mut machine, seat, zone, &ways).is_empty()));
        }
    }
}

#[test]
fn native_games_draw_a_walk_through_a_hall_and_look_all_round() {
    let demo_hall = include_bytes!("../../../../verify-project/maps/hall.svg");
    for (source, rules) in [(&hall(7, [8, 6], 3000).glb[..], 0), (demo_hall, 1)] {
        let built = build(source);
        assert!(
            !built.notes.concat().contains("may stop"),
            "{:?}",
            built.notes
        );
        let mut machine = referee(&built.wad);
        enter(&mut machine, 0);
        let zone = built
            .objects
            .iter()
            .rfind(|it| it.kind == ObjectKind::Zone)
            .unwrap();
        let ways = ways_to(zone, &machine.lines().unwrap());
        // Doom 1.9 at skill 3 on MAP01, with one player.
        let mut demo = vec![109, 2, 1, 1, rules, 0, 0, 0, 0, 1, 0, 0, 0];
        for (tic, TicCommand(bytes)) in walk(&mut machine, 0, zone, &ways).into_iter().enumerate() {
            demo.extend([bytes[0], bytes[1], bytes[3], bytes[4]]);
            demo.extend([0, 0, 32, 0].repeat(if tic % 100 == 0 { 8 } else { 0 }));
        }
        let tics = (demo.len() - 13) / 4;
        demo.push(0x80);
        let native = Native::new(Game::Doom, &FREEDOOM);
        native.put("hall.wad", &built.wad);
        let mut running = native.start_demo(&demo, "-file hall.wad");
        crate::support::eventually("the demo's end", || running.status());
        assert_eq!(native.timed_tics(), tics as u64);
    }
}
