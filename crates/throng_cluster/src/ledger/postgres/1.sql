-- Version 1. Databases hold it, so it never changes: a change is a further file.

CREATE TABLE throng_world (
    is_only_row boolean PRIMARY KEY DEFAULT true CHECK (is_only_row),
    game text NOT NULL
);

CREATE TABLE throng_servers (
    id bigserial PRIMARY KEY,
    name text NOT NULL,
    address text NOT NULL,
    lease_ends timestamptz NOT NULL,
    wants_zones boolean NOT NULL
);

CREATE TABLE throng_zones (
    name text PRIMARY KEY,
    ids integer NOT NULL UNIQUE,
    owner bigint,
    -- Rises with each claim. Every write names it.
    epoch bigint NOT NULL DEFAULT 0,
    -- Counts the snapshots of this epoch.
    revision bigint NOT NULL DEFAULT 0,
    lease_ends timestamptz NOT NULL DEFAULT now(),
    agents bigint NOT NULL DEFAULT 0,
    -- A save of the zone's world, as an LZ4 block after its length in four little-endian bytes.
    snapshot bytea
) WITH (fillfactor = 50);

ALTER TABLE throng_zones ALTER snapshot SET STORAGE EXTERNAL;

CREATE TABLE throng_handovers (
    id bigserial PRIMARY KEY,
    zone text NOT NULL,
    parcel bytea NOT NULL
);

CREATE INDEX ON throng_handovers (zone);

-- The zone that has each player, or to which it is on its way.
CREATE TABLE throng_players (
    name text PRIMARY KEY,
    zone text NOT NULL
);
