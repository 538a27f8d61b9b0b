//! The table `blocks`, in which each row has consecutive samples of one tag.
//!
//! An *open* block is small, and quick to write. A row of them is merged into a *sealed* block, which
//! is compressed.
//!
//! Invariant: a tag's blocks do not overlap, in the order of time and then `seq`.

use rusqlite::{Connection, OptionalExtension, Params, Row, params};
use tagfrag_protocol::{Quality, Value};

use super::codec;
use super::rows::{NUMBER_WEIGHT, total_weight};
use crate::error::Result;
use crate::series::{Cursor, SampleRecord};

/// The start of a query for [`Block::from_row`].
pub(super) const SELECT_BLOCKS: &str =
    "SELECT id, tag_id, first_time, first_seq, last_time, last_seq,
    count, weight, open_blocks, open_weight FROM blocks";

/// A block without its data.
#[derive(Clone, Copy)]
pub(super) struct Block {
    pub id: i64,
    pub tag: i64,
    pub first: Cursor,
    pub last: Cursor,
    pub count: i64,
    pub weight: i64,
    pub open: OpenRun,
}

/// The open blocks that end with one block, as they were when it was written. It only decides when
/// they are sealed. A sealed block has none.
#[derive(Clone, Copy, Default)]
pub(super) struct OpenRun {
    pub blocks: i64,
    pub weight: i64,
}

impl OpenRun {
    pub(super) fn with(self, samples: &[SampleRecord]) -> Self {
        Self {
            blocks: self.blocks + 1,
            weight: self.weight + total_weight(samples),
        }
    }
}

impl Block {
    pub(super) fn from_row(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            id: row.get(0)?,
            tag: row.get(1)?,
            first: Cursor {
                time: row.get(2)?,
                seq: row.get(3)?,
            },
            last: Cursor {
                time: row.get(4)?,
                seq: row.get(5)?,
            },
            count: row.get(6)?,
            weight: row.get(7)?,
            open: OpenRun {
                blocks: row.get(8)?,
                weight: row.get(9)?,
            },
        })
    }

    fn find(connection: &Connection, clause: &str, values: impl Params) -> Result<Option<Self>> {
        let mut select = connection.prepare_cached(&[SELECT_BLOCKS, clause].concat())?;
        Ok(select.query_row(values, Self::from_row).optional()?)
    }

    pub(super) fn with_id(connection: &Connection, id: i64) -> Result<Self> {
        Ok(Self::find(connection, " WHERE id = ?1", [id])?
            .ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }

    /// The tag's last block that ends before `at`.
    pub(super) fn before(connection: &Connection, tag: i64, at: Cursor) -> Result<Option<Self>> {
        let clause = " WHERE tag_id = ?1 AND (last_time, last_seq) < (?2, ?3) ORDER BY last_time DESC, last_seq DESC LIMIT 1";
        Self::find(connection, clause, [tag, at.time, at.seq])
    }

    /// The tag's first block that does not end before `at`.
    pub(super) fn from(connection: &Connection, tag: i64, at: Cursor) -> Result<Option<Self>> {
        let clause = " WHERE tag_id = ?1 AND (last_time, last_seq) >= (?2, ?3) ORDER BY last_time, last_seq LIMIT 1";
        Self::find(connection, clause, [tag, at.time, at.seq])
    }

    pub(super) fn is_sealed(&self) -> bool {
        self.open.blocks == 0
    }

    fn decode<T>(
        &self,
        connection: &Connection,
        decode: fn(&[u8]) -> Option<T>,
    ) -> Result<Option<T>> {
        let mut select = connection.prepare_cached("SELECT data FROM blocks WHERE id = ?1")?;
        Ok(select.query_row([self.id], |row| {
            Ok(row.get_ref(0)?.as_blob().ok().and_then(decode))
        })?)
    }

    /// The samples, in order. A damaged block reads as a gap, so that it stops neither recording nor pruning.
    pub(super) fn samples(&self, connection: &Connection) -> Result<Vec<SampleRecord>> {
        let samples = self.decode(connection, codec::unpack)?;
        Ok(samples.unwrap_or_else(|| {
            tracing::error!(
                "{} samples in history.db are damaged, so they are shown as a gap. Check the disk, and restore a backup if you need them.",
                self.count
            );
            vec![SampleRecord { at: self.first, value: Value::Null, quality: Quality::BAD_STALE }]
        }))
    }

    /// The number and the weight of the samples with a `seq` in `after + 1..=to`.
    pub(super) fn measure(
        &self,
        connection: &Connection,
        (after, to): (i64, i64),
    ) -> Result<(i64, i64)> {
        let is_inside = |seq: i64| after < seq && seq <= to;
        if self.is_sealed()
            && self.weight == self.count * NUMBER_WEIGHT
            && let Some(seqs) = self.decode(connection, codec::unpack_seqs)?
        {
            let count = seqs.into_iter().filter(|&seq| is_inside(seq)).count() as i64;
            return Ok((count, count * NUMBER_WEIGHT));
        }
        let mut samples = self.samples(connection)?;
        samples.retain(|it| is_inside(it.at.seq));
        Ok((samples.len() as i64, total_weight(&samples)))
    }

    pub(super) fn delete(&self, connection: &Connection) -> Result<()> {
        connection
            .prepare_cached("DELETE FROM blocks WHERE id = ?1")?
            .execute([self.id])?;
        Ok(())
    }

    /// Stores `samples`, which are in order, unless there are none. With no `open` run, the block is sealed.
    pub(super) fn insert(
        connection: &Connection,
        tag: i64,
        samples: &[SampleRecord],
        open: OpenRun,
    ) -> Result<()> {
        let (Some(first), Some(last)) = (samples.first(), samples.last()) else {
            return Ok(());
        };
        let data = match open.blocks {
            0 => codec::pack_columns(samples),
            _ => codec::pack_rows(
                samples
                    .iter()
                    .map(|it| (it.at.seq, it.at.time, &it.value, it.quality)),
            ),
        };
        let seqs = || samples.iter().map(|it| it.at.seq);
        let mut insert = connection.prepare_cached(
            "INSERT INTO blocks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        )?;
        insert.execute(params![
            tag,
            first.at.time,
            first.at.seq,
            last.at.time,
            last.at.seq,
            seqs().min(),
            seqs().max(),
            samples.len() as i64,
            total_weight(samples),
            open.blocks,
            open.weight,
            data
        ])?;
        Ok(())
    }
}
