//! Letting a server into a database, and bringing the tables up to date.

use super::{Address, Database, PATIENCE, link::Link, rows, schema};
use crate::{
    ClusterError,
    ledger::{Charter, Joined, Ledger, Member, Result, ServerId, ServerRow},
};
use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

/// A server that has said nothing for so long is taken for dead, however long its lease.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

const ADD_ZONES: &str = "
    INSERT INTO throng_zones (name, ids) SELECT * FROM unnest($1, $2) new (name, ids)
    WHERE name NOT IN (SELECT name FROM throng_zones)";

const ADD_SERVER: &str = "
    INSERT INTO throng_servers
    SELECT greatest(throng_clock(), max(id) + 1), $1, $2, clock_timestamp() + make_interval(secs => $3), true, $3
    FROM throng_servers RETURNING id";

/// Begins a transaction that has the lock and the newest tables, once no server runs for which `clash`
/// has an error. One that has crashed is waited out, and one that renews its lease is the answer.
pub(super) fn open(
    link: &mut Link,
    mut clash: impl FnMut(&mut Link, &ServerRow) -> Result<Option<ClusterError>>,
) -> Result<()> {
    let began = Instant::now();
    let mut seen = BTreeMap::<ServerId, f64>::new();
    loop {
        let version = schema::lock(link)?;
        let mut is_in_doubt = false;
        for (server, lease_ends) in rows::servers(link, version)? {
            let error = match version {
                schema::NEWEST => clash(link, &server)?,
                _ => Some(ClusterError::OtherServer(
                    server.name,
                    "is of an earlier release: stop all of those first".into(),
                )),
            };
            match error {
                Some(error) if *seen.entry(server.id).or_insert(lease_ends) != lease_ends => {
                    return Err(error);
                }
                error => is_in_doubt |= error.is_some(),
            }
        }
        if !is_in_doubt || began.elapsed() > LONGEST_WAIT {
            return schema::migrate(link, version);
        }
        link.end("ROLLBACK")?;
        std::thread::sleep(Duration::from_millis(100));
    }
}

/// Adds this server's keys, and forgets those of servers that are long gone.
fn note_keys(link: &mut Link, charter: &mut Charter, id: ServerId, member: &Member) -> Result<()> {
    let sql = "SELECT id FROM throng_servers WHERE lease_ends > now() - interval '1 hour'";
    let rows = link.query(sql, &[])?;
    let recent = rows.iter().map(|row| Ok(row.try_get(0)?));
    let recent = recent.collect::<Result<Vec<ServerId>>>()?;
    (charter.server_keys).retain(|server, _| recent.contains(server));
    if !member.keys.is_empty() {
        charter.server_keys.insert(id, member.keys.clone());
    }
    Ok(())
}

pub(crate) fn join(address: &Address, member: &Member) -> Result<Joined> {
    let link = &mut Link::new(&address.primary(), PATIENCE);
    open(link, |link, other| {
        let charter = rows::charter(link, "")?;
        let is_first_key = charter.key.is_none() && !member.keys.is_empty();
        let keyless = || {
            let cause = "has no token key, and this one has: stop all that have none first";
            ClusterError::OtherServer(other.name.clone(), cause.into())
        };
        Ok(member.clash(other).or_else(|| is_first_key.then(keyless)))
    })?;
    link.query(
        "INSERT INTO throng_world (game) VALUES ($1) ON CONFLICT DO NOTHING",
        &[&member.game.as_str()],
    )?;
    let world = "
        SELECT game, EXISTS (TABLE throng_snapshots) OR EXISTS (SELECT FROM throng_servers WHERE lease_ends > now())
        FROM throng_world";
    let world = link.query_one(world, &[])?;
    let zones = link.query("SELECT name, ids FROM throng_zones", &[])?;
    let zones = zones
        .iter()
        .map(|row| Ok((row.try_get(0)?, row.try_get::<_, i32>(1)? as u16)));
    member.check_game(world.try_get(0)?, &zones.collect::<Result<Vec<_>>>()?)?;
    let stored = rows::charter(link, "FOR UPDATE")?;
    let mut charter = member.sign(&stored, world.try_get(1)?)?;
    let zones = member.zones.iter();
    let (names, ranges): (Vec<_>, Vec<_>) = zones
        .map(|(name, ids)| (name.as_str(), i32::from(ids.number())))
        .unzip();
    link.query(ADD_ZONES, &[&names, &ranges])?;
    link.batch("DELETE FROM throng_servers WHERE lease_ends < now() - interval '1 day'")?;
    let (name, lease) = (member.name.as_str(), member.lease.as_secs_f64());
    let id = link
        .query_one(ADD_SERVER, &[&name, &member.address.as_str(), &lease])?
        .try_get(0)?;
    note_keys(link, &mut charter, id, member)?;
    if charter != stored {
        rows::write_charter(link, &charter)?;
    }
    link.end("COMMIT")?;
    let charter = Arc::new(charter);
    // A call that hangs must leave the time for another before the lease ends.
    let patience = (member.lease / 3).clamp(Duration::from_secs(1), Duration::from_secs(15));
    let ledgers = std::array::from_fn(|_| -> Box<dyn Ledger> {
        Box::new(Database {
            link: Link::new(&address.primary(), patience),
            member: member.clone(),
            id,
            charter: charter.clone(),
            stamp: None,
        })
    });
    Ok(Joined {
        id,
        lease: Some(member.lease),
        charter,
        ledgers,
    })
}
