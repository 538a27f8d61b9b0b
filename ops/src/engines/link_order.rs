//! The order in which an engine's files are linked.
//!
//! A hosted match's snapshot copies all the variables between two markers, so the files of the
//! simulation, and no others, have to be linked between such markers. Two things complicate that:
//! - Zig takes one set of flags a run, and links object files before sources. The hot files are object
//!   files, so those of the simulation have markers of their own.
//! - The linker puts each part of the C library next to the first file that uses it. So the rest of the
//!   simulation comes last, or a rollback would take the state of `malloc` back too.

use std::path::Path;

/// The files that are compiled for speed: the renderer, lines of sight and the music chip. Nearly
/// all of the run time is spent in them.
pub const HOT: &str =
    "music_chip p_maputl p_sight r_bsp r_data r_draw r_main r_plane r_segs r_things";

/// The files of the simulation, besides those whose names start with `p_`. Each game's file in the
/// platform layer is named after that game.
const SIMULATION: &str = "a_action g_game level_heap m_random po_man doom heretic hexen strife";

/// The groups of files, in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum LinkGroup {
    /// It replaces parts of the C library, so it must come before any file that calls them.
    Printf,
    Hot,
    SnapshotHotBegin,
    HotSimulation,
    SnapshotHotEnd,
    Other,
    SnapshotBegin,
    Simulation,
    SnapshotEnd,
}

fn stem(file: &Path) -> &str {
    file.file_stem()
        .and_then(|stem| stem.to_str())
        .unwrap_or_default()
}

pub fn is_hot(file: &Path) -> bool {
    HOT.split(' ').any(|name| name == stem(file))
}

impl LinkGroup {
    pub fn of(file: &Path) -> Self {
        let stem = stem(file);
        let is_simulation =
            stem.starts_with("p_") || SIMULATION.split(' ').any(|name| name == stem);
        match (stem, is_hot(file), is_simulation) {
            ("printf", ..) => Self::Printf,
            ("snapshot_hot_begin", ..) => Self::SnapshotHotBegin,
            ("snapshot_hot_end", ..) => Self::SnapshotHotEnd,
            ("snapshot_begin", ..) => Self::SnapshotBegin,
            ("snapshot_end", ..) => Self::SnapshotEnd,
            (_, true, false) => Self::Hot,
            (_, true, true) => Self::HotSimulation,
            (_, false, true) => Self::Simulation,
            (_, false, false) => Self::Other,
        }
    }

    /// Whether the file has to become an object file first.
    pub fn is_compiled_alone(self) -> bool {
        self <= Self::HotSimulation
    }
}
