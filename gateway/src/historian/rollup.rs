//! Keeps a store's rollups in step with its samples.
//!
//! Invariant: at each commit, every cell is the summary of exactly the samples that the same store
//! holds in its span, and a span without samples has no cell.

use std::collections::BTreeSet;

use super::cell::{self, Cell, WIDTHS};
use super::error::Result;
use super::series::{Record, Source};

/// Names a cell. Lower levels sort first, since the higher are made from them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    pub level: usize,
    pub tag: i64,
    pub start: i64,
}

/// A store, inside a transaction that writes.
pub(super) trait Rollups {
    fn source(&self, tag: i64) -> impl Source;
    /// The cell of each key.
    fn load(&self, keys: &[Key]) -> Result<Vec<Option<Cell>>>;
    fn save(&self, cells: &[(Key, Cell)]) -> Result<()>;
    fn delete(&self, key: Key) -> Result<()>;
}

impl Key {
    fn holding(level: usize, tag: i64, time: i64) -> Self {
        let start = cell::floor(level, time);
        Self { level, tag, start }
    }
}

/// Accounts for samples, each with its tag's id, that have just been inserted.
pub(super) fn add<'a>(
    store: &impl Rollups,
    samples: impl Iterator<Item = (i64, &'a Record)>,
) -> Result<()> {
    let (keys, additions): (Vec<_>, Vec<_>) = summarise(samples).into_iter().unzip();
    if keys.is_empty() {
        return Ok(());
    }
    let (mut extended, mut disturbed) = (Vec::new(), BTreeSet::new());
    for ((&key, new), old) in keys.iter().zip(additions).zip(store.load(&keys)?) {
        match old {
            None => extended.push((key, new)),
            Some(old) if old.precedes(&new) => extended.push((key, old.then(new))),
            Some(_) => drop(disturbed.insert(key)),
        }
    }
    store.save(&extended)?;
    rebuild(store, disturbed)
}

/// Accounts for samples that were changed or removed, given by tag and time.
pub(super) fn repair(store: &impl Rollups, at: impl Iterator<Item = (i64, i64)>) -> Result<()> {
    let keys = |(tag, time)| (0..WIDTHS.len()).map(move |level| Key::holding(level, tag, time));
    rebuild(store, at.flat_map(keys).collect())
}

fn rebuild(store: &impl Rollups, keys: BTreeSet<Key>) -> Result<()> {
    for key in keys {
        match cell::rebuild(&store.source(key.tag), key.level, key.start)? {
            Some(cell) => store.save(&[(key, cell)])?,
            None => store.delete(key)?,
        }
    }
    Ok(())
}

/// The cells of every level that `samples` alone would make.
fn summarise<'a>(samples: impl Iterator<Item = (i64, &'a Record)>) -> Vec<(Key, Cell)> {
    let mut samples: Vec<_> = samples.collect();
    samples.sort_unstable_by_key(|&(tag, record)| (tag, record.at));
    let singles = samples.iter().map(|&(tag, record)| (tag, Cell::of(record)));
    let mut levels = vec![gather(0, singles)];
    for level in 1..WIDTHS.len() {
        let below = levels[level - 1].iter().map(|&(key, cell)| (key.tag, cell));
        levels.push(gather(level, below));
    }
    levels.concat()
}

fn gather(level: usize, parts: impl Iterator<Item = (i64, Cell)>) -> Vec<(Key, Cell)> {
    let mut cells: Vec<(Key, Cell)> = Vec::new();
    for (tag, part) in parts {
        let key = Key::holding(level, tag, part.first_time);
        match cells.last_mut() {
            Some((open, cell)) if *open == key => *cell = cell.then(part),
            _ => cells.push((key, part)),
        }
    }
    cells
}
