//! The tiles that wait for a visit, the most promising first.

use super::Place;
use std::collections::BinaryHeap;

#[derive(Default)]
pub(super) struct OpenList {
    /// A promise above an index of `tiles`. Keys of one word are compared with no branch.
    keys: BinaryHeap<u64>,
    tiles: Vec<Place>,
}

impl OpenList {
    pub(super) fn memory(&self) -> usize {
        self.keys.capacity() * size_of::<u64>() + self.tiles.capacity() * size_of::<Place>()
    }

    pub(super) fn clear(&mut self) {
        self.keys.clear();
        self.tiles.clear();
    }

    #[inline]
    pub(super) fn push(&mut self, promise: i32, tile: Place) {
        let index = self.tiles.len() as u64;
        self.tiles.push(tile);
        self.keys.push((promise as u64) << 32 | index);
    }

    /// The best promise and its tile, unless that is no better than `bound`.
    #[inline]
    pub(super) fn pop_above(&mut self, bound: i32) -> Option<(i32, Place)> {
        let key = *self.keys.peek()?;
        let promise = Some((key >> 32) as i32).filter(|&promise| promise > bound)?;
        self.keys.pop();
        Some((promise, self.tiles[key as u32 as usize]))
    }
}
