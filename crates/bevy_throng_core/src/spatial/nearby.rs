//! Questions to the spatial index.

use super::{
    Faction, SpatialIndex,
    index::Factionless,
    list::{BlockList, Filed},
};
use crate::{
    agent::{AgentId, Position},
    zone::Zones,
};
use bevy_ecs::{prelude::*, system::SystemParam};
use throng_nav::{Area, Cell, MapId, Maps, MoveClass};

/// An agent that the index has found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Neighbor {
    /// Its entity.
    pub entity: Entity,
    /// Its id.
    pub id: AgentId,
    /// Its model cell, which is the top left one of a wide agent.
    pub cell: Cell,
    /// How many cells wide it is.
    pub side: u8,
    /// Its faction; [`Faction::NEUTRAL`] if it has none.
    pub faction: Faction,
}

impl Neighbor {
    /// The cells that it covers.
    #[inline]
    pub fn footprint(&self) -> Area {
        MoveClass::WALKER.with_side(self.side).footprint(self.cell)
    }

    /// How far a cell is from its edge.
    #[inline]
    pub fn distance(&self, cell: Cell) -> u16 {
        self.footprint().nearest_to(cell).distance(cell)
    }
}

/// Where agents are looked for.
#[derive(Clone, Copy)]
struct Vicinity {
    area: Area,
    /// The centre and the range that make it, if any do.
    range: Option<(Cell, u16)>,
}

impl Vicinity {
    #[inline]
    fn around(centre: Cell, range: u16) -> Self {
        let (area, range) = (Area::around(centre, range), Some((centre, range)));
        Self { area, range }
    }
}

impl From<Area> for Vicinity {
    fn from(area: Area) -> Self {
        Self { area, range: None }
    }
}

/// Finds agents by place. Ranges are [`Cell::distance`]s on one level, from a cell to the edge of an
/// agent. On a grid with heights a range also reaches other levels, as far up and down as it does across,
/// and an area keeps to its own. No answer depends on the order of entities.
#[derive(SystemParam)]
pub struct Nearby<'w, 's> {
    pub(super) index: Res<'w, SpatialIndex>,
    zones: Res<'w, Zones>,
    pub(super) agents: Query<'w, 's, &'static Position>,
    factionless: Factionless<'w, 's>,
}

impl<'w, 's> Nearby<'w, 's> {
    /// The agents that touch an area, in order of id.
    pub fn in_area(&self, zone: Entity, area: Area) -> Vec<Neighbor> {
        self.in_order(zone, area.into())
    }

    fn in_order(&self, zone: Entity, area: Vicinity) -> Vec<Neighbor> {
        let maps = self.zones.map(zone).into_iter();
        let mut found: Vec<_> = maps
            .flat_map(|map| self.anyone(map, area, |_| true))
            .collect();
        found.sort_unstable_by_key(|neighbour| neighbour.id);
        found
    }

    /// The agents within a range of a cell, in order of id.
    pub fn within(&self, zone: Entity, cell: Cell, range: u16) -> Vec<Neighbor> {
        self.in_order(zone, Vicinity::around(cell, range))
    }

    /// The nearest agent of a faction within a range; the lowest id among equals.
    pub fn nearest(
        &self,
        zone: Entity,
        cell: Cell,
        range: u16,
        faction: Faction,
    ) -> Option<Neighbor> {
        let area = Vicinity::around(cell, range);
        let found = self.anyone(self.zones.map(zone)?, area, |other| other == faction);
        found.min_by_key(|other| (other.distance(cell), other.id))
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
            let (area, mut grids) = (index.widened(area), index.presence.iter());
            grids.any(|(faction, bits)| bits.any_in(index.blocks, area) && is_wanted(*faction))
        })
    }

    /// The agents within a range of a position, its own included, of the factions that `is_wanted` takes. It
    /// allocates nothing, and has no fixed order: choose by id among equals.
    #[inline]
    pub fn scan<F: Fn(Faction) -> bool>(
        &self,
        from: &Position,
        range: u16,
        is_wanted: F,
    ) -> impl Iterator<Item = Neighbor> + use<'_, 'w, 's, F> {
        let area = Vicinity::around(from.cell(), range);
        self.anyone(from.spot.map, area, is_wanted)
    }

    /// The same among those who [provoke](super::Provokes). A crowd of others costs it nothing.
    #[inline]
    pub fn scan_provoking<F: Fn(Faction) -> bool>(
        &self,
        from: &Position,
        range: u16,
        is_wanted: F,
    ) -> impl Iterator<Item = Neighbor> + use<'_, 'w, 's, F> {
        let area = Vicinity::around(from.cell(), range);
        let is_wanted = move |entry: &Filed| is_wanted(entry.faction);
        self.unordered(
            [Some(&*self.index), None],
            from.spot.map,
            area,
            BlockList::provoking,
            is_wanted,
        )
    }

    /// The agents in an area that have a [`Faction`] and that `is_wanted` takes, in no fixed order. A game
    /// that asks only this never has the others filed.
    pub fn with_faction(
        &self,
        map: MapId,
        area: Area,
        is_wanted: impl Fn(Entity) -> bool,
    ) -> impl Iterator<Item = Neighbor> {
        self.unordered(
            [Some(&*self.index), None],
            map,
            area.into(),
            BlockList::all,
            move |entry| entry.has_faction && is_wanted(entry.agent),
        )
    }

    #[inline]
    fn anyone(
        &self,
        map: MapId,
        area: Vicinity,
        is_wanted: impl Fn(Faction) -> bool,
    ) -> impl Iterator<Item = Neighbor> {
        let rest = is_wanted(Faction::NEUTRAL)
            .then(|| self.index.of_the_rest(&self.factionless, &self.zones));
        let is_wanted = move |entry: &Filed| is_wanted(entry.faction);
        self.unordered(
            [Some(&*self.index), rest.flatten()],
            map,
            area,
            BlockList::all,
            is_wanted,
        )
    }

    fn unordered<'a>(
        &'a self,
        indices: [Option<&'a SpatialIndex>; 2],
        map: MapId,
        Vicinity { area, range }: Vicinity,
        among: impl Fn(&BlockList) -> &[Filed],
        is_wanted: impl Fn(&Filed) -> bool,
    ) -> impl Iterator<Item = Neighbor> {
        let maps = indices.into_iter().filter_map(move |index| index?.map(map));
        maps.flat_map(move |index| index.around(area))
            .flat_map(among)
            .filter(move |entry| is_wanted(entry))
            .filter_map(move |entry| {
                let found = Neighbor {
                    entity: entry.agent,
                    id: entry.id,
                    cell: self.agents.get(entry.agent).ok()?.cell(),
                    side: entry.side,
                    faction: entry.faction,
                };
                let nearest = match entry.side {
                    1 => found.cell,
                    _ => found.footprint().nearest_to(area.min),
                };
                let is_over_or_under = || {
                    let ((centre, range), grid) = range.zip(self.zones.atlas().grid(map))?;
                    (grid.heights()?.climb(centre, found.cell) <= range).then_some(())
                };
                let is_in_reach = nearest.level == area.min.level || is_over_or_under().is_some();
                (is_in_reach && area.contains(nearest.on_level(area.min.level))).then_some(found)
            })
    }
}
