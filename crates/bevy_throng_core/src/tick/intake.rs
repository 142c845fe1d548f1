//! Taking in whatever was spawned, despawned or ordered. It happens several times in a tick, so
//! that an order from a game's system needs no further tick.

use bevy_ecs::{prelude::*, schedule::ScheduleLabel};

/// Each round ends intents or passes on their ends, so a few suffice; the bound is a guard.
const MOST_ROUNDS: usize = 64;

#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Intake;

/// Each says whether its part has something to take in.
#[derive(Resource, Default)]
pub(super) struct Probes(pub(super) Vec<fn(&World) -> bool>);

/// Lets a system of the intake that has spawned or changed something have that taken in too.
#[derive(Resource, Default)]
pub struct IntakeAgain(bool);

impl IntakeAgain {
    /// Has the intake run once more when it is over. An order needs no such request.
    pub fn request(&mut self) {
        self.0 = true;
    }
}

/// How often the intake has had work.
#[derive(Resource, Default)]
pub(super) struct Intakes(u64);

#[cfg(feature = "save")]
pub(crate) fn intakes(world: &World) -> u64 {
    world.resource::<Intakes>().0
}

pub(crate) fn has_intake_work(world: &World) -> bool {
    let mut probes = world.resource::<Probes>().0.iter();
    probes.any(|has_work| has_work(world))
}

pub(crate) fn take_in(world: &mut World) {
    if !has_intake_work(world) {
        return;
    }
    world.resource_mut::<Intakes>().0 += 1;
    let _span = tracing::info_span!("intake").entered();
    for _ in 0..MOST_ROUNDS {
        world.run_schedule(Intake);
        if !std::mem::take(&mut world.resource_mut::<IntakeAgain>().0) {
            return;
        }
    }
}
