//! Throwing an agent back, as far as walls and bodies let it go.

use crate::{
    action::{OrderError, Orders},
    movement::walkers::Walkers,
    tick::SUBTICKS,
    zone::Zones,
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use throng_nav::{Direction, RouteStep};

const CELLS_PER_SECOND: u32 = 15;

impl Orders<'_> {
    /// Throws an agent up to so many cells in a direction. It stops at a closed cell or an enemy's gate, and if
    /// it is solid at a solid body. Its actions go on, and its move finds a new route. A frozen agent stays.
    pub fn knock_back(&mut self, agent: Entity, direction: Direction, cells: u8) {
        // Whoever has just been spawned, teleported or killed must take or leave its room first.
        let place =
            |In(()), walkers: Walkers, zones: Res<Zones>| super::placing::place(walkers, zones);
        self.push(place, ());
        self.push_fallible(agent, knock_back, (agent, direction, cells));
    }
}

fn knock_back(
    In((agent, direction, cells)): In<(Entity, Direction, u8)>,
    mut walkers: Walkers,
    zones: Res<Zones>,
    frozen: Query<(), With<Disabled>>,
) -> Result<(), OrderError> {
    let done = walkers.with(&zones, agent, |actor, legs, ground| {
        let (start, class, pace) = (legs.position.spot, legs.motion.class, legs.motion.pace);
        let Some(view) = zones
            .view(start.map, class)
            .filter(|_| !frozen.contains(agent))
        else {
            return;
        };
        let floor = ground
            .floors
            .get(start.map)
            .filter(|_| legs.motion.is_solid());
        legs.motion.pace = SUBTICKS as u32 * ground.tick_rate / CELLS_PER_SECOND;
        for _ in 0..cells {
            let (from, step) = (legs.position.cell(), RouteStep::Walk(direction));
            let is_barred = floor.is_some_and(|floor| {
                !floor.has_room(agent, from.toward(direction, 1), class)
                    || floor.is_squeeze(from, direction, class, ground.tick())
            });
            match floor {
                _ if is_barred
                    || ground.gate_against(legs, step).is_some()
                    || !view.can_step(from, direction) =>
                {
                    break;
                }
                Some(_) => ground.tread(step, legs, (actor.entity, actor.agent)),
                None => ground.take(step, legs, (actor.entity, actor.agent)),
            }
        }
        legs.motion.pace = pace;
        if legs.position.spot != start {
            legs.motion.route.clear();
            actor.void_route();
            actor.wake_pose();
        }
    });
    done.ok_or(OrderError::NoSuchAgent)
}
