//! Deletes recordings: at a person's request, by age, and at the size limit.

use std::collections::{HashMap, HashSet};

use rusqlite::{OptionalExtension, params};
use tagfrag_base::clock::Timeline;

use super::RecordingStore;
use crate::recordings::RecordingSettings;
use crate::recordings::settings::{DEFAULT_MAX_BYTES, DEFAULT_RETENTION_MS};

/// The live logs wait while recordings are deleted, so one round deletes no more than this many.
const AT_A_TIME: usize = 200;
const MAX_REMEMBERED_DELETIONS: i64 = 10_000;
/// How many free pages one round gives back to the file system.
const SHRINK_PAGES: i64 = 2048;
const IS_UNRANKED: &str = "id NOT IN (SELECT id FROM ranked)";

/// The size of each payer's recordings, by the payer's group.
type Shares = HashMap<String, HashMap<String, i64>>;

/// The payer who takes the most room, in the group that takes the most.
fn heaviest(shares: &mut Shares) -> Option<(&String, &String, &mut i64)> {
    let groups = shares.iter_mut();
    let (group, payers) = groups.max_by_key(|(_, payers)| payers.values().sum::<i64>())?;
    let (payer, size) = payers.iter_mut().max_by_key(|(_, size)| **size)?;
    Some((group, payer, size))
}

impl RecordingStore {
    pub(in crate::recordings) fn delete_for_good(&mut self, id: &str) -> rusqlite::Result<()> {
        let transaction = self.0.transaction()?;
        transaction.execute("DELETE FROM recordings WHERE id = ?1", [id])?;
        transaction.execute("INSERT OR IGNORE INTO deleted VALUES (NULL, ?1)", [id])?;
        transaction.execute(
            "DELETE FROM deleted WHERE number <= (SELECT max(number) FROM deleted) - ?1",
            [MAX_REMEMBERED_DELETIONS],
        )?;
        transaction.commit()
    }

    pub(in crate::recordings) fn set_ranked(
        &mut self,
        ids: &HashSet<String>,
    ) -> rusqlite::Result<()> {
        let stored: HashSet<String> = (self.0.prepare_cached("SELECT id FROM ranked")?)
            .query_map([], |row| row.get(0))?
            .collect::<Result<_, _>>()?;
        let transaction = self.0.transaction()?;
        for id in stored.difference(ids) {
            transaction.execute("DELETE FROM ranked WHERE id = ?1", [id])?;
        }
        for id in ids.difference(&stored) {
            transaction.execute("INSERT INTO ranked VALUES (?1)", [id])?;
        }
        transaction.commit()
    }

    /// Stores the settings that a project gives, and leaves the others as they are.
    pub(in crate::recordings) fn set_settings(
        &self,
        settings: RecordingSettings,
    ) -> rusqlite::Result<()> {
        for (name, value) in [
            ("retention", settings.retention),
            ("max_bytes", settings.max_bytes),
        ] {
            if value.is_some() && value != self.setting(name)? {
                let sql = "INSERT OR REPLACE INTO settings VALUES (?1, ?2)";
                self.0.execute(sql, params![name, value])?;
            }
        }
        Ok(())
    }

    fn setting(&self, name: &str) -> rusqlite::Result<Option<i64>> {
        (self.0)
            .prepare_cached("SELECT value FROM settings WHERE name = ?1")?
            .query_row([name], |row| row.get(0))
            .optional()
    }

    pub(in crate::recordings) fn remove_expired(
        &self,
        timeline: &Timeline,
    ) -> rusqlite::Result<()> {
        let expired = timeline.expired(self.setting("retention")?.unwrap_or(DEFAULT_RETENTION_MS));
        let select = format!(
            "SELECT number FROM recordings
             WHERE is_open = FALSE AND stored_at > ?1 AND stored_at <= ?2 AND {IS_UNRANKED} LIMIT {AT_A_TIME}"
        );
        let range = [expired.after, expired.to];
        // Looking first takes no write lock, and there is usually nothing to delete.
        if self.0.prepare_cached(&select)?.exists(range)? {
            let delete = format!("DELETE FROM recordings WHERE number IN ({select})");
            self.0.execute(&delete, range)?;
        }
        Ok(())
    }

    /// Deletes recordings while they are over the size limit. Each is the oldest of whoever has the
    /// most, so that a flood of games pushes out only its own sender's. Returns whether more must go.
    /// `disk_limit` gets the present size, and gives the size that the disk allows.
    pub(in crate::recordings) fn remove_excess(
        &mut self,
        disk_limit: impl FnOnce(i64) -> i64,
    ) -> rusqlite::Result<bool> {
        let (mut shares, mut total) = (Shares::new(), 0);
        let sql = format!(
            "SELECT payer_group, payer, sum(size) FROM recordings
             WHERE NOT is_open AND {IS_UNRANKED} GROUP BY payer_group, payer"
        );
        for row in self.0.prepare(&sql)?.query_map([], |row| row.try_into())? {
            let (group, payer, size): (String, String, i64) = row?;
            shares.entry(group).or_default().insert(payer, size);
            total += size;
        }
        let max_bytes = self.setting("max_bytes")?.unwrap_or(DEFAULT_MAX_BYTES);
        let max_bytes = max_bytes.min(disk_limit(total));
        if total <= max_bytes {
            return Ok(false);
        }
        let delete_oldest = format!(
            "DELETE FROM recordings WHERE number = (SELECT min(number) FROM recordings
                WHERE NOT is_open AND payer_group = ?1 AND payer = ?2 AND {IS_UNRANKED})
             RETURNING size"
        );
        let (transaction, mut count) = (self.0.transaction()?, 0);
        while total > max_bytes
            && count < AT_A_TIME
            && let Some((group, payer, share)) = heaviest(&mut shares)
        {
            let deleted = transaction.query_row(&delete_oldest, [group, payer], |row| row.get(0));
            // A person may have deleted the rest of this share meanwhile.
            let size = deleted.optional()?.unwrap_or(*share);
            (*share, total, count) = (*share - size, total - size, count + 1);
        }
        transaction.commit()?;
        tracing::info!(count, "Recordings were deleted at the size limit.");
        Ok(total > max_bytes)
    }

    /// Gives free pages back to the file system, once there are enough to be worth it.
    pub(in crate::recordings) fn shrink(&self) -> rusqlite::Result<()> {
        let free: i64 = (self.0).pragma_query_value(None, "freelist_count", |row| row.get(0))?;
        if free >= SHRINK_PAGES / 8 {
            (self.0).pragma(None, "incremental_vacuum", SHRINK_PAGES, |_| Ok(()))?;
        }
        Ok(())
    }
}
