//! What a job that closes its cells would take away, and from whom.

use super::{
    Hindrance, ItemKind, Job, Stow,
    areas::{bounds, neighbours, rim, stands, touching, widened},
    census::{Bodies, BodyItem},
    enclosure::cut_by,
    errand::{Chore, Purpose},
    job::JobSource,
    offers::break_if,
    shelves::stow,
    view::{Applicant, BoardView},
};
use bevy_ecs::prelude::*;
use bevy_platform::collections::{HashMap, HashSet};
use bevy_throng_core::{
    nav::{Area, Cell, ClassView, Cost, Grid, MoveClass, Region, Terrain},
    spatial::Faction,
};
use smallvec::SmallVec;
use std::collections::BTreeMap;

/// After so many failures at a job, it holds up no other.
const MOST_STRIKES: u8 = 2;
/// How many of the nearest jobs of a list count towards what must stay in reach.
const MOST_DEMANDS: usize = 64;
/// How many cells are looked at for those who have to leave.
const MOST_REFUGES: usize = 256;

/// What jobs have just made of cells, which the map does not show yet.
pub(super) type ComingEdits = HashMap<(Entity, Cell), Terrain>;

/// What one class loses of one region.
pub(super) struct Loss<'a> {
    view: ClassView<'a>,
    region: Region,
    /// Where it would cover the job's cells.
    closed: Area,
    /// Beyond those, the nearest first.
    pocket: Vec<Cell>,
    is_pocket: HashSet<Cell>,
    outside: Option<Cell>,
}

pub(super) struct Closure<'a, 'w, 's> {
    board: BoardView<'a, 'w, 's>,
    edits: &'a ComingEdits,
    entity: Entity,
    job: &'a Job,
    zone: Entity,
    site: Area,
    terrain: Terrain,
    losses: SmallVec<[Loss<'a>; 1]>,
}

pub(super) fn closes(grid: &Grid, class: MoveClass, terrain: Terrain) -> bool {
    grid.table().cost(class.with_side(1), terrain) == Cost::CLOSED
}

impl Loss<'_> {
    fn contains(&self, cell: Cell) -> bool {
        self.closed.contains(cell) || self.is_pocket.contains(&cell)
    }

    /// One who only stands on a single cell that closes nothing off is simply put beside it.
    fn must_be_left(&self) -> bool {
        !self.pocket.is_empty() || self.closed.min != self.closed.max || self.outside.is_none()
    }

    fn traps(&self, class: MoveClass, cell: Cell) -> bool {
        self.view.class() == class
            && self.must_be_left()
            && self.contains(cell)
            && self.view.is_in(cell, self.region)
    }
}

impl<'a, 'w, 's> Closure<'a, 'w, 's> {
    /// `None` if the job closes nothing to any of these classes.
    pub(super) fn of(
        board: BoardView<'a, 'w, 's>,
        edits: &'a ComingEdits,
        (entity, (zone, site)): (Entity, (Entity, Area)),
        classes: &[MoveClass],
    ) -> Option<Self> {
        let (job, grid) = (board.world.jobs.job(entity)?, board.world.zones.grid(zone)?);
        let mut this = Self {
            board,
            edits,
            entity,
            job,
            zone,
            site,
            terrain: job.leaves?,
            losses: SmallVec::new(),
        };
        for &class in classes
            .iter()
            .filter(|&&class| closes(grid, class, this.terrain))
        {
            let (Some(view), closed) = (grid.view(class), touching(class, site)) else {
                continue;
            };
            for region in closed.cells().filter_map(|cell| view.region(cell)) {
                if this
                    .losses
                    .iter()
                    .all(|known| (known.view.class(), known.region) != (class, region))
                {
                    let cut = cut_by(
                        view,
                        (closed, region),
                        |cell| this.is_shut(view, cell),
                        |cell| this.is_doomed(view, cell),
                    );
                    let is_pocket = cut.inside.iter().copied().collect();
                    this.losses.push(Loss {
                        view,
                        region,
                        closed,
                        pocket: cut.inside,
                        is_pocket,
                        outside: cut.outside,
                    });
                }
            }
        }
        (!this.losses.is_empty()).then_some(this)
    }

