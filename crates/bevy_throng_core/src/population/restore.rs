//! Putting agents back, with their ids and their cells.

use super::{AgentBundle, lifecycle::Comings, record_v1::Record};
use crate::{
    action::Slots,
    agent::{Agent, Position, Roster},
    movement::Motion,
    state::{Apply, EntityRef, Incoming, LoadError, ModelId, NextModelId, Restore, column},
    tick::IdRange,
    zone::Zones,
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use std::collections::BTreeSet;
use throng_nav::Spot;

/// Leaves room for every id that a world can hand out.
const LAST_ID: u64 = 1 << 62;

pub(super) fn prepare(record: Record, incoming: &Incoming) -> Result<Apply, LoadError> {
    let Record {
        agents, model_ids, ..
    } = &record;
    incoming.expect_members(model_ids)?;
    let others = model_ids
        .iter()
        .filter(|(at, _)| at.0 > incoming.extent.agents);
    let is_counted =
        agents.len() == incoming.agents() && others.count() == incoming.extent.others as usize;
    LoadError::unless(is_counted, "the entities do not match the header")?;
    LoadError::unless(record.tick == incoming.extent.tick, "it has two clocks")?;
    let known: BTreeSet<_> = model_ids.iter().map(|(_, id)| id).collect();
    let is_given = |id: u64, next: u64| id < LAST_ID && !IdRange::is_yet_to_come(id, next);
    let are_ids_valid = agents.is_sorted_by(|a, b| a.id < b.id)
        && agents
            .iter()
            .all(|agent| is_given(agent.id.0, record.next_agent_id))
        && known.len() == model_ids.len()
        && known.iter().all(|id| is_given(id.0, record.next_model_id))
        && record.next_agent_id.max(record.next_model_id) <= LAST_ID;
    LoadError::unless(are_ids_valid, "an id is impossible")?;
    if !incoming.is_whole() && incoming.extent.keeps_ids {
        let (world, roster) = (incoming.world, incoming.world.resource::<Roster>());
        if let Some(mut all) = world
            .try_query_filtered::<&ModelId, Allow<Disabled>>()
            .filter(|_| !known.is_empty())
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

fn apply(restore: &mut Restore, mut record: Record) {
    hand_out_ids(restore, &mut record);
    let subject = restore.extent.subject.0.checked_sub(1);
    let subject = subject.and_then(|row| record.agents.get(row as usize));
    let origin = subject.map(|agent| (restore.entity(agent.zone), agent.cell));
    restore.is_moved = restore.extent.landing.is_some() && restore.extent.landing != origin;
    let zones = restore.world.resource::<Zones>();
    let agents = record.agents.into_iter().map(|saved| {
        let (zone, cell) = match restore.extent.landing.filter(|_| restore.is_moved) {
            Some(landing) => landing,
            None => (restore.entity(saved.zone), saved.cell),
        };
        let map = zones.map(zone).filter(|_| saved.is_placed);
        let (id, map) = (restore.agent_id(saved.id), map.unwrap_or(Position::NO_MAP));
        (
            Agent { id, rng: saved.rng },
            Position {
                zone,
                spot: Spot { map, cell },
            },
        )
    });
    restore.agents = agents.collect();
    restore.assembler = assemble;
    for row in 0..restore.agents.len() {
        let (id, agent) = (restore.agents[row].0.id, restore.agent(row));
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
            let is_new = |agent: &Agent| {
                agent
                    .id()
                    .is_none_or(|id| IdRange::is_yet_to_come(id.0, loaded))
            };
            arrived.retain(|&agent| restore.world.get(agent).is_some_and(is_new));
            restore
                .world
                .resource_mut::<Comings>()
                .arrived
                .extend(arrived);
        });
    }
}

/// An agent's own components are inserted as one, from what their stores have staged.
fn assemble(restore: &mut Restore) {
    let (slots, motions): (Vec<Slots>, Vec<Motion>) = (restore.unstage(), restore.unstage());
    let parts = std::mem::take(&mut restore.agents)
        .into_iter()
        .zip(slots)
        .zip(motions);
    let bundles = parts.map(|(((agent, position), slots), motion)| AgentBundle {
        agent,
        position,
        motion,
        slots,
    });
    restore
        .early_columns
        .push(column((1..).map(EntityRef).zip(bundles)));
}

fn hand_out_ids(restore: &mut Restore, record: &mut Record) {
    let (mut next_agent, mut next_other) = (record.next_agent_id, record.next_model_id);
    let first_agent = restore.world.resource::<Roster>().next_id;
    let first_other = restore.world.resource::<NextModelId>().0;
    if !restore.extent.keeps_ids {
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
        // The part may hold ids of this world's range that it has yet to give, if the world has gone
        // back to an older save. Those of other ranges are not its concern.
        let past_all = |own: u64, saved: u64, ids: &mut dyn Iterator<Item = u64>| {
            let taken = ids.map(|id| id + 1).chain([saved]);
            taken
                .filter(|&next| IdRange::is_shared_by(next, own))
                .fold(own, u64::max)
        };
        next_agent = past_all(
            first_agent,
            next_agent,
            &mut record.agents.iter().map(|agent| agent.id.0),
        );
        next_other = past_all(
            first_other,
            next_other,
            &mut record.model_ids.iter().map(|row| row.1.0),
        );
    }
    restore.world.resource_mut::<Roster>().next_id = next_agent;
    restore.world.resource_mut::<NextModelId>().0 = next_other;
}
