//! Keeps the database within its age and its size.

use rusqlite::{Connection, OptionalExtension, params};
use tagfrag_protocol::Quality;

/// Pruning goes in steps of this many samples, so that recording never waits long for it.
const STEP: i64 = 20_000;

/// How much history is kept. Whichever limit is reached first applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Retention {
    /// The age past which samples go, in milliseconds.
    pub max_age: i64,
    /// The size past which the oldest samples go.
    pub max_bytes: i64,
}

impl Default for Retention {
    fn default() -> Self {
        Self {
            max_age: 30 * 24 * 60 * 60 * 1000,
            max_bytes: 1 << 30,
        }
    }
}

impl Retention {
    /// Removes one step of old samples, and says whether there may be more. Each tag keeps the
    /// sample that was in force at the cutoff, or a steady value would vanish from its trend.
    pub(super) fn prune(self, connection: &mut Connection, now: i64) -> rusqlite::Result<bool> {
        let transaction = connection.transaction()?;
        let by_age = now.saturating_sub(self.max_age);
        let by_size = self.cutoff_for_size(&transaction)?;
        let cutoff = by_size.map_or(by_age, |by_size| by_size.max(by_age));
        let removed = transaction.execute(
            "DELETE FROM samples WHERE seq IN (
                 SELECT old.seq FROM tags CROSS JOIN samples AS old
                 WHERE old.tag_id = tags.id AND old.time <= ?1 AND old.seq != (
                     SELECT seq FROM samples WHERE tag_id = tags.id AND time <= ?1
                     ORDER BY time DESC, seq DESC LIMIT 1
                 )
                 ORDER BY tags.id, old.time LIMIT ?2
             )",
            [cutoff, STEP],
        )?;
        // A tag of which only an old gap remains is gone for good, as most players' tags are.
        let gaps = [Quality::BAD_NOT_CONNECTED.0, Quality::BAD_NOT_FOUND.0];
        let mut forget = transaction.prepare(
            "DELETE FROM tags WHERE NOT EXISTS (
                 SELECT 1 FROM samples
                 WHERE tag_id = tags.id AND (time > ?1 OR quality NOT IN (?2, ?3))
             ) RETURNING id",
        )?;
        let gone = forget.query_map(params![cutoff, gaps[0], gaps[1]], |row| row.get(0))?;
        for id in gone.collect::<Result<Vec<i64>, _>>()? {
            transaction.execute("DELETE FROM samples WHERE tag_id = ?1", [id])?;
        }
        drop(forget);
        transaction.commit()?;
        Ok(removed as i64 == STEP || (by_size.is_some() && removed > 0))
    }

    /// The time up to which samples must go, if the database is too large.
    fn cutoff_for_size(self, connection: &Connection) -> rusqlite::Result<Option<i64>> {
        let pragma = |name| connection.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
        let used = (pragma("page_count")? - pragma("freelist_count")?) * pragma("page_size")?;
        if used <= self.max_bytes {
            return Ok(None);
        }
        // A tenth at most, so that a step does not empty a small database. The offset also passes
        // the one old sample that each tag may keep.
        let oldest = "SELECT time FROM samples ORDER BY seq LIMIT 1 OFFSET
                          (SELECT count(*) / 10 FROM (SELECT 1 FROM samples LIMIT ?1 * 10))
                          + (SELECT count(*) FROM tags)";
        let time = connection.query_row(oldest, [STEP], |row| row.get(0));
        time.optional()
    }
}
