//! Questions to the spatial index.

use super::{
    Faction, SpatialIndex,
    list::{BlockList, Filed},
};
use crate::{
    agent::{AgentId, Position},
    zone::Zones,
};
use bevy_ecs::{prelude::*, system::SystemParam};
use throng_nav::{Area, Cell, MapId};

/// An agent that the index has found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Neighbor {
    /// Its entity.
    pub entity: Entity,
    /// Its id.
    pub id: AgentId,
    /// Its model cell.
    pub cell: Cell,
    /// Its faction.
    pub faction: Faction,
}

/// Finds agents by place. Ranges are [`Cell::distance`]s on one level, and no answer depends on
/// the order of entities.
#[derive(SystemParam)]
pub struct Nearby<'w, 's> {
    index: Res<'w, SpatialIndex>,
    zones: Res<'w, Zones>,
    agents: Query<'w, 's, &'static Position>,
}

impl<'w, 's> Nearby<'w, 's> {
    /// The agents in an area, in order of id.
    pub fn in_area(&self, zone: Entity, area: Area) -> Vec<Neighbor> {
        let maps = self.zones.map(zone).into_iter();
        let mut found: Vec<_> = maps
            .flat_map(|map| self.unordered(map, area, BlockList::all, |_| true))
            .collect();
        found.sort_unstable_by_key(|neighbour| neighbour.id);
        found
    }

    /// The agents within a range of a cell, in order of id.
    pub fn within(&self, zone: Entity, cell: Cell, range: u16) -> Vec<Neighbor> {
        self.in_area(zone, Area::around(cell, range))
    }

    /// The nearest agent of a faction within a range; the lowest id among equals.
    pub fn nearest(
        &self,
        zone: Entity,
        cell: Cell,
        range: u16,
        faction: Faction,
    ) -> Option<Neighbor> {
        let area = Area::around(cell, range);
        let found = self.unordered(self.zones.map(zone)?, area, BlockList::all, |other| {
            other == faction
        });
        found.min_by_key(|other| (other.cell.distance(cell), other.id))
    }

    /// The presence grid: how many of a faction who [provoke](super::Provokes) are in the 8 × 8
    /// block of this cell.
    pub fn presence(&self, zone: Entity, cell: Cell, faction: Faction) -> u32 {
        let index = self.zones.map(zone).and_then(|map| self.index.map(map));
        let count = index.and_then(|index| {
            let (_, bits) = index.presence.iter().find(|grid| grid.0 == faction)?;
            Some(bits.count(index.blocks.of(cell)?))
        });
        count.unwrap_or(0)
    }

    /// Whether one who [provokes](super::Provokes) may be within a range of an agent, of a faction that
    /// `is_wanted`. It reads a few bits, so ask it before a [`scan`](Self::scan).
    #[inline]
    pub fn may_find_provoking(
        &self,
        from: &Position,
        range: u16,
        is_wanted: impl Fn(Faction) -> bool,
    ) -> bool {
        let area = Area::around(from.cell(), range);
        self.index.map(from.spot.map).is_some_and(|index| {
            let mut grids = index.presence.iter();
            grids.any(|(faction, bits)| bits.any_in(index.blocks, area) && is_wanted(*faction))
        })
    }

    /// The agents within a range of one, itself included, of the factions that `is_wanted` takes. It
    /// allocates nothing, and has no fixed order: choose by id among equals.
    #[inline]
    pub fn scan<F: Fn(Faction) -> bool>(
        &self,
        from: &Position,
        range: u16,
        is_wanted: F,
    ) -> impl Iterator<Item = Neighbor> + use<'_, 'w, 's, F> {
        let area = Area::around(from.cell(), range);
        self.unordered(from.spot.map, area, BlockList::all, is_wanted)
    }

    /// The same among those who [provoke](super::Provokes). A crowd of others costs it nothing.
    #[inline]
    pub fn scan_provoking<F: Fn(Faction) -> bool>(
        &self,
        from: &Position,
        range: u16,
        is_wanted: F,
    ) -> impl Iterator<Item = Neighbor> + use<'_, 'w, 's, F> {
        let area = Area::around(from.cell(), range);
        self.unordered(from.spot.map, area, BlockList::provoking, is_wanted)
    }

    fn unordered(
        &self,
        map: MapId,
        area: Area,
        among: impl Fn(&BlockList) -> &[Filed],
        is_wanted: impl Fn(Faction) -> bool,
    ) -> impl Iterator<Item = Neighbor> {
        let maps = self.index.map(map).into_iter();
        maps.flat_map(move |index| index.around(area))
            .flat_map(among)
            .filter(move |entry| is_wanted(entry.faction))
            .filter_map(move |entry| {
                let position = self.agents.get(entry.agent).ok()?;
                area.contains(position.cell()).then_some(Neighbor {
                    entity: entry.agent,
                    id: entry.id,
                    cell: position.cell(),
                    faction: entry.faction,
                })
            })
    }
}
