//! The ledger in PostgreSQL.
//!
//! Each write is one statement with a short answer. So a server that freezes holds no lock, and all times
//! are the database's.

use super::{
    Commit, Joined, Ledger, Member, Parcel, Result, Roll, ServerId, ServerRow, Tenure, Waiting,
    ZoneRow, schema,
};
use crate::{ClusterError, census::Counter};
use bevy_throng::{IdRange, zone::ZoneName};
use postgres::{Client, Config, IsolationLevel, NoTls, Row, Statement, types::ToSql};
use std::{collections::HashMap, time::Duration};

/// For a network that has gone silent, and for a statement that waits for a lock.
const TIMEOUT: Duration = Duration::from_secs(15);

const RENEW: &str = "
    WITH server AS (
        INSERT INTO throng_servers VALUES ($1, $2, $3, now() + make_interval(secs => $4), $5)
        ON CONFLICT (id) DO UPDATE SET lease_ends = excluded.lease_ends, wants_zones = excluded.wants_zones
    )
    UPDATE throng_zones zone SET lease_ends = now() + make_interval(secs => $4)
    FROM unnest($6::text[], $7::bigint[]) held (name, epoch)
    WHERE zone.name = held.name AND zone.epoch = held.epoch AND zone.owner = $1";

const SERVERS: &str =
    "SELECT id, address, wants_zones FROM throng_servers WHERE lease_ends > now() ORDER BY id";

const ZONES: &str = "
    SELECT name, ids, owner, epoch, extract(epoch FROM now() - lease_ends)::float8, agents
    FROM throng_zones ORDER BY ids";

const CLAIM: &str = "
    UPDATE throng_zones
    SET owner = $1, epoch = epoch + 1, revision = 0, lease_ends = now() + make_interval(secs => $2)
    WHERE name = (
        SELECT name FROM throng_zones
        WHERE name = $3 AND epoch = $4 AND (owner IS NULL OR owner = $1 OR lease_ends <= now())
        FOR NO KEY UPDATE SKIP LOCKED
    )
    RETURNING epoch";

const COMMIT: &str = "
    WITH stored AS (
        UPDATE throng_zones
        SET snapshot = $4, agents = $5, revision = $3,
            owner = CASE WHEN $6 THEN NULL ELSE owner END,
            lease_ends = CASE WHEN $6 THEN now() ELSE lease_ends END
        WHERE name = $1 AND epoch = $2 AND revision = $3::bigint - 1
        RETURNING 1
    ), consumed AS (
        DELETE FROM throng_handovers WHERE id = ANY ($7) AND EXISTS (TABLE stored)
    ), sent AS (
        INSERT INTO throng_handovers (zone, parcel)
        SELECT * FROM unnest($8::text[], $9::bytea[]) WHERE EXISTS (TABLE stored)
    ), gone AS (
        SELECT * FROM unnest($10::text[], $11::text[]) gone (name, zone) WHERE EXISTS (TABLE stored)
    ), moved AS (
        UPDATE throng_players player SET zone = gone.zone FROM gone
        WHERE player.name = gone.name AND gone.zone IS NOT NULL
    ), forgotten AS (
        DELETE FROM throng_players player USING gone WHERE player.name = gone.name AND gone.zone IS NULL
    )
    TABLE stored";

const IS_COMMITTED: &str =
    "SELECT FROM throng_zones WHERE name = $1 AND epoch = $2 AND revision = $3";

const WAITING: &str = "
    SELECT id, zone, CASE WHEN id = ANY ($2) THEN NULL ELSE parcel END
    FROM throng_handovers WHERE zone = ANY ($1) ORDER BY id";

const WELCOME: &str = "
    WITH asked AS (
        SELECT * FROM unnest($1::text[], $2::text[], $3::bytea[]) asked (name, zone, parcel)
    ), new AS (
        INSERT INTO throng_players SELECT name, zone FROM asked ORDER BY name ON CONFLICT DO NOTHING RETURNING name
    )
    INSERT INTO throng_handovers (zone, parcel) SELECT zone, parcel FROM asked JOIN new USING (name)";

const LOCATE: &str = "
    SELECT player.name, server.id, server.address
    FROM throng_players player
    JOIN throng_zones zone ON zone.name = player.zone AND zone.lease_ends > now()
    JOIN throng_servers server ON server.id = zone.owner
    WHERE player.name = ANY ($1)";

