//! What each kind of object does with its inputs.

use tagfrag_engine::plant::{FULL, PlantInput};
use tagfrag_engine::recording::{LogKind, LogPlayer};
use tagfrag_engine::{Control, Game, Input, Launch, Stat};
use tagfrag_placeholder::model::Model;

use super::{build, corridor, data};
use crate::headless::test_game::{E1M1, SECOND, TestGame, engine, settings};

const OPEN: PlantInput = PlantInput::Good(FULL);
const SHUT: PlantInput = PlantInput::Good(0);

/// A game on a map with one object.
struct Plant(TestGame, Vec<u8>);

impl Plant {
    fn new(model: &Model, input: PlantInput) -> Self {
        let wad = build(&model.glb()).wad;
        let mut plant = Self(
            TestGame::new(&settings(Game::Doom, E1M1, "-nomonsters"), data(&wad)),
            wad,
        );
        plant.set(input).run(SECOND);
        plant
    }

    fn set(&mut self, input: PlantInput) -> &mut TestGame {
        let mut batch = Vec::new();
        input.append(0, &mut batch);
        self.0.0.apply_plant_inputs(&batch);
        &mut self.0
    }

    /// The player's east and up, in map units.
    fn place(&mut self) -> [i32; 2] {
        let body = self.0.0.machine().position().unwrap().unwrap();
        [body.position[0] >> 16, body.position[2] >> 16]
    }

    /// The floor and the ceiling of the object.
    fn heights(&mut self) -> [i32; 2] {
        let lines = self.0.0.machine().lines().unwrap();
        let is_across =
            |ends: [[i32; 2]; 2]| ends.iter().all(|it| (240..=260).contains(&(it[0] >> 16)));
        let line = lines.iter().rfind(|it| {
            !it.is_wall && is_across(it.ends) && (it.special == 1 || it.ends[0][0] >> 16 == 256)
        });
        line.unwrap().sides[1].map(|it| it >> 16)
    }

    /// Walks east or west, and comes to rest at about this place.
    fn walk_to(&mut self, east: i32) {
        for _ in 0..10 * SECOND {
            let body = self.0.0.machine().position().unwrap().unwrap();
            let left = east - ((body.position[0] + 10 * body.velocity[0]) >> 16);
            self.0.hold(Control::Forward, left > 6);
            self.0.hold(Control::Backward, left < -6);
            self.0.run(1);
        }
        [Control::Forward, Control::Backward]
            .into_iter()
            .for_each(|it| self.0.hold(it, false));
        self.0.run(SECOND);
    }

    fn has_monster(&mut self) -> bool {
        self.0.0.machine().nearest_enemy().unwrap().is_some()
    }

    /// How many pixels of the next picture have this colour.
    fn pixels(&mut self, is_wanted: impl Fn([u8; 4]) -> bool) -> usize {
        self.0
            .picture_after(2)
            .as_chunks()
            .0
            .iter()
            .filter(|&&it| is_wanted(it))
            .count()
    }
}

fn is_magenta([red, green, blue, _]: [u8; 4]) -> bool {
    red > 100 && blue > 100 && green < 40
}

#[test]
fn a_bound_door_follows_its_tag_and_never_crushes_or_traps_a_player() {
    let mut plant = Plant::new(&corridor("door_A", 0.25, 2.5), SHUT);
    plant.walk_to(300);
    plant.0.press(Control::Use);
    assert_eq!(plant.heights(), [0, 0]);
    plant.set(OPEN).run(1);
    assert!(plant.heights()[1] > 0);
    plant.walk_to(260);
    plant.set(SHUT).run(5 * SECOND);
    assert_eq!(
        (plant.heights(), plant.0.stat(Stat::Health)),
        ([0, 56], 100)
    );
    plant.walk_to(300);
    assert_eq!(plant.heights(), [0, 0]);
    (0..4).for_each(|_| {
        plant.0.0.apply(Input::Turn(1024));
        plant.0.run(1);
    });
    plant.0.press(Control::Use);
    assert!(plant.place()[0] < 240 && plant.heights() == [0, 0]);
}

#[test]
fn an_unbound_door_opens_for_the_player() {
    let mut plant = Plant::new(&corridor("door_A", 0.25, 2.5), PlantInput::Unbound);
    plant.walk_to(300);
    plant.0.press(Control::Use);
    plant.0.run(2 * SECOND);
    assert_eq!(plant.heights(), [0, 80]);
}