    fn is_shut(&self, view: ClassView, cell: Cell) -> bool {
        let coming = |cell| self.edits.get(&(self.zone, cell));
        !self.edits.is_empty()
            && view
                .class()
                .footprint(cell)
                .cells()
                .filter_map(coming)
                .any(|&terrain| closes(view.grid(), view.class(), terrain))
    }

    fn is_doomed(&self, view: ClassView, cell: Cell) -> bool {
        let jobs = self.board.board.jobs_at(self.zone, cell).iter();
        jobs.filter_map(|&job| self.board.world.jobs.job(job)?.leaves)
            .any(|terrain| closes(view.grid(), view.class(), terrain))
    }

    fn is_left(&self, loss: &Loss, cell: Cell) -> bool {
        loss.view.is_in(cell, loss.region) && !loss.contains(cell) && !self.is_shut(loss.view, cell)
    }

    /// Whether a site that can be worked from the region now could not be afterwards. One that `opens` a
    /// way needs a straight neighbour, or that way would lead nowhere.
    fn cuts_off(&self, loss: &Loss, site: Area, opens: bool) -> bool {
        let (grid, class) = (loss.view.grid(), loss.view.class());
        let is_wall = |cell| {
            let coming = (self.site.contains(cell).then_some(&self.terrain))
                .or(self.edits.get(&(self.zone, cell)));
            coming
                .copied()
                .or(grid.terrain(cell))
                .is_none_or(|kind| grid.table().blocks_sight(kind) && closes(grid, class, kind))
        };
        // Whether it has a cell to be worked from, and keeps one: any, and a straight one.
        let (mut had, mut keeps) = ([false; 2], [false; 2]);
        for cell in stands(loss.view, site).filter(|&cell| loss.view.is_in(cell, loss.region)) {
            let body = class.footprint(cell);
            let target = site.nearest_to(body.nearest_to(site.min));
            let near = body.nearest_to(target);
            let is_straight = near.x == target.x || near.y == target.y;
            let is_in_range = is_straight
                || !is_wall(Cell {
                    x: target.x,
                    ..near
                })
                || !is_wall(Cell {
                    y: target.y,
                    ..near
                });
            let stays = is_in_range && self.is_left(loss, cell);
            (had, keeps) = (
                [true, had[1] || is_straight],
                [keeps[0] || stays, keeps[1] || stays && is_straight],
            );
        }
        had[0] && !keeps[0] || opens && had[1] && !keeps[1]
    }

    /// The job that has to be done first, if there is one.
    pub(super) fn awaited(&self, builder: &Applicant, bodies: &Bodies) -> Option<Entity> {
        let postings = &self.board.board.postings;
        self.losses.iter().find_map(|loss| {
            let (view, mut seen) = (loss.view, HashSet::new());
            let lost = [loss.closed]
                .into_iter()
                .chain(loss.pocket.iter().map(|&cell| Area::around(cell, 0)));
            let near = lost
                .flat_map(|area| widened(area.union(view.class().footprint(area.max)), 1).cells());
            let cut_off = near.flat_map(|cell| {
                let mut here =
                    SmallVec::<[Entity; 2]>::from_slice(self.board.board.jobs_at(self.zone, cell));
                here.sort_unstable_by_key(|job| postings.get(job).map(|own| own.id));
                here
            });
            let mut cut_off = cut_off.filter(|&other| other != self.entity && seen.insert(other));
            let first = cut_off.find(|&other| {
                let Some(((_, site), job)) = self
                    .board
                    .posted(other)
                    .and_then(|(own, job)| Some((own.place?, job)))
                else {
                    return false;
                };
                let opens = !view.is_open(site.min)
                    && job
                        .leaves
                        .is_some_and(|terrain| !closes(view.grid(), view.class(), terrain));
                self.cuts_off(loss, site, opens) && self.can_be_done(other, loss, builder, bodies)
            });
            first.or_else(|| self.awaited_for_items(loss, builder, bodies))
        })
    }

