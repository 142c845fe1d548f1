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
//! observer of `On<Add, Agent>` serves both spawning and loading.

mod error;
mod file;
mod format;
mod game;
mod load;
mod scope;
mod spawn;

pub use crate::state::{LoadError, Loading, Scope};
pub use error::SaveError;
pub use game::{SaveAppExt, Saved};
pub use load::{Ids, Loaded};
pub use scope::despawn_zone;

use crate::{
    state::{Identity, Members, Numbering, References, Stores, encode_all},
    tick::{ThrongSettings, TickClock},
};
use bevy_ecs::prelude::*;
use format::{Header, Section};
use std::fmt;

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

    /// An agent with its servants.
    pub fn of_agent(world: &mut World, agent: Entity) -> Result<Self, SaveError> {
        Self::of(world, Scope::Agent, agent)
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
        if !crate::tick::open_early(world) {
            return Err(SaveError::NotBetweenTicks);
        }
        let members = scope::members(world, scope, subject)?;
        let (header, sections) = capture(world, &members, scope, subject)?;
        let bytes = format::seal(&header, sections);
        Ok(Self { bytes, header })
    }
}

fn capture(
    world: &World,
    members: &Members,
    scope: Scope,
    subject: Entity,
) -> Result<(Header, Vec<Vec<u8>>), SaveError> {
    let (stores, clock) = (&world.resource::<Stores>().0, world.resource::<TickClock>());
    let mut encoded = encode_all(world, members, stores.iter());
    let twins = stores.windows(2).find(|pair| pair[0].name == pair[1].name);
    let twins = twins.map(|pair| (pair[0].name.clone(), "two types have this name".into()));
    let fault = encoded.iter_mut().find_map(|one| one.notes.fault.take());
    if let Some((name, cause)) = twins.or(fault) {
        return Err(SaveError::GameData { name, cause });
    }
    let (mut outsiders, mut stale_handles) = (Numbering::default(), Numbering::default());
    let sections = encoded.iter().map(|one| Section {
        name: one.store.name.clone(),
        version: one.store.filing.version,
        length: one.bytes.len() as u64,
        references: References {
            outsiders: outsiders.number_all(&one.notes.outsiders),
            stale_handles: stale_handles.number_all(&one.notes.stale_handles),
        },
    });
    let sections = sections.collect();
    let identity = |&outsider| Identity::of(world, outsider).unwrap_or(Identity::Gone);
    let header = Header {
        scope,
        tick: clock.tick(),
        tick_rate: clock.rate(),
        seed: world.resource::<ThrongSettings>().seed,
        agents: members.agents as u32,
        others: (members.entities.len() - members.agents) as u32,
        subject: members.position(subject).unwrap_or_default(),
        outsiders: outsiders.all.iter().map(identity).collect(),
        sections,
    };
    Ok((header, encoded.into_iter().map(|one| one.bytes).collect()))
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
