//! Selecting agents, and ordering a march.

use super::{Board, Tool};
use crate::pointer::Pointer;
use bevy::prelude::*;
use bevy_egui::egui::{self, Color32, PointerButton};
use bevy_throng::prelude::*;
use bevy_throng_debug::{AgentPicker, DebugUi};
use throng_scenes::{Colony, SceneCommand, SceneCommands, Siege};

const COLOUR: Color32 = Color32::from_rgb(130, 240, 255);
/// A larger squad marks only every so many of its members.
const MOST_MARKED: usize = 2000;

/// The agents that a box has selected.
#[derive(Resource, Default)]
pub(crate) struct Squad(
    pub(crate) Vec<Entity>,
    /// How they stand at the end of a march.
    pub(crate) Formation,
);

pub(super) fn select(
    mut board: Board,
    (mut squad, mut debug): (ResMut<Squad>, ResMut<DebugUi>),
    (pointer, tool): (Res<Pointer>, Res<Tool>),
    picker: AgentPicker,
    (colony, agents): (Option<Res<Colony>>, Query<(), With<Agent>>),
) {
    squad.0.retain(|&agent| agents.contains(agent));
    let Some((_, painter)) = board.open().filter(|_| *tool == Tool::Select) else {
        return;
    };
    for stroke in pointer.strokes(PointerButton::Primary) {
        let rect = egui::Rect::from_two_pos(stroke.start, stroke.now);
        match (stroke.is_drag, stroke.has_ended) {
            (true, false) => {
                _ = painter.rect(
                    rect,
                    0.0,
                    COLOUR.gamma_multiply(0.15),
                    (1.5, COLOUR),
                    egui::StrokeKind::Inside,
                )
            }
            (true, true) => squad.0 = picker.within(rect),
            (false, true) if colony.is_none() => match picker.at(stroke.now, |_| true) {
                Some(agent) => debug.inspect(agent),
                None => squad.0.clear(),
            },
            (false, _) => {}
        }
    }
}

pub(super) fn march(
    mut board: Board,
    mut commands: ResMut<SceneCommands>,
    (pointer, squad, colony): (Res<Pointer>, Res<Squad>, Option<Res<Colony>>),
    siege: Option<Res<Siege>>,
    agents: Query<(&Agent, &Pose)>,
) {
    let Some((view, painter)) = board.open().filter(|_| !squad.0.is_empty()) else {
        return;
    };
    for goal in pointer
        .clicks(PointerButton::Secondary)
        .filter(|_| colony.is_none() && siege.is_none())
        .filter_map(|at| view.cell_at(at, board.stage.level))
    {
        let ids = agents
            .iter_many(&squad.0)
            .filter_map(|(agent, _)| agent.id());
        commands.push(SceneCommand::FormUp(ids.collect(), goal, squad.1));
    }
    let marked = agents.iter_many(squad.0.iter().step_by(squad.0.len().div_ceil(MOST_MARKED)));
    for (_, pose) in marked.filter(|(_, pose)| view.shows(pose.level())) {
        if let Some(at) = view.project(pose.translation() + Vec3::Y * 1.5) {
            painter.circle(at, 3.0, COLOUR, (1.0, Color32::BLACK));
        }
    }
}
