//! Tests that count the whole process's allocations, and so take turns.

mod allocation;
mod soak;

use std::sync::{Mutex, MutexGuard, PoisonError};
use throng_tests::heap::Counting;

#[global_allocator]
static HEAP: Counting = Counting::new();

fn take_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}
