use std::ops::Range;

use bevy::prelude::*;
use bevy_throng::action::Clip;

use super::{
    Miss,
    images::MipChain,
    mesh::CrowdMesh,
    simplify::MESH_LEVELS,
    speck::Speck,
    texels::{AnimationTexture, Texel},
};

/// A character as the GPU draws it: scaled, facing +Z, with its clips as frames of vertices.
pub struct BakedCharacter {
    /// The first is for [`Clip::IDLE`].
    pub(crate) clips: Vec<BakedClip>,
    /// For each frame, how far into its clip it lies, from 0 to 1.
    pub(crate) frame_phases: Vec<f32>,
    pub(crate) animation: AnimationTexture,
    pub(crate) mesh: CrowdMesh,
    /// For each part: colour, emission, and metalness with roughness.
    pub(crate) part_images: Vec<[Option<MipChain>; 3]>,
    pub(crate) speck: Speck,
    pub(super) transform: Transform,
    pub(super) warnings: Vec<String>,
    pub(crate) misses: Vec<Miss>,
}

/// What one clip of a [`BakedCharacter`] plays.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct BakedClip {
    /// The clip.
    pub clip: Clip,
    /// The model's animation that shows it, or `None` for the rest pose.
    pub animation: Option<String>,
    /// How long the animation lasts at its own rate.
    pub seconds: f32,
    /// Whether it repeats, or holds its last frame.
    pub looping: bool,
    /// The cells that one cycle covers, if its rate follows the agent's speed.
    pub stride: Option<f32>,
    pub(crate) frames: Range<usize>,
}

impl BakedCharacter {
    /// Every clip of the table.
    pub fn clips(&self) -> &[BakedClip] {
        &self.clips
    }

    /// What `clip` plays. One that is not in the table plays the idle clip.
    pub fn clip(&self, clip: Clip) -> &BakedClip {
        &self.clips[self.clip_index(clip).unwrap_or(0)]
    }

    /// From the file's space to the agent's. Give it to a skinned copy of the model to make that
    /// match the crowd.
    pub fn transform(&self) -> Transform {
        self.transform
    }

    /// How tall it stands, in cells.
    pub fn height(&self) -> f32 {
        self.speck.height
    }

    /// What was missing or had to give way. The plugin logs these with the file's name.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The triangles of the full, medium and coarse meshes.
    pub fn triangle_counts(&self) -> [usize; MESH_LEVELS] {
        std::array::from_fn(|level| self.mesh.triangles(level).count())
    }

    /// The width and height of the animation texture.
    pub fn texture_size(&self) -> UVec2 {
        self.animation.size
    }

    /// The memory that the animation texture takes.
    pub fn texture_bytes(&self) -> usize {
        self.animation.texels.len() * size_of::<Texel>()
    }

    /// The full mesh at `phase` of a clip, from 0 to 1, decoded and blended as the shader does it.
    pub fn triangles(&self, clip: Clip, phase: f32) -> Vec<[Vec3; 3]> {
        let (frame, blend) = self.frame_and_blend(self.clip(clip), phase);
        let position = |vertex| {
            let at = |frame| self.animation.position(frame, vertex);
            at(frame).lerp(at(frame + 1), blend)
        };
        self.mesh
            .triangles(0)
            .map(|corners| corners.map(position))
            .collect()
    }

    /// A frame's number, whose fraction blends toward the next.
    pub(crate) fn frame_at(&self, clip: &BakedClip, phase: f32) -> f32 {
        let (frame, blend) = self.frame_and_blend(clip, phase);
        frame as f32 + blend
    }

    fn frame_and_blend(&self, BakedClip { frames, .. }: &BakedClip, phase: f32) -> (usize, f32) {
        let inner = &self.frame_phases[frames.start + 1..frames.end - 1];
        let frame = frames.start + inner.partition_point(|&start| start <= phase);
        let (from, to) = (self.frame_phases[frame], self.frame_phases[frame + 1]);
        (
            frame,
            ((phase - from) / (to - from).max(1e-9)).clamp(0.0, 1.0),
        )
    }

    pub(crate) fn clip_index(&self, clip: Clip) -> Option<usize> {
        self.clips.iter().position(|baked| baked.clip == clip)
    }
}
