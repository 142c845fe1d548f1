//! Bevy's own plugins, and what to say when the machine cannot run them.

use crate::{DemoError, Options};
use bevy::{
    asset::UnapprovedPathMode,
    log::{Level, LogPlugin},
    prelude::*,
    window::WindowResolution,
    winit::WinitPlugin,
};
use std::panic::{self, AssertUnwindSafe};

pub(crate) fn assets() -> AssetPlugin {
    AssetPlugin {
        // `--model` may name a file anywhere.
        unapproved_path_mode: UnapprovedPathMode::Allow,
        watch_for_changes_override: Some(false),
        ..default()
    }
}

/// Adds the window and the renderer.
pub(crate) fn open(app: &mut App, options: &Options) -> Result<(), DemoError> {
    let mut resolution = WindowResolution::from(options.size);
    if options.screenshot.is_some() {
        resolution.set_scale_factor_override(Some(1.0));
    }
    let window = Window {
        title: "bevy_throng".into(),
        resolution,
        canvas: Some("#world".into()),
        fit_canvas_to_parent: true,
        ..default()
    };
    let filter = "bevy_throng=warn,bevy_asset=off,wgpu_hal=off".into();
    let plugins = DefaultPlugins
        .set(WindowPlugin {
            primary_window: Some(window),
            ..default()
        })
        .set(WinitPlugin {
            run_on_any_thread: true,
        })
        .set(LogPlugin {
            level: Level::ERROR,
            filter,
            ..default()
        })
        .disable::<TaskPoolPlugin>()
        .disable::<AssetPlugin>();

    // Bevy reports a missing display or adapter only by panicking while its plugins are added.
    let usual_hook = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if diagnose(info.payload_as_str().unwrap_or_default()).is_none() {
            usual_hook(info);
        }
    }));
    panic::catch_unwind(AssertUnwindSafe(|| _ = app.add_plugins(plugins))).map_err(|payload| {
        match payload
            .downcast_ref::<String>()
            .and_then(|message| diagnose(message))
        {
            Some(error) => error(options.scene_name().into()),
            None => panic::resume_unwind(payload),
        }
    })
}

fn diagnose(panic_message: &str) -> Option<fn(String) -> DemoError> {
    if panic_message.starts_with("Failed to build event loop") {
        Some(DemoError::NoDisplay)
    } else if panic_message.starts_with("Unable to find a GPU") {
        Some(DemoError::NoAdapter)
    } else {
        None
    }
}
