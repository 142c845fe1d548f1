//! Working on agents one at a time or in parallel, and passing on what happened in a fixed order.

use super::{
    ActionEnded, Failure, IntentHandle, Outcome, Owner, Slots,
    actor::{Actor, Books},
    group,
    handle::PoolIndex,
    inspect,
    intent::Intent,
    kinds::ActionKinds,
    pool::IntentPool,
};
use crate::{
    TickClock,
    agent::{Agent, AgentId},
    tick::{
        IntakeAgain,
        due::{MoveDue, PoseDue, SlotDue, ThinkDue, Wanted},
        parallel::{self, Columns, PerThread, impl_columns},
        prefetch::{prefetch, prefetch_ends},
    },
};
use bevy_ecs::{change_detection::ContiguousMut, prelude::*, system::SystemParam};
use bevy_platform::collections::HashMap;
use std::{any::Any, sync::Arc};
use throng_nav::Cell;

/// An action's typed data, on its way to the store for that type.
pub(crate) type Payload = Arc<dyn Any + Send + Sync>;

pub(crate) enum Change {
    Queued(Option<Payload>),
    Started,
    Ended(Outcome),
}

pub(crate) struct Event {
    pub(crate) id: AgentId,
    pub(crate) handle: IntentHandle,
    pub(crate) intent: Intent,
    pub(crate) change: Change,
    pub(crate) is_watched: bool,
}

/// What one thread has to itself.
#[derive(Default)]
pub(crate) struct Lane {
    pub(super) free: Vec<PoolIndex>,
    pub(super) events: Vec<Event>,
    pub(super) is_unsettled: bool,
    pub(super) started: u64,
    pub(super) failed: u64,
    rows: Vec<usize>,
}

#[derive(Resource, Default)]
pub(crate) struct Ledger {
    pub(super) lanes: PerThread<Lane>,
    /// Not yet delivered, in an order that no thread count changes.
    events: Vec<Event>,
    /// Someone could think or start again in this tick.
    pub(super) is_unsettled: bool,
}

impl Ledger {
    /// One agent's events all come from one lane, so a stable sort keeps their order.
    fn gather(&mut self) {
        let first_new = self.events.len();
        for lane in self.lanes.iter_mut() {
            self.events.append(&mut lane.events);
            self.is_unsettled |= std::mem::take(&mut lane.is_unsettled);
        }
        self.events[first_new..].sort_by_key(|event| event.id);
    }
}

/// The cells of moves to the nearest of several, which do not fit in an intent.
#[derive(Resource, Default)]
pub(crate) struct GoalLists(pub(crate) HashMap<IntentHandle, Vec<Cell>>);

impl GoalLists {
    fn notify(&mut self, event: &Event) {
        match &event.change {
            Change::Queued(Some(cells)) => {
                let cells = cells.downcast_ref::<Vec<Cell>>().cloned();
                self.0.extend(cells.map(|cells| (event.handle, cells)));
            }
            Change::Ended(_) => drop(self.0.remove(&event.handle)),
            _ => {}
        }
    }
}

/// The components behind an [`Actor`].
pub(crate) type ActorData = (
    Entity,
    &'static mut Agent,
    &'static mut Slots,
    &'static mut SlotDue,
    &'static mut MoveDue,
    &'static mut ThinkDue,
    Option<&'static mut PoseDue>,
);

type ActorItem<'a> = <ActorData as bevy_ecs::query::QueryData>::Item<'a, 'a>;
type ActorSlices<'a> = <ActorData as bevy_ecs::query::ContiguousQueryData>::Contiguous<'a, 'a>;

/// Some rows of the same components.
pub(crate) struct ActorColumns<'a> {
    pub(crate) entities: &'a [Entity],
    pub(crate) agents: &'a mut [Agent],
    pub(crate) slots: &'a mut [Slots],
    pub(crate) slot_due: &'a mut [SlotDue],
    pub(crate) move_due: &'a mut [MoveDue],
    pub(crate) think_due: &'a mut [ThinkDue],
    pub(crate) pose_due: Option<&'a mut [PoseDue]>,
}
impl_columns!(ActorColumns {
    entities,
    agents,
    slots,
    slot_due,
    move_due,
    think_due,
    pose_due
});

/// A column without change detection, which would double the memory that a pass touches.
pub(crate) fn untracked<T>(column: ContiguousMut<'_, T>) -> &mut [T] {
    ContiguousMut::bypass_change_detection_split(column).0
}

impl<'a> ActorColumns<'a> {
    pub(crate) fn new(slices: ActorSlices<'a>) -> Self {
        Self {
            entities: slices.0,
            agents: untracked(slices.1),
            slots: untracked(slices.2),
            slot_due: untracked(slices.3),
            move_due: untracked(slices.4),
            think_due: untracked(slices.5),
            pose_due: slices.6.map(untracked),
        }
    }
}

