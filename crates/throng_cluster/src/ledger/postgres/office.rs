//! An operator's work on a database. Reading changes nothing, so it also suits a standby, and tables
//! that have yet to be migrated.

use super::{
    Address, PATIENCE, join,
    link::{Link, Value},
    rows, schema,
};
use crate::{
    ClusterError,
    ledger::{
        Charter, Contents, Mending, Office, Result, StoredPlayer, StoredSnapshot, StoredZone,
    },
};
use bevy_throng::zone::ZoneName;
use std::collections::BTreeMap;

/// The players that are read or written in one call.
const PAGE: usize = 2_000;

/// No server has the id 0. The lease lets the servers go on if the operator's program dies.
const SEIZE: &str = "
    UPDATE throng_zones
    SET owner = 0, epoch = greatest(epoch + 1, throng_clock()), revision = 0, lease_ends = now() + interval '2 minutes'
    WHERE name = $1 RETURNING epoch";

const RELEASE: &str = "UPDATE throng_zones SET owner = NULL, lease_ends = now() WHERE name = $1 AND epoch = $2 RETURNING 1";

const ADD_ZONE: &str = "
    INSERT INTO throng_zones (name, ids, agents, repair, epoch) VALUES ($1, $2, $3, $4, throng_clock())";

const DELETE_PLAYER: &str = "
    WITH player AS (
        SELECT party IS NULL AS is_present FROM throng_players WHERE name = $1 FOR UPDATE
    ), marked AS (
        UPDATE throng_players SET is_deleted = true WHERE name = $1 AND (TABLE player)
    ), deleted AS (
        DELETE FROM throng_players WHERE name = $1 AND NOT (TABLE player)
    )
    TABLE player";

pub(crate) struct DatabaseOffice<'a>(pub(crate) &'a Address);

/// A transaction that sees one moment.
struct Reading {
    link: Link,
    version: u32,
}

impl DatabaseOffice<'_> {
    fn reading(&self) -> Result<Reading> {
        let mut link = Link::new(self.0, PATIENCE);
        link.begin("REPEATABLE READ READ ONLY")?;
        match schema::version(&mut link)? {
            0 => Err(ClusterError::Empty),
            version => Ok(Reading { link, version }),
        }
    }

    /// To tables that are up to date, with no transaction open.
    fn writing(&self) -> Result<Link> {
        let mut link = Link::new(&self.0.primary(), PATIENCE);
        match schema::version(&mut link)? {
            0 => return Err(ClusterError::Empty),
            schema::NEWEST => {}
            _ => join::open(&mut link, |_, _| Ok(None)).and_then(|()| link.end("COMMIT"))?,
        }
        Ok(link)
    }
}

impl Reading {
    fn charter(&mut self) -> Result<(String, Charter)> {
        let world = self.link.query_one("SELECT game FROM throng_world", &[])?;
        let charter = match self.version {
            1 => Charter::default(),
            _ => rows::charter(&mut self.link, "")?,
        };
        Ok((world.try_get(0)?, charter))
    }

    fn zones(&mut self, with_previous: bool) -> Result<BTreeMap<ZoneName, StoredZone>> {
        let troubles = match self.version {
            1 => "NULL::bytea, NULL::bytea",
            _ => "repair, fault",
        };
        let sql = format!(
            "SELECT zone.name, ids, agents, server.name, {troubles} FROM throng_zones zone
             LEFT JOIN throng_servers server ON server.id = zone.owner AND zone.lease_ends > now()"
        );
        let mut zones = BTreeMap::new();
        for row in self.link.query(&sql, &[])? {
            let Some(name) = rows::zone_name(&row, 0) else {
                continue;
            };
            let repair: Option<&[u8]> = row.try_get(4)?;
            let zone = StoredZone {
                ids: row.try_get::<_, i32>(1)? as u16,
                agents: row.try_get::<_, i64>(2)?.unsigned_abs(),
                snapshots: self.snapshots(&name, with_previous)?,
                repair: repair.and_then(|json| serde_json::from_slice(json).ok()),
                fault: rows::text(&row, 5),
                owner: row.try_get(3)?,
            };
            zones.insert(name, zone);
        }
        Ok(zones)
    }

