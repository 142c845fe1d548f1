//! Copying the model, so that this same world can go back to it.

use super::SaveError;
use crate::{
    agent::{Agent, Roster},
    state::{
        Capture, Members, ModelId, NextModelId, Notes, Purpose, References, Shape, StoreCopy,
        Stores,
    },
    tick::{ThrongSettings, TickClock, open_early, parallel},
};
use bevy_ecs::{archetype::ArchetypeId, entity::EntityHashMap, prelude::*, world::WorldId};
use std::{
    any::TypeId,
    fmt,
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

/// The model at one moment, to which its own world can [go back](Self::restore), or forward again. Unlike
/// a [`Save`](super::Save) it leaves entities and handles as they are, and cannot be written to a file.
///
/// ```
/// use bevy_throng::{prelude::*, run_tick, save::Checkpoint};
///
/// # let mut app = bevy_app::App::new();
/// app.add_plugins(ThrongPlugins::default().with_map(Grid::open(30, 30)?));
/// let world = app.world_mut();
/// let agent = world.spawn((Agent::at(Cell::new(1, 1)), Mind::wander())).id();
///
/// let start = Checkpoint::take(world)?;
/// (0..50).for_each(|_| run_tick(world));
/// start.restore(world)?;
/// assert_eq!(world.get::<Position>(agent).unwrap().cell(), Cell::new(1, 1));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Checkpoint {
    pub(super) world: WorldId,
    pub(super) tick: u32,
    pub(super) seed: u64,
    /// The agents and then the others, each in order of id.
    pub(super) members: Vec<CopiedMember>,
    pub(super) agents: usize,
    /// One for each store, in their order.
    pub(super) parts: Vec<CopiedStore>,
    pub(super) outsiders: Vec<Entity>,
    /// Those that some store puts back.
    pub(super) components: Vec<TypeId>,
    pub(super) next_ids: [u64; 2],
    pub(super) lineage: Arc<Lineage>,
}

pub(super) struct CopiedMember {
    pub(super) id: u64,
    pub(super) entity: Entity,
    pub(super) archetype: ArchetypeId,
}

pub(super) enum CopiedStore {
    Itself(StoreCopy),
    Record {
        /// `None` for the default record.
        bytes: Option<Vec<u8>>,
        shapes: Vec<Arc<Shape>>,
        references: References,
    },
}

/// For agents and for other members: the ids under this name the same ones in the world as in a checkpoint.
/// Higher ones have been given out again since the world last went back.
pub(super) struct Lineage([AtomicU64; 2]);

impl Lineage {
    pub(super) fn get(&self) -> [u64; 2] {
        self.0.each_ref().map(|limit| limit.load(Relaxed))
    }

    pub(super) fn set(&self, limits: [u64; 2]) {
        self.0
            .iter()
            .zip(limits)
            .for_each(|(own, limit)| own.store(limit, Relaxed));
    }
}

/// Those of the checkpoints that exist.
#[derive(Resource, Default)]
pub(super) struct Lineages {
    /// The oldest first, each with its number.
    all: Vec<(u64, Weak<Lineage>)>,
    taken: u64,
    /// What each despawned entity has come back as, and how many checkpoints had been taken by then.
    returns: EntityHashMap<(Entity, u64)>,
}

impl Lineages {
    /// Notes that the ids from these on may come to name others.
    pub(super) fn branch_at(&mut self, ids: [u64; 2]) {
        for lineage in self.all.iter().filter_map(|own| own.1.upgrade()) {
            let limits = lineage.get();
            lineage.set([0, 1].map(|kind| limits[kind].min(ids[kind])));
        }
    }

    fn add(&mut self, lineage: &Arc<Lineage>) {
        self.all.retain(|other| other.1.strong_count() > 0);
        self.all.push((self.taken, Arc::downgrade(lineage)));
        self.taken += 1;
    }

