//! Pausing, stepping and changing the speed.

use crate::{DebugUi, state::is_open};
use bevy::prelude::*;
use bevy_egui::egui;
use bevy_throng::{action::Timeline, prelude::*, run_tick};

const SPEEDS: [(f32, &str); 4] = [(0.25, "¼×"), (1.0, "1×"), (4.0, "4×"), (16.0, "16×")];

#[derive(Resource, Default)]
pub(crate) struct Stepping {
    ticks_asked: u32,
    /// The last failure that stopped time: each does so once.
    failed_in_tick: Option<u32>,
}

pub(crate) fn plugin(app: &mut App) {
    let is_asked = |stepping: Res<Stepping>| stepping.ticks_asked > 0;
    let pause = || pause_on_failure.run_if(is_open);
    app.init_resource::<Stepping>()
        .add_systems(
            Update,
            (step.run_if(is_asked), pause()).chain().before(PoseSystems),
        )
        // A frame can hold many ticks, so each tick is checked too.
        .add_systems(
            ThrongTick,
            pause()
                .in_set(ThrongSystems::FirstStep)
                .ambiguous_with_all(),
        );
}

pub(crate) fn controls(
    InMut(ui): InMut<egui::Ui>,
    mut time: ResMut<Time<Virtual>>,
    mut stepping: ResMut<Stepping>,
    clock: Res<TickClock>,
) {
    ui.horizontal(|ui| {
        let label = if time.is_paused() { "Resume" } else { "Pause" };
        let button = egui::Button::new(label).selected(time.is_paused());
        if ui.add(button.min_size(egui::vec2(58.0, 0.0))).clicked() {
            time.toggle();
        }
        if ui.button("Step").on_hover_text("Run one tick").clicked() {
            time.pause();
            stepping.ticks_asked += 1;
        }
        for (speed, label) in SPEEDS {
            if ui
                .selectable_label(time.relative_speed() == speed, label)
                .clicked()
            {
                time.set_relative_speed(speed);
            }
        }
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            ui.weak(format!("tick {}", clock.tick()));
        });
    });
}

fn step(world: &mut World) {
    for _ in 0..std::mem::take(&mut world.resource_mut::<Stepping>().ticks_asked) {
        run_tick(world);
    }
}

fn pause_on_failure(
    debug: Res<DebugUi>,
    timelines: Query<&Timeline>,
    mut stepping: ResMut<Stepping>,
    mut time: ResMut<Time<Virtual>>,
    mut fixed: ResMut<Time<Fixed>>,
) {
    let Some(timeline) = debug.selected.and_then(|agent| timelines.get(agent).ok()) else {
        return;
    };
    let mut failures = timeline
        .entries()
        .filter(|entry| matches!(entry.outcome, Some(Err(failure)) if !failure.is_disturbance()));
    let latest = failures.next_back().map(|entry| entry.tick);
    let is_new = std::mem::replace(&mut stepping.failed_in_tick, latest) != latest;
    if is_new && latest.is_some() && debug.pauses_on_failure {
        time.pause();
        // Or the ticks that this frame still owes would run past the failure.
        let owed = fixed.overstep();
        fixed.discard_overstep(owed);
    }
}
