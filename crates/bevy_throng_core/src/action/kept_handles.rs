//! The handles of a checkpoint's intents, which come back as they were. A save holds none.

use super::{IntentHandle, Slots, pool::IntentPool};
use crate::{
    state::{Apply, Capture, Incoming, LoadError, Store, StoreCopy},
    tick::Turn,
};

/// Staged for the store of intents, in the order of its record.
#[derive(Clone, Default)]
pub(super) struct KeptHandles(pub(super) Vec<IntentHandle>);

impl Store for KeptHandles {
    const IS_STORED_BY_POSITION: bool = true;
    const IS_HASHED: bool = false;
    const TURN: Turn = Turn::FIRST;
    type Record = Vec<()>;

    fn name() -> String {
        "intent_handles".into()
    }

    fn capture(_: &mut Capture) -> Self::Record {
        Vec::new()
    }

    fn copy(capture: &mut Capture) -> Option<StoreCopy> {
        let (world, pool) = (capture.world, capture.world.resource::<IntentPool>());
        let slots = capture
            .agents()
            .iter()
            .filter_map(|&agent| world.get::<Slots>(agent));
        let handles = Self(
            slots
                .flat_map(|slots| pool.of(slots))
                .map(|(handle, _)| handle)
                .collect(),
        );
        Some(StoreCopy::new(
            size_of_val(&handles.0[..]),
            move |restore| restore.stage(handles.clone()),
        ))
    }

    fn prepare(_: Self::Record, _: &Incoming) -> Result<Apply, LoadError> {
        Ok(Box::new(|_| {}))
    }
}
