//! Writes batches of rows to the remote database.
//!
//! Invariant: the rows, their rollups and the run's progress change in one transaction. So each row
//! is stored exactly once, even if a reply is lost.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use tokio_postgres::types::{ToSql, Type};

use super::time::RowTimestamp;
use super::{PostgresConnection, Rollups};
use crate::embedded::{GatewayRun, OutboxBatch, OutboxRow};
use crate::error::{HistorianError, Result};
use crate::journal::{COLUMNS, JournalRow};
use crate::series::{SampleRecord, columns};

/// The search for rejected rows stops after this long, so that the progress so far is committed.
const BISECTION_TIME: Duration = Duration::from_secs(2);
/// A transaction takes no more batches after this long, or once it has changed `MAX_CELLS` cells.
const TRANSACTION_TIME: Duration = Duration::from_secs(2);
const MAX_CELLS: usize = 100_000;
/// The time, the `seq`, the gateway's name and the eight [`COLUMNS`].
const EVENT_COLUMNS: usize = 11;

/// Writes batches of one run inside the caller's transaction. A backlog is sent as several batches
/// per transaction, which then share one commit.
pub(crate) struct BatchWriter<'a> {
    connection: &'a PostgresConnection,
    run: &'a GatewayRun,
    started: Instant,
    /// After the commit, the database will have every row up to this `seq`, except the rejected
    /// ones.
    pub seq: i64,
    latest: Option<i64>,
    rollups: &'a mut Rollups,
    /// Maps the embedded store's tag ids to the database's.
    ids: HashMap<i64, i64>,
}

impl<'a> BatchWriter<'a> {
    /// Starts writing `run`, of which the database has every row up to `seq`.
    pub(crate) fn new(
        connection: &'a PostgresConnection,
        run: &'a GatewayRun,
        seq: i64,
        rollups: &'a mut Rollups,
    ) -> Self {
        Self {
            connection,
            run,
            started: Instant::now(),
            seq,
            latest: None,
            rollups,
            ids: HashMap::new(),
        }
    }

    pub(crate) fn has_room(&self) -> bool {
        self.started.elapsed() < TRANSACTION_TIME && self.rollups.pending() < MAX_CELLS
    }

    /// Writes the next batch, or its first part if time runs out. A rejected part is bisected down
    /// to single rows. Returns the index of each rejected row, and the reason.
    pub(crate) fn add(&mut self, batch: &OutboxBatch) -> Result<Vec<(usize, String)>> {
        let (connection, started) = (self.connection, Instant::now());
        let (mut parts, mut done, mut rejected_rows) = (vec![(0, batch.rows.len())], 0, Vec::new());
        while let Some((start, end)) = parts.pop() {
            if done > 0 && started.elapsed() > BISECTION_TIME {
                break;
            }
            let rows = &batch.rows[start..end];
            connection.execute("SAVEPOINT part")?;
            match self.insert(batch, rows) {
                Ok(()) => {
                    connection.execute("RELEASE part")?;
                    self.latest = self.latest.max(rows.iter().map(|row| row.at().time).max());
                }
                Err(HistorianError::Rejected(reason)) => {
                    connection.execute("ROLLBACK TO part; RELEASE part")?;
                    // The rollback has also undone any new tags.
                    self.ids.clear();
                    if rows.len() > 1 {
                        let middle = start.midpoint(end);
                        parts.extend([(middle, end), (start, middle)]);
                        continue;
                    }
                    rejected_rows.push((start, reason));
                }
                Err(error) => return Err(error),
            }
            done = end;
        }
        let undone = batch.rows.get(done);
        self.seq = undone.map_or(batch.last_seq, |row| row.at().seq - 1);
        Ok(rejected_rows)
    }

    /// Writes gaps that stand for lost rows. They do not advance the run's progress. A gap that the
    /// database rejects is skipped.
    pub(crate) fn add_gaps(&mut self, gaps: &OutboxBatch) -> Result<()> {
        let progress = (self.seq, self.latest);
        self.add(gaps)?;
        (self.seq, self.latest) = progress;
        // A batch of gaps has its own tag ids, which must not be confused with the embedded
        // store's.
        self.ids.clear();
        Ok(())
    }

    /// Brings the rollups and the run's progress up to date, and returns the `seq` reached.
    pub(crate) fn finish(self) -> Result<i64> {
        self.rollups.write(self.connection)?;
        self.connection.query(
            "INSERT INTO tagfrag.progress VALUES ($1, $2, $3, $4) ON CONFLICT (gateway, run)
             DO UPDATE SET seq = $3, latest = greatest(progress.latest, $4)",
            &[
                &self.connection.gateway,
                &self.run.id,
                &self.seq,
                &self.latest,
            ],
        )?;
        Ok(self.seq)
    }

