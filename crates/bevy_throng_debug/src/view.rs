//! Relating zone space to the screen.

use bevy::{
    camera::RenderTarget,
    ecs::system::SystemParam,
    math::{DMat4, DVec2, DVec3},
    prelude::*,
    transform::helper::TransformHelper,
};
use bevy_egui::{EguiZoomFactor, PrimaryEguiContext, egui};
use bevy_throng::{
    nav::{Area, Cell, Footing, GridSize, Heights},
    pose::{Pose, TopLevel, cell_center},
    prelude::{Position, Zone, Zones},
};

/// Marks the camera through which the debug UI sees the world. Without it, that is the active
/// window camera of the lowest order.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[reflect(Component)]
pub struct DebugCamera;

/// Gives the [`ZoneView`] of each zone that is not hidden.
#[derive(SystemParam)]
pub struct ZoneViews<'w, 's> {
    cameras: Query<
        'w,
        's,
        (
            Entity,
            &'static Camera,
            &'static RenderTarget,
            Has<Camera2d>,
            Has<DebugCamera>,
        ),
    >,
    looks: Query<
        'w,
        's,
        (
            &'static Zone,
            Option<&'static InheritedVisibility>,
            Option<&'static TopLevel>,
        ),
    >,
    zoom: Query<'w, 's, &'static EguiZoomFactor, With<PrimaryEguiContext>>,
    zones: Res<'w, Zones>,
    // `GlobalTransform` can be a frame old here, and overlays would trail a turning zone.
    transforms: TransformHelper<'w, 's>,
}

/// How one zone lies on the screen in this frame. Screen positions are in egui's points.
///
/// Under a `Camera2d` the zone is taken to lie as `PoseTransform::Flat` lays it.
#[derive(Clone, Debug)]
pub struct ZoneView {
    zone: Entity,
    size: GridSize,
    level_height: f32,
    heights: Option<Heights>,
    top_level: Option<u16>,
    world_from_zone: Mat4,
    clip_from_zone: Mat4,
    /// In single precision a ray through the near plane misses by whole cells on a large map.
    zone_from_clip: DMat4,
    screen: egui::Rect,
}

impl ZoneViews<'_, '_> {
    /// The view of a zone, unless it is hidden, has no grid yet, or no camera is active.
    pub fn get(&self, zone: Entity) -> Option<ZoneView> {
        let (look, visibility, top_level) = self.looks.get(zone).ok()?;
        if visibility.is_some_and(|visibility| !visibility.get()) {
            return None;
        }
        let (entity, camera, _, is_flat, _) = self.cameras.get(self.camera()?).ok()?;
        let matrix = |entity| {
            Some(
                self.transforms
                    .compute_global_transform(entity)
                    .ok()?
                    .to_matrix(),
            )
        };
        let mut world_from_zone = matrix(zone)?;
        if is_flat {
            world_from_zone *= Mat4::from_rotation_x(std::f32::consts::FRAC_PI_2);
        }
        let clip_from_zone = camera.clip_from_view().as_dmat4()
            * matrix(entity)?.as_dmat4().inverse()
            * world_from_zone.as_dmat4();
        let zoom = self.zoom.single().map_or(1.0, |zoom| zoom.zoom_factor);
        let Rect { min, max } = camera.logical_viewport_rect()?;
        let [min, max] = [min, max].map(|corner| egui::pos2(corner.x, corner.y) / zoom);
        Some(ZoneView {
            zone,
            size: self.zones.grid(zone)?.size(),
            level_height: look.level_height,
            heights: self.zones.grid(zone)?.heights().cloned(),
            top_level: top_level.map(|level| level.0),
            world_from_zone,
            clip_from_zone: clip_from_zone.as_mat4(),
            zone_from_clip: clip_from_zone.inverse(),
            screen: egui::Rect { min, max },
        })
    }

