//! Loading: first every section is read and checked, and only then is the world changed.

use super::{
    Save,
    format::{self, Header, Section},
    spawn::spawn,
};
use crate::{
    agent::Agent,
    state::{Extent, Incoming, LoadError, ModelId, Prepared, Scope, Stores},
    tick::{ThrongSettings, TickClock, messages, open_early, parallel},
    zone::Zones,
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use throng_nav::Cell;
use throng_text::check_memory;

/// The address space that a load takes at its peak, as measured on the three scenes and rounded up.
const BYTES_PER_MEMBER: u64 = 500;
const BYTES_PER_SAVED_BYTE: u64 = 13;

/// Leaves room for the delays that are added to the clock.
const LAST_TICK: u32 = u32::MAX - (1 << 24);

/// Which ids a zone or an agent has once it is loaded into a running world.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ids {
    /// The saved ones, for the world that the save came from or one of another
    /// [`IdRange`](crate::IdRange). Whatever it names outside itself is found again, if that is there.
    Keep,
    /// New ones, for another world or for a copy. Whatever it names outside itself is gone.
    New,
}

/// What a load has spawned.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loaded {
    /// The zone or agent that was saved; `None` for a world.
    pub subject: Option<Entity>,
    /// The agents, in order of id.
    pub agents: Vec<Entity>,
    /// The zones, places and other entities of the model, in order of id.
    pub others: Vec<Entity>,
}

impl Save {
    /// Despawns the whole model and spawns the saved one, with its tick and its seed. The handles
    /// and messages of the old one end without a word.
    pub fn load_world(&self, world: &mut World) -> Result<Loaded, LoadError> {
        self.load(world, Scope::World, Ids::Keep, None)
    }

    /// Adds a saved zone to a running world. No time has passed for it. Its walkers find their
    /// routes again, and what it shared with other zones, such as a conversation, ends.
    pub fn load_zone(&self, world: &mut World, ids: Ids) -> Result<Loaded, LoadError> {
        self.load(world, Scope::Zone, ids, None)
    }

    /// Adds a saved agent to a running world, on a cell of a zone. Unless it stood just there, that
    /// is a teleport. Its reservations and its conversation end. A cell that it cannot stand on is
    /// refused, and so is a mob of a species that the app lacks.
    pub fn load_agent(
        &self,
        world: &mut World,
        ids: Ids,
        zone: Entity,
        cell: Cell,
    ) -> Result<Loaded, LoadError> {
        self.load(world, Scope::Agent, ids, Some((zone, cell)))
    }

    fn load(
        &self,
        world: &mut World,
        wanted: Scope,
        ids: Ids,
        landing: Option<(Entity, Cell)>,
    ) -> Result<Loaded, LoadError> {
        let (header, found) = (&self.header, self.scope());
        if found != wanted {
            return Err(LoadError::WrongScope { found, wanted });
        }
        if !open_early(world) {
            return Err(LoadError::NotBetweenTicks);
        }
        let (saved, running) = (header.tick_rate, world.resource::<TickClock>().rate());
        if saved != running {
            return Err(LoadError::TickRate { saved, running });
        }
        if landing.is_some_and(|(zone, _)| world.resource::<Zones>().grid(zone).is_none()) {
            return Err(LoadError::NoSuchZone);
        }
        LoadError::unless(header.tick <= LAST_TICK, "its clock has run out")?;
        self.check_memory()?;
        let extent = Extent {
            scope: found,
            tick: header.tick,
            agents: header.agents,
            others: header.others,
            subject: header.subject,
            keeps_ids: ids == Ids::Keep,
            landing,
        };
        let prepared = self.prepare(world, extent)?;
        if found == Scope::World {
            clear(world, header);
        }
        let loaded = spawn(world, header, extent, prepared);
        open_early(world);
        Ok(loaded)
    }

    /// A failed allocation in the middle of a load would end the process.
    fn check_memory(&self) -> Result<(), LoadError> {
        // Every member takes a byte at least, so a higher count is refused later as malformed.
        let saved = self.bytes.len() as u64;
        let members = (u64::from(self.header.agents) + u64::from(self.header.others)).min(saved);
        let bytes = members * BYTES_PER_MEMBER + saved * BYTES_PER_SAVED_BYTE;
        let megabytes = bytes / 1_000_000;
        check_memory(bytes, "").map_err(|_| LoadError::NoMemory { megabytes })
    }

    fn prepare(
        &self,
        world: &World,
        extent: Extent,
    ) -> Result<Vec<(Option<&Section>, Prepared)>, LoadError> {
        let mut sections: Vec<_> = format::sections(&self.header, &self.bytes).collect();
        let mut stores: Vec<_> = world.resource::<Stores>().0.iter().collect();
        stores.sort_by_key(|store| store.filing.turn);
        let jobs = stores.into_iter().map(|store| {
            let is_own = |(section, _): &mut (&Section, _)| section.name == store.name;
            (store, sections.extract_if(.., is_own).next())
        });
        let jobs = jobs.collect();
        if let Some((section, _)) = sections.last() {
            return Err(LoadError::UnknownData(section.name.clone()));
        }
        let prepared = parallel::map(jobs, |(store, own)| {
            let newest = store.filing.version;
            let found = own.map_or(newest, |(section, _)| section.version);
            if found > newest {
                let name = store.name.to_string();
                return Err(LoadError::Newer {
                    name,
                    found,
                    newest,
                });
            }
            let incoming = Incoming {
                world,
                version: found,
                names: &[],
                shapes: own.map_or(&[], |(section, _)| &section.shapes),
                extent,
            };
            let (section, bytes) = own.unzip();
            Ok((section, (store.filing.prepare)(bytes, &incoming)?))
        });
        prepared.collect()
    }
}

/// Despawns the model, and lets every subsystem release what it held.
fn clear(world: &mut World, header: &Header) {
    world
        .resource_mut::<super::checkpoint::Lineages>()
        .branch_at([0; 2]);
    let mut members =
        world.query_filtered::<Entity, (Or<(With<Agent>, With<ModelId>)>, Allow<Disabled>)>();
    for member in members.iter(world).collect::<Vec<_>>() {
        let _ = world.try_despawn(member);
    }
    open_early(world);
    if let Some(mut history) = world.get_resource_mut::<super::History>() {
        history.clear();
    }
    start_over(world, header.tick, header.seed);
}

/// Drops the model's messages, and sets its clock and its seed.
pub(super) fn start_over(world: &mut World, tick: u32, seed: u64) {
    messages::swap(world);
    messages::swap(world);
    world.resource_mut::<TickClock>().jump_to(tick);
    let mut settings = world.resource::<ThrongSettings>().clone();
    settings.seed = seed;
    world.insert_resource(settings);
}
