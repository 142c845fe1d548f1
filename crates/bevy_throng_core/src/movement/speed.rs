//! How fast an agent moves.

use crate::tick::SUBTICKS;
use bevy_reflect::Reflect;
use serde::{Deserialize, Serialize};

/// Walking and running speed on normal ground, kept in hundredths of a cell per second.
/// The default walks at 3 cells a second and runs at 6.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Reflect, Serialize, Deserialize)]
#[type_path = "bevy_throng::movement::speed"]
pub struct Speed {
    walk: u16,
    run: u16,
}

/// A speed is not from 0.01 to 600 cells a second.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("a speed of {0} is not allowed: it must be from 0.01 to 600 cells a second")]
pub struct SpeedError(f32);

impl Default for Speed {
    fn default() -> Self {
        Self {
            walk: 300,
            run: 600,
        }
    }
}

impl Speed {
    const FASTEST: u16 = 60_000;

    /// Walks at so many cells a second, and runs at twice that.
    pub fn new(walk: f32) -> Result<Self, SpeedError> {
        let walk = Self::hundredths(walk)?;
        let run = walk.saturating_mul(2).min(Self::FASTEST);
        Ok(Self { walk, run })
    }

    /// The same walk with another run.
    pub fn with_run(self, run: f32) -> Result<Self, SpeedError> {
        Self::hundredths(run).map(|run| Self { run, ..self })
    }

    /// Cells a second when walking.
    pub fn walk(self) -> f32 {
        f32::from(self.walk) / 100.0
    }

    /// Cells a second when running.
    pub fn run(self) -> f32 {
        f32::from(self.run) / 100.0
    }

    /// The subticks that a straight step takes.
    #[inline]
    pub(super) fn pace(self, is_running: bool, tick_rate: u32) -> u32 {
        SUBTICKS as u32 * 100 * tick_rate / u32::from(self.hundredths_when(is_running).max(1))
    }

    #[inline]
    pub(super) fn hundredths_when(self, is_running: bool) -> u16 {
        if is_running { self.run } else { self.walk }
    }

    /// No faster than so many hundredths, unless that is 0.
    #[inline]
    pub(super) fn limited_to(self, limit: u16) -> Self {
        let limit = limit.wrapping_sub(1).saturating_add(1);
        let (walk, run) = (self.walk.min(limit), self.run.min(limit));
        Self { walk, run }
    }

    fn hundredths(speed: f32) -> Result<u16, SpeedError> {
        let hundredths = (speed * 100.0).round();
        match (1.0..=f32::from(Self::FASTEST)).contains(&hundredths) {
            true => Ok(hundredths as u16),
            false => Err(SpeedError(speed)),
        }
    }
}
