//! The board: every job, and everyone who has asked for one.

use super::{
    ItemKind, Items, Job, JobKind, Skill, Stow,
    crews::{Crews, WaitingSpot},
    errand::{Chore, Errand},
    job::{Amounts, JobSite},
    shelves::unlist,
    worker::Ticket,
};
use bevy_ecs::{entity::EntityHashMap, prelude::*};
use bevy_throng_core::{
    AgentId,
    action::IntentHandle,
    brain::Brain,
    nav::{Cell, Sites},
    spatial::Faction,
    state::ModelId,
};
use smallvec::SmallVec;
use std::collections::{BTreeMap, BTreeSet};

/// What the jobs of one list have in common, so that a worker is tested against it once.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Terms {
    pub(super) kind: JobKind,
    pub(super) priority: i8,
    pub(super) skill: Option<(Skill, u8)>,
    pub(super) faction: Option<Faction>,
    pub(super) missing: Amounts,
}

pub(super) type JobLists = BTreeMap<Terms, Sites<(ModelId, Entity)>>;

pub(super) struct Posting {
    pub(super) id: ModelId,
    pub(super) job: Job,
    /// Its zone and cell, as last seen. `None` while its agent is in no zone.
    pub(super) place: Option<(Entity, Cell)>,
    /// In ticks.
    pub(super) progress: u32,
    /// Earliest first.
    pub(super) workers: SmallVec<[Ticket; 1]>,
    pub(super) forced_on: Option<Entity>,
    /// While finishing it would shut somebody in.
    pub(super) paused_until: Option<u32>,
    pub(super) is_frozen: bool,
    /// What it lacks, if it is on offer.
    pub(super) listed: Option<Amounts>,
}

impl Posting {
    pub(super) fn new(id: ModelId, job: Job) -> Self {
        Self {
            id,
            place: job.cell(),
            job,
            progress: 0,
            workers: SmallVec::new(),
            forced_on: None,
            paused_until: None,
            is_frozen: false,
            listed: None,
        }
    }

    pub(super) fn terms(&self, missing: Amounts) -> Terms {
        Terms {
            kind: self.job.kind,
            priority: self.job.priority,
            skill: self.job.skill,
            faction: self.job.faction,
            missing,
        }
    }

    pub(super) fn missing(&self, entity: Entity, items: &Items) -> Amounts {
        let left = self.job.needs.iter().map(|&(kind, amount)| {
            (
                kind,
                amount.saturating_sub(items.amount(Stow::In(entity), kind)),
            )
        });
        left.filter(|left| left.1 > 0).collect()
    }

    pub(super) fn has_room(&self, missing: &Amounts) -> bool {
        let room = if missing.is_empty() {
            self.job.room
        } else {
            self.job.room.min(1)
        };
        self.workers.len() < room.into()
    }

