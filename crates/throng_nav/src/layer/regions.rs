//! Connected regions. A diagonal needs both cells beside it, so straight steps and links decide
//! what is connected, for four directions and for eight.

use crate::{Cell, Direction, GridSize, grid::Passages};
use smallvec::SmallVec;

/// A set of cells that can all reach each other. An edit may renumber regions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region(u32);

impl Region {
    /// A number that no other region of the grid and class has at present.
    pub fn index(self) -> u32 {
        self.0
    }
}

const CLOSED: u32 = 0;

#[derive(Clone, Default)]
pub(crate) struct Regions {
    size: Option<GridSize>,
    labels: Vec<u32>,
    /// By label.
    cell_counts: Vec<u32>,
    free_labels: Vec<u32>,
    /// The region that was largest at first, and one bit per cell for it. Most questions are about
    /// that region, and the bits stay in cache where the labels do not.
    main_label: u32,
    is_main: Vec<u64>,
}

impl Regions {
    pub(super) fn build(
        size: GridSize,
        costs: &[u8],
        links: impl Iterator<Item = (Cell, Cell)>,
    ) -> Self {
        let (width, height) = (usize::from(size.width()), usize::from(size.height()));
        let mut labels = vec![CLOSED; costs.len()];
        let mut sets = DisjointSets(vec![CLOSED]);
        for (row, row_costs) in costs.chunks(width).enumerate() {
            let mut left = CLOSED;
            for (index, &cost) in (row * width..).zip(row_costs) {
                let above = match row % height {
                    0 => CLOSED,
                    _ => labels[index - width],
                };
                left = match (cost, left, above) {
                    (0, ..) => CLOSED,
                    (_, CLOSED, CLOSED) => sets.add(),
                    (_, CLOSED, only) | (_, only, CLOSED) => only,
                    _ if left == above => left,
                    _ => sets.join(left, above),
                };
                labels[index] = left;
            }
        }
        for (a, b) in links {
            let (a, b) = (labels[size.index(a)], labels[size.index(b)]);
            if a != CLOSED && b != CLOSED {
                sets.join(a, b);
            }
        }
        let roots: Vec<u32> = (0..sets.0.len() as u32).map(|set| sets.root(set)).collect();
        let mut cell_counts = vec![0; roots.len()];
        for label in &mut labels {
            *label = roots[*label as usize];
            cell_counts[*label as usize] += 1;
        }
        let unused = (1..roots.len() as u32).filter(|&label| cell_counts[label as usize] == 0);
        let main_label = (1..roots.len()).max_by_key(|&label| cell_counts[label]);
        let main_label = main_label.map_or(u32::MAX, |label| label as u32);
        let bits = |labels: &[u32]| {
            labels
                .iter()
                .rfold(0, |bits, &label| bits << 1 | u64::from(label == main_label))
        };
        Self {
            main_label,
            is_main: labels.chunks(64).map(bits).collect(),
            size: Some(size),
            labels,
            free_labels: unused.collect(),
            cell_counts,
        }
    }

    #[inline]
    pub(crate) fn at(&self, index: usize) -> Option<Region> {
        let main = Region(self.main_label);
        if self.contains(main, index) {
            return Some(main);
        }
        let label = self.labels[index];
        (label != CLOSED).then_some(Region(label))
    }

    #[inline]
    pub(crate) fn contains(&self, Region(label): Region, index: usize) -> bool {
        match label == self.main_label {
            true => self.is_main[index / 64] >> (index % 64) & 1 == 1,
            false => self.labels[index] == label,
        }
    }

    pub(super) fn count(&self) -> usize {
        self.cell_counts.len() - 1 - self.free_labels.len()
    }

    pub(super) fn open(&mut self, cell: Cell, passages: &Passages) {
        let label = self.new_label();
        self.relabel(cell, label);
        for neighbour in self.neighbours(cell, passages) {
            self.merge(cell, neighbour, passages);
        }
    }

    pub(super) fn close(&mut self, cell: Cell, passages: &Passages) {
        self.relabel(cell, CLOSED);
        let ends = self.neighbours(cell, passages);
        for (position, &a) in ends.iter().enumerate() {
            // One earlier end that is still connected speaks for all that share its label.
            for &b in &ends[..position] {
                if a == b || self.label(a) == self.label(b) && !self.split(a, b, passages) {
                    break;
                }
            }
        }
    }

