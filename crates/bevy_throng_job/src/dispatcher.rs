//! What the systems that change the board work with.

use super::{
    Items, JobDone,
    board::Board,
    census::Bodies,
    closure::ComingEdits,
    posting::Posting,
    view::{BoardView, Surroundings},
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*, system::SystemParam};
use bevy_throng_core::{
    Agent, Orders, Position,
    action::{IntentHandle, Outcome, Target},
    brain::{Actor, Actors},
    diagnostics::Counters,
    nav::SiteSearcher,
    zone::Zone,
};

/// What a worker is told of one of its actions.
#[derive(Clone, Copy)]
pub(super) enum Notice {
    Ready(Target),
    Deferred,
    Ended(Outcome),
}

impl Notice {
    fn give(self, actor: &mut Actor, handle: IntentHandle) {
        match self {
            Self::Ready(target) => actor.ready(handle, Some(target)),
            Self::Deferred => _ = actor.defer(handle),
            Self::Ended(outcome) => actor.end(handle, outcome),
        }
    }
}

/// The board, the items and the workers' actions, to be changed together.
#[derive(SystemParam)]
pub(super) struct Dispatcher<'w, 's> {
    pub(super) board: ResMut<'w, Board>,
    pub(super) items: ResMut<'w, Items>,
    pub(super) world: Surroundings<'w, 's>,
    pub(super) bodies: Bodies<'w, 's>,
    pub(super) positions: Query<'w, 's, &'static Position, (With<Agent>, Allow<Disabled>)>,
    pub(super) zone_entities: Query<'w, 's, (), (With<Zone>, Allow<Disabled>)>,
    pub(super) actors: Actors<'w, 's, Board>,
    pub(super) orders: Orders<'w>,
    pub(super) done: MessageWriter<'w, JobDone>,
    pub(super) counters: ResMut<'w, Counters>,
    searcher: Local<'s, SiteSearcher>,
    /// Those that are kept back, within [`Self::batched`].
    notices: Local<'s, Option<Vec<(Entity, IntentHandle, Notice)>>>,
    /// Those of this run of the system.
    pub(super) edits: Local<'s, ComingEdits>,
}

impl<'w, 's> Dispatcher<'w, 's> {
    pub(super) fn board_view(&self) -> BoardView<'_, 'w, 's> {
        BoardView {
            board: &self.board,
            items: &self.items,
            world: &self.world,
        }
    }

    pub(super) fn amend(&mut self, job: Entity, change: impl FnOnce(&mut Posting)) {
        self.board
            .amend(job, (&self.items, &self.world.jobs), change);
    }

    pub(super) fn reschedule(&mut self, job: Entity, change: impl FnOnce(&mut Posting)) {
        self.board
            .reschedule(job, (&self.items, &self.world.jobs), change);
    }

    pub(super) fn withdraw(&mut self, job: Entity) -> Option<Posting> {
        self.board.withdraw(job, (&self.items, &self.world.jobs))
    }

    pub(super) fn unforce(&mut self, agent: Entity) {
        self.board.unforce(agent, (&self.items, &self.world.jobs));
    }

    /// The tick that is so long from now.
    pub(super) fn after(&self, millis: u32) -> u32 {
        let clock = &self.world.clock;
        clock.tick().saturating_add(clock.ticks_in_millis(millis))
    }

    pub(super) fn failures_in_a_row(&self, agent: Entity) -> u8 {
        let row = self.actors.get(agent);
        row.map_or(0, |(slots, ())| slots.failures_in_a_row())
    }

    pub(super) fn tell(&mut self, agent: Entity, handle: IntentHandle, notice: Notice) {
        match &mut *self.notices {
            Some(notices) => notices.push((agent, handle, notice)),
            None => _ = self.actors.with(agent, |actor| notice.give(actor, handle)),
        }
    }

    /// Ends an action, unless its handle is stale.
    pub(super) fn end(&mut self, handle: IntentHandle, outcome: Outcome) {
        if let Some(intent) = self.actors.intent(handle) {
            self.tell(intent.agent(), handle, Notice::Ended(outcome));
        }
    }

    /// Keeps back what `work` tells workers, and then tells them all in that order, on every thread.
    /// So `work` must read nothing of an agent that its own notices change.
    pub(super) fn batched(&mut self, work: impl FnOnce(&mut Self)) {
        *self.notices = Some(Vec::new());
        work(self);
        self.actors.par_for_each(
            &mut self.notices.take().unwrap_or_default(),
            |&(agent, ..)| Some(agent),
            |actor, _, &mut (_, handle, notice)| notice.give(actor, handle),
        );
    }

    /// Runs a search of the board.
    pub(super) fn search<R>(
        &mut self,
        search: impl FnOnce(BoardView, &mut SiteSearcher) -> R,
    ) -> R {
        let mut searcher = std::mem::take(&mut *self.searcher);
        let found = search(self.board_view(), &mut searcher);
        *self.searcher = searcher;
        found
    }
}
