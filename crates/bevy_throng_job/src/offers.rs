//! The best chore for a worker, and the best worker for a chore. Nothing here changes the board.

use super::{
    Hindrance, ItemKind, Items, JobKind, Stow, Worker,
    board::{Board, RequestStage, Terms, Want, WorkerEntry},
    crews::SMALL_CREW,
    errand::Chore,
    names::tag,
    shelves::{Level, Shelf, stow},
    worker::Ticket,
};
use bevy_ecs::prelude::*;
use bevy_throng_core::{
    Position,
    movement::Motion,
    nav::{Area, Cell, ClassView, SiteQuery, SiteSearcher, Sites},
    spatial::Faction,
    state::ModelId,
    zone::Zones,
};
use smallvec::SmallVec;
use std::{cmp::Reverse, ops::ControlFlow, sync::LazyLock};

pub(super) type WorkerQuery<'w, 's> = Query<
    'w,
    's,
    (
        &'static Worker,
        &'static Position,
        &'static Motion,
        Option<&'static Faction>,
    ),
>;

/// The lesser is the better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Offer {
    rank: Reverse<i16>,
    cost: u64,
    pub(super) chore: Chore,
    pub(super) ticket: Ticket,
}

/// A worker as it stands now.
#[derive(Clone, Copy)]
pub(super) struct Applicant<'a> {
    pub(super) agent: Entity,
    pub(super) worker: &'a Worker,
    pub(super) zone: Entity,
    pub(super) cell: Cell,
    pub(super) view: ClassView<'a>,
    faction: Option<Faction>,
    entry: Option<&'a WorkerEntry>,
    only: Option<JobKind>,
    /// What it can reach in its area.
    pub(super) reach: SiteQuery<'a>,
}

impl Applicant<'_> {
    /// Its priority for a kind, if it asks for that.
    fn priority(&self, kind: JobKind) -> Option<i8> {
        self.worker
            .priority(kind)
            .filter(|_| self.only.is_none_or(|only| only == kind))
    }

    /// Until when it is not offered a chore.
    pub(super) fn avoids_until(&self, chore: Chore, now: u32) -> Option<u32> {
        let backoff = self
            .entry?
            .backoffs
            .iter()
            .find(|backoff| backoff.chore == chore)?;
        (backoff.until > now).then_some(backoff.until)
    }

    pub(super) fn unqualified(&self, terms: &Terms) -> Option<Hindrance> {
        match terms.skill {
            Some((skill, level)) if self.worker.skill(skill) < level => {
                Some(Hindrance::Skill(skill, level))
            }
            _ => terms
                .faction
                .filter(|&faction| self.faction != Some(faction))
                .map(|_| Hindrance::Faction),
        }
    }

    /// The same with no area, as for a job that is forced on it.
    pub(super) fn unbounded(self) -> Self {
        let reach = SiteQuery::from(self.view, self.cell).beside();
        Self { reach, ..self }
    }
}

/// All that matching reads.
#[derive(Clone, Copy)]
pub(super) struct BoardView<'a, 'w, 's> {
    pub(super) board: &'a Board,
    pub(super) items: &'a Items,
    pub(super) zones: &'a Zones,
    pub(super) staff: &'a WorkerQuery<'w, 's>,
    pub(super) ids:
        &'a Query<'w, 's, &'static ModelId, Allow<bevy_ecs::entity_disabling::Disabled>>,
    pub(super) now: u32,
}

enum Listed<'a> {
    Jobs(&'a Terms, &'a Sites<(ModelId, Entity)>),
    Strays(ItemKind, Level, &'a Sites<Shelf>),
}

