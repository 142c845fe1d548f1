//! Intents and targets in the records of other stores, and in a game's data.

use super::{
    Failure, IntentHandle, Slots, Target, handle::INDEX_BITS, passes::ActorQuery, pool::IntentPool,
};
use crate::state::{Capture, Direction, EntityRef, IntentRef, Remap, Restore};
use bevy_ecs::{entity::MapEntities, prelude::*};

/// The loaded intents, agent by agent.
#[derive(Default)]
pub(super) struct LoadedHandles {
    pub(super) all: Vec<IntentHandle>,
    /// Where each agent's begin, and the last one's end.
    pub(super) firsts: Vec<u32>,
}

impl Capture<'_> {
    /// An intent of a member. `None` for a stale handle, and for anyone else's.
    pub fn intent(&self, handle: IntentHandle) -> Option<IntentRef> {
        let pool = self.world.resource::<IntentPool>();
        let agent = pool.resolve(handle)?.agent;
        let head = self.world.get::<Slots>(agent)?.head;
        let position = pool.list(head).position(|(other, _)| other == handle)?;
        Some(IntentRef(self.member(agent)?, position as u8))
    }

    /// Odd for a live intent. Stale handles are numbered, so that they stay apart.
    pub(super) fn handle(&mut self, handle: IntentHandle) -> IntentHandle {
        IntentHandle(match self.intent(handle) {
            Some(IntentRef(agent, position)) => {
                u64::from(agent.0) << 9 | u64::from(position) << 1 | 1
            }
            None => u64::from(self.notes.stale_handles.number(handle.0)) << 1,
        })
    }

    /// The same for a handle that is found in a game's value.
    pub(crate) fn handle_bits(&mut self, bits: u64) -> u64 {
        match is_shown(bits) {
            true => bits >> INDEX_BITS,
            false => self.handle(IntentHandle(bits)).0,
        }
    }
}

impl Restore<'_> {
    /// The handle of a saved intent.
    pub fn intent(&self, IntentRef(agent, position): IntentRef) -> Option<IntentHandle> {
        let (handles, row) = (
            self.staged::<LoadedHandles>()?,
            (agent.0 as usize).checked_sub(1)?,
        );
        let &[first, end] = handles.firsts.get(row..)?.first_chunk()?;
        let own = handles.all.get(first as usize..end as usize)?;
        own.get(usize::from(position)).copied()
    }

    /// Has intents ended that cannot go on without what the save has left behind.
    pub fn end_intents(&mut self, endings: Vec<(IntentHandle, Failure)>) {
        self.finally(|restore| {
            restore.finally(|restore| {
                let _ = restore.world.run_system_cached_with(end_intents, endings);
            })
        });
    }

    pub(super) fn handle(&self, IntentHandle(bits): IntentHandle) -> IntentHandle {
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

    pub(crate) fn handle_bits(&self, bits: u64) -> u64 {
        self.handle(IntentHandle(bits)).0
    }
}

fn end_intents(In(endings): In<Vec<(IntentHandle, Failure)>>, mut actors: ActorQuery) {
    for (handle, failure) in endings {
        actors.end(handle, Err(failure));
    }
}

impl Remap<'_> {
    /// The zone or the agent that a target names, as [`entity`](Self::entity) does.
    pub fn target(&mut self, target: &mut Target) {
        target.map_entities(self);
    }

    /// A handle names the same intent after loading, or is still stale.
    pub fn handle(&mut self, handle: &mut IntentHandle) {
        handle.0 = match (&mut self.0, is_shown(handle.0)) {
            (Direction::Out(capture), false) => capture.handle(*handle).0 << INDEX_BITS,
            (Direction::In(restore, _), true) => restore.handle_bits(handle.0 >> INDEX_BITS),
            _ => handle.0,
        };
    }
}

/// The stand-in that [`Remap::handle`] leaves has no index, which every real handle has.
fn is_shown(bits: u64) -> bool {
    bits.trailing_zeros() >= INDEX_BITS
}
