//! Marking the colony's plans that are stuck, and the beds that do not count.

use super::Board;
use bevy::prelude::*;
use bevy_egui::egui::{self, Color32, Pos2};
use bevy_throng::prelude::*;
use throng_scenes::{Survey, Surveyor};

pub(super) const STUCK: Color32 = Color32::from_rgb(235, 60, 50);
const SECONDS_BETWEEN_SURVEYS: f32 = 0.3;
/// Holdups of one kind that are so near each other share a label.
const LABEL_RANGE: u16 = 9;
const MOST_LABELS: usize = 12;

#[derive(Resource, Default)]
pub(crate) struct Findings {
    pub(crate) survey: Survey,
    /// The cell that the player has asked about.
    pub(crate) chosen: Option<Cell>,
    /// The tick that the survey is of, and when it was made.
    made: Option<(u32, f32)>,
    labels: Vec<(egui::Rect, Cell)>,
}

impl Findings {
    /// The cell whose label is at a point of the screen.
    pub(super) fn labelled_at(&self, at: Pos2) -> Option<Cell> {
        Some(self.labels.iter().find(|label| label.0.contains(at))?.1)
    }
}

pub(super) fn survey(
    mut findings: ResMut<Findings>,
    surveyor: Surveyor,
    (clock, time): (Res<TickClock>, Res<Time<Real>>),
) {
    let now = time.elapsed_secs();
    let is_stale = |(tick, then)| tick != clock.tick() && now - then >= SECONDS_BETWEEN_SURVEYS;
    if findings.made.is_none_or(is_stale) {
        findings.survey = surveyor.survey();
        findings.made = Some((clock.tick(), now));
    }
}

pub(super) fn show(mut board: Board, mut findings: ResMut<Findings>) {
    let Some((view, painter)) = board.open() else {
        return;
    };
    let Findings {
        survey,
        labels,
        chosen,
        ..
    } = &mut *findings;
    let outline = |cell| {
        let corners = view.outline(Area::around(cell, 0))?;
        let is_seen = corners.iter().any(|&at| painter.clip_rect().contains(at));
        is_seen.then_some(corners)
    };
    let stuck = survey.holdups.iter().filter(|own| !own.is_passing);
    for corners in stuck.clone().filter_map(|own| outline(own.cell)) {
        let fill = STUCK.gamma_multiply(0.45);
        painter.add(egui::Shape::convex_polygon(
            corners.into(),
            fill,
            (1.5, STUCK),
        ));
    }
    if let Some(corners) = chosen.and_then(outline) {
        painter.add(egui::Shape::closed_line(
            corners.into(),
            (2.5, Color32::WHITE),
        ));
    }
    labels.clear();
    let mut named = Vec::new();
    for holdup in stuck.filter(|own| outline(own.cell).is_some()) {
        let (cell, text) = (holdup.cell, holdup.snag.label());
        let is_named =
            |(near, other): &(Cell, _)| *other == text && near.distance(cell) <= LABEL_RANGE;
        let at = view.project(view.center(cell) + Vec3::Y * 1.2);
        let Some(at) = at.filter(|_| named.len() < MOST_LABELS && !named.iter().any(is_named))
        else {
            continue;
        };
        labels.push((label(&painter, at, &text, STUCK.gamma_multiply(0.9)), cell));
        named.push((cell, text));
    }
}

/// A few words above a point, kept on the screen. Returns what they cover.
pub(super) fn label(painter: &egui::Painter, at: Pos2, text: &str, fill: Color32) -> egui::Rect {
    let (screen, padding) = (painter.clip_rect().shrink(4.0), egui::vec2(5.0, 2.0));
    let font = egui::FontId::proportional(13.0);
    let text = painter.layout(text.into(), font, Color32::WHITE, screen.width().min(260.0));
    let size = text.size() + 2.0 * padding;
    let corner = (at - egui::vec2(size.x / 2.0, size.y)).min(screen.max - size);
    let rect = egui::Rect::from_min_size(corner.max(screen.min), size);
    painter.rect_filled(rect, 5.0, fill);
    painter.galley(rect.min + padding, text, Color32::WHITE);
    rect
}
