//! The command line.

use crate::DemoError;
use bevy::prelude::*;
use bevy_throng_debug::Overlay;
use clap::Parser;
use std::{
    num::NonZeroU32,
    path::{Path, PathBuf},
};
use throng_scenes::{Recorder, Rules, SceneConfig, SceneFlags, load_scene, start_scene};

/// What a save or a replay settles.
const SCENE_FLAGS: [&str; 2] = ["scene", SceneFlags::GROUP];

/// A crowd, a village, a dungeon, a colony, a siege and a hill town, run by bevy_throng.
#[derive(Parser, Resource, Clone, Debug)]
#[command(name = "throng_demo", version)]
pub struct Options {
    /// wander, village, dungeon, colony, siege, hills or a scene file; by default the siege, or wander if a flag
    /// changes the scene
    scene: Option<String>,
    #[command(flatten)]
    flags: SceneFlags,
    /// Plays on a throng_server, with the token in THRONG_TOKEN if it asks for one
    #[arg(long, value_name = "ADDRESS", conflicts_with_all = SCENE_FLAGS, conflicts_with_all = ["load", "record", "replay", "screenshot", "inspect"])]
    pub(crate) connect: Option<String>,
    /// Who you are there; by default a new guest
    #[arg(long, value_name = "NAME", requires = "connect")]
    pub(crate) player: Option<String>,
    /// The file for quick saves and quick loads
    #[arg(long, value_name = "FILE", default_value = "throng_demo.save")]
    pub(crate) save: PathBuf,
    /// Goes on from a save
    #[arg(long, value_name = "FILE", conflicts_with_all = SCENE_FLAGS)]
    load: Option<PathBuf>,
    /// Records a replay
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Records a state hash after every so many ticks
    #[arg(long, value_name = "N", default_value = "10", requires = "record")]
    hash_every: NonZeroU32,
    /// Plays a replay back
    #[arg(long, value_name = "FILE", conflicts_with_all = SCENE_FLAGS, conflicts_with_all = ["load", "record"])]
    pub(crate) replay: Option<PathBuf>,
    /// Draws every agent as this glTF character
    #[arg(long, value_name = "FILE.glb")]
    pub(crate) model: Option<PathBuf>,
    /// Adds the animations of another file of the model's rig; may be repeated
    #[arg(long, value_name = "FILE.glb", requires = "model")]
    pub(crate) clips: Vec<PathBuf>,
    /// Saves a picture and exits
    #[arg(long, value_name = "FILE.png")]
    pub(crate) screenshot: Option<PathBuf>,
    /// The tick that the picture shows
    #[arg(long, value_name = "T", default_value_t = 60, requires = "screenshot", value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) at_tick: u32,
    /// The window's size in pixels
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = size)]
    pub(crate) size: UVec2,
    /// Opens the inspector on the agent of this id, and follows it
    #[arg(long, value_name = "ID")]
    pub(crate) inspect: Option<u64>,
    /// Turns on an overlay, such as routes or traffic
    #[arg(long = "overlay", value_name = "NAME", value_parser = overlay)]
    pub(crate) overlays: Vec<Overlay>,
    /// Starts with the debug UI closed
    #[arg(long, conflicts_with_all = ["inspect", "overlays"])]
    pub(crate) no_debug: bool,
}

impl Options {
    /// A bare start shows the siege. A map, a count or a model is for the crowd of wanderers.
    pub(crate) fn scene_name(&self) -> &str {
        let crowd = SceneConfig::new(Rules::Wander);
        let files = [&self.load, &self.replay, &self.model];
        let is_bare = self
            .flags
            .apply(crowd.clone())
            .is_ok_and(|own| own == crowd)
            && files.iter().all(|file| file.is_none())
            && self.connect.is_none();
        let usual = if is_bare { "siege" } else { "wander" };
        self.scene.as_deref().unwrap_or(usual)
    }

    pub(crate) fn scene(&self) -> Result<SceneConfig, DemoError> {
        let name = self.scene_name();
        let mut scene = SceneConfig::resolve(name)?;
        // A scene file says for itself.
        scene.solid |= scene == SceneConfig::new(scene.rules) && !Path::new(name).is_file();
        Ok(self.flags.apply(scene)?)
    }

    /// Starts the scene or loads the save, and records from there if asked to.
    pub(crate) fn begin(&self, world: &mut World, scene: &SceneConfig) -> Result<(), DemoError> {
        if let Some(path) = &self.record {
            world.insert_resource(Recorder::create(path, scene.seed, self.hash_every)?);
        }
        Ok(match &self.load {
            Some(path) => load_scene(world, path),
            None => start_scene(world, scene),
        }?)
    }

    /// Finds the faults that need no window.
    pub(crate) fn check_files(&self) -> Result<(), DemoError> {
        let fault = |path: &Path, cause: &str| Err(DemoError::File(path.into(), cause.into()));
        for model in self.model.iter().chain(&self.clips) {
            match std::fs::metadata(model) {
                Ok(found) if found.is_file() => {}
                Ok(_) => return fault(model, "a model must be a .glb or .gltf file"),
                Err(cause) => return fault(model, &cause.to_string()),
            }
        }
        if let Some(picture) = &self.screenshot {
            if !picture
                .extension()
                .is_some_and(|ending| ending.eq_ignore_ascii_case("png"))
            {
                return fault(picture, "a screenshot's name must end in .png");
            }
            if picture
                .parent()
                .is_some_and(|folder| !Path::new(".").join(folder).is_dir())
            {
                return fault(picture, "its folder does not exist");
            }
        }
        Ok(())
    }
}

fn size(text: &str) -> Result<UVec2, &'static str> {
    let side = |side: &str| side.parse().ok().filter(|side| (320..=8192).contains(side));
    let size = text
        .split_once('x')
        .and_then(|(width, height)| Some(uvec2(side(width)?, side(height)?)));
    size.ok_or("it must be like 1920x1080, with sides from 320 to 8192")
}

fn overlay(text: &str) -> Result<Overlay, String> {
    let name = |overlay: Overlay| overlay.name().to_lowercase().replace(' ', "-");
    Overlay::all()
        .find(|&overlay| name(overlay) == text)
        .ok_or_else(|| {
            let names: Vec<_> = Overlay::all().map(name).collect();
            format!("the overlays are {}", names.join(", "))
        })
}
