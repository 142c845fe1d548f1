//! The lines at the bottom: what is remarkable about the scene, and what to try first.

use super::theme::{GOLD, notice};
use bevy::prelude::*;
use bevy_egui::egui;
use bevy_throng::{diagnostics::TickTimes, prelude::*};
use bevy_throng_net::Replica;

/// A figure is the mean of so many ticks, or it could not be read.
const TICKS_PER_FIGURE: u32 = 10;

#[derive(Resource, Default)]
pub(super) struct TickCost {
    millis: Option<f32>,
    sum: f32,
    ticks: u32,
}

pub(super) fn note_tick(mut cost: ResMut<TickCost>, times: Res<TickTimes>) {
    cost.sum += times.total().as_secs_f32() * 1e3;
    cost.ticks += 1;
    if cost.ticks == TICKS_PER_FIGURE {
        *cost = TickCost {
            millis: Some(cost.sum / cost.ticks as f32),
            ..default()
        };
    }
}

pub(super) fn show(
    (InRef(context), In(hint)): (InRef<egui::Context>, In<&'static str>),
    (agents, cost, replica): (Agents, Res<TickCost>, Option<Res<Replica>>),
) {
    let headline = match (replica, cost.millis) {
        (Some(replica), _) => format!("{} agents in sight", grouped(replica.agents().count())),
        (None, Some(millis)) => format!(
            "{} agents think and move in {millis:.1} ms a tick",
            grouped(agents.len())
        ),
        (None, None) => format!("{} agents", grouped(agents.len())),
    };
    notice(context, egui::Align2::CENTER_BOTTOM, |ui| {
        ui.label(egui::RichText::new(headline).size(16.0).color(GOLD));
        ui.label(hint);
    });
}

fn grouped(number: usize) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}
