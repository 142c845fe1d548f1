//! Building in the village, its bell, and speech bubbles.

use super::{
    Board, Tool,
    aim::Aim,
    brush::{in_the_way, line},
};
use crate::{
    hud::Notices,
    pointer::{Keys, Pointer, is_on_world},
};
use bevy::prelude::*;
use bevy_egui::egui::{self, Color32, PointerButton};
use bevy_throng::{prelude::*, social::Social};
use throng_scenes::{SceneCommand, SceneCommands, Village};

const SMALL_TALK: [&str; 12] = [
    "Good day!",
    "Any news?",
    "Fine weather",
    "Really?",
    "Ha ha!",
    "Well, well",
    "Too dear!",
    "I'm starving",
    "You don't say",
    "Back to work",
    "Quite so",
    "Heard the bell?",
];
/// When a cell is narrower than this many points, bubbles would hide their speakers.
const LEAST_CELL_WIDTH: f32 = 11.0;

pub(super) fn build(
    mut board: Board,
    mut commands: ResMut<SceneCommands>,
    (pointer, tool, zones): (Res<Pointer>, Res<Tool>, Res<Zones>),
    (aim, places, mut notices): (Aim, Query<&Place>, ResMut<Notices>),
) {
    let Some((view, _)) = board.open() else {
        return;
    };
    let Some((map, grid)) = zones.map(view.zone()).zip(zones.grid(view.zone())) else {
        return;
    };
    let cell_at = |at| aim.cell(&view, board.stage.level, at, *tool);
    let strokes = pointer.strokes(PointerButton::Primary);
    let touched = strokes.filter_map(|stroke| match (*tool, stroke.is_drag) {
        (Tool::Remove, true) => Some(line(cell_at(stroke.previous)?, cell_at(stroke.now)?)),
        (Tool::Remove | Tool::Build(_), false) if stroke.has_ended => {
            cell_at(stroke.now).map(|cell| line(cell, cell))
        }
        _ => None,
    });
    for cell in touched.flatten() {
        match (*tool, places.iter().find(|place| place.cell == cell)) {
            (Tool::Build(_), Some(place)) => notices.post(in_the_way(place)),
            (Tool::Build(furniture), None) if grid.is_open(MoveClass::WALKER, cell) => {
                commands.push(SceneCommand::BuildPlace(furniture, cell))
            }
            (Tool::Build(_), None) => notices.post("That needs open ground."),
            (_, Some(_)) => commands.push(SceneCommand::RemovePlace(cell)),
            _ if matches!(grid.terrain(cell), Some(Terrain::WALL | Terrain::TREE)) => {
                let bare = if cell.level == 0 {
                    Terrain::GROUND
                } else {
                    Terrain::FLOOR
                };
                commands.push(SceneCommand::Paint(map, Area::around(cell, 0), bare));
            }
            _ => {}
        }
    }
}

pub(super) fn ring(keys: Keys, village: Res<Village>, mut commands: ResMut<SceneCommands>) {
    if keys.tapped(KeyCode::KeyB) {
        commands.push(SceneCommand::Alarm(!village.is_alarmed()));
    }
}

pub(super) fn bubbles(mut board: Board, social: Social, bodies: Query<(&Agent, &Pose)>) {
    let Some((view, painter)) = board.open() else {
        return;
    };
    let mut taken: Vec<egui::Rect> = Vec::new();
    let speakers = social.conversations().filter_map(|talk| {
        Some((
            bodies.get(talk.speaker?).ok()?,
            bodies.get(talk.host).ok()?.0,
        ))
    });
    for ((speaker, pose), host) in speakers.filter(|((_, pose), _)| view.shows(pose.level())) {
        let head = pose.translation() + Vec3::Y * 1.35;
        let tip = view
            .project(head)
            .filter(|&tip| painter.clip_rect().contains(tip));
        let Some(tip) = tip.filter(|_| view.cell_width(head) >= LEAST_CELL_WIDTH) else {
            continue;
        };
        let ids: u64 = [speaker, host]
            .iter()
            .filter_map(|agent| agent.id())
            .fold(0, |sum, id| sum * 4 + id.0);
        let words = SMALL_TALK[ids as usize % SMALL_TALK.len()];
        let text = painter.layout_no_wrap(
            words.into(),
            egui::FontId::proportional(12.0),
            Color32::BLACK,
        );
        let bubble = egui::Align2::CENTER_BOTTOM.anchor_size(
            tip - egui::vec2(0.0, 5.0),
            text.size() + egui::vec2(10.0, 4.0),
        );
        let is_covered = [bubble.left_top(), bubble.right_bottom()]
            .into_iter()
            .any(|corner| {
                !painter.clip_rect().contains(corner) || !is_on_world(painter.ctx(), corner)
            });
        if is_covered
            || taken
                .iter()
                .any(|other| other.expand(6.0).intersects(bubble))
        {
            continue;
        }
        taken.push(bubble);
        let tail = vec![
            tip,
            tip + egui::vec2(-4.0, -6.0),
            tip + egui::vec2(4.0, -6.0),
        ];
        painter.add(egui::Shape::convex_polygon(
            tail,
            Color32::WHITE,
            egui::Stroke::NONE,
        ));
        painter.rect_filled(bubble, 7.0, Color32::WHITE);
        painter.galley(bubble.min + egui::vec2(5.0, 2.0), text, Color32::BLACK);
    }
}
