//! Chooses and removes the embedded store's old rows.
//!
//! Invariants:
//! - A tag keeps the last of its samples that are due for removal. Otherwise a steady value would
//!   vanish from history.
//! - Retention by age never removes a row that is waiting to be forwarded.
//! - The size limit removes rows in order of arrival, so forwarded rows go first. When it drops
//!   samples of the backlog, the first of them becomes a gap, which is forwarded in their place.

use std::collections::{BTreeMap, HashMap, HashSet};

use rusqlite::Connection;
use tagfrag_base::clock::Expired;
use tagfrag_protocol::{Quality, Value};

use super::block_series::BlockSeries;
use super::blocks::{Block, SELECT_BLOCKS};
use super::losses::{self, RemovedRows};
use super::rows::weight;
use super::{Totals, sealing, tail};
use crate::error::Result;
use crate::series::{Cursor, SampleRecord};
use crate::source::SeriesSource;

/// Removing samples from one block takes about as long as removing this many events.
const ROWS_PER_BLOCK: i64 = 96;
/// A sealed block of which only a part has expired waits for this share of the retention, and at most so
/// long. By then, the whole block of a busy tag has expired, and needs no rewriting.
const GRACE_SHARE: i64 = 64;
const MAX_GRACE_MS: i64 = 3_600_000;

/// Removes rows, inside a transaction.
pub(super) struct Pruner<'a> {
    pub connection: &'a Connection,
    pub totals: &'a mut Totals,
    /// Rows up to this `seq` are not waiting to be forwarded. It is `i64::MAX` if there is no
    /// remote database.
    pub forwarded_seq: i64,
    pub now: i64,
    /// The work so far, in rows of the journal.
    pub removed_count: i64,
    /// About how many rows one transaction may remove.
    pub step: i64,
    pub has_deleted_tag: bool,
    pub removed_rows: RemovedRows,
    /// The tags that have samples in the tail, once they have been needed.
    pub tags_in_tail: Option<HashSet<i64>>,
}

