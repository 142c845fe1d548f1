//! The record of every agent's legs.

use super::{
    Motion, Speed,
    claims::Claims,
    motion::{MotionFlags, Stride},
};
use crate::{
    action::{Slots, pool::IntentPool},
    agent::{Agent, Position},
    route::RouteService,
    state::{Capture, Store, ensure},
    tick::due::{Due, MoveDue},
    zone::Zones,
};
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use throng_nav::{MoveClass, Route, Spot};

pub(super) struct MotionStore;

#[derive(Serialize, Deserialize)]
pub(super) struct MotionRecord {
    route: Route,
    stride: Stride,
    pace: u32,
    speed: Speed,
    class: MoveClass,
    flags: MotionFlags,
    due: Due,
    claim: Option<Spot>,
}

impl Store for MotionStore {
    const NAME: &'static str = "motion";
    type Record = Vec<MotionRecord>;

    fn capture(world: &World, capture: &mut Capture) -> Self::Record {
        let claims = world.resource::<Claims>();
        let record = |&agent: &Entity| {
            let motion = world.get::<Motion>(agent)?;
            let mut flags = motion.flags;
            flags.set(MotionFlags::INDEXED, false);
            Some(MotionRecord {
                route: motion.route.clone(),
                stride: motion.stride,
                pace: motion.pace,
                speed: motion.speed,
                class: motion.class,
                flags,
                due: world.get::<MoveDue>(agent)?.0,
                claim: claims.spots.get(&agent).copied(),
            })
        };
        capture.agents().iter().filter_map(record).collect()
    }

    fn check(world: &mut World) -> Result<(), String> {
        let mut agents = world.query::<(Entity, &Agent, &Position, &Motion, &Slots, &MoveDue)>();
        let (pool, zones) = (world.resource::<IntentPool>(), world.resource::<Zones>());
        for (entity, Agent { id, .. }, position, motion, slots, due) in agents.iter(world) {
            if due.0 == Due::NOW {
                continue;
            }
            let mut intents = pool.list(slots.head).map(|(_, intent)| intent);
            let active = intents.find(|intent| intent.kind.is_move() && intent.state.is_running());
            let (is_walking, is_awaiting) = (due.0 != Due::NEVER, motion.is_awaiting_route());
            match active {
                None => ensure!(
                    !is_walking && !is_awaiting,
                    "agent {id} moves without an intent"
                ),
                Some(intent) => ensure!(
                    is_walking
                        || is_awaiting
                        || intent.kind == crate::action::kinds::KindId::FOLLOW,
                    "agent {id} has a move and will never step"
                ),
            }
            ensure!(
                is_walking || motion.route.is_empty(),
                "agent {id} has a route and stands"
            );
            ensure!(
                motion
                    .route
                    .is_walkable(zones.atlas(), motion.class, position.spot),
                "the route of agent {id} has an illegal step"
            );
            ensure!(
                !is_awaiting || world.resource::<RouteService>().has_request_of(entity),
                "agent {id} awaits a route that nobody looks for"
            );
        }
        let claims = world.resource::<Claims>();
        ensure!(
            claims.holders.len() == claims.spots.len(),
            "a claim has no holder"
        );
        for (&agent, spot) in &claims.spots {
            ensure!(
                claims.holders.get(spot) == Some(&agent) && world.get_entity(agent).is_ok(),
                "the claim on {} is stale",
                spot.cell
            );
        }
        Ok(())
    }
}
