//! The ids of those parts of the model that are no agents.

use super::Loading;
use bevy_ecs::{lifecycle::HookContext, prelude::*, world::DeferredWorld};
use bevy_reflect::Reflect;
use serde::Deserialize;

/// Names a part of the model that is no agent, such as a zone or a place. Like an
/// [`AgentId`](crate::AgentId), it follows the order of spawning and is never reused.
///
/// Add the default to an entity of the game's own to have it saved.
#[derive(
    Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Reflect, Deserialize,
)]
#[type_path = "bevy_throng::state::model_id"]
#[reflect(Component)]
#[component(on_add = number_entity)]
pub struct ModelId(pub(crate) u64);

crate::agent::reference::serialize_marked!(ModelId, OfModel);

impl Default for ModelId {
    /// The id is given when the component is added.
    fn default() -> Self {
        Self(u64::MAX)
    }
}

#[derive(Resource)]
pub(crate) struct NextModelId(pub(crate) u64);

fn number_entity(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    // A copy, such as that of a cloned entity, gets a number of its own.
    let is_loaded =
        world.contains_resource::<Loading>() && world.get(entity) != Some(&ModelId::default());
    if !is_loaded && let Some(mut next) = world.get_resource_mut::<NextModelId>() {
        let number = next.0;
        next.0 += 1;
        if let Some(mut id) = world.get_mut::<ModelId>(entity) {
            id.0 = number;
        }
    }
}
