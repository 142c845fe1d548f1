//! The bind group layouts that the shaders share.

use bevy::{
    prelude::*,
    render::{
        globals::GlobalsUniform,
        render_resource::{binding_types::*, *},
        view::ViewUniform,
    },
};

#[derive(Resource)]
pub(super) struct Layouts {
    /// Whether they are for the [simple path](super::simple).
    pub is_simple: bool,
    pub scatter: BindGroupLayoutDescriptor,
    pub cull_view: BindGroupLayoutDescriptor,
    pub cull_crowd: BindGroupLayoutDescriptor,
    pub draw_crowd: BindGroupLayoutDescriptor,
    pub surface: BindGroupLayoutDescriptor,
}

impl Layouts {
    pub fn simple() -> Self {
        let words = texture_2d(TextureSampleType::Uint);
        let entries = (uniform_buffer_sized(false, None), words, words);
        let entries = BindGroupLayoutEntries::sequential(ShaderStages::VERTEX, entries);
        Self {
            is_simple: true,
            draw_crowd: BindGroupLayoutDescriptor::new("crowd draw", &entries),
            ..default()
        }
    }

    /// The most storage buffers that one stage binds, which the cull shader does.
    pub fn storage_buffers(&self) -> usize {
        let is_storage = |entry: &&BindGroupLayoutEntry| matches!(entry.ty, BindingType::Buffer { ty, .. } if ty != BufferBindingType::Uniform);
        let entries = self
            .cull_view
            .entries
            .iter()
            .chain(&self.cull_crowd.entries);
        entries.filter(is_storage).count()
    }
}

impl Default for Layouts {
    fn default() -> Self {
        let uniform = uniform_buffer_sized(false, None);
        let read = storage_buffer_read_only_sized(false, None);
        let write = storage_buffer_sized(false, None);
        let view = uniform_buffer::<ViewUniform>(true);
        let globals = uniform_buffer::<GlobalsUniform>(false);
        let image = texture_2d(TextureSampleType::Float { filterable: true });
        let animation = texture_2d(TextureSampleType::Uint);
        let filtering = sampler(SamplerBindingType::Filtering);
        let layout = |label: &'static str, stages, entries: &[BindGroupLayoutEntryBuilder]| {
            let entries = (0..)
                .zip(entries)
                .map(|(binding, entry)| entry.build(binding, stages));
            BindGroupLayoutDescriptor::new(label, &entries.collect::<Vec<_>>())
        };
        let (compute, vertex) = (ShaderStages::COMPUTE, ShaderStages::VERTEX);
        let cull_crowd = [read, read, read, write, write, write, uniform, read];
        Self {
            is_simple: false,
            scatter: layout("crowd scatter", compute, &[read, write]),
            cull_view: layout("crowd cull view", compute, &[view, view, globals, write]),
            cull_crowd: layout("crowd cull", compute, &cull_crowd),
            draw_crowd: layout(
                "crowd draw",
                vertex,
                &[uniform, read, read, read, read, animation],
            ),
            surface: layout(
                "crowd surface",
                ShaderStages::FRAGMENT,
                &[image, image, image, filtering],
            ),
        }
    }
}
