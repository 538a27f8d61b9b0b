//! Puts a tag's samples into its blocks, seals those, and takes samples out again.

use rusqlite::Connection;
use tagfrag_protocol::{Quality, Value};

use super::blocks::{Block, OpenRun};
use super::rollups;
use super::rows::{NUMBER_WEIGHT, total_weight, weight};
use crate::error::Result;
use crate::series::{Cursor, SampleRecord};

/// A sealed block has at least this weight, and less than twice as much. A larger one would compress
/// little better, and every query would decode more than it needs.
const BLOCK_WEIGHT: i64 = 1024 * NUMBER_WEIGHT;
/// A slow tag's block is sealed at this weight, to save it from being merged again and again.
const LEAST_SEALED_WEIGHT: i64 = BLOCK_WEIGHT / 4;
/// So many open blocks are merged, however light they are.
const MAX_OPEN_BLOCKS: i64 = 32;
/// Sealing this many tags keeps the writer busy for about a hundredth of a second.
pub(super) const TAGS_PER_GROUP: i64 = 64;

/// Tags that are sampled alike would all be due at the same moment, so each group of them waits a little
/// differently. A group's open blocks share their pages, which are then freed together.
fn is_due(tag: i64, open: OpenRun) -> bool {
    let wait = BLOCK_WEIGHT * (tag / TAGS_PER_GROUP % 16) / 32;
    open.weight >= BLOCK_WEIGHT + wait || open.blocks >= MAX_OPEN_BLOCKS
}

/// Adds samples that are in order. Returns whether the tag's newest blocks are due for [`seal`].
pub(super) fn add(connection: &Connection, tag: i64, mut samples: &[SampleRecord]) -> Result<bool> {
    while let Some(first) = samples.first() {
        let newest = Block::before(connection, tag, Cursor::END)?;
        if newest.is_none_or(|it| it.last < first.at) {
            let open = newest
                .map_or(OpenRun::default(), |it| it.open)
                .with(samples);
            // If sealing has fallen behind, it can wait no longer.
            if total_weight(samples) >= BLOCK_WEIGHT
                || open.weight >= 4 * BLOCK_WEIGHT
                || open.blocks >= 2 * MAX_OPEN_BLOCKS
            {
                return merge(connection, tag, samples.to_vec(), 0).map(|()| false);
            }
            Block::insert(connection, tag, samples, open)?;
            return Ok(is_due(tag, open));
        }
        samples = &samples[add_late(connection, tag, samples)?..];
    }
    Ok(false)
}

/// Adds those of the first samples that belong in one block, or between two. Returns their number.
fn add_late(connection: &Connection, tag: i64, samples: &[SampleRecord]) -> Result<usize> {
    let first = samples[0].at;
    let next = Block::from(connection, tag, first)?;
    if let Some(block) = next.filter(|it| it.first <= first) {
        let count = samples.partition_point(|it| it.at <= block.last);
        let mut merged = block.samples(connection)?;
        merged.extend_from_slice(&samples[..count]);
        merged.sort_by_key(|it| it.at);
        block.delete(connection)?;
        merge(connection, tag, merged, 0)?;
        return Ok(count);
    }
    let late = &samples[..samples.partition_point(|it| next.is_none_or(|next| it.at < next.first))];
    let open = Block::before(connection, tag, first)?
        .map_or(OpenRun::default(), |it| it.open)
        .with(late);
    if is_due(tag, open) {
        merge(connection, tag, late.to_vec(), 0)?;
    } else {
        Block::insert(connection, tag, late, open)?;
        rollups::refresh(
            connection,
            tag,
            (first.time, late[late.len() - 1].at.time),
            &[],
        )?;
    }
    Ok(late.len())
}

