//! The embedded store: one SQLite file, which is also the buffer for the remote database.
//!
//! Invariants:
//! - Samples and events share one increasing `seq`, which is the order of forwarding.
//! - Each start begins a run with a random id, whose `seq` starts at the current time in
//!   microseconds. So new rows in a restored, copied or replaced file are never mistaken for rows
//!   that were already forwarded.

mod ages;
mod append;
mod block_series;
mod blocks;
mod bulk;
mod by_seq;
mod codec;
mod identity;
mod losses;
mod old_rows;
mod outbox;
mod pending;
mod periods;
mod prune;
mod pruner;
mod read;
mod recount;
mod removals;
mod rollups;
mod rows;
mod runs;
mod schema;
mod sealing;
mod series;
mod space;
mod tail;
mod totals;
mod upkeep;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use rusqlite::Connection;
use tagfrag_base::clock::Period;
use tagfrag_base::database::{self, OpenError};

use self::append::TagIds;
pub(super) use self::outbox::{Outbox, OutboxBatch, OutboxRow};
pub(super) use self::prune::RetentionPass;
pub(super) use self::read::StoreSnapshot;
pub(super) use self::removals::Removals;
pub(super) use self::runs::GatewayRun;
use self::schema::BUSY_TIMEOUT;
pub use self::schema::SCHEMA;
pub(super) use self::series::EmbeddedSeries;
use self::space::SpaceBudget;
pub(super) use self::totals::ForwardedCount;
use self::totals::Totals;
use super::HistorianError;
use super::batch::WriteBatch;
use super::error::Result;
use super::policy::RetentionPolicy;

/// A backlog that forwarding has brought below this share of the size limit counts as drained.
const DRAINED_PERCENT: f64 = 10.0;
/// Enough for the pages that one filing of the tail changes, and for the newest part of each index.
const CACHE_KIB: i64 = 8192;

/// The connection that records and prunes.
pub(super) struct EmbeddedStore {
    connection: Connection,
    totals: Totals,
    /// Whether a remote database is configured, so that rows must be forwarded.
    forwards: bool,
    ids: TagIds,
    policy: Arc<RetentionPolicy>,
    /// A cache of the event sources whose retention was recorded recently.
    recorded_sources: HashSet<String>,
    /// The highest id of a tag, which is about their number.
    last_tag: i64,
    /// The tags whose open blocks are due for sealing.
    due: Vec<i64>,
    /// Whether the rows of an earlier release are still being converted.
    is_converting: bool,
    space: SpaceBudget,
}

impl EmbeddedStore {
    /// Opens the store, begins a run, and records a gap since the previous run.
    pub(super) fn open(
        file: &Path,
        gateway: &str,
        forwards: bool,
        now: i64,
    ) -> Result<Self, OpenError> {
        let connection = database::open(file, &SCHEMA, BUSY_TIMEOUT)?;
        Self::begin(connection, file, gateway, forwards, now)
            .map_err(|error| open_error(file, error))
    }

    fn begin(
        connection: Connection,
        file: &Path,
        gateway: &str,
        forwards: bool,
        now: i64,
    ) -> Result<Self> {
        connection.set_prepared_statement_cache_capacity(80);
        connection.pragma_update(None, "cache_size", -CACHE_KIB)?;
        let mut store = Self {
            totals: Totals::load(&connection)?,
            connection,
            forwards,
            ids: TagIds::new(),
            policy: Arc::default(),
            recorded_sources: HashSet::new(),
            last_tag: 0,
            due: Vec::new(),
            is_converting: false,
            space: SpaceBudget::new(file),
        };
        identity::ensure(&store.connection, file)?;
        store.prepare_for_shrinking()?;
        store.transaction(|connection, totals| {
            connection.execute("UPDATE gateway SET name = ?1", [gateway])?;
            old_rows::convert_unindexed(connection, totals)?;
            recount::if_repaired(connection, totals)?;
            tail::file_all(connection, totals)?;
            connection.execute(
                "DELETE FROM runs WHERE last_seq < first_seq OR
                 NOT EXISTS (SELECT 1 FROM blocks WHERE max_seq >= runs.first_seq AND min_seq <= runs.last_seq) AND
                 NOT EXISTS (SELECT 1 FROM samples WHERE seq BETWEEN first_seq AND last_seq) AND
                 NOT EXISTS (SELECT 1 FROM journal WHERE seq BETWEEN first_seq AND last_seq)",
                [],
            )?;
            totals.last_seq = totals.last_seq.max(now.saturating_mul(1000));
            let run = "INSERT INTO runs (first_seq, last_seq) VALUES (?1 + 1, ?1)";
            connection.execute(run, [totals.last_seq])?;
            pending::release(connection, totals)?;
            let alive_at = "SELECT alive_at FROM gateway";
            let alive_at = connection.query_row(alive_at, [], |row| row.get(0))?;
            periods::end_open_series(connection, totals, alive_at)
        })?;
        store.is_converting = old_rows::need_steps(&store.connection)?;
        Ok(store)
    }

