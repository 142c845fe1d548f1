//! Which job has to be done before one that would close the way to it, or to its items.

use super::{
    Hindrance, ItemKind, Stow,
    areas::{bounds, rim, stands},
    census::{Bodies, BodyItem},
    closure::{Closure, Loss, closes},
    errand::{Chore, Purpose},
    offers::break_if,
    reach::{Reach, has_portals},
    shelves::stow,
    view::Applicant,
};
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashSet;
use bevy_throng_core::nav::{Area, Cell};
use smallvec::SmallVec;
use std::collections::BTreeMap;

/// After so many failures at a job, it holds up no other.
const MOST_STRIKES: u8 = 2;
/// How many of the nearest jobs of a list count towards what must stay in reach.
const MOST_DEMANDS: usize = 64;

impl<'a> Closure<'a, '_, '_> {
    /// A job in a region to which only portals that would be lost lead.
    fn awaited_beyond(
        &self,
        loss: &Loss<'a>,
        builder: &Applicant,
        bodies: &Bodies,
    ) -> Option<Entity> {
        let (view, zones) = (loss.view, &*self.board.world.zones);
        has_portals(view.grid()).then_some(())?;
        let mut lost = loss.closed.cells().chain(loss.pocket.iter().copied());
        lost.find_map(|cell| {
            let (zone, there, exit) = self.beyond(view, cell)?;
            let kept = view
                .grid()
                .portals()
                .filter(|portal| self.is_left(loss, portal.0));
            let mut kept = kept.filter_map(|portal| self.beyond(view, portal.0));
            (!kept.any(|other| other.0 == zone && there.connected(other.2, exit))).then_some(())?;
            let is_home =
                |reach: &Reach| reach.zone == self.zone && view.is_in(reach.entry, loss.region);
            let reaches = Reach::all(zones, (zone, exit), there, None);
            // Those that are further from there than this region is are taken to lie on this side.
            reaches
                .iter()
                .take_while(|reach| !is_home(reach))
                .find_map(|reach| {
                    self.board.board.lists(reach.zone).find_map(|(_, sites)| {
                        let mut left = MOST_DEMANDS;
                        sites.in_reach(reach.query, |_, (_, job)| {
                            left -= 1;
                            let found = self.can_be_done(job, loss, builder, bodies).then_some(job);
                            break_if(found.is_some() || left == 0).map_break(|()| found)
                        })?
                    })
                })
        })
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
            let near = lost.flat_map(|area| {
                area.union(view.class().footprint(area.max))
                    .widened(1)
                    .cells()
            });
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
            first
                .or_else(|| self.awaited_beyond(loss, builder, bodies))
                .or_else(|| self.awaited_for_items(loss, builder, bodies))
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
        let near = bounds(loss.pocket.iter().copied())?.widened(loss.view.class().side().into());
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
        // Of those that await each other, one goes. Each has looked again by then, since a wait may be stale.
        let board = self.board.board;
        if board.awaits(self.entity, self.entity) && board.awaits(other, self.entity) {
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
}
