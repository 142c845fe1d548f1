//! Entities of the model that Bevy's `Disabled` takes out of it for a while.

use super::{Apply, Capture, Incoming, LoadError, ModelId, Rows, Store, StoreAppExt};
use crate::{
    agent::Agent,
    tick::{TickAppExt, TickClock, Turn, elapsed},
};
use bevy_app::App;
use bevy_ecs::{entity::EntityHashMap, entity_disabling::Disabled, prelude::*};

/// Triggered when a tick finds that an agent, or an entity with a [`ModelId`], has got `Disabled`,
/// and when such a one is loaded.
///
/// No time passes for a frozen agent, and nobody sees it. It keeps its intents and its reservations,
/// takes orders for later, and is saved.
#[derive(EntityEvent, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Frozen {
    /// The entity.
    pub entity: Entity,
}

/// Triggered when a tick finds that it has been enabled again.
#[derive(EntityEvent, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Thawed {
    /// The entity.
    pub entity: Entity,
    /// How many ticks it has missed.
    pub ticks: u32,
    now: u32,
}

impl Thawed {
    /// A tick that it waited for, put off by those that it has missed. 0 and `u32::MAX` stay.
    pub fn future(&self, tick: u32) -> u32 {
        match tick {
            0 | u32::MAX => tick,
            _ => tick.saturating_add(self.ticks).min(u32::MAX - 1),
        }
    }

    /// A tick from which it measures time, moved likewise but not past the present.
    pub fn past(&self, tick: u32) -> u32 {
        tick.wrapping_add(self.ticks.min(elapsed(tick, self.now)))
    }
}

#[derive(Resource, Default)]
pub(crate) struct Freezer {
    /// Disabled, enabled or despawned since the last intake.
    switched: Vec<Entity>,
    /// The first tick that each has missed.
    since: EntityHashMap<u32>,
}

impl Freezer {
    /// The first tick that a frozen entity has missed.
    pub(crate) fn frozen_since(&self, entity: Entity) -> Option<u32> {
        self.since.get(&entity).copied()
    }
}

fn note_switch<E: EntityEvent>(event: On<E, Disabled>, mut freezer: ResMut<Freezer>) {
    freezer.switched.push(event.event_target());
}

fn take_in(
    mut freezer: ResMut<Freezer>,
    members: Query<Has<Disabled>, Or<(With<Agent>, With<ModelId>)>>,
    clock: Res<TickClock>,
    mut commands: Commands,
) {
    let now = clock.tick();
    for entity in std::mem::take(&mut freezer.switched) {
        let since = freezer.since.remove(&entity).unwrap_or(now);
        match members.get(entity) {
            Ok(true) => {
                freezer.since.insert(entity, since);
                commands.trigger(Frozen { entity });
            }
            Ok(false) => {
                let ticks = elapsed(since, now);
                commands.trigger(Thawed { entity, ticks, now });
            }
            Err(_) => {}
        }
    }
}

struct FreezeStore;

impl Store for FreezeStore {
    const IS_STORED_BY_POSITION: bool = true;
    const TURN: Turn = Turn::LAST;
    /// Version 1: the first tick that each disabled member has missed.
    type Record = Rows<u32>;

    fn name() -> String {
        "disabled".into()
    }

    fn capture(capture: &mut Capture) -> Self::Record {
        let (freezer, clock): (&Freezer, &TickClock) =
            (capture.world.resource(), capture.world.resource());
        capture.rows(|_, entity, _: &Disabled| {
            let since = freezer.since.get(&entity).copied();
            since.unwrap_or(clock.tick())
        })
    }

    fn forget(world: &mut World) {
        *world.resource_mut() = Freezer::default();
    }

    fn prepare(record: Self::Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        incoming.expect_members(&record)?;
        // Last of all, so that the other stores and a game's observers still find the entities.
        Ok(Box::new(|restore| {
            restore.finally(|restore| {
                restore.finally(|restore| {
                    for (at, since) in record {
                        let (entity, since) = (restore.entity(at), restore.past(since));
                        if let Ok(mut member) = restore.world.get_entity_mut(entity) {
                            member.insert(Disabled);
                            restore
                                .world
                                .resource_mut::<Freezer>()
                                .since
                                .insert(entity, since);
                        }
                    }
                })
            });
        }))
    }
}

pub(super) fn build(app: &mut App) {
    let has_work = |world: &World| !world.resource::<Freezer>().switched.is_empty();
    app.init_resource::<Freezer>()
        .add_observer(note_switch::<Add>)
        .add_observer(note_switch::<Remove>)
        .add_intake(Turn::FREEZING, has_work, take_in)
        .add_store::<FreezeStore>();
}
