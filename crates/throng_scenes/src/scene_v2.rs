//! Version 2 of the saved resource `scene`. Saves hold it, so it never changes.

use crate::{ActiveScene, Rules, SceneConfig};
use bevy_throng::{ThrongRng, mob::ThinkMode};
use serde::Deserialize;
use std::{num::NonZeroU16, path::PathBuf};

#[derive(Deserialize)]
pub(crate) struct SceneV2 {
    _version: u32,
    rules: Rules,
    map: Option<PathBuf>,
    agents: u64,
    seed: u64,
    hour: u8,
    players: Option<u64>,
    presence_grid: bool,
    think: ThinkMode,
    solid: bool,
    trading: bool,
    range: NonZeroU16,
    rng: ThrongRng,
}

impl From<SceneV2> for ActiveScene {
    fn from(old: SceneV2) -> Self {
        let mut config = SceneConfig::new(old.rules);
        (config.map, config.agents, config.seed) = (old.map, old.agents, old.seed);
        (config.hour, config.players) = (old.hour, old.players);
        (config.presence_grid, config.think) = (old.presence_grid, old.think);
        (config.solid, config.trading, config.range) = (old.solid, old.trading, old.range);
        config.come_from_version(2);
        Self {
            config,
            rng: old.rng,
        }
    }
}
