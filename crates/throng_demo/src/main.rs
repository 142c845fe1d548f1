//! The demo's binary.

use bevy::app::AppExit;
use clap::Parser;
use throng_demo::Options;

fn main() -> AppExit {
    match throng_demo::app(&Options::parse()) {
        Ok(mut app) => app.run(),
        Err(error) => error.report(),
    }
}
