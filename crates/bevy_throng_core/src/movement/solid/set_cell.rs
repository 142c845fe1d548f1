//! Putting an agent where something else has moved it, and clearing that place.

use super::floor::Floor;
use crate::{
    action::{OrderError, Orders, actor::Actor},
    movement::{
        motion::MotionFlags,
        walkers::{Ground, Legs, Walkers},
    },
    tick::SUBTICKS,
    zone::Zones,
};
use bevy_ecs::{entity::Entities, prelude::*};
use smallvec::SmallVec;
use throng_nav::{Area, Cell, ClassView, Direction, RouteStep, Spot};

impl Orders<'_> {
    /// Says that something else, such as physics, has moved an agent to an open cell of its zone. Its
    /// actions go on. If it is solid, those who stand there step aside; one who holds its ground does not,
    /// and the agent then keeps its cell.
    pub fn set_cell(&mut self, agent: Entity, cell: Cell) {
        // Whoever has just been spawned, teleported or killed must take or leave its room first.
        let place =
            |In(()), walkers: Walkers, zones: Res<Zones>| super::placing::place(walkers, zones);
        self.push(place, ());
        self.push_fallible(agent, set_cell, (agent, cell));
    }
}

fn set_cell(
    In((agent, cell)): In<(Entity, Cell)>,
    mut walkers: Walkers,
    zones: Res<Zones>,
    entities: &Entities,
) -> Result<(), OrderError> {
    let (.., motion, position) = walkers
        .query
        .get(agent)
        .map_err(|_| OrderError::NoSuchAgent)?;
    let (from, class, is_solid) = (position.spot, motion.class, motion.is_solid());
    let view = zones.view(from.map, class).ok_or(OrderError::NoSuchZone)?;
    if !view.grid().size().contains(cell) {
        return Err(OrderError::OffMap(cell));
    } else if !view.is_open(cell) {
        return Err(OrderError::Closed(cell));
    }
    let (place, floor) = (
        class.footprint(cell),
        walkers.walks.floors.get(from.map).filter(|_| is_solid),
    );
    let mut others = SmallVec::<[Entity; 4]>::new();
    for holder in place
        .cells()
        .filter_map(|cell| floor?.at(cell).holder(entities))
    {
        others.extend((holder != agent && !others.contains(&holder)).then_some(holder));
    }
    let mut solids = walkers.query.iter_many(&others).filter_map(|row| row.1.0);
    if from.cell == cell || solids.any(|solid| solid.holds_ground()) {
        return Ok(());
    }
    for other in others {
        walkers.with(&zones, other, |actor, legs, ground| {
            step_aside(ground, actor, legs, (from.cell, place))
        });
    }
    walkers.with(&zones, agent, |actor, legs, ground| {
        let floor = ground.floors.get(from.map).filter(|_| is_solid);
        let way = Direction::ALL
            .into_iter()
            .find(|&way| from.cell.toward(way, 1) == cell);
        match way.filter(|&way| is_free(ground, (view, floor), (agent, from.cell), way)) {
            Some(way) => hurry(ground, actor, legs, way),
            None => {
                ground.relocate(actor, legs, legs.position.zone, Spot { cell, ..from });
                // It takes its room at once, before one who has made way could.
                if let Some(floor) = floor {
                    ground.scratch.solids.unplaced.pop();
                    floor.hold(agent, cell, class, 0);
                    legs.motion.flags.insert(MotionFlags::SOLID);
                }
            }
        }
    });
    Ok(())
}

fn is_free(
    ground: &Ground,
    (view, floor): (ClassView, Option<&Floor>),
    (agent, from): (Entity, Cell),
    way: Direction,
) -> bool {
    view.can_step(from, way)
        && floor.is_none_or(|floor| {
            floor.has_room(agent, from.toward(way, 1), view.class())
                && !floor.is_squeeze(from, way, view.class(), ground.tick())
        })
}

/// Steps out of a place to which somebody comes from a cell: to the side if it can.
fn step_aside(
    ground: &mut Ground,
    actor: &mut Actor,
    legs: &mut Legs,
    (from, place): (Cell, Area),
) {
    let (agent, Spot { map, cell }, class) = (*actor.entity, legs.position.spot, legs.motion.class);
    let apart = |a: u16, b: u16| i32::from(a) - i32::from(b);
    let onward = Direction::from_signs(apart(place.min.x, from.x), apart(place.min.y, from.y));
    let ways = [2, 6, 1, 7, 0, 3, 5].map(|turn| onward.turned(turn));
    let way = ways.into_iter().find(|&way| {
        let is_clear = class
            .footprint(cell.toward(way, 1))
            .intersection(place)
            .is_none();
        let is_free = |view| is_free(ground, (view, ground.floors.get(map)), (agent, cell), way);
        is_clear && ground.zones.view(map, class).is_some_and(is_free)
    });
    match way {
        Some(way) => hurry(ground, actor, legs, way),
        None => {
            ground.lift(agent, legs);
            ground.place_later(agent, legs);
        }
    }
}

/// Takes a step at a run, beginning with this tick whatever the last has left.
fn hurry(ground: &mut Ground, actor: &mut Actor, legs: &mut Legs, way: Direction) {
    let run = legs.motion.speed.pace(true, ground.tick_rate);
    let pace = std::mem::replace(&mut legs.motion.pace, run);
    legs.motion.stride.end = { legs.motion.stride.end }.min(ground.now - SUBTICKS);
    match legs.motion.is_solid() {
        true => ground.tread(RouteStep::Walk(way), legs, (actor.entity, actor.agent)),
        false => ground.take(RouteStep::Walk(way), legs, (actor.entity, actor.agent)),
    }
    legs.motion.pace = pace;
    legs.motion.route.clear();
    actor.void_route();
    actor.wake_pose();
}