    pub(super) fn totals(&self) -> &Totals {
        &self.totals
    }

    /// The periods in which the gateway has run, oldest first.
    pub(super) fn periods(&self) -> Result<Vec<Period>> {
        periods::load(&self.connection)
    }

    /// Runs `work` in a transaction, using the spare file's space if the disk is full.
    fn transaction<T>(
        &mut self,
        work: impl FnOnce(&Connection, &mut Totals) -> Result<T>,
    ) -> Result<T> {
        self.with_spare_space(|store| store.plain_transaction(work))
    }

    /// Runs `work` in a transaction. The rows and the totals change together, or neither does.
    fn plain_transaction<T>(
        &mut self,
        work: impl FnOnce(&Connection, &mut Totals) -> Result<T>,
    ) -> Result<T> {
        let transaction = self.connection.transaction()?;
        let mut totals = self.totals;
        let outcome = work(&transaction, &mut totals)?;
        totals.save(&transaction)?;
        transaction.commit()?;
        self.totals = totals;
        Ok(outcome)
    }

    /// Applies the progress that the forwarder has reported. The next transaction saves it.
    pub(super) fn apply_forwarder_progress(
        &mut self,
        forwarded: Option<i64>,
        count: Option<ForwardedCount>,
        foreign_to: Option<i64>,
    ) -> Result<()> {
        self.totals.missing_to = self.totals.missing_to.max(foreign_to);
        if let Some(seq) = forwarded.filter(|&seq| seq != self.totals.forwarded) {
            self.totals.set_forwarded(&self.connection, seq, count)?;
            if self.totals.buffer_percent(self.limit()) < DRAINED_PERCENT {
                self.totals.shortened_at_limit = None;
            }
        }
        Ok(())
    }

    /// Stores `batch`, and records that the gateway was alive at `now`.
    pub(super) fn append(&mut self, batch: &WriteBatch, now: i64) -> Result<()> {
        // The caches are taken, so that a failure leaves them empty: the ids of new tags are rolled
        // back with the transaction.
        let mut ids = std::mem::take(&mut self.ids);
        let (mut recorded_sources, policy) = (
            std::mem::take(&mut self.recorded_sources),
            self.policy.clone(),
        );
        let work = |connection: &Connection, totals: &mut Totals| {
            let last_tag = ages::last_tag(connection)?;
            append::write_batch(connection, totals, &mut ids, batch, now)?;
            ages::record_new_tags(connection, &policy, last_tag, now)?;
            ages::record_sources(
                connection,
                &policy,
                &batch.events,
                &mut recorded_sources,
                now,
            )?;
            ages::last_tag(connection)
        };
        self.last_tag = if self.may_record_in_spare_space() {
            self.transaction(work)?
        } else {
            self.plain_transaction(work)?
        };
        (self.ids, self.recorded_sources) = (ids, recorded_sources);
        Ok(())
    }

    /// Ends every series at `now`, which is the time of the latest [`append`](Self::append).
    pub(super) fn close(&mut self, now: i64) -> Result<()> {
        while self.file_tail(true)? {}
        self.transaction(|connection, totals| periods::end_open_series(connection, totals, now))?;
        self.compress_before_stop();
        Ok(())
    }
}

/// Converts an error that occurred while `file` was being opened.
pub(super) fn open_error(file: &Path, error: HistorianError) -> OpenError {
    let cause = match error {
        HistorianError::Database(cause) => Arc::into_inner(cause),
        _ => None,
    };
    OpenError::from_sqlite(file, cause.unwrap_or(rusqlite::Error::InvalidQuery))
}
