-- One row. After a crash, `alive_at` says where the gap begins.
CREATE TABLE gateway (
    name TEXT NOT NULL,
    alive_at INTEGER NOT NULL
) STRICT;

INSERT INTO gateway VALUES ('', 0);

CREATE TABLE tags (
    id INTEGER PRIMARY KEY,
    -- The path with its case folded.
    key TEXT NOT NULL UNIQUE,
    path TEXT NOT NULL
) STRICT;

-- At most one of the value columns is set.
CREATE TABLE samples (
    -- Never reused, so it orders equal times and makes forwarding a sample twice harmless.
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    tag_id INTEGER NOT NULL,
    time INTEGER NOT NULL,
    quality INTEGER NOT NULL,
    bool_value INTEGER,
    int_value INTEGER,
    float_value REAL,
    text_value TEXT
) STRICT;

CREATE INDEX samples_by_tag ON samples (tag_id, time);
