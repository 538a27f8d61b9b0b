//! Read-only queries of the embedded store.

use std::collections::HashMap;
use std::path::Path;

use rusqlite::{Connection, OpenFlags, OptionalExtension, params};
use tagfrag_tags::TagPath;

use super::rows::event_from_row;
use super::runs::{self, GatewayRun};
use super::schema::BUSY_TIMEOUT;
use super::series::EmbeddedSeries;
use super::{by_seq, losses, old_rows, tail};
use crate::error::Result;
use crate::journal::{COLUMNS, JournalQuery, JournalRow};
use crate::series::{SampleRecord, StoredSample};

/// A read transaction on the store, so that pruning cannot happen between the parts of a query.
pub(crate) struct StoreSnapshot(Connection);

impl StoreSnapshot {
    pub(crate) fn open(file: &Path) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(file, flags)?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        connection.execute_batch("BEGIN")?;
        // SQLite takes the snapshot at the first read, not at `BEGIN`.
        connection.query_row("SELECT 1 FROM gateway", [], |_| Ok(()))?;
        Ok(Self(connection))
    }

    /// The recorded path and the series of each tag that has been recorded.
    pub(crate) fn find(
        &self,
        paths: &[TagPath],
    ) -> Result<Vec<Option<(String, EmbeddedSeries<'_>)>>> {
        let mut find = self.0.prepare("SELECT path, id FROM tags WHERE key = ?1")?;
        let tags = paths.iter().map(|path| {
            find.query_row([path.key()], |row| row.try_into())
                .optional()
        });
        let tags: Vec<Option<(String, i64)>> = tags.collect::<Result<_, _>>()?;
        let mut tails: Vec<_> = tags
            .iter()
            .flatten()
            .map(|&(_, tag)| (tag, Vec::new()))
            .collect();
        tails.sort_unstable_by_key(|it| it.0);
        tails.dedup_by_key(|it| it.0);
        tail::visit(&self.0, 0, |tag, sample| {
            if let Ok(index) = tails.binary_search_by_key(&tag, |it| it.0) {
                tails[index].1.push(sample);
            }
            true
        })?;
        let (tails, has_old_rows) = (HashMap::<_, _>::from_iter(tails), old_rows::exist(&self.0)?);
        let series = |(path, tag)| {
            (
                path,
                EmbeddedSeries::new(&self.0, tag, tails[&tag].clone(), has_old_rows),
            )
        };
        Ok(tags.into_iter().map(|found| found.map(series)).collect())
    }

    /// Every sample, in the order of arrival.
    pub(crate) fn all_samples(&self) -> Result<Vec<StoredSample>> {
        let mut path = self.0.prepare("SELECT path FROM tags WHERE id = ?1")?;
        let (mut all, mut after) = (Vec::new(), 0);
        while after < i64::MAX {
            let samples;
            (samples, after) = by_seq::first(&self.0, (after, i64::MAX), usize::MAX)?;
            for (tag, SampleRecord { at, value, .. }) in samples {
                let path = path.query_row([tag], |row| row.get(0))?;
                all.push(StoredSample {
                    path,
                    time: at.time,
                    seq: at.seq,
                    value,
                });
            }
        }
        Ok(all)
    }

    pub(crate) fn paths_starting_with(&self, start: &TagPath) -> Result<Vec<String>> {
        let mut select =
            (self.0).prepare("SELECT path FROM tags WHERE substr(key, 1, length(?1)) = ?1")?;
        let paths = select.query_map([start.key()], |row| row.get(0))?;
        Ok(paths.collect::<Result<_, _>>()?)
    }

    /// Whether the store is known to hold everything from the time `from` on, for these tags and
    /// for events.
    pub(crate) fn covers(&self, paths: &[TagPath], from: i64) -> Result<bool> {
        let mut lacks = self.0.prepare(
            "SELECT 1 FROM gateway WHERE missing_to >= ?2
             UNION ALL SELECT 1 FROM tags WHERE key = ?1 AND missing_to >= ?2",
        )?;
        for key in paths.iter().map(TagPath::key).chain([""]) {
            if lacks.exists(params![key, from])? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The end of the latest loss of these tags' samples that overlaps the range.
    pub(crate) fn samples_lost_to(
        &self,
        paths: &[TagPath],
        range: (i64, i64),
    ) -> Result<Option<i64>> {
        let mut end = None;
        for path in paths {
            end = end.max(losses::end_of_tag_loss(&self.0, path, range)?);
        }
        Ok(end)
    }

    /// The end of the latest loss of the events that `query` asks for.
    pub(crate) fn events_lost_to(&self, query: &JournalQuery) -> Result<Option<i64>> {
        let (kind, range) = (query.audit_trail.into(), (query.from, query.to));
        Ok(losses::end_of_loss(&self.0, kind, range, i64::MAX)?)
    }

    /// The newest events that match `query`, among those whose `seq` is greater than `above`.
    pub(crate) fn journal(&self, query: &JournalQuery, above: i64) -> Result<Vec<JournalRow>> {
        let mut select = self.0.prepare(&format!(
            "SELECT time, seq, {COLUMNS} FROM journal
             WHERE audit = ?1 AND time BETWEEN ?2 AND ?3 AND (time < ?3 OR seq < ?4) AND seq > ?5
             ORDER BY time DESC, seq DESC LIMIT ?6"
        ))?;
        let (end, count) = (query.end(), query.count());
        let values = params![
            query.audit_trail,
            query.from,
            end.time,
            end.seq,
            above,
            count
        ];
        Ok(select
            .query_map(values, event_from_row)?
            .collect::<Result<_, _>>()?)
    }

    pub(crate) fn retained_state(&self) -> Result<Vec<(String, String)>> {
        let mut select = self.0.prepare("SELECT key, value FROM kept ORDER BY key")?;
        let pairs = select.query_map([], |row| row.try_into())?;
        Ok(pairs.collect::<Result<_, _>>()?)
    }

    pub(crate) fn feed_state(&self) -> Result<Vec<(String, String)>> {
        let mut select = self.0.prepare("SELECT key, value FROM feed_state")?;
        let pairs = select.query_map([], |row| row.try_into())?;
        Ok(pairs.collect::<Result<_, _>>()?)
    }

    pub(crate) fn feed_events(
        &self,
        after: i64,
        to: i64,
        limit: usize,
    ) -> Result<Vec<(i64, String)>> {
        let mut select = self.0.prepare(
            "SELECT number, value FROM journal WHERE number > ?1 AND number <= ?2
             ORDER BY number LIMIT ?3",
        )?;
        let rows = select.query_map([after, to, limit as i64], |row| row.try_into())?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    pub(crate) fn runs(&self) -> Result<Vec<GatewayRun>> {
        runs::load(&self.0)
    }
}
