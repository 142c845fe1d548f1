//! The record of minds and of the zones' facts.

use super::{
    FactValue, Mind,
    compiled::{Compiled, Node},
    domains::Domains,
    fact::ZoneFacts,
    mind::Cooldown,
};
use crate::{
    Agent, Position,
    action::{Owner, Slots, pool::IntentPool, record::TargetRecord},
    state::{Capture, EntityRef, NameRef, Store, ensure},
    tick::due::{Due, ThinkDue},
    zone::Zones,
};
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};

pub(super) struct MindStore;

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    /// The fingerprints of the domains in use.
    domains: Vec<(NameRef, u64)>,
    zone_facts: Vec<(EntityRef, Vec<(NameRef, i32)>)>,
    minds: Vec<Option<MindRecord>>,
}

#[derive(Serialize, Deserialize)]
struct MindRecord {
    domain: NameRef,
    plan: Vec<u16>,
    cursor: u16,
    is_bound: bool,
    is_stale: bool,
    is_resting: bool,
    put_off: u8,
    memory: Option<Box<MemoryRecord>>,
}

#[derive(Serialize, Deserialize)]
struct MemoryRecord {
    facts: Vec<(NameRef, ValueRecord, u32)>,
    read: u64,
    wake: u32,
    zone: Option<EntityRef>,
    cooldowns: Vec<Cooldown>,
}

#[derive(Serialize, Deserialize)]
enum ValueRecord {
    Bool(bool),
    Number(i32),
    Target(Option<TargetRecord>),
}

impl MindRecord {
    fn new(world: &World, capture: &mut Capture, mind: &Mind) -> Self {
        let memory = mind.memory.as_ref().map(|memory| {
            let facts = memory.facts.iter().map(|stored| {
                let value = match stored.value {
                    FactValue::Bool(value) => ValueRecord::Bool(value),
                    FactValue::Number(value) => ValueRecord::Number(value),
                    FactValue::Target(target) => ValueRecord::Target(
                        target.map(|target| TargetRecord::new(world, capture, target)),
                    ),
                };
                (capture.interned(stored.name), value, stored.since)
            });
            Box::new(MemoryRecord {
                facts: facts.collect(),
                read: memory.read,
                wake: memory.wake,
                zone: memory.zone.map(|zone| capture.entity(world, zone)),
                cooldowns: memory.cooldowns.clone(),
            })
        });
        Self {
            domain: capture.interned(mind.domain),
            plan: mind.plan.to_vec(),
            cursor: mind.cursor,
            is_bound: mind.is_bound,
            is_stale: mind.is_stale,
            is_resting: mind.is_resting,
            put_off: mind.put_off,
            memory,
        }
    }
}

impl Store for MindStore {
    const NAME: &'static str = "minds";
    type Record = Record;

    fn capture(world: &World, capture: &mut Capture) -> Record {
        let agents = capture.agents();
        let mut used = Vec::new();
        let minds = agents.iter().map(|&agent| {
            let mind = world.get::<Mind>(agent)?;
            used.extend((!used.contains(&mind.domain)).then_some(mind.domain));
            Some(MindRecord::new(world, capture, mind))
        });
        let minds = minds.collect();
        let fingerprint = |name| {
            Some((
                capture.interned(name),
                world.resource::<Domains>().get(name)?.fingerprint,
            ))
        };
        let domains = used.into_iter().filter_map(fingerprint).collect();
        let zone_facts = world.resource::<Zones>().iter().filter_map(|(zone, _)| {
            let facts = world.resource::<ZoneFacts>().0.get(&zone)?.iter();
            let facts = facts
                .map(|&(name, value)| (capture.interned(name), value))
                .collect();
            Some((capture.entity(world, zone), facts))
        });
        Record {
            domains,
            zone_facts: zone_facts.collect(),
            minds,
        }
    }

    fn check(world: &mut World) -> Result<(), String> {
        let mut agents = world.query::<(&Agent, &Position, &Slots, &ThinkDue, Option<&Mind>)>();
        let (pool, domains) = (world.resource::<IntentPool>(), world.resource::<Domains>());
        for (Agent { id, .. }, position, slots, due, mind) in agents.iter(world) {
            let has_actions = pool
                .list(slots.head)
                .any(|(_, intent)| intent.owner == Owner::Plan);
            let has_plan = mind.is_some_and(|mind| !mind.plan.is_empty());
            ensure!(
                has_plan || !has_actions,
                "agent {id} runs the action of a plan that is over"
            );
            let Some((mind, domain)) =
                mind.and_then(|mind| Some((mind, domains.get(mind.domain)?)))
            else {
                continue;
            };
            ensure!(
                !mind.is_bound || is_well_formed(&mind.plan, domain),
                "agent {id} has a malformed plan"
            );
            let has_reason = match has_plan {
                true => slots.plan_pending > 0,
                false => mind.is_resting,
            };
            ensure!(
                has_reason || due.0 != Due::NEVER || !position.is_placed(),
                "agent {id} waits without a reason"
            );
        }
        Ok(())
    }
}

fn is_well_formed(plan: &[u16], domain: &Compiled) -> bool {
    let depth = plan
        .iter()
        .try_fold(0_usize, |depth, &bits| match Node::unpack(bits) {
            Node::Enter(method) => {
                (usize::from(method) < domain.methods.len()).then_some(depth + 1)
            }
            Node::Operator(operator) => {
                (usize::from(operator) < domain.operators.len()).then_some(depth)
            }
            Node::Leave => depth.checked_sub(1),
        });
    depth == Some(0)
}
