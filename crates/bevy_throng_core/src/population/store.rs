//! The store of who exists and where.

use super::{
    lifecycle::Comings,
    record_v1::{AgentRecord, Record},
};
use crate::{
    action::Slots,
    agent::{Agent, Position, Roster},
    movement::Motion,
    state::{
        Apply, Capture, Incoming, LoadError, ModelId, NextModelId, Scope, Store, component_bytes,
        ensure,
    },
    tick::{TickClock, Turn},
    zone::Zones,
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};

pub(crate) struct AgentStore;

impl Store for AgentStore {
    const IS_STORED_BY_POSITION: bool = true;
    const IS_HASHED_IN_STRETCHES: bool = true;
    const TURN: Turn = super::TURN;
    type Record = Record;

    fn name() -> String {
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
            waiting: waiting
                .take_while(|_| capture.is_first_stretch())
                .filter_map(|&agent| capture.member(agent))
                .collect(),
        }
    }

    fn forget(world: &mut World) {
        *world.resource_mut() = Comings::default();
        *world.resource_mut() = Roster::starting_at(0);
        // So that nobody is taken to have left when these are replaced.
        let mut agents = world.query::<(&mut Agent, &mut Slots, &mut Motion)>();
        for (mut agent, mut slots, mut motion) in agents.iter_mut(world) {
            (*agent, *slots, motion.flags) =
                (Agent::unborn(), Slots::default(), Default::default());
        }
    }

    fn prepare(record: Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        super::restore::prepare(record, incoming)
    }

    fn belongings(world: &mut World, scope: Scope, zone: Entity) -> Vec<Entity> {
        if scope != Scope::Zone {
            return Vec::new();
        }
        let mut agents = world.query_filtered::<(Entity, &Position), Allow<Disabled>>();
        let inside = agents.iter(world).filter(|(_, at)| at.zone == zone);
        inside.map(|(agent, _)| agent).collect()
    }

    fn bytes(world: &World) -> usize {
        // The roster has an entity for each.
        component_bytes::<Agent>(world, |_| size_of::<Entity>())
            + component_bytes::<Position>(world, |_| 0)
    }

    fn check(world: &mut World) -> Result<(), String> {
        let mut agents = world.query_filtered::<(Entity, &Agent, &Position), Allow<Disabled>>();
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

#[cfg(feature = "save")]
impl Record {
    pub(crate) fn agent_ids(&self) -> impl Iterator<Item = crate::agent::AgentId> {
        self.agents.iter().map(|agent| agent.id)
    }
}
