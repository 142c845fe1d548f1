//! Counting what is stored.

use crate::{
    ClusterError,
    ledger::{Parcel, Result},
};
use bevy_throng::{prelude::*, zone::ZoneName};
use serde::Serialize;

/// What the snapshots and the hand-overs held at one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Census {
    /// The different agents, those in transit included.
    pub agents: u64,
    /// The copies beyond each agent's first. It is never other than 0.
    pub doubled: u64,
    /// Those that have left one zone's snapshot, and are not yet in another's.
    pub in_transit: u64,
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
    /// The tick of its snapshot, if it has one.
    pub tick: Option<u32>,
}

#[derive(Default)]
pub(crate) struct Counter {
    census: Census,
    ids: Vec<AgentId>,
}

impl Counter {
    pub(crate) fn add_zone(
        &mut self,
        zone: &ZoneName,
        owner: Option<String>,
        snapshot: Option<Vec<u8>>,
    ) -> Result<()> {
        let (agents, tick) = snapshot
            .map(|bytes| self.add_save(zone, bytes))
            .transpose()?
            .unzip();
        let (name, agents) = (zone.clone(), agents.unwrap_or(0));
        self.census.zones.push(ZoneCensus {
            name,
            owner,
            agents,
            tick,
        });
        Ok(())
    }

    pub(crate) fn add_parcel(&mut self, zone: &ZoneName, parcel: &[u8]) -> Result<()> {
        let parcel =
            Parcel::decode(parcel).map_err(|cause| ClusterError::Zone(zone.clone(), cause))?;
        if let Parcel::Party { save, .. } = parcel {
            self.census.in_transit += self.add_save(zone, save)?.0;
        }
        Ok(())
    }

    /// Returns its number of agents and its tick.
    fn add_save(&mut self, zone: &ZoneName, bytes: Vec<u8>) -> Result<(u64, u32)> {
        let read = Save::from_bytes(bytes).and_then(|save| Ok((save.agent_ids()?, save.tick())));
        let (ids, tick) =
            read.map_err(|error| ClusterError::Zone(zone.clone(), error.to_string()))?;
        self.ids.extend(&ids);
        Ok((ids.len() as u64, tick))
    }

    pub(crate) fn finish(mut self) -> Census {
        let copies = self.ids.len() as u64;
        self.ids.sort_unstable();
        self.ids.dedup();
        let agents = self.ids.len() as u64;
        Census {
            agents,
            doubled: copies - agents,
            ..self.census
        }
    }
}
