//! Pieces that the tabs share.

use crate::DebugUi;
use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_egui::egui::{self, Color32};
use bevy_throng::{action::Target, prelude::*};

pub(crate) const ACCENT: Color32 = Color32::from_rgb(255, 196, 84);
pub(crate) const GOOD: Color32 = Color32::from_rgb(120, 205, 135);
pub(crate) const BAD: Color32 = Color32::from_rgb(245, 115, 105);
pub(crate) const COOL: Color32 = Color32::from_rgb(105, 180, 245);

/// Runs a system that draws a part of the UI. One that reads a plugin which the game has left out
/// cannot run, and its part is left out too.
pub(crate) fn section<M>(
    world: &mut World,
    ui: &mut egui::Ui,
    system: impl IntoSystem<InMut<'static, egui::Ui>, (), M> + 'static,
) {
    let _ = world.run_system_cached_with(system, ui);
}

/// A part that the user can fold away.
pub(crate) fn fold(ui: &mut egui::Ui, title: &str, body: impl FnOnce(&mut egui::Ui)) {
    let header = egui::CollapsingHeader::new(egui::RichText::new(title).strong());
    header.default_open(true).show_unindented(ui, body);
}

/// A name on the left and a value on the right.
pub(crate) fn row(ui: &mut egui::Ui, name: &str, value: &str) {
    columns(ui, name, &[value]);
}

/// A name, and values that are aligned in columns from the right. It is painted and not laid out,
/// which costs a fraction of a grid of labels.
pub(crate) fn columns(ui: &mut egui::Ui, name: &str, values: &[&str]) -> egui::Rect {
    let line = allocate_line(ui);
    paint_columns(ui, line, name, values);
    line
}

/// Up to two names with their values, each on half of a line.
pub(crate) fn side_by_side(ui: &mut egui::Ui, pairs: &[[String; 2]]) {
    let (left, right) = allocate_line(ui).split_left_right_at_fraction(0.5);
    for ([name, value], half) in pairs
        .iter()
        .zip([left.with_max_x(left.right() - 4.0), right])
    {
        paint_columns(ui, half, name, &[value]);
    }
}

fn allocate_line(ui: &mut egui::Ui) -> egui::Rect {
    let height = egui::TextStyle::Body.resolve(ui.style()).size;
    ui.allocate_space(egui::vec2(ui.available_width(), height))
        .1
}

fn paint_columns(ui: &egui::Ui, line: egui::Rect, name: &str, values: &[&str]) {
    const COLUMN: f32 = 62.0;
    if !ui.is_rect_visible(line) {
        return;
    }
    let (font, visuals) = (egui::TextStyle::Body.resolve(ui.style()), ui.visuals());
    let mut room = line;
    for (place, value) in values.iter().rev().enumerate() {
        let at = line.right_center() - egui::vec2(COLUMN * place as f32 + 8.0, 0.0);
        let taken = ui.painter().text(
            at,
            egui::Align2::RIGHT_CENTER,
            value,
            font.clone(),
            visuals.strong_text_color(),
        );
        room.max.x = taken.left() - 3.0;
    }
    // A long name is cut off, and does not run into its value.
    let painter = ui
        .painter()
        .with_clip_rect(room.expand2(egui::vec2(0.0, 4.0)));
    painter.text(
        line.left_center(),
        egui::Align2::LEFT_CENTER,
        name,
        font,
        visuals.text_color(),
    );
}

/// `1234567` as `1,234,567`.
pub(crate) fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// Puts agents and targets into words.
#[derive(SystemParam)]
pub(crate) struct Names<'w, 's> {
    agents: Query<'w, 's, (&'static Agent, Option<&'static Name>)>,
    zones: Res<'w, Zones>,
}

impl Names<'_, '_> {
    pub(crate) fn agent(&self, entity: Entity) -> String {
        let Ok((agent, name)) = self.agents.get(entity) else {
            return "an agent that is gone".into();
        };
        let name = name.map_or("Agent", Name::as_str);
        agent
            .id()
            .map_or_else(|| name.into(), |id| format!("{name} #{id}"))
    }

    pub(crate) fn zone(&self, zone: Entity) -> String {
        let map = self.zones.map(zone);
        map.map_or_else(|| "no zone".into(), |map| format!("zone {}", map.0))
    }

    pub(crate) fn target(&self, target: Target) -> String {
        match target {
            Target::Cell(cell) => cell.to_string(),
            Target::InZone(zone, cell) => format!("{cell} of {}", self.zone(zone)),
            Target::Agent(agent) => self.agent(agent),
            _ => target.to_string(),
        }
    }

    /// A line that ends in another agent, whom a click inspects.
    pub(crate) fn link(&self, ui: &mut egui::Ui, debug: &mut DebugUi, lead: &str, agent: Entity) {
        ui.horizontal(|ui| {
            ui.label(lead);
            if ui.link(self.agent(agent)).clicked() {
                debug.inspect(agent);
            }
        });
    }

    /// Such as `go_to 3,4`.
    pub(crate) fn action(&self, action: &str, target: Option<Target>) -> String {
        target.map_or_else(
            || action.into(),
            |target| format!("{action} {}", self.target(target)),
        )
    }
}
