//! The summary of consecutive samples. Rollups store these cells, and buckets are computed from
//! them.
//!
//! Invariant: a cell describes only the time from its first sample to its last. It never depends on
//! its neighbours, so a late sample changes only one cell of each level.

use super::series::{Cursor, SampleRecord};

/// The width of each rollup level's cells, in milliseconds. Each width divides the next.
pub(super) const CELL_WIDTHS: [i64; 5] = [1000, 10_000, 100_000, 1_000_000, 10_000_000];

/// Statistics of consecutive samples of one tag. The fields are the columns of the `rollups` table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct RollupCell {
    pub first_time: i64,
    pub last_time: i64,
    pub count: i64,
    pub min_seq: i64,
    pub max_seq: i64,
    pub average: TimeWeightedMean,
    pub min: Option<f64>,
    pub max: Option<f64>,
    /// The value of the last sample, if it is a number with good quality.
    pub last: Option<f64>,
}

/// A time-weighted mean and its weight. The mean is stored because a sum of value times duration
/// could overflow.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct TimeWeightedMean {
    pub mean: f64,
    /// The milliseconds during which the value was a number with good quality.
    pub good_millis: i64,
}

impl TimeWeightedMean {
    pub(super) fn add(&mut self, value: Option<f64>, time: i64) {
        if let Some(value) = value.filter(|_| time > 0) {
            let total = (self.good_millis + time) as f64;
            let mean =
                self.mean * (self.good_millis as f64 / total) + value * (time as f64 / total);
            self.mean = mean.clamp(self.mean.min(value), self.mean.max(value));
            self.good_millis += time;
        }
    }
}

impl RollupCell {
    pub(super) fn from_sample(record: &SampleRecord) -> Self {
        let (Cursor { time, seq }, number) = (record.at, record.number());
        Self {
            first_time: time,
            last_time: time,
            count: 1,
            min_seq: seq,
            max_seq: seq,
            average: TimeWeightedMean::default(),
            min: number,
            max: number,
            last: number,
        }
    }

    /// Whether every sample of this cell is certain to sort before every sample of `other`.
    pub(super) fn precedes(&self, other: &Self) -> bool {
        (self.last_time, self.max_seq) < (other.first_time, other.min_seq)
    }

    /// Combines this cell with `next`, whose samples all come later.
    pub(super) fn append(mut self, next: Self) -> Self {
        let average = &mut self.average;
        average.add(self.last, next.first_time - self.last_time);
        average.add(Some(next.average.mean), next.average.good_millis);
        Self {
            last_time: next.last_time,
            count: self.count + next.count,
            min_seq: self.min_seq.min(next.min_seq),
            max_seq: self.max_seq.max(next.max_seq),
            min: merge_optional(self.min, next.min, f64::min),
            max: merge_optional(self.max, next.max, f64::max),
            last: next.last,
            ..self
        }
    }
}

/// Combines samples or narrower cells, which come in order, into the cells of one level.
pub(super) struct CellCollector {
    level: usize,
    cells: Vec<RollupCell>,
    /// Where the last cell's span ends.
    end: i64,
}

impl CellCollector {
    pub(super) fn new(level: usize) -> Self {
        Self {
            level,
            cells: Vec::new(),
            end: i64::MIN,
        }
    }

    /// The times that the cells cover which start in `from..to`.
    pub(super) fn span(&self, from: i64, to: i64) -> (i64, i64) {
        [from, to]
            .map(|time| cell_start(self.level, time + CELL_WIDTHS[self.level] - 1))
            .into()
    }

    pub(super) fn add(&mut self, part: RollupCell) {
        match self.cells.last_mut() {
            Some(cell) if part.first_time < self.end => *cell = cell.append(part),
            _ => {
                self.end = cell_start(self.level, part.first_time) + CELL_WIDTHS[self.level];
                self.cells.push(part);
            }
        }
    }

    pub(super) fn finish(self) -> Vec<RollupCell> {
        self.cells
    }
}

/// Combines two optional numbers with `pick`. If only one is present, that one is the result.
pub(super) fn merge_optional(
    a: Option<f64>,
    b: Option<f64>,
    pick: fn(f64, f64) -> f64,
) -> Option<f64> {
    a.into_iter().chain(b).reduce(pick)
}

/// The start of the cell of `level` that contains `time`.
pub(super) fn cell_start(level: usize, time: i64) -> i64 {
    time - time.rem_euclid(CELL_WIDTHS[level])
}
