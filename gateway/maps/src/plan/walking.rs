//! Where a player fits, and where one can walk.
//!
//! As in the engine, a player is a square that stands on the highest floor under any part of it. Doors
//! count as open, and tanks as full. A way counts only if it can be walked in both directions.

use std::collections::VecDeque;

use tagfrag_engine::plant::ObjectKind;

use super::extent::no_floor;
use super::{Cell, Fixture, FloorPlan, HIGHEST_STEP, PLAYER_HEIGHT, describe_place};
use crate::METRE;
use crate::error::{MapError, MapErrorCode, listed, quoted};
use crate::grid::{Grid, Layout, Point, Regions, Sets, distance};

/// Half a player's width.
const PLAYER_RADIUS: i32 = 16;
/// Half the width of a passage that a real person can use, less half a cell.
const PERSON_RADIUS: i32 = 8;
/// A place that is smaller than this is not worth widening a passage for.
const MIN_PLACE_AREA: f64 = METRE * METRE / 2.0;
/// A start may be moved this far, to where the player fits.
pub const START_TOLERANCE: f64 = 1.5 * METRE;
const UNREACHED: u32 = u32::MAX;

/// How many cells a player reaches out from the middle one, with room for tracing to move a wall.
fn player_cells(layout: Layout) -> usize {
    (PLAYER_RADIUS / layout.cell_size + 1) as usize
}

/// Half the width of the narrowest passage, in map units.
pub fn half_width(layout: Layout) -> f64 {
    (player_cells(layout) as f64 + 0.5) * f64::from(layout.cell_size)
}

/// The floor and the ceiling that a square has at each cell.
pub struct Clearance(Grid<[i16; 2]>);

impl Clearance {
    fn new(plan: &FloorPlan, radius: usize) -> Self {
        let is_tank = |cell: usize| plan.kind_of(plan.cells[cell]) == Some(ObjectKind::Level);
        let cell_at = |cell| {
            if is_tank(cell) {
                Cell::SOLID
            } else {
                plan.cells[cell]
            }
        };
        let layout = plan.cells.layout;
        let own = Grid::from_fn(layout, |cell| [cell_at(cell).floor, cell_at(cell).ceiling]);
        let narrowest = |[floor, ceiling]: [i16; 2], other: [i16; 2]| {
            [floor.max(other[0]), ceiling.min(other[1])]
        };
        Self(spread(own, radius, narrowest))
    }

    pub fn floor(&self, cell: usize) -> i16 {
        self.0[cell][0]
    }

    fn fits(&self, cell: usize) -> bool {
        self.0[cell][1] - self.0[cell][0] >= PLAYER_HEIGHT
    }

    fn are_joined(&self, one: usize, other: usize) -> bool {
        let ([floor, ceiling], [other_floor, other_ceiling]) = (self.0[one], self.0[other]);
        (floor - other_floor).abs() <= HIGHEST_STEP
            && ceiling.min(other_ceiling) - floor.max(other_floor) >= PLAYER_HEIGHT
    }

    fn places(&self) -> Regions {
        Regions::find(
            self.0.layout,
            |cell| self.fits(cell),
            |one, other| self.are_joined(one, other),
        )
    }
}

/// Combines each cell's value with those within `radius` cells along both axes.
fn spread<T: Copy>(mut grid: Grid<T>, radius: usize, combine: impl Fn(T, T) -> T) -> Grid<T> {
    for stride in [1, grid.layout.columns] {
        let before = grid.values.clone();
        for step in (1..=radius)
            .map(|it| it * stride)
            .filter(|&it| it < before.len())
        {
            let (ahead, behind) = (&before[step..], &before[..]);
            grid.values
                .iter_mut()
                .zip(ahead)
                .for_each(|(own, &other)| *own = combine(*own, other));
            grid.values[step..]
                .iter_mut()
                .zip(behind)
                .for_each(|(own, &other)| *own = combine(*own, other));
        }
    }
    grid
}

/// The cell within `reach` of a point that `is_wanted` and is nearest to it.
pub fn nearest(
    layout: Layout,
    point: Point,
    reach: f64,
    is_wanted: impl Fn(usize) -> bool,
) -> Option<usize> {
    let away = |&cell: &usize| distance(layout.centre(cell), point);
    (layout.around(point, reach).filter(|&cell| is_wanted(cell)))
        .min_by(|one, other| away(one).total_cmp(&away(other)))
}

