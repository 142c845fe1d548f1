//! The demo as a user meets it.

mod command_line;
mod desk;
mod window;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Windows would cover each other and take the keyboard, so tests take turns.
fn take_the_display() -> MutexGuard<'static, ()> {
    static DISPLAY: Mutex<()> = Mutex::new(());
    DISPLAY.lock().unwrap_or_else(PoisonError::into_inner)
}
