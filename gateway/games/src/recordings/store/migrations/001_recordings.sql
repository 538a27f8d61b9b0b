CREATE TABLE recordings (
    number      INTEGER PRIMARY KEY AUTOINCREMENT,
    id          TEXT    NOT NULL UNIQUE,
    game        TEXT    NOT NULL,
    arena       TEXT,             -- case-folded
    started_at  INTEGER NOT NULL,
    ended_at    INTEGER NOT NULL,
    stored_at   INTEGER NOT NULL, -- when the row last changed, which is where its retention starts
    tics        INTEGER NOT NULL,
    bytes       INTEGER NOT NULL, -- of the log, before packing
    is_open     INTEGER NOT NULL, -- the game may still go on
    size        INTEGER NOT NULL, -- what it counts for in the size limit, once it is closed
    payer_group TEXT    NOT NULL,
    payer       TEXT    NOT NULL,
    summary     TEXT    NOT NULL, -- JSON: how the game was started, and its players
    clock       TEXT    NOT NULL  -- JSON
) STRICT;
CREATE INDEX recordings_by_start ON recordings (started_at, id);
CREATE INDEX recordings_by_age ON recordings (is_open, stored_at);
CREATE INDEX recordings_by_payer ON recordings (payer_group, payer, number, size, id) WHERE NOT is_open;

-- An open recording has the parts in which it was written. A closed one has a single packed part.
CREATE TABLE log_parts (
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    position  INTEGER NOT NULL, -- of the part's first byte in the log
    is_packed INTEGER NOT NULL, -- with zlib
    bytes     BLOB    NOT NULL,
    UNIQUE (recording, position)
) STRICT;

CREATE TABLE marks (
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    position  INTEGER NOT NULL, -- among the recording's marks
    mark      TEXT    NOT NULL, -- JSON
    UNIQUE (recording, position)
) STRICT;

CREATE TABLE players (
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    name      TEXT    NOT NULL, -- case-folded
    UNIQUE (recording, name)
) STRICT;
CREATE INDEX players_by_name ON players (name, recording);

-- The levels that single players' logs claim to have completed, until they have been checked.
CREATE TABLE completions (
    number    INTEGER PRIMARY KEY AUTOINCREMENT,
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    tic       INTEGER NOT NULL,
    map       TEXT    NOT NULL,
    skill     INTEGER NOT NULL,
    tics      INTEGER NOT NULL
) STRICT;
CREATE INDEX completions_by_recording ON completions (recording);

-- The recordings that the leaderboard links to.
CREATE TABLE ranked (id TEXT NOT NULL UNIQUE) STRICT;

-- The latest recordings that people have deleted, so that a game which goes on does not bring its own back.
CREATE TABLE deleted (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE) STRICT;

-- What a project last said under [recordings].
CREATE TABLE settings (name TEXT NOT NULL UNIQUE, value INTEGER NOT NULL) STRICT;
