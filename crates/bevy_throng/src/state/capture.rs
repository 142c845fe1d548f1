//! What the stores share while they write their records.

use super::{
    ModelId,
    remap::{Remap, Translate},
};
use crate::{
    TickClock,
    action::{IntentHandle, Slots, pool::IntentPool},
    agent::{Agent, AgentId, Roster},
    names::Interned,
    tick::due::Due,
};
use bevy_ecs::{entity::EntityHashMap, prelude::*};
use bevy_platform::collections::HashMap;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// An entity by its lasting id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Identity {
    Agent(AgentId),
    Other(ModelId),
    /// Despawned. Each has its own entry, since a game can still tell two such entities apart.
    Gone,
}

/// An entity by its position: the agents from 1, then the other members, then the outsiders that
/// they name. 0 is nobody.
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

/// The entities that a record covers.
pub(crate) struct Members {
    /// The agents and then the others, each in order of id.
    pub(crate) entities: Vec<Entity>,
    pub(crate) agents: usize,
    /// Whether that is all of the model.
    pub(crate) is_whole: bool,
}

impl Members {
    pub(crate) fn whole(world: &mut World) -> Self {
        let mut others = world.query_filtered::<(&ModelId, Entity), Without<Agent>>();
        let mut others: Vec<_> = others.iter(world).map(|(&id, other)| (id, other)).collect();
        others.sort_unstable();
        let roster = world.resource::<Roster>();
        let agents = roster.iter().map(|(_, agent)| agent);
        Self {
            entities: agents.chain(others.iter().map(|other| other.1)).collect(),
            agents: roster.len(),
            is_whole: true,
        }
    }
}

pub(crate) struct Capture<'w> {
    pub(crate) world: &'w World,
    members: &'w Members,
    /// By entity index.
    positions: Vec<EntityRef>,
    outsider_refs: EntityHashMap<EntityRef>,
    pub(crate) outsiders: Vec<Identity>,
    stale_handles: HashMap<IntentHandle, u64>,
    /// Of the section in hand.
    names: Vec<&'static str>,
    interned: HashMap<(usize, usize), NameRef>,
    now: u32,
    /// Whether a game's value is read back, so that no save is made that could not be loaded.
    pub(crate) reads_back: bool,
    /// The name of the first value that failed, and why.
    pub(crate) fault: Option<(&'static str, String)>,
}

impl<'w> Capture<'w> {
    pub(crate) fn new(world: &'w World, members: &'w Members) -> Self {
        let indices = || members.entities.iter().map(|one| one.index_u32() as usize);
        let mut positions = vec![EntityRef(0); indices().max().map_or(0, |last| last + 1)];
        for (position, index) in (1..).zip(indices()) {
            positions[index] = EntityRef(position);
        }
        Self {
            world,
            members,
            positions,
            outsider_refs: EntityHashMap::new(),
            outsiders: Vec::new(),
            stale_handles: HashMap::new(),
            names: Vec::new(),
            interned: HashMap::new(),
            now: world.resource::<TickClock>().tick(),
            reads_back: false,
            fault: None,
        }
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.members.is_whole
    }

    pub(crate) fn agents(&self) -> &'w [Entity] {
        &self.members.entities[..self.members.agents]
    }

    pub(crate) fn others(&self) -> &'w [Entity] {
        &self.members.entities[self.members.agents..]
    }

    /// A row for each member that has this component.
    pub(crate) fn rows<C: Component, T>(
        &mut self,
        mut row: impl FnMut(&mut Self, Entity, &'w C) -> T,
    ) -> Rows<T> {
        let world = self.world;
        let Some(mut query) = world.try_query::<&C>() else {
            return Vec::new();
        };
        // Whichever is the shorter way: most components are on all agents or on next to none.
        let mut found: Vec<_> = if query.iter(world).len() < self.members.entities.len() / 2 {
            let mut owners = world.try_query::<(Entity, &C)>().into_iter();
            let owners = owners
                .by_ref()
                .flat_map(|mut all| all.iter(world).collect::<Vec<_>>());
            let owners = owners.filter_map(|(owner, value)| Some((self.member(owner)?, value)));
            owners.collect()
        } else {
            let members = (1..).map(EntityRef).zip(&self.members.entities);
            let owners = members.map(|(at, &one)| Some((at, query.get_manual(world, one).ok()?)));
            owners.flatten().collect()
        };
        found.sort_unstable_by_key(|&(position, _)| position);
        let entities = &self.members.entities;
        let found = found.into_iter();
        found
            .map(|(at, value)| (at, row(self, entities[at.0 as usize - 1], value)))
            .collect()
    }

    /// The members that have this marker.
    pub(crate) fn marked<C: Component>(&mut self) -> Rows<()> {
        self.rows::<C, _>(|_, _, _| ())
    }

    /// `None` for an outsider.
    pub(crate) fn member(&self, entity: Entity) -> Option<EntityRef> {
        let position = *self.positions.get(entity.index_u32() as usize)?;
        let found = self
            .members
            .entities
            .get(position.0.checked_sub(1)? as usize);
        (found == Some(&entity)).then_some(position)
    }

    /// Nobody for the placeholder, and for an entity that is no part of the model.
    pub(crate) fn entity(&mut self, entity: Entity) -> EntityRef {
        let member = self.member(entity);
        member.or_else(|| self.outsider(entity)).unwrap_or_default()
    }

    fn outsider(&mut self, entity: Entity) -> Option<EntityRef> {
        let identity = match self.world.get_entity(entity) {
            _ if entity == Entity::PLACEHOLDER => return None,
            Err(_) => Identity::Gone,
            Ok(found) => {
                let agent = found.get::<Agent>().and_then(Agent::id);
                let other = || found.get().copied().map(Identity::Other);
                agent.map(Identity::Agent).or_else(other)?
            }
        };
        Some(*self.outsider_refs.entry(entity).or_insert_with(|| {
            self.outsiders.push(identity);
            EntityRef((self.members.entities.len() + self.outsiders.len()) as u32)
        }))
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

    /// Ends a section.
    pub(super) fn take_names(&mut self) -> Vec<&'static str> {
        self.interned.clear();
        std::mem::take(&mut self.names)
    }

    /// `None` for a stale handle, and for an outsider's.
    pub(crate) fn intent(&self, handle: IntentHandle) -> Option<IntentRef> {
        let pool = self.world.resource::<IntentPool>();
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
    ) -> Vec<u8> {
        let mut value = value.clone();
        remap(&mut value, &mut Remap(self));
        let encoded = postcard::to_allocvec(&value).map_err(|error| error.to_string());
        let checked = encoded.and_then(|bytes| match self.reads_back {
            true => super::decode::<T>(&bytes).map(|_| bytes),
            false => Ok(bytes),
        });
        checked.unwrap_or_else(|cause| {
            self.fault.get_or_insert((name, cause));
            Vec::new()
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
            None => {
                let next = self.stale_handles.len() as u64;
                *self.stale_handles.entry(handle).or_insert(next) << 1
            }
        })
    }

    fn agent_id(&self, id: AgentId) -> AgentId {
        id
    }

    fn tick(&self, tick: u32) -> u32 {
        tick
    }
}
