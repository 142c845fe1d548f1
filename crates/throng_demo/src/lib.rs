//! The demo, on a desktop and in a browser. `throng_scenes` has the rules; this crate gives them looks and controls.

mod camera;
mod cast;
mod engine;
mod error;
#[cfg_attr(target_family = "wasm", path = "host_browser.rs")]
mod host;
mod hud;
mod light;
mod map;
mod online;
mod options;
mod play;
mod pointer;
#[cfg(target_family = "wasm")]
mod probe;
mod saving;
mod screenshot;
mod stage;

pub use error::DemoError;
pub use options::Options;

use bevy::prelude::*;
use bevy_egui::EguiPrimaryContextPass;
use bevy_throng::prelude::*;
use bevy_throng_debug::{DebugUiSystems, ThrongDebugPlugin};
use bevy_throng_render::CrowdRenderPlugin;
use throng_scenes::{Playback, ScenesPlugin};

/// The demo's work in `Update`, in order, after the poses.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum FrameSystems {
    Stage,
    Camera,
    Scenery,
}

/// The demo's work in egui's pass, in order, before the debug UI.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum UiSystems {
    Input,
    Play,
    Panels,
}

/// The demo, ready to run. A process can make only one.
pub fn app(options: &Options) -> Result<App, DemoError> {
    let scene = options.scene()?;
    options.check_files()?;
    let playback = options.replay.as_deref().map(Playback::read).transpose()?;
    let mut settings = ThrongSettings::seeded(playback.as_ref().map_or(scene.seed, Playback::seed));
    if options.screenshot.is_some() {
        settings.schedule = None;
    }
    let mut app = App::new();
    // The scene comes before the window, so that a bad map is reported without a display too.
    app.add_plugins(throng_scenes::task_pools(throng_scenes::every_core()));
    let throng = ThrongPlugins::new(settings);
    app.add_plugins(engine::assets())
        .add_plugins((throng, ScenesPlugin));
    match playback {
        Some(playback) => playback.begin(app.world_mut())?,
        None if options.connect.is_some() => {}
        None => options.begin(app.world_mut(), &scene)?,
    }
    if options.connect.is_none()
        && !app
            .world()
            .contains_resource::<throng_scenes::ActiveScene>()
    {
        return Err(DemoError::NoScene);
    }
    engine::open(&mut app, options)?;

    let frame = (
        PoseSystems,
        FrameSystems::Stage,
        FrameSystems::Camera,
        FrameSystems::Scenery,
    );
    let ui = (
        UiSystems::Input,
        UiSystems::Play,
        UiSystems::Panels,
        DebugUiSystems,
    );
    app.insert_resource(options.clone())
        .add_plugins((CrowdRenderPlugin, ThrongDebugPlugin))
        .configure_sets(Update, frame.chain())
        .configure_sets(EguiPrimaryContextPass, ui.chain())
        .add_plugins((
            host::plugin,
            online::plugin,
            stage::plugin,
            pointer::plugin,
            camera::plugin,
            light::plugin,
            map::plugin,
            cast::plugin,
            play::plugin,
            hud::plugin,
            saving::plugin,
            screenshot::plugin,
        ));
    Ok(app)
}

/// Runs the demo as its command line says, or in a browser its address.
pub fn run() -> AppExit {
    match host::options().and_then(|options| app(&options)) {
        Ok(mut app) => app.run(),
        Err(error) => error.report(),
    }
}
