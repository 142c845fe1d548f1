//! The best chore for a worker, and the best worker for a chore. Nothing here changes the board.

use super::{
    Hindrance, ItemKind, JobKind,
    areas::rim,
    board::{JobSites, RequestStage},
    crews::SMALL_CREW,
    errand::{Chore, Errand, Purpose},
    names::tag,
    posting::{Rank, Terms},
    reach::Reach,
    shelves::{Level, Shelf, stow},
    stack::is_open_to,
    view::{Applicant, Approach, BoardView},
    worker::Ticket,
};
use bevy_ecs::prelude::*;
use bevy_throng_core::nav::{Area, SiteQuery, SiteSearcher, Sites};
use smallvec::SmallVec;
use std::{ops::ControlFlow, sync::LazyLock};

/// Once a barrier has kept so many of the nearest from a chore, it is taken to keep the whole crew.
const MOST_BARRED: u32 = 256;

static HAULING: LazyLock<Terms> = LazyLock::new(Terms::of_hauling);

/// The lesser is the better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Offer {
    rank: Rank,
    cost: u64,
    pub(super) chore: Chore,
    pub(super) ticket: Ticket,
}

enum Listed<'a> {
    Jobs(&'a Terms, &'a JobSites),
    Strays(ItemKind, Level, &'a Sites<Shelf>),
}

/// The highest cost, after a `way` that is known, at which one of this rank could be better than `best`.
fn ceiling(best: Option<Offer>, rank: Rank, way: u64) -> Option<u64> {
    match best {
        Some(best) if best.rank < rank => None,
        Some(best) if best.rank == rank => best.cost.checked_sub(way),
        _ => Some(u64::MAX),
    }
}

impl<'a> BoardView<'a, '_, '_> {
    pub(super) fn best_for_worker(
        &self,
        ticket: Ticket,
        searcher: &mut SiteSearcher,
    ) -> Option<Offer> {
        let (own, mut best) = (self.applicant(ticket)?, None);
        for (rank, reach, list) in self.lists_for(&own) {
            let Some(query) = ceiling(best, rank, reach.cost).map(|most| reach.query.at_most(most))
            else {
                continue;
            };
            let found = match list {
                // Most lists have nothing near enough, which is quicker to tell than whether there are items or room.
                Listed::Jobs(terms, sites)
                    if terms.missing.is_empty()
                        || sites.has_any_in_reach(query) && self.lack(&own, terms).is_none() =>
                {
                    let accepts = |cell, (id, job)| {
                        own.may_use(reach, cell)
                            && self.is_for(&own, job, terms)
                            && !self.avoids(&own, || Some(Chore::Job(id, job)))
                    };
                    let found = searcher.nearest(sites, query, accepts);
                    found.map(|found| (found.cost, Chore::Job(found.key.0, found.key.1)))
                }
                Listed::Strays(kind, level, sites)
                    if sites.has_any_in_reach(query) && self.can_store(&own, kind, level) =>
                {
                    let found = searcher.nearest(sites, query, |cell, shelf| {
                        self.may_visit(&own, reach, (cell, shelf), kind)
                    });
                    found.and_then(|found| {
                        Some((
                            found.cost,
                            self.haul((reach.zone, found.cell, found.key), kind)?,
                        ))
                    })
                }
                _ => None,
            };
            let offer = found.map(|(cost, chore)| Offer {
                rank,
                cost: reach.cost + cost,
                chore,
                ticket,
            });
            best = best.into_iter().chain(offer).min();
        }
        best
    }

