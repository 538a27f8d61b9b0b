-- Makes the rows that a repair saved agree with each other.

INSERT OR IGNORE INTO tags (id, key, path)
SELECT DISTINCT tag_id, '[lost]tag' || tag_id, '[lost]Tag' || tag_id FROM samples;

CREATE TEMP VIEW numbered AS SELECT seq, weight FROM samples UNION ALL SELECT seq, weight FROM journal;

-- Only a run's rows are forwarded.
INSERT INTO runs (first_seq, last_seq)
SELECT min(seq), max(seq) FROM numbered
WHERE seq > (SELECT max(forwarded, coalesce((SELECT max(last_seq) FROM runs), 0)) FROM gateway)
HAVING count(*) > 0;

-- With nothing filed, the next start makes the index and the rollups again.
UPDATE gateway SET
    filed = 0,
    weight = (SELECT coalesce(sum(weight), 0) FROM numbered),
    journal_weight = (SELECT coalesce(sum(weight), 0) FROM journal),
    (backlog, backlog_weight) =
        (SELECT count(*), coalesce(sum(weight), 0) FROM numbered WHERE seq > forwarded);

-- The feed never gives out a number twice.
INSERT OR IGNORE INTO feed_state SELECT 'number', max(number) FROM journal HAVING max(number) > 0;

-- If the record of time or of the projects is lost, nothing is taken to be older or less wanted for it.
INSERT INTO periods SELECT 1, alive_at, alive_at, 0, 0 FROM gateway
WHERE alive_at > 0 AND NOT EXISTS (SELECT 1 FROM periods);
UPDATE gateway SET only_demo = 0 WHERE alive_at = 0;
DELETE FROM held_samples WHERE tag_id NOT IN (SELECT id FROM tags);
