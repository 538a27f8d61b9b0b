//! The messages that a TagFrag gateway and its pages exchange.
//!
//! A page opens one WebSocket, at [`SOCKET_PATH`]. Each text frame from the page is one
//! [`Request`] as JSON, and the first is [`Request::Hello`]. Each text frame from the gateway is a
//! JSON array of [`Reply`] values, in the order in which they happened.
//!
//! The JSON is a released interface. Where a name on the wire differs from the name in Rust, a Serde
//! `rename` keeps it. The component reads and writes these types with a small Serde back end, so
//! they must not use maps, `flatten`, aliases or internally tagged enums.

mod alarm;
mod arena;
mod bucket;
mod event;
mod event_queue;
mod event_report;
mod game_data;
mod hosted;
mod id;
mod journal;
mod message;
#[cfg(test)]
mod message_tests;
mod outage;
mod past_game;
mod player_name;
mod quality;
mod recording;
mod saves;
mod value;

pub use alarm::{Alarm, AlarmRow, Priority};
pub use arena::{
    ArenaRole, Departure, FileHash, HOST_PEER, Lobby, MAX_SEAT_NAME_CHARACTERS, MatchSettings,
    Occupant, RELAY_PATH, RELAY_PROTOCOL, RELAY_REFUSED, SEAT_HOLD_MS, SeatClaim,
};
pub use bucket::Bucket;
pub use event::{
    DeathCause, Frag, GameContext, GameEvent, GameFiles, Level, LevelStats, PauseSource,
};
pub use event_queue::{EventQueue, QueuedEvent};
pub use event_report::{EventFields, EventReport, InvalidEvent};
pub use game_data::{GameDataRequest, LoadPlan, PlannedFile, PlantPlan, TICKET_HEADER};
pub use hosted::{
    MATCH_PATH, MatchOpening, MatchView, PlayClaim, REASONS_TO_REJOIN, Score, SeatHold,
};
pub use id::{Id, next_id};
pub use journal::{JournalEvent, JournalEventKind};
pub use message::{AlarmCause, Reply, Request, Sample, SampleDetails, SubscriptionSource};
pub use outage::{OFFLINE, RECONNECTING, is_connection_error};
pub use past_game::PastGame;
pub use player_name::display_name;
pub use quality::Quality;
pub use recording::{
    Audience, GhostClaim, GhostTrack, MAX_APPEND_BYTES, RecordClaim, RecordedGame, RosterEntry,
    Sharing, Turn, WATCH_PATH, WatchClaim, WatchView,
};
pub use saves::{BUNDLE_TYPE, EARLIER_SLOTS, SAVES_PATH, SaveInfo, SaveOwner, SaveSlot};
pub use value::Value;

/// The page socket's path, relative to the gateway's base URL.
pub const SOCKET_PATH: &str = "api/v1/socket";

/// The gateway sends a frame at least this often, so that a page can tell a quiet plant from a
/// broken connection.
pub const HEARTBEAT_INTERVAL_MS: u32 = 1000;

/// How often a page sends [`Request::Renew`] while a button is held.
pub const RENEW_INTERVAL_MS: u32 = 1000;
