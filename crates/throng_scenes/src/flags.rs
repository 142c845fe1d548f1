//! The flags that `throng run` and the demo share.

use crate::{MapFlags, SceneConfig, SceneError};
use std::path::PathBuf;

/// Changes to a scene from the command line.
#[derive(clap::Args, Clone, Debug)]
#[command(about = None, long_about = None)]
#[group(id = SceneFlags::GROUP, args = ["map", "agents", "seed", "settings"], args = MapFlags::ids())]
pub struct SceneFlags {
    /// A map file, in place of the scene's own
    #[arg(long, value_name = "FILE")]
    pub map: Option<PathBuf>,
    /// How many wanderers, villagers, mobs, colonists or besiegers there are
    #[arg(long, value_name = "N")]
    agents: Option<u64>,
    /// Seeds the map and the agents
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Overrides a value of the scene
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = setting)]
    settings: Vec<(String, String)>,
    #[command(flatten)]
    map_flags: MapFlags,
}

impl SceneFlags {
    /// Names all of them to clap, for a flag that conflicts with any.
    pub const GROUP: &str = "scene_flags";

    /// The scene with these changes.
    pub fn apply(&self, mut scene: SceneConfig) -> Result<SceneConfig, SceneError> {
        if let Some(map) = &self.map {
            scene.set_map(map.clone());
        }
        scene.map_settings.extend(self.map_flags.settings());
        scene.agents = self.agents.unwrap_or(scene.agents);
        scene.seed = self.seed.unwrap_or(scene.seed);
        for (key, value) in &self.settings {
            scene.set(key, value)?;
        }
        Ok(scene)
    }
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("it must be KEY=VALUE")?;
    Ok((key.into(), value.into()))
}
