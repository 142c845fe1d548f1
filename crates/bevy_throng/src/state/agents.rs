//! The record of who exists and where.

use super::{Capture, NextModelId, Store, ensure};
use crate::{
    TickClock,
    agent::{Agent, AgentId, Position, Roster, ThrongRng},
    zone::Zones,
};
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use throng_nav::Spot;

pub(super) struct AgentStore;

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    tick: u32,
    next_agent_id: u64,
    next_model_id: u64,
    agents: Vec<(AgentId, ThrongRng, Spot)>,
}

impl Store for AgentStore {
    const NAME: &'static str = "agents";
    type Record = Record;

    fn capture(world: &World, capture: &mut Capture) -> Record {
        let row = |&entity: &Entity| {
            let (agent, position) = (world.get::<Agent>(entity)?, world.get::<Position>(entity)?);
            Some((agent.id, agent.rng.clone(), position.spot))
        };
        Record {
            tick: world.resource::<TickClock>().tick(),
            next_agent_id: world.resource::<Roster>().next_id,
            next_model_id: world.resource::<NextModelId>().0,
            agents: capture.agents().iter().filter_map(row).collect(),
        }
    }

    fn check(world: &mut World) -> Result<(), String> {
        let mut agents = world.query::<(Entity, &Agent, &Position)>();
        let (roster, zones) = (world.resource::<Roster>(), world.resource::<Zones>());
        let mut count = 0;
        for (entity, agent, position) in agents.iter(world) {
            let Some(id) = agent.id() else { continue };
            count += 1;
            ensure!(
                roster.get(id) == Some(entity),
                "agent {id} is not in the roster"
            );
            ensure!(
                !position.is_placed() || zones.zone(position.spot.map) == Some(position.zone),
                "agent {id} is on a map that is not its zone's"
            );
        }
        let listed = roster.len();
        ensure!(
            count == listed,
            "{listed} agents are listed and {count} exist"
        );
        Ok(())
    }
}
