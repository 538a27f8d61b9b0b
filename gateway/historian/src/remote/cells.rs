//! Reads and writes the remote database's rollups, for many tags in each statement.
//!
//! Invariant: a stored cell summarises exactly the samples that the database has in its span. Any cell may
//! be absent, and is then computed from the level below, or from the samples.

use tokio_postgres::Row;
use tokio_postgres::types::{ToSql, Type};

use super::PostgresConnection;
use super::read::sample_from_row;
use super::time::PgTimestamp;
use crate::cell::{CELL_WIDTHS, CellCollector, RollupCell, TimeWeightedMean, cell_start};
use crate::error::Result;

const COLUMNS: &str = "first_time, last_time, count, good, min_seq, max_seq, mean, min, max, last";

/// The times `from..to` of one tag.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub tag: i64,
    pub from: i64,
    pub to: i64,
}

/// A cell, with its level and its tag.
pub(super) type PlacedCell = (usize, i64, RollupCell);

fn column<T>(spans: &[Span], of: impl Fn(&Span) -> T) -> Vec<T> {
    spans.iter().map(of).collect()
}

fn cell_from_row(row: &Row) -> Result<RollupCell> {
    Ok(RollupCell {
        first_time: row.try_get(0)?,
        last_time: row.try_get(1)?,
        count: row.try_get(2)?,
        min_seq: row.try_get(4)?,
        max_seq: row.try_get(5)?,
        average: TimeWeightedMean {
            good_millis: row.try_get(3)?,
            mean: row.try_get(6)?,
        },
        min: row.try_get(7)?,
        max: row.try_get(8)?,
        last: row.try_get(9)?,
    })
}

// In these statements, `OFFSET 0` forces one index look-up for each span, whatever the planner's
// statistics say.
impl PostgresConnection {
    /// The cells of `level` in `spans`, each with its tag. The spans must be in order, must not overlap,
    /// and must consist of whole cells.
    pub(super) fn read_cells(
        &self,
        level: usize,
        mut spans: Vec<Span>,
    ) -> Result<Vec<(i64, RollupCell)>> {
        let mut parts = Vec::new();
        for level in (0..=level).rev() {
            if !spans.is_empty() {
                spans = self.read_stored(level, &spans, &mut parts)?;
            }
        }
        self.read_samples(&spans, &mut parts)?;
        parts.sort_by_key(|(tag, part)| (*tag, part.first_time, part.min_seq));
        let mut cells = Vec::new();
        for parts in parts.chunk_by(|a, b| a.0 == b.0) {
            let mut collector = CellCollector::new(level);
            parts.iter().for_each(|it| collector.add(it.1));
            cells.extend(collector.finish().into_iter().map(|it| (parts[0].0, it)));
        }
        Ok(cells)
    }

    /// Adds the stored cells to `parts`, and returns the spans between them.
    fn read_stored(
        &self,
        level: usize,
        spans: &[Span],
        parts: &mut Vec<(i64, RollupCell)>,
    ) -> Result<Vec<Span>> {
        let select = format!(
            "SELECT {COLUMNS}, t FROM unnest($1::int8[], $2::int8[], $3::int8[]) AS wanted (t, low, high),
             LATERAL (SELECT * FROM tagfrag.rollups
                      WHERE tag_id = t AND level = $4 AND start >= low AND start < high OFFSET 0) AS found"
        );
        let (tags, froms, tos) = (
            column(spans, |it| it.tag),
            column(spans, |it| it.from),
            column(spans, |it| it.to),
        );
        let first = parts.len();
        for row in self.query(&select, &[&tags, &froms, &tos, &(level as i64)])? {
            parts.push((row.try_get(10)?, cell_from_row(&row)?));
        }
        parts[first..].sort_by_key(|(tag, cell)| (*tag, cell.first_time));
        let (mut found, mut rest) = (parts[first..].iter().peekable(), Vec::new());
        for &(mut span) in spans {
            while let Some((_, cell)) =
                found.next_if(|(tag, cell)| *tag == span.tag && cell.first_time < span.to)
            {
                let start = cell_start(level, cell.first_time);
                rest.extend((span.from < start).then_some(Span { to: start, ..span }));
                span.from = start + CELL_WIDTHS[level];
            }
            rest.extend((span.from < span.to).then_some(span));
        }
        Ok(rest)
    }

