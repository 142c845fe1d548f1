//! The signals that ask the server to stop.

use signal_hook::{consts::TERM_SIGNALS, flag};
use std::{
    io,
    sync::{Arc, atomic::AtomicBool},
};

/// The flag is set when one has come.
pub fn listen() -> io::Result<Arc<AtomicBool>> {
    let is_told_to_stop = Arc::new(AtomicBool::new(false));
    let insists = Arc::new(AtomicBool::new(false));
    for &signal in TERM_SIGNALS {
        // A second signal ends it at once.
        flag::register_conditional_shutdown(signal, 1, insists.clone())?;
        flag::register(signal, insists.clone())?;
        flag::register(signal, is_told_to_stop.clone())?;
    }
    // A terminal that closes sends it twice, and systemd may send it with SIGTERM, so it never counts as
    // a second signal.
    #[cfg(unix)]
    if !ignores_hangups() {
        flag::register(signal_hook::consts::SIGHUP, is_told_to_stop.clone())?;
    }
    Ok(is_told_to_stop)
}

/// As under `nohup`, which a handler would undo. A child inherits that, and shows it by living on.
#[cfg(unix)]
fn ignores_hangups() -> bool {
    let mut shell = std::process::Command::new("/bin/sh");
    let status = shell.args(["-c", "kill -HUP $$"]).status();
    status.is_ok_and(|status| status.success())
}
