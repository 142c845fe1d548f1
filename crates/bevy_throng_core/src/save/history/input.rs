//! Noticing that the game has touched the model between two ticks.

use crate::{
    state::{look_for_changes, state_hash},
    tick::{has_intake_work, intakes, open_early},
};
use bevy_ecs::{change_detection::Tick, prelude::*};

/// A moment between two ticks, up to which the input is known.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct InputMark {
    intakes: u64,
    values: usize,
    changes: Tick,
    /// The state hash, for a game that has lately written to what is saved.
    hash: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Touch {
    None,
    /// As by a system that sets a resource in every frame, to what it was.
    IdleWrite,
    Write,
    Order,
}

impl InputMark {
    pub(super) fn set(world: &mut World, takes_hash: bool) -> Self {
        // What a tick has left to take in is no input. Opening waits for the background searches, so it is not done idly.
        if has_intake_work(world) {
            open_early(world);
        }
        let hash = takes_hash.then(|| state_hash(world).value());
        let changes = world.increment_change_tick();
        Self {
            intakes: intakes(world),
            values: look_for_changes(world, None).0,
            changes,
            hash,
        }
    }

    /// What the game has done since.
    pub(super) fn touch_since(self, world: &mut World) -> Touch {
        if has_intake_work(world) || intakes(world) != self.intakes {
            Touch::Order
        } else if look_for_changes(world, Some(self.changes)) == (self.values, false) {
            Touch::None
        } else if (self.hash).is_some_and(|hash| hash == state_hash(world).value()) {
            Touch::IdleWrite
        } else {
            Touch::Write
        }
    }
}
