//! One edit that changes terrain, heights and links together.

use crate::{Area, Cell, Footing, Grid, GridError, GridSize, LinkKind, Terrain};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Cells are mended together if they share a square of this side.
const SQUARE: u16 = 32;

/// What baking a part of a level again has changed. It is whole numbers, so a game can log it for a
/// replay or send it to its peers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct GridPatch {
    /// What each cell becomes. The grid grows by the levels that they need.
    pub cells: Vec<(Cell, Terrain, Footing)>,
    /// The links that go.
    pub unlinked: Vec<(Cell, Cell)>,
    /// The links that come.
    pub linked: Vec<(Cell, Cell, LinkKind)>,
}

impl GridPatch {
    /// Whether it changes nothing.
    pub fn is_empty(&self) -> bool {
        self.cells.is_empty() && self.unlinked.is_empty() && self.linked.is_empty()
    }

    /// A few areas that hold all its cells and the ends of its links.
    pub fn areas(&self) -> Vec<Area> {
        let mut areas = BTreeMap::new();
        for cell in self.touched() {
            let own = Area::around(cell, 0);
            let area = areas.entry(cell.in_squares(SQUARE)).or_insert(own);
            *area = area.union(own);
        }
        areas.into_values().collect()
    }

    /// The size that a grid has after it, or why it does not fit that grid.
    pub fn size_on(&self, grid: &Grid) -> Result<GridSize, GridError> {
        let old = grid.heights().ok_or(GridError::NoHeights)?.size();
        let top = self
            .cells
            .iter()
            .map(|(cell, ..)| u64::from(cell.level) + 1);
        let levels = top.fold(old.levels().into(), u64::max);
        let size = GridSize::new(old.width().into(), old.height().into(), levels)?;
        let to_itself = self.linked.iter().find(|(a, b, _)| a == b);
        match (self.touched().find(|&at| !size.contains(at)), to_itself) {
            (Some(cell), _) => Err(GridError::OffMap(cell)),
            (_, Some(&(cell, ..))) => Err(GridError::SelfLink(cell)),
            _ => Ok(size),
        }
    }

    fn touched(&self) -> impl Iterator<Item = Cell> {
        (self.cells.iter().map(|&(cell, ..)| cell))
            .chain(self.unlinked.iter().flat_map(|&(a, b)| [a, b]))
            .chain(self.linked.iter().flat_map(|&(a, b, _)| [a, b]))
    }
}

impl Grid {
    /// Applies a patch to a grid with heights. After an error nothing has changed.
    pub fn patch(&mut self, patch: &GridPatch) -> Result<(), GridError> {
        let size = patch.size_on(self)?;
        if size != self.size() {
            self.add_levels(size);
        }
        for &(a, b) in &patch.unlinked {
            self.unlink(a, b);
        }
        for &(cell, terrain, footing) in &patch.cells {
            self.put(cell, terrain, footing);
        }
        for area in patch.areas() {
            self.mend_layers(|layer, grid| layer.refresh(area, grid));
        }
        let mut links = patch.linked.iter();
        links.try_for_each(|&(a, b, kind)| self.link_as(a, b, kind))
    }
}
