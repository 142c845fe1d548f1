//! What the board has yet to take in, and the hooks that note it.

use super::{Consume, DoJob, TakeJob};
use bevy_ecs::{
    entity::EntityHashSet, lifecycle::HookContext, message::MessageCursor, prelude::*,
    world::DeferredWorld,
};
use bevy_throng_core::{
    Position,
    action::{Action, Started, Stopped},
    nav::Cell,
    zone::MapChanged,
};

/// The cursors are here and not in a system, so that finding nothing to do takes no run of one.
#[derive(Resource, Default)]
pub(super) struct Changes {
    pub(super) jobs: Vec<Entity>,
    pub(super) storages: Vec<Entity>,
    pub(super) workers: Vec<Entity>,
    /// Each with where it stood.
    pub(super) leavers: Vec<(Entity, Option<(Entity, Cell)>)>,
    pub(super) takes: Cursors<TakeJob>,
    pub(super) meals: Cursors<Consume>,
    pub(super) works: Cursors<DoJob>,
    pub(super) edits: MessageCursor<MapChanged>,
}

pub(super) struct Cursors<A: Action> {
    pub(super) started: MessageCursor<Started<A>>,
    pub(super) stopped: MessageCursor<Stopped<A>>,
}

impl<A: Action> Default for Cursors<A> {
    fn default() -> Self {
        Self {
            started: MessageCursor::default(),
            stopped: MessageCursor::default(),
        }
    }
}

impl<A: Action> Cursors<A> {
    fn has_any(&self, world: &World) -> bool {
        !self.started.is_empty(world.resource()) || !self.stopped.is_empty(world.resource())
    }
}

impl Changes {
    pub(super) fn has_entities(&self) -> bool {
        !(self.jobs.is_empty()
            && self.storages.is_empty()
            && self.workers.is_empty()
            && self.leavers.is_empty())
    }

    pub(super) fn has_any(&self, world: &World, is_used: bool) -> bool {
        self.has_entities()
            || self.takes.has_any(world)
            || self.meals.has_any(world)
            || self.works.has_any(world)
            || is_used && !self.edits.is_empty(world.resource())
    }

    /// For a load of the whole world, whose entities are all new.
    pub(super) fn forget_entities(&mut self) {
        [&mut self.jobs, &mut self.storages, &mut self.workers]
            .into_iter()
            .for_each(Vec::clear);
        self.leavers.clear();
    }

    /// A load puts these on the board itself.
    pub(super) fn forget(&mut self, loaded: &EntityHashSet) {
        for list in [&mut self.jobs, &mut self.storages, &mut self.workers] {
            list.retain(|entity| !loaded.contains(entity));
        }
    }
}

fn note(world: &mut DeferredWorld, change: impl FnOnce(&mut Changes)) {
    if let Some(mut changes) = world.get_resource_mut::<Changes>() {
        change(&mut changes);
    }
}

pub(super) fn note_job(mut world: DeferredWorld, context: HookContext) {
    note(&mut world, |changes| changes.jobs.push(context.entity));
}

pub(super) fn note_storage(mut world: DeferredWorld, context: HookContext) {
    note(&mut world, |changes| changes.storages.push(context.entity));
}

pub(super) fn note_worker(mut world: DeferredWorld, context: HookContext) {
    note(&mut world, |changes| changes.workers.push(context.entity));
}

pub(super) fn note_leaver(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let place = world
        .get::<Position>(entity)
        .map(|position| (position.zone(), position.cell()));
    note(&mut world, |changes| changes.leavers.push((entity, place)));
}
