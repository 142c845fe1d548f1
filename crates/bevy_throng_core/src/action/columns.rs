//! The components behind an [`Actor`], as a query and as slices of a table.

use super::{
    Slots,
    actor::Actor,
    alarm::{Alarm, MoveDue, PoseDue, SlotDue},
    ledger::{ActionContext, ThreadLedger},
    owner::Author,
};
use crate::{
    agent::Agent,
    tick::{
        parallel::{Columns, impl_columns, untracked},
        prefetch::{prefetch, prefetch_ends},
    },
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};

/// It includes frozen agents, which a pass leaves out.
pub(crate) type ActorData = (
    Entity,
    &'static mut Agent,
    &'static mut Slots,
    &'static mut SlotDue,
    &'static mut MoveDue,
    &'static mut Alarm,
    Option<&'static mut PoseDue>,
    Has<Disabled>,
);

pub(crate) type ActorItem<'a> = <ActorData as bevy_ecs::query::QueryData>::Item<'a, 'a>;
type ActorSlices<'a> = <ActorData as bevy_ecs::query::ContiguousQueryData>::Contiguous<'a, 'a>;

/// Some rows of the same components.
pub(crate) struct ActorColumns<'a> {
    pub(crate) entities: &'a [Entity],
    pub(crate) agents: &'a mut [Agent],
    pub(crate) slots: &'a mut [Slots],
    pub(crate) slot_due: &'a mut [SlotDue],
    pub(crate) move_due: &'a mut [MoveDue],
    pub(crate) think_due: &'a mut [Alarm],
    pub(crate) pose_due: Option<&'a mut [PoseDue]>,
    pub(crate) is_frozen: Whole<bool>,
}
impl_columns!(ActorColumns {
    entities,
    agents,
    slots,
    slot_due,
    move_due,
    think_due,
    pose_due,
    is_frozen
});

/// What holds for every row of a table.
#[derive(Clone, Copy)]
pub(crate) struct Whole<T>(pub(crate) T);

impl<T: Copy> Columns for Whole<T> {
    fn split_at(self, _: usize) -> (Self, Self) {
        (self, self)
    }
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
            is_frozen: Whole(slices.7),
        }
    }
}

/// One job of a parallel pass.
pub(crate) struct Chunk<'a, 'b> {
    pub(crate) columns: ActorColumns<'a>,
    pub(crate) context: ActionContext<'b>,
    pub(super) thread: &'b mut ThreadLedger,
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
        self.context.pool.prefetch(self.columns.slots[row].head);
    }

    /// Reads the first intent.
    #[inline(always)]
    pub(crate) fn prefetch_second_intent(&self, row: usize) {
        let first = self.columns.slots[row].head;
        self.context
            .pool
            .prefetch(first.and_then(|first| self.context.pool.next(first)));
    }

    /// An event needs the agent's id. It reads the first intent.
    #[inline(always)]
    pub(super) fn prefetch_id_if_heard_of(&self, row: usize) {
        let first = self.columns.slots[row].head;
        if first.is_some_and(|first| self.context.pool.get(first).1.is_heard_of()) {
            prefetch(&self.columns.agents[row]);
        }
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
            context: self.context,
            thread: self.thread,
            author: Author::GAME,
        }
    }
}
