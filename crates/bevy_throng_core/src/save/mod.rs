//! Saving and loading the whole model, one zone or one agent.
//!
//! ```
//! # use bevy_ecs::prelude::*;
//! use bevy_throng::{prelude::*, save::Save};
//!
//! #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
//! struct Gold(u32);
//!
//! impl Saved for Gold {
//!     const NAME: &'static str = "gold";
//! }
//!
//! # let mut app = bevy_app::App::new();
//! app.add_plugins(ThrongPlugins::default().with_map(Grid::open(8, 8)?))
//!     .save_component::<Gold>();
//! let world = app.world_mut();
//! world.spawn((Agent::at(Cell::new(1, 1)), Mind::wander(), Gold(5)));
//!
//! let bytes = Save::of_world(world)?.into_bytes();
//! let loaded = Save::from_bytes(bytes)?.load_world(world)?;
//! assert_eq!(world.get::<Gold>(loaded.agents[0]).unwrap().0, 5);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A save holds agents, and entities that have a [`ModelId`](crate::state::ModelId), with the
//! plugin's components and those that are [`Saved`]. It does not hold domains, species or looks:
//! the app adds the first two as it always does, and dresses the agents that appear, for which an
//! observer of `On<Add, Agent>` serves both spawning and loading. A component or a child of the
//! game's that is neither saved nor [declared as rebuilt](SaveAppExt::declare_rebuilt) fails the save.

mod checkpoint;
mod coverage;
mod error;
mod file;
mod format;
mod game;
mod history;
mod labels;
mod load;
mod rewind;
mod scope;
mod snapshot;
mod spawn;

pub use checkpoint::Checkpoint;
pub use error::SaveError;
pub use file::replace_file;
pub use game::{SaveAppExt, Saved};
pub use history::{History, HistoryError};
pub use load::{Ids, Loaded};
pub use rewind::Rewound;
pub use scope::despawn_zone;
pub use snapshot::Snapshot;

use crate::state::{LoadError, OldData, Scope, Store, StoreAppExt, decode_section};
use bevy_app::App;
use bevy_ecs::prelude::*;
use format::Header;
use std::fmt;

pub(crate) fn build(app: &mut App) {
    app.init_resource::<coverage::Rebuilt>()
        .init_resource::<checkpoint::Lineages>()
        .add_store::<labels::LabelStore>();
    history::build(app);
}

/// The bytes of a save, whose checksum has been verified.
///
/// Make and load one between two ticks: in `PreUpdate`, in a command, or in
/// [`AfterTick`](crate::AfterTick). Whatever has been spawned or ordered by then is in it, also
/// while the game is paused.
#[derive(Clone)]
pub struct Save {
    bytes: Vec<u8>,
    header: Header,
}

impl Save {
    /// The whole model. Going on from it gives the same state hash as never stopping.
    pub fn of_world(world: &mut World) -> Result<Self, SaveError> {
        Self::of(world, Scope::World, Entity::PLACEHOLDER)
    }

    /// A zone with its agents, places, loot and spawn areas.
    pub fn of_zone(world: &mut World, zone: Entity) -> Result<Self, SaveError> {
        Self::of(world, Scope::Zone, zone)
    }

    /// An agent with its party: its servants, those who [travel with](crate::travel::TravelsWith) it,
    /// theirs in turn, and what they all carry.
    pub fn of_agent(world: &mut World, agent: Entity) -> Result<Self, SaveError> {
        Self::of(world, Scope::Agent, agent)
    }

    /// The same, and the party leaves the world. Nobody dies of that, and nothing is dropped.
    pub fn take_agent(world: &mut World, agent: Entity) -> Result<Self, SaveError> {
        let save = Self::of_agent(world, agent)?;
        scope::remove(world, Scope::Agent, agent).map(|()| save)
    }

    /// Checks the bytes of [`as_bytes`](Self::as_bytes), which a game may have kept in a save of
    /// its own.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, LoadError> {
        let header = format::open(&bytes)?;
        Ok(Self { bytes, header })
    }

    /// The bytes, which are the same on every platform.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The same bytes, without a copy.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// What it holds.
    pub fn scope(&self) -> Scope {
        self.header.scope
    }

    /// The last tick before it was made.
    pub fn tick(&self) -> u32 {
        self.header.tick
    }

    /// The name and the version of each of its sections, in order of name.
    pub fn sections(&self) -> impl Iterator<Item = (&str, u32)> {
        let sections = self.header.sections.iter();
        sections.map(|section| (section.name.as_str(), section.version))
    }

    fn of(world: &mut World, scope: Scope, subject: Entity) -> Result<Self, SaveError> {
        Snapshot::of(world, scope, subject, true).map(Snapshot::encode)
    }

    /// The record of one store, without loading anything.
    pub(crate) fn record<S: Store>(&self) -> Result<S::Record, LoadError> {
        let mut sections = format::sections(&self.header, &self.bytes);
        match sections.find(|(section, _)| section.name == S::name()) {
            Some((section, bytes)) => {
                let (version, shape) = (section.version, None);
                Ok(decode_section::<S>(OldData {
                    version,
                    bytes,
                    shape,
                })?
                .1)
            }
            None => Ok(Default::default()),
        }
    }
}

impl fmt::Debug for Save {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Save")
            .field("scope", &self.scope())
            .field("tick", &self.tick())
            .field("bytes", &self.bytes.len())
            .finish()
    }
}
