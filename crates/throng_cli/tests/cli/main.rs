//! Tests of the `throng` binary, one module per behaviour.

mod common;
mod contract;
mod hostile;
mod map_settings;
mod meshes;
mod saves;
