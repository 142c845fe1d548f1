//! The views that see crowds.

use bevy::{ecs::entity::EntityHashMap, prelude::*};

use super::pipelines::Pass;

/// This frame's cameras and shadow maps.
#[derive(Resource, Default)]
pub(super) struct CrowdViews(pub EntityHashMap<CrowdView>);

pub(super) struct CrowdView {
    /// The view that decides the level of detail.
    pub camera: Entity,
    pub color: Option<Pass>,
    pub depth: Option<Pass>,
}

impl CrowdView {
    pub fn is_shadow(&self) -> bool {
        matches!(self.depth, Some(Pass::Shadow(_)))
    }
}
