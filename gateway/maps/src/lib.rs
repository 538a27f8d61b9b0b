//! Builds a Doom level from a plant's 3D model or floor plan.
//!
//! ```text
//! file ─ read ─▶ Scene ─ plan ─▶ FloorPlan ─ level ─▶ Level ─▶ PWAD
//! ```
//!
//! A scene is drawn into a grid of cells, and the level's lines are traced from that grid. So meshes
//! need not be closed or clean, and the cost grows with the triangles and the area, not with how they
//! overlap.
//!
//! Invariants:
//! - The same input gives the same bytes. Nothing depends on a hash map's order, a clock or the
//!   system's trigonometry.
//! - The level says nothing about tags. Editing a binding changes no byte, and so invalidates no save.
//! - No file outside the source's folder is read, and nothing is fetched.

mod error;
mod grid;
mod level;
mod marks;
mod plan;
mod preview;
mod read;
mod scene;

use std::path::PathBuf;

use tagfrag_engine::plant::PlantObject;

pub use self::error::{MapError, MapErrorCode};
pub use self::marks::{kind_of_mark, without_copy_number};
pub use self::read::{Scale, read_file};

/// The number of map units in a metre.
pub const METRE: f64 = 32.0;

/// The XML parser and the node builder recurse. Only the part that is used takes memory.
const STACK_BYTES: usize = 256 << 20;

/// What a level is built from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BuildOptions {
    /// How long the file's units are, in place of what the file says.
    pub scale: Option<Scale>,
    /// The storey to build, from 1 for the lowest. The default is the lowest large one.
    pub storey: Option<usize>,
    /// Whether to draw [`BuiltMap::preview`].
    pub with_preview: bool,
}

/// A model or a drawing.
pub struct Source<'a> {
    /// The file's contents.
    pub bytes: &'a [u8],
    /// The folder of the files that a glTF file may refer to.
    pub folder: Option<PathBuf>,
}

/// A finished level.
pub struct BuiltMap {
    /// The PWAD, with `MAP01`.
    pub wad: Vec<u8>,
    /// The objects, in the order in which the engine numbers them.
    pub objects: Vec<PlantObject>,
    /// A sentence about the level's size.
    pub summary: String,
    /// A sentence for each thing that was changed or left out.
    pub notes: Vec<String>,
    /// A PNG of the plan from above, if it was asked for.
    pub preview: Option<Vec<u8>>,
}

/// Is told what the build is doing.
pub type Progress<'a> = &'a (dyn Fn(&str) + Sync);

/// Builds a level. This blocks, for seconds if the model is large.
///
/// # Errors
/// If the source cannot be read, has no floor, or is over a limit.
pub fn build(
    source: &Source,
    options: BuildOptions,
    progress: Progress,
) -> Result<BuiltMap, MapError> {
    let failed = |cause: &dyn std::fmt::Display| {
        MapErrorCode::Failed.because(format!("The level could not be built ({cause})."))
    };
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
        let thread = builder.spawn_scoped(scope, || run(source, options, progress));
        let outcome = thread.map_err(|error| failed(&error))?.join();
        outcome.map_err(|_| failed(&"an internal error; export the file again, or report it"))?
    })
}

fn run(source: &Source, options: BuildOptions, progress: Progress) -> Result<BuiltMap, MapError> {
    let mut notes = Vec::new();
    progress("Reading the file");
    let scene = read::scene(source, options.scale, &mut notes)?;
    let plan = plan::from_scene(scene, options.storey, progress, &mut notes)?;
    let (plan, level) = level::build(&plan, progress, &mut notes)?;
    let [width, depth] = plan.cells.size().map(|length| length / METRE);
    Ok(BuiltMap {
        wad: level.wad(),
        objects: plan.objects(),
        summary: format!(
            "MAP01 is {width:.0} m by {depth:.0} m, with {} lines, {} sectors and {} objects for tags.",
            level.lines.len(),
            level.sectors.len(),
            level.objects.len()
        ),
        notes,
        preview: (options.with_preview).then(|| preview::draw(&plan, &level)),
    })
}
