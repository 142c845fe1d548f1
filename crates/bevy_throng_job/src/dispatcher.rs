//! What the systems that change the board work with.

use super::{
    Items, JobDone,
    board::Board,
    offers::{BoardView, WorkerQuery},
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*, system::SystemParam};
use bevy_throng_core::{
    Agent, Orders, Position, TickClock,
    brain::Actors,
    diagnostics::Counters,
    nav::{Cell, SiteSearcher},
    state::ModelId,
    zone::{Zone, Zones},
};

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
