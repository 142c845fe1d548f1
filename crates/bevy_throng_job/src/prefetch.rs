//! Bringing a batch's data into the cache before it is worked on. Lookups that do not depend on each
//! other wait for memory side by side, which the work itself cannot.

use super::dispatcher::Dispatcher;
use bevy_ecs::prelude::*;
use smallvec::SmallVec;

/// So many are looked up at a time, and are still in the cache when their turn comes.
pub(super) const BATCH: usize = 128;

impl Dispatcher<'_, '_> {
    pub(super) fn prefetch_workers(&self, agents: impl Iterator<Item = Entity> + Clone) {
        let entries = agents
            .clone()
            .filter_map(|agent| self.board.workers.get(&agent));
        let entries: SmallVec<[_; BATCH]> = entries.collect();
        let requests = entries.iter().flat_map(|entry| &entry.requests);
        self.actors
            .prefetch(agents, requests.map(|request| request.handle));
    }
}
