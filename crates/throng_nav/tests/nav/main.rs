//! Tests of the public API, one module per behaviour.

mod dice;
mod fields;
mod goals;
mod lanes;
mod large_maps;
mod oracle;
mod outside_data;
mod random_maps;
mod sites;
mod work;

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
