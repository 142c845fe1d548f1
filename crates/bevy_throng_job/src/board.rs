//! The board: every job, and everyone who has asked for one.

use super::{
    ItemKind, Items, Job, JobKind,
    areas::rim,
    backoff::Backoffs,
    barrier::Barrier,
    census::Census,
    crews::{Crews, WaitingSpot},
    errand::{Chore, Errand},
    job::JobSource,
    posting::{Posting, Terms},
    shelves::{Gain, unlist},
    worker::Ticket,
};
use bevy_ecs::{entity::EntityHashMap, prelude::*};
use bevy_platform::collections::HashMap;
use bevy_throng_core::{
    AgentId,
    action::IntentHandle,
    brain::Brain,
    nav::{Cell, Sites},
    state::ModelId,
};
use smallvec::SmallVec;
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

pub(super) type JobSites = Sites<(ModelId, Entity)>;

/// What a job's listing follows from, besides its posting.
pub(super) type Sources<'a> = (&'a Items, &'a dyn JobSource);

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

/// What the board knows of one worker.
pub(super) struct WorkerEntry {
    pub(super) id: AgentId,
    pub(super) requests: SmallVec<[Request; 1]>,
    pub(super) backoffs: Backoffs,
    pub(super) forced: Option<Entity>,
}

impl WorkerEntry {
    pub(super) fn new(id: AgentId) -> Self {
        Self {
            id,
            requests: SmallVec::new(),
            backoffs: Backoffs::default(),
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
    Review(ModelId, Entity),
}

#[derive(Resource, Default)]
pub(super) struct Board {
    /// Until then the plugin does nothing.
    pub(super) is_used: bool,
    /// Boxed, since up to half of a table is empty.
    pub(super) postings: EntityHashMap<Box<Posting>>,
    /// By zone.
    pub(super) open: EntityHashMap<BTreeMap<Arc<Terms>, JobSites>>,
    pub(super) open_count: usize,
    /// The jobs on each cell of a zone, on offer or not.
    pub(super) sites: HashMap<(Entity, Cell), SmallVec<[Entity; 1]>>,
    /// A job, and one that awaits it.
    pub(super) waiters: BTreeSet<(Entity, Entity)>,
    /// Items that are no longer saved up for a job, of which those who wait have yet to hear.
    pub(super) released: Vec<Gain>,
    /// Oldest first.
    pub(super) barriers: Vec<Barrier>,
    pub(super) census: Census,
    /// When all who wait ask again, since a change was not followed to everybody whom it may concern.
    pub(super) sweep_at: Option<u32>,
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
    ) -> impl Iterator<Item = (&Terms, &JobSites)> + use<'_> {
        let lists = self.open.get(&zone).into_iter().flatten();
        lists.map(|(terms, sites)| (&**terms, sites))
    }

    /// Whether anything is left to be matched in this tick.
    pub(super) fn has_matching_to_do(&self) -> bool {
        self.allowance > 0 && !(self.asking.is_empty() && self.fresh.is_empty())
    }

    /// Changes a job, and lists it as it then is. One that comes on offer is matched.
    pub(super) fn amend<R>(
        &mut self,
        entity: Entity,
        (items, jobs): Sources,
        change: impl FnOnce(&mut Posting) -> R,
    ) -> Option<R> {
        let posting = self.postings.get_mut(&entity)?;
        let (was_at, result) = (posting.place, change(posting));
        let offer = jobs
            .job(entity)
            .and_then(|job| posting.offer(entity, job, items));
        if posting.place == was_at && offer.as_ref() == posting.listed.as_deref() {
            return Some(result);
        }
        let (key, before) = ((posting.id, entity), was_at.zip(posting.listed.take()));
        if let Some(((zone, area), terms)) = &before {
            unlist(self.open.entry(*zone).or_default(), terms, rim(*area), key);
            self.open_count -= 1;
        }
        if let Some(((zone, area), terms)) = posting.place.zip(offer) {
            let lists = self.open.entry(zone).or_default();
            let known = lists.get_key_value(&terms).map(|list| list.0.clone());
            let terms = posting
                .listed
                .insert(known.unwrap_or_else(|| Arc::new(terms)));
            let sites = lists.entry(terms.clone()).or_default();
            rim(area).for_each(|cell| sites.insert(cell, key));
            self.open_count += 1;
            if self.crews.may_serve(zone, area) {
                self.fresh.insert(Chore::Job(key.0, entity));
            }
        }
        before.inspect(|((zone, area), terms)| self.release(*zone, area.min, terms));
        Some(result)
    }

