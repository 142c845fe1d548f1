//! The references in a game's data that only the game can point out.

use super::{Capture, EntityRef, Restore};
use crate::agent::AgentId;
use bevy_ecs::prelude::*;

/// Translates what a save cannot find by its type: ticks, and references that the value keeps as
/// plain numbers. Show it each one once, in a fixed order.
///
/// Every `Entity`, `Target`, `IntentHandle`, `AgentId` and `ModelId` is found and translated without
/// it. One that is shown to it as well is still translated once.
pub struct Remap<'a>(pub(crate) Direction<'a>);

pub(crate) enum Direction<'a> {
    Out(Capture<'a>),
    /// With the new ids that the value has been given already, in order.
    In(&'a Restore<'a>, &'a [AgentId]),
    /// From a checkpoint's copy, whose references are those of this world.
    Back(&'a Restore<'a>),
}

impl Remap<'_> {
    /// An entity that is gone stays so. One that is no agent and has no
    /// [`ModelId`](super::ModelId) is let go: it does not fail the save, and comes back as
    /// `Entity::PLACEHOLDER`.
    pub fn entity(&mut self, entity: &mut Entity) {
        *entity = self.get_mapped(*entity);
    }

    /// An id changes only when a zone or an agent is loaded with new ids. One that names an agent
    /// outside that save then names nobody.
    pub fn agent_id(&mut self, id: &mut AgentId) {
        if let Direction::In(restore, new_ids) = self.0
            && new_ids.binary_search(id).is_err()
        {
            *id = restore.agent_id(*id);
        }
    }

    /// A tick changes only when a zone or an agent is loaded into a world whose clock differs. It
    /// keeps its distance from the present, as far as it can. 0 and `u32::MAX` stay.
    pub fn tick(&mut self, tick: &mut u32) {
        if let Direction::In(restore, _) = self.0 {
            *tick = restore.future(*tick);
        }
    }
}

impl EntityMapper for Remap<'_> {
    fn get_mapped(&mut self, source: Entity) -> Entity {
        match (&mut self.0, is_stand_in(source)) {
            (Direction::Out(capture), false) => stand_in(capture.entity(source)),
            (Direction::In(restore, _), true) => restore.entity_of_stand_in(source.to_bits()),
            (Direction::Back(restore), _) => restore.successor(source),
            _ => source,
        }
    }

    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}

/// What is stored for an entity: a small number, whatever Bevy's layout.
pub(super) fn stand_in(position: EntityRef) -> Entity {
    Entity::try_from_bits(u64::from(position.0) + 1).unwrap_or(Entity::PLACEHOLDER)
}

/// Bevy counts the bits of indices down from `u32::MAX`, so no spawned entity is such a small
/// number. The placeholder is the stand-in for nobody.
pub(super) fn is_stand_in(entity: Entity) -> bool {
    entity.to_bits() < 1 << 31
}

impl Restore<'_> {
    /// The placeholder for anything else, such as an entity that was saved as it was.
    pub(super) fn entity_of_stand_in(&self, bits: u64) -> Entity {
        self.entity(EntityRef(u32::try_from(bits.wrapping_sub(1)).unwrap_or(0)))
    }
}
