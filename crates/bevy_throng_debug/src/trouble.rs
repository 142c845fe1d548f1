//! The names that are unknown, and the agents that keep failing or have waited too long.

use crate::{
    DebugUi,
    past::Travel,
    sweep::Sweep,
    widgets::{BAD, GOOD, Names, grouped},
};
use bevy::{ecs::entity::EntityHashMap, prelude::*};
use bevy_egui::egui;
use bevy_throng::{
    NameKind, UnknownNames,
    action::{IntentState, Slots},
    movement::Crowd,
    prelude::*,
    save::History,
};
use std::{collections::HashMap, fmt, time::Duration};

const FAILURES_IN_A_ROW: u8 = 3;
const PATIENCE: Duration = Duration::from_secs(10);
const SHOWN_PER_REASON: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Trouble {
    Failing(Failure),
    Queued(&'static str),
    AwaitingRoute,
    Blocked,
    Jammed,
    NoDomain(&'static str),
    NoSpecies(&'static str),
}

impl fmt::Display for Trouble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Failing(failure) => write!(f, "Keeps failing: {failure}"),
            Self::Queued(action) => write!(f, "Waits for a slot: {action}"),
            Self::AwaitingRoute => f.write_str("Waits for a route"),
            Self::Blocked => f.write_str("Keeps failing: another agent bars the way"),
            Self::NoDomain(name) => write!(f, "Stands for want of the domain {name}"),
            Self::NoSpecies(name) => write!(f, "Stands for want of the species {name}"),
            Self::Jammed => f.write_str("Waits for room"),
        }
    }
}

#[derive(Default)]
pub(crate) struct Troubles {
    sweep: Sweep<(Trouble, Entity)>,
    /// The tick in which a sweep first saw each agent wait for its route.
    awaiting_since: EntityHashMap<u32>,
    /// The largest first. `None` until a sweep has ended.
    groups: Option<Vec<(String, Vec<Entity>)>>,
}

pub(crate) fn show(
    InMut(ui): InMut<egui::Ui>,
    mut troubles: Local<Troubles>,
    mut debug: ResMut<DebugUi>,
    (agents, names, clock): (Agents, Names, Res<TickClock>),
    everyone: Query<Entity, With<Agent>>,
    (states, crowd): (Query<(&Slots, &Motion)>, Crowd),
    (unknown, brains): (Res<UnknownNames>, Query<AnyOf<(&Mind, &Mob)>>),
    (history, mut travel): (Option<Res<History>>, ResMut<Travel>),
) {
    let Troubles {
        sweep,
        awaiting_since,
        groups,
    } = &mut *troubles;
    let is_overdue = |since: u32| clock.tick().saturating_sub(since) >= clock.ticks_in(PATIENCE);
    let is_unknown = |kind, name: &str| unknown.iter().any(|it| it.kind == kind && it.name == name);
    let has_unknown = unknown.iter().next().is_some();
    let diagnose = |agent| {
        if has_unknown && let Ok((mind, mob)) = brains.get(agent) {
            let domain = mind
                .map(Mind::domain)
                .filter(|name| is_unknown(NameKind::DOMAIN, name));
            let species = mob
                .map(Mob::species)
                .filter(|name| is_unknown(NameKind::SPECIES, name));
            if let Some(trouble) = domain
                .map(Trouble::NoDomain)
                .or(species.map(Trouble::NoSpecies))
            {
                return Some((trouble, agent));
            }
        }
        let (slots, motion) = states.get(agent).ok()?;
        if slots.failures_in_a_row() >= FAILURES_IN_A_ROW {
            return Some(match slots.last_failure()? {
                Failure::Blocked(_) => (Trouble::Blocked, agent),
                failure => (Trouble::Failing(failure), agent),
            });
        } else if crowd
            .waited(agent)
            .is_some_and(|ticks| ticks >= clock.ticks_in(PATIENCE))
        {
            return Some((Trouble::Jammed, agent));
        }
        if motion.is_awaiting_route()
            && is_overdue(*awaiting_since.entry(agent).or_insert(clock.tick()))
        {
            return Some((Trouble::AwaitingRoute, agent));
        }
        let mut intents = agents.intents(agent);
        let stuck = intents
            .find(|intent| intent.state == IntentState::Queued && is_overdue(intent.since))?;
        Some((Trouble::Queued(stuck.action), agent))
    };
    if let Some(found) = sweep.advance(&everyone, diagnose) {
        awaiting_since.retain(|&agent, _| {
            states
                .get(agent)
                .is_ok_and(|(_, motion)| motion.is_awaiting_route())
        });
        *groups = Some(group(found));
    }
    for name in unknown.iter() {
        ui.colored_label(BAD, name.to_string());
    }
    let seconds = PATIENCE.as_secs();
    ui.weak(format!(
        "Agents that failed {FAILURES_IN_A_ROW} times in a row, or have waited {seconds} s."
    ));
    let Some(groups) = groups else {
        ui.weak(sweep.progress(agents.len()));
        return;
    };
    if groups.is_empty() && !has_unknown {
        ui.colored_label(GOOD, "Nobody is in trouble.");
    }
    for (reason, members) in groups {
        ui.add_space(4.0);
        ui.colored_label(BAD, format!("{reason} ({})", grouped(members.len() as u64)));
        ui.horizontal_wrapped(|ui| {
            for &agent in members.iter().take(SHOWN_PER_REASON) {
                if ui.small_button(names.agent(agent)).clicked() {
                    debug.inspect(agent);
                }
            }
            if let Some(&first) = members.first().filter(|_| history.is_some())
                && travel.offer_why(ui)
            {
                debug.inspect(first);
            }
        });
    }
}

fn group(found: Vec<(Trouble, Entity)>) -> Vec<(String, Vec<Entity>)> {
    let mut members = HashMap::<_, Vec<_>>::new();
    for (trouble, agent) in found {
        members.entry(trouble).or_default().push(agent);
    }
    let mut groups: Vec<_> = members
        .into_iter()
        .map(|(trouble, agents)| (trouble.to_string(), agents))
        .collect();
    groups.sort_unstable_by(|a, b| b.1.len().cmp(&a.1.len()).then(a.0.cmp(&b.0)));
    groups
}
