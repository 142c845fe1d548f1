//! Keeping agents filed under their blocks, and counting those who provoke.

use super::{BlockBits, Blocks, Dead, Faction, Provokes};
use crate::{
    Agent, AgentId, Position,
    movement::{Motion, motion::MotionFlags, walk::Walks},
    state::ensure,
    zone::Zones,
};
use bevy_ecs::{lifecycle::HookContext, prelude::*, world::DeferredWorld};
use smallvec::SmallVec;
use throng_nav::{Area, MapId, Maps};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    pub(crate) agent: Entity,
    pub(crate) id: AgentId,
    pub(crate) faction: Faction,
    pub(crate) provokes: bool,
}

pub(crate) struct MapIndex {
    pub(crate) blocks: Blocks,
    /// In no meaningful order.
    entries: Vec<SmallVec<[Entry; 2]>>,
    /// The presence grid of each faction that has provoked here.
    pub(crate) presence: Vec<(Faction, BlockBits)>,
}

impl MapIndex {
    /// Everyone in the blocks that the area touches.
    #[inline]
    pub(crate) fn around(&self, area: Area) -> impl Iterator<Item = &Entry> {
        self.blocks
            .rows_of(area)
            .flat_map(|row| &self.entries[row])
            .flatten()
    }

    fn presence_of(&mut self, faction: Faction) -> &mut BlockBits {
        let position = self.presence.iter().position(|grid| grid.0 == faction);
        let position = position.unwrap_or_else(|| {
            self.presence.push((faction, BlockBits::default()));
            self.presence.len() - 1
        });
        &mut self.presence[position].1
    }
}

#[derive(Resource, Default)]
pub(crate) struct SpatialIndex {
    maps: Vec<Option<MapIndex>>,
    dirty: Vec<Entity>,
    zones_revision: u64,
}

/// Where an agent is filed.
#[derive(Component, Default)]
#[component(on_remove = unfile)]
pub(crate) struct Filed(Option<(MapId, u32)>);

impl SpatialIndex {
    #[inline]
    pub(crate) fn map(&self, map: MapId) -> Option<&MapIndex> {
        self.maps.get(usize::from(map.0))?.as_ref()
    }

    fn insert(&mut self, zones: &Zones, position: &Position, entry: Entry) -> Option<(MapId, u32)> {
        let (map, slot) = (position.spot.map, usize::from(position.spot.map.0));
        let blocks = Blocks::new(zones.atlas().grid(map)?.size());
        let block = blocks.of(position.cell())?;
        self.maps
            .resize_with(self.maps.len().max(slot + 1), || None);
        let index = self.maps[slot].get_or_insert_with(|| MapIndex {
            blocks,
            entries: vec![SmallVec::new(); blocks.len()],
            presence: Vec::new(),
        });
        index.entries[block].push(entry);
        if entry.provokes {
            index.presence_of(entry.faction).add(blocks, block);
        }
        Some((map, block as u32))
    }

    fn remove(&mut self, agent: Entity, (map, block): (MapId, u32)) -> Option<()> {
        let index = self.maps.get_mut(usize::from(map.0))?.as_mut()?;
        let entries = index.entries.get_mut(block as usize)?;
        let entry = entries.swap_remove(entries.iter().position(|entry| entry.agent == agent)?);
        if entry.provokes {
            index.presence_of(entry.faction).remove(block as usize);
        }
        Some(())
    }

    /// Forgets the maps that are gone or have another size, and has their agents filed again.
    fn follow_zones(&mut self, zones: &Zones) {
        for (map, slot) in (0..=u16::MAX).map(MapId).zip(&mut self.maps) {
            let blocks = zones.atlas().grid(map).map(|grid| Blocks::new(grid.size()));
            if let Some(stale) = slot.take_if(|index| Some(index.blocks) != blocks) {
                self.dirty
                    .extend(stale.entries.iter().flatten().map(|entry| entry.agent));
            }
        }
    }
}

pub(super) fn refile_later(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(mut motion) = world.get_mut::<Motion>(entity) {
        motion.flags.set(MotionFlags::INDEXED, true);
    }
    if let Some(mut index) = world.get_resource_mut::<SpatialIndex>() {
        index.dirty.push(entity);
    }
}

