//! Giving a worker an errand, with all that it needs reserved, and taking it back.

use super::{
    Items, Stow,
    areas::rim,
    board::{Board, Request, RequestStage, Want},
    dispatcher::{Dispatcher, Notice},
    errand::{Errand, Purpose, Stop},
    hold_ups,
    job::{JobSite, JobSource},
    reach::has_portals,
    view::{Applicant, BoardView},
    worker::Ticket,
};
use bevy_ecs::prelude::*;
use bevy_throng_core::{
    action::{Failure, Outcome, Target},
    nav::{Area, Cell, SiteSearcher},
};

/// How often an errand that needs no matching is planned, if each turns out to be held up.
const MOST_TRIES: usize = 4;

impl Applicant<'_> {
    /// The nearest cell of a site that it can get to, if there is one.
    pub(super) fn nearest_of(&self, (zone, site): (Entity, Area)) -> Cell {
        let rank = |&cell: &Cell| {
            let reach = self
                .reach_to(zone, cell)
                .filter(|reach| self.may_use(reach, cell));
            reach.map_or((u64::MAX, 0), |reach| {
                (reach.cost, reach.entry.squared_distance(cell))
            })
        };
        rim(site).min_by_key(rank).unwrap_or(site.min)
    }
}

impl BoardView<'_, '_, '_> {
    fn plan_forced(
        &self,
        agent: Entity,
        entity: Entity,
        searcher: &mut SiteSearcher,
    ) -> Option<Errand> {
        let (own, (posting, job)) = (self.worker_bounded(agent, false)?, self.posted(entity)?);
        let place = posting
            .place
            .filter(|_| !posting.is_frozen && posting.paused_until.is_none())?;
        let can = own.obstacle(place).is_none()
            && posting.has_room(job, &posting.terms(entity, job, self.items));
        can.then(|| self.plan_job(&own, entity, searcher))?
    }

    fn plan_outright(
        &self,
        agent: Entity,
        want: Want,
        searcher: &mut SiteSearcher,
    ) -> Option<Errand> {
        let own = self.worker(agent)?;
        match want {
            Want::Items {
                kind,
                amount,
                ticks,
            } => {
                let lots = (self.shortfall(&own, kind, amount) == 0)
                    .then(|| self.gather(&own, &[(kind, amount)], searcher));
                Some(Errand::new(Purpose::Consume(ticks), lots??, u32::MAX))
            }
            Want::Job(Some(_)) => None,
            Want::Job(None) => {
                let forced = own
                    .entry?
                    .forced
                    .and_then(|job| self.plan_forced(agent, job, searcher));
                forced.or_else(|| self.plan_unloading(&own, searcher))
            }
        }
    }

    /// Where a stop of an errand is. That of a job at an agent is where the board last saw that.
    pub(super) fn site(&self, errand: &Errand, stop: Stop) -> Option<(Entity, Area)> {
        let stow = match (stop, errand.purpose) {
            (Stop::Fetch(lot), _) => errand.lots[lot].stow,
            (Stop::Destination, Purpose::Store(room)) => room.stow,
            (Stop::Destination, Purpose::Job(job)) => return self.board.postings.get(&job)?.place,
            (Stop::Destination, Purpose::Consume(_)) => return None,
        };
        let (zone, cell, _) = self.items.shelves.locate(stow)?;
        Some((zone, Area::around(cell, 0)))
    }
}

impl Dispatcher<'_, '_> {
    /// Answers a request that needs no matching: for items, for a forced job, or with a load in hand.
    pub(super) fn serve_outright(&mut self, ticket: Ticket) -> bool {
        let Some(entry) = self.board.workers.get(&ticket.agent) else {
            return true;
        };
        let Some(&Request { want, .. }) = entry.request(ticket.number) else {
            return true;
        };
        if matches!(want, Want::Job(_))
            && entry.forced.is_none()
            && !self.items.laden.contains(&ticket.agent)
        {
            return false;
        }
        let errand = (0..MOST_TRIES).find_map(|_| {
            let errand =
                self.search(|view, searcher| view.plan_outright(ticket.agent, want, searcher));
            let is_held_up = errand
                .as_ref()
                .is_some_and(|errand| hold_ups::vet(self, ticket.agent, errand));
            (!is_held_up).then_some(errand)
        });
        if want == Want::Job(None) {
            self.unforce(ticket.agent);
        }
        match (errand.flatten(), want) {
            (Some(errand), _) => self.assign(ticket, errand),
            (None, Want::Items { .. }) => self.close_request(
                ticket,
                Err(Failure::game("no such items are free and in reach")),
            ),
            (None, Want::Job(_)) => return false,
        }
        true
    }

    pub(super) fn assign(&mut self, ticket: Ticket, mut errand: Errand) {
        self.board.reset_request(ticket);
        errand.failures = self.failures_in_a_row(ticket.agent);
        bind(
            &mut self.board,
            (&mut self.items, &self.world.jobs),
            ticket,
            errand,
        );
        self.aim(ticket);
    }

