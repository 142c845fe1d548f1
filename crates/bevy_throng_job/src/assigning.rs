//! Giving a worker an errand, with all that it needs reserved, and taking it back.

use super::{
    ItemKind, Items, Stow,
    board::{Backoff, Board, Reminder, Request, RequestStage, Want},
    dispatcher::{Dispatcher, Notice},
    errand::{Chore, Errand, Purpose, Stop},
    job::JobSite,
    names::tag,
    offers::{Applicant, BoardView, Offer},
    shelves::{Level, stow},
    stack::Lot,
    worker::Ticket,
};
use bevy_ecs::prelude::*;
use bevy_throng_core::{
    action::{Failure, Outcome, Target},
    nav::{Cell, SiteSearcher},
};
use smallvec::SmallVec;

/// The first pause after a failure, which doubles with each further one.
const BACKOFF_MILLIS: u32 = 10_000;
const MOST_DOUBLINGS: u8 = 6;
const MOST_BACKOFFS: usize = 16;

type Lots = SmallVec<[Lot; 1]>;

impl BoardView<'_, '_, '_> {
    /// What it has in hand, and then the nearest stack to each before it. `None` if that is not enough.
    fn gather(
        &self,
        own: &Applicant,
        needs: &[(ItemKind, u32)],
        searcher: &mut SiteSearcher,
    ) -> Option<Lots> {
        let (mut lots, mut query) = (Lots::new(), own.reach);
        for &(kind, mut short) in needs {
            let mut from = Stow::Carried(own.agent);
            loop {
                let amount = short.min(self.items.free(from, kind));
                lots.extend((amount > 0).then_some(Lot {
                    stow: from,
                    kind,
                    amount,
                }));
                short -= amount;
                if short == 0 {
                    break;
                }
                let is_new = |cell, shelf| {
                    lots.iter()
                        .all(|lot| (lot.stow, lot.kind) != (stow(own.zone, cell, shelf), kind))
                };
                let found = self
                    .supplies(own.zone, kind)
                    .filter_map(|sites| searcher.nearest(sites, query, is_new))
                    .min()?;
                (from, query) = (
                    stow(own.zone, found.cell, found.key),
                    query.near(found.cell),
                );
            }
        }
        Some(lots)
    }

    /// Room for up to so many in the best storage above a level, the nearest to a cell.
    fn find_room(
        &self,
        own: &Applicant,
        lot: Lot,
        (near, above): (Cell, Level),
        searcher: &mut SiteSearcher,
    ) -> Option<Lot> {
        let query = own.reach.near(near).tagged(tag(lot.kind.name(), 0));
        let takes = |cell, shelf| self.takes(own, lot.kind, cell, shelf);
        let found = self
            .rooms(own.zone, above)
            .find_map(|rooms| searcher.nearest(rooms, query, takes))?;
        let stow = stow(own.zone, found.cell, found.key);
        Some(Lot {
            stow,
            amount: lot.amount.min(self.items.room(stow, lot.kind)),
            ..lot
        })
    }

    fn plan(&self, own: &Applicant, chore: Chore, searcher: &mut SiteSearcher) -> Option<Errand> {
        let carries = own.worker.carries.max(1);
        let (purpose, lots) = match chore {
            Chore::Job(_, job) => {
                let missing = self.board.postings.get(&job)?.missing(job, self.items);
                (Purpose::Job(job), self.gather(own, &missing, searcher)?)
            }
            Chore::Haul((_, zone), cell, shelf, kind) => {
                let stow = stow(zone, cell, shelf);
                let lot = Lot {
                    stow,
                    kind,
                    amount: self.items.free(stow, kind).min(carries),
                };
                let room = self.find_room(
                    own,
                    lot,
                    (cell, self.items.shelves.level(stow, kind)),
                    searcher,
                )?;
                (Purpose::Store(room), [Lot { stow, ..room }].into())
            }
        };
        Some(Errand::new(purpose, Some(chore), lots, carries))
    }

    pub(super) fn plan_offer(&self, offer: &Offer, searcher: &mut SiteSearcher) -> Option<Errand> {
        self.plan(&self.worker(offer.ticket.agent)?, offer.chore, searcher)
    }

    fn plan_forced(
        &self,
        own: Applicant,
        job: Entity,
        searcher: &mut SiteSearcher,
    ) -> Option<Errand> {
        let (own, posting) = (own.unbounded(), self.board.postings.get(&job)?);
        let (zone, cell) = posting
            .place
            .filter(|_| !posting.is_frozen && posting.paused_until.is_none())?;
        let can = zone == own.zone
            && own.reach.reaches(cell)
            && posting.has_room(&posting.missing(job, self.items));
        can.then(|| self.plan(&own, Chore::Job(posting.id, job), searcher))?
    }

    /// Storing what it has been left with.
    fn plan_unloading(&self, own: &Applicant, searcher: &mut SiteSearcher) -> Option<Errand> {
        let stow = Stow::Carried(own.agent);
        let mut lots = self.items.at(stow).iter().map(|stack| Lot {
            stow,
            kind: stack.kind,
            amount: stack.free(),
        });
        let room = lots.find_map(|lot| {
            self.find_room(
                own,
                Some(lot).filter(|lot| lot.amount > 0)?,
                (own.cell, None),
                searcher,
            )
        })?;
        Some(Errand::new(
            Purpose::Store(room),
            None,
            [Lot { stow, ..room }].into(),
            u32::MAX,
        ))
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
        let forced = entry.forced;
        let has_load = !self.items.at(Stow::Carried(ticket.agent)).is_empty();
        if matches!(want, Want::Job(_)) && forced.is_none() && !has_load {
            return false;
        }
        let errand = self.search(|view, searcher| {
            let own = view.worker(ticket.agent)?;
            match want {
                Want::Items {
                    kind,
                    amount,
                    ticks,
                } => {
                    let lots = (view.shortfall(&own, kind, amount) == 0)
                        .then(|| view.gather(&own, &[(kind, amount)], searcher));
                    Some(Errand::new(Purpose::Consume(ticks), None, lots??, u32::MAX))
                }
                Want::Job(Some(_)) => None,
                Want::Job(None) => {
                    let forced = forced.and_then(|job| view.plan_forced(own, job, searcher));
                    forced.or_else(|| view.plan_unloading(&own, searcher))
                }
            }
        });
        if want == Want::Job(None) {
            self.board.unforce(ticket.agent, &self.items);
        }
        match (errand, want) {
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
        bind(&mut self.board, &mut self.items, ticket, errand);
        self.aim(ticket);
    }

    /// Where the next stop is, with its zone.
    pub(super) fn target(&self, ticket: Ticket) -> Option<(Entity, Cell, Target)> {
        let errand = self.board.errand(ticket)?;
        let of = |agent| {
            self.positions
                .get(agent)
                .ok()
                .map(|at| (at.zone(), at.cell()))
        };
        let locate = |stow| {
            self.items
                .shelves
                .locate(stow)
                .map(|(zone, cell, _)| (zone, cell))
        };
        let (zone, cell) = match (errand.stop(), errand.purpose) {
            (Stop::WayOut(cell), _) => (of(ticket.agent)?.0, cell),
            (Stop::Fetch(lot), _) => locate(errand.lots[lot].stow)?,
            (Stop::Destination, Purpose::Store(room)) => locate(room.stow)?,
            (Stop::Destination, Purpose::Consume(_)) => of(ticket.agent)?,
            (Stop::Destination, Purpose::Job(job)) => match self.board.postings.get(&job)?.job.site
            {
                JobSite::Cell(zone, cell) => (zone, cell),
                JobSite::Agent(agent) => {
                    return of(agent).map(|(zone, cell)| (zone, cell, Target::Agent(agent)));
                }
            },
        };
        Some((zone, cell, Target::Cell(cell)))
    }

    pub(super) fn aim(&mut self, ticket: Ticket) {
        let handle = self.board.request(ticket).map(|request| request.handle);
        match handle.zip(self.target(ticket)) {
            Some((handle, (.., target))) => self.tell(ticket.agent, handle, Notice::Ready(target)),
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
        let dropper = (!errand.lots.is_empty())
            .then(|| self.staff.get(ticket.agent).ok())
            .flatten();
        let ground = dropper
            .filter(|(worker, ..)| !worker.keeps_load)
            .map(|(_, at, ..)| Stow::Cell(at.zone(), at.cell()));
        for lot in errand.lots {
            let ground = ground.filter(|_| lot.is_in_hand());
            let amount = ground.map_or(0, |_| lot.amount);
            let dropped = self.items.take_reserved(lot, ticket, amount);
            ground.inspect(|&ground| self.items.put_down(ground, lot.kind, dropped, None));
        }
        match errand.purpose {
            Purpose::Job(job) => {
                _ = self.board.amend(job, &self.items, |posting| {
                    posting.workers.retain(|other| *other != ticket)
                })
            }
            Purpose::Store(room) => {
                self.items
                    .put_down(room.stow, room.kind, 0, Some((room.amount, ticket)))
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

    pub(super) fn back_off(&mut self, Ticket { id, agent, .. }: Ticket, chore: Chore) {
        let board = &mut *self.board;
        let Some(entry) = board.workers.get_mut(&agent) else {
            return;
        };
        let earlier = entry
            .backoffs
            .iter()
            .position(|backoff| backoff.chore == chore)
            .map(|place| entry.backoffs.remove(place));
        let strikes = earlier.map_or(0, |earlier| {
            earlier.strikes.saturating_add(1).min(MOST_DOUBLINGS)
        });
        let until = self
            .clock
            .tick()
            .saturating_add(self.clock.ticks_in_millis(BACKOFF_MILLIS << strikes));
        let forgotten = (entry.backoffs.len() >= MOST_BACKOFFS).then(|| entry.backoffs.remove(0));
        entry.backoffs.push(Backoff {
            chore,
            until,
            strikes,
        });
        for old in earlier.into_iter().chain(forgotten).filter(|old| {
            entry
                .backoffs
                .iter()
                .all(|backoff| backoff.until != old.until)
        }) {
            board
                .reminders
                .remove(&(old.until, Reminder::BackoffEnds(id, agent)));
        }
        board
            .reminders
            .insert((until, Reminder::BackoffEnds(id, agent)));
        self.counters.add("jobs_failed", 1);
    }
}

/// Reserves what an errand needs, and gives it to a request that is neither listed nor waiting.
pub(super) fn bind(board: &mut Board, items: &mut Items, ticket: Ticket, errand: Errand) {
    for &lot in &errand.lots {
        items.reserve(lot, ticket);
    }
    match errand.purpose {
        Purpose::Job(job) => _ = board.amend(job, items, |posting| posting.workers.push(ticket)),
        Purpose::Store(room) => items.keep_room(room, ticket),
        Purpose::Consume(_) => {}
    }
    if let Some(request) = board.request_mut(ticket) {
        request.stage = RequestStage::Busy(errand);
    }
}
