//! Tests of the public API, one module per behaviour.

mod doubts;
mod files;
mod generated;
mod kit;
mod ldtk;
mod map_cases;
mod outside_data;
mod tiled;
mod tiled_shapes;
mod tiled_traps;
mod tiled_world;

use kit::{ascii, seeded};
