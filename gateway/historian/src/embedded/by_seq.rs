//! Reads samples in their order of arrival, wherever they are stored. Forwarding needs that order.

use rusqlite::Connection;

use super::blocks::Block;
use super::rows::weight;
use super::{old_rows, tail};
use crate::error::Result;
use crate::series::{Cursor, SampleRecord};

/// A read stops once its samples have this weight.
const MAX_WEIGHT: i64 = 8 << 20;

/// The id and the range of `seq` of each block that may have a sample in `after + 1..=to`, by their highest.
fn overlapping(connection: &Connection, (after, to): (i64, i64)) -> Result<Vec<(i64, i64, i64)>> {
    let mut select = connection.prepare_cached("SELECT id, min_seq, max_seq FROM blocks WHERE max_seq > ?1 AND min_seq <= ?2 ORDER BY max_seq")?;
    let blocks = select.query_map([after, to], |row| row.try_into())?;
    Ok(blocks.collect::<Result<_, _>>()?)
}

/// Keeps the first of the samples that it is given in any order.
struct Earliest {
    samples: Vec<(i64, SampleRecord)>,
    weight: i64,
    after: i64,
    /// Later samples are not wanted, or have no room.
    to: i64,
    limit: usize,
}

impl Earliest {
    /// Returns whether a sample with a higher `seq` may still be wanted.
    fn add(&mut self, tag: i64, sample: SampleRecord) -> bool {
        let seq = sample.at.seq;
        if self.after < seq && seq <= self.to {
            self.weight += weight(&sample.value);
            self.samples.push((tag, sample));
            if self.samples.len() / 2 > self.limit || self.weight > 2 * MAX_WEIGHT {
                self.cut();
            }
        }
        seq < self.to
    }

    fn cut(&mut self) {
        self.samples.sort_unstable_by_key(|it| it.1.at.seq);
        let mut count = 0;
        self.weight = 0;
        while count < self.samples.len().min(self.limit) && self.weight < MAX_WEIGHT {
            self.weight += weight(&self.samples[count].1.value);
            count += 1;
        }
        if count < self.samples.len() {
            self.samples.truncate(count);
            self.to = self.samples[count - 1].1.at.seq;
        }
    }
}

/// The first samples with a `seq` in `after + 1..=to`, each with its tag's id. Also returns the `seq` up to
/// which they are all that there is.
pub(super) fn first(
    connection: &Connection,
    (after, to): (i64, i64),
    limit: usize,
) -> Result<(Vec<(i64, SampleRecord)>, i64)> {
    let mut found = Earliest {
        samples: Vec::new(),
        weight: 0,
        after,
        to,
        limit,
    };
    old_rows::visit(connection, after, |tag, sample, _| found.add(tag, sample))?;
    let mut blocks = overlapping(connection, (after, found.to))?;
    blocks.sort_unstable_by_key(|&(_, min_seq, _)| min_seq);
    for (id, min_seq, _) in blocks {
        if min_seq > found.to {
            break;
        }
        let block = Block::with_id(connection, id)?;
        block
            .samples(connection)?
            .into_iter()
            .for_each(|sample| _ = found.add(block.tag, sample));
    }
    tail::visit(connection, after, |tag, sample| found.add(tag, sample))?;
    found.cut();
    Ok((found.samples, found.to))
}

/// The positions of the last `limit` samples and events with a `seq` in `after + 1..=to`, newest first.
pub(super) fn last_positions(
    connection: &Connection,
    (after, to): (i64, i64),
    limit: usize,
) -> Result<Vec<Cursor>> {
    let mut select = connection.prepare(
        "SELECT time, seq FROM samples WHERE seq > ?1 AND seq <= ?2 UNION ALL
         SELECT time, seq FROM journal WHERE seq > ?1 AND seq <= ?2 ORDER BY seq DESC LIMIT ?3",
    )?;
    let rows = select.query_map([after, to, limit as i64], |row| {
        Ok(Cursor {
            time: row.get(0)?,
            seq: row.get(1)?,
        })
    })?;
    let mut found: Vec<_> = rows.collect::<Result<_, _>>()?;
    tail::visit(connection, after, |_, sample| {
        found.push(sample.at);
        sample.at.seq < to
    })?;
    let mut blocks = overlapping(connection, (after, to))?;
    loop {
        found.retain(|at| after < at.seq && at.seq <= to);
        found.sort_by_key(|at| -at.seq);
        found.truncate(limit);
        match blocks.pop() {
            Some((id, _, max_seq)) if found.get(limit - 1).is_none_or(|at| at.seq < max_seq) => {
                found.extend(
                    Block::with_id(connection, id)?
                        .samples(connection)?
                        .iter()
                        .map(|it| it.at),
                );
            }
            _ => return Ok(found),
        }
    }
}

/// The number and the weight of the samples and events with a `seq` in `after + 1..=to`.
pub(super) fn measure(connection: &Connection, (after, to): (i64, i64)) -> Result<(i64, i64)> {
    let mut rows = connection.prepare_cached(
        "SELECT count(*), coalesce(sum(weight), 0) FROM (
             SELECT weight FROM samples WHERE seq > ?1 AND seq <= ?2 UNION ALL
             SELECT weight FROM journal WHERE seq > ?1 AND seq <= ?2
         )",
    )?;
    let mut sums: (i64, i64) = rows.query_row([after, to], |row| row.try_into())?;
    for (id, min_seq, max_seq) in overlapping(connection, (after, to))? {
        let block = Block::with_id(connection, id)?;
        let (count, weight) = if after < min_seq && max_seq <= to {
            (block.count, block.weight)
        } else {
            block.measure(connection, (after, to))?
        };
        sums = (sums.0 + count, sums.1 + weight);
    }
    tail::visit(connection, after, |_, sample| {
        if after < sample.at.seq && sample.at.seq <= to {
            sums = (sums.0 + 1, sums.1 + weight(&sample.value));
        }
        sample.at.seq < to
    })?;
    Ok(sums)
}
