//! The messages that a TagFrag gateway and its pages exchange.
//!
//! A page opens one WebSocket, at [`SOCKET_PATH`]. Each text frame from the page is one
//! [`Request`] as JSON, and the first is [`Request::Hello`]. Each text frame from the gateway is a
//! JSON array of [`Reply`] values, in the order in which they happened.

mod alarm;
mod arena;
mod bucket;
mod data;
mod journal;
mod message;
mod quality;
mod reports;
mod saves;
mod value;

pub use alarm::{Alarm, AlarmRow, Priority};
pub use arena::{
    ArenaRole, Departure, FileHash, HOST_PEER, Lobby, MAX_SEAT_NAME_CHARACTERS, Occupant,
    RELAY_PATH, RELAY_PROTOCOL, RELAY_REFUSED, SEAT_HOLD_MS, SeatClaim, Terms,
};
pub use bucket::Bucket;
pub use data::{Plan, PlannedFile, TICKET_HEADER, Wish};
pub use journal::{Event, EventKind};
pub use message::{Id, Reply, Request, Sample, Source, next_id};
pub use quality::Quality;
pub use reports::{Facts, PastGame, Reports};
pub use saves::{BUNDLE_TYPE, EARLIER_SLOTS, Owner, SAVES_PATH, SaveInfo, Slot};
pub use value::Value;

/// Where the page socket is, relative to the gateway's base.
pub const SOCKET_PATH: &str = "api/v1/socket";

/// The gateway sends something at least this often, so that a page can tell a quiet plant from a
/// pulled cable.
pub const BEAT_INTERVAL_MS: u32 = 1000;

/// How often a page sends [`Request::Renew`] while a button is held.
pub const RENEW_INTERVAL_MS: u32 = 1000;
