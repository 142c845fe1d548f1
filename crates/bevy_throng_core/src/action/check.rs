//! The invariants of slots, intents and tasks.

use super::{
    IntentState, Slots, alarm::SlotDue, group::Groups, kind_id::KindId, kinds::ActionKinds,
    owner::OwnerId, pool::IntentPool,
};
use crate::{
    agent::Agent,
    state::ensure,
    tick::{TickClock, due::Due},
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};

pub(super) fn check(world: &mut World) -> Result<(), String> {
    let mut agents = world.query_filtered::<(Entity, &Agent, &Slots, &SlotDue), Allow<Disabled>>();
    let (pool, kinds) = (
        world.resource::<IntentPool>(),
        world.resource::<ActionKinds>(),
    );
    let mut listed = 0;
    for (entity, agent, slots, due) in agents.iter(world) {
        listed += check_agent(world, entity, slots, due.0)
            .map_err(|cause| format!("agent {} {cause}", agent.id))?;
    }
    let live = || {
        pool.live()
            .filter(|(_, intent)| intent.state != IntentState::Ordered)
    };
    let count = live().count();
    ensure!(
        count == listed,
        "{count} intents are alive and agents have {listed}"
    );
    let mut by_kind = bevy_platform::collections::HashMap::<KindId, usize>::new();
    live().for_each(|(_, intent)| *by_kind.entry(intent.kind).or_default() += 1);
    let groups = world.resource::<Groups>();
    for (id, kind) in kinds.iter() {
        let stored = kind.table.map(|table| (table.codec.len)(world));
        let stored = stored.or((id == KindId::GROUP).then_some(groups.runs.len()));
        let alive = by_kind.get(&id).copied().unwrap_or(0);
        ensure!(
            stored.unwrap_or(alive) == alive,
            "the data of `{}` does not match its intents",
            kind.name
        );
    }
    for (handle, intent) in live().filter(|(_, intent)| intent.owner == OwnerId::TASK) {
        let parent = groups
            .parents
            .get(&handle)
            .and_then(|&parent| pool.resolve(parent));
        ensure!(
            parent.is_some_and(|task| task.agent == intent.agent),
            "a part outlived its task"
        );
    }
    Ok(())
}

/// Returns how many intents the agent has.
fn check_agent(world: &World, entity: Entity, slots: &Slots, due: Due) -> Result<usize, String> {
    let (pool, kinds) = (
        world.resource::<IntentPool>(),
        world.resource::<ActionKinds>(),
    );
    let is_frozen = world.get::<Disabled>(entity).is_some();
    let now = world.resource::<TickClock>().tick();
    let (mut busy, mut spoken_for, mut priority, mut pending, mut count) = (0, 0, i8::MAX, 0, 0);
    for (handle, intent) in pool.list(slots.head) {
        let (name, needs) = (kinds.get(intent.kind).name, kinds.get(intent.kind).slots);
        count += 1;
        ensure!(count <= super::MAX_QUEUED, "has an endless list of intents");
        ensure!(
            handle.version() % 2 == 1 && intent.agent == entity,
            "lists an intent that is not its own"
        );
        ensure!(intent.priority <= priority, "has its intents out of order");
        if intent.state.is_running() {
            ensure!(
                busy & needs == 0,
                "runs `{name}` on a slot that another action has"
            );
            busy |= needs;
        } else {
            let has_reason =
                needs & spoken_for != 0 || is_frozen || slots.held_until > now || due == Due::NOW;
            ensure!(has_reason, "keeps `{name}` waiting for no reason");
        }
        let has_timer =
            intent.deadline != u32::MAX || intent.kind == KindId::WAIT && intent.state.is_running();
        ensure!(
            !has_timer || due != Due::NEVER || intent.argument == u32::MAX,
            "will never wake for `{name}`"
        );
        pending += u8::from(
            kinds.owners.sleeps(intent.owner)
                && intent.state != IntentState::Held
                && !intent.hold().is_bid(),
        );
        (spoken_for, priority) = (spoken_for | needs, intent.priority);
    }
    ensure!(
        busy == slots.busy,
        "has a busy mask that its actions do not explain"
    );
    ensure!(
        pending == slots.awaited,
        "has a brain that waits for the wrong number of actions"
    );
    Ok(count)
}