struct Database {
    config: Config,
    member: Member,
    id: ServerId,
    /// Dropped after any failure, and made again for the next call.
    link: Option<(Client, HashMap<&'static str, Statement>)>,
}

fn connect(config: &Config) -> Result<Client> {
    let mut config = config.clone();
    config
        .connect_timeout(TIMEOUT)
        .tcp_user_timeout(TIMEOUT)
        .keepalives_idle(TIMEOUT / 3)
        .keepalives_interval(TIMEOUT / 3);
    let (mut client, millis) = (config.connect(NoTls)?, TIMEOUT.as_millis());
    // The fence relies on a blocked update looking at its row again, and a hand-over on durability.
    client.batch_execute(&format!(
        "SET lock_timeout = {millis}; SET idle_in_transaction_session_timeout = {millis};
         SET default_transaction_isolation = 'read committed';
         SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'"
    ))?;
    Ok(client)
}

pub(super) fn join(config: &Config, member: &Member) -> Result<Joined> {
    let mut client = connect(config)?;
    let mut transaction = client.transaction()?;
    schema::migrate(&mut transaction)?;
    transaction.execute(
        "INSERT INTO throng_world (game) VALUES ($1) ON CONFLICT DO NOTHING",
        &[&member.game],
    )?;
    let game: String = transaction
        .query_one("SELECT game FROM throng_world", &[])?
        .try_get(0)?;
    let rows = transaction.query("SELECT name, ids FROM throng_zones", &[])?;
    let stored = rows
        .iter()
        .map(|row| Ok((row.try_get(0)?, row.try_get::<_, i32>(1)? as u16)));
    member.check(&game, &stored.collect::<Result<Vec<_>>>()?)?;
    let zones = member
        .zones
        .iter()
        .map(|(name, ids)| (name.as_str(), i32::from(ids.number())));
    let (names, ranges): (Vec<_>, Vec<_>) = zones.unzip();
    transaction.execute(
        "INSERT INTO throng_zones (name, ids) SELECT * FROM unnest($1::text[], $2::integer[]) ON CONFLICT DO NOTHING",
        &[&names, &ranges],
    )?;
    transaction.execute(
        "DELETE FROM throng_servers WHERE lease_ends < now() - interval '1 day'",
        &[],
    )?;
    let id = transaction
        .query_one("SELECT nextval('throng_servers_id_seq')", &[])?
        .try_get(0)?;
    transaction.commit()?;
    let ledger = |link| -> Box<dyn Ledger> {
        Box::new(Database {
            config: config.clone(),
            member: member.clone(),
            id,
            link,
        })
    };
    Ok(Joined {
        id,
        lease: Some(member.lease),
        ledgers: [ledger(Some((client, HashMap::new()))), ledger(None)],
    })
}

pub(super) fn count(config: &Config, counter: &mut Counter) -> Result<()> {
    let mut client = connect(config)?;
    let transaction = client
        .build_transaction()
        .isolation_level(IsolationLevel::RepeatableRead);
    let mut transaction = transaction.read_only(true).start()?;
    if schema::version(&mut transaction)? == 0 {
        return Err(ClusterError::Empty);
    }
    let owners = "SELECT zone.name, server.name FROM throng_zones zone
        LEFT JOIN throng_servers server ON server.id = zone.owner AND zone.lease_ends > now() ORDER BY ids";
    for row in transaction.query(owners, &[])? {
        let zone = zone_name(&row)?;
        let stored = transaction.query_one(SNAPSHOT, &[&zone.as_str()])?;
        counter.add_zone(&zone, row.try_get(1)?, unpack(&zone, &stored)?)?;
    }
    for row in transaction.query("SELECT zone, parcel FROM throng_handovers", &[])? {
        counter.add_parcel(&zone_name(&row)?, row.try_get(1)?)?;
    }
    Ok(())
}

const SNAPSHOT: &str = "SELECT snapshot FROM throng_zones WHERE name = $1";

fn zone_name(row: &Row) -> Result<ZoneName> {
    ZoneName::new(row.try_get(0)?).map_err(|error| ClusterError::Database(error.to_string()))
}

fn unpack(zone: &ZoneName, row: &Row) -> Result<Option<Vec<u8>>> {
    // LZ4 shrinks nothing by more, so a damaged length cannot ask for much memory.
    const BEST_RATIO: usize = 255;
    let unpack = |packed: &[u8]| {
        let (length, _) = lz4_flex::block::uncompressed_size(packed).ok()?;
        (length <= packed.len().saturating_mul(BEST_RATIO))
            .then(|| lz4_flex::decompress_size_prepended(packed).ok())?
    };
    let damaged = || ClusterError::Zone(zone.clone(), "its snapshot is damaged".into());
    row.try_get::<_, Option<&[u8]>>(0)?
        .map(|packed| unpack(packed).ok_or_else(damaged))
        .transpose()
}

impl Database {
    fn query(&mut self, sql: &'static str, values: &[&(dyn ToSql + Sync)]) -> Result<Vec<Row>> {
        let (mut client, mut prepared) = match self.link.take() {
            Some(link) => link,
            None => (connect(&self.config)?, HashMap::new()),
        };
        if !prepared.contains_key(sql) {
            prepared.insert(sql, client.prepare(sql)?);
        }
        let rows = client.query(&prepared[sql], values)?;
        self.link = Some((client, prepared));
        Ok(rows)
    }
}

impl Ledger for Database {
    fn renew(&mut self, held: &[Tenure], wants_zones: bool) -> Result<Roll> {
        let (names, epochs): (Vec<_>, Vec<_>) = held
            .iter()
            .map(|own| (own.zone.as_str(), own.epoch))
            .unzip();
        let (id, lease) = (self.id, self.member.lease.as_secs_f64());
        let (name, address) = (self.member.name.clone(), self.member.address.clone());
        self.query(
            RENEW,
            &[&id, &name, &address, &lease, &wants_zones, &names, &epochs],
        )?;
        let servers = self.query(SERVERS, &[])?.into_iter().map(|row| {
            Ok(ServerRow {
                id: row.try_get(0)?,
                address: row.try_get(1)?,
                wants_zones: row.try_get(2)?,
            })
        });
        let zones = self.query(ZONES, &[])?.into_iter().map(|row| {
            Ok(ZoneRow {
                name: zone_name(&row)?,
                ids: IdRange::new(row.try_get::<_, i32>(1)? as u16).unwrap_or_default(),
                owner: row.try_get(2)?,
                epoch: row.try_get(3)?,
                idle_for: Duration::try_from_secs_f64(row.try_get(4)?).ok(),
                agents: row.try_get::<_, i64>(5)?.unsigned_abs(),
            })
        });
        Ok(Roll {
            servers: servers.collect::<Result<_>>()?,
            zones: zones.collect::<Result<_>>()?,
        })
    }

