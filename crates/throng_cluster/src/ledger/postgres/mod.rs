//! The ledger in PostgreSQL.
//!
//! Each write of a server is one statement with a short answer. So a server that freezes holds no lock,
//! and all times are the database's.

mod address;
mod join;
mod link;
mod office;
mod rows;
mod schema;
mod tls;

pub(crate) use address::Address;
pub(crate) use join::join;
pub(crate) use office::DatabaseOffice;

use super::{
    Charter, Commit, Fate, Ledger, Location, Member, Parcel, Repair, Result, Roll, ServerId,
    Tenure, Waiting, ZoneRow,
};
use crate::ClusterError;
use bevy_throng::{IdRange, zone::ZoneName};
use link::{Link, Value};
use std::{sync::Arc, time::Duration};
use tokio_postgres::Row;

/// The deadline of each call while a server joins, and of an operator's.
const PATIENCE: Duration = Duration::from_secs(30);

/// A zone's row is locked while its snapshot is written, which renews its lease too.
const RENEW: &str = "
    WITH server AS (
        INSERT INTO throng_servers VALUES ($1, $2, $3, now() + make_interval(secs => $4), $5, $4)
        ON CONFLICT (id) DO UPDATE SET lease_ends = excluded.lease_ends, wants_zones = excluded.wants_zones
    )
    UPDATE throng_zones SET lease_ends = now() + make_interval(secs => $4)
    WHERE name IN (
        SELECT name FROM throng_zones JOIN unnest($6, $7) held (name, epoch) USING (name, epoch)
        WHERE owner = $1 FOR NO KEY UPDATE OF throng_zones SKIP LOCKED
    )
    RETURNING name";

const ZONES: &str = "
    SELECT name, ids, owner, epoch, revision, extract(epoch FROM now() - lease_ends)::float8, agents,
        fault IS NOT NULL
    FROM throng_zones ORDER BY ids";

const WORLD: &str = "
    SELECT stamp, CASE WHEN stamp = ANY ($1) THEN NULL ELSE charter END,
        ARRAY(SELECT name FROM throng_players WHERE is_deleted)
    FROM throng_world";

const CLAIM: &str = "
    UPDATE throng_zones
    SET owner = $1, epoch = greatest(epoch + 1, throng_clock()), revision = 0,
        lease_ends = now() + make_interval(secs => $2)
    WHERE name = (
        SELECT name FROM throng_zones
        WHERE name = $3 AND epoch = $4 AND (owner IS NULL OR owner = $1 OR lease_ends <= now())
        FOR NO KEY UPDATE SKIP LOCKED
    )
    RETURNING epoch";

const ABANDON: &str = "
    UPDATE throng_zones SET owner = NULL, lease_ends = now(), fault = $3 WHERE name = $1 AND epoch = $2";

/// The new epochs are past the tenure's even if the clock of a promoted standby is behind.
const GO_BACK: &str = "
    UPDATE throng_zones
    SET owner = NULL, epoch = greatest(epoch + 1, $2 + 1, throng_clock()), revision = 0, lease_ends = now()
    WHERE EXISTS (SELECT FROM throng_zones WHERE name = $1 AND epoch <= $2)
    RETURNING 1";

const SNAPSHOT: &str = "
    SELECT (SELECT save FROM throng_snapshots WHERE zone = $1 ORDER BY id DESC LIMIT 1), repair
    FROM throng_zones WHERE name = $1";

