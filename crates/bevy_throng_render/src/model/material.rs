//! Materials and their decoded textures.

use std::{error::Error, io::Cursor, sync::Arc};

use bevy::{math::Affine2, prelude::*};
use gltf::json::{
    self, Index,
    material::AlphaMode,
    texture::{MagFilter, WrappingMode},
    validation::Checked::Valid,
};
use image::RgbaImage;
use image_webp::WebPDecoder;

use super::{document::Document, error::ModelError};

#[derive(Clone)]
pub(crate) struct Texture {
    pub pixels: Arc<RgbaImage>,
    pub pixelated: bool,
    pub wrap: [WrappingMode; 2],
}

impl PartialEq for Texture {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.pixels, &other.pixels)
            && (self.pixelated, self.wrap) == (other.pixelated, other.wrap)
    }
}

/// The part of a material that cannot be stored in vertices. Materials that agree on it share a
/// draw call.
#[derive(Clone, PartialEq)]
pub(crate) struct Surface {
    pub color: Option<Texture>,
    pub emissive: Option<Texture>,
    pub metallic_roughness: Option<Texture>,
    pub double_sided: bool,
    pub unlit: bool,
    pub alpha: Alpha,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Alpha {
    Opaque,
    /// Fragments under the material's cutoff are left out.
    Masked,
    /// Stands in for blending, which would need every agent sorted.
    Dithered,
}

#[derive(Clone)]
pub(crate) struct Material {
    pub name: String,
    pub surface: Surface,
    pub color: Vec4,
    pub emissive: Vec3,
    pub metallic: f32,
    pub roughness: f32,
    pub alpha_cutoff: f32,
    pub uv_set: u32,
    pub uv_transform: Affine2,
}

/// The file's materials, and last the one for primitives that name none.
pub(super) fn read_materials(
    document: &Document,
    warnings: &mut Vec<String>,
) -> Result<Vec<Material>, ModelError> {
    let mut reader = MaterialReader {
        document,
        warnings,
        images: vec![None; document.root.images.len()],
    };
    // glTF's default is pure metal, which is black without an environment map.
    let mut plain = json::Material::default();
    plain.pbr_metallic_roughness.metallic_factor.0 = 0.0;
    let materials = document.root.materials.iter().chain([&plain]);
    materials
        .map(|material| reader.material(material))
        .collect()
}

struct MaterialReader<'a> {
    document: &'a Document,
    warnings: &'a mut Vec<String>,
    /// The outer option says whether decoding was tried, the inner whether it worked.
    images: Vec<Option<Option<Arc<RgbaImage>>>>,
}

