//! Queries of the remote database.

use std::collections::HashMap;

use tagfrag_tags::TagPath;
use tokio_postgres::Row;

use super::PostgresConnection;
use super::cells::Span;
use super::time::PgTimestamp;
use crate::cell::{CellCollector, RollupCell};
use crate::embedded::GatewayRun;
use crate::error::Result;
use crate::journal::{COLUMNS, JournalQuery, JournalRow};
use crate::series::{Cursor, SampleRecord};
use crate::source::SeriesSource;

const SELECT: &str = "SELECT time, seq, quality, bool_value, int_value, float_value, text_value
                      FROM tagfrag.samples WHERE tag_id = $1";

/// One tag's series in the remote database.
pub(crate) struct RemoteSeries<'a> {
    pub(super) connection: &'a PostgresConnection,
    pub(super) tag: i64,
}

/// How far the embedded store's rows have been forwarded.
pub(crate) struct ForwardProgress<'a> {
    /// The database has every row up to this `seq`, and none after it.
    pub forwarded: i64,
    /// The run that the next row belongs to.
    pub next: Option<&'a GatewayRun>,
    /// Up to this time, the database has rows under this gateway's name that the embedded store
    /// lacks.
    pub foreign_to: Option<i64>,
    /// The `seq` of the last row that was forwarded. Between two runs, this is less than
    /// `forwarded`.
    pub stored_seq: i64,
    /// The latest time of a forwarded row in the same run as that row.
    pub stored_time: Option<i64>,
}

/// How far the database has stored one run.
pub(crate) struct RunProgress {
    pub run: String,
    pub seq: i64,
    /// The latest time of a forwarded row of the run.
    pub latest: Option<i64>,
}

impl PostgresConnection {
    /// The progress of every run that has written under this gateway's name.
    pub(crate) fn positions(&self) -> Result<Vec<RunProgress>> {
        let select = "SELECT run, seq, latest FROM tagfrag.progress WHERE gateway = $1";
        let position = |row: &Row| {
            Ok(RunProgress {
                run: row.try_get(0)?,
                seq: row.try_get(1)?,
                latest: row.try_get(2)?,
            })
        };
        let rows = self.query(select, &[&self.gateway])?;
        rows.iter().map(position).collect()
    }

    pub(crate) fn progress<'a>(&self, runs: &'a [GatewayRun]) -> Result<ForwardProgress<'a>> {
        let positions = self.positions()?;
        let by_run = positions.iter().map(|it| (&it.run, (it.seq, it.latest)));
        let mut known: HashMap<_, _> = by_run.collect();
        let (mut forwarded, mut next) = (0, None);
        for run in runs {
            let reached = known
                .get(&run.id)
                .map_or(run.first_seq - 1, |&(seq, _)| seq);
            if reached <= run.last_seq {
                known.remove(&run.id);
            }
            if next.is_none() {
                forwarded = reached.min(run.last_seq);
                next = (reached < run.last_seq).then_some(run);
            }
        }
        let stored = positions.iter().filter(|it| it.seq <= forwarded);
        let stored = stored.max_by_key(|it| it.seq);
        Ok(ForwardProgress {
            stored_seq: stored.map_or(0, |it| it.seq),
            stored_time: stored.and_then(|it| it.latest),
            forwarded,
            next,
            foreign_to: known.values().filter_map(|&(_, latest)| latest).max(),
        })
    }

    /// Finds a tag, and returns its recorded path and its series.
    pub(crate) fn find(&self, path: &TagPath) -> Result<Option<(String, RemoteSeries<'_>)>> {
        let find = "SELECT path, id FROM tagfrag.tags WHERE gateway = $1 AND key = $2";
        let Some(row) = self.query(find, &[&self.gateway, &path.key()])?.pop() else {
            return Ok(None);
        };
        let tag = row.try_get(1)?;
        Ok(Some((
            row.try_get(0)?,
            RemoteSeries {
                connection: self,
                tag,
            },
        )))
    }

    pub(crate) fn paths_starting_with(&self, start: &TagPath) -> Result<Vec<String>> {
        let select = "SELECT path FROM tagfrag.tags WHERE gateway = $1 AND starts_with(key, $2)";
        let rows = self.query(select, &[&self.gateway, &start.key()])?;
        rows.iter().map(|row| Ok(row.try_get(0)?)).collect()
    }

    /// The newest events that match `query`.
    pub(crate) fn journal(&self, query: &JournalQuery) -> Result<Vec<JournalRow>> {
        let select = format!(
            "SELECT time, seq, {COLUMNS} FROM tagfrag.events
             WHERE gateway = $1 AND audit = $2 AND time >= $3 AND (time, seq) < ($4, $5)
                 AND kind <> 'feed'
             ORDER BY time DESC, seq DESC LIMIT $6"
        );
        let (from, end, count) = (PgTimestamp(query.from), query.end(), query.count());
        let (gateway, to) = (&self.gateway, PgTimestamp(end.time));
        let rows = self.query(
            &select,
            &[gateway, &query.audit_trail, &from, &to, &end.seq, &count],
        )?;
        rows.iter().map(event_from_row).collect()
    }
}

impl SeriesSource for RemoteSeries<'_> {
    fn before(&self, time: i64) -> Result<Option<SampleRecord>> {
        let select = format!("{SELECT} AND time < $2 ORDER BY time DESC, seq DESC LIMIT 1");
        let rows = self
            .connection
            .query(&select, &[&self.tag, &PgTimestamp(time)])?;
        rows.first().map(sample_from_row).transpose()
    }

    fn samples(&self, after: Cursor, to: i64, limit: usize) -> Result<Vec<SampleRecord>> {
        let select = format!(
            "{SELECT} AND time BETWEEN $2 AND $4 AND (time > $2 OR seq > $3)
             ORDER BY time, seq LIMIT $5"
        );
        let (from, to, limit) = (PgTimestamp(after.time), PgTimestamp(to), limit as i64);
        let rows = self
            .connection
            .query(&select, &[&self.tag, &from, &after.seq, &to, &limit])?;
        rows.iter().map(sample_from_row).collect()
    }

    fn cells(&self, level: usize, from: i64, to: i64) -> Result<Vec<RollupCell>> {
        let (from, to) = CellCollector::new(level).span(from, to);
        let span = Span {
            tag: self.tag,
            from,
            to,
        };
        let cells = self.connection.read_cells(level, vec![span])?;
        Ok(cells.into_iter().map(|it| it.1).collect())
    }
}

pub(super) fn cursor(row: &Row) -> Result<Cursor> {
    let (PgTimestamp(time), seq) = (row.try_get(0)?, row.try_get(1)?);
    Ok(Cursor { time, seq })
}

pub(super) fn sample_from_row(row: &Row) -> Result<SampleRecord> {
    let quality = row.try_get::<_, i32>(2)? as u16;
    let columns = (
        row.try_get(3)?,
        row.try_get(4)?,
        row.try_get(5)?,
        row.try_get(6)?,
    );
    Ok(SampleRecord::new(cursor(row)?, quality, columns))
}

fn event_from_row(row: &Row) -> Result<JournalRow> {
    let (at, mut columns) = (cursor(row)?, [const { None }; 8]);
    for (column, index) in columns.iter_mut().zip(2usize..) {
        *column = row.try_get(index)?;
    }
    Ok(JournalRow { at, columns })
}
