//! Putting agents back, with their ids and their cells.

use super::{Apply, Ids, LoadError, Restorable, Restore, Source, expect};
use crate::{
    Agent, AgentId, Position,
    agent::Roster,
    lifecycle::Comings,
    state::{
        EntityRef, ModelId, NextModelId, Translate,
        agents::{AgentStore, Record},
    },
    tick::Turn,
    zone::Zones,
};
use bevy_ecs::prelude::*;
use std::collections::BTreeSet;
use throng_nav::Spot;

/// Leaves room for every id that a world can hand out.
const LAST_ID: u64 = 1 << 62;

impl Restorable for AgentStore {
    const TURN: Turn = Turn::Agent;

    fn prepare(record: Record, source: &Source) -> Result<Apply, LoadError> {
        let Record {
            agents, model_ids, ..
        } = &record;
        source.expect_members(model_ids)?;
        let others = model_ids
            .iter()
            .filter(|(at, _)| at.0 > source.header.agents);
        let is_counted =
            agents.len() == source.agents() && others.count() == source.header.others as usize;
        expect(is_counted, "the entities do not match the header")?;
        expect(record.tick == source.header.tick, "it has two clocks")?;
        let known: BTreeSet<_> = model_ids.iter().map(|(_, id)| id).collect();
        let are_ids_valid = agents.is_sorted_by(|a, b| a.id < b.id)
            && agents
                .last()
                .is_none_or(|last| last.id.0 < record.next_agent_id)
            && known.len() == model_ids.len()
            && known
                .last()
                .is_none_or(|last| last.0 < record.next_model_id)
            && record.next_agent_id.max(record.next_model_id) <= LAST_ID;
        expect(are_ids_valid, "an id is impossible")?;
        if !source.is_whole() && source.ids == Ids::Keep {
            let (world, roster) = (source.world, source.world.resource::<Roster>());
            if let Some(mut all) = world.try_query::<&ModelId>().filter(|_| !known.is_empty())
                && all.iter(world).any(|id| known.contains(id))
            {
                return Err(LoadError::PartExists);
            }
            if let Some(twin) = agents.iter().find(|agent| roster.get(agent.id).is_some()) {
                return Err(LoadError::AgentExists(twin.id));
            }
        }
        Ok(Box::new(|restore| apply(restore, record)))
    }
}

fn apply(restore: &mut Restore, mut record: Record) {
    hand_out_ids(restore, &mut record);
    let subject = restore.subject().0.checked_sub(1);
    let subject = subject.and_then(|row| record.agents.get(row as usize));
    let origin = subject.map(|agent| (restore.entity(agent.zone), agent.cell));
    restore.is_moved = restore.landing.is_some() && restore.landing != origin;
    let zones = restore.world.resource::<Zones>();
    let bundles = record.agents.into_iter().map(|saved| {
        let (zone, cell) = match restore.landing.filter(|_| restore.is_moved) {
            Some(landing) => landing,
            None => (restore.entity(saved.zone), saved.cell),
        };
        let map = zones.map(zone).filter(|_| saved.is_placed);
        let mut bundle = Agent::at(cell).in_zone(zone);
        bundle.agent = Agent {
            id: restore.agent_id(saved.id),
            rng: saved.rng,
        };
        bundle.position.spot = Spot {
            map: map.unwrap_or(Position::NO_MAP),
            cell,
        };
        bundle
    });
    restore.bundles = bundles.collect();
    for row in 0..restore.bundles.len() {
        let (id, agent) = (restore.bundles[row].agent.id, restore.agent(row));
        restore.world.resource_mut::<Roster>().insert(id, agent);
    }
    // Before any component that requires an id, and would take a new one.
    restore.attach_early(record.model_ids, |_, id| id);
    // In a part, the intake places whoever was in no zone. A whole world keeps the stranded so.
    if restore.is_whole() {
        let waiting = record
            .waiting
            .iter()
            .map(|&agent: &EntityRef| restore.entity(agent));
        let waiting = waiting.collect();
        restore.finally(|restore| {
            let loaded = restore.world.resource::<Roster>().next_id;
            let mut arrived = std::mem::replace(
                &mut restore.world.resource_mut::<Comings>().arrived,
                waiting,
            );
            let is_new = |agent: &Agent| agent.id >= AgentId(loaded);
            arrived.retain(|&agent| restore.world.get(agent).is_some_and(is_new));
            restore
                .world
                .resource_mut::<Comings>()
                .arrived
                .extend(arrived);
        });
    }
}

fn hand_out_ids(restore: &mut Restore, record: &mut Record) {
    let (mut next_agent, mut next_other) = (record.next_agent_id, record.next_model_id);
    let first_agent = restore.world.resource::<Roster>().next_id;
    let first_other = restore.world.resource::<NextModelId>().0;
    if !restore.keeps_ids() {
        restore.renamed = (
            record.agents.iter().map(|agent| agent.id).collect(),
            first_agent,
        );
        for (number, (_, id)) in (first_other..).zip(&mut record.model_ids) {
            restore
                .renumbered
                .insert(std::mem::replace(id, ModelId(number)), ModelId(number));
        }
        next_agent = first_agent + record.agents.len() as u64;
        next_other = first_other + record.model_ids.len() as u64;
    } else if !restore.is_whole() {
        (next_agent, next_other) = (next_agent.max(first_agent), next_other.max(first_other));
    }
    restore.world.resource_mut::<Roster>().next_id = next_agent;
    restore.world.resource_mut::<NextModelId>().0 = next_other;
}
