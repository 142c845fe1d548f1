//! What a desktop gives the demo: a command line, a terminal and files.

use crate::{DemoError, Options};
use bevy::prelude::*;
use bevy_throng::prelude::*;
use clap::Parser;
use std::{path::Path, task::Poll};

pub(crate) const SAVE_KEY: KeyCode = KeyCode::F5;
/// Whoever has started the demo from a terminal can do so again.
pub(crate) const LEAVE_SERVER: Option<fn()> = None;

pub(crate) fn plugin(_: &mut App) {}

pub(crate) fn options() -> Result<Options, DemoError> {
    Ok(Options::parse())
}

pub(crate) fn fail(cause: &str) {
    eprintln!("throng_demo: {cause}");
}

/// Begins to keep a save, and gives what tells how that has ended.
pub(crate) fn keep(
    save: Save,
    path: &Path,
) -> impl FnMut() -> Poll<Result<(), String>> + Send + Sync + use<> {
    let outcome = save.write(path).map_err(|error| error.to_string());
    move || Poll::Ready(outcome.clone())
}

pub(crate) fn kept(path: &Path) -> Result<Save, String> {
    Save::read(path).map_err(|error| error.to_string())
}
