//! The forwarder's own connection to the embedded store. It reads the rows to send, and saves those
//! that the database rejects.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, params};
use tagfrag_base::database::{self, OpenError};

use super::rows::event_from_row;
use super::runs::{self, GatewayRun};
use super::schema::{BUSY_TIMEOUT, SCHEMA};
use super::{ForwardedCount, ages, by_seq, identity};
use crate::error::Result;
use crate::journal::{COLUMNS, JournalRow};
use crate::series::{Cursor, SampleRecord};

/// A batch has up to this many samples for each tag, within these bounds. Reading one from a backlog
/// decodes a block of every tag, so with a fixed size a large plant would never catch up.
const SAMPLES_PER_TAG: i64 = 64;
const SAMPLE_BOUNDS: (i64, i64) = (50_000, 400_000);
/// A batch takes events until their weight reaches this.
const MAX_EVENT_WEIGHT: i64 = 8 << 20;
/// How many rejected rows are kept, and how many characters of each.
const MAX_REJECTED: i64 = 1000;
const MAX_REJECTED_TEXT: i64 = 1000;
/// After a repair, this many rows are looked up in the database to find how far forwarding had got.
const PROBED_ROWS: usize = 1000;

pub(crate) enum OutboxRow {
    /// A sample, with the embedded store's id of its tag.
    Sample(i64, SampleRecord),
    Event(Box<JournalRow>),
}

/// Consecutive rows of one run, ready to be forwarded.
pub(crate) struct OutboxBatch {
    pub rows: Vec<OutboxRow>,
    /// The key and the path of each tag, by id.
    pub tags: HashMap<i64, (String, String)>,
    /// The batch holds every remaining row up to this `seq`.
    pub last_seq: i64,
}

pub(crate) struct Outbox {
    pub(super) connection: Connection,
    file: PathBuf,
}

impl OutboxRow {
    pub(crate) fn at(&self) -> Cursor {
        match self {
            Self::Sample(_, record) => record.at,
            Self::Event(journal_row) => journal_row.at,
        }
    }
}

impl Outbox {
    pub(crate) fn open(file: &Path) -> Result<Self, OpenError> {
        let connection = database::open(file, &SCHEMA, 5 * BUSY_TIMEOUT)?;
        identity::ensure(&connection, file).map_err(|error| OpenError::from_sqlite(file, error))?;
        let file = file.to_owned();
        Ok(Self { connection, file })
    }

    pub(crate) fn folder_id(&self) -> Result<String> {
        Ok(identity::read(&self.connection)?)
    }

    pub(crate) fn renew_folder_id(&self) -> Result<()> {
        Ok(identity::renew(&self.connection, &self.file)?)
    }

    /// The name that the data folder last ran under.
    pub(crate) fn gateway_name(&self) -> Result<Option<String>> {
        let select = "SELECT nullif(name, '') FROM gateway";
        Ok(self.connection.query_row(select, [], |row| row.get(0))?)
    }

    /// The positions of the last samples and events with a `seq` in `first..=last`, newest first.
    pub(crate) fn rows_up_to(&self, first: i64, last: i64) -> Result<Vec<Cursor>> {
        let snapshot = self.connection.unchecked_transaction()?;
        by_seq::last_positions(&snapshot, (first - 1, last), PROBED_ROWS)
    }

    pub(crate) fn runs(&self) -> Result<Vec<GatewayRun>> {
        runs::load(&self.connection)
    }

