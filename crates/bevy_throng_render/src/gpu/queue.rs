//! Finds the views that see crowds, and puts one item into each of their opaque phases.

use bevy::{
    camera::visibility::RenderLayers,
    core_pipeline::{
        core_3d::{Opaque3d, Opaque3dBatchSetKey, Opaque3dBinKey},
        prepass::{Opaque3dPrepass, OpaqueNoLightmap3dBatchSetKey, OpaqueNoLightmap3dBinKey},
    },
    ecs::system::SystemParam,
    pbr::{
        LightKeyCache, MeshPipelineKey, Shadow, ShadowBatchSetKey, ShadowBinKey, ViewKeyCache,
        ViewKeyPrepassCache, ViewLightEntities,
    },
    prelude::*,
    render::{
        camera::ExtractedCamera, render_phase::*, render_resource::CachedRenderPipelineId,
        sync_world::MainEntity, view::ExtractedView,
    },
};

use super::{
    draw::{DrawColor, DrawDepth},
    pipelines::{Pass, PipelineBuilder},
    tally::Tally,
    transfer::{Extracted, GpuCrowds},
    views::{CrowdView, CrowdViews},
};

/// The entity that stands for all crowds in Bevy's phases, which are keyed by entity.
#[derive(Resource)]
pub(super) struct PhaseEntity(pub MainEntity);

#[derive(SystemParam)]
pub(super) struct Phase<'w, P: BinnedPhaseItem> {
    views: ResMut<'w, ViewBinnedRenderPhases<P>>,
    draw_functions: Res<'w, DrawFunctions<P>>,
    entity: Res<'w, PhaseEntity>,
}

impl<P: BinnedPhaseItem> Phase<'_, P> {
    /// Phases are retained, so last frame's item is taken out first. Returns `pass` if it is queued.
    fn queue<Draw: 'static>(
        &mut self,
        view: &ExtractedView,
        pass: Option<Pass>,
        keys: fn(DrawFunctionId) -> (P::BatchSetKey, P::BinKey),
    ) -> Option<Pass> {
        let phase = self.views.get_mut(&view.retained_view_entity)?;
        phase.remove(self.entity.0);
        let pass = pass?;
        let (batch_set, bin) = keys(self.draw_functions.read().id::<Draw>());
        let entities = (Entity::PLACEHOLDER, self.entity.0);
        phase.add(
            batch_set,
            bin,
            entities,
            default(),
            BinnedRenderPhaseType::NonMesh,
        );
        Some(pass)
    }
}

pub(super) fn queue_crowds(
    mut crowd_views: ResMut<CrowdViews>,
    (mut opaque, mut prepass, mut shadow): (Phase<Opaque3d>, Phase<Opaque3dPrepass>, Phase<Shadow>),
    (color_keys, prepass_keys): (Res<ViewKeyCache>, Res<ViewKeyPrepassCache>),
    shadow_keys: Res<LightKeyCache>,
    views: Query<(Entity, &ExtractedView, Option<&RenderLayers>)>,
    cameras: Query<(Entity, &ExtractedCamera, &ViewLightEntities)>,
    extracted: Res<Extracted>,
) {
    let settings = &extracted.settings;
    crowd_views.0.clear();
    // A sun has cascades for each camera. A lamp has one map, which follows the first camera.
    let camera_of_light = |light: Entity| {
        let rank = |(_, camera, lights): &(_, &ExtractedCamera, &ViewLightEntities)| {
            (!lights.lights.contains(&light), camera.order)
        };
        cameras.iter().min_by_key(rank).map(|(camera, ..)| camera)
    };
    for (entity, view, layers) in &views {
        let id = &view.retained_view_entity;
        let sees = layers.unwrap_or_default().intersects(&settings.layers);
        let color = color_keys
            .get(id)
            .copied()
            .map(Pass::Color)
            .filter(|_| sees);
        let color = opaque.queue::<DrawColor>(view, color, color_item);
        // Bevy notes a mirror only in the main pass's key.
        let mut mirror = MeshPipelineKey::NONE;
        mirror.set(MeshPipelineKey::INVERT_CULLING, view.invert_culling);
        let depth = prepass_keys
            .get(id)
            .map(|&key| Pass::Prepass(key | mirror))
            .filter(|_| sees);
        let depth = prepass.queue::<DrawDepth>(view, depth, prepass_item);
        let cast = shadow_keys.get(id).copied().map(Pass::Shadow);
        let cast = cast.filter(|_| sees && settings.cast_shadows);
        let cast = shadow.queue::<DrawDepth>(view, cast, shadow_item);
        let camera = match (color, cast) {
            (Some(_), _) => Some(entity),
            (None, Some(_)) => camera_of_light(entity),
            (None, None) => None,
        };
        if let Some(camera) = camera {
            crowd_views.0.insert(
                entity,
                CrowdView {
                    camera,
                    color,
                    depth: depth.or(cast),
                },
            );
        }
    }
}

/// Also for characters that no agent has yet, so that the first one appears without a delay.
pub(super) fn request_pipelines(
    mut builder: PipelineBuilder,
    views: Res<CrowdViews>,
    crowds: Res<GpuCrowds>,
    tally: Res<Tally>,
) -> Result {
    for pass in views
        .0
        .values()
        .flat_map(|view| [view.color, view.depth])
        .flatten()
    {
        for shape in crowds.characters().flat_map(|character| character.shapes()) {
            if pass.draws(shape) && !builder.request(pass, shape)? {
                tally.lacked_pipeline();
            }
        }
    }
    Ok(())
}

// The draw command sets its own pipelines and buffers, so the keys only need to name it.
const NO_PIPELINE: CachedRenderPipelineId = CachedRenderPipelineId::INVALID;

fn color_item(draw_function: DrawFunctionId) -> (Opaque3dBatchSetKey, Opaque3dBinKey) {
    let batch_set = Opaque3dBatchSetKey {
        pipeline: NO_PIPELINE,
        draw_function,
        material_bind_group_index: None,
        slabs: default(),
        lightmap_slab: None,
    };
    (
        batch_set,
        Opaque3dBinKey {
            asset_id: AssetId::<Mesh>::invalid().untyped(),
        },
    )
}

fn prepass_item(
    draw_function: DrawFunctionId,
) -> (OpaqueNoLightmap3dBatchSetKey, OpaqueNoLightmap3dBinKey) {
    let batch_set = OpaqueNoLightmap3dBatchSetKey {
        pipeline: NO_PIPELINE,
        draw_function,
        material_bind_group_index: None,
        slabs: default(),
    };
    (
        batch_set,
        OpaqueNoLightmap3dBinKey {
            asset_id: AssetId::<Mesh>::invalid().untyped(),
        },
    )
}

fn shadow_item(draw_function: DrawFunctionId) -> (ShadowBatchSetKey, ShadowBinKey) {
    let batch_set = ShadowBatchSetKey {
        pipeline: NO_PIPELINE,
        draw_function,
        material_bind_group_index: None,
        slabs: default(),
    };
    (
        batch_set,
        ShadowBinKey {
            asset_id: AssetId::<Mesh>::invalid().untyped(),
        },
    )
}
