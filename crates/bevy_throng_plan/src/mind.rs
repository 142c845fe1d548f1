//! The component that makes an agent plan, and the facts that it keeps.

use super::{
    Fact, FactValue,
    compiled::{Compiled, FactInfo, Link, NEED_MAX, NEED_UNIT, Node},
    domains::DomainName,
    fact::{FactName, FactValueType, ZoneFacts},
    stored_fact::{PackedFact, StoredFact},
};
use bevy_ecs::{lifecycle::HookContext, prelude::*, world::DeferredWorld};
use bevy_reflect::Reflect;
use bevy_throng_core::{
    action::Failure,
    elapsed,
    state::{Loading, Thawed},
};
use smallvec::SmallVec;

/// Makes an agent plan with a [`Domain`](super::Domain). It waits for a domain that is loading, and one
/// that never comes is [an error](bevy_throng_core::UnknownNames). Removing or replacing the component cancels the plan's actions.
#[derive(Component, Clone, Debug, Reflect)]
#[type_path = "bevy_throng::plan::mind"]
#[reflect(opaque, Component, Debug)]
#[component(on_insert = drop_copied_plan)]
pub struct Mind {
    /// Packed [`Node`]s; empty without a plan.
    pub(super) plan: SmallVec<[u16; 8]>,
    /// Only minds that have facts or have failed need one.
    pub(super) memory: Option<Box<Memory>>,
    pub(super) domain: DomainName,
    /// The next entry of the plan.
    pub(super) cursor: u16,
    /// The facts are in the order of the domain as it is now.
    pub(super) is_bound: bool,
    /// A fact that the plan read has changed.
    pub(super) is_stale: bool,
    /// There is nothing to do until a fact changes.
    pub(super) is_resting: bool,
    /// For how many ticks the budget has put off its planning.
    pub(super) put_off: u8,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Memory {
    /// Those of the agent. The few that most domains have need no allocation of their own.
    pub(super) facts: SmallVec<[PackedFact; 6]>,
    /// One bit per fact that the plan has read.
    pub(super) read: u64,
    /// When a need next crosses a threshold or a cooldown ends.
    pub(super) wake: u32,
    /// The zone whose facts were read.
    pub(super) zone: Option<Entity>,
    pub(super) cooldowns: Vec<Cooldown>,
    /// The operators that have a [bid](super::holds), by which it knows one that has failed.
    pub(super) bids: SmallVec<[u16; 4]>,
}

/// A method that has failed, and is not tried for a while.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cooldown {
    pub(super) method: u16,
    pub(super) strikes: u8,
    pub(super) until: u32,
    pub(super) retry: Retry,
    /// Only for explaining, so no save holds it.
    pub(super) cause: Option<Failure>,
}

/// A method that the plan is inside.
#[derive(Clone, Copy)]
pub(super) struct OpenMethod {
    pub(super) method: u16,
    /// In the plan.
    pub(super) place: u16,
    /// How many of its steps are over or under way.
    pub(super) begun: u16,
}

/// Whether a new target ends a cooldown early. Not twice in a row, or a target that keeps moving
/// out of reach would keep interrupting the other methods.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Retry {
    Open,
    Granted,
    Denied,
}

impl Mind {
    /// A mind for the domain of this name.
    pub fn new(domain: &str) -> Self {
        Self::of(DomainName::new(domain))
    }

    /// A mind for the built-in domain `wander`: walk to a random cell within 10, again and again.
    pub fn wander() -> Self {
        Self::of(DomainName::WANDER)
    }

    /// Starts with a fact set.
    pub fn with<T: FactValueType>(mut self, fact: Fact<T>, value: T) -> Self {
        self.store_by_name(FactName::new(fact.name), value.wrap(), 0);
        self
    }

