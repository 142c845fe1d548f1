//! Keeping agents filed under their blocks, and counting those who provoke.

use super::{
    BlockBits, Blocks, Dead, Faction, Provokes,
    list::{BlockList, FarPlaces, Filed},
};
use crate::{
    agent::{Agent, Position, Roster},
    movement::{
        Motion,
        motion::MotionFlags,
        scratch::{Crossing, Walks},
        walk::BLOCK_SHIFT,
    },
    state::ensure,
    tick::prefetch::{prefetch, prefetch_ends, staggered},
    zone::Zones,
};
use bevy_ecs::{
    entity_disabling::Disabled, lifecycle::HookContext, prelude::*, query::QueryItem,
    system::SystemParam, world::DeferredWorld,
};
use std::sync::OnceLock;
use throng_nav::{Area, MapId, Maps, Spot};

/// It bounds the memory that filing a whole crowd takes.
const FILED_AT_ONCE: usize = 1 << 16;

pub(crate) struct MapIndex {
    pub(crate) blocks: Blocks,
    pub(super) entries: Vec<BlockList>,
    /// How far the widest agent that has been here reaches beyond its cell.
    pub(super) overhang: u16,
    /// The presence grid of each faction that has provoked here.
    pub(crate) presence: Vec<(Faction, BlockBits)>,
    /// The same for all who have a faction.
    pub(super) members: Vec<(Faction, BlockBits)>,
}

impl MapIndex {
    /// Where an agent may be filed that touches the area.
    #[inline]
    pub(super) fn widened(&self, mut area: Area) -> Area {
        area.min.x = area.min.x.saturating_sub(self.overhang);
        area.min.y = area.min.y.saturating_sub(self.overhang);
        area
    }

    /// The blocks of those who may touch the area.
    #[inline]
    pub(super) fn around(&self, area: Area) -> impl Iterator<Item = &BlockList> {
        self.blocks
            .rows_of(self.widened(area))
            .flat_map(|row| &self.entries[row])
    }
}

#[inline]
fn grid_of(grids: &mut Vec<(Faction, BlockBits)>, faction: Faction) -> &mut BlockBits {
    let position = grids.iter().position(|grid| grid.0 == faction);
    let position = position.unwrap_or_else(|| {
        grids.push((faction, BlockBits::default()));
        grids.len() - 1
    });
    &mut grids[position].1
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
    /// Whether agents without a faction are filed too.
    has_everyone: bool,
    /// Those agents, from the first question about them until they are filed.
    stand_in: OnceLock<Box<SpatialIndex>>,
}

impl SpatialIndex {
    /// An index of the agents without a faction, unless they are in this one.
    #[inline]
    pub(super) fn of_the_rest(&self, rest: &Factionless, zones: &Zones) -> Option<&Self> {
        let make = || Box::new(Self::of(rest.entries(), zones));
        (!self.has_everyone && !rest.agents.is_empty()).then(|| &**self.stand_in.get_or_init(make))
    }

    pub(super) fn clear(&mut self) {
        *self = Self {
            has_everyone: self.has_everyone,
            ..Self::default()
        };
    }

    pub(super) fn bytes(&self) -> usize {
        let maps = self.maps.iter().flatten();
        maps.flat_map(|map| &map.entries)
            .map(BlockList::bytes)
            .sum()
    }

