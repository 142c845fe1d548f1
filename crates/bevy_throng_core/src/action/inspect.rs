//! What the game and the inspector can learn about intents.

use super::{
    Criterion, IntentHandle, IntentState, Outcome, Owner, Slot, Slots, Target, Task,
    event::{Change, Event},
    group::Groups,
    intent::Intent,
    kinds::ActionKinds,
    slots::SlotFlags,
    task::{Body, Mode},
};
use crate::tick::{TickClock, elapsed};
use bevy_ecs::{lifecycle::HookContext, prelude::*, world::DeferredWorld};
use bevy_reflect::Reflect;
use std::collections::VecDeque;

/// One queued or running intent.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IntentInfo {
    /// Its handle.
    pub handle: IntentHandle,
    /// Whose it is.
    pub agent: Entity,
    /// The action's name.
    pub action: &'static str,
    /// The slots that it needs.
    pub slots: Vec<Slot>,
    /// Whether it waits or runs.
    pub state: IntentState,
    /// Who made it.
    pub owner: Owner,
    /// The name of the brain that made it, or `order` or `task`.
    pub owner_name: &'static str,
    /// Its priority.
    pub priority: i8,
    /// What it is aimed at.
    pub target: Option<Target>,
    /// The tick in which it was queued.
    pub since: u32,
}

impl IntentInfo {
    pub(crate) fn new(
        handle: IntentHandle,
        intent: &Intent,
        kinds: &ActionKinds,
        now: u32,
    ) -> Self {
        let (kind, owner_name) = (kinds.get(intent.kind), kinds.owners.name(intent.owner));
        Self {
            handle,
            agent: intent.agent,
            action: kind.name,
            slots: kinds.slots_in(kind.slots).collect(),
            state: intent.state,
            owner: intent.owner.into(),
            owner_name,
            priority: intent.priority,
            target: intent.target(),
            since: now.saturating_sub(elapsed(intent.since, now)),
        }
    }
}

/// How a task of several parts stands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TaskInfo {
    /// What it does with its parts, such as `sequence`, `repeat, 3 more` or `while hungry`.
    pub label: String,
    /// The parts that have been queued or run.
    pub running: Vec<IntentHandle>,
    /// The names of those whose turn has yet to come.
    pub waiting: Vec<String>,
}

impl TaskInfo {
    pub(crate) fn new(handle: IntentHandle, groups: &Groups, kinds: &ActionKinds) -> Option<Self> {
        let run = groups.runs.get(&handle)?;
        let name = |part: &Task| match &part.body {
            Body::Typed(name, _) => (*name).into(),
            Body::Move(kind, ..) => kinds.get(*kind).name.into(),
            Body::Wait(_) => "wait".into(),
            Body::Group(group) => label(group.mode, group.until),
        };
        // These keep a copy of the part that runs.
        let has_copy = matches!(run.mode, Mode::Repeat(_) | Mode::Resume);
        Some(Self {
            label: label(run.mode, run.until),
            running: run.running.clone(),
            waiting: run.waiting.iter().skip(has_copy.into()).map(name).collect(),
        })
    }
}

fn label(mode: Mode, criterion: Option<Criterion>) -> String {
    let criterion = criterion.map(|criterion| match criterion {
        Criterion::Within(target, range) => format!("within {range} of {target}"),
        Criterion::Elapsed(time) => format!("{time:?} have passed"),
        Criterion::Game(name) => name.into(),
    });
    match (mode, criterion) {
        (Mode::While, Some(criterion)) => format!("while {criterion}"),
        (_, Some(criterion)) => format!("until {criterion}"),
        (Mode::Sequence, _) => "sequence".into(),
        (Mode::All | Mode::While, _) => "all".into(),
        (Mode::Race, _) => "race".into(),
        (Mode::Fallback, _) => "fallback".into(),
        (Mode::Repeat(u32::MAX), _) => "forever".into(),
        (Mode::Repeat(left), _) => format!("repeat, {left} more"),
        (Mode::Resume, _) => "resuming".into(),
    }
}

/// Insert it on an agent to record its last 64 starts and ends. It changes nothing in the model.
#[derive(Component, Clone, Debug, Default, Reflect)]
#[type_path = "bevy_throng::action::inspect"]
#[reflect(opaque, Component, Debug)]
#[component(on_add = watch::<true>, on_remove = watch::<false>)]
pub struct Timeline(VecDeque<TimelineEntry>);

/// One start or end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TimelineEntry {
    /// When.
    pub tick: u32,
    /// The action's name.
    pub action: &'static str,
    /// What it was aimed at.
    pub target: Option<Target>,
    /// How it ended, or `None` for a start.
    pub outcome: Option<Outcome>,
}

impl Timeline {
    const LENGTH: usize = 64;

    /// Oldest first.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = &TimelineEntry> {
        self.0.iter()
    }

    #[cfg(feature = "save")]
    pub(crate) fn forget_after(world: &mut World, tick: u32) {
        for mut timeline in world.query::<&mut Self>().iter_mut(world) {
            timeline.0.retain(|entry| entry.tick <= tick);
        }
    }
}

fn watch<const ON: bool>(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut slots) = world.get_mut::<Slots>(context.entity) {
        slots.flags.set(SlotFlags::WATCHED, ON);
    }
}

pub(super) fn record(world: &mut World, event: &Event, action: &'static str) {
    let outcome = match event.change {
        Change::Queued(_) | Change::Frozen | Change::Thawed(_) => return,
        Change::Started => None,
        Change::Ended(outcome) => Some(outcome),
    };
    let tick = world.resource::<TickClock>().tick();
    if let Some(mut timeline) = world.get_mut::<Timeline>(event.agent) {
        if timeline.0.len() == Timeline::LENGTH {
            timeline.0.pop_front();
        }
        timeline.0.push_back(TimelineEntry {
            tick,
            action,
            target: event.target,
            outcome,
        });
    }
}
