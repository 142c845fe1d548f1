//! The record of who exists and where.

use super::{Capture, EntityRef, ModelId, NextModelId, Rows, Store, ensure};
use crate::{
    TickClock,
    agent::{Agent, AgentId, Position, Roster, ThrongRng},
    lifecycle::Comings,
    zone::Zones,
};
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use throng_nav::Cell;

pub(crate) struct AgentStore;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Record {
    /// For the hash. A load sets the clock from the header, which must agree.
    pub(crate) tick: u32,
    pub(crate) next_agent_id: u64,
    pub(crate) next_model_id: u64,
    pub(crate) agents: Vec<AgentRecord>,
    pub(crate) model_ids: Rows<ModelId>,
    /// Agents whose zone has no grid yet.
    pub(crate) waiting: Vec<EntityRef>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct AgentRecord {
    pub(crate) id: AgentId,
    pub(crate) rng: ThrongRng,
    pub(crate) zone: EntityRef,
    pub(crate) cell: Cell,
    pub(crate) is_placed: bool,
}

impl Store for AgentStore {
    type Record = Record;

    fn name() -> Cow<'static, str> {
        "agents".into()
    }

    fn capture(capture: &mut Capture) -> Record {
        let world = capture.world;
        let agents = capture.agents().iter().filter_map(|&entity| {
            let (agent, position) = (world.get::<Agent>(entity)?, world.get::<Position>(entity)?);
            Some(AgentRecord {
                id: agent.id,
                rng: agent.rng.clone(),
                zone: capture.entity(position.zone),
                cell: position.cell(),
                is_placed: position.is_placed(),
            })
        });
        let waiting = world.resource::<Comings>().arrived.iter();
        Record {
            tick: world.resource::<TickClock>().tick(),
            next_agent_id: world.resource::<Roster>().next_id,
            next_model_id: world.resource::<NextModelId>().0,
            agents: agents.collect(),
            model_ids: capture.rows(|_, _, &id: &ModelId| id),
            waiting: waiting.filter_map(|&agent| capture.member(agent)).collect(),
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
