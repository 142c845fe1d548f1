//! Benchmarks of bevy_throng beside its peers. Every ratio compares figures of one run.

mod cliffs;
mod crowd;
mod fog;
mod history;
#[cfg(feature = "landmass")]
mod landmass;
mod peer_map;
mod plot;
#[cfg(feature = "render")]
mod render;
mod routes;
mod table;
mod think;
mod traffic;

use clap::{Parser, ValueEnum};
use std::{error::Error, path::PathBuf, process::ExitCode};
use table::Table;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Benchmarks of bevy_throng beside its peers, printed as Markdown.
#[derive(Parser)]
struct Cli {
    /// What to measure [default: everything].
    suites: Vec<Suite>,
    /// The folder whose `maps/` has the Moving AI maps and scenarios [default: $THRONG_DATA].
    #[arg(long, value_name = "FOLDER")]
    data: Option<PathBuf>,
    /// Crowd sizes for `wander`.
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "1000,10000,100000,1000000"
    )]
    agents: Vec<u64>,
    /// Crowd sizes for `scenes`, `serial`, `fast-lane` and `saves`.
    #[arg(long, value_delimiter = ',', default_value = "100000,1000000")]
    scene_agents: Vec<u64>,
    /// Maps for `long-routes`, by name, in place of the usual eight.
    #[arg(long, value_delimiter = ',')]
    maps: Vec<String>,
    /// Multiples of the usual size, for `cliffs`.
    #[arg(long, value_delimiter = ',', default_value = "1,10", value_parser = clap::value_parser!(u32).range(1..=40))]
    sizes: Vec<u32>,
    /// Cases of `cliffs`, by name [default: all].
    #[arg(long, value_delimiter = ',')]
    cases: Vec<String>,
    /// Evenly spaced scenario rows per map.
    #[arg(long, default_value_t = 200)]
    rows: usize,
    /// Runs of each crowd, of which the median is reported.
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    repeats: u8,
    /// Also write the tables as JSON.
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Draw time per tick against agents, from `wander`.
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// Measure one crowd in this process. Thread pools and peak memory belong to a process.
    #[arg(long, hide = true)]
    worker: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Suite {
    /// The wander workload beside bevy-sequential-actions with pathfinding, and a bare loop.
    Wander,
    /// The wander workload with roads and mud, beside plain ground.
    WanderTerrain,
    /// Poses per frame, and spawning and despawning, for the largest crowd of `--agents`.
    Upkeep,
    /// Scenario rows beside pathfinding, grid_pathfinding and bevy_northstar.
    LongRoutes,
    /// Routes within 10 cells.
    ShortRoutes,
    /// Routes over roads and mud, and in four directions, beside pathfinding.
    WeightedRoutes,
    /// Preparing a map, and editing one cell.
    Edits,
    /// 10,000 agents ordered across a map in one tick.
    March,
    /// Solid crowds beside those that are not and beside bevy_northstar, and 10,000 sent to one cell.
    Solid,
    /// Goals reached per step by 10,000 solid agents on the maps of lifelong multi-agent path finding.
    Traffic,
    /// 10,000 who avoid each other in the hill town, beside bevy_landmass.
    #[cfg(feature = "landmass")]
    Landmass,
    /// The village and the dungeon, beside the wander peer at the same size.
    Scenes,
    /// The colony at two sizes, beside the wander peer.
    Colony,
    /// The siege at two sizes.
    Siege,
    /// Wanderers on a baked height map, beside open ground.
    Heights,
    /// The share of each scene's tick that is serial.
    Serial,
    /// Edits, many zones and crowds with one aim, each beside a quiet twin.
    Cliffs,
    /// A game's own brain and action, beside the built-in ones.
    FastLane,
    /// Saving and loading the village, in ticks of the wander peer at the same size.
    Saves,
    /// Checkpoints and hashes of every scene, and recording the village.
    GoingBack,
    /// A fog of war for 10,000 who all move, beside the same crowd with none.
    Fog,
    /// The mobs' think pass beside a plain one.
    Think,
    /// CPU time per frame beside Bevy's skinned meshes. It needs a Vulkan driver.
    #[cfg(feature = "render")]
    Render,
}

impl Cli {
    fn data(&self) -> Result<PathBuf> {
        let data = self
            .data
            .clone()
            .or_else(|| std::env::var_os("THRONG_DATA").map(Into::into));
        Ok(data.ok_or("give --data or set THRONG_DATA: see docs/performance.md")?)
    }

    fn map(&self, name: &str) -> Result<PathBuf> {
        Ok(self.data()?.join("maps").join(format!("{name}.map")))
    }

    fn run(&self) -> Result<()> {
        if let Some(job) = &self.worker {
            return crowd::work(job);
        }
        let suites = if self.suites.is_empty() {
            Suite::value_variants()
        } else {
            &self.suites
        };
        let mut tables: Vec<Table> = Vec::new();
        for suite in suites {
            let measured = match suite {
                Suite::Wander => crowd::wander(self)?,
                Suite::WanderTerrain => vec![crowd::wander_over_terrain(self)?],
                Suite::Upkeep => crowd::upkeep(self)?,
                Suite::LongRoutes => vec![routes::long(self)?],
                Suite::ShortRoutes => vec![routes::short(self)?],
                Suite::WeightedRoutes => routes::weighted(self)?,
                Suite::Edits => vec![routes::edits(self)?],
                Suite::Solid => crowd::solid(self)?,
                Suite::Traffic => traffic::traffic(self)?,
                #[cfg(feature = "landmass")]
                Suite::Landmass => vec![landmass::crowds()?],
                Suite::Scenes => vec![crowd::scenes(self)?],
                Suite::Colony => vec![crowd::colony(self)?],
                Suite::Siege => vec![crowd::siege(self)?],
                Suite::Heights => vec![crowd::heights(self)?],
                Suite::Serial => vec![crowd::serial(self)?],
                Suite::Cliffs => cliffs::cliffs(self)?,
                Suite::FastLane => vec![crowd::fast_lane(self)?],
                Suite::Saves => vec![crowd::saves(self)?],
                Suite::GoingBack => history::going_back()?,
                Suite::Fog => vec![fog::upkeep()?],
                Suite::Think => vec![think::compare_passes(100_000, 100)?],
                #[cfg(feature = "render")]
                Suite::Render => vec![render::frames()?],
                Suite::March => vec![crowd::march(self)?],
            };
            measured.iter().for_each(|table| println!("{table}"));
            tables.extend(measured);
        }
        if let Some(path) = &self.json {
            std::fs::write(path, serde_json::to_string_pretty(&tables)?)?;
        }
        Ok(())
    }
}

fn main() -> ExitCode {
    match Cli::parse().run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
