//! The tick: its schedule, its stages and its clock.

mod clock;
pub(crate) mod due;
pub(crate) mod messages;
pub(crate) mod parallel;
pub(crate) mod prefetch;

pub use clock::TickClock;
pub(crate) use clock::{SUBTICKS, elapsed};

use crate::{ThrongSettings, diagnostics};
use bevy_app::prelude::*;
use bevy_ecs::{
    prelude::*,
    schedule::{ScheduleLabel, SingleThreadedExecutor},
    system::ScheduleSystem,
};

/// The schedule that runs once per tick. A game's own rules go here, in one of the
/// [`ThrongSystems`], and then share the plugin's determinism.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ThrongTick;

/// The schedule that runs after every tick, however many a frame has. It is the place to save,
/// hash or check the model.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AfterTick;

/// The stages of a tick, in order.
///
/// A game's systems in a set run after the plugin's own work for that stage, except in
/// [`Commands`](Self::Commands), where they run before it. What was spawned, despawned or ordered
/// since the last tick has taken effect before the first stage.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ThrongSystems {
    /// A game turns its player's input into orders here. They take effect, and so do loaded files.
    Commands,
    /// Walkers step. A game runs its own actions here.
    Act,
    /// Finished actions, waits and timeouts end, and tasks check their criteria.
    Accept,
    /// What has ended is reported, and what it held is released.
    CleanUp,
    /// The spatial index is up to date. A game sets facts here.
    Sense,
    /// Minds plan and mobs think. Orders given up to here start in this tick.
    Think,
    /// Queued intents take their slots.
    Start,
    /// New moves find their routes in one parallel batch, and set off.
    Routes,
    /// Whoever ended an action since thinking thinks and starts again. Steps are published.
    FirstStep,
}

impl ThrongSystems {
    /// Every stage, in order.
    pub const ALL: &[Self] = &[
        Self::Commands,
        Self::Act,
        Self::Accept,
        Self::CleanUp,
        Self::Sense,
        Self::Think,
        Self::Start,
        Self::Routes,
        Self::FirstStep,
    ];

    /// The stage's name in diagnostics and traces.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Commands => "commands",
            Self::Act => "act",
            Self::Accept => "accept",
            Self::CleanUp => "clean_up",
            Self::Sense => "sense",
            Self::Think => "think",
            Self::Start => "start",
            Self::Routes => "routes",
            Self::FirstStep => "first_step",
        }
    }
}

/// The order in which the plugin's parts take their turns within one stage.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Turn {
    First,
    Zone,
    Agent,
    Orders,
    Action,
    Movement,
    Spatial,
    Place,
    Social,
    Plan,
    Mob,
    Last,
}

impl Turn {
    const ALL: [Self; 12] = [
        Self::First,
        Self::Zone,
        Self::Agent,
        Self::Orders,
        Self::Action,
        Self::Movement,
        Self::Spatial,
        Self::Place,
        Self::Social,
        Self::Plan,
        Self::Mob,
        Self::Last,
    ];
}

/// One part's turn in one stage.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Phase(pub ThrongSystems, pub Turn);

/// One part's turn after the game's last system, so that nothing is left over between ticks.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Closing(Turn);

/// Takes in whatever was spawned, despawned or ordered. Runs several times in a tick, so that an
/// order from a game's system needs no further tick.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Intake;

/// Thinking, starting and routing once more, for those whose action ended late in the tick.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Settle;

/// Takes in what was done between two ticks, before any system of the game sees the second.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Opening;