/// The rows of a table that a pass visits.
#[derive(Clone, Copy)]
pub(crate) enum Select {
    Slot(Wanted),
    Move(Wanted),
    Think(Wanted),
    All,
    /// Every chunk, for a pass that picks its own rows.
    Chunks,
}

impl Select {
    fn column<'a>(self, columns: &'a ActorColumns) -> Option<(Wanted, &'a [u8])> {
        match self {
            Self::Slot(wanted) => Some((wanted, bytemuck::cast_slice(columns.slot_due))),
            Self::Move(wanted) => Some((wanted, bytemuck::cast_slice(columns.move_due))),
            Self::Think(wanted) => Some((wanted, bytemuck::cast_slice(columns.think_due))),
            Self::All | Self::Chunks => None,
        }
    }
}

/// One job of a parallel pass.
pub(crate) struct Chunk<'a, 'b> {
    pub(crate) columns: ActorColumns<'a>,
    pub(crate) books: Books<'b>,
    lane: &'b mut Lane,
}

impl Chunk<'_, '_> {
    #[inline(always)]
    pub(crate) fn prefetch_slots(&self, row: usize) {
        prefetch_ends(&self.columns.slots[row]);
    }

    /// What making an intent reads of the agent.
    #[inline(always)]
    pub(crate) fn prefetch_agent(&self, row: usize) {
        self.prefetch_slots(row);
        prefetch(&self.columns.agents[row]);
        prefetch(&self.columns.entities[row]);
    }

    /// Reads the slots, so ask for those first.
    #[inline(always)]
    pub(crate) fn prefetch_first_intent(&self, row: usize) {
        self.books.pool.prefetch(self.columns.slots[row].head);
    }

    /// Reads the first intent.
    #[inline(always)]
    pub(crate) fn prefetch_second_intent(&self, row: usize) {
        let first = self.columns.slots[row].head;
        self.books
            .pool
            .prefetch(first.and_then(|first| self.books.pool.next(first)));
    }

    #[inline]
    pub(crate) fn actor(&mut self, row: usize) -> Actor<'_> {
        let columns = &mut self.columns;
        Actor {
            entity: &columns.entities[row],
            agent: &mut columns.agents[row],
            slots: &mut columns.slots[row],
            slot_due: &mut columns.slot_due[row],
            move_due: &mut columns.move_due[row],
            think_due: &mut columns.think_due[row],
            pose_due: columns.pose_due.as_mut().map(|column| &mut column[row]),
            books: self.books,
            lane: self.lane,
        }
    }
}

/// Turns rows of [`ActorData`] into [`Actor`]s.
#[derive(SystemParam)]
pub(crate) struct Stage<'w> {
    pub(crate) pool: Res<'w, IntentPool>,
    pub(crate) kinds: Res<'w, ActionKinds>,
    pub(crate) clock: Res<'w, TickClock>,
    ledger: ResMut<'w, Ledger>,
}

