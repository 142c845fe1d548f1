//! Pairing workers and chores, the best pair first.

use super::{
    ItemKind, Stow,
    crews::WaitingSpot,
    dispatcher::{Dispatcher, Notice},
    errand::{Chore, Errand, Purpose},
    hold_ups::{is_plain, vet},
    offers::Offer,
    rematching::{spread_gains, sweep},
    stack::Lot,
    view::BoardView,
    worker::Ticket,
};
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashSet;
use bevy_throng_core::{
    brain::PerThread,
    nav::{Cell, SiteSearcher},
};
use std::{cmp::Reverse, collections::BinaryHeap};

/// So often in one round, one whose choice has been taken queues again with its next. After that it
/// takes its next at once, or a crowd in one place would cost its square.
const MOST_SECOND_CHOICES: u32 = 256;
/// So often in one round, one whose choice is held up looks again. After that it waits for the next round.
const MOST_HOLD_UPS: u32 = 64;
const SEEKERS_PER_JOB: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Seeker {
    Worker(Ticket),
    Chore(Chore),
}

impl Seeker {
    fn best(self, view: BoardView, searcher: &mut SiteSearcher) -> Option<Offer> {
        match self {
            Self::Worker(ticket) => view.best_for_worker(ticket, searcher),
            Self::Chore(chore) => view.best_for_chore(chore, searcher),
        }
    }
}

/// A seeker's best offer, and what it would come to.
struct Prospect {
    offer: Offer,
    errand: Errand,
    is_plain: bool,
}

impl Dispatcher<'_, '_> {
    /// Every possible pair has one of the seekers in it, so the best of their offers is the best of all.
    pub(super) fn match_up(&mut self, searchers: &mut PerThread<SiteSearcher>) {
        let seekers = self.draw_seekers().into_iter();
        let mut prospects = Vec::from_iter(seekers.map(|seeker| (seeker, None)));
        let (view, bodies) = (self.board_view(), &self.bodies);
        searchers.for_each(
            &mut prospects,
            SEEKERS_PER_JOB,
            |(seeker, prospect), searcher| {
                *prospect = seeker.best(view, searcher).and_then(|offer| {
                    let errand = view.plan_offer(&offer, searcher)?;
                    let is_plain = is_plain(view, bodies, offer.ticket.agent, &errand);
                    Some(Prospect {
                        offer,
                        errand,
                        is_plain,
                    })
                });
            },
        );
        // Pairing reads only a worker's failures, and being aimed, deferred or called off is none.
        self.batched(|this| this.pair(prospects));
        spread_gains(self);
    }

    fn pair(&mut self, mut prospects: Vec<(Seeker, Option<Prospect>)>) {
        let mut ranked = BinaryHeap::new();
        let mut unmatched = Vec::new();
        for (place, &(seeker, ref prospect)) in prospects.iter().enumerate() {
            match prospect {
                Some(own) => ranked.push(Reverse((own.offer, seeker, place))),
                None => unmatched.push(seeker),
            }
        }
        let (mut second_choices, mut hold_ups) = (0, 0);
        // The stockpiles, by corner, in which a kind has been given a cell that others did not know of.
        let mut begun = HashSet::new();
        while let Some(Reverse((mut offer, seeker, place))) = ranked.pop() {
            let is_free = self.board.is_unanswered(offer.ticket);
            // Items and room only dwindle meanwhile, so what is still there is still the nearest.
            let prospect = prospects[place].1.take().filter(|Prospect { errand, .. }| {
                is_free
                    && self.is_possible(errand)
                    && self.begins(errand).is_none_or(|own| !begun.contains(&own))
            });
            let is_plain =
                self.board.barriers.is_empty() && prospect.as_ref().is_some_and(|own| own.is_plain);
            let mut errand = prospect.map(|own| own.errand);
            if errand.is_none() && !(is_free && self.board_view().holds(&offer)) {
                let Some(next) = self.search(|view, searcher| seeker.best(view, searcher)) else {
                    unmatched.push(seeker);
                    continue;
                };
                second_choices += 1;
                if second_choices <= MOST_SECOND_CHOICES {
                    ranked.push(Reverse((next, seeker, place)));
                    continue;
                }
                offer = next;
            }
            errand =
                errand.or_else(|| self.search(|view, searcher| view.plan_offer(&offer, searcher)));
            let Some(errand) = errand else {
                unmatched.push(seeker);
                continue;
            };
            if !is_plain && vet(self, offer.ticket.agent, &errand) {
                hold_ups += 1;
                match seeker {
                    _ if hold_ups <= MOST_HOLD_UPS => {
                        match self.search(|view, searcher| seeker.best(view, searcher)) {
                            Some(next) => ranked.push(Reverse((next, seeker, place))),
                            None => unmatched.push(seeker),
                        }
                    }
                    Seeker::Worker(ticket) => self.board.ask_again(ticket),
                    Seeker::Chore(chore) => _ = self.board.fresh.insert(chore),
                }
                continue;
            }
            begun.extend(self.begins(&errand));
            self.assign(offer.ticket, errand);
            if matches!(seeker, Seeker::Chore(_)) {
                // It may have room for more, or items left.
                let next = self.search(|view, searcher| seeker.best(view, searcher));
                ranked.extend(next.map(|next| Reverse((next, seeker, place))));
            }
        }
        for seeker in unmatched {
            if let Seeker::Worker(ticket) = seeker {
                self.let_wait(ticket);
            }
        }
    }

