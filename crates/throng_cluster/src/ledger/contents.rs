//! All that a world is in storage. Folders and backups hold these types as JSON, so a new field needs a
//! default.

use super::Charter;
use bevy_throng::{AgentId, zone::ZoneName};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// `B` is bytes, or where they are.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Contents<B = Vec<u8>> {
    pub(crate) game: String,
    pub(crate) charter: Charter,
    pub(crate) zones: BTreeMap<ZoneName, StoredZone<B>>,
    /// In the order in which they were sent.
    pub(crate) handovers: Vec<(ZoneName, B)>,
    pub(crate) players: BTreeMap<String, StoredPlayer<B>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct StoredZone<B = Vec<u8>> {
    pub(crate) ids: u16,
    pub(crate) agents: u64,
    /// The previous one and the newest, in that order.
    pub(crate) snapshots: Vec<StoredSnapshot<B>>,
    pub(crate) repair: Option<Repair>,
    /// Why the last server that tried could not load it.
    pub(crate) fault: Option<String>,
    /// The name of the server whose lease on it holds.
    #[serde(skip)]
    pub(crate) owner: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StoredSnapshot<B = Vec<u8>> {
    /// [Packed](pack).
    pub(crate) save: B,
    /// The parcels that it consumed, which the snapshot before it would need again.
    pub(crate) arrivals: Vec<B>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StoredPlayer<B = Vec<u8>> {
    /// The zone that has it, to which it is on its way, or which it has left while it is absent.
    pub(crate) zone: ZoneName,
    /// Its parcel, while it is absent.
    pub(crate) party: Option<B>,
    /// Its server is to remove its agent.
    pub(crate) is_deleted: bool,
}

/// What makes a zone that has been put back agree with the rest. It is done whenever the zone is loaded,
/// until its next snapshot is stored.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Repair {
    /// The agents to remove, in order, each with the zone that has it.
    pub(crate) doubles: Vec<(AgentId, ZoneName)>,
    /// The players that storage expects in it, in order.
    pub(crate) players: Vec<String>,
    /// The highest id of its range that an agent has.
    pub(crate) last_id: Option<AgentId>,
}

impl Repair {
    pub(crate) fn double(&self, id: AgentId) -> Option<&ZoneName> {
        let place = self.doubles.binary_search_by_key(&id, |double| double.0);
        Some(&self.doubles[place.ok()?].1)
    }
}

impl<B> StoredSnapshot<B> {
    pub(super) fn map<C, E>(
        &self,
        convert: &mut impl FnMut(&B) -> Result<C, E>,
    ) -> Result<StoredSnapshot<C>, E> {
        Ok(StoredSnapshot {
            save: convert(&self.save)?,
            arrivals: self
                .arrivals
                .iter()
                .map(convert)
                .collect::<Result<_, E>>()?,
        })
    }
}

impl<B> StoredPlayer<B> {
    pub(super) fn new(zone: ZoneName) -> Self {
        Self {
            zone,
            party: None,
            is_deleted: false,
        }
    }

    pub(super) fn map<C, E>(
        &self,
        convert: impl FnOnce(&B) -> Result<C, E>,
    ) -> Result<StoredPlayer<C>, E> {
        Ok(StoredPlayer {
            zone: self.zone.clone(),
            party: self.party.as_ref().map(convert).transpose()?,
            is_deleted: self.is_deleted,
        })
    }
}

impl<B> Contents<B> {
    pub(super) fn map<C, E>(
        &self,
        mut convert: impl FnMut(&B) -> Result<C, E>,
    ) -> Result<Contents<C>, E> {
        let mut zones = BTreeMap::new();
        for (name, zone) in &self.zones {
            let snapshots = zone.snapshots.iter().map(|one| one.map(&mut convert));
            let converted = StoredZone {
                ids: zone.ids,
                agents: zone.agents,
                snapshots: snapshots.collect::<Result<_, E>>()?,
                repair: zone.repair.clone(),
                fault: zone.fault.clone(),
                owner: zone.owner.clone(),
            };
            zones.insert(name.clone(), converted);
        }
        let handovers = self.handovers.iter();
        let handovers = handovers
            .map(|(zone, parcel)| Ok((zone.clone(), convert(parcel)?)))
            .collect::<Result<_, E>>()?;
        let players = self.players.iter();
        let players = players
            .map(|(name, player)| Ok((name.clone(), player.map(&mut convert)?)))
            .collect::<Result<_, E>>()?;
        Ok(Contents {
            game: self.game.clone(),
            charter: self.charter.clone(),
            zones,
            handovers,
            players,
        })
    }
}

/// A save as an LZ4 block, after its length in four little-endian bytes.
pub(crate) fn pack(save: &[u8]) -> Vec<u8> {
    lz4_flex::compress_prepend_size(save)
}

pub(crate) fn unpack(packed: &[u8]) -> Result<Vec<u8>, String> {
    // LZ4 shrinks nothing by more, so a damaged length cannot ask for much memory.
    const BEST_RATIO: usize = 255;
    let length = lz4_flex::block::uncompressed_size(packed).ok();
    length
        .filter(|&(length, _)| length <= packed.len().saturating_mul(BEST_RATIO))
        .and_then(|_| lz4_flex::decompress_size_prepended(packed).ok())
        .ok_or_else(|| "its snapshot is damaged".into())
}