/// It builds only on what the database still has: the snapshot before it, and every parcel consumed.
const COMMIT: &str = "
    WITH arrived AS (
        SELECT id, parcel FROM throng_handovers WHERE zone = $1 AND mark = ANY ($8)
    ), stored AS (
        UPDATE throng_zones
        SET agents = $5, revision = $3, repair = NULL, fault = NULL,
            owner = CASE WHEN $6 THEN NULL ELSE owner END,
            lease_ends = CASE WHEN $6 THEN now() ELSE now() + make_interval(secs => $7) END
        WHERE name = $1 AND epoch = $2 AND revision = $3 - 1 AND (SELECT count(*) FROM arrived) = cardinality($8)
        RETURNING 1
    ), kept AS (
        INSERT INTO throng_snapshots (zone, save, arrivals)
        SELECT $1, $4, ARRAY(SELECT parcel FROM arrived ORDER BY id) FROM stored
    ), outdated AS (
        DELETE FROM throng_snapshots
        WHERE zone = $1 AND id < (SELECT max(id) FROM throng_snapshots WHERE zone = $1) AND EXISTS (TABLE stored)
    ), consumed AS (
        DELETE FROM throng_handovers WHERE id IN (SELECT id FROM arrived) AND EXISTS (TABLE stored)
    ), sent AS (
        INSERT INTO throng_handovers (zone, parcel) SELECT * FROM unnest($9, $10) WHERE EXISTS (TABLE stored)
    ), gone AS (
        SELECT * FROM unnest($11, $12, $13, $14) gone (name, zone, party, is_double) WHERE EXISTS (TABLE stored)
    ), moved AS (
        INSERT INTO throng_players AS player (name, zone, party)
        SELECT name, zone, party FROM gone WHERE zone IS NOT NULL AND NOT is_double
        ON CONFLICT (name) DO UPDATE SET zone = excluded.zone, party = coalesce(excluded.party, player.party)
    ), undoubled AS (
        UPDATE throng_players player SET zone = gone.zone FROM gone
        WHERE player.name = gone.name AND gone.is_double AND player.zone = $1
    ), forgotten AS (
        DELETE FROM throng_players player USING gone
        WHERE player.name = gone.name AND gone.zone IS NULL AND player.zone = $1 AND player.party IS NULL
    )
    TABLE stored";

const REVISION: &str = "SELECT FROM throng_zones WHERE name = $1 AND epoch = $2 AND revision = $3";

/// A backlog comes in parts, so that each meets its deadline.
const WAITING: &str = "
    SELECT mark, zone, NULL, id FROM throng_handovers WHERE zone = ANY ($1) AND mark = ANY ($2)
    UNION ALL (
        SELECT mark, zone, parcel, id FROM throng_handovers WHERE zone = ANY ($1) AND mark <> ALL ($2)
        ORDER BY id LIMIT 512
    )
    ORDER BY id";

const WELCOME: &str = "
    WITH asked AS (
        SELECT * FROM unnest($1, $2, $3) asked (name, zone, parcel)
        WHERE NOT EXISTS (SELECT FROM throng_players WHERE name = asked.name)
    ), new AS (
        INSERT INTO throng_players SELECT name, zone FROM asked ORDER BY name ON CONFLICT DO NOTHING RETURNING name
    )
    INSERT INTO throng_handovers (zone, parcel) SELECT zone, parcel FROM asked JOIN new USING (name)";

const RECALL: &str = "
    WITH absent AS (
        SELECT name, zone, party FROM throng_players WHERE name = ANY ($1) AND party IS NOT NULL
        FOR NO KEY UPDATE SKIP LOCKED
    ), recalled AS (
        UPDATE throng_players SET party = NULL WHERE name IN (SELECT name FROM absent)
    )
    INSERT INTO throng_handovers (zone, parcel) SELECT zone, party FROM absent";

const LOCATE: &str = "
    SELECT player.name, player.zone, player.is_deleted, server.id, server.address
    FROM throng_players player
    LEFT JOIN throng_zones zone ON zone.name = player.zone AND zone.lease_ends > now()
    LEFT JOIN throng_servers server ON server.id = zone.owner
    WHERE player.name = ANY ($1)";

struct Database {
    link: Link,
    member: Member,
    id: ServerId,
    charter: Arc<Charter>,
    /// That of the charter, once it has been read on this link.
    stamp: Option<i64>,
}

fn zone_row(row: &Row) -> Option<ZoneRow> {
    Some(ZoneRow {
        name: rows::zone_name(row, 0)?,
        ids: IdRange::new(row.try_get::<_, i32>(1).ok()?.try_into().ok()?)?,
        owner: row.try_get(2).ok()?,
        epoch: row.try_get(3).ok()?,
        revision: row.try_get(4).ok()?,
        idle_for: Duration::try_from_secs_f64(row.try_get(5).ok()?).ok(),
        agents: row.try_get::<_, i64>(6).ok()?.unsigned_abs(),
        is_faulty: row.try_get(7).ok()?,
    })
}

