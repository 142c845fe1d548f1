//! Reading the board, and answering "why is nobody doing that?". All is worked out on request.

use super::{
    Hindrance, ItemKind, Items, JobKind, Stow, Worker,
    board::{Board, Want},
    errand::Purpose,
    view::{BoardView, Surroundings},
};
use bevy_ecs::{prelude::*, system::SystemParam};
use bevy_throng_core::life::Dead;
use std::collections::BTreeMap;

/// What a worker has taken on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Duty {
    /// This job.
    Job(Entity),
    /// Bringing so many items there.
    Haul(ItemKind, u32, Stow),
    /// Using up so many items.
    Consume(ItemKind, u32),
}

/// One row of the board.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct JobCount {
    /// How many jobs there are. For `haul`, the stacks that lie outside storage.
    pub posted: usize,
    /// How many of those are on offer.
    pub open: usize,
    /// How many workers are at them.
    pub workers: usize,
}

/// Reads the job board. It can share a system with [`Orders`](bevy_throng_core::Orders).
#[derive(SystemParam)]
pub struct Jobs<'w, 's> {
    board: Res<'w, Board>,
    items: Res<'w, Items>,
    world: Surroundings<'w, 's>,
    workers: Query<'w, 's, Entity, (With<Worker>, Without<Dead>)>,
}

impl<'w, 's> Jobs<'w, 's> {
    /// What a worker has taken on.
    pub fn duty(&self, worker: Entity) -> Option<Duty> {
        self.board
            .workers
            .get(&worker)?
            .requests
            .iter()
            .find_map(|request| {
                let errand = request.errand()?;
                Some(match (errand.purpose, request.want) {
                    (Purpose::Job(job), _) => Duty::Job(job),
                    (Purpose::Store(room), _) => {
                        Duty::Haul(room.goods.kind, room.amount, room.stow)
                    }
                    (Purpose::Consume(_), Want::Items { kind, amount, .. }) => {
                        Duty::Consume(kind, amount)
                    }
                    (Purpose::Consume(_), Want::Job(_)) => return None,
                })
            })
    }

    /// Whether a worker has asked for a job, and none is for it.
    pub fn is_waiting(&self, worker: Entity) -> bool {
        self.board.crews.agents.contains_key(&worker)
    }

    /// Those who have a job, earliest first.
    pub fn workers(&self, job: Entity) -> impl Iterator<Item = Entity> {
        self.board
            .postings
            .get(&job)
            .into_iter()
            .flat_map(|posting| &posting.workers)
            .map(|ticket| ticket.agent)
    }

    /// How much of a job's work is done, from 0 to 1. A worker adds its share when it stops, or each
    /// second if the job has room for several.
    pub fn progress(&self, job: Entity) -> Option<f32> {
        let (posting, job) = self.view().posted(job)?;
        Some(
            (posting.progress as f32 / self.world.clock.ticks_in_millis(job.millis).max(1) as f32)
                .min(1.0),
        )
    }

    /// Why a worker is not doing a job, or `None` if it is.
    pub fn why_not(&self, worker: Entity, job: Entity) -> Option<Hindrance> {
        self.workers(job)
            .all(|other| other != worker)
            .then(|| self.hindrance(worker, job))
    }

    /// Why nobody else takes a job: each reason with the number of workers that it holds for, the most
    /// common first. It asks every living worker.
    pub fn why_nobody(&self, job: Entity) -> Vec<(Hindrance, usize)> {
        let mut counts = BTreeMap::<_, usize>::new();
        for hindrance in self
            .workers
            .iter()
            .filter_map(|worker| self.why_not(worker, job))
        {
            *counts.entry(hindrance).or_default() += 1;
        }
        let mut counts = Vec::from_iter(counts);
        counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        counts
    }

    /// The board by kind of job. It reads every job and worker.
    pub fn table(&self) -> BTreeMap<JobKind, JobCount> {
        let mut table = BTreeMap::<_, JobCount>::new();
        for (posting, job) in self
            .board
            .postings
            .keys()
            .filter_map(|&job| self.view().posted(job))
        {
            let row = table.entry(job.kind).or_default();
            row.posted += 1;
            row.open += usize::from(posting.listed.is_some());
            row.workers += posting.workers.len();
        }
        let supplies = self
            .items
            .shelves
            .zones
            .values()
            .flat_map(|shelves| &shelves.supplies);
        let strays = supplies
            .filter(|list| list.0.1.is_none())
            .map(|list| list.1.len())
            .sum::<usize>();
        let haulers = self
            .board
            .workers
            .keys()
            .filter(|&&worker| matches!(self.duty(worker), Some(Duty::Haul(..))))
            .count();
        if strays + haulers > 0 {
            let row = table.entry(JobKind::haul()).or_default();
            (row.posted, row.open, row.workers) = (
                row.posted + strays + haulers,
                row.open + strays,
                row.workers + haulers,
            );
        }
        table
    }

    fn view(&self) -> BoardView<'_, 'w, 's> {
        BoardView {
            board: &self.board,
            items: &self.items,
            world: &self.world,
        }
    }

    fn hindrance(&self, worker: Entity, entity: Entity) -> Hindrance {
        let view = self.view();
        let Some((posting, job)) = view.posted(entity) else {
            return Hindrance::NoJob;
        };
        let terms = posting.terms(entity, job, view.items);
        let own = match view.worker_bounded(worker, posting.forced_on != Some(worker)) {
            _ if posting.is_frozen || posting.place.is_none() => return Hindrance::Suspended,
            _ if posting.paused_until.and(posting.awaits).is_some() => {
                return Hindrance::WouldCutOff;
            }
            _ if posting.paused_until.is_some() => return Hindrance::WouldShutIn,
            _ if !posting.has_room(job, &terms) => return Hindrance::Full,
            None => return Hindrance::NoWorker,
            Some(own) => own,
        };
        let asks = own.entry.into_iter().flat_map(|entry| &entry.requests).any(|request| {
            matches!(request.want, Want::Job(only) if only.is_none_or(|only| only == terms.kind)) && request.errand().is_none()
        });
        view.hindrance(&own, entity, posting, &terms)
            .unwrap_or(match self.duty(worker) {
                _ if asks => Hindrance::Pending,
                Some(Duty::Job(_) | Duty::Haul(..)) => Hindrance::Busy,
                _ => Hindrance::NotAsking,
            })
    }
}
