//! The embedded store: one SQLite file, which is also the buffer for the remote database.
//!
//! Invariants:
//! - Samples and events share one rising `seq`, which is the order of forwarding.
//! - Each start is a run with a random id, whose numbers begin at the clock's microseconds. So a
//!   file that was restored, copied or replaced never passes new rows off as ones already sent.

mod append;
mod books;
mod bulk;
mod filing;
mod outbox;
mod prune;
mod pruner;
mod read;
mod rollups;
mod tail;

use std::path::Path;
use std::time::Duration;

use rusqlite::Connection;
use tagfrag_protocol::{Quality, Value};

use self::append::TagIds;
use self::books::Books;
pub(super) use self::outbox::{Outbox, Outgoing, Parcel, Run};
pub(super) use self::prune::Pass;
use self::read::Filed;
pub(super) use self::read::Snapshot;
use super::HistorianError;
use super::error::Result;
use super::queue::Batch;
use super::series::Source;
use crate::database::{self, OpenError, Schema};

/// The database.
pub const SCHEMA: Schema = Schema {
    file: "history.db",
    migrations: &[
        include_str!("migrations/001_history.sql"),
        include_str!("migrations/002_forwarding.sql"),
        include_str!("migrations/003_feed.sql"),
    ],
    rescue: Some([
        "SELECT id, key FROM tags INDEXED BY sqlite_autoindex_tags_1 WHERE key > ''",
        "INSERT INTO tags (id, key, path) VALUES (?1, ?2, ?2)",
    ]),
    mend: include_str!("mend.sql"),
};

/// How long to wait for another program that has the file locked.
const BUSY_TIMEOUT: Duration = Duration::from_secs(1);

/// The connection that records and prunes.
pub(super) struct Embedded {
    connection: Connection,
    books: Books,
    /// Whether rows are waiting for a remote database.
    forwards: bool,
    ids: TagIds,
    /// The weight of unfiled samples at which they are filed.
    max_tail: i64,
}

impl Embedded {
    /// Begins a run, and marks the gap since the last one.
    pub(super) fn open(
        file: &Path,
        gateway: &str,
        forwards: bool,
        now: i64,
    ) -> Result<Self, OpenError> {
        let connection = database::open(file, &SCHEMA, BUSY_TIMEOUT)?;
        Self::begin(connection, gateway, forwards, now).map_err(|error| explain(file, error))
    }

    fn begin(connection: Connection, gateway: &str, forwards: bool, now: i64) -> Result<Self> {
        connection.set_prepared_statement_cache_capacity(48);
        let mut store = Self {
            books: Books::load(&connection)?,
            connection,
            forwards,
            ids: TagIds::new(),
            max_tail: filing::max_tail(i64::MAX),
        };
        store.change(|connection, books| {
            connection.execute("UPDATE gateway SET name = ?1", [gateway])?;
            connection.execute(
                "DELETE FROM runs WHERE
                 NOT EXISTS (SELECT 1 FROM samples WHERE seq BETWEEN first_seq AND last_seq) AND
                 NOT EXISTS (SELECT 1 FROM journal WHERE seq BETWEEN first_seq AND last_seq)",
                [],
            )?;
            books.last_seq = books.last_seq.max(now.saturating_mul(1000));
            let run = "INSERT INTO runs (first_seq, last_seq) VALUES (?1 + 1, ?1)";
            connection.execute(run, [books.last_seq])?;
            end_open_series(connection, books)
        })?;
        Ok(store)
    }

    pub(super) fn books(&self) -> &Books {
        &self.books
    }

    /// Makes all of a change, to the rows and the books, or none.
    fn change<T>(&mut self, work: impl FnOnce(&Connection, &mut Books) -> Result<T>) -> Result<T> {
        let transaction = self.connection.transaction()?;
        let mut books = self.books;
        let outcome = work(&transaction, &mut books)?;
        books.save(&transaction)?;
        transaction.commit()?;
        self.books = books;
        Ok(outcome)
    }

    /// Takes in what the forwarder has learnt. The next change saves it.
    pub(super) fn follow(&mut self, forwarded: Option<i64>, foreign_to: Option<i64>) -> Result<()> {
        self.books.missing_to = self.books.missing_to.max(foreign_to);
        match forwarded.filter(|&seq| seq != self.books.forwarded) {
            Some(seq) => Ok(self.books.forward_to(&self.connection, seq)?),
            None => Ok(()),
        }
    }

    /// Stores `batch`, and notes that the gateway was alive at `now`. Says whether some tag's
    /// retention changed.
    pub(super) fn append(&mut self, batch: &Batch, now: i64) -> Result<bool> {
        // A failure leaves none, since those of new tags are then rolled back.
        let (mut ids, max_tail) = (std::mem::take(&mut self.ids), self.max_tail);
        let changed = self.change(|connection, books| {
            let changed = append::batch(connection, books, &mut ids, batch, now)?;
            if books.tail_weight >= max_tail {
                filing::catch_up(connection, books)?;
            }
            Ok(changed)
        })?;
        self.ids = ids;
        Ok(changed)
    }

    /// Hears how large the store may be.
    pub(super) fn plan_for(&mut self, max_bytes: i64) {
        self.max_tail = filing::max_tail(max_bytes);
    }

    /// Ends every series with a gap that begins at `now`.
    pub(super) fn close(&mut self, now: i64) -> Result<()> {
        self.change(|connection, books| {
            append::batch(
                connection,
                books,
                &mut TagIds::new(),
                &Batch::default(),
                now,
            )?;
            end_open_series(connection, books)
        })
    }
}

/// Why `file` could not be made ready.
pub(super) fn explain(file: &Path, error: HistorianError) -> OpenError {
    let cause = match error {
        HistorianError::Database(cause) => std::sync::Arc::into_inner(cause),
        _ => None,
    };
    OpenError::explain(file, cause.unwrap_or(rusqlite::Error::InvalidQuery))
}

/// Adds a gap, from when the gateway was last alive, to each series that does not end in one. If
/// the clock has stepped back, the samples that are now in the future get one too.
fn end_open_series(connection: &Connection, books: &mut Books) -> Result<()> {
    filing::catch_up(connection, books)?;
    let alive_at: i64 =
        connection.query_row("SELECT alive_at FROM gateway", [], |row| row.get(0))?;
    let mut tags = connection.prepare("SELECT id FROM tags")?;
    let mut gaps = Vec::new();
    for tag in tags.query_map([], |row| row.get(0))? {
        let series = Filed::whole(connection, tag?);
        let then = series.before(alive_at + 1)?;
        let ahead = series.before(i64::MAX)?;
        let ahead = ahead.filter(|last| last.at.time > alive_at);
        for last in then.iter().chain(&ahead).filter(|last| !last.is_end()) {
            let time = last.at.time.max(alive_at);
            gaps.push((series.tag, time, &Value::Null, Quality::BAD_NOT_CONNECTED));
        }
    }
    append::samples(connection, books, &gaps)
}
