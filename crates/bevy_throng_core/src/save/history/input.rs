//! Noticing that the game has touched the model between two ticks.

use crate::tick::{has_intake_work, intakes, open_early};
use bevy_app::App;
use bevy_ecs::{change_detection::Tick, prelude::*, system::SystemChangeTick};

/// For each saved type of the game: how many values there are, and whether one has changed since a moment, if that is asked.
#[derive(Resource, Clone, Default)]
pub(super) struct GameWatchers(Vec<fn(&mut World, Option<Tick>) -> (usize, bool)>);

pub(in crate::save) fn watch_component<C: Component>(app: &mut App) {
    fn look<C: Component>(
        In(since): In<Option<Tick>>,
        values: Query<Ref<C>>,
        run: SystemChangeTick,
    ) -> (usize, bool) {
        // A fold runs over whole tables, and `any` does not.
        let has_changed = |since| {
            let is_changed =
                |value: Ref<C>| value.last_changed().is_newer_than(since, run.this_run());
            values
                .iter()
                .fold(false, |any, value| any | is_changed(value))
        };
        (values.iter().len(), since.is_some_and(has_changed))
    }
    let mut watchers = app.world_mut().get_resource_or_init::<GameWatchers>();
    watchers.0.push(|world, since| {
        world
            .run_system_cached_with(look::<C>, since)
            .unwrap_or_default()
    });
}

pub(in crate::save) fn watch_resource<R: Resource>(app: &mut App) {
    let mut watchers = app.world_mut().get_resource_or_init::<GameWatchers>();
    watchers.0.push(
        |world, since| match world.get_resource_change_ticks::<R>() {
            Some(ticks) => (
                1,
                since.is_some_and(|since| ticks.is_changed(since, world.change_tick())),
            ),
            None => (0, false),
        },
    );
}

/// A moment between two ticks, up to which the input is known.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct InputMark {
    intakes: u64,
    values: usize,
    changes: Tick,
}

impl InputMark {
    pub(super) fn set(world: &mut World) -> Self {
        // What a tick has left to take in is no input. Opening waits for the background searches, so it is not done idly.
        if has_intake_work(world) {
            open_early(world);
        }
        let changes = world.increment_change_tick();
        Self {
            intakes: intakes(world),
            values: look(world, None).0,
            changes,
        }
    }

    /// Whether there has been input since.
    pub(super) fn is_passed(self, world: &mut World) -> bool {
        has_intake_work(world)
            || intakes(world) != self.intakes
            || look(world, Some(self.changes)) != (self.values, false)
    }
}

fn look(world: &mut World, since: Option<Tick>) -> (usize, bool) {
    let watchers = world.resource::<GameWatchers>().clone().0.into_iter();
    let found = watchers.map(|watcher| watcher(world, since));
    found.fold((0, false), |all, own| (all.0 + own.0, all.1 | own.1))
}