fn location(row: &Row) -> Option<(String, Location)> {
    let location = match (row.try_get(2).ok()?, row.try_get(3).ok()?) {
        (true, _) => Location::deleted(),
        (false, Some(server)) => Location::On(server, row.try_get(4).ok()?),
        (false, None) => Location::Away(rows::zone_name(row, 1)?),
    };
    Some((rows::text(row, 0)?, location))
}

impl Database {
    /// Reads the charter if it has changed, and returns the players that are to be deleted.
    fn read_world(&mut self) -> Result<Vec<String>> {
        let world = self.link.query_one(WORLD, &[&self.stamp.as_slice()])?;
        if let Some(json) = world.try_get(1)? {
            self.stamp = Some(world.try_get(0)?);
            match rows::parse_charter(json) {
                Ok(charter) => self.charter = Arc::new(charter),
                Err(error) => tracing::error!("{error}; the last one holds"),
            }
        }
        let deleted: Vec<&[u8]> = world.try_get(2)?;
        if !deleted.is_empty() {
            // One may have become absent before its server heard of it.
            self.link.query(RECALL, &[&deleted])?;
        }
        let names = deleted.into_iter().map(String::from_utf8_lossy);
        Ok(names.map(Into::into).collect())
    }

    fn locate_all(&mut self, players: &[(String, ZoneName)]) -> Result<Vec<(String, Location)>> {
        let names = Vec::from_iter(players.iter().map(|(name, _)| name.as_bytes()));
        let zones = Vec::from_iter(players.iter().map(|(_, zone)| zone.as_str()));
        let newcomers = players
            .iter()
            .map(|(name, _)| Parcel::Newcomer(name.clone()));
        let parcels = Vec::from_iter(newcomers.map(|parcel| parcel.encode()));
        let parcels = Vec::from_iter(parcels.iter().map(Vec::as_slice));
        self.link.query(WELCOME, &[&names, &zones, &parcels])?;
        self.link.query(RECALL, &[&names])?;
        let rows = self.link.query(LOCATE, &[&names])?;
        Ok(rows.iter().filter_map(location).collect())
    }
}

impl Ledger for Database {
    fn renew(&mut self, held: &[Tenure], wants_zones: bool) -> Result<Roll> {
        let zones = Vec::from_iter(held.iter().map(|own| own.zone.as_str()));
        let epochs = Vec::from_iter(held.iter().map(|own| own.epoch));
        let values: [&dyn Value; _] = [
            &self.id,
            &self.member.name.as_str(),
            &self.member.address.as_str(),
            &self.member.lease.as_secs_f64(),
            &wants_zones,
            &zones,
            &epochs.as_slice(),
        ];
        let renewed = self.link.query(RENEW, &values)?;
        let renewed = renewed.iter().filter_map(|row| rows::zone_name(row, 0));
        let servers = rows::servers(&mut self.link, schema::NEWEST)?;
        let zones = self.link.query(ZONES, &[])?;
        Ok(Roll {
            servers: servers.into_iter().map(|(server, _)| server).collect(),
            zones: zones.iter().filter_map(zone_row).collect(),
            renewed: renewed.collect(),
            deleted: self.read_world()?,
            charter: self.charter.clone(),
        })
    }

    fn claim(&mut self, zone: &ZoneRow) -> Result<Option<Tenure>> {
        let lease = self.member.lease.as_secs_f64();
        let values: [&dyn Value; _] = [&self.id, &lease, &zone.name.as_str(), &zone.epoch];
        let Some(row) = self.link.query(CLAIM, &values)?.pop() else {
            return Ok(None);
        };
        Ok(Some(Tenure {
            zone: zone.name.clone(),
            epoch: row.try_get(0)?,
        }))
    }

    fn abandon(&mut self, tenure: &Tenure, fault: &str) -> Result<()> {
        let values: [&dyn Value; _] = [&tenure.zone.as_str(), &tenure.epoch, &fault.as_bytes()];
        self.link.query(ABANDON, &values).map(drop)
    }

