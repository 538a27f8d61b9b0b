-- Runs after `tagfrag repair` has salvaged the rows.

-- The index of old rows is not salvaged. The next start converts them all, and then runs recount.rs.
UPDATE gateway SET filed = 0, needs_recount = TRUE;

-- The feed must never assign a number twice.
INSERT OR IGNORE INTO feed_state SELECT 'number', max(number) FROM journal HAVING max(number) > 0;

-- If the periods or the record of projects were lost, assume the values that delete the least.
INSERT INTO periods SELECT 1, alive_at, alive_at, 0, 0 FROM gateway
WHERE alive_at > 0 AND NOT EXISTS (SELECT 1 FROM periods);
UPDATE gateway SET only_demo = 0 WHERE alive_at = 0;
DELETE FROM held_samples WHERE tag_id NOT IN (SELECT id FROM tags);
