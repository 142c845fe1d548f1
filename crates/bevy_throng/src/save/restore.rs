//! What the stores share while they put their records back.

use super::{
    Ids, Loaded, Scope,
    format::{Header, Section},
};
use crate::{
    Agent, AgentBundle, AgentId, Position, TickClock,
    action::{Failure, IntentHandle, ledger::Actors},
    agent::Roster,
    state::{EntityRef, Identity, IntentRef, ModelId, NameRef, Remap, Translate, Wake},
    tick::due::Due,
};
use bevy_ecs::{bundle::NoBundleEffect, prelude::*};
use std::{any::Any, collections::BTreeMap};
use throng_nav::{Cell, Spot};

/// Entities get all their components this many at a time, so that the tables which they pass
/// through stay small.
const BATCH: u32 = 2048;

/// Inserts a store's components on the entities up to a position, backwards if the flag says so.
type Column = Box<dyn FnMut(&mut World, &[Entity], u32, &mut bool)>;

pub(crate) struct Restore<'w> {
    pub(crate) world: &'w mut World,
    header: &'w Header,
    ids: Ids,
    /// Where a saved agent is put.
    pub(super) landing: Option<(Entity, Cell)>,
    /// Whether that is not where it stood.
    pub(crate) is_moved: bool,
    /// Nobody and the members, by [`EntityRef`].
    entities: Vec<Entity>,
    outsiders: Vec<Entity>,
    section: Option<&'w Section>,
    /// One for each agent, which the core stores fill in.
    pub(crate) bundles: Vec<AgentBundle>,
    /// With [`Ids::New`]: the saved ids in order, and the first that replaces them.
    pub(super) renamed: (Vec<AgentId>, u64),
    /// With [`Ids::New`]: what replaces each saved id.
    pub(super) renumbered: BTreeMap<ModelId, ModelId>,
    pub(crate) handles: Vec<IntentHandle>,
    /// Where each agent's handles begin, and the last one's end.
    pub(crate) first_handles: Vec<u32>,
    now: u32,
    /// The section's names, each with what was last made of it.
    names: Vec<(String, Option<Box<dyn Any>>)>,
    early_columns: Vec<Column>,
    columns: Vec<Column>,
    finishers: Vec<Box<dyn FnOnce(&mut Restore<'w>) + 'w>>,
    endings: Vec<(IntentHandle, Failure)>,
}

impl<'w> Restore<'w> {
    pub(super) fn new(
        world: &'w mut World,
        header: &'w Header,
        ids: Ids,
        landing: Option<(Entity, Cell)>,
    ) -> Self {
        let count = header.agents as usize + header.others as usize;
        let mut entities = vec![Entity::PLACEHOLDER];
        entities.extend(world.spawn_batch(std::iter::repeat_n((), count)));
        Self {
            now: world.resource::<TickClock>().tick(),
            outsiders: find_outsiders(world, &header.outsiders, ids),
            section: None,
            world,
            header,
            ids,
            landing,
            is_moved: false,
            entities,
            bundles: Vec::new(),
            renamed: Default::default(),
            renumbered: BTreeMap::new(),
            handles: Vec::new(),
            first_handles: Vec::new(),
            names: Vec::new(),
            early_columns: Vec::new(),
            columns: Vec::new(),
            finishers: Vec::new(),
            endings: Vec::new(),
        }
    }

    pub(super) fn begin_section(&mut self, section: Option<&'w Section>, names: Vec<String>) {
        self.section = section;
        self.names = names.into_iter().map(|name| (name, None)).collect();
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.header.scope == Scope::World
    }

    pub(crate) fn keeps_ids(&self) -> bool {
        self.ids == Ids::Keep
    }

    /// The zone or agent that was saved.
    pub(super) fn subject(&self) -> EntityRef {
        self.header.subject
    }

    /// The placeholder for nobody.
    pub(crate) fn entity(&self, reference: EntityRef) -> Entity {
        let found = self.entities.get(reference.0 as usize).or_else(|| {
            let own = self
                .section?
                .outsiders
                .get(reference.0 as usize - self.entities.len())?;
            self.outsiders.get(*own as usize)
        });
        found.copied().unwrap_or(Entity::PLACEHOLDER)
    }

    /// The agent of a position among the agents, from 0.
    pub(crate) fn agent(&self, row: usize) -> Entity {
        self.entities[row + 1]
    }