impl MaterialReader<'_> {
    fn material(&mut self, material: &json::Material) -> Result<Material, ModelError> {
        let pbr = &material.pbr_metallic_roughness;
        let extensions = material.extensions.as_ref();
        let strength = extensions.and_then(|it| it.emissive_strength.as_ref());
        let infos = [
            &pbr.base_color_texture,
            &material.emissive_texture,
            &pbr.metallic_roughness_texture,
        ];
        let (uv_set, uv_transform) = infos.into_iter().flatten().next().map(uv_mapping).unzip();
        let surface = Surface {
            color: self.texture(infos[0])?,
            emissive: self.texture(infos[1])?,
            metallic_roughness: self.texture(infos[2])?,
            double_sided: material.double_sided,
            unlit: extensions.is_some_and(|it| it.unlit.is_some()),
            alpha: match material.alpha_mode {
                Valid(AlphaMode::Opaque) => Alpha::Opaque,
                Valid(AlphaMode::Blend) => Alpha::Dithered,
                _ => Alpha::Masked,
            },
        };
        // Without their textures, these factors would make the whole surface glow or mirror.
        let glows = infos[1].is_some() == surface.emissive.is_some();
        let mirrors = infos[2].is_some() == surface.metallic_roughness.is_some();
        let strength = strength.map_or(1.0, |it| it.emissive_strength.0) * f32::from(glows);
        Ok(Material {
            name: material.name.clone().unwrap_or_default(),
            surface,
            color: pbr.base_color_factor.0.into(),
            emissive: Vec3::from(material.emissive_factor.0) * strength,
            metallic: pbr.metallic_factor.0 * f32::from(mirrors),
            roughness: pbr.roughness_factor.0,
            alpha_cutoff: material.alpha_cutoff.unwrap_or_default().0,
            uv_set: uv_set.unwrap_or(0),
            uv_transform: uv_transform.unwrap_or_default(),
        })
    }

    fn texture(
        &mut self,
        info: &Option<json::texture::Info>,
    ) -> Result<Option<Texture>, ModelError> {
        let Some(info) = info else {
            return Ok(None);
        };
        let texture = self.document.get(info.index)?;
        // That is how the `gltf` crate says that it names no image, which the specification allows.
        if texture.source.value() == u32::MAX as usize {
            self.warnings
                .push(format!("its texture {} has no image", info.index));
            return Ok(None);
        }
        let sampler = texture.sampler.map(|it| self.document.get(it));
        let sampler = sampler.transpose()?.cloned().unwrap_or_default();
        Ok(self.image(texture.source)?.map(|pixels| Texture {
            pixels,
            pixelated: sampler.mag_filter == Some(Valid(MagFilter::Nearest)),
            wrap: [sampler.wrap_s, sampler.wrap_t].map(|mode| match mode {
                Valid(mode) => mode,
                _ => WrappingMode::Repeat,
            }),
        }))
    }

    fn image(&mut self, index: Index<json::Image>) -> Result<Option<Arc<RgbaImage>>, ModelError> {
        let image = self.document.get(index)?;
        if let Some(tried) = &self.images[index.value()] {
            return Ok(tried.clone());
        }
        let bytes = match (&image.uri, image.buffer_view) {
            (Some(uri), _) => self.document.bytes_at(uri),
            (None, Some(view)) => Ok(self.document.view_bytes(view)?.to_vec()),
            (None, None) => Err("it has no data".into()),
        };
        let pixels = match bytes.map_err(Into::into).and_then(|it| decode(&it)) {
            Ok(decoded) => Some(Arc::new(decoded)),
            Err(cause) => {
                let uri = image.uri.clone().filter(|uri| !uri.starts_with("data:"));
                let name = uri.unwrap_or_else(|| index.to_string());
                self.warnings
                    .push(format!("it is drawn without its image {name}: {cause}"));
                None
            }
        };
        self.images[index.value()] = Some(pixels.clone());
        Ok(pixels)
    }
}

fn decode(bytes: &[u8]) -> Result<RgbaImage, Box<dyn Error>> {
    if bytes.starts_with(b"\xABKTX") {
        return Err("KTX2 is not read; export it as PNG, JPEG or WebP".into());
    } else if !bytes.starts_with(b"RIFF") {
        return Ok(image::load_from_memory(bytes)?.into_rgba8());
    }
    let mut webp = WebPDecoder::new(Cursor::new(bytes))?;
    let ((width, height), size) = (webp.dimensions(), webp.output_buffer_size());
    image::Limits::default().reserve_usize(size.unwrap_or(usize::MAX))?;
    let mut pixels = vec![0; size.unwrap_or(0)];
    webp.read_image(&mut pixels)?;
    let pixels = pixels.chunks_exact(3 + usize::from(webp.has_alpha()));
    let rgba = pixels.flat_map(|it| [it[0], it[1], it[2], *it.get(3).unwrap_or(&u8::MAX)]);
    Ok(RgbaImage::from_vec(width, height, rgba.collect()).ok_or("it is cut short")?)
}

fn uv_mapping(info: &json::texture::Info) -> (u32, Affine2) {
    let extensions = info.extensions.as_ref();
    let Some(transform) = extensions.and_then(|it| it.texture_transform.as_ref()) else {
        return (info.tex_coord, Affine2::IDENTITY);
    };
    let (scale, offset) = (transform.scale.0.into(), transform.offset.0.into());
    (
        transform.tex_coord.unwrap_or(info.tex_coord),
        Affine2::from_scale_angle_translation(scale, -transform.rotation.0, offset),
    )
}
