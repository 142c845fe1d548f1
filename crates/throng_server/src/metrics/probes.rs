//! Whether a server is alive, and whether it is ready for players.

use std::time::{Duration, Instant, SystemTime};
use throng_cluster::Health;

/// A server is not ready after this share of the time that counts as a hang.
const WARNING_SHARE: u32 = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Starting,
    Serving,
    Stopping,
}

/// What the last tick found. The verdicts also go by the clock, since a hung tick reports nothing.
pub(super) struct Pulse {
    stage: Stage,
    ticked_at: Instant,
    storage_busy_for: Duration,
    is_sound: bool,
    pub(super) certificate_expires: Option<SystemTime>,
}

impl Pulse {
    pub(super) fn starting() -> Self {
        Self {
            stage: Stage::Starting,
            ticked_at: Instant::now(),
            storage_busy_for: Duration::ZERO,
            is_sound: true,
            certificate_expires: None,
        }
    }

    pub(super) fn is_starting(&self) -> bool {
        self.stage == Stage::Starting
    }

    /// A zone that comes later is loaded while the others are played, so it stays ready.
    pub(super) fn beat(&mut self, health: &Health, is_ready: bool, is_stopping: bool) {
        self.stage = match (is_stopping, is_ready) {
            (true, _) => Stage::Stopping,
            (_, true) => Stage::Serving,
            _ => self.stage,
        };
        self.storage_busy_for = (health.busy_since).map_or(Duration::ZERO, |since| since.elapsed());
        (self.ticked_at, self.is_sound) = (Instant::now(), !health.is_failing);
    }

    /// A database that is down does not fail it: a restart would not help, and would lose what has
    /// not been stored.
    pub(super) fn liveness(&self, hang: Duration) -> Result<(), String> {
        let (tick, storage) = (self.ticked_at.elapsed(), self.storage_busy_for);
        if tick > hang {
            Err(format!("no tick has ended for {tick:.1?}"))
        } else if storage > hang {
            Err(format!("a call to storage has taken {storage:.1?}"))
        } else {
            Ok(())
        }
    }

    pub(super) fn readiness(&self, hang: Duration) -> Result<(), String> {
        let has_expired = (self.certificate_expires).is_some_and(|end| end < SystemTime::now());
        match self.stage {
            Stage::Starting => Err("it is starting".into()),
            Stage::Stopping => Err("it is stopping".into()),
            Stage::Serving if has_expired => Err("its certificate has expired".into()),
            Stage::Serving if !self.is_sound => {
                Err("storage fails, or a zone stands still for it".into())
            }
            Stage::Serving => self.liveness(hang / WARNING_SHARE),
        }
    }
}
