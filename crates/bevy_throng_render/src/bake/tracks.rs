//! Samples every animation in use, as finely as the texture's limits allow.

use std::ops::Range;

use bevy::prelude::*;

use super::{
    choice::Choice,
    figure::Figure,
    frames::{Frame, Sampler},
    limits::{BakeError, BakeLimits},
    stride,
    texels::{AnimationTexture, Texel},
};
use crate::model::Animation;

/// As shares of the model's height. The first leaves room under a thousandth for the moments that
/// are not probed and for rounding; the others are for models that would not fit otherwise.
const TOLERANCES: [f32; 4] = [0.0007, 0.003, 0.012, 0.05];

/// Frames are numbered in an `f32` whose fraction blends them.
const MAX_FRAMES: u64 = 1 << 15;

/// One baked animation. Several clips may share it.
pub(crate) struct Track {
    pub(super) animation: Option<usize>,
    pub frames: Range<usize>,
    pub seconds: f32,
    /// Cells covered by one cycle, if it is used as a gait and seems to be one.
    pub(super) stride: Option<f32>,
}

pub(super) struct Tracks {
    pub tracks: Vec<Track>,
    pub frames: Vec<Frame>,
}

pub(super) struct TrackBaker<'a> {
    pub figure: &'a Figure<'a>,
    pub animations: &'a [Animation],
    pub choices: &'a [Choice],
    pub placement: Mat4,
    pub height: f32,
}

impl TrackBaker<'_> {
    pub fn bake(
        &self,
        limits: BakeLimits,
        warnings: &mut Vec<String>,
    ) -> Result<Tracks, BakeError> {
        let vertices = self.figure.vertices.len();
        let texels = AnimationTexture::capacity(limits.max_texture_side)
            .min(limits.max_bytes / size_of::<Texel>() as u64)
            .min(u64::from(u32::MAX / 2));
        let frames = (texels / vertices as u64).min(MAX_FRAMES) as usize;
        for (attempt, tolerance) in TOLERANCES.into_iter().enumerate() {
            let Some(tracks) = self.bake_within(tolerance, frames) else {
                continue;
            };
            if attempt > 0 {
                warnings.push(format!(
                    "only {frames} frames of its {vertices} vertices fit the animation texture, so \
                     they stray by up to {:.1}% of its height",
                    tolerance * 100.0
                ));
            }
            return Ok(tracks);
        }
        Err(BakeError::Oversized { vertices, frames })
    }

    fn bake_within(&self, tolerance: f32, most_frames: usize) -> Option<Tracks> {
        let mut baked = Tracks {
            tracks: Vec::new(),
            frames: Vec::new(),
        };
        for animation in self.choices.iter().map(|choice| choice.animation) {
            if baked
                .tracks
                .iter()
                .any(|track| track.animation == animation)
            {
                continue;
            }
            let sampler = Sampler {
                figure: self.figure,
                animation: animation.map(|index| &self.animations[index]),
                placement: self.placement,
                tolerance: tolerance * self.height,
            };
            let mut frames = sampler.frames(most_frames - baked.frames.len())?;
            let is_gait = self
                .choices
                .iter()
                .any(|it| it.animation == animation && it.is_gait);
            let stride = is_gait.then(|| {
                stride::remove_root_motion(&mut frames, self.height).or_else(|| {
                    stride::measure_from_feet(&frames, self.figure.body_vertices, self.height)
                })
            });
            let (start, end) = (frames.first()?.time, frames.last()?.time);
            // From here on, a frame's time is its share of the clip.
            for frame in &mut frames {
                frame.time = (frame.time - start) / (end - start).max(f32::MIN_POSITIVE);
            }
            baked.tracks.push(Track {
                animation,
                frames: baked.frames.len()..baked.frames.len() + frames.len(),
                seconds: end - start,
                stride: stride.flatten(),
            });
            baked.frames.append(&mut frames);
        }
        Some(baked)
    }
}