/// Runs one tick now, whatever the time. For tests, servers with their own loop, and stepping
/// while paused. Inside a tick, or without the plugin, it does nothing.
pub fn run_tick(world: &mut World) {
    if !is_between_ticks(world) {
        return;
    }
    world.schedule_scope(ThrongTick, |world, schedule| {
        let _span = tracing::info_span!("throng_tick").entered();
        let mut clock = world.resource_mut::<TickClock>();
        let tick = clock.tick().saturating_add(1);
        clock.set(tick);
        diagnostics::begin_tick(world);
        messages::age(world);
        world.run_schedule(Opening);
        schedule.run(world);
        diagnostics::end_tick(world);
    });
    let _ = world.try_run_schedule(AfterTick);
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

/// Set by a part of [`Intake`] that has left something for an earlier part.
#[derive(Resource, Default)]
pub(crate) struct IntakeAgain(pub(crate) bool);

pub(crate) fn take_in(world: &mut World) {
    let _span = tracing::info_span!("intake").entered();
    // Each round ends intents or passes on their ends, so a few suffice; the bound is a guard.
    for _ in 0..64 {
        world.run_schedule(Intake);
        if !std::mem::take(&mut world.resource_mut::<IntakeAgain>().0) {
            return;
        }
    }
}

pub(crate) fn build(app: &mut App, settings: &ThrongSettings) {
    for label in [
        ThrongTick.intern(),
        AfterTick.intern(),
        Opening.intern(),
        Intake.intern(),
        Settle.intern(),
    ] {
        // The heavy systems are parallel inside; handing the light ones to threads only costs.
        app.edit_schedule(label, |schedule| {
            schedule.set_executor(SingleThreadedExecutor::new());
        });
    }
    let mut order = Vec::new();
    for &stage in ThrongSystems::ALL {
        let first = order.len();
        order.extend(Turn::ALL.map(|turn| Phase(stage, turn).intern()));
        match stage {
            ThrongSystems::Commands => order.insert(first, stage.intern()),
            _ => order.push(stage.intern()),
        }
        if stage == ThrongSystems::FirstStep {
            order.extend(Turn::ALL.map(|turn| Closing(turn).intern()));
        }
        order.push(diagnostics::time_stage(app, stage));
    }
    for pair in order.windows(2) {
        app.configure_sets(ThrongTick, pair[0].before(pair[1]));
        app.configure_sets(Settle, pair[0].before(pair[1]));
    }
    for pair in Turn::ALL.windows(2) {
        app.configure_sets(Intake, pair[0].before(pair[1]));
        app.configure_sets(Opening, pair[0].before(pair[1]));
    }
    app.insert_resource(TickClock::new(settings))
        .init_resource::<IntakeAgain>();
    messages::build(app);
    if let Some(schedule) = settings.schedule {
        app.add_systems(schedule, clock::run_due_ticks);
    }
}

pub(crate) trait TickAppExt {
    fn add_tick_message<M: Message>(&mut self) -> &mut Self;

    fn add_phase<M>(
        &mut self,
        phase: Phase,
        systems: impl IntoScheduleConfigs<ScheduleSystem, M>,
    ) -> &mut Self;

    /// Adds the systems to the tick and to [`Settle`].
    fn add_settling_phase<M, S: IntoScheduleConfigs<ScheduleSystem, M>>(
        &mut self,
        phase: Phase,
        systems: impl Fn() -> S,
    ) -> &mut Self;

    fn add_intake<M>(
        &mut self,
        turn: Turn,
        systems: impl IntoScheduleConfigs<ScheduleSystem, M>,
    ) -> &mut Self;

    fn add_opening<M>(
        &mut self,
        turn: Turn,
        systems: impl IntoScheduleConfigs<ScheduleSystem, M>,
    ) -> &mut Self;

    fn add_closing<M>(
        &mut self,
        turn: Turn,
        systems: impl IntoScheduleConfigs<ScheduleSystem, M>,
    ) -> &mut Self;
}

impl TickAppExt for App {
    fn add_tick_message<M: Message>(&mut self) -> &mut Self {
        messages::add::<M>(self);
        self
    }

    fn add_phase<M>(
        &mut self,
        phase: Phase,
        systems: impl IntoScheduleConfigs<ScheduleSystem, M>,
    ) -> &mut Self {
        self.add_systems(ThrongTick, systems.chain().in_set(phase))
    }

    fn add_settling_phase<M, S: IntoScheduleConfigs<ScheduleSystem, M>>(
        &mut self,
        phase: Phase,
        systems: impl Fn() -> S,
    ) -> &mut Self {
        self.add_phase(phase, systems())
            .add_systems(Settle, systems().chain().in_set(phase))
    }

    fn add_intake<M>(
        &mut self,
        turn: Turn,
        systems: impl IntoScheduleConfigs<ScheduleSystem, M>,
    ) -> &mut Self {
        self.add_systems(Intake, systems.chain().in_set(turn))
    }

    fn add_opening<M>(
        &mut self,
        turn: Turn,
        systems: impl IntoScheduleConfigs<ScheduleSystem, M>,
    ) -> &mut Self {
        self.add_systems(Opening, systems.chain().in_set(turn))
    }

    fn add_closing<M>(
        &mut self,
        turn: Turn,
        systems: impl IntoScheduleConfigs<ScheduleSystem, M>,
    ) -> &mut Self {
        self.add_systems(ThrongTick, systems.chain().in_set(Closing(turn)))
    }
}
