//! Pairing workers and chores, the best pair first.

use super::{
    board::{BidStage, Chore, Ticket},
    crews::WaitingSpot,
    foreman::Foreman,
    offers::{Market, Offer},
};
use crate::nav::SiteSearcher;
use bevy_tasks::{ComputeTaskPool, TaskPool};
use std::{cmp::Reverse, collections::BinaryHeap};

/// So often in one round, one whose choice has been taken queues again with its next. After that it
/// takes its next at once, or a crowd in one place would cost its square.
const MOST_SECOND_CHOICES: u32 = 256;
/// Fewer are not worth waking another thread for.
const LEAST_SHARED: usize = 64;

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
        let (offers, mut ranked) = (self.best_offers(&suitors), BinaryHeap::new());
        let mut unmatched = Vec::new();
        for (suitor, offer) in suitors.into_iter().zip(offers) {
            match offer {
                Some(offer) => ranked.push(Reverse((offer, suitor))),
                None => unmatched.push(suitor),
            }
        }
        let mut second_choices = 0;
        while let Some(Reverse((mut offer, suitor))) = ranked.pop() {
            if !self.is_to_be_had(&offer) {
                let Some(next) = self.search(|market, searcher| suitor.best(market, searcher))
                else {
                    unmatched.push(suitor);
                    continue;
                };
                second_choices += 1;
                if second_choices <= MOST_SECOND_CHOICES {
                    ranked.push(Reverse((next, suitor)));
                    continue;
                }
                offer = next;
            }
            if !self.take(offer.ticket, offer.chore) {
                unmatched.push(suitor);
            } else if matches!(suitor, Suitor::Chore(_)) {
                // It may have room for more, or items left.
                ranked.extend(
                    self.search(|market, searcher| suitor.best(market, searcher))
                        .map(|next| Reverse((next, suitor))),
                );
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

    fn best_offers(&mut self, suitors: &[Suitor]) -> Vec<Option<Offer>> {
        let pool = ComputeTaskPool::get_or_init(TaskPool::default);
        let threads = pool.thread_num().clamp(1, suitors.len() / LEAST_SHARED + 1);
        let (mut searchers, mut offers) = (
            std::mem::take(&mut *self.searchers),
            vec![None; suitors.len()],
        );
        searchers.resize_with(searchers.len().max(threads), SiteSearcher::default);
        let (market, share) = (self.market(), suitors.len().div_ceil(threads).max(1));
        let find = |((suitors, offers), searcher): (
            (&[Suitor], &mut [Option<Offer>]),
            &mut SiteSearcher,
        )| {
            for (suitor, offer) in suitors.iter().zip(offers) {
                *offer = suitor.best(market, searcher);
            }
        };
        let mut shares = suitors
            .chunks(share)
            .zip(offers.chunks_mut(share))
            .zip(&mut searchers);
        match shares.next() {
            Some(own) if threads > 1 => drop(pool.scope(|scope| {
                let find = &find;
                shares.for_each(|share| scope.spawn(async move { find(share) }));
                find(own);
            })),
            own => own.into_iter().for_each(find),
        }
        *self.searchers = searchers;
        offers
    }

    fn is_to_be_had(&self, offer: &Offer) -> bool {
        let bid = self.board.bid(offer.ticket);
        bid.is_some_and(|bid| !matches!(bid.stage, BidStage::Busy(_))) && self.market().holds(offer)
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