    fn snapshots(&mut self, zone: &ZoneName, with_previous: bool) -> Result<Vec<StoredSnapshot>> {
        let sql = match self.version {
            1 => {
                "SELECT snapshot, '{}'::bytea[] FROM throng_zones
                 WHERE name = $1 AND snapshot IS NOT NULL OFFSET $2"
            }
            _ => {
                "SELECT save, arrivals FROM throng_snapshots WHERE zone = $1
                 ORDER BY id DESC LIMIT 1 OFFSET $2"
            }
        };
        let mut snapshots = Vec::new();
        for age in (0..=i64::from(with_previous)).rev() {
            self.link.batch("SAVEPOINT snapshot")?;
            let (save, arrivals) = match self.link.query(sql, &[&zone.as_str(), &age]) {
                Err(_) if self.link.was_damage() => {
                    self.link.batch("ROLLBACK TO snapshot")?;
                    Default::default()
                }
                rows => match rows?.pop() {
                    Some(row) => (row.try_get(0)?, row.try_get(1)?),
                    None => continue,
                },
            };
            self.link.batch("RELEASE snapshot")?;
            snapshots.push(StoredSnapshot { save, arrivals });
        }
        Ok(snapshots)
    }

    /// `party` is the expression for that column.
    fn players(&mut self, party: &str) -> Result<BTreeMap<String, StoredPlayer>> {
        let columns = match self.version {
            1 => "convert_to(name, 'UTF8'), zone, NULL::bytea, false".into(),
            _ => format!("name, zone, {party}, is_deleted"),
        };
        let cursor = format!("DECLARE players CURSOR FOR SELECT {columns} FROM throng_players");
        self.link.batch(&cursor)?;
        let mut players = BTreeMap::new();
        loop {
            let page = self.link.query(&format!("FETCH {PAGE} players"), &[])?;
            if page.is_empty() {
                return Ok(players);
            }
            for row in page {
                if let Some((name, zone)) = rows::text(&row, 0).zip(rows::zone_name(&row, 1)) {
                    let player = StoredPlayer {
                        zone,
                        party: row.try_get(2)?,
                        is_deleted: row.try_get(3)?,
                    };
                    players.insert(name, player);
                }
            }
        }
    }

    fn end<T>(mut self, read: T) -> Result<T> {
        self.link.end("COMMIT").map(|()| read)
    }
}

fn add_snapshots(link: &mut Link, zone: &ZoneName, snapshots: &[StoredSnapshot]) -> Result<()> {
    let sql = "INSERT INTO throng_snapshots (zone, save, arrivals) VALUES ($1, $2, $3)";
    snapshots.iter().try_for_each(|snapshot| {
        let arrivals = Vec::from_iter(snapshot.arrivals.iter().map(Vec::as_slice));
        let values: [&dyn Value; _] = [&zone.as_str(), &snapshot.save.as_slice(), &arrivals];
        link.query(sql, &values).map(drop)
    })
}

fn send(link: &mut Link, zone: &ZoneName, parcel: &[u8]) -> Result<()> {
    let sql = "INSERT INTO throng_handovers (zone, parcel) VALUES ($1, $2)";
    link.query(sql, &[&zone.as_str(), &parcel]).map(drop)
}

fn add_players(link: &mut Link, players: &[(&String, &StoredPlayer)]) -> Result<()> {
    let columns = players.iter().map(|(name, player)| {
        let (zone, party) = (player.zone.as_str(), player.party.as_deref());
        (name.as_bytes(), zone, party, player.is_deleted)
    });
    let (names, zones, parties, marks): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) = columns.collect();
    let sql = "INSERT INTO throng_players SELECT * FROM unnest($1, $2, $3, $4)";
    link.query(sql, &[&names, &zones, &parties, &marks])
        .map(drop)
}

