//! The SQLite file: opening it and adding to it.

use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, OpenFlags, params};
use tagfrag_protocol::{Quality, Value};

use super::queue::Row;
use crate::database::{self, OpenError};

const MIGRATIONS: &[&str] = &[include_str!("migrations/001_history.sql")];

/// How long to wait for another program that has the file locked.
const BUSY_TIMEOUT: Duration = Duration::from_secs(1);

/// The one connection that writes.
pub(super) struct Database(Connection);

pub(super) fn open_reader(file: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    Ok(connection)
}

impl Database {
    pub(super) fn open(file: &Path, gateway: &str) -> Result<Self, OpenError> {
        let mut database = Self(database::open(file, MIGRATIONS, BUSY_TIMEOUT)?);
        let prepared = database.prepare(gateway);
        prepared.map_err(|error| OpenError::explain(file, error))?;
        Ok(database)
    }

    fn prepare(&mut self, gateway: &str) -> rusqlite::Result<()> {
        let transaction = self.0.transaction()?;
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
