//! What a flood has paid to reach the cells of one level, in a frame that grows as it spreads.
//!
//! Tiles are 8 cells wide and 7 apart. They share their edges, so every step lies within a tile.

use super::tile::Bytes;
use crate::{Area, Cell, GridSize, MapId};

/// A mark is this less the cost of reaching the cell, so that fresh memory means that nothing has
/// been reached. It is the cost of some 130,000 cells of plain ground.
pub(super) const START: i32 = 1 << 29;

const PITCH: u16 = 7;
const MARKS_PER_WORK: u64 = 64;

#[derive(Default)]
pub(super) struct Buffers {
    pub(super) marks: Vec<i32>,
    /// For each tile, its promise while it is on the open list, and otherwise zero.
    pub(super) promises: Vec<i32>,
}

impl Buffers {
    pub(super) fn memory(&self) -> usize {
        (self.marks.capacity() + self.promises.capacity()) * size_of::<i32>()
    }
}

pub(super) struct Sheet {
    pub(super) map: MapId,
    /// Of the grid, when the search came to it.
    pub(super) size: GridSize,
    /// How far the first tile begins before the grid's first column and row.
    overhang: (u16, u16),
    /// The tiles of the whole level.
    all: Area,
    /// The tiles that the buffers hold.
    frame: Area,
    /// Marks in a row.
    pub(super) row: usize,
    pub(super) buffers: Buffers,
}

impl Sheet {
    /// Lays the tiles so that few cover `ends`.
    pub(super) fn new(
        map: MapId,
        size: GridSize,
        ends: Area,
        spare: Buffers,
        work: &mut u64,
    ) -> Self {
        let overhang = |min: u16, max: u16| {
            let margin = ((max - min + 2).next_multiple_of(PITCH) - (max - min)) / 2;
            (margin + PITCH - min % PITCH) % PITCH
        };
        let Area { min, max } = ends;
        let mut sheet = Self {
            map,
            size,
            overhang: (overhang(min.x, max.x), overhang(min.y, max.y)),
            all: size.area(min.level),
            frame: ends,
            row: 0,
            buffers: spare,
        };
        sheet.all.max = sheet.tile_of(sheet.all.max);
        let ends = Area::new(sheet.tile_of(min), sheet.tile_of(max));
        sheet.clear(ends, ends.min.distance(ends.max) / 2 + 1, work);
        sheet
    }

    /// Frames some tiles and a margin, with nothing reached.
    fn clear(&mut self, tiles: Area, margin: u16, work: &mut u64) {
        let wanted = Area {
            min: Area::around(tiles.min, margin).min,
            max: self.all.nearest_to(Area::around(tiles.max, margin).max),
        };
        let count = |area| sides(area).0 * sides(area).1;
        // Taking the whole level then costs less than growing again.
        let is_large = count(wanted) * 4 > count(self.all);
        self.frame = if is_large { self.all } else { wanted };
        let ((across, down), pitch) = (sides(self.frame), usize::from(PITCH));
        // One spare mark parts the rows, so that a look beyond the frame finds nothing reached.
        self.row = across * pitch + 2;
        zero(&mut self.buffers.marks, self.row * (down * pitch + 1));
        zero(&mut self.buffers.promises, across * down);
        *work += self.buffers.marks.len() as u64 / MARKS_PER_WORK;
    }

    #[inline]
    pub(super) fn level(&self) -> u16 {
        self.all.min.level
    }

    /// The last of the tiles that hold a cell.
    #[inline]
    fn tile_of(&self, cell: Cell) -> Cell {
        let (x, y) = (cell.x + self.overhang.0, cell.y + self.overhang.1);
        Cell { x, y, ..cell }.in_squares(PITCH)
    }

    /// The one, two or four tiles that hold a cell of the grid.
    pub(super) fn tiles_of(&self, cell: Cell) -> Area {
        let before = |at: u16, overhang: u16| (at + overhang).saturating_sub(1) / PITCH;
        let x = before(cell.x, self.overhang.0);
        let y = before(cell.y, self.overhang.1);
        Area::new(Cell { x, y, ..cell }, self.tile_of(cell))
    }

    /// The column and row of a tile's first cell, which may be off the grid.
    #[inline]
    pub(super) fn corner(&self, tile: Cell) -> (i32, i32) {
        let first = |tile: u16, overhang: u16| i32::from(tile * PITCH) - i32::from(overhang);
        (
            first(tile.x, self.overhang.0),
            first(tile.y, self.overhang.1),
        )
    }

