//! Places the starts, the exit, the weapons and the monsters, all where a player can get.

use tagfrag_engine::plant::ObjectKind;

use super::Thing;
use crate::METRE;
use crate::error::{listed, quoted};
use crate::grid::{COMPASS, Grid, Layout, Point, distance, offset};
use crate::plan::walking::{Reach, START_TOLERANCE, nearest};
use crate::plan::{Fixture, FloorPlan};

const PLAYERS: usize = 4;
const DEATHMATCH_START: i16 = 11;
/// The engine has room for no more.
const MAX_DEATHMATCH_STARTS: usize = 10;
/// The shotgun, the chaingun, armour, the super shotgun and the rocket launcher.
const EQUIPMENT: [i16; 5] = [2001, 2002, 2018, 82, 2003];
/// Shells, a medikit, bullets, a stimpack, more shells and rockets.
const SUPPLIES: [i16; 6] = [2049, 2012, 2048, 2011, 2008, 2046];
/// Two kinds of soldier, and an imp.
const MONSTERS: [i16; 3] = [3004, 9, 3001];
const MIN_MONSTER_DISTANCE: f64 = 12.0 * METRE;
/// Two things are at least this far apart, so that their squares do not overlap.
const MIN_SPACING: f64 = 48.0;
const EXIT_HALF_WIDTH: f64 = 15.5;
/// There are at most about this many places to choose from.
const MAX_SPOTS: usize = 4000;
/// Half the free square that a spot should have. The smaller ones are for cramped plans.
const SPOT_RADII: [f64; 3] = [40.0, 20.0, 0.0];

pub struct Placement {
    pub things: Vec<Thing>,
    pub exit: Option<Point>,
    /// How many steps each cell is from the first start.
    pub steps: Grid<u32>,
    /// Cells that are spread over the whole place in which the game is played.
    pub spots: Vec<usize>,
}

impl Thing {
    pub fn is_start(&self) -> bool {
        self.kind == DEATHMATCH_START || (1..=PLAYERS as i16).contains(&self.kind)
    }
}

/// Hands out spots, each as far as possible from all that are taken.
struct Spreader {
    layout: Layout,
    /// Each spot, with its distance from the nearest taken point.
    spots: Vec<(usize, f64)>,
}

impl Spreader {
    fn take(&mut self, point: Point) -> Point {
        for (cell, room) in &mut self.spots {
            *room = room.min(distance(self.layout.centre(*cell), point));
        }
        point
    }

    /// Takes the free spot that has the highest score. `score` is also given the room around the spot.
    fn take_best(&mut self, score: impl Fn(usize, f64) -> Option<f64>) -> Option<Point> {
        let free = self.spots.iter().filter(|it| it.1 >= MIN_SPACING);
        let scored = free.filter_map(|&(cell, room)| Some((cell, score(cell, room)?)));
        let (cell, _) = scored.max_by(|one, other| one.1.total_cmp(&other.1))?;
        Some(self.take(self.layout.centre(cell)))
    }

    fn take_remotest(&mut self) -> Option<Point> {
        self.take_best(|_, room| Some(room))
    }
}

/// There is at least one.
fn find_spots(plan: &FloorPlan, reach: &Reach) -> Vec<usize> {
    let layout = plan.cells.layout;
    let cells: Vec<_> = (0..layout.len()).filter(|&cell| reach.has(cell)).collect();
    let stride = (cells.len() / MAX_SPOTS).isqrt().max(2);
    let sampled = cells
        .iter()
        .copied()
        .filter(|&it| layout.column_and_row(it).iter().all(|it| it % stride == 0));
    let roomy = |radius| {
        Vec::from_iter(
            sampled
                .clone()
                .filter(|&cell| reach.is_roomy(plan, cell, radius)),
        )
    };
    let enough = sampled.clone().count() / 8;
    (SPOT_RADII
        .into_iter()
        .map(roomy)
        .find(|spots| spots.len() > enough))
    .unwrap_or(cells)
}

/// A thing that faces the longest view.
fn thing(plan: &FloorPlan, kind: i16, point: Point) -> Thing {
    let eyes = plan.cells.at(point).map_or(0, |it| it.floor) + 32;
    let is_open = |point| {
        plan.cells
            .at(point)
            .is_some_and(|it| it.floor < eyes && plan.kind_of(*it) != Some(ObjectKind::Door))
    };
    let view = |&direction: &usize| {
        (1..256)
            .take_while(|&step| is_open(offset(point, COMPASS[direction], 4.0 * f64::from(step))))
            .count()
    };
    Thing {
        position: point.map(|it| it.round() as i16),
        degrees: (0..COMPASS.len()).rev().max_by_key(view).unwrap_or(0) as i16 * 45,
        kind,
    }
}

/// Where the marked starts are, once each has been moved to where a player fits.
fn marked_starts(plan: &FloorPlan, reach: &Reach, notes: &mut Vec<String>) -> Vec<Point> {
    let (layout, mut starts, mut left_out) = (plan.cells.layout, Vec::<Point>::new(), Vec::new());
    for start in &plan.starts {
        let is_free = |cell| {
            reach.has(cell)
                && starts
                    .iter()
                    .all(|&it| distance(it, layout.centre(cell)) >= MIN_SPACING)
        };
        let own = layout
            .cell_at(start.centre)
            .filter(|&it| is_free(it))
            .map(|_| start.centre);
        match own.or_else(|| {
            Some(layout.centre(nearest(layout, start.centre, START_TOLERANCE, is_free)?))
        }) {
            Some(point) => starts.push(point),
            None => left_out.push(quoted(&start.name)),
        }
    }
    if !left_out.is_empty() {
        notes.push(format!(
            "These starts have no room, or no way to the first one, and are left out: {}.",
            listed(&left_out)
        ));
    }
    starts
}

