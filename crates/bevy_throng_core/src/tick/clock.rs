//! Counting ticks, and relating them to Bevy's time.

use super::{ThrongSettings, messages::Ageing};
use bevy_app::{FixedFirst, FixedLast, FixedPostUpdate, FixedPreUpdate, FixedUpdate};
use bevy_ecs::{prelude::*, schedule::ScheduleLabel};
use bevy_time::{Fixed, Time};
use std::time::Duration;

/// Steps begin and end between ticks. This many units of time make one tick.
pub const SUBTICKS: u64 = 4096;

/// The ticks from `since` to `now`; 0 if that is ahead. What is loaded from an older world into a
/// younger one may have begun before tick 0, so the difference wraps.
#[inline]
pub fn elapsed(since: u32, now: u32) -> u32 {
    (now.wrapping_sub(since) as i32).max(0) as u32
}

/// The system that runs the ticks, in [`ThrongSettings::schedule`]. Order your own around it, or
/// give it a run condition. No time passes for the model while that is false, so no ticks are made
/// up for afterwards.
///
/// ```
/// # use {bevy_app::prelude::*, bevy_ecs::prelude::*, bevy_throng::prelude::*};
/// # #[derive(Resource)]
/// # struct Playing;
/// # let mut app = App::new();
/// // Or `in_state(Screen::Playing)`.
/// app.configure_sets(FixedUpdate, TickSystems.run_if(resource_exists::<Playing>));
/// ```
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TickSystems;

/// The logic's clock.
#[derive(Resource, Debug)]
pub struct TickClock {
    tick: u32,
    rate: u32,
    /// Time that the driving schedule has passed and no tick has used.
    owed: Duration,
    /// The time of that schedule when it last ran [`TickSystems`].
    driven_at: Duration,
    is_driven_by_fixed: bool,
    /// How often a load or a checkpoint has set it.
    pub(crate) jumps: u32,
}

impl TickClock {
    pub(super) fn new(settings: &ThrongSettings) -> Self {
        let fixed = [
            FixedFirst.intern(),
            FixedPreUpdate.intern(),
            FixedUpdate.intern(),
            FixedPostUpdate.intern(),
            FixedLast.intern(),
        ];
        Self {
            tick: 0,
            jumps: 0,
            rate: settings.tick_rate.get().into(),
            owed: Duration::ZERO,
            driven_at: Duration::ZERO,
            is_driven_by_fixed: settings.schedule.is_some_and(|own| fixed.contains(&own)),
        }
    }

    /// The tick that is running or last ran. The first is 1.
    #[inline]
    pub fn tick(&self) -> u32 {
        self.tick
    }

    /// Ticks per second.
    #[inline]
    pub fn rate(&self) -> u32 {
        self.rate
    }

    /// The length of a tick.
    pub fn period(&self) -> Duration {
        Duration::from_secs(1) / self.rate
    }

    /// The whole number of ticks that covers a duration.
    pub fn ticks_in(&self, duration: Duration) -> u32 {
        let millis = u32::try_from(duration.as_millis());
        self.ticks_in_millis(millis.unwrap_or(u32::MAX))
    }

    /// The whole number of ticks that covers so many milliseconds.
    #[inline]
    pub fn ticks_in_millis(&self, millis: u32) -> u32 {
        let ticks = (u64::from(millis) * u64::from(self.rate)).div_ceil(1000);
        ticks.min(u32::MAX.into()) as u32
    }

    pub(crate) fn set(&mut self, tick: u32) {
        self.tick = tick;
    }

    #[cfg(feature = "save")]
    pub(crate) fn jump_to(&mut self, tick: u32) {
        (self.tick, self.jumps) = (tick, self.jumps.wrapping_add(1));
    }

    /// The moment that a frame shows, in ticks. It trails the logic, which has by then decided
    /// every step up to it.
    pub(crate) fn shown_time(&self, fixed: Option<&Time<Fixed>>) -> f64 {
        let mut ahead = self.owed.as_secs_f64();
        if let Some(fixed) = fixed.filter(|_| self.is_driven_by_fixed) {
            // While a run condition holds the ticks back, the picture stays at the end of a step.
            ahead += match fixed.elapsed() == self.driven_at {
                true => fixed.overstep().as_secs_f64(),
                false => fixed.timestep().as_secs_f64(),
            };
            // A tick that falls between two fixed steps runs up to one of them late.
            if !(self.period().as_nanos()).is_multiple_of(fixed.timestep().as_nanos()) {
                ahead -= fixed.timestep().as_secs_f64();
            }
        }
        f64::from(self.tick) - 1.0 + ahead * f64::from(self.rate)
    }
}

/// A test may run some frames without time, and its ticks by hand.
pub(super) fn miss_time(time: Option<Res<Time>>, clock: Res<TickClock>, mut frames: Local<u8>) {
    *frames = frames.saturating_add(1);
    if *frames == 100 && time.is_none() && clock.tick == 0 {
        tracing::error!("no tick can run, since the app lacks Bevy's `TimePlugin`");
    }
}

pub(super) fn run_due_ticks(world: &mut World) {
    world.resource_mut::<Ageing>().is_held = false;
    let time = world.get_resource::<Time>().copied().unwrap_or_default();
    let mut clock = world.resource_mut::<TickClock>();
    (clock.owed, clock.driven_at) = (clock.owed + time.delta(), time.elapsed());
    loop {
        let mut clock = world.resource_mut::<TickClock>();
        let Some(left) = clock.owed.checked_sub(clock.period()) else {
            return;
        };
        clock.owed = left;
        super::run_tick(world);
    }
}
