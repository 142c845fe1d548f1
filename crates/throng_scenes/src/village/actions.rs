//! What villagers do with their hands and bodies.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_throng::prelude::*;
use serde::{Deserialize, Serialize};

/// An action that succeeds after its number of seconds.
trait Timed: Action {
    fn seconds(&self) -> u32;
}

macro_rules! timed_action {
    ($type:ident, $name:literal, $slots:expr, $clip:expr) => {
        #[derive(Clone, Serialize, Deserialize)]
        struct $type(u32);

        impl Action for $type {
            const NAME: &'static str = $name;
            const SLOTS: &'static [Slot] = $slots;
            const CLIP: Option<&'static str> = $clip;
        }

        impl Timed for $type {
            fn seconds(&self) -> u32 {
                self.0
            }
        }
    };
}

timed_action!(Work, "work", &[Slot::HANDS], Some("work"));
timed_action!(Eat, "eat", &[Slot::HANDS, Slot::MOUTH], Some("work"));
timed_action!(
    Relieve,
    "relieve",
    &[Slot::BLADDER, Slot::BOWELS, Slot::MIND],
    None
);

/// It has no system, so a sleeper costs nothing. The plan ends it at dawn.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Sleep;

impl Action for Sleep {
    const NAME: &'static str = "sleep";
    const SLOTS: &'static [Slot] = &[Slot::MIND, Slot::HANDS];
    const CLIP: Option<&'static str> = Some("die");
}

/// Lasts until the bell stops.
#[derive(Clone, Serialize, Deserialize)]
struct Cower;

impl Action for Cower {
    const NAME: &'static str = "cower";
    const SLOTS: &'static [Slot] = &[Slot::MIND, Slot::SOCIAL];
}

fn finish<A: Timed>(mut actions: Running<A>, clock: Res<TickClock>) {
    actions.par_for_each(|action| {
        if action.ticks() >= action.seconds().saturating_mul(clock.rate()) {
            action.succeed();
        }
    });
}

pub(super) fn build(app: &mut App) {
    app.add_action::<Work>()
        .add_action::<Eat>()
        .add_action::<Relieve>()
        .add_action::<Sleep>()
        .add_action::<Cower>()
        .add_systems(
            ThrongTick,
            (
                (finish::<Work>, finish::<Eat>, finish::<Relieve>).in_set(ThrongSystems::Act),
                // Last in the tick, so that the sleeper is rested by its next think.
                super::wake_rested.in_set(ThrongSystems::FirstStep),
            ),
        );
}
