//! The file format of a recorded game.
//!
//! A recording is a game's log, with a header that says how to start the engine, who played, and
//! when each tic happened. This crate knows nothing of engines or of what is in a log.
//!
//! Recordings are stored data. Every later release must read what [`Recording::encode`] writes, so
//! the header may only gain members that have a default.

mod file;
mod header;
#[cfg(test)]
mod tests;

pub use file::{
    DecodeError, EXTENSION, FORMAT_VERSION, MAGIC, MAX_FILE_BYTES, MAX_HEADER_BYTES, MAX_LOG_BYTES,
    Recording,
};
pub use header::{ClockPoint, Header, MarkKind, TimelineMark};
