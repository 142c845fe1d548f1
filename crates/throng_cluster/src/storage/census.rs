//! Counting what is stored.

use super::Storage;
use crate::ledger::{Contents, Parcel, Result, StoredSnapshot, StoredZone, unpack};
use bevy_throng::{prelude::*, zone::ZoneName};
use serde::Serialize;

/// What storage held at one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Census {
    /// The different agents, those in transit and the absent included.
    pub agents: u64,
    /// The copies beyond each agent's first. It is 0 unless storage has been tampered with.
    pub doubled: u64,
    /// Those that have left one zone's snapshot, and are not yet in another's.
    pub in_transit: u64,
    /// Those that wait in storage for their players.
    pub absent: u64,
    /// The zones that have a fault, and the parties that cannot be read.
    pub damaged: u64,
    /// In order of their ranges of ids.
    pub zones: Vec<ZoneCensus>,
}

/// One zone of a [`Census`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ZoneCensus {
    /// Its name.
    pub name: ZoneName,
    /// The name of the server whose lease on it holds.
    pub owner: Option<String>,
    /// How many agents its snapshot has.
    pub agents: u64,
    /// How many of those are somewhere else too.
    pub doubled: u64,
    /// How many parties that are on their way to it, or absent from it, cannot be read.
    pub damaged_parties: u64,
    /// The tick of its snapshot, if it has one that can be read.
    pub tick: Option<u32>,
    /// Why its snapshot cannot be read, or why the last server that tried could not load it.
    pub fault: Option<String>,
}

impl Storage {
    /// Counts what is stored, as of one moment. What is damaged is named, and the rest is counted.
    pub fn census(&self) -> Result<Census> {
        Ok(Census::of(&self.office().read(false)?))
    }
}

/// The agents of a save, and its tick.
type Reading = std::result::Result<(Vec<AgentId>, u32), String>;

fn read_save(bytes: Vec<u8>) -> Reading {
    let read = Save::from_bytes(bytes).and_then(|save| Ok((save.agent_ids()?, save.tick())));
    read.map_err(|error| error.to_string())
}

pub(super) fn read_snapshot(snapshot: &StoredSnapshot) -> Reading {
    read_save(unpack(&snapshot.save)?)
}

/// As it will be once it has been repaired; `None` if it has no snapshot.
pub(super) fn read_zone(zone: &StoredZone) -> Option<Reading> {
    let mut reading = read_snapshot(zone.snapshots.last()?);
    if let (Ok((ids, _)), Some(repair)) = (&mut reading, &zone.repair) {
        ids.retain(|&id| repair.double(id).is_none());
    }
    Some(reading)
}

/// Its agents and its players; `None` if it is damaged.
pub(super) fn read_parcel(bytes: &[u8]) -> Option<(Vec<AgentId>, Vec<String>)> {
    match Parcel::decode(bytes).ok()? {
        Parcel::Newcomer(player) => Some((Vec::new(), vec![player])),
        Parcel::Party { save, players, .. } => Some((read_save(save).ok()?.0, players)),
    }
}

impl Census {
    pub(super) fn of(contents: &Contents) -> Self {
        let mut census = Self::default();
        let (mut all, mut by_zone) = (Vec::new(), Vec::new());
        let mut zones = Vec::from_iter(&contents.zones);
        zones.sort_by_key(|(_, zone)| zone.ids);
        for (name, zone) in zones {
            let (read, fault) = match read_zone(zone).transpose() {
                Ok(read) => (read, zone.fault.clone()),
                Err(cause) => (None, Some(cause)),
            };
            let (ids, tick) = read.unzip();
            let ids = ids.unwrap_or_default();
            census.damaged += u64::from(fault.is_some());
            census.zones.push(ZoneCensus {
                name: name.clone(),
                owner: zone.owner.clone(),
                agents: ids.len() as u64,
                doubled: 0,
                damaged_parties: 0,
                tick,
                fault,
            });
            all.extend(&ids);
            by_zone.push(ids);
        }
        let mut count = |(zone, parcel): (&ZoneName, &Vec<u8>)| {
            let Some((ids, _)) = read_parcel(parcel) else {
                let own = census.zones.iter_mut().filter(|own| own.name == *zone);
                own.for_each(|own| own.damaged_parties += 1);
                census.damaged += 1;
                return 0;
            };
            all.extend(&ids);
            ids.len() as u64
        };
        let in_transit = contents.handovers.iter().map(|(to, parcel)| (to, parcel));
        census.in_transit = in_transit.map(&mut count).sum();
        let absent = contents.players.values();
        let absent = absent.filter_map(|player| Some((&player.zone, player.party.as_ref()?)));
        census.absent = absent.map(count).sum();
        all.sort_unstable();
        let twins = all.windows(2).filter(|pair| pair[0] == pair[1]);
        let twins: Vec<AgentId> = twins.map(|pair| pair[0]).collect();
        for (zone, ids) in census.zones.iter_mut().zip(by_zone) {
            let doubled = ids.iter().filter(|id| twins.binary_search(id).is_ok());
            zone.doubled = doubled.count() as u64;
        }
        census.doubled = twins.len() as u64;
        census.agents = all.len() as u64 - census.doubled;
        census
    }
}
