//! A square of 64 × 64 cells, one bit each, and the pieces into which its walls cut it.

use crate::{Cell, Direction};
use smallvec::SmallVec;

pub(super) const SIDE: u16 = 64;
pub(super) type Rows = [u64; SIDE as usize];

/// Cells that can reach each other without leaving the chunk.
#[derive(Clone, Copy, Default)]
pub(super) struct Piece {
    pub(super) label: u32,
    cells: u16,
    /// The bits of the directions in which it touches the edge of the chunk.
    pub(super) edges: u8,
    /// Whether it was in the region of the largest piece when [`Chunk::chief_cells`] last looked.
    is_chief: bool,
}

#[derive(Clone)]
pub(super) struct Chunk {
    pub(super) open: Rows,
    /// The first and the last column, with a bit for each row.
    columns: [u64; 2],
    /// How many runs of open cells lie above each row.
    runs_above: [u16; SIDE as usize],
    pieces_by_run: Vec<u16>,
    pub(super) pieces: Vec<Piece>,
    pub(super) largest: usize,
    /// Its cells along each edge. Most crossings are between largest pieces, and need no look-up.
    largest_edges: [u64; 4],
    pub(super) link_ends: Vec<Cell>,
}

impl Chunk {
    /// The pieces have no labels yet.
    pub(super) fn new(open: Rows) -> Self {
        let column = |x: u16| open.iter().rfold(0, |bits, row| bits << 1 | row >> x & 1);
        let mut chunk = Self {
            open,
            columns: [column(0), column(SIDE - 1)],
            runs_above: [0; SIDE as usize],
            pieces_by_run: Vec::new(),
            pieces: Vec::new(),
            largest: 0,
            largest_edges: [0; 4],
            link_ends: Vec::new(),
        };
        chunk.join_runs();
        chunk.number_pieces();
        chunk.largest_edges = Direction::STRAIGHT.map(|direction| {
            let runs = runs(chunk.edge(direction));
            let piece = |run: u64| chunk.piece_on_edge(direction, run.trailing_zeros() as usize);
            runs.filter(|&run| piece(run) == chunk.largest).sum()
        });
        chunk
    }

    /// Leaves in `pieces_by_run` an earlier run of the same piece, or the run itself for the first.
    fn join_runs(&mut self) {
        let mut parents: Vec<u16> = Vec::with_capacity(2 * usize::from(SIDE));
        for y in 0..self.open.len() {
            let first = parents.len() as u16;
            self.runs_above[y] = first;
            parents.extend(first..first + starts(self.open[y]).count_ones() as u16);
            let above = if y > 0 { self.open[y - 1] } else { 0 };
            for x in ones(starts(self.open[y] & above)) {
                let [a, b] = [y - 1, y].map(|y| root(&mut parents, self.run_at(x, y)));
                parents[a.max(b)] = a.min(b) as u16;
            }
        }
        self.pieces_by_run = parents;
    }

    fn number_pieces(&mut self) {
        for (run, (y, cells)) in all_runs(&self.open).enumerate() {
            let parent = usize::from(self.pieces_by_run[run]);
            self.pieces_by_run[run] = if parent == run {
                self.pieces.push(Piece::default());
                self.pieces.len() as u16 - 1
            } else {
                self.pieces_by_run[parent]
            };
            let piece = &mut self.pieces[usize::from(self.pieces_by_run[run])];
            piece.cells += cells.count_ones() as u16;
            let touches = [cells >> 63 == 1, y == 63, cells & 1 == 1, y == 0];
            for (direction, touches) in Direction::STRAIGHT.into_iter().zip(touches) {
                piece.edges |= direction.bit() * u8::from(touches);
            }
        }
        let largest = (0..self.pieces.len()).max_by_key(|&piece| self.pieces[piece].cells);
        self.largest = largest.unwrap_or(0);
    }

    /// Opens or closes one cell, if that plainly joins and parts nothing. Returns its piece if so.
    pub(super) fn flip(&mut self, x: usize, y: usize) -> Option<usize> {
        [x, y].iter().all(|at| (1..63).contains(at)).then_some(())?;
        let ring = Direction::ALL.map(|way| {
            let (right, down) = way.offset();
            (
                x.wrapping_add_signed(right as isize),
                y.wrapping_add_signed(down as isize),
            )
        });
        let is_open = ring.map(|(x, y)| self.open[y] >> x & 1 == 1);
        // The last straight neighbour of each stretch that is joined round the cell.
        let mut ends = [0, 2, 4, 6]
            .into_iter()
            .filter(|&way| is_open[way] && !(is_open[way + 1] && is_open[(way + 2) % 8]));
        let beside = ends.next().or(is_open[0].then_some(0))?;
        ends.next().is_none().then_some(())?;
        let (piece, old) = (self.piece_at(ring[beside].0, ring[beside].1), self.open[y]);
        let new = old ^ 1 << x;
        let pieces = SmallVec::<[u16; 32]>::from_iter(runs(new).map(|run| match run & old {
            0 => piece as u16,
            kept => self.piece_at(kept.trailing_zeros() as usize, y) as u16,
        }));
        let (first, count) = (
            usize::from(self.runs_above[y]),
            starts(old).count_ones() as usize,
        );
        let more = pieces.len() as i16 - count as i16;
        self.pieces_by_run.splice(first..first + count, pieces);
        (self.runs_above[y + 1..].iter_mut())
            .for_each(|above| *above = above.wrapping_add_signed(more));
        let cells = &mut self.pieces[piece].cells;
        (*cells, self.open[y]) = (if new > old { *cells + 1 } else { *cells - 1 }, new);
        Some(piece)
    }

