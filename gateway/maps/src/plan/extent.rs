//! Picks the storey, and lays the grid over it.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::columns::{HIGHEST, LOWEST};
use crate::METRE;
use crate::error::{MapError, MapErrorCode, listed, quoted, scale_option};
use crate::grid::Layout;
use crate::scene::{Bounds, Scene, Vertex, normal};

/// The engine's numbers overflow on a distance of 32,768 units, and its blockmap has a limit too.
const MAX_METRES: f64 = 500.0;
/// A larger plan gets cells of twice the size.
const MAX_FINE_CELLS: f64 = 4e6;
const FINE_CELL: i32 = 4;
/// Solid cells all round, with room for widening a passage along the edge.
const MARGIN: f64 = METRE;
/// Floor patterns repeat at this distance.
const TILE: f64 = 64.0;
const MIN_FLOOR_AREA: f64 = 4.0 * METRE * METRE;
const MIN_STOREY_HEIGHT: f64 = 2.2 * METRE;
const MAX_SLAB_THICKNESS: f64 = 0.75 * METRE;

pub struct Storey {
    /// The height of its floor in the scene.
    pub base: f64,
    /// How far the floors below and above it are, if there are any.
    neighbours: [Option<f64>; 2],
}

impl Storey {
    /// Whether a mark with these heights above the base belongs here.
    pub fn has(&self, heights: RangeInclusive<f64>) -> bool {
        let [below, above] = self.neighbours;
        below.is_none_or(|_| *heights.end() > -MAX_SLAB_THICKNESS)
            && above.is_none_or(|above| *heights.start() < above - 2.0)
    }
}

pub fn no_floor(cause: &str) -> MapError {
    MapErrorCode::NoFloor.because(format!(
        "{cause} Add a level floor of at least 2 m by 2 m with room to stand, or correct the size with --scale (in a project, the key scale)."
    ))
}

/// The height and the area of each large level surface that faces up, from the lowest.
fn floors(scene: &Scene) -> Vec<(f64, f64)> {
    let (mut areas, mut top) = (BTreeMap::<i64, [f64; 2]>::new(), f64::MIN);
    for solid in &scene.solids {
        solid.shape.for_each_triangle(|triangle| {
            let [x, y, z] = normal(triangle);
            top = top.max(triangle[0][2]);
            if z * z > 4.0 * (x * x + y * y) {
                let height = triangle.iter().map(|it| it[2]).sum::<f64>() / 3.0;
                areas.entry((height / 2.0).round() as i64).or_default()[usize::from(z < 0.0)] +=
                    z.abs() / 2.0;
            }
        });
    }
    let largest = |side: usize| areas.values().map(|it| it[side]).fold(0.0, f64::max);
    let least = MIN_FLOOR_AREA.max(largest(0).max(largest(1)) / 10.0);
    let mut floors = Vec::<(f64, f64)>::new();
    for (&step, &[up, down]) in &areas {
        // The lowest surface counts either way up, since a plain box or plane may face outwards.
        let (height, area) = (
            step as f64 * 2.0,
            if floors.is_empty() { up.max(down) } else { up },
        );
        match floors.last_mut() {
            _ if area < least => {}
            Some(last) if height - last.0 <= MAX_SLAB_THICKNESS && area >= last.1 / 2.0 => {
                *last = (height, area)
            }
            Some(last) if height - last.0 < MIN_STOREY_HEIGHT && area < 2.0 * last.1 => {}
            Some(last) if height - last.0 < MIN_STOREY_HEIGHT => *last = (height, area),
            _ => floors.push((height, area)),
        }
    }
    // A floor with nothing on it is the roof.
    if floors.len() > 1
        && floors
            .last()
            .is_some_and(|last| top < last.0 + MIN_STOREY_HEIGHT)
    {
        floors.pop();
    }
    floors
}

