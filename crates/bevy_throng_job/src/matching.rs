//! Pairing workers and chores, the best pair first.

use super::{
    board::{BidStage, Chore, Ticket},
    crews::WaitingSpot,
    errand::{Errand, Purpose},
    foreman::Foreman,
    offers::{Market, Offer},
};
use bevy_tasks::{ComputeTaskPool, TaskPool};
use bevy_throng_core::nav::SiteSearcher;
use std::{cmp::Reverse, collections::BinaryHeap, sync::Mutex};

/// So often in one round, one whose choice has been taken queues again with its next. After that it
/// takes its next at once, or a crowd in one place would cost its square.
const MOST_SECOND_CHOICES: u32 = 256;
/// Fewer are not worth waking another thread for.
const LEAST_SHARED: usize = 32;
const SHARE: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Suitor {
    Worker(Ticket),
    Chore(Chore),
}

impl Suitor {
    fn best(self, market: Market, searcher: &mut SiteSearcher) -> Option<Offer> {
        match self {
            Self::Worker(ticket) => market.best_for_worker(ticket, searcher),
            Self::Chore(chore) => market.best_for_chore(chore, searcher),
        }
    }
}

impl Foreman<'_, '_> {
    /// Every possible pair has one of the suitors in it, so the best of their offers is the best of all.
    pub(super) fn match_up(&mut self) {
        let suitors = self.draw_suitors();
        let (mut prospects, mut ranked) = (self.prospects(&suitors), BinaryHeap::new());
        let mut unmatched = Vec::new();
        for (place, (suitor, prospect)) in suitors.into_iter().zip(&prospects).enumerate() {
            match prospect {
                Some((offer, _)) => ranked.push(Reverse((*offer, suitor, place))),
                None => unmatched.push(suitor),
            }
        }
        self.warm_errands(
            prospects
                .iter()
                .flatten()
                .map(|(offer, errand)| (offer.ticket.agent, errand)),
        );
        let mut second_choices = 0;
        while let Some(Reverse((mut offer, suitor, place))) = ranked.pop() {
            let is_free = self
                .board
                .bid(offer.ticket)
                .is_some_and(|bid| !matches!(bid.stage, BidStage::Busy(_)));
            // Items and room only dwindle meanwhile, so what is still there is still the nearest.
            let mut errand = prospects[place]
                .take()
                .map(|own| own.1)
                .filter(|errand| is_free && self.is_possible(errand));
            if errand.is_none() && !(is_free && self.market().holds(&offer)) {
                let Some(next) = self.search(|market, searcher| suitor.best(market, searcher))
                else {
                    unmatched.push(suitor);
                    continue;
                };
                second_choices += 1;
                if second_choices <= MOST_SECOND_CHOICES {
                    ranked.push(Reverse((next, suitor, place)));
                    continue;
                }
                offer = next;
            }
            errand = errand
                .or_else(|| self.search(|market, searcher| market.plan_offer(&offer, searcher)));
            let Some(errand) = errand else {
                unmatched.push(suitor);
                continue;
            };
            self.assign(offer.ticket, errand);
            if matches!(suitor, Suitor::Chore(_)) {
                // It may have room for more, or items left.
                let next = self.search(|market, searcher| suitor.best(market, searcher));
                ranked.extend(next.map(|next| Reverse((next, suitor, place))));
            }
        }
        for suitor in unmatched {
            if let Suitor::Worker(ticket) = suitor {
                self.let_wait(ticket);
            }
        }
        self.spread_gains();
    }

    fn draw_suitors(&mut self) -> Vec<Suitor> {
        let board = &mut *self.board;
        // Whichever side is the shorter does the looking.
        if board.fresh.len() > board.crews.agents.len() {
            board.fresh.clear();
            for agent in Vec::from_iter(board.crews.agents.keys().copied()) {
                board.rouse_worker(agent);
            }
        }
        let chores =
            std::iter::from_fn(|| board.fresh.pop_first()).take(board.allowance.div_ceil(2));
        let mut suitors: Vec<_> = chores.map(Suitor::Chore).collect();
        board.allowance -= suitors.len();
        let asking = std::iter::from_fn(|| board.asking.pop_first()).take(board.allowance);
        let asking: Vec<_> = asking.collect();
        board.allowance -= asking.len();
        self.actors
            .prefetch(asking.iter().map(|ticket| ticket.agent), []);
        suitors.extend(
            asking
                .into_iter()
                .filter(|&ticket| !self.serve_outright(ticket))
                .map(Suitor::Worker),
        );
        self.counters.add("job_searches", suitors.len() as u64);
        suitors
    }

    /// The best offer for each, with the errand that it would be.
    fn prospects(&mut self, suitors: &[Suitor]) -> Vec<Option<(Offer, Errand)>> {
        let pool = ComputeTaskPool::get_or_init(TaskPool::default);
        let threads = pool.thread_num().clamp(1, suitors.len() / LEAST_SHARED + 1);
        let mut prospects: Vec<_> = suitors.iter().map(|_| None).collect();
        let mut searchers = std::mem::take(&mut *self.searchers);
        searchers.resize_with(searchers.len().max(threads), SiteSearcher::default);
        let (market, shares) = (
            self.market(),
            Mutex::new(suitors.chunks(SHARE).zip(prospects.chunks_mut(SHARE))),
        );
        let find = |searcher: &mut SiteSearcher| {
            for (suitors, prospects) in std::iter::from_fn(|| shares.lock().ok()?.next()) {
                for (suitor, prospect) in suitors.iter().zip(prospects) {
                    let offer = suitor.best(market, searcher);
                    *prospect =
                        offer.and_then(|offer| Some((offer, market.plan_offer(&offer, searcher)?)));
                }
            }
        };
        match &mut searchers[..threads] {
            [own] => find(own),
            all => drop(pool.scope(|scope| {
                let (find, (own, others)) = (&find, all.split_at_mut(1));
                others
                    .iter_mut()
                    .for_each(|searcher| scope.spawn(async move { find(searcher) }));
                own.iter_mut().for_each(find);
            })),
        }
        *self.searchers = searchers;
        prospects
    }

    fn is_possible(&self, errand: &Errand) -> bool {
        errand
            .lots
            .iter()
            .all(|lot| self.items.free(lot.stow, lot.kind) >= lot.amount)
            && match errand.purpose {
                Purpose::Job(job) => self
                    .board
                    .postings
                    .get(&job)
                    .is_some_and(|posting| posting.listed.is_some()),
                Purpose::Store(room) => self.items.room(room.stow, room.kind) >= room.amount,
                Purpose::Consume(_) => true,
            }
    }

    /// One that is frozen or in no zone stays as it is, and asks again when that changes.
    fn let_wait(&mut self, ticket: Ticket) {
        let (Ok((worker, position, motion, _)), Some(bid)) =
            (self.staff.get(ticket.agent), self.board.bid(ticket))
        else {
            return;
        };
        let (handle, worker) = (bid.handle, worker.clone());
        self.board.seat(
            ticket,
            WaitingSpot {
                zone: position.zone(),
                cell: position.cell(),
                class: motion.class(),
                worker,
            },
        );
        self.actors.with(ticket.agent, |actor| actor.defer(handle));
    }
}
