//! Keeping agents filed under their blocks, and counting those who provoke.

use super::{
    BlockBits, Blocks, Dead, Faction, Provokes,
    list::{BlockList, FarPlaces, Filed},
};
use crate::{
    agent::{Agent, Position},
    movement::{Motion, motion::MotionFlags, walk::Crossing, walkers::Walks},
    state::ensure,
    tick::prefetch::{prefetch, prefetch_ends, staggered},
    zone::Zones,
};
use bevy_ecs::{
    entity_disabling::Disabled, lifecycle::HookContext, prelude::*, query::QueryItem,
    world::DeferredWorld,
};

use throng_nav::{Area, MapId, Maps, Spot};

pub(crate) struct MapIndex {
    pub(crate) blocks: Blocks,
    entries: Vec<BlockList>,
    /// The presence grid of each faction that has provoked here.
    pub(crate) presence: Vec<(Faction, BlockBits)>,
}

impl MapIndex {
    /// The blocks that the area touches.
    #[inline]
    pub(super) fn around(&self, area: Area) -> impl Iterator<Item = &BlockList> {
        self.blocks.rows_of(area).flat_map(|row| &self.entries[row])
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

/// An agent is filed under the block of its position, once the walkers' crossings are followed.
#[derive(Resource, Default)]
pub(crate) struct SpatialIndex {
    maps: Vec<Option<MapIndex>>,
    far: FarPlaces,
    /// To be filed afresh.
    dirty: Vec<Entity>,
    /// Agents that have lost their faction or are gone, and where they were then.
    departed: Vec<(Entity, Spot)>,
    zones_revision: u64,
}

impl SpatialIndex {
    #[inline]
    pub(crate) fn map(&self, map: MapId) -> Option<&MapIndex> {
        self.maps.get(usize::from(map.0))?.as_ref()
    }

    #[inline]
    fn list_at(&self, Spot { map, cell }: Spot) -> Option<&BlockList> {
        let index = self.map(map)?;
        index.entries.get(index.blocks.of(cell)?)
    }

    #[inline]
    fn insert(&mut self, zones: &Zones, Spot { map, cell }: Spot, entry: Filed) -> Option<()> {
        let slot = usize::from(map.0);
        if self.map(map).is_none() {
            let blocks = Blocks::new(zones.atlas().grid(map)?.size());
            self.maps
                .resize_with(self.maps.len().max(slot + 1), || None);
            self.maps[slot] = Some(MapIndex {
                blocks,
                entries: vec![BlockList::default(); blocks.len()],
                presence: Vec::new(),
            });
        }
        let index = self.maps[slot].as_mut()?;
        let (blocks, block) = (index.blocks, index.blocks.of(cell)?);
        index.entries[block].insert(entry, &mut self.far);
        if entry.provokes {
            index.presence_of(entry.faction).add(blocks, block);
        }
        Some(())
    }

    #[inline]
    fn remove(&mut self, agent: Entity, Spot { map, cell }: Spot) -> Option<Filed> {
        let index = self.maps.get_mut(usize::from(map.0))?.as_mut()?;
        let block = index.blocks.of(cell)?;
        let entry = index.entries[block].remove(agent, &mut self.far)?;
        if entry.provokes {
            index.presence_of(entry.faction).remove(block);
        }
        Some(entry)
    }

    fn follow_walkers(&mut self, zones: &Zones, crossings: &[Crossing]) {
        for [first, second, last] in staggered(crossings) {
            let lists = |crossing: Option<Crossing>| {
                let ends = crossing.into_iter().flat_map(|one| [one.from, one.to]);
                ends.filter_map(|spot| self.list_at(spot))
            };
            lists(first).for_each(prefetch_ends);
            lists(second).for_each(|list| list.all().iter().step_by(2).take(4).for_each(prefetch));
            if let Some(Crossing { agent, from, to }) = last {
                let entry = self.remove(agent, from);
                if entry
                    .and_then(|entry| self.insert(zones, to, entry))
                    .is_none()
                {
                    self.dirty.push(agent);
                }
            }
        }
    }

    /// Forgets the maps that are gone or have another size, and has their agents filed again.
    fn follow_zones(&mut self, zones: &Zones) {
        for (map, slot) in (0..=u16::MAX).map(MapId).zip(&mut self.maps) {
            let blocks = zones.atlas().grid(map).map(|grid| Blocks::new(grid.size()));
            if let Some(stale) = slot.take_if(|index| Some(index.blocks) != blocks) {
                let lists = stale.entries.into_iter();
                self.dirty
                    .extend(lists.flat_map(|list| list.drain(&mut self.far)));
            }
        }
    }
}

pub(super) fn refile_later(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(mut index) = world.get_resource_mut::<SpatialIndex>() {
        index.dirty.push(entity);
    }
}

pub(super) fn refile_on<E: EntityEvent>(event: On<E>, mut index: ResMut<SpatialIndex>) {
    index.dirty.push(event.event_target());
}

pub(super) fn is_outdated(world: &World) -> bool {
    let index = world.resource::<SpatialIndex>();
    !index.dirty.is_empty()
        || !index.departed.is_empty()
        || world.resource::<Walks>().has_crossings()
}

pub(super) fn unfile_later(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(mut motion) = world.get_mut::<Motion>(entity) {
        motion.flags.set(MotionFlags::INDEXED, false);
    }
    if let Some(&Position { spot, .. }) = world.get(entity)
        && let Some(mut index) = world.get_resource_mut::<SpatialIndex>()
    {
        index.departed.push((entity, spot));
    }
}

type Subject = (
    Entity,
    &'static Agent,
    &'static Position,
    &'static Faction,
    Has<Provokes>,
    Has<Dead>,
    Has<Disabled>,
);

/// The dead and the frozen have no entry.
fn entry_of(subject: QueryItem<Subject>) -> (Spot, Option<Filed>) {
    let (agent, &Agent { id, .. }, position, &faction, provokes, is_dead, is_frozen) = subject;
    let entry = Filed {
        agent,
        id,
        faction,
        provokes,
    };
    (position.spot, (!is_dead && !is_frozen).then_some(entry))
}

pub(super) fn refile(
    mut index: ResMut<SpatialIndex>,
    mut walks: ResMut<Walks>,
    zones: Res<Zones>,
    mut agents: Query<(Subject, &mut Motion)>,
) {
    let _span = tracing::info_span!("spatial_index").entered();
    let crossings = walks.crossings();
    index.follow_walkers(&zones, crossings);
    crossings.clear();
    for (agent, spot) in std::mem::take(&mut index.departed) {
        index.remove(agent, spot);
    }
    if std::mem::replace(&mut index.zones_revision, zones.layout_revision())
        != zones.layout_revision()
    {
        index.follow_zones(&zones);
    }
    let mut dirty = agents.iter_many_mut(std::mem::take(&mut index.dirty));
    while let Some((subject, mut motion)) = dirty.fetch_next() {
        motion
            .bypass_change_detection()
            .flags
            .insert(MotionFlags::INDEXED);
        let (agent, (spot, entry)) = (subject.0, entry_of(subject));
        index.remove(agent, spot);
        entry.and_then(|entry| index.insert(&zones, spot, entry));
    }
}

/// Compares the index with one that is made afresh.
pub(super) fn check(world: &mut World) -> Result<(), String> {
    let mut agents = world.query::<Subject>();
    let (index, mut recount) = (world.resource::<SpatialIndex>(), SpatialIndex::default());
    for (spot, entry) in agents.iter(world).map(entry_of) {
        entry.and_then(|entry| recount.insert(world.resource(), spot, entry));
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
                        .all()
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