    fn claim(&mut self, zone: &ZoneRow) -> Result<Option<Tenure>> {
        let (id, lease) = (self.id, self.member.lease.as_secs_f64());
        let claimed = self.query(CLAIM, &[&id, &lease, &zone.name.as_str(), &zone.epoch])?;
        let tenure = |row: &Row| {
            Ok(Tenure {
                zone: zone.name.clone(),
                epoch: row.try_get(0)?,
            })
        };
        claimed.first().map(tenure).transpose()
    }

    fn snapshot(&mut self, zone: &ZoneName) -> Result<Option<Vec<u8>>> {
        let rows = self.query(SNAPSHOT, &[&zone.as_str()])?;
        let gone = || ClusterError::Zone(zone.clone(), "its row is gone".into());
        unpack(zone, rows.first().ok_or_else(gone)?)
    }

    fn commit(&mut self, commit: &Commit) -> Result<Option<u64>> {
        let Commit {
            tenure,
            revision,
            traffic,
            releases,
            ..
        } = commit;
        let (zone, agents) = (tenure.zone.as_str(), commit.agents as i64);
        let packed = lz4_flex::compress_prepend_size(&commit.snapshot);
        let (targets, parcels): (Vec<_>, Vec<_>) = traffic
            .sent
            .iter()
            .map(|(to, parcel)| (to.as_str(), parcel))
            .unzip();
        let players = traffic
            .players
            .iter()
            .map(|(name, to)| (name, to.as_ref().map(ZoneName::as_str)));
        let (players, homes): (Vec<_>, Vec<_>) = players.unzip();
        let values: [&(dyn ToSql + Sync); _] = [
            &zone,
            &tenure.epoch,
            revision,
            &packed,
            &agents,
            releases,
            &traffic.consumed,
            &targets,
            &parcels,
            &players,
            &homes,
        ];
        // An earlier try may have gone through, and its answer been lost.
        let is_stored = !self.query(COMMIT, &values)?.is_empty()
            || !self.query(IS_COMMITTED, &values[..3])?.is_empty();
        Ok(is_stored.then_some(packed.len() as u64))
    }

    fn waiting(&mut self, zones: &[&str], known: &[i64]) -> Result<Vec<Waiting>> {
        let rows = self.query(WAITING, &[&zones, &known])?.into_iter();
        rows.map(|row| {
            Ok(Waiting {
                id: row.try_get(0)?,
                zone: row.try_get(1)?,
                parcel: row.try_get(2)?,
            })
        })
        .collect()
    }

    fn locate(
        &mut self,
        players: &[(String, ZoneName)],
    ) -> Result<Vec<(String, ServerId, String)>> {
        let (names, zones): (Vec<_>, Vec<_>) = players
            .iter()
            .map(|(name, zone)| (name, zone.as_str()))
            .unzip();
        let parcels = Vec::from_iter(
            names
                .iter()
                .map(|&name| Parcel::Newcomer(name.clone()).encode()),
        );
        self.query(WELCOME, &[&names, &zones, &parcels])?;
        let rows = self.query(LOCATE, &[&names])?.into_iter();
        rows.map(|row| Ok((row.try_get(0)?, row.try_get(1)?, row.try_get(2)?)))
            .collect()
    }

    fn leave(&mut self) -> Result<()> {
        let id = self.id;
        self.query("DELETE FROM throng_servers WHERE id = $1", &[&id])
            .map(drop)
    }
}
