//! Faceted solids, each a stack of rings.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use bevy_math::prelude::*;

/// Flat, convex faces whose corners run counter-clockwise from outside.
#[derive(Clone)]
pub struct Shape(pub Vec<Vec<Vec3>>);

impl Shape {
    /// Joins rings of (height, half width, half depth), from the bottom up, and closes both ends.
    /// One flat side faces +Z. A ring with no width is a point.
    pub fn stack(sides: usize, rings: &[(f32, f32, f32)]) -> Self {
        let to_corner = 1.0 / (PI / sides as f32).cos();
        let ring = |&(y, x, z): &(f32, f32, f32)| -> Vec<Vec3> {
            let angles = (0..sides).map(|side| (side as f32 + 0.5) / sides as f32 * TAU);
            angles
                .map(|it| vec3(it.sin() * x * to_corner, y, it.cos() * z * to_corner))
                .collect()
        };
        let rings: Vec<_> = rings.iter().map(ring).collect();
        let bottom = rings[0].iter().rev().copied().collect();
        let mut faces = vec![bottom, rings[rings.len() - 1].clone()];
        for [below, above] in rings.array_windows() {
            for (left, right) in (0..sides).map(|side| (side, (side + 1) % sides)) {
                faces.push(vec![below[left], below[right], above[right], above[left]]);
            }
        }
        faces.iter_mut().for_each(Vec::dedup);
        faces.retain(|face| face.len() >= 3);
        Self(faces)
    }

    /// A box around the origin, by its half sizes.
    pub fn block(x: f32, y: f32, z: f32) -> Self {
        Self::stack(4, &[(-y, x, z), (y, x, z)])
    }

    /// A pyramid that stands on the origin.
    pub fn spike(height: f32, x: f32, z: f32) -> Self {
        Self::stack(4, &[(0.0, x, z), (height, 0.0, 0.0)])
    }

    /// A rounded lump around the origin, by its half sizes.
    pub fn lump(sides: usize, x: f32, y: f32, z: f32) -> Self {
        let rings = [(-1.0, 0.62), (-0.45, 1.0), (0.45, 1.0), (1.0, 0.62)];
        Self::stack(sides, &rings.map(|(up, out)| (up * y, out * x, out * z)))
    }

    /// A rectangle that faces +Z, for eyes and emblems.
    pub fn patch(x: f32, y: f32) -> Self {
        Self(vec![vec![
            vec3(-x, -y, 0.0),
            vec3(x, -y, 0.0),
            vec3(x, y, 0.0),
            vec3(-x, y, 0.0),
        ]])
    }

    pub fn at(self, x: f32, y: f32, z: f32) -> Self {
        self.map(|point| point + vec3(x, y, z))
    }

    /// Tips its top toward +Z.
    pub fn pitched(self, radians: f32) -> Self {
        self.map(|point| Quat::from_rotation_x(radians) * point)
    }

    /// Tips its top toward +X.
    pub fn leaned(self, radians: f32) -> Self {
        self.map(|point| Quat::from_rotation_z(-radians) * point)
    }

    /// Lays it down so that its top points at +Z.
    pub fn forward(self) -> Self {
        self.pitched(FRAC_PI_2)
    }

    pub fn mirrored(mut self) -> Self {
        self.0.iter_mut().for_each(|face| face.reverse());
        self.map(|point| point.with_x(-point.x))
    }

    /// Itself, and its mirror image on the other side of X.
    pub fn paired(mut self) -> Self {
        self.0.extend(self.clone().mirrored().0);
        self
    }

    pub fn map(mut self, change: impl Fn(Vec3) -> Vec3) -> Self {
        self.0
            .iter_mut()
            .flatten()
            .for_each(|point| *point = change(*point));
        self
    }
}
