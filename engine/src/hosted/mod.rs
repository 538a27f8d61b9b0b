//! Hosted matches: the gateway writes a log of frames, and every engine runs that log.
//!
//! Invariants:
//! - A level's simulation is a function of its log. It does not depend on which seat an engine shows,
//!   or on whether the engine draws.
//! - Each level runs in a new engine, so nothing reaches it from an earlier level but its log.
//! - A seat sends commands and nothing else. The engine limits each command as it runs the frame.
//! - A seat draws a prediction, and rolls it back before it runs a frame or reads a key.

mod command;
mod command_clock;
mod datagram_path;
mod follower;
mod log;
mod messages;
mod prediction;

pub use self::command::TicCommand;
pub use self::datagram_path::{DatagramPath, SeatTransport};
pub(crate) use self::follower::MatchFollower;
pub use self::log::{
    Frame, FrameEncoder, LevelStart, SeatChange, count_frames, first_frames, whole_frames,
};
pub use self::messages::{
    GatewayMessage, MAX_LOG_BYTES_PER_DATAGRAM, MAX_LOG_BYTES_PER_MESSAGE, SeatMessage,
};
pub use self::prediction::{MAX_PREDICTED_TICS, max_view_delay};

/// The most seats that any of the games has.
pub const MAX_SEATS: usize = 8;
