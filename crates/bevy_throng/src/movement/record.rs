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
    state::{Capture, Rows, Store, Wake, ensure},
    tick::due::{Due, MoveDue},
    zone::Zones,
};
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use throng_nav::{MoveClass, Route, Spot};

pub(super) struct MotionStore;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) agents: Vec<MotionRecord>,
    /// Those who claim cells, with the one that each has.
    pub(super) claims: Rows<Option<Spot>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct MotionRecord {
    pub(super) route: Route,
    pub(super) stride: Stride,
    pub(super) pace: u32,
    pub(super) speed: Speed,
    pub(super) class: MoveClass,
    pub(super) is_running: bool,
    pub(super) is_awaiting: bool,
    pub(super) is_stale: bool,
    pub(super) wake: Wake,
}

impl Store for MotionStore {
    type Record = Record;

    fn name() -> Cow<'static, str> {
        "motion".into()
    }

    fn capture(capture: &mut Capture) -> Record {
        let (world, claims) = (capture.world, capture.world.resource::<Claims>());
        let agents = capture.agents().iter().filter_map(|&agent| {
            let motion = world.get::<Motion>(agent)?;
            Some(MotionRecord {
                route: motion.route.clone(),
                stride: motion.stride,
                pace: motion.pace,
                speed: motion.speed,
                class: motion.class,
                is_running: motion.flags.contains(MotionFlags::RUNNING),
                is_awaiting: motion.flags.contains(MotionFlags::AWAITING),
                is_stale: motion.flags.contains(MotionFlags::STALE),
                wake: capture.wake(world.get::<MoveDue>(agent)?.0),
            })
        });
        Record {
            agents: agents.collect(),
            claims: capture
                .rows(|_, agent, _: &super::ClaimsCell| claims.spots.get(&agent).copied()),
        }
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
