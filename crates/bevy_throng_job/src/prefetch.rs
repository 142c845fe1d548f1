//! Bringing a batch's data into the cache before it is worked on. Lookups that do not depend on each
//! other wait for memory side by side, which the work itself cannot.

use super::{dispatcher::Dispatcher, errand::Purpose};
use bevy_ecs::prelude::*;
use smallvec::SmallVec;
use std::hint::black_box;

/// So many are looked up at a time, and are still in the cache when their turn comes.
pub(super) const BATCH: usize = 128;

impl Dispatcher<'_, '_> {
    pub(super) fn prefetch_workers(&self, agents: impl Iterator<Item = Entity> + Clone) {
        let entries = agents
            .clone()
            .filter_map(|agent| self.board.workers.get(&agent));
        let entries: SmallVec<[_; BATCH]> = entries.collect();
        let requests = entries.iter().flat_map(|entry| &entry.requests);
        self.actors.prefetch(
            agents.clone(),
            requests.clone().map(|request| request.handle),
        );
        let jobs = requests.filter_map(|request| match request.errand()?.purpose {
            Purpose::Job(job) => Some(job),
            _ => None,
        });
        let jobs: SmallVec<[_; BATCH]> = jobs.collect();
        let postings: SmallVec<[_; BATCH]> = jobs
            .iter()
            .filter_map(|job| self.board.postings.get(job))
            .collect();
        for job in self.world.jobs.iter_many(&jobs) {
            black_box((job.site, job.millis));
        }
        for posting in postings {
            black_box((posting.place, posting.progress, posting.workers.len()));
        }
        for (_, at, motion, _) in self.world.staff.iter_many(agents) {
            black_box((at.cell(), motion.class()));
        }
    }
}
