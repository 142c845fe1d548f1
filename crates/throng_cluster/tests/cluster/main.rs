//! Nodes and their storage, through the public API.

#[cfg(unix)]
mod database;
#[cfg(unix)]
mod faults;
mod folder;
mod isolation;
mod meadows;

use std::time::{Duration, Instant};
use throng_cluster::{Game, Node, NodeSettings, Storage};

/// Only a broken test waits this long.
const PATIENCE: Duration = Duration::from_secs(90);

#[track_caller]
fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < PATIENCE, "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

#[track_caller]
fn tick_until(node: &mut Node, what: &str, mut holds: impl FnMut(&mut Node) -> bool) {
    wait_until(what, || {
        node.tick();
        holds(node)
    });
}

fn start(game: impl Game, storage: &Storage) -> Node {
    let mut node = Node::start(game, storage, NodeSettings::default()).unwrap();
    tick_until(&mut node, "it is ready", |node| node.is_ready());
    node
}

fn stop(mut node: Node) {
    node.stop();
    tick_until(&mut node, "it has stopped", |node| node.has_stopped());
}
