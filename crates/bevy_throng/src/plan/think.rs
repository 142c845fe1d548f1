//! The parallel pass over minds, and its budget.

use super::{
    Mind,
    domains::Domains,
    fact::ZoneFacts,
    mind::FactView,
    run::{Scratch, Thinker},
};
use crate::{
    AgentId, Position, ThrongSettings,
    action::ledger::{ActorColumns, ActorData, Select, Stage, untracked},
    action::slot::PlanVerdict,
    diagnostics::Counters,
    movement::Motion,
    tick::{
        due::{Due, Wanted},
        parallel::PerThread,
        prefetch::{prefetch, prefetch_ends, staggered},
    },
    zone::Zones,
};
use bevy_ecs::prelude::*;
use std::cmp::Reverse;

#[derive(Resource, Default)]
pub(super) struct Thinking {
    scratch: PerThread<Scratch>,
    /// The tick in which `spent` was spent.
    tick: u32,
    spent: u64,
}

/// Those who have waited longest come first.
type Rank = (Reverse<u8>, AgentId);
type Table<'a> = (
    ActorColumns<'a>,
    (&'a mut [Mind], (&'a [Position], &'a [Motion])),
);

pub(super) fn think(
    mut stage: Stage,
    mut agents: Query<(ActorData, &mut Mind, &Position, &Motion)>,
    (domains, zone_facts, zones): (Res<Domains>, Res<ZoneFacts>, Res<Zones>),
    settings: Res<ThrongSettings>,
    mut thinking: ResMut<Thinking>,
    mut counters: ResMut<Counters>,
) {
    let _span = tracing::info_span!("plan").entered();
    let (now, tick_rate) = (stage.clock.tick(), stage.clock.rate());
    // Later passes of a tick serve only those who have been woken since.
    let wanted = if std::mem::replace(&mut thinking.tick, now) == now {
        Wanted::NOW
    } else {
        thinking.spent = 0;
        Wanted::now_or_at(now)
    };
    let tables = agents.contiguous_iter_mut().into_iter().flatten();
    let tables: Vec<Table> = tables
        .map(|(actors, minds, positions, motions)| {
            (
                ActorColumns::new(actors),
                (untracked(minds), (positions, motions)),
            )
        })
        .collect();
    let budget = settings.plan_budget.max(1).saturating_sub(thinking.spent);
    let first_refused = first_over_budget(&tables, wanted, &domains, budget);
    let select = Select::Think(wanted);
    stage.visit(
        tables.into_iter(),
        select,
        &mut thinking.scratch,
        |chunk, more, rows, scratch| {
            let (minds, (positions, motions)) = more;
            for [first, second, third, last] in staggered(rows) {
                if let Some(row) = first {
                    chunk.prefetch_agent(row);
                    prefetch_ends(&minds[row]);
                    prefetch(&positions[row]);
                    prefetch(&motions[row]);
                }
                if let Some(row) = second {
                    chunk.prefetch_first_intent(row);
                    minds[row].memory.as_deref().into_iter().for_each(prefetch);
                    minds[row].plan.first().into_iter().for_each(prefetch);
                }
                if let Some(memory) = third.and_then(|row| minds[row].memory.as_deref()) {
                    memory.facts.iter().step_by(2).for_each(prefetch);
                }
                let Some(row) = last else { continue };
                let actor = &mut chunk.actor(row);
                let (mind, position) = (&mut minds[row], &positions[row]);
                let Some(domain) = domains.get(mind.domain).filter(|_| position.is_placed()) else {
                    // Losing its zone is no fault of the plan's, so no method cools down for it.
                    actor.slots.plan_verdict = actor.slots.plan_verdict.min(PlanVerdict::Disturbed);
                    actor.think_due.0 = Due::NEVER;
                    continue;
                };
                let rank = (Reverse(mind.put_off), actor.agent.id);
                let due = Thinker {
                    actor,
                    mind,
                    domain,
                    position,
                    class: motions[row].class,
                    zones: &zones,
                    view: FactView {
                        zone_facts: &zone_facts,
                        zone: position.zone,
                        now,
                    },
                    tick_rate,
                    may_plan: first_refused.is_none_or(|refused| rank < refused),
                    scratch,
                }
                .think();
                actor.think_due.0 = due;
            }
        },
    );
    let Thinking { scratch, spent, .. } = &mut *thinking;
    for scratch in scratch.iter_mut() {
        *spent += std::mem::take(&mut scratch.work);
        counters.add("plans", std::mem::take(&mut scratch.plans));
        counters.add("plans_put_off", std::mem::take(&mut scratch.put_off));
    }
}

/// The first mind, by rank, that the budget does not cover if all that are due should plan.
fn first_over_budget(
    tables: &[Table],
    wanted: Wanted,
    domains: &Domains,
    budget: u64,
) -> Option<Rank> {
    let fits = |minds: usize| (minds as u64).saturating_mul(domains.heaviest) <= budget;
    if fits(
        tables
            .iter()
            .map(|(columns, _)| columns.entities.len())
            .sum(),
    ) || fits(
        tables
            .iter()
            .map(|(columns, _)| wanted.count(columns.think_due))
            .sum(),
    ) {
        return None;
    }
    let (mut due, mut rows) = (Vec::new(), Vec::new());
    for (columns, (minds, _)) in tables {
        wanted.find(columns.think_due, &mut rows);
        due.extend(rows.iter().filter_map(|&row| {
            let (mind, agent) = (&minds[row], &columns.agents[row]);
            Some((
                (Reverse(mind.put_off), agent.id),
                domains.get(mind.domain)?.weight(),
            ))
        }));
    }
    due.sort_unstable();
    let mut spent = 0;
    let refused = due.into_iter().find(|&(_, weight)| {
        spent += weight;
        spent - weight >= budget
    });
    refused.map(|(rank, _)| rank)
}
