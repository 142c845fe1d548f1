//! What the stores share while they write their records.

use super::ModelId;
use crate::{
    action::{IntentHandle, pool::IntentPool},
    agent::{Agent, AgentId, Roster},
};
use bevy_ecs::{entity::EntityHashMap, prelude::*};
use bevy_platform::collections::HashMap;
use serde::{Deserialize, Serialize};
use std::rc::Rc;

/// An entity by its lasting id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Identity {
    /// Despawned, or no part of the model.
    Nobody,
    Agent(AgentId),
    Other(u64),
}

/// A position in the table of [`Identity`]s; 0 is nobody.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct EntityRef(pub(crate) u32);

/// A position in the table of names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct NameRef(pub(crate) u32);

/// An intent by its agent and its position in that agent's list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct IntentRef(pub(crate) EntityRef, pub(crate) u8);

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Tables {
    pub(crate) entities: Vec<Identity>,
    pub(crate) names: Vec<String>,
}

pub(crate) struct Capture {
    agents: Rc<[Entity]>,
    others: Rc<[Entity]>,
    tables: Tables,
    entities: EntityHashMap<EntityRef>,
    names: HashMap<String, NameRef>,
    interned: HashMap<(usize, usize), NameRef>,
}

impl Capture {
    pub(crate) fn whole(world: &World) -> Self {
        let agents = world.resource::<Roster>().iter();
        let others = world.try_query_filtered::<(Entity, &ModelId), Without<Agent>>();
        let mut others: Vec<_> = others
            .map(|mut query| query.iter(world).collect())
            .unwrap_or_default();
        others.sort_unstable_by_key(|&(_, id)| id);
        Self {
            others: others.into_iter().map(|(entity, _)| entity).collect(),
            agents: agents.map(|(_, entity)| entity).collect(),
            tables: Tables {
                entities: vec![Identity::Nobody],
                names: Vec::new(),
            },
            entities: EntityHashMap::new(),
            names: HashMap::new(),
            interned: HashMap::new(),
        }
    }

    /// The agents that are captured, in order of id.
    pub(crate) fn agents(&self) -> Rc<[Entity]> {
        self.agents.clone()
    }

    /// The other entities of the model that are captured, in order of id.
    pub(crate) fn others(&self) -> Rc<[Entity]> {
        self.others.clone()
    }

    pub(crate) fn entity(&mut self, world: &World, entity: Entity) -> EntityRef {
        if entity == Entity::PLACEHOLDER {
            return EntityRef::default();
        }
        *self.entities.entry(entity).or_insert_with(|| {
            let agent = world.get::<Agent>(entity).and_then(Agent::id);
            let other = || world.get::<ModelId>(entity).map(|id| Identity::Other(id.0));
            let Some(identity) = agent.map(Identity::Agent).or_else(other) else {
                return EntityRef::default();
            };
            self.tables.entities.push(identity);
            EntityRef(self.tables.entities.len() as u32 - 1)
        })
    }

    pub(crate) fn name(&mut self, name: &str) -> NameRef {
        *self.names.entry_ref(name).or_insert_with(|| {
            self.tables.names.push(name.into());
            NameRef(self.tables.names.len() as u32 - 1)
        })
    }

    pub(crate) fn interned(&mut self, name: impl crate::names::Interned) -> NameRef {
        if let Some(&known) = self.interned.get(&name.key()) {
            return known;
        }
        let reference = self.name(name.text());
        self.interned.insert(name.key(), reference);
        reference
    }

    /// `None` for a stale handle.
    pub(crate) fn intent(&mut self, world: &World, handle: IntentHandle) -> Option<IntentRef> {
        let pool = world.resource::<IntentPool>();
        let agent = pool.resolve(handle)?.agent;
        let head = world.get::<crate::action::Slots>(agent)?.head;
        let position = pool.list(head).position(|(other, _)| other == handle)?;
        Some(IntentRef(self.entity(world, agent), position as u8))
    }

    /// Encodes a game's value, with its entities turned into positions in the table.
    pub(crate) fn game_data<T: Serialize>(
        &mut self,
        world: &World,
        mut value: T,
        map_entities: impl FnOnce(&mut T, &mut Mapper),
    ) -> Vec<u8> {
        let mut to_ref = |entity| Entity::from_raw_u32(self.entity(world, entity).0);
        map_entities(&mut value, &mut Mapper(&mut to_ref));
        super::encode(&value)
    }

    pub(crate) fn tables(self) -> Tables {
        self.tables
    }
}

/// Maps entities with a closure; `None` gives the placeholder.
pub(crate) struct Mapper<'a>(pub(crate) &'a mut dyn FnMut(Entity) -> Option<Entity>);

impl EntityMapper for Mapper<'_> {
    fn get_mapped(&mut self, source: Entity) -> Entity {
        (self.0)(source).unwrap_or(Entity::PLACEHOLDER)
    }

    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}
