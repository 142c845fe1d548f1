//! The orders that move agents.

use super::{Follow, GoTo, MoveArgument, Speed, solid::placing, walkers::Walkers};
use crate::{
    action::{Failure, IntentHandle, OrderError, Orders, Target, Task},
    tick::{SUBTICKS, due::Due},
    zone::Zones,
};
use bevy_ecs::prelude::*;
use throng_nav::{Cell, MoveClass};

impl Orders<'_> {
    /// Walks to a target, in place of any earlier order to move. It is short for
    /// `start(agent, Task::new(GoTo::new(target)).replacing())`; change that [`GoTo`] to run or to
    /// stop short, and leave out `replacing` to queue.
    pub fn go_to(
        &mut self,
        agent: Entity,
        target: impl Into<Target>,
    ) -> Result<IntentHandle, OrderError> {
        self.start(agent, Task::new(GoTo::new(target)).replacing())
    }

    /// Stays within `range` cells of a leader, in place of any earlier order to move.
    pub fn follow(
        &mut self,
        agent: Entity,
        leader: Entity,
        range: u16,
    ) -> Result<IntentHandle, OrderError> {
        self.start(agent, Task::new(Follow::new(leader, range)).replacing())
    }

    /// Puts the agent on an open cell at once, or if it is solid on the nearest that is free. Its move ends with [`Failure::Teleported`].
    pub fn teleport(&mut self, agent: Entity, target: impl Into<Target>) {
        self.push_fallible(agent, teleport, (agent, target.into()));
    }

    /// Makes the agent a square of 1 to 4 cells a side, whose top left cell is its position. It is
    /// [`Displaced`](super::Displaced) if it no longer fits there. See [`MoveClass::with_side`].
    ///
    /// [`MoveClass::with_side`]: throng_nav::MoveClass::with_side
    pub fn set_side(&mut self, agent: Entity, side: u8) {
        self.push_fallible(agent, placing::resize, (agent, side));
    }

    /// Changes how the agent gets about, and keeps its side. Its move finds a new route, and it is
    /// [`Displaced`](super::Displaced) if its cell is closed to the new class.
    pub fn set_class(&mut self, agent: Entity, class: MoveClass) {
        self.push_fallible(agent, placing::reclass, (agent, class));
    }

    /// Changes the agent's speed at once, also for the rest of the step that it is in.
    pub fn set_speed(&mut self, agent: Entity, speed: Speed) {
        self.push_fallible(agent, set_speed, (agent, speed));
    }
}

fn teleport(
    In((agent, target)): In<(Entity, Target)>,
    mut walkers: Walkers,
    zones: Res<Zones>,
) -> Result<(), OrderError> {
    let place_of = |agent| match walkers.query.get(agent) {
        Ok((.., position)) => Ok((position.zone, position.cell())),
        Err(_) => Err(OrderError::NoSuchAgent),
    };
    let (zone, cell): (Entity, Cell) = match target {
        Target::Cell(cell) => (place_of(agent)?.0, cell),
        Target::InZone(zone, cell) => (zone, cell),
        Target::Agent(other) => place_of(other)?,
    };
    let (spot, grid) = zones
        .spot(zone, cell)
        .zip(zones.grid(zone))
        .ok_or(OrderError::NoSuchZone)?;
    let done = walkers.with(&zones, agent, |actor, legs, ground| {
        if !grid.size().contains(cell) {
            return Err(OrderError::OffMap(cell));
        } else if !grid.is_open(legs.motion.class, cell) {
            return Err(OrderError::Closed(cell));
        }
        actor.end_move(Err(Failure::Teleported));
        ground.relocate(actor, legs, zone, spot);
        Ok(())
    });
    done.unwrap_or(Err(OrderError::NoSuchAgent))
}

fn set_speed(
    In((agent, speed)): In<(Entity, Speed)>,
    mut walkers: Walkers,
    zones: Res<Zones>,
) -> Result<(), OrderError> {
    let done = walkers.with(&zones, agent, |actor, legs, ground| {
        let argument = actor
            .active_move()
            .map(|(_, intent)| MoveArgument::unpack(intent.argument));
        let (motion, limit) = (&mut *legs.motion, argument.unwrap_or_default().speed_limit);
        let (old, runs) = (
            std::mem::replace(&mut motion.speed, speed),
            motion.is_running(),
        );
        let paces = [old, speed].map(|speed| speed.limited_to(limit).pace(runs, ground.tick_rate));
        motion.pace = paces[1];
        // A step that ends in this tick may have been followed by the next already.
        if motion.is_stepping(ground.tick()) && paces[0] != paces[1] {
            motion.stride.change_pace(ground.now - SUBTICKS, paces);
            if ![Due::NOW, Due::NEVER].contains(&actor.move_due.0) {
                actor.move_due.0 = Due::at(ground.tick() + 1);
            }
        }
    });
    done.ok_or(OrderError::NoSuchAgent)
}