    /// Inserts `rows`. The rollups get them only if the database has taken them all.
    fn insert(&mut self, batch: &OutboxBatch, rows: &[OutboxRow]) -> Result<()> {
        let connection = self.connection;
        resolve_tag_ids(connection, batch, rows, &mut self.ids)?;
        let (mut by_tag, mut events) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for row in rows {
            match row {
                OutboxRow::Sample(tag, record) => by_tag.entry(*tag).or_default().push(record),
                OutboxRow::Event(event) => events.push(&**event),
            }
        }
        // Sort into index order, so that the database visits each index page once.
        let mut by_tag = Vec::from_iter(
            by_tag
                .into_iter()
                .map(|(tag, records)| (self.ids[&tag], records)),
        );
        by_tag.sort_unstable_by_key(|it| it.0);
        let opened = (self.rollups).open_new_tags(connection, by_tag.iter().map(|it| it.0))?;
        let mut samples = Vec::with_capacity(rows.len());
        for (tag, mut records) in by_tag {
            records.sort_by_key(|it| it.at);
            samples.extend(records.into_iter().map(|it| (tag, it)));
        }
        if !samples.is_empty() {
            copy_samples(connection, &samples)?;
        }
        if !events.is_empty() {
            copy_events(connection, &events)?;
        }
        self.rollups.add(opened, &samples);
        Ok(())
    }
}

fn copy_samples(connection: &PostgresConnection, samples: &[(i64, &SampleRecord)]) -> Result<()> {
    let sql = "COPY tagfrag.samples (time, seq, tag_id, quality,
                   bool_value, int_value, float_value, text_value) FROM STDIN BINARY";
    let types = [
        Type::TIMESTAMPTZ,
        Type::INT8,
        Type::INT8,
        Type::INT4,
        Type::BOOL,
        Type::INT8,
        Type::FLOAT8,
        Type::TEXT,
    ];
    connection.copy_in(sql, &types, async |mut writer| {
        for (tag, SampleRecord { at, value, quality }) in samples {
            let (time, quality) = (RowTimestamp(at.time), i32::from(quality.0));
            let (boolean, integer, float, text) = columns(value);
            let row: [&(dyn ToSql + Sync); 8] = [
                &time, &at.seq, tag, &quality, &boolean, &integer, &float, &text,
            ];
            writer.as_mut().write(&row).await?;
        }
        Ok(())
    })
}

fn copy_events(connection: &PostgresConnection, events: &[&JournalRow]) -> Result<()> {
    let sql = format!("COPY tagfrag.events (time, seq, gateway, {COLUMNS}) FROM STDIN BINARY");
    let mut types = vec![Type::TIMESTAMPTZ, Type::INT8];
    types.resize(EVENT_COLUMNS, Type::TEXT);
    connection.copy_in(&sql, &types, async |mut writer| {
        for event in events {
            let time = RowTimestamp(event.at.time);
            let [kind, source, name, id, priority, user, value, previous] = &event.columns;
            let row: [&(dyn ToSql + Sync); EVENT_COLUMNS] = [
                &time,
                &event.at.seq,
                &connection.gateway,
                kind,
                source,
                name,
                id,
                priority,
                user,
                value,
                previous,
            ];
            writer.as_mut().write(&row).await?;
        }
        Ok(())
    })
}

/// Adds the tags of `rows` to the map `ids`, and creates those that the database does not have yet.
fn resolve_tag_ids(
    connection: &PostgresConnection,
    batch: &OutboxBatch,
    rows: &[OutboxRow],
    ids: &mut HashMap<i64, i64>,
) -> Result<()> {
    let unknown = rows.iter().filter_map(|row| match row {
        OutboxRow::Sample(tag, _) if !ids.contains_key(tag) => Some(*tag),
        _ => None,
    });
    let tags = Vec::from_iter(unknown.collect::<HashSet<_>>());
    if tags.is_empty() {
        return Ok(());
    }
    let names = tags.iter().map(|tag| &batch.tags[tag]);
    let (keys, paths): (Vec<_>, Vec<_>) = names.map(|(key, path)| (key, path)).unzip();
    let resolve = "WITH wanted AS (
                       SELECT *, (SELECT id FROM tagfrag.tags WHERE gateway = $1 AND key = k) AS known
                       FROM unnest($2::int8[], $3::text[], $4::text[]) AS given (own, k, p)
                   ), added AS (
                       INSERT INTO tagfrag.tags (gateway, key, path)
                       SELECT $1, k, p FROM wanted WHERE known IS NULL RETURNING id, key
                   )
                   SELECT own, coalesce(known, id) FROM wanted LEFT JOIN added ON key = k";
    for row in connection.query(resolve, &[&connection.gateway, &tags, &keys, &paths])? {
        ids.insert(row.try_get(0)?, row.try_get(1)?);
    }
    Ok(())
}
