//! How long messages are kept.
//!
//! Bevy drops a message after two runs of `FixedUpdate`, which at 64 Hz is before the next tick. So the
//! plugin takes over the ageing, and keeps each message until both a tick and a frame have passed.
//!
//! While ticks are held back, as in a menu, what the tick reads waits for it. All else ages as Bevy
//! has it, or input would pile up.

use super::{AfterTick, TickSystems, intake::Intake};
use bevy_app::prelude::*;
use bevy_ecs::{
    change_detection::Tick,
    component::ComponentId,
    message::{MessageRegistry, MessageUpdateSystems, ShouldUpdateMessages, message_update_system},
    prelude::*,
    schedule::{InternedScheduleLabel, ScheduleLabel},
};
use std::{any::TypeId, collections::BTreeSet, mem};

/// A loop that runs ticks and no frames must not hoard messages.
const MOST_TICKS_KEPT: u32 = 256;
/// After so many frames without a tick, a game that runs its own counts as holding them back.
const MOST_FRAMES_KEPT: u32 = 1_024;

#[derive(Resource, Default)]
pub(super) struct Ageing {
    /// The plugin's own messages, which Bevy does not know of, so that a load can drop them.
    swaps: Vec<(TypeId, fn(&mut World))>,
    /// Since those were last swapped.
    saw_frame: bool,
    /// No frame is to read them.
    is_passing: bool,
    ticks_kept: u32,
    frames_without_tick: u32,
    /// A run condition has kept `TickSystems` from running.
    pub(super) is_held: bool,
    /// Bevy's messages have aged since the last tick.
    has_aged: bool,
    /// When Bevy's messages were last swapped: for a tick, and at all.
    swapped_at: [Tick; 2],
    /// All that the systems of a tick read or write, of which some are messages.
    used: BTreeSet<ComponentId>,
}

/// Runs before each tick.
pub(super) fn age(world: &mut World, tick: &mut Schedule) {
    note_new_systems(world, tick);
    for label in [AfterTick.intern(), Intake.intern()] {
        let schedule = world.resource::<Schedules>().get(label);
        if schedule.is_some_and(Schedule::is_changed) {
            world.schedule_scope(label, note_new_systems);
        }
    }
    let mut ageing = world.resource_mut::<Ageing>();
    (ageing.ticks_kept, ageing.frames_without_tick) = (ageing.ticks_kept + 1, 0);
    let is_overdue = ageing.ticks_kept >= MOST_TICKS_KEPT;
    // After a hold, the older half may hold what this tick has yet to read.
    let has_aged = mem::take(&mut ageing.has_aged);
    let is_passing = mem::take(&mut ageing.is_passing);
    if mem::take(&mut ageing.saw_frame) || is_overdue {
        ageing.ticks_kept = 0;
        let since = ageing.swapped_at[0];
        swap(world);
        if !has_aged && (is_overdue || is_bevy_ready(world)) {
            world.resource_mut::<Ageing>().swapped_at = [swap_registered(world, since); 2];
        }
    } else if is_passing {
        swap(world);
    }
}

/// Has the next tick age the plugin's own messages, though no frame has read them.
#[cfg(feature = "save")]
pub(crate) fn age_unread(world: &mut World) {
    world.resource_mut::<Ageing>().is_passing = true;
}

/// Bevy tells what a system uses only as it initialises it. Those that have run are not in the graph.
fn note_new_systems(world: &mut World, schedule: &mut Schedule) {
    if !schedule.is_changed() {
        return;
    }
    let systems = &mut schedule.graph_mut().systems;
    for key in Vec::from_iter(systems.iter().map(|(key, ..)| key)) {
        let access = systems.get_mut(key).map(|system| system.initialize(world));
        let parts = access.iter().flat_map(|all| all.filtered_accesses());
        let named = parts.filter_map(|part| part.access().try_reads_and_writes().ok());
        let used = &mut world.resource_mut::<Ageing>().into_inner().used;
        used.extend(named.flat_map(|ids| ids.iter()));
    }
}

fn age_without_ticks(world: &mut World) {
    let is_ready = is_bevy_ready(world);
    let mut ageing = world.resource_mut::<Ageing>();
    ageing.frames_without_tick = ageing.frames_without_tick.saturating_add(1);
    if !is_ready || !ageing.is_held && ageing.frames_without_tick < MOST_FRAMES_KEPT {
        return;
    }
    // Bevy swaps a kind once more after it last found it changed, and then leaves it alone. That
    // drops only what the last tick has read.
    let (since, used) = (ageing.swapped_at[1], mem::take(&mut ageing.used));
    let backdate = |world: &mut World, id, to| {
        let mut resource = world.get_resource_mut_by_id(id)?;
        let changed = resource.last_changed();
        resource.set_last_changed(to);
        Some((id, changed))
    };
    let kept = Vec::from_iter(used.iter().filter_map(|&id| backdate(world, id, since)));
    let now = swap_registered(world, since);
    for (id, changed) in kept {
        backdate(world, id, changed);
    }
    let mut ageing = world.resource_mut::<Ageing>();
    (ageing.swapped_at[1], ageing.used, ageing.has_aged) = (now, used, true);
}

/// Whether `FixedUpdate` has had its look.
fn is_bevy_ready(world: &World) -> bool {
    let registry = world.get_resource::<MessageRegistry>();
    registry.is_some_and(|registry| registry.should_update != ShouldUpdateMessages::Waiting)
}

/// Drops the older half of what `add_message` has added, and returns the moment.
fn swap_registered(world: &mut World, since: Tick) -> Tick {
    world.try_resource_scope(|world, mut registry: Mut<MessageRegistry>| {
        registry.run_updates(world, since);
        if registry.should_update == ShouldUpdateMessages::Ready {
            registry.should_update = ShouldUpdateMessages::Waiting;
        }
    });
    world.increment_change_tick()
}

/// Drops the older half of the plugin's own messages. Twice drops them all.
pub(crate) fn swap(world: &mut World) {
    let swaps = mem::take(&mut world.resource_mut::<Ageing>().swaps);
    swaps.iter().for_each(|(_, swap)| swap(world));
    world.resource_mut::<Ageing>().swaps = swaps;
}

pub(super) fn add<M: Message>(app: &mut App) {
    let world = app.world_mut();
    let written = world.remove_resource::<Messages<M>>();
    if written.is_some() {
        MessageRegistry::deregister_messages::<M>(world);
    }
    world.insert_resource(written.unwrap_or_default());
    let swaps = &mut world.get_resource_or_init::<Ageing>().into_inner().swaps;
    let swap: fn(&mut World) = |world| world.resource_mut::<Messages<M>>().update();
    if swaps.iter().all(|known| known.0 != TypeId::of::<M>()) {
        swaps.push((TypeId::of::<M>(), swap));
    }
}

pub(super) fn build(app: &mut App, driver: Option<InternedScheduleLabel>) {
    app.init_resource::<Ageing>()
        .configure_sets(First, MessageUpdateSystems.run_if(|| false))
        .add_systems(First, age_without_ticks.before(message_update_system))
        .add_systems(Last, |mut ageing: ResMut<Ageing>| ageing.saw_frame = true);
    if let Some(driver) = driver {
        let hold = |mut ageing: ResMut<Ageing>| ageing.is_held = true;
        app.add_systems(driver, hold.before(TickSystems));
    }
}
