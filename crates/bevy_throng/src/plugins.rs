//! The plugin group.

use crate::{CorePlugin, ThrongSettings, nav::Grid, pose::PosePlugin};
use bevy_app::{PluginGroupBuilder, prelude::*};

/// Everything that this crate has. Each plugin but [`CorePlugin`] can be disabled or replaced.
///
/// Add it after `DefaultPlugins` or `MinimalPlugins`.
#[derive(Default)]
pub struct ThrongPlugins(CorePlugin);

impl ThrongPlugins {
    /// With other settings than the default.
    pub fn new(settings: ThrongSettings) -> Self {
        Self(CorePlugin::new(settings))
    }

    /// Also spawns a zone with this grid, for a game that has one map.
    pub fn with_map(self, grid: Grid) -> Self {
        Self(self.0.with_map(grid))
    }
}

impl PluginGroup for ThrongPlugins {
    fn build(self) -> PluginGroupBuilder {
        let group = PluginGroupBuilder::start::<Self>()
            .add(self.0)
            .add(PosePlugin);
        #[cfg(feature = "asset")]
        let group = group.add(crate::zone::MapAssetPlugin::default());
        #[cfg(feature = "combat")]
        let group = group
            .add(crate::sense::SensePlugin)
            .add(crate::combat::CombatPlugin);
        #[cfg(feature = "plan")]
        let group = group.add(crate::plan::PlanPlugin);
        #[cfg(feature = "place")]
        let group = group.add(crate::place::PlacePlugin);
        #[cfg(feature = "social")]
        let group = group.add(crate::social::SocialPlugin);
        #[cfg(feature = "mob")]
        let group = group.add(crate::mob::MobPlugin);
        #[cfg(feature = "unit")]
        let group = group.add(crate::unit::UnitPlugin);
        #[cfg(feature = "job")]
        let group = group.add(crate::job::JobPlugin);
        #[cfg(feature = "save")]
        let group = group.add(crate::travel::TravelPlugin);
        group
    }
}
