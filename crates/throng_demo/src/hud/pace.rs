//! Pausing, and the speed of the game.

use super::banners::banner;
use crate::pointer::Pointer;
use bevy::prelude::*;
use bevy_egui::egui;
use throng_scenes::{Dungeon, Playback, SceneCommands};

const SPEEDS: [f32; 3] = [1.0, 4.0, 16.0];

pub(super) fn buttons(ui: &mut egui::Ui, time: &mut Time<Virtual>) {
    let label = if time.is_paused() { "Resume" } else { "Pause" };
    let button = egui::Button::new(label).selected(time.is_paused());
    if ui.add(button.min_size(egui::vec2(64.0, 0.0))).clicked() {
        time.toggle();
    }
    for speed in SPEEDS {
        let is_on = time.relative_speed() == speed && !time.is_paused();
        let button = egui::Button::new(format!("{speed}×")).selected(is_on);
        if ui.add(button.min_size(egui::vec2(38.0, 0.0))).clicked() {
            time.set_relative_speed(speed);
            time.unpause();
        }
    }
    if time.is_paused() {
        banner(ui.ctx(), "Paused");
    }
}

/// Only a tick carries commands out, so each that is given in a pause gets one. The knight's orders
/// are moves in a fight, and wait.
pub(super) fn obey_while_paused(world: &mut World) {
    let is_replaying = world
        .get_resource::<Playback>()
        .is_some_and(|it| !it.is_over());
    let is_due = world.resource::<Time<Virtual>>().is_paused()
        && !world.resource::<SceneCommands>().is_empty()
        && !world.resource::<Pointer>().is_pressed();
    if is_due && !is_replaying && !world.contains_resource::<Dungeon>() {
        bevy_throng::run_tick(world);
    }
}
