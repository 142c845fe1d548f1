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
    state::{Capture, EntityRef, Few, NameRef, Rows, Store, ensure},
    tick::due::{Due, ThinkDue},
    zone::Zone,
};
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::{borrow::Cow, collections::BTreeMap};

pub(super) struct MindStore;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    /// The fingerprints of the domains in use. A plan means something only with its own.
    pub(super) domains: Vec<(NameRef, u64)>,
    /// Of the facts whose version is not 1.
    pub(super) versions: BTreeMap<String, u32>,
    pub(super) zone_facts: Rows<Vec<(NameRef, i32)>>,
    pub(super) minds: Rows<MindRecord>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct MindRecord {
    pub(super) domain: NameRef,
    pub(super) plan: Few<u16, 20>,
    pub(super) cursor: u16,
    pub(super) is_bound: bool,
    pub(super) is_stale: bool,
    pub(super) is_resting: bool,
    pub(super) put_off: u8,
    pub(super) memory: Option<MemoryRecord>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct MemoryRecord {
    /// Each with the tick in which it was set.
    pub(super) facts: Few<(NameRef, ValueRecord, u32), 10>,
    pub(super) read: u64,
    pub(super) wake: u32,
    pub(super) zone: Option<EntityRef>,
    pub(super) cooldowns: Vec<Cooldown>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum ValueRecord {
    Bool(bool),
    Number(i32),
    Target(Option<TargetRecord>),
}

/// The facts for which the game has named a version.
#[derive(Resource, Default)]
pub(super) struct FactVersions(pub(super) BTreeMap<String, u32>);

impl MindRecord {
    fn new(capture: &mut Capture, mind: &Mind) -> Self {
        let memory = mind.memory.as_ref().map(|memory| {
            let facts = memory.facts.iter().map(|stored| {
                let value = match stored.value {
                    FactValue::Bool(value) => ValueRecord::Bool(value),
                    FactValue::Number(value) => ValueRecord::Number(value),
                    FactValue::Target(target) => {
                        ValueRecord::Target(target.map(|target| TargetRecord::new(capture, target)))
                    }
                };
                (capture.interned(stored.name), value, stored.since)
            });
            MemoryRecord {
                facts: facts.collect(),
                read: memory.read,
                wake: memory.wake,
                zone: memory.zone.map(|zone| capture.entity(zone)),
                cooldowns: memory.cooldowns.clone(),
            }
        });
        Self {
            domain: capture.interned(mind.domain),
            plan: mind.plan.iter().copied().collect(),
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
    type Record = Record;

    fn name() -> Cow<'static, str> {
        "minds".into()
    }

    fn capture(capture: &mut Capture) -> Record {
        let (world, mut used) = (capture.world, Vec::new());
        let minds = capture.rows(|capture, _, mind: &Mind| {
            used.extend((!used.contains(&mind.domain)).then_some(mind.domain));
            MindRecord::new(capture, mind)
        });
        let domains = used.into_iter().filter_map(|name| {
            let fingerprint = world.resource::<Domains>().get(name)?.fingerprint;
            Some((capture.interned(name), fingerprint))
        });
        let domains = domains.collect();
        let mut zone_facts: Rows<Vec<_>> = capture.rows(|capture, zone, _: &Zone| {
            let facts = world
                .resource::<ZoneFacts>()
                .0
                .get(&zone)
                .into_iter()
                .flatten();
            facts
                .map(|&(name, value)| (capture.interned(name), value))
                .collect()
        });
        zone_facts.retain(|(_, facts)| !facts.is_empty());
        let versions = world.get_resource::<FactVersions>();
        Record {
            domains,
            versions: versions
                .map(|versions| versions.0.clone())
                .unwrap_or_default(),
            zone_facts,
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

pub(super) fn is_well_formed(plan: &[u16], domain: &Compiled) -> bool {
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