fn unfile(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(&Filed(Some(place))) = world.get(entity)
        && let Some(mut index) = world.get_resource_mut::<SpatialIndex>()
    {
        index.remove(entity, place);
    }
}

type Subject = (
    &'static Agent,
    &'static Position,
    Option<&'static Faction>,
    Has<Provokes>,
    Has<Dead>,
);

fn entry_of(
    (agent, id): (Entity, AgentId),
    faction: Option<&Faction>,
    provokes: bool,
    is_dead: bool,
) -> Option<Entry> {
    let faction = *faction.filter(|_| !is_dead)?;
    Some(Entry {
        agent,
        id,
        faction,
        provokes,
    })
}

pub(super) fn refile(
    mut index: ResMut<SpatialIndex>,
    mut walks: ResMut<Walks>,
    zones: Res<Zones>,
    mut agents: Query<(Subject, &mut Filed)>,
) {
    if std::mem::replace(&mut index.zones_revision, zones.layout_revision) != zones.layout_revision
    {
        index.follow_zones(&zones);
    }
    let mut dirty = std::mem::take(&mut index.dirty);
    walks
        .0
        .iter_mut()
        .for_each(|scratch| dirty.append(&mut scratch.crossed));
    // Each move is a chain of cache misses. Taken a link at a time for all, they overlap.
    let places = dirty.iter().filter_map(|&agent| agents.get(agent).ok());
    let places: Vec<_> = places
        .map(|((_, at, ..), filed)| (filed.0, at.spot))
        .collect();
    let lists = places.iter().flat_map(|&(filed, spot)| {
        let old = filed.and_then(|(map, block)| index.map(map)?.entries.get(block as usize));
        let new = index
            .map(spot.map)
            .and_then(|map| map.entries.get(map.blocks.of(spot.cell)?));
        [old, new].into_iter().flatten()
    });
    let lists: Vec<_> = lists.collect();
    std::hint::black_box(lists.iter().fold(0, |sum, list| sum ^ list.as_ptr().addr()));
    std::hint::black_box(
        lists
            .iter()
            .filter_map(|list| list.last())
            .fold(0, |sum, entry| sum ^ entry.id.0),
    );
    for agent in dirty.drain(..) {
        if let Ok(((own, position, faction, provokes, is_dead), mut filed)) = agents.get_mut(agent)
        {
            let filed = &mut filed.bypass_change_detection().0;
            filed.and_then(|place| index.remove(agent, place));
            let entry = entry_of((agent, own.id), faction, provokes, is_dead);
            *filed = entry.and_then(|entry| index.insert(&zones, position, entry));
        }
    }
    index.dirty = dirty;
}

/// Compares the index with one that is made afresh.
pub(super) fn check(world: &mut World) -> Result<(), String> {
    let mut agents = world.query_filtered::<(Entity, Subject), With<Filed>>();
    let (index, mut recount) = (world.resource::<SpatialIndex>(), SpatialIndex::default());
    for (agent, (own, position, faction, provokes, is_dead)) in agents.iter(world) {
        let entry = entry_of((agent, own.id), faction, provokes, is_dead);
        entry.and_then(|entry| recount.insert(world.resource(), position, entry));
    }
    let summary = |index: &SpatialIndex| {
        let (mut entries, mut counts) = (Vec::new(), Vec::new());
        for (map, index) in index
            .maps
            .iter()
            .enumerate()
            .filter_map(|(map, index)| Some((map, index.as_ref()?)))
        {
            for (block, filed) in index.entries.iter().enumerate() {
                entries.extend(
                    filed
                        .iter()
                        .map(|entry| (entry.agent, map, block, entry.faction, entry.provokes)),
                );
                let present = index
                    .presence
                    .iter()
                    .map(|(faction, bits)| (map, block, *faction, bits.count(block)));
                counts.extend(present.filter(|count| count.3 > 0));
            }
        }
        entries.sort_unstable();
        counts.sort_unstable();
        (entries, counts)
    };
    let (kept, counted) = (summary(index), summary(&recount));
    ensure!(
        kept.0 == counted.0,
        "an agent is filed under the wrong block"
    );
    ensure!(
        kept.1 == counted.1,
        "the presence grid differs from a recount"
    );
    Ok(())
}
