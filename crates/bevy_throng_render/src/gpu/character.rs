//! A baked character's meshes and textures on the GPU.

use std::sync::Arc;

use bevy::{prelude::*, render::render_resource::*};
use bytemuck::cast_slice;
use gltf::json::texture::WrappingMode;

use super::{pipelines::Shape, uploader::Uploader};
use crate::{
    bake::{BakedCharacter, MipChain},
    model::Surface,
};

pub(super) struct GpuCharacter {
    pub baked: Arc<BakedCharacter>,
    pub vertices: Buffer,
    pub indices: Buffer,
    pub animation: TextureView,
    pub parts: Vec<GpuPart>,
}

pub(super) struct GpuPart {
    pub shape: Shape,
    pub textures: BindGroup,
}

impl GpuCharacter {
    pub fn upload(baked: Arc<BakedCharacter>, gpu: &Uploader) -> Self {
        let (mesh, animation) = (&baked.mesh, &baked.animation);
        let parts = mesh.parts.iter().zip(&baked.part_images);
        let texels = cast_slice(&animation.texels);
        Self {
            vertices: gpu.filled(
                "crowd vertices",
                cast_slice(&mesh.vertices),
                BufferUsages::VERTEX,
            ),
            indices: gpu.filled(
                "crowd indices",
                cast_slice(&mesh.indices),
                BufferUsages::INDEX,
            ),
            animation: gpu.texture(TextureFormat::Rgba16Uint, animation.size, 1, texels),
            parts: parts
                .map(|(part, images)| GpuPart::upload(&part.surface, images, gpu))
                .collect(),
            baked,
        }
    }

    pub fn shapes(&self) -> impl Iterator<Item = Shape> {
        self.parts
            .iter()
            .map(|part| part.shape)
            .chain([Shape::SPECK])
    }
}

impl GpuPart {
    fn upload(surface: &Surface, images: &[Option<MipChain>; 3], gpu: &Uploader) -> Self {
        let upload = |image: &Option<MipChain>, format| match image {
            Some(image) => gpu.texture(format, image.size, image.levels, &image.bytes),
            None => gpu.texture(format, UVec2::ONE, 1, &[u8::MAX; 4]),
        };
        let color = upload(&images[0], TextureFormat::Rgba8UnormSrgb);
        let emissive = upload(&images[1], TextureFormat::Rgba8UnormSrgb);
        let metallic_roughness = upload(&images[2], TextureFormat::Rgba8Unorm);
        let sampler = gpu.device.create_sampler(&sampler_for(surface));
        let entries =
            BindGroupEntries::sequential((&color, &emissive, &metallic_roughness, &sampler));
        Self {
            shape: Shape::of(surface),
            textures: gpu.bind(&gpu.layouts.surface, &entries),
        }
    }
}

fn sampler_for(surface: &Surface) -> SamplerDescriptor<'static> {
    let textures = [
        &surface.color,
        &surface.emissive,
        &surface.metallic_roughness,
    ];
    let Some(texture) = textures.into_iter().flatten().next() else {
        return default();
    };
    let [address_mode_u, address_mode_v] = texture.wrap.map(|mode| match mode {
        WrappingMode::ClampToEdge => AddressMode::ClampToEdge,
        WrappingMode::MirroredRepeat => AddressMode::MirrorRepeat,
        WrappingMode::Repeat => AddressMode::Repeat,
    });
    SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter: if texture.pixelated {
            FilterMode::Nearest
        } else {
            FilterMode::Linear
        },
        min_filter: FilterMode::Linear,
        mipmap_filter: MipmapFilterMode::Linear,
        ..default()
    }
}
