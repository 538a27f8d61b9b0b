//! Converts the table `samples`, in which release 0.1.0 had a row for each sample, into blocks.
//!
//! Each step is one transaction, and frees more room than it takes. The steps delete the old rollups,
//! then move the rows in order of `seq`, and then delete the rows' index.
//!
//! Invariants:
//! - A sample is in a row or in a block, never in both.
//! - After a start, `samples_by_tag` has every remaining row, so queries find them all.

use std::ops::Range;

use rusqlite::{Connection, OptionalExtension};

use super::rows::{SAMPLE_COLUMNS, sample_from_row, weight};
use super::{Totals, tail};
use crate::cell::{CellCollector, RollupCell};
use crate::error::Result;
use crate::series::{Cursor, SampleRecord};
use crate::source::{self, SeriesSource};

/// A step keeps the writer busy for about a tenth of a second.
const ROWS_PER_STEP: i64 = 50_000;
const WEIGHT_PER_STEP: i64 = 16 << 20;
/// Neighbouring rows share their pages, so deleting this many writes no more than filing one sample.
const DELETIONS_PER_ROW: i64 = 64;

fn has_rows(connection: &Connection, table: &str) -> Result<bool> {
    Ok(connection
        .prepare_cached(&format!("SELECT 1 FROM {table}"))?
        .exists([])?)
}

pub(super) fn exist(connection: &Connection) -> Result<bool> {
    has_rows(connection, "samples")
}

pub(super) fn need_steps(connection: &Connection) -> Result<bool> {
    Ok(exist(connection)?
        || has_rows(connection, "old_rollups")?
        || has_rows(connection, "samples_by_tag")?)
}

/// Visits the rows after the `seq` `after`, each with its tag's id and its old weight, while `visit` returns true.
pub(super) fn visit(
    connection: &Connection,
    after: i64,
    mut visit: impl FnMut(i64, SampleRecord, i64) -> bool,
) -> Result<()> {
    let select =
        format!("SELECT {SAMPLE_COLUMNS}, tag_id, weight FROM samples WHERE seq > ?1 ORDER BY seq");
    let mut select = connection.prepare_cached(&select)?;
    let mut rows = select.query([after])?;
    while let Some(row) = rows.next()?
        && visit(row.get(7)?, sample_from_row(row)?, row.get(8)?)
    {}
    Ok(())
}

/// Moves the first `limit` rows after the `seq` `after`. Returns whether there were any.
fn convert(connection: &Connection, totals: &mut Totals, after: i64, limit: i64) -> Result<bool> {
    let (mut samples, mut moved_weight) = (Vec::new(), 0);
    visit(connection, after, |tag, sample, old_weight| {
        totals.count_row(-1, sample.at.seq, old_weight);
        totals.count_row(1, sample.at.seq, weight(&sample.value));
        moved_weight += old_weight;
        samples.push((tag, sample));
        (samples.len() as i64) < limit.min(ROWS_PER_STEP) && moved_weight < WEIGHT_PER_STEP
    })?;
    let Some((_, last)) = samples.last() else {
        return Ok(false);
    };
    connection.execute(
        "DELETE FROM samples WHERE seq > ?1 AND seq <= ?2",
        [after, last.at.seq],
    )?;
    tail::file_samples(connection, samples)?;
    Ok(true)
}

/// Moves the rows that the index lacks. A crash leaves a few of those, and a repair all.
pub(super) fn convert_unindexed(connection: &Connection, totals: &mut Totals) -> Result<()> {
    let indexed = connection.query_row("SELECT filed FROM gateway", [], |row| row.get(0))?;
    while convert(connection, totals, indexed, i64::MAX)? {}
    Ok(())
}

/// Does one step that writes about as much as filing `rows` samples. Returns whether there may be more.
pub(super) fn step(connection: &Connection, totals: &mut Totals, rows: i64) -> Result<bool> {
    let delete_some = |table: &str, key: &str| -> Result<bool> {
        let delete =
            format!("DELETE FROM {table} WHERE ({key}) IN (SELECT {key} FROM {table} LIMIT ?1)");
        Ok(connection.execute(
            &delete,
            [rows.saturating_mul(DELETIONS_PER_ROW).min(ROWS_PER_STEP)],
        )? > 0)
    };
    Ok(delete_some("old_rollups", "tag_id, level, start")?
        || convert(connection, totals, 0, rows)?
        || delete_some("samples_by_tag", "tag_id, time, seq")?)
}

/// A tag's series while some of its samples may be in rows. Those have no rollups.
pub(super) struct WithOldRows<'a> {
    pub connection: &'a Connection,
    pub tag: i64,
    pub seqs: Range<i64>,
    pub rest: &'a dyn SeriesSource,
}

impl WithOldRows<'_> {
    // The unary plus in `+seq` makes SQLite's planner use the index by tag and time.
    fn rows(&self, after: Cursor, to: i64, limit: usize) -> Result<Vec<SampleRecord>> {
        let mut select = self.connection.prepare_cached(&format!(
            "SELECT {SAMPLE_COLUMNS} FROM filed_samples
             WHERE tag_id = ?1 AND time BETWEEN ?2 AND ?4 AND (time > ?2 OR +seq > ?3)
             AND +seq >= ?5 AND +seq < ?6 ORDER BY time, seq"
        ))?;
        let rows = select.query_map(
            [
                self.tag,
                after.time,
                after.seq,
                to,
                self.seqs.start,
                self.seqs.end,
            ],
            sample_from_row,
        )?;
        Ok(rows.take(limit).collect::<Result<_, _>>()?)
    }
}

impl SeriesSource for WithOldRows<'_> {
    fn before(&self, time: i64) -> Result<Option<SampleRecord>> {
        let converted = self.rest.before(time)?;
        let mut select = self.connection.prepare_cached(&format!(
            "SELECT {SAMPLE_COLUMNS} FROM filed_samples WHERE tag_id = ?1 AND time >= ?2 AND time < ?3
             AND +seq >= ?4 AND +seq < ?5 ORDER BY time DESC, seq DESC LIMIT 1"
        ))?;
        let earliest = converted.as_ref().map_or(i64::MIN, |it| it.at.time);
        let row = select.query_row(
            [self.tag, earliest, time, self.seqs.start, self.seqs.end],
            sample_from_row,
        );
        Ok(row
            .optional()?
            .into_iter()
            .chain(converted)
            .max_by_key(|it| it.at))
    }

    fn samples(&self, after: Cursor, to: i64, limit: usize) -> Result<Vec<SampleRecord>> {
        let mut merged = self.rest.samples(after, to, limit)?;
        // The index still has the rows that have been moved, so it is searched no further than necessary.
        let to = merged.get(limit - 1).map_or(to, |it| it.at.time);
        merged.extend(self.rows(after, to, limit)?);
        merged.sort_by_key(|it| it.at);
        merged.truncate(limit);
        Ok(merged)
    }

    fn cells(&self, level: usize, from: i64, to: i64) -> Result<Vec<RollupCell>> {
        let mut cells = CellCollector::new(level);
        let (from, to) = cells.span(from, to);
        if self.rows(Cursor::start_of(from), to - 1, 1)?.is_empty() {
            return self.rest.cells(level, from, to);
        }
        source::visit_cells(self, 0, (from, to), &mut |cell| cells.add(cell))?;
        Ok(cells.finish())
    }
}
