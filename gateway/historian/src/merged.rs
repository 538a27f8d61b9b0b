//! Reads two parts of a series as one: the remote database's rows and the backlog, or the embedded
//! store's blocks and its tail.
//!
//! Invariant: one `seq` separates the parts. It is read in the same snapshot as the earlier part's
//! rows, so each sample is in exactly one part.

use std::collections::BTreeMap;

use super::cell::{RollupCell, cell_start};
use super::error::Result;
use super::series::{Cursor, SampleRecord};
use super::source::{self, SeriesSource};

pub(super) struct MergedSeries<'a> {
    pub earlier: &'a dyn SeriesSource,
    /// The samples after `boundary_seq`. This part's cells may also count earlier samples, and such
    /// cells are recomputed.
    pub later: &'a dyn SeriesSource,
    pub boundary_seq: i64,
}

impl SeriesSource for MergedSeries<'_> {
    fn before(&self, time: i64) -> Result<Option<SampleRecord>> {
        let merged = [self.earlier.before(time)?, self.later.before(time)?];
        Ok(merged.into_iter().flatten().max_by_key(|record| record.at))
    }

    fn samples(&self, after: Cursor, to: i64, limit: usize) -> Result<Vec<SampleRecord>> {
        let mut merged = self.earlier.samples(after, to, limit)?;
        merged.extend(self.later.samples(after, to, limit)?);
        merged.sort_by_key(|record| record.at);
        merged.truncate(limit);
        Ok(merged)
    }

    fn cells(&self, level: usize, from: i64, to: i64) -> Result<Vec<RollupCell>> {
        let keyed = |cell: RollupCell| (cell_start(level, cell.first_time), cell);
        let earlier = self.earlier.cells(level, from, to)?.into_iter();
        let mut cells: BTreeMap<_, _> = earlier.map(keyed).collect();
        for (start, later) in self.later.cells(level, from, to)?.into_iter().map(keyed) {
            let is_all_later = later.min_seq > self.boundary_seq;
            let merged = match cells.get(&start) {
                None if is_all_later => Some(later),
                Some(earlier) if is_all_later && earlier.precedes(&later) => {
                    Some(earlier.append(later))
                }
                _ => source::rebuild_cell(self, level, start)?,
            };
            cells.extend(merged.map(|cell| (start, cell)));
        }
        Ok(cells.into_values().collect())
    }
}
