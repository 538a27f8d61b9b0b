//! Builds the marked objects into a floor plan.

use tagfrag_engine::plant::ObjectKind;

use super::walking::half_width;
use super::{Cell, Fixture, FloorPlan, Footprint, HIGHEST_STEP, Light, PLAYER_HEIGHT};
use crate::grid::{difference, dot, offset};

const DOOR_HEIGHT: i16 = 72;
/// The engine opens a door to this far below the lowest ceiling next to it.
pub const DOOR_LIP: i16 = 4;
/// The depth of the frame on each side of a door.
const LINTEL: f64 = 8.0;
/// A wall that the model has not cut is opened to this far in front of a door.
const APPROACH: f64 = 20.0;
const BEACON_HALF_WIDTH: f64 = 7.5;
const BEACON_HEIGHT: i16 = 64;
/// The heights of objects that a drawing gives no height.
const CONVEYOR_HEIGHT: i16 = 16;
const TANK_HEIGHT: i16 = 64;

pub fn add(plan: &mut FloorPlan) {
    // A door comes last, so that nothing blocks it. Only lights lie over other objects.
    use ObjectKind::{Alarm, Conveyor, Door, Level};
    for wanted in [Conveyor, Level, Alarm, Door, ObjectKind::Light] {
        for index in 0..plan.objects.len() {
            if plan.objects[index].0 != wanted {
                continue;
            }
            let (footprint, number) = (plan.objects[index].1.clone(), index as u16);
            let fixture = Fixture::Object(number);
            plan.objects[index].1 = match wanted {
                Conveyor => add_conveyor(plan, footprint, fixture),
                Level => add_tank(plan, footprint, fixture),
                Alarm => add_beacon(plan, footprint, fixture),
                Door => add_door(plan, footprint, fixture),
                _ => add_light(plan, footprint, Light::Object(number)),
            };
        }
    }
}

/// The lowest floor under a footprint.
fn ground(plan: &FloorPlan, footprint: &Footprint) -> i16 {
    let floors = footprint
        .cells
        .iter()
        .map(|&cell| plan.cells[cell])
        .filter(|it| !it.is_solid());
    floors.map(|it| it.floor).min().unwrap_or(0)
}

/// Replaces a footprint's cells, except for walls.
fn stamp(plan: &mut FloorPlan, footprint: &Footprint, floor: i16, fixture: Fixture) {
    for &cell in &footprint.cells {
        if !plan.cells[cell].is_solid() {
            plan.cells[cell] = Cell {
                fixture,
                ..Cell::plain(floor.min(plan.roof - 4), plan.roof)
            };
        }
    }
}

/// A belt is lowered to the height of a step, so that a player can ride it.
fn add_conveyor(plan: &mut FloorPlan, footprint: Footprint, fixture: Fixture) -> Footprint {
    let ground = ground(plan, &footprint);
    let rise = Some(footprint.top - ground)
        .filter(|&it| it > 0)
        .unwrap_or(CONVEYOR_HEIGHT);
    stamp(plan, &footprint, ground + rise.min(HIGHEST_STEP), fixture);
    footprint
}

/// Returns the footprint with the heights of the empty and the full tank.
fn add_tank(plan: &mut FloorPlan, footprint: Footprint, fixture: Fixture) -> Footprint {
    let bottom = ground(plan, &footprint);
    let top = Some(footprint.top)
        .filter(|&it| it > bottom + 4)
        .unwrap_or(bottom + TANK_HEIGHT);
    stamp(plan, &footprint, bottom, fixture);
    Footprint {
        bottom,
        top: top.min(plan.roof - PLAYER_HEIGHT).max(bottom + 4),
        ..footprint
    }
}

fn add_beacon(plan: &mut FloorPlan, footprint: Footprint, fixture: Fixture) -> Footprint {
    let cells = plan
        .cells
        .layout
        .around(footprint.centre, BEACON_HALF_WIDTH)
        .collect();
    let footprint = Footprint { cells, ..footprint };
    let under = footprint
        .cells
        .iter()
        .map(|&cell| plan.cells[cell])
        .filter(|it| !it.is_solid());
    let floor = under
        .map(|it| it.floor + BEACON_HEIGHT / 2)
        .fold(BEACON_HEIGHT.max(footprint.top), i16::max);
    stamp(plan, &footprint, floor, fixture);
    footprint
}

fn add_light(plan: &mut FloorPlan, footprint: Footprint, light: Light) -> Footprint {
    for &cell in &footprint.cells {
        // A door has to be one sector.
        if !plan.cells[cell].is_solid() && plan.kind_of(plan.cells[cell]) != Some(ObjectKind::Door)
        {
            plan.cells[cell].light = light;
        }
    }
    footprint
}

/// A real door is as narrow as the player, so it is widened. Returns the footprint that it then has.
fn add_door(plan: &mut FloorPlan, footprint: Footprint, fixture: Fixture) -> Footprint {
    let (layout, Footprint { centre, axis, .. }) = (plan.cells.layout, &footprint);
    let (across, cell_size) = ([-axis[1], axis[0]], f64::from(layout.cell_size));
    // The player is a square that never turns, so a slanted door has to be wider.
    let slant = axis[0].abs() + axis[1].abs();
    let length = footprint.half_size[0].max((half_width(layout) + cell_size) * slant);
    let depth = footprint.half_size[1].max(cell_size * slant);
    let beside = [-1.0, 1.0].map(|side| {
        plan.cells
            .at(offset(*centre, across, side * (depth + APPROACH)))
    });
    let floors = beside.into_iter().flatten().map(|it| it.floor);
    let floor = floors
        .filter(|&it| it <= footprint.bottom + HIGHEST_STEP)
        .max()
        .unwrap_or(footprint.bottom);
    let floor = floor.min(plan.roof - PLAYER_HEIGHT - 2 * DOOR_LIP);
    let top = footprint
        .top
        .max(floor + DOOR_HEIGHT)
        .min(plan.roof - DOOR_LIP);
    for cell in layout.around(*centre, length + depth + APPROACH) {
        let from_centre = difference(layout.centre(cell), *centre);
        let (out, old) = (dot(from_centre, across).abs() - depth, plan.cells[cell]);
        if dot(from_centre, *axis).abs() > length
            || out > APPROACH
            || plan.kind_of(old) == Some(ObjectKind::Door)
        {
            continue;
        }
        let is_blocked = old.floor > floor + HIGHEST_STEP || old.ceiling < top;
        if out <= 0.0 {
            plan.cells[cell] = Cell {
                fixture,
                ..Cell::plain(floor, top)
            };
        } else if out <= LINTEL {
            plan.cells[cell] = Cell::plain(floor, top + DOOR_LIP);
        } else if is_blocked && old.fixture == Fixture::None {
            plan.cells[cell] = Cell::plain(floor, plan.roof);
        }
    }
    Footprint {
        half_size: [length, depth],
        bottom: floor,
        top,
        ..footprint
    }
}
