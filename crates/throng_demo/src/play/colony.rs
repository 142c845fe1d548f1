//! Planning areas of the colony, and giving colonists orders.

use super::{Board, Squad, Tool};
use crate::pointer::{Keys, Pointer};
use bevy::prelude::*;
use bevy_egui::egui::{self, Color32, PointerButton};
use bevy_throng::prelude::*;
use bevy_throng_debug::AgentPicker;
use throng_scenes::{Colony, ColonyCommand, Labour, Role, SceneCommand, SceneCommands};

const PLANNED: Color32 = Color32::from_rgb(143, 200, 255);
const DRAFTED: Color32 = Color32::from_rgb(235, 80, 70);

/// What a drag does to its area.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Brush {
    Plan(Labour),
    Stockpile,
    Forbid,
    Cancel,
}

pub(super) fn zone(
    mut board: Board,
    mut commands: ResMut<SceneCommands>,
    (pointer, tool): (Res<Pointer>, Res<Tool>),
) {
    let (Some((view, painter)), Tool::Zone(brush)) = (board.open(), *tool) else {
        return;
    };
    for stroke in pointer.strokes(PointerButton::Primary) {
        // A drag may end off the map.
        let cell = |at| {
            view.point_at(at, 0)
                .map(|point| Cell::new(point.x as u16, point.z as u16))
        };
        let Some(area) = cell(stroke.start)
            .zip(cell(stroke.now))
            .map(|(from, to)| Area::new(from, to))
        else {
            continue;
        };
        if stroke.has_ended {
            commands.push(SceneCommand::Colony(match brush {
                Brush::Plan(labour) => ColonyCommand::Plan(labour, area),
                Brush::Stockpile => ColonyCommand::Stockpile(area),
                Brush::Forbid => ColonyCommand::Forbid(area),
                Brush::Cancel => ColonyCommand::Cancel(area),
            }));
        } else if let Some(corners) = view.outline(area) {
            painter.add(egui::Shape::convex_polygon(
                corners.into(),
                PLANNED.gamma_multiply(0.25),
                (2.0, PLANNED),
            ));
        }
    }
}

/// Drafts them, unless all are drafted.
pub(crate) fn toggle_draft(
    squad: &[Entity],
    agents: &Query<(&Agent, Has<Drafted>)>,
) -> SceneCommand {
    let ids = agents
        .iter_many(squad)
        .filter_map(|(agent, _)| agent.id())
        .collect();
    SceneCommand::Colony(ColonyCommand::Draft(
        ids,
        agents.iter_many(squad).any(|(_, is_drafted)| !is_drafted),
    ))
}

pub(super) fn command(
    mut board: Board,
    mut commands: ResMut<SceneCommands>,
    (pointer, squad, colony): (Res<Pointer>, Res<Squad>, Res<Colony>),
    (keys, picker): (Keys, AgentPicker),
    (agents, roles): (Query<(&Agent, Has<Drafted>)>, Query<&Role>),
) {
    if keys.tapped(KeyCode::KeyR) {
        commands.push(toggle_draft(
            if squad.0.is_empty() {
                colony.colonists()
            } else {
                &squad.0
            },
            &agents,
        ));
    }
    let Some((view, _)) = board.open().filter(|_| !squad.0.is_empty()) else {
        return;
    };
    for at in pointer.clicks(PointerButton::Secondary) {
        let ids = agents
            .iter_many(&squad.0)
            .filter_map(|(agent, _)| agent.id())
            .collect();
        let wolf = picker.at(at, |agent| roles.get(agent) == Ok(&Role::Wolf));
        match (
            wolf.and_then(|wolf| agents.get(wolf).ok()?.0.id()),
            view.cell_at(at, 0),
        ) {
            (Some(wolf), _) => {
                commands.push(SceneCommand::Colony(ColonyCommand::Attack(ids, wolf)))
            }
            (None, Some(cell)) => {
                commands.push(SceneCommand::Colony(ColonyCommand::Send(ids, cell)))
            }
            (None, None) => {}
        }
    }
}

/// A red ring at the feet of each who is drafted.
pub(super) fn badges(mut board: Board, drafted: Query<&Pose, With<Drafted>>) {
    let Some((view, painter)) = board.open() else {
        return;
    };
    for pose in &drafted {
        if let Some(at) = view.project(pose.translation()) {
            let radius = view.cell_width(pose.translation()) * egui::vec2(0.45, 0.32);
            painter.add(egui::Shape::ellipse_stroke(at, radius, (2.0, DRAFTED)));
        }
    }
}
