//! Saving and loading the village, through a file.

use super::{Crowd, measure};
use crate::{Cli, Result, table::Table};
use std::time::Instant;
use throng_scenes::{
    Rules, SceneConfig, empty_app, every_core, headless_app, load_scene, save_scene,
};

/// Time for plans, reservations, conversations and ties to build up.
const WARM_UP_TICKS: usize = 150;

pub fn saves(cli: &Cli) -> Result<Table> {
    let mut table = Table::new(
        "Saving and loading the village through a file, in ms and in ticks of the wander peer",
        &[
            "villagers",
            "MB",
            "save",
            "ticks",
            "load",
            "ticks",
            "load over a running village",
            "ticks",
        ],
    );
    let (folder, threads) = (tempfile::tempdir()?, every_core());
    let path = folder.path().join("village.save");
    for &agents in &cli.scene_agents {
        let [peer] = measure(cli, agents, [(Crowd::Peer, threads)])?;
        let mut config = SceneConfig::new(Rules::Village);
        config.agents = agents;
        let mut village = headless_app(&config, threads)?;
        (0..WARM_UP_TICKS).for_each(|_| village.update());
        let mut runs = [const { Vec::new() }; 3];
        for _ in 0..cli.repeats {
            let mut fresh = empty_app(0, threads);
            runs[0].push(millis(|| save_scene(village.world_mut(), &path))?);
            runs[1].push(millis(|| load_scene(fresh.world_mut(), &path))?);
            runs[2].push(millis(|| load_scene(village.world_mut(), &path))?);
        }
        let mut row = vec![path.metadata()?.len() as f64 / 1e6];
        for mut times in runs {
            times.sort_by(f64::total_cmp);
            let median = times[times.len() / 2];
            row.extend([median, median / peer.mean_ms]);
        }
        table.row(agents, &row);
    }
    Ok(table)
}

fn millis<E>(work: impl FnOnce() -> std::result::Result<(), E>) -> std::result::Result<f64, E> {
    let start = Instant::now();
    work().map(|()| start.elapsed().as_secs_f64() * 1e3)
}
