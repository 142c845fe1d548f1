//! Saves the demo's frames as numbered pictures, at 15 a second of the game's time, for the README's
//! animation and for watching a crowd frame by frame.
//!
//! ```sh
//! cargo run --release -p throng_demo --example film -- FOLDER FRAMES [the demo's arguments]
//! ```

use bevy::{
    prelude::*,
    render::view::screenshot::{Screenshot, save_to_disk},
    time::TimeUpdateStrategy,
};
use bevy_throng_render::CrowdStats;
use clap::Parser;
use std::{path::PathBuf, time::Duration};

/// For the first tick, for the map to be built, and for the last pictures to be saved.
const SPARE_FRAMES: u32 = 12;

#[derive(Parser, Resource)]
struct Film {
    folder: PathBuf,
    frames: u32,
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    demo: Vec<String>,
}

fn shoot(
    mut commands: Commands,
    film: Res<Film>,
    stats: Res<CrowdStats>,
    clock: Res<bevy_throng::TickClock>,
    mut frame: Local<u32>,
) {
    *frame += u32::from(*frame > 0 || stats.ready && stats.pipelines_waiting == 0);
    let number = frame.checked_sub(SPARE_FRAMES);
    let runs = number.is_some() || clock.tick() < 2;
    commands.insert_resource(TimeUpdateStrategy::ManualDuration(
        Duration::from_secs(runs.into()) / 15,
    ));
    match number {
        Some(number) if number < film.frames => {
            let path = film.folder.join(format!("{number:04}.png"));
            commands
                .spawn(Screenshot::primary_window())
                .observe(save_to_disk(path));
        }
        Some(number) if number > film.frames + SPARE_FRAMES => {
            _ = commands.write_message(AppExit::Success)
        }
        _ => {}
    }
}

fn main() -> Result<AppExit> {
    let film = Film::parse();
    let arguments = ["film"]
        .into_iter()
        .chain(film.demo.iter().map(String::as_str));
    let mut app = throng_demo::app(&Parser::parse_from(arguments))?;
    std::fs::create_dir_all(&film.folder)?;
    Ok(app.insert_resource(film).add_systems(Last, shoot).run())
}
