//! Enforces the embedded store's limits of age and size, in steps of one transaction each.

use std::collections::HashMap;
use std::sync::Arc;

use tagfrag_base::clock::{Expired, Timeline};

use super::EmbeddedStore;
use super::losses::{self, RemovedRows};
use super::pruner::Pruner;
use crate::cutoffs::Cutoffs;
use crate::error::Result;
use crate::retention::ROWS_PER_STEP;
use crate::series::Cursor;

/// The progress of one pass of retention by age.
pub(crate) struct RetentionPass {
    pub cutoffs: Arc<Cutoffs>,
    /// The id, the retention and the expired range of each tag that is still to be pruned.
    tags: Vec<(i64, i64, Expired)>,
    /// Each kind of event (the `audit` column) that is still to be pruned, and the position
    /// reached.
    events: Vec<(i64, Cursor)>,
}

impl EmbeddedStore {
    fn prune<T>(&mut self, now: i64, work: impl FnOnce(&mut Pruner) -> Result<T>) -> Result<T> {
        let forwards = self.forwards;
        let step = self.rows_that_fit().min(ROWS_PER_STEP);
        let (outcome, has_deleted_tag) = self.transaction(|connection, totals| {
            let mut pruner = Pruner {
                connection,
                forwarded_seq: if forwards { totals.forwarded } else { i64::MAX },
                totals,
                now,
                removed_count: 0,
                step,
                has_deleted_tag: false,
                removed_rows: RemovedRows::default(),
                tags_in_tail: None,
            };
            let outcome = work(&mut pruner)?;
            pruner.removed_rows.save_position(connection)?;
            Ok((outcome, pruner.has_deleted_tag))
        })?;
        // Another tag can then get its id.
        if has_deleted_tag {
            self.ids.clear();
        }
        Ok(outcome)
    }

    pub(crate) fn begin_pass(&mut self, timeline: Timeline) -> Result<RetentionPass> {
        // A pass reads only blocks.
        while self.file_tail(true)? {}
        let cutoffs = Arc::new(self.cutoffs(timeline)?);
        let mut select = self.connection.prepare("SELECT key, id FROM tags")?;
        let mut tags = Vec::new();
        for row in select.query_map([], |row| row.try_into())? {
            let (key, id): (String, i64) = row?;
            tags.extend(
                cutoffs
                    .sample_age(&key)
                    .map(|age| (id, age, cutoffs.expired(age))),
            );
        }
        drop(select);
        if self.totals.has_losses {
            let retention = cutoffs.policy.retention;
            let oldest = tags.iter().map(|(.., expired)| expired.to).min();
            let samples = oldest.unwrap_or(cutoffs.expired(retention.max_age).to);
            let events = cutoffs.expired(retention.journal_age).to;
            self.transaction(|connection, _| Ok(losses::expire(connection, samples, events)?))?;
        }
        let events = [0, 1, 2].map(|audit| (audit, Cursor::start_of(i64::MIN)));
        Ok(RetentionPass {
            cutoffs,
            tags,
            events: events.into(),
        })
    }

    /// Does one step of `pass`. Returns whether there is more to do.
    pub(crate) fn expire(&mut self, pass: &mut RetentionPass, now: i64) -> Result<bool> {
        self.prune(now, |pruner| {
            while let Some(&(tag, age, expired)) = pass.tags.last() {
                if pruner.removed_count >= pruner.step || pruner.expire_tag(tag, age, expired)? {
                    return Ok(true);
                }
                pass.tags.pop();
            }
            while let Some((audit, after)) = pass.events.pop() {
                if let Some(next) = expire_events(pruner, &pass.cutoffs, audit, after)? {
                    pass.events.push((audit, next));
                    return Ok(true);
                }
            }
            Ok(false)
        })
    }

    /// Removes every tag's samples in this range at once.
    #[cfg(test)]
    pub(crate) fn expire_to(&mut self, expired: Expired) {
        while self.file_tail(true).unwrap() {}
        for tag in 1..=super::ages::last_tag(&self.connection).unwrap() {
            while self
                .prune(0, |pruner| pruner.expire_tag(tag, 0, expired))
                .unwrap()
            {}
        }
    }

    /// Removes one step of the oldest rows, to approach the size `max_bytes`. Returns whether any
    /// row was removed. Rows up to the `seq` `sent` may have reached the remote database without
    /// being confirmed.
    pub(crate) fn shrink(&mut self, max_bytes: i64, sent: i64, now: i64) -> Result<bool> {
        let before = self.totals.dropped;
        let highest_equivalent_limit = self.space.highest_equivalent_limit();
        let removed_count = self.prune(now, |pruner| {
            pruner.shrink(max_bytes, sent)?;
            (pruner.removed_rows).save_losses(pruner.connection, pruner.totals.forwarded)?;
            if pruner.removed_rows.has_losses() {
                pruner.totals.shortened_at_limit = Some(highest_equivalent_limit);
            }
            Ok(pruner.removed_count)
        })?;
        if self.totals.dropped > before {
            tracing::error!(
                "The history buffer is full, so its oldest {} rows were dropped. Make the history \
                 database reachable again, raise max_size_mb, or free some disk space.",
                self.totals.dropped - before
            );
        }
        Ok(removed_count > 0)
    }
}

/// Checks one step of the events after `after`, and removes the expired ones. Returns the position
/// to continue from, if there may be more.
fn expire_events(
    pruner: &mut Pruner,
    cutoffs: &Cutoffs,
    audit: i64,
    after: Cursor,
) -> Result<Option<Cursor>> {
    let mut select = pruner.connection.prepare_cached(
        "SELECT time, seq, kind, source FROM journal
         WHERE audit = ?1 AND time BETWEEN ?2 AND ?4 AND (time > ?2 OR +seq > ?3) AND +seq <= ?5
         ORDER BY time, seq",
    )?;
    let values = [
        audit,
        after.time,
        after.seq,
        cutoffs.latest_event(),
        pruner.forwarded_seq,
    ];
    let rows = select
        .query_map(values, |row| row.try_into())?
        .take(pruner.step as usize);
    let rows: Vec<(i64, i64, String, String)> = rows.collect::<Result<_, _>>()?;
    let mut ages = HashMap::new();
    for (time, seq, kind, source) in &rows {
        let age = ages.entry((kind, source));
        let age = *age.or_insert_with(|| cutoffs.event_age(kind, source));
        if age.is_some_and(|age| cutoffs.expired(age).contains(*time)) {
            let one = "WHERE seq = ?1 AND +seq <= ?2 LIMIT ?3";
            pruner.remove_events(one, [*seq, pruner.forwarded_seq, 1])?;
        }
    }
    let last = rows.get(pruner.step as usize - 1);
    Ok(last.map(|&(time, seq, ..)| Cursor { time, seq }))
}
