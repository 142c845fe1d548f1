//! The share of a tick that more cores cannot shorten.

use super::{Crowd, measure};
use crate::{Cli, Result, table::Table};
use std::{
    num::NonZeroUsize,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Instant,
};
use tracing::{Event, Metadata, Subscriber, span};

/// Sums the time in the plugin's span `shared`, which is around all work that it deals out to
/// threads. It is for a run on one thread.
pub(super) struct SharedTime {
    began: Instant,
    depth: AtomicU64,
    nanos: AtomicU64,
}

impl SharedTime {
    pub(super) fn new() -> Self {
        let (depth, nanos) = Default::default();
        Self {
            began: Instant::now(),
            depth,
            nanos,
        }
    }

    pub(super) fn millis(&self) -> f64 {
        self.nanos.load(Relaxed) as f64 / 1e6
    }

    fn now(&self) -> u64 {
        self.began.elapsed().as_nanos() as u64
    }
}

impl Subscriber for SharedTime {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.name() == "shared"
    }

    fn new_span(&self, _: &span::Attributes) -> span::Id {
        span::Id::from_u64(1)
    }

    fn enter(&self, _: &span::Id) {
        if self.depth.fetch_add(1, Relaxed) == 0 {
            self.nanos.fetch_sub(self.now(), Relaxed);
        }
    }

    fn exit(&self, _: &span::Id) {
        if self.depth.fetch_sub(1, Relaxed) == 1 {
            self.nanos.fetch_add(self.now(), Relaxed);
        }
    }

    fn record(&self, _: &span::Id, _: &span::Record) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn event(&self, _: &Event) {}
}

pub fn serial(cli: &Cli) -> Result<Table> {
    let mut table = Table::new(
        "The scenes on one thread: the time outside the work that is dealt out to threads",
        &["scene", "ms per tick", "% serial"],
    );
    for &agents in &cli.scene_agents {
        let crowds = [Crowd::Wander, Crowd::VillageAtNoon, Crowd::Dungeon];
        let measures = measure(cli, agents, crowds.map(|crowd| (crowd, NonZeroUsize::MIN)))?;
        for (name, own) in ["wander", "village at noon", "dungeon"]
            .into_iter()
            .zip(measures)
        {
            let serial = 100.0 * (1.0 - own.shared_ms / own.mean_ms);
            table.row(format!("{name}, {agents}"), &[own.mean_ms, serial]);
        }
    }
    Ok(table)
}
