//! The materials of the scenery. Their textures are grey patterns, and vertices give the colour.

use bevy::{
    asset::RenderAssetUsages,
    image::{ImageAddressMode, ImageSampler, ImageSamplerDescriptor},
    prelude::*,
    render::render_resource::{Extent3d, TextureDimension, TextureFormat},
};

/// A texture repeats after this many cells.
pub(super) const REPEAT: u32 = 16;
const TEXELS_PER_CELL: u32 = 32;
const SIDE: u32 = REPEAT * TEXELS_PER_CELL;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Surface {
    Plain,
    Soil,
    Paving,
    Masonry,
    /// Shines by itself.
    Glow,
}

#[derive(Resource)]
pub(crate) struct Surfaces([Handle<StandardMaterial>; 5]);

impl Surfaces {
    pub(crate) fn material(&self, surface: Surface) -> MeshMaterial3d<StandardMaterial> {
        MeshMaterial3d(self.0[surface as usize].clone())
    }
}

impl FromWorld for Surfaces {
    fn from_world(world: &mut World) -> Self {
        let matte = StandardMaterial {
            perceptual_roughness: 1.0,
            reflectance: 0.0,
            ..default()
        };
        let [soil, paving, masonry] = [soil, paving, masonry].map(|pattern| StandardMaterial {
            base_color_texture: Some(world.add_asset(texture(pattern))),
            ..matte.clone()
        });
        let glow = StandardMaterial {
            unlit: true,
            ..default()
        };
        Self([matte, soil, paving, masonry, glow].map(|material| world.add_asset(material)))
    }
}

/// From 0 to 1, and always the same for the same arguments.
pub(super) fn noise(x: u32, y: u32) -> f32 {
    let mixed = x.wrapping_mul(0x9e37_79b9) ^ y.wrapping_mul(0x85eb_ca6b).rotate_left(13);
    let mixed = (mixed ^ (mixed >> 15)).wrapping_mul(0x2c1b_3c6d);
    ((mixed ^ (mixed >> 13)).wrapping_mul(0x297a_2d39) >> 16) as f32 / 65_535.0
}

/// Noise that changes smoothly over `span` texels, and repeats with the texture.
fn swell(x: u32, y: u32, span: u32) -> f32 {
    let at = |dx, dy| {
        noise(
            (x / span + dx) % (SIDE / span),
            (y / span + dy) % (SIDE / span) + span,
        )
    };
    let share = |along: u32| (along % span) as f32 / span as f32;
    at(0, 0)
        .lerp(at(1, 0), share(x))
        .lerp(at(0, 1).lerp(at(1, 1), share(x)), share(y))
}

fn soil(x: u32, y: u32) -> f32 {
    let of_cell = noise(x / TEXELS_PER_CELL, y / TEXELS_PER_CELL);
    0.66 + 0.2 * swell(x, y, 128) + 0.07 * of_cell + 0.07 * swell(x, y, 4)
}

fn paving(x: u32, y: u32) -> f32 {
    stones(x, y, TEXELS_PER_CELL, TEXELS_PER_CELL, 0)
}

fn masonry(x: u32, y: u32) -> f32 {
    stones(
        x,
        y,
        TEXELS_PER_CELL / 2,
        TEXELS_PER_CELL / 4,
        TEXELS_PER_CELL / 4,
    )
}

fn stones(x: u32, y: u32, width: u32, height: u32, stagger: u32) -> f32 {
    let x = (x + y / height % 2 * stagger) % SIDE;
    match x.is_multiple_of(width) || y.is_multiple_of(height) {
        true => 0.6,
        false => 0.78 + 0.16 * noise(x / width, y / height) + 0.06 * swell(x, y, 8),
    }
}

/// With every smaller size too, or the pattern would shimmer from afar.
fn texture(pattern: fn(u32, u32) -> f32) -> Image {
    let mut greys: Vec<_> = (0..SIDE * SIDE)
        .map(|at| pattern(at % SIDE, at / SIDE))
        .collect();
    let mut bytes = Vec::new();
    for side in (0..=SIDE.ilog2()).map(|halvings| (SIDE >> halvings) as usize) {
        bytes.extend(
            greys
                .iter()
                .map(|grey| (grey * 255.0) as u8)
                .flat_map(|grey| [grey, grey, grey, 255]),
        );
        let corners = (0..side / 2).flat_map(|y| (0..side / 2).map(move |x| 2 * (y * side + x)));
        greys = corners
            .map(|at| {
                [0, 1, side, side + 1]
                    .iter()
                    .map(|step| greys[at + step] / 4.0)
                    .sum()
            })
            .collect();
    }
    let size = Extent3d {
        width: SIDE,
        height: SIDE,
        depth_or_array_layers: 1,
    };
    let mut image = Image::new_uninit(
        size,
        TextureDimension::D2,
        TextureFormat::Rgba8Unorm,
        RenderAssetUsages::RENDER_WORLD,
    );
    image.data = Some(bytes);
    image.texture_descriptor.mip_level_count = SIDE.ilog2() + 1;
    image.sampler = ImageSampler::Descriptor(ImageSamplerDescriptor {
        address_mode_u: ImageAddressMode::Repeat,
        address_mode_v: ImageAddressMode::Repeat,
        ..ImageSamplerDescriptor::linear()
    });
    image
}
