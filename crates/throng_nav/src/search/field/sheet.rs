//! A field's costs on one map, in tiles that are made when the field first reaches them.

use crate::{Cell, Direction, GridSize, Spot};
use std::collections::BTreeSet;

const SIDE: u16 = 32;
const TILE: usize = SIDE as usize * SIDE as usize;

/// Twice a cell's cost, and one more while a lower cost may yet be found.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entry(u32);

impl Entry {
    pub(super) const NONE: Self = Self(u32::MAX);

    /// [`NONE`](Self::NONE) for a cost that is too high to hold.
    #[inline]
    pub(super) fn offer(cost: u64) -> Self {
        Self((cost << 1 | 1).min(u32::MAX.into()) as u32)
    }

    #[inline]
    pub(super) fn cost(self) -> u32 {
        self.0 >> 1
    }

    #[inline]
    pub(super) fn settled(self) -> Option<u32> {
        (self.0 & 1 == 0).then_some(self.cost())
    }

    #[inline]
    pub(super) fn offered(self) -> Option<u32> {
        (self.0 & 1 == 1 && self != Self::NONE).then_some(self.cost())
    }
}

#[derive(Clone)]
pub(super) struct FieldSheet {
    pub(super) size: GridSize,
    size_in_tiles: GridSize,
    /// The number of each tile. Those that have not been made share tile 0, which stays blank.
    numbers: Vec<u32>,
    entries: Vec<Entry>,
    /// How many cells are settled, by tile number.
    settled: Vec<u16>,
    /// The exit and the entrance of at least every portal that leads here.
    pub(super) arrivals: BTreeSet<(Cell, Spot)>,
}

impl FieldSheet {
    pub(super) fn new(size: GridSize, arrivals: BTreeSet<(Cell, Spot)>) -> Self {
        let size_in_tiles = size.in_squares(SIDE);
        Self {
            size,
            size_in_tiles,
            numbers: vec![0; size_in_tiles.cell_count()],
            entries: vec![Entry::NONE; TILE],
            settled: vec![0],
            arrivals,
        }
    }

    #[inline]
    pub(super) fn get(&self, cell: Cell) -> Entry {
        match self.size.contains(cell) {
            true => self.entries[place(self.numbers[self.tile_of(cell)], cell)],
            false => Entry::NONE,
        }
    }

    /// Where the entry of a cell on the map is.
    #[inline]
    pub(super) fn slot(&mut self, cell: Cell) -> usize {
        let tile = self.tile_of(cell);
        if self.numbers[tile] == 0 {
            self.make(tile);
        }
        place(self.numbers[tile], cell)
    }

    /// The same for the neighbour of a cell whose slot is known.
    #[inline]
    pub(super) fn slot_beside(&mut self, slot: usize, cell: Cell, way: Direction) -> usize {
        let is_inner = |along: u16| (1..SIDE - 1).contains(&(along % SIDE));
        let (dx, dy) = way.offset();
        match is_inner(cell.x) && is_inner(cell.y) {
            true => slot.wrapping_add_signed((dy * i32::from(SIDE) + dx) as isize),
            false => self.slot(cell.toward(way, 1)),
        }
    }

    #[inline]
    pub(super) fn at(&self, slot: usize) -> Entry {
        self.entries[slot]
    }

    #[inline]
    pub(super) fn put(&mut self, slot: usize, entry: Entry) {
        let old = std::mem::replace(&mut self.entries[slot], entry);
        if old.settled().is_some() {
            self.settled[slot / TILE] -= 1;
        }
    }

    /// Makes an offer final.
    #[inline]
    pub(super) fn settle(&mut self, slot: usize) {
        self.entries[slot].0 &= !1;
        self.settled[slot / TILE] += 1;
    }

    pub(super) fn cells(&self) -> u64 {
        self.settled.iter().copied().map(u64::from).sum()
    }

    /// Of the tiles that hold a settled cell, so that it does not depend on earlier edits.
    pub(super) fn memory(&self) -> usize {
        match self.settled.iter().filter(|&&cells| cells > 0).count() {
            0 => 0,
            tiles => ((tiles + 1) * TILE + self.numbers.len()) * size_of::<u32>(),
        }
    }

    #[inline]
    fn tile_of(&self, cell: Cell) -> usize {
        self.size_in_tiles.index(cell.in_squares(SIDE))
    }

    #[cold]
    fn make(&mut self, tile: usize) {
        self.numbers[tile] = self.settled.len() as u32;
        self.settled.push(0);
        self.entries.extend([Entry::NONE; TILE]);
    }
}

#[inline]
fn place(number: u32, cell: Cell) -> usize {
    number as usize * TILE + usize::from(cell.y % SIDE * SIDE + cell.x % SIDE)
}
