//! Loading: first every section is read and checked, and only then is the world changed.

use super::{
    LoadError, Restore, Save, Scope, expect,
    format::{self, Header, Section},
};
use crate::{
    Agent, ThrongSettings, TickClock,
    state::{EntityRef, ModelId, Rows, Store, Stores},
    tick::{Turn, messages, open_early, parallel},
    zone::Zones,
};
use bevy_ecs::prelude::*;
use throng_nav::Cell;

/// Leaves room for the delays that are added to the clock.
const LAST_TICK: u32 = u32::MAX - (1 << 24);

/// Which ids a zone or an agent has once it is loaded into a running world.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ids {
    /// The saved ones, for the world that the save came from. Whatever it names outside itself is
    /// found again, if that still exists.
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

/// A resource that exists while a load spawns entities, for observers that set up new agents and
/// must leave loaded ones alone.
#[derive(Resource, Debug)]
#[non_exhaustive]
pub struct Loading;

/// What a store has read and checked, and will put into the world.
pub(crate) type Apply = Box<dyn FnOnce(&mut Restore) + Send>;

/// With its section's names.
type Prepared = (Vec<String>, Apply);

pub(crate) trait Restorable: Store {
    /// Stores are put back in this order.
    const TURN: Turn;

    /// Refuses what is impossible and could hurt. The result must not fail.
    fn prepare(record: Self::Record, source: &Source) -> Result<Apply, LoadError>;
}

/// A [`Restorable`] without its type.
#[derive(Clone, Copy)]
pub(crate) struct Restorer {
    pub(super) version: u32,
    turn: Turn,
    /// Gets no bytes for a section that was left out.
    prepare: fn(Option<&[u8]>, Source) -> Result<Prepared, LoadError>,
}

impl Restorer {
    pub(crate) fn of<S: Restorable>() -> Self {
        Self {
            version: S::VERSION,
            turn: S::TURN,
            prepare: |bytes, source| {
                let decoded = bytes.map(crate::state::decode).transpose();
                let unreadable =
                    |_| LoadError::malformed(format!("`{}` cannot be read", S::name()));
                let (names, record): (Vec<String>, _) =
                    decoded.map_err(unreadable)?.unwrap_or_default();
                Ok((names, S::prepare(record, &source)?))
            },
        }
    }
}

/// What a store may look at while it checks its record.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub(crate) world: &'a World,
    /// Of the section.
    pub(crate) version: u32,
    pub(super) header: &'a Header,
    pub(super) ids: Ids,
}

impl Source<'_> {
    pub(crate) fn is_whole(&self) -> bool {
        self.header.scope == Scope::World
    }

    pub(crate) fn agents(&self) -> usize {
        self.header.agents as usize
    }

    /// Rows must be in order, and of members.
    pub(crate) fn expect_members<T>(&self, rows: &Rows<T>) -> Result<(), LoadError> {
        let last = self.header.agents.saturating_add(self.header.others);
        let is_inside = |row: &(EntityRef, T)| (1..=last).contains(&row.0.0);
        let is_valid = rows.is_sorted_by(|a, b| a.0 < b.0) && rows.iter().all(is_inside);
        expect(is_valid, "a row belongs to no entity")
    }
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
    /// is a teleport. Its reservations and its conversation end.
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
        expect(header.tick <= LAST_TICK, "its clock has run out")?;
        let prepared = self.prepare(world, ids)?;
        if found == Scope::World {
            clear(world, header);
        }
        world.insert_resource(Loading);
        let mut restore = Restore::new(world, header, ids, landing);
        for (section, (names, apply)) in prepared {
            restore.begin_section(section, names);
            apply(&mut restore);
        }
        let loaded = restore.finish();
        world.remove_resource::<Loading>();
        open_early(world);
        Ok(loaded)
    }

    fn prepare(
        &self,
        world: &World,
        ids: Ids,
    ) -> Result<Vec<(Option<&Section>, Prepared)>, LoadError> {
        let mut sections: Vec<_> = format::sections(&self.header, &self.bytes).collect();
        let mut stores: Vec<_> = world.resource::<Stores>().0.iter().collect();
        stores.sort_by_key(|store| store.restorer.turn);
        let jobs = stores.into_iter().map(|store| {
            let is_own = |(section, _): &mut (&Section, _)| section.name == store.name;
            (store, sections.extract_if(.., is_own).next())
        });
        let prepared = parallel::map(jobs.collect(), |(store, own)| {
            let newest = store.restorer.version;
            let found = own.map_or(newest, |(section, _)| section.version);
            if found > newest {
                let name = store.name.to_string();
                return Err(LoadError::Newer {
                    name,
                    found,
                    newest,
                });
            }
            let source = Source {
                world,
                version: found,
                header: &self.header,
                ids,
            };
            let (section, bytes) = own.unzip();
            Ok((section, (store.restorer.prepare)(bytes, source)?))
        });
        let prepared = prepared.collect::<Result<_, _>>()?;
        match sections.last() {
            Some((section, _)) => Err(LoadError::UnknownData(section.name.clone())),
            None => Ok(prepared),
        }
    }
}

/// Despawns the model, and lets every subsystem release what it held.
fn clear(world: &mut World, header: &Header) {
    let mut members = world.query_filtered::<Entity, Or<(With<Agent>, With<ModelId>)>>();
    for member in members.iter(world).collect::<Vec<_>>() {
        let _ = world.try_despawn(member);
    }
    open_early(world);
    messages::swap(world);
    messages::swap(world);
    world.resource_mut::<TickClock>().set(header.tick);
    let mut settings = world.resource::<ThrongSettings>().clone();
    settings.seed = header.seed;
    world.insert_resource(settings);
}
