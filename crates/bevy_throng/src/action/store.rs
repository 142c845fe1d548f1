//! Where the data of each type of action is kept, and how the untyped core reaches it.

use super::{
    Action, IntentHandle, Outcome, Started, Stopped, Target,
    kinds::ActionKinds,
    ledger::{Actors, Change, Event, Payload},
    typed::Codec,
};
use crate::TickClock;
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use std::sync::Arc;

#[derive(Clone, Copy)]
pub(crate) enum Verdict {
    End(Outcome),
    Ready(Option<Target>),
}

pub(super) type Verdicts = std::sync::Mutex<Vec<(IntentHandle, Verdict)>>;

pub(super) struct Entry<A> {
    pub(super) agent: Entity,
    pub(super) handle: IntentHandle,
    pub(super) target: Option<Target>,
    pub(super) started: u32,
    pub(super) is_decided: bool,
    pub(super) action: A,
}

#[derive(Resource)]
pub(super) struct Store<A: Action> {
    pub(super) queued: HashMap<IntentHandle, A>,
    pub(super) running: Vec<Entry<A>>,
    pub(super) positions: HashMap<IntentHandle, usize>,
    pub(super) verdicts: Verdicts,
}

impl<A: Action> Store<A> {
    pub(super) fn new() -> Self {
        Self {
            queued: HashMap::new(),
            running: Vec::new(),
            positions: HashMap::new(),
            verdicts: Verdicts::default(),
        }
    }

    fn take_running(&mut self, handle: IntentHandle) -> Option<A> {
        let position = self.positions.remove(&handle)?;
        let entry = self.running.swap_remove(position);
        self.positions.extend(
            self.running
                .get(position)
                .map(|moved| (moved.handle, position)),
        );
        Some(entry.action)
    }
}

/// What the untyped code can ask of a [`Store`].
#[derive(Clone, Copy)]
pub(crate) struct StoreHooks {
    pub(crate) type_id: std::any::TypeId,
    pub(super) notify: fn(&mut World, &Event),
    take_verdicts: fn(&mut World) -> Vec<(IntentHandle, Verdict)>,
    /// Reads the data as a domain file gives it.
    #[cfg(feature = "plan")]
    pub(crate) parse: fn(&str) -> Result<Payload, String>,
    pub(crate) codec: Codec,
}

impl StoreHooks {
    pub(super) fn of<A: Action>() -> Self {
        Self {
            type_id: std::any::TypeId::of::<A>(),
            notify: notify::<A>,
            take_verdicts: |world| {
                std::mem::take(&mut crate::tick::parallel::lock(
                    &world.resource::<Store<A>>().verdicts,
                ))
            },
            #[cfg(feature = "plan")]
            parse: |text| match crate::ron_text::options().from_str::<A>(text) {
                Ok(action) => Ok(Arc::new(action)),
                Err(error) => Err(error.code.to_string()),
            },
            codec: Codec::of::<A>(),
        }
    }
}

fn notify<A: Action>(world: &mut World, event: &Event) {
    let started = world.resource::<TickClock>().tick();
    let mut store = world.resource_mut::<Store<A>>();
    let (agent, handle, target) = (event.intent.agent, event.handle, event.intent.target());
    match &event.change {
        Change::Queued(payload) => {
            let action = payload
                .as_ref()
                .and_then(|payload| payload.downcast_ref::<A>());
            store
                .queued
                .extend(action.map(|action| (handle, action.clone())));
        }
        Change::Started => {
            let Some(action) = store.queued.remove(&handle) else {
                return;
            };
            let entry = Entry {
                agent,
                handle,
                target,
                started,
                is_decided: false,
                action: action.clone(),
            };
            let position = store.running.len();
            store.positions.insert(handle, position);
            store.running.push(entry);
            world.write_message(Started {
                agent,
                handle,
                action,
                target,
            });
        }
        &Change::Ended(outcome) => {
            let action = store.take_running(handle);
            let had_started = action.is_some();
            if let Some(action) = action.or_else(|| store.queued.remove(&handle)) {
                world.write_message(Stopped {
                    agent,
                    handle,
                    action,
                    outcome,
                    had_started,
                });
            }
        }
    }
}

/// Carries out what the game's systems decided about their actions.
pub(crate) fn collect_verdicts(world: &mut World) {
    let mut decided = Vec::new();
    world.resource_scope(|world, kinds: Mut<ActionKinds>| {
        for (kind, store) in kinds
            .iter()
            .filter_map(|(_, kind)| Some((kind, kind.store?)))
        {
            let verdicts = (store.take_verdicts)(world);
            decided.extend((!verdicts.is_empty()).then_some((kind.name, verdicts)));
        }
    });
    // By name, since the order of registration must change nothing.
    decided.sort_by_key(|&(name, _)| name);
    for (_, verdicts) in decided {
        let _ = world.run_system_cached_with(apply_verdicts, verdicts);
    }
}

fn apply_verdicts(In(verdicts): In<Vec<(IntentHandle, Verdict)>>, mut actors: Actors) {
    let intents = verdicts
        .iter()
        .filter_map(|&(handle, _)| actors.stage.pool.resolve(handle));
    actors.prefetch(intents.map(|intent| intent.agent).collect::<Vec<_>>());
    for (handle, verdict) in verdicts {
        match (verdict, actors.stage.pool.resolve(handle)) {
            (Verdict::End(outcome), _) => actors.end(handle, outcome),
            (Verdict::Ready(target), Some(intent)) => {
                actors.with(intent.agent, |actor| {
                    actor.hold(handle, intent.aimed_at(target))
                });
            }
            (Verdict::Ready(_), None) => {}
        }
    }
}