    /// The core components of an agent, until they are inserted.
    pub(crate) fn bundle(&mut self, agent: EntityRef) -> Option<&mut AgentBundle> {
        self.bundles.get_mut((agent.0 as usize).checked_sub(1)?)
    }

    /// `None` for an outsider that this world does not know.
    pub(crate) fn model_id(&self, id: ModelId) -> Option<ModelId> {
        let new = || self.renumbered.get(&id).copied();
        self.keeps_ids().then_some(id).or_else(new)
    }

    pub(crate) fn intent(&self, IntentRef(agent, position): IntentRef) -> Option<IntentHandle> {
        let row = (agent.0 as usize).checked_sub(1)?;
        let &[first, end] = self.first_handles.get(row..)?.first_chunk()?;
        let own = self.handles.get(first as usize..end as usize)?;
        own.get(usize::from(position)).copied()
    }

    /// What `make` makes of a name, such as an interned one.
    pub(crate) fn name<T: Copy + 'static>(&mut self, name: NameRef, make: fn(&str) -> T) -> T {
        let Some((text, made)) = self.names.get_mut(name.0 as usize) else {
            return make("");
        };
        let known = made.as_ref().and_then(|made| made.downcast_ref().copied());
        known.unwrap_or_else(|| {
            let new = make(text);
            *made = Some(Box::new(new));
            new
        })
    }

    /// A map has another id in another world, so there the spot is on none until it is seen again.
    pub(crate) fn spot(&self, spot: Spot) -> Spot {
        let map = if self.is_whole() {
            spot.map
        } else {
            Position::NO_MAP
        };
        Spot { map, ..spot }
    }

    /// How far the world's clock is ahead of the save's.
    pub(crate) fn shift(&self) -> i64 {
        i64::from(self.now) - i64::from(self.header.tick)
    }

    /// A tick from which time is measured with [`elapsed`](crate::tick::elapsed).
    pub(crate) fn past(&self, tick: u32) -> u32 {
        tick.wrapping_add(self.shift() as u32)
    }

    /// A tick that is waited for. 0 and `u32::MAX` mean always and never.
    pub(crate) fn future(&self, tick: u32) -> u32 {
        match tick {
            0 | u32::MAX => tick,
            _ => (i64::from(tick) + self.shift()).clamp(0, (u32::MAX - 1).into()) as u32,
        }
    }

    pub(crate) fn due(&self, wake: Wake) -> Due {
        match wake {
            Wake::Never => Due::NEVER,
            Wake::Now => Due::NOW,
            Wake::In(ticks) => Due::at(self.now.saturating_add(ticks.into())),
        }
    }

    /// A game's value with the references of this world.
    pub(crate) fn remapped<T>(&mut self, mut value: T, remap: fn(&mut T, &mut Remap)) -> T {
        remap(&mut value, &mut Remap(self));
        value
    }

    /// Has components inserted, after those of earlier stores. The rows must have been checked.
    pub(crate) fn attach<T, B: Bundle<Effect: NoBundleEffect>>(
        &mut self,
        rows: impl IntoIterator<Item = (EntityRef, T)>,
        mut make: impl FnMut(&mut Self, T) -> B,
    ) {
        let made = rows.into_iter().map(|(at, row)| (at, make(self, row)));
        let made: Vec<_> = made.collect();
        self.columns.push(column(made.into_iter()));
    }

    /// The same, before the agent's own components, which then need not be moved for it.
    pub(crate) fn attach_early<T, B: Bundle<Effect: NoBundleEffect>>(
        &mut self,
        rows: impl IntoIterator<Item = (EntityRef, T)>,
        make: impl FnMut(&mut Self, T) -> B,
    ) {
        self.attach(rows, make);
        self.early_columns.extend(self.columns.pop());
    }

    /// Has something done once every entity has its components.
    pub(crate) fn finally(&mut self, finisher: impl FnOnce(&mut Restore) + 'static) {
        let section = self.section;
        self.finishers.push(Box::new(move |restore| {
            restore.section = section;
            finisher(restore);
        }));
    }

    /// Ends an intent that cannot go on without what the save has left behind.
    pub(crate) fn end(&mut self, handle: Option<IntentHandle>, failure: Failure) {
        self.endings.extend(handle.map(|handle| (handle, failure)));
    }

    pub(super) fn finish(mut self) -> Loaded {
        let (agents, members) = (self.header.agents, self.header.agents + self.header.others);
        let bundles = (1..).map(EntityRef).zip(std::mem::take(&mut self.bundles));
        let mut columns = std::mem::take(&mut self.early_columns);
        columns.push(column(bundles));
        columns.append(&mut self.columns);
        for batch in 1..=members.div_ceil(BATCH) {
            let mut is_backwards = false;
            for column in &mut columns {
                column(
                    self.world,
                    &self.entities,
                    batch.saturating_mul(BATCH),
                    &mut is_backwards,
                );
                // What a game's observers insert must not come after what was saved.
                self.world.flush();
            }
        }
        drop(columns);
        for finisher in std::mem::take(&mut self.finishers) {
            finisher(&mut self);
        }
        let subject = Some(self.entity(self.subject())).filter(|_| !self.is_whole());
        let _ = self.world.run_system_cached_with(end_intents, self.endings);
        let others = self.entities.split_off(agents as usize + 1);
        self.entities.remove(0);
        Loaded {
            subject,
            agents: self.entities,
            others,
        }
    }
}

