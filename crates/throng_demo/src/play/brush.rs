//! Painting terrain, and marking the cell that a tool would work on.

use super::{Board, Tool, aim::Aim};
use crate::{hud::Notices, pointer::Pointer};
use bevy::prelude::*;
use bevy_egui::egui::{self, Color32, PointerButton};
use bevy_throng::prelude::*;
use throng_scenes::{SceneCommand, SceneCommands};

pub(super) fn paint(
    mut board: Board,
    mut commands: ResMut<SceneCommands>,
    (pointer, tool, zones): (Res<Pointer>, Res<Tool>, Res<Zones>),
    (aim, places, mut notices): (Aim, Query<&Place>, ResMut<Notices>),
) {
    let Some((view, painter)) = board.open().filter(|_| *tool != Tool::Select) else {
        return;
    };
    let Some((map, grid)) = zones.map(view.zone()).zip(zones.grid(view.zone())) else {
        return;
    };
    let cell_at = |at| view.cell_at(at, board.stage.level);
    if let Some(corners) = pointer
        .hover
        .and_then(|at| aim.click(&view, board.stage.level, at, *tool))
        .and_then(|cell| view.outline(Area::around(cell, 0)))
    {
        painter.add(egui::Shape::closed_line(
            corners.into(),
            (2.0, Color32::WHITE),
        ));
    }
    let Tool::Paint(terrain) = *tool else {
        return;
    };
    for stroke in pointer.strokes(PointerButton::Primary) {
        let Some((from, to)) = cell_at(stroke.previous).zip(cell_at(stroke.now)) else {
            continue;
        };
        for cell in line(from, to).filter(|&cell| grid.terrain(cell) != Some(terrain)) {
            match places.iter().find(|place| place.cell == cell) {
                Some(place) => notices.post(in_the_way(place)),
                None => commands.push(SceneCommand::Paint(map, Area::around(cell, 0), terrain)),
            }
        }
    }
}

pub(super) fn in_the_way(place: &Place) -> String {
    format!("A {} is in the way. Clear it first.", place.kind.name())
}

/// A quick hand covers many cells in a frame, and must leave no gap.
pub(super) fn line(from: Cell, to: Cell) -> impl Iterator<Item = Cell> {
    let steps = from.distance(to);
    (0..=steps).map(move |step| {
        let share = f32::from(step) / f32::from(steps.max(1));
        let between = |a: u16, b: u16| f32::from(a).lerp(b.into(), share).round() as u16;
        Cell {
            x: between(from.x, to.x),
            y: between(from.y, to.y),
            ..from
        }
    })
}
