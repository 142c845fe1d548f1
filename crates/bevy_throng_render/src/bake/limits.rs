//! What a character may take, and why one cannot be baked.

use thiserror::Error;

use crate::character::Fit;

/// An instance names its clip in one byte.
pub(super) const MAX_CLIPS: usize = 256;

/// How large a character's textures may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BakeLimits {
    /// The longest side of any texture. The plugin lowers it to the device's limit.
    pub max_texture_side: u32,
    /// The most memory that one character's animation texture may take.
    pub max_bytes: u64,
}

impl Default for BakeLimits {
    fn default() -> Self {
        Self {
            max_texture_side: 8192,
            max_bytes: 128 << 20,
        }
    }
}

/// Why a model that has loaded cannot be baked.
#[derive(Clone, Debug, Error, PartialEq)]
#[non_exhaustive]
pub enum BakeError {
    /// Even coarsely sampled, the clips do not fit the [`BakeLimits`].
    #[error(
        "it is too large: only {frames} frames of its {vertices} vertices fit the animation \
         texture; use a simpler mesh or fewer clips"
    )]
    Oversized {
        /// The model's vertices.
        vertices: usize,
        /// How many frames there is room for.
        frames: usize,
    },
    /// The table has more clips than an instance can name.
    #[error("its table has {0} clips, and the limit is {MAX_CLIPS}")]
    TooManyClips(usize),
    /// The model is a point, or its transforms overflow.
    #[error("its size is zero or not finite")]
    NoSize,
    /// The height of its [`Fit`] is not positive, or its turn is not finite.
    #[error("{0:?} with a turn of {1} gives it no size or direction")]
    BadFit(Fit, f32),
    /// One of the character's files was not among the models given.
    #[error("it needs {0}, which is not loaded")]
    NotLoaded(String),
    /// The model holds only clips, or every part of it is hidden.
    #[error("it has no part to draw")]
    NothingToDraw,
    /// A file of clips has none, or none for this rig.
    #[error("{0} has no animation that moves any of its joints")]
    ForeignClips(String),
    /// A prop hangs from a joint that the model lacks.
    #[error("it has no joint {joint:?} to hang a prop from; it has: {}", .joints.join(", "))]
    NoSuchJoint {
        /// The name that was asked for.
        joint: String,
        /// The names that there are.
        joints: Vec<String>,
    },
}
