//! Reading who stands where, and who waits for whom.

use super::{Solid, floor::flanks};
use crate::{
    agent::{Faction, Position},
    movement::{Motion, scratch::Walks},
    tick::{TickClock, elapsed},
    zone::Zones,
};
use bevy_ecs::{entity::Entities, prelude::*, system::SystemParam};
use throng_nav::{Cell, MoveClass, RouteStep, Spot};

/// Reads the room that [`Solid`] agents take.
#[derive(SystemParam)]
pub struct Crowd<'w, 's> {
    walks: Res<'w, Walks>,
    zones: Res<'w, Zones>,
    clock: Res<'w, TickClock>,
    entities: &'w Entities,
    solids: Query<'w, 's, (&'static Solid, &'static Motion, &'static Position)>,
}

impl Crowd<'_, '_> {
    /// The solid agent that covers a cell. Ask before you shut a door or build.
    pub fn occupant(&self, zone: Entity, cell: Cell) -> Option<Entity> {
        self.holder(self.zones.spot(zone, cell)?)
    }

    /// Whether a cell has an [`occupant`](Self::occupant), which is quicker to tell than who that is.
    #[inline]
    pub fn is_taken(&self, spot: Spot) -> bool {
        let floor = self.walks.floors.get(spot.map);
        floor.is_some_and(|floor| floor.at(spot.cell).is_held())
    }

    /// The agent whose [`Gateway`](crate::movement::Gateway) keeps one of a class and a faction off a spot.
    #[inline]
    pub fn gate_against(&self, spot: Spot, class: MoveClass, faction: Faction) -> Option<Entity> {
        Some(self.walks.layers.gates.at(spot, (class, faction))?.keeper.0)
    }

    /// For how many ticks an agent has been unable to take its next step; `None` if it is not held up.
    pub fn waited(&self, agent: Entity) -> Option<u32> {
        let (solid, motion, _) = self.solids.get(agent).ok()?;
        let is_held_up = solid.waiting_since != 0
            && !motion.route.is_empty()
            && !motion.is_stepping(self.clock.tick());
        is_held_up.then(|| elapsed(solid.waiting_since, self.clock.tick()) + 1)
    }

    /// Who is in the way of an agent that is held up.
    pub fn waits_for(&self, agent: Entity) -> Option<Entity> {
        self.waited(agent)?;
        let (_, motion, position) = self.solids.get(agent).ok()?;
        let step = motion.route.next_step()?;
        let to = step.destination(position.spot);
        let brushed = match step {
            RouteStep::Walk(way) if way.is_diagonal() => {
                Some(flanks(position.cell(), way, motion.class))
            }
            _ => None,
        };
        let cells = motion
            .class
            .footprint(to.cell)
            .cells()
            .chain(brushed.into_iter().flatten());
        cells
            .filter_map(|cell| self.holder(Spot { cell, ..to }))
            .find(|&other| other != agent)
    }

    fn holder(&self, spot: Spot) -> Option<Entity> {
        self.walks
            .floors
            .get(spot.map)?
            .at(spot.cell)
            .holder(self.entities)
    }
}
