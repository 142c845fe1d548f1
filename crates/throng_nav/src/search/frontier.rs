//! The nodes of one search and its open list.
//!
//! Jump points are sparse, so a hash table that grows with the search stays in cache where an
//! array over the map would not, and a paused search holds little memory.

use crate::{Direction, Spot};
use std::{cmp::Reverse, collections::BinaryHeap};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Arrival {
    Start,
    Walk(Direction),
    Link,
    Portal,
}

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub(super) spot: Spot,
    pub(super) cost: u64,
    pub(super) parent: u32,
    pub(super) arrival: Arrival,
    expanded: bool,
}

impl Node {
    #[inline]
    pub(super) fn new(spot: Spot, cost: u64, parent: u32, arrival: Arrival) -> Self {
        Self {
            spot,
            cost,
            parent,
            arrival,
            expanded: false,
        }
    }
}

const EMPTY: u32 = u32::MAX;
const FIRST_TABLE_LEN: usize = 128;
/// From here on, memory counts for more than the time to grow.
const LARGE_TABLE_LEN: usize = 1 << 19;

#[derive(Default)]
pub(super) struct Frontier {
    nodes: Vec<Node>,
    /// Open addressing; at most a quarter full.
    table: Vec<u32>,
    /// Leaves as many bits of a hash as the table needs.
    shift: u32,
    /// Estimated total cost above the complement of the node, so that the newest wins a tie.
    open: BinaryHeap<Reverse<u128>>,
    /// Nodes that tie with the one being expanded. They come next, and skip the heap.
    ties: Vec<u32>,
    /// The estimated total cost of the node being expanded.
    pub(super) best: u64,
}

impl Frontier {
    pub(super) fn memory(&self) -> usize {
        self.nodes.capacity() * size_of::<Node>()
            + self.open.capacity() * size_of::<u128>()
            + (self.table.capacity() + self.ties.capacity()) * size_of::<u32>()
    }

    pub(super) fn restart(&mut self, start: Spot, estimate: u64) {
        self.open.clear();
        self.ties.clear();
        self.nodes.clear();
        self.rebuild_table(FIRST_TABLE_LEN);
        self.best = estimate;
        self.offer(Node::new(start, 0, 0, Arrival::Start), || estimate);
    }

    #[inline]
    pub(super) fn node(&self, id: u32) -> Node {
        self.nodes[id as usize]
    }

    #[inline]
    pub(super) fn pop(&mut self) -> Option<(u32, Node)> {
        loop {
            let id = match self.ties.pop() {
                Some(id) => id,
                None => {
                    let Reverse(key) = self.open.pop()?;
                    self.best = (key >> 64) as u64;
                    !(key as u32)
                }
            };
            let node = &mut self.nodes[id as usize];
            if !std::mem::replace(&mut node.expanded, true) {
                return Some((id, *node));
            }
        }
    }

    /// Opens the node unless its spot has been reached as cheaply before.
    #[inline(always)]
    pub(super) fn offer(&mut self, node: Node, estimate: impl FnOnce() -> u64) {
        let slot = self.slot(node.spot);
        let mut id = self.table[slot];
        if id == EMPTY {
            id = self.nodes.len() as u32;
            self.table[slot] = id;
            self.nodes.push(node);
            if self.nodes.len() * 4 > self.table.len() {
                let is_large = self.table.len() >= LARGE_TABLE_LEN;
                self.rebuild_table(self.table.len() * if is_large { 2 } else { 8 });
            }
        } else if node.cost < self.nodes[id as usize].cost {
            self.nodes[id as usize] = node;
        } else {
            return;
        }
        match node.cost + estimate() {
            total if total <= self.best => self.ties.push(id),
            total => self
                .open
                .push(Reverse(u128::from(total) << 64 | u128::from(!id))),
        }
    }

    #[inline(always)]
    fn slot(&self, spot: Spot) -> usize {
        let wanted = key(spot);
        let mask = self.table.len() - 1;
        let hash = wanted.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut slot = (hash >> self.shift) as usize;
        while self.table[slot] != EMPTY && key(self.nodes[self.table[slot] as usize].spot) != wanted
        {
            slot = (slot + 1) & mask;
        }
        slot
    }

    #[cold]
    fn rebuild_table(&mut self, len: usize) {
        self.table.clear();
        self.table.resize(len, EMPTY);
        self.shift = u64::BITS - len.ilog2();
        for id in 0..self.nodes.len() {
            let slot = self.slot(self.nodes[id].spot);
            self.table[slot] = id as u32;
        }
    }
}

#[inline]
fn key(Spot { map, cell }: Spot) -> u64 {
    u64::from(cell.x)
        | u64::from(cell.y) << 16
        | u64::from(cell.level) << 32
        | u64::from(map.0) << 48
}
