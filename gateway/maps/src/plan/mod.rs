//! Turns a scene into a floor plan: one floor and one ceiling for each cell of a grid.

mod columns;
mod extent;
mod fixtures;
mod raster;
pub mod simplify;
pub mod walking;

use std::rc::Rc;

use tagfrag_engine::plant::ObjectKind;

use self::columns::Columns;
use self::raster::Rasteriser;
use crate::error::MapError;
use crate::grid::{Grid, Point};
use crate::marks::MarkKind;
use crate::scene::Scene;
use crate::{METRE, PlantObject, Progress};

pub const PLAYER_HEIGHT: i16 = 56;
pub const HIGHEST_STEP: i16 = 24;

/// What a cell belongs to, besides the building.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fixture {
    #[default]
    None,
    /// A door, a tank, a conveyor or a beacon, by its index among the objects.
    Object(u16),
    Exit,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Light {
    #[default]
    Ambient,
    Lamp,
    Object(u16),
}

/// Equal cells become one sector. A door's cells have the ceiling of the open door.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell {
    pub floor: i16,
    pub ceiling: i16,
    pub fixture: Fixture,
    pub light: Light,
}

impl Cell {
    /// A wall, or the outside.
    pub const SOLID: Self = Self::plain(2000, -2000);

    pub const fn plain(floor: i16, ceiling: i16) -> Self {
        Self {
            floor,
            ceiling,
            fixture: Fixture::None,
            light: Light::Ambient,
        }
    }

    pub fn is_solid(self) -> bool {
        self.floor == Self::SOLID.floor
    }
}

/// Where a mark is.
#[derive(Clone)]
pub struct Footprint {
    pub name: Rc<str>,
    /// The cells that it covers, in order.
    pub cells: Vec<usize>,
    pub centre: Point,
    /// The direction of its longer side.
    pub axis: Point,
    /// Half its length along that direction, and half its width across it.
    pub half_size: [f64; 2],
    pub bottom: i16,
    pub top: i16,
}

#[derive(Clone)]
pub struct FloorPlan {
    pub cells: Grid<Cell>,
    /// The height of the hall's ceiling.
    pub roof: i16,
    pub starts: Vec<Footprint>,
    pub objects: Vec<(ObjectKind, Footprint)>,
}

impl FloorPlan {
    /// The kind of the object that a cell belongs to.
    pub fn kind_of(&self, cell: Cell) -> Option<ObjectKind> {
        match cell.fixture {
            Fixture::Object(index) => Some(self.objects[usize::from(index)].0),
            _ => None,
        }
    }

    pub fn objects(&self) -> Vec<PlantObject> {
        let describe = |(kind, footprint): &(ObjectKind, Footprint)| PlantObject {
            name: footprint.name.to_string(),
            kind: *kind,
            area: match kind {
                ObjectKind::Zone => self.rectangles(&footprint.cells),
                _ => Vec::new(),
            },
        };
        self.objects.iter().map(describe).collect()
    }

    fn rectangles(&self, cells: &[usize]) -> Vec<[i16; 4]> {
        let (layout, mut rectangles) = (self.cells.layout, Vec::<[i16; 4]>::new());
        for run in cells.chunk_by(|one, next| one + 1 == *next) {
            let [west, south] = layout.corner(layout.column_and_row(run[0]));
            let (east, north) = (
                west + run.len() as i32 * layout.cell_size,
                south + layout.cell_size,
            );
            let new = [west, south, east, north].map(|it| it as i16);
            match rectangles.last_mut() {
                Some(last) if (last[0], last[2], last[3]) == (new[0], new[2], new[1]) => {
                    last[3] = new[3]
                }
                _ => rectangles.push(new),
            }
        }
        rectangles
    }
}

/// A place in the level, for a message.
pub fn describe_place([x, y]: Point) -> String {
    format!("({:.1}, {:.1})", x / METRE, y / METRE)
}

pub fn from_scene(
    scene: Scene,
    storey: Option<usize>,
    progress: Progress,
    notes: &mut Vec<String>,
) -> Result<FloorPlan, MapError> {
    progress("Finding the floor");
    let storey = extent::choose_storey(&scene, storey, notes)?;
    let (layout, shift) = extent::layout(&scene, &storey, notes)?;
    let mut rasteriser = Rasteriser::new(layout, shift);
    let mut columns = Columns::new(layout);
    for (done, solid) in scene.solids.iter().enumerate() {
        if done.is_multiple_of(scene.solids.len().div_ceil(10)) {
            progress(&format!(
                "Drawing the objects: {}%",
                100 * done / scene.solids.len()
            ));
        }
        rasteriser.draw(&solid.name, &solid.shape, |sample| columns.add(sample))?;
    }

    progress("Finding walls and obstacles");
    let (cells, roof) = columns.flatten(notes);
    let mut plan = FloorPlan {
        cells,
        roof,
        starts: Vec::new(),
        objects: Vec::new(),
    };
    simplify::merge_specks(&mut plan);
    let mut elsewhere = Vec::new();
    for mark in &scene.marks {
        let footprint = rasteriser.footprint(mark)?;
        let heights = f64::from(footprint.bottom)..=f64::from(footprint.top);
        match mark.kind {
            _ if !storey.has(heights) => elsewhere.push(crate::error::quoted(&mark.name)),
            MarkKind::Object(kind) => plan.objects.push((kind, footprint)),
            _ => plan.starts.push(footprint),
        }
    }
    if !elsewhere.is_empty() {
        notes.push(format!(
            "Left out, as they are on other storeys: {}.",
            crate::error::listed(&elsewhere)
        ));
    }
    drop(scene);
    fixtures::add(&mut plan);
    walking::check_starts(&plan)?;
    walking::widen_passages(&mut plan, notes);
    Ok(plan)
}
