//! A domain as boxes of methods, with lines to the tasks that they call.

use super::DomainWindow;
use crate::{
    DebugUi,
    sweep::Sweep,
    widgets::{ACCENT, BAD, grouped},
};
use bevy::prelude::*;
use bevy_egui::egui::{self, Align2, Pos2, Rect, epaint::CubicBezierShape};
use bevy_throng::{
    plan::{MethodUse, TaskOutline},
    prelude::*,
};
use std::collections::HashMap;

const WIDTH: f32 = 220.0;
const ROW: f32 = 18.0;
const GAP: egui::Vec2 = egui::vec2(56.0, 12.0);

#[derive(Default)]
pub(super) struct Census {
    domain: String,
    sweep: Sweep<Vec<(usize, MethodUse)>>,
    /// For each method, how many are in it, and how many have lately failed at it.
    counts: HashMap<usize, [u64; 2]>,
}

pub(super) fn show(
    InMut(ui): InMut<egui::Ui>,
    (debug, mut window, mut census): (Res<DebugUi>, ResMut<DomainWindow>, Local<Census>),
    (minds, brains, everyone): (Minds, Query<&Mind>, Query<Entity, With<Agent>>),
) {
    let Some(domain) = debug.domain.clone() else {
        return;
    };
    let uses = |agent| {
        brains
            .get(agent)
            .is_ok_and(|mind| mind.domain() == domain)
            .then(|| Vec::from_iter(minds.methods(agent)))
    };
    if census.domain != domain {
        *census = Census {
            domain: domain.clone(),
            ..default()
        };
    }
    if let Some(found) = census.sweep.advance(&everyone, uses) {
        census.counts.clear();
        for (method, how) in found.into_iter().flatten() {
            census.counts.entry(method).or_default()[usize::from(how == MethodUse::Failed)] += 1;
        }
    }
    let own = debug.selected.and_then(uses).unwrap_or_default();
    let tasks = minds.outline(&domain);
    let boxes = lay_out(&tasks);
    ui.weak("Beside each method: how many are in it, and in red how many wait to try it again after a failure. The selected agent's are lit. Click one to edit it.");
    egui::ScrollArea::both().auto_shrink(false).show(ui, |ui| {
        let size = boxes
            .iter()
            .fold(Pos2::ZERO, |far, own| far.max(own.max))
            .to_vec2();
        let origin = ui.allocate_space(size + GAP).1.min.to_vec2();
        let (painter, visuals, font) = (
            ui.painter(),
            ui.visuals(),
            egui::TextStyle::Body.resolve(ui.style()),
        );
        let row = |task: usize, line: usize| {
            Rect::from_min_size(
                boxes[task].min + origin + egui::vec2(0.0, ROW * line as f32),
                egui::vec2(WIDTH, ROW),
            )
        };
        let write = |room: Rect, side: Align2, text: &str, colour| {
            let inner = room.shrink2(egui::vec2(5.0, 0.0));
            painter.with_clip_rect(inner).text(
                side.pos_in_rect(&inner),
                side,
                text,
                font.clone(),
                colour,
            )
        };
        for (at, task) in tasks.iter().enumerate() {
            painter.rect_filled(boxes[at].translate(origin), 3.0, visuals.extreme_bg_color);
            painter.rect_filled(row(at, 0), 3.0, visuals.widgets.inactive.bg_fill);
            write(
                row(at, 0),
                Align2::LEFT_CENTER,
                &task.label,
                visuals.strong_text_color(),
            );
            for (line, method) in (1..).zip(&task.methods) {
                let is_lit = own.contains(&(method.number, MethodUse::Running));
                let (whole, colour) = (
                    row(at, line),
                    if is_lit { ACCENT } else { visuals.text_color() },
                );
                let (counts, mut room) = (
                    census
                        .counts
                        .get(&method.number)
                        .copied()
                        .unwrap_or_default(),
                    whole,
                );
                for (count, colour) in counts
                    .into_iter()
                    .zip([colour, BAD])
                    .filter(|own| own.0 > 0)
                {
                    room.max.x = write(room, Align2::RIGHT_CENTER, &grouped(count), colour).left();
                }
                write(room, Align2::LEFT_CENTER, &method.name, colour);
                for &called in &method.subtasks {
                    let (from, to, bend) = (
                        whole.right_center(),
                        row(called, 0).left_center(),
                        egui::vec2(GAP.x / 2.0, 0.0),
                    );
                    let stroke = if is_lit {
                        (2.0, ACCENT)
                    } else {
                        (1.0, visuals.weak_text_color())
                    };
                    painter.add(CubicBezierShape::from_points_stroke(
                        [from, from + bend, to - bend, to],
                        false,
                        egui::Color32::TRANSPARENT,
                        egui::Stroke::from(stroke),
                    ));
                }
                let response = ui
                    .interact(whole, ui.id().with(method.number), egui::Sense::click())
                    .on_hover_ui(|ui| {
                        method
                            .conditions
                            .iter()
                            .for_each(|condition| _ = ui.label(format!("if {condition}")));
                        method.steps.iter().for_each(|step| _ = ui.weak(step));
                    });
                if response.clicked() {
                    (window.shows_text, window.sought) =
                        (true, Some([task.label.clone(), method.name.clone()]));
                }
            }
        }
    });
}

/// A task stands one column to the right of the first that calls it, and no higher than that call.
fn lay_out(tasks: &[TaskOutline]) -> Vec<Rect> {
    let (mut boxes, mut floors) = (vec![None; tasks.len()], Vec::<f32>::new());
    let mut waiting = Vec::from_iter((0..tasks.len()).rev().map(|task| (task, 0, 0.0)));
    while let Some((task, column, wanted)) = waiting.pop() {
        if boxes[task].is_some() {
            continue;
        }
        floors.resize(floors.len().max(column + 1), 0.0);
        let corner = egui::pos2(column as f32 * (WIDTH + GAP.x), floors[column].max(wanted));
        let own = Rect::from_min_size(
            corner,
            egui::vec2(WIDTH, ROW * (1 + tasks[task].methods.len()) as f32),
        );
        (boxes[task], floors[column]) = (Some(own), own.bottom() + GAP.y);
        for (line, method) in tasks[task].methods.iter().enumerate().rev() {
            let calls = method.subtasks.iter().rev();
            waiting.extend(calls.map(|&called| (called, column + 1, corner.y + ROW * line as f32)));
        }
    }
    boxes.into_iter().flatten().collect()
}