    /// What it lacks, if it should be on offer.
    pub(super) fn offer(&self, entity: Entity, items: &Items) -> Option<Amounts> {
        let is_open = !self.is_frozen
            && self.place.is_some()
            && self.forced_on.is_none()
            && self.paused_until.is_none();
        let is_open = is_open && self.workers.len() < self.job.room.into();
        is_open
            .then(|| self.missing(entity, items))
            .filter(|missing| self.has_room(missing))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Want {
    Job(Option<JobKind>),
    Items {
        kind: ItemKind,
        amount: u32,
        ticks: u32,
    },
}

/// One running `TakeJob` or `Consume`.
pub(super) struct Request {
    pub(super) handle: IntentHandle,
    pub(super) number: u8,
    pub(super) want: Want,
    pub(super) stage: RequestStage,
}

impl Request {
    pub(super) fn errand(&self) -> Option<&Errand> {
        match &self.stage {
            RequestStage::Busy(errand) => Some(errand),
            _ => None,
        }
    }
}

pub(super) enum RequestStage {
    /// It has yet to be tested against the jobs, or is frozen.
    Asking,
    /// No job is for it.
    Waiting(WaitingSpot),
    Busy(Errand),
}

/// A chore that a worker has failed at, and is not offered for a while.
#[derive(Clone, Copy)]
pub(super) struct Backoff {
    pub(super) chore: Chore,
    pub(super) until: u32,
    pub(super) strikes: u8,
}

/// What the board knows of one worker.
pub(super) struct WorkerEntry {
    pub(super) id: AgentId,
    pub(super) requests: SmallVec<[Request; 1]>,
    /// Oldest first.
    pub(super) backoffs: Vec<Backoff>,
    pub(super) forced: Option<Entity>,
}

impl WorkerEntry {
    pub(super) fn new(id: AgentId) -> Self {
        Self {
            id,
            requests: SmallVec::new(),
            backoffs: Vec::new(),
            forced: None,
        }
    }

    pub(super) fn request(&self, number: u8) -> Option<&Request> {
        self.requests.iter().find(|own| own.number == number)
    }

    pub(super) fn tickets(&self, agent: Entity) -> SmallVec<[Ticket; 2]> {
        self.requests
            .iter()
            .map(|request| Ticket {
                id: self.id,
                number: request.number,
                agent,
            })
            .collect()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reminder {
    BackoffEnds(AgentId, Entity),
    PauseEnds(ModelId, Entity),
}

#[derive(Resource, Default)]
pub(super) struct Board {
    /// Until then the plugin does nothing.
    pub(super) is_used: bool,
    pub(super) postings: EntityHashMap<Posting>,
    /// By zone.
    pub(super) open: EntityHashMap<JobLists>,
    pub(super) open_count: usize,
    /// The jobs that are at agents.
    pub(super) roaming: BTreeSet<(ModelId, Entity)>,
    pub(super) workers: EntityHashMap<WorkerEntry>,
    pub(super) crews: Crews,
    /// No worker and chore could be paired, unless one of them is in these two.
    pub(super) asking: BTreeSet<Ticket>,
    pub(super) fresh: BTreeSet<Chore>,
    pub(super) reminders: BTreeSet<(u32, Reminder)>,
    /// How many more of those two are matched in this tick. It is 0 between ticks.
    pub(super) allowance: usize,
    /// Done in this tick.
    pub(super) finished: Vec<Entity>,
}

impl Brain for Board {
    const NAME: &'static str = "job";
    const SLEEPS: bool = false;
    type Decision = ();
    type Scratch = ();
}

impl Board {
    #[inline]
    pub(super) fn request(&self, ticket: Ticket) -> Option<&Request> {
        self.workers.get(&ticket.agent)?.request(ticket.number)
    }

    #[inline]
    pub(super) fn request_mut(&mut self, ticket: Ticket) -> Option<&mut Request> {
        self.workers
            .get_mut(&ticket.agent)?
            .requests
            .iter_mut()
            .find(|request| request.number == ticket.number)
    }

    pub(super) fn errand(&self, ticket: Ticket) -> Option<&Errand> {
        self.request(ticket)?.errand()
    }

    pub(super) fn errand_mut(&mut self, ticket: Ticket) -> Option<&mut Errand> {
        if let RequestStage::Busy(errand) = &mut self.request_mut(ticket)?.stage {
            Some(errand)
        } else {
            None
        }
    }

    /// Whether a request is there, and has no errand.
    pub(super) fn is_unanswered(&self, ticket: Ticket) -> bool {
        self.request(ticket)
            .is_some_and(|request| request.errand().is_none())
    }

    /// One for each request of an agent.
    pub(super) fn tickets(&self, agent: Entity) -> SmallVec<[Ticket; 2]> {
        let entry = self.workers.get(&agent);
        entry.map(|entry| entry.tickets(agent)).unwrap_or_default()
    }

    /// The lists of the jobs that are on offer in a zone.
    pub(super) fn lists(
        &self,
        zone: Entity,
    ) -> impl Iterator<Item = (&Terms, &Sites<(ModelId, Entity)>)> {
        self.open.get(&zone).into_iter().flatten()
    }

    /// Whether anything is left to be matched in this tick.
    pub(super) fn has_matching_to_do(&self) -> bool {
        self.allowance > 0 && !(self.asking.is_empty() && self.fresh.is_empty())
    }

    /// Changes a job, and lists it as it then is. One that comes on offer is matched.
    pub(super) fn amend<R>(
        &mut self,
        entity: Entity,
        items: &Items,
        change: impl FnOnce(&mut Posting) -> R,
    ) -> Option<R> {
        let posting = self.postings.get_mut(&entity)?;
        let listing = |posting: &Posting| {
            posting
                .place
                .zip(posting.listed.clone().map(|missing| posting.terms(missing)))
        };
        let (before, result) = (listing(posting), change(posting));
        posting.listed = posting.offer(entity, items);
        let (after, key) = (listing(posting), (posting.id, entity));
        if before != after {
            if let Some(((zone, cell), terms)) = before {
                self.open
                    .get_mut(&zone)
                    .into_iter()
                    .for_each(|lists| unlist(lists, terms.clone(), cell, key));
                self.open_count -= 1;
            }
            if let Some(((zone, cell), terms)) = after {
                self.open
                    .entry(zone)
                    .or_default()
                    .entry(terms)
                    .or_default()
                    .insert(cell, key);
                self.open_count += 1;
                if self.crews.may_serve(zone, cell) {
                    self.fresh.insert(Chore::Job(key.0, entity));
                }
            }
        }
        Some(result)
    }

    pub(super) fn post(&mut self, entity: Entity, items: &Items, posting: Posting) {
        if matches!(posting.job.site, JobSite::Agent(_)) {
            self.roaming.insert((posting.id, entity));
        }
        self.postings.insert(entity, posting);
        self.amend(entity, items, |_| ());
    }

    /// Its workers must have left.
    pub(super) fn withdraw(&mut self, entity: Entity, items: &Items) -> Option<Posting> {
        self.amend(entity, items, |posting| posting.is_frozen = true);
        let posting = self.postings.remove(&entity)?;
        self.roaming.remove(&(posting.id, entity));
        self.fresh.remove(&Chore::Job(posting.id, entity));
        if let Some(until) = posting.paused_until {
            self.reminders
                .remove(&(until, Reminder::PauseEnds(posting.id, entity)));
        }
        if let Some(entry) = posting
            .forced_on
            .and_then(|worker| self.workers.get_mut(&worker))
        {
            entry.forced = None;
        }
        Some(posting)
    }

    /// Has a request tested against all jobs again, unless it has one.
    pub(super) fn ask_again(&mut self, ticket: Ticket) {
        if self.is_unanswered(ticket) {
            self.reset_request(ticket);
            self.asking.insert(ticket);
        }
    }

    pub(super) fn ask_all_again(&mut self, agent: Entity) {
        for ticket in self.tickets(agent) {
            self.ask_again(ticket);
        }
    }

    /// Leaves a request `Asking`, and returns the errand that it had.
    pub(super) fn reset_request(&mut self, ticket: Ticket) -> Option<Errand> {
        match std::mem::replace(&mut self.request_mut(ticket)?.stage, RequestStage::Asking) {
            RequestStage::Asking => _ = self.asking.remove(&ticket),
            RequestStage::Waiting(spot) => self.crews.leave(ticket, &spot),
            RequestStage::Busy(errand) => return Some(errand),
        }
        None
    }

    pub(super) fn start_waiting(&mut self, ticket: Ticket, spot: WaitingSpot) {
        if let Some(request) = self.request_mut(ticket) {
            request.stage = RequestStage::Waiting(spot.clone());
            self.crews.join(ticket, &spot);
        }
    }

    /// Takes back the job that was forced on a worker.
    pub(super) fn unforce(&mut self, agent: Entity, items: &Items) {
        if let Some(job) = self
            .workers
            .get_mut(&agent)
            .and_then(|entry| entry.forced.take())
        {
            self.amend(job, items, |posting| posting.forced_on = None);
        }
    }
}
