//! The orders that move agents.

use super::{
    Follow, GoTo, MoveArgument, Speed,
    solid::placing,
    walkers::{Ground, Legs, Walkers},
};
use crate::{
    action::{
        Failure, IntentHandle, OrderError, Orders, Target, Task, actor::Actor, refusal::Refusals,
    },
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
        let (zone, cell) = match target.into() {
            Target::Cell(cell) => (None, cell),
            Target::InZone(zone, cell) => (Some(zone), cell),
            // One at a time, since the other may just have been teleported.
            Target::Agent(other) => return self.push_fallible(agent, teleport_to, (agent, other)),
        };
        self.push_bulk(teleport, (agent, zone, cell, Err(OrderError::NoSuchAgent)));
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

type Teleport = (Entity, Option<Entity>, Cell, Result<(), OrderError>);

fn teleport(
    InMut(teleports): InMut<Vec<Teleport>>,
    mut walkers: Walkers,
    zones: Res<Zones>,
    mut refusals: Refusals,
) {
    walkers.for_each(
        &zones,
        teleports,
        |own| own.0,
        |actor, legs, ground, (_, zone, cell, result)| {
            *result = land(
                actor,
                legs,
                ground,
                zone.unwrap_or(legs.position.zone),
                *cell,
            );
        },
    );
    for (agent, .., result) in teleports.drain(..) {
        refusals.report(agent, result);
    }
}

fn teleport_to(
    In((agent, other)): In<(Entity, Entity)>,
    mut walkers: Walkers,
    zones: Res<Zones>,
) -> Result<(), OrderError> {
    let (.., &at) = walkers
        .query
        .get(other)
        .map_err(|_| OrderError::NoSuchAgent)?;
    let done = walkers.with(&zones, agent, |actor, legs, ground| {
        land(actor, legs, ground, at.zone, at.cell())
    });
    done.unwrap_or(Err(OrderError::NoSuchAgent))
}

fn land(
    actor: &mut Actor,
    legs: &mut Legs,
    ground: &mut Ground,
    zone: Entity,
    cell: Cell,
) -> Result<(), OrderError> {
    let found = ground.zones.spot(zone, cell).zip(ground.zones.grid(zone));
    let (spot, grid) = found.ok_or(OrderError::NoSuchZone)?;
    if !grid.size().contains(cell) {
        return Err(OrderError::OffMap(cell));
    } else if !grid.is_open(legs.motion.class, cell) {
        return Err(OrderError::Closed(cell));
    }
    actor.end_move(Err(Failure::Teleported));
    ground.relocate(actor, legs, zone, spot);
    Ok(())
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