impl Pruner<'_> {
    /// Whether the remote database lacks the row with this `seq`, or there is no such database.
    fn is_only_copy(&self, seq: i64) -> bool {
        self.forwarded_seq == i64::MAX || seq > self.forwarded_seq
    }

    /// Removes one step of a tag's expired samples. Returns whether there may be more.
    pub(super) fn expire_tag(&mut self, tag: i64, age: i64, expired: Expired) -> Result<bool> {
        let overdue = expired
            .to
            .saturating_sub((age / GRACE_SHARE).min(MAX_GRACE_MS));
        let mut select = self.connection.prepare_cached(&format!(
            "{SELECT_BLOCKS} WHERE tag_id = ?1 AND last_time > ?2 AND (min_seq <= ?3 OR first_time > ?4)
             ORDER BY last_time, last_seq"
        ))?;
        let (mut samples, mut work) = (Vec::new(), 0);
        let is_due =
            |it: &SampleRecord| expired.contains(it.at.time) && it.at.seq <= self.forwarded_seq;
        for block in select.query_map(
            [tag, expired.after, self.forwarded_seq, expired.to],
            Block::from_row,
        )? {
            let block = block?;
            let may_wait =
                block.is_sealed() && block.first.time > overdue && block.last.time > expired.to;
            if block.first.time > expired.to || may_wait || work >= self.step {
                break;
            }
            samples.extend(block.samples(self.connection)?.into_iter().filter(is_due));
            // The sample that the last step has kept is no work.
            work += ROWS_PER_BLOCK * i64::from(samples.len() > 1);
        }
        self.remove_all_but_last(tag, &samples)?;
        if work >= self.step {
            self.removed_count = self.removed_count.max(self.step);
        }
        Ok(work >= self.step)
    }

    /// Removes one step of the oldest rows: first among the forwarded rows, and only then in the
    /// backlog.
    pub(super) fn shrink(&mut self, max_bytes: i64, sent: i64) -> Result<()> {
        // A step frees about a twentieth of the limit, so that it does not empty a small store.
        let share = max_bytes as f64 / 20.0 / self.totals.used_bytes.max(1) as f64;
        let budget = (self.totals.weight as f64 * share) as i64 + 1;

        let oldest = "WHERE seq > ?1 AND seq <= ?2 ORDER BY seq LIMIT ?3";
        // Samples are removed before events, unless events take more than a quarter of the store.
        let events_first = self.totals.journal_weight > self.totals.weight / 4;
        // Feed events go first, so that games do not push out the plant's alarms and the audit
        // trail.
        let feed_events = "WHERE number > 0 AND +seq > ?1 AND +seq <= ?2 ORDER BY number LIMIT ?3";
        for (after, to) in [(0, self.forwarded_seq), (self.forwarded_seq, i64::MAX)] {
            if self.removed_count == 0 && events_first {
                self.remove_events_within(feed_events, (after, to), budget)?;
            }
            if self.removed_count == 0 && events_first {
                self.remove_events_within(oldest, (after, to), budget)?;
            }
            if self.removed_count == 0 {
                self.remove_oldest_samples((after, to), budget, sent)?;
            }
            if self.removed_count == 0 && self.totals.tail_weight > 0 {
                tail::file_all(self.connection, self.totals)?;
                self.remove_oldest_samples((after, to), budget, sent)?;
            }
            if self.removed_count == 0 {
                self.remove_events_within(oldest, (after, to), budget)?;
            }
        }
        Ok(())
    }

    /// Removes the samples in a range of `seq` from the oldest blocks, until about `budget` bytes are freed.
    fn remove_oldest_samples(
        &mut self,
        (after, to): (i64, i64),
        mut budget: i64,
        sent: i64,
    ) -> Result<()> {
        let mut select = self.connection.prepare_cached(
            "SELECT id, tag_id, min_seq = max_seq FROM blocks WHERE max_seq > ?1 AND min_seq <= ?2 ORDER BY max_seq",
        )?;
        let (mut groups, mut work) = (BTreeMap::<_, Vec<_>>::new(), 0);
        let is_unsent = |it: &SampleRecord| it.at.seq > sent.max(self.forwarded_seq);
        let (mut seen_tags, mut unread) = (HashSet::new(), HashMap::new());
        for row in select.query_map([after, to], |row| row.try_into())? {
            let (id, tag, is_single): (i64, i64, bool) = row?;
            // The scan starts with the samples that earlier steps kept, which free nothing by themselves.
            if seen_tags.insert(tag) && is_single {
                unread.insert(tag, id);
                continue;
            }
            let budget_before = budget;
            for id in unread.remove(&tag).into_iter().chain([id]) {
                let mut samples = Block::with_id(self.connection, id)?.samples(self.connection)?;
                samples.retain(|it| after < it.at.seq && it.at.seq <= to);
                // Sent and unsent samples are grouped apart. Each group needs its own gap, because
                // the sent ones may or may not have reached the database.
                for run in samples.chunk_by(|one, other| is_unsent(one) == is_unsent(other)) {
                    let group = groups.entry((tag, is_unsent(&run[0]))).or_default();
                    for (sample, earlier) in run.iter().zip(group.len()..) {
                        if earlier > usize::from(sample.at.seq > self.forwarded_seq) {
                            budget -= weight(&sample.value);
                        }
                    }
                    group.extend_from_slice(run);
                }
            }
            work += ROWS_PER_BLOCK * i64::from(budget < budget_before);
            if budget <= 0 || work >= self.step {
                break;
            }
        }
        for ((tag, _), mut group) in groups {
            group.sort_by_key(|record| record.at);
            self.remove_all_but_last(tag, &group)?;
        }
        Ok(())
    }

    /// Removes all of `samples` except the last. They must be in blocks, of one tag, and in order.
    fn remove_all_but_last(&mut self, tag: i64, samples: &[SampleRecord]) -> Result<()> {
        let Some((last, to_remove)) = samples.split_last() else {
            return Ok(());
        };
        let connection = self.connection;
        let in_backlog = last.at.seq > self.forwarded_seq;
        if in_backlog && to_remove.len() < 2 {
            return Ok(());
        }
        if let (Some(first), Some(latest)) = (to_remove.first(), to_remove.last()) {
            let missing_to = latest.at.time.max(last.at.time - 1);
            // Backlog samples are replaced by a gap below, so they are not recorded as removed: the
            // database needs no second gap for them.
            let seqs = to_remove.iter().map(|record| record.at.seq);
            let seq = seqs.max().filter(|_| !in_backlog).unwrap_or(0);
            let mut update = connection.prepare_cached(
                "UPDATE tags SET missing_to = max(coalesce(missing_to, ?2), ?2),
                     removed_seq = max(removed_seq, ?3) WHERE id = ?1",
            )?;
            update.execute([tag, missing_to, seq])?;
            self.removed_rows.sample_seq = self.removed_rows.sample_seq.max(seq);
            if self.is_only_copy(last.at.seq) {
                (self.removed_rows).add_only_copy(losses::SAMPLES, first.at.time, missing_to);
            }
        }
        let gap = to_remove
            .first()
            .filter(|_| in_backlog)
            .map(|first| first.at);
        if let Some(gap) = gap {
            let is_loss = |record: &&SampleRecord| record.quality != Quality::BAD_STALE;
            self.totals.dropped += to_remove.iter().filter(is_loss).count() as i64;
            self.totals.count_row(1, gap.seq, weight(&Value::Null));
        }
        self.remove(tag, to_remove, Some(last), gap)?;
        if !in_backlog && last.is_end() {
            self.delete_tag_if_only_gap(tag, last)?;
        }
        Ok(())
    }

    fn remove(
        &mut self,
        tag: i64,
        samples: &[SampleRecord],
        next: Option<&SampleRecord>,
        gap: Option<Cursor>,
    ) -> Result<()> {
        samples
            .iter()
            .for_each(|it| self.totals.count_row(-1, it.at.seq, weight(&it.value)));
        self.removed_count += ROWS_PER_BLOCK * samples.len().div_ceil(1024) as i64;
        sealing::remove(self.connection, tag, samples, next, gap)
    }

    /// Deletes a tag whose only remaining sample is an old gap. Most players' tags end this way.
    fn delete_tag_if_only_gap(&mut self, tag: i64, gap: &SampleRecord) -> Result<()> {
        let connection = self.connection;
        let series = BlockSeries::new(connection, tag);
        if series
            .samples(Cursor::start_of(i64::MIN), i64::MAX, 2)?
            .len()
            > 1
        {
            return Ok(());
        }
        // The tail is only read, because on a full disk there may be no room to file it.
        let in_tail = match &self.tags_in_tail {
            Some(tags) => tags,
            None => self.tags_in_tail.insert(tail::tags(connection)?),
        };
        if in_tail.contains(&tag) {
            return Ok(());
        }
        self.remove(tag, std::slice::from_ref(gap), None, None)?;
        self.has_deleted_tag = true;
        self.removed_rows.sample_seq = self.removed_rows.sample_seq.max(gap.at.seq);
        self.totals.missing_to = self.totals.missing_to.max(Some(gap.at.time));
        self.connection.execute(
            "UPDATE retentions SET seen_at = ?2 WHERE key = (SELECT key FROM tags WHERE id = ?1)",
            [tag, self.now],
        )?;
        self.connection
            .execute("DELETE FROM tags WHERE id = ?1", [tag])?;
        Ok(())
    }

    /// Removes the first events that the SQL `clause` selects in a range of `seq`, until about
    /// `budget` bytes are freed. Events differ in size by a factor of 100, so a count would not do.
    fn remove_events_within(
        &mut self,
        clause: &str,
        (after, to): (i64, i64),
        mut budget: i64,
    ) -> Result<()> {
        let select = format!("SELECT weight FROM journal {clause}");
        let mut select = self.connection.prepare_cached(&select)?;
        let mut count = 0;
        for weight in select.query_map([after, to, self.step], |row| row.get::<_, i64>(0))? {
            budget -= weight?;
            count += 1;
            if budget <= 0 {
                break;
            }
        }
        self.remove_events(clause, [after, to, count])
    }

    /// Removes the events that the SQL `clause` selects, with these three parameters.
    pub(super) fn remove_events(&mut self, clause: &str, parameters: [i64; 3]) -> Result<()> {
        let mut delete = self.connection.prepare_cached(&format!(
            "DELETE FROM journal WHERE seq IN (SELECT seq FROM journal {clause})
             RETURNING seq, time, weight, audit"
        ))?;

        for row in delete.query_map(parameters, |row| row.try_into())? {
            let (seq, time, weight, kind): (i64, i64, i64, u8) = row?;
            if self.is_only_copy(seq) {
                self.removed_rows.add_only_copy(kind.into(), time, time);
            }
            if seq <= self.forwarded_seq && losses::JOURNALS.contains(&kind.into()) {
                self.removed_rows.event_seq = self.removed_rows.event_seq.max(seq);
            }
            self.totals.count_row(-1, seq, weight);
            self.totals.journal_weight -= weight;
            self.totals.dropped += i64::from(seq > self.forwarded_seq);
            self.totals.missing_to = self.totals.missing_to.max(Some(time));
            self.removed_count += 1;
        }
        Ok(())
    }
}
