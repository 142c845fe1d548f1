//! Joining and cutting regions after an edit.

use super::{
    CLOSED, PieceId, Regions,
    chunk::{Chunk, SIDE, span},
    has,
};
use crate::{Area, Cell, passages::Passages};
use smallvec::SmallVec;

impl Regions {
    /// Opens or closes an area that is on the grid.
    pub(in crate::layer) fn fill(&mut self, area: Area, is_open: bool, passages: &Passages) {
        if area.min == area.max && self.flip(area.min, is_open) {
            return self.settle();
        }
        for chunk in area.in_squares(SIDE).cells() {
            if let Some(part) = self.cells.square(chunk, SIDE).intersection(area)
                && self.cut_anew(part, is_open)
            {
                match self.piece_at(part.min) {
                    Some(opened) => self.merge_with_neighbours(opened, passages),
                    None => self.split_around(part, passages),
                }
            }
        }
        self.settle();
    }

    pub(in crate::layer) fn link_changed(&mut self, a: Cell, b: Cell, passages: &Passages) {
        for end in [a, b] {
            let chunk = self.chunk_index(end);
            let ends = &mut self.chunks[chunk].link_ends;
            ends.retain(|&known| known != end);
            ends.extend((!passages.links_from(end).is_empty()).then_some(end));
        }
        match (self.piece_at(a), self.piece_at(b)) {
            (Some(near), Some(far)) if passages.links_from(a).contains(&b) => {
                self.merge(near, far, passages);
            }
            // The ends of a drop may never have been joined.
            (Some(near), Some(far)) if near != far && self.label(near) == self.label(far) => {
                self.split(near, far, passages);
            }
            _ => {}
        }
        self.settle();
    }

    /// Changes one cell without cutting its chunk anew, as most edits allow. Returns whether it has.
    fn flip(&mut self, cell: Cell, is_open: bool) -> bool {
        let (index, [x, y]) = (
            self.chunk_index(cell),
            [cell.x, cell.y].map(|at| usize::from(at % SIDE)),
        );
        let chunk = &mut self.chunks[index];
        let may_flip = has(&chunk.open, cell) != is_open && !chunk.link_ends.contains(&cell);
        let Some(piece) = may_flip.then(|| chunk.flip(x, y)).flatten() else {
            return false;
        };
        self.chief_cells[index][y] ^=
            u64::from(chunk.pieces[piece].label == self.chiefs[index]) << x;
        self.relabelled.push(index);
        true
    }

    /// Sets a part of one chunk, and says whether that changed it.
    fn cut_anew(&mut self, part: Area, is_open: bool) -> bool {
        let index = self.chunk_index(part.min);
        let (mut open, columns) = (self.chunks[index].open, span(part.min.x, part.max.x));
        for row in &mut open[(part.min.y % SIDE).into()..=(part.max.y % SIDE).into()] {
            *row = *row & !columns | (columns * u64::from(is_open));
        }
        if open == self.chunks[index].open {
            return false;
        }
        let mut new = Chunk::new(open);
        new.inherit_labels(&self.chunks[index]);
        new.link_ends = std::mem::take(&mut self.chunks[index].link_ends);
        for piece in &mut new.pieces {
            if piece.label == CLOSED {
                piece.label = self.new_label();
            }
            self.piece_counts[piece.label as usize] += 1;
        }
        for piece in std::mem::replace(&mut self.chunks[index], new).pieces {
            self.release(piece.label);
        }
        self.relabelled.push(index);
        true
    }

    fn merge_with_neighbours(&mut self, opened: PieceId, passages: &Passages) {
        for neighbour in self.neighbours(opened, passages) {
            self.merge(opened, neighbour, passages);
        }
    }

