//! The vertex animation texture: one texel for each vertex in each frame.

use bevy::prelude::*;

use super::frames::Frame;

/// A position as three 16-bit shares of the bounds, and a normal folded into two bytes.
pub(crate) type Texel = [u16; 4];

/// Texel `frame * vertices + vertex` counts along the rows, so that neither the number of vertices
/// nor the number of frames is tied to a side of the texture.
pub(crate) struct AnimationTexture {
    pub texels: Vec<Texel>,
    /// The width is a power of two.
    pub size: UVec2,
    pub vertices: u32,
    /// The corner of the box around every frame.
    pub origin: Vec3,
    /// The length of one step of a coordinate.
    pub step: Vec3,
}

impl AnimationTexture {
    pub(super) fn encode(frames: &[Frame], max_side: u32) -> Self {
        let (origin, far) = bounds(frames.iter().flat_map(|frame| &frame.pose.positions));
        let step = ((far - origin) / f32::from(u16::MAX)).max(Vec3::splat(f32::MIN_POSITIVE));
        let mut texels = Vec::new();
        for Frame { pose, .. } in frames {
            texels.extend(
                pose.positions
                    .iter()
                    .zip(&pose.normals)
                    .map(|(position, normal)| {
                        let steps = ((position - origin) / step).round().as_u16vec3();
                        steps.extend(fold_normal(*normal)).to_array()
                    }),
            );
        }
        let count = texels.len() as u32;
        let width = (count.isqrt() + 1)
            .next_power_of_two()
            .min(1 << max_side.ilog2());
        let size = UVec2::new(width, count.div_ceil(width));
        texels.resize(size.element_product() as usize, Texel::default());
        let vertices = frames
            .first()
            .map_or(0, |frame| frame.pose.positions.len() as u32);
        Self {
            texels,
            size,
            vertices,
            origin,
            step,
        }
    }

    /// How many texels fit in a texture whose sides are at most `max_side`.
    pub(super) fn capacity(max_side: u32) -> u64 {
        max_side
            .checked_ilog2()
            .map_or(0, |bits| u64::from(max_side) << bits)
    }

    pub fn position(&self, frame: usize, vertex: u32) -> Vec3 {
        let [x, y, z, _] = self.texels[frame * self.vertices as usize + vertex as usize];
        self.origin + Vec3::from([x, y, z].map(f32::from)) * self.step
    }

    pub fn extent(&self) -> Vec3 {
        self.step * f32::from(u16::MAX)
    }
}

pub(super) fn bounds<'a>(points: impl IntoIterator<Item = &'a Vec3>) -> (Vec3, Vec3) {
    let nothing = (Vec3::INFINITY, Vec3::NEG_INFINITY);
    points.into_iter().fold(nothing, |(min, max), point| {
        (min.min(*point), max.max(*point))
    })
}

/// Projects onto an octahedron and folds its lower half outward. `unfold_normal` in the shader undoes it.
fn fold_normal(normal: Vec3) -> u16 {
    let normal = normal / normal.abs().element_sum();
    let flat = if normal.z < 0.0 {
        (1.0 - normal.yx().abs()).copysign(normal.xy())
    } else {
        normal.xy()
    };
    u16::from_le_bytes(
        (flat * 127.0)
            .round()
            .as_i8vec2()
            .to_array()
            .map(i8::cast_unsigned),
    )
}
