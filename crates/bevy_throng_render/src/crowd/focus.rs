//! Tells the plugin which part of each zone the cameras see, so that only those poses are kept exact.

use std::ops::RangeInclusive;

use bevy::{camera::visibility::RenderLayers, math::Affine3A, prelude::*};
use bevy_throng::{
    nav::Footing,
    pose::{PoseFocus, TopLevel},
    zone::{Zone, Zones},
};

use crate::settings::CrowdSettings;

/// How far above its level an agent may reach, in cells.
const HEADROOM: f32 = 3.0;

pub(super) fn focus_on_cameras(
    mut commands: Commands,
    mut zones: Query<(
        Entity,
        &Zone,
        &GlobalTransform,
        Option<&InheritedVisibility>,
        Option<&TopLevel>,
        Option<&mut PoseFocus>,
    )>,
    cameras: Query<
        (
            &Camera,
            &Projection,
            &GlobalTransform,
            Option<&RenderLayers>,
        ),
        With<Camera3d>,
    >,
    grids: Res<Zones>,
    settings: Res<CrowdSettings>,
) {
    if !settings.set_pose_focus || cameras.is_empty() {
        return;
    }
    let cameras: Vec<_> = cameras
        .iter()
        .filter(|(camera, .., layers)| {
            camera.is_active && layers.unwrap_or_default().intersects(&settings.layers)
        })
        .map(|(_, projection, transform, _)| (projection, transform))
        .collect();
    for (entity, zone, transform, visibility, top, focus) in &mut zones {
        let size = grids.grid(entity).map(|grid| grid.size());
        let top_of_grid = size.map_or(0, |size| size.levels() - 1);
        let top =
            f32::from(top.map_or(top_of_grid, |top| top.0.min(top_of_grid))) * zone.level_height;
        let heights = match grids.grid(entity).and_then(|grid| grid.heights()) {
            Some(baked) => {
                let body = f32::from(baked.space().agent_height) / Footing::PER_CELL as f32;
                *baked.range().start()..=baked.range().end() + HEADROOM.max(body)
            }
            None => top.min(0.0)..=top.max(0.0) + HEADROOM,
        };
        let sides = size.map_or([0; 2], |size| [size.width(), size.height()]);
        let [width, depth] = sides.map(f32::from);
        let low = vec3(0.0, *heights.start(), 0.0);
        let bounds = [low, vec3(width, *heights.end(), depth)];
        let zone_from_world = transform.affine().inverse();
        let seen = cameras
            .iter()
            .filter(|_| visibility.is_none_or(|it| it.get()))
            .map(|&(projection, camera)| {
                let view_from_zone = camera.affine().inverse() * transform.affine();
                let corners = frustum_corners(projection, camera, reach(view_from_zone, bounds));
                footprint(
                    corners.map(|it| zone_from_world.transform_point3(it)),
                    &heights,
                )
            })
            .fold(Rect::EMPTY, |all, one| all.union(one));
        let wanted = PoseFocus {
            min: seen.min,
            max: seen.max,
        };
        if let Some(mut focus) = focus {
            focus.set_if_neq(wanted);
        } else {
            commands.entity(entity).try_insert(wanted);
        }
    }
}

/// How far ahead of a camera the farthest corner of a box lies.
fn reach(view_from_zone: Affine3A, [low, high]: [Vec3; 2]) -> f32 {
    let backward = Vec3::from(view_from_zone.matrix3.row(2));
    -((backward * low).min(backward * high).element_sum() + view_from_zone.translation.z)
}

/// Four around the near end, then four around the far end. Only an orthographic camera stops
/// drawing at its `far`, so another one's frustum goes on to `reach`.
fn frustum_corners(projection: &Projection, camera: &GlobalTransform, reach: f32) -> [Vec3; 8] {
    let (near, far) = match projection {
        Projection::Orthographic(orthographic) => (orthographic.near, orthographic.far),
        _ => (0.0, reach.max(projection.far())),
    };
    let corners = projection.get_frustum_corners(-near, -far);
    corners.map(|corner| camera.transform_point(corner.into()))
}

/// The rectangle under the part of a frustum that lies between two heights. Every corner of that
/// part is on one of the frustum's twelve edges.
fn footprint(corners: [Vec3; 8], heights: &RangeInclusive<f32>) -> Rect {
    let edges = (0..4).flat_map(|n| [(n, (n + 1) % 4), (n + 4, (n + 1) % 4 + 4), (n, n + 4)]);
    let crossings = edges.flat_map(|(from, to)| {
        let (from, to) = (corners[from], corners[to]);
        let shares = [heights.start(), heights.end()].map(|y| (y - from.y) / (to.y - from.y));
        shares
            .into_iter()
            .filter(|share| (0.0..=1.0).contains(share))
            .map(move |share| from.lerp(to, share))
    });
    let inside = corners
        .into_iter()
        .filter(|corner| heights.contains(&corner.y));
    crossings
        .chain(inside)
        .fold(Rect::EMPTY, |rect, point| rect.union_point(point.xz()))
}
