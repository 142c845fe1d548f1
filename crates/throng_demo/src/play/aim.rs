//! Which cell the pointer means: that of the tree, rock or wall that is seen there, and not the
//! ground behind it.

use super::{Brush, Tool};
use crate::map::outline::{TALLEST, fills, is_in_marker};
use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_egui::egui::{self, Pos2};
use bevy_throng::{
    job::{Items, Stow},
    prelude::*,
};
use bevy_throng_debug::ZoneView;
use throng_scenes::{Labour, Marks};

/// The line of sight is tried at so many heights.
const HEIGHTS: u8 = 40;
/// A click that misses by so many points still finds what its tool is for.
const NEAR_MISSES: [f32; 2] = [6.0, 12.0];

#[derive(SystemParam)]
pub(super) struct Aim<'w, 's> {
    zones: Res<'w, Zones>,
    marks: Res<'w, Marks>,
    items: Res<'w, Items>,
    camera: Single<'w, 's, &'static GlobalTransform, With<Camera3d>>,
    placements: Query<'w, 's, &'static GlobalTransform, With<Zone>>,
}

impl Aim<'_, '_> {
    /// The cell of a click, which may lie a little beside it.
    pub(super) fn click(&self, view: &ZoneView, level: u16, at: Pos2, tool: Tool) -> Option<Cell> {
        let grid = self.zones.grid(view.zone())?;
        let planned = |cell| self.marks.at(cell).map(|mark| mark.1);
        let is_wanted = |&cell: &Cell| match tool {
            Tool::Select => {
                planned(cell).is_some() || !self.items.at(Stow::Cell(view.zone(), cell)).is_empty()
            }
            Tool::Zone(Brush::Plan(Labour::Door)) => {
                planned(cell) == Some(Labour::Wall) || grid.terrain(cell) == Some(Terrain::WALL)
            }
            Tool::Zone(Brush::Plan(labour @ (Labour::Chop | Labour::Mine))) => {
                labour.suits(grid, cell) || labour == Labour::Mine && planned(cell).is_some()
            }
            _ => true,
        };
        // What is built is never taken down by a near miss.
        let is_safe = |&cell: &Cell| {
            tool != Tool::Zone(Brush::Plan(Labour::Mine))
                || !grid.is_open(MoveClass::WALKER, cell)
                    && grid.terrain(cell) != Some(Terrain::WALL)
        };
        let around = NEAR_MISSES.into_iter().flat_map(|miss| {
            let angles = (0..8u8).map(|eighth| f32::from(eighth) * std::f32::consts::FRAC_PI_4);
            angles.map(move |angle| at + egui::Vec2::angled(angle) * miss)
        });
        let near = around.filter_map(|at| self.cell(view, level, at, tool));
        let exact = self.cell(view, level, at, tool);
        (exact.filter(is_wanted))
            .or_else(|| near.filter(is_safe).find(is_wanted))
            .or(exact)
    }

    /// The cell at a point of the screen. It may lie off the map.
    pub(super) fn cell(&self, view: &ZoneView, level: u16, at: Pos2, tool: Tool) -> Option<Cell> {
        let (grid, floor) = (self.zones.grid(view.zone())?, view.point_at(at, level)?);
        if grid.heights().is_some() {
            return view.cell_at(at, level);
        }
        let zone_from_world = self.placements.get(view.zone()).ok()?.affine().inverse();
        let eye = zone_from_world.transform_point3(self.camera.translation());
        let cell_of = |point: Vec3| Cell::new(point.x as u16, point.z as u16).on_level(level);
        let is_hit = |cell: Cell, point: Vec3| {
            let (point, mark) = (point - view.center(cell), self.marks.at(cell));
            let is_marker = mark.is_some_and(|(_, labour)| is_in_marker(cell, labour, point));
            (is_marker || fills(grid, cell, point)) && self.stops_at(tool, grid, cell)
        };
        let seen = (0..HEIGHTS).rev().find_map(|step| {
            let height = TALLEST * f32::from(step) / f32::from(HEIGHTS);
            let point = floor.lerp(eye, height / (eye.y - floor.y).max(TALLEST));
            Area::around(cell_of(point), 1)
                .cells()
                .find(|&cell| is_hit(cell, point))
        });
        Some(seen.unwrap_or(cell_of(floor)))
    }

    /// A tool looks through what it has no use for, and beds go on the floor behind a wall.
    fn stops_at(&self, tool: Tool, grid: &Grid, cell: Cell) -> bool {
        let is_built = matches!(grid.terrain(cell), Some(Terrain::WALL | Terrain::DOOR));
        match tool {
            Tool::Zone(Brush::Plan(labour @ (Labour::Chop | Labour::Mine))) => {
                labour.suits(grid, cell)
            }
            Tool::Select | Tool::Remove | Tool::Zone(Brush::Plan(Labour::Wall | Labour::Door)) => {
                true
            }
            Tool::Zone(Brush::Plan(_) | Brush::Stockpile) => !is_built,
            Tool::Zone(Brush::Cancel) => self.marks.at(cell).is_some(),
            Tool::Zone(Brush::Forbid) | Tool::Paint(_) | Tool::Build(_) | Tool::Fortify(_) => false,
        }
    }
}
