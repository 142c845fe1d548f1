//! What a map file holds.

use crate::{Cell, Grid};

/// A grid, and the places that its author has marked on it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MapFile {
    /// The terrain.
    pub grid: Grid,
    /// In the order of the file. Only Tiled maps have any.
    pub markers: Vec<Marker>,
}

/// A Tiled object that has a name or a class and marks no terrain, such as a spawn point or a
/// patrol. One that has a cell off the map is left out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Marker {
    /// Its name, which may be empty.
    pub name: String,
    /// Its class, which may be empty.
    pub class: String,
    /// The cell of each corner of a polyline or polygon, or else the one cell at its middle.
    pub cells: Vec<Cell>,
}

impl From<Grid> for MapFile {
    fn from(grid: Grid) -> Self {
        let markers = Vec::new();
        Self { grid, markers }
    }
}
