//! Reads a tag's series from its blocks and its rollups.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use rusqlite::Connection;

use super::blocks::{Block, SELECT_BLOCKS};
use super::rollups;
use crate::cell::{CELL_WIDTHS, CellCollector, RollupCell, cell_start};
use crate::error::Result;
use crate::series::{Cursor, MAX_TIME, SampleRecord};
use crate::source::SeriesSource;

/// Reads go back and forth between neighbouring blocks.
const DECODED_BLOCKS: usize = 4;

/// The part of one tag's series that is in blocks. It must not outlive a change to them.
pub(super) struct BlockSeries<'a> {
    connection: &'a Connection,
    tag: i64,
    /// Only samples with such a `seq` are read, and only the cells that may hold one.
    seqs: Range<i64>,
    /// No such sample is earlier, which saves searching through the older blocks.
    earliest: i64,
    known: &'a [SampleRecord],
    decoded: RefCell<VecDeque<(i64, Rc<Vec<SampleRecord>>)>>,
}

impl<'a> BlockSeries<'a> {
    pub(super) fn new(connection: &'a Connection, tag: i64) -> Self {
        Self {
            connection,
            tag,
            seqs: 0..i64::MAX,
            earliest: -MAX_TIME,
            known: &[],
            decoded: RefCell::default(),
        }
    }

    /// Takes the samples of some whole blocks, which then need no decoding.
    pub(super) fn knowing(self, known: &'a [SampleRecord]) -> Self {
        Self { known, ..self }
    }

    /// Restricts the series to samples with such a `seq`. Returns whether there may be any.
    pub(super) fn restrict(&mut self, seqs: Range<i64>) -> Result<bool> {
        if seqs.start > 0 {
            let mut first = self.connection.prepare_cached(
                "SELECT min(first_time) FROM blocks INDEXED BY blocks_by_seq WHERE max_seq >= ?1 AND tag_id = ?2",
            )?;
            let earliest: Option<i64> =
                first.query_row([seqs.start, self.tag], |row| row.get(0))?;
            self.earliest = earliest.unwrap_or(MAX_TIME + 1);
        }
        self.seqs = seqs;
        Ok(self.earliest <= MAX_TIME)
    }

    fn with_samples<T>(&self, block: &Block, read: impl FnOnce(&[SampleRecord]) -> T) -> Result<T> {
        if let Ok(start) = self.known.binary_search_by_key(&block.first, |it| it.at) {
            return Ok(read(
                &self.known[start..self.known.partition_point(|it| it.at <= block.last)],
            ));
        }
        let mut decoded = self.decoded.borrow_mut();
        let samples = match decoded.iter().find(|it| it.0 == block.id) {
            Some((_, samples)) => samples.clone(),
            None => {
                decoded.truncate(DECODED_BLOCKS - 1);
                decoded.push_front((block.id, block.samples(self.connection)?.into()));
                decoded[0].1.clone()
            }
        };
        drop(decoded);
        Ok(read(&samples))
    }

    /// Visits the samples after `after` up to the time `to`, for as long as `visit` returns true.
    fn visit_samples(
        &self,
        after: Cursor,
        to: i64,
        mut visit: impl FnMut(&SampleRecord) -> bool,
    ) -> Result<()> {
        let after = after.max(Cursor::start_of(self.earliest));
        let mut select = self.connection.prepare_cached(&format!(
            "{SELECT_BLOCKS} WHERE tag_id = ?1 AND (last_time, last_seq) > (?2, ?3)
             AND (+max_seq >= ?4 OR first_time > ?5) ORDER BY last_time, last_seq"
        ))?;
        for block in select.query_map(
            [self.tag, after.time, after.seq, self.seqs.start, to],
            Block::from_row,
        )? {
            let block = block?;
            let visit_block = |samples: &[SampleRecord]| {
                let onwards = samples[samples.partition_point(|it| it.at <= after)..].iter();
                onwards
                    .take_while(|it| it.at.time <= to)
                    .filter(|it| self.seqs.contains(&it.at.seq))
                    .all(&mut visit)
            };
            if block.first.time > to
                || !self.with_samples(&block, visit_block)?
                || block.last.time > to
            {
                break;
            }
        }
        Ok(())
    }

    /// Collects `from..to` from the widest stored cells among the lowest `levels`, and from samples between those.
    fn collect(
        &self,
        levels: usize,
        (mut from, to): (i64, i64),
        cells: &mut CellCollector,
    ) -> Result<()> {
        if from >= to {
            return Ok(());
        }
        let Some(level) = levels.checked_sub(1) else {
            return self.visit_samples(Cursor::start_of(from), to - 1, |sample| {
                cells.add(RollupCell::from_sample(sample));
                true
            });
        };
        for cell in rollups::stored(self.connection, self.tag, level, (from, to))? {
            let start = cell_start(level, cell.first_time);
            self.collect(level, (from, start), cells)?;
            if cell.max_seq >= self.seqs.start {
                cells.add(cell);
            }
            from = start + CELL_WIDTHS[level];
        }
        self.collect(level, (from, to), cells)
    }
}

impl SeriesSource for BlockSeries<'_> {
    fn before(&self, time: i64) -> Result<Option<SampleRecord>> {
        let is_wanted = |it: &&SampleRecord| it.at.time < time && self.seqs.contains(&it.at.seq);
        let last_in = |block: &Block| {
            self.with_samples(block, |samples| samples.iter().rfind(is_wanted).cloned())
        };
        if let Some(block) = Block::from(self.connection, self.tag, Cursor::start_of(time))?
            && block.first.time < time
            && let Some(found) = last_in(&block)?
        {
            return Ok(Some(found));
        }
        let mut select = self.connection.prepare_cached(&format!(
            "{SELECT_BLOCKS} WHERE tag_id = ?1 AND last_time >= ?2 AND last_time < ?3
             AND +max_seq >= ?4 AND min_seq < ?5 ORDER BY last_time DESC, last_seq DESC"
        ))?;
        for block in select.query_map(
            [
                self.tag,
                self.earliest,
                time,
                self.seqs.start,
                self.seqs.end,
            ],
            Block::from_row,
        )? {
            if let Some(found) = last_in(&block?)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    fn samples(&self, after: Cursor, to: i64, limit: usize) -> Result<Vec<SampleRecord>> {
        let mut samples = Vec::new();
        self.visit_samples(after, to, |sample| {
            samples.push(sample.clone());
            samples.len() < limit
        })?;
        Ok(samples)
    }

    fn cells(&self, level: usize, from: i64, to: i64) -> Result<Vec<RollupCell>> {
        let mut cells = CellCollector::new(level);
        let (from, to) = cells.span(from, to);
        self.collect(
            level + 1,
            (from.max(cell_start(level, self.earliest)), to),
            &mut cells,
        )?;
        Ok(cells.finish())
    }
}
