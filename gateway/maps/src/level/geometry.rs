//! Makes the sectors and the lines, and gives them Freedoom's textures.
//!
//! Each wall texture here is 128 units tall, because the engine repeats no other height cleanly.

use std::collections::BTreeMap;

use tagfrag_engine::plant::ObjectKind;

use super::outlines::{self, Segment};
use super::{Line, MAX_LINES, MAX_SECTORS, NO_TEXTURE, Picture, Sector, Side, flats};
use crate::grid::{Grid, difference, distance, dot, offset};
use crate::plan::walking::{Reach, half_width, nearest};
use crate::plan::{Cell, Fixture, FloorPlan, HIGHEST_STEP, Light};

const BLOCKING: u16 = 1;
pub const TWO_SIDED: u16 = 4;
const LOWER_UNPEGGED: u16 = 16;
const USE_OPENS_DOOR: u16 = 1;
const CROSSING_EXITS: u16 = 52;
const SOLID: u16 = u16::MAX;

const WALL: Picture = "GRAY7";
/// Its top has yellow and black stripes.
const STEP: Picture = "PLAT1";
const MACHINES: [Picture; 6] = [
    "SHAWN2", "SUPPORT2", "COMPSTA1", "SILVER2", "STARGR2", "SILVER3",
];
pub const LAMP: Picture = "FLAT2";

/// The texture of an object's sides, and the flat of its top.
pub fn look_of(kind: ObjectKind) -> (Picture, Picture) {
    match kind {
        ObjectKind::Door => ("SPCDOOR3", "STEP2"),
        ObjectKind::Level => ("WFALL1", "FWATER1"),
        ObjectKind::Conveyor => (STEP, flats::BELTS[0]),
        _ => ("LITE3", "FLAT23"),
    }
}

fn sector(plan: &FloorPlan, cell: Cell) -> Sector {
    let kind = plan.kind_of(cell);
    let (floor, ceiling) = match (kind, cell.fixture) {
        (Some(ObjectKind::Door), _) => (cell.floor, cell.floor),
        // With no tag, a tank is half full.
        (Some(ObjectKind::Level), Fixture::Object(index)) => (
            cell.floor.midpoint(plan.objects[usize::from(index)].1.top),
            cell.ceiling,
        ),
        _ => (cell.floor, cell.ceiling),
    };
    Sector {
        cell,
        floor,
        ceiling,
        floor_flat: match kind {
            Some(kind) => look_of(kind).1,
            None if cell.fixture == Fixture::Exit => flats::EXIT,
            None if cell.floor <= HIGHEST_STEP => "FLAT5_4",
            None => "FLAT23",
        },
        ceiling_flat: if cell.light == Light::Ambient {
            "CEIL3_5"
        } else {
            LAMP
        },
        light: match (cell.fixture, cell.light) {
            (Fixture::Exit, _) => 255,
            (_, Light::Ambient) => 192,
            _ => 224,
        },
    }
}

/// The side of a line that is seen from `own`.
fn side(
    plan: &FloorPlan,
    sectors: &[Sector],
    own: u16,
    other: u16,
    [from, to]: [[i16; 2]; 2],
) -> Side {
    let [from, to] = [from, to].map(|it| it.map(f64::from));
    let mut side = Side {
        sector: own.into(),
        // Lines that continue each other continue their textures too.
        offset: [
            (dot(from, difference(to, from)) / distance(from, to)).rem_euclid(256.0) as i16,
            0,
        ],
        upper: NO_TEXTURE,
        lower: NO_TEXTURE,
        middle: NO_TEXTURE,
    };
    let here = sectors[side.sector].cell;
    let Some(there) = sectors.get(usize::from(other)).map(|it| it.cell) else {
        let is_door = plan.kind_of(here) == Some(ObjectKind::Door);
        return Side {
            middle: if is_door { "DOORTRAK" } else { WALL },
            ..side
        };
    };
    // Both are always set, since the heights of a door or a tank change.
    side.upper = WALL;
    side.lower = match there.floor {
        floor if floor >= plan.roof - 16 => WALL,
        floor if floor - here.floor <= HIGHEST_STEP && here.floor <= HIGHEST_STEP => STEP,
        floor => MACHINES[floor.unsigned_abs() as usize / 4 % MACHINES.len()],
    };
    match plan.kind_of(there) {
        _ if there.fixture == here.fixture => {}
        Some(kind @ ObjectKind::Door) => side.upper = look_of(kind).0,
        Some(kind) => side.lower = look_of(kind).0,
        None => {}
    }
    side
}

