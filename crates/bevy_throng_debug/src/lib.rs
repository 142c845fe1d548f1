//! A profiler, an inspector and overlays for [`bevy_throng`], toggled by F3.
//!
//! ```no_run
//! # use bevy::prelude::*;
//! # use bevy_throng::prelude::*;
//! # use bevy_throng_debug::ThrongDebugPlugin;
//! App::new()
//!     .add_plugins((DefaultPlugins, ThrongPlugins::default(), ThrongDebugPlugin))
//!     .run();
//! ```
//!
//! It changes the model only when the user goes back in time or edits a domain, so the state hash is the same
//! with it open and closed. [`DebugUi`]
//! holds all that the user can switch. [`ZoneViews`] and [`AgentPicker`], which relate the screen to
//! cells and agents, serve a game's own tools too.

mod board;
mod breakpoints;
mod domain;
mod follow;
mod inspector;
mod list;
mod overlay;
mod panel;
mod past;
mod picking;
mod profiler;
mod state;
mod sweep;
mod time;
mod trouble;
mod view;
mod widgets;

pub use inspector::InspectorAppExt;
pub use overlay::Overlay;
pub use picking::AgentPicker;
pub use state::{DebugUi, Tab};
pub use view::{DebugCamera, ZoneView, ZoneViews};

use bevy::prelude::*;
use bevy_egui::{EguiPlugin, EguiPrimaryContextPass};

/// The debug UI. Add it after `ThrongPlugins`, and after the game's `EguiPlugin` if it has one.
#[derive(Default)]
pub struct ThrongDebugPlugin;

/// Draws the debug UI, in `EguiPrimaryContextPass`. It runs only while the UI is open.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DebugUiSystems;

impl Plugin for ThrongDebugPlugin {
    fn build(&self, app: &mut App) {
        if !app.is_plugin_added::<EguiPlugin>() {
            app.add_plugins(EguiPlugin::default());
        }
        let draw = (picking::select_clicked, panel::show, overlay::draw).chain();
        app.configure_sets(
            EguiPrimaryContextPass,
            DebugUiSystems.run_if(state::is_open),
        )
        .add_systems(EguiPrimaryContextPass, draw.in_set(DebugUiSystems))
        .add_plugins((
            state::plugin,
            follow::plugin,
            overlay::plugin,
            profiler::plugin,
            time::plugin,
            breakpoints::plugin,
            domain::plugin,
            past::plugin,
        ));
    }
}