    pub(super) fn link_changed(&mut self, a: Cell, b: Cell, passages: &Passages) {
        if self.label(a) == CLOSED || self.label(b) == CLOSED {
            return;
        }
        if passages.links_from(a).contains(&b) {
            self.merge(a, b, passages);
        } else {
            self.split(a, b, passages);
        }
    }

    /// Gives the smaller of two regions the label of the larger.
    fn merge(&mut self, a: Cell, b: Cell, passages: &Passages) {
        let mut ends = [a, b];
        ends.sort_by_key(|&end| self.cell_counts[self.label(end) as usize]);
        let [old, new] = ends.map(|end| self.label(end));
        if old == new {
            return;
        }
        self.relabel(ends[0], new);
        let mut open = vec![ends[0]];
        while let Some(cell) = open.pop() {
            for next in self.neighbours(cell, passages) {
                if self.label(next) == old {
                    self.relabel(next, new);
                    open.push(next);
                }
            }
        }
    }

    /// Floods from both cells in turn. If one flood runs dry before they meet, it is a region of
    /// its own, found at the cost of the smaller side. Returns whether that happened.
    fn split(&mut self, a: Cell, b: Cell, passages: &Passages) -> bool {
        let old = self.label(a);
        // Holds the old label, which would be freed if the floods covered its every cell.
        self.cell_counts[old as usize] += 1;
        let labels = [self.new_label(), self.new_label()];
        let mut floods = [vec![a], vec![b]];
        self.relabel(a, labels[0]);
        self.relabel(b, labels[1]);
        let mut dry_side = None;
        'flood: for turn in 0.. {
            let side = turn % 2;
            let Some(&cell) = floods[side].get(turn / 2) else {
                dry_side = Some(side);
                break;
            };
            for next in self.neighbours(cell, passages) {
                if self.label(next) == old {
                    self.relabel(next, labels[side]);
                    floods[side].push(next);
                } else if self.label(next) == labels[1 - side] {
                    break 'flood;
                }
            }
        }
        for side in (0..2).filter(|&side| Some(side) != dry_side) {
            for &cell in &floods[side] {
                self.relabel(cell, old);
            }
        }
        self.cell_counts[old as usize] -= 1;
        dry_side.is_some()
    }

    fn neighbours(&self, cell: Cell, passages: &Passages) -> SmallVec<[Cell; 6]> {
        let beside = Direction::STRAIGHT.map(|direction| cell.toward(direction, 1));
        let all = beside.iter().chain(passages.links_from(cell)).copied();
        all.filter(|&next| self.label(next) != CLOSED).collect()
    }

    fn index_of(&self, cell: Cell) -> Option<usize> {
        self.size?.index_of(cell)
    }

    fn label(&self, cell: Cell) -> u32 {
        self.index_of(cell)
            .map_or(CLOSED, |index| self.labels[index])
    }

    fn relabel(&mut self, cell: Cell, label: u32) {
        let Some(index) = self.index_of(cell) else {
            return;
        };
        let old = std::mem::replace(&mut self.labels[index], label);
        self.is_main[index / 64] &= !(1 << (index % 64));
        self.is_main[index / 64] |= u64::from(label == self.main_label) << (index % 64);
        self.cell_counts[label as usize] += 1;
        self.cell_counts[old as usize] -= 1;
        if old != CLOSED && self.cell_counts[old as usize] == 0 {
            self.free_labels.push(old);
        }
    }

    fn new_label(&mut self) -> u32 {
        self.free_labels.pop().unwrap_or_else(|| {
            self.cell_counts.push(0);
            self.cell_counts.len() as u32 - 1
        })
    }
}

/// Each entry is the parent of its set.
struct DisjointSets(Vec<u32>);

impl DisjointSets {
    fn add(&mut self) -> u32 {
        let set = self.0.len() as u32;
        self.0.push(set);
        set
    }

    fn root(&mut self, mut set: u32) -> u32 {
        while self.0[set as usize] != set {
            let grandparent = self.0[self.0[set as usize] as usize];
            self.0[set as usize] = grandparent;
            set = grandparent;
        }
        set
    }

    fn join(&mut self, a: u32, b: u32) -> u32 {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b) as usize] = a.min(b);
        a.min(b)
    }
}
