//! The Doom family as a deterministic machine, with no I/O of its own.

mod games;
mod stats;

pub use games::{Game, GameInfo};
pub use stats::{Stat, StatKind, Stats};
