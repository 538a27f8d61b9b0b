//! Keeps the embedded store within its age and its size, in steps of one transaction each.

use std::sync::Arc;

use super::pruner::Pruner;
use super::{Embedded, filing};
use crate::historian::error::Result;
use crate::historian::retention::{Cutoffs, DAY, Retention, STEP};

/// One round of retention by age.
pub(in crate::historian) struct Pass {
    pub cutoffs: Arc<Cutoffs>,
    /// The id and the cutoff of each tag that is still to do.
    tags: Vec<(i64, i64)>,
}

impl Embedded {
    fn prune<T>(&mut self, now: i64, work: impl FnOnce(&mut Pruner) -> Result<T>) -> Result<T> {
        // Pruning may forget a tag, and its id may then go to another.
        self.ids.clear();
        let forwards = self.forwards;
        self.change(|connection, books| {
            work(&mut Pruner {
                connection,
                safe: if forwards { books.forwarded } else { i64::MAX },
                books,
                now,
                removed: 0,
            })
        })
    }

    pub(in crate::historian) fn begin_pass(
        &mut self,
        retention: Retention,
        now: i64,
    ) -> Result<Pass> {
        // A pass goes by tag, so it sees only what is filed.
        self.change(filing::catch_up)?;
        // By then the remote database has none of that tag's samples left either.
        self.connection.execute(
            "DELETE FROM retentions
             WHERE seen_at < ?1 - max_age AND key NOT IN (SELECT key FROM tags)",
            [now - DAY],
        )?;
        let pairs = |sql| -> rusqlite::Result<Vec<(String, i64)>> {
            let mut select = self.connection.prepare(sql)?;
            select.query_map([], |row| row.try_into())?.collect()
        };
        let ages = pairs("SELECT key, max_age FROM retentions")?;
        let tags = pairs("SELECT key, id FROM tags")?;
        let known = tags.iter().map(|(key, _)| key.clone()).collect();
        let cutoffs = Arc::new(Cutoffs::new(retention, ages, known, now));
        let tags = tags
            .into_iter()
            .map(|(key, id)| (id, cutoffs.of(&key)))
            .collect();
        Ok(Pass { cutoffs, tags })
    }

    /// Takes one step of `pass`, and says whether there is more.
    pub(in crate::historian) fn expire(&mut self, pass: &mut Pass, now: i64) -> Result<bool> {
        self.prune(now, |pruner| {
            while let Some(&(tag, cutoff)) = pass.tags.last() {
                if pruner.removed >= STEP || pruner.expire_tag(tag, cutoff)? {
                    return Ok(true);
                }
                pass.tags.pop();
            }
            let expired = "WHERE audit IN (0, 1, 2) AND time <= ?1 AND +seq <= ?2 LIMIT ?3";
            Ok(pruner.remove_events(expired, [pass.cutoffs.journal, pruner.safe, STEP])? == STEP)
        })
    }

    /// Removes one step of the oldest rows, and says whether there was any. Rows up to the `seq`
    /// `sent` may have reached the remote database without our knowing.
    pub(in crate::historian) fn shrink(
        &mut self,
        max_bytes: i64,
        sent: i64,
        now: i64,
    ) -> Result<bool> {
        let before = self.books.dropped;
        let removed = self.prune(now, |pruner| {
            pruner.shrink(max_bytes, sent)?;
            Ok(pruner.removed)
        })?;
        if self.books.dropped > before {
            tracing::error!(
                "The history buffer is full, so its oldest {} rows were dropped; bring the \
                 database back, or raise max_size_mb.",
                self.books.dropped - before
            );
        }
        Ok(removed > 0)
    }
}
