PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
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
INSERT INTO recordings VALUES(1,'ea214ee769515fc9','doom',NULL,1798777887239,1798777890324,1798777890351,108,412,0,1439,'bob','bob','{"arena":null,"game":{"class":0,"extraArgs":[],"files":[{"name":"doom1.wad","sha256":"1d7d43be501e67d927e415e0b8f3e29c3bf33075e859721816f652a526cac771"}],"fromSave":false,"game":"doom","hosted":false,"skill":3,"warp":[1,1]},"map":"E1M1","roster":[{"name":"Sim1","participant":{"account":"917dcaf0 {\"User\":3}","key":"4ab721906b6c464fb2ada442caa4db6e","payer":{"caller":"bob","group":"bob"},"sharing":{"record":true,"watchable":true}},"seat":0,"tic":0}],"skill":3,"writer":"4ab721906b6c464fb2ada442caa4db6e"}','[{"tic":0,"time":1798777887239}]');
INSERT INTO recordings VALUES(3,'dedf9b3dd8720e52','doom','a',1798777891195,1798777894280,1798777896958,108,709,0,1531,'bob','bob','{"arena":{"key":"a","spelling":"A"},"game":{"class":0,"extraArgs":[],"files":[{"name":"doom1.wad","sha256":"1d7d43be501e67d927e415e0b8f3e29c3bf33075e859721816f652a526cac771"}],"fromSave":false,"game":"doom","hosted":true,"skill":3,"warp":null},"map":"E1M1","roster":[{"name":"Sim1","participant":{"account":"917dcaf0 {\"User\":3}","key":"b06b2cc52bca387bc78b80ad98497ee9","payer":{"caller":"bob","group":"bob"},"sharing":{"record":true,"watchable":true}},"seat":0,"tic":0},{"name":"","participant":null,"seat":0,"tic":107}],"skill":3,"writer":""}','[{"tic":0,"time":1798777891195}]');
CREATE TABLE log_parts (
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    position  INTEGER NOT NULL, -- of the part's first byte in the log
    is_packed INTEGER NOT NULL, -- with zlib
    bytes     BLOB    NOT NULL,
    UNIQUE (recording, position)
) STRICT;
INSERT INTO log_parts VALUES(1,0,1,x'789c3d914f2b454118c67fe7ca868d524ab220f9b351276441162411b1b65176ca42a2bb51ce7d66a17c0f4b1b8b8352fe4591a4c4423612f902ae85db39de19aed3f9cdf4ce3cef33efbc53d8aac3be1a3f8cc733b19b8a304a45fc9414ff83b2214a296812f5a236d41afe18f5a06e5c9a2529ae92e1baf2205c412de805b79ae3368d65632047157488fbc0f45a0ad28e6afab9a5674683c99cdf726b96b461d10e1a43cda880ca6801f5a376348f46d148a86b1a0da209b418b6e6503d1a429fa813cda2e7e0708abed1017a43fbe8011da16b74892ed023ba42efe80e7da12754eb43df8fd48f7640286cdb680a6bafd95fb14ad031da0d0e67c1f31edda293df76560dfaaca741bf6ef7369b3de3c6180e768df60651c40f0f598e14');
INSERT INTO log_parts VALUES(3,0,1,x'789ca552a14e0341109db9db36d78626755057790ed284a4b28eca937554e2a8c49020119054222b91276b482af90464153979a6e1806b977d6f9b6dd0bd5c5edece7b333733b76a444435d6ac6155f058d93f479248a5a9fa946fd4b1f01a55edb9786750fc34544fa65be07c074cad53cd0d60eeac082d155821cd2ce854d014d04519c9daffaa4e992631b03408f5d64d2a1716b17c5f964af645a5fbcbca753b863b39bfbf3e45e0ae4575d9c4c712261bd017d0a4c1806f2f02f60d93f895a16f1850e2bcae810f9c724c47c5487f07cb23e86c0bba06ac703ea3d4075d514a41274c1ef97571948abc8025918365aeadd8d5177b357ac3f99d9d2ec4734e145a1c85b54fb9574006e32bed2953c712a6a9ac17b9c37ce37f7467306127c39ae159c58913bfc238e44a1456b8641b15200714a1838f4365fc9381d8db4fbde4005c5bf9dd713689dc2d7bc655fb0382aa686a');
CREATE TABLE marks (
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    position  INTEGER NOT NULL, -- among the recording's marks
    mark      TEXT    NOT NULL, -- JSON
    UNIQUE (recording, position)
) STRICT;
INSERT INTO marks VALUES(1,0,'{"kind":"level","map":"E1M1","otherSeat":null,"seat":0,"tic":3}');
INSERT INTO marks VALUES(3,0,'{"kind":"level","map":"E1M1","otherSeat":null,"seat":0,"tic":0}');
CREATE TABLE players (
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    name      TEXT    NOT NULL, -- case-folded
    UNIQUE (recording, name)
) STRICT;
INSERT INTO players VALUES(1,'sim1');
INSERT INTO players VALUES(3,'sim1');
CREATE TABLE completions (
    number    INTEGER PRIMARY KEY AUTOINCREMENT,
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    tic       INTEGER NOT NULL,
    map       TEXT    NOT NULL,
    skill     INTEGER NOT NULL,
    tics      INTEGER NOT NULL
) STRICT;
CREATE TABLE ranked (id TEXT NOT NULL UNIQUE) STRICT;
CREATE TABLE deleted (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE) STRICT;
CREATE TABLE settings (name TEXT NOT NULL UNIQUE, value INTEGER NOT NULL) STRICT;
INSERT INTO settings VALUES('retention',3153600000000);
PRAGMA writable_schema=ON;
CREATE TABLE IF NOT EXISTS sqlite_sequence(name,seq);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('recordings',6);
CREATE INDEX recordings_by_start ON recordings (started_at, id);
CREATE INDEX recordings_by_age ON recordings (is_open, stored_at);
CREATE INDEX recordings_by_payer ON recordings (payer_group, payer, number, size, id) WHERE NOT is_open;
CREATE INDEX players_by_name ON players (name, recording);
CREATE INDEX completions_by_recording ON completions (recording);
PRAGMA writable_schema=OFF;
COMMIT;
PRAGMA user_version=1;