#[test]
fn a_tank_lifts_its_player_no_higher_than_there_is_room_and_lets_them_off() {
    let mut model = Model::room([30.0, 12.0, 5.0]);
    model.empty("spawn_1", [2.0, 6.0]);
    model.block("level_A", [8.0, 4.0, 0.0], [12.0, 8.0, 5.0]);
    let mut plant = Plant::new(&model, SHUT);
    plant.walk_to(300);
    plant.set(PlantInput::Good(FULL / 2)).run(1);
    assert_eq!(plant.heights()[0], 4);
    plant.set(OPEN).run(2 * SECOND);
    assert_eq!(
        (plant.place()[1], plant.0.stat(Stat::Health)),
        (160 - 56, 100)
    );
    plant.walk_to(100);
    assert_eq!(plant.place()[1], 0);
}

#[test]
fn a_conveyor_carries_its_player_at_its_speed_and_stops_with_bad_quality() {
    let mut plant = Plant::new(&corridor("conveyor_A", 18.0, 0.9), SHUT);
    plant.walk_to(450);
    for (input, expected) in [
        (OPEN, 4),
        (PlantInput::Good(-FULL / 2), -2),
        (PlantInput::Bad, 0),
    ] {
        plant.set(input).run(SECOND);
        let before = plant.place()[0];
        plant.0.run(20);
        let moved = plant.place()[0] - before;
        assert!(
            (moved - 20 * expected).abs() < 6 && plant.place()[1] == 24,
            "{moved}"
        );
    }
}

#[test]
fn lights_and_signs_change_the_picture_at_once() {
    let mut light = Plant::new(&corridor("light_A", 20.0, 1.0), SHUT);
    let is_bright = |[red, ..]: [u8; 4]| red > 100;
    let dark = light.pixels(is_bright);
    light.set(OPEN);
    assert!(light.pixels(is_bright) > dark + 300);

    let mut model = Model::room([30.0, 12.0, 5.0]);
    model.empty("spawn_1", [2.0, 6.0]);
    model.block("sign_A", [6.0, 5.0, 2.0], [6.1, 7.0, 3.0]);
    let mut sign = Plant::new(&model, SHUT);
    let is_white = |[red, green, blue, _]: [u8; 4]| red > 150 && red == green && green == blue;
    let blank = sign.pixels(is_white);
    sign.set(PlantInput::Line(1, "8888 BPM"));
    assert!(sign.pixels(is_white) > blank + 50);
}

#[test]
fn every_object_shows_bad_quality_and_recovers() {
    for kind in ["door", "light", "level", "conveyor", "sign", "alarm"] {
        let mut plant = Plant::new(
            &corridor(
                &format!("{kind}_A"),
                0.5 + f64::from(kind == "light") * 9.0,
                2.0,
            ),
            SHUT,
        );
        let counts = [SHUT, PlantInput::Bad, SHUT].map(|input| {
            plant.set(input);
            plant.pixels(is_magenta)
        });
        assert!(
            matches!(counts, [0, bad, 0] if bad > 30),
            "{kind}: {counts:?}"
        );
    }
}

#[test]
fn an_alarms_monster_returns_while_the_alarm_lasts_and_is_saved_and_replayed() {
    let mut plant = Plant::new(&corridor("alarm_A", 0.5, 2.0), SHUT);
    assert!(!plant.has_monster());
    plant.0.cheat("iddqd");
    plant.set(OPEN).run(1);
    assert!(plant.has_monster());
    plant.0.hold(Control::Fire, true);
    plant.0.run_until(Stat::Kills, |kills| kills == 1);
    plant.0.hold(Control::Fire, false);
    assert!(!plant.has_monster());
    plant.0.run(6 * SECOND);
    plant.set(PlantInput::Bad).run(SECOND);
    assert!(plant.has_monster());

    let (save, launch) = (
        plant.0.0.snapshot().unwrap().unwrap().unwrap(),
        settings(Game::Doom, E1M1, "-nomonsters"),
    );
    let mut resumed = Plant(
        TestGame::launch(&launch, data(&plant.1), |it| it.continue_from(&save)),
        Vec::new(),
    );
    resumed.set(OPEN).run(SECOND);
    assert!(resumed.has_monster());
    resumed.set(SHUT).run(1);
    assert!(!resumed.has_monster());

    let (log, mut player) = (plant.0.0.take_log(), LogPlayer::new(LogKind::Solo));
    let mut replay = engine(Game::Doom)
        .start(Launch::new(&launch, data(&plant.1)).unwrap())
        .unwrap();
    while player.run(&mut replay, &log, u32::MAX, false).unwrap() > 0 {}
    assert_eq!(
        replay.match_checksum(),
        plant.0.0.machine().match_checksum()
    );
    assert!(replay.run_flags().unwrap().has_plant_inputs);
}
