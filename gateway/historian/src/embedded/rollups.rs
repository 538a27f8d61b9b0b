//! The embedded store's rollups.
//!
//! Invariant: a stored cell summarises exactly the samples that the tag's blocks have in its span. Any
//! cell may be absent, and is then computed from the level below, or from the samples.

use rusqlite::{Connection, params};

use super::block_series::BlockSeries;
use super::blocks::Block;
use crate::cell::{CELL_WIDTHS, RollupCell, TimeWeightedMean, cell_start};
use crate::error::Result;
use crate::series::{Cursor, SampleRecord};
use crate::source::SeriesSource;

/// A cell with fewer samples would take more room than they do, and is about as quick to compute as to read.
const LEAST_STORED_COUNT: i64 = 32;

/// The stored cells of `level` that start in `from..to`, in order.
pub(super) fn stored(
    connection: &Connection,
    tag: i64,
    level: usize,
    (from, to): (i64, i64),
) -> Result<Vec<RollupCell>> {
    let mut select = connection.prepare_cached(
        "SELECT first_time, last_time, count, good, min_seq, max_seq, mean, min, max, last FROM rollups
         WHERE tag_id = ?1 AND level = ?2 AND start >= ?3 AND start < ?4 ORDER BY start",
    )?;
    let cells = select.query_map([tag, level as i64, from, to], |row| {
        Ok(RollupCell {
            first_time: row.get(0)?,
            last_time: row.get(1)?,
            count: row.get(2)?,
            min_seq: row.get(4)?,
            max_seq: row.get(5)?,
            average: TimeWeightedMean {
                good_millis: row.get(3)?,
                mean: row.get(6)?,
            },
            min: row.get(7)?,
            max: row.get(8)?,
            last: row.get(9)?,
        })
    })?;
    Ok(cells.collect::<Result<_, _>>()?)
}

/// Deletes the cells that touch the times `first..=last`.
pub(super) fn delete(connection: &Connection, tag: i64, (first, last): (i64, i64)) -> Result<()> {
    let mut delete = connection.prepare_cached(
        "DELETE FROM rollups WHERE tag_id = ?1 AND level = ?2 AND start BETWEEN ?3 AND ?4",
    )?;
    for level in 0..CELL_WIDTHS.len() {
        delete.execute([tag, level as i64, cell_start(level, first), last])?;
    }
    Ok(())
}

/// Whether `samples` are too far apart for any cell of `level` to be stored.
fn is_too_narrow(level: usize, samples: &[SampleRecord]) -> bool {
    let count = LEAST_STORED_COUNT as usize;
    let is_sparse =
        |run: &[SampleRecord]| run[count - 1].at.time - run[0].at.time >= CELL_WIDTHS[level];
    samples.len() >= count && samples.windows(count).all(is_sparse)
}

/// Recomputes the cells that touch the times `first..=last`. Each level's newest cell is left out, so a
/// sample that is not late changes no stored cell. `known` are consecutive samples that need no decoding.
pub(super) fn refresh(
    connection: &Connection,
    tag: i64,
    (first, last): (i64, i64),
    known: &[SampleRecord],
) -> Result<()> {
    let newest = Block::before(connection, tag, Cursor::END)?.map_or(first, |it| it.last.time);
    refresh_before(connection, tag, (first, last), newest, known)
}

/// The same, but it stores no cell that reaches past the time `newest`.
pub(super) fn refresh_before(
    connection: &Connection,
    tag: i64,
    (first, last): (i64, i64),
    newest: i64,
    known: &[SampleRecord],
) -> Result<()> {
    let series = BlockSeries::new(connection, tag).knowing(known);
    delete(connection, tag, (first, last))?;
    let mut insert = connection
        .prepare_cached("INSERT INTO rollups VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
    for level in (0..CELL_WIDTHS.len()).filter(|&level| !is_too_narrow(level, known)) {
        let from = cell_start(level, first);
        let cells = series.cells(level, from, cell_start(level, newest).min(last + 1))?;
        for cell in cells.iter().filter(|it| it.count >= LEAST_STORED_COUNT) {
            insert.execute(params![
                tag,
                level as i64,
                cell_start(level, cell.first_time),
                cell.first_time,
                cell.last_time,
                cell.count,
                cell.average.good_millis,
                cell.min_seq,
                cell.max_seq,
                cell.average.mean,
                cell.min,
                cell.max,
                cell.last
            ])?;
        }
    }
    Ok(())
}
