//! The demo as a user meets it.

mod by_hand;
mod command_line;
mod desk;
mod past;
mod siege;
mod window;

use std::{
    env,
    process::Command,
    sync::{Mutex, MutexGuard, PoisonError},
    thread,
};

/// Windows would cover each other and take the keyboard, so tests take turns.
fn take_the_display() -> MutexGuard<'static, ()> {
    static DISPLAY: Mutex<()> = Mutex::new(());
    DISPLAY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A process can open winit's event loop once, so the calling test is run again in a new one.
fn in_own_process(test: impl FnOnce()) {
    const IS_CHILD: &str = "THRONG_TEST_IS_CHILD";
    if env::var_os(IS_CHILD).is_some() {
        return test();
    }
    let (_turn, thread) = (take_the_display(), thread::current());
    let mut child = Command::new(env::current_exe().unwrap());
    child.args(["--ignored", "--exact", thread.name().unwrap()]);
    let output = child.env(IS_CHILD, "1").output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success() && text.contains(" 1 passed"),
        "{text}"
    );
}
