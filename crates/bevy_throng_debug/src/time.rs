//! Pausing, stepping and changing the speed.

use crate::past::Travel;
use bevy::prelude::*;
use bevy_egui::egui;
use bevy_throng::{prelude::*, run_tick, save::History};

const SPEEDS: [(f32, &str); 4] = [(0.25, "¼×"), (1.0, "1×"), (4.0, "4×"), (16.0, "16×")];

#[derive(Resource, Default)]
pub(crate) struct Stepping {
    ticks_asked: u32,
}

pub(crate) fn plugin(app: &mut App) {
    let is_asked = |stepping: Res<Stepping>| stepping.ticks_asked > 0;
    app.init_resource::<Stepping>()
        .add_systems(Update, step.run_if(is_asked).before(PoseSystems));
}

pub(crate) fn controls(
    InMut(ui): InMut<egui::Ui>,
    mut time: ResMut<Time<Virtual>>,
    mut stepping: ResMut<Stepping>,
    (clock, history, mut travel): (Res<TickClock>, Option<Res<History>>, ResMut<Travel>),
) {
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        let label = if time.is_paused() { "Resume" } else { "Pause" };
        let button = egui::Button::new(label).selected(time.is_paused());
        if ui.add(button.min_size(egui::vec2(58.0, 0.0))).clicked() {
            time.toggle();
        }
        let has_past = history
            .and_then(|history| history.ticks())
            .is_some_and(|ticks| *ticks.start() < clock.tick());
        if ui
            .add_enabled(has_past, egui::Button::new("Back"))
            .on_hover_text("Go back one tick")
            .clicked()
        {
            travel.go_to(clock.tick() - 1);
        }
        if ui.button("Step").on_hover_text("Run one tick").clicked() {
            time.pause();
            stepping.ticks_asked += 1;
        }
        for (speed, label) in SPEEDS {
            let is_on = time.relative_speed() == speed && !time.is_paused();
            if ui.selectable_label(is_on, label).clicked() {
                time.set_relative_speed(speed);
                time.unpause();
            }
        }
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            ui.weak(format!("tick {}", clock.tick()));
        });
    });
}

pub(crate) fn step(world: &mut World) {
    for _ in 0..std::mem::take(&mut world.resource_mut::<Stepping>().ticks_asked) {
        run_tick(world);
    }
}