fn line(
    plan: &FloorPlan,
    reach: &Reach,
    sectors: &[Sector],
    Segment { ends, mut regions }: Segment,
) -> Line {
    let layout = plan.cells.layout;
    let mut ends = ends.map(|it| layout.corner(it).map(|it| it as i16));
    let cell_of = |region: u16| {
        sectors
            .get(usize::from(region))
            .map_or(Cell::SOLID, |it| it.cell)
    };
    let kind_of = |region| plan.kind_of(cell_of(region));
    let is_behind = |region| matches!(kind_of(region), Some(ObjectKind::Door | ObjectKind::Level));
    if regions[0] == SOLID
        || is_behind(regions[0])
            && regions[1] != SOLID
            && kind_of(regions[1]) != Some(ObjectKind::Door)
    {
        regions.reverse();
        ends.reverse();
    }
    let [front, back] = regions;
    let fixtures = regions.map(|it| cell_of(it).fixture);
    // A player can leave a tank only to the floor that they came from, so a sinking one traps nobody.
    let is_barrier = kind_of(back) == Some(ObjectKind::Level) && fixtures[0] != fixtures[1] && {
        let [from, to] = ends.map(|it| it.map(f64::from));
        let (along, length) = (difference(to, from), distance(from, to));
        let outside = offset(
            offset(from, along, 0.5),
            [along[1], -along[0]],
            1.5 * half_width(layout) / length,
        );
        (cell_of(front).floor - cell_of(back).floor).abs() > HIGHEST_STEP
            || nearest(layout, outside, half_width(layout) / 2.0, |it| {
                reach.has(it)
            })
            .is_none()
    };
    Line {
        ends,
        flags: match back {
            SOLID => BLOCKING | LOWER_UNPEGGED,
            _ if is_barrier => TWO_SIDED | BLOCKING,
            _ => TWO_SIDED,
        },
        special: match kind_of(back) {
            Some(ObjectKind::Door) => USE_OPENS_DOOR,
            _ if back != SOLID && fixtures.contains(&Fixture::Exit) => CROSSING_EXITS,
            _ => 0,
        },
        front: side(plan, sectors, front, back, ends),
        back: (back != SOLID).then(|| side(plan, sectors, back, front, [ends[1], ends[0]])),
    }
}

/// Returns `None` if there would be too many of either.
pub fn trace(plan: &FloorPlan, reach: &Reach) -> Option<(Vec<Sector>, Vec<Line>)> {
    let (mut numbers, mut sectors) = (BTreeMap::from([(Cell::SOLID, SOLID)]), Vec::new());
    let mut last = (Cell::SOLID, SOLID);
    let regions = Grid::from_fn(plan.cells.layout, |cell| {
        let cell = plan.cells[cell];
        if cell != last.0 && sectors.len() <= MAX_SECTORS {
            let add = || {
                sectors.push(sector(plan, cell));
                sectors.len() as u16 - 1
            };
            last = (cell, *numbers.entry(cell).or_insert_with(add));
        }
        last.1
    });
    let segments = (sectors.len() <= MAX_SECTORS).then(|| outlines::trace(&regions))??;
    let lines = (segments.len() <= MAX_LINES).then(|| {
        segments
            .into_iter()
            .map(|it| line(plan, reach, &sectors, it))
    })?;
    let lines = lines.collect();
    Some((sectors, lines))
}
