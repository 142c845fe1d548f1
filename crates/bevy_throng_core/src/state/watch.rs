//! Noticing that a game has changed a saved component or resource.

use bevy_app::App;
use bevy_ecs::{
    change_detection::Tick, entity_disabling::Disabled, prelude::*, system::SystemChangeTick,
};

/// For each saved type that a game can change: how many values there are, and whether one has changed since a moment, if that is asked.
#[derive(Resource, Clone, Default)]
struct Watchers(Vec<fn(&mut World, Option<Tick>) -> (usize, bool)>);

pub(super) fn watch_component<C: Component>(app: &mut App) {
    fn look<C: Component>(
        In(since): In<Option<Tick>>,
        values: Query<(Ref<C>, Has<Disabled>)>,
        run: SystemChangeTick,
    ) -> (usize, bool) {
        // A fold runs over whole tables, and `any` does not.
        let has_changed = |since| {
            let is_changed =
                |value: Ref<C>| value.last_changed().is_newer_than(since, run.this_run());
            values
                .iter()
                .fold(false, |any, (value, _)| any | is_changed(value))
        };
        (values.iter().len(), since.is_some_and(has_changed))
    }
    let mut watchers = app.world_mut().get_resource_or_init::<Watchers>();
    watchers.0.push(|world, since| {
        world
            .run_system_cached_with(look::<C>, since)
            .unwrap_or_default()
    });
}

pub(super) fn watch_resource<R: Resource>(app: &mut App) {
    let mut watchers = app.world_mut().get_resource_or_init::<Watchers>();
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

/// How many watched values there are, and whether one has changed since a moment.
#[cfg(feature = "save")]
pub(crate) fn look_for_changes(world: &mut World, since: Option<Tick>) -> (usize, bool) {
    let watchers = world.get_resource_or_init::<Watchers>().clone();
    let found = watchers.0.into_iter().map(|watcher| watcher(world, since));
    found.fold((0, false), |all, own| (all.0 + own.0, all.1 | own.1))
}
