//! The store of the alarms that running actions have set.

use super::{kinds::ActionKinds, pool::IntentPool};
use crate::{
    state::{Apply, Capture, Incoming, IntentRef, LoadError, Store},
    tick::{TickClock, Turn},
};

pub(super) struct SleepStore;

impl Store for SleepStore {
    const IS_STORED_BY_POSITION: bool = true;
    const TURN: Turn = Turn::ACTIONS.then("alarms");
    /// Version 1: each action that sleeps, and until which tick.
    type Record = Vec<(IntentRef, u32)>;

    fn name() -> String {
        "action_alarms".into()
    }

    fn capture(capture: &mut Capture) -> Self::Record {
        let (world, now) = (capture.world, capture.world.resource::<TickClock>().tick());
        let tables = world.resource::<ActionKinds>().tables_by_name();
        let sleepers = tables.flat_map(|table| (table.codec.sleepers)(world, now));
        let named = sleepers.filter_map(|(handle, wake)| Some((capture.intent(handle)?, wake)));
        named.collect()
    }

    fn prepare(record: Self::Record, _: &Incoming) -> Result<Apply, LoadError> {
        Ok(Box::new(|restore| {
            for (intent, wake) in record {
                if let Some(handle) = restore.intent(intent)
                    && let Some(intent) = restore.world.resource::<IntentPool>().resolve(handle)
                    && let Some(table) = restore
                        .world
                        .resource::<ActionKinds>()
                        .get(intent.kind)
                        .table
                {
                    let wake = restore.future(wake);
                    (table.codec.put_to_sleep)(restore.world, handle, wake);
                }
            }
        }))
    }
}