/// Merges the tag's newest open blocks. With `only_to_compress`, it leaves those that would stay open.
pub(super) fn seal(connection: &Connection, tag: i64, only_to_compress: bool) -> Result<()> {
    merge(
        connection,
        tag,
        Vec::new(),
        if only_to_compress {
            LEAST_SEALED_WEIGHT
        } else {
            1
        },
    )
}

/// Stores `new` together with the open blocks just before it, or the tag's newest ones if it is empty.
fn merge(
    connection: &Connection,
    tag: i64,
    new: Vec<SampleRecord>,
    least_weight: i64,
) -> Result<()> {
    let mut before = Block::before(connection, tag, new.first().map_or(Cursor::END, |it| it.at))?;
    if before.map_or(0, |it| it.open.weight) < least_weight {
        return Ok(());
    }
    let mut parts = vec![new];
    while let Some(block) = before.filter(|it| !it.is_sealed()) {
        parts.push(block.samples(connection)?);
        block.delete(connection)?;
        before = Block::before(connection, tag, block.first)?;
    }
    let samples: Vec<_> = parts.into_iter().rev().flatten().collect();
    let (Some(first), Some(last)) = (samples.first(), samples.last()) else {
        return Ok(());
    };
    let span = (before.map_or(first.at, |it| it.last).time, last.at.time);
    let (mut rest, mut rest_weight) = (&samples[..], total_weight(&samples));
    while rest_weight >= 2 * BLOCK_WEIGHT && rest.len() > 1 {
        let (mut count, wanted) = (0, rest_weight - BLOCK_WEIGHT);
        while rest_weight > wanted {
            rest_weight -= weight(&rest[count].value);
            count += 1;
        }
        Block::insert(connection, tag, &rest[..count], OpenRun::default())?;
        rest = &rest[count..];
    }
    insert_alone(connection, tag, rest)?;
    rollups::refresh(connection, tag, span, &samples)
}

/// Stores a block that is sealed if that is worthwhile.
fn insert_alone(connection: &Connection, tag: i64, samples: &[SampleRecord]) -> Result<()> {
    let open = Some(OpenRun::default().with(samples)).filter(|it| it.weight < LEAST_SEALED_WEIGHT);
    Block::insert(connection, tag, samples, open.unwrap_or_default())
}

/// Removes stored samples, which are in order. The one at `gap` becomes a gap instead. `next` is a
/// later sample that stays, and saves decoding a block that keeps only that one.
pub(super) fn remove(
    connection: &Connection,
    tag: i64,
    mut samples: &[SampleRecord],
    next: Option<&SampleRecord>,
    gap: Option<Cursor>,
) -> Result<()> {
    while let Some(first) = samples.first()
        && let Some(block) = Block::from(connection, tag, first.at)?
    {
        let removed;
        (removed, samples) = samples.split_at(samples.partition_point(|it| it.at <= block.last));
        let known = next.filter(|it| it.at == block.last);
        let kept = if gap.is_none() && block.count == (removed.len() + known.iter().len()) as i64 {
            Vec::from_iter(known.cloned())
        } else {
            remaining_samples(block.samples(connection)?, removed, gap)
        };
        block.delete(connection)?;
        insert_alone(connection, tag, &kept)?;
        let span = (first.at.time, removed[removed.len() - 1].at.time);
        rollups::delete(connection, tag, span)?;
    }
    Ok(())
}

/// A block's `samples` less those in `removed`, of which the one at `gap` becomes a gap.
fn remaining_samples(
    samples: Vec<SampleRecord>,
    removed: &[SampleRecord],
    gap: Option<Cursor>,
) -> Vec<SampleRecord> {
    let (mut kept, mut due) = (Vec::new(), removed.iter().map(|it| it.at).peekable());
    for sample in samples {
        if due.next_if_eq(&sample.at).is_none() {
            kept.push(sample);
        } else if gap == Some(sample.at) {
            kept.push(SampleRecord {
                value: Value::Null,
                quality: Quality::BAD_STALE,
                ..sample
            });
        }
    }
    kept
}
