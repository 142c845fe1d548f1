//! What a game's own data needs in order to be stored: references that are translated, and old
//! versions that are read.

use crate::{
    AgentId,
    action::{IntentHandle, Target},
};
use bevy_ecs::{entity::MapEntities, prelude::*};
use serde::de::DeserializeOwned;

/// Translates the references in a game's data when it is hashed, saved or loaded. Show it each one
/// once, in a fixed order.
pub struct Remap<'a>(pub(crate) &'a mut dyn Translate);

pub(crate) trait Translate {
    fn map_entity(&mut self, entity: Entity) -> Entity;
    fn handle(&mut self, handle: IntentHandle) -> IntentHandle;
    fn agent_id(&self, id: AgentId) -> AgentId;
    fn tick(&self, tick: u32) -> u32;
}

impl Remap<'_> {
    /// An entity that is gone stays so. One that is no agent and has no
    /// [`ModelId`](super::ModelId) comes back as `Entity::PLACEHOLDER`.
    pub fn entity(&mut self, entity: &mut Entity) {
        *entity = self.0.map_entity(*entity);
    }

    /// The zone or the agent that a target names, as [`entity`](Self::entity) does.
    pub fn target(&mut self, target: &mut Target) {
        target.map_entities(self);
    }

    /// A handle names the same intent after loading, or is still stale.
    pub fn handle(&mut self, handle: &mut IntentHandle) {
        *handle = self.0.handle(*handle);
    }

    /// An id changes only when a zone or an agent is loaded with new ids. One that names an agent
    /// outside that save then names nobody.
    pub fn agent_id(&mut self, id: &mut AgentId) {
        *id = self.0.agent_id(*id);
    }

    /// A tick changes only when a zone or an agent is loaded into a world whose clock differs. It
    /// keeps its distance from the present, as far as it can. 0 and `u32::MAX` stay.
    pub fn tick(&mut self, tick: &mut u32) {
        *tick = self.0.tick(*tick);
    }
}

impl EntityMapper for Remap<'_> {
    fn get_mapped(&mut self, source: Entity) -> Entity {
        self.0.map_entity(source)
    }

    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}

/// A value as an earlier version of the game saved it.
#[derive(Clone, Copy, Debug)]
pub struct OldData<'a> {
    pub(crate) version: u32,
    pub(crate) bytes: &'a [u8],
}

impl OldData<'_> {
    /// The version that it was saved with.
    pub fn version(self) -> u32 {
        self.version
    }

    /// Reads it as the type that it had. Only the order and the types of the fields count, and not
    /// their names.
    pub fn read<T: DeserializeOwned>(self) -> Result<T, String> {
        super::decode(self.bytes)
    }

    /// What a type without a migration answers.
    pub(crate) fn refuse<T>(self) -> Result<T, String> {
        Err(format!(
            "there is no migration from version {}",
            self.version
        ))
    }
}
