//! Working on agents, one at a time or in parallel.

use super::{
    Failure, IntentHandle, Outcome, Slots,
    actor::Actor,
    columns::{ActorColumns, ActorData, ActorItem, Chunk},
    kinds::ActionKinds,
    ledger::{Change, Event, Ledger, Registers},
    owner::Author,
    pool::IntentPool,
    task::Cargo,
};
use crate::{
    agent::{Agent, AgentId},
    tick::{
        TickClock,
        due::Wanted,
        parallel::{self, Columns, PerThread},
        prefetch::{prefetch, prefetch_ends},
    },
};
use bevy_ecs::{prelude::*, system::SystemParam};

/// What a pass visits.
#[derive(Clone, Copy)]
pub(crate) enum Select<'a> {
    /// The rows whose alarm matches, unless they are frozen.
    Slot(Wanted),
    Move(Wanted),
    Think(Wanted),
    /// Every chunk, frozen or not, for a pass that picks its own rows.
    Chunks,
    /// The same for those with a mark, by number.
    Marked(&'a [bool]),
}

impl Select<'_> {
    fn column<'a>(self, columns: &'a ActorColumns) -> Option<(Wanted, &'a [u8])> {
        match self {
            Self::Slot(wanted) => Some((wanted, bytemuck::cast_slice(columns.slot_due))),
            Self::Move(wanted) => Some((wanted, bytemuck::cast_slice(columns.move_due))),
            Self::Think(wanted) => Some((wanted, bytemuck::cast_slice(columns.think_due))),
            Self::Chunks | Self::Marked(_) => None,
        }
    }

    fn has_work(self, number: usize, columns: &ActorColumns) -> bool {
        match (self, self.column(columns)) {
            (_, Some((wanted, column))) => !columns.is_frozen.0 && wanted.is_in(column),
            (Self::Marked(marks), _) => marks[number],
            _ => true,
        }
    }
}

/// Turns rows of [`ActorData`] into [`Actor`]s.
#[derive(SystemParam)]
pub(crate) struct Passes<'w> {
    pub(crate) pool: Res<'w, IntentPool>,
    pub(crate) kinds: Res<'w, ActionKinds>,
    pub(crate) clock: Res<'w, TickClock>,
    pub(crate) ledger: ResMut<'w, Ledger>,
}

impl Passes<'_> {
    #[inline]
    fn split(&mut self) -> (Registers<'_>, &mut Ledger) {
        let registers = Registers {
            pool: &self.pool,
            kinds: &self.kinds,
            clock: &self.clock,
            now: self.clock.tick(),
        };
        (registers, &mut self.ledger)
    }

    /// Works on one agent.
    pub(crate) fn with<R>(&mut self, item: ActorItem, work: impl FnOnce(&mut Actor) -> R) -> R {
        let (entity, mut agent, mut slots, mut slot_due, mut move_due, mut think_due, pose, _) =
            item;
        let (registers, ledger) = self.split();
        let result = work(&mut Actor {
            entity: &entity,
            agent: agent.bypass_change_detection(),
            slots: slots.bypass_change_detection(),
            slot_due: slot_due.bypass_change_detection(),
            move_due: move_due.bypass_change_detection(),
            think_due: think_due.bypass_change_detection(),
            pose_due: pose.map(Mut::into_inner),
            registers,
            desk: ledger.desks.first(),
            author: Author::GAME,
        });
        ledger.gather_first();
        result
    }

    /// Ends the intents of an agent whose components are gone.
    pub(crate) fn bury(&mut self, id: AgentId, slots: &Slots) {
        let (registers, ledger) = self.split();
        for (handle, intent) in registers.pool.list(slots.head) {
            ledger.desks.first().close(registers, handle, intent.kind);
            let end = || Event::new(id, handle, &intent, Change::Ended(Err(Failure::Despawned)));
            ledger.events.extend(intent.is_heard_of().then(end));
        }
    }

    /// Ends an ordered intent that never reached a queue.
    pub(super) fn refuse(&mut self, handle: IntentHandle, cargo: Cargo, why: Failure) {
        let (registers, ledger) = self.split();
        let (desk, (_, intent)) = (ledger.desks.first(), registers.pool.get(handle.index()));
        if let Cargo::Typed(action) = cargo {
            desk.post(registers.kinds, intent.kind, handle, action);
        }
        desk.close(registers, handle, intent.kind);
        let end = Event::new(Agent::NO_ID, handle, &intent, Change::Ended(Err(why)));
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
            parallel::chunks(table, rows)
        });
        let chunks = chunks.enumerate();
        let chunks: Vec<_> = chunks
            .filter(|(number, chunk)| select.has_work(*number, &chunk.0))
            .collect();
        let ((registers, ledger), count) = (self.split(), chunks.len());
        if ledger.outboxes.len() < count {
            ledger.outboxes.resize_with(count, Vec::new);
        }
        let jobs = chunks.into_iter().zip(&mut ledger.outboxes).collect();
        let workers = ledger.desks.iter_mut().zip(scratch.iter_mut());
        parallel::share(jobs, workers, |job, (desk, scratch)| {
            let ((number, (columns, mut more)), outbox) = job;
            let mut rows = std::mem::take(&mut desk.rows);
            match select.column(&columns) {
                Some((wanted, column)) => wanted.find(column, &mut rows),
                None => rows.clear(),
            }
            std::mem::swap(&mut desk.events, outbox);
            let mut chunk = Chunk {
                columns,
                registers,
                desk,
                number,
            };
            work(&mut chunk, &mut more, &mut rows, scratch);
            std::mem::swap(&mut desk.events, outbox);
            desk.rows = rows;
        });
        ledger.gather(count);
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
        if let Some(intent) = self.passes.pool.resolve(handle) {
            self.with(intent.agent, |actor| actor.end(handle, outcome));
        }
    }
}