    /// Gives each piece the label that one of its cells had before an edit, if any was open.
    pub(super) fn inherit_labels(&mut self, old: &Self) {
        for ((y, cells), &piece) in all_runs(&self.open).zip(&self.pieces_by_run) {
            let (label, kept) = (
                &mut self.pieces[usize::from(piece)].label,
                cells & old.open[y],
            );
            if *label == super::CLOSED && kept != 0 {
                *label = old.pieces[old.piece_at(kept.trailing_zeros() as usize, y)].label;
            }
        }
    }

    #[inline]
    fn run_at(&self, x: usize, y: usize) -> usize {
        let begun = (starts(self.open[y]) << (63 - x)).count_ones();
        usize::from(self.runs_above[y]) + begun as usize - 1
    }

    /// The piece of an open cell.
    #[inline]
    pub(super) fn piece_at(&self, x: usize, y: usize) -> usize {
        self.pieces_by_run[self.run_at(x, y)].into()
    }

    /// The open cells along one edge.
    pub(super) fn edge(&self, direction: Direction) -> u64 {
        let edges = [
            self.columns[1],
            self.open[63],
            self.columns[0],
            self.open[0],
        ];
        edges[direction as usize / 2]
    }

    /// Those that belong to the largest piece.
    pub(super) fn largest_edge(&self, direction: Direction) -> u64 {
        self.largest_edges[direction as usize / 2]
    }

    /// The piece of an open cell of one edge.
    pub(super) fn piece_on_edge(&self, direction: Direction, along: usize) -> usize {
        let (x, y) = [(63, along), (along, 63), (0, along), (along, 0)][direction as usize / 2];
        self.piece_at(x, y)
    }

    /// The cells of the pieces that are wanted.
    pub(super) fn cells_of(&self, is_wanted: impl Fn(usize) -> bool) -> Rows {
        if (0..self.pieces.len()).all(&is_wanted) {
            return self.open;
        }
        let mut rows = [0; SIDE as usize];
        for ((y, cells), &piece) in all_runs(&self.open).zip(&self.pieces_by_run) {
            rows[y] |= cells * u64::from(is_wanted(piece.into()));
        }
        rows
    }

    /// The label of the largest piece.
    pub(super) fn chief(&self) -> u32 {
        let largest = self.pieces.get(self.largest);
        largest.map_or(super::CLOSED, |piece| piece.label)
    }

    /// The cells that have that label, unless they are the same as at the last call.
    pub(super) fn chief_cells(&mut self) -> Option<Rows> {
        let (chief, mut differs) = (self.chief(), self.pieces.is_empty());
        for piece in &mut self.pieces {
            let is_chief = piece.label == chief;
            differs |= std::mem::replace(&mut piece.is_chief, is_chief) != is_chief;
        }
        differs.then(|| self.cells_of(|piece| self.pieces[piece].is_chief))
    }
}

/// The bits from one column to another, both included.
pub(super) fn span(left: u16, right: u16) -> u64 {
    u64::MAX << (left % SIDE) & u64::MAX >> (SIDE - 1 - right % SIDE)
}

/// The first bit of each run of ones.
#[inline]
pub(super) fn starts(bits: u64) -> u64 {
    bits & !(bits << 1)
}

pub(super) fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(lowest)
    })
}

/// The row and the bits of each run of open cells.
fn all_runs(rows: &Rows) -> impl Iterator<Item = (usize, u64)> {
    let (mut y, mut rest) = (0, rows[0]);
    std::iter::from_fn(move || {
        while rest == 0 {
            y += 1;
            rest = *rows.get(y)?;
        }
        Some((y, take_run(&mut rest)))
    })
}

fn runs(mut bits: u64) -> impl Iterator<Item = u64> {
    std::iter::from_fn(move || (bits != 0).then(|| take_run(&mut bits)))
}

fn take_run(bits: &mut u64) -> u64 {
    // Adding the lowest bit carries through the first run, and clears it.
    let run = *bits & !bits.wrapping_add(*bits & bits.wrapping_neg());
    *bits ^= run;
    run
}

fn root(parents: &mut [u16], mut run: usize) -> usize {
    while usize::from(parents[run]) != run {
        parents[run] = parents[usize::from(parents[run])];
        run = parents[run].into();
    }
    run
}
