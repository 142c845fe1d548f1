//! The ways off a cell other than a step to a neighbour.

use crate::{Cell, MapId, Spot};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use std::collections::{BTreeMap, BTreeSet};

/// How a link is taken. It decides the clip that is shown, and which ways the link leads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum LinkKind {
    /// On foot, as stairs are.
    #[default]
    Walk,
    /// By climbing.
    Ladder,
    /// In an arc.
    Jump,
    /// By falling, from the first cell to the second and not back. A drop joins no regions.
    Drop,
}

/// All is sorted, so that a search does not depend on the order of edits.
#[derive(Clone, Debug, Default)]
pub(crate) struct Passages {
    /// Both ways round.
    links: BTreeMap<Cell, SmallVec<[Cell; 2]>>,
    /// Those that are not walked, both ways round but for drops.
    kinds: BTreeMap<(Cell, Cell), LinkKind>,
    /// The drops again, with their lower end first.
    landings: BTreeSet<(Cell, Cell)>,
    portals: BTreeMap<Cell, Spot>,
    /// The portals again, by exit.
    exits: BTreeSet<(Spot, Cell)>,
}

impl Passages {
    pub(crate) fn link(&mut self, a: Cell, b: Cell, kind: LinkKind) {
        self.unlink(a, b);
        if kind == LinkKind::Drop {
            self.kinds.insert((a, b), kind);
            self.landings.insert((b, a));
            return;
        }
        for (from, to) in [(a, b), (b, a)] {
            if kind != LinkKind::Walk {
                self.kinds.insert((from, to), kind);
            }
            let ends = self.links.entry(from).or_default();
            if let Err(position) = ends.binary_search(&to) {
                ends.insert(position, to);
            }
        }
    }

    pub(crate) fn unlink(&mut self, a: Cell, b: Cell) {
        for (from, to) in [(a, b), (b, a)] {
            self.kinds.remove(&(from, to));
            self.landings.remove(&(from, to));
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

    pub(crate) fn kind(&self, from: Cell, to: Cell) -> Option<LinkKind> {
        let walk = || {
            self.links_from(from)
                .contains(&to)
                .then_some(LinkKind::Walk)
        };
        self.kinds.get(&(from, to)).copied().or_else(walk)
    }

    /// Those that are not walked, once each.
    pub(crate) fn kinds(&self) -> impl Iterator<Item = (Cell, Cell, LinkKind)> {
        let all = self.kinds.iter().map(|(&(a, b), &kind)| (a, b, kind));
        all.filter(|&(a, b, kind)| a < b || kind == LinkKind::Drop)
    }

    /// Where the drops from a cell land.
    pub(crate) fn drops_from(&self, cell: Cell) -> impl Iterator<Item = Cell> {
        let onward = self.kinds.range((cell, Cell::default())..);
        let own = onward.take_while(move |((from, _), _)| *from == cell);
        own.filter_map(|(&(_, to), &kind)| (kind == LinkKind::Drop).then_some(to))
    }

    /// Where the drops that land on a cell start.
    pub(crate) fn drops_to(&self, cell: Cell) -> impl Iterator<Item = Cell> {
        let onward = self.landings.range((cell, Cell::default())..);
        onward.map_while(move |&(to, from)| (to == cell).then_some(from))
    }

    /// The start and the end of each.
    pub(crate) fn drops(&self) -> impl ExactSizeIterator<Item = (Cell, Cell)> {
        self.landings.iter().map(|&(to, from)| (from, to))
    }

    /// Every link that leads both ways, once each.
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
        self.links.is_empty() && self.portals.is_empty() && self.landings.is_empty()
    }

    /// The lower end of a drop counts, since a way may come to it from anywhere.
    pub(crate) fn start_at(&self, cell: Cell) -> bool {
        let mut drops = self.drops_from(cell).chain(self.drops_to(cell));
        self.links.contains_key(&cell) || self.portals.contains_key(&cell) || drops.next().is_some()
    }

    pub(crate) fn starts(&self) -> impl Iterator<Item = Cell> {
        let drops = self.drops().flat_map(<[Cell; 2]>::from);
        (self.link_ends().chain(drops)).chain(self.portals.keys().copied())
    }
}
