//! Replacing one zone, so that it still agrees with the rest of the world.

use super::{
    Storage,
    census::{read_parcel, read_snapshot, read_zone},
};
use crate::{
    ClusterError,
    ledger::{
        Contents, FOREIGN_SNAPSHOT, Mending, Repair, Result, StoredSnapshot, StoredZone,
        folder::read_world,
    },
};
use bevy_throng::{AgentId, zone::ZoneName};
use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

/// An `IdRange` has two to the power of this.
const RANGE_BITS: u32 = 34;

/// What a zone becomes. With each, it loses the agents that are somewhere else too.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Remedy {
    /// Its snapshot before the newest. Those who arrived between the two arrive again.
    Previous,
    /// Its snapshot in this backup. Those who have arrived since are lost.
    Backup(PathBuf),
    /// What the game fills a new zone with. All who were in it are lost.
    Reset,
    /// Its newest snapshot.
    RemoveDoubles,
}

impl Storage {
    /// Replaces a zone, which its server drops if it runs. A player whose agent is lost by that begins
    /// anew. Those who are absent, or on their way to it, are not touched, but a party on its way
    /// that cannot be read is discarded.
    pub fn mend(&self, zone: &ZoneName, remedy: &Remedy) -> Result<()> {
        let backup = match remedy {
            Remedy::Backup(file) => Some(read_world(file)?),
            _ => None,
        };
        let plan = |contents: &Contents| plan(contents, zone, remedy, backup.as_ref());
        // Nothing is taken from its server for a remedy that cannot work.
        plan(&self.office().read(true)?)?;
        self.office().mend(zone, &plan)
    }
}

/// All that is outside one zone.
#[derive(Default)]
struct Outside {
    agents: BTreeMap<AgentId, ZoneName>,
    travellers: BTreeSet<String>,
}

impl Outside {
    fn of(contents: &Contents, zone: &ZoneName) -> Self {
        let mut outside = Self::default();
        let others = contents.zones.iter().filter(|(name, _)| *name != zone);
        let is_own = |zone: &StoredZone| zone.fault.as_deref() != Some(FOREIGN_SNAPSHOT);
        for (name, other) in others.filter(|(_, other)| is_own(other)) {
            let (ids, _) = read_zone(other)
                .and_then(|read| read.ok())
                .unwrap_or_default();
            outside.add(name, (ids, Vec::new()));
        }
        let sent = contents.handovers.iter().map(|(to, parcel)| (to, parcel));
        let absent = contents.players.values();
        let absent = absent.filter_map(|player| Some((&player.zone, player.party.as_ref()?)));
        for (to, parcel) in sent.chain(absent) {
            outside.add(to, read_parcel(parcel).unwrap_or_default());
        }
        outside
    }

    fn add(&mut self, zone: &ZoneName, (ids, players): (Vec<AgentId>, Vec<String>)) {
        self.agents
            .extend(ids.into_iter().map(|id| (id, zone.clone())));
        self.travellers.extend(players);
    }
}

fn plan(
    contents: &Contents,
    zone: &ZoneName,
    remedy: &Remedy,
    backup: Option<&Contents>,
) -> Result<Mending> {
    let refusal = |cause: &str| ClusterError::Zone(zone.clone(), cause.into());
    let stored = contents.zones.get(zone);
    let stored = stored.ok_or_else(|| refusal("there is no such zone"))?;
    let (snapshots, arrivals): (&[StoredSnapshot], &[Vec<u8>]) =
        match (remedy, &stored.snapshots[..], backup) {
            (_, _, Some(backup)) if backup.game != contents.game => {
                return Err(refusal(&format!("the backup is of `{}`", backup.game)));
            }
            (_, _, Some(backup)) => {
                let newest = backup.zones.get(zone).and_then(|old| old.snapshots.last());
                let newest = newest.ok_or_else(|| refusal("the backup has no snapshot of it"))?;
                (std::slice::from_ref(newest), &[])
            }
            (Remedy::Previous, [previous, newest], _) => {
                (std::slice::from_ref(previous), &newest.arrivals)
            }
            (Remedy::Previous, ..) => return Err(refusal("it has no previous snapshot")),
            (Remedy::Reset, ..) => (&[], &[]),
            (_, all, _) => (all, &[]),
        };
    let inside = snapshots.last().map(read_snapshot).transpose();
    let inside = inside.map_err(|cause| refusal(&format!("that will not do: {cause}")))?;
    let mut outside = Outside::of(contents, zone);
    let mut resent = Vec::new();
    for parcel in arrivals {
        // A party may have gone on since, or have been deleted. A newcomer simply begins again.
        if let Some((ids, players)) = read_parcel(parcel)
            && !ids.is_empty()
            && !ids.iter().any(|id| outside.agents.contains_key(id))
            && players
                .iter()
                .all(|name| contents.players.contains_key(name))
        {
            outside.add(zone, (ids, players));
            resent.push(parcel.clone());
        }
    }
    let is_native = |id: &AgentId| id.0 >> RANGE_BITS == u64::from(stored.ids);
    let doubles = outside.agents.iter().filter(|(id, _)| match &inside {
        Some((ids, _)) => ids.binary_search(id).is_ok(),
        None => is_native(id),
    });
    let expected = contents.players.iter().filter(|(name, player)| {
        player.zone == *zone && player.party.is_none() && !outside.travellers.contains(*name)
    });
    let repair = Repair {
        doubles: doubles.map(|(&id, twin)| (id, twin.clone())).collect(),
        players: expected.map(|(name, _)| name.clone()).collect(),
        last_id: outside.agents.keys().copied().rfind(is_native),
    };
    let sent = contents.handovers.iter().enumerate();
    let damaged = sent.filter(|(_, (to, parcel))| to == zone && read_parcel(parcel).is_none());
    Ok(Mending {
        zone: zone.clone(),
        snapshots: snapshots.to_vec(),
        repair,
        resent,
        discarded: damaged.map(|(place, _)| place).collect(),
    })
}
