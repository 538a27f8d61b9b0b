//! The embedded store's running totals, which save it from counting its rows. The released
//! migrations call this `Books` in books.rs.
//!
//! Invariant: the totals are saved in the same transaction as the rows that they count.

use rusqlite::{Connection, Result, params};

use super::{by_seq, tail};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Totals {
    /// The highest `seq` assigned so far.
    pub last_seq: i64,
    /// The remote database was last known to have every row up to this `seq`.
    pub forwarded: i64,
    /// The number of rows after `forwarded`.
    pub backlog: i64,
    /// The weight of the rows after `forwarded`.
    pub backlog_weight: i64,
    /// Rises whenever the backlog changes other than by new rows or by forwarding. It is not saved.
    pub backlog_revision: u64,
    /// The weight of all samples and events.
    pub weight: i64,
    /// The weight of the events.
    pub journal_weight: i64,
    /// The number of rows that were lost before they were forwarded.
    pub dropped: i64,
    /// Up to this time, history may exist that this file does not hold.
    pub missing_to: Option<i64>,
    /// The weight of the samples in the [tail](super::tail).
    pub tail_weight: i64,
    /// The size of the file, less its free pages.
    pub used_bytes: i64,
    /// The size of the file with its free pages.
    pub file_bytes: i64,
    /// Whether any [loss](super::losses) is on record.
    pub has_losses: bool,
    /// Set when the size limit removes rows that no other store has. It raises the alarm "History
    /// retention cut short", and is cleared only when the cause is gone:
    /// - the store's size limit has risen above this value,
    /// - the database is taking rows again and the backlog has drained, or
    /// - every recorded loss is older than its retention.
    pub shortened_at_limit: Option<i64>,
}

/// The rows of one forwarded transaction. Counting them decodes a block of every tag, so the
/// forwarder does it, and commits do not have to wait.
#[derive(Clone, Copy)]
pub(crate) struct ForwardedCount {
    /// The rows have a `seq` in `range.0 + 1..=range.1`.
    pub(super) range: (i64, i64),
    /// A [`Totals::backlog_revision`] from before the rows were counted.
    pub(super) revision: u64,
    pub(super) rows: i64,
    pub(super) weight: i64,
}

impl Totals {
    pub(super) fn load(connection: &Connection) -> Result<Self> {
        let select = "SELECT (SELECT coalesce(max(last_seq), 0) FROM runs), forwarded, backlog,
                          backlog_weight, weight, journal_weight, dropped, missing_to,
                          shortened_at_limit
                      FROM gateway";
        connection.query_row(select, [], |row| {
            Ok(Self {
                last_seq: row.get(0)?,
                forwarded: row.get(1)?,
                backlog: row.get(2)?,
                backlog_weight: row.get(3)?,
                backlog_revision: 0,
                weight: row.get(4)?,
                journal_weight: row.get(5)?,
                dropped: row.get(6)?,
                missing_to: row.get(7)?,
                tail_weight: tail::stored_weight(connection)?,
                used_bytes: 0,
                file_bytes: 0,
                has_losses: false,
                shortened_at_limit: row.get(8)?,
            })
        })
    }

    pub(super) fn save(&mut self, connection: &Connection) -> Result<()> {
        let mut losses = connection.prepare_cached("SELECT 1 FROM losses")?;
        self.has_losses = losses.exists([])?;
        if !self.has_losses {
            self.shortened_at_limit = None;
        }
        let update = "UPDATE gateway SET forwarded = ?1, backlog = ?2, backlog_weight = ?3,
                          weight = ?4, journal_weight = ?5, dropped = ?6, missing_to = ?7,
                          shortened_at_limit = ?8";
        connection.prepare_cached(update)?.execute(params![
            self.forwarded,
            self.backlog,
            self.backlog_weight,
            self.weight,
            self.journal_weight,
            self.dropped,
            self.missing_to,
            self.shortened_at_limit,
        ])?;
        let run = "UPDATE runs SET last_seq = ?1
                   WHERE first_seq = (SELECT max(first_seq) FROM runs)";
        connection.prepare_cached(run)?.execute([self.last_seq])?;
        self.measure(connection)
    }

    pub(super) fn measure(&mut self, connection: &Connection) -> Result<()> {
        let pragma = |name| connection.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
        let page_size = pragma("page_size")?;
        self.file_bytes = pragma("page_count")? * page_size;
        self.used_bytes = self.file_bytes - pragma("freelist_count")? * page_size;
        Ok(())
    }

    /// Adds a row to the totals if `sign` is 1, or subtracts it if `sign` is -1.
    pub(super) fn count_row(&mut self, sign: i64, seq: i64, weight: i64) {
        self.weight += sign * weight;
        if seq > self.forwarded {
            self.backlog += sign;
            self.backlog_weight += sign * weight;
            self.backlog_revision += u64::from(sign < 0);
        }
    }

    /// Sets `forwarded` and adjusts the backlog. `seq` is lower than before if the database was
    /// restored from a backup. The rows are counted here unless `count` is still true of them.
    pub(super) fn set_forwarded(
        &mut self,
        connection: &Connection,
        seq: i64,
        count: Option<ForwardedCount>,
    ) -> crate::error::Result<()> {
        let is_current = |count: &ForwardedCount| {
            count.range == (self.forwarded, seq) && count.revision == self.backlog_revision
        };
        let (rows, weight) = match count.filter(is_current) {
            Some(count) => (count.rows, count.weight),
            None => by_seq::measure(
                connection,
                (seq.min(self.forwarded), seq.max(self.forwarded)),
            )?,
        };
        let sign = (self.forwarded - seq).signum();
        if sign > 0 {
            self.backlog_revision += 1;
            tracing::warn!(
                "The history database has lost rows that it had, so {rows} rows are sent again."
            );
        }
        self.backlog += sign * rows;
        self.backlog_weight += sign * weight;
        self.forwarded = seq;
        Ok(())
    }

    /// The backlog's estimated share of `max_bytes`, from 0 to 100.
    pub(crate) fn buffer_percent(&self, max_bytes: i64) -> f64 {
        let bytes = self.used_bytes as f64 * self.backlog_weight as f64 / self.weight.max(1) as f64;
        (100.0 * bytes / max_bytes.max(1) as f64).clamp(0.0, 100.0)
    }
}