    /// The name of its domain.
    pub fn domain(&self) -> &'static str {
        self.domain.name()
    }

    pub(super) fn of(domain: DomainName) -> Self {
        Self {
            plan: SmallVec::new(),
            memory: None,
            domain,
            cursor: 0,
            is_bound: false,
            is_stale: false,
            is_resting: false,
            put_off: 0,
        }
    }

    /// Returns the fact's position. A `since` of 0 stands for the tick of binding.
    pub(super) fn store_by_name(&mut self, name: FactName, value: FactValue, since: u32) -> usize {
        let (facts, stored) = (
            &mut self.memory.get_or_insert_default().facts,
            StoredFact { name, value, since }.pack(),
        );
        let position = facts
            .iter()
            .position(|known| known.name == name)
            .unwrap_or(facts.len());
        match facts.get_mut(position) {
            Some(known) => *known = stored,
            None => facts.push(stored),
        }
        position
    }

    /// Puts the facts in the domain's order. Those that it lacks are kept behind them, for a
    /// later version of it.
    pub(super) fn bind(&mut self, domain: &Compiled, now: u32) {
        self.is_bound = true;
        if domain.facts.is_empty() && self.memory.is_none() {
            return;
        }
        let memory = self.memory.get_or_insert_default();
        let mut others = std::mem::take(&mut memory.facts);
        memory.cooldowns.clear();
        memory.bids.clear();
        let own = domain.facts.iter().filter(|info| !info.is_of_zone);
        memory.facts.reserve_exact(own.clone().count());
        for info in own {
            let known = others.iter().position(|stored| stored.name == info.name);
            let known = known.map(|position| others.remove(position).unpack());
            let known = known.filter(|stored| stored.value.kind() == info.kind);
            memory.facts.push(
                StoredFact {
                    name: info.name,
                    value: known.map_or(info.kind.of_number(0), |stored| stored.value),
                    since: known
                        .map(|stored| stored.since)
                        .filter(|&since| since > 0)
                        .unwrap_or(now),
                }
                .pack(),
            );
        }
        memory.facts.append(&mut others);
    }

    /// The value of one of the domain's facts.
    #[inline]
    pub(super) fn value(&self, info: &FactInfo, view: &FactView) -> FactValue {
        if info.is_of_zone {
            return info
                .kind
                .of_number(view.zone_facts.get(view.zone, info.name));
        }
        let facts = self.memory.as_ref().map_or(&[][..], |memory| &memory.facts);
        let stored = match self.is_bound {
            true => facts.get(usize::from(info.slot)),
            false => facts.iter().find(|stored| stored.name == info.name),
        };
        match (stored.map(|packed| packed.unpack()), info.rise_per_tick) {
            (Some(stored), Some(rise)) if stored.since > 0 => {
                let risen = rise * i64::from(elapsed(stored.since, view.now)) / NEED_UNIT;
                let start = info.clamp(stored.value.number());
                FactValue::Number(info.clamp(start + risen.min(NEED_MAX.into()) as i32))
            }
            (Some(stored), _) => stored.value,
            (None, _) => info.kind.of_number(0),
        }
    }

    /// Every fact as the planner sees it.
    #[inline]
    pub(super) fn load_values(&self, domain: &Compiled, view: &FactView, values: &mut Vec<i32>) {
        values.clear();
        values.extend(
            domain
                .facts
                .iter()
                .map(|info| self.value(info, view).number()),
        );
    }

    /// The step that the plan began last.
    pub(super) fn current_operator(&self) -> Option<u16> {
        match Node::unpack(*self.plan.get(usize::from(self.cursor.checked_sub(1)?))?) {
            Node::Operator(operator) => Some(operator),
            _ => None,
        }
    }

    /// Lets the methods that failed on a target fact try its new target at once. Returns whether
    /// there was one, or the current step is aimed at the fact.
    pub(super) fn note_new_target(&mut self, domain: &Compiled, fact: usize, now: u32) -> bool {
        let is_aimed = |operator: u16| domain.aims(operator) >> fact & 1 == 1;
        if !self.is_bound {
            return false;
        }
        let mut is_concerned = self.current_operator().is_some_and(is_aimed);
        for cooldown in self
            .memory
            .iter_mut()
            .flat_map(|memory| &mut memory.cooldowns)
        {
            let mut steps = domain.methods[usize::from(cooldown.method)].steps.iter();
            if cooldown.retry == Retry::Open
                && cooldown.until > now
                && steps.any(|link| matches!(*link, Link::Operator(step) if is_aimed(step)))
            {
                (cooldown.until, cooldown.retry, is_concerned) = (now, Retry::Granted, true);
            }
        }
        is_concerned
    }

    /// Outermost first.
    pub(super) fn open_methods(&self) -> SmallVec<[OpenMethod; 8]> {
        let mut open = SmallVec::<[OpenMethod; 8]>::new();
        for (place, &bits) in (0..self.cursor).zip(&self.plan) {
            open.last_mut()
                .into_iter()
                .for_each(|outer| outer.begun += 1);
            match Node::unpack(bits) {
                Node::Enter(method) => open.push(OpenMethod {
                    method,
                    place,
                    begun: 0,
                }),
                Node::Leave => drop(open.pop()),
                Node::Operator(_) => {}
            }
        }
        open
    }

    /// The running step, and all after it.
    pub(super) fn rest_of_plan(&self) -> &[u16] {
        (self.plan.get(self.cursor.saturating_sub(1).into()..)).unwrap_or_default()
    }

    pub(super) fn heap_bytes(&self) -> usize {
        let memory = self.memory.as_ref().map_or(0, |memory| {
            let facts = usize::from(memory.facts.spilled()) * size_of_val(&memory.facts[..]);
            size_of::<Memory>() + facts + memory.cooldowns.capacity() * size_of::<Cooldown>()
        });
        memory + usize::from(self.plan.spilled()) * self.plan.capacity() * size_of::<u16>()
    }

    pub(super) fn bids(&self) -> &[u16] {
        self.memory.as_ref().map_or(&[], |memory| &memory.bids)
    }
}

