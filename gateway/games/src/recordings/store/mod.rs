//! Keeps the recordings in SQLite. Every method blocks on the disk.

mod prune;
mod read;
mod write;

use std::path::Path;
use std::time::Duration;

use rusqlite::Connection;
use tagfrag_base::database::{self, OpenError, Schema};

pub(super) use self::read::StoredRecording;
pub(super) use self::write::LogChange;

/// The database of recordings.
pub const SCHEMA: Schema = Schema {
    file: "recordings.db",
    migrations: &[include_str!("migrations/001_recordings.sql")],
    rescue_from_index: None,
    after_salvage: include_str!("after_salvage.sql"),
};

/// One connection to the database of recordings.
pub struct RecordingStore(Connection);

/// A level that a single player's log claims to have completed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completion {
    /// Identifies the completion, and orders it among the others.
    pub number: i64,
    /// The recording's id.
    pub recording: String,
    /// How many tics of the log come before the claim.
    pub tic: u32,
    /// The map's name.
    pub map: String,
    /// The skill level, from 1 to 5.
    pub skill: i32,
    /// The time that the level is said to have taken.
    pub tics: i32,
}

impl RecordingStore {
    /// Opens or creates the database, with a connection for reading and another for the writer.
    pub fn open(file: &Path) -> Result<[Self; 2], OpenError> {
        let connect = || database::open(file, &SCHEMA, Duration::from_secs(5)).map(Self);
        let writer = connect()?;
        if database::can_shrink(&writer.0) == Ok(false) {
            // A file that cannot be rewritten now still works, and is tried again at the next start.
            let _ = database::allow_shrinking(&writer.0);
        }
        Ok([connect()?, writer])
    }

    /// The size of the pages that are in use.
    pub(super) fn used_bytes(&self) -> rusqlite::Result<u64> {
        let sql = "SELECT (page_count - freelist_count) * page_size
            FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        let bytes: i64 = self.0.query_row(sql, [], |row| row.get(0))?;
        Ok(bytes as u64)
    }
}
