//! Working on agents, one at a time or in parallel.

use super::{
    Failure, IntentHandle, Outcome, Slots,
    actor::Actor,
    columns::{ActorColumns, ActorData, ActorItem, Chunk},
    event::{Change, Event},
    kinds::ActionKinds,
    ledger::{ActionContext, Ledger},
    owner::Author,
    pool::IntentPool,
    task_intent::IntentData,
};
use crate::{
    agent::AgentId,
    tick::{
        TickClock,
        due::Wanted,
        parallel::{self, CHUNK_ROWS, Columns, FEW, PerThread, Piles},
        prefetch::LEAD,
    },
};
use bevy_ecs::{entity::Entities, prelude::*, system::SystemParam};

/// What a pass visits.
#[derive(Clone, Copy)]
pub(crate) enum Select {
    /// The rows whose alarm matches, unless they are frozen.
    Slot(Wanted),
    Move(Wanted),
    Think(Wanted),
    /// Every chunk, frozen or not, for a pass that picks its own rows.
    Chunks,
}

impl Select {
    fn column<'a>(self, columns: &'a ActorColumns) -> Option<(Wanted, &'a [u8])> {
        match self {
            Self::Slot(wanted) => Some((wanted, bytemuck::cast_slice(columns.slot_due))),
            Self::Move(wanted) => Some((wanted, bytemuck::cast_slice(columns.move_due))),
            Self::Think(wanted) => Some((wanted, bytemuck::cast_slice(columns.think_due))),
            Self::Chunks => None,
        }
    }

    fn has_work(self, columns: &ActorColumns) -> bool {
        let column = self.column(columns);
        column.is_none_or(|(wanted, column)| !columns.is_frozen.0 && wanted.is_in(column))
    }
}

/// Turns rows of [`ActorData`] into [`Actor`]s.
#[derive(SystemParam)]
pub(crate) struct Passes<'w> {
    pub(crate) pool: Res<'w, IntentPool>,
    pub(crate) kinds: Res<'w, ActionKinds>,
    pub(crate) clock: Res<'w, TickClock>,
    pub(crate) ledger: ResMut<'w, Ledger>,
    entities: &'w Entities,
}

