//! The cells at the edge of a field, in buckets by the cost that they have been offered.

use crate::{Spot, search::STRAIGHT};
use std::{cmp::Reverse, collections::BinaryHeap};

/// No step is cheaper than a bucket is wide, so the order within one does not matter.
pub(super) const WIDTH: u32 = STRAIGHT as u32;
/// More than the dearest step to a neighbour spans.
const RING: u32 = 512;

/// It may also hold cells whose offer has changed since.
#[derive(Clone, Default)]
pub(super) struct Rim {
    /// The buckets from `next` on.
    ring: Vec<Vec<Spot>>,
    in_ring: usize,
    /// What was too far ahead for the ring, by bucket.
    far: BinaryHeap<Reverse<(u32, Spot)>>,
    next: u32,
    /// How many it held when it was last weeded.
    weeded: usize,
}

impl Rim {
    #[inline]
    pub(super) fn push(&mut self, spot: Spot, cost: u32) {
        let bucket = cost / WIDTH;
        if bucket.wrapping_sub(self.next) < RING {
            self.ring.resize_with(RING as usize, Vec::new);
            self.ring[(bucket % RING) as usize].push(spot);
            self.in_ring += 1;
        } else {
            self.far.push(Reverse((bucket, spot)));
        }
    }

    /// Moves the first bucket that holds anything into `cells`, and returns its number. If that is
    /// not under `end`, it goes on to `end` and no further.
    pub(super) fn pop(&mut self, end: u32, cells: &mut Vec<Spot>) -> Option<u32> {
        cells.clear();
        while cells.is_empty() {
            if self.in_ring == 0 {
                let first = self.far.peek().map_or(end, |first| first.0.0);
                self.next = self.next.max(first.min(end));
            }
            if self.next >= end {
                return None;
            }
            if let Some(bucket) = self.ring.get_mut((self.next % RING) as usize) {
                self.in_ring -= bucket.len();
                cells.append(bucket);
            }
            while let Some(&Reverse((bucket, spot))) = self.far.peek()
                && bucket <= self.next
            {
                cells.push(spot);
                self.far.pop();
            }
            self.next += 1;
        }
        Some(self.next - 1)
    }

    /// Drops the outdated cells if they may be the greater part, or edits would pile them up.
    pub(super) fn weed(&mut self, offer_of: impl Fn(Spot) -> Option<u32>) {
        if self.in_ring + self.far.len() < 2 * self.weeded + 1024 {
            return;
        }
        let far = self.far.drain().map(|Reverse((_, spot))| spot);
        let mut spots = Vec::from_iter(far.chain(self.ring.drain(..).flatten()));
        spots.sort_unstable();
        spots.dedup();
        self.in_ring = 0;
        for spot in spots {
            offer_of(spot).inspect(|&cost| self.push(spot, cost));
        }
        self.weeded = self.in_ring + self.far.len();
    }
}