    /// A game holds the entity that each was last, and not the one that the checkpoint knows.
    pub(super) fn add_predecessors(&mut self, successors: &mut Vec<(Entity, Entity)>) {
        let oldest = self.all.first().map_or(self.taken, |own| own.0);
        self.returns.retain(|_, own| own.1 > oldest);
        for (old, new) in successors.clone() {
            let next = |own: &Entity| Some(self.returns.get(own)?.0);
            let last = std::iter::successors(next(&old), next).last();
            let last = last.filter(|&last| last != new);
            successors.extend(last.map(|last| (last, new)));
            let formers = last.into_iter().chain([old]);
            (self.returns).extend(formers.map(|former| (former, (new, self.taken))));
        }
    }
}

impl Checkpoint {
    /// Copies the model between two ticks, with whatever has been spawned or ordered since the last.
    pub fn take(world: &mut World) -> Result<Self, SaveError> {
        if !open_early(world) {
            return Err(SaveError::NotBetweenTicks);
        }
        let next_ids = [
            world.resource::<Roster>().next_id,
            world.resource::<NextModelId>().0,
        ];
        let lineage = Arc::new(Lineage(next_ids.map(AtomicU64::new)));
        world.resource_mut::<Lineages>().add(&lineage);

        let members = Members::whole(world);
        let mut this = Self {
            world: world.id(),
            tick: world.resource::<TickClock>().tick(),
            seed: world.resource::<ThrongSettings>().seed,
            members: members
                .entities
                .iter()
                .map(|&entity| CopiedMember::of(world.entity(entity)))
                .collect(),
            agents: members.agents,
            parts: Vec::new(),
            outsiders: Vec::new(),
            components: Vec::new(),
            next_ids,
            lineage,
        };
        let (world, mut stale_handles) = (&*world, 0);
        let copies = parallel::map(world.resource::<Stores>().0.iter().collect(), |store| {
            let mut notes = Notes::new(world, Purpose::Checkpoint);
            let capture = &mut Capture::new(world, &members, &mut notes);
            let copy = (store.filing.copy)(capture).ok_or_else(|| (store.filing.record)(capture)());
            (copy, notes)
        });
        for (copy, notes) in copies {
            if let Some((name, cause)) = notes.fault {
                return Err(SaveError::GameData { name, cause });
            }
            let numbers = |first: usize, count: usize| (first as u32..).take(count).collect();
            let references = References {
                outsiders: numbers(this.outsiders.len(), notes.outsiders.all.len()),
                stale_handles: numbers(stale_handles, notes.stale_handles.all.len()),
            };
            stale_handles += notes.stale_handles.all.len();
            this.outsiders.extend(notes.outsiders.all);
            this.components.extend(notes.components);
            this.parts.push(match copy {
                Ok(copy) => CopiedStore::Itself(copy),
                Err(bytes) => CopiedStore::Record {
                    bytes,
                    shapes: notes.learners.into_shapes().map(Arc::new).collect(),
                    references,
                },
            });
        }
        Ok(this)
    }

    /// The last tick before it was taken.
    pub fn tick(&self) -> u32 {
        self.tick
    }

    /// About how much memory it holds. A map that it shares with an earlier checkpoint is left out.
    pub fn bytes(&self) -> usize {
        let parts = self.parts.iter().map(|part| match part {
            CopiedStore::Itself(copy) => copy.bytes,
            CopiedStore::Record { bytes, .. } => bytes.as_ref().map_or(0, Vec::capacity),
        });
        parts.sum::<usize>() + size_of_val(&self.members[..])
    }
}

impl CopiedMember {
    fn of(member: EntityRef) -> Self {
        let id = member.get::<Agent>().map(|agent| agent.id.0);
        Self {
            id: id
                .or_else(|| Some(member.get::<ModelId>()?.0))
                .unwrap_or(u64::MAX),
            entity: member.id(),
            archetype: member.location().archetype_id,
        }
    }
}

impl fmt::Debug for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Checkpoint")
            .field("tick", &self.tick)
            .field("bytes", &self.bytes())
            .finish()
    }
}
