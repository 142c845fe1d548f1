//! An agent's plan and facts.

use crate::{
    DebugUi,
    widgets::{ACCENT, BAD, GOOD, Names, fold, row},
};
use bevy::prelude::*;
use bevy_egui::egui::{self, RichText};
use bevy_throng::{
    plan::{FactValue, Progress},
    prelude::*,
};

const INDENT: f32 = 12.0;

pub(super) fn plan(
    InMut(ui): InMut<egui::Ui>,
    debug: Res<DebugUi>,
    minds: Minds,
    domains: Query<&Mind>,
) {
    let Some((agent, mind)) = debug
        .selected
        .and_then(|agent| Some((agent, domains.get(agent).ok()?)))
    else {
        return;
    };
    fold(ui, "Plan", |ui| {
        let Some(explanation) = minds.explain(agent) else {
            ui.label(format!(
                "It waits for the domain \"{}\", which has not been added.",
                mind.domain()
            ));
            return;
        };
        if let Some(cause) = &explanation.overridden_by {
            ui.colored_label(BAD, format!("Overridden by {cause}"));
        }
        ui.spacing_mut().item_spacing.y = 1.0;
        ui.spacing_mut().interact_size.y = 0.0;
        for line in explanation.lines {
            let text = RichText::new(match line.method {
                Some(method) => format!("{}: {method}", line.label),
                None => line.label,
            });
            let text = match line.progress {
                Progress::Done => text.color(GOOD.gamma_multiply(0.8)),
                Progress::Running => text.color(ACCENT),
                _ => text,
            };
            indented(ui, line.depth, text);
            for rejection in line.rejected {
                let text = RichText::new(format!("not {}: {}", rejection.method, rejection.reason));
                indented(ui, line.depth + 1, text.small().weak());
            }
        }
    });
}

fn indented(ui: &mut egui::Ui, depth: usize, text: RichText) {
    ui.horizontal_top(|ui| {
        ui.add_space(INDENT * depth.min(12) as f32);
        ui.add(egui::Label::new(text).wrap());
    });
}

pub(super) fn facts(InMut(ui): InMut<egui::Ui>, debug: Res<DebugUi>, minds: Minds, names: Names) {
    let facts = debug
        .selected
        .map(|agent| minds.facts(agent))
        .unwrap_or_default();
    if facts.is_empty() {
        return;
    }
    fold(ui, "Facts and needs", |ui| {
        for (name, value) in facts {
            let value = match value {
                FactValue::Target(Some(target)) => names.target(target),
                other => other.to_string(),
            };
            row(ui, name, &value);
        }
    });
}