/// Each that this world lacks gets a despawned entity of its own.
fn find_outsiders(world: &mut World, outsiders: &[Identity], ids: Ids) -> Vec<Entity> {
    let mut others = BTreeMap::new();
    if outsiders
        .iter()
        .any(|one| matches!(one, Identity::Other(_)))
    {
        let mut all = world.query::<(&ModelId, Entity)>();
        others.extend(all.iter(world).map(|(&id, entity)| (id, entity)));
    }
    let found = outsiders.iter().map(|outsider| {
        let found = match outsider {
            Identity::Agent(id) if ids == Ids::Keep => world.resource::<Roster>().get(*id),
            Identity::Other(id) if ids == Ids::Keep => others.get(id).copied(),
            _ => None,
        };
        found.unwrap_or_else(|| {
            let gone = world.spawn_empty().id();
            world.despawn(gone);
            gone
        })
    });
    found.collect()
}

fn column<B: Bundle<Effect: NoBundleEffect>>(
    rows: impl Iterator<Item = (EntityRef, B)> + 'static,
) -> Column {
    let mut rows = rows.peekable();
    let mut batch = Vec::new();
    Box::new(move |world, entities, last, is_backwards| {
        let due = std::iter::from_fn(|| rows.next_if(|(at, _)| at.0 <= last));
        batch.extend(due.map(|(at, bundle)| (entities[at.0 as usize], bundle)));
        // An entity leaves a table most cheaply from its last row.
        if !batch.is_empty() && std::mem::replace(is_backwards, !*is_backwards) {
            batch.reverse();
        }
        let _ = world.try_insert_batch(batch.drain(..));
    })
}

fn end_intents(In(endings): In<Vec<(IntentHandle, Failure)>>, mut actors: Actors) {
    for (handle, failure) in endings {
        actors.end(handle, Err(failure));
    }
}

/// Undoes what [`Capture`](crate::state::Capture) does.
impl Translate for Restore<'_> {
    fn map_entity(&mut self, entity: Entity) -> Entity {
        let position = u32::try_from(entity.to_bits() - 1);
        self.entity(EntityRef(position.unwrap_or(0)))
    }

    fn handle(&mut self, IntentHandle(bits): IntentHandle) -> IntentHandle {
        let intent = IntentRef(EntityRef((bits >> 9) as u32), (bits >> 1) as u8);
        let live = self.intent(intent).filter(|_| bits & 1 == 1);
        let stale = || {
            self.section?
                .stale_handles
                .get((bits >> 1) as usize)
                .copied()
        };
        live.unwrap_or_else(|| IntentHandle::stale(stale().unwrap_or(u32::MAX).into()))
    }

    fn agent_id(&self, id: AgentId) -> AgentId {
        let (old, first) = &self.renamed;
        match (self.ids, old.binary_search(&id)) {
            (Ids::Keep, _) => id,
            (Ids::New, Ok(position)) => AgentId(first + position as u64),
            (Ids::New, Err(_)) => Agent::NO_ID,
        }
    }

    fn tick(&self, tick: u32) -> u32 {
        self.future(tick)
    }
}
