//! Retention in the remote database.
//!
//! Invariant: it deletes rows and never drops chunks, which also hold other gateways' rows, tags
//! with a longer retention, and the sample in force at each tag's cutoff.

use std::sync::Arc;

use super::read::cursor;
use super::time::Time;
use super::{Link, Stored};
use crate::historian::cell::{WIDTHS, floor};
use crate::historian::error::Result;
use crate::historian::retention::{Cutoffs, STEP};
use crate::historian::rollup;
use crate::historian::series::{Cursor, Source};

/// One round of retention.
pub(in crate::historian) struct Expiry {
    cutoffs: Arc<Cutoffs>,
    /// The id and the cutoff of each tag that is still to do, once they have been looked up.
    tags: Option<Vec<(i64, i64)>>,
}

impl Expiry {
    pub(in crate::historian) fn new(cutoffs: Arc<Cutoffs>) -> Self {
        Self {
            cutoffs,
            tags: None,
        }
    }

    /// Takes one step in the caller's transaction, and says whether there is more.
    pub(in crate::historian) fn step(&mut self, link: &Link) -> Result<bool> {
        let tags = match &mut self.tags {
            Some(tags) => tags,
            None => self.tags.insert(due(link, &self.cutoffs)?),
        };
        if let Some(&(tag, cutoff)) = tags.last() {
            if !expire_tag(link, tag, cutoff)? {
                tags.pop();
            }
            return Ok(true);
        }
        let delete = "DELETE FROM tagfrag.events WHERE ctid = ANY (ARRAY (
                          SELECT ctid FROM tagfrag.events
                          WHERE gateway = $1 AND audit IN (false, true) AND time <= $2 LIMIT $3
                      )) RETURNING 1";
        let cutoff = Time(self.cutoffs.journal - lead(link, &self.cutoffs)?);
        let gone = link.query(delete, &[&link.gateway, &cutoff, &STEP])?;
        Ok(gone.len() as i64 == STEP)
    }
}

/// How far the gateway's clock is ahead of the database's. One that is wrong by years must not
/// erase the plant's history, so the earlier clock counts.
fn lead(link: &Link, cutoffs: &Cutoffs) -> Result<i64> {
    let select = "SELECT (extract(epoch FROM clock_timestamp()) * 1000)::int8";
    let now = link.query(select, &[])?.pop().map(|row| row.try_get(0));
    Ok((cutoffs.now - now.transpose()?.unwrap_or(0_i64)).max(0))
}

/// Tells the database the retention of each tag that this data folder knows.
fn note_ages(link: &Link, cutoffs: &Cutoffs) -> Result<()> {
    let plain = cutoffs
        .known
        .iter()
        .filter(|key| !cutoffs.tags.contains_key(*key));
    let own = (cutoffs.tags.iter()).map(|(key, cutoff)| (key, Some(cutoffs.now - cutoff)));
    let (keys, ages): (Vec<_>, Vec<_>) = own.chain(plain.map(|key| (key, None))).unzip();
    let update = "UPDATE tagfrag.tags SET max_age = age
                  FROM unnest($2::text[], $3::int8[]) AS given (k, age)
                  WHERE gateway = $1 AND key = k AND max_age IS DISTINCT FROM age";
    link.query(update, &[&link.gateway, &keys, &ages]).map(drop)
}

/// The tags that have more than one expired sample, or one that may be a gap.
fn due(link: &Link, cutoffs: &Cutoffs) -> Result<Vec<(i64, i64)>> {
    note_ages(link, cutoffs)?;
    let (now, age) = (
        cutoffs.now - lead(link, cutoffs)?,
        cutoffs.now - cutoffs.samples,
    );
    let select = "SELECT id, cutoff FROM (
                      SELECT id, $2::int8 - coalesce(max_age, $3) AS cutoff FROM tagfrag.tags
                      WHERE gateway = $1
                  ) AS ours WHERE (
                      SELECT sum(count) > 1 OR bool_or(last IS NULL) FROM (
                          SELECT count, last FROM tagfrag.rollups
                          WHERE tag_id = id AND level = 0 AND start <= cutoff ORDER BY start LIMIT 2
                      ) AS oldest
                  )";
    let rows = link.query(select, &[&link.gateway, &now, &age])?;
    rows.iter()
        .map(|row| Ok((row.try_get(0)?, row.try_get(1)?)))
        .collect()
}

/// Says whether the tag may have more expired samples.
fn expire_tag(link: &Link, tag: i64, cutoff: i64) -> Result<bool> {
    let last = "SELECT time, seq, count(*) OVER () FROM (
                    SELECT time, seq FROM tagfrag.samples WHERE tag_id = $1 AND time <= $2
                    ORDER BY time, seq LIMIT $3
                ) AS expired ORDER BY time DESC, seq DESC LIMIT 1";
    let Some(row) = link.query(last, &[&tag, &Time(cutoff), &STEP])?.pop() else {
        return Ok(false);
    };
    let (kept, count) = (cursor(&row)?, row.try_get::<_, i64>(2)?);
    let rest = Stored { link, tag }.samples(
        Cursor {
            seq: kept.seq - 1,
            ..kept
        },
        i64::MAX,
        2,
    )?;
    // A tag of which only an old gap remains is gone for good.
    let gone = matches!(&rest[..], [only] if only.is_end());
    if count == 1 && !gone {
        return Ok(false);
    }
    link.query(
        "DELETE FROM tagfrag.samples WHERE tag_id = $1 AND time <= $2 AND (time < $2 OR seq < $3)",
        &[&tag, &Time(kept.time), &(kept.seq + i64::from(gone))],
    )?;
    for level in 0..WIDTHS.len() {
        let delete = "DELETE FROM tagfrag.rollups WHERE tag_id = $1 AND level = $2 AND start < $3";
        link.query(delete, &[&tag, &(level as i64), &floor(level, kept.time)])?;
    }
    rollup::repair(link, [(tag, kept.time)].into_iter())?;
    if gone {
        link.query("DELETE FROM tagfrag.tags WHERE id = $1", &[&tag])?;
    }
    Ok(count == STEP)
}
