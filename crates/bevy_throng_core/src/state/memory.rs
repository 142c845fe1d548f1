//! How much memory the model holds.

use super::Stores;
use bevy_ecs::{change_detection::Tick, prelude::*};

/// Bevy's record of where an entity is, and its place in the lists of its table and archetype.
const BYTES_PER_ENTITY: usize = 32 + 8 + 16;

/// The bytes that each store holds, by its name, and under `entities` those of Bevy's bookkeeping. What a
/// tick needs only for a moment is left out. It reads every agent.
pub fn memory(world: &World) -> Vec<(String, usize)> {
    let stores = world
        .get_resource::<Stores>()
        .into_iter()
        .flat_map(|all| &all.0);
    let stores = stores.map(|store| (store.name.clone(), (store.bytes)(world)));
    let entities = world
        .archetypes()
        .iter()
        .map(|one| one.len() as usize)
        .sum::<usize>();
    let all = stores.chain([("entities".into(), entities * BYTES_PER_ENTITY)]);
    all.filter(|&(_, bytes)| bytes > 0).collect()
}

/// The bytes of all components of a type, with what each points to as `heap` counts it.
pub fn component_bytes<C: Component>(world: &World, heap: impl Fn(&C) -> usize) -> usize {
    let all = world.try_query::<(&C, Has<bevy_ecs::entity_disabling::Disabled>)>();
    let each = |(own, _)| size_of::<C>() + 2 * size_of::<Tick>() + heap(own);
    all.map_or(0, |mut all| all.iter(world).map(each).sum())
}