pub fn choose_storey(
    scene: &Scene,
    wanted: Option<usize>,
    notes: &mut Vec<String>,
) -> Result<Storey, MapError> {
    let floors = if scene.is_flat {
        vec![(0.0, 1.0)]
    } else {
        floors(scene)
    };
    if scene.solids.is_empty() {
        return Err(no_floor("The file has no shapes besides marked ones."));
    } else if floors.is_empty() {
        let [width, depth] = Bounds::of(scene.solids.iter().map(|it| &it.shape))
            .size()
            .map(|it| it / METRE);
        return Err(no_floor(&format!(
            "The model is {width:.2} m by {depth:.2} m, and has no floor."
        )));
    }
    let heights = floors
        .iter()
        .zip(1..)
        .map(|(it, number)| format!("{number} at {:.1} m", it.0 / METRE));
    let heights = listed(&heights.collect::<Vec<_>>());
    let largest = floors.iter().map(|it| it.1).fold(0.0, f64::max);
    let index = match wanted {
        Some(number) => number.wrapping_sub(1),
        None => floors
            .iter()
            .position(|it| it.1 >= 0.4 * largest)
            .unwrap_or(0),
    };
    let Some(&(base, _)) = floors.get(index) else {
        return Err(MapErrorCode::NoSuchStorey
            .because(format!("Choose one of the file's storeys: {heights}.")));
    };
    if floors.len() > 1 {
        notes.push(format!(
            "This is storey {}, and the others are left out. --storey (in a project, the key storey) picks one of {heights}.",
            index + 1
        ));
    }
    // The tops of machines and racks can look like a floor, but not like one of this size.
    let distance_to = |other: usize| {
        floors
            .get(other)
            .filter(|it| it.1 >= 0.4 * floors[index].1)
            .map(|it| it.0 - base)
    };
    Ok(Storey {
        base,
        neighbours: [distance_to(index.wrapping_sub(1)), distance_to(index + 1)],
    })
}

/// The grid, and what to add to a point of the scene to get its place in the level.
pub fn layout(
    scene: &Scene,
    storey: &Storey,
    notes: &mut Vec<String>,
) -> Result<(Layout, Vertex), MapError> {
    let heights = storey.base + f64::from(LOWEST)..storey.base + f64::from(HIGHEST);
    let solids = scene.solids.iter().map(|solid| {
        let mut bounds = Bounds::of([&solid.shape]);
        if let crate::scene::Shape::Prism { .. } = solid.shape {
            bounds.low[2] = 0.0;
        }
        (solid, bounds)
    });
    let solids: Vec<_> = solids
        .filter(|(_, it)| it.high[2] >= heights.start && it.low[2] < heights.end)
        .collect();
    let bounds = solids
        .iter()
        .fold(Bounds::EMPTY, |all, (_, one)| all.join(*one));
    let [width, depth] = bounds.size().map(|it| it / METRE);
    if width.min(depth) < 2.0 {
        return Err(no_floor(&format!(
            "The plan is only {width:.2} m by {depth:.2} m."
        )));
    } else if width.max(depth) > MAX_METRES {
        let middle = solids[solids.len() / 2].1;
        let reach = |bounds: &Bounds| bounds.longer_side() + bounds.join(middle).longer_side();
        let widest = solids
            .iter()
            .max_by(|one, other| reach(&one.1).total_cmp(&reach(&other.1)));
        return Err(MapErrorCode::TooLarge.because(format!(
            "The plan is {width:.0} m by {depth:.0} m, and may be {MAX_METRES} m each way. If its unit is the millimetre, give {}. Otherwise {} reaches furthest; remove it, or start its name with nocol_.",
            scale_option("mm"),
            quoted(widest.map_or("", |it| &it.0.name))
        )));
    }
    let is_far =
        |axis: usize| bounds.low[axis].abs().max(bounds.high[axis].abs()) > MAX_METRES * METRE;
    let mut shift = [0.0, 0.0, -storey.base];
    if is_far(0) || is_far(1) {
        [shift[0], shift[1]] = bounds.centre().map(|it| -(it / TILE).round() * TILE);
        notes.push(format!(
            "The plan is far from its origin, so it is moved by {} m.",
            super::describe_place([shift[0], shift[1]])
        ));
    }
    let is_large = bounds.area() > MAX_FINE_CELLS * f64::from(FINE_CELL * FINE_CELL);
    let cell_size = FINE_CELL << u8::from(is_large);
    let in_cells = |length: f64| length / f64::from(cell_size);
    let origin = [0, 1].map(|axis| in_cells(bounds.low[axis] + shift[axis] - MARGIN).floor());
    let [columns, rows] = [0, 1].map(|axis| {
        (in_cells(bounds.high[axis] + shift[axis] + MARGIN).ceil() - origin[axis]) as usize
    });
    let origin = origin.map(|it| it as i32 * cell_size);
    Ok((
        Layout {
            origin,
            cell_size,
            columns,
            rows,
        },
        shift,
    ))
}
