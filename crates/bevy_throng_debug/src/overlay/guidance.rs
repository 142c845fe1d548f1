//! What steers routes: lanes of traffic, danger, and the fields that crowds share.

use super::canvas::Canvas;
use crate::{DebugUi, widgets::BAD};
use bevy::prelude::*;
use bevy_egui::egui::{Color32, Stroke, ecolor::Hsva};
use bevy_throng::{
    movement::{Fields, Traffic},
    nav::RouteStep,
    prelude::*,
    spatial::Faction,
};

/// Less traffic than this is not drawn.
const FAINTEST_LOAD: f32 = 0.02;
/// A field changes colour every so many steps.
const STEPS_PER_BAND: u32 = 8;

pub(super) fn lanes(InRef(canvas): InRef<Canvas>, traffic: Traffic) {
    let flow = |cell| traffic.flow(canvas.view.zone(), cell);
    let drift = |cell| Vec2::from(flow(cell).drift()) / flow(cell).load().max(FAINTEST_LOAD);
    canvas.shade(1, |block| match flow(block.min).load() {
        ..FAINTEST_LOAD => Color32::TRANSPARENT,
        load => {
            let hue = 0.33 * drift(block.min).length().min(1.0).powi(2);
            Color32::from(Hsva::new(hue, 0.9, 0.9, 1.0)).gamma_multiply(0.12 + 0.5 * load.min(1.0))
        }
    });
    canvas.arrows(|cell| (flow(cell).load() >= FAINTEST_LOAD).then(|| drift(cell)));
}

/// As the selected agent's faction sees it.
pub(super) fn danger(
    InRef(canvas): InRef<Canvas>,
    (traffic, debug): (Traffic, Res<DebugUi>),
    factions: Query<&Faction>,
) {
    let faction = debug.selected.and_then(|agent| factions.get(agent).ok());
    let faction = faction.copied().unwrap_or_default();
    canvas.shade(1, |block| {
        match traffic.danger(canvas.view.zone(), block.min, faction) {
            0 => Color32::TRANSPARENT,
            danger => BAD.gamma_multiply((0.15 + f32::from(danger) / 400.0).min(0.7)),
        }
    });
}

/// The field that was used last, of those that cover some of the zone.
pub(super) fn field(InRef(canvas): InRef<Canvas>, fields: Fields) {
    let zone = canvas.view.zone();
    let is_here = |field: &bevy_throng::movement::FieldView| {
        field.zone() == zone
            || canvas
                .area
                .cells()
                .step_by(61)
                .any(|cell| field.cost(zone, cell).is_some())
    };
    let Some(field) = fields.iter().filter(is_here).last() else {
        return;
    };
    canvas.shade(1, |block| {
        field
            .cost(zone, block.min)
            .map_or(Color32::TRANSPARENT, |cost| {
                let hue = (cost / 10 / STEPS_PER_BAND % 12) as f32 / 12.0;
                Color32::from(Hsva::new(hue, 0.8, 0.9, 1.0)).gamma_multiply(0.3)
            })
    });
    canvas.arrows(|cell| match field.next_step(zone, cell)? {
        RouteStep::Walk(way) => Some(IVec2::from(way.offset()).as_vec2().normalize()),
        _ => None,
    });
    if field.zone() == zone {
        for &goal in field.field().goal().cells().iter().take(super::MOST_MARKED) {
            canvas.frame(Area::around(goal, 0), Stroke::new(1.5, Color32::WHITE));
        }
    }
}
