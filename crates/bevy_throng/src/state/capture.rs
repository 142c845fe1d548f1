//! What the stores share while they write their records.

use super::{
    Few, GameBytes, Members,
    members::Identity,
    remap::{Remap, Translate},
};
use crate::{
    TickClock,
    action::{IntentHandle, Slots, pool::IntentPool},
    agent::AgentId,
    names::Interned,
    tick::due::Due,
};
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use smallvec::SmallVec;

/// An entity by its position: the agents from 1, then the other members, then the outsiders that
/// the section names. 0 is nobody.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct EntityRef(pub(crate) u32);

/// A position in a section's table of names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct NameRef(pub(crate) u32);

/// An intent by its agent and its position in that agent's list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct IntentRef(pub(crate) EntityRef, pub(crate) u8);

/// When a pass next looks at an agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Wake {
    Never,
    Now,
    /// After so many ticks.
    In(u8),
}

/// A value for some of the members, in their order.
pub(crate) type Rows<T> = Vec<(EntityRef, T)>;

pub(crate) struct Capture<'w> {
    pub(crate) world: &'w World,
    members: &'w Members,
    /// What the section names besides its members and their intents, in order of first use.
    pub(super) outsiders: Numbering<Entity>,
    pub(super) stale_handles: Numbering<IntentHandle>,
    pub(super) names: Vec<&'static str>,
    interned: HashMap<(usize, usize), NameRef>,
    pool: &'w IntentPool,
    now: u32,
    /// Whether a game's value is read back, so that no save is made that could not be loaded.
    reads_back: bool,
    /// The name of the first value that failed, and why.
    pub(super) fault: Option<(&'static str, String)>,
}

/// Numbers things from 0, in the order of first use.
pub(crate) struct Numbering<T> {
    pub(crate) all: Vec<T>,
    numbers: HashMap<T, u32>,
}

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Self {
            all: Vec::new(),
            numbers: HashMap::new(),
        }
    }
}

impl<T: Copy + Eq + std::hash::Hash> Numbering<T> {
    pub(crate) fn number(&mut self, item: T) -> u32 {
        *self.numbers.entry(item).or_insert_with(|| {
            self.all.push(item);
            self.all.len() as u32 - 1
        })
    }
}

impl<'w> Capture<'w> {
    pub(super) fn new(world: &'w World, members: &'w Members, reads_back: bool) -> Self {
        Self {
            world,
            members,
            outsiders: Numbering::default(),
            stale_handles: Numbering::default(),
            names: Vec::new(),
            interned: HashMap::new(),
            pool: world.resource(),
            now: world.resource::<TickClock>().tick(),
            reads_back,
            fault: None,
        }
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.members.is_whole
    }

    pub(crate) fn agents(&self) -> &'w [Entity] {
        &self.members.entities[..self.members.agents]
    }

    /// A row for each member that has this component.
    pub(crate) fn rows<C: Component, T>(
        &mut self,
        mut row: impl FnMut(&mut Self, Entity, &'w C) -> T,
    ) -> Rows<T> {
        let (world, members) = (self.world, &self.members.entities);
        let Some(mut owners) = world.try_query::<(Entity, &C)>() else {
            return Vec::new();
        };
        // Whichever is the shorter way.
        let mut found: Vec<_> = if owners.iter(world).len() <= members.len() {
            let owners = owners.iter(world);
            owners
                .filter_map(|(owner, value)| Some((self.member(owner)?, owner, value)))
                .collect()
        } else {
            let members = (1..).map(EntityRef).zip(members);
            members
                .filter_map(|(at, &one)| Some((at, one, world.get(one)?)))
                .collect()
        };
        found.sort_by_key(|&(position, ..)| position);
        let found = found.into_iter();
        found
            .map(|(at, owner, value)| (at, row(self, owner, value)))
            .collect()
    }

    /// The members that have this marker.
    pub(crate) fn marked<C: Component>(&mut self) -> Rows<()> {
        self.rows::<C, _>(|_, _, _| ())
    }

    /// `None` for an outsider.
    pub(crate) fn member(&self, entity: Entity) -> Option<EntityRef> {
        self.members.position(entity)
    }

    /// Nobody for the placeholder, and for an entity that is no part of the model.
    pub(crate) fn entity(&mut self, entity: Entity) -> EntityRef {
        let member = self.member(entity);
        member.or_else(|| self.outsider(entity)).unwrap_or_default()
    }

    fn outsider(&mut self, entity: Entity) -> Option<EntityRef> {
        Identity::of(self.world, entity)?;
        let members = self.members.entities.len() as u32;
        Some(EntityRef(members + 1 + self.outsiders.number(entity)))
    }

    pub(crate) fn name(&mut self, name: &'static str) -> NameRef {
        let known = self.names.iter().position(|&known| known == name);
        NameRef(known.unwrap_or_else(|| {
            self.names.push(name);
            self.names.len() - 1
        }) as u32)
    }

    pub(crate) fn interned(&mut self, name: impl Interned) -> NameRef {
        if let Some(&known) = self.interned.get(&name.key()) {
            return known;
        }
        let reference = self.name(name.text());
        self.interned.insert(name.key(), reference);
        reference
    }

    /// `None` for a stale handle, and for an outsider's.
    pub(crate) fn intent(&self, handle: IntentHandle) -> Option<IntentRef> {
        let pool = self.pool;
        let agent = pool.resolve(handle)?.agent;
        let head = self.world.get::<Slots>(agent)?.head;
        let position = pool.list(head).position(|(other, _)| other == handle)?;
        Some(IntentRef(self.member(agent)?, position as u8))
    }

    pub(crate) fn wake(&self, due: Due) -> Wake {
        match due {
            Due::NEVER => Wake::Never,
            Due::NOW => Wake::Now,
            spoke => Wake::In(spoke.ticks_after(self.now)),
        }
    }

    /// Encodes a game's value, with positions in place of its entities and handles.
    pub(crate) fn game_data<T: Clone + Serialize + DeserializeOwned>(
        &mut self,
        name: &'static str,
        value: &T,
        remap: impl FnOnce(&mut T, &mut Remap),
    ) -> GameBytes {
        let mut value = value.clone();
        remap(&mut value, &mut Remap(self));
        let encoded =
            postcard::to_extend(&value, SmallVec::new()).map_err(|error| error.to_string());
        let encoded = encoded.map(Few);
        let checked = encoded.and_then(|bytes| match self.reads_back {
            true => super::decode::<T>(&bytes).map(|_| bytes),
            false => Ok(bytes),
        });
        checked.unwrap_or_else(|cause| {
            self.fault.get_or_insert((name, cause));
            Few::default()
        })
    }
}

/// The stand-ins are small numbers, whatever Bevy's or the pool's layout.
impl Translate for Capture<'_> {
    fn map_entity(&mut self, entity: Entity) -> Entity {
        let position = self.entity(entity);
        Entity::try_from_bits(u64::from(position.0) + 1).unwrap_or(Entity::PLACEHOLDER)
    }

    /// Odd for a live intent. Stale handles are numbered, so that they stay apart.
    fn handle(&mut self, handle: IntentHandle) -> IntentHandle {
        IntentHandle(match self.intent(handle) {
            Some(IntentRef(agent, position)) => {
                u64::from(agent.0) << 9 | u64::from(position) << 1 | 1
            }
            None => u64::from(self.stale_handles.number(handle)) << 1,
        })
    }

    fn agent_id(&self, id: AgentId) -> AgentId {
        id
    }

    fn tick(&self, tick: u32) -> u32 {
        tick
    }
}
