//! Carrying out what a game's systems have decided about their running actions.

use super::{
    kinds::ActionKinds,
    passes::ActorQuery,
    table::{Verdict, VerdictKind},
};
use bevy_ecs::prelude::*;

/// Empty but for its memory.
#[derive(Resource, Default)]
pub(super) struct Collected(Vec<Verdict>);

pub(super) fn collect(world: &mut World) {
    let mut verdicts = std::mem::take(&mut world.resource_mut::<Collected>().0);
    // By name, since the order of registration must change nothing.
    for table in world.resource::<ActionKinds>().tables_by_name() {
        (table.take_verdicts)(world, &mut verdicts);
    }
    if !verdicts.is_empty() {
        let _ = world.run_system_cached_with(apply, &mut verdicts);
        verdicts.clear();
    }
    world.resource_mut::<Collected>().0 = verdicts;
}

fn apply(InMut(verdicts): InMut<Vec<Verdict>>, mut actors: ActorQuery) {
    let _span = tracing::info_span!("verdicts").entered();
    actors.for_each(
        verdicts,
        |verdict| verdict.agent,
        |actor, verdict| match verdict.kind {
            VerdictKind::End(outcome) => actor.end(verdict.handle, outcome),
            VerdictKind::Ready(target) => actor.ready(verdict.handle, target),
        },
    );
}
