//! All that matching reads, and a worker as it stands now.

use super::{
    Hindrance, ItemKind, Items, Job, JobKind, Worker,
    areas::{point, rim, stands},
    barrier::Barrier,
    board::{Board, Want, WorkerEntry},
    crews::{Crew, CrewKey},
    errand::Chore,
    job::{JobQuery, JobSource},
    posting::{Posting, Terms},
    reach::{Reach, Reaches, has_portals},
    shelves::Shelf,
    worker::Ticket,
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*, system::SystemParam};
use bevy_throng_core::{
    Position, TickClock,
    life::Dead,
    movement::Motion,
    nav::{Area, Cell, ClassView},
    spatial::Faction,
    state::ModelId,
    zone::Zones,
};
use smallvec::SmallVec;
use std::sync::LazyLock;

type Staff = (
    &'static Worker,
    &'static Position,
    &'static Motion,
    Option<&'static Faction>,
);

/// What the board reads of the world.
#[derive(SystemParam)]
pub(super) struct Surroundings<'w, 's> {
    pub(super) zones: Res<'w, Zones>,
    pub(super) clock: Res<'w, TickClock>,
    pub(super) staff: Query<'w, 's, Staff, Without<Dead>>,
    pub(super) jobs: JobQuery<'w, 's>,
    pub(super) ids: Query<'w, 's, &'static ModelId, Allow<Disabled>>,
}

#[derive(Clone, Copy)]
pub(super) struct BoardView<'a, 'w, 's> {
    pub(super) board: &'a Board,
    pub(super) items: &'a Items,
    pub(super) world: &'a Surroundings<'w, 's>,
}

pub(super) struct Applicant<'a> {
    pub(super) agent: Entity,
    pub(super) worker: &'a Worker,
    pub(super) zone: Entity,
    pub(super) cell: Cell,
    pub(super) view: ClassView<'a>,
    /// The one that it works for.
    pub(super) faction: Option<Faction>,
    pub(super) entry: Option<&'a WorkerEntry>,
    only: Option<JobKind>,
    /// Whether it keeps to its area.
    is_bounded: bool,
    /// Those that could stop it, with the faction that it is of.
    barriers: (&'a [Barrier], Faction),
    pub(super) reaches: Reaches<'a>,
}

/// A crew that could come to a site, and where its members would make for.
pub(super) struct Approach<'a> {
    pub(super) key: CrewKey,
    pub(super) crew: &'a Crew,
    /// The crew's zone beyond a portal, if it is not in the site's region.
    pub(super) from: Option<Reach<'a>>,
}

impl<'a> Applicant<'a> {
    /// Its priority for a kind, if it asks for that.
    pub(super) fn priority(&self, kind: JobKind) -> Option<i8> {
        self.worker
            .priority(kind)
            .filter(|_| self.only.is_none_or(|only| only == kind))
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

    #[inline]
    fn covers(&self, cell: Cell) -> bool {
        !self.is_bounded || self.worker.covers(cell)
    }

    #[inline]
    pub(super) fn is_barred(&self, reach: &Reach, cell: Cell) -> bool {
        let (barriers, faction) = self.barriers;
        barriers
            .iter()
            .any(|barrier| barrier.stops(faction, reach, cell))
    }

    /// For a site that a query of the reach has found.
    #[inline]
    pub(super) fn may_use(&self, reach: &Reach, cell: Cell) -> bool {
        self.covers(cell) && !self.is_barred(reach, cell)
    }

    pub(super) fn reach_to(&self, zone: Entity, cell: Cell) -> Option<&Reach<'a>> {
        self.reaches
            .iter()
            .find(|reach| reach.zone == zone && reach.query.reaches(cell))
    }

    /// What keeps it from every cell of a site.
    pub(super) fn obstacle(&self, (zone, site): (Entity, Area)) -> Option<Hindrance> {
        let obstacles = rim(site).map(|cell| match self.reach_to(zone, cell) {
            _ if !self.covers(cell) => Some(Hindrance::Area),
            None => Some(Hindrance::Unreachable),
            Some(reach) => self.is_barred(reach, cell).then_some(Hindrance::Barred),
        });
        obstacles.max_by_key(|own| (own.is_none(), *own))?
    }
}

