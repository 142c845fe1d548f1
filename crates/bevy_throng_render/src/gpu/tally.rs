//! Counts what a frame did.

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::*},
};

use bevy::{
    prelude::*,
    render::{render_resource::*, renderer::RenderDevice},
};

use crate::stats::SharedReport;

/// `totals` in `cull.wgsl`: the four levels of detail, and shadows.
type Counts = [u32; 5];

/// This frame's counts on the CPU. Passes only have shared access to the world.
#[derive(Resource, Default)]
pub(super) struct Tally {
    pub bytes: AtomicU64,
    pub draw_calls: AtomicU32,
    pub lacks_pipeline: AtomicBool,
}

impl Tally {
    pub fn uploaded(&self, bytes: usize) {
        self.bytes.fetch_add(bytes as u64, Relaxed);
    }

    pub fn drew(&self) {
        self.draw_calls.fetch_add(1, Relaxed);
    }

    pub fn lacked_pipeline(&self) {
        self.lacks_pipeline.store(true, Relaxed);
    }
}

/// The counts that only the GPU knows. They are read back without waiting, one frame's at a time.
#[derive(Resource)]
pub(super) struct Totals {
    pub counted: Buffer,
    readable: Buffer,
    in_flight: Arc<AtomicBool>,
    copied: bool,
}

impl FromWorld for Totals {
    fn from_world(world: &mut World) -> Self {
        let buffer = |usage| {
            world
                .resource::<RenderDevice>()
                .create_buffer(&BufferDescriptor {
                    label: Some("crowd totals"),
                    size: size_of::<Counts>() as u64,
                    usage: usage | BufferUsages::COPY_DST,
                    mapped_at_creation: false,
                })
        };
        Self {
            counted: buffer(BufferUsages::STORAGE | BufferUsages::COPY_SRC),
            readable: buffer(BufferUsages::MAP_READ),
            in_flight: default(),
            copied: false,
        }
    }
}

impl Totals {
    pub fn copy_out(&mut self, encoder: &mut CommandEncoder) {
        if !self.in_flight.swap(true, AcqRel) {
            encoder.copy_buffer_to_buffer(&self.counted, 0, &self.readable, 0, None);
            self.copied = true;
        }
    }

    pub fn read_when_done(&mut self, report: SharedReport) {
        if !std::mem::take(&mut self.copied) {
            return;
        }
        let (buffer, in_flight) = (self.readable.clone(), self.in_flight.clone());
        self.readable.map_async(MapMode::Read, .., move |mapped| {
            if mapped.is_ok() {
                let counts: Counts = bytemuck::pod_read_unaligned(&buffer.get_mapped_range(..));
                buffer.unmap();
                let [by_detail @ .., shadows] = counts;
                let stats = &mut report.lock().stats;
                (stats.drawn_by_detail, stats.shadows_drawn) = (by_detail, shadows);
            }
            in_flight.store(false, Release);
        });
    }
}
