//! The tick: its schedule, its stages and its clock.

pub(crate) mod by_key;
mod clock;
pub(crate) mod due;
mod id_range;
mod intake;
pub(crate) mod messages;
pub(crate) mod parallel;
pub(crate) mod prefetch;
mod schedules;
mod settings;
mod stage;
mod turn;

pub use clock::{SUBTICKS, TickClock, TickSystems, elapsed};
pub use id_range::IdRange;
pub use intake::IntakeAgain;
pub(crate) use intake::take_in;
#[cfg(feature = "save")]
pub(crate) use intake::{has_intake_work, intakes};
pub use schedules::TickAppExt;
pub(crate) use schedules::{CoreAppExt, EndOf};
pub use settings::ThrongSettings;
pub use stage::ThrongSystems;
pub use turn::Turn;

use bevy_app::prelude::*;
use bevy_ecs::{
    prelude::*,
    schedule::{ScheduleLabel, SingleThreadedExecutor},
};

/// The schedule that runs once per tick. A game's own rules go here, in one of the
/// [`ThrongSystems`], and then share the plugin's determinism.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ThrongTick;

/// The schedule that runs after every tick, however many a frame has. It is the place to save,
/// hash or check the model.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AfterTick;

/// Thinking, starting and routing once more, for those whose action ended late in the tick.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Settle;

/// Takes in what was done between two ticks, before any system of the game sees the second.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Opening;

/// What is called first and last in every tick.
#[derive(Resource, Clone, Copy)]
pub(crate) struct Bookends {
    pub(crate) begin: fn(&mut World),
    pub(crate) end: fn(&mut World),
}

/// What is called between the ticks: before each, and after its [`AfterTick`].
#[derive(Resource, Clone, Copy)]
pub(crate) struct Witness {
    pub(crate) before: fn(&mut World),
    pub(crate) after: fn(&mut World),
}

/// Runs one tick now, whatever the time. For tests, servers with their own loop, and stepping
/// while paused. Inside a tick, or without the plugin, it does nothing.
pub fn run_tick(world: &mut World) {
    if !is_between_ticks(world) {
        return;
    }
    let witness = world.get_resource::<Witness>().copied();
    witness.inspect(|witness| (witness.before)(world));
    world.schedule_scope(ThrongTick, |world, schedule| {
        let _span = tracing::info_span!("throng_tick").entered();
        let mut clock = world.resource_mut::<TickClock>();
        let tick = clock.tick().saturating_add(1);
        clock.set(tick);
        let bookends = world.get_resource::<Bookends>().copied();
        bookends.inspect(|bookends| (bookends.begin)(world));
        messages::age(world, schedule);
        world.run_schedule(Opening);
        schedule.run(world);
        bookends.inspect(|bookends| (bookends.end)(world));
    });
    let _ = world.try_run_schedule(AfterTick);
    witness.inspect(|witness| (witness.after)(world));
}

/// A schedule that is running is missing from the world.
fn is_between_ticks(world: &World) -> bool {
    let is_idle = |all: &Schedules| all.contains(ThrongTick) && all.contains(Opening);
    world.get_resource().is_some_and(is_idle)
}

/// Opens the next tick ahead of time, so that the model holds all that has been ordered. The tick
/// then runs as it would have. Returns false, and does nothing, while a tick is running.
pub(crate) fn open_early(world: &mut World) -> bool {
    let is_between_ticks = is_between_ticks(world);
    if is_between_ticks {
        let tick = world.resource::<TickClock>().tick();
        world
            .resource_mut::<TickClock>()
            .set(tick.saturating_add(1));
        world.run_schedule(Opening);
        world.resource_mut::<TickClock>().set(tick);
    }
    is_between_ticks
}

pub(crate) fn build(app: &mut App, settings: &ThrongSettings) {
    for label in [
        ThrongTick.intern(),
        AfterTick.intern(),
        Opening.intern(),
        intake::Intake.intern(),
        Settle.intern(),
    ] {
        // The heavy systems are parallel inside; handing the light ones to threads only costs.
        app.edit_schedule(label, |schedule| {
            schedule.set_executor(SingleThreadedExecutor::new());
        });
    }
    schedules::order_stages(app);
    messages::build(app, settings.schedule);
    app.insert_resource(settings.clone())
        .insert_resource(TickClock::new(settings))
        .init_resource::<intake::Probes>()
        .init_resource::<intake::Intakes>()
        .init_resource::<IntakeAgain>();
    if let Some(schedule) = settings.schedule {
        app.add_systems(schedule, clock::run_due_ticks.in_set(TickSystems))
            .add_systems(Last, clock::miss_time);
    }
}
