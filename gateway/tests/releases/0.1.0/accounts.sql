PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE site (
    -- Tells this gateway's cookie from that of another on the same host. It is not a secret.
    label TEXT NOT NULL,
    has_started INTEGER NOT NULL
, last_serial INTEGER NOT NULL DEFAULT 1) STRICT;
INSERT INTO site VALUES('917dcaf0',1,1);
CREATE TABLE users (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    role TEXT NOT NULL,
    password_hash TEXT NOT NULL
) STRICT;
INSERT INTO users VALUES(1,'admin','admin','$argon2id$v=19$m=19456,t=2,p=1$GKTfkJr+vpeciR9dwpvCHA$ToTT4G4/64zpgkcP2gA/Z7skkO7YKhboWKXxMKIBX+Y');
INSERT INTO users VALUES(2,'ann','operator','$argon2id$v=19$m=19456,t=2,p=1$mJ00Jew4MxrL7wcBwvJA0w$4iZc39k2qjh2B+h9i7YnfJ6fCg8aK3jHoapSZJgB2lU');
INSERT INTO users VALUES(3,'bob','player','$argon2id$v=19$m=19456,t=2,p=1$bCeGDFVX84OvChE3GcpRmQ$pbwZZgLu7EhWO6rD9iNH+CDkYekrUqhpeRPjOSNuE3c');
CREATE TABLE credentials (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    digest BLOB NOT NULL UNIQUE,
    user_id INTEGER REFERENCES users ON DELETE CASCADE,
    name TEXT UNIQUE COLLATE NOCASE,
    role TEXT,
    -- One to a line. Empty means every tag.
    prefixes TEXT NOT NULL DEFAULT '',
    expires_at INTEGER,
    CHECK ((user_id IS NULL) = (name IS NOT NULL) AND (name IS NULL) = (role IS NULL))
) STRICT;
INSERT INTO credentials VALUES(1,X'9beb1765fccfdd41ba619537b9e97f6279c627bdbe94f53fca26685b602afb62',NULL,'hmi','player',replace('[t]Rate\n[Doom]','\n',char(10)),NULL);
CREATE TABLE tickets (
    digest BLOB PRIMARY KEY,
    scope TEXT NOT NULL,
    -- Null for an anonymous caller. A ticket is void once its credential is gone.
    credential_id INTEGER,
    -- Null while a page's socket holds it.
    expires_at INTEGER
, seat TEXT, guest_id INTEGER) STRICT, WITHOUT ROWID;
CREATE TABLE guests (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    issuer_id INTEGER NOT NULL REFERENCES credentials ON DELETE CASCADE,
    -- Exactly as the HMI gave it: only the HMI knows which of its names are the same person's.
    name TEXT NOT NULL,
    -- The name of its player's folder, and that with the case folded.
    player TEXT NOT NULL,
    player_key TEXT NOT NULL UNIQUE,
    UNIQUE (issuer_id, name)
) STRICT;
INSERT INTO guests VALUES(1,1,'cy@example.com','cy(40)example(2E)com','cy(40)example(2e)com');
CREATE TABLE guest_tokens (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    digest BLOB NOT NULL UNIQUE,
    guest_id INTEGER NOT NULL REFERENCES guests ON DELETE CASCADE,
    role TEXT NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;
INSERT INTO guest_tokens VALUES(1,X'951420bef83374ff903455683247557e3ed8133e647b2b8c771b8388e8662f74',1,'player',1798553304817);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('users',4);
INSERT INTO sqlite_sequence VALUES('credentials',4);
INSERT INTO sqlite_sequence VALUES('guests',1);
INSERT INTO sqlite_sequence VALUES('guest_tokens',1);
CREATE INDEX credentials_by_user ON credentials (user_id);
CREATE INDEX guest_tokens_by_guest ON guest_tokens (guest_id);
CREATE INDEX guest_tokens_by_expiry ON guest_tokens (expires_at);
COMMIT;
PRAGMA user_version=3;
