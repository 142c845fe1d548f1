//! The flags of `throng run`, and the app that they ask for.

use crate::Result;
use bevy_app::App;
use bevy_throng::mob::MobSettings;
use std::{
    num::{NonZeroU32, NonZeroUsize},
    path::PathBuf,
};
use throng_scenes::{
    ActiveScene, Playback, Recorder, SceneConfig, SceneFlags, empty_app, every_core, load_scene,
    start_scene,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// wander, village, dungeon, colony, siege or a scene file.
    #[arg(required_unless_present_any = ["load", "replay"])]
    scene: Option<String>,
    #[command(flatten)]
    flags: SceneFlags,
    /// Ticks to run before timing and counting.
    #[arg(long, value_name = "W", default_value_t = 0)]
    pub(super) warmup: u32,
    /// Ticks to time and count [default: 100, or all of a replay].
    #[arg(long, value_name = "T")]
    pub(super) ticks: Option<u32>,
    /// Compute threads [default: every core].
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u16).range(1..=256))]
    threads: Option<u16>,
    /// Ticks in each frame, from 0.001 to 1000. It changes no result.
    #[arg(long, value_name = "R", default_value_t = 1.0, value_parser = ticks_per_frame)]
    pub(super) ticks_per_frame: f64,
    /// With every tick, go back so many ticks and run them again. It changes no result.
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..), conflicts_with_all = ["record", "replay"])]
    pub(super) rollback: Option<u8>,
    /// Verify the invariants after every tick.
    #[arg(long)]
    pub(super) check: bool,
    /// Write every agent's cell after every tick.
    #[arg(long, value_name = "FILE.csv")]
    pub(super) trace: Option<PathBuf>,
    /// Save after the last tick.
    #[arg(long, value_name = "FILE")]
    pub(super) save: Option<PathBuf>,
    /// Go on from a save.
    #[arg(long, value_name = "FILE")]
    load: Option<PathBuf>,
    /// Record a replay.
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Record a state hash after every so many ticks.
    #[arg(long, value_name = "N", default_value = "1", requires = "record")]
    hash_every: NonZeroU32,
    /// Play a replay back, and name the first tick that differs.
    #[arg(long, value_name = "FILE", conflicts_with_all = ["scene", SceneFlags::GROUP, "load", "record"])]
    pub(super) replay: Option<PathBuf>,
}

fn ticks_per_frame(text: &str) -> std::result::Result<f64, &'static str> {
    let valid = text
        .parse()
        .ok()
        .filter(|ticks| (0.001..=1000.0).contains(ticks));
    valid.ok_or("must be a number from 0.001 to 1000")
}

impl Arguments {
    /// An app whose scene has been started, loaded or is being played back.
    pub(super) fn app(&self) -> Result<App> {
        let threads = self
            .threads
            .and_then(|threads| NonZeroUsize::new(threads.into()));
        let threads = threads.unwrap_or_else(every_core);
        if let Some(path) = &self.replay {
            let playback = Playback::read(path)?;
            let mut app = empty_app(playback.seed(), threads);
            playback.begin(app.world_mut())?;
            return Ok(app);
        }
        let named = self
            .scene
            .as_deref()
            .map(SceneConfig::resolve)
            .transpose()?;
        let named = named.map(|named| self.flags.apply(named)).transpose()?;
        let seed = named.as_ref().map_or(0, |named| named.seed);
        let mut app = empty_app(seed, threads);
        if let Some(path) = &self.record {
            app.insert_resource(Recorder::create(path, seed, self.hash_every)?);
        }
        match (&self.load, named) {
            (Some(path), named) => {
                load_scene(app.world_mut(), path)?;
                let agreed = self.agree_with_save(&mut app, named);
                agreed.map_err(|error| format!("{}: {error}", path.display()))?;
            }
            (None, Some(named)) => start_scene(app.world_mut(), &named)?,
            (None, None) => return Err("name a scene, a save or a replay".into()),
        }
        Ok(app)
    }

    /// A save settles the scene, so a flag may repeat what it has and must not ask for more.
    fn agree_with_save(&self, app: &mut App, named: Option<SceneConfig>) -> Result<()> {
        let Some(ActiveScene { config: saved, .. }) = app.world().get_resource() else {
            return Ok(());
        };
        if named.is_some_and(|named| named.rules != saved.rules) {
            return Err(format!("the save is of the {:?} scene", saved.rules).into());
        }
        let mut asked = self.flags.apply(saved.clone())?;
        let uses_grid = std::mem::replace(&mut asked.presence_grid, saved.presence_grid);
        // The map is in the save, wherever its file has gone.
        asked.keep_map_of(saved);
        if asked != *saved {
            return Err(
                "the flags ask for another map, number, seed or setting than the save has".into(),
            );
        }
        app.world_mut().resource_mut::<MobSettings>().presence_grid = uses_grid;
        Ok(())
    }
}