    /// The best first.
    fn lists_for<'r>(
        &self,
        own: &'r Applicant<'a>,
    ) -> SmallVec<[(Rank, &'r Reach<'a>, Listed<'a>); 16]> {
        let (shelves, mut lists) = (&self.items.shelves, SmallVec::<[_; 16]>::new());
        let best_room = |reach: &Reach| {
            Some(
                shelves
                    .rooms(reach.zone, own.faction, None)
                    .next()?
                    .0
                    .priority,
            )
        };
        let (highest, hauls) = (
            own.reaches.iter().filter_map(best_room).max(),
            own.priority(JobKind::haul()),
        );
        for reach in &own.reaches {
            for (terms, sites) in self.board.lists(reach.zone) {
                let priority = own
                    .priority(terms.kind)
                    .filter(|_| own.unqualified(terms).is_none());
                lists.extend(
                    priority.map(|own| (terms.rank(own), reach, Listed::Jobs(terms, sites))),
                );
            }
            if let Some((priority, shelves)) = hauls.zip(shelves.zones.get(&reach.zone)) {
                for (&(goods, level), sites) in &shelves.supplies {
                    if level < highest && is_open_to(goods.owner, own.faction) {
                        lists.push((
                            HAULING.rank(priority),
                            reach,
                            Listed::Strays(goods.kind, level, sites),
                        ));
                    }
                }
            }
        }
        lists.sort_by_key(|list| list.0);
        lists
    }

    pub(super) fn best_for_chore(
        &self,
        chore: Chore,
        searcher: &mut SiteSearcher,
    ) -> Option<Offer> {
        let (place, terms) = (self.place(chore)?, self.terms(chore)?);
        if let (Chore::Job(_, job), true) = (chore, terms.has_owner) {
            let owner = self.posted(job)?.1.owner?;
            let entry = self.board.workers.get(&owner)?;
            let requests = entry.tickets(owner).into_iter().zip(&entry.requests);
            let waiting = requests.filter(|own| matches!(own.1.stage, RequestStage::Waiting(_)));
            return waiting
                .filter_map(|(ticket, _)| self.best_for_worker(ticket, searcher))
                .min();
        }
        let mut best = None;
        for approach @ Approach { key, crew, .. } in self.approaches(place) {
            // Few are asked one by one, since one of them may have the items in hand.
            let is_feasible = || {
                self.stand_ins(key, place)
                    .iter()
                    .any(|own| self.can_finish(own, chore, terms))
            };
            if is_open_to(terms.faction, key.faction)
                && (crew.members.len() <= SMALL_CREW || is_feasible())
            {
                self.search_crew(approach, (chore, place, terms), &mut best, searcher);
            }
        }
        best
    }

    fn search_crew(
        &self,
        Approach { key, crew, from }: Approach,
        (chore, place, terms): (Chore, (Entity, Area), &Terms),
        best: &mut Option<Offer>,
        searcher: &mut SiteSearcher,
    ) -> Option<()> {
        let (view, way, ends) = match from {
            Some(reach) => (reach.view, reach.cost, Area::around(reach.entry, 0)),
            None => (self.world.zones.grid(place.0)?.view(key.class)?, 0, place.1),
        };
        let skill = terms
            .skill
            .filter(|skill| skill.1 > 0)
            .map_or(0, |skill| skill.0.tag());
        for &level in crew.levels.keys().rev() {
            let rank = terms.rank(level);
            let tags = [tag(terms.kind.name(), level)]
                .into_iter()
                .chain((level == 0).then(|| tag("", 0)));
            for (tags, end) in tags.flat_map(|tags| rim(ends).map(move |end| (tags, end))) {
                let query = SiteQuery::to_beside(view, end).tagged(tags | skill);
                let Some(most) = ceiling(*best, rank, way) else {
                    break;
                };
                let mut barred = 0;
                let found = searcher.nearest(&crew.members, query.at_most(most), |_, ticket| {
                    barred > MOST_BARRED
                        || self.applicant(ticket).is_some_and(|own| {
                            let obstacle = own.obstacle(place);
                            barred += u32::from(obstacle == Some(Hindrance::Barred));
                            obstacle.is_none()
                                && own.priority(terms.kind) == Some(level)
                                && self.fits(&own, chore, terms)
                        })
                });
                let found = found.filter(|_| barred <= MOST_BARRED);
                let offer = found.map(|found| Offer {
                    rank,
                    cost: way + found.cost,
                    chore,
                    ticket: found.key,
                });
                *best = best.iter().copied().chain(offer).min();
            }
        }
        Some(())
    }

    /// Whether an offer that was found earlier still holds.
    pub(super) fn holds(&self, offer: &Offer) -> bool {
        let pair = self.applicant(offer.ticket).zip(self.terms(offer.chore));
        pair.is_some_and(|(own, terms)| self.can_finish(&own, offer.chore, terms))
    }

    /// Those of a chore that is on offer.
    fn terms(&self, chore: Chore) -> Option<&'a Terms> {
        match chore {
            Chore::Job(_, job) => self.board.postings.get(&job)?.listed.as_deref(),
            Chore::Haul((_, zone), cell, shelf, kind) => {
                let from = stow(zone, cell, shelf);
                let is_there = self.items.of_kind(from, kind).any(|stack| stack.free() > 0)
                    && (shelf.is_none() || self.items.shelves.storage(from).is_some());
                is_there.then_some(&HAULING)
            }
        }
    }

    fn fits(&self, own: &Applicant, chore: Chore, terms: &Terms) -> bool {
        !matches!(chore, Chore::Job(_, job) if !self.is_for(own, job, terms))
            && own.unqualified(terms).is_none()
            && !self.avoids(own, || Some(chore))
            && self.can_finish(own, chore, terms)
    }

    fn can_finish(&self, own: &Applicant, chore: Chore, terms: &Terms) -> bool {
        match chore {
            Chore::Job(..) => self.lack(own, terms).is_none(),
            Chore::Haul((_, zone), cell, shelf, kind) => {
                let mut lots = self
                    .items
                    .usable(stow(zone, cell, shelf), kind, own.faction);
                lots.any(|lot| {
                    self.can_store(own, kind, self.items.shelves.level(lot.stow, lot.goods))
                })
            }
        }
    }

    pub(super) fn plan_job(
        &self,
        own: &Applicant,
        entity: Entity,
        searcher: &mut SiteSearcher,
    ) -> Option<Errand> {
        let (posting, job) = self.posted(entity)?;
        let lots = self.gather(
            own,
            &posting.terms(entity, job, self.items).missing,
            searcher,
        )?;
        Some(Errand::new(Purpose::Job(entity), lots, own.worker.carries))
    }

    pub(super) fn plan_offer(&self, offer: &Offer, searcher: &mut SiteSearcher) -> Option<Errand> {
        let own = self.worker(offer.ticket.agent)?;
        match offer.chore {
            Chore::Job(_, job) => self.plan_job(&own, job, searcher),
            Chore::Haul((_, zone), cell, shelf, kind) => {
                self.plan_haul(&own, (zone, cell, shelf), kind, searcher)
            }
        }
    }
}

/// Ends a visit of [`Sites`] once it has found enough.
pub(super) fn break_if(is_done: bool) -> ControlFlow<()> {
    match is_done {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    }
}