impl Passes<'_> {
    #[inline]
    fn split(&mut self) -> (ActionContext<'_>, &mut Ledger) {
        let context = ActionContext {
            pool: &self.pool,
            kinds: &self.kinds,
            clock: &self.clock,
            now: self.clock.tick(),
        };
        (context, &mut self.ledger)
    }

    /// Works on one agent.
    pub(crate) fn with<R>(&mut self, item: ActorItem, work: impl FnOnce(&mut Actor) -> R) -> R {
        let (entity, mut agent, mut slots, mut slot_due, mut move_due, mut think_due, pose, _) =
            item;
        let (context, ledger) = self.split();
        let result = work(&mut Actor {
            entity: &entity,
            agent: agent.bypass_change_detection(),
            slots: slots.bypass_change_detection(),
            slot_due: slot_due.bypass_change_detection(),
            move_due: move_due.bypass_change_detection(),
            think_due: think_due.bypass_change_detection(),
            pose_due: pose.map(Mut::into_inner),
            context,
            thread: ledger.threads.first(),
            author: Author::GAME,
        });
        ledger.gather_first();
        result
    }

    /// Ends the intents of an agent whose components are gone.
    pub(crate) fn bury(&mut self, id: AgentId, slots: &Slots) {
        let (context, ledger) = self.split();
        for (handle, intent) in context.pool.list(slots.head) {
            ledger.threads.first().close(context, handle, intent.kind);
            let end = || Event::new(id, handle, &intent, Change::Ended(Err(Failure::Despawned)));
            ledger.events.extend(intent.is_heard_of().then(end));
        }
    }

    /// Ends an ordered intent that never reached a queue.
    pub(super) fn refuse(&mut self, handle: IntentHandle, data: IntentData, why: Failure) {
        let (context, ledger) = self.split();
        let (thread, (_, intent)) = (ledger.threads.first(), context.pool.get(handle.index()));
        if let IntentData::Typed(action) = data {
            thread.post(context.kinds, intent.kind, handle, action);
        }
        thread.close(context, handle, intent.kind);
        let end = Event::new(AgentId::NOBODY, handle, &intent, Change::Ended(Err(why)));
        ledger.events.push(end);
    }

    /// Works on the selected rows of all tables in parallel. `work` gets a chunk, the same rows of
    /// the further columns, the selected row numbers and its thread's scratch.
    pub(crate) fn visit<'a, C: Columns + Send, S: Send>(
        &mut self,
        tables: impl Iterator<Item = (ActorColumns<'a>, C)>,
        select: Select,
        scratch: &mut PerThread<S>,
        work: impl Fn(&mut Chunk<'a, '_>, &mut C, &mut Vec<usize>, &mut S) + Sync,
    ) {
        let chunks = tables.flat_map(|table| {
            let rows = table.0.entities.len();
            parallel::chunks(table, rows, CHUNK_ROWS)
        });
        let jobs = Vec::from_iter(chunks.filter(|chunk| select.has_work(&chunk.0)));
        let (count, threads) = (jobs.len(), scratch.iter_mut());
        self.run(jobs, threads, |chunk, more, scratch| {
            let mut rows = std::mem::take(&mut chunk.thread.rows);
            match select.column(&chunk.columns) {
                Some((wanted, column)) => wanted.find(column, &mut rows),
                None => rows.clear(),
            }
            work(chunk, more, &mut rows, scratch);
            chunk.thread.rows = rows;
        });
        self.ledger.gather(count, |event| event.id.0);
    }

    /// Works on the agent of each item in parallel, with the result of a plain loop. An item whose
    /// agent is in none of the tables is passed over. `prefetch` gets a row some turns before `work`.
    pub(crate) fn visit_listed<'a, C: Columns + Send, S: Send, T: Send>(
        &mut self,
        tables: impl Iterator<Item = (ActorColumns<'a>, C)>,
        (items, agent_of): (&mut [T], impl Fn(&T) -> Option<Entity>),
        scratch: &mut PerThread<S>,
        prefetch: impl Fn(&C, usize) + Sync,
        work: impl Fn(&mut Actor, &mut C, usize, &mut T, &mut S) + Sync,
    ) {
        let place_of = |agent: Entity| {
            let place = self.entities.get_spawned(agent).ok()?;
            Some((place.table_id.as_usize(), place.table_row.index()))
        };
        // The first chunk of each table by its id, and the logarithm of its chunks' rows.
        let (mut layouts, mut chunks) = (Vec::new(), Vec::new());
        let parts = (items.len() / FEW * 4).clamp(1, 256);
        for table in tables {
            let rows = table.0.entities.len();
            if let Some((id, _)) = table.0.entities.first().copied().and_then(place_of) {
                let per_job = rows.div_ceil(parts).next_power_of_two().max(256);
                layouts.resize(layouts.len().max(id + 1), None);
                layouts[id] = Some((chunks.len(), per_job.ilog2()));
                chunks.extend(parallel::chunks(table, rows, per_job));
            }
        }
        let places = items.iter().map(|item| {
            let (table, row) = place_of(agent_of(item)?)?;
            let (first, shift) = (*layouts.get(table)?)?;
            Some((
                (first + (row >> shift)) as u32,
                row as u32 & ((1 << shift) - 1),
            ))
        });
        let (piles, rows): (Vec<_>, Vec<_>) =
            places.map(|place| place.unwrap_or((u32::MAX, 0))).unzip();
        let threads = scratch.iter_mut().take(1 + items.len() / FEW);
        let mut piles = Piles::new((0..).zip(rows).zip(items), &piles, chunks.len());
        let jobs = chunks.into_iter().zip(piles.iter_mut());
        let jobs = jobs.filter(|(_, pile)| !pile.is_empty());
        let jobs = Vec::from_iter(jobs.map(|((columns, more), pile)| (columns, (more, pile))));
        let count = jobs.len();
        self.run(jobs, threads, |chunk, (more, pile), scratch| {
            for turn in 0..pile.len() + 2 * LEAD {
                let row_at = |lag| Some(pile.get(turn.wrapping_sub(lag))?.as_ref()?.0.1 as usize);
                if let Some(row) = row_at(0) {
                    chunk.prefetch_agent(row);
                    prefetch(more, row);
                }
                row_at(LEAD).inspect(|&row| chunk.prefetch_first_intent(row));
                if let Some(Some(((position, row), item))) =
                    pile.get_mut(turn.wrapping_sub(2 * LEAD))
                {
                    let (row, known) = (*row as usize, chunk.thread.events.len());
                    work(&mut chunk.actor(row), more, row, item, scratch);
                    let new = chunk.thread.events[known..].iter_mut();
                    new.for_each(|event| event.item = *position);
                }
            }
        });
        self.ledger.gather(count, |event| event.item.into());
    }

    /// Leaves the events of each job in an outbox of its own.
    fn run<'a, 's, C: Send, S: Send + 's>(
        &mut self,
        jobs: Vec<(ActorColumns<'a>, C)>,
        scratch: impl Iterator<Item = &'s mut S>,
        work: impl Fn(&mut Chunk<'a, '_>, &mut C, &mut S) + Sync,
    ) {
        let (context, ledger) = self.split();
        if ledger.outboxes.len() < jobs.len() {
            ledger.outboxes.resize_with(jobs.len(), Vec::new);
        }
        let jobs = jobs.into_iter().zip(&mut ledger.outboxes).collect();
        let workers = ledger.threads.iter_mut().zip(scratch);
        parallel::share(jobs, workers, |job, (thread, scratch)| {
            let ((columns, mut more), outbox) = job;
            std::mem::swap(&mut thread.events, outbox);
            let mut chunk = Chunk {
                columns,
                context,
                thread,
            };
            work(&mut chunk, &mut more, scratch);
            std::mem::swap(&mut thread.events, outbox);
        });
    }
}