    /// A job outside that needs what lies inside.
    fn awaited_for_items(
        &self,
        loss: &Loss,
        builder: &Applicant,
        bodies: &Bodies,
    ) -> Option<Entity> {
        let (board, items) = (self.board.board, self.board.items);
        let shelves = items
            .shelves
            .zones
            .get(&self.zone)
            .filter(|_| loss.view.class() == builder.view.class())?;
        let near = widened(
            bounds(loss.pocket.iter().copied())?,
            loss.view.class().side().into(),
        );
        let fetchers = loss
            .pocket
            .iter()
            .flat_map(|&cell| items.users(Stow::Cell(self.zone, cell)));
        let mut fetched_for = fetchers.filter_map(|ticket| match board.errand(ticket)?.purpose {
            Purpose::Job(job) => Some(job),
            _ => None,
        });
        if let Some(job) = fetched_for
            .find(|&job| job != self.entity && self.can_be_done(job, loss, builder, bodies))
        {
            return Some(job);
        }
        let mut inside = BTreeMap::<ItemKind, u32>::new();
        for (&(goods, _), sites) in &shelves.supplies {
            for (cell, shelf) in sites.in_area(near) {
                // What lies on the job's own cells is moved out.
                if (shelf.is_some() || !self.site.contains(cell))
                    && self.cuts_off(loss, Area::around(cell, 0), false)
                {
                    let sum = inside.entry(goods.kind).or_default();
                    *sum = sum.saturating_add(items.free(stow(self.zone, cell, shelf), goods));
                }
            }
        }
        let query = builder
            .reach_to(self.zone, self.site.min)?
            .query
            .near(self.site.min);
        inside.into_iter().find_map(|(kind, inside)| {
            let (mut needed, mut jobs) = (inside, Vec::new());
            for (terms, sites) in board.lists(self.zone).filter(|list| !list.0.repeats) {
                let (Some(amount), first) = (terms.lacks(kind), jobs.len()) else {
                    continue;
                };
                sites.in_reach(query, |_, (_, job)| {
                    if job != self.entity && !jobs[first..].contains(&job) {
                        jobs.push(job);
                        needed = needed.saturating_add(amount);
                    }
                    break_if(jobs.len() - first == MOST_DEMANDS)
                });
            }
            let is_short = self.board.shortfall(builder, kind, needed) > 0;
            jobs.into_iter()
                .find(|&job| is_short && self.can_be_done(job, loss, builder, bodies))
        })
    }

    /// Whether another job is worth waiting for: it ends, and somebody of the class could do it.
    fn can_be_done(
        &self,
        other: Entity,
        loss: &Loss,
        builder: &Applicant,
        bodies: &Bodies,
    ) -> bool {
        let Some((posting, job)) = self
            .board
            .posted(other)
            .filter(|(own, job)| !own.is_frozen && !job.repeats && job.room > 0)
        else {
            return false;
        };
        // Of two that await each other, one goes. Each has looked again by then, since a wait may be stale.
        let board = self.board.board;
        if board
            .postings
            .get(&self.entity)
            .is_some_and(|own| own.awaits == Some(other))
            && board.awaits(other, self.entity)
        {
            return false;
        }
        let terms = posting.terms(other, job, self.board.items);
        let could = |own: &Applicant| match self.board.hindrance(own, other, posting, &terms) {
            None | Some(Hindrance::Kept(_)) => true,
            // This job would take what that one is saving up.
            Some(Hindrance::Items(kind, _)) => {
                !posting.saving.is_yielding && self.job.needs.iter().any(|need| need.0 == kind)
            }
            Some(Hindrance::Failed) => {
                let backoff = own
                    .entry
                    .and_then(|entry| entry.backoffs.get(Chore::Job(posting.id, other)));
                backoff.is_some_and(|own| own.strikes < MOST_STRIKES)
            }
            Some(_) => false,
        };
        let is_candidate = |body: &BodyItem| {
            let covers = |worker: &super::Worker| {
                posting
                    .place
                    .is_some_and(|place| rim(place.1).any(|cell| worker.covers(cell)))
            };
            body.worker.is_some_and(covers)
                && !body.is_drafted
                && body.position.zone() == self.zone
                && body.motion.class() == loss.view.class()
        };
        let others = || {
            bodies
                .all
                .iter()
                .filter(is_candidate)
                .filter_map(|body| self.board.worker(body.entity))
        };
        !posting.workers.is_empty()
            || builder.view.class() == loss.view.class() && could(builder)
            || others().any(|own| could(&own))
    }

