//! Routes, model cells and the selection.

use super::canvas::Canvas;
use crate::{
    DebugUi,
    widgets::{ACCENT, COOL},
};
use bevy::prelude::*;
use bevy_egui::egui::{Color32, Stroke};
use bevy_throng::prelude::*;

type Walker<'a> = (&'a Position, Option<&'a Pose>, &'a Motion);

pub(super) fn routes(InRef(canvas): InRef<Canvas>, zones: Res<Zones>, walkers: Query<Walker>) {
    for walker in walkers.iter_many(&canvas.marked) {
        route(canvas, &zones, walker, Stroke::new(1.5, COOL));
    }
}

pub(super) fn model_cells(InRef(canvas): InRef<Canvas>, walkers: Query<Walker>) {
    let stroke = Stroke::new(1.0, Color32::WHITE);
    for (position, pose, _) in walkers.iter_many(&canvas.marked) {
        let feet = canvas.view.feet(position, pose);
        canvas.frame(Area::around(position.cell(), 0), stroke);
        canvas.line([feet, canvas.view.center(position.cell())], stroke);
        canvas.dot(feet, 2.5, ACCENT);
    }
}

pub(super) fn selection(
    InRef(canvas): InRef<Canvas>,
    debug: Res<DebugUi>,
    zones: Res<Zones>,
    walkers: Query<Walker>,
) {
    let walker = debug.selected.and_then(|agent| walkers.get(agent).ok());
    let Some(walker) = walker.filter(|(position, ..)| position.zone() == canvas.view.zone()) else {
        return;
    };
    let (feet, stroke) = (
        canvas.view.feet(walker.0, walker.1),
        Stroke::new(2.5, ACCENT),
    );
    // From afar the ring grows, so that it can still be found.
    let radius = (8.0 / canvas.view.cell_width(feet).max(0.1)).max(0.6);
    let ring =
        (0..=24).map(|part| Vec2::from_angle(part as f32 / 24.0 * std::f32::consts::TAU) * radius);
    canvas.line(ring.map(|offset| feet + offset.extend(0.0).xzy()), stroke);
    route(canvas, &zones, walker, stroke);
}

/// Up to the first portal, through the corners alone.
fn route(canvas: &Canvas, zones: &Zones, (position, pose, motion): Walker, stroke: Stroke) {
    let Some(start) = zones.spot(position.zone(), position.cell()) else {
        return;
    };
    let ahead = motion
        .route()
        .spots(start)
        .take_while(|spot| spot.map == start.map);
    let mut corners = vec![canvas.view.feet(position, pose)];
    for point in [start]
        .into_iter()
        .chain(ahead)
        .map(|spot| canvas.view.center(spot.cell))
    {
        match &mut corners[..] {
            [.., last] if *last == point => {}
            [.., before, last]
                if (*last - *before)
                    .normalize()
                    .abs_diff_eq((point - *last).normalize(), 1e-3) =>
            {
                *last = point
            }
            _ => corners.push(point),
        }
    }
    if let [_, .., end] = corners[..] {
        canvas.line(corners, stroke);
        canvas.dot(end, stroke.width + 1.0, stroke.color);
    }
}