    fn of(entries: impl Iterator<Item = (Spot, Option<Filed>)>, zones: &Zones) -> Self {
        let mut index = Self::default();
        for (spot, entry) in entries {
            entry.and_then(|entry| index.insert(zones, spot, entry));
        }
        index
    }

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
            let blocks = Blocks::of_grid(zones.atlas().grid(map)?);
            self.maps
                .resize_with(self.maps.len().max(slot + 1), || None);
            self.maps[slot] = Some(MapIndex {
                blocks,
                entries: vec![BlockList::default(); blocks.len()],
                overhang: 0,
                presence: Vec::new(),
                members: Vec::new(),
            });
        }
        let index = self.maps[slot].as_mut()?;
        let (blocks, block) = (index.blocks, index.blocks.of(cell)?);
        index.entries[block].insert(entry, &mut self.far);
        index.overhang = index.overhang.max(u16::from(entry.side) - 1);
        if entry.provokes {
            grid_of(&mut index.presence, entry.faction).add(blocks, block);
        }
        if entry.has_faction {
            grid_of(&mut index.members, entry.faction).add(blocks, block);
        }
        Some(())
    }

    #[inline]
    fn remove(&mut self, agent: Entity, Spot { map, cell }: Spot) -> Option<Filed> {
        let index = self.maps.get_mut(usize::from(map.0))?.as_mut()?;
        let block = index.blocks.of(cell)?;
        let entry = index.entries[block].remove(agent, &mut self.far)?;
        if entry.provokes {
            grid_of(&mut index.presence, entry.faction).remove(block);
        }
        if entry.has_faction {
            grid_of(&mut index.members, entry.faction).remove(block);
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
                let entry = self.remove(agent, from).filter(|_| from != to);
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
            let blocks = zones.atlas().grid(map).map(Blocks::of_grid);
            if let Some(stale) = slot.take_if(|index| Some(index.blocks) != blocks) {
                let lists = stale.entries.into_iter();
                self.dirty.extend(lists.flat_map(BlockList::drain));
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
        || index.stand_in.get().is_some()
        || world.resource::<Walks>().has_crossings()
}

pub(super) fn file_member(joined: On<Insert, Faction>, mut index: ResMut<SpatialIndex>) {
    index.dirty.push(joined.entity);
}

pub(super) fn unfile_later(
    left: On<Remove, Faction>,
    mut agents: Query<(&Position, &mut Motion), Allow<Disabled>>,
    mut index: ResMut<SpatialIndex>,
) {
    if let Ok((position, mut motion)) = agents.get_mut(left.entity) {
        motion.flags.set(MotionFlags::INDEXED, false);
        index.departed.push((left.entity, position.spot));
        if index.has_everyone {
            index.dirty.push(left.entity);
        }
    }
}

type Subject = (
    Entity,
    &'static Agent,
    &'static Position,
    &'static Motion,
    Option<&'static Faction>,
    Has<Provokes>,
    Has<Dead>,
    Has<Disabled>,
);

/// It takes ids from the roster, since a think beside it writes each `Agent`.
#[derive(SystemParam)]
pub(super) struct Factionless<'w, 's> {
    agents: Query<'w, 's, (&'static Position, &'static Motion), (Without<Faction>, Without<Dead>)>,
    roster: Res<'w, Roster>,
}

impl Factionless<'_, '_> {
    fn entries(&self) -> impl Iterator<Item = (Spot, Option<Filed>)> {
        self.roster.iter().filter_map(|(id, agent)| {
            let (position, motion) = self.agents.get(agent).ok()?;
            let entry = Filed {
                agent,
                id,
                faction: Faction::default(),
                provokes: false,
                has_faction: false,
                side: motion.class.side(),
            };
            Some((position.spot, Some(entry)))
        })
    }
}

/// The dead and the frozen have no entry.
fn entry_of(subject: QueryItem<Subject>) -> (Spot, Option<Filed>) {
    let (agent, &Agent { id, .. }, position, motion, faction, provokes, is_dead, is_frozen) =
        subject;
    let entry = Filed {
        agent,
        id,
        faction: faction.copied().unwrap_or_default(),
        provokes,
        has_faction: faction.is_some(),
        side: motion.class.side(),
    };
    (position.spot, (!is_dead && !is_frozen).then_some(entry))
}

fn file_newcomer(inserted: On<Insert, Agent>, mut index: ResMut<SpatialIndex>) {
    index.dirty.push(inserted.entity);
}

fn unfile_leaver(
    discarded: On<Discard, Agent>,
    positions: Query<&Position, Allow<Disabled>>,
    mut index: ResMut<SpatialIndex>,
) {
    let spot = positions.get(discarded.entity).map(|at| at.spot);
    index
        .departed
        .extend(spot.map(|spot| (discarded.entity, spot)));
}

/// So that a game's systems in the same stage find those who have just stepped.
pub(super) fn follow_steps(world: &mut World) {
    if is_outdated(world) {
        let _ = world.run_system_cached(refile);
    }
}

pub(super) fn refile(
    mut index: ResMut<SpatialIndex>,
    mut walks: ResMut<Walks>,
    zones: Res<Zones>,
    mut agents: ParamSet<(Query<Subject>, Query<&mut Motion, Allow<Disabled>>)>,
    rest: Query<Entity, (With<Agent>, Without<Faction>)>,
    mut commands: Commands,
) {
    let _span = tracing::info_span!("spatial_index").entered();
    if index.stand_in.take().is_some() {
        index.has_everyone = true;
        index.dirty.extend(&rest);
        commands.add_observer(file_newcomer);
        commands.add_observer(unfile_leaver);
    }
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
    for dirty in std::mem::take(&mut index.dirty).chunks(FILED_AT_ONCE) {
        let (mut filings, subjects) = (Vec::new(), agents.p0());
        let found = subjects
            .iter_many(dirty)
            .filter(|subject| index.has_everyone || subject.4.is_some());
        filings.extend(found.map(|subject| (subject.0, entry_of(subject))));
        let mut motions = agents.p1();
        for &(agent, _) in &filings {
            if let Ok(mut motion) = motions.get_mut(agent) {
                motion
                    .bypass_change_detection()
                    .flags
                    .insert(MotionFlags::INDEXED);
            }
        }
        // Band by band, so that a crowd's blocks are still in the cache when they are needed again.
        filings.sort_by_cached_key(|(_, (Spot { map, cell }, _))| {
            (*map, cell.level, cell.y >> BLOCK_SHIFT)
        });
        for (agent, (spot, entry)) in filings {
            index.remove(agent, spot);
            entry.and_then(|entry| index.insert(&zones, spot, entry));
        }
    }
}

/// Compares the index with one that is made afresh.
pub(super) fn check(world: &mut World) -> Result<(), String> {
    let mut agents = world.query::<Subject>();
    let index = world.resource::<SpatialIndex>();
    let filed = agents
        .iter(world)
        .filter(|subject| index.has_everyone || subject.4.is_some());
    let recount = SpatialIndex::of(filed.map(entry_of), world.resource());
    let summary = |index: &SpatialIndex| {
        let (mut entries, mut counts) = (Vec::new(), Vec::new());
        for (map, index) in index
            .maps
            .iter()
            .enumerate()
            .filter_map(|(map, index)| Some((map, index.as_ref()?)))
        {
            for (block, filed) in index.entries.iter().enumerate() {
                entries.extend(filed.all().iter().map(|entry| {
                    (
                        entry.agent,
                        map,
                        block,
                        entry.faction,
                        entry.provokes,
                        entry.side,
                    )
                }));
                for (which, grids) in [&index.presence, &index.members].into_iter().enumerate() {
                    let present = grids
                        .iter()
                        .map(|(faction, bits)| (map, block, *faction, bits.count(block), which));
                    counts.extend(present.filter(|count| count.3 > 0));
                }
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
