//! The loot, places and items of a watched world, by block, and which blocks a tick has changed.

use super::Audience;
use crate::crowd::{
    frame::{News, write},
    thing::{Block, Thing, ThingKind, Window},
};
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use bevy_throng::{
    mob::Loot,
    sense::{FogView, Seen},
};
use std::{any::TypeId, collections::BTreeMap};

/// With its zone.
type Key = (Entity, Block);

/// What a client under fog has been told.
pub(super) type KnownThings = HashMap<Block, Vec<Thing>>;

#[derive(Resource, Default)]
pub(super) struct Scenery {
    /// By the type that their things come from. There are none while nobody watches.
    layers: BTreeMap<TypeId, Layer>,
    changed: Vec<Key>,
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

    fn things(&self, key: Key) -> impl Iterator<Item = &Thing> {
        let lists = self
            .layers
            .values()
            .filter_map(move |layer| layer.blocks.get(&key));
        lists.flat_map(|[known, _]| known)
    }

    /// Brings a client under fog up to date. What lies on a cell out of sight stays as the client last saw it, while it is in the window.
    pub(super) fn write_seen(
        &self,
        (zone, fog): (Entity, FogView),
        (old, new): (Option<Window>, Window),
        known: &mut KnownThings,
        bytes: &mut Vec<u8>,
    ) {
        if old != Some(new) {
            write(bytes, &News::Window(new));
            known.retain(|&block, _| old.is_some() && new.contains(block));
        }
        let is_seen = |thing: &&Thing| fog.seen(thing.cell) == Seen::Now;
        for block in new.blocks() {
            let told = known.get(&block).map_or(&[][..], |things| things);
            let seen = self.things((zone, block)).filter(is_seen);
            let mut now = Vec::from_iter(told.iter().filter(|thing| !is_seen(thing)).chain(seen));
            now.sort_unstable();
            if !now.iter().copied().eq(told) {
                let now = Vec::from_iter(now.into_iter().cloned());
                write(bytes, &News::Things(block, now.clone()));
                known.insert(block, now);
            }
        }
    }

    /// Brings a client up to date that has the blocks of one window, and now sees those of another.
    pub(super) fn write(
        &self,
        zone: Entity,
        old: Option<Window>,
        new: Window,
        bytes: &mut Vec<u8>,
    ) {
        let was_seen = |block| old.is_some_and(|old| old.contains(block));
        if old != Some(new) {
            write(bytes, &News::Window(new));
            for block in new.blocks().filter(|&block| !was_seen(block)) {
                let things = Vec::from_iter(self.things((zone, block)).cloned());
                if !things.is_empty() {
                    write(bytes, &News::Things(block, things));
                }
            }
        }
        for &key @ (own_zone, block) in &self.changed {
            if own_zone == zone && new.contains(block) && was_seen(block) {
                write(
                    bytes,
                    &News::Things(block, self.things(key).cloned().collect()),
                );
            }
        }
    }
}

pub(super) fn is_watched(audience: Res<Audience>) -> bool {
    !audience.seats.is_empty()
}

pub(super) fn begin_tick(audience: Res<Audience>, mut scenery: ResMut<Scenery>) {
    scenery.changed.clear();
    if audience.seats.is_empty() {
        scenery.layers.clear();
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
