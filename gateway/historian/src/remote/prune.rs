//! Applies retention by age to the remote database.
//!
//! Invariant: rows are deleted, and chunks are never dropped. A chunk also holds other gateways'
//! rows, tags with a longer retention, and the last sample before each tag's cutoff.

use std::collections::HashMap;
use std::sync::Arc;

use tagfrag_base::clock::Expired;

use super::cells::Span;
use super::read::cursor;
use super::time::PgTimestamp;
use super::{PostgresConnection, RemoteSeries, Rollups};
use crate::cutoffs::Cutoffs;
use crate::error::Result;
use crate::retention::ROWS_PER_STEP;
use crate::series::Cursor;
use crate::source::SeriesSource;

/// The progress of one pass of retention in the remote database.
pub(crate) struct RemoteRetentionPass {
    cutoffs: Arc<Cutoffs>,
    /// Rows up to this time are never removed.
    protected_to: i64,
    /// The id and the expired range of each tag that is still to be pruned. It is `None` until the
    /// first step.
    tags: Option<Vec<(i64, Expired)>>,
    /// Each kind of event (the `audit` column) that is still to be pruned, and the position
    /// reached.
    events: Vec<(bool, Cursor)>,
}

impl RemoteRetentionPass {
    /// Starts a pass. Up to `foreign_to` the database has history from another data folder, which
    /// the demo project must not remove.
    pub(crate) fn new(cutoffs: Arc<Cutoffs>, foreign_to: Option<i64>) -> Self {
        let protected_to = foreign_to.filter(|_| cutoffs.policy.tags.is_demo);
        Self {
            cutoffs,
            protected_to: protected_to.unwrap_or(i64::MIN),
            tags: None,
            events: [true, false]
                .map(|audit| (audit, Cursor::start_of(i64::MIN)))
                .into(),
        }
    }

    /// Does one step in the caller's transaction. Returns whether there is more to do.
    pub(crate) fn step(
        &mut self,
        connection: &PostgresConnection,
        rollups: &mut Rollups,
    ) -> Result<bool> {
        let Some(tags) = &mut self.tags else {
            self.tags = Some(self.tags_to_prune(connection)?);
            return Ok(true);
        };
        if let Some(&(tag, expired)) = tags.last() {
            if !expire_tag(connection, rollups, tag, expired)? {
                tags.pop();
            }
        } else if let Some((audit, after)) = self.events.pop() {
            let next = self.expire_events(connection, audit, after)?;
            self.events.extend(next.map(|next| (audit, next)));
        }
        Ok(!self.events.is_empty())
    }

    /// The range of timestamps that have reached `age` by both the gateway's clock and the
    /// database's, which shows `now`.
    fn expired(&self, age: i64, now: i64) -> Expired {
        let Expired { after, to } = self.cutoffs.expired(age);
        Expired {
            after: after.max(self.protected_to),
            to: to.min(now.saturating_sub(age)),
        }
    }

    /// Returns the id and the retention of each tag that has one. Changed retentions are saved in
    /// the database, so that they survive the loss of the data folder.
    fn ages(&self, connection: &PostgresConnection) -> Result<Vec<(i64, i64)>> {
        let select = "SELECT id, key, max_age FROM tagfrag.tags WHERE gateway = $1";
        let (policy, mut ages, mut changed) = (&self.cutoffs.policy, Vec::new(), Vec::new());
        for row in connection.query(select, &[&connection.gateway])? {
            let (id, key): (i64, &str) = (row.try_get(0)?, row.try_get(1)?);
            let (remote_age, local_age) = (row.try_get(2)?, self.cutoffs.sample_age(key));
            let mut age = local_age.max(remote_age);
            if !policy.tags.is_demo && (local_age.is_none() || local_age != remote_age) {
                age = policy.sample_age(key, age);
                changed.extend(age.filter(|_| age != remote_age).map(|age| (id, age)));
            }
            ages.extend(age.map(|age| (id, age)));
        }
        let (ids, new): (Vec<_>, Vec<_>) = changed.into_iter().unzip();
        let update = "UPDATE tagfrag.tags SET max_age = age
                      FROM unnest($1::int8[], $2::int8[]) AS given (tag, age) WHERE id = tag";
        connection.query(update, &[&ids, &new])?;
        Ok(ages)
    }

