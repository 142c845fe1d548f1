//! Tests of the public API, one module per behaviour.

mod dice;
mod fields;
mod goals;
#[path = "../../../throng_maps/tests/maps/kit.rs"]
mod kit;
mod lanes;
mod large_maps;
mod oracle;
mod outside_data;
mod random_maps;
mod sites;
mod work;

use kit::{ascii, seeded};