    /// If the builder has to leave: a cell of the job, and those outside from which it could work on that.
    /// There may be none.
    pub(super) fn exits(
        &self,
        builder: &Applicant,
        is_denied: impl Fn(Cell) -> bool,
    ) -> Option<(Cell, Vec<Cell>)> {
        let is_trapped = |loss: &&Loss| {
            builder.zone == self.zone && loss.traps(builder.view.class(), builder.cell)
        };
        let loss = self.losses.iter().find(is_trapped)?;
        let outside = |edge| {
            stands(loss.view, Area::around(edge, 0))
                .filter(|&cell| self.is_left(loss, cell) && !is_denied(cell))
        };
        let edge = rim(self.site).min_by_key(|&edge| {
            (
                outside(edge).next().is_none(),
                edge.squared_distance(builder.cell),
            )
        })?;
        Some((edge, outside(edge).collect()))
    }

    /// All but the builder and its enemies who would be shut in or built over, in no fixed order.
    pub(super) fn occupants(
        &self,
        (builder, faction): (Entity, Faction),
        bodies: &Bodies,
    ) -> Vec<Entity> {
        let is_trapped = |body: &BodyItem| {
            body.position.zone() == self.zone
                && self
                    .losses
                    .iter()
                    .any(|loss| loss.traps(body.motion.class(), body.position.cell()))
                && body.entity != builder
                && !bodies.is_enemy(body, faction)
        };
        // Every position is read only for a job that does cut something off.
        match self
            .losses
            .iter()
            .any(|loss| loss.must_be_left() && loss.view.class().side() == 1)
        {
            true => bodies
                .all
                .iter()
                .filter(is_trapped)
                .map(|body| body.entity)
                .collect(),
            false => bodies
                .all
                .iter_many(&self.board.board.census.wide)
                .filter(is_trapped)
                .map(|body| body.entity)
                .collect(),
        }
    }

    pub(super) fn is_on_site(&self, body: &BodyItem) -> bool {
        touching(body.motion.class(), self.site).contains(body.position.cell())
    }

    /// Where one who is in the way is out of it, and clear of others and of what is `taken`. It is near, but leaves the builder room.
    pub(super) fn refuge(&self, body: &BodyItem, taken: &[Area], bodies: &Bodies) -> Option<Cell> {
        let class = body.motion.class();
        let loss = self.losses.iter().find(|loss| {
            loss.view.class() == class && loss.view.is_in(body.position.cell(), loss.region)
        })?;
        let (mut cells, mut next) = (vec![loss.outside?], 0);
        let mut seen = HashSet::<Cell>::from_iter(loss.outside);
        while let Some(&cell) = cells.get(next).filter(|_| cells.len() < MOST_REFUGES) {
            cells.extend(
                neighbours(loss.view, cell)
                    .filter(|&near| self.is_left(loss, near) && seen.insert(near)),
            );
            next += 1;
        }
        cells.into_iter().min_by_key(|&cell| {
            let body = class.footprint(cell);
            let is_taken = taken.iter().any(|other| other.intersection(body).is_some())
                || body
                    .cells()
                    .any(|cell| bodies.crowd.occupant(self.zone, cell).is_some());
            (
                is_taken,
                self.is_doomed(loss.view, cell),
                body.distance(self.site) < 2,
            )
        })
    }
}
