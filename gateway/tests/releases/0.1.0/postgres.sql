CREATE SCHEMA tagfrag;
CREATE TABLE tagfrag.events (
    gateway text NOT NULL,
    "time" timestamp with time zone NOT NULL,
    seq bigint NOT NULL,
    kind text NOT NULL,
    source text NOT NULL,
    name text,
    activation text,
    priority text,
    username text,
    value text NOT NULL,
    previous text NOT NULL,
    audit boolean GENERATED ALWAYS AS ((kind = 'write'::text)) STORED NOT NULL
);
CREATE VIEW tagfrag.feed AS
 SELECT events."time",
    events.gateway,
        CASE events.kind
            WHEN 'feed'::text THEN (events.name)::bigint
            ELSE NULL::bigint
        END AS number,
    events.source AS type,
    (events.value)::jsonb AS event
   FROM tagfrag.events
  WHERE (events.kind = 'feed'::text);
CREATE TABLE tagfrag.samples (
    "time" timestamp with time zone NOT NULL,
    seq bigint NOT NULL,
    tag_id bigint NOT NULL,
    quality integer NOT NULL,
    bool_value boolean,
    int_value bigint,
    float_value double precision,
    text_value text
);
CREATE TABLE tagfrag.tags (
    id bigint NOT NULL,
    gateway text NOT NULL,
    key text NOT NULL,
    path text NOT NULL,
    max_age bigint
);
CREATE VIEW tagfrag.history AS
 SELECT samples."time",
    tags.gateway,
    tags.path,
    COALESCE(samples.float_value, (samples.int_value)::double precision, ((samples.bool_value)::integer)::double precision) AS value,
    samples.quality,
    samples.text_value AS text,
    samples.seq
   FROM (tagfrag.samples
     JOIN tagfrag.tags ON ((tags.id = samples.tag_id)));
CREATE VIEW tagfrag.journal AS
 SELECT events."time",
    events.gateway,
    events.kind,
    events.source,
    events.name,
    events.activation,
    events.priority,
    events.username,
    events.value,
    events.previous,
    events.seq
   FROM tagfrag.events
  WHERE (events.kind <> 'feed'::text);
