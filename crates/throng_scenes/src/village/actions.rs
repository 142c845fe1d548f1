//! What villagers do with their hands and bodies.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_throng::prelude::*;
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// An action that succeeds after its number of seconds.
macro_rules! timed_action {
    ($type:ident, $name:literal, $slots:expr, $clip:expr) => {
        #[derive(Clone, Serialize, Deserialize)]
        struct $type(u32);

        impl Action for $type {
            const NAME: &'static str = $name;
            const SLOTS: &'static [Slot] = $slots;
            const CLIP: Option<&'static str> = $clip;

            fn duration(&self) -> Option<Duration> {
                Some(Duration::from_secs(self.0.into()))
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

pub(super) fn build(app: &mut App) {
    app.add_action::<Work>()
        .add_action::<Eat>()
        .add_action::<Relieve>()
        .add_action::<Sleep>()
        .add_action::<Cower>()
        // Last in the tick, so that the sleeper is rested by its next think.
        .add_systems(
            ThrongTick,
            super::wake_rested.in_set(ThrongSystems::FirstStep),
        );
}
