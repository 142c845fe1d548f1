//! Finding the items that a job lacks.

use super::{
    Hindrance, ItemKind, Stow,
    offers::break_if,
    posting::Terms,
    reach::Reach,
    shelves::stow,
    stack::{Lot, is_open_to},
    view::{Applicant, BoardView},
};
use bevy_ecs::prelude::*;
use bevy_throng_core::nav::{Cell, SiteQuery, SiteSearcher};
use smallvec::SmallVec;

/// Items are saved up for no more than so many of the nearest jobs of one list.
const MOST_SAVED_FOR: usize = 32;

pub(super) type Lots = SmallVec<[Lot; 1]>;

impl<'a> Applicant<'a> {
    /// Each reach, with the cost of getting there from a site and a query that measures from there on.
    pub(super) fn seen_from(
        &self,
        (zone, cell): (Entity, Cell),
    ) -> impl Iterator<Item = (u64, &Reach<'a>, SiteQuery<'a>)> {
        let start = (self.reaches.len() > 1)
            .then(|| self.reach_to(zone, cell))
            .flatten();
        let start = start.unwrap_or(&self.reaches[0]);
        self.reaches
            .iter()
            .map(move |reach| match std::ptr::eq(reach, start) {
                true => (0, reach, reach.query.near(cell)),
                false => (start.cost + reach.cost, reach, reach.query),
            })
    }
}

impl BoardView<'_, '_, '_> {
    /// The first kind of which it cannot get enough for a job.
    pub(super) fn lack(&self, own: &Applicant, terms: &Terms) -> Option<Hindrance> {
        let short = terms.missing.iter().find_map(|&(kind, amount)| {
            let short = self.shortfall(own, kind, amount);
            (short > 0).then_some(Hindrance::Items(kind, short))
        });
        short.or_else(|| {
            terms.missing.iter().find_map(|&(kind, amount)| {
                let kept = self.saved_up(own, kind, terms);
                let is_short =
                    kept > 0 && self.shortfall(own, kind, amount.saturating_add(kept)) > 0;
                is_short.then_some(Hindrance::Kept(kind))
            })
        })
    }

    /// How many of a kind the more urgent jobs in its reach are waiting for.
    fn saved_up(&self, own: &Applicant, kind: ItemKind, rival: &Terms) -> u32 {
        let mut kept = 0_u32;
        for reach in &own.reaches {
            for (terms, sites) in self.board.lists(reach.zone) {
                let has_claim =
                    terms.urgency() > rival.urgency() && is_open_to(terms.faction, own.faction);
                let Some(amount) = terms.lacks(kind).filter(|_| has_claim) else {
                    continue;
                };
                let mut seen = SmallVec::<[Entity; MOST_SAVED_FOR]>::new();
                sites.in_reach(reach.query, |cell, (_, job)| {
                    if !seen.contains(&job) {
                        seen.push(job);
                        let saves = self
                            .board
                            .postings
                            .get(&job)
                            .is_some_and(|own| !own.saving.is_yielding);
                        kept = kept
                            .saturating_add(amount * u32::from(saves && own.may_use(reach, cell)));
                    }
                    break_if(seen.len() == MOST_SAVED_FOR)
                });
            }
        }
        kept
    }

    pub(super) fn shortfall(&self, own: &Applicant, kind: ItemKind, amount: u32) -> u32 {
        let in_hand = self
            .items
            .usable(Stow::Carried(own.agent), kind, own.faction);
        let mut short = in_hand.fold(amount, |short, lot| short.saturating_sub(lot.amount));
        for reach in &own.reaches {
            for (goods, sites) in self.items.shelves.supplies(reach.zone, kind) {
                if short > 0 && is_open_to(goods.owner, own.faction) {
                    sites.in_reach(reach.query, |cell, shelf| {
                        if self.may_visit(own, reach, (cell, shelf), kind) {
                            short = short.saturating_sub(
                                self.items.free(stow(reach.zone, cell, shelf), goods),
                            );
                        }
                        break_if(short == 0)
                    });
                }
            }
        }
        short
    }

    /// What it has in hand, and then the nearest stack to each before it. `None` if that is not enough.
    pub(super) fn gather(
        &self,
        own: &Applicant,
        needs: &[(ItemKind, u32)],
        searcher: &mut SiteSearcher,
    ) -> Option<Lots> {
        let (mut lots, mut last) = (Lots::new(), (own.zone, own.cell));
        for &(kind, mut short) in needs {
            let (mut from, first) = (Stow::Carried(own.agent), lots.len());
            loop {
                for lot in self.items.usable(from, kind, own.faction) {
                    let amount = lot.amount.min(short);
                    lots.extend((amount > 0).then_some(Lot { amount, ..lot }));
                    short -= amount;
                }
                if short == 0 {
                    break;
                }
                let mut best = None;
                for (way, reach, query) in own.seen_from(last) {
                    let is_new = |cell, shelf| {
                        lots[first..]
                            .iter()
                            .all(|lot| lot.stow != stow(reach.zone, cell, shelf))
                            && self.may_visit(own, reach, (cell, shelf), kind)
                    };
                    let lists = self.items.shelves.supplies(reach.zone, kind);
                    for (_, sites) in lists.filter(|list| is_open_to(list.0.owner, own.faction)) {
                        if let Some(found) = searcher.nearest(sites, query, is_new)
                            && let rank = (way + found.cost, found.key, found.cell)
                            && best.is_none_or(|(known, _)| rank < known)
                        {
                            best = Some((rank, reach.zone));
                        }
                    }
                }
                let ((_, shelf, cell), zone) = best?;
                (from, last) = (stow(zone, cell, shelf), (zone, cell));
            }
        }
        Some(lots)
    }
}
