//! The gateway's side of the games: game data, saves, players' tags, hosted matches, recordings,
//! the relay and the event feed.
//!
//! This crate knows nothing of plant protocols or HTTP.

pub mod feed;
mod game_id;
pub mod matches;
pub mod players;
pub mod recordings;
pub mod relay;
pub mod saves;
pub mod wads;

pub use self::game_id::parse_game;
