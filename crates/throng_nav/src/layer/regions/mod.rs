//! Connected regions. A diagonal needs both cells beside it, so straight steps and links decide
//! what is connected, for four directions and for eight.
//!
//! Regions are made of the pieces of chunks. An edit cuts one chunk anew, and then floods pieces
//! and never cells.

mod chunk;
mod mend;
mod nearest;
mod stamps;

use crate::{Area, Cell, Direction, GridSize, passages::Passages};
use chunk::{Chunk, Rows, SIDE, ones, starts};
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

#[derive(Clone, Copy, PartialEq, Eq)]
struct PieceId {
    chunk: Cell,
    piece: u16,
}

#[derive(Clone)]
pub(crate) struct Regions {
    cells: GridSize,
    /// In chunks.
    size: GridSize,
    chunks: Vec<Chunk>,
    /// For each chunk the region of its largest piece, and one bit per cell for that region. Most
    /// questions are about it, and these stay in cache where the chunks do not.
    chiefs: Vec<u32>,
    chief_cells: Vec<Rows>,
    /// Chunks whose labels have changed since `chiefs` was right.
    relabelled: Vec<usize>,
    /// By label.
    piece_counts: Vec<u32>,
    free_labels: Vec<u32>,
    pub(crate) stamps: stamps::Stamps,
}

impl Regions {
    pub(super) fn build(cells: GridSize, costs: &[u8], passages: &Passages) -> Self {
        let size = cells.in_squares(SIDE);
        let cut = |chunk| {
            let mut open = [0; SIDE as usize];
            for (bits, row) in open.iter_mut().zip(cells.rows(cells.square(chunk, SIDE))) {
                *bits = super::bits(&costs[row], u8::MAX);
            }
            Chunk::new(open)
        };
        let mut regions = Self {
            cells,
            size,
            chunks: size.cells().map(cut).collect(),
            chiefs: vec![CLOSED; size.cell_count()],
            chief_cells: vec![[0; SIDE as usize]; size.cell_count()],
            relabelled: Vec::new(),
            piece_counts: vec![0],
            free_labels: Vec::new(),
            stamps: stamps::Stamps::new(cells),
        };
        regions.chunks.shrink_to_fit();
        for end in passages.link_ends() {
            let chunk = regions.chunk_index(end);
            regions.chunks[chunk].link_ends.push(end);
        }
        for chunk in size.cells() {
            for piece in 0..regions.chunk(chunk).pieces.len() as u16 {
                if regions.label(PieceId { chunk, piece }) == CLOSED {
                    let label = regions.new_label();
                    regions.spread(PieceId { chunk, piece }, label, passages);
                }
            }
        }
        regions.settle();
        regions
    }

    /// Notes that the terrain of an area has changed, and with it what is in range of what.
    pub(super) fn touch(&mut self, area: Area) {
        self.stamps.renew(area.in_squares(SIDE));
    }

    pub(super) fn memory(&self) -> usize {
        self.chunks.len() * (size_of::<Chunk>() + size_of::<Rows>())
    }

    /// The region of a cell that is on the grid.
    #[inline]
    pub(crate) fn at(&self, cell: Cell) -> Option<Region> {
        let chunk = self.chunk_index(cell);
        match has(&self.chief_cells[chunk], cell) {
            true => Some(Region(self.chiefs[chunk])),
            false => self.look_up(cell),
        }
    }

    /// One word of each cache line that holds the rows around a cell on the grid.
    #[inline]
    pub(super) fn words_near(&self, cell: Cell) -> [&u64; 3] {
        let (rows, y) = (&self.chief_cells[self.chunk_index(cell)], cell.y % SIDE);
        [y, y.saturating_sub(8), (y + 8).min(SIDE - 1)].map(|y| &rows[usize::from(y)])
    }

    /// Whether a cell that is on the grid is in a region.
    #[inline]
    pub(crate) fn contains(&self, region: Region, cell: Cell) -> bool {
        let chunk = self.chunk_index(cell);
        match region.0 == self.chiefs[chunk] {
            true => has(&self.chief_cells[chunk], cell),
            false => self.look_up(cell) == Some(region),
        }
    }

