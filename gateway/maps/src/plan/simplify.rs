//! Removes detail from a floor plan, without closing any way that a player can walk.

use super::walking::Reach;
use super::{Cell, Fixture, FloorPlan, HIGHEST_STEP, Light};
use crate::METRE;
use crate::grid::{Regions, Sets};

/// A patch that is smaller than this takes the heights of a neighbour.
const MIN_PATCH_AREA: f64 = METRE * METRE / 8.0;
/// A solid island that is smaller than this is a column.
const MAX_COLUMN_AREA: f64 = 6.0 * METRE * METRE;
/// Both are above a player's eyes, so the obstacles' tops are never drawn.
const UNIFORM_HEIGHTS: [i16; 2] = [64, 144];
/// An obstacle of this height or more gets the greater of those.
const UNIFORM_LIMIT: i16 = 96;

/// Merges tiny patches into their neighbours, the most alike first. So the ragged top of a fence becomes
/// one fence, and does not vanish into the floor.
pub fn merge_specks(plan: &mut FloorPlan) {
    let (cells, layout) = (&plan.cells, plan.cells.layout);
    let patches = Regions::find(layout, |_| true, |one, other| cells[one] == cells[other]);
    let values: Vec<_> = patches
        .first_cells
        .iter()
        .map(|&cell| cells[cell])
        .collect();
    let mut sizes = patches.sizes.clone();
    let least = (MIN_PATCH_AREA / layout.cell_area()) as usize;
    let heights = |patch: usize| {
        [
            values[patch].floor.min(plan.roof),
            values[patch].ceiling.abs().min(plan.roof),
        ]
    };
    let mut borders = Vec::new();
    for (cell, patch) in patches.cells().filter(|&(_, patch)| sizes[patch] < least) {
        for other in layout
            .neighbours(cell)
            .filter_map(|it| patches.of(it))
            .filter(|&it| it != patch)
        {
            let ([floor, ceiling], [other_floor, other_ceiling]) = (heights(patch), heights(other));
            borders.push((
                floor.abs_diff(other_floor) + ceiling.abs_diff(other_ceiling),
                patch as u32,
                other as u32,
            ));
        }
    }
    borders.sort_unstable();
    let mut sets = Sets::new(sizes.len());
    for (_, one, other) in borders {
        let mut pair = [one, other].map(|it| sets.root(it as usize));
        pair.sort_by_key(|&it| sizes[it]);
        if pair[0] != pair[1] && sizes[pair[0]] < least {
            sets.merge_into(pair[0], pair[1]);
            sizes[pair[1]] += sizes[pair[0]];
        }
    }
    for (cell, patch) in patches.cells() {
        plan.cells[cell] = values[sets.root(patch)];
    }
}

/// Gives each machine one height, and fills the nooks that no player can enter. If it `is_uniform`, all
/// machines have one of two heights.
pub fn merge_obstacles(plan: &mut FloorPlan, reach: &Reach, is_uniform: bool) {
    let (cells, trodden) = (&plan.cells, reach.trodden_cells(plan));
    let is_obstacle = |cell: usize| {
        !trodden[cell] && !cells[cell].is_solid() && cells[cell].fixture == Fixture::None
    };
    let blocks = Regions::find(cells.layout, is_obstacle, |_, _| true);
    // For each block: the sum of the heights of its raised cells, and their number.
    let mut raised = vec![(0, 0); blocks.sizes.len()];
    for (cell, block) in blocks
        .cells()
        .filter(|&(cell, _)| cells[cell].floor > HIGHEST_STEP)
    {
        raised[block] = (
            raised[block].0 + i64::from(cells[cell].floor),
            raised[block].1 + 1,
        );
    }
    for (cell, block) in blocks.cells().filter(|&(_, block)| raised[block].1 > 0) {
        let mean = (raised[block].0 / raised[block].1) as i16;
        let floor = match mean {
            _ if !is_uniform => (mean + 15) / 16 * 16,
            ..UNIFORM_LIMIT => UNIFORM_HEIGHTS[0],
            _ => UNIFORM_HEIGHTS[1],
        };
        plan.cells[cell] = Cell::plain(floor.min(plan.roof - 4), plan.roof);
    }
}

/// Levels all but the `count` largest things that stand on the floor, and those that have a mark on them.
/// Returns how many it has levelled.
pub fn keep_largest(plan: &mut FloorPlan, reach: &Reach, count: usize) -> usize {
    let layout = plan.cells.layout;
    let mut floors: Vec<_> = (0..layout.len())
        .filter(|&it| reach.has(it))
        .map(|it| plan.cells[it].floor)
        .collect();
    floors.sort_unstable();
    let ground = Cell::plain(floors[floors.len() / 10], plan.roof);
    let is_raised = |cell: Cell| cell.floor > ground.floor || cell.ceiling != ground.ceiling;
    let things = Regions::find(layout, |cell| is_raised(plan.cells[cell]), |_, _| true);
    let mut by_size: Vec<_> = (0..things.sizes.len()).collect();
    by_size.sort_by_key(|&thing| std::cmp::Reverse(things.sizes[thing]));
    let mut is_kept = vec![false; by_size.len()];
    let marks = plan
        .starts
        .iter()
        .chain(plan.objects.iter().map(|it| &it.1));
    let marked = marks.filter_map(|it| things.of(layout.cell_at(it.centre)?));
    // The first is the outside.
    by_size
        .into_iter()
        .take(count)
        .chain(marked)
        .chain([0])
        .for_each(|thing| is_kept[thing] = true);
    for (cell, _) in things.cells().filter(|&(_, thing)| !is_kept[thing]) {
        if plan.cells[cell].fixture == Fixture::None {
            plan.cells[cell] = Cell {
                light: plan.cells[cell].light,
                ..ground
            };
        }
    }
    is_kept.iter().filter(|&&it| !it).count()
}

/// Leaves a slit above each column. The native game stops if it sees 32 separate solid walls at once.
pub fn open_columns(plan: &mut FloorPlan) {
    let layout = plan.cells.layout;
    let solids = Regions::find(layout, |cell| plan.cells[cell].is_solid(), |_, _| true);
    let is_column = |solid: usize| {
        solid > 0 && (solids.sizes[solid] as f64) * layout.cell_area() < MAX_COLUMN_AREA
    };
    for (cell, _) in solids.cells().filter(|&(_, solid)| is_column(solid)) {
        plan.cells[cell] = Cell::plain(plan.roof - 4, plan.roof);
    }
}

/// Puts a lamp in the ceiling every ten metres, wherever the floor below is free and level.
pub fn add_lamps(plan: &mut FloorPlan, reach: &Reach) {
    const SPACING: i32 = 320;
    const HALF_LAMP: i32 = 32;
    let layout = plan.cells.layout;
    let along = |axis: usize| {
        let first = layout.origin[axis].div_euclid(SPACING) * SPACING + 4 * HALF_LAMP + HALF_LAMP;
        (first..layout.origin[axis] + plan.cells.size()[axis] as i32).step_by(SPACING as usize)
    };
    let centres: Vec<_> = along(1)
        .flat_map(|y| along(0).map(move |x| [x, y].map(f64::from)))
        .collect();
    for centre in centres {
        let Some(middle) = layout.cell_at(centre).filter(|&it| reach.has(it)) else {
            continue;
        };
        let cells = || layout.around(centre, f64::from(HALF_LAMP) - 0.5);
        let plain = Cell::plain(plan.cells[middle].floor, plan.roof);
        if cells().all(|cell| plan.cells[cell] == plain) {
            cells().for_each(|cell| plan.cells[cell].light = Light::Lamp);
        }
    }
}
