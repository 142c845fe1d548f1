//! Saving in two halves: a copy that needs the world, and an encoding that does not.

use super::{
    Save, SaveError, coverage,
    format::{self, Header, Section},
    scope,
};
use crate::{
    state::{Copied, Identity, Numbering, References, Scope, record_all},
    tick::{ThrongSettings, TickClock, open_early},
};
use bevy_ecs::prelude::*;
use std::{fmt, sync::Arc};

/// A copy of the model that has yet to become a [`Save`]. Make it between two ticks, and
/// [`encode`](Self::encode) and write it on another thread while the game goes on.
pub struct Snapshot {
    header: Header,
    /// One for each section of the header.
    records: Vec<Copied>,
}

impl Snapshot {
    /// What [`Save::of_world`] would hold.
    pub fn of_world(world: &mut World) -> Result<Self, SaveError> {
        Self::of(world, Scope::World, Entity::PLACEHOLDER, false)
    }

    /// What [`Save::of_zone`] would hold.
    pub fn of_zone(world: &mut World, zone: Entity) -> Result<Self, SaveError> {
        Self::of(world, Scope::Zone, zone, false)
    }

    /// Gives the very bytes that a save would have had.
    pub fn encode(self) -> Save {
        let Self {
            mut header,
            records,
        } = self;
        let sections = std::mem::take(&mut header.sections).into_iter();
        let filled = sections.zip(records).filter_map(|(section, record)| {
            let bytes = record()?;
            let length = bytes.len() as u64;
            Some((Section { length, ..section }, bytes))
        });
        let bodies;
        (header.sections, bodies) = filled.unzip();
        let bytes = format::seal(&header, bodies);
        Save { bytes, header }
    }

    pub(super) fn of(
        world: &mut World,
        scope: Scope,
        subject: Entity,
        encodes: bool,
    ) -> Result<Self, SaveError> {
        if !open_early(world) {
            return Err(SaveError::NotBetweenTicks);
        }
        let members = scope::members(world, scope, subject)?;
        let (mut outsiders, mut stale_handles) = (Numbering::default(), Numbering::default());
        let (mut sections, mut records) = (Vec::<Section>::new(), Vec::new());
        let mut saved = Vec::new();
        for (store, record, notes) in record_all(world, &members, encodes) {
            let twin = sections.last().filter(|last| last.name == store.name);
            let twin = twin.map(|twin| (twin.name.clone(), "two types have this name".into()));
            if let Some((name, cause)) = twin.or(notes.fault) {
                return Err(SaveError::GameData { name, cause });
            }
            records.push(record);
            saved.extend(
                notes
                    .components
                    .iter()
                    .flat_map(|&own| world.components().get_id(own)),
            );
            sections.push(Section {
                name: store.name.clone(),
                version: store.filing.version,
                length: 0,
                shapes: notes.learners.into_shapes().map(Arc::new).collect(),
                references: References {
                    outsiders: outsiders.number_all(&notes.outsiders),
                    stale_handles: stale_handles.number_all(&notes.stale_handles),
                },
            });
        }
        coverage::check(world, &members, &saved)?;
        let identity = |&outsider| Identity::of(world, outsider).unwrap_or(Identity::Gone);
        let clock = world.resource::<TickClock>();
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
        Ok(Self { header, records })
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot")
            .field("scope", &self.header.scope)
            .field("tick", &self.header.tick)
            .finish()
    }
}