impl Memory {
    /// The next tick in which the plan's reading of the world goes out of date by itself.
    pub(super) fn next_change(&self, domain: &Compiled, now: u32) -> u32 {
        let read = domain
            .thresholds
            .iter()
            .filter(|&&(fact, _)| self.read >> fact & 1 == 1);
        let crossings = read.filter_map(|&(fact, threshold)| {
            let info = &domain.facts[usize::from(fact)];
            let stored = self.facts.get(usize::from(info.slot))?.unpack();
            let start = info.clamp(stored.value.number());
            let gap = (i64::from(threshold) - i64::from(start)) * NEED_UNIT;
            let rise = info.rise_per_tick.filter(|&rise| rise > 0 && gap > 0)?;
            let since = i64::from(now) - i64::from(elapsed(stored.since, now));
            u32::try_from(since + (gap + rise - 1) / rise).ok()
        });
        let ends = self.cooldowns.iter().map(|cooldown| cooldown.until);
        crossings
            .chain(ends)
            .filter(|&tick| tick > now)
            .min()
            .unwrap_or(u32::MAX)
    }
}

/// What the value of a fact depends on besides the mind.
pub(super) struct FactView<'a> {
    pub(super) zone_facts: &'a ZoneFacts,
    pub(super) zone: Entity,
    pub(super) now: u32,
}

/// A copy, such as that of a cloned entity, has none of its plan's actions.
fn drop_copied_plan(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let has_plan = world
        .get::<Mind>(entity)
        .is_some_and(|mind| !mind.plan.is_empty() || !mind.bids().is_empty());
    if has_plan
        && !world.contains_resource::<Loading>()
        && let Some(mut mind) = world.get_mut::<Mind>(entity)
    {
        mind.plan.clear();
        (mind.cursor, mind.is_resting) = (0, false);
        mind.memory
            .iter_mut()
            .for_each(|memory| memory.bids.clear());
    }
}

/// Needs have not risen meanwhile, and pauses have not passed.
pub(super) fn thaw(thawed: On<Thawed>, mut minds: Query<&mut Mind>) {
    if let Ok(mut mind) = minds.get_mut(thawed.entity)
        && let Some(memory) = &mut mind.memory
    {
        memory.wake = thawed.future(memory.wake);
        for packed in memory
            .facts
            .iter_mut()
            .filter(|fact| fact.unpack().since > 0)
        {
            let fact = packed.unpack();
            *packed = StoredFact {
                since: thawed.past(fact.since).max(1),
                ..fact
            }
            .pack();
        }
        for cooldown in &mut memory.cooldowns {
            cooldown.until = thawed.future(cooldown.until);
        }
    }
}
