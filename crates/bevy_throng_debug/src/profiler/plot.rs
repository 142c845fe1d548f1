//! A plot of times against a budget.

use crate::widgets::BAD;
use bevy_egui::egui::{self, Color32};
use egui_plot::{HLine, Line, LineStyle, Plot, PlotPoints};

/// One line of a plot, in milliseconds, oldest first.
pub(super) struct Trace {
    pub(super) name: &'static str,
    pub(super) colour: Color32,
    pub(super) millis: Vec<f32>,
}

/// The newest sample is at the right edge, and `length` of them fill the width.
pub(super) fn times(ui: &mut egui::Ui, id: &str, length: usize, budget: f32, traces: &[Trace]) {
    let highest = traces
        .iter()
        .flat_map(|trace| &trace.millis)
        .fold(budget, |a, &b| a.max(b));
    let plot = Plot::new(id)
        .height(36.0)
        .show_axes(false)
        .show_grid(false)
        .show_x(false)
        .allow_drag(false)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false);
    let shown = plot.show(ui, |plot| {
        plot.set_plot_bounds_x(1.0 - length as f64..=0.0);
        plot.set_plot_bounds_y(0.0..=f64::from(highest) * 1.15);
        for trace in traces {
            let first = 1.0 - trace.millis.len() as f64;
            let points = trace.millis.iter().enumerate();
            let points: PlotPoints = points
                .map(|(at, &time)| [first + at as f64, time.into()])
                .collect();
            plot.line(Line::new(trace.name, points).color(trace.colour));
        }
        plot.hline(
            HLine::new("budget", budget)
                .color(BAD.gamma_multiply(0.7))
                .style(LineStyle::Solid),
        );
    });
    let at = shown.response.rect.left_top() + egui::vec2(4.0, 2.0);
    let (label, font) = (
        format!("budget {budget:.1} ms"),
        egui::TextStyle::Small.resolve(ui.style()),
    );
    let label = ui.painter().layout_no_wrap(label, font, BAD);
    let behind = egui::Rect::from_min_size(at, label.size()).expand(1.0);
    ui.painter()
        .rect_filled(behind, 2.0, ui.visuals().extreme_bg_color);
    ui.painter().galley(at, label, BAD);
}
