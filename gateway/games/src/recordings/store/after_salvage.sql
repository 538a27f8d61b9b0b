-- Makes the rows that a repair saved agree with each other. A log that has lost a later part is still
-- played up to there.

DELETE FROM recordings WHERE number NOT IN (SELECT recording FROM log_parts WHERE position = 0);
DELETE FROM log_parts WHERE recording NOT IN (SELECT number FROM recordings);
DELETE FROM marks WHERE recording NOT IN (SELECT number FROM recordings);
DELETE FROM players WHERE recording NOT IN (SELECT number FROM recordings);
DELETE FROM completions WHERE recording NOT IN (SELECT number FROM recordings);
