//! The core as one plugin.

pub mod prelude;

use crate::{tick::ThrongSettings, zone::Zone};
use bevy_app::prelude::*;
use throng_nav::Grid;

/// The tick, zones, agents, actions, movement and routes.
#[derive(Default)]
pub struct CorePlugin {
    settings: ThrongSettings,
    map: Option<Grid>,
}

impl CorePlugin {
    /// With other settings than the default.
    pub fn new(settings: ThrongSettings) -> Self {
        Self {
            settings,
            map: None,
        }
    }

    /// Also spawns a zone with this grid.
    pub fn with_map(self, grid: Grid) -> Self {
        Self {
            map: Some(grid),
            ..self
        }
    }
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
        crate::life::build(app);
        #[cfg(feature = "save")]
        crate::save::build(app);

        if let Some(grid) = &self.map {
            app.world_mut().spawn(Zone::new(grid.clone()));
        }
    }
}
