//! The store of every agent's legs.

use super::{
    Motion,
    claims::Claims,
    motion::{MotionFlags, Stride},
    record_v1::{MotionRecord, Record, StrideRecord},
};
use crate::{
    action::{Slots, alarm::MoveDue, pool::IntentPool},
    agent::{Agent, Position},
    route::RouteService,
    state::{
        Apply, Capture, Incoming, LoadError, OldData, Store, component_bytes, ensure, same_fields,
    },
    tick::{Turn, due::Due},
    zone::Zones,
};
use bevy_ecs::prelude::*;

pub(super) struct MotionStore;

same_fields!(
    Stride,
    StrideRecord {
        end,
        duration,
        lead,
        from,
        before
    }
);

impl Store for MotionStore {
    const IS_STORED_BY_POSITION: bool = true;
    /// Version 2 has the record of version 1, and its routes may hold lines.
    const VERSION: u32 = 2;
    const IS_HASHED_IN_STRETCHES: bool = true;
    const TURN: Turn = Turn::MOVEMENT;
    type Record = Record;

    fn name() -> String {
        "motion".into()
    }

    fn capture(capture: &mut Capture) -> Record {
        let (world, claims) = (capture.world, capture.world.resource::<Claims>());
        let agents = capture.agents().iter().filter_map(|&agent| {
            let motion = world.get::<Motion>(agent)?;
            Some(MotionRecord {
                route: (&motion.route).into(),
                stride: motion.stride.into(),
                pace: motion.pace,
                speed: motion.speed,
                class: motion.class.with_side(1),
                is_running: motion.is_running(),
                is_awaiting: motion.is_awaiting_route(),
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

    fn migrate(old: OldData) -> Result<Record, String> {
        match old.version() {
            1 => old.read(),
            _ => old.refuse(),
        }
    }

    fn forget(world: &mut World) {
        *world.resource_mut() = Claims::default();
        *world.resource_mut() = super::long_routes::LongRoutes::default();
        world
            .resource_mut::<super::scratch::Walks>()
            .crossings()
            .clear();
    }

    fn prepare(record: Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        super::restore::prepare(record, incoming)
    }

    fn bytes(world: &World) -> usize {
        component_bytes::<Motion>(world, |motion| motion.route.heap_bytes())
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
                    (!is_walking || motion.is_solid()) && !is_awaiting,
                    "agent {id} moves without an intent"
                ),
                Some(intent) => ensure!(
                    is_walking
                        || is_awaiting
                        || intent.kind == crate::action::kind_id::KindId::FOLLOW,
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
                is_awaiting
                    == world
                        .resource::<RouteService>()
                        .request_of(entity)
                        .is_some(),
                "agent {id} and the route service disagree on whether it awaits a route"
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
