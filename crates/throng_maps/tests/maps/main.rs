//! Tests of the public API, one module per behaviour.

mod doubts;
mod files;
mod generated;
mod ldtk;
mod map_cases;
mod outside_data;
mod tiled;
mod tiled_shapes;
mod tiled_traps;
mod tiled_world;

use proptest::test_runner::{Config, RngSeed};
use throng_maps::MapReader;
use throng_nav::Grid;

fn ascii(text: &str) -> Grid {
    MapReader::default().ascii(text).unwrap()
}

/// Seeded, so that CI repeats itself. `PROPTEST_CASES` makes a run longer.
fn seeded(cases: u32) -> Config {
    let asked = std::env::var("PROPTEST_CASES").ok();
    Config {
        cases: asked.map_or(cases, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}
