//! A steady tick allocates nothing per agent or route. It has a process to itself, since it counts
//! every allocation.
#![expect(
    unsafe_code,
    reason = "a global allocator cannot be written without it"
)]

use std::{
    alloc::{GlobalAlloc, Layout, System},
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};
use throng_scenes::Rules;
use throng_tests::{Sim, config};

struct Counting;

static ALLOCATIONS: AtomicU64 = AtomicU64::new(0);

// SAFETY: every call goes unchanged to the system allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn ten_times_the_wanderers_make_no_more_allocations() {
    let per_tick = |agents| {
        let mut sim = Sim::scene(&config(Rules::Wander, agents, 1));
        (0..100).for_each(|_| sim.app.update());
        let (allocations, routes) = (ALLOCATIONS.load(Relaxed), sim.count("routes"));
        (0..100).for_each(|_| sim.app.update());
        (
            (ALLOCATIONS.load(Relaxed) - allocations) / 100,
            (sim.count("routes") - routes) / 100,
        )
    };
    let ((few, _), (many, routes)) = (per_tick(5_000), per_tick(50_000));
    assert!(routes > 1_500);
    // Each pass's list of jobs doubles a few more times.
    assert!(
        many <= few + 20,
        "{few} allocations a tick for 5,000 agents, and {many} for 50,000"
    );
}
