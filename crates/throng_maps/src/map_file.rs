//! What a map file holds.

use std::{collections::BTreeMap, fmt};
use throng_nav::{Cell, Grid, Terrain};

/// A grid, the places that its author has marked on it, and how it was read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MapFile {
    /// The terrain.
    pub grid: Grid,
    /// In the order of the file. Only Tiled and LDtk maps have any.
    pub markers: Vec<Marker>,
    /// The name of an LDtk level, or of a map in a Tiled world. Empty for other maps.
    pub name: String,
    /// The name of the level's world, in an LDtk project that has several.
    pub world: String,
    /// The level's depth in its world. Greater is above.
    pub depth: i32,
    /// The editor's tile that is cell 0,0: where an infinite map, or a level in its world, begins.
    pub origin: (i32, i32),
    /// The same in the editor's pixels, with Y down. A level need not begin on a whole tile.
    pub pixel_origin: (i64, i64),
    /// The width and height of a cell in the editor's pixels, or 1 for a format that has none.
    pub cell_pixels: (u32, u32),
    /// What each layer gave, and why, from the lowest layer up.
    pub readings: Vec<Reading>,
    /// What the author should hear of, such as a marker that lies off the map.
    pub warnings: Vec<String>,
    /// For each cell, 0 or one more than its index in `readings`. Empty if there are none.
    pub(super) sources: Vec<u16>,
}

impl MapFile {
    /// The index in [`readings`](Self::readings) of what gave a cell its terrain, if anything did.
    pub fn reading_at(&self, cell: Cell) -> Option<usize> {
        let source = self.sources.get(self.grid.size().index_of(cell)?)?;
        usize::from(*source).checked_sub(1)
    }

    pub(super) fn warn(&mut self, cause: impl fmt::Display) {
        self.warnings.push(match self.name.as_str() {
            "" => cause.to_string(),
            name => format!("level `{name}`: {cause}"),
        });
    }
}

impl From<Grid> for MapFile {
    fn from(grid: Grid) -> Self {
        Self {
            grid,
            markers: Vec::new(),
            name: String::new(),
            world: String::new(),
            depth: 0,
            origin: (0, 0),
            pixel_origin: (0, 0),
            cell_pixels: (1, 1),
            readings: Vec::new(),
            warnings: Vec::new(),
            sources: Vec::new(),
        }
    }
}

/// One reason for which a Tiled or LDtk layer gave terrain, or gave none.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reading {
    /// The layer's name.
    pub layer: String,
    /// In words, such as "the layer's name" or "`collides` = true".
    pub reason: String,
    /// What it gave.
    pub terrain: Option<Terrain>,
    /// The cells that have their terrain from it, now that later layers lie on top.
    pub cells: usize,
}

/// An LDtk entity, or a Tiled object that has a name or a class and marks no terrain, such as a
/// spawn point or a patrol. One that has a cell off the map is left out, with a warning.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Marker {
    /// Its name, which may be empty. An entity's is its identifier.
    pub name: String,
    /// Its class, which may be empty. An entity's is its identifier.
    pub class: String,
    /// The cell of each corner of a polyline or polygon, or else the one cell where it is.
    pub cells: Vec<Cell>,
    /// Its properties or fields, with those of its template and its tile. Unset ones are left out.
    pub properties: BTreeMap<String, Property>,
}

/// The value of a Tiled property or an LDtk field.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Property {
    /// A flag.
    Bool(bool),
    /// A whole number, or the id of a Tiled object.
    Int(i64),
    /// Any other number.
    Float(f64),
    /// A string, a colour, a file's path or the value of an enum.
    Text(String),
    /// An LDtk point.
    Cell(Cell),
    /// A list.
    List(Vec<Property>),
    /// The members of a Tiled class, or of an LDtk reference to an entity or a tile.
    Class(BTreeMap<String, Property>),
}

impl PartialEq for Property {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            // By its bits, so that every value equals itself.
            (Self::Float(a), Self::Float(b)) => a.to_bits() == b.to_bits(),
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::Cell(a), Self::Cell(b)) => a == b,
            (Self::List(a), Self::List(b)) => a == b,
            (Self::Class(a), Self::Class(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for Property {}
