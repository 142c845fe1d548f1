//! Bringing a batch's data into the cache before it is worked on. Lookups that do not depend on each
//! other wait for memory side by side, which the work itself cannot.

use super::{
    Stow,
    board::RequestStage,
    dispatcher::Dispatcher,
    errand::{Errand, Purpose},
};
use bevy_ecs::prelude::*;
use smallvec::SmallVec;

/// So many are looked up at a time, and are still in the cache when their turn comes.
pub(super) const BATCH: usize = 128;

impl Dispatcher<'_, '_> {
    pub(super) fn prefetch_workers(&self, agents: impl Iterator<Item = Entity> + Clone) {
        self.actors.prefetch(agents.clone(), []);
        let workers: SmallVec<[_; BATCH]> = agents
            .filter_map(|agent| Some((agent, self.board.workers.get(&agent)?)))
            .collect();
        let requests = workers
            .iter()
            .flat_map(|&(agent, entry)| entry.requests.iter().map(move |request| (agent, request)));
        self.actors
            .prefetch([], requests.clone().map(|(_, request)| request.handle));
        self.prefetch_errands(requests.filter_map(|(agent, request)| {
            if let RequestStage::Busy(errand) = &request.stage {
                Some((agent, errand))
            } else {
                None
            }
        }));
    }

    pub(super) fn prefetch_errands<'a>(
        &self,
        errands: impl Iterator<Item = (Entity, &'a Errand)> + Clone,
    ) {
        for (worker, position, motion, _) in errands
            .clone()
            .filter_map(|(agent, _)| self.staff.get(agent).ok())
        {
            prefetch(worker);
            prefetch(position);
            prefetch(motion);
        }
        let warm_stow = |stow: Stow| {
            self.items.piles.get(&stow).inspect(|pile| prefetch(*pile));
            self.items
                .shelves
                .storage(stow)
                .inspect(|storage| prefetch(*storage));
        };
        for (_, errand) in errands {
            errand.lots.iter().for_each(|lot| warm_stow(lot.stow));
            match errand.purpose {
                Purpose::Job(job) => {
                    self.board
                        .postings
                        .get(&job)
                        .into_iter()
                        .for_each(|posting| {
                            prefetch(&posting.job);
                            prefetch(&posting.job.yields);
                            prefetch(&posting.workers);
                            prefetch(&posting.listed);
                        })
                }
                Purpose::Store(room) => warm_stow(room.stow),
                Purpose::Consume(_) => {}
            }
        }
    }
}

/// Has a lookup done whose result is not used yet.
fn prefetch<T>(value: &T) {
    std::hint::black_box(value);
}
