//! The plugins.

pub mod prelude;

use crate::{pose::PosePlugin, tick::ThrongSettings, zone::Zone};
use bevy_app::{PluginGroupBuilder, prelude::*};
use throng_nav::Grid;

/// Everything that this crate has. Each plugin but [`CorePlugin`] can be disabled or replaced.
///
/// Add it after `DefaultPlugins` or `MinimalPlugins`.
#[derive(Default)]
pub struct ThrongPlugins(CorePlugin);

impl ThrongPlugins {
    /// With other settings than the default.
    pub fn new(settings: ThrongSettings) -> Self {
        Self(CorePlugin {
            settings,
            map: None,
        })
    }

    /// Also spawns a zone with this grid, for a game that has one map.
    pub fn with_map(mut self, grid: Grid) -> Self {
        self.0.map = Some(grid);
        self
    }
}

impl PluginGroup for ThrongPlugins {
    fn build(self) -> PluginGroupBuilder {
        let group = PluginGroupBuilder::start::<Self>()
            .add(self.0)
            .add(PosePlugin);
        #[cfg(feature = "asset")]
        let group = group.add(crate::zone::MapAssetPlugin::default());
        #[cfg(feature = "plan")]
        let group = group.add(crate::plan::PlanPlugin);
        #[cfg(feature = "place")]
        let group = group.add(crate::place::PlacePlugin);
        #[cfg(feature = "social")]
        let group = group.add(crate::social::SocialPlugin);
        #[cfg(feature = "mob")]
        let group = group.add(crate::mob::MobPlugin);
        #[cfg(feature = "job")]
        let group = group.add(crate::job::JobPlugin);
        #[cfg(feature = "save")]
        let group = group.add(crate::travel::TravelPlugin);
        group
    }
}

/// The tick, zones, agents, actions, movement and routes.
#[derive(Default)]
pub struct CorePlugin {
    settings: ThrongSettings,
    map: Option<Grid>,
}

impl Plugin for CorePlugin {
    fn build(&self, app: &mut App) {
        crate::tick::build(app, &self.settings);
        crate::diagnostics::build(app);
        crate::text::unknown::build(app);
        crate::state::build(app);
        crate::action::build(app, &self.settings);
        crate::zone::build(app);
        crate::route::build(app);
        crate::movement::build(app);
        crate::population::build(app);
        crate::spatial::build(app);
        #[cfg(feature = "save")]
        crate::save::build(app);

        if let Some(grid) = &self.map {
            app.world_mut().spawn(Zone::new(grid.clone()));
        }
    }
}
