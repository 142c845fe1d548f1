//! Where a zone lies in the world: from cells to points, and back.

use super::{Zone, Zones};
use bevy_ecs::{entity_disabling::Disabled, prelude::*, system::SystemParam};
use bevy_math::{DVec3, Vec2, Vec3, Vec3Swizzles};
use bevy_transform::prelude::*;
use throng_nav::{Area, Cell, Grid, GridSpace, MoveClass};

/// How many columns and rows from a point an open cell is looked for.
const REACH: u16 = 2;

/// The centre of a cell's floor in zone space: at its height if the grid has heights, and otherwise at
/// its level times `level_height`.
#[inline]
pub fn floor_center(grid: Option<&Grid>, cell: Cell, level_height: f32) -> Vec3 {
    match grid.and_then(Grid::heights) {
        Some(heights) => heights.center(cell).into(),
        None => {
            let height = f32::from(cell.level) * level_height;
            Vec3::new(f32::from(cell.x) + 0.5, height, f32::from(cell.y) + 0.5)
        }
    }
}

/// Converts between cells and points of a 3D world, by the `GlobalTransform` of their zone.
#[derive(SystemParam)]
pub struct ZonePoints<'w, 's> {
    zones: Res<'w, Zones>,
    looks: Query<'w, 's, (&'static Zone, &'static GlobalTransform), Allow<Disabled>>,
}

impl ZonePoints<'_, '_> {
    /// The centre of a cell's floor, in the world.
    pub fn point(&self, zone: Entity, cell: Cell) -> Option<Vec3> {
        let (look, placement) = self.looks.get(zone).ok()?;
        let grid = self
            .zones
            .grid(zone)
            .filter(|grid| grid.size().contains(cell))?;
        Some(placement.transform_point(floor_center(Some(grid), cell, look.level_height)))
    }

    /// The cell that a point of the world is on or above, if that is open to the class, or else the
    /// nearest open one within two cells. With it comes the point's offset from the cell's centre, for
    /// [`GoTo::ending_at`](crate::movement::GoTo::ending_at).
    pub fn cell(&self, zone: Entity, point: Vec3, class: MoveClass) -> Option<(Cell, Vec2)> {
        let (_, placement) = self.looks.get(zone).ok()?;
        let point = placement.affine().inverse().transform_point3(point);
        self.cell_in_zone(zone, point, class, None)
    }

    /// The height of a cell's floor, in zone space.
    pub(crate) fn height(&self, zone: Entity, cell: Cell) -> Option<f32> {
        let (look, _) = self.looks.get(zone).ok()?;
        Some(floor_center(self.zones.grid(zone), cell, look.level_height).y)
    }

    /// [`cell`](Self::cell) for a point of zone space. One who comes `from` a cell stays on its side of a wall.
    pub(crate) fn cell_in_zone(
        &self,
        zone: Entity,
        point: Vec3,
        class: MoveClass,
        from: Option<Cell>,
    ) -> Option<(Cell, Vec2)> {
        let (look, grid) = (self.looks.get(zone).ok()?.0, self.zones.grid(zone)?);
        let view = grid.view(class).filter(|_| point.is_finite())?;
        // A wide body's cell is its top left one.
        let point = point - Vec3::new(0.5, 0.0, 0.5) * f32::from(class.side() - 1);
        let offset = |cell| point.xz() - floor_center(None, cell, 0.0).xz();
        let cell = match grid.heights() {
            Some(_) => view.cell_near_from(point.into(), REACH, from)?,
            None => {
                let level =
                    ((point.y / look.level_height + 0.25) as u16).min(grid.size().levels() - 1);
                let under = Cell::new(point.x as u16, point.z as u16).on_level(level);
                let near = grid.size().clip(Area::around(under, REACH))?.cells();
                let is_near = |cell| offset(cell).abs().max_element() <= f32::from(REACH) + 0.5;
                let open = near.filter(|&cell| view.is_open(cell) && is_near(cell));
                let is_cut_off = |cell| from.is_some_and(|from| !view.connected(from, cell));
                let apart =
                    |cell: Cell| offset(cell).length_squared() + f32::from(is_cut_off(cell));
                match view.is_open(under) && is_near(under) {
                    true => under,
                    false => open.min_by(|&a, &b| apart(a).total_cmp(&apart(b)))?,
                }
            }
        };
        Some((
            cell,
            offset(cell).clamp(Vec2::splat(-0.5), Vec2::splat(0.5)),
        ))
    }
}

/// Lays each zone that has got a baked grid over the meshes of that, unless the game has moved it.
pub(super) fn lay_over_meshes(
    mut zones: ResMut<Zones>,
    mut placements: Query<
        (&mut Transform, &mut GlobalTransform, Has<ChildOf>),
        (With<Zone>, Allow<Disabled>),
    >,
) {
    let over = |space: GridSpace| {
        let origin = Transform::from_translation(DVec3::from(space.origin).as_vec3());
        origin.with_scale(Vec3::splat(space.cell_size as f32))
    };
    for (zone, old, new) in std::mem::take(&mut zones.bypass_change_detection().unlaid) {
        if let Ok((mut transform, mut global, has_parent)) = placements.get_mut(zone)
            && *transform == old.map_or(Transform::IDENTITY, over)
        {
            *transform = over(new);
            if !has_parent {
                *global = over(new).into();
            }
        }
    }
}
