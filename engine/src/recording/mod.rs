//! A game's log, and what can be done with it: scanning, replaying, watching and racing a ghost.
//!
//! A single player's log has the format of [`solo_log`]. A hosted match has one log for each level, in
//! the format of [`crate::hosted`].
//!
//! Invariants:
//! - A game is a function of its log, its launch settings and its data. It does not depend on whether
//!   the engine draws or mixes sound, or on how many tics one step runs.
//! - A log only grows, and every start of it is a log too. So a game can be watched while it is played,
//!   and a log that is cut anywhere plays up to the cut.
//! - Logs are stored data. A change that makes an earlier log play differently is a fault.

mod camera;
mod ghost;
mod index;
mod message;
mod player;
mod scanner;
pub(crate) mod solo_log;
mod viewer;

pub use self::camera::SeatInterest;
pub use self::ghost::{Ghost, Pose};
pub use self::message::{LogState, WatchMessage};
pub use self::player::{LogPlayer, PlaybackError};
pub use self::scanner::{DamagedLog, LogScanner};
pub use self::solo_log::Mark;
pub use self::viewer::{Playback, Viewer, ViewerCommand};
use crate::TICS_PER_SECOND;

/// The size at which a log ends. The game goes on.
pub const MAX_LOG_BYTES: usize = 32 << 20;
/// The length at which a log ends: 24 hours of play.
pub const MAX_LOG_TICS: u32 = 24 * 3600 * TICS_PER_SECOND;

/// The format of a log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogKind {
    /// A single player's game, from the engine's start.
    Solo,
    /// One level of a hosted match.
    Hosted,
}
