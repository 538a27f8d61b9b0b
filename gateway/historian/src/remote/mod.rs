//! The remote database: TimescaleDB, or plain PostgreSQL.
//!
//! Invariants:
//! - A gateway writes only its own rows, and only while it holds the lock on its gateway name.
//! - Times cross the wire as binary UTC, so the session's time zone has no effect.

mod address;
mod cells;
mod connection;
mod encryption;
mod error;
mod gaps;
mod owner;
mod prune;
mod read;
mod recovered;
mod rollups;
mod schema;
mod time;
mod write;

pub use self::address::RemoteDatabase;
pub(super) use self::connection::PostgresConnection;
pub use self::error::RemoteConfigError;
pub(super) use self::owner::NameOwnership;
pub(super) use self::prune::RemoteRetentionPass;
pub(super) use self::read::{ForwardProgress, RemoteSeries};
pub(super) use self::rollups::Rollups;
pub(super) use self::schema::prepare;
pub(super) use self::write::BatchWriter;