/// [`Passes`] with its own query, for systems that need no further column.
#[derive(SystemParam)]
pub(crate) struct ActorQuery<'w, 's> {
    pub(crate) passes: Passes<'w>,
    pub(crate) query: Query<'w, 's, ActorData>,
}

impl ActorQuery<'_, '_> {
    /// Works on one agent, if it exists.
    pub(crate) fn with<R>(
        &mut self,
        agent: Entity,
        work: impl FnOnce(&mut Actor) -> R,
    ) -> Option<R> {
        let item = self.query.get_mut(agent).ok()?;
        Some(self.passes.with(item, work))
    }

    /// Works on the agent of each item that exists, in parallel if they are many.
    pub(crate) fn for_each<T: Send>(
        &mut self,
        items: &mut [T],
        agent_of: impl Fn(&T) -> Entity,
        work: impl Fn(&mut Actor, &mut T) + Sync,
    ) {
        if items.len() < FEW {
            for item in items {
                self.with(agent_of(item), |actor| work(actor, item));
            }
            return;
        }
        let tables = self.query.contiguous_iter_mut().into_iter().flatten();
        self.passes.visit_listed(
            tables.map(|table| (ActorColumns::new(table), ())),
            (items, |item| Some(agent_of(item))),
            &mut PerThread::default(),
            |(), _| {},
            |actor, (), _, item, ()| work(actor, item),
        );
    }

    /// Ends an intent, unless its handle is stale.
    pub(crate) fn end(&mut self, handle: IntentHandle, outcome: Outcome) {
        if let Some(intent) = self.passes.pool.resolve(handle) {
            self.with(intent.agent, |actor| actor.end(handle, outcome));
        }
    }
}
