//! Sending one client its map, nearest first, and no faster than its line takes it.

use super::atlas::Sheet;
use crate::crowd::{
    frame::{News, write},
    piece::{Piece, SIDE},
};
use bevy_throng::prelude::*;
use std::{cmp::Reverse, collections::VecDeque};

/// Of far pieces on their way. At 2 Mbit/s, they hold up a frame by a quarter of a second.
const MOST_BYTES: usize = 64 << 10;

/// Of far pieces in one frame, since plain ones take few bytes but as much time.
const MOST_PIECES: usize = 128;

/// A client needs the ground that agents walk on, a little beyond what it sees.
const MARGIN: u16 = 10;

#[derive(Default)]
pub(super) struct Delivery {
    /// The last is the nearest to `sorted_for`.
    missing: Vec<Piece>,
    sorted_for: Option<Piece>,
    /// The bytes of pieces in each of the frames that are on their way, newest first.
    sent: VecDeque<usize>,
}

impl Delivery {
    pub(super) fn start_over(&mut self, grid: &Grid) {
        (self.missing, self.sorted_for) = (Piece::all(grid.size()).collect(), None);
    }

    /// `unanswered` is the number of frames that the client has yet to acknowledge.
    pub(super) fn write(
        &mut self,
        (sheet, grid): (&mut Sheet, &Grid),
        (eye, range): (Cell, u16),
        unanswered: u32,
        bytes: &mut Vec<u8>,
    ) {
        if !sheet.outdated.is_empty() {
            self.missing.extend(&sheet.outdated);
            self.sorted_for = None;
        }
        if self.missing.is_empty() {
            return *self = Self::default();
        }
        let (here, reach) = (Piece::of(eye), (range + MARGIN).div_ceil(SIDE));
        let levels =
            |piece: Piece| piece.level.abs_diff(here.level) * u16::from(grid.heights().is_none());
        let is_far = |piece: Piece| piece.distance(here) > reach || levels(piece) > 1;
        if self.sorted_for.replace(here) != Some(here) {
            self.missing.sort_unstable_by_key(|&piece| {
                Reverse((is_far(piece), piece.distance(here) + levels(piece), piece))
            });
            self.missing.dedup();
        }
        self.sent.truncate(unanswered as usize);
        let (on_the_way, start) = (self.sent.iter().sum::<usize>(), bytes.len());
        for count in 0.. {
            // Half in a frame, so that the line carries one while another is acknowledged.
            let room = MOST_BYTES.saturating_sub(on_the_way).min(MOST_BYTES / 2);
            let has_room = count < MOST_PIECES && bytes.len() - start < room;
            let Some(piece) = self.missing.pop_if(|piece| has_room || !is_far(*piece)) else {
                break;
            };
            write(bytes, &News::Piece(piece, sheet.packed(piece, grid)));
        }
        self.sent.push_front(bytes.len() - start);
    }
}
