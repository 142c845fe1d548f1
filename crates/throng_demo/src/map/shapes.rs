//! Collecting flat-shaded shapes into one mesh for each surface.

use super::surface::{REPEAT, Surface};
use crate::cast::rgb;
use bevy::{
    asset::RenderAssetUsages,
    mesh::{Indices, PrimitiveTopology},
    prelude::*,
};
use std::collections::BTreeMap;

/// A surface and a colour as `0xRRGGBB`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Paint(pub(crate) Surface, pub(crate) u32);

#[derive(Default)]
pub(crate) struct Shapes {
    parts: BTreeMap<Surface, Part>,
    /// Where light should come from in the dark.
    pub(super) lamps: Vec<Vec3>,
}

#[derive(Default)]
struct Part {
    positions: Vec<Vec3>,
    normals: Vec<Vec3>,
    uvs: Vec<Vec2>,
    colours: Vec<Vec4>,
    indices: Vec<u32>,
}

impl Shapes {
    /// A convex polygon whose corners run anticlockwise.
    pub(crate) fn face(&mut self, Paint(surface, colour): Paint, corners: &[Vec3]) {
        let part = self.parts.entry(surface).or_default();
        let normal = (corners[1] - corners[0])
            .cross(corners[2] - corners[0])
            .normalize_or_zero();
        let first = part.positions.len() as u32;
        let colour = rgb(colour).to_linear().to_vec4();
        for &corner in corners {
            let on_surface = if normal.y.abs() > 0.5 {
                corner.xz()
            } else {
                vec2(corner.x + corner.z, corner.y)
            };
            part.positions.push(corner);
            part.normals.push(normal);
            part.uvs.push(on_surface / REPEAT as f32);
            part.colours.push(colour);
        }
        let fan = (2..corners.len() as u32).flat_map(|last| [0, last - 1, last]);
        part.indices.extend(fan.map(|corner| first + corner));
    }

    /// A level rectangle.
    pub(crate) fn lid(&mut self, paint: Paint, rect: Rect, height: f32) {
        self.face(paint, &rim(rect).map(|corner| corner.extend(height).xzy()));
    }

    /// An upright face along an edge of a [`rim`].
    pub(crate) fn side(&mut self, paint: Paint, [from, to]: [Vec2; 2], low: f32, high: f32) {
        let corners = [(from, low), (to, low), (to, high), (from, high)];
        self.face(
            paint,
            &corners.map(|(corner, height)| corner.extend(height).xzy()),
        );
    }

    /// A box that stands on `foot`.
    pub(crate) fn block(&mut self, paint: Paint, foot: Vec3, size: Vec3) {
        let rect = Rect::from_center_size(foot.xz(), size.xz());
        self.lid(paint, rect, foot.y + size.y);
        let rim = rim(rect);
        (0..4).for_each(|edge| {
            self.side(
                paint,
                [rim[edge], rim[(edge + 1) % 4]],
                foot.y,
                foot.y + size.y,
            )
        });
    }

    /// A six-sided body that stands on `foot`, through rings of a height and a radius.
    pub(crate) fn turned(&mut self, paint: Paint, foot: Vec3, twist: f32, rings: &[(f32, f32)]) {
        let point = |corner: u8, (height, radius): (f32, f32)| {
            let around =
                Vec2::from_angle(twist - f32::from(corner) * std::f32::consts::FRAC_PI_3) * radius;
            foot + around.extend(height).xzy()
        };
        for pair in rings.windows(2) {
            for corner in 0..6 {
                let corners = [
                    point(corner, pair[0]),
                    point(corner + 1, pair[0]),
                    point(corner + 1, pair[1]),
                    point(corner, pair[1]),
                ];
                self.face(paint, &corners[..if pair[1].1 == 0.0 { 3 } else { 4 }]);
            }
        }
    }

    pub(crate) fn into_meshes(self) -> impl Iterator<Item = (Surface, Mesh)> {
        self.parts.into_iter().map(|(surface, part)| {
            let mesh = Mesh::new(
                PrimitiveTopology::TriangleList,
                RenderAssetUsages::RENDER_WORLD,
            )
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, part.positions)
            .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, part.normals)
            .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, part.uvs)
            .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, part.colours)
            .with_inserted_indices(Indices::U32(part.indices));
            (surface, mesh)
        })
    }
}

/// The corners of a rectangle, anticlockwise from above: its edges face west, south, east and north.
pub(super) fn rim(Rect { min, max }: Rect) -> [Vec2; 4] {
    [min, vec2(min.x, max.y), max, vec2(max.x, min.y)]
}
