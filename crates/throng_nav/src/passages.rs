//! The ways off a cell other than a step to a neighbour.

use crate::{Cell, MapId, Spot};
use smallvec::SmallVec;
use std::collections::{BTreeMap, BTreeSet};

/// All is sorted, so that a search does not depend on the order of edits.
#[derive(Clone, Debug, Default)]
pub(crate) struct Passages {
    /// Both ways round.
    links: BTreeMap<Cell, SmallVec<[Cell; 2]>>,
    portals: BTreeMap<Cell, Spot>,
    /// The portals again, by exit.
    exits: BTreeSet<(Spot, Cell)>,
}

impl Passages {
    pub(crate) fn link(&mut self, a: Cell, b: Cell) {
        for (from, to) in [(a, b), (b, a)] {
            let ends = self.links.entry(from).or_default();
            if let Err(position) = ends.binary_search(&to) {
                ends.insert(position, to);
            }
        }
    }

    pub(crate) fn unlink(&mut self, a: Cell, b: Cell) {
        for (from, to) in [(a, b), (b, a)] {
            let ends = self.links.entry(from).or_default();
            ends.retain(|end| *end != to);
            if ends.is_empty() {
                self.links.remove(&from);
            }
        }
    }

    pub(crate) fn links_from(&self, cell: Cell) -> &[Cell] {
        self.links.get(&cell).map_or(&[], |ends| ends)
    }

    /// Every link, once each.
    pub(crate) fn links(&self) -> impl Iterator<Item = (Cell, Cell)> {
        let links = self.links.iter();
        links.flat_map(|(&a, ends)| ends.iter().filter(move |&&b| a < b).map(move |&b| (a, b)))
    }

    pub(crate) fn link_ends(&self) -> impl Iterator<Item = Cell> {
        self.links.keys().copied()
    }

    pub(crate) fn open_portal(&mut self, entrance: Cell, exit: Spot) {
        self.close_portal(entrance);
        self.portals.insert(entrance, exit);
        self.exits.insert((exit, entrance));
    }

    pub(crate) fn close_portal(&mut self, entrance: Cell) -> Option<Spot> {
        let exit = self.portals.remove(&entrance)?;
        self.exits.remove(&(exit, entrance));
        Some(exit)
    }

    pub(crate) fn portal(&self, entrance: Cell) -> Option<Spot> {
        self.portals.get(&entrance).copied()
    }

    #[inline]
    pub(crate) fn portals(&self) -> impl ExactSizeIterator<Item = (Cell, Spot)> {
        self.portals.iter().map(|(&at, &exit)| (at, exit))
    }

    /// The entrance and exit of each portal that leads to a map.
    pub(crate) fn portals_to(&self, map: MapId) -> impl Iterator<Item = (Cell, Spot)> {
        let cell = Cell::default();
        let onward = self.exits.range((Spot { map, cell }, cell)..);
        onward.map_while(move |&(exit, entrance)| (exit.map == map).then_some((entrance, exit)))
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.links.is_empty() && self.portals.is_empty()
    }

    pub(crate) fn start_at(&self, cell: Cell) -> bool {
        self.links.contains_key(&cell) || self.portals.contains_key(&cell)
    }

    pub(crate) fn starts(&self) -> impl Iterator<Item = Cell> {
        self.link_ends().chain(self.portals.keys().copied())
    }
}
