//! The compute pass before any camera: applies the updates, then culls for every view.

use bevy::{
    asset::load_embedded_asset,
    prelude::*,
    render::{
        globals::GlobalsBuffer,
        render_resource::*,
        renderer::{RenderContext, RenderDevice},
        view::{ViewUniformOffset, ViewUniforms},
    },
};

use super::{
    layouts::Layouts, tally::Totals, transfer::GpuCrowds, uploader::Uploader, views::CrowdViews,
};
use crate::instance::WORKGROUP_SIZE;

#[derive(Resource)]
pub(super) struct ComputePipelines {
    scatter: ComputePipeline,
    /// The `cull` and `finish` entry points, for cameras and for shadows.
    cull: [[CachedComputePipelineId; 2]; 2],
}

impl FromWorld for ComputePipelines {
    fn from_world(world: &mut World) -> Self {
        let (layouts, cache) = (
            world.resource::<Layouts>(),
            world.resource::<PipelineCache>(),
        );
        let shader = load_embedded_asset!(world.resource::<AssetServer>(), "cull.wgsl");
        let cull = [vec![], vec!["SHADOW".into()]].map(|shader_defs| {
            ["cull", "finish"].map(|entry_point| {
                cache.queue_compute_pipeline(ComputePipelineDescriptor {
                    label: Some("crowd cull".into()),
                    layout: vec![layouts.cull_view.clone(), layouts.cull_crowd.clone()],
                    shader: shader.clone(),
                    shader_defs: shader_defs.clone(),
                    entry_point: Some(entry_point.into()),
                    ..default()
                })
            })
        });
        let layout = cache.get_bind_group_layout(&layouts.scatter);
        Self {
            scatter: compile_scatter(world.resource(), &layout),
            cull,
        }
    }
}

/// Compiled at once and not through the cache, since an update that found it missing would be lost.
fn compile_scatter(device: &RenderDevice, layout: &BindGroupLayout) -> ComputePipeline {
    let label = Some("crowd scatter");
    let source = ShaderSource::Wgsl(include_str!("scatter.wgsl").into());
    let layout = PipelineLayoutDescriptor {
        label,
        bind_group_layouts: &[Some(layout)],
        immediate_size: 0,
    };
    device.create_compute_pipeline(&RawComputePipelineDescriptor {
        label,
        layout: Some(&device.create_pipeline_layout(&layout)),
        module: &device.create_and_validate_shader_module(ShaderModuleDescriptor { label, source }),
        entry_point: None,
        compilation_options: default(),
        cache: None,
    })
}

impl ComputePipelines {
    pub fn are_compiled(&self, cache: &PipelineCache) -> bool {
        self.cull
            .as_flattened()
            .iter()
            .all(|&id| cache.get_compute_pipeline(id).is_some())
    }
}

pub(super) fn update_and_cull(
    mut context: RenderContext,
    mut totals: ResMut<Totals>,
    crowds: Res<GpuCrowds>,
    views: Res<CrowdViews>,
    offsets: Query<&ViewUniformOffset>,
    (view_uniforms, globals): (Res<ViewUniforms>, Res<GlobalsBuffer>),
    (pipelines, cache): (Res<ComputePipelines>, Res<PipelineCache>),
    gpu: Uploader,
) {
    let encoder = context.command_encoder();
    encoder.clear_buffer(&totals.counted, 0, None);
    for crowd in crowds.iter() {
        if let Some(outgrown) = &crowd.outgrown {
            let size = outgrown.size().min(crowd.instances.size());
            encoder.copy_buffer_to_buffer(outgrown, 0, &crowd.instances, 0, size);
        }
    }
    let descriptor = ComputePassDescriptor {
        label: Some("crowds"),
        timestamp_writes: None,
    };
    let mut pass = encoder.begin_compute_pass(&descriptor);
    pass.set_pipeline(&pipelines.scatter);
    for (updates, count) in crowds.iter().filter_map(|crowd| crowd.scatter.as_ref()) {
        pass.set_bind_group(0, updates, &[]);
        pass.dispatch_workgroups(count.div_ceil(WORKGROUP_SIZE), 1, 1);
    }
    if let (Some(view), Some(globals)) =
        (view_uniforms.uniforms.binding(), globals.buffer.binding())
    {
        let entries = (
            view.clone(),
            view,
            globals,
            totals.counted.as_entire_binding(),
        );
        let for_views = gpu.bind(
            &gpu.layouts.cull_view,
            &BindGroupEntries::sequential(entries),
        );
        for (entity, view) in &views.0 {
            let stages = pipelines.cull[usize::from(view.is_shadow())];
            let ([Some(cull), Some(finish)], Ok(offsets)) = (
                stages.map(|id| cache.get_compute_pipeline(id)),
                offsets.get_many([*entity, view.camera]),
            ) else {
                continue;
            };
            pass.set_bind_group(0, &for_views, &offsets.map(|it| it.offset));
            for (crowd, lists) in crowds
                .iter()
                .filter_map(|it| Some((it, it.views.get(entity)?)))
            {
                pass.set_bind_group(1, &lists.for_culling, &[]);
                pass.set_pipeline(cull);
                pass.dispatch_workgroups(crowd.slots.div_ceil(WORKGROUP_SIZE), 1, 1);
                pass.set_pipeline(finish);
                pass.dispatch_workgroups(1, 1, 1);
            }
        }
    }
    drop(pass);
    totals.copy_out(encoder);
}
