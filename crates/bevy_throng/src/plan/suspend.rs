//! Keeping a mind from planning: while its agent is drafted, scripted or dead.

use super::Mind;
use crate::{
    action::{Action, Slot, Slots, Task, slot::SlotFlags},
    brain::Alarm,
    state::{Apply, Capture, Incoming, LoadError, Loading, Rows, Store},
    tick::Turn,
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_reflect::Reflect;
use serde::{Deserialize, Serialize};

/// Suspends an agent's [`Mind`], so that it does only what it is ordered to. The plan ends, and all
/// that it held is free. Needs go on rising, and the mind plans again once this is removed.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[reflect(Component, Debug)]
pub struct Drafted;

/// Does the same for as long as it runs.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Suspend;

impl Action for Suspend {
    const NAME: &'static str = "plan.suspend";
    const SLOTS: &'static [Slot] = &[];
}

impl Task {
    /// Suspends the agent's [`Mind`] until this order has ended, so that it does not walk off during a
    /// wait of a scripted sequence.
    pub fn keeping_agent(self) -> Self {
        let (priority, replaces) = (self.priority, self.replaces);
        let mut both = Self::race([self, Suspend.into()]);
        (both.priority, both.replaces) = (priority, replaces);
        both
    }
}

/// Wakes the mind of an agent that gets or loses a marker.
pub(super) fn wake<E: EntityEvent, Marker: Component>(
    change: On<E, Marker>,
    mut minds: Query<&mut Alarm, (With<Mind>, Allow<Disabled>)>,
    loading: Option<Res<Loading>>,
) {
    if let (Ok(mut alarm), None) = (minds.get_mut(change.event_target()), loading) {
        alarm.ring();
    }
}

pub(super) fn stop_heeding(gone: On<Remove, Mind>, mut agents: Query<&mut Slots, Allow<Disabled>>) {
    if let Ok(mut slots) = agents.get_mut(gone.entity) {
        slots.flags.remove(SlotFlags::HEEDS_ORDERS);
    }
}

pub(super) struct DraftStore;

impl Store for DraftStore {
    const IS_HASHED_IN_STRETCHES: bool = true;
    const TURN: Turn = Turn(super::TURN.0 + 1);
    /// Version 1: who is drafted, and the operators that each mind has claims for.
    type Record = (Rows<()>, Rows<Vec<u16>>);

    fn name() -> String {
        "drafts_and_claims".into()
    }

    fn capture(capture: &mut Capture) -> Self::Record {
        let mut claims = capture.rows(|_, _, mind: &Mind| mind.claims().to_vec());
        claims.retain(|(_, operators)| !operators.is_empty());
        (capture.marked::<Drafted>(), claims)
    }

    fn prepare((drafted, claims): Self::Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        incoming.expect_members(&drafted)?;
        incoming.expect_members(&claims)?;
        Ok(Box::new(|restore| {
            restore.attach(drafted, |_, ()| Drafted);
            restore.finally(|restore| {
                for row in 0..restore.extent.agents as usize {
                    if let Ok(mut agent) = restore.world.get_entity_mut(restore.agent(row))
                        && agent.contains::<Mind>()
                        && let Some(mut slots) = agent.get_mut::<Slots>()
                    {
                        slots.flags.insert(SlotFlags::HEEDS_ORDERS);
                    }
                }
                for (agent, operators) in claims {
                    if let Some(mut mind) = restore.world.get_mut::<Mind>(restore.entity(agent)) {
                        mind.memory.get_or_insert_default().claims = operators.into();
                    }
                }
            });
        }))
    }
}
