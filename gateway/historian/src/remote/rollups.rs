//! Works out the remote database's rollups from the samples that are forwarded.
//!
//! The cell of each level that has a tag's newest sample is *open*. It is kept here, and is stored once,
//! when a later sample closes it. So samples that come in order make the database read and update nothing.
//!
//! Invariant: the database has no open cell of a tag that is known here.

use std::collections::{BTreeSet, HashMap};
use std::mem::take;

use super::PostgresConnection;
use super::cells::{PlacedCell, Span};
use super::read::cursor;
use crate::cell::{CELL_WIDTHS, RollupCell, cell_start};
use crate::error::Result;
use crate::series::{Cursor, SampleRecord};

const LEVELS: usize = CELL_WIDTHS.len();
/// A cell with fewer samples is about as quick to compute as to read. So a tag that changes once a second
/// has one cell for nine samples.
const LEAST_STORED_COUNT: i64 = 4;
/// This bounds the size and the duration of a statement.
const STALE_CELLS_PER_STATEMENT: usize = 2000;

/// One tag's open cells.
#[derive(Default)]
pub(super) struct OpenCells {
    newest: Option<Cursor>,
    /// Above the lowest level, each has only the closed cells of the level below.
    cells: [Option<RollupCell>; LEVELS],
    /// Whether each differs from the database's samples, so that it must be computed from those.
    is_stale: [bool; LEVELS],
}

/// What the current transaction has yet to write.
#[derive(Default)]
struct Changes {
    closed: Vec<PlacedCell>,
    /// For each level, the tag and the start of each closed cell that must be computed again.
    stale: [BTreeSet<(i64, i64)>; LEVELS],
}

/// It must be dropped if a transaction that has added samples is not committed.
#[derive(Default)]
pub(crate) struct Rollups {
    tags: HashMap<i64, OpenCells>,
    changes: Changes,
}

impl OpenCells {
    fn add(&mut self, tag: i64, sample: &SampleRecord, changes: &mut Changes) {
        let newest = self.newest.unwrap_or(sample.at);
        let starts = |level| [newest, sample.at].map(|it| cell_start(level, it.time));
        if sample.at < newest {
            for level in 0..LEVELS {
                match starts(level) {
                    [open, own] if open == own => self.is_stale[level] = true,
                    [_, own] => _ = changes.stale[level].insert((tag, own)),
                }
            }
            return;
        }
        for (level, [start, _]) in (0..LEVELS)
            .map(|it| (it, starts(it)))
            .take_while(|(_, [open, own])| open != own)
        {
            let closed = self.cells[level].take();
            if take(&mut self.is_stale[level]) {
                changes.stale[level].insert((tag, start));
            } else if let Some(cell) = closed {
                changes
                    .closed
                    .extend((cell.count >= LEAST_STORED_COUNT).then_some((level, tag, cell)));
                self.extend(level + 1, cell);
            }
        }
        self.extend(0, RollupCell::from_sample(sample));
        self.newest = Some(sample.at);
    }

    fn extend(&mut self, level: usize, part: RollupCell) {
        if let Some(cell) = self.cells.get_mut(level) {
            *cell = Some(cell.map_or(part, |it| it.append(part)));
        }
    }
}

impl Rollups {
    /// The number of cells that are waiting for [`write`](Self::write).
    pub(super) fn pending(&self) -> usize {
        self.changes.closed.len() + self.changes.stale.iter().map(BTreeSet::len).sum::<usize>()
    }

    /// Finds the newest sample of each of these tags that is not known yet, and deletes its open cells,
    /// which release 0.1.0 stored. It must come before the tags' new samples are inserted.
    pub(super) fn open_new_tags(
        &self,
        connection: &PostgresConnection,
        tags: impl Iterator<Item = i64>,
    ) -> Result<HashMap<i64, OpenCells>> {
        let tags = Vec::from_iter(tags.filter(|it| !self.tags.contains_key(it)));
        let mut opened: HashMap<_, _> = tags.iter().map(|&it| (it, OpenCells::default())).collect();
        if tags.is_empty() {
            return Ok(opened);
        }
        let select = "SELECT time, seq, id FROM unnest($1::int8[]) AS given (id),
            LATERAL (SELECT time, seq FROM tagfrag.samples WHERE tag_id = id ORDER BY time DESC, seq DESC LIMIT 1) AS newest";
        for row in connection.query(select, &[&tags])? {
            let cells = OpenCells {
                newest: Some(cursor(&row)?),
                is_stale: [true; LEVELS],
                ..OpenCells::default()
            };
            opened.insert(row.try_get(2)?, cells);
        }
        let span = |(&tag, cells): (&i64, &OpenCells)| Span {
            tag,
            from: cells.newest.map_or(i64::MIN, |it| it.time),
            to: i64::MAX,
        };
        connection.delete_cells(0..LEVELS, &Vec::from_iter(opened.iter().map(span)))?;
        Ok(opened)
    }

    /// Adds samples that have been inserted, in order of tag and time.
    pub(super) fn add(
        &mut self,
        opened: HashMap<i64, OpenCells>,
        samples: &[(i64, &SampleRecord)],
    ) {
        self.tags.extend(opened);
        for samples in samples.chunk_by(|a, b| a.0 == b.0) {
            let cells = self.tags.entry(samples[0].0).or_default();
            samples
                .iter()
                .for_each(|&(tag, sample)| cells.add(tag, sample, &mut self.changes));
        }
    }

    /// Stores the cells that have closed, and those that late samples have changed.
    pub(super) fn write(&mut self, connection: &PostgresConnection) -> Result<()> {
        let Changes { mut closed, stale } = take(&mut self.changes);
        closed.sort_by_key(|&(level, tag, _)| (tag, level));
        connection.insert_cells(&closed)?;
        for (level, stale) in stale.into_iter().enumerate() {
            let span = |(tag, from)| Span {
                tag,
                from,
                to: from + CELL_WIDTHS[level],
            };
            for spans in
                Vec::from_iter(stale.into_iter().map(span)).chunks(STALE_CELLS_PER_STATEMENT)
            {
                connection.delete_cells([level].into_iter(), spans)?;
                let cells = connection.read_cells(level, spans.to_vec())?.into_iter();
                let cells = cells.filter(|it| it.1.count >= LEAST_STORED_COUNT);
                connection
                    .insert_cells(&Vec::from_iter(cells.map(|(tag, cell)| (level, tag, cell))))?;
            }
        }
        Ok(())
    }

    /// Drops the cells from which samples in `span` have been removed. This may be rolled back.
    pub(super) fn remove(&mut self, connection: &PostgresConnection, span: Span) -> Result<()> {
        if let Some(cells) = self.tags.get_mut(&span.tag)
            && let Some(newest) = cells.newest
        {
            (0..LEVELS).for_each(|it| cells.is_stale[it] |= cell_start(it, newest.time) < span.to);
        }
        connection.delete_cells(0..LEVELS, &[span])
    }

    pub(super) fn forget(&mut self, tag: i64) {
        self.tags.remove(&tag);
    }
}