    fn draw_seekers(&mut self) -> Vec<Seeker> {
        let board = &mut *self.board;
        // Whichever side is the shorter does the looking.
        if board.fresh.len() > board.crews.agents.len() {
            board.fresh.clear();
            sweep(board);
        }
        let chores =
            std::iter::from_fn(|| board.fresh.pop_first()).take(board.allowance.div_ceil(2));
        let mut seekers: Vec<_> = chores.map(Seeker::Chore).collect();
        board.allowance -= seekers.len();
        let asking = std::iter::from_fn(|| board.asking.pop_first()).take(board.allowance);
        let asking: Vec<_> = asking.collect();
        board.allowance -= asking.len();
        self.actors
            .prefetch(asking.iter().map(|ticket| ticket.agent), []);
        seekers.extend(
            asking
                .into_iter()
                .filter(|&ticket| !self.serve_outright(ticket))
                .map(Seeker::Worker),
        );
        self.counters.add("job_searches", seekers.len() as u64);
        seekers
    }

    /// The stockpile in which an errand would give an empty cell to a kind.
    fn begins(&self, errand: &Errand) -> Option<(Entity, Cell, ItemKind)> {
        let Purpose::Store(Lot {
            stow: stow @ Stow::Cell(zone, _),
            goods,
            ..
        }) = errand.purpose
        else {
            return None;
        };
        let storage = self
            .items
            .at(stow)
            .is_empty()
            .then(|| self.items.shelves.storage(stow))??;
        Some((zone, storage.area.min, goods.kind))
    }

    fn is_possible(&self, errand: &Errand) -> bool {
        errand
            .lots
            .iter()
            .all(|lot| self.items.free(lot.stow, lot.goods) >= lot.amount)
            && match errand.purpose {
                Purpose::Job(job) => {
                    let terms = self
                        .board
                        .postings
                        .get(&job)
                        .and_then(|own| own.listed.as_deref());
                    let brought = |kind| {
                        errand
                            .lots
                            .iter()
                            .filter(|lot| lot.goods.kind == kind)
                            .map(|lot| lot.amount)
                            .sum::<u32>()
                    };
                    terms.is_some_and(|terms| {
                        terms
                            .missing
                            .iter()
                            .all(|&(kind, amount)| brought(kind) == amount)
                    })
                }
                Purpose::Store(room) => self.items.room(room.stow, room.goods.kind) >= room.amount,
                Purpose::Consume(_) => true,
            }
    }

    /// One that is frozen or in no zone stays as it is, and asks again when that changes.
    fn let_wait(&mut self, ticket: Ticket) {
        let (Ok((worker, position, motion, faction)), Some(request)) = (
            self.world.staff.get(ticket.agent),
            self.board.request(ticket),
        ) else {
            return;
        };
        let (handle, worker) = (request.handle, worker.clone());
        self.board.start_waiting(
            ticket,
            WaitingSpot {
                zone: position.zone(),
                cell: position.cell(),
                class: motion.class(),
                faction: worker.faction(faction),
                worker,
            },
        );
        self.tell(ticket.agent, handle, Notice::Deferred);
    }
}
