//! The draw calls: one for each part and level of detail, however many agents there are.

use bevy::{
    ecs::system::{SystemParamItem, lifetimeless::SRes},
    pbr::{
        SetMeshViewBindGroup, SetMeshViewBindingArrayBindGroup, SetPrepassViewBindGroup,
        SetPrepassViewEmptyBindGroup,
    },
    prelude::*,
    render::{
        render_phase::{PhaseItem, RenderCommand, RenderCommandResult, TrackedRenderPass},
        render_resource::{BindGroup, IndexFormat, PipelineCache},
    },
};

use super::{
    character::GpuCharacter,
    lists::{SPECK_DRAW, ViewLists},
    pipelines::{Pass, RenderPipelines, Shape},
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
        let (cache, crowds, pipelines) = (
            cache.into_inner(),
            crowds.into_inner(),
            pipelines.into_inner(),
        );
        let mut painter = Painter {
            commands,
            pass,
            pipelines,
            cache,
        };
        for (crowd, lists) in crowds
            .iter()
            .filter_map(|it| Some((it, it.views.get(&view)?)))
        {
            painter.paint(&crowd.character, &lists.for_drawing, |commands, mesh| {
                match mesh {
                    Some((part, level)) => {
                        commands.set_vertex_buffer(0, lists.lists.slice(lists.mesh_list(level)));
                        commands
                            .draw_indexed_indirect(&lists.draws, ViewLists::mesh_draw(part, level));
                    }
                    None => commands.draw_indirect(&lists.draws, SPECK_DRAW),
                }
                tally.drew();
            });
        }
        for (character, binding, sighted) in crowds.simple.seen_from(view) {
            painter.paint(character, binding, |commands, mesh| {
                if let Some((agents, count)) =
                    sighted.list(mesh.map_or(MESH_LEVELS, |(_, level)| level))
                {
                    commands.set_vertex_buffer(0, agents);
                    match mesh.map(|(part, level)| {
                        character.baked.mesh.parts[part].indices[level].clone()
                    }) {
                        Some(indices) => commands.draw_indexed(indices, 0, 0..count),
                        None => commands.draw(0..3, 0..count),
                    }
                    tally.drew();
                }
            });
        }
        RenderCommandResult::Success
    }
}

struct Painter<'a, 'w> {
    commands: &'a mut TrackedRenderPass<'w>,
    pass: Pass,
    pipelines: &'w RenderPipelines,
    cache: &'w PipelineCache,
}

impl<'w> Painter<'_, 'w> {
    /// Sets up each part and level of detail for `draw`, and then the specks, which are `None`.
    fn paint(
        &mut self,
        character: &'w GpuCharacter,
        crowd: &'w BindGroup,
        draw: impl Fn(&mut TrackedRenderPass<'w>, Option<(usize, usize)>),
    ) {
        let Self {
            commands,
            pass,
            pipelines,
            cache,
        } = self;
        commands.set_bind_group(2, crowd, &[]);
        commands.set_vertex_buffer(1, character.vertices.slice(..));
        commands.set_index_buffer(character.indices.slice(..), IndexFormat::Uint32);
        for (index, part) in character.parts.iter().enumerate() {
            // Specks read no texture, and use whichever is bound last.
            commands.set_bind_group(3, &part.textures, &[]);
            if let Some(pipeline) = pipelines.get(*pass, part.shape, cache) {
                commands.set_render_pipeline(pipeline);
                (0..MESH_LEVELS).for_each(|level| draw(commands, Some((index, level))));
            }
        }
        if let Some(pipeline) = pipelines.get(*pass, Shape::SPECK, cache) {
            commands.set_render_pipeline(pipeline);
            draw(commands, None);
        }
    }
}