CREATE TABLE tagfrag.migrations (
    version integer NOT NULL
);
CREATE TABLE tagfrag.progress (
    gateway text NOT NULL,
    run text NOT NULL,
    seq bigint NOT NULL,
    latest bigint
);
CREATE TABLE tagfrag.rollups (
    tag_id bigint NOT NULL,
    level bigint NOT NULL,
    start bigint NOT NULL,
    first_time bigint NOT NULL,
    last_time bigint NOT NULL,
    count bigint NOT NULL,
    good bigint NOT NULL,
    min_seq bigint NOT NULL,
    max_seq bigint NOT NULL,
    mean double precision NOT NULL,
    min double precision,
    max double precision,
    last double precision
)
WITH (fillfactor='85');
ALTER TABLE tagfrag.tags ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME tagfrag.tags_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
INSERT INTO tagfrag.events VALUES ('released', '2026-12-29 13:53:24.821+00', 1798552404628006, 'write', '[t]Rate', NULL, NULL, NULL, 'ann', '1.5', 'null', DEFAULT);
INSERT INTO tagfrag.events VALUES ('released', '2026-12-29 13:53:24.848+00', 1798552404628008, 'write', '[t]Count', NULL, NULL, NULL, 'ann', '9007199254740991', 'null', DEFAULT);
INSERT INTO tagfrag.events VALUES ('released', '2026-12-29 13:53:24.873+00', 1798552404628010, 'write', '[t]Running', NULL, NULL, NULL, 'ann', 'true', 'null', DEFAULT);
INSERT INTO tagfrag.events VALUES ('released', '2026-12-29 13:53:24.898+00', 1798552404628012, 'write', '[t]Kühl', NULL, NULL, NULL, 'ann', '"=1+1, \"kalt\"\n❄"', 'null', DEFAULT);
INSERT INTO tagfrag.events VALUES ('released', '2026-12-29 13:53:24.923+00', 1798552404628014, 'write', '[t]Rate', NULL, NULL, NULL, 'ann', '0.1', '1.5', DEFAULT);
INSERT INTO tagfrag.events VALUES ('released', '2026-12-29 13:53:24.948+00', 1798552404628016, 'write', '[t]Count', NULL, NULL, NULL, 'ann', '-3', '9007199254740991', DEFAULT);
INSERT INTO tagfrag.events VALUES ('released', '2026-12-29 13:53:24.973+00', 1798552404628018, 'write', '[t]Running', NULL, NULL, NULL, 'ann', 'false', 'true', DEFAULT);
INSERT INTO tagfrag.events VALUES ('released', '2026-12-29 13:53:25.002+00', 1798552404628020, 'write', '[t]Rate', NULL, NULL, NULL, 'ann', '12.25', '0.1', DEFAULT);
INSERT INTO tagfrag.events VALUES ('released', '2026-12-29 13:53:25.002+00', 1798552404628021, 'active', '[t]Rate', 'Too fast', '498d1bf2-1', 'High', NULL, '12.25', 'null', DEFAULT);
INSERT INTO tagfrag.events VALUES ('released', '2026-12-29 13:53:25.043+00', 1798552404628022, 'ack', '[t]Rate', 'Too fast', '498d1bf2-1', 'High', 'ann', '12.25', 'null', DEFAULT);
INSERT INTO tagfrag.events VALUES ('released', '2026-12-29 13:53:25.165+00', 1798552404628024, 'feed', 'player_joined', '1', NULL, NULL, NULL, '{"game":"doom","number":1,"player":"ann","time":1798552405165,"type":"player_joined","version":1}', 'null', DEFAULT);
INSERT INTO tagfrag.events VALUES ('released', '2026-12-29 13:53:25.166+00', 1798552404628026, 'feed', 'game_started', '2', NULL, NULL, NULL, '{"game":"doom","iwad":"doom1.wad","number":2,"player":"ann","pwads":[],"time":1798552405166,"type":"game_started","version":1}', 'null', DEFAULT);
INSERT INTO tagfrag.events VALUES ('released', '2026-12-29 13:53:25.191+00', 1798552404628027, 'feed', 'level_completed', '3', NULL, NULL, NULL, '{"game":"doom","items":5,"iwad":"doom1.wad","kills":4,"leaderboard":[{"items":5,"kills":4,"player":"ann","seconds":20.0,"secrets":1,"tics":700,"time":1798552405191}],"map":"E1M1","number":3,"player":"ann","pwads":[],"seconds":20.0,"secrets":1,"skill":3,"tics":700,"time":1798552405191,"totalItems":7,"totalKills":6,"totalSecrets":2,"type":"level_completed","version":1}', 'null', DEFAULT);
INSERT INTO tagfrag.events VALUES ('released', '2026-12-29 13:53:25.215+00', 1798552404628029, 'feed', 'game_ended', '4', NULL, NULL, NULL, '{"game":"doom","number":4,"player":"ann","time":1798552405215,"type":"game_ended","version":1}', 'null', DEFAULT);
INSERT INTO tagfrag.events VALUES ('released', '2026-12-29 13:53:25.215+00', 1798552404628030, 'feed', 'player_left', '5', NULL, NULL, NULL, '{"game":"doom","number":5,"player":"ann","reason":"closed","time":1798552405215,"type":"player_left","version":1}', 'null', DEFAULT);
INSERT INTO tagfrag.migrations VALUES (1);
INSERT INTO tagfrag.migrations VALUES (2);
INSERT INTO tagfrag.progress VALUES ('released', 'f61d2f8024c762e831eab86323f9cf50', 1798552404628035, 1798552408084);
INSERT INTO tagfrag.rollups VALUES (1, 0, 1798552404000, 1798552404676, 1798552404898, 2, 0, 1798552404628003, 1798552404628011, 0, NULL, NULL, NULL);
INSERT INTO tagfrag.rollups VALUES (1, 0, 1798552408000, 1798552408084, 1798552408084, 1, 0, 1798552404628033, 1798552404628033, 0, NULL, NULL, NULL);
INSERT INTO tagfrag.rollups VALUES (2, 0, 1798552404000, 1798552404676, 1798552404948, 3, 100, 1798552404628004, 1798552404628015, 9.007199254740991e+15, -3, 9.007199254740991e+15, -3);
INSERT INTO tagfrag.rollups VALUES (2, 0, 1798552408000, 1798552408084, 1798552408084, 1, 0, 1798552404628032, 1798552404628032, 0, NULL, NULL, NULL);
INSERT INTO tagfrag.rollups VALUES (3, 0, 1798552405000, 1798552405163, 1798552405215, 3, 49, 1798552404628023, 1798552404628028, 87, 87, 87, NULL);
INSERT INTO tagfrag.rollups VALUES (3, 0, 1798552408000, 1798552408084, 1798552408084, 1, 0, 1798552404628031, 1798552404628031, 0, NULL, NULL, NULL);
INSERT INTO tagfrag.rollups VALUES (4, 0, 1798552404000, 1798552404676, 1798552404923, 3, 102, 1798552404628002, 1798552404628013, 1.5, 0.1, 1.5, 0.1);
INSERT INTO tagfrag.rollups VALUES (4, 0, 1798552405000, 1798552405002, 1798552405002, 1, 0, 1798552404628019, 1798552404628019, 0, 12.25, 12.25, 12.25);
INSERT INTO tagfrag.rollups VALUES (4, 0, 1798552408000, 1798552408084, 1798552408084, 1, 0, 1798552404628034, 1798552404628034, 0, NULL, NULL, NULL);
INSERT INTO tagfrag.rollups VALUES (5, 0, 1798552404000, 1798552404676, 1798552404973, 3, 100, 1798552404628001, 1798552404628017, 1, 0, 1, 0);
INSERT INTO tagfrag.rollups VALUES (5, 0, 1798552408000, 1798552408084, 1798552408084, 1, 0, 1798552404628035, 1798552404628035, 0, NULL, NULL, NULL);
INSERT INTO tagfrag.rollups VALUES (1, 1, 1798552400000, 1798552404676, 1798552408084, 3, 0, 1798552404628003, 1798552404628033, 0, NULL, NULL, NULL);
INSERT INTO tagfrag.rollups VALUES (2, 1, 1798552400000, 1798552404676, 1798552408084, 4, 3236, 1798552404628004, 1798552404628032, 278343611085936.25, -3, 9.007199254740991e+15, NULL);
INSERT INTO tagfrag.rollups VALUES (3, 1, 1798552400000, 1798552405163, 1798552408084, 4, 49, 1798552404628023, 1798552404628031, 87, 87, 87, NULL);
INSERT INTO tagfrag.rollups VALUES (4, 1, 1798552400000, 1798552404676, 1798552408084, 5, 3263, 1798552404628002, 1798552404628034, 11.61979773214833, 0.1, 12.25, NULL);
INSERT INTO tagfrag.rollups VALUES (5, 1, 1798552400000, 1798552404676, 1798552408084, 4, 3211, 1798552404628001, 1798552404628035, 0.031142946122703206, 0, 1, NULL);
INSERT INTO tagfrag.rollups VALUES (1, 2, 1798552400000, 1798552404676, 1798552408084, 3, 0, 1798552404628003, 1798552404628033, 0, NULL, NULL, NULL);
INSERT INTO tagfrag.rollups VALUES (2, 2, 1798552400000, 1798552404676, 1798552408084, 4, 3236, 1798552404628004, 1798552404628032, 278343611085936.25, -3, 9.007199254740991e+15, NULL);
INSERT INTO tagfrag.rollups VALUES (3, 2, 1798552400000, 1798552405163, 1798552408084, 4, 49, 1798552404628023, 1798552404628031, 87, 87, 87, NULL);
INSERT INTO tagfrag.rollups VALUES (4, 2, 1798552400000, 1798552404676, 1798552408084, 5, 3263, 1798552404628002, 1798552404628034, 11.61979773214833, 0.1, 12.25, NULL);
INSERT INTO tagfrag.rollups VALUES (5, 2, 1798552400000, 1798552404676, 1798552408084, 4, 3211, 1798552404628001, 1798552404628035, 0.031142946122703206, 0, 1, NULL);
INSERT INTO tagfrag.rollups VALUES (1, 3, 1798552000000, 1798552404676, 1798552408084, 3, 0, 1798552404628003, 1798552404628033, 0, NULL, NULL, NULL);
INSERT INTO tagfrag.rollups VALUES (2, 3, 1798552000000, 1798552404676, 1798552408084, 4, 3236, 1798552404628004, 1798552404628032, 278343611085936.25, -3, 9.007199254740991e+15, NULL);
INSERT INTO tagfrag.rollups VALUES (3, 3, 1798552000000, 1798552405163, 1798552408084, 4, 49, 1798552404628023, 1798552404628031, 87, 87, 87, NULL);
INSERT INTO tagfrag.rollups VALUES (4, 3, 1798552000000, 1798552404676, 1798552408084, 5, 3263, 1798552404628002, 1798552404628034, 11.61979773214833, 0.1, 12.25, NULL);
INSERT INTO tagfrag.rollups VALUES (5, 3, 1798552000000, 1798552404676, 1798552408084, 4, 3211, 1798552404628001, 1798552404628035, 0.031142946122703206, 0, 1, NULL);
INSERT INTO tagfrag.rollups VALUES (1, 4, 1798550000000, 1798552404676, 1798552408084, 3, 0, 1798552404628003, 1798552404628033, 0, NULL, NULL, NULL);
INSERT INTO tagfrag.rollups VALUES (2, 4, 1798550000000, 1798552404676, 1798552408084, 4, 3236, 1798552404628004, 1798552404628032, 278343611085936.25, -3, 9.007199254740991e+15, NULL);
INSERT INTO tagfrag.rollups VALUES (3, 4, 1798550000000, 1798552405163, 1798552408084, 4, 49, 1798552404628023, 1798552404628031, 87, 87, 87, NULL);
INSERT INTO tagfrag.rollups VALUES (4, 4, 1798550000000, 1798552404676, 1798552408084, 5, 3263, 1798552404628002, 1798552404628034, 11.61979773214833, 0.1, 12.25, NULL);
INSERT INTO tagfrag.rollups VALUES (5, 4, 1798550000000, 1798552404676, 1798552408084, 4, 3211, 1798552404628001, 1798552404628035, 0.031142946122703206, 0, 1, NULL);
INSERT INTO tagfrag.samples VALUES ('2026-12-29 13:53:24.676+00', 1798552404628003, 1, 258, NULL, NULL, NULL, NULL);
INSERT INTO tagfrag.samples VALUES ('2026-12-29 13:53:24.898+00', 1798552404628011, 1, 192, NULL, NULL, NULL, '=1+1, "kalt"
❄');
INSERT INTO tagfrag.samples VALUES ('2026-12-29 13:53:28.084+00', 1798552404628033, 1, 522, NULL, NULL, NULL, NULL);
INSERT INTO tagfrag.samples VALUES ('2026-12-29 13:53:24.676+00', 1798552404628004, 2, 258, NULL, NULL, NULL, NULL);
INSERT INTO tagfrag.samples VALUES ('2026-12-29 13:53:24.848+00', 1798552404628007, 2, 192, NULL, 9007199254740991, NULL, NULL);
INSERT INTO tagfrag.samples VALUES ('2026-12-29 13:53:24.948+00', 1798552404628015, 2, 192, NULL, -3, NULL, NULL);
INSERT INTO tagfrag.samples VALUES ('2026-12-29 13:53:28.084+00', 1798552404628032, 2, 522, NULL, NULL, NULL, NULL);
INSERT INTO tagfrag.samples VALUES ('2026-12-29 13:53:25.163+00', 1798552404628023, 3, 258, NULL, NULL, NULL, NULL);
INSERT INTO tagfrag.samples VALUES ('2026-12-29 13:53:25.166+00', 1798552404628025, 3, 192, NULL, 87, NULL, NULL);
INSERT INTO tagfrag.samples VALUES ('2026-12-29 13:53:25.215+00', 1798552404628028, 3, 257, NULL, 87, NULL, NULL);
INSERT INTO tagfrag.samples VALUES ('2026-12-29 13:53:28.084+00', 1798552404628031, 3, 522, NULL, NULL, NULL, NULL);
INSERT INTO tagfrag.samples VALUES ('2026-12-29 13:53:24.676+00', 1798552404628002, 4, 258, NULL, NULL, NULL, NULL);
INSERT INTO tagfrag.samples VALUES ('2026-12-29 13:53:24.821+00', 1798552404628005, 4, 192, NULL, NULL, 1.5, NULL);
INSERT INTO tagfrag.samples VALUES ('2026-12-29 13:53:24.923+00', 1798552404628013, 4, 192, NULL, NULL, 0.1, NULL);
INSERT INTO tagfrag.samples VALUES ('2026-12-29 13:53:25.002+00', 1798552404628019, 4, 192, NULL, NULL, 12.25, NULL);
INSERT INTO tagfrag.samples VALUES ('2026-12-29 13:53:28.084+00', 1798552404628034, 4, 522, NULL, NULL, NULL, NULL);
INSERT INTO tagfrag.samples VALUES ('2026-12-29 13:53:24.676+00', 1798552404628001, 5, 258, NULL, NULL, NULL, NULL);
INSERT INTO tagfrag.samples VALUES ('2026-12-29 13:53:24.873+00', 1798552404628009, 5, 192, true, NULL, NULL, NULL);
INSERT INTO tagfrag.samples VALUES ('2026-12-29 13:53:24.973+00', 1798552404628017, 5, 192, false, NULL, NULL, NULL);
INSERT INTO tagfrag.samples VALUES ('2026-12-29 13:53:28.084+00', 1798552404628035, 5, 522, NULL, NULL, NULL, NULL);
INSERT INTO tagfrag.tags OVERRIDING SYSTEM VALUE VALUES (1, 'released', '[t]kühl', '[t]Kühl', 3153600000000);
INSERT INTO tagfrag.tags OVERRIDING SYSTEM VALUE VALUES (2, 'released', '[t]count', '[t]Count', 2592000000000);
INSERT INTO tagfrag.tags OVERRIDING SYSTEM VALUE VALUES (3, 'released', '[doom]players/ann/health', '[Doom]Players/ann/Health', 3153600000000);
INSERT INTO tagfrag.tags OVERRIDING SYSTEM VALUE VALUES (4, 'released', '[t]rate', '[t]Rate', 3153600000000);
INSERT INTO tagfrag.tags OVERRIDING SYSTEM VALUE VALUES (5, 'released', '[t]running', '[t]Running', 3153600000000);
SELECT pg_catalog.setval('tagfrag.tags_id_seq', 5, true);
ALTER TABLE ONLY tagfrag.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (gateway, audit, "time", seq);
ALTER TABLE ONLY tagfrag.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY tagfrag.progress
    ADD CONSTRAINT progress_pkey PRIMARY KEY (gateway, run);
ALTER TABLE ONLY tagfrag.rollups
    ADD CONSTRAINT rollups_pkey PRIMARY KEY (tag_id, level, start);
ALTER TABLE ONLY tagfrag.samples
    ADD CONSTRAINT samples_pkey PRIMARY KEY (tag_id, "time", seq);
ALTER TABLE ONLY tagfrag.tags
    ADD CONSTRAINT tags_gateway_key_key UNIQUE (gateway, key);
ALTER TABLE ONLY tagfrag.tags
    ADD CONSTRAINT tags_pkey PRIMARY KEY (id);
CREATE INDEX alarms_by_time ON tagfrag.events USING btree (gateway, audit, "time", seq) WHERE ((kind <> 'feed'::text) AND (NOT audit));