    fn read_samples(&self, spans: &[Span], parts: &mut Vec<(i64, RollupCell)>) -> Result<()> {
        let (froms, tos) = (spans.iter().map(|it| it.from), spans.iter().map(|it| it.to));
        let (Some(from), Some(to)) = (froms.min(), tos.max()) else {
            return Ok(());
        };
        // The bounds of all spans let TimescaleDB leave out chunks while it plans.
        let select = "SELECT time, seq, quality, bool_value, int_value, float_value, NULL::text, t
            FROM unnest($1::int8[], $2::timestamptz[], $3::timestamptz[]) AS wanted (t, low, high),
            LATERAL (SELECT * FROM tagfrag.samples WHERE tag_id = t AND time >= low AND time < high
                     AND time >= $4 AND time < $5 OFFSET 0) AS found";
        let (froms, tos) = (
            column(spans, |it| PgTimestamp(it.from)),
            column(spans, |it| PgTimestamp(it.to)),
        );
        let tags = column(spans, |it| it.tag);
        for row in self.query(
            select,
            &[&tags, &froms, &tos, &PgTimestamp(from), &PgTimestamp(to)],
        )? {
            parts.push((
                row.try_get(7)?,
                RollupCell::from_sample(&sample_from_row(&row)?),
            ));
        }
        Ok(())
    }

    /// Deletes the cells of `levels` that hold any time of `spans`.
    pub(super) fn delete_cells(
        &self,
        levels: impl Iterator<Item = usize>,
        spans: &[Span],
    ) -> Result<()> {
        let delete = "DELETE FROM tagfrag.rollups WHERE ctid = ANY (ARRAY (
                SELECT place FROM unnest($1::int8[], $2::int8[], $3::int8[]) AS given (t, low, high),
                    unnest($4::int8[], $5::int8[]) AS levels (l, width),
                LATERAL (SELECT ctid AS place FROM tagfrag.rollups
                         WHERE tag_id = t AND level = l AND start > low - width AND start < high OFFSET 0) AS found
            ))";
        let (levels, widths): (Vec<_>, Vec<_>) =
            levels.map(|it| (it as i64, CELL_WIDTHS[it])).unzip();
        // No sample is so early, and the statement can subtract from this.
        let froms = column(spans, |it| it.from.max(i64::MIN / 2));
        let (tags, tos) = (column(spans, |it| it.tag), column(spans, |it| it.to));
        self.query(delete, &[&tags, &froms, &tos, &levels, &widths])
            .map(drop)
    }

    /// Stores cells that are absent.
    pub(super) fn insert_cells(&self, cells: &[PlacedCell]) -> Result<()> {
        if cells.is_empty() {
            return Ok(());
        }
        let sql =
            format!("COPY tagfrag.rollups (tag_id, level, start, {COLUMNS}) FROM STDIN BINARY");
        let types = [vec![Type::INT8; 9], vec![Type::FLOAT8; 4]].concat();
        self.copy_in(&sql, &types, async |mut writer| {
            for (level, tag, cell) in cells {
                let (start, level) = (cell_start(*level, cell.first_time), *level as i64);
                let row: [&(dyn ToSql + Sync); 13] = [
                    tag,
                    &level,
                    &start,
                    &cell.first_time,
                    &cell.last_time,
                    &cell.count,
                    &cell.average.good_millis,
                    &cell.min_seq,
                    &cell.max_seq,
                    &cell.average.mean,
                    &cell.min,
                    &cell.max,
                    &cell.last,
                ];
                writer.as_mut().write(&row).await?;
            }
            Ok(())
        })
    }
}
