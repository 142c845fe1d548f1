//! Where intents live. Memory follows the most that were alive at once.

use super::{IntentHandle, MAX_INTENTS, entry::Entry, handle::PoolIndex, intent::Intent};
use crate::tick::{parallel::lock, prefetch::prefetch_ends};
use bevy_ecs::prelude::*;
use std::{
    num::NonZeroU32,
    sync::{Mutex, OnceLock},
};
use throng_nav::Spot;

const PAGE_LEN: u32 = 1024;
/// How many free entries a thread takes at a time.
const BATCH: usize = 64;

/// Every entry belongs to one agent, and so to one thread at a time.
#[derive(Resource)]
pub(crate) struct IntentPool {
    pages: Box<[OnceLock<Box<[Entry; PAGE_LEN as usize]>>]>,
    stock: Mutex<Stock>,
    limit: u32,
}

#[derive(Default)]
struct Stock {
    free: Vec<PoolIndex>,
    made: u32,
}

impl IntentPool {
    pub(crate) fn new(limit: u32) -> Self {
        let limit = limit.min(MAX_INTENTS);
        Self {
            pages: (0..=limit / PAGE_LEN).map(|_| OnceLock::new()).collect(),
            stock: Mutex::default(),
            limit,
        }
    }

    /// Stores an intent in an entry from `free`, which is refilled if need be.
    #[inline]
    pub(crate) fn insert(&self, free: &mut Vec<PoolIndex>, intent: Intent) -> Option<IntentHandle> {
        if free.is_empty() {
            let mut stock = lock(&self.stock);
            // Near the limit, no thread may sit on entries that another needs.
            let batch = BATCH.min(1 + (self.limit - stock.made) as usize / (BATCH * BATCH));
            free.extend((0..batch).map_while(|_| self.take(&mut stock)));
            free.reverse();
        }
        self.prefetch(free.get(free.len().wrapping_sub(4)).copied());
        Some(self.occupy(free.pop()?, intent))
    }

    /// Stores an intent for a caller that keeps no free entries.
    pub(crate) fn insert_one(&self, intent: Intent) -> Option<IntentHandle> {
        let index = self.take(&mut lock(&self.stock))?;
        Some(self.occupy(index, intent))
    }

    /// Ends an intent, and returns it with the handle that it had.
    #[inline]
    pub(crate) fn remove(
        &self,
        free: &mut Vec<PoolIndex>,
        index: PoolIndex,
    ) -> (IntentHandle, Intent) {
        let removed = self.get(index);
        self.release(free, index);
        removed
    }

    /// Ends an intent that the caller has just read.
    #[inline]
    pub(crate) fn release(&self, free: &mut Vec<PoolIndex>, index: PoolIndex) {
        // An entry whose version would wrap is retired.
        if self.entry(index).next_version() < IntentHandle::LAST_VERSION {
            free.push(index);
        }
    }

    #[inline(always)]
    pub(crate) fn prefetch(&self, index: Option<PoolIndex>) {
        index.inspect(|&index| prefetch_ends(self.entry(index)));
    }

    pub(crate) fn give_back(&self, free: &mut Vec<PoolIndex>) {
        lock(&self.stock).free.append(free);
    }

    /// The intent of a handle that is not stale.
    pub(crate) fn resolve(&self, handle: IntentHandle) -> Option<Intent> {
        let index = handle.index().0.get();
        let page = self.pages.get((index / PAGE_LEN) as usize)?.get()?;
        let entry = &page[(index % PAGE_LEN) as usize];
        let is_live = entry.version() == handle.version() && handle.version() % 2 == 1;
        is_live.then(|| entry.read())
    }

    #[inline(always)]
    pub(crate) fn get(&self, index: PoolIndex) -> (IntentHandle, Intent) {
        let entry = self.entry(index);
        (IntentHandle::new(index, entry.version()), entry.read())
    }

    #[inline(always)]
    pub(crate) fn next(&self, index: PoolIndex) -> Option<PoolIndex> {
        self.entry(index).next()
    }

    #[inline(always)]
    pub(crate) fn aim(&self, index: PoolIndex) -> Spot {
        self.entry(index).aim()
    }

    #[inline(always)]
    pub(crate) fn update(&self, index: PoolIndex, change: impl FnOnce(&mut Intent)) {
        let entry = self.entry(index);
        let mut intent = entry.read();
        change(&mut intent);
        entry.write(&intent);
    }

    /// An agent's intents from `head` on. The one just yielded may be removed meanwhile.
    #[inline]
    pub(crate) fn list(
        &self,
        mut head: Option<PoolIndex>,
    ) -> impl Iterator<Item = (IntentHandle, Intent)> {
        std::iter::from_fn(move || {
            let found = self.get(head?);
            head = found.1.next;
            Some(found)
        })
    }

    /// Every live intent, in no meaningful order.
    pub(crate) fn live(&self) -> impl Iterator<Item = (IntentHandle, Intent)> {
        let indices = (1..=self.capacity() as u32).filter_map(NonZeroU32::new);
        let entries = indices.map(|index| self.get(PoolIndex(index)));
        entries.filter(|(handle, _)| handle.version() % 2 == 1)
    }

    /// Entries that are alive or that a thread holds ready.
    pub(crate) fn outstanding(&self) -> usize {
        let stock = lock(&self.stock);
        stock.made as usize - stock.free.len()
    }

    /// The most that can be alive at once.
    #[cfg(feature = "save")]
    pub(crate) fn limit(&self) -> usize {
        self.limit as usize
    }

    pub(crate) fn capacity(&self) -> usize {
        lock(&self.stock).made as usize
    }

    pub(crate) fn memory(&self) -> usize {
        self.capacity().next_multiple_of(PAGE_LEN as usize) * size_of::<Entry>()
    }

    #[inline]
    fn occupy(&self, index: PoolIndex, intent: Intent) -> IntentHandle {
        let entry = self.entry(index);
        entry.write(&intent);
        IntentHandle::new(index, entry.next_version())
    }

    fn take(&self, stock: &mut Stock) -> Option<PoolIndex> {
        stock.free.pop().or_else(|| {
            let index = NonZeroU32::new(stock.made + 1).filter(|_| stock.made < self.limit)?;
            stock.made += 1;
            let page = &self.pages[(index.get() / PAGE_LEN) as usize];
            page.get_or_init(|| Box::new([const { Entry::unused() }; PAGE_LEN as usize]));
            Some(PoolIndex(index))
        })
    }

    #[inline(always)]
    fn entry(&self, index: PoolIndex) -> &Entry {
        let index = index.0.get();
        let page = self.pages[(index / PAGE_LEN) as usize].get();
        &page.expect("an index comes with its page")[(index % PAGE_LEN) as usize]
    }
}
