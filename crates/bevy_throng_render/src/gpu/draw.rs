//! The draw calls. Their instance counts come from the GPU, so their number is fixed.

use bevy::{
    ecs::system::{SystemParamItem, lifetimeless::SRes},
    pbr::{
        SetMeshViewBindGroup, SetMeshViewBindingArrayBindGroup, SetPrepassViewBindGroup,
        SetPrepassViewEmptyBindGroup,
    },
    prelude::*,
    render::{
        render_phase::{PhaseItem, RenderCommand, RenderCommandResult, TrackedRenderPass},
        render_resource::{IndexFormat, PipelineCache},
    },
};

use super::{
    lists::{SPECK_DRAW, ViewLists},
    pipelines::{RenderPipelines, Shape},
    tally::Tally,
    transfer::GpuCrowds,
    views::CrowdViews,
};
use crate::bake::MESH_LEVELS;

pub(super) type DrawColor = (
    SetMeshViewBindGroup<0>,
    SetMeshViewBindingArrayBindGroup<1>,
    DrawCrowds<true>,
);
pub(super) type DrawDepth = (
    SetPrepassViewBindGroup<0>,
    SetPrepassViewEmptyBindGroup<1>,
    DrawCrowds<false>,
);

pub(super) struct DrawCrowds<const COLOR: bool>;

impl<P: PhaseItem, const COLOR: bool> RenderCommand<P> for DrawCrowds<COLOR> {
    type Param = (
        SRes<GpuCrowds>,
        SRes<CrowdViews>,
        SRes<RenderPipelines>,
        SRes<PipelineCache>,
        SRes<Tally>,
    );
    type ViewQuery = Entity;
    type ItemQuery = ();

    fn render<'w>(
        _item: &P,
        view: Entity,
        _entity: Option<()>,
        (crowds, views, pipelines, cache, tally): SystemParamItem<'w, '_, Self::Param>,
        commands: &mut TrackedRenderPass<'w>,
    ) -> RenderCommandResult {
        let Some(pass) = views
            .0
            .get(&view)
            .and_then(|it| if COLOR { it.color } else { it.depth })
        else {
            return RenderCommandResult::Skip;
        };
        let cache = cache.into_inner();
        for crowd in crowds.into_inner().iter() {
            let (character, Some(lists)) = (&crowd.character, crowd.views.get(&view)) else {
                continue;
            };
            commands.set_bind_group(2, &lists.for_drawing, &[]);
            commands.set_vertex_buffer(0, character.vertices.slice(..));
            commands.set_index_buffer(character.indices.slice(..), IndexFormat::Uint32);
            for (index, part) in character.parts.iter().enumerate() {
                // Specks read no texture, and use whichever is bound last.
                commands.set_bind_group(3, &part.textures, &[]);
                let Some(pipeline) = pipelines.get(pass, part.shape, cache) else {
                    continue;
                };
                commands.set_render_pipeline(pipeline);
                for level in 0..MESH_LEVELS {
                    commands.set_vertex_buffer(1, lists.lists.slice(lists.mesh_list(level)));
                    commands
                        .draw_indexed_indirect(&lists.draws, ViewLists::mesh_draw(index, level));
                    tally.drew();
                }
            }
            if let Some(pipeline) = pipelines.get(pass, Shape::SPECK, cache) {
                commands.set_render_pipeline(pipeline);
                commands.draw_indirect(&lists.draws, SPECK_DRAW);
                tally.drew();
            }
        }
        RenderCommandResult::Success
    }
}
