//! The profiler tab.

mod csv;
mod history;
mod plot;
mod summary;

pub(crate) use csv::unused_path;

use crate::{
    DebugUi,
    state::is_open,
    widgets::{ACCENT, BAD, COOL, GOOD, columns, fold, row, side_by_side},
};
use bevy::prelude::*;
use bevy_egui::egui;
use bevy_throng::{diagnostics::Counters, prelude::*};
use history::{FRAMES_KEPT, History, TickSample, millis};
use plot::Trace;
use std::time::Duration;
use summary::Summary;

const REFRESH: Duration = Duration::from_millis(250);
const TICKS_PLOTTED: usize = 120;

pub(crate) fn plugin(app: &mut App) {
    let record_tick = history::record_previous_tick.run_if(is_open);
    app.init_resource::<History>()
        .add_systems(First, history::begin_frame.run_if(is_open))
        .add_systems(Last, history::end_frame.run_if(is_open))
        .add_systems(
            ThrongTick,
            record_tick
                .in_set(ThrongSystems::Commands)
                .ambiguous_with_all(),
        );
}

#[derive(Default)]
pub(crate) struct Page {
    summary: Summary,
    refresh_at: Duration,
    /// What came of the last export, in its colour.
    exported: Option<(egui::Color32, String)>,
}

pub(crate) fn show(
    InMut(ui): InMut<egui::Ui>,
    mut page: Local<Page>,
    (history, counters): (Res<History>, Res<Counters>),
    (debug, clock, time): (Res<DebugUi>, Res<TickClock>, Res<Time<Real>>),
) {
    if time.elapsed() >= page.refresh_at {
        page.summary = Summary::of(&history, &counters);
        page.refresh_at = time.elapsed() + REFRESH;
    }
    let frames = history.frames.iter();
    let frame_traces = [
        Trace {
            name: "frame",
            colour: COOL,
            millis: frames.clone().map(|frame| frame.whole).collect(),
        },
        Trace {
            name: "main world",
            colour: GOOD,
            millis: frames.map(|frame| frame.main_world).collect(),
        },
    ];
    row(ui, "Frame", &page.summary.frame);
    plot::times(
        ui,
        "frames",
        FRAMES_KEPT,
        millis(debug.frame_budget),
        &frame_traces,
    );

    let ticks = history.ticks.iter().rev().take(TICKS_PLOTTED).rev();
    let tick_trace = Trace {
        name: "tick",
        colour: ACCENT,
        millis: ticks.map(TickSample::total).collect(),
    };
    row(ui, "Tick", &page.summary.tick);
    // A tick runs inside one frame, so that is what it must fit.
    let budget = debug.frame_budget.min(clock.period());
    plot::times(ui, "ticks", TICKS_PLOTTED, millis(budget), &[tick_trace]);

    ui.horizontal_wrapped(|ui| {
        // A browser has no files to write.
        if !cfg!(target_family = "wasm") && ui.button("Export CSV").clicked() {
            let (path, written) = csv::write_new(&debug.export_path, &csv::table(&history));
            let (path, ticks) = (path.display(), history.ticks.len());
            page.exported = Some(match written {
                Ok(()) => (GOOD, format!("Wrote {ticks} ticks to {path}")),
                Err(cause) => (BAD, format!("Cannot write {path}: {cause}")),
            });
        }
        match &page.exported {
            Some((colour, message)) => ui.colored_label(*colour, message),
            None => ui.weak("Counters marked /t are per tick."),
        };
    });
    ui.spacing_mut().item_spacing.y = 2.0;
    fold(ui, "Stages", |ui| stages(ui, &page.summary));
    for (title, rows) in &page.summary.groups {
        fold(ui, title, |ui| {
            rows.chunks(2).for_each(|pair| side_by_side(ui, pair))
        });
    }
}

fn stages(ui: &mut egui::Ui, summary: &Summary) {
    columns(ui, "", &["mean ms", "p99 ms"]);
    for stage in &summary.stages {
        let line = columns(ui, stage.name, &[&stage.mean, &stage.p99]);
        let start = line.left_top() + egui::vec2(76.0, 3.0);
        let size = egui::vec2(1.0 + 130.0 * stage.share, line.height() - 5.0);
        ui.painter()
            .rect_filled(egui::Rect::from_min_size(start, size), 0.0, ACCENT);
    }
}