    fn go_back(&mut self, tenure: &Tenure) -> Result<()> {
        let values: [&dyn Value; _] = [&tenure.zone.as_str(), &tenure.epoch];
        if !self.link.query(GO_BACK, &values)?.is_empty() {
            tracing::error!(
                "the database has gone back in time, and lacks what zone `{}` builds on: \
                 every zone on every server goes back to its stored snapshot",
                tenure.zone
            );
        }
        Ok(())
    }

    fn snapshot(&mut self, zone: &ZoneName) -> Result<(Option<Vec<u8>>, Option<Repair>)> {
        let fault = |cause: String| ClusterError::Zone(zone.clone(), cause);
        let row = match self.link.query(SNAPSHOT, &[&zone.as_str()]) {
            Err(error) if self.link.was_damage() => return Err(fault(error.to_string())),
            rows => rows?.pop().ok_or_else(|| fault("its row is gone".into()))?,
        };
        let repair = row.try_get::<_, Option<&[u8]>>(1)?;
        let repair = repair.map(serde_json::from_slice).transpose();
        let repair = repair.map_err(|cause| fault(format!("its repair is damaged: {cause}")))?;
        Ok((row.try_get(0)?, repair))
    }

    fn commit(&mut self, commit: &Commit) -> Result<bool> {
        let (tenure, traffic) = (&commit.tenure, &commit.traffic);
        let zone = tenure.zone.as_str();
        let targets = Vec::from_iter(traffic.sent.iter().map(|(to, _)| to.as_str()));
        let parcels = Vec::from_iter(traffic.sent.iter().map(|(_, parcel)| parcel.as_slice()));
        let players = Vec::from_iter(traffic.players.keys().map(String::as_bytes));
        let fates = traffic.players.values().map(|fate| match fate {
            Fate::Moved(to) => (Some(to.as_str()), None, false),
            Fate::Doubled(to) => (Some(to.as_str()), None, true),
            Fate::Absent(party) => (Some(zone), Some(party.as_slice()), false),
            Fate::Gone => (None, None, false),
        });
        let (homes, parties, doubles): (Vec<_>, Vec<_>, Vec<_>) = fates.collect();
        let values: [&dyn Value; _] = [
            &zone,
            &tenure.epoch,
            &commit.revision,
            &commit.snapshot.as_slice(),
            &(commit.agents as i64),
            &commit.releases,
            &self.member.lease.as_secs_f64(),
            &traffic.consumed.as_slice(),
            &targets,
            &parcels,
            &players,
            &homes,
            &parties,
            &doubles,
        ];
        let loads = parcels.iter().chain(parties.iter().flatten());
        let bytes = commit.snapshot.len() + loads.map(|parcel| parcel.len()).sum::<usize>();
        let stored = self.link.query_large(COMMIT, &values, bytes)?;
        // An earlier try may have gone through, and its answer been lost.
        if !stored.is_empty() || !self.link.query(REVISION, &values[..3])?.is_empty() {
            return Ok(true);
        }
        self.go_back(tenure).map(|()| false)
    }

    fn waiting(&mut self, zones: &[&str], known: &[i64]) -> Result<Vec<Waiting>> {
        let rows = self.link.query(WAITING, &[&zones.to_vec(), &known])?;
        let waiting = rows.into_iter().map(|row| {
            Ok(Waiting {
                id: row.try_get(0)?,
                zone: row.try_get(1)?,
                parcel: row.try_get(2)?,
            })
        });
        waiting.collect()
    }

    /// Halves a batch until the players that the database refuses stand alone.
    fn locate(&mut self, players: &[(String, ZoneName)]) -> Result<Vec<(String, Location)>> {
        match (self.locate_all(players), players) {
            (Err(error), [(name, _)]) if self.link.was_bad_value() => {
                tracing::error!("the player {name:?} cannot be stored: {error}");
                let refusal = Location::Refused("the player cannot be stored".into());
                Ok(vec![(name.clone(), refusal)])
            }
            (Err(_), [_, _, ..]) if self.link.was_bad_value() => {
                let (some, others) = players.split_at(players.len() / 2);
                let mut found = self.locate(some)?;
                found.extend(self.locate(others)?);
                Ok(found)
            }
            (found, _) => found,
        }
    }

    fn leave(&mut self) -> Result<()> {
        let sql = "DELETE FROM throng_servers WHERE id = $1";
        self.link.query(sql, &[&self.id]).map(drop)
    }
}
