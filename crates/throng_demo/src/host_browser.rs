//! What a page gives the demo, through the object `throng` of its loader.

use crate::{DemoError, Options, saving::Saving, stage::Stage};
use bevy::prelude::*;
use bevy_throng::prelude::*;
use bevy_throng_debug::DebugUi;
use bevy_throng_render::CrowdStats;
use clap::Parser;
use std::{path::Path, task::Poll};
use throng_scenes::{ActiveScene, Rules};
use wasm_bindgen::prelude::*;

/// F5 reloads the page.
pub(crate) const SAVE_KEY: KeyCode = KeyCode::F6;
pub(crate) const LEAVE_SERVER: Option<fn()> = Some(leave_server);

#[wasm_bindgen(js_namespace = throng)]
extern "C" {
    #[wasm_bindgen(js_name = commandLine)]
    fn command_line() -> Vec<String>;
    #[wasm_bindgen(js_name = fail)]
    fn show_failure(cause: &str);
    #[wasm_bindgen(js_name = leaveServer)]
    fn leave_server();
    #[wasm_bindgen(js_name = keepSave)]
    fn keep_save(bytes: Vec<u8>);
    /// Nothing until that has ended, and then its error or an empty text.
    #[wasm_bindgen(js_name = keepingOutcome)]
    fn keeping_outcome() -> Option<String>;
    #[wasm_bindgen(js_name = keptSave)]
    fn kept_save() -> Option<Vec<u8>>;
    #[wasm_bindgen(js_name = showScene)]
    fn show_scene(name: &str, agents: u32, seed: &str, is_solid: bool);
    #[wasm_bindgen(js_name = showFrame)]
    fn show_frame(is_ready: bool, tick: u32, drawn: u32, is_inspecting: bool, news: Option<&str>);
}

pub(crate) fn plugin(app: &mut App) {
    app.add_plugins(crate::probe::plugin).add_systems(
        Last,
        (
            report_scene.run_if(resource_exists::<ActiveScene>),
            report_frame,
        ),
    );
}

/// An address has keys in place of flags, and can name no file.
pub(crate) fn fail(cause: &str) {
    let cause = cause.replace("'--", "'").replace(" or a scene file", "");
    show_failure(&cause);
}

pub(crate) fn options() -> Result<Options, DemoError> {
    let cause = |error: clap::Error| {
        error
            .to_string()
            .lines()
            .next()
            .unwrap_or_default()
            .replace("error: ", "")
    };
    Options::try_parse_from(command_line()).map_err(|error| DemoError::Address(cause(error)))
}

pub(crate) fn keep(
    save: Save,
    _: &Path,
) -> impl FnMut() -> Poll<Result<(), String>> + Send + Sync + use<> {
    keep_save(save.into_bytes());
    || match keeping_outcome() {
        None => Poll::Pending,
        Some(cause) if cause.is_empty() => Poll::Ready(Ok(())),
        Some(cause) => Poll::Ready(Err(format!("The browser has not kept the save: {cause}"))),
    }
}

pub(crate) fn kept(_: &Path) -> Result<Save, String> {
    let bytes = kept_save().ok_or("Nothing has been saved in this browser")?;
    Save::from_bytes(bytes).map_err(|error| error.to_string())
}

fn report_scene(scene: Res<ActiveScene>, agents: Query<(), With<Agent>>) {
    let config = &scene.config;
    // The slider changes a crowd of wanderers without beginning the scene again.
    let count = match config.rules {
        Rules::Wander => agents.count() as u32,
        _ => config.agents as u32,
    };
    let name = format!("{:?}", config.rules).to_lowercase();
    show_scene(&name, count, &config.seed.to_string(), config.solid);
}

fn report_frame(
    stats: Res<CrowdStats>,
    stage: Res<Stage>,
    debug: Res<DebugUi>,
    saving: Res<Saving>,
) {
    let news = saving
        .news
        .as_ref()
        .map(|(Ok(text) | Err(text))| text.as_str());
    show_frame(
        stats.ready,
        stage.tick,
        stats.instances_drawn(),
        debug.selected.is_some(),
        news,
    );
}
