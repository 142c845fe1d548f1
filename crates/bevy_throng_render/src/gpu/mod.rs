//! The render world's side.
//!
//! ```text
//! extract → upload changes → queue views → compute: scatter, cull → shadows, prepass, colour
//! ```

mod character;
mod compute;
mod crowd;
mod draw;
mod layouts;
mod lists;
mod pipelines;
mod queue;
mod report;
mod simple;
mod tally;
mod transfer;
mod uniform;
mod uploader;
mod views;

use bevy::{
    asset::embedded_asset,
    core_pipeline::{core_3d::Opaque3d, prepass::Opaque3dPrepass, schedule::camera_driver},
    pbr::Shadow,
    prelude::*,
    render::{
        GpuResourceAppExt, Render, RenderApp, RenderSystems,
        render_phase::AddRenderCommand,
        render_resource::DownlevelFlags,
        renderer::{RenderAdapter, RenderDevice, RenderGraph, RenderGraphSystems},
    },
    shader::load_shader_library,
};

use draw::{DrawColor, DrawDepth};
use layouts::Layouts;

use crate::stats::SharedReport;

/// Runs in `Plugin::finish`, when the adapter is known. Does nothing in an app with no renderer.
pub(crate) fn install(app: &mut App) {
    let world = app.world();
    let (Some(adapter), Some(device)) =
        (world.get_resource::<RenderAdapter>(), world.get_resource())
    else {
        return;
    };
    let report = world.resource::<SharedReport>().clone();
    let lack = shortcoming(adapter, device, &Layouts::default());
    if let Some(lack) = &lack {
        info!(
            "crowds are culled on the CPU: {} {lack}",
            adapter.get_info().name
        );
        report.lock().stats.culls_on_cpu = true;
    }
    load_shader_library!(app, "types.wgsl");
    load_shader_library!(app, "vertex.wgsl");
    embedded_asset!(app, "cull.wgsl");
    embedded_asset!(app, "color.wgsl");
    embedded_asset!(app, "depth.wgsl");

    let phase_entity = queue::PhaseEntity(app.world_mut().spawn(Name::new("Crowds")).id().into());
    let Some(render_app) = app.get_sub_app_mut(RenderApp) else {
        return;
    };
    let queue_views = (queue::queue_crowds, queue::request_pipelines).chain();
    render_app
        .insert_resource(phase_entity)
        .insert_resource(report)
        .insert_resource(if lack.is_some() {
            Layouts::simple()
        } else {
            Layouts::default()
        })
        .init_resource::<transfer::Extracted>()
        .init_resource::<views::CrowdViews>()
        .init_resource::<tally::Tally>()
        .init_gpu_resource::<transfer::GpuCrowds>()
        .init_gpu_resource::<pipelines::RenderPipelines>()
        .add_render_command::<Opaque3d, DrawColor>()
        .add_render_command::<Opaque3dPrepass, DrawDepth>()
        .add_render_command::<Shadow, DrawDepth>()
        .add_systems(ExtractSchedule, transfer::extract)
        .add_systems(
            Render,
            (
                queue_views.in_set(RenderSystems::Queue),
                report::report_frame.in_set(RenderSystems::Cleanup),
            ),
        );
    if lack.is_some() {
        render_app.add_systems(
            Render,
            (
                simple::take_changes.in_set(RenderSystems::PrepareAssets),
                simple::cull.in_set(RenderSystems::PrepareBindGroups),
            ),
        );
        return;
    }
    render_app
        .init_gpu_resource::<compute::ComputePipelines>()
        .init_gpu_resource::<tally::Totals>()
        .add_systems(
            Render,
            (
                transfer::upload_changes.in_set(RenderSystems::PrepareAssets),
                transfer::prepare_view_lists.in_set(RenderSystems::PrepareBindGroups),
            ),
        )
        .add_systems(
            RenderGraph,
            compute::update_and_cull
                .in_set(RenderGraphSystems::Render)
                .before(camera_driver),
        );
}

/// Why a device cannot cull crowds. A game's `WgpuSettings` may hold it under its adapter's limits.
fn shortcoming(
    adapter: &RenderAdapter,
    device: &RenderDevice,
    layouts: &Layouts,
) -> Option<String> {
    let needed = DownlevelFlags::COMPUTE_SHADERS
        | DownlevelFlags::INDIRECT_EXECUTION
        | DownlevelFlags::VERTEX_STORAGE;
    let missing = needed - adapter.get_downlevel_capabilities().flags;
    if !missing.is_empty() {
        return Some(format!("lacks {missing:?}"));
    }
    let (allowed, needed) = (
        device.limits().max_storage_buffers_per_shader_stage,
        layouts.storage_buffers(),
    );
    ((allowed as usize) < needed).then(|| {
        format!("allows {allowed} storage buffers in a shader stage, and they need {needed}")
    })
}
