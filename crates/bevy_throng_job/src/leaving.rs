//! Who has to leave before a job closes its cells, and where to.

use super::{
    areas::{flood, rim, stands},
    census::{Bodies, BodyItem},
    closure::{Closure, Loss},
    view::Applicant,
};
use bevy_ecs::prelude::*;
use bevy_throng_core::{
    nav::{Area, Cell},
    spatial::Faction,
};

/// How many cells are looked at for those who have to leave.
const MOST_REFUGES: usize = 256;

impl Closure<'_, '_, '_> {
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

    /// All but the builder and its enemies who would be shut in or built over, in no fixed order and some twice.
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
        let census = self.board.board.census.shapes(bodies);
        let narrow = self
            .losses
            .iter()
            .filter(|loss| loss.must_be_left() && loss.view.class().side() == 1);
        let lost = narrow
            .clone()
            .flat_map(|loss| loss.closed.cells().chain(loss.pocket.iter().copied()));
        let solids = lost.filter_map(|cell| bodies.crowd.occupant(self.zone, cell));
        // Those who are not solid are read only for a job that does cut something off.
        let ghosts = narrow.take(1).flat_map(|_| &census.ghosts);
        let near = solids.chain(ghosts.chain(&census.wide).copied());
        bodies
            .all
            .iter_many(near)
            .filter(is_trapped)
            .map(|body| body.entity)
            .collect()
    }

    pub(super) fn is_on_site(&self, body: &BodyItem) -> bool {
        body.motion
            .class()
            .cells_touching(self.site)
            .contains(body.position.cell())
    }

    /// Where one who is in the way is out of it, and clear of others and of what is `taken`. It is near, but leaves the builder room.
    /// For one who is hemmed in, it is simply the nearest.
    pub(super) fn refuge(
        &self,
        body: &BodyItem,
        (taken, is_hemmed_in): (&[Area], bool),
        bodies: &Bodies,
    ) -> Option<Cell> {
        let class = body.motion.class();
        let loss = self.losses.iter().find(|loss| {
            loss.view.class() == class && loss.view.is_in(body.position.cell(), loss.region)
        })?;
        let cells = flood(loss.view, loss.outside?, MOST_REFUGES, |cell| {
            self.is_left(loss, cell)
        });
        if is_hemmed_in {
            let from = body.position.cell();
            return cells
                .into_iter()
                .min_by_key(|cell| cell.squared_distance(from));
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
