//! Scene, species, spawn and domain files, and damaged files of every kind.

mod damaged;
mod generated;
mod limits;
mod saved;

use bevy_throng::plan::{Domain, DomainAppExt};
use throng_tests::Sim;

/// One of `tests/samples`.
fn sample(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/samples/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn add_domain(sim: &mut Sim, text: &str) -> Result<(), String> {
    let domain = Domain::from_ron("a.ron", text.as_bytes());
    let added = domain.and_then(|domain| sim.app.add_domain(domain).map(drop));
    added.map_err(|error| error.to_string())
}
