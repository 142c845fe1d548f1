//! What a game chooses once, when it adds the plugin.

use super::IdRange;
use bevy_app::FixedUpdate;
use bevy_ecs::{
    prelude::*,
    schedule::{InternedScheduleLabel, ScheduleLabel},
};
use std::num::NonZeroU8;
use throng_nav::MoveClass;

/// The plugin's settings. Start from the default and pass them to
/// `ThrongPlugins::new`.
///
/// Budgets are counted in work and not in time, so that every machine gives the same result.
#[derive(Resource, Clone, Debug)]
#[component(immutable)]
#[non_exhaustive]
pub struct ThrongSettings {
    /// Seeds every agent's random numbers.
    pub seed: u64,
    /// Where the ids of new agents and other parts begin; range 0. A saved world goes on in its own.
    pub ids: IdRange,
    /// Ticks per second; 10.
    pub tick_rate: NonZeroU8,
    /// The schedule that runs the ticks, whatever its own rate; `FixedUpdate`. With `None` the
    /// game calls [`run_tick`](crate::run_tick).
    pub schedule: Option<InternedScheduleLabel>,
    /// A move is done when the visual has this many hundredths of its last step left; 10.
    pub arrival_percent: u8,
    /// The most intents alive at once; 2²⁴ − 1, which is also the upper limit.
    pub max_intents: u32,
    /// Search work that a tick spends on long routes before it leaves them to the background.
    pub route_budget: u64,
    /// Search work done in the background between two ticks.
    pub background_route_budget: u64,
    /// The cells that a tick may search for ways round traffic, and half of those for ways round danger.
    pub steering_budget: u64,
    /// The movement classes for which a grid is prepared when it joins the model; none. Any other is
    /// prepared in the tick that first needs it, which on a large map is a long one.
    pub prepared_classes: Vec<MoveClass>,
    /// Whether, on a grid without heights, long routes of agents that are not solid mix their diagonal and
    /// straight steps evenly, so that their poses walk one straight line; true. On a grid with heights
    /// they always do. A game that draws no poses can spare itself that pass over each such route.
    pub straight_routes: bool,
}

impl Default for ThrongSettings {
    fn default() -> Self {
        Self {
            seed: 0,
            ids: IdRange::default(),
            tick_rate: const { NonZeroU8::new(10).unwrap() },
            schedule: Some(FixedUpdate.intern()),
            arrival_percent: 10,
            max_intents: (1 << 24) - 1,
            route_budget: 400_000,
            background_route_budget: 6_000_000,
            steering_budget: 80_000,
            prepared_classes: Vec::new(),
            straight_routes: true,
        }
    }
}

impl ThrongSettings {
    /// The defaults with another seed.
    pub fn seeded(seed: u64) -> Self {
        Self {
            seed,
            ..Self::default()
        }
    }
}
