//! Tests of the public API, one module per behaviour.

mod dice;
mod doubts;
mod files;
mod generated;
mod goals;
mod lanes;
mod large_maps;
mod ldtk;
mod map_cases;
mod oracle;
mod outside_data;
mod random_maps;
mod sites;
mod tiled;
mod tiled_shapes;
mod tiled_traps;
mod tiled_world;
mod work;

use proptest::test_runner::{Config, RngSeed};
use throng_nav::{Grid, formats::MapReader};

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