impl<'a> BoardView<'a, '_, '_> {
    /// `None` for one that is dead, frozen or in no zone.
    #[inline]
    pub(super) fn worker(&self, agent: Entity) -> Option<Applicant<'a>> {
        self.worker_bounded(agent, true)
    }

    /// A job that is forced on it may be outside its area.
    pub(super) fn worker_bounded(&self, agent: Entity, is_bounded: bool) -> Option<Applicant<'a>> {
        let (worker, position, motion, faction) = self.world.staff.get(agent).ok()?;
        let (zones, zone, cell) = (&*self.world.zones, position.zone(), position.cell());
        let view = zones.view(position.spot().map, motion.class())?;
        let barriers = if motion.is_solid() {
            &self.board.barriers[..]
        } else {
            &[]
        };
        Some(Applicant {
            agent,
            worker,
            zone,
            cell,
            view,
            faction: worker.faction(faction),
            entry: self.board.workers.get(&agent),
            only: None,
            is_bounded,
            barriers: (barriers, faction.copied().unwrap_or_default()),
            reaches: Reach::all(
                zones,
                (zone, cell),
                view,
                worker.area.filter(|_| is_bounded),
            ),
        })
    }

    pub(super) fn applicant(&self, ticket: Ticket) -> Option<Applicant<'a>> {
        let mut own = self.worker(ticket.agent)?;
        if let Want::Job(only) = own.entry?.request(ticket.number)?.want {
            own.only = only;
        }
        Some(own)
    }

    /// A member of a crew with empty arms, beside a site: one for each region that the site touches.
    pub(super) fn stand_ins(
        self,
        key: CrewKey,
        (zone, site): (Entity, Area),
    ) -> SmallVec<[Applicant<'a>; 1]> {
        static ANYONE: LazyLock<Worker> = LazyLock::new(Worker::default);
        let (zones, mut found) = (&*self.world.zones, SmallVec::<[Applicant; 1]>::new());
        let Some(view) = zones.grid(zone).and_then(|grid| grid.view(key.class)) else {
            return found;
        };
        for cell in stands(view, site) {
            if found.iter().all(|known| !view.connected(known.cell, cell)) {
                found.push(Applicant {
                    agent: Entity::PLACEHOLDER,
                    worker: &ANYONE,
                    zone,
                    cell,
                    view,
                    faction: key.faction,
                    entry: None,
                    only: None,
                    is_bounded: false,
                    barriers: (&[], Faction::NEUTRAL),
                    reaches: Reach::all(zones, (zone, cell), view, key.area()),
                });
            }
        }
        found
    }

    /// The crews whose area meets a site, and those beyond portals.
    pub(super) fn approaches(
        self,
        place @ (zone, site): (Entity, Area),
    ) -> SmallVec<[Approach<'a>; 2]> {
        let crews = &self.board.crews;
        let near = crews.touching(zone, site).into_iter();
        let mut found = SmallVec::from_iter(near.map(|(key, crew)| Approach {
            key,
            crew,
            from: None,
        }));
        let takes_portals =
            !crews.roaming.is_empty() && self.world.zones.grid(zone).is_some_and(has_portals);
        for &key in crews.roaming.keys().take_while(|_| takes_portals) {
            let stand_ins = self.stand_ins(key, place).into_iter();
            for reach in stand_ins.flat_map(|own| own.reaches.into_iter().skip(1)) {
                let from = Some(reach);
                found.extend(
                    crews
                        .get(reach.zone, key)
                        .map(|crew| Approach { key, crew, from }),
                );
            }
        }
        found
    }

    pub(super) fn posted(&self, entity: Entity) -> Option<(&'a Posting, &'a Job)> {
        Some((
            self.board.postings.get(&entity)?,
            self.world.jobs.job(entity)?,
        ))
    }

    /// The chore of hauling a stack. A failure at any stop but a job's is held against this.
    pub(super) fn haul(
        &self,
        (zone, cell, shelf): (Entity, Cell, Shelf),
        kind: ItemKind,
    ) -> Option<Chore> {
        Some(Chore::Haul(
            (*self.world.ids.get(zone).ok()?, zone),
            cell,
            shelf,
            kind,
        ))
    }

    /// Whether it has lately failed at a chore.
    #[inline]
    pub(super) fn avoids(&self, own: &Applicant, chore: impl FnOnce() -> Option<Chore>) -> bool {
        let backoffs = own
            .entry
            .map(|entry| &entry.backoffs)
            .filter(|all| !all.is_empty());
        backoffs
            .and_then(|all| all.get(chore()?))
            .is_some_and(|own| own.until > self.world.clock.tick())
    }

    /// Whether it may go to a place for items of a kind, or with them.
    #[inline]
    pub(super) fn may_visit(
        &self,
        own: &Applicant,
        reach: &Reach,
        (cell, shelf): (Cell, Shelf),
        kind: ItemKind,
    ) -> bool {
        own.may_use(reach, cell) && !self.avoids(own, || self.haul((reach.zone, cell, shelf), kind))
    }

    /// Whether the job has no other owner, and the worker is not at it already.
    pub(super) fn is_for(&self, own: &Applicant, job: Entity, terms: &Terms) -> bool {
        let is_owner = || {
            self.world
                .jobs
                .job(job)
                .is_some_and(|job| job.owner == Some(own.agent))
        };
        let is_at_it =
            |posting: &Posting| posting.workers.iter().any(|other| other.agent == own.agent);
        (!terms.has_owner || is_owner())
            && self
                .board
                .postings
                .get(&job)
                .is_some_and(|posting| !is_at_it(posting))
    }

    /// What it is about the worker that keeps it from a job.
    pub(super) fn hindrance(
        &self,
        own: &Applicant,
        entity: Entity,
        posting: &Posting,
        terms: &Terms,
    ) -> Option<Hindrance> {
        let is_forced = posting.forced_on == Some(own.agent);
        let unsuited = match () {
            () if is_forced => None,
            () if posting.forced_on.is_some() || !self.is_for(own, entity, terms) => {
                Some(Hindrance::Owner)
            }
            () if own.worker.priority(terms.kind).is_none() => Some(Hindrance::Kind),
            () => own.unqualified(terms),
        };
        let has_failed = || self.avoids(own, || Some(Chore::Job(posting.id, entity)));
        unsuited
            .or_else(|| own.obstacle(posting.place?))
            .or_else(|| self.lack(own, terms))
            .or_else(|| has_failed().then_some(Hindrance::Failed))
    }

    /// Where a chore is.
    pub(super) fn place(&self, chore: Chore) -> Option<(Entity, Area)> {
        match chore {
            Chore::Job(_, job) => self.board.postings.get(&job)?.place,
            Chore::Haul((_, zone), cell, ..) => Some((zone, point(cell))),
        }
    }
}