    /// Notes that items are no longer saved up for a job, if a less urgent one lacks them.
    pub(super) fn release(&mut self, zone: Entity, cell: Cell, terms: &Terms) {
        for &(kind, amount) in &terms.missing {
            let is_rival =
                |other: &Terms| other.urgency() < terms.urgency() && other.lacks(kind).is_some();
            if self.lists(zone).any(|list| is_rival(list.0)) {
                // No storage is better than this, so nobody is woken to haul.
                let (item, level) = (Some(kind), Some(i8::MAX));
                self.released.push(Gain {
                    zone,
                    cell,
                    shelf: None,
                    amount,
                    item,
                    level,
                });
            }
        }
    }

    pub(super) fn post(&mut self, entity: Entity, job: &Job, sources: Sources, posting: Posting) {
        match job.area() {
            Some((zone, area)) => area
                .cells()
                .for_each(|cell| self.sites.entry((zone, cell)).or_default().push(entity)),
            None => _ = self.roaming.insert((posting.id, entity)),
        }
        self.waiters
            .extend(posting.awaits.map(|awaited| (awaited, entity)));
        self.reminders.extend(reminders(entity, &posting));
        self.postings.insert(entity, Box::new(posting));
        self.amend(entity, sources, |_| ());
    }

    /// Changes a job's pause, what it awaits or its review.
    pub(super) fn reschedule(
        &mut self,
        entity: Entity,
        sources: Sources,
        change: impl FnOnce(&mut Posting),
    ) {
        let dates = |posting: &Posting| (reminders(entity, posting), posting.awaits);
        let changed = self.amend(entity, sources, |posting| {
            let before = dates(posting);
            change(posting);
            (before, dates(posting))
        });
        if let Some((before, after)) = changed {
            before
                .0
                .for_each(|reminder| _ = self.reminders.remove(&reminder));
            before
                .1
                .inspect(|&awaited| _ = self.waiters.remove(&(awaited, entity)));
            self.reminders.extend(after.0);
            self.waiters
                .extend(after.1.map(|awaited| (awaited, entity)));
        }
    }

    /// Its workers must have left.
    pub(super) fn withdraw(&mut self, entity: Entity, sources: Sources) -> Option<Posting> {
        self.reschedule(entity, sources, |posting| {
            (posting.paused_until, posting.awaits, posting.review_at) = (None, None, None);
            posting.is_frozen = true;
        });
        let posting = self.postings.remove(&entity)?;
        if !self.roaming.remove(&(posting.id, entity))
            && let Some((zone, area)) = posting.place
        {
            for cell in area.cells() {
                let mut others = self.sites.remove(&(zone, cell)).unwrap_or_default();
                others.retain(|other| *other != entity);
                self.sites
                    .extend((!others.is_empty()).then_some(((zone, cell), others)));
            }
        }
        self.fresh.remove(&Chore::Job(posting.id, entity));
        for waiter in self.waiters_of(entity) {
            self.reschedule(waiter, sources, |own| {
                (own.paused_until, own.awaits) = (None, None)
            });
        }
        if let Some(entry) = posting
            .forced_on
            .and_then(|worker| self.workers.get_mut(&worker))
        {
            entry.forced = None;
        }
        Some(*posting)
    }

    /// Whether one job awaits another, by way of any number.
    pub(super) fn awaits(&self, job: Entity, other: Entity) -> bool {
        let next = |job: &Entity| self.postings.get(job)?.awaits;
        let mut chain = std::iter::successors(next(&job), next).take(self.waiters.len());
        chain.any(|awaited| awaited == other)
    }

    fn waiters_of(&self, job: Entity) -> SmallVec<[Entity; 2]> {
        // The placeholder's place in the order is not promised, so both sides of it are read.
        let (middle, is_of_job) = ((job, Entity::PLACEHOLDER), |pair: &&(Entity, Entity)| {
            pair.0 == job
        });
        let before = self.waiters.range(..middle).rev().take_while(is_of_job);
        let after = self.waiters.range(middle..).take_while(is_of_job);
        before.chain(after).map(|pair| pair.1).collect()
    }

    pub(super) fn jobs_at(&self, zone: Entity, cell: Cell) -> &[Entity] {
        self.sites.get(&(zone, cell)).map_or(&[], |jobs| jobs)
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
    pub(super) fn unforce(&mut self, agent: Entity, sources: Sources) {
        if let Some(job) = self
            .workers
            .get_mut(&agent)
            .and_then(|entry| entry.forced.take())
        {
            self.amend(job, sources, |posting| posting.forced_on = None);
        }
    }
}

fn reminders(entity: Entity, posting: &Posting) -> impl Iterator<Item = (u32, Reminder)> + use<> {
    let pause = posting
        .paused_until
        .map(|until| (until, Reminder::PauseEnds(posting.id, entity)));
    let review = posting
        .review_at
        .map(|at| (at, Reminder::Review(posting.id, entity)));
    pause.into_iter().chain(review)
}
