//! Writing and reading the data of a game's own actions, for code that does not know its type.

use super::{
    Action, IntentHandle,
    ledger::Payload,
    record::{ActionData, Run, TargetRecord},
    store::Store,
};
use crate::state::Capture;
use bevy_ecs::prelude::*;
#[cfg(feature = "save")]
pub(super) use reading::{Decoded, Revived};

#[derive(Clone, Copy)]
pub(crate) struct Codec {
    pub(super) version: u32,
    pub(super) of_intent: fn(&mut Capture, IntentHandle) -> Option<(ActionData, Option<Run>)>,
    pub(super) of_payload: fn(&mut Capture, &Payload) -> Option<ActionData>,
    /// How many intents the store knows.
    pub(super) len: fn(&World) -> usize,
    #[cfg(feature = "save")]
    pub(super) reader: reading::Reader,
}

impl Codec {
    pub(super) fn of<A: Action>() -> Self {
        Self {
            version: A::VERSION,
            of_intent: of_intent::<A>,
            of_payload: |capture, payload| Some(data::<A>(capture, payload.downcast_ref()?)),
            len: |world| {
                let store = world.resource::<Store<A>>();
                store.queued.len() + store.running.len()
            },
            #[cfg(feature = "save")]
            reader: reading::Reader::of::<A>(),
        }
    }
}

fn data<A: Action>(capture: &mut Capture, action: &A) -> ActionData {
    ActionData {
        bytes: capture.game_data(A::NAME, action, A::remap),
        #[cfg(feature = "save")]
        decoded: None,
    }
}

fn of_intent<A: Action>(
    capture: &mut Capture,
    handle: IntentHandle,
) -> Option<(ActionData, Option<Run>)> {
    let store = capture.world.resource::<Store<A>>();
    let Some(&position) = store.positions.get(&handle) else {
        return Some((data(capture, store.queued.get(&handle)?), None));
    };
    let entry = &store.running[position];
    let run = Run {
        started: entry.started,
        rank: position as u32,
        target: entry
            .target
            .map(|target| TargetRecord::new(capture, target)),
    };
    Some((data(capture, &entry.action), Some(run)))
}

#[cfg(feature = "save")]
mod reading {
    use super::{Action, IntentHandle, Payload, Run, Store};
    use crate::{
        action::store::Entry,
        save::{LoadError, Restore, read_game_data},
    };
    use bevy_ecs::prelude::*;
    use std::{any::Any, sync::Arc};

    /// An action whose references are still those of the save.
    pub(in crate::action) type Decoded = Box<dyn Any + Send>;

    pub(in crate::action) struct Revived {
        pub(in crate::action) agent: Entity,
        pub(in crate::action) handle: IntentHandle,
        pub(in crate::action) action: Decoded,
        pub(in crate::action) run: Option<Run>,
    }

    #[derive(Clone, Copy)]
    pub(in crate::action) struct Reader {
        /// From the bytes and their version.
        pub(in crate::action) decode: fn(&[u8], u32) -> Result<Decoded, LoadError>,
        pub(in crate::action) install: fn(&mut Restore, Vec<Revived>),
        pub(in crate::action) payload: fn(&mut Restore, Decoded) -> Option<Payload>,
    }

    impl Reader {
        pub(super) fn of<A: Action>() -> Self {
            Self {
                decode: |bytes, version| {
                    let action = read_game_data((A::NAME, A::VERSION), A::migrate, version, bytes)?;
                    Ok(Box::new(action))
                },
                install: install::<A>,
                payload: |restore, action| Some(Arc::new(remapped::<A>(restore, action)?)),
            }
        }
    }

    fn remapped<A: Action>(restore: &mut Restore, action: Decoded) -> Option<A> {
        Some(restore.remapped(*action.downcast().ok()?, A::remap))
    }

    fn install<A: Action>(restore: &mut Restore, mut all: Vec<Revived>) {
        all.sort_by_cached_key(|revived| revived.run.as_ref().map(|run| run.rank));
        let (mut queued, mut running) = (Vec::new(), Vec::new());
        for Revived {
            agent,
            handle,
            action,
            run,
        } in all
        {
            match (remapped::<A>(restore, action), run) {
                (Some(action), Some(run)) => running.push(Entry {
                    agent,
                    handle,
                    target: run.target.map(|target| restore.target(target)),
                    started: restore.past(run.started),
                    is_decided: false,
                    action,
                }),
                (action, _) => queued.extend(action.map(|action| (handle, action))),
            }
        }
        let store = restore.world.resource_mut::<Store<A>>().into_inner();
        let handles = running.iter().map(|entry| entry.handle);
        store.positions.extend(handles.zip(store.running.len()..));
        store.running.append(&mut running);
        store.queued.extend(queued);
    }
}
