//! Several grids side by side, so that a route can cross from one to another.

use crate::{Cell, Grid};
use serde::{Deserialize, Serialize};

/// Names a grid in an [`Atlas`]. A lone [`Grid`] is map 0.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct MapId(pub u16);

/// A cell of a particular map.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Spot {
    /// The map.
    pub map: MapId,
    /// The cell on it.
    pub cell: Cell,
}

impl From<Cell> for Spot {
    #[inline]
    fn from(cell: Cell) -> Self {
        let map = MapId(0);
        Self { map, cell }
    }
}

/// What a search runs on: one [`Grid`] or an [`Atlas`].
pub trait Maps {
    /// The grid of this id, if there is one.
    fn grid(&self, id: MapId) -> Option<&Grid>;
    /// Every grid, in order of id.
    fn grids(&self) -> impl Iterator<Item = (MapId, &Grid)>;
}

impl Maps for Grid {
    #[inline]
    fn grid(&self, id: MapId) -> Option<&Grid> {
        (id == MapId(0)).then_some(self)
    }

    fn grids(&self) -> impl Iterator<Item = (MapId, &Grid)> {
        std::iter::once((MapId(0), self))
    }
}

/// Grids by [`MapId`].
#[derive(Clone, Debug, Default)]
pub struct Atlas {
    grids: Vec<Option<Box<Grid>>>,
}

impl Atlas {
    /// Stores a grid and returns the one that it replaces. Portals to the id stay.
    pub fn insert(&mut self, id: MapId, grid: Grid) -> Option<Grid> {
        let index = usize::from(id.0);
        if self.grids.len() <= index {
            self.grids.resize_with(index + 1, || None);
        }
        self.grids[index].replace(Box::new(grid)).map(|old| *old)
    }

    /// Takes a grid out, and closes every portal that leads to it.
    pub fn remove(&mut self, id: MapId) -> Option<Grid> {
        let removed = self.grids.get_mut(usize::from(id.0)).and_then(Option::take);
        for grid in self.grids.iter_mut().flatten() {
            let stale = grid.portals().filter(|(_, exit)| exit.map == id);
            for entrance in stale.map(|(entrance, _)| entrance).collect::<Vec<_>>() {
                grid.close_portal(entrance);
            }
        }
        removed.map(|grid| *grid)
    }

    /// The grid of this id, to edit.
    pub fn grid_mut(&mut self, id: MapId) -> Option<&mut Grid> {
        self.grids.get_mut(usize::from(id.0))?.as_deref_mut()
    }
}

impl Maps for Atlas {
    #[inline]
    fn grid(&self, id: MapId) -> Option<&Grid> {
        self.grids.get(usize::from(id.0))?.as_deref()
    }

    fn grids(&self) -> impl Iterator<Item = (MapId, &Grid)> {
        let numbered = (0..=u16::MAX).map(MapId).zip(&self.grids);
        numbered.filter_map(|(id, grid)| Some((id, grid.as_deref()?)))
    }
}
