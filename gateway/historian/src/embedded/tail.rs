//! The table `tail`, which has the newest samples as they arrived: one row for each commit.
//!
//! Each tag's blocks are on pages of their own. In a plant with many tags, adding to them at each commit
//! would write a page for a sample that itself takes a few bytes. So samples wait here until each tag
//! has some dozens, and are then *filed* in blocks. Readers scan the tail.
//!
//! Invariant: every sample here has a higher `seq` than any in a block.

use std::collections::HashSet;

use rusqlite::{Connection, params};
use tagfrag_protocol::{Quality, Value};

use super::rows::{NUMBER_WEIGHT, weight};
use super::{Totals, codec, sealing};
use crate::error::Result;
use crate::series::SampleRecord;

/// A row is decoded as a whole, so a large commit gets several.
const MAX_ROW_SAMPLES: usize = 4096;
/// The tail is filed when it has this many samples for each tag, within these bounds. The upper one
/// limits both the time that filing takes and what a query must scan.
const SAMPLES_PER_TAG: i64 = 64;
const SAMPLE_BOUNDS: (i64, i64) = (1 << 16, 1 << 19);

/// A tag's id, a time, a value and a quality.
pub(super) type NewSample<'a> = (i64, i64, &'a Value, Quality);

/// The weight at which the tail is filed. Filing makes the store grow in a step, which must be small
/// compared with its limit of `max_bytes`.
pub(super) fn max_weight(tags: i64, max_bytes: i64) -> i64 {
    let samples = (tags * SAMPLES_PER_TAG).clamp(SAMPLE_BOUNDS.0, SAMPLE_BOUNDS.1);
    (samples * NUMBER_WEIGHT).min(max_bytes / 128)
}

fn insert_row(connection: &Connection, last_seq: i64, samples: &[NewSample]) -> Result<i64> {
    let weight: i64 = samples.iter().map(|it| weight(it.2)).sum();
    let data = codec::pack_rows(samples.iter().copied());
    let mut insert = connection.prepare_cached("INSERT INTO tail VALUES (?1, ?2, ?3, ?4)")?;
    insert.execute(params![last_seq, samples.len() as i64, weight, data])?;
    Ok(weight)
}

/// Stores samples, and gives each the next `seq`.
pub(super) fn append(
    connection: &Connection,
    totals: &mut Totals,
    samples: &[NewSample],
) -> Result<()> {
    for samples in samples.chunks(MAX_ROW_SAMPLES) {
        for &(.., value, _) in samples {
            totals.last_seq += 1;
            totals.count_row(1, totals.last_seq, weight(value));
        }
        totals.tail_weight += insert_row(connection, totals.last_seq, samples)?;
    }
    Ok(())
}

/// Visits the samples of each row that ends after the `seq` `after`, each with its tag's id. It stops
/// after a row for which `visit` has returned false.
pub(super) fn visit(
    connection: &Connection,
    after: i64,
    mut visit: impl FnMut(i64, SampleRecord) -> bool,
) -> Result<()> {
    let mut select = connection.prepare_cached(
        "SELECT last_seq, count, data FROM tail WHERE last_seq > ?1 ORDER BY last_seq",
    )?;
    let (mut rows, mut wants_more) = (select.query([after])?, true);
    while wants_more && let Some(row) = rows.next()? {
        let (last_seq, count): (i64, i64) = (row.get(0)?, row.get(1)?);
        let Some(samples) = row.get_ref(2)?.as_blob().ok().and_then(codec::unpack_rows) else {
            tracing::error!(
                "{count} new samples in history.db are damaged, and are lost. Check the disk."
            );
            continue;
        };
        for (mut sample, seq) in samples.zip(last_seq - count + 1..) {
            let tag = std::mem::replace(&mut sample.at.seq, seq);
            wants_more &= visit(tag, sample);
        }
    }
    Ok(())
}

/// The ids of the tags that have samples here.
pub(super) fn tags(connection: &Connection) -> Result<HashSet<i64>> {
    let mut tags = HashSet::new();
    visit(connection, 0, |tag, _| {
        tags.insert(tag);
        true
    })?;
    Ok(tags)
}

/// Moves the oldest `limit` samples into blocks. Returns the tags that are then due for sealing.
pub(super) fn file(connection: &Connection, totals: &mut Totals, limit: i64) -> Result<Vec<i64>> {
    let (mut samples, limit) = (Vec::new(), limit.min(2 * SAMPLE_BOUNDS.1) as usize);
    visit(connection, 0, |tag, sample| {
        samples.push((tag, sample));
        samples.len() < limit
    })?;
    let last_seq = samples
        .last()
        .filter(|_| samples.len() >= limit)
        .map_or(i64::MAX, |it| it.1.at.seq);
    connection
        .prepare_cached("DELETE FROM tail WHERE last_seq <= ?1")?
        .execute([last_seq])?;
    let rest = samples.split_off(limit.min(samples.len()));
    if !rest.is_empty() {
        let rest: Vec<_> = rest
            .iter()
            .map(|(tag, it)| (*tag, it.at.time, &it.value, it.quality))
            .collect();
        insert_row(connection, last_seq, &rest)?;
    }
    totals.tail_weight = stored_weight(connection)?;
    file_samples(connection, samples)
}

pub(super) fn file_all(connection: &Connection, totals: &mut Totals) -> Result<()> {
    while totals.tail_weight > 0 {
        file(connection, totals, i64::MAX)?;
    }
    Ok(())
}

/// Adds samples of any tags to their blocks. Returns the tags that are then due for sealing.
pub(super) fn file_samples(
    connection: &Connection,
    samples: Vec<(i64, SampleRecord)>,
) -> Result<Vec<i64>> {
    let mut by_tag = std::collections::HashMap::<_, Vec<_>>::new();
    samples
        .into_iter()
        .for_each(|(tag, sample)| by_tag.entry(tag).or_default().push(sample));
    let (mut by_tag, mut due) = (Vec::from_iter(by_tag), Vec::new());
    by_tag.sort_unstable_by_key(|it| it.0);
    for (tag, mut samples) in by_tag {
        samples.sort_unstable_by_key(|it| it.at);
        due.extend(sealing::add(connection, tag, &samples)?.then_some(tag));
    }
    Ok(due)
}

pub(super) fn stored_weight(connection: &Connection) -> rusqlite::Result<i64> {
    connection
        .prepare_cached("SELECT coalesce(sum(weight), 0) FROM tail")?
        .query_row([], |row| row.get(0))
}
