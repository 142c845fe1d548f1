//! The moment that a client shows. It trails the frames by as much as the latest have been late.

/// Beyond the worst lateness, in ticks.
const MARGIN: f64 = 0.5;

/// How fast the memory of a late frame fades, in seconds a second.
const FORGETTING: f64 = 0.004;

/// It never trails the newest frame by much more, in seconds.
const LONGEST_BUFFER: f64 = 1.0;

/// How much faster or slower than real time it may run to reach its aim.
const MOST_SLEW: f64 = 0.2;

/// All in ticks of the server.
#[derive(Default)]
pub(super) struct Playback {
    rate: f64,
    /// The client's own clock.
    now: f64,
    newest: u32,
    /// How far `now` has been ahead of a frame that had not yet come, at worst.
    lateness: f64,
    pub(super) shown: f64,
}

impl Playback {
    pub(super) fn starting(tick: u32, rate: u8) -> Self {
        let now = f64::from(tick);
        Self {
            rate: rate.max(1).into(),
            now,
            newest: tick,
            lateness: 0.0,
            shown: now - 1.0,
        }
    }

    pub(super) fn rate(&self) -> f64 {
        self.rate
    }

    pub(super) fn advance(&mut self, seconds: f64, newest: u32) {
        let (passed, longest) = (seconds * self.rate, LONGEST_BUFFER * self.rate);
        // From before this frame, since a long frame of the client's own makes nothing late.
        self.lateness =
            (self.lateness - FORGETTING * passed).max(self.now - f64::from(self.newest) - 1.0);
        (self.now, self.newest) = (self.now + passed, newest);
        let newest = f64::from(newest);
        self.lateness = self.lateness.min(self.now - newest + longest);
        let (aim, next) = (self.now - self.lateness - 1.0 - MARGIN, self.shown + passed);
        let slew = ((aim - next) * 0.5).clamp(-1.0, 1.0) * MOST_SLEW * passed;
        self.shown = (next + slew).clamp(newest - 2.0 * longest - 2.0, newest);
    }
}
