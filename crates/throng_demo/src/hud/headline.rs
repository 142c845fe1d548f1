//! The lines at the bottom: what is remarkable about the scene, and what to try first.

use super::{
    layout::{Screen, boxed, overlay},
    theme::GOLD,
};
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

pub(super) fn show(world: &mut World, context: &egui::Context, free: egui::Rect, hint: &str) {
    let size = if Screen::of_context(context).is_phone() {
        14.0
    } else {
        16.0
    };
    overlay(context, (free, egui::Align2::CENTER_BOTTOM), false, |ui| {
        boxed(ui, |ui| {
            ui.label(egui::RichText::new(text(world)).size(size).color(GOLD));
            ui.label(hint);
        })
    });
}

pub(super) fn text(world: &mut World) -> String {
    world.run_system_cached(compose).unwrap_or_default()
}

fn compose(agents: Agents, cost: Res<TickCost>, replica: Option<Res<Replica>>) -> String {
    match (replica, cost.millis) {
        (Some(replica), _) => format!("{} agents in sight", grouped(replica.agents().count())),
        (None, Some(millis)) => format!(
            "{} agents think and move in {millis:.1} ms a tick",
            grouped(agents.len())
        ),
        (None, None) => format!("{} agents", grouped(agents.len())),
    }
}

pub(super) fn grouped(number: usize) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}
