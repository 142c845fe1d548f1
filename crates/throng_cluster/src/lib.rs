//! One [`bevy_throng`] game on many servers, with no agent lost or doubled.
//!
//! Each zone is a Bevy world of its own, so it runs the same wherever it is and whatever runs beside it.
//! A [`Node`] is one server's share of them. Nodes never talk to each other: a [`Storage`] holds each
//! zone's owner and snapshot, and the agents that are between two zones. It is called from other
//! threads, never from a tick.
//!
//! ```
//! use {bevy_app::App, bevy_ecs::prelude::*};
//! use bevy_throng::{IdRange, prelude::*, zone::ZoneName};
//! use throng_cluster::*;
//!
//! struct Meadow;
//!
//! impl Game for Meadow {
//!     fn name(&self) -> String {
//!         "meadow".into()
//!     }
//!
//!     fn zones(&self) -> Vec<(ZoneName, IdRange)> {
//!         vec![(ZoneName::new("north").unwrap(), IdRange::new(1).unwrap())]
//!     }
//!
//!     fn build(&self, _: &ZoneName, settings: ThrongSettings, app: &mut App) {
//!         app.add_plugins(ThrongPlugins::new(settings));
//!     }
//!
//!     fn populate(&self, _: &ZoneName, world: &mut World) -> Result<Entity> {
//!         world.spawn((Agent::at(Cell::new(1, 1)), Mind::wander()));
//!         Ok(world.spawn(Zone::new(Grid::open(16, 16)?)).id())
//!     }
//! }
//!
//! # let folder = tempfile::tempdir()?;
//! let storage = Storage::folder(folder.path()); // Or `Storage::postgres(url)?`.
//! let mut node = Node::start(Meadow, &storage, NodeSettings::default())?;
//! while !node.is_ready() {
//!     node.tick(); // Ten times a second, for as long as the server runs.
//! }
//! node.stop();
//! while !node.has_stopped() {
//!     node.tick();
//! }
//! assert_eq!(storage.census()?.agents, 1);
//! # Ok::<(), BevyError>(())
//! ```
//!
//! A crash loses the ticks since each of that server's zones was last stored, and nothing else. Those
//! are [bounded](NodeSettings::most_loss), since a zone that cannot be stored stands still. An agent goes
//! to another zone by the action `bevy_throng::travel::Leave`.
//!
//! [`Storage`] also has an operator's tools: backups, remedies for a damaged zone, and the players.
//!
//! WebAssembly has neither threads nor sockets to serve with, so there this crate is empty.

#![cfg(not(target_family = "wasm"))]

mod balance;
mod error;
mod game;
mod health;
mod keeper;
mod ledger;
mod loader;
mod node;
mod porter;
mod storage;
mod zone;

pub use error::ClusterError;
pub use game::{Game, Resident};
pub use health::Health;
pub use ledger::Sanctions;
pub use node::{Node, NodeSettings, Whereabouts};
pub use storage::{Census, PlayerEntry, Remedy, Storage, ZoneCensus};
pub use zone::{RunningZone, ZoneStats};
