//! The store of minds and of the zones' facts.

use super::{
    FactValue, Mind,
    compiled::{Compiled, Node},
    domains::Domains,
    fact::ZoneFacts,
    mind::{Cooldown, Retry},
    record_v1::{CooldownRecord, MemoryRecord, MindRecord, Record, RetryRecord, ValueRecord},
};
use bevy_ecs::prelude::*;
use bevy_throng_core::{
    Agent, Position,
    action::Slots,
    brain::{ActionKinds, Alarm, Brain, Intent, IntentPool, Turn},
    ensure, same_variants,
    state::{Apply, Capture, Incoming, LoadError, Rows, Store, component_bytes},
    zone::Zone,
};
use std::collections::BTreeMap;

pub(super) struct MindStore;

same_variants!(
    Retry,
    RetryRecord {
        Open,
        Granted,
        Denied
    }
);

impl From<Cooldown> for CooldownRecord {
    fn from(
        Cooldown {
            method,
            strikes,
            until,
            retry,
            cause: _,
        }: Cooldown,
    ) -> Self {
        let retry = retry.into();
        Self {
            method,
            strikes,
            until,
            retry,
        }
    }
}

impl From<CooldownRecord> for Cooldown {
    fn from(
        CooldownRecord {
            method,
            strikes,
            until,
            retry,
        }: CooldownRecord,
    ) -> Self {
        let (retry, cause) = (retry.into(), None);
        Self {
            method,
            strikes,
            until,
            retry,
            cause,
        }
    }
}

/// The facts for which the game has named a version.
#[derive(Resource, Default)]
pub(super) struct FactVersions(pub(super) BTreeMap<String, u32>);

impl MindRecord {
    fn new(capture: &mut Capture, mind: &Mind) -> Self {
        let memory = mind.memory.as_ref().map(|memory| {
            let facts = memory.facts.iter().map(|packed| {
                let stored = packed.unpack();
                let value = match stored.value {
                    FactValue::Bool(value) => ValueRecord::Bool(value),
                    FactValue::Number(value) => ValueRecord::Number(value),
                    FactValue::Target(target) => {
                        ValueRecord::Target(target.map(|target| capture.target(target)))
                    }
                };
                (capture.interned(stored.name), value, stored.since)
            });
            MemoryRecord {
                facts: facts.collect(),
                read: memory.read,
                wake: memory.wake,
                zone: memory.zone.map(|zone| capture.entity(zone)),
                cooldowns: memory.cooldowns.iter().map(|&one| one.into()).collect(),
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
    const IS_STORED_BY_POSITION: bool = true;
    const IS_HASHED_IN_STRETCHES: bool = true;
    const TURN: Turn = super::TURN;
    type Record = Record;

    fn name() -> String {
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

    fn forget(world: &mut World) {
        *world.resource_mut() = ZoneFacts::default();
    }

    fn prepare(record: Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        super::restore::prepare(record, incoming)
    }

    fn bytes(world: &World) -> usize {
        component_bytes(world, Mind::heap_bytes)
    }

    fn check(world: &mut World) -> Result<(), String> {
        let mut agents = world.query::<(&Agent, &Position, &Slots, &Alarm, Option<&Mind>)>();
        let (pool, domains) = (world.resource::<IntentPool>(), world.resource::<Domains>());
        let kinds = world.resource::<ActionKinds>();
        for (agent, position, slots, due, mind) in agents.iter(world) {
            let Some(id) = agent.id() else { continue };
            let is_step = |own: &Intent| kinds.owner_of(own) == Mind::NAME && !own.hold().is_bid();
            let has_actions = pool.of(slots).any(|(_, intent)| is_step(&intent));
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
                true => slots.is_awaited(),
                false => mind.is_resting,
            };
            ensure!(
                has_reason || due.is_set() || !position.is_placed(),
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
