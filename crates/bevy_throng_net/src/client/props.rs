//! The entities of the things that are shown.

use crate::crowd::thing::{Block, Thing, ThingKind};
use bevy_ecs::prelude::*;
use bevy_throng::mob::Loot;
use std::collections::BTreeMap;

#[derive(Default)]
pub(super) struct Props(BTreeMap<Block, BTreeMap<Thing, Vec<Entity>>>);

impl Props {
    /// What a block held already keeps its entity.
    pub(super) fn set(
        &mut self,
        world: &mut World,
        zone: Entity,
        block: Block,
        things: Vec<Thing>,
    ) {
        let mut old = self.0.remove(&block).unwrap_or_default();
        for thing in things {
            let kept = old.get_mut(&thing).and_then(Vec::pop);
            let entity = kept.unwrap_or_else(|| spawn(world, zone, &thing));
            let shown = self.0.entry(block).or_default();
            shown.entry(thing).or_default().push(entity);
        }
        for gone in old.into_values().flatten() {
            let _ = world.try_despawn(gone);
        }
    }

    pub(super) fn clear(self, world: &mut World) {
        for gone in self
            .0
            .into_values()
            .flat_map(BTreeMap::into_values)
            .flatten()
        {
            let _ = world.try_despawn(gone);
        }
    }
}

fn spawn(world: &mut World, zone: Entity, thing: &Thing) -> Entity {
    match &thing.kind {
        ThingKind::Loot => world.spawn((thing.clone(), Loot::new(zone, thing.cell))),
        #[cfg(feature = "place")]
        ThingKind::Place(kind, capacity) => {
            let place = bevy_throng::place::Place::new(kind, zone, thing.cell, *capacity);
            world.spawn((thing.clone(), place))
        }
        _ => world.spawn(thing.clone()),
    }
    .id()
}
