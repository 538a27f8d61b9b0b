-- Samples leave the table `samples` for `blocks`. old_rows.rs moves them, and empties the old tables.
ALTER TABLE rollups RENAME TO old_rollups;

-- The newest samples of all tags, as they arrived. tail.rs says more.
CREATE TABLE tail (
    last_seq INTEGER PRIMARY KEY,
    count INTEGER NOT NULL,
    weight INTEGER NOT NULL,
    data BLOB NOT NULL
) STRICT;

-- `Block` in blocks.rs says what each column means.
CREATE TABLE blocks (
    id INTEGER PRIMARY KEY,
    tag_id INTEGER NOT NULL,
    first_time INTEGER NOT NULL,
    first_seq INTEGER NOT NULL,
    last_time INTEGER NOT NULL,
    last_seq INTEGER NOT NULL,
    min_seq INTEGER NOT NULL,
    max_seq INTEGER NOT NULL,
    count INTEGER NOT NULL,
    weight INTEGER NOT NULL,
    open_blocks INTEGER NOT NULL,
    open_weight INTEGER NOT NULL,
    data BLOB NOT NULL
) STRICT;

CREATE UNIQUE INDEX blocks_by_time ON blocks (tag_id, last_time, last_seq);
CREATE INDEX blocks_by_seq ON blocks (max_seq, min_seq, tag_id);

-- `RollupCell` in cell.rs says what each column means, and rollups.rs which cells are stored.
CREATE TABLE rollups (
    tag_id INTEGER NOT NULL,
    level INTEGER NOT NULL,
    start INTEGER NOT NULL,
    first_time INTEGER NOT NULL,
    last_time INTEGER NOT NULL,
    count INTEGER NOT NULL,
    good INTEGER NOT NULL,
    min_seq INTEGER NOT NULL,
    max_seq INTEGER NOT NULL,
    mean REAL NOT NULL,
    min REAL,
    max REAL,
    last REAL,
    PRIMARY KEY (tag_id, level, start)
) STRICT, WITHOUT ROWID;

-- Set by a repair. The next start then works out what the lost rows have left inconsistent.
ALTER TABLE gateway ADD COLUMN needs_recount INTEGER NOT NULL DEFAULT 0;