    /// Parts whatever only a closed area of one chunk had joined.
    fn split_around(&mut self, closed: Area, passages: &Passages) {
        let Area { min, max } = closed;
        let columns = [min.x.wrapping_sub(1), max.x + 1];
        let rows = [min.y.wrapping_sub(1), max.y + 1];
        let beside = (min.y..=max.y).flat_map(|y| columns.map(|x| Cell { x, y, ..min }));
        let over = (min.x..=max.x).flat_map(|x| rows.map(|y| Cell { x, y, ..min }));
        let linked = self.chunks[self.chunk_index(min)].link_ends.iter();
        let linked = linked.filter(|&&end| closed.contains(end));
        let linked = linked.flat_map(|&end| passages.links_from(end)).copied();
        let mut ends = SmallVec::<[PieceId; 8]>::new();
        for cell in beside.chain(over).chain(linked) {
            ends.extend(self.piece_at(cell).filter(|end| !ends.contains(end)));
        }
        for (position, &a) in ends.iter().enumerate() {
            // One earlier end that is still connected speaks for all that share its label.
            for &b in &ends[..position] {
                if self.label(a) == self.label(b) && !self.split(a, b, passages) {
                    break;
                }
            }
        }
    }

    /// Gives the smaller of two regions the label of the larger.
    fn merge(&mut self, a: PieceId, b: PieceId, passages: &Passages) {
        let mut ends = [a, b];
        ends.sort_by_key(|&end| self.piece_counts[self.label(end) as usize]);
        if self.label(a) != self.label(b) {
            self.spread(ends[0], self.label(ends[1]), passages);
        }
    }

    /// Gives another label to a piece, and to all with its label that it can reach.
    pub(super) fn spread(&mut self, first: PieceId, new: u32, passages: &Passages) {
        let old = self.label(first);
        self.relabel(first, new);
        let mut open = SmallVec::<[PieceId; 8]>::from_elem(first, 1);
        while let Some(piece) = open.pop() {
            for next in self.neighbours(piece, passages) {
                if self.label(next) == old {
                    self.relabel(next, new);
                    open.push(next);
                }
            }
        }
    }

    /// Floods from both pieces in turn. If one flood runs dry before they meet, it is a region of
    /// its own, found at the cost of the smaller side. Returns whether that happened.
    fn split(&mut self, a: PieceId, b: PieceId, passages: &Passages) -> bool {
        let old = self.label(a);
        // Holds the old label, which would be freed if the floods covered its every piece.
        self.piece_counts[old as usize] += 1;
        let labels = [self.new_label(), self.new_label()];
        let mut floods = [vec![a], vec![b]];
        self.relabel(a, labels[0]);
        self.relabel(b, labels[1]);
        let mut dry_side = None;
        'flood: for turn in 0.. {
            let side = turn % 2;
            let Some(&piece) = floods[side].get(turn / 2) else {
                dry_side = Some(side);
                break;
            };
            for next in self.neighbours(piece, passages) {
                if self.label(next) == old {
                    self.relabel(next, labels[side]);
                    floods[side].push(next);
                } else if self.label(next) == labels[1 - side] {
                    break 'flood;
                }
            }
        }
        for side in (0..2).filter(|&side| Some(side) != dry_side) {
            for &piece in &floods[side] {
                self.relabel(piece, old);
            }
        }
        self.release(old);
        dry_side.is_some()
    }

    /// Brings the chiefs up to date with the labels.
    pub(super) fn settle(&mut self) {
        self.relabelled.sort_unstable();
        self.relabelled.dedup();
        let width = usize::from(self.size.width());
        for index in self.relabelled.drain(..) {
            let row = index / width % usize::from(self.size.height());
            let chunk = Cell::new((index % width) as u16, row as u16);
            self.stamps.renew(Area::around(chunk, 0));
            self.chiefs[index] = self.chunks[index].chief();
            if let Some(cells) = self.chunks[index].chief_cells() {
                self.chief_cells[index] = cells;
            }
        }
        self.relabelled.shrink_to(64);
    }

    fn relabel(&mut self, id: PieceId, label: u32) {
        let index = self.size.index(id.chunk);
        let piece = &mut self.chunks[index].pieces[usize::from(id.piece)];
        let old = std::mem::replace(&mut piece.label, label);
        self.piece_counts[label as usize] += 1;
        self.release(old);
        if self.relabelled.last() != Some(&index) {
            self.relabelled.push(index);
        }
    }

    fn release(&mut self, label: u32) {
        if label != CLOSED {
            self.piece_counts[label as usize] -= 1;
            if self.piece_counts[label as usize] == 0 {
                self.free_labels.push(label);
            }
        }
    }

    pub(super) fn new_label(&mut self) -> u32 {
        self.free_labels.pop().unwrap_or_else(|| {
            self.piece_counts.push(0);
            self.piece_counts.len() as u32 - 1
        })
    }
}
