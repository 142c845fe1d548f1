//! The strip along which the user drags time.

use super::{Marks, Travel};
use crate::{
    DebugUi,
    state::Watched,
    widgets::{ACCENT, BAD, GOOD, grouped},
};
use bevy::prelude::*;
use bevy_egui::egui;
use bevy_throng::{prelude::*, save::History};

const HEIGHT: f32 = 20.0;

pub(crate) fn show(
    InMut(ui): InMut<egui::Ui>,
    (history, clock): (Option<Res<History>>, Res<TickClock>),
    (marks, watched): (Res<Marks>, Res<Watched>),
    (mut travel, mut debug, agents): (ResMut<Travel>, ResMut<DebugUi>, Agents),
) {
    let Some(history) = history else {
        let label = format!("Record the past of {} agents", grouped(agents.len() as u64));
        if ui
            .add_sized([ui.available_width(), HEIGHT], egui::Button::new(label))
            .clicked()
        {
            debug.records_up_to = usize::MAX;
        }
        return;
    };
    let ticks = history.ticks().unwrap_or(clock.tick()..=clock.tick());
    let (first, last) = (*ticks.start(), *ticks.end());
    let (strip, response) = ui.allocate_exact_size(
        egui::vec2(ui.available_width(), HEIGHT),
        egui::Sense::click_and_drag(),
    );
    let (track, span) = (strip.x_range().shrink(4.0), (last - first).max(1) as f32);
    let line = |tick: u32, height: f32, stroke: egui::Stroke| {
        let x = egui::lerp(track, tick.saturating_sub(first) as f32 / span);
        ui.painter()
            .vline(x, strip.bottom() - height * HEIGHT..=strip.bottom(), stroke);
    };
    ui.painter()
        .rect_filled(strip, 3.0, ui.visuals().extreme_bg_color);
    let seconds = (last - first) / clock.rate();
    let (font, faint) = (
        egui::TextStyle::Small.resolve(ui.style()),
        ui.visuals().weak_text_color(),
    );
    let title = format!(
        "Drag to go back, up to {}:{:02}",
        seconds / 60,
        seconds % 60
    );
    ui.painter().text(
        strip.center_top(),
        egui::Align2::CENTER_TOP,
        title,
        font,
        faint,
    );
    history
        .inputs()
        .for_each(|tick| line(tick, 0.2, (1.0, faint).into()));
    for (tick, kind, _) in marks.of(watched.id, ticks.clone()) {
        line(tick, 0.45, (2.0, kind.colour()).into());
    }
    line(clock.tick().min(last), 1.0, (3.0, GOOD).into());

    if let Some(pointer) = response.interact_pointer_pos() {
        let tick = first + egui::remap_clamp(pointer.x, track, 0.0..=span).round() as u32;
        travel.go_to(tick.min(last));
    }
    if clock.tick() < last {
        ui.horizontal(|ui| {
            ui.colored_label(
                ACCENT,
                format!(
                    "{:.1} s ago",
                    (last - clock.tick()) as f32 / clock.rate() as f32
                ),
            );
            if ui.small_button("To the present").clicked() {
                travel.go_to(last);
            }
        });
    }
    if let Some(error) = history.error() {
        ui.colored_label(BAD, format!("Nothing is recorded: {error}"));
    }
    if let Some(tick) = history.difference() {
        ui.colored_label(BAD, format!("From tick {tick} on this differs from what happened. A domain has changed, or a rule of the game reads something that is not saved."));
    }
    match &travel.news {
        Some(Ok(news)) => _ = ui.label(news),
        Some(Err(error)) => _ = ui.colored_label(BAD, error),
        None => {}
    }
}
