//! What the systems that change the board work with.

use super::{
    Items, JobDone,
    board::Board,
    offers::{BoardView, WorkerQuery},
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*, system::SystemParam};
use bevy_throng_core::{
    Agent, Orders, Position, TickClock,
    action::{IntentHandle, Outcome, Target},
    brain::{Actor, Actors},
    diagnostics::Counters,
    nav::{Cell, SiteSearcher},
    state::ModelId,
    zone::{Zone, Zones},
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
    pub(super) zones: Res<'w, Zones>,
    pub(super) clock: Res<'w, TickClock>,
    pub(super) staff: WorkerQuery<'w, 's>,
    pub(super) ids: Query<'w, 's, &'static ModelId, Allow<Disabled>>,
    pub(super) positions: Query<'w, 's, &'static Position, (With<Agent>, Allow<Disabled>)>,
    pub(super) zone_entities: Query<'w, 's, (), (With<Zone>, Allow<Disabled>)>,
    pub(super) actors: Actors<'w, 's, Board>,
    pub(super) orders: Orders<'w>,
    pub(super) done: MessageWriter<'w, JobDone>,
    pub(super) counters: ResMut<'w, Counters>,
    searcher: Local<'s, SiteSearcher>,
    /// Those that are kept back, within [`Self::batched`].
    notices: Local<'s, Option<Vec<(Entity, IntentHandle, Notice)>>>,
    /// Cells that have been ordered closed in this run of the system.
    pub(super) closing: Local<'s, Vec<(Entity, Cell)>>,
}

impl<'w, 's> Dispatcher<'w, 's> {
    pub(super) fn board_view(&self) -> BoardView<'_, 'w, 's> {
        let (zones, staff, ids) = (&*self.zones, &self.staff, &self.ids);
        BoardView {
            board: &self.board,
            items: &self.items,
            zones,
            staff,
            ids,
            now: self.clock.tick(),
        }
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