    /// The view of every zone that has one.
    pub fn iter(&self) -> impl Iterator<Item = ZoneView> {
        self.zones.iter().filter_map(|(zone, _)| self.get(zone))
    }

    pub(crate) fn camera(&self) -> Option<Entity> {
        let cameras = self
            .cameras
            .iter()
            .filter(|(_, camera, target, _, is_marked)| {
                camera.is_active && (*is_marked || matches!(target, RenderTarget::Window(_)))
            });
        let first = cameras.min_by_key(|&(_, camera, .., is_marked)| (!is_marked, camera.order));
        first.map(|(entity, ..)| entity)
    }
}

impl ZoneView {
    /// The zone.
    pub fn zone(&self) -> Entity {
        self.zone
    }

    /// Where a point of zone space is on the screen, unless it is behind the camera.
    pub fn project(&self, point: Vec3) -> Option<egui::Pos2> {
        let clip = self.clip_from_zone * point.extend(1.0);
        let share = egui::vec2(clip.x, -clip.y) / (2.0 * clip.w) + egui::Vec2::splat(0.5);
        (clip.w > 1e-3 && share.is_finite()).then(|| self.screen.lerp_inside(share))
    }

    /// The point of a level's floor that lies under a screen position, on the map or off it. On a grid
    /// with heights, it is that of the first surface on that level or below.
    pub fn point_at(&self, screen: egui::Pos2, level: u16) -> Option<Vec3> {
        let met = self.hit(screen, level).map(|(_, point)| point.into());
        met.or_else(|| self.point_at_height(screen, self.heights_of(level)[0]))
    }

    fn hit(&self, screen: egui::Pos2, level: u16) -> Option<(Cell, [f32; 3])> {
        let (heights, [near, far]) = (self.heights.as_ref()?, self.ray(screen));
        heights.hit(near.as_vec3().into(), (far - near).as_vec3().into(), level)
    }

    /// Two points under a screen position.
    fn ray(&self, screen: egui::Pos2) -> [DVec3; 2] {
        let offset = (screen - self.screen.center()) / self.screen.size() * 2.0;
        let clip = DVec2::new(offset.x.into(), (-offset.y).into());
        [1.0, 0.5].map(|depth| self.zone_from_clip.project_point3(clip.extend(depth)))
    }

    pub(crate) fn point_at_height(&self, screen: egui::Pos2, height: f32) -> Option<Vec3> {
        let [near, far] = self.ray(screen);
        let along = (f64::from(height) - near.y) / (far.y - near.y);
        (along.is_finite() && along >= 0.0).then(|| near.lerp(far, along).as_vec3())
    }

    /// The cell of a level that lies under a screen position. On a grid with heights, it may be of a lower one.
    pub fn cell_at(&self, screen: egui::Pos2, level: u16) -> Option<Cell> {
        if self.heights.is_some() {
            return Some(self.hit(screen, level)?.0);
        }
        let point = self.point_at(screen, level)?;
        let cell = Cell::new(point.x as u16, point.z as u16).on_level(level);
        (point.x >= 0.0 && point.z >= 0.0 && self.size.contains(cell)).then_some(cell)
    }

    /// The centre of a cell's floor, in zone space.
    pub fn center(&self, cell: Cell) -> Vec3 {
        let baked = self.heights.as_ref().map(|all| all.center(cell).into());
        baked.unwrap_or_else(|| cell_center(cell, self.level_height))
    }

    /// The screen outline of an area's floor, unless a corner is behind the camera.
    pub fn outline(&self, area: Area) -> Option<[egui::Pos2; 4]> {
        let half = Vec3::new(0.5, 0.0, 0.5);
        let (min, max) = (self.center(area.min) - half, self.center(area.max) + half);
        let corner = |x: f32, z: f32| {
            let inside = Vec3::new(x, 0.0, z).clamp(min + 0.001, (max - 0.001).max(min + 0.001));
            let own = self.center(Cell {
                x: inside.x as u16,
                y: inside.z as u16,
                ..area.min
            });
            let ground = self
                .heights
                .as_ref()
                .and_then(|all| all.ground(inside.with_y(own.y).into()));
            self.project(Vec3::new(x, ground.unwrap_or(min.y), z))
        };
        Some([
            corner(min.x, min.z)?,
            corner(max.x, min.z)?,
            corner(max.x, max.z)?,
            corner(min.x, max.z)?,
        ])
    }

