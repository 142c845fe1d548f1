//! What the tests of maps and of routes share.

use proptest::test_runner::{Config, RngSeed};
use throng_maps::MapReader;
use throng_nav::Grid;

/// A grid from its picture.
pub fn ascii(text: &str) -> Grid {
    MapReader::default().ascii(text).unwrap()
}

/// Seeded, so that CI repeats itself. `PROPTEST_CASES` makes a run longer.
pub fn seeded(cases: u32) -> Config {
    let asked = std::env::var("PROPTEST_CASES").ok();
    Config {
        cases: asked.map_or(cases, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}
