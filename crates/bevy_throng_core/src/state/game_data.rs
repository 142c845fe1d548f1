//! A game's own values in a record: written with stand-ins for their references, and read by name.

use super::{
    Capture, Direction, GameBytes, LoadError, ModelId, Remap, Restore,
    capture::Purpose,
    decode,
    remap::{is_stand_in, stand_in},
    shape::{self, Learner, Reference, Shape},
};
use crate::agent::{AgentId, Position};
use bevy_ecs::prelude::*;
use serde::{Serialize, de::DeserializeOwned};
use std::any::TypeId;

/// One for each type that has been written, in order of first use.
#[derive(Default)]
pub(crate) struct Learners(Vec<(TypeId, Learner)>);

impl Learners {
    fn of<T: 'static>(&mut self, name: &'static str) -> &mut Learner {
        let known = self.0.iter().position(|one| one.0 == TypeId::of::<T>());
        let position = known.unwrap_or_else(|| {
            self.0.push((TypeId::of::<T>(), Learner::new(name)));
            self.0.len() - 1
        });
        &mut self.0[position].1
    }

    #[cfg(feature = "save")]
    pub(crate) fn into_shapes(self) -> impl Iterator<Item = Shape> {
        self.0.into_iter().map(|one| one.1.shape)
    }
}

impl Capture<'_> {
    /// Encodes a game's value, with positions in place of its entities and handles.
    pub(crate) fn game_data<T: Clone + Serialize + DeserializeOwned + 'static>(
        &mut self,
        name: &'static str,
        value: &T,
        remap: impl FnOnce(&mut T, &mut Remap),
    ) -> GameBytes {
        let mut value = value.clone();
        remap(&mut value, &mut Remap(Direction::Out(self.reborrow())));
        self.with_shape(name, &value, |capture, reference, bits| match reference {
            Reference::Entity => capture.entity_bits(bits),
            Reference::Intent => Ok(capture.handle_bits(bits)),
            Reference::Agent | Reference::Model | Reference::Route | Reference::Map => Ok(bits),
        })
        .unwrap_or_else(|cause| self.fail(name, cause))
    }

    /// Encodes the record of a game's own store. Its shape has no name.
    pub(super) fn game_record<T: Serialize + DeserializeOwned + 'static>(
        &mut self,
        store: String,
        record: &T,
    ) -> GameBytes {
        self.with_shape("", record, |capture, reference, bits| match reference {
            _ if capture.notes.purpose == Purpose::Hash => Ok(bits),
            Reference::Entity => Err("a record needs `Capture::entity` for an entity".into()),
            Reference::Intent => Err("a record needs `Capture::intent` for a handle".into()),
            Reference::Agent | Reference::Model | Reference::Route | Reference::Map => Ok(bits),
        })
        .unwrap_or_else(|cause| self.fail(store, cause))
    }

    fn with_shape<T: Serialize + DeserializeOwned + 'static>(
        &mut self,
        name: &'static str,
        value: &T,
        translate: fn(&mut Self, Reference, u64) -> Result<u64, String>,
    ) -> Result<GameBytes, shape::Mismatch> {
        let mut learners = std::mem::take(&mut self.notes.learners);
        let learner = learners.of::<T>(name);
        let mut bytes = learner.write(value, &mut |kind, bits| translate(self, kind, bits));
        // No save is made that could not be loaded.
        if self.notes.purpose == Purpose::Save {
            bytes = bytes.and_then(|bytes| shape::read::<T>(&learner.shape, &bytes).map(|_| bytes));
        }
        self.notes.learners = learners;
        bytes
    }

    fn entity_bits(&mut self, bits: u64) -> Result<u64, String> {
        let Some(entity) = Entity::try_from_bits(bits).filter(|&one| !is_stand_in(one)) else {
            return Ok(bits);
        };
        if self.notes.purpose == Purpose::Hash {
            // Outsiders are numbered in order of use, which a hash map does not fix.
            return Ok(stand_in(self.member(entity).unwrap_or_default()).to_bits());
        }
        let position = self.entity(entity);
        if position == Default::default() {
            return Err(format!(
                "entity {entity} would not come back. Give it a `ModelId::default()`, or leave the \
                 field out with `#[serde(skip)]`"
            ));
        }
        Ok(stand_in(position).to_bits())
    }

    #[cold]
    fn fail(&mut self, name: impl Into<String>, cause: shape::Mismatch) -> GameBytes {
        let fault = || (name.into(), cause.to_string());
        self.notes.fault.get_or_insert_with(fault);
        GameBytes::default()
    }
}

