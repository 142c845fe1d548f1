//! The render pipelines: one for each kind of surface in each kind of pass.

use std::mem::offset_of;

use bevy::{
    asset::load_embedded_asset,
    core_pipeline::{core_3d::CORE_3D_DEPTH_FORMAT, prepass::prepass_target_descriptors},
    ecs::system::SystemParam,
    mesh::{MeshVertexBufferLayout, MeshVertexBufferLayouts, VertexBufferLayout},
    pbr::{MeshPipeline, MeshPipelineKey, PrepassPipeline},
    platform::collections::HashMap,
    prelude::*,
    render::render_resource::*,
    shader::ShaderDefVal,
};

use super::{layouts::Layouts, simple};
use crate::{
    bake::MeshVertex,
    model::{Alpha, Surface},
};

/// What a pipeline needs to know of what it draws.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Shape {
    speck: bool,
    /// Colour, emission, and metalness with roughness.
    textures: [bool; 3],
    double_sided: bool,
    unlit: bool,
    alpha: Alpha,
}

impl Shape {
    pub const SPECK: Self = Self {
        speck: true,
        textures: [false; 3],
        double_sided: true,
        unlit: false,
        alpha: Alpha::Opaque,
    };

    pub fn of(surface: &Surface) -> Self {
        let textures = [
            &surface.color,
            &surface.emissive,
            &surface.metallic_roughness,
        ];
        Self {
            speck: false,
            textures: textures.map(Option::is_some),
            double_sided: surface.double_sided,
            unlit: surface.unlit,
            alpha: surface.alpha,
        }
    }

    fn shader_defs(self) -> impl Iterator<Item = ShaderDefVal> {
        defined([
            ("SPECK", self.speck),
            ("COLOR_TEXTURE", self.textures[0]),
            ("EMISSIVE_TEXTURE", self.textures[1]),
            ("METALLIC_ROUGHNESS_TEXTURE", self.textures[2]),
            ("UNLIT", self.unlit),
            ("MASKED", self.alpha != Alpha::Opaque),
            ("DITHERED", self.alpha == Alpha::Dithered),
        ])
    }
}

fn defined<const N: usize>(flags: [(&str, bool); N]) -> impl Iterator<Item = ShaderDefVal> {
    flags
        .into_iter()
        .filter(|(_, set)| *set)
        .map(|(name, _)| name.into())
}

/// A pass over a view, with the key that Bevy has made for that view.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Pass {
    Color(MeshPipelineKey),
    Prepass(MeshPipelineKey),
    Shadow(MeshPipelineKey),
}

impl Pass {
    pub fn draws(self, shape: Shape) -> bool {
        !(shape.speck && matches!(self, Self::Shadow(_)))
    }
}

#[derive(Resource, Default)]
pub(super) struct RenderPipelines(HashMap<(Pass, Shape), CachedRenderPipelineId>);

impl RenderPipelines {
    pub fn get<'a>(
        &self,
        pass: Pass,
        shape: Shape,
        cache: &'a PipelineCache,
    ) -> Option<&'a RenderPipeline> {
        cache.get_render_pipeline(*self.0.get(&(pass, shape))?)
    }
}

#[derive(SystemParam)]
pub(super) struct PipelineBuilder<'w> {
    pipelines: ResMut<'w, RenderPipelines>,
    cache: Res<'w, PipelineCache>,
    layouts: Res<'w, Layouts>,
    mesh_pipeline: Res<'w, MeshPipeline>,
    prepass_pipeline: Res<'w, PrepassPipeline>,
    server: Res<'w, AssetServer>,
}