fn start_in_wall(name: &str, centre: Point, cause: &str) -> MapError {
    MapErrorCode::StartInWall.because(format!(
        "The start {} at {} {cause}. Move it onto the floor, at least 0.75 m from any wall.",
        quoted(name),
        describe_place(centre)
    ))
}

pub fn check_starts(plan: &FloorPlan) -> Result<(), MapError> {
    for start in &plan.starts {
        let cell = plan.cells.at(start.centre).unwrap_or(&Cell::SOLID);
        if cell.floor > start.bottom.max(0) + HIGHEST_STEP {
            return Err(start_in_wall(
                &start.name,
                start.centre,
                "is inside a wall or a machine, or off the floor",
            ));
        }
    }
    Ok(())
}

/// A metre is as wide as the player, so most real doorways are too narrow. Wherever a person could walk
/// between two places and a player could not, this widens the shortest way.
pub fn widen_passages(plan: &mut FloorPlan, notes: &mut Vec<String>) {
    let layout = plan.cells.layout;
    let player = Clearance::new(plan, player_cells(layout));
    let places = player.places();
    let person = Clearance::new(plan, (PERSON_RADIUS / layout.cell_size) as usize);
    let is_large = |place: usize| places.sizes[place] as f64 * layout.cell_area() >= MIN_PLACE_AREA;
    // For each cell that has been reached: the place that it was reached from, and the cell before it.
    let mut ways = vec![(UNREACHED, UNREACHED); layout.len()];
    let mut open = VecDeque::new();
    // Next to a machine, a player would stand on it and a person on the floor.
    let is_shared = |cell: usize| player.floor(cell) - person.floor(cell) <= HIGHEST_STEP / 2;
    for (cell, place) in places
        .cells()
        .filter(|&(cell, place)| is_large(place) && is_shared(cell))
    {
        ways[cell].0 = place as u32;
        open.push_back(cell as u32);
    }
    let (mut sets, mut widened) = (Sets::new(places.sizes.len()), Vec::new());
    while let Some(cell) = open.pop_front().map(|it| it as usize) {
        for next in layout
            .neighbours(cell)
            .filter(|&it| person.are_joined(cell, it))
        {
            if ways[next].0 == UNREACHED {
                ways[next] = (ways[cell].0, cell as u32);
                open.push_back(next as u32);
                continue;
            }
            let [one, other] = [cell, next].map(|it| sets.root(ways[it].0 as usize));
            if one != other {
                sets.merge_into(one, other);
                widened.push(describe_place(layout.centre(cell)));
                let before =
                    |&it: &usize| Some(ways[it].1 as usize).filter(|_| ways[it].1 != UNREACHED);
                for on_way in [cell, next]
                    .into_iter()
                    .flat_map(|end| std::iter::successors(Some(end), before))
                {
                    carve(plan, on_way, person.floor(on_way));
                }
            }
        }
    }
    if !widened.is_empty() {
        notes.push(format!(
            "The player is 1 m wide, so passages are widened at {}.",
            listed(&widened)
        ));
    }
}

/// Makes room for a player at one cell.
fn carve(plan: &mut FloorPlan, middle: usize, floor: i16) {
    let (layout, least_ceiling) = (plan.cells.layout, floor + HIGHEST_STEP + PLAYER_HEIGHT);
    let passage = Cell::plain(
        floor,
        plan.cells[middle].ceiling.max(least_ceiling.min(plan.roof)),
    );
    for cell in layout.around(layout.centre(middle), half_width(layout) - 0.5) {
        let old = plan.cells[cell];
        if old.fixture == Fixture::None
            && (old.floor > floor + HIGHEST_STEP || old.ceiling < floor + PLAYER_HEIGHT)
        {
            plan.cells[cell] = passage;
        }
    }
}

/// The part of a plan in which the game is played.
pub struct Reach {
    pub clearance: Clearance,
    /// Every place in which a player fits, whether or not one can get there.
    pub places: Regions,
    /// The place that has the starts.
    place: usize,
}