    /// Sets a bit in `rows` for each open cell of an area on the grid, from bit `first` on, and
    /// returns the ends of links in the chunks that it touches.
    pub(crate) fn read(&self, area: Area, rows: &mut [u64], first: u16) -> SmallVec<[Cell; 8]> {
        let mut link_ends = SmallVec::new();
        for chunk in area.in_squares(SIDE).cells() {
            let (square, chunk) = (self.cells.square(chunk, SIDE), self.chunk(chunk));
            let (min, max) = (square.nearest_to(area.min), square.nearest_to(area.max));
            let open = &chunk.open[usize::from(min.y % SIDE)..=usize::from(max.y % SIDE)];
            let (columns, shift) = (chunk::span(min.x, max.x), first + min.x - area.min.x);
            for (row, open) in rows[usize::from(min.y - area.min.y)..].iter_mut().zip(open) {
                *row |= (open & columns) >> (min.x % SIDE) << shift;
            }
            link_ends.extend_from_slice(&chunk.link_ends);
        }
        link_ends
    }

    pub(super) fn count(&self) -> usize {
        self.piece_counts.len() - 1 - self.free_labels.len()
    }

    #[inline(never)]
    fn look_up(&self, cell: Cell) -> Option<Region> {
        self.piece_at(cell).map(|piece| Region(self.label(piece)))
    }

    #[inline]
    fn chunk_index(&self, cell: Cell) -> usize {
        self.size.index(cell.in_squares(SIDE))
    }

    fn chunk(&self, chunk: Cell) -> &Chunk {
        &self.chunks[self.size.index(chunk)]
    }

    fn piece_at(&self, cell: Cell) -> Option<PieceId> {
        let chunk = cell.in_squares(SIDE);
        let (x, y) = ((cell.x % SIDE).into(), (cell.y % SIDE).into());
        (self.cells.contains(cell) && has(&self.chunk(chunk).open, cell)).then(|| {
            let piece = self.chunk(chunk).piece_at(x, y) as u16;
            PieceId { chunk, piece }
        })
    }

    fn label(&self, id: PieceId) -> u32 {
        self.chunk(id.chunk).pieces[usize::from(id.piece)].label
    }

    /// The pieces that one step or link leads to. Some may come more than once.
    fn neighbours(&self, id: PieceId, passages: &Passages) -> SmallVec<[PieceId; 16]> {
        let (here, own) = (self.chunk(id.chunk), usize::from(id.piece));
        let mut found = SmallVec::new();
        for direction in Direction::STRAIGHT {
            let (chunk, back) = (id.chunk.toward(direction, 1), direction.turned(4));
            if here.pieces[own].edges & direction.bit() != 0 && self.size.contains(chunk) {
                let there = self.chunk(chunk);
                let mut crossings = starts(here.edge(direction) & there.edge(back));
                if own == here.largest {
                    crossings &= here.largest_edge(direction);
                    if crossings & there.largest_edge(back) != 0 {
                        let piece = there.largest as u16;
                        found.push(PieceId { chunk, piece });
                        crossings &= !there.largest_edge(back);
                    }
                }
                for along in ones(crossings) {
                    if here.piece_on_edge(direction, along) == own {
                        let piece = there.piece_on_edge(back, along) as u16;
                        let next = PieceId { chunk, piece };
                        if found.last() != Some(&next) {
                            found.push(next);
                        }
                    }
                }
            }
        }
        for &end in &here.link_ends {
            if self.piece_at(end) == Some(id) {
                let far = passages.links_from(end).iter();
                found.extend(far.filter_map(|&far| self.piece_at(far)));
            }
        }
        found
    }
}

#[inline]
fn has(rows: &Rows, cell: Cell) -> bool {
    rows[usize::from(cell.y % SIDE)] >> (cell.x % SIDE) & 1 == 1
}
