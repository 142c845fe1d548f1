//! The tick: its schedule, its stages and its clock.

mod clock;
pub(crate) mod due;
pub(crate) mod parallel;

pub(crate) use clock::SUBTICKS;
pub use clock::TickClock;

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

/// The stages of a tick, in order.
///
/// A game's systems in a set run after the plugin's own work for that stage, except in
/// [`Commands`](Self::Commands), where they run before it.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ThrongSystems {
    /// Spawns, despawns, orders and map edits from outside the tick take effect.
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
    pub const ALL: [Self; 9] = [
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
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

/// Runs one tick now, whatever the time. For tests, servers with their own loop, and stepping
/// while paused. Inside a tick, or without the plugin, it does nothing.
pub fn run_tick(world: &mut World) {
    let _ = world.try_schedule_scope(ThrongTick, |world, schedule| {
        let _span = tracing::info_span!("throng_tick").entered();
        world.resource_mut::<TickClock>().advance();
        diagnostics::begin_tick(world);
        age_messages(world);
        schedule.run(world);
        diagnostics::end_tick(world);
    });
}

/// Set by a part of [`Intake`] that has left something for an earlier part.
#[derive(Resource, Default)]
pub(crate) struct IntakeAgain(pub(crate) bool);

pub(crate) fn take_in(world: &mut World) {
    // Each round ends intents or passes on their ends, so a few suffice; the bound is a guard.
    for _ in 0..64 {
        world.run_schedule(Intake);
        if !std::mem::take(&mut world.resource_mut::<IntakeAgain>().0) {
            return;
        }
    }
}

pub(crate) fn build(app: &mut App, settings: &ThrongSettings) {
    for label in [ThrongTick.intern(), Intake.intern(), Settle.intern()] {
        // The heavy systems are parallel inside; handing the light ones to threads only costs.
        app.edit_schedule(label, |schedule| {
            schedule.set_executor(SingleThreadedExecutor::new());
        });
    }
    let mut order = Vec::new();
    for stage in ThrongSystems::ALL {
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
    }
    app.insert_resource(TickClock::new(settings))
        .init_resource::<TickMessages>()
        .init_resource::<IntakeAgain>()
        .add_systems(Last, |mut kept: ResMut<TickMessages>| kept.saw_frame = true);
    if let Some(schedule) = settings.schedule {
        app.add_systems(schedule, clock::run_due_ticks);
    }
}

/// Bevy would drop a message after two runs of `FixedUpdate`, which at 64 Hz is before the next
/// tick. These are kept until both a tick and a frame have passed.
#[derive(Resource, Default)]
struct TickMessages {
    swaps: Vec<fn(&mut World)>,
    saw_frame: bool,
    ticks_kept: u32,
}

/// A loop that runs ticks and no frames must not hoard messages.
const MOST_TICKS_KEPT: u32 = 256;

fn age_messages(world: &mut World) {
    world.resource_scope(|world, mut kept: Mut<TickMessages>| {
        kept.ticks_kept += 1;
        if std::mem::take(&mut kept.saw_frame) || kept.ticks_kept >= MOST_TICKS_KEPT {
            kept.ticks_kept = 0;
            kept.swaps.iter().for_each(|swap| swap(world));
        }
    });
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

    fn add_closing<M>(
        &mut self,
        turn: Turn,
        systems: impl IntoScheduleConfigs<ScheduleSystem, M>,
    ) -> &mut Self;
}

impl TickAppExt for App {
    fn add_tick_message<M: Message>(&mut self) -> &mut Self {
        self.init_resource::<Messages<M>>();
        let mut kept = self.world_mut().get_resource_or_init::<TickMessages>();
        kept.swaps
            .push(|world| world.resource_mut::<Messages<M>>().update());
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

    fn add_closing<M>(
        &mut self,
        turn: Turn,
        systems: impl IntoScheduleConfigs<ScheduleSystem, M>,
    ) -> &mut Self {
        self.add_systems(ThrongTick, systems.chain().in_set(Closing(turn)))
    }
}
