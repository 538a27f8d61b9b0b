//! Describes each marked object to the engine. `engine/platform/games/plant.h` reads the result.

use tagfrag_engine::plant::{MAX_SIGNS, ObjectKind};

use super::geometry::{LAMP, look_of};
use super::{Line, Picture, Placement, Sector, signs};
use crate::METRE;
use crate::error::{listed, quoted};
use crate::grid::{Point, offset};
use crate::plan::walking::{Reach, half_width, nearest};
use crate::plan::{Fixture, FloorPlan, Footprint, Light};

/// Half a demon's width, with room for tracing to move a wall.
const DEMON_RADIUS: f64 = 38.0;
const MAX_MONSTER_DISTANCE: f64 = 12.0 * METRE;

pub struct ObjectRecord {
    pub kind: ObjectKind,
    /// The object's sectors, or a sign's line.
    pub parts: Vec<usize>,
    /// The lowest and the highest height of a door or a tank. For an alarm, the first is 1 if a demon
    /// fits, 0 if an imp does, and -1 if there is no place for either.
    pub heights: [i16; 2],
    /// A door's centre, a conveyor's direction times 256, or the place of an alarm's monster.
    pub point: Point,
    /// Where a player comes out who leaves through a door that the plant keeps shut.
    pub way_out: Point,
    pub look: (Picture, Picture),
}

/// The side of a door that is nearer to the start.
fn way_out(
    plan: &FloorPlan,
    reach: &Reach,
    placement: &Placement,
    door: &Footprint,
) -> Option<Point> {
    let (layout, across) = (plan.cells.layout, [-door.axis[1], door.axis[0]]);
    let clear = door.half_size[1] + 1.5 * half_width(layout);
    let side = |sign: f64| {
        nearest(
            layout,
            offset(door.centre, across, sign * clear),
            half_width(layout) / 2.0,
            |it| reach.has(it),
        )
    };
    let nearer = [-1.0, 1.0]
        .into_iter()
        .filter_map(side)
        .min_by_key(|&it| placement.steps[it]);
    Some(layout.centre(nearer?))
}

/// Returns the place, and whether a demon fits there. An imp is as narrow as a player.
fn monster_place(plan: &FloorPlan, reach: &Reach, beacon: &Footprint) -> Option<(Point, bool)> {
    let layout = plan.cells.layout;
    let cell = nearest(layout, beacon.centre, MAX_MONSTER_DISTANCE, |it| {
        reach.has(it)
    })?;
    let is_sampled = |cell| layout.column_and_row(cell).iter().all(|it| it % 2 == 0);
    let is_roomy = |cell| is_sampled(cell) && reach.is_roomy(plan, cell, DEMON_RADIUS);
    let roomy = nearest(layout, layout.centre(cell), 2.0 * METRE, is_roomy);
    Some((layout.centre(roomy.unwrap_or(cell)), roomy.is_some()))
}

/// Also adds the signs' lines.
pub fn describe(
    plan: &FloorPlan,
    reach: &Reach,
    placement: &Placement,
    sectors: &[Sector],
    lines: &mut Vec<Line>,
    notes: &mut Vec<String>,
) -> Vec<ObjectRecord> {
    let (mut records, mut signs, mut absent, mut cut_off) = (Vec::new(), 0, Vec::new(), Vec::new());
    for (index, &(kind, ref footprint)) in (0..).zip(&plan.objects) {
        let is_part = |&it: &usize| {
            sectors[it].cell.fixture == Fixture::Object(index)
                || sectors[it].cell.light == Light::Object(index)
        };
        let mut record = ObjectRecord {
            kind,
            parts: (0..sectors.len()).filter(is_part).collect(),
            heights: [footprint.bottom, footprint.top],
            point: footprint.centre,
            way_out: footprint.centre,
            look: look_of(kind),
        };
        let mut is_reachable = true;
        match kind {
            ObjectKind::Door => {
                let way_out = way_out(plan, reach, placement, footprint);
                (record.way_out, is_reachable) =
                    (way_out.unwrap_or(record.point), way_out.is_some());
            }
            ObjectKind::Conveyor => record.point = footprint.axis.map(|it| it * 256.0),
            ObjectKind::Light => record.look.1 = LAMP,
            ObjectKind::Alarm => {
                let place = monster_place(plan, reach, footprint);
                (record.point, record.heights[0]) =
                    place.map_or((record.point, -1), |it| (it.0, it.1.into()));
                is_reachable = place.is_some();
            }
            ObjectKind::Sign => {
                if signs < MAX_SIGNS
                    && let Some(line) = signs::place(plan, reach, sectors, lines, footprint, signs)
                {
                    record.parts.push(lines.len());
                    lines.push(line);
                    signs += 1;
                }
            }
            ObjectKind::Zone => is_reachable = footprint.cells.iter().any(|&it| reach.has(it)),
            ObjectKind::Level => {}
        }
        if record.parts.is_empty() && kind != ObjectKind::Zone {
            absent.push(quoted(&footprint.name));
        } else if !is_reachable {
            cut_off.push(quoted(&footprint.name));
        }
        records.push(record);
    }
    if !absent.is_empty() {
        notes.push(format!(
            "These objects are not shown, because they are inside a wall, off the floor or have no room: {}.",
            listed(&absent)
        ));
    }
    if !cut_off.is_empty() {
        notes.push(format!("No player can reach {}.", listed(&cut_off)));
    }
    records
}
