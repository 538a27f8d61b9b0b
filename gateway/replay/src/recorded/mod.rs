//! Replays a recording's log on a headless engine: to check a time, to follow a ghost, or to export
//! a demo.
//!
//! Nothing here does I/O or runs for long. The caller owns the log, and asks for one tic at a time.

mod attempts;
mod export;
mod replayer;

pub use attempts::{Attempt, AttemptTracer, Completion, MAX_GHOST_TICS};
pub use export::{DemoExport, ExportError};
pub(crate) use replayer::take_events;
pub use replayer::{EngineSource, RecordingError, Replayer, game_of};
