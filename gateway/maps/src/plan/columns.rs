//! Collects the surfaces above each cell, and picks the one gap between them that the level keeps.

use super::raster::Sample;
use super::{Cell, PLAYER_HEIGHT};
use crate::METRE;
use crate::grid::{Grid, Layout, Regions};

/// Heights are rounded to this many map units.
const LAYER: i16 = 4;
/// The heights that a column holds, from the storey's floor. Whatever is higher counts as the highest.
pub const LOWEST: i16 = -64;
pub const HIGHEST: i16 = LOWEST + 127 * LAYER;
/// Anything that is higher above the floor, such as a pipe or a truss, is left out. Kept, it would
/// reach up to the roof.
const OVERHEAD: i16 = 96;
const MIN_ROOF: i16 = 68;
/// The range of the ceiling that a model with no roof gets.
const OPEN_ROOF: (i16, i16) = (128, 320);
/// A closed space that is smaller than this is the inside of a machine, whichever way its lid faces.
const MAX_HOLLOW_AREA: f64 = 6.0 * METRE * METRE;
/// Solids inside solids are filled to this depth.
const MAX_FILLS: usize = 6;
const NO_LAYER: u8 = 128;

/// A bit for each layer.
#[derive(Clone, Copy, Default)]
struct Column {
    surfaces: u128,
    undersides: u128,
}

/// The layers of a floor and of the lid above it. Either may be [`NO_LAYER`].
#[derive(Clone, Copy)]
struct Gap {
    floor: u8,
    lid: u8,
}

pub struct Columns(Grid<Column>);

fn layer(height: f64) -> u8 {
    ((height - f64::from(LOWEST)) / f64::from(LAYER) + 0.5).min(127.0) as u8
}

fn height(layer: u8) -> i16 {
    LOWEST + i16::from(layer) * LAYER
}

impl Column {
    fn next_above(self, layer: u8) -> u8 {
        (self.surfaces & (!1 << layer)).trailing_zeros() as u8
    }

    /// The first gap at or above this surface that a player fits in.
    fn gap_from(self, mut floor: u8) -> Gap {
        loop {
            let lid = self.next_above(floor);
            if lid == NO_LAYER || height(lid) - height(floor) >= PLAYER_HEIGHT {
                return Gap { floor, lid };
            }
            floor = lid;
        }
    }

    fn lowest_gap(self) -> Gap {
        let ground = layer(LAYER.into());
        match (
            (self.surfaces & !(!1 << ground)).checked_ilog2(),
            self.next_above(ground),
        ) {
            (Some(floor), _) => self.gap_from(floor as u8),
            (None, raised) if height(raised) < MIN_ROOF => self.gap_from(raised),
            _ => Gap {
                floor: NO_LAYER,
                lid: NO_LAYER,
            },
        }
    }
}

impl Columns {
    pub fn new(layout: Layout) -> Self {
        Self(Grid::from_fn(layout, |_| Column::default()))
    }

    pub fn add(
        &mut self,
        Sample {
            cell,
            heights,
            faces_down,
        }: Sample,
    ) {
        if heights[1] >= f64::from(LOWEST) {
            let bits = (!0 << layer(heights[0])) & !(!1 << layer(heights[1]));
            self.0[cell].surfaces |= bits;
            self.0[cell].undersides |= if faces_down { bits } else { 0 };
        }
    }

    /// A mesh is only a skin, so a tall machine looks like a closed room whose lid faces up. This raises
    /// the floors of such rooms to their lids. Returns the spaces that remain, and the largest of them.
    fn fill_solids(&self, gaps: &mut Grid<Gap>) -> (Regions, Option<usize>) {
        let mut fills = 0;
        loop {
            let are_joined = |one: usize, other: usize| {
                gaps[one].lid.min(gaps[other].lid) > gaps[one].floor.max(gaps[other].floor)
            };
            let spaces =
                Regions::find(gaps.layout, |cell| gaps[cell].floor != NO_LAYER, are_joined);
            // For each space: its cells with no lid, with a lid that faces up, and with room for a hall.
            let mut counts = vec![[0; 3]; spaces.sizes.len()];
            for (cell, space) in spaces.cells() {
                let Gap { floor, lid } = gaps[cell];
                counts[space][0] += usize::from(lid == NO_LAYER);
                counts[space][1] +=
                    usize::from(lid != NO_LAYER && self.0[cell].undersides >> lid & 1 == 0);
                counts[space][2] += usize::from(height(floor) < OVERHEAD);
            }
            let hall = (0..counts.len()).max_by_key(|&space| counts[space][2]);
            let is_inside = |space: usize| {
                let (size, [open, facing_up, _]) = (spaces.sizes[space], counts[space]);
                let is_small = (size as f64) * gaps.layout.cell_area() < MAX_HOLLOW_AREA;
                Some(space) != hall && open == 0 && (is_small || 2 * facing_up > size)
            };
            fills += 1;
            if fills > MAX_FILLS || !(0..counts.len()).any(is_inside) {
                return (spaces, hall);
            }
            let filled: Vec<_> = (0..counts.len()).map(is_inside).collect();
            for (cell, _) in spaces.cells().filter(|&(_, space)| filled[space]) {
                gaps[cell] = self.0[cell].gap_from(gaps[cell].lid);
            }
        }
    }

    /// The cells, and the height of the roof.
    pub fn flatten(self, notes: &mut Vec<String>) -> (Grid<Cell>, i16) {
        let layout = self.0.layout;
        let mut gaps = Grid::from_fn(layout, |cell| self.0[cell].lowest_gap());
        let (spaces, hall) = self.fill_solids(&mut gaps);
        let in_hall = spaces
            .cells()
            .filter(|&(cell, space)| Some(space) == hall && height(gaps[cell].floor) < MIN_ROOF);
        let lids = in_hall
            .map(|(cell, _)| gaps[cell].lid)
            .filter(|&lid| height(lid) >= MIN_ROOF);
        let mut lids: Vec<_> = lids.collect();
        lids.sort_unstable();
        let covered = lids.partition_point(|&lid| lid != NO_LAYER);
        let roof = if covered > 0 && 5 * covered >= 2 * lids.len() {
            height(lids[covered / 2])
        } else {
            let floors = gaps
                .values
                .iter()
                .map(|it| it.floor)
                .filter(|&it| it != NO_LAYER);
            floors
                .max()
                .map_or(0, height)
                .clamp(OPEN_ROOF.0, OPEN_ROOF.1)
        };
        let (mut overhead, mut lowered) = (0, 0);
        let cells = Grid::from_fn(layout, |cell| {
            let (floor, lid) = (height(gaps[cell].floor), height(gaps[cell].lid));
            if floor > roof - 16 {
                return Cell::SOLID;
            }
            let is_kept = lid < OVERHEAD.min(roof);
            overhead += u32::from(!is_kept && lid < roof - 32);
            lowered += u32::from(is_kept);
            Cell::plain(floor, if is_kept { lid } else { roof })
        });
        let area = |cells: u32| (f64::from(cells) * layout.cell_area() / (METRE * METRE)).round();
        if area(overhead) > 0.0 {
            notes.push(format!(
                "Pipes, galleries and other things over 3 m above the floor are left out, over {} m². The ceiling is flat, at {:.1} m.",
                area(overhead),
                f64::from(roof) / METRE
            ));
        }
        if area(lowered) > 0.0 {
            notes.push(format!(
                "Things that hang lower than 3 m are extended up to the ceiling, over {} m².",
                area(lowered)
            ));
        }
        (cells, roof)
    }
}
