//! Adding systems to the stages and intakes of a tick.

use super::{
    Opening, Settle, ThrongSystems, ThrongTick, Turn,
    intake::{Intake, Probes},
    messages,
};
use bevy_app::App;
use bevy_ecs::{
    prelude::*,
    schedule::{InternedScheduleLabel, ScheduleLabel},
    system::ScheduleSystem,
};

/// A stretch in which the parts take their turns.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Round {
    Of(ThrongSystems),
    /// After the game's last system, so that nothing is left over between ticks.
    Closing,
    /// The only one of its schedule.
    Whole,
}

#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Phase(Round, Turn);

#[derive(Resource, Default)]
struct Phases(Vec<(InternedScheduleLabel, Phase)>);

/// After all of a stage, and before all of the next.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct EndOf(pub(crate) ThrongSystems);

/// Adds systems to the tick. The systems of one call run in the order written.
pub trait TickAppExt {
    /// Adds a message that a load drops, since it names the entities of the world that is gone.
    fn add_model_message<M: Message>(&mut self) -> &mut Self;

    /// Adds systems to the plugin's own work in a stage.
    fn add_turn<M>(
        &mut self,
        stage: ThrongSystems,
        turn: Turn,
        systems: impl IntoScheduleConfigs<ScheduleSystem, M>,
    ) -> &mut Self;

    /// Adds systems to [`Think`](ThrongSystems::Think), and runs them up to three times more in a
    /// tick while actions end late in it. So the next action starts with no gap.
    fn add_think<M>(
        &mut self,
        turn: Turn,
        systems: impl IntoScheduleConfigs<ScheduleSystem, M> + Clone,
    ) -> &mut Self;

    /// Adds systems that answer changes at once, and before any save. They run several times in a
    /// tick: whenever something has been spawned, despawned, ordered, started or stopped, or
    /// `has_work` says so. They read messages with an [`IntakeReader`](crate::state::IntakeReader).
    fn add_intake<M>(
        &mut self,
        turn: Turn,
        has_work: fn(&World) -> bool,
        systems: impl IntoScheduleConfigs<ScheduleSystem, M>,
    ) -> &mut Self;
}

impl TickAppExt for App {
    fn add_model_message<M: Message>(&mut self) -> &mut Self {
        messages::add::<M>(self);
        self
    }

    fn add_turn<M>(
        &mut self,
        stage: ThrongSystems,
        turn: Turn,
        systems: impl IntoScheduleConfigs<ScheduleSystem, M>,
    ) -> &mut Self {
        add(self, ThrongTick, Phase(Round::Of(stage), turn), systems)
    }

    fn add_think<M>(
        &mut self,
        turn: Turn,
        systems: impl IntoScheduleConfigs<ScheduleSystem, M> + Clone,
    ) -> &mut Self {
        self.add_settling_turn(ThrongSystems::Think, turn, systems)
    }

    fn add_intake<M>(
        &mut self,
        turn: Turn,
        has_work: fn(&World) -> bool,
        systems: impl IntoScheduleConfigs<ScheduleSystem, M>,
    ) -> &mut Self {
        let mut probes = self.world_mut().get_resource_or_init::<Probes>();
        probes.0.push(has_work);
        add(self, Intake, Phase(Round::Whole, turn), systems)
    }
}

/// The places in a tick that only the core needs.
pub(crate) trait CoreAppExt {
    /// Adds the systems to the tick and to [`Settle`].
    fn add_settling_turn<M>(
        &mut self,
        stage: ThrongSystems,
        turn: Turn,
        systems: impl IntoScheduleConfigs<ScheduleSystem, M> + Clone,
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

impl CoreAppExt for App {
    fn add_settling_turn<M>(
        &mut self,
        stage: ThrongSystems,
        turn: Turn,
        systems: impl IntoScheduleConfigs<ScheduleSystem, M> + Clone,
    ) -> &mut Self {
        self.add_turn(stage, turn, systems.clone());
        add(self, Settle, Phase(Round::Of(stage), turn), systems)
    }

    fn add_opening<M>(
        &mut self,
        turn: Turn,
        systems: impl IntoScheduleConfigs<ScheduleSystem, M>,
    ) -> &mut Self {
        add(self, Opening, Phase(Round::Whole, turn), systems)
    }

    fn add_closing<M>(
        &mut self,
        turn: Turn,
        systems: impl IntoScheduleConfigs<ScheduleSystem, M>,
    ) -> &mut Self {
        add(self, ThrongTick, Phase(Round::Closing, turn), systems)
    }
}

fn add<M>(
    app: &mut App,
    schedule: impl ScheduleLabel,
    phase @ Phase(round, turn): Phase,
    systems: impl IntoScheduleConfigs<ScheduleSystem, M>,
) -> &mut App {
    let schedule = schedule.intern();
    let mut phases = app.world_mut().get_resource_or_init::<Phases>();
    if !phases.0.contains(&(schedule, phase)) {
        let mut order = phase.in_set(round).in_set(turn);
        for &(_, other) in phases.0.iter().filter(|known| known.0 == schedule) {
            order = match other {
                Phase(elsewhere, _) if elsewhere != round => order,
                Phase(_, earlier) if earlier < turn => order.after(other),
                _ => order.before(other),
            };
        }
        phases.0.push((schedule, phase));
        app.configure_sets(schedule, order);
    }
    app.add_systems(schedule, systems.chain().in_set(phase))
}

pub(super) fn order_stages(app: &mut App) {
    let mut order = Vec::new();
    for &stage in ThrongSystems::ALL {
        let (games, own) = (stage.intern(), Round::Of(stage).intern());
        match stage {
            ThrongSystems::Commands => order.extend([games, own]),
            ThrongSystems::FirstStep => order.extend([own, games, Round::Closing.intern()]),
            _ => order.extend([own, games]),
        }
        order.push(EndOf(stage).intern());
    }
    for pair in order.windows(2) {
        app.configure_sets(ThrongTick, pair[0].before(pair[1]));
        app.configure_sets(Settle, pair[0].before(pair[1]));
    }
}
