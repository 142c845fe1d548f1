//! F5 saves and F9 loads.

use std::path::PathBuf;

use bevy::{
    input::{InputSystems, common_conditions::input_just_pressed},
    prelude::*,
};
use bevy_throng::prelude::*;

pub fn plugin(app: &mut App) {
    // Before `Update` works out poses, or loaded agents are drawn at the origin for a frame.
    app.add_systems(
        PreUpdate,
        (
            save.pipe(report).run_if(input_just_pressed(KeyCode::F5)),
            load.pipe(report).run_if(input_just_pressed(KeyCode::F9)),
        )
            .after(InputSystems),
    );
}

fn save_path() -> PathBuf {
    std::env::temp_dir().join("bevy_throng_guards.save")
}

fn save(world: &mut World) -> Result<&'static str> {
    Save::of_world(world)?.write(save_path())?;
    Ok("Saved")
}

fn load(world: &mut World) -> Result<&'static str> {
    Save::read(save_path())?.load_world(world)?;
    Ok("Loaded")
}

/// Bevy panics on a system's error, and a missing save is no reason to quit.
fn report(In(outcome): In<Result<&'static str>>) {
    match outcome {
        Ok(done) => info!("{done} {}", save_path().display()),
        Err(error) => warn!("{error}"),
    }
}
