//! The parallel pass over minds, and its budget.

use super::{
    Drafted, Mind,
    domains::Domains,
    fact::ZoneFacts,
    mind::FactView,
    run::{MindTurn, PlanScratch},
    suspend::Suspend,
};
use bevy_ecs::prelude::*;
use bevy_throng_core::{
    AgentId, TickClock,
    action::{Action, Failure, Reason},
    brain::{Brain, Intent, Prefetch, Thinkers},
    diagnostics::Counters,
    spatial::Dead,
    zone::Zones,
};
use std::cmp::Reverse;

impl Brain for Mind {
    const NAME: &'static str = "plan";
    const HEEDS_ORDERS: bool = true;
    /// To give up its plan.
    const THINKS_WHEN_DEAD: bool = true;
    type Decision = ();
    type Scratch = PlanScratch;

    #[inline]
    fn prefetch(&self, prefetch: Prefetch) {
        self.memory
            .as_deref()
            .inspect(|memory| prefetch.value(*memory));
        self.plan.first().inspect(|first| prefetch.value(*first));
    }
}

/// How much planning a tick does. It is not saved, so set it before the first tick.
#[derive(Resource, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlanSettings {
    /// Planning work per tick. One plan counts as many units as its domain has methods and steps.
    pub budget: u64,
}

impl Default for PlanSettings {
    fn default() -> Self {
        Self { budget: 4_000_000 }
    }
}

/// Why a mind does nothing. It converts to the [`Failure`] that the agent's slots show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PlanFailure {
    /// No method of its domain applies.
    NoPlan,
}

impl From<PlanFailure> for Failure {
    fn from(PlanFailure::NoPlan: PlanFailure) -> Self {
        Self::Game(Reason::NO_PLAN)
    }
}

/// The work of this tick so far.
#[derive(Resource, Default)]
pub(super) struct WorkSpent(u64);

type Hindrances = (Option<&'static Drafted>, Option<&'static Dead>);

/// Those who have waited longest come first.
type Rank = (Reverse<u8>, AgentId);

pub(super) fn think(
    mut minds: Thinkers<Mind, Hindrances>,
    (domains, zone_facts, zones): (Res<Domains>, Res<ZoneFacts>, Res<Zones>),
    (settings, clock): (Res<PlanSettings>, Res<TickClock>),
    mut spent: ResMut<WorkSpent>,
    mut counters: ResMut<Counters>,
) {
    let _span = tracing::info_span!("plan").entered();
    spent.0 *= u64::from(minds.is_again());
    let budget = settings.budget.max(1).saturating_sub(spent.0);
    let first_refused = first_over_budget(&minds, &domains, budget);
    minds.think_due(|agent, mind, (drafted, dead)| {
        let kinds = agent.kinds();
        let is_script = |own: Intent| own.is_order() && kinds.name_of(&own) == Suspend::NAME;
        let is_suspended =
            drafted.is_some() || dead.is_some() || agent.intents().any(|own| is_script(own.1));
        let rank = (Reverse(mind.put_off), agent.id());
        let mut turn = MindTurn {
            domain: domains.get(mind.domain)?,
            view: FactView {
                zone_facts: &zone_facts,
                zone: agent.position.zone(),
                now: clock.tick(),
            },
            agent,
            mind,
            zones: &zones,
            tick_rate: clock.rate(),
            may_plan: first_refused.is_none_or(|refused| rank < refused),
            has_queued: false,
            has_orders: false,
        };
        Some(if is_suspended {
            turn.suspend()
        } else {
            turn.think()
        })
    });
    for scratch in minds.scratches() {
        spent.0 += std::mem::take(&mut scratch.work);
        counters.add("plans", std::mem::take(&mut scratch.plans));
        counters.add("plans_put_off", std::mem::take(&mut scratch.put_off));
    }
}

/// The first mind, by rank, that the budget does not cover if all that are due should plan.
fn first_over_budget(
    minds: &Thinkers<Mind, Hindrances>,
    domains: &Domains,
    budget: u64,
) -> Option<Rank> {
    let covered = usize::try_from(budget.checked_div(domains.heaviest)?).ok()?;
    let due = minds.due_if_over(covered)?.into_iter();
    let due = due.filter_map(|(id, mind)| {
        Some((
            (Reverse(mind.put_off), id),
            domains.get(mind.domain)?.weight(),
        ))
    });
    let mut due: Vec<_> = due.collect();
    due.sort_unstable();
    let mut spent = 0;
    let refused = due.into_iter().find(|&(_, weight)| {
        spent += weight;
        spent - weight >= budget
    });
    refused.map(|(rank, _)| rank)
}
