//! The farthest level of detail: one triangle in the character's average colour.

use bevy::prelude::*;

use super::texels::bounds;
use crate::model::{Model, Posed, Texture};

pub(crate) struct Speck {
    /// An agent's colour is `plain + tinted * tint`.
    pub plain: Vec3,
    pub tinted: Vec3,
    pub height: f32,
    pub width: f32,
}

impl Speck {
    pub(super) fn measure(model: &Model, standing: &Posed, tinted: &[bool]) -> Self {
        let mut sums = [Vec3::ZERO; 2];
        let mut total_area = f32::MIN_POSITIVE;
        for triangle in &model.geometry.triangles {
            let material = &model.materials[triangle.material];
            let corners = triangle.corners.map(|corner| corner as usize);
            let [a, b, c] = corners.map(|corner| standing.positions[corner]);
            // Crowds are seen from above, so undersides do not count.
            let normal = (b - a).cross(c - a);
            let area = normal.length() + normal.y;
            let vertices = corners.map(|corner| &model.geometry.vertices[corner]);
            let uv = vertices.iter().map(|vertex| vertex.uv).sum::<Vec2>() / 3.0;
            let texel = material
                .surface
                .color
                .as_ref()
                .map_or(Vec3::ONE, |it| color_at(it, uv));
            let color = (vertices[0].color * material.color).truncate() * texel;
            sums[usize::from(tinted[triangle.material])] += color * area;
            total_area += area;
        }
        let (min, max) = bounds(&standing.positions);
        let size = max - min;
        let [plain, tinted] = sums.map(|sum| sum / total_area);
        Self {
            plain,
            tinted,
            height: size.y,
            width: size.x.midpoint(size.z),
        }
    }
}

fn color_at(texture: &Texture, uv: Vec2) -> Vec3 {
    let size = UVec2::from(texture.pixels.dimensions());
    let at = ((uv - uv.floor()) * size.as_vec2())
        .as_uvec2()
        .min(size.saturating_sub(UVec2::ONE));
    let pixel = texture.pixels.get_pixel_checked(at.x, at.y);
    pixel.map_or(Vec3::ONE, |it| {
        LinearRgba::from(Srgba::from_u8_array(it.0)).to_vec3()
    })
}