impl Office for DatabaseOffice<'_> {
    fn read(&mut self, with_previous: bool) -> Result<Contents> {
        let mut reading = self.reading()?;
        let (game, charter) = reading.charter()?;
        let link = &mut reading.link;
        let handovers = link.query("SELECT zone, parcel FROM throng_handovers ORDER BY id", &[])?;
        let handovers = handovers
            .iter()
            .filter_map(|row| Some((rows::zone_name(row, 0)?, row.try_get(1).ok()?)));
        let contents = Contents {
            game,
            charter,
            zones: reading.zones(with_previous)?,
            handovers: handovers.collect(),
            players: reading.players("party")?,
        };
        reading.end(contents)
    }

    fn players(&mut self) -> Result<BTreeMap<String, StoredPlayer>> {
        let mut reading = self.reading()?;
        let players = reading.players("CASE WHEN party IS NOT NULL THEN ''::bytea END")?;
        reading.end(players)
    }

    fn charter(&mut self) -> Result<(String, Charter)> {
        let mut reading = self.reading()?;
        let charter = reading.charter()?;
        reading.end(charter)
    }

    fn amend(&mut self, change: &dyn Fn(&mut Charter)) -> Result<()> {
        let link = &mut self.writing()?;
        link.begin("READ COMMITTED")?;
        let mut charter = rows::charter(link, "FOR UPDATE")?;
        change(&mut charter);
        rows::write_charter(link, &charter)?;
        link.end("COMMIT")
    }

    fn set_key(&mut self, key: Option<&str>, may_stop: bool) -> Result<Vec<String>> {
        let link = &mut self.writing()?;
        link.begin("READ COMMITTED")?;
        let mut charter = rows::charter(link, "FOR UPDATE")?;
        let running = rows::servers(link, schema::NEWEST)?.into_iter();
        let running = running.map(|(server, _)| (server.id, server.name));
        let stopping = charter.set_key(key, running, may_stop)?;
        rows::write_charter(link, &charter)?;
        link.end("COMMIT").map(|()| stopping)
    }

    fn delete_player(&mut self, name: &str) -> Result<()> {
        let found = self.writing()?.query(DELETE_PLAYER, &[&name.as_bytes()])?;
        match found.is_empty() {
            true => Err(ClusterError::NoPlayer(name.into())),
            false => Ok(()),
        }
    }

    fn mend(&mut self, zone: &ZoneName, plan: &dyn Fn(&Contents) -> Result<Mending>) -> Result<()> {
        let link = &mut self.writing()?;
        let name = zone.as_str();
        let epoch: i64 = link.query_one(SEIZE, &[&name])?.try_get(0)?;
        // A standby might not have the zone's last snapshot yet.
        let primary = self.0.primary();
        let mending = DatabaseOffice(&primary).read(true);
        let mending = mending.and_then(|contents| Ok((plan(&contents)?, contents.handovers)));
        link.begin("READ COMMITTED")?;
        if link.query(RELEASE, &[&name, &epoch])?.is_empty() {
            let cause = "it was taken by another while it was being mended";
            return Err(ClusterError::Zone(zone.clone(), cause.into()));
        }
        if let Ok((mending, handovers)) = &mending {
            let discarded = mending.discarded.iter();
            let discarded = Vec::from_iter(discarded.map(|&place| handovers[place].1.as_slice()));
            let sql = "DELETE FROM throng_handovers WHERE zone = $1 AND parcel = ANY ($2)";
            link.query(sql, &[&name, &discarded])?;
            let sql = "UPDATE throng_zones SET repair = $2, fault = NULL WHERE name = $1";
            link.query(sql, &[&name, &rows::json(&mending.repair)?.as_slice()])?;
            link.query("DELETE FROM throng_snapshots WHERE zone = $1", &[&name])?;
            add_snapshots(link, zone, &mending.snapshots)?;
            for parcel in &mending.resent {
                send(link, zone, parcel)?;
            }
        }
        link.end("COMMIT").and(mending.map(drop))
    }

    fn restore(&mut self, contents: Contents, replaces: bool) -> Result<()> {
        let link = &mut Link::new(&self.0.primary(), PATIENCE);
        join::open(link, |_, server| {
            let cause = "is running: stop all servers first".into();
            Ok(Some(ClusterError::OtherServer(server.name.clone(), cause)))
        })?;
        if !replaces && !link.query("SELECT FROM throng_world", &[])?.is_empty() {
            return Err(ClusterError::NotEmpty);
        }
        link.batch(
            "DELETE FROM throng_world; DELETE FROM throng_zones; DELETE FROM throng_snapshots;
             DELETE FROM throng_handovers; DELETE FROM throng_players",
        )?;
        let sql = "INSERT INTO throng_world (game) VALUES ($1)";
        link.query(sql, &[&contents.game.as_str()])?;
        rows::write_charter(link, &contents.charter)?;
        for (name, zone) in &contents.zones {
            let repair = zone.repair.as_ref().map(rows::json).transpose()?;
            let (ids, agents) = (i32::from(zone.ids), zone.agents as i64);
            link.query(
                ADD_ZONE,
                &[&name.as_str(), &ids, &agents, &repair.as_deref()],
            )?;
            add_snapshots(link, name, &zone.snapshots)?;
        }
        for (zone, parcel) in &contents.handovers {
            send(link, zone, parcel)?;
        }
        for page in Vec::from_iter(&contents.players).chunks(PAGE) {
            add_players(link, page)?;
        }
        link.end("COMMIT")
    }
}
