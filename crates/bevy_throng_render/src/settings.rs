use bevy::{camera::visibility::RenderLayers, prelude::*};

use crate::bake::BakeLimits;

/// Settings for every crowd. They can be changed at any time.
#[derive(Resource, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CrowdSettings {
    /// How large an agent must be on screen for each level of detail.
    pub detail: DetailThresholds,
    /// How long one clip takes to fade into the next, in seconds.
    pub cross_fade: f32,
    /// Whether agents cast shadows. They always receive them.
    pub cast_shadows: bool,
    /// The cameras and lights that see crowds.
    pub layers: RenderLayers,
    /// Whether each zone's [`PoseFocus`](bevy_throng::pose::PoseFocus) follows the 3D cameras, so that
    /// agents out of sight cost little. Turn it off to set the focus yourself.
    pub set_pose_focus: bool,
    /// Applies to characters that are baked from now on.
    pub bake_limits: BakeLimits,
}

impl Default for CrowdSettings {
    fn default() -> Self {
        Self {
            detail: DetailThresholds {
                full: 64.0,
                medium: 24.0,
                coarse: 6.0,
            },
            cross_fade: 0.18,
            cast_shadows: true,
            layers: RenderLayers::default(),
            set_pose_focus: true,
            bake_limits: BakeLimits::default(),
        }
    }
}

/// The least size on screen, in pixels, at which each mesh is used. An agent that is smaller than
/// all three is a speck: one triangle of its average colour, which casts no shadow.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct DetailThresholds {
    /// The model as it is.
    pub full: f32,
    /// A third of its triangles, and at most 800.
    pub medium: f32,
    /// A twelfth of its triangles, and at most 120.
    pub coarse: f32,
}
