//! Finding the agents under the pointer.

use crate::{DebugUi, ZoneView, ZoneViews};
use bevy::{
    ecs::{entity::EntityHashMap, system::SystemParam},
    prelude::*,
};
use bevy_egui::{EguiContexts, egui};
use bevy_throng::prelude::{Motion, Pose, Position};

/// How far beside an agent a click may land: in cells, and at least in points.
const REACH: (f32, f32) = (0.5, 8.0);

/// Finds agents by where they are seen. Each call looks at every agent, so make it on a click and
/// not in every frame.
#[derive(SystemParam)]
pub struct AgentPicker<'w, 's> {
    views: ZoneViews<'w, 's>,
    agents: Query<'w, 's, (Entity, &'static Position, Option<&'static Pose>)>,
    motions: Query<'w, 's, &'static Motion>,
}

impl AgentPicker<'_, '_> {
    /// The agent at a screen position, among those that `accept` lets through. Of several, the one
    /// on the highest level that is shown, and then the nearest.
    pub fn at(&self, screen: egui::Pos2, accept: impl Fn(Entity) -> bool) -> Option<Entity> {
        let views = self.views_by_zone();
        let hits = self.shown(&views).filter_map(|(agent, level, view, feet)| {
            let side = self
                .motions
                .get(agent)
                .map_or(1.0, |it| it.class().side().into());
            let head = feet + Vec3::Y * view.agent_height() * side;
            let width = view.cell_width(feet).min(view.cell_width(head));
            let miss = distance_to_segment(screen, view.project(feet)?, view.project(head)?);
            let is_hit = view.screen().contains(screen)
                && width > 0.0
                && miss <= (REACH.0 * side * width).max(REACH.1);
            (is_hit && accept(agent)).then_some((agent, level, miss))
        });
        let best = hits.min_by(|a, b| b.1.cmp(&a.1).then(a.2.total_cmp(&b.2)));
        best.map(|(agent, ..)| agent)
    }

    /// Every shown agent whose middle is inside a rectangle of the screen.
    pub fn within(&self, screen: egui::Rect) -> Vec<Entity> {
        let views = self.views_by_zone();
        let inside = self.shown(&views).filter(|(_, _, view, feet)| {
            let middle = view.project(*feet + Vec3::Y * view.agent_height() / 2.0);
            middle.is_some_and(|middle| screen.contains(middle))
        });
        inside.map(|(agent, ..)| agent).collect()
    }

    fn views_by_zone(&self) -> EntityHashMap<ZoneView> {
        self.views.iter().map(|view| (view.zone(), view)).collect()
    }

    fn shown<'a>(
        &'a self,
        views: &'a EntityHashMap<ZoneView>,
    ) -> impl Iterator<Item = (Entity, u16, &'a ZoneView, Vec3)> {
        self.agents.iter().filter_map(|(agent, position, pose)| {
            let (view, level) = (views.get(&position.zone())?, position.cell().level);
            view.shows(level)
                .then(|| (agent, level, view, view.feet(position, pose)))
        })
    }
}

fn distance_to_segment(point: egui::Pos2, from: egui::Pos2, to: egui::Pos2) -> f32 {
    let along = (point - from).dot(to - from) / from.distance_sq(to).max(f32::EPSILON);
    point.distance(from.lerp(to, along.clamp(0.0, 1.0)))
}

pub(crate) fn select_clicked(
    mut contexts: EguiContexts,
    picker: AgentPicker,
    mut debug: ResMut<DebugUi>,
) {
    let Ok(context) = contexts.ctx_mut() else {
        return;
    };
    let click = context.input(|input| {
        input
            .pointer
            .interact_pos()
            .filter(|_| input.pointer.primary_clicked())
    });
    let is_on_widget = context.interaction_snapshot(|interaction| interaction.clicked.is_some());
    if let Some(click) = click
        && debug.selects_on_click
        && !is_on_widget
        && !context.is_pointer_over_egui()
        && let Some(agent) = picker.at(click, |_| true)
    {
        debug.inspect(agent);
    }
}
