//! A whole small game: guards patrol a Tiled map, listen for a thief and chase him.
//!
//! Click or hold the arrow keys to sneak, and hold Shift to run. F5 saves and F9 loads.

mod guard;
mod level;
mod looks;
mod quicksave;
mod senses;
mod thief;

use bevy::prelude::*;
use bevy_throng::prelude::*;

fn main() -> Result {
    let window = WindowPlugin {
        primary_window: Some(Window {
            title: "Click or arrows: sneak | Shift: run | F5: save | F9: load".into(),
            resolution: (800, 600).into(),
            ..default()
        }),
        ..default()
    };
    App::new()
        .add_plugins((DefaultPlugins.set(window), ThrongPlugins::default()))
        .add_plugins((
            guard::plugin,
            level::plugin,
            looks::plugin,
            quicksave::plugin,
            senses::plugin,
            thief::plugin,
        ))
        // A domain is checked as it is added, so it comes after the actions that it names.
        .add_domain(guard::domain())?
        .run();
    Ok(())
}
