//! Mip chains that fit the device. Most of a crowd is far away, and would sparkle without them.

use bevy::prelude::*;
use image::{Rgba, RgbaImage};

/// A colour texture is averaged as light, and a data texture as numbers.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Encoding {
    Srgb,
    Linear,
}

pub(crate) struct MipChain {
    pub size: UVec2,
    pub levels: u32,
    /// RGBA bytes of every level, largest first.
    pub bytes: Vec<u8>,
}

impl MipChain {
    /// Levels with a side over `max_side` are left out.
    pub fn new(image: &RgbaImage, encoding: Encoding, max_side: u32) -> Self {
        let mut chain = Self {
            size: UVec2::ONE,
            levels: 0,
            bytes: Vec::new(),
        };
        let mut level = image.clone();
        loop {
            let size = UVec2::from(level.dimensions());
            if size.max_element() <= max_side.max(1) {
                chain.size = chain.size.max(size);
                chain.levels += 1;
                chain.bytes.extend(level.as_raw());
            }
            if size.max_element() <= 1 {
                return chain;
            }
            level = halve(&level, encoding);
        }
    }
}

fn halve(image: &RgbaImage, encoding: Encoding) -> RgbaImage {
    let (width, height) = image.dimensions();
    RgbaImage::from_fn((width / 2).max(1), (height / 2).max(1), |x, y| {
        let block = [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(right, down)| {
            let pixel = image.get_pixel(
                (2 * x + right).min(width - 1),
                (2 * y + down).min(height - 1),
            );
            Vec4::from(pixel.0.map(f32::from))
        });
        let mean = block.iter().sum::<Vec4>() / 4.0;
        // Squares are near enough to sRGB's curve, and far cheaper.
        let as_light = (block.iter().map(|it| it * it).sum::<Vec4>() / 4.0).map(f32::sqrt);
        let mixed = if encoding == Encoding::Srgb {
            as_light.with_w(mean.w)
        } else {
            mean
        };
        Rgba(mixed.round().as_u8vec4().into())
    })
}