    /// The part of a level that is on screen. Toward the horizon it is cut short.
    pub fn visible_area(&self, level: u16) -> Option<Area> {
        const ROWS: u8 = 8;
        let shares =
            (0..=ROWS).flat_map(|row| [0.0, 1.0].map(|x| [x, f32::from(row) / f32::from(ROWS)]));
        let points = shares.flat_map(|share| {
            let at = self.screen.lerp_inside(share);
            // A camera that is lower than a hill sees from its own place.
            let eye = self.heights.as_ref().map(|_| self.ray(at)[0].as_vec3());
            let [low, high] = self
                .heights_of(level)
                .map(|height| self.point_at_height(at, height));
            low.into_iter().chain(high.or(eye))
        });
        let seen = points.fold(Rect::EMPTY, |seen, point| seen.union_point(point.xz()));
        let cell = |point: Vec2| Cell::new(point.x as u16, point.y as u16).on_level(level);
        let area = Area::new(cell(seen.min), cell(seen.max));
        self.size
            .clip(area)
            .filter(|_| seen.max.min_element() >= 0.0)
    }

    /// How wide a cell is on the screen, at the depth of a point of zone space. It is 0 for a point
    /// that is nearer than the camera draws.
    pub fn cell_width(&self, point: Vec3) -> f32 {
        // Not the gap between two projected points: far to the side, that grows without bound.
        let clip = self.clip_from_zone * point.extend(1.0);
        let across = self.clip_from_zone.row(0).truncate().length();
        match clip.w > 1e-3 && clip.z <= clip.w {
            true => across / clip.w * self.screen.width() / 2.0,
            false => 0.0,
        }
    }

    /// Whether a level is at or below the [`TopLevel`].
    pub fn shows(&self, level: u16) -> bool {
        self.top_level.is_none_or(|shown| level <= shown)
    }

    pub(crate) fn top_level(&self) -> Option<u16> {
        self.top_level
    }

    pub(crate) fn screen(&self) -> egui::Rect {
        self.screen
    }

    /// Where an agent is seen, or its model cell if it has no pose.
    pub(crate) fn feet(&self, position: &Position, pose: Option<&Pose>) -> Vec3 {
        pose.map_or_else(|| self.center(position.cell()), Pose::translation)
    }

    pub(crate) fn to_world(&self, point: Vec3) -> Vec3 {
        self.world_from_zone.transform_point3(point)
    }

    /// How many levels a grid with heights has. Its floors go on from one to the next, so all are seen at once.
    pub(crate) fn baked_levels(&self) -> Option<u16> {
        self.heights.as_ref().map(|_| self.size.levels())
    }

    /// Whether there is a floor to draw on.
    pub(crate) fn has_floor(&self, cell: Cell) -> bool {
        (self.heights.as_ref()).is_none_or(|all| all.footing(cell).is_floor())
    }

    /// How tall an agent of one cell is taken to be.
    pub(crate) fn agent_height(&self) -> f32 {
        let baked = |all: &Heights| f32::from(all.space().agent_height) / Footing::PER_CELL as f32;
        self.heights.as_ref().map_or(1.1, baked)
    }

    /// The lowest and the highest that a level's floor may lie.
    fn heights_of(&self, level: u16) -> [f32; 2] {
        let flat = [f32::from(level) * self.level_height; 2];
        (self.heights.as_ref()).map_or(flat, |all| all.range().into_inner().into())
    }
}