impl Placement {
    /// Also puts the exit into the plan.
    pub fn new(plan: &mut FloorPlan, reach: &Reach, notes: &mut Vec<String>) -> Self {
        let (layout, spots) = (plan.cells.layout, find_spots(plan, reach));
        let mut spreader = Spreader {
            layout,
            spots: spots.iter().map(|&it| (it, f64::MAX)).collect(),
        };
        let mut starts = marked_starts(plan, reach, notes);
        let first = starts
            .first()
            .and_then(|&it| layout.cell_at(it))
            .unwrap_or(spots[0]);
        starts.extend(starts.is_empty().then(|| layout.centre(first)));
        starts.iter().for_each(|&it| _ = spreader.take(it));
        let steps = reach.steps_from(first, |_| false);
        let mut deathmatch_starts = starts.clone();
        let mut take_nearest = || spreader.take_best(|cell, _| Some(-f64::from(steps[cell])));
        while starts.len() < PLAYERS {
            starts.push(take_nearest().unwrap_or(starts[0]));
        }
        let first_weapon = take_nearest();
        let exit = place_exit(plan, reach, first, &steps, &mut spreader);

        let area = reach.cell_count() as f64 * layout.cell_area() / (METRE * METRE);
        let for_each = |square_metres: f64, least: usize, most: usize| {
            ((area / square_metres) as usize).clamp(least, most)
        };
        while deathmatch_starts.len() < for_each(100.0, PLAYERS, MAX_DEATHMATCH_STARTS) {
            deathmatch_starts.push(
                spreader
                    .take_remotest()
                    .unwrap_or(starts[deathmatch_starts.len() % PLAYERS]),
            );
        }
        let mut things: Vec<_> = (1..).zip(starts.iter().copied().take(PLAYERS)).collect();
        things.extend(
            deathmatch_starts
                .iter()
                .take(MAX_DEATHMATCH_STARTS)
                .map(|&it| (DEATHMATCH_START, it)),
        );
        things.push((EQUIPMENT[0], first_weapon.unwrap_or(starts[0])));
        let equipment = EQUIPMENT
            .into_iter()
            .cycle()
            .skip(1)
            .take(for_each(150.0, 2, 25));
        for kind in equipment.chain(SUPPLIES.into_iter().cycle().take(for_each(60.0, 3, 60))) {
            things.extend(spreader.take_remotest().map(|it| (kind, it)));
        }
        // Where a monster means an alarm, there must be no others.
        let has_alarms = plan.objects.iter().any(|it| it.0 == ObjectKind::Alarm);
        for kind in MONSTERS.into_iter().cycle().take(if has_alarms {
            0
        } else {
            for_each(120.0, 1, 30)
        }) {
            let is_fair = |cell| {
                starts
                    .iter()
                    .all(|&it| distance(it, layout.centre(cell)) >= MIN_MONSTER_DISTANCE)
            };
            things.extend(
                spreader
                    .take_best(|cell, room| is_fair(cell).then_some(room))
                    .map(|it| (kind, it)),
            );
        }
        let things = things
            .into_iter()
            .map(|(kind, point)| thing(plan, kind, point))
            .collect();
        Self {
            things,
            exit,
            steps,
            spots,
        }
    }
}

/// The exit is at the end of the longest walk, so that no other walk leads over it. If possible it is in
/// no zone, and behind no door, which the plant might keep shut.
fn place_exit(
    plan: &mut FloorPlan,
    reach: &Reach,
    start: usize,
    steps: &Grid<u32>,
    spreader: &mut Spreader,
) -> Option<Point> {
    let layout = plan.cells.layout;
    let without_doors = reach.steps_from(start, |cell| {
        plan.kind_of(plan.cells[cell]) == Some(ObjectKind::Door)
    });
    let is_before_doors = |cell: usize| without_doors[cell] != u32::MAX;
    let is_roomy_before_doors = 3 * spreader
        .spots
        .iter()
        .filter(|it| is_before_doors(it.0))
        .count()
        > spreader.spots.len();
    let zones = || plan.objects.iter().filter(|it| it.0 == ObjectKind::Zone);
    let score = |cell: usize, _| {
        let is_in_zone = zones().any(|(_, zone)| zone.cells.binary_search(&cell).is_ok());
        let drawbacks =
            u32::from(is_in_zone) + u32::from(is_roomy_before_doors && !is_before_doors(cell));
        Some(f64::from(steps[cell]) - f64::from(drawbacks) * layout.len() as f64)
    };
    // A room that is too small for spacing still needs an exit.
    let furthest = (0..layout.len())
        .filter(|&it| reach.has(it))
        .max_by_key(|&it| steps[it]);
    let exit = spreader
        .take_best(score)
        .or(furthest.map(|it| layout.centre(it)))?;
    for cell in layout.around(exit, EXIT_HALF_WIDTH) {
        if plan.cells[cell].fixture == Fixture::None && !plan.cells[cell].is_solid() {
            plan.cells[cell].fixture = Fixture::Exit;
        }
    }
    Some(exit)
}