impl<'a> BoardView<'a, '_, '_> {
    /// `None` for one that is frozen, or in no zone.
    pub(super) fn worker(&self, agent: Entity) -> Option<Applicant<'a>> {
        let (worker, position, motion, faction) = self.staff.get(agent).ok()?;
        let (view, cell) = (
            self.zones.view(position.spot().map, motion.class())?,
            position.cell(),
        );
        Some(Applicant {
            agent,
            worker,
            zone: position.zone(),
            cell,
            view,
            faction: faction.copied(),
            entry: self.board.workers.get(&agent),
            only: None,
            reach: SiteQuery::from(view, cell).beside().within(worker.bounds()),
        })
    }

    pub(super) fn applicant(&self, ticket: Ticket) -> Option<Applicant<'a>> {
        let own = self.worker(ticket.agent)?;
        let only = match own.entry?.request(ticket.number)?.want {
            Want::Job(only) => only,
            Want::Items { .. } => None,
        };
        Some(Applicant { only, ..own })
    }

    pub(super) fn best_for_worker(
        &self,
        ticket: Ticket,
        searcher: &mut SiteSearcher,
    ) -> Option<Offer> {
        let own = self.applicant(ticket)?;
        let mut lists = SmallVec::<[(Reverse<i16>, Listed); 16]>::new();
        for (terms, sites) in self.board.lists(own.zone) {
            let rank = own
                .priority(terms.kind)
                .map(|own| i16::from(own) + i16::from(terms.priority));
            lists.extend(rank.map(|rank| (Reverse(rank), Listed::Jobs(terms, sites))));
        }
        if let Some((rank, shelves)) = own
            .priority(JobKind::haul())
            .zip(self.items.shelves.zones.get(&own.zone))
        {
            let highest = shelves.rooms.last_key_value().map(|room| *room.0);
            let strays = shelves
                .supplies
                .iter()
                .filter(|((_, level), _)| *level < highest);
            lists.extend(strays.map(|(&(kind, level), sites)| {
                (Reverse(rank.into()), Listed::Strays(kind, level, sites))
            }));
        }
        lists.sort_by_key(|list| list.0);
        let mut best: Option<Offer> = None;
        for (rank, list) in lists {
            if best.is_some_and(|best| best.rank < rank) {
                break;
            }
            let query = own.reach.at_most(best.map_or(u64::MAX, |best| best.cost));
            let found = match list {
                Listed::Jobs(terms, _) if own.unqualified(terms).is_some() => None,
                Listed::Jobs(terms, sites) => {
                    let is_supplied = self.lack(&own, terms).is_none();
                    let accepts = |_, (id, job)| {
                        self.is_for(&own, job)
                            && own.avoids_until(Chore::Job(id, job), self.now).is_none()
                    };
                    let found = is_supplied
                        .then(|| searcher.nearest(sites, query, accepts))
                        .flatten();
                    found.map(|found| (found.cost, Chore::Job(found.key.0, found.key.1)))
                }
                Listed::Strays(kind, level, sites) => {
                    let zone = (*self.ids.get(own.zone).ok()?, own.zone);
                    let chore = |cell, shelf| Chore::Haul(zone, cell, shelf, kind);
                    let is_worth_it = self.has_room(&own, kind, level);
                    let accepts =
                        |cell, shelf| own.avoids_until(chore(cell, shelf), self.now).is_none();
                    let found = is_worth_it
                        .then(|| searcher.nearest(sites, query, accepts))
                        .flatten();
                    found.map(|found| (found.cost, chore(found.cell, found.key)))
                }
            };
            best = best
                .into_iter()
                .chain(found.map(|(cost, chore)| Offer {
                    rank,
                    cost,
                    chore,
                    ticket,
                }))
                .min();
        }
        best
    }

    pub(super) fn best_for_chore(
        &self,
        chore: Chore,
        searcher: &mut SiteSearcher,
    ) -> Option<Offer> {
        let ((zone, cell), terms) = self.describe(chore)?;
        if let Chore::Job(_, job) = chore
            && let Some(owner) = self.board.postings.get(&job)?.job.owner
        {
            let entry = self.board.workers.get(&owner)?;
            let waiting = entry
                .tickets(owner)
                .into_iter()
                .zip(&entry.requests)
                .filter(|own| matches!(own.1.stage, RequestStage::Waiting(_)));
            return waiting
                .filter_map(|(ticket, _)| self.best_for_worker(ticket, searcher))
                .min();
        }
        let (grid, mut best) = (self.zones.grid(zone)?, None::<Offer>);
        let skill = terms
            .skill
            .filter(|skill| skill.1 > 0)
            .map_or(0, |skill| skill.0.tag());
        for ((class, min, max), crew) in self.board.crews.touching(zone, Area::around(cell, 0)) {
            let Some(view) = grid.view(class) else {
                continue;
            };
            // Few are asked one by one, since one of them may have the items in hand.
            if crew.members.len() > SMALL_CREW
                && !self.is_feasible_from(view, (zone, cell, Area { min, max }), chore, &terms)
            {
                continue;
            }
            for &level in crew.levels.keys().rev() {
                let rank = Reverse(i16::from(level) + i16::from(terms.priority));
                let tags = [tag(terms.kind.name(), level)]
                    .into_iter()
                    .chain((level == 0).then(|| tag("", 0)));
                for tags in tags {
                    if best.is_some_and(|best| best.rank < rank) {
                        break;
                    }
                    let most = best
                        .filter(|best| best.rank == rank)
                        .map_or(u64::MAX, |best| best.cost);
                    let query = SiteQuery::to_beside(view, cell)
                        .tagged(tags | skill)
                        .at_most(most);
                    let found = searcher.nearest(&crew.members, query, |_, ticket| {
                        self.applicant(ticket).is_some_and(|own| {
                            own.priority(terms.kind) == Some(level)
                                && self.fits(&own, chore, &terms)
                                && self.can_finish(&own, chore, &terms)
                        })
                    });
                    best = best
                        .into_iter()
                        .chain(found.map(|found| Offer {
                            rank,
                            cost: found.cost,
                            chore,
                            ticket: found.key,
                        }))
                        .min();
                }
            }
        }
        best
    }

    /// Whether one with empty arms beside a chore would find its items and its room within an area.
    fn is_feasible_from(
        &self,
        view: ClassView<'a>,
        (zone, at, area): (Entity, Cell, Area),
        chore: Chore,
        terms: &Terms,
    ) -> bool {
        static ANYONE: LazyLock<Worker> = LazyLock::new(Worker::default);
        let mut regions = SmallVec::<[_; 4]>::new();
        Area::around(at, view.class().side().into())
            .cells()
            .any(|cell| {
                let Some(region) = view.region(cell).filter(|region| !regions.contains(region))
                else {
                    return false;
                };
                regions.push(region);
                let (agent, reach) = (
                    Entity::PLACEHOLDER,
                    SiteQuery::from(view, cell).beside().within(area),
                );
                let own = Applicant {
                    agent,
                    worker: &ANYONE,
                    zone,
                    cell,
                    view,
                    faction: None,
                    entry: None,
                    only: None,
                    reach,
                };
                self.can_finish(&own, chore, terms)
            })
    }

    /// Whether an offer that was found earlier still holds.
    pub(super) fn holds(&self, offer: &Offer) -> bool {
        let pair = self.applicant(offer.ticket).zip(self.describe(offer.chore));
        pair.is_some_and(|(own, (_, terms))| self.can_finish(&own, offer.chore, &terms))
    }

    /// The place and the terms of a chore that is on offer.
    fn describe(&self, chore: Chore) -> Option<((Entity, Cell), Terms)> {
        match chore {
            Chore::Job(_, job) => {
                let posting = self.board.postings.get(&job)?;
                Some((posting.place?, posting.terms(posting.listed.clone()?)))
            }
            Chore::Haul((_, zone), cell, shelf, kind) => {
                let (from, missing) = (stow(zone, cell, shelf), SmallVec::new());
                let is_there = self.items.free(from, kind) > 0
                    && (shelf.is_none() || self.items.shelves.storage(from).is_some());
                let terms = Terms {
                    kind: JobKind::haul(),
                    priority: 0,
                    skill: None,
                    faction: None,
                    missing,
                };
                is_there.then_some(((zone, cell), terms))
            }
        }
    }

    fn fits(&self, own: &Applicant, chore: Chore, terms: &Terms) -> bool {
        let is_its_own = if let Chore::Job(_, job) = chore {
            self.is_for(own, job)
        } else {
            true
        };
        is_its_own
            && own.unqualified(terms).is_none()
            && own.avoids_until(chore, self.now).is_none()
    }

    fn can_finish(&self, own: &Applicant, chore: Chore, terms: &Terms) -> bool {
        match chore {
            Chore::Job(..) => self.lack(own, terms).is_none(),
            Chore::Haul((_, zone), cell, shelf, kind) => self.has_room(
                own,
                kind,
                self.items.shelves.level(stow(zone, cell, shelf), kind),
            ),
        }
    }

    /// Whether the job has no other owner, and the worker is not at it already.
    pub(super) fn is_for(&self, own: &Applicant, job: Entity) -> bool {
        self.board.postings.get(&job).is_some_and(|posting| {
            posting.job.owner.is_none_or(|owner| owner == own.agent)
                && posting.workers.iter().all(|other| other.agent != own.agent)
        })
    }

    /// The first kind of which it cannot get enough, and how many it would be short of.
    pub(super) fn lack(&self, own: &Applicant, terms: &Terms) -> Option<(ItemKind, u32)> {
        let mut shortfalls = terms
            .missing
            .iter()
            .map(|&(kind, amount)| (kind, self.shortfall(own, kind, amount)));
        shortfalls.find(|short| short.1 > 0)
    }

    pub(super) fn shortfall(&self, own: &Applicant, kind: ItemKind, amount: u32) -> u32 {
        let mut short = amount.saturating_sub(self.items.free(Stow::Carried(own.agent), kind));
        for sites in self.supplies(own.zone, kind) {
            if short > 0 {
                sites.in_reach(own.reach, |cell, shelf| {
                    short =
                        short.saturating_sub(self.items.free(stow(own.zone, cell, shelf), kind));
                    break_if(short == 0)
                });
            }
        }
        short
    }

    pub(super) fn supplies(
        &self,
        zone: Entity,
        kind: ItemKind,
    ) -> impl Iterator<Item = &'a Sites<Shelf>> + use<'a> {
        let shelves = self.items.shelves.zones.get(&zone).into_iter();
        shelves
            .flat_map(move |shelves| shelves.supplies.range((kind, None)..=(kind, Some(i8::MAX))))
            .map(|list| list.1)
    }

    /// The storage above a level that has room, the highest first.
    pub(super) fn rooms(
        &self,
        zone: Entity,
        above: Level,
    ) -> impl Iterator<Item = &'a Sites<Shelf>> + use<'a> {
        let rooms = self
            .items
            .shelves
            .zones
            .get(&zone)
            .into_iter()
            .flat_map(|shelves| shelves.rooms.iter().rev());
        rooms
            .take_while(move |room| Some(*room.0) > above)
            .map(|room| room.1)
    }

    pub(super) fn takes(&self, own: &Applicant, kind: ItemKind, cell: Cell, shelf: Shelf) -> bool {
        let is_usable =
            shelf.is_some() || own.view.grid().is_open(own.view.class().with_side(1), cell);
        is_usable && self.items.room(stow(own.zone, cell, shelf), kind) > 0
    }

    fn has_room(&self, own: &Applicant, kind: ItemKind, above: Level) -> bool {
        let query = own.reach.tagged(tag(kind.name(), 0));
        self.rooms(own.zone, above).any(|rooms| {
            let takes = |cell, shelf| break_if(self.takes(own, kind, cell, shelf));
            rooms.in_reach(query, takes).is_some()
        })
    }
}

/// Ends a visit of [`Sites`] once it has found enough.
pub(super) fn break_if(is_done: bool) -> ControlFlow<()> {
    match is_done {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    }
}