    /// The cells of a tile that are on the grid.
    #[inline]
    pub(super) fn cells(&self, tile: Cell) -> Area {
        let (x, y) = self.corner(tile);
        let cell = |x: i32, y: i32| Cell {
            x: (x.max(0) as u16).min(self.size.width() - 1),
            y: (y.max(0) as u16).min(self.size.height() - 1),
            ..tile
        };
        let (min, max) = (cell(x, y), cell(x + 7, y + 7));
        Area { min, max }
    }

    /// A tile's part of a table over the grid, with zeros for what is off it.
    #[inline(always)]
    pub(super) fn read(&self, tile: Cell, table: &[u8]) -> Bytes {
        let (cells, mut bytes) = (self.cells(tile), [[0; 8]; 8]);
        if cells.max.x - cells.min.x + cells.max.y - cells.min.y < 2 * PITCH {
            return self.read_at_edge(tile, table);
        }
        let (first, width) = (self.size.index(cells.min), usize::from(self.size.width()));
        for (y, row) in bytes.iter_mut().enumerate() {
            row.copy_from_slice(&table[first + y * width..][..8]);
        }
        bytes
    }

    #[inline(never)]
    fn read_at_edge(&self, tile: Cell, table: &[u8]) -> Bytes {
        let (cells, (x, y), mut bytes) = (self.cells(tile), self.corner(tile), [[0; 8]; 8]);
        let rows = bytes[(-y).max(0) as usize..].iter_mut();
        for (row, span) in rows.zip(self.size.rows(cells)) {
            row[(-x).max(0) as usize..][..span.len()].copy_from_slice(&table[span]);
        }
        bytes
    }

    /// Where the marks of a tile in the frame begin.
    #[inline]
    pub(super) fn first_slot(&self, tile: Cell) -> usize {
        let (x, y) = (tile.x - self.frame.min.x, tile.y - self.frame.min.y);
        usize::from(y * PITCH) * self.row + usize::from(x * PITCH)
    }

    /// Where the mark of a cell is, if that is in the frame.
    #[inline]
    pub(super) fn slot(&self, cell: Cell) -> Option<usize> {
        let (left, top) = self.corner(self.frame.min);
        let x = usize::try_from(i32::from(cell.x) - left).ok()?;
        let y = usize::try_from(i32::from(cell.y) - top).ok()?;
        let slot = y * self.row + x;
        (x < self.row && slot < self.buffers.marks.len()).then_some(slot)
    }

    #[inline]
    pub(super) fn mark(&self, cell: Cell) -> i32 {
        self.slot(cell).map_or(0, |slot| self.buffers.marks[slot])
    }

    /// Of a tile in the frame.
    #[inline]
    pub(super) fn promise(&mut self, tile: Cell) -> &mut i32 {
        let slot = self.promise_slot(tile);
        &mut self.buffers.promises[slot]
    }

    #[inline]
    fn promise_slot(&self, tile: Cell) -> usize {
        let (x, y) = (tile.x - self.frame.min.x, tile.y - self.frame.min.y);
        usize::from(y) * sides(self.frame).0 + usize::from(x)
    }

    /// Makes the frame hold a tile, unless that is off the grid.
    #[inline]
    pub(super) fn include(&mut self, tile: Cell, spare: &mut Buffers, work: &mut u64) -> bool {
        self.frame.contains(tile) || self.all.contains(tile) && self.grow(tile, spare, work)
    }

    #[cold]
    fn grow(&mut self, tile: Cell, spare: &mut Buffers, work: &mut u64) -> bool {
        let (old, row) = (self.frame, self.row);
        std::mem::swap(&mut self.buffers, spare);
        let margin = old.min.distance(old.max) / 2 + 1;
        self.clear(old.union(Area::around(tile, 0)), margin, work);
        let (first_mark, first_promise) = (self.first_slot(old.min), self.promise_slot(old.min));
        let Buffers { marks, promises } = &mut self.buffers;
        copy_rows((&spare.marks, row), (&mut marks[first_mark..], self.row));
        copy_rows(
            (&spare.promises, sides(old).0),
            (&mut promises[first_promise..], sides(self.frame).0),
        );
        true
    }
}

#[inline]
fn sides(Area { min, max }: Area) -> (usize, usize) {
    (
        usize::from(max.x - min.x) + 1,
        usize::from(max.y - min.y) + 1,
    )
}

fn zero(buffer: &mut Vec<i32>, len: usize) {
    if buffer.capacity() < len {
        // The system hands out zeros without touching them.
        *buffer = vec![0; len];
    } else {
        buffer.clear();
        buffer.resize(len, 0);
    }
}

/// Each side comes with the length of its rows.
fn copy_rows(from: (&[i32], usize), to: (&mut [i32], usize)) {
    for (from, to) in from.0.chunks(from.1).zip(to.0.chunks_mut(to.1)) {
        to[..from.len()].copy_from_slice(from);
    }
}
