//! An allocator that counts, for tests that have a process to themselves.
#![expect(
    unsafe_code,
    reason = "a global allocator cannot be written without it"
)]

use std::{
    alloc::{GlobalAlloc, Layout, System},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

/// The system's allocator, with counts.
#[derive(Default)]
pub struct Counting {
    allocations: AtomicUsize,
    bytes_in_use: AtomicUsize,
}

impl Counting {
    /// With nothing counted.
    pub const fn new() -> Self {
        Self {
            allocations: AtomicUsize::new(0),
            bytes_in_use: AtomicUsize::new(0),
        }
    }

    /// How many allocations there have been.
    pub fn allocations(&self) -> u64 {
        self.allocations.load(Relaxed) as u64
    }

    /// How many bytes are allocated now.
    pub fn bytes_in_use(&self) -> usize {
        self.bytes_in_use.load(Relaxed)
    }
}

// SAFETY: every call goes unchanged to the system allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.allocations.fetch_add(1, Relaxed);
        self.bytes_in_use.fetch_add(layout.size(), Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        self.bytes_in_use.fetch_sub(layout.size(), Relaxed);
        unsafe { System.dealloc(pointer, layout) }
    }
}
