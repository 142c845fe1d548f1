//! What one worker has taken on, and where that leads it next.

use super::{ItemKind, shelves::Shelf, stack::Lot};
use bevy_ecs::prelude::*;
use bevy_throng_core::{action::IntentHandle, nav::Cell, state::ModelId};
use smallvec::SmallVec;

/// Something that a worker could be given. The order is the same in every run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Chore {
    Job(ModelId, Entity),
    /// With the id of the zone, and that itself.
    Haul((ModelId, Entity), Cell, Shelf, ItemKind),
}

#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Job(Entity),
    /// With the room that is kept.
    Store(Lot),
    /// With its ticks.
    Consume(u32),
}

pub(super) struct Errand {
    pub(super) purpose: Purpose,
    /// In the order of fetching. Those that are `Carried` are in hand.
    pub(super) lots: SmallVec<[Lot; 1]>,
    pub(super) carries: u32,
    /// How often it has been sent out of what its job would close.
    pub(super) exits: u8,
    /// The `DoJob` that is running.
    pub(super) work: Option<IntentHandle>,
    /// The agent's failures in a row when it last got on. Another count means that it has failed since.
    pub(super) failures: u8,
}

#[derive(Clone, Copy)]
pub(super) enum Stop {
    /// With the lot's place in the list.
    Fetch(usize),
    Destination,
}

impl Errand {
    pub(super) fn new(purpose: Purpose, lots: SmallVec<[Lot; 1]>, carries: u32) -> Self {
        Self {
            purpose,
            lots,
            carries: carries.max(1),
            exits: 0,
            work: None,
            failures: 0,
        }
    }

    /// How many more items its arms take.
    pub(super) fn spare(&self) -> u32 {
        let in_hand = self.lots.iter().filter(|lot| lot.is_in_hand());
        in_hand.fold(self.carries, |spare, lot| spare.saturating_sub(lot.amount))
    }

    pub(super) fn stop(&self) -> Stop {
        match self.lots.iter().position(|lot| !lot.is_in_hand()) {
            Some(lot) if self.spare() > 0 => Stop::Fetch(lot),
            _ => Stop::Destination,
        }
    }
}
