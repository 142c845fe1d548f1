//! When each attacker may strike again, whatever has become of its last attack.

use bevy_ecs::{entity::EntityHashMap, entity_disabling::Disabled, prelude::*};
use bevy_throng_core::{
    TickClock,
    brain::Turn,
    state::{Apply, Capture, Incoming, LoadError, Rows, Store, Thawed},
};

#[derive(Clone, Copy)]
pub(super) struct Recovery {
    /// The first tick in which it may strike.
    pub(super) ready: u32,
    /// Its attack began before that, and the blow is yet to fall.
    pub(super) owes_blow: bool,
}

#[derive(Resource, Default)]
pub(super) struct Recoveries {
    pub(super) by_agent: EntityHashMap<Recovery>,
    /// At least those who owe a blow.
    pub(super) owing: Vec<Entity>,
}

pub(super) fn thaw(thawed: On<Thawed>, mut recoveries: ResMut<Recoveries>) {
    if let Some(recovery) = recoveries.by_agent.get_mut(&thawed.entity) {
        recovery.ready = thawed.future(recovery.ready);
    }
}

pub(super) fn forget_old(
    mut recoveries: ResMut<Recoveries>,
    clock: Res<TickClock>,
    frozen: Query<(), With<Disabled>>,
) {
    if clock.tick().is_multiple_of(64) {
        let matters = |agent, own: Recovery| {
            own.ready > clock.tick() || own.owes_blow || frozen.contains(agent)
        };
        recoveries
            .by_agent
            .retain(|&agent, own| matters(agent, *own));
    }
}

pub(super) struct RecoveryStore;

impl Store for RecoveryStore {
    const IS_STORED_BY_POSITION: bool = true;
    const IS_HASHED_IN_STRETCHES: bool = true;
    const TURN: Turn = super::TURN;
    /// Version 1: the first tick in which each may strike, and whether it owes a blow.
    type Record = Rows<(u32, bool)>;

    fn name() -> String {
        "cooldowns".into()
    }

    fn capture(capture: &mut Capture) -> Self::Record {
        let all = &capture.world.resource::<Recoveries>().by_agent;
        let rows = capture.agents().iter().filter_map(|&agent| {
            let own = all.get(&agent)?;
            Some((capture.member(agent)?, (own.ready, own.owes_blow)))
        });
        rows.collect()
    }

    fn prepare(record: Self::Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        incoming.expect_members(&record)?;
        Ok(Box::new(|restore| {
            if restore.is_whole() {
                *restore.world.resource_mut() = Recoveries::default();
            }
            for (at, (ready, owes_blow)) in record {
                let (agent, ready) = (restore.entity(at), restore.future(ready));
                let mut recoveries = restore.world.resource_mut::<Recoveries>();
                recoveries
                    .by_agent
                    .insert(agent, Recovery { ready, owes_blow });
                recoveries.owing.extend(owes_blow.then_some(agent));
            }
        }))
    }
}