    /// Finds the tags that need pruning: those with more than one expired sample, or with one that
    /// may be a gap.
    fn tags_to_prune(&self, connection: &PostgresConnection) -> Result<Vec<(i64, Expired)>> {
        let now = database_time(connection)?;
        let mut ranges = HashMap::new();
        let (mut ids, mut afters, mut tos) = (Vec::new(), Vec::new(), Vec::new());
        for (id, age) in self.ages(connection)? {
            let expired = self.expired(age, now);
            ranges.insert(id, expired);
            ids.push(id);
            afters.push(PgTimestamp(expired.after));
            tos.push(PgTimestamp(expired.to));
        }
        // The latest cutoff lets TimescaleDB leave out chunks while it plans.
        let latest = PgTimestamp(tos.iter().map(|it| it.0).max().unwrap_or(0));
        let select = "SELECT id
                      FROM unnest($1::int8[], $2::timestamptz[], $3::timestamptz[]) AS ours (id, spared, cutoff)
                      WHERE (
                          SELECT count(*) > 1 OR bool_or(quality <> 192) FROM (
                              SELECT quality FROM tagfrag.samples
                              WHERE tag_id = id AND time > spared AND time <= cutoff AND time <= $4
                              ORDER BY time LIMIT 2
                          ) AS oldest
                      )";
        let mut due = Vec::new();
        for row in connection.query(select, &[&ids, &afters, &tos, &latest])? {
            let id = row.try_get(0)?;
            due.push((id, ranges[&id]));
        }
        Ok(due)
    }

    /// Checks one step of the events after `after`, and removes the expired ones. Returns the
    /// position to continue from, if there may be more.
    fn expire_events(
        &self,
        connection: &PostgresConnection,
        audit: bool,
        after: Cursor,
    ) -> Result<Option<Cursor>> {
        let select = "SELECT time, seq, kind, source, ctid::text FROM tagfrag.events
                      WHERE gateway = $1 AND audit = $2 AND (time, seq) > ($3, $4) AND time <= $5
                      ORDER BY time, seq LIMIT $6";
        let (from, to) = (
            PgTimestamp(after.time),
            PgTimestamp(self.cutoffs.latest_event()),
        );
        let rows = connection.query(
            select,
            &[
                &connection.gateway,
                &audit,
                &from,
                &after.seq,
                &to,
                &ROWS_PER_STEP,
            ],
        )?;
        let (now, mut ages, mut to_remove) =
            (database_time(connection)?, HashMap::new(), Vec::new());
        for row in &rows {
            let (kind, source): (&str, &str) = (row.try_get(2)?, row.try_get(3)?);
            let age = ages.entry((kind, source));
            let age = *age.or_insert_with(|| self.cutoffs.event_age(kind, source));
            let time = cursor(row)?.time;
            if age.is_some_and(|age| self.expired(age, now).contains(time)) {
                to_remove.push(row.try_get::<_, &str>(4)?);
            }
        }
        let delete = "DELETE FROM tagfrag.events WHERE ctid = ANY ($1::text[]::tid[])";
        connection.query(delete, &[&to_remove])?;
        rows.get(ROWS_PER_STEP as usize - 1).map(cursor).transpose()
    }
}

fn database_time(connection: &PostgresConnection) -> Result<i64> {
    let select = "SELECT (extract(epoch FROM clock_timestamp()) * 1000)::int8";
    let now = connection
        .query(select, &[])?
        .pop()
        .map(|row| row.try_get(0));
    Ok(now.transpose()?.unwrap_or(0_i64))
}

/// Removes one step of a tag's expired samples. Returns whether there may be more.
fn expire_tag(
    connection: &PostgresConnection,
    rollups: &mut Rollups,
    tag: i64,
    Expired { after, to }: Expired,
) -> Result<bool> {
    let last = "SELECT time, seq, count(*) OVER () FROM (
                    SELECT time, seq FROM tagfrag.samples
                    WHERE tag_id = $1 AND time > $2 AND time <= $3 ORDER BY time, seq LIMIT $4
                ) AS expired ORDER BY time DESC, seq DESC LIMIT 1";
    let found = connection.query(
        last,
        &[&tag, &PgTimestamp(after), &PgTimestamp(to), &ROWS_PER_STEP],
    )?;
    let Some(row) = found.last() else {
        return Ok(false);
    };
    let (kept, count) = (cursor(row)?, row.try_get::<_, i64>(2)?);
    let series = RemoteSeries { connection, tag };
    let rest = series.samples(
        Cursor {
            seq: kept.seq - 1,
            ..kept
        },
        i64::MAX,
        2,
    )?;
    let has_protected = after > i64::MIN && series.before(after + 1)?.is_some();
    // A tag whose only remaining sample is an old gap is deleted completely.
    let is_deleted = !has_protected && matches!(&rest[..], [only] if only.is_end());
    if count == 1 && !is_deleted {
        return Ok(false);
    }
    let first_kept = kept.seq + i64::from(is_deleted);
    connection.query(
        "DELETE FROM tagfrag.samples
         WHERE tag_id = $1 AND time > $2 AND time <= $3 AND (time < $3 OR seq < $4)",
        &[
            &tag,
            &PgTimestamp(after),
            &PgTimestamp(kept.time),
            &first_kept,
        ],
    )?;
    rollups.remove(
        connection,
        Span {
            tag,
            from: after,
            to: kept.time + 1,
        },
    )?;
    if is_deleted {
        connection.query("DELETE FROM tagfrag.tags WHERE id = $1", &[&tag])?;
        rollups.forget(tag);
    }
    Ok(count == ROWS_PER_STEP)
}
