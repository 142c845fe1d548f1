//! Carrying out what a game's systems have decided about their running actions.

use super::{IntentHandle, Outcome, Target, kinds::ActionKinds, passes::ActorQuery};
use bevy_ecs::prelude::*;
use std::sync::Mutex;

#[derive(Clone, Copy)]
pub(super) enum Verdict {
    End(Outcome),
    Ready(Option<Target>),
}

#[derive(Clone, Copy)]
pub(super) struct Ruling {
    pub(super) agent: Entity,
    pub(super) handle: IntentHandle,
    pub(super) verdict: Verdict,
}

/// In the order of their making.
pub(super) type Rulings = Mutex<Vec<Ruling>>;

/// Empty but for its memory.
#[derive(Resource, Default)]
pub(super) struct Collected(Vec<Ruling>);

pub(super) fn collect(world: &mut World) {
    let mut rulings = std::mem::take(&mut world.resource_mut::<Collected>().0);
    // By name, since the order of registration must change nothing.
    for table in world.resource::<ActionKinds>().tables_by_name() {
        (table.take_rulings)(world, &mut rulings);
    }
    if !rulings.is_empty() {
        let _ = world.run_system_cached_with(apply, &mut rulings);
        rulings.clear();
    }
    world.resource_mut::<Collected>().0 = rulings;
}

fn apply(InMut(rulings): InMut<Vec<Ruling>>, mut actors: ActorQuery) {
    let _span = tracing::info_span!("verdicts").entered();
    actors.for_each(
        rulings,
        |ruling| ruling.agent,
        |actor, ruling| match ruling.verdict {
            Verdict::End(outcome) => actor.end(ruling.handle, outcome),
            Verdict::Ready(target) => actor.ready(ruling.handle, target),
        },
    );
}
