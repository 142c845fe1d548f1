//! What a game's own data needs in order to be stored: references that are translated, and old
//! versions that are read.

use super::{Capture, EntityRef, LoadError, Restore};
use crate::agent::AgentId;
use bevy_ecs::prelude::*;
use serde::de::DeserializeOwned;

/// Translates the references in a game's data when it is hashed, saved or loaded. Show it each one
/// once, in a fixed order.
pub struct Remap<'a>(pub(crate) Direction<'a>);

/// The stand-ins that are stored are small numbers, whatever Bevy's or the pool's layout.
pub(crate) enum Direction<'a> {
    Out(Capture<'a>),
    In(&'a Restore<'a>),
}

impl Remap<'_> {
    /// An entity that is gone stays so. One that is no agent and has no
    /// [`ModelId`](super::ModelId) comes back as `Entity::PLACEHOLDER`.
    pub fn entity(&mut self, entity: &mut Entity) {
        *entity = self.get_mapped(*entity);
    }

    /// An id changes only when a zone or an agent is loaded with new ids. One that names an agent
    /// outside that save then names nobody.
    pub fn agent_id(&mut self, id: &mut AgentId) {
        if let Direction::In(restore) = self.0 {
            *id = restore.agent_id(*id);
        }
    }

    /// A tick changes only when a zone or an agent is loaded into a world whose clock differs. It
    /// keeps its distance from the present, as far as it can. 0 and `u32::MAX` stay.
    pub fn tick(&mut self, tick: &mut u32) {
        if let Direction::In(restore) = self.0 {
            *tick = restore.future(*tick);
        }
    }
}

impl EntityMapper for Remap<'_> {
    fn get_mapped(&mut self, source: Entity) -> Entity {
        match &mut self.0 {
            Direction::Out(capture) => {
                let position = capture.entity(source);
                Entity::try_from_bits(u64::from(position.0) + 1).unwrap_or(Entity::PLACEHOLDER)
            }
            Direction::In(restore) => {
                let position = u32::try_from(source.to_bits() - 1);
                restore.entity(EntityRef(position.unwrap_or(0)))
            }
        }
    }

    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}

/// A value as an earlier version of the game saved it.
#[derive(Clone, Copy, Debug)]
pub struct OldData<'a> {
    pub(crate) version: u32,
    pub(crate) bytes: &'a [u8],
}

impl OldData<'_> {
    /// The version that it was saved with.
    pub fn version(self) -> u32 {
        self.version
    }

    /// Reads it as the type that it had. Only the order and the types of the fields count, and not
    /// their names.
    pub fn read<T: DeserializeOwned>(self) -> Result<T, String> {
        super::decode(self.bytes)
    }

    /// What a type without a migration answers.
    pub(crate) fn refuse<T>(self) -> Result<T, String> {
        Err(format!(
            "there is no migration from version {}",
            self.version
        ))
    }
}

/// Reads a value of the name and newest version, which was saved in version `found`.
pub(crate) fn read_game_data<T: DeserializeOwned>(
    (name, newest): (&str, u32),
    migrate: fn(OldData) -> Result<T, String>,
    found: u32,
    bytes: &[u8],
) -> Result<T, LoadError> {
    let old = OldData {
        version: found,
        bytes,
    };
    let read = match found.cmp(&newest) {
        std::cmp::Ordering::Less => migrate(old),
        std::cmp::Ordering::Equal => old.read().map_err(|cause| {
            format!("{cause}; if the type has changed, raise its `VERSION` and migrate it")
        }),
        std::cmp::Ordering::Greater => {
            let name = name.into();
            return Err(LoadError::Newer {
                name,
                found,
                newest,
            });
        }
    };
    read.map_err(|cause| LoadError::GameData {
        name: name.into(),
        cause,
    })
}