impl PipelineBuilder<'_> {
    /// Has a pipeline compiled, unless it was asked for before. Returns whether it is ready.
    pub fn request(&mut self, pass: Pass, shape: Shape) -> Result<bool> {
        if !self.pipelines.0.contains_key(&(pass, shape)) {
            let id = self
                .cache
                .queue_render_pipeline(self.describe(pass, shape)?);
            self.pipelines.0.insert((pass, shape), id);
        }
        Ok(self.pipelines.get(pass, shape, &self.cache).is_some())
    }

    fn describe(&self, pass: Pass, shape: Shape) -> Result<RenderPipelineDescriptor> {
        let mut descriptor = match pass {
            Pass::Color(key) => self.color_pass(key)?,
            Pass::Prepass(key) | Pass::Shadow(key) => self.depth_pass(key, shape),
        };
        // Groups 0 and 1 are the view's.
        descriptor.layout.truncate(2);
        descriptor.layout.extend([
            self.layouts.draw_crowd.clone(),
            self.layouts.surface.clone(),
        ]);
        descriptor.primitive.cull_mode = (!shape.double_sided).then_some(Face::Back);
        // Bevy swaps the culled face. Swapping the winding instead also keeps the normals right, which
        // follow the fragment shader's idea of the front.
        let (Pass::Color(key) | Pass::Prepass(key) | Pass::Shadow(key)) = pass;
        if key.contains(MeshPipelineKey::INVERT_CULLING) {
            descriptor.primitive.front_face = FrontFace::Cw;
        }
        let agents = match self.layouts.is_simple {
            true => Some(simple::agents_layout()),
            false => (!shape.speck).then(slots_layout),
        };
        descriptor.vertex.buffers = agents
            .into_iter()
            .chain((!shape.speck).then(mesh_layout))
            .collect();
        descriptor
            .vertex
            .shader_defs
            .extend(defined([("SIMPLE", self.layouts.is_simple)]));
        descriptor.vertex.shader_defs.extend(shape.shader_defs());
        if let Some(fragment) = &mut descriptor.fragment {
            fragment.shader = descriptor.vertex.shader.clone();
            fragment
                .shader_defs
                .clone_from(&descriptor.vertex.shader_defs);
        }
        Ok(descriptor)
    }

    /// Starts from the pipeline of a mesh with no attributes, which has every definition that
    /// Bevy's lighting needs for this view.
    fn color_pass(&self, key: MeshPipelineKey) -> Result<RenderPipelineDescriptor> {
        let no_attributes = MeshVertexBufferLayout::new(Vec::new(), default());
        let layout = MeshVertexBufferLayouts::default().insert(no_attributes);
        let triangles = MeshPipelineKey::from_primitive_topology_and_strip_index(
            PrimitiveTopology::TriangleList,
            None,
        );
        let mut descriptor = self.mesh_pipeline.specialize(key | triangles, &layout)?;
        descriptor.label = Some("crowd color".into());
        descriptor.vertex.shader = load_embedded_asset!(&*self.server, "color.wgsl");
        // Bevy's lighting imports its material's bindings, though a crowd uses none of them.
        descriptor
            .vertex
            .shader_defs
            .push(ShaderDefVal::UInt("MATERIAL_BIND_GROUP".into(), 3));
        Ok(descriptor)
    }

    fn depth_pass(&self, key: MeshPipelineKey, shape: Shape) -> RenderPipelineDescriptor {
        let bevy = &self.prepass_pipeline;
        let normals = key.contains(MeshPipelineKey::NORMAL_PREPASS);
        let motion = key.contains(MeshPipelineKey::MOTION_VECTOR_PREPASS);
        let unclipped = key.contains(MeshPipelineKey::UNCLIPPED_DEPTH_ORTHO);
        let has_targets = normals || motion;
        let view_layout = if motion {
            &bevy.view_layout_motion_vectors
        } else {
            &bevy.view_layout_no_motion_vectors
        };
        let shader_defs = defined([
            ("NORMAL_PREPASS", normals),
            ("MOTION_VECTOR_PREPASS", motion),
            ("PREPASS_TARGETS", has_targets),
            (
                "CLAMP_DEPTH",
                unclipped && !bevy.depth_clip_control_supported,
            ),
        ]);
        let mut targets = prepass_target_descriptors(normals, motion, false);
        targets.retain(|_| has_targets);
        RenderPipelineDescriptor {
            label: Some("crowd depth".into()),
            layout: vec![view_layout.clone(), bevy.empty_layout.clone()],
            vertex: VertexState {
                shader: load_embedded_asset!(&*self.server, "depth.wgsl"),
                shader_defs: shader_defs.collect(),
                ..default()
            },
            fragment: (has_targets || shape.alpha != Alpha::Opaque).then(|| FragmentState {
                targets,
                ..default()
            }),
            primitive: PrimitiveState {
                unclipped_depth: unclipped && bevy.depth_clip_control_supported,
                ..default()
            },
            depth_stencil: Some(DepthStencilState {
                format: CORE_3D_DEPTH_FORMAT,
                depth_write_enabled: Some(true),
                depth_compare: Some(CompareFunction::GreaterEqual),
                stencil: default(),
                bias: default(),
            }),
            multisample: MultisampleState {
                count: key.msaa_samples(),
                ..default()
            },
            ..default()
        }
    }
}

pub(super) fn attribute(
    shader_location: u32,
    format: VertexFormat,
    offset: usize,
) -> VertexAttribute {
    VertexAttribute {
        format,
        offset: offset as u64,
        shader_location,
    }
}

fn mesh_layout() -> VertexBufferLayout {
    VertexBufferLayout {
        array_stride: size_of::<MeshVertex>() as u64,
        step_mode: VertexStepMode::Vertex,
        attributes: vec![
            attribute(
                0,
                VertexFormat::Uint32,
                offset_of!(MeshVertex, animated_vertex),
            ),
            attribute(1, VertexFormat::Float32x2, offset_of!(MeshVertex, uv)),
            attribute(2, VertexFormat::Unorm16x4, offset_of!(MeshVertex, color)),
            attribute(3, VertexFormat::Float32x3, offset_of!(MeshVertex, emissive)),
            attribute(4, VertexFormat::Unorm16x4, offset_of!(MeshVertex, finish)),
        ],
    }
}

/// A list of slots that steps once for each agent.
fn slots_layout() -> VertexBufferLayout {
    VertexBufferLayout {
        array_stride: size_of::<u32>() as u64,
        step_mode: VertexStepMode::Instance,
        attributes: vec![attribute(5, VertexFormat::Uint32, 0)],
    }
}
