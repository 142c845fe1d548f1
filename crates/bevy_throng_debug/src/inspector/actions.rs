//! An agent's slots, route and timeline.

use crate::{
    DebugUi,
    widgets::{ACCENT, BAD, GOOD, Names, fold, row},
};
use bevy::prelude::*;
use bevy_egui::egui::{self, RichText};
use bevy_throng::{
    action::{Slots, Timeline},
    movement::{Crowd, Traffic},
    prelude::*,
};

pub(super) fn slots(
    InMut(ui): InMut<egui::Ui>,
    (debug, clock): (Res<DebugUi>, Res<TickClock>),
    (agents, names): (Agents, Names),
    slots: Query<&Slots>,
) {
    let Some((agent, slots)) = debug
        .selected
        .and_then(|agent| Some((agent, slots.get(agent).ok()?)))
    else {
        return;
    };
    let intents: Vec<_> = agents.intents(agent).collect();
    fold(ui, "Slots", |ui| {
        row(
            ui,
            "busy mask",
            &format!(
                "{:0width$b}",
                slots.busy_mask(),
                width = agents.slots().len()
            ),
        );
        // `None` stands for the actions that need no slot.
        for slot in agents.slots().iter().map(Some).chain([None]) {
            let queue = intents.iter().filter(|intent| {
                slot.map_or(intent.slots.is_empty(), |slot| intent.slots.contains(slot))
            });
            for intent in queue {
                let seconds =
                    clock.tick().saturating_sub(intent.since) as f32 / clock.rate() as f32;
                let action = names.action(intent.action, intent.target);
                ui.horizontal_wrapped(|ui| {
                    ui.label(slot.map_or("No slot", |slot| slot.name()));
                    match intent.state.is_running() {
                        true => ui.colored_label(ACCENT, action),
                        false => ui.label(format!("queued: {action}")),
                    };
                    let details = format!(
                        "{}, priority {}, {seconds:.1} s",
                        intent.owner_name, intent.priority
                    );
                    ui.label(RichText::new(details).small().weak());
                });
            }
        }
        let free = agents
            .slots()
            .iter()
            .filter(|&&slot| !agents.is_busy(agent, slot));
        let free: Vec<_> = free.map(|slot| slot.name()).collect();
        ui.label(
            RichText::new(format!("Free: {}", free.join(", ")))
                .small()
                .weak(),
        );
    });
}

/// Each task of several parts, as a tree.
pub(super) fn tasks(
    InMut(ui): InMut<egui::Ui>,
    debug: Res<DebugUi>,
    (agents, names): (Agents, Names),
) {
    let intents = debug
        .selected
        .into_iter()
        .flat_map(|agent| agents.intents(agent));
    let roots = intents
        .filter(|intent| intent.owner_name != "task" && agents.task(intent.handle).is_some());
    let roots = Vec::from_iter(roots);
    if !roots.is_empty() {
        fold(ui, "Tasks", |ui| {
            roots
                .iter()
                .for_each(|root| branch(ui, root.handle, &agents, &names))
        });
    }
}

fn branch(ui: &mut egui::Ui, handle: IntentHandle, agents: &Agents, names: &Names) {
    if let Some(task) = agents.task(handle) {
        ui.label(task.label);
        ui.indent(handle, |ui| {
            task.running
                .into_iter()
                .for_each(|part| branch(ui, part, agents, names));
            task.waiting
                .into_iter()
                .for_each(|part| _ = ui.weak(format!("then {part}")));
        });
    } else if let Some(intent) = agents.intent(handle) {
        let action = names.action(intent.action, intent.target);
        match intent.state.is_running() {
            true => ui.colored_label(ACCENT, action),
            false => ui.label(format!("queued: {action}")),
        };
    }
}

pub(super) fn route(
    InMut(ui): InMut<egui::Ui>,
    mut debug: ResMut<DebugUi>,
    (zones, clock): (Res<Zones>, Res<TickClock>),
    (crowd, traffic, names): (Crowd, Traffic, Names),
    walkers: Query<(&Position, &Motion)>,
) {
    let Some((position, motion)) = debug.selected.and_then(|agent| walkers.get(agent).ok()) else {
        return;
    };
    let wait = debug
        .selected
        .and_then(|agent| crowd.waits_for(agent).zip(crowd.waited(agent)));
    fold(ui, "Route", |ui| {
        if let Some((other, ticks)) = wait {
            ui.horizontal(|ui| {
                ui.colored_label(
                    BAD,
                    format!("Has waited {:.1} s for", ticks as f32 / clock.rate() as f32),
                );
                if ui.small_button(names.agent(other)).clicked() {
                    debug.inspect(other);
                }
            });
        }
        let (route, start) = (motion.route(), zones.spot(position.zone(), position.cell()));
        let ahead = match start.and_then(|start| Some((start, route.spots(start).last()?))) {
            _ if motion.is_awaiting_route() => "being found".into(),
            Some((start, end)) => {
                let (steps, length) = (route.steps().count(), route.length(start));
                let unit = if steps == 1 { "step" } else { "steps" };
                format!("{steps} {unit}, {length:.1} cells, to {}", end.cell)
            }
            None => "nothing".into(),
        };
        row(ui, "ahead", &ahead);
        if let Some(detour) = debug.selected.and_then(|agent| traffic.detour(agent)) {
            row(ui, "detour", &detour.to_string());
        }
        let class = zones
            .grid(position.zone())
            .and_then(|grid| grid.table().class_name(motion.class()));
        let (walk, run) = (motion.speed().walk(), motion.speed().run());
        row(
            ui,
            class.unwrap_or("speed"),
            &format!("walks {walk:.1}, runs {run:.1} cells a second"),
        );
    });
}

pub(super) fn timeline(
    InMut(ui): InMut<egui::Ui>,
    debug: Res<DebugUi>,
    names: Names,
    timelines: Query<&Timeline>,
) {
    let Some(timeline) = debug.selected.and_then(|agent| timelines.get(agent).ok()) else {
        return;
    };
    fold(ui, "Timeline", |ui| {
        ui.spacing_mut().item_spacing.y = 1.0;
        if timeline.entries().next().is_none() {
            ui.weak("Nothing has started or ended since it was selected.");
        }
        for entry in timeline.entries().rev() {
            let (colour, what) = match entry.outcome {
                None => (ui.visuals().text_color(), "started".into()),
                Some(Ok(())) => (GOOD, "done".into()),
                Some(Err(failure)) if failure.is_disturbance() => {
                    (ACCENT, format!("ended: {failure}"))
                }
                Some(Err(failure)) => (BAD, format!("failed: {failure}")),
            };
            let action = names.action(entry.action, entry.target);
            ui.colored_label(colour, format!("{}   {action} {what}", entry.tick));
        }
    });
}
