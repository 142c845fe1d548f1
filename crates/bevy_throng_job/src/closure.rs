//! What a job that closes its cells would take away, and from whom.

use super::{
    Job,
    areas::flood,
    enclosure::{LARGEST_ENCLOSURE, cut_by},
    job::JobSource,
    view::BoardView,
};
use bevy_ecs::prelude::*;
use bevy_platform::collections::{HashMap, HashSet};
use bevy_throng_core::nav::{Area, Cell, ClassView, Cost, Grid, MoveClass, Region, Terrain};
use smallvec::SmallVec;

/// What jobs have just made of cells, which the map does not show yet.
pub(super) type ComingEdits = HashMap<(Entity, Cell), Terrain>;

/// What one class loses of one region.
pub(super) struct Loss<'a> {
    pub(super) view: ClassView<'a>,
    pub(super) region: Region,
    /// Where it would cover the job's cells.
    pub(super) closed: Area,
    /// Beyond those, the nearest first.
    pub(super) pocket: Vec<Cell>,
    is_pocket: HashSet<Cell>,
    pub(super) outside: Option<Cell>,
}

pub(super) struct Closure<'a, 'w, 's> {
    pub(super) board: BoardView<'a, 'w, 's>,
    pub(super) edits: &'a ComingEdits,
    pub(super) entity: Entity,
    pub(super) job: &'a Job,
    pub(super) zone: Entity,
    pub(super) site: Area,
    pub(super) terrain: Terrain,
    pub(super) losses: SmallVec<[Loss<'a>; 1]>,
}

pub(super) fn closes(grid: &Grid, class: MoveClass, terrain: Terrain) -> bool {
    grid.table().cost(class.with_side(1), terrain) == Cost::CLOSED
}

impl Loss<'_> {
    fn contains(&self, cell: Cell) -> bool {
        self.closed.contains(cell) || self.is_pocket.contains(&cell)
    }

    /// One who only stands on a single cell that closes nothing off is simply put beside it.
    pub(super) fn must_be_left(&self) -> bool {
        !self.pocket.is_empty() || self.closed.min != self.closed.max || self.outside.is_none()
    }

    pub(super) fn traps(&self, class: MoveClass, cell: Cell) -> bool {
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
            let (Some(view), closed) = (grid.view(class), class.cells_touching(site)) else {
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
                        |cell| this.weight(view, cell),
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

    pub(super) fn is_doomed(&self, view: ClassView, cell: Cell) -> bool {
        let jobs = self.board.board.jobs_at(self.zone, cell).iter();
        jobs.filter_map(|&job| self.board.world.jobs.job(job)?.leaves)
            .any(|terrain| closes(view.grid(), view.class(), terrain))
    }

    /// Where the portal on a cell leads, if that is another region.
    pub(super) fn beyond(
        &self,
        view: ClassView<'a>,
        cell: Cell,
    ) -> Option<(Entity, ClassView<'a>, Cell)> {
        let (exit, zones) = (view.grid().portal(cell)?, &*self.board.world.zones);
        let (zone, there) = (zones.zone(exit.map)?, zones.view(exit.map, view.class())?);
        let is_elsewhere = zone != self.zone || !view.connected(cell, exit.cell);
        (is_elsewhere && there.is_open(exit.cell)).then_some((zone, there, exit.cell))
    }

    /// What a cell adds to its side: nothing if it is to be built on, and what lies beyond its portal.
    fn weight(&self, view: ClassView<'a>, cell: Cell) -> usize {
        if self.is_doomed(view, cell) {
            return 0;
        }
        let beyond = self
            .beyond(view, cell)
            .map(|(_, there, exit)| flood(there, exit, LARGEST_ENCLOSURE, |_| true));
        1 + beyond.map_or(0, |cells| cells.len())
    }

    pub(super) fn is_left(&self, loss: &Loss, cell: Cell) -> bool {
        loss.view.is_in(cell, loss.region) && !loss.contains(cell) && !self.is_shut(loss.view, cell)
    }
}
