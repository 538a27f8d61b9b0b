//! A tag's whole series in the embedded store: its blocks, its part of the tail, and any old rows.

use std::ops::Range;

use rusqlite::Connection;

use super::block_series::BlockSeries;
use super::old_rows::WithOldRows;
use crate::cell::{CellCollector, RollupCell};
use crate::error::Result;
use crate::merged::MergedSeries;
use crate::series::{Cursor, SampleRecord};
use crate::source::SeriesSource;

/// One tag's series in the embedded store.
pub(crate) struct EmbeddedSeries<'a> {
    connection: &'a Connection,
    tag: i64,
    seqs: Range<i64>,
    blocks: BlockSeries<'a>,
    tail: Tail,
    /// No block has a sample after this `seq`, and the tail has none up to it.
    boundary_seq: i64,
    has_old_rows: bool,
}

/// In order.
struct Tail(Vec<SampleRecord>);

impl<'a> EmbeddedSeries<'a> {
    /// `tail` has the tag's samples from the tail, as they arrived.
    pub(super) fn new(
        connection: &'a Connection,
        tag: i64,
        mut tail: Vec<SampleRecord>,
        has_old_rows: bool,
    ) -> Self {
        let boundary_seq = tail.first().map_or(0, |it| it.at.seq - 1);
        tail.sort_unstable_by_key(|it| it.at);
        let blocks = BlockSeries::new(connection, tag);
        Self {
            connection,
            tag,
            seqs: 0..i64::MAX,
            blocks,
            tail: Tail(tail),
            boundary_seq,
            has_old_rows,
        }
    }

    /// The part of the series with such a `seq`, or `None` if that is known to be empty. Its cells may
    /// count other samples too.
    pub(crate) fn restricted(mut self, seqs: Range<i64>) -> Result<Option<Self>> {
        self.tail.0.retain(|it| seqs.contains(&it.at.seq));
        let has_blocks = self.blocks.restrict(seqs.clone())?;
        Ok((has_blocks || self.has_old_rows || !self.tail.0.is_empty())
            .then_some(Self { seqs, ..self }))
    }

    fn with_source<T>(&self, read: impl FnOnce(&dyn SeriesSource) -> T) -> T {
        let merged = MergedSeries {
            earlier: &self.blocks,
            later: &self.tail,
            boundary_seq: self.boundary_seq,
        };
        let rest: &dyn SeriesSource = if self.tail.0.is_empty() {
            &self.blocks
        } else {
            &merged
        };
        if !self.has_old_rows {
            return read(rest);
        }
        read(&WithOldRows {
            connection: self.connection,
            tag: self.tag,
            seqs: self.seqs.clone(),
            rest,
        })
    }
}

impl SeriesSource for EmbeddedSeries<'_> {
    fn before(&self, time: i64) -> Result<Option<SampleRecord>> {
        self.with_source(|source| source.before(time))
    }

    fn samples(&self, after: Cursor, to: i64, limit: usize) -> Result<Vec<SampleRecord>> {
        self.with_source(|source| source.samples(after, to, limit))
    }

    fn cells(&self, level: usize, from: i64, to: i64) -> Result<Vec<RollupCell>> {
        self.with_source(|source| source.cells(level, from, to))
    }
}

impl SeriesSource for Tail {
    fn before(&self, time: i64) -> Result<Option<SampleRecord>> {
        let end = self.0.partition_point(|record| record.at.time < time);
        Ok(self.0[..end].last().cloned())
    }

    fn samples(&self, after: Cursor, to: i64, limit: usize) -> Result<Vec<SampleRecord>> {
        let start = self.0.partition_point(|record| record.at <= after);
        let within = self.0[start..].iter().take_while(|it| it.at.time <= to);
        Ok(within.take(limit).cloned().collect())
    }

    fn cells(&self, level: usize, from: i64, to: i64) -> Result<Vec<RollupCell>> {
        let mut cells = CellCollector::new(level);
        let (from, to) = cells.span(from, to);
        let onwards = self.0[self.0.partition_point(|it| it.at.time < from)..].iter();
        onwards
            .take_while(|it| it.at.time < to)
            .for_each(|it| cells.add(RollupCell::from_sample(it)));
        Ok(cells.finish())
    }
}
