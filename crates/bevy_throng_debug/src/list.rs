//! The list of agents, paged and filtered.

use crate::{
    DebugUi,
    sweep::Sweep,
    widgets::{Names, grouped},
};
use bevy::prelude::*;
use bevy_egui::egui;
use bevy_throng::{Page, prelude::*};

const PAGE_LENGTH: usize = 20;

#[derive(Default)]
pub(crate) struct List {
    filter: String,
    page: usize,
    sweep: Sweep<(AgentId, Entity)>,
    /// `None` until the first sweep with this filter has ended.
    matches: Option<Vec<(AgentId, Entity)>>,
}

pub(crate) fn show(
    InMut(ui): InMut<egui::Ui>,
    mut list: Local<List>,
    mut debug: ResMut<DebugUi>,
    agents: Agents,
    names: Names,
    everyone: Query<Entity, With<Agent>>,
    minds: Query<&Mind>,
) {
    let list = &mut *list;
    let field = egui::TextEdit::singleline(&mut list.filter)
        .hint_text("Filter by id, name, domain or action");
    if ui.add(field.desired_width(f32::INFINITY)).changed() {
        *list = List {
            filter: std::mem::take(&mut list.filter),
            ..default()
        };
    }
    let filter = list.filter.trim();
    let is_filtered = !filter.is_empty();
    if let Ok(id) = filter.trim_start_matches('#').parse().map(AgentId) {
        list.matches = Some(
            agents
                .by_id(id)
                .map(|agent| (id, agent.entity))
                .into_iter()
                .collect(),
        );
    } else if is_filtered {
        let filter = filter.to_lowercase();
        let has = |text: &str| text.to_lowercase().contains(&filter);
        let examine = |agent| {
            let is_match = has(&names.agent(agent))
                || has(doing(&agents, agent))
                || minds.get(agent).is_ok_and(|mind| has(mind.domain()))
                || agents
                    .activity(agent)
                    .is_some_and(|activity| has(&format!("{activity:?}")))
                || agents.intents(agent).any(|intent| has(intent.action));
            Some((agents.get(agent).filter(|_| is_match)?.id, agent))
        };
        if let Some(mut found) = list.sweep.advance(&everyone, examine) {
            found.sort_unstable_by_key(|&(id, _)| id);
            list.matches = Some(found);
        }
    }
    if is_filtered && list.matches.is_none() {
        ui.weak(list.sweep.progress(agents.len()));
        return;
    }
    let count = list.matches.as_ref().map_or(agents.len(), Vec::len);
    pager(ui, &mut list.page, count);
    let (skip, take) = (list.page * PAGE_LENGTH, PAGE_LENGTH);
    let page: Vec<_> = match &list.matches {
        Some(matches) => matches
            .iter()
            .skip(skip)
            .take(take)
            .filter_map(|&(_, agent)| agents.get(agent))
            .collect(),
        None => agents.page(Page { skip, take }).collect(),
    };
    for agent in page {
        let doing = doing(&agents, agent.entity);
        let line = egui::Button::selectable(
            debug.selected == Some(agent.entity),
            names.agent(agent.entity),
        )
        .right_text(format!("{doing} at {}", agent.cell))
        .min_size(egui::vec2(ui.available_width(), 0.0));
        if ui.add(line.truncate()).clicked() {
            debug.inspect(agent.entity);
        }
    }
}

/// What takes up a slot says more than what is only held, such as a reservation.
fn doing(agents: &Agents, agent: Entity) -> &'static str {
    let running = agents
        .intents(agent)
        .filter(|intent| intent.state.is_running());
    let plainest = running.min_by_key(|intent| intent.slots.is_empty());
    plainest.map_or("idle", |intent| intent.action)
}

fn pager(ui: &mut egui::Ui, page: &mut usize, count: usize) {
    let pages = count.div_ceil(PAGE_LENGTH).max(1);
    let mut number = (*page + 1).min(pages);
    ui.horizontal(|ui| {
        number -= usize::from(
            ui.add_enabled(number > 1, egui::Button::new("Previous"))
                .clicked(),
        );
        ui.add(
            egui::DragValue::new(&mut number)
                .range(1..=pages)
                .prefix("page "),
        );
        number += usize::from(
            ui.add_enabled(number < pages, egui::Button::new("Next"))
                .clicked(),
        );
        ui.weak(format!("{} found", grouped(count as u64)));
    });
    *page = number - 1;
}
