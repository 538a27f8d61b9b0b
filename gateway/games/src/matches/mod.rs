//! Hosted matches, of which the gateway is the sequencer and the referee.
//!
//! A [`Match`] does no I/O and reads no clock. Its owner gives it the players' messages, calls
//! [`tic`](Match::tic) 35 times a second, and takes what there is to send, publish and store.
//!
//! Invariants:
//! - A match waits for nobody. Each tic closes a frame with whatever commands have arrived.
//! - Scores, stats and events come from the referee's engine, never from a seat.
//! - A frag is published only after the frame that caused it is stored, and has a number that a
//!   restart does not change. So it counts once.

pub mod arena_tags;
mod command_queue;
mod hosted_match;
mod level;
mod level_view;
mod member;
mod plant;
mod reports;
mod rotation;
mod seating;
mod sequencer;
mod settings;
mod status;
mod store;
mod stored;
mod streaming;
mod turns;

pub use self::hosted_match::{BotFactory, Match, MatchError, MatchSetup, SeatBot};
pub use self::level_view::LevelView;
pub use self::member::{Hold, LinkId, SeatRequest};
pub use self::reports::MemberUpdate;
pub use self::seating::MAX_QUEUE;
pub use self::settings::{ArenaSettings, MAX_LEVEL_SECONDS, MAX_MATCHES};
pub use self::status::{MatchPhase, MatchStatus, PlayerStatus};
pub use self::store::{MatchStore, SCHEMA};
pub use self::stored::{MatchChange, NumberedFrag, StoredMatch};