    /// Reads the first rows with a `seq` in `after + 1..=to`.
    pub(crate) fn read_batch(&mut self, after: i64, to: i64) -> Result<OutboxBatch> {
        let behaviour = rusqlite::TransactionBehavior::Deferred;
        let snapshot = self.connection.transaction_with_behavior(behaviour)?;
        let mut select = snapshot.prepare_cached(&format!(
            "SELECT time, seq, {COLUMNS} FROM journal WHERE seq > ?1 AND seq <= ?2 ORDER BY seq"
        ))?;
        let (mut journal_rows, mut weight, mut last_seq) = (Vec::new(), 0, to);
        for journal_row in select.query_map([after, to], event_from_row)? {
            let journal_row = journal_row?;
            let seq = journal_row.at.seq;
            weight += journal_row.weight();
            journal_rows.push(Box::new(journal_row));
            if weight >= MAX_EVENT_WEIGHT {
                last_seq = seq;
                break;
            }
        }
        let limit =
            (ages::last_tag(&snapshot)? * SAMPLES_PER_TAG).clamp(SAMPLE_BOUNDS.0, SAMPLE_BOUNDS.1);
        let (samples, last_seq) = by_seq::first(&snapshot, (after, last_seq), limit as usize)?;
        let mut names = snapshot.prepare_cached("SELECT key, path FROM tags WHERE id = ?1")?;
        let (mut rows, mut tags) = (Vec::with_capacity(samples.len()), HashMap::new());
        for (tag, record) in samples {
            if let std::collections::hash_map::Entry::Vacant(unnamed) = tags.entry(tag) {
                unnamed.insert(names.query_row([tag], |row| row.try_into())?);
            }
            rows.push(OutboxRow::Sample(tag, record));
        }
        let journal_rows = journal_rows
            .into_iter()
            .filter(|journal_row| journal_row.at.seq <= last_seq);
        rows.extend(journal_rows.map(OutboxRow::Event));
        rows.sort_by_key(|row| row.at().seq);
        Ok(OutboxBatch {
            rows,
            tags,
            last_seq,
        })
    }

    /// Counts the rows with a `seq` in `range.0 + 1..=range.1`. `revision` is the backlog's, as the
    /// writer last published it.
    pub(crate) fn count(&self, range: (i64, i64), revision: u64) -> Result<ForwardedCount> {
        let snapshot = self.connection.unchecked_transaction()?;
        let (rows, weight) = by_seq::measure(&snapshot, range)?;
        Ok(ForwardedCount {
            range,
            revision,
            rows,
            weight,
        })
    }

    /// Saves rejected rows, given as an index into `batch` and a reason. Saving a row twice has no
    /// effect.
    pub(crate) fn save_rejected(
        &mut self,
        batch: &OutboxBatch,
        rejected_rows: &[(usize, String)],
    ) -> Result<()> {
        let transaction = self.connection.transaction()?;
        for (index, reason) in rejected_rows {
            let row = &batch.rows[*index];
            let (path, content) = match row {
                OutboxRow::Sample(tag, SampleRecord { value, quality, .. }) => (
                    batch.tags[tag].1.as_str(),
                    serde_json::json!({ "value": value, "quality": quality }),
                ),
                OutboxRow::Event(journal_row) => {
                    (journal_row.source(), serde_json::json!(journal_row.columns))
                }
            };
            let (Cursor { time, seq }, content) = (row.at(), content.to_string());
            let added = transaction.execute(
                "INSERT OR IGNORE INTO rejected
                 VALUES (?1, ?2, ?3, substr(?4, 1, ?6), substr(?5, 1, ?6))",
                params![seq, time, path, content, reason, MAX_REJECTED_TEXT],
            )?;
            transaction.execute(
                "UPDATE gateway SET rejected = rejected + ?1",
                [added as i64],
            )?;
        }
        transaction.execute(
            "DELETE FROM rejected
             WHERE seq <= (SELECT seq FROM rejected ORDER BY seq DESC LIMIT 1 OFFSET ?1)",
            [MAX_REJECTED],
        )?;
        Ok(transaction.commit()?)
    }

    /// The number of rows that the database has ever rejected.
    pub(crate) fn rejected_count(&self) -> Result<u64> {
        let count = |row: &rusqlite::Row| row.get::<_, i64>(0);
        Ok(self
            .connection
            .query_row("SELECT rejected FROM gateway", [], count)? as u64)
    }
}
