-- Version 2. Databases hold it, so it never changes: a change is a further file.
-- Whatever a player or a game has worded is UTF-8 in a bytea, which a database of any encoding can hold.

ALTER TABLE throng_world
    -- JSON: the game's terms, the key's fingerprint, bans, revocations and kicks.
    ADD charter bytea NOT NULL DEFAULT '{}',
    -- Changes with the charter.
    ADD stamp bigint NOT NULL DEFAULT 0;

-- In seconds.
ALTER TABLE throng_servers ADD lease float8 NOT NULL DEFAULT 0;

-- A zone has two at most, and the one with the greater id counts.
CREATE TABLE throng_snapshots (
    id bigserial PRIMARY KEY,
    zone text NOT NULL,
    -- An LZ4 block, after its length in four little-endian bytes.
    save bytea NOT NULL,
    -- The parcels that it consumed.
    arrivals bytea[] NOT NULL DEFAULT '{}'
) WITH (
    -- Every row is dead within seconds, and a vacuum that pauses would not keep up.
    autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 50, autovacuum_vacuum_cost_delay = 0,
    toast.autovacuum_vacuum_scale_factor = 0, toast.autovacuum_vacuum_threshold = 50,
    toast.autovacuum_vacuum_cost_delay = 0,
    -- Shortening the file would lock out the servers.
    vacuum_truncate = false, toast.vacuum_truncate = false
);

ALTER TABLE throng_snapshots ALTER save SET STORAGE EXTERNAL;

CREATE INDEX ON throng_snapshots (zone, id);

INSERT INTO throng_snapshots (zone, save) SELECT name, snapshot FROM throng_zones WHERE snapshot IS NOT NULL;

-- So that a vacuum frees them.
UPDATE throng_zones SET snapshot = NULL;

ALTER TABLE throng_zones
    DROP snapshot,
    -- JSON: what must be done to its snapshot as it is loaded.
    ADD repair bytea,
    -- Why the last server that tried could not load it.
    ADD fault bytea;

-- Servers know a hand-over by this, since a database that has gone back in time may give an id again.
ALTER TABLE throng_handovers ADD mark bigint NOT NULL DEFAULT (random() * 2 ^ 62)::bigint;

ALTER TABLE throng_handovers SET (autovacuum_vacuum_scale_factor = 0, vacuum_truncate = false);

ALTER TABLE throng_players
    ALTER name TYPE bytea USING convert_to(name, 'UTF8'),
    -- Its parcel, while it is absent.
    ADD party bytea,
    -- Its server is to remove its agent.
    ADD is_deleted boolean NOT NULL DEFAULT false;

CREATE INDEX ON throng_players (name) WHERE is_deleted;

-- Microseconds since 1970. Epochs and servers' ids are at least this, so that none is given twice
-- after the database has gone back in time.
CREATE OR REPLACE FUNCTION throng_clock() RETURNS bigint LANGUAGE sql
    AS 'SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint';