impl Reach {
    /// Without a marked start, this picks the largest place, and prefers one that has walls all round.
    pub fn new(plan: &FloorPlan) -> Result<Self, MapError> {
        let layout = plan.cells.layout;
        let clearance = Clearance::new(plan, player_cells(layout));
        let places = clearance.places();
        let place = if let Some(start) = plan.starts.first() {
            let is_near = |cell| {
                clearance.fits(cell) && clearance.floor(cell) <= start.bottom.max(0) + HIGHEST_STEP
            };
            let cell = nearest(layout, start.centre, START_TOLERANCE, is_near);
            let place = cell.and_then(|it| places.of(it));
            place.ok_or_else(|| {
                start_in_wall(&start.name, start.centre, "has no room for a player")
            })?
        } else {
            let (mut worth, mut is_outdoors) =
                (vec![0; places.sizes.len()], vec![false; places.sizes.len()]);
            let rim = (METRE + half_width(layout)) as usize / layout.cell_size as usize + 1;
            for (cell, place) in places.cells() {
                let [column, row] = layout.column_and_row(cell);
                is_outdoors[place] |= column
                    .min(row)
                    .min(layout.columns - 1 - column)
                    .min(layout.rows - 1 - row)
                    < rim;
                worth[place] += if clearance.floor(cell) < 2 * HIGHEST_STEP {
                    16
                } else {
                    1
                };
            }
            let best =
                (0..worth.len()).max_by_key(|&it| worth[it] / if is_outdoors[it] { 8 } else { 1 });
            best.ok_or_else(|| {
                no_floor(
                    "No part of the floor has room for a player, who is 1 m wide and 1.75 m tall.",
                )
            })?
        };
        Ok(Self {
            clearance,
            places,
            place,
        })
    }

    pub fn has(&self, cell: usize) -> bool {
        self.places.of(cell) == Some(self.place)
    }

    pub fn cell_count(&self) -> usize {
        self.places.sizes[self.place]
    }

    /// A note, if a good part of the floor is cut off.
    pub fn describe_rest(&self, plan: &FloorPlan) -> Option<String> {
        let is_cut_off = |&(cell, place): &(usize, usize)| {
            place != self.place && self.clearance.floor(cell) <= HIGHEST_STEP
        };
        let cells = self.places.cells().filter(is_cut_off).count();
        let area = cells as f64 * plan.cells.layout.cell_area() / (METRE * METRE);
        (10 * cells > self.cell_count()).then(|| format!(
            "No player can reach {area:.0} m² of the floor, which --preview shows in red. A spawn_ mark chooses where the game is played, and a door_ mark opens a wall."
        ))
    }

    /// Whether a player's feet can be over each cell.
    pub fn trodden_cells(&self, plan: &FloorPlan) -> Grid<bool> {
        let layout = plan.cells.layout;
        spread(
            Grid::from_fn(layout, |cell| self.has(cell)),
            player_cells(layout),
            |one, other| one || other,
        )
    }

    /// Whether a square of this half width has level floor and nothing else at a reachable cell.
    pub fn is_roomy(&self, plan: &FloorPlan, cell: usize, radius: f64) -> bool {
        let (layout, floor) = (plan.cells.layout, plan.cells[cell].floor);
        let is_free = |it: Cell| {
            it.floor == floor && it.ceiling >= floor + PLAYER_HEIGHT && it.fixture == Fixture::None
        };
        self.has(cell)
            && layout
                .around(layout.centre(cell), radius)
                .all(|it| is_free(plan.cells[it]))
    }

    /// How many steps each cell is from `start`, or `u32::MAX`. No way leads through a cell that `is_barred`.
    pub fn steps_from(&self, start: usize, is_barred: impl Fn(usize) -> bool) -> Grid<u32> {
        let layout = self.clearance.0.layout;
        let (mut steps, mut open) = (
            Grid::from_fn(layout, |_| UNREACHED),
            VecDeque::from([start]),
        );
        steps[start] = 0;
        while let Some(cell) = open.pop_front() {
            for next in layout.neighbours(cell) {
                if steps[next] == UNREACHED
                    && self.clearance.are_joined(cell, next)
                    && !is_barred(next)
                {
                    steps[next] = steps[cell] + 1;
                    open.push_back(next);
                }
            }
        }
        steps
    }
}
