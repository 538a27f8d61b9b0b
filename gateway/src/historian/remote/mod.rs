//! The remote database: TimescaleDB, or plain PostgreSQL.

mod address;
mod tls;

pub use self::address::{Remote, RemoteError};
