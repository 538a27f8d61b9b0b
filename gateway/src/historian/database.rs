//! The SQLite file: opening it, migrating it and adding to it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior, params};
use tagfrag_protocol::{Quality, Value};

use super::queue::Row;

/// The schema's version is the number of these that have run. A released one never changes.
const MIGRATIONS: &[&str] = &[include_str!("migrations/001_history.sql")];

/// How long to wait for another program that has the file locked.
const BUSY_TIMEOUT: Duration = Duration::from_secs(1);

/// Why the historian cannot start.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    /// The schema is ahead of this program.
    #[error(
        "{0} was written by a newer TagFrag (schema {1}, and this one knows up to {known}); \
         upgrade, or choose another --data-dir.",
        known = MIGRATIONS.len()
    )]
    Newer(PathBuf, u32),
    /// The file is not a sound database.
    #[error("{0} is damaged ({1}); restore it from a backup, or move it away to start afresh.")]
    Damaged(PathBuf, rusqlite::Error),
    /// SQLite refused for another reason.
    #[error("Cannot use {0} ({1}); check its permissions and its disk's free space.")]
    Unusable(PathBuf, rusqlite::Error),
    /// The system would not start a thread.
    #[error("Cannot start the historian's thread ({0}); raise the limit on processes.")]
    Thread(std::io::Error),
}

/// The one connection that writes.
pub(super) struct Database(Connection);

pub(super) fn open_reader(file: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    Ok(connection)
}

impl Database {
    pub(super) fn open(file: &Path, gateway: &str) -> Result<Self, OpenError> {
        let explain = |error: rusqlite::Error| match error.sqlite_error_code() {
            Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
                OpenError::Damaged(file.to_owned(), error)
            }
            _ => OpenError::Unusable(file.to_owned(), error),
        };
        // Without the default flags, which would read a folder named `file:…` as a URI.
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE;
        let connection = Connection::open_with_flags(file, flags).map_err(explain)?;
        let version: u32 = connection
            .pragma_query_value(None, "user_version", |row| row.get(0))
            .map_err(explain)?;
        // Checked before anything is written, so that the newer program finds its file unchanged.
        if version as usize > MIGRATIONS.len() {
            return Err(OpenError::Newer(file.to_owned(), version));
        }
        let mut database = Self(connection);
        database.prepare(version, gateway).map_err(explain)?;
        Ok(database)
    }

    fn prepare(&mut self, version: u32, gateway: &str) -> rusqlite::Result<()> {
        self.0.busy_timeout(BUSY_TIMEOUT)?;
        self.0.pragma_update(None, "journal_mode", "WAL")?;
        // An acknowledged write has to survive a power cut as well as a crash.
        self.0.pragma_update(None, "synchronous", "FULL")?;
        self.0.pragma_update(None, "journal_size_limit", 8 << 20)?;
        self.0
            .set_transaction_behavior(TransactionBehavior::Immediate);
        let transaction = self.0.transaction()?;
        for (migration, number) in MIGRATIONS.iter().zip(1u32..).skip(version as usize) {
            transaction.execute_batch(migration)?;
            transaction.pragma_update(None, "user_version", number)?;
        }
        transaction.execute("UPDATE gateway SET name = ?1", [gateway])?;
        end_open_series(&transaction)?;
        transaction.commit()
    }

    pub(super) fn connection(&mut self) -> &mut Connection {
        &mut self.0
    }

    /// Stores all of `rows` or none, and notes that the gateway was alive at `now`.
    pub(super) fn append(&mut self, rows: &[Row], now: i64) -> rusqlite::Result<()> {
        let transaction = self.0.transaction()?;
        for (path, sample) in rows {
            let (mut boolean, mut integer, mut float, mut text) = (None, None, None, None);
            match &sample.value {
                Value::Null => {}
                Value::Bool(value) => boolean = Some(value),
                Value::Int(value) => integer = Some(value),
                Value::Float(value) => float = Some(value),
                Value::Text(value) => text = Some(value),
            }
            transaction
                .prepare_cached("INSERT OR IGNORE INTO tags (key, path) VALUES (?1, ?2)")?
                .execute([path.key(), path.as_str()])?;
            let (key, time, quality) = (path.key(), sample.timestamp, sample.quality.0);
            transaction
                .prepare_cached(
                    "INSERT INTO samples
                         (tag_id, time, quality, bool_value, int_value, float_value, text_value)
                     SELECT id, ?2, ?3, ?4, ?5, ?6, ?7 FROM tags WHERE key = ?1",
                )?
                .execute(params![key, time, quality, boolean, integer, float, text])?;
        }
        transaction.execute("UPDATE gateway SET alive_at = ?1", [now])?;
        transaction.commit()
    }

    /// Ends every series with a gap that begins at `now`.
    pub(super) fn close(mut self, now: i64) -> rusqlite::Result<()> {
        self.append(&[], now)?;
        end_open_series(&self.0)
    }
}

/// Adds a gap, from when the gateway was last alive, to each series that does not end in one.
fn end_open_series(connection: &Connection) -> rusqlite::Result<()> {
    connection.execute(
        "INSERT INTO samples (tag_id, time, quality)
         SELECT tags.id, max(last.time, (SELECT alive_at FROM gateway)), ?1
         FROM tags CROSS JOIN samples AS last ON last.seq = (
             SELECT seq FROM samples WHERE tag_id = tags.id ORDER BY time DESC, seq DESC LIMIT 1
         )
         WHERE last.quality NOT IN (?1, ?2)",
        [Quality::BAD_NOT_CONNECTED.0, Quality::BAD_NOT_FOUND.0],
    )?;
    Ok(())
}
