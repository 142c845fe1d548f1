//! The one way to the GPU, so that every byte is counted.

use bevy::{
    ecs::system::SystemParam,
    prelude::*,
    render::{
        render_resource::*,
        renderer::{RenderDevice, RenderQueue},
    },
};

use super::{layouts::Layouts, tally::Tally};

#[derive(SystemParam)]
pub(super) struct Uploader<'w> {
    pub device: Res<'w, RenderDevice>,
    pub layouts: Res<'w, Layouts>,
    queue: Res<'w, RenderQueue>,
    cache: Res<'w, PipelineCache>,
    tally: Res<'w, Tally>,
}

impl Uploader<'_> {
    pub fn zeroed(&self, label: &str, size: u64, usage: BufferUsages) -> Buffer {
        let label = Some(label);
        let descriptor = BufferDescriptor {
            label,
            size,
            usage,
            mapped_at_creation: false,
        };
        self.device.create_buffer(&descriptor)
    }

    pub fn filled(&self, label: &str, contents: &[u8], usage: BufferUsages) -> Buffer {
        self.tally.uploaded(contents.len());
        let descriptor = BufferInitDescriptor {
            label: Some(label),
            contents,
            usage,
        };
        self.device.create_buffer_with_data(&descriptor)
    }

    pub fn write(&self, buffer: &Buffer, offset: usize, bytes: &[u8]) {
        self.tally.uploaded(bytes.len());
        self.queue.write_buffer(buffer, offset as u64, bytes);
    }

    pub fn texture(
        &self,
        format: TextureFormat,
        size: UVec2,
        levels: u32,
        bytes: &[u8],
    ) -> TextureView {
        self.tally.uploaded(bytes.len());
        let descriptor = TextureDescriptor {
            label: Some("crowd"),
            size: Extent3d {
                width: size.x,
                height: size.y,
                depth_or_array_layers: 1,
            },
            mip_level_count: levels,
            sample_count: 1,
            dimension: TextureDimension::D2,
            format,
            usage: TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
        };
        let order = TextureDataOrder::LayerMajor;
        let texture = self
            .device
            .create_texture_with_data(&self.queue, &descriptor, order, bytes);
        texture.create_view(&default())
    }

    pub fn bind(
        &self,
        layout: &BindGroupLayoutDescriptor,
        entries: &[BindGroupEntry],
    ) -> BindGroup {
        let compiled = self.cache.get_bind_group_layout(layout);
        self.device
            .create_bind_group(&*layout.label, &compiled, entries)
    }
}
