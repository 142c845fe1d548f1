//! Planning areas of the colony, and giving colonists orders.

use super::{
    Board, Squad, Tool,
    aim::Aim,
    findings::{Findings, STUCK, label},
};
use crate::pointer::{Keys, Pointer};
use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_egui::egui::{self, Color32, PointerButton};
use bevy_throng::prelude::*;
use bevy_throng_debug::{AgentPicker, DebugUi, Tab, ZoneView};
use throng_scenes::{
    Colony, ColonyCommand, Estimate, Labour, Marks, Role, SceneCommand, SceneCommands, counted,
};

const PLANNED: Color32 = Color32::from_rgb(143, 200, 255);
const DRAFTED: Color32 = Color32::from_rgb(235, 80, 70);
/// Of a larger drag, only so many cells are marked.
const MOST_PREVIEWED: usize = 1_000;
/// A drag's label is so many points above the pointer, clear of a finger.
const LABEL_LIFT: f32 = 44.0;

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
    (pointer, tool, aim): (Res<Pointer>, Res<Tool>, Aim),
    (zones, marks): (Res<Zones>, Res<Marks>),
) {
    let (Some((view, painter)), Tool::Zone(brush)) = (board.open(), *tool) else {
        return;
    };
    for stroke in pointer.strokes(PointerButton::Primary) {
        let corners = match stroke.is_drag {
            true => [stroke.start, stroke.now].map(|at| aim.cell(&view, 0, at, *tool)),
            false => [aim.click(&view, 0, stroke.start, *tool); 2],
        };
        let ([Some(from), Some(to)], Some(grid)) = (corners, zones.grid(view.zone())) else {
            continue;
        };
        let area = Area::new(from, to);
        if stroke.has_ended {
            commands.push(SceneCommand::Colony(match brush {
                Brush::Plan(labour) => ColonyCommand::Plan(labour, area),
                Brush::Stockpile => ColonyCommand::Stockpile(area),
                Brush::Forbid => ColonyCommand::Forbid(area),
                Brush::Cancel => ColonyCommand::Cancel(area),
            }));
            continue;
        }
        shade(&view, &painter, area, PLANNED, 0.15);
        if let Brush::Plan(labour) = brush {
            let estimate = Estimate::of(labour, area, grid, &marks);
            let new = estimate.new.iter().map(|&cell| (cell, PLANNED));
            let refused = estimate.refused.iter().map(|&(cell, _)| (cell, STUCK));
            for (cell, colour) in new.chain(refused).take(MOST_PREVIEWED) {
                shade(&view, &painter, Area::around(cell, 0), colour, 0.45);
            }
            let above = stroke.now - egui::Vec2::Y * LABEL_LIFT;
            let words = quote(labour, area, &estimate);
            label(&painter, above, &words, Color32::from_black_alpha(220));
        }
    }
}

pub(super) fn shade(
    view: &ZoneView,
    painter: &egui::Painter,
    area: Area,
    colour: Color32,
    strength: f32,
) {
    if let Some(corners) = view.outline(area) {
        let fill = colour.gamma_multiply(strength);
        painter.add(egui::Shape::convex_polygon(
            corners.into(),
            fill,
            (1.5, colour),
        ));
    }
}

/// The size of a drag, what it would take or bring, and why a part of it is refused.
fn quote(labour: Labour, Area { min, max }: Area, estimate: &Estimate) -> String {
    let cells = estimate.new.len() as u64;
    let total = |(good, amount): (&str, u32)| counted(cells * u64::from(amount), good);
    let price = match (labour.cost(), labour.gain()) {
        (Some(cost), _) if cells > 0 => format!(" takes {}", total(cost)),
        (_, Some(gain)) if cells > 0 => format!(" brings {}", total(gain)),
        _ => String::new(),
    };
    let refusal = estimate.refused.first().map(|(_, why)| format!("\n{why}"));
    let (width, height) = (u32::from(max.x - min.x) + 1, u32::from(max.y - min.y) + 1);
    format!("{width} × {height}{price}{}", refusal.unwrap_or_default())
}

/// A click selects a colonist or asks about a cell. An open debug UI follows it.
pub(super) fn ask(
    mut board: Board,
    (mut squad, mut findings): (ResMut<Squad>, ResMut<Findings>),
    (pointer, tool, aim, picker): (Res<Pointer>, Res<Tool>, Aim, AgentPicker),
    (mut debug, marks, colony): (ResMut<DebugUi>, Res<Marks>, Res<Colony>),
) {
    let Some((view, _)) = board.open().filter(|_| *tool == Tool::Select) else {
        findings.chosen = None;
        return;
    };
    for at in pointer.clicks(PointerButton::Primary) {
        let labelled = findings.labelled_at(at);
        let agent = picker.at(at, |_| labelled.is_none());
        let cell = labelled.or_else(|| aim.click(&view, 0, at, Tool::Select));
        (squad.0, findings.chosen) = (Vec::from_iter(agent), cell.filter(|_| agent.is_none()));
        if agent.is_some() {
            (debug.tab, debug.selected) = (Tab::Inspector, agent);
        } else if let Some((job, _)) = cell.and_then(|cell| marks.at(cell)) {
            (debug.tab, debug.selected_job) = (Tab::Jobs, Some(job));
        }
    }
    squad.0.retain(|one| colony.colonists().contains(one));
}

/// Drafts the selected colonists, or all if none is selected.
#[derive(SystemParam)]
pub(crate) struct Draft<'w, 's> {
    pub(crate) colony: Res<'w, Colony>,
    squad: Res<'w, Squad>,
    commands: ResMut<'w, SceneCommands>,
    agents: Query<'w, 's, (&'static Agent, Has<Drafted>)>,
}

impl Draft<'_, '_> {
    pub(crate) fn order(&mut self, command: ColonyCommand) {
        self.commands.push(SceneCommand::Colony(command));
    }

    /// Whether any of them is drafted.
    pub(crate) fn is_on(&self) -> bool {
        self.agents.iter_many(self.chosen()).any(|agent| agent.1)
    }

    pub(crate) fn toggle(&mut self) {
        self.order(ColonyCommand::Draft(self.ids(self.chosen()), !self.is_on()));
    }

    fn chosen(&self) -> &[Entity] {
        match &self.squad.0[..] {
            [] => self.colony.colonists(),
            some => some,
        }
    }

    fn ids(&self, agents: &[Entity]) -> Vec<AgentId> {
        Vec::from_iter(
            self.agents
                .iter_many(agents)
                .filter_map(|agent| agent.0.id()),
        )
    }
}

pub(super) fn command(
    mut board: Board,
    mut draft: Draft,
    (pointer, keys, picker, aim): (Res<Pointer>, Keys, AgentPicker, Aim),
    roles: Query<&Role>,
) {
    if keys.tapped(KeyCode::KeyR) {
        draft.toggle();
    }
    let Some((view, _)) = board.open() else {
        return;
    };
    for at in pointer.clicks(PointerButton::Secondary) {
        let ids = draft.ids(&draft.squad.0);
        let wolf = picker.at(at, |agent| roles.get(agent) == Ok(&Role::Wolf));
        let cell = match draft.is_on() {
            true => view.cell_at(at, 0),
            false => aim.click(&view, 0, at, Tool::Select),
        };
        match (draft.ids(wolf.as_slice()).pop(), cell) {
            (Some(wolf), _) => draft.order(ColonyCommand::Attack(ids, wolf)),
            (None, Some(cell)) => draft.order(ColonyCommand::Send(ids, cell)),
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
