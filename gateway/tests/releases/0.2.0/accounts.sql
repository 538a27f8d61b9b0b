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
INSERT INTO credentials VALUES(1,x'9beb1765fccfdd41ba619537b9e97f6279c627bdbe94f53fca26685b602afb62',NULL,'hmi','player',unistr('[t]Rate\u000a[Doom]'),NULL);
INSERT INTO credentials VALUES(5,x'cf8aab6c85220130ee1915439a550e97bc8546cacab92a0df4628e3d16d41257',2,NULL,NULL,'',1801369885640);
INSERT INTO credentials VALUES(6,x'52ab8b4439769dd483fd1ab2661d89390abecd19b024b58e8a57ec157ebbed4d',3,NULL,NULL,'',1801369886908);
INSERT INTO credentials VALUES(7,x'5f2c857bf1124cad3e81518f25eede5d8955a8c0c0cf15d20dfe696a8653dd0f',2,NULL,NULL,'',1801369895449);
INSERT INTO credentials VALUES(8,x'b1edf6f01749c191ff57afead79d3f3c6c0a60bfbeac50f7c5241a1ea9bf3ce8',1,NULL,NULL,'',1801369898795);
INSERT INTO credentials VALUES(9,x'8518bb6483abc8b652f554af52ea7cf08158ad534874f493a30e4db9e41e05d0',2,NULL,NULL,'',1801369898838);
INSERT INTO credentials VALUES(10,x'0d6d8cf4f0b83dbc7e76901c8acbf831859ff588c49f9d5b3e9f96039888bc48',3,NULL,NULL,'',1801369898910);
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
    player_key TEXT NOT NULL UNIQUE, minted_at INTEGER,
    UNIQUE (issuer_id, name)
) STRICT;
INSERT INTO guests VALUES(1,1,'cy@example.com','cy(40)example(2E)com','cy(40)example(2e)com',1798777898765);
CREATE TABLE guest_tokens (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    digest BLOB NOT NULL UNIQUE,
    guest_id INTEGER NOT NULL REFERENCES guests ON DELETE CASCADE,
    role TEXT NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;
INSERT INTO guest_tokens VALUES(1,x'951420bef83374ff903455683247557e3ed8133e647b2b8c771b8388e8662f74',1,'player',1798553304817);
INSERT INTO guest_tokens VALUES(2,x'5389a36cde15b0f8fccb66986bc5696e483d49a54190295502274d1c285f00af',1,'player',1798778798765);
PRAGMA writable_schema=ON;
CREATE TABLE IF NOT EXISTS sqlite_sequence(name,seq);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('users',4);
INSERT INTO sqlite_sequence VALUES('credentials',10);
INSERT INTO sqlite_sequence VALUES('guests',1);
INSERT INTO sqlite_sequence VALUES('guest_tokens',2);
CREATE INDEX credentials_by_user ON credentials (user_id);
CREATE INDEX guest_tokens_by_guest ON guest_tokens (guest_id);
CREATE INDEX guest_tokens_by_expiry ON guest_tokens (expires_at);
CREATE INDEX guests_by_mint ON guests (minted_at);
PRAGMA writable_schema=OFF;
COMMIT;
PRAGMA user_version=4;