impl Stage<'_> {
    /// Works on one agent.
    pub(crate) fn with<R>(&mut self, item: ActorItem, work: impl FnOnce(&mut Actor) -> R) -> R {
        let (entity, mut agent, mut slots, mut slot_due, mut move_due, mut think_due, pose) = item;
        let result = work(&mut Actor {
            entity: &entity,
            agent: agent.bypass_change_detection(),
            slots: slots.bypass_change_detection(),
            slot_due: slot_due.bypass_change_detection(),
            move_due: move_due.bypass_change_detection(),
            think_due: think_due.bypass_change_detection(),
            pose_due: pose.map(Mut::into_inner),
            books: Books {
                pool: &self.pool,
                kinds: &self.kinds,
                now: self.clock.tick(),
            },
            lane: self.ledger.lanes.first(),
        });
        self.ledger.gather();
        result
    }

    /// Ends the intents of an agent whose components are gone.
    pub(crate) fn bury(&mut self, entity: Entity, id: AgentId, slots: &Slots) {
        for (handle, _) in self.pool.list(slots.head) {
            let Ledger { lanes, events, .. } = &mut *self.ledger;
            let (_, intent) = self.pool.remove(&mut lanes.first().free, handle.index());
            debug_assert_eq!(intent.agent, entity);
            events.extend(intent.is_heard_of(&self.kinds).then_some(Event {
                id,
                handle,
                intent,
                change: Change::Ended(Err(Failure::Despawned)),
                is_watched: false,
            }));
        }
    }

    /// Ends an ordered intent that never reached a queue.
    pub(crate) fn refuse(&mut self, handle: IntentHandle, payload: Option<Payload>, why: Failure) {
        let Ledger { lanes, events, .. } = &mut *self.ledger;
        let (_, intent) = self.pool.remove(&mut lanes.first().free, handle.index());
        let changes = [Change::Queued(payload), Change::Ended(Err(why))];
        events.extend(changes.map(|change| Event {
            id: Agent::NO_ID,
            handle,
            intent,
            change,
            is_watched: false,
        }));
    }

    /// Works on the selected rows of all tables in parallel. `work` gets a chunk, the same rows of
    /// the further columns, the selected row numbers and its thread's scratch.
    pub(crate) fn visit<'a, C: Columns + Send, S: Send>(
        &mut self,
        tables: impl Iterator<Item = (ActorColumns<'a>, C)>,
        select: Select,
        scratch: &mut PerThread<S>,
        work: impl Fn(&mut Chunk<'a, '_>, &mut C, &[usize], &mut S) + Sync,
    ) {
        let chunks = tables.flat_map(|table| {
            let rows = table.0.entities.len();
            parallel::chunks(table, rows)
        });
        let has_work = |(columns, _): &(ActorColumns, C)| {
            let column = select.column(columns);
            column.is_none_or(|(wanted, column)| wanted.is_in(column))
        };
        let books = Books {
            pool: &self.pool,
            kinds: &self.kinds,
            now: self.clock.tick(),
        };
        let workers = self.ledger.lanes.iter_mut().zip(scratch.iter_mut());
        let jobs = chunks.filter(has_work).collect();
        parallel::share(jobs, workers, |(columns, mut more), (lane, scratch)| {
            let mut rows = std::mem::take(&mut lane.rows);
            match select.column(&columns) {
                Some((wanted, column)) => wanted.find(column, &mut rows),
                None if matches!(select, Select::Chunks) => rows.clear(),
                None => drop(rows.splice(.., 0..columns.entities.len())),
            }
            let mut chunk = Chunk {
                columns,
                books,
                lane,
            };
            work(&mut chunk, &mut more, &rows, scratch);
            lane.rows = rows;
        });
        self.ledger.gather();
    }
}

/// [`Stage`] with its own query, for systems that need no further column.
#[derive(SystemParam)]
pub(crate) struct Actors<'w, 's> {
    pub(crate) stage: Stage<'w>,
    pub(crate) query: Query<'w, 's, ActorData>,
}

impl Actors<'_, '_> {
    /// Works on one agent, if it exists.
    pub(crate) fn with<R>(
        &mut self,
        agent: Entity,
        work: impl FnOnce(&mut Actor) -> R,
    ) -> Option<R> {
        let item = self.query.get_mut(agent).ok()?;
        Some(self.stage.with(item, work))
    }

    /// Asks for what [`with`](Self::with) will read of these agents.
    pub(crate) fn prefetch(&self, agents: impl IntoIterator<Item = Entity>) {
        for (_, agent, slots, slot_due, ..) in self.query.iter_many(agents) {
            prefetch(agent);
            prefetch_ends(slots);
            prefetch(slot_due);
        }
    }

    /// Ends an intent, unless its handle is stale.
    pub(crate) fn end(&mut self, handle: IntentHandle, outcome: Outcome) {
        if let Some(intent) = self.stage.pool.resolve(handle) {
            self.with(intent.agent, |actor| actor.end(handle, outcome));
        }
    }
}

pub(super) fn forget_endings(mut ledger: ResMut<Ledger>) {
    ledger.is_unsettled = false;
}

/// Tells stores, tasks, timelines and the game what has happened. Tasks react with more events.
pub(crate) fn deliver(world: &mut World) {
    while !world.resource::<Ledger>().events.is_empty() {
        let mut events = std::mem::take(&mut world.resource_mut::<Ledger>().events);
        world.resource_mut::<IntakeAgain>().0 = true;
        let mut concerns_groups = false;
        for event in &events {
            let kind = world.resource::<ActionKinds>().get(event.intent.kind);
            let (action, store) = (kind.name, kind.store);
            if let Some(store) = store {
                (store.notify)(world, event);
            }
            if event.intent.kind.is_move() && event.intent.target().is_none() {
                world.resource_mut::<GoalLists>().notify(event);
            }
            if event.is_watched {
                inspect::record(world, event, action);
            }
            if let (Owner::Order, &Change::Ended(outcome)) = (event.intent.owner, &event.change) {
                world.write_message(ActionEnded {
                    agent: event.intent.agent,
                    handle: event.handle,
                    action,
                    outcome,
                });
            }
            concerns_groups |= group::is_concerned(event);
        }
        if concerns_groups {
            let _ = world.run_system_cached_with(group::react, &events[..]);
        }
        events.clear();
        let mut ledger = world.resource_mut::<Ledger>();
        if ledger.events.is_empty() {
            ledger.events = events;
        }
    }
}
