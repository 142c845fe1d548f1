//! Tests of the public API, one module per behaviour.

mod baking;
mod doubts;
mod files;
mod generated;
mod kit;
mod ldtk;
mod map_cases;
mod mesh_files;
mod outside_data;
mod random_levels;
mod tiled;
mod tiled_shapes;
mod tiled_traps;
mod tiled_world;

use kit::{ascii, seeded};
