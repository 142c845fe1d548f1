//! Why the demo cannot go on.

use bevy::app::AppExit;
use bevy_throng::nav::formats::FileError;
use std::path::PathBuf;
use throng_scenes::SceneError;

/// The same scene without a window.
const HEADLESS: &str = "cargo run --release -p throng_cli -- run";

/// Why the demo cannot start or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DemoError {
    /// The scene or its map is bad.
    #[error(transparent)]
    Scene(#[from] SceneError),
    /// A replay cannot be read or written.
    #[error(transparent)]
    Replay(#[from] FileError),
    /// A page's address has a bad value.
    #[error("{0}")]
    Address(String),
    /// The save is of another game.
    #[error("the save holds none of the demo's scenes")]
    NoScene,
    /// A file cannot be read or written.
    #[error("{0}: {1}")]
    File(PathBuf, String),
    /// A character cannot be drawn.
    #[error("{0}")]
    Model(String),
    /// `--inspect` names nobody.
    #[error("no agent has the id {0}: ids count up from 0")]
    NoSuchAgent(u64),
    /// No window can be opened for this scene.
    #[error("no display can be opened. To run without one: {HEADLESS} {0}")]
    NoDisplay(String),
    /// Nothing can draw this scene.
    #[error("no graphics adapter was found. To run without one: {HEADLESS} {0}")]
    NoAdapter(String),
}

impl DemoError {
    /// Tells the user, and gives the exit that goes with it.
    pub fn report(&self) -> AppExit {
        crate::host::fail(&self.to_string());
        AppExit::error()
    }
}
