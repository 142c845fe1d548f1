//! What has happened to the selected agent, tick by tick.

use crate::{
    DebugUi,
    state::Watched,
    widgets::{ACCENT, BAD, COOL, Names},
};
use bevy::prelude::*;
use bevy_egui::egui::Color32;
use bevy_throng::{
    action::Timeline, combat::Health, life::Dead, plan::Progress, prelude::*, save::History,
};
use std::{collections::BTreeMap, ops::RangeInclusive};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum MarkKind {
    Plan,
    Blow,
    Failure,
    Death,
}

impl MarkKind {
    pub(super) fn colour(self) -> Color32 {
        match self {
            Self::Plan => COOL,
            Self::Blow => ACCENT,
            Self::Failure => BAD,
            Self::Death => Color32::WHITE,
        }
    }
}

#[derive(Clone)]
pub(super) struct Mark {
    pub(super) text: String,
    /// The tick of the decision that led to it.
    pub(super) decided: u32,
}

#[derive(Resource, Default)]
pub(crate) struct Marks {
    agent: Option<AgentId>,
    all: BTreeMap<(u32, MarkKind), Mark>,
    last: Option<Glimpse>,
}

/// The agent after one tick.
struct Glimpse {
    tick: u32,
    plan: String,
    health: u32,
    is_alive: bool,
}

impl Marks {
    /// Oldest first.
    pub(super) fn of(
        &self,
        agent: Option<AgentId>,
        ticks: RangeInclusive<u32>,
    ) -> impl DoubleEndedIterator<Item = (u32, MarkKind, &Mark)> {
        let marks = self
            .all
            .range((*ticks.start(), MarkKind::Plan)..=(*ticks.end(), MarkKind::Death));
        let is_own = agent == self.agent;
        marks
            .filter(move |_| is_own)
            .map(|(&(tick, kind), mark)| (tick, kind, mark))
    }

    /// Its death, or else its last failure, or else whatever it did last.
    pub(super) fn last_trouble(&self, ticks: RangeInclusive<u32>) -> Option<(u32, Mark)> {
        let marks = self.of(self.agent, ticks);
        let (tick, _, mark) =
            marks.max_by_key(|&(tick, kind, _)| (kind.max(MarkKind::Blow), tick))?;
        Some((tick, mark.clone()))
    }
}

pub(super) fn note(
    (mut marks, debug, watched): (ResMut<Marks>, Res<DebugUi>, Res<Watched>),
    (clock, history): (Res<TickClock>, Res<History>),
    agents: Query<(Option<&Timeline>, Option<&Health>, Has<Dead>), With<Agent>>,
    (minds, names): (Option<Minds>, Names),
) {
    let (tick, Some(ticks)) = (clock.tick(), history.ticks()) else {
        return;
    };
    if marks.agent != watched.id {
        *marks = Marks {
            agent: watched.id,
            ..default()
        };
    }
    let found = debug.selected.and_then(|agent| agents.get(agent).ok());
    let explanation = debug
        .selected
        .zip(minds)
        .and_then(|(agent, minds)| minds.explain(agent));
    let running = explanation
        .into_iter()
        .flat_map(|plan| plan.lines)
        .filter(|line| line.progress == Progress::Running);
    let now = Glimpse {
        tick,
        plan: Vec::from_iter(running.filter_map(|line| line.method)).join(" > "),
        health: found
            .and_then(|(_, health, _)| health)
            .map_or(0, |health| health.now),
        is_alive: found.is_some_and(|(.., is_dead)| !is_dead),
    };
    // Those of a past that has been dropped or replaced.
    let is_newest = tick > *ticks.end();
    marks
        .all
        .retain(|&(at, _), _| at >= *ticks.start() && at != tick && (at < tick || !is_newest));
    let mut plans = marks
        .all
        .range(..(tick, MarkKind::Plan))
        .filter(|(key, _)| key.1 == MarkKind::Plan);
    let planned = plans.next_back().map_or(tick - 1, |(key, _)| key.0);
    let before = marks.last.take().filter(|before| before.tick + 1 == tick);
    let mut mark = |kind, text, decided| _ = marks.all.insert((tick, kind), Mark { text, decided });

    if !now.plan.is_empty() && before.as_ref().is_none_or(|before| before.plan != now.plan) {
        mark(MarkKind::Plan, now.plan.clone(), tick);
    }
    if let Some(before) = before {
        if found.is_some() && now.health < before.health {
            mark(
                MarkKind::Blow,
                format!("loses {} health", before.health - now.health),
                planned,
            );
        }
        if before.is_alive && !now.is_alive {
            mark(
                MarkKind::Death,
                if found.is_some() {
                    "dies"
                } else {
                    "is despawned"
                }
                .into(),
                planned,
            );
        }
    }
    let entries = || {
        found
            .and_then(|(timeline, ..)| timeline)
            .into_iter()
            .flat_map(Timeline::entries)
            .rev()
    };
    for entry in entries().take_while(|entry| entry.tick == tick) {
        if let Some(Err(failure)) = entry.outcome
            && !failure.is_disturbance()
        {
            let earlier = entries()
                .skip_while(|own| *own != entry)
                .skip(1)
                .find(|own| own.action == entry.action);
            let start = earlier.filter(|own| own.outcome.is_none());
            let text = format!(
                "{} fails: {failure}",
                names.action(entry.action, entry.target)
            );
            mark(
                MarkKind::Failure,
                text,
                start.map_or(tick, |start| start.tick),
            );
        }
    }
    marks.last = Some(now);
}