    /// Where the next stop is now, and the agent if it is at one.
    pub(super) fn next_stop(&self, ticket: Ticket) -> Option<((Entity, Area), Option<Entity>)> {
        let errand = self.board.errand(ticket)?;
        let of = |agent| {
            self.positions
                .get(agent)
                .ok()
                .map(|at| (at.zone(), Area::around(at.cell(), 0)))
        };
        match (errand.stop(), errand.purpose) {
            (Stop::Destination, Purpose::Consume(_)) => Some((of(ticket.agent)?, None)),
            (Stop::Destination, Purpose::Job(job)) => match self.world.jobs.job(job)?.site {
                JobSite::Cells(zone, area) => Some(((zone, area), None)),
                JobSite::Agent(agent) => Some((of(agent)?, Some(agent))),
            },
            (stop, _) => Some((self.board_view().site(errand, stop)?, None)),
        }
    }

    /// What a request's action is to be aimed at.
    pub(super) fn target(&self, ticket: Ticket) -> Option<Target> {
        let (place @ (zone, site), agent) = self.next_stop(ticket)?;
        let (view, at) = (self.board_view(), self.positions.get(ticket.agent).ok()?);
        let has_choice =
            site.min != site.max || self.world.zones.grid(at.zone()).is_some_and(has_portals);
        let own = (has_choice && agent.is_none())
            .then(|| view.worker_bounded(ticket.agent, false))
            .flatten();
        let cell = own.as_ref().map_or(site.min, |own| own.nearest_of(place));
        let is_near = zone == at.zone() && own.is_none_or(|own| own.reaches[0].query.reaches(cell));
        Some(match agent {
            Some(agent) => Target::Agent(agent),
            None if is_near => Target::Cell(cell),
            None => Target::InZone(zone, cell),
        })
    }

    pub(super) fn aim(&mut self, ticket: Ticket) {
        let handle = self.board.request(ticket).map(|request| request.handle);
        match handle.zip(self.target(ticket)) {
            Some((handle, target)) => self.tell(ticket.agent, handle, Notice::Ready(target)),
            None => self.call_off(ticket),
        }
    }

    /// Ends a request's action, and frees all that it has.
    pub(super) fn close_request(&mut self, ticket: Ticket, outcome: Outcome) {
        let errand = self.board.reset_request(ticket);
        let Some(entry) = self.board.workers.get_mut(&ticket.agent) else {
            return;
        };
        if let Some(place) = entry
            .requests
            .iter()
            .position(|request| request.number == ticket.number)
        {
            let handle = entry.requests.remove(place).handle;
            self.end(handle, outcome);
        }
        let Some(errand) = errand else { return };
        if let Some(work) = errand.work {
            self.end(work, Err(Failure::Cancelled));
        }
        if errand.exits > 0 {
            self.actors
                .with(ticket.agent, |actor| actor.cancel(|_| true));
        }
        let dropper = (!errand.lots.is_empty())
            .then(|| self.world.staff.get(ticket.agent).ok())
            .flatten();
        let ground = dropper
            .filter(|(worker, ..)| !worker.keeps_load)
            .map(|(_, at, ..)| Stow::Cell(at.zone(), at.cell()));
        for lot in errand.lots {
            let ground = ground.filter(|_| lot.is_in_hand());
            let amount = ground.map_or(0, |_| lot.amount);
            let dropped = self.items.take_reserved(lot, ticket, amount);
            ground.inspect(|&ground| self.items.put_down(ground, lot.goods, dropped, None));
        }
        match errand.purpose {
            Purpose::Job(job) => self.amend(job, |posting| {
                posting.workers.retain(|other| *other != ticket)
            }),
            Purpose::Store(room) => {
                self.items
                    .put_down(room.stow, room.goods, 0, Some((room.amount, ticket)))
            }
            Purpose::Consume(_) => {}
        }
    }

    /// It is no fault of the worker's, so its mind plans again at once.
    pub(super) fn call_off(&mut self, ticket: Ticket) {
        self.close_request(ticket, Err(Failure::Cancelled));
    }

    pub(super) fn call_off_users(&mut self, stow: Stow) {
        self.items
            .users(stow)
            .into_iter()
            .for_each(|ticket| self.call_off(ticket));
    }

    pub(super) fn call_off_workers(&mut self, job: Entity) {
        let workers = self.board.postings.get(&job).map(|own| own.workers.clone());
        workers
            .into_iter()
            .flatten()
            .for_each(|ticket| self.call_off(ticket));
    }
}

/// Reserves what an errand needs, and gives it to a request that is neither listed nor waiting.
pub(super) fn bind(
    board: &mut Board,
    (items, jobs): (&mut Items, &dyn JobSource),
    ticket: Ticket,
    errand: Errand,
) {
    for &lot in &errand.lots {
        items.reserve(lot, ticket);
    }
    match errand.purpose {
        Purpose::Job(job) => {
            _ = board.amend(job, (items, jobs), |posting| posting.workers.push(ticket))
        }
        Purpose::Store(room) => items.keep_room(room, ticket),
        Purpose::Consume(_) => {}
    }
    if let Some(request) = board.request_mut(ticket) {
        request.stage = RequestStage::Busy(errand);
    }
}
