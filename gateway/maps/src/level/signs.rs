//! Finds a place for a sign: a line that hangs free in one sector, as near to its mark as it can.

use tagfrag_engine::plant::{SIGN_HEIGHT, SIGN_WIDTH};

use super::geometry::TWO_SIDED;
use super::{Line, NO_TEXTURE, Sector, Side};
use crate::grid::{Point, cross, difference, distance, offset};
use crate::plan::walking::{Reach, half_width, nearest};
use crate::plan::{FloorPlan, Footprint};

/// Text needs this width, whatever the size of the mark. The narrower ones cut long names.
const WIDTHS: [f64; 3] = [SIGN_WIDTH as f64, 96.0, 64.0];
/// A sign is moved at most this far along each of its axes.
const MAX_SHIFT: i32 = 96;
/// The height of a sign's top, if its mark has none.
const DEFAULT_TOP: i16 = 96;

fn touches(one: [Point; 2], other: [Point; 2]) -> bool {
    let straddles = |[from, to]: [Point; 2], ends: [Point; 2]| {
        let [a, b] = ends.map(|it| cross(difference(to, from), difference(it, from)));
        a * b <= 0.0
    };
    let overlaps = |axis: usize| {
        one[0][axis].max(one[1][axis]) >= other[0][axis].min(other[1][axis])
            && other[0][axis].max(other[1][axis]) >= one[0][axis].min(one[1][axis])
    };
    overlaps(0) && overlaps(1) && straddles(one, other) && straddles(other, one)
}

/// The line of a sign with this number, or `None` if there is no room near its mark.
pub fn place(
    plan: &FloorPlan,
    reach: &Reach,
    sectors: &[Sector],
    lines: &[Line],
    mark: &Footprint,
    number: usize,
) -> Option<Line> {
    let layout = plan.cells.layout;
    let steps = || (-MAX_SHIFT..=MAX_SHIFT).step_by(8).map(f64::from);
    let mut shifts: Vec<_> = steps()
        .flat_map(|along| steps().map(move |out| (along, out)))
        .collect();
    shifts.sort_by(|one, other| {
        (one.0.abs() + one.1.abs()).total_cmp(&(other.0.abs() + other.1.abs()))
    });
    let fit = |width: f64, axis: Point, (along, out): (f64, f64)| {
        let centre = offset(offset(mark.centre, axis, along), [-axis[1], axis[0]], out);
        let cell = *plan
            .cells
            .at(centre)
            .filter(|it| it.ceiling - it.floor > SIGN_HEIGHT)?;
        let ends = [-0.5, 0.5].map(|side| offset(centre, axis, side * width).map(f64::round));
        // Tracing moves a border by up to this much.
        let is_inside = |step| {
            layout
                .around(
                    offset(ends[0], axis, f64::from(step)),
                    1.5 * f64::from(layout.cell_size),
                )
                .all(|it| plan.cells[it] == cell)
        };
        let is_free = (0..=width as i32).step_by(4).all(is_inside)
            && nearest(layout, centre, 3.0 * half_width(layout), |it| reach.has(it)).is_some()
            && !lines
                .iter()
                .any(|line| touches(ends, line.ends.map(|it| it.map(f64::from))));
        is_free.then_some((ends, cell))
    };
    let axes = [mark.axis, [-mark.axis[1], mark.axis[0]]];
    let mut choices = axes
        .into_iter()
        .flat_map(|axis| WIDTHS.map(|width| (width, axis)));
    let (ends, cell) = choices
        .find_map(|(width, axis)| shifts.iter().find_map(|&shift| fit(width, axis, shift)))?;
    let top = if mark.top > 0 {
        mark.bottom.midpoint(mark.top) + SIGN_HEIGHT / 2
    } else {
        DEFAULT_TOP
    };
    let top = top.max(cell.floor + SIGN_HEIGHT).min(cell.ceiling);
    let sector = sectors.iter().position(|it| it.cell == cell)?;
    // The engine tells a sign from the others by the column of its texture.
    let column =
        (number + 1) as i16 * SIGN_WIDTH + (SIGN_WIDTH - distance(ends[0], ends[1]) as i16) / 2;
    let side = || Side {
        sector,
        offset: [column, top - cell.ceiling],
        upper: NO_TEXTURE,
        lower: NO_TEXTURE,
        middle: NO_TEXTURE,
    };
    Some(Line {
        ends: ends.map(|it| it.map(|it| it as i16)),
        flags: TWO_SIDED,
        special: 0,
        front: side(),
        back: Some(side()),
    })
}
