//! Places that hold a limited number of agents: beds, seats, stalls, workbenches.
//!
//! A reservation is a running [`Reserve`] action, so it ends however that action ends. In a plan,
//! hold it with `Step::hold` and walk to `Aim::held`.

mod bookings;
mod queues;
mod record_v1;
mod restore;
mod seek;
mod serve;
mod store;

use bevy_app::prelude::*;
use bevy_ecs::{
    entity_disabling::Disabled, lifecycle::HookContext, prelude::*, system::SystemParam,
    world::DeferredWorld,
};
use bevy_reflect::Reflect;
use bevy_throng_core::{
    Agents, NameKind, ThrongSystems, TickAppExt, UnknownNames,
    action::{Action, ActionAppExt, Failure, Reason, Slot},
    brain::{Brain, BrainAppExt, Turn},
    interned_name,
    nav::Cell,
    state::{Frozen, ModelId, StoreAppExt, Thawed},
    zone::CellsMoved,
};
use bookings::Bookings;
use serde::{Deserialize, Serialize};

/// When it does its work, within a stage.
pub const TURN: Turn = Turn::SERVICES.then("places");

/// Serves [`Reserve`] actions.
pub struct PlacePlugin;

impl Plugin for PlacePlugin {
    fn build(&self, app: &mut App) {
        app.add_action::<Reserve>()
            .init_resource::<Bookings>()
            .add_brain::<Bookings>()
            .add_observer(note_switch::<Frozen>)
            .add_observer(note_switch::<Thawed>)
            .add_observer(follow_cells)
            .add_intake(
                TURN,
                |world| !world.resource::<Bookings>().changed.is_empty(),
                serve::serve,
            )
            .add_turn(ThrongSystems::Sense, TURN, serve::look_again)
            .add_store::<queues::QueueStore>()
            .add_store::<store::PlaceStore>();
    }
}

impl Brain for Bookings {
    const NAME: &'static str = "place";
    const SLEEPS: bool = false;
    type Decision = ();
    type Scratch = ();
}

interned_name! {
    /// What a place is for, such as `bed`.
    PlaceKind, &[""]
}

/// An entity that agents can reserve. If it is despawned, disabled or moved, their actions fail with
/// [`PlaceGone`](bevy_throng_core::action::Failure::PlaceGone). If only its capacity falls, those of the newest do.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[type_path = "bevy_throng::place"]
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

fn follow_cells(
    moved: On<CellsMoved>,
    places: Query<(Entity, &Place), Allow<Disabled>>,
    mut commands: Commands,
) {
    for (entity, place) in places.iter().filter(|own| own.1.zone == moved.zone) {
        let cell = moved.cell(place.cell);
        if cell != place.cell {
            commands.entity(entity).insert(Place { cell, ..*place });
        }
    }
}

/// The action of keeping a place: the nearest one of its kind, by route, that is free. With a target cell, it is the nearest to that.
///
/// It needs no slot and runs until it is stopped. It is aimed at the place's cell once it has one,
/// and fails with [`PlaceFailure::NoPlace`] if there is none. In a plan it
/// queues if all are taken, while the mind does its next best thing.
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

/// Why a [`Reserve`] fails. It converts to the [`Failure`] that the action ends with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PlaceFailure {
    /// No such place is free and in reach.
    NoPlace,
}

impl From<PlaceFailure> for Failure {
    fn from(PlaceFailure::NoPlace: PlaceFailure) -> Self {
        Self::Game(Reason::NO_PLACE)
    }
}

/// Reads reservations.
#[derive(SystemParam)]
pub struct Places<'w, 's> {
    bookings: Res<'w, Bookings>,
    agents: Agents<'w, 's>,
}

impl Places<'_, '_> {
    /// The agents that have reserved a place, earliest first.
    pub fn holders(&self, place: Entity) -> impl Iterator<Item = Entity> {
        let holders = self
            .bookings
            .places
            .get(place)
            .into_iter()
            .flat_map(|entry| &entry.holders);
        holders.filter_map(|&handle| Some(self.agents.intent(handle)?.agent))
    }

    /// The agents that queue for a place, longest waiting first.
    pub fn queue(&self, place: Entity) -> impl Iterator<Item = Entity> {
        let queue = self
            .bookings
            .places
            .get(place)
            .into_iter()
            .flat_map(|entry| entry.queue.iter());
        queue.filter_map(|&handle| Some(self.agents.intent(handle)?.agent))
    }

    /// The places that an agent has reserved.
    pub fn reserved_by(&self, agent: Entity) -> impl Iterator<Item = Entity> {
        let intents = self.agents.intents(agent);
        intents.filter_map(|intent| self.bookings.reservations.get(intent.handle).copied())
    }
}

fn note_change(mut world: DeferredWorld, context: HookContext) {
    if let Some(&Place { kind, .. }) = world.get(context.entity)
        && let Some(mut names) = world.get_resource_mut::<UnknownNames>()
    {
        names.declare(&NameKind::PLACE, kind.name());
    }
    if let Some(mut bookings) = world.get_resource_mut::<Bookings>() {
        bookings.changed.push(context.entity);
    }
}

fn note_switch<E: EntityEvent>(
    event: On<E>,
    places: Query<(), (With<Place>, Allow<Disabled>)>,
    mut bookings: ResMut<Bookings>,
) {
    let entity = event.event_target();
    bookings
        .changed
        .extend(places.contains(entity).then_some(entity));
}