impl Restore<'_> {
    /// A game's value with the references of this world.
    pub(crate) fn remapped<T: Serialize + DeserializeOwned + 'static>(
        &self,
        mut value: T,
        remap: fn(&mut T, &mut Remap),
    ) -> T {
        let (mut learners, mut new_ids) = (self.learners.borrow_mut(), Vec::new());
        let (learner, mut has_changed) = (learners.of::<T>(""), false);
        // The only way into the depths of a value is to write it and read it again.
        let written = learner.write(&value, &mut |reference, saved| {
            let bits = self.translate(reference, saved);
            has_changed |= bits != saved;
            if reference == Reference::Agent && !self.extent.keeps_ids {
                new_ids.push(AgentId(bits));
            }
            Ok(bits)
        });
        if has_changed && let Ok(new) = written.and_then(|new| shape::read(&learner.shape, &new)) {
            value = new;
        }
        new_ids.sort_unstable();
        remap(&mut value, &mut Remap(Direction::In(self, &new_ids)));
        value
    }

    /// A copy of a game's value that a checkpoint holds, which names those who have come back by their new entities.
    #[cfg_attr(not(feature = "save"), expect(dead_code))]
    pub(crate) fn with_successors<T: Clone + Serialize + DeserializeOwned + 'static>(
        &self,
        value: &T,
        remap: fn(&mut T, &mut Remap),
    ) -> T {
        let mut value = value.clone();
        if self.successors.is_empty() {
            return value;
        }
        remap(&mut value, &mut Remap(Direction::Back(self)));
        let (mut learners, mut has_changed) = (self.learners.borrow_mut(), false);
        let learner = learners.of::<T>("");
        let written = learner.write(&value, &mut |reference, bits| {
            let entity = Entity::try_from_bits(bits).filter(|_| reference == Reference::Entity);
            let successor = entity.and_then(|entity| self.successors.get(&entity));
            has_changed |= successor.is_some();
            Ok(successor.map_or(bits, |new| new.to_bits()))
        });
        let new = written.ok().filter(|_| has_changed);
        new.and_then(|new| shape::read(&learner.shape, &new).ok())
            .unwrap_or(value)
    }

    fn translate(&self, reference: Reference, bits: u64) -> u64 {
        match reference {
            Reference::Entity => self.entity_of_stand_in(bits).to_bits(),
            Reference::Intent => self.handle_bits(bits),
            Reference::Agent => self.agent_id(AgentId(bits)).0,
            Reference::Model => self.model_id(ModelId(bits)).unwrap_or_default().0,
            Reference::Route | Reference::Map if self.is_whole() => bits,
            // Each world numbers these by itself, so they would name something else.
            Reference::Route => u64::MAX,
            Reference::Map => Position::NO_MAP.0.into(),
        }
    }
}

/// A value as an earlier version of the game saved it.
#[derive(Clone, Copy, Debug)]
pub struct OldData<'a> {
    pub(crate) version: u32,
    pub(crate) bytes: &'a [u8],
    /// `None` for the plugin's own records, and in saves of the first format.
    pub(crate) shape: Option<&'a Shape>,
}

impl OldData<'_> {
    /// The version that it was saved with.
    pub fn version(self) -> u32 {
        self.version
    }

    /// Reads it as the type that it had, whose fields and variants are matched by name. A struct
    /// can also be read as a tuple, or as its only field.
    pub fn read<T: DeserializeOwned>(self) -> Result<T, String> {
        match self.shape {
            Some(shape) => shape::read_older(shape, self.bytes),
            None => decode(self.bytes),
        }
    }

    /// What a type without a migration answers.
    pub(crate) fn refuse<T>(self) -> Result<T, String> {
        Err(format!(
            "there is no migration from version {}",
            self.version
        ))
    }

    /// Reads it as the type that has this name and newest version today.
    pub(crate) fn read_as<T: DeserializeOwned>(
        self,
        (name, newest): (&str, u32),
        migrate: fn(OldData) -> Result<T, String>,
    ) -> Result<T, LoadError> {
        let (name, found) = (|| name.to_owned(), self.version);
        if found > newest {
            let name = name();
            return Err(LoadError::Newer {
                name,
                found,
                newest,
            });
        }
        let advise =
            |cause| format!("{cause}; if the type has changed, raise its `VERSION` and migrate it");
        let read = match self.shape {
            _ if found < newest => migrate(self),
            Some(shape) => shape::read(shape, self.bytes).map_err(|why| advise(why.to_string())),
            None => decode(self.bytes).map_err(advise),
        };
        read.map_err(|cause| LoadError::GameData {
            name: name(),
            cause,
        })
    }
}
