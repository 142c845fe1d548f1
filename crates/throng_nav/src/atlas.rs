//! Several grids side by side, so that a route can cross from one to another.

use crate::{Cell, Grid};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeSet, ops::RangeInclusive};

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

    /// In order of id, at least every map that has a portal to this one.
    fn maps_leading_to(&self, _: MapId) -> impl Iterator<Item = MapId> {
        self.grids().map(|(id, _)| id)
    }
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
    /// A map, and one that has had a portal to it.
    sources: BTreeSet<(MapId, MapId)>,
    /// The maps that were last open to edits, latest first, whose portals `sources` may lack. It
    /// takes a few so that joining many maps to one hub does not read the hub's portals each time.
    unread: [Option<MapId>; 4],
}

impl Atlas {
    /// Stores a grid and returns the one that it replaces. Portals to the id stay.
    pub fn insert(&mut self, id: MapId, grid: Grid) -> Option<Grid> {
        let index = usize::from(id.0);
        if self.grids.len() <= index {
            self.grids.resize_with(index + 1, || None);
        }
        self.note_edit(id);
        self.grids[index].replace(Box::new(grid)).map(|old| *old)
    }

    /// Takes a grid out, and closes every portal that leads to it.
    pub fn remove(&mut self, id: MapId) -> Option<Grid> {
        let removed = self.grids.get_mut(usize::from(id.0)).and_then(Option::take);
        for source in self.maps_leading_to(id).collect::<Vec<_>>() {
            self.sources.remove(&(id, source));
            if let Some(Some(grid)) = self.grids.get_mut(usize::from(source.0)) {
                for (entrance, _) in grid.passages.portals_to(id).collect::<Vec<_>>() {
                    grid.close_portal(entrance);
                }
            }
        }
        removed.map(|grid| *grid)
    }

    /// The grid of this id, to edit.
    pub fn grid_mut(&mut self, id: MapId) -> Option<&mut Grid> {
        self.note_edit(id);
        self.grids.get_mut(usize::from(id.0))?.as_deref_mut()
    }

    fn note_edit(&mut self, id: MapId) {
        let known = self.unread.iter().position(|&unread| unread == Some(id));
        let place = known.unwrap_or(self.unread.len() - 1);
        self.unread[..=place].rotate_right(1);
        if let Some(oldest) = self.unread[0].replace(id)
            && oldest != id
            && let Some(Some(grid)) = self.grids.get(usize::from(oldest.0))
        {
            let exits = grid.portals().map(|(_, exit)| (exit.map, oldest));
            self.sources.extend(exits);
        }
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

    fn maps_leading_to(&self, id: MapId) -> impl Iterator<Item = MapId> {
        let first_of = move |ids: RangeInclusive<MapId>| {
            let mut read = self.sources.range((id, *ids.start())..=(id, *ids.end()));
            let unread = self.unread.into_iter().flatten();
            let unread = unread.filter(|source| ids.contains(source));
            unread.chain(read.next().map(|&(_, source)| source)).min()
        };
        let first_from = move |lowest| first_of(MapId(lowest)..=MapId(u16::MAX));
        std::iter::successors(first_from(0), move |last| {
            first_from(last.0.checked_add(1)?)
        })
    }
}
