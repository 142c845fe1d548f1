//! The loot, places and items of a watched world, by block, and which blocks a tick has changed.

use super::{Audience, atlas::SheetKey};
use crate::crowd::{
    frame::{News, write},
    thing::{Block, Thing, ThingKind, Window},
};
use bevy_ecs::{entity::EntityHashMap, prelude::*};
use bevy_platform::collections::HashMap;
use bevy_throng::{
    mob::Loot,
    sense::{Fog, Seen},
    spatial::Faction,
};
use std::{any::TypeId, collections::BTreeMap};

/// With its zone.
type Key = (Entity, Block);

#[derive(Resource, Default)]
pub(super) struct Scenery {
    /// By the type that their things come from. There are none while nobody watches and no zone has fog.
    layers: BTreeMap<TypeId, Layer>,
    changed: Vec<Key>,
    /// By zone, for the factions that have fog there.
    memories: EntityHashMap<BTreeMap<Faction, Memory>>,
}

/// The things on each cell when a faction last saw it.
#[derive(Default)]
struct Memory {
    blocks: HashMap<Block, Vec<Thing>>,
    changed: Vec<Block>,
}

#[derive(Default)]
struct Layer {
    /// What is there, in order, and a buffer for the next look.
    blocks: HashMap<Key, [Vec<Thing>; 2]>,
}

impl Scenery {
    pub(super) fn has_filed<T: 'static>(&self) -> bool {
        self.layers.contains_key(&TypeId::of::<T>())
    }

    /// Replaces all things of one source.
    pub(super) fn file<T: 'static>(&mut self, things: impl Iterator<Item = (Entity, Thing)>) {
        let blocks = &mut self.layers.entry(TypeId::of::<T>()).or_default().blocks;
        for (zone, thing) in things {
            blocks.entry((zone, Block::of(thing.cell))).or_default()[1].push(thing);
        }
        blocks.retain(|&key, [known, found]| {
            found.sort_unstable();
            if found != known {
                std::mem::swap(known, found);
                self.changed.push(key);
            }
            found.clear();
            !known.is_empty()
        });
    }

    /// Brings a client up to date that has the blocks of one window, and now sees those of another.
    pub(super) fn write(
        &self,
        (zone, faction): SheetKey,
        old: Option<Window>,
        new: Window,
        bytes: &mut Vec<u8>,
    ) {
        let memory = faction.and_then(|faction| self.memories.get(&zone)?.get(&faction));
        let things = |block| match faction {
            Some(_) => {
                (memory.and_then(|memory| memory.blocks.get(&block).cloned())).unwrap_or_default()
            }
            None => Vec::from_iter(things_in(&self.layers, (zone, block)).cloned()),
        };
        let was_seen = |block| old.is_some_and(|old| old.contains(block));
        if old != Some(new) {
            write(bytes, &News::Window(new));
            for block in new.blocks().filter(|&block| !was_seen(block)) {
                let things = things(block);
                if !things.is_empty() {
                    write(bytes, &News::Things(block, things));
                }
            }
        }
        let plain = (self.changed.iter()).filter(|key| key.0 == zone && faction.is_none());
        let remembered = memory.into_iter().flat_map(|memory| &memory.changed);
        for &block in plain.map(|(_, block)| block).chain(remembered) {
            if new.contains(block) && was_seen(block) {
                write(bytes, &News::Things(block, things(block)));
            }
        }
    }
}

fn things_in(layers: &BTreeMap<TypeId, Layer>, key: Key) -> impl Iterator<Item = &Thing> {
    let lists = (layers.values()).filter_map(move |layer| layer.blocks.get(&key));
    lists.flat_map(|[known, _]| known)
}

pub(super) fn is_watched(audience: Res<Audience>, fog: Res<Fog>) -> bool {
    !audience.seats.is_empty() || fog.sides().next().is_some()
}

pub(super) fn begin_tick(audience: Res<Audience>, fog: Res<Fog>, mut scenery: ResMut<Scenery>) {
    scenery.changed.clear();
    scenery.memories.retain(|&zone, memories| {
        memories.retain(|&faction, _| fog.view(zone, faction).is_some());
        !memories.is_empty()
    });
    if !is_watched(audience, fog) {
        scenery.layers.clear();
    }
}

pub(super) fn remember(scenery: ResMut<Scenery>, fog: Res<Fog>) {
    let Scenery {
        layers,
        changed,
        memories,
    } = scenery.into_inner();
    for (zone, faction) in fog.sides() {
        let new = || {
            let keys = layers.values().flat_map(|layer| layer.blocks.keys());
            let blocks = keys
                .filter(|key| key.0 == zone)
                .map(|key| (key.1, Vec::new()));
            Memory {
                blocks: blocks.collect(),
                changed: Vec::new(),
            }
        };
        memories
            .entry(zone)
            .or_default()
            .entry(faction)
            .or_insert_with(new);
    }
    for (zone, block) in &*changed {
        for memory in memories
            .get_mut(zone)
            .into_iter()
            .flat_map(BTreeMap::values_mut)
        {
            memory.blocks.entry(*block).or_default();
        }
    }
    let mut now = Vec::new();
    for (&zone, memories) in memories {
        for (&faction, Memory { blocks, changed }) in memories {
            let Some(fog) = fog.view(zone, faction) else {
                continue;
            };
            let is_seen = |thing: &&Thing| fog.seen(thing.cell) == Seen::Now;
            changed.clear();
            for (&block, known) in blocks.iter_mut().filter(|own| own.0.is_in_sight(fog)) {
                let seen = things_in(layers, (zone, block)).filter(is_seen);
                now.clear();
                now.extend(
                    known
                        .iter()
                        .filter(|thing| !is_seen(thing))
                        .chain(seen)
                        .cloned(),
                );
                now.sort_unstable();
                if now != *known {
                    known.clone_from(&now);
                    changed.push(block);
                }
            }
        }
    }
}

/// A component whose entities are things.
pub(super) trait Fixture: Component {
    fn thing(&self) -> (Entity, Thing);
}

impl Fixture for Loot {
    fn thing(&self) -> (Entity, Thing) {
        let (cell, kind) = (self.cell, ThingKind::Loot);
        (self.zone, Thing { cell, kind })
    }
}

#[cfg(feature = "place")]
impl Fixture for bevy_throng::place::Place {
    fn thing(&self) -> (Entity, Thing) {
        let kind = ThingKind::Place(self.kind.name().into(), self.capacity);
        let cell = self.cell;
        (self.zone, Thing { cell, kind })
    }
}

pub(super) fn file<C: Fixture>(
    mut scenery: ResMut<Scenery>,
    fixtures: Query<(Entity, Ref<C>)>,
    mut last_digest: Local<u64>,
) {
    // It tells when one is gone, disabled or enabled.
    let (mut digest, mut has_changed) = (0_u64, !scenery.has_filed::<C>());
    for (entity, fixture) in &fixtures {
        let spread = entity.to_bits().wrapping_mul(0x9e37_79b9_7f4a_7c15);
        digest = digest.wrapping_add(spread ^ spread >> 29);
        has_changed |= fixture.is_changed();
    }
    if std::mem::replace(&mut *last_digest, digest) != digest || has_changed {
        scenery.file::<C>(fixtures.iter().map(|(_, fixture)| fixture.thing()));
    }
}
