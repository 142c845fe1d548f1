//! Whether a view sees an agent, and in which detail. The rules and their reasons are those of `cull.wgsl`.

use bevy::{camera::primitives::Frustum, prelude::*, render::view::ExtractedView};

use crate::{bake::MESH_LEVELS, crowd::ZoneRow, gpu::uniform::CrowdUniform, instance::Instance};

const LONGEST_SHADOW: f32 = 16.0;

type Eye<'a> = (&'a ExtractedView, Option<&'a Frustum>);

pub(super) struct Sieve {
    planes: [Vec4; 6],
    /// For a sun's shadow map: the camera's planes, and the way that the light goes.
    sun: Option<([Vec4; 6], Vec3)>,
    is_shadow: bool,
    /// `None` for an orthographic camera.
    camera_position: Option<Vec3>,
    pixels_per_unit: f32,
}

fn is_orthographic(view: &ExtractedView) -> bool {
    view.clip_from_view.w_axis.w == 1.0
}

/// A plane of zeros lets everything through.
fn planes_of((_, frustum): Eye) -> [Vec4; 6] {
    frustum.map_or([Vec4::ZERO; 6], |frustum| {
        frustum.half_spaces.map(|side| side.normal_d())
    })
}

impl Sieve {
    pub fn new(light: Option<Eye>, camera: Eye) -> Self {
        let (view, mut seen) = (camera.0, planes_of(camera));
        if !is_orthographic(view) {
            seen[5] = Vec4::ZERO;
        }
        let sun = light.filter(|(light, _)| is_orthographic(light));
        Self {
            planes: light.map_or(seen, planes_of),
            sun: sun.map(|(sun, _)| (seen, *sun.world_from_view.forward())),
            is_shadow: light.is_some(),
            camera_position: (!is_orthographic(view)).then(|| view.world_from_view.translation()),
            pixels_per_unit: view.clip_from_view.y_axis.y.abs() * view.viewport.w as f32 / 2.0,
        }
    }

    /// The level of its mesh, or [`MESH_LEVELS`] for a speck.
    #[inline]
    pub fn list_for(
        &self,
        instance: &Instance,
        zones: &[ZoneRow],
        crowd: &CrowdUniform,
    ) -> Option<usize> {
        let (centre, scale) = instance.point_above(zones, crowd.height / 2.0)?;
        let radius = crowd.radius * scale;
        let touches = |plane: &Vec4, point: Vec3| plane.dot(point.extend(1.0)) >= -radius;
        let may_shade = |(planes, way): &([Vec4; 6], Vec3)| {
            let tip = centre + *way * radius * LONGEST_SHADOW;
            planes
                .iter()
                .all(|plane| touches(plane, centre) || touches(plane, tip))
        };
        if !self.planes.iter().all(|plane| touches(plane, centre))
            || !self.sun.iter().all(may_shade)
        {
            return None;
        }
        let away = self
            .camera_position
            .map_or(1.0, |camera| camera.distance(centre));
        let pixels = crowd.height.max(crowd.width) * scale * self.pixels_per_unit / away;
        let mesh = crowd
            .detail_thresholds
            .iter()
            .position(|&least| pixels >= least);
        mesh.or((!self.is_shadow).then_some(MESH_LEVELS))
    }
}
