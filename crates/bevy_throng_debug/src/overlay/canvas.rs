//! Painting on one zone's floor.

use crate::ZoneView;
use bevy::prelude::*;
use bevy_egui::egui::{self, Color32, Stroke};
use bevy_throng::{
    Position,
    nav::{Area, Cell},
};

/// When more cells than this are on screen, the ground is sampled in blocks.
const MOST_SAMPLES: usize = 16_000;
/// And the arrows are thinned out.
const MOST_ARROWS: usize = 2_500;

pub(super) struct Canvas {
    pub(super) view: ZoneView,
    pub(super) painter: egui::Painter,
    /// The part of the shown level that is on screen.
    pub(super) area: Area,
    /// The agents that get marks.
    pub(super) marked: Vec<Entity>,
}

impl Canvas {
    pub(super) fn new(view: ZoneView, painter: egui::Painter, level: u16) -> Option<Self> {
        let area = view.visible_area(level)?;
        Some(Self {
            view,
            painter,
            area,
            marked: Vec::new(),
        })
    }

    pub(super) fn choose_marked<'a>(
        &mut self,
        agents: impl Iterator<Item = (Entity, &'a Position)>,
        most: usize,
    ) {
        let middle = self
            .view
            .cell_at(self.view.screen().center(), self.area.min.level);
        let middle = middle.unwrap_or(self.area.min);
        let mut seen: Vec<_> = agents
            .filter(|(_, position)| {
                position.zone() == self.view.zone() && self.area.contains(position.cell())
            })
            .map(|(agent, position)| (position.cell().distance(middle), agent))
            .collect();
        if seen.len() > most {
            seen.select_nth_unstable(most);
        }
        self.marked = seen
            .into_iter()
            .take(most)
            .map(|(_, agent)| agent)
            .collect();
    }

    /// Colours the visible ground. `colour_of` is given blocks, which up close are single cells.
    pub(super) fn shade(&self, smallest_block: u16, mut colour_of: impl FnMut(Area) -> Color32) {
        let Area { min, max } = self.area;
        let cells = usize::from(max.x - min.x + 1) * usize::from(max.y - min.y + 1);
        let side = (cells.div_ceil(MOST_SAMPLES) as f32).sqrt().ceil() as u16;
        let side = side.next_power_of_two().max(smallest_block);
        // Blocks are aligned to the map, so that they stay put while the camera moves.
        let starts = |low: u16, high: u16| (low / side * side..=high).step_by(side.into());
        let mut mesh = egui::Mesh::default();
        for y in starts(min.y, max.y) {
            let blocks = starts(min.x, max.x).map(|x| {
                let far = Cell::new((x + side - 1).min(max.x), (y + side - 1).min(max.y));
                let block = Area::new(Cell::new(x, y).on_level(min.level), far);
                match [block.min, block.max].map(|corner| self.view.has_floor(corner)) {
                    [true, true] => (block, colour_of(block)),
                    _ => (block, Color32::TRANSPARENT),
                }
            });
            let blocks: Vec<_> = blocks.collect();
            // Short runs, so that a corner behind the camera takes little with it.
            for run in blocks
                .chunk_by(|a, b| a.1 == b.1)
                .flat_map(|run| run.chunks(self.view.baked_levels().map_or(8, |_| 1)))
            {
                let (colour, area) = (run[0].1, Area::new(run[0].0.min, run[run.len() - 1].0.max));
                if let Some(corners) = self
                    .view
                    .outline(area)
                    .filter(|_| colour != Color32::TRANSPARENT)
                {
                    let first = mesh.vertices.len() as u32;
                    corners
                        .into_iter()
                        .for_each(|corner| mesh.colored_vertex(corner, colour));
                    mesh.indices
                        .extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
                }
            }
        }
        self.painter.add(mesh);
    }

    /// Draws arrows on the visible ground. One that is 1 long, in columns and rows, fills its cell.
    pub(super) fn arrows(&self, arrow_of: impl Fn(Cell) -> Option<Vec2>) {
        let Area { min, max } = self.area;
        let cells = usize::from(max.x - min.x + 1) * usize::from(max.y - min.y + 1);
        let side = ((cells.div_ceil(MOST_ARROWS) as f32).sqrt().ceil() as u16).next_power_of_two();
        let starts = |low: u16, high: u16| (low.next_multiple_of(side)..=high).step_by(side.into());
        let stroke = Stroke::new(1.0, Color32::from_white_alpha(170));
        for (x, y) in starts(min.y, max.y).flat_map(|y| starts(min.x, max.x).map(move |x| (x, y))) {
            let cell = Cell { x, y, ..min };
            let Some(arrow) = arrow_of(cell).filter(|_| self.view.has_floor(cell)) else {
                continue;
            };
            let middle = self.view.center(cell);
            let half = Vec3::new(arrow.x, 0.0, arrow.y) * 0.35 * f32::from(side);
            if let [Some(tail), Some(tip)] =
                [middle - half, middle + half].map(|end| self.view.project(end))
            {
                self.painter.arrow(tail, tip - tail, stroke);
            }
        }
    }

    pub(super) fn line(&self, points: impl IntoIterator<Item = Vec3>, stroke: Stroke) {
        let points = points
            .into_iter()
            .map_while(|point| self.view.project(point));
        self.painter.line(points.collect(), stroke);
    }

    pub(super) fn frame(&self, area: Area, stroke: Stroke) {
        if let Some(corners) = self.view.outline(area) {
            self.painter
                .add(egui::Shape::closed_line(corners.into(), stroke));
        }
    }

    pub(super) fn dot(&self, point: Vec3, radius: f32, colour: Color32) {
        if let Some(centre) = self.view.project(point) {
            self.painter.circle_filled(centre, radius, colour);
        }
    }
}
