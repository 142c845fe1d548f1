//! The farthest level of detail: one triangle with the character's average colour and outline area.

use std::f32::consts::{FRAC_PI_4, TAU};

use bevy::prelude::*;

use super::{
    figure::{Figure, Posed, Triangle},
    texels::bounds,
};
use crate::model::Texture;

/// The character is looked at from this many sides, half from above, in pictures this many pixels wide.
const SIDES: u8 = 6;
const PIXELS: u32 = 32;

pub(crate) struct Speck {
    /// An agent's colour is `plain + tinted * tint`.
    pub plain: Vec3,
    pub tinted: Vec3,
    pub height: f32,
    pub width: f32,
    /// The area of its outline, in square cells.
    pub area: f32,
}

impl Speck {
    /// Averages what can be seen, since much of a mesh is covered by clothes and hair.
    pub(super) fn measure(figure: &Figure, standing: &Posed, tinted: &[bool]) -> Self {
        let (min, max) = bounds(&standing.positions);
        let size = max - min;
        let pixel_size = size.length() / PIXELS as f32;
        let mut sums = [Vec3::ZERO; 2];
        let mut seen = 0.0;
        for side in 0..SIDES {
            let yaw = f32::from(side) / f32::from(SIDES) * TAU;
            let turn = Quat::from_rotation_x(FRAC_PI_4) * Quat::from_rotation_y(yaw);
            let in_picture = |point: &Vec3| {
                turn * (point - min.midpoint(max)) / pixel_size + PIXELS as f32 / 2.0
            };
            let points: Vec<_> = standing.positions.iter().map(in_picture).collect();
            for triangle in nearest_triangles(&figure.triangles, &points) {
                sums[usize::from(tinted[triangle.material])] += color_of(figure, triangle);
                seen += 1.0;
            }
        }
        let [plain, tinted] = sums.map(|sum| sum / f32::max(seen, 1.0));
        let area = seen / f32::from(SIDES) * pixel_size * pixel_size;
        Self {
            plain,
            tinted,
            height: size.y,
            width: size.x.midpoint(size.z),
            area,
        }
    }
}

/// For each pixel that anything covers, the triangle with the greatest Z.
fn nearest_triangles(triangles: &[Triangle], points: &[Vec3]) -> impl Iterator<Item = Triangle> {
    let mut nearest: Vec<Option<(f32, Triangle)>> = vec![None; (PIXELS * PIXELS) as usize];
    for &triangle in triangles {
        let corners @ [a, b, c] = triangle.corners.map(|corner| points[corner as usize]);
        let (min, max) = bounds(&corners);
        let (first, last) = (
            min.ceil().as_uvec3(),
            max.as_uvec3().min(UVec3::splat(PIXELS - 1)),
        );
        let shares_from_offset = Mat2::from_cols((b - a).xy(), (c - a).xy()).inverse_or_zero();
        for (x, y) in (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| (x, y))) {
            let shares = shares_from_offset * (uvec2(x, y).as_vec2() - a.xy());
            let z = a.z + shares.dot(vec2(b.z - a.z, c.z - a.z));
            let pixel = &mut nearest[(y * PIXELS + x) as usize];
            let is_inside = shares.min_element() > 0.0 && shares.element_sum() <= 1.0;
            if is_inside && pixel.is_none_or(|(behind, _)| behind < z) {
                *pixel = Some((z, triangle));
            }
        }
    }
    nearest.into_iter().flatten().map(|(_, triangle)| triangle)
}

fn color_of(figure: &Figure, triangle: Triangle) -> Vec3 {
    let material = &figure.materials[triangle.material];
    let vertices = triangle
        .corners
        .map(|corner| &figure.vertices[corner as usize]);
    let uv = vertices.iter().map(|vertex| vertex.uv).sum::<Vec2>() / 3.0;
    let texel = material
        .surface
        .color
        .as_ref()
        .map_or(Vec3::ONE, |it| color_at(it, uv));
    (vertices[0].color * material.color).truncate() * texel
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
