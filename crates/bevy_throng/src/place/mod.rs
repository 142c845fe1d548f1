//! Places that hold a limited number of agents: beds, seats, stalls, workbenches.
//!
//! A reservation is a running [`Reserve`] action, so it ends however that action ends. In a plan,
//! [hold](crate::plan::Step::hold) it and walk to [`Aim::held`](crate::plan::Aim::held).

mod book;
mod record;
#[cfg(feature = "save")]
mod restore;
mod serve;

use crate::{
    action::{Action, OwnActionAppExt, Slot},
    names::interned_name,
    state::{ModelId, StateAppExt},
    tick::{TickAppExt, Turn},
};
use bevy_app::prelude::*;
use bevy_ecs::{lifecycle::HookContext, prelude::*, system::SystemParam, world::DeferredWorld};
use bevy_reflect::Reflect;
use book::Book;
use serde::{Deserialize, Serialize};
use throng_nav::Cell;

/// Serves [`Reserve`] actions.
pub struct PlacePlugin;

impl Plugin for PlacePlugin {
    fn build(&self, app: &mut App) {
        app.add_own_action::<Reserve>()
            .init_resource::<Book>()
            .add_intake(Turn::Place, serve::serve)
            .add_store::<record::PlaceStore>();
        #[cfg(feature = "save")]
        restore::build(app);
    }
}

interned_name! {
    /// What a place is for, such as `bed`.
    PlaceKind, &[""]
}

/// An entity that agents can reserve. If it is despawned or replaced, their actions fail with
/// [`PlaceGone`](crate::action::Failure::PlaceGone).
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[reflect(opaque, Component, Debug)]
#[component(immutable, on_insert = note_change, on_remove = note_change)]
#[require(ModelId)]
#[non_exhaustive]
pub struct Place {
    /// What it is for.
    pub kind: PlaceKind,
    /// Its zone.
    pub zone: Entity,
    /// Its cell. If that is closed, it is reached from beside.
    pub cell: Cell,
    /// How many can reserve it at once.
    pub capacity: u16,
}

impl Place {
    /// A place for `capacity` agents.
    pub fn new(kind: &str, zone: Entity, cell: Cell, capacity: u16) -> Self {
        let kind = PlaceKind::new(kind);
        Self {
            kind,
            zone,
            cell,
            capacity,
        }
    }
}

/// The action of keeping a place: the nearest one of its kind, as the crow flies, that is free and
/// that the agent can reach. With a target cell, it is the nearest to that.
///
/// It needs no slot and runs until it is stopped. It is aimed at the place's cell once it has one,
/// and fails with [`NoPlace`](crate::action::Failure::NoPlace) if there is none.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Reserve {
    /// The kind of place.
    pub kind: PlaceKind,
    /// How far to look; 128 cells.
    #[serde(default = "default_range")]
    pub range: u16,
}

fn default_range() -> u16 {
    128
}

impl Reserve {
    /// Reserves the nearest place of this kind.
    pub fn nearest(kind: &str) -> Self {
        let (kind, range) = (PlaceKind::new(kind), default_range());
        Self { kind, range }
    }

    /// Looks this far.
    pub fn within(self, range: u16) -> Self {
        Self { range, ..self }
    }
}

impl Action for Reserve {
    const NAME: &'static str = "reserve";
    const SLOTS: &'static [Slot] = &[];
}

/// Reads reservations.
#[derive(SystemParam)]
pub struct Places<'w, 's> {
    book: Res<'w, Book>,
    agents: crate::Agents<'w, 's>,
}

impl Places<'_, '_> {
    /// The agents that have reserved a place, earliest first.
    pub fn holders(&self, place: Entity) -> impl Iterator<Item = Entity> {
        let holders = self
            .book
            .places
            .get(&place)
            .into_iter()
            .flat_map(|entry| &entry.holders);
        holders.filter_map(|&handle| Some(self.agents.intent(handle)?.agent))
    }

    /// The places that an agent has reserved.
    pub fn reserved_by(&self, agent: Entity) -> impl Iterator<Item = Entity> {
        let intents = self.agents.intents(agent);
        intents.filter_map(|intent| self.book.reservations.get(&intent.handle).copied())
    }
}

fn note_change(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut book) = world.get_resource_mut::<Book>() {
        book.changed.push(context.entity);
    }
}
