//! A heat map of steps. It counts only while it is shown.

use super::{Overlay, canvas::Canvas};
use crate::DebugUi;
use bevy::{ecs::entity::EntityHashMap, prelude::*};
use bevy_egui::egui::{Color32, ecolor::Hsva};
use bevy_throng::prelude::*;

/// Every so many ticks, a quarter of the heat is lost.
const COOLING_TICKS: u32 = 50;
/// What one step adds. It is more than 1, so that cooling can take a fraction.
const STEP_HEAT: u16 = 16;
const SHADES: f32 = 12.0;

#[derive(Resource, Default)]
pub(super) struct Traffic(EntityHashMap<Heat>);

#[derive(Default)]
struct Heat {
    cells: Vec<u16>,
    hottest: u16,
}

pub(super) fn plugin(app: &mut App) {
    let has_work =
        |debug: Res<DebugUi>, traffic: Res<Traffic>| is_shown(&debug) || !traffic.0.is_empty();
    let count = count.run_if(has_work).in_set(ThrongSystems::FirstStep);
    app.init_resource::<Traffic>()
        .add_systems(ThrongTick, count.ambiguous_with_all());
}

fn is_shown(debug: &DebugUi) -> bool {
    debug.is_open && debug.overlays.contains(&Overlay::Traffic)
}

fn count(
    mut traffic: ResMut<Traffic>,
    (debug, zones, clock): (Res<DebugUi>, Res<Zones>, Res<TickClock>),
    moved: Query<&Position, Changed<Position>>,
) {
    // In the first run everyone counts as changed.
    let has_begun = !traffic.0.is_empty();
    traffic
        .0
        .retain(|&zone, _| is_shown(&debug) && zones.grid(zone).is_some());
    for (zone, grid) in zones.iter().filter(|_| is_shown(&debug)) {
        let heat = traffic.0.entry(zone).or_default();
        heat.cells.resize(grid.size().cell_count(), 0);
        if clock.tick().is_multiple_of(COOLING_TICKS) {
            for warmth in heat.cells.iter_mut().chain([&mut heat.hottest]) {
                *warmth -= warmth.div_ceil(4);
            }
        }
    }
    for position in moved.iter().filter(|_| has_begun) {
        if let Some(heat) = traffic.0.get_mut(&position.zone())
            && let Some(index) = zones
                .grid(position.zone())
                .and_then(|grid| grid.size().index_of(position.cell()))
        {
            heat.cells[index] = heat.cells[index].saturating_add(STEP_HEAT);
            heat.hottest = heat.hottest.max(heat.cells[index]);
        }
    }
}

pub(super) fn draw(InRef(canvas): InRef<Canvas>, traffic: Res<Traffic>, zones: Res<Zones>) {
    let zone = canvas.view.zone();
    let Some((heat, grid)) = traffic.0.get(&zone).zip(zones.grid(zone)) else {
        return;
    };
    canvas.shade(1, |block| {
        let warmth = grid
            .size()
            .index_of(block.min)
            .and_then(|index| heat.cells.get(index));
        let Some(&warmth) = warmth.filter(|&&warmth| warmth > 0) else {
            return Color32::TRANSPARENT;
        };
        let share =
            ((f32::from(warmth) / f32::from(heat.hottest)).sqrt() * SHADES).round() / SHADES;
        Color32::from(Hsva::new(0.66 * (1.0 - share), 0.95, 1.0, 1.0))
            .gamma_multiply(0.2 + 0.45 * share)
    });
}
