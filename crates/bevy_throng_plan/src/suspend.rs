//! Keeping a mind from planning: while its agent is drafted, scripted or dead.

use super::Mind;
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_reflect::Reflect;
use bevy_throng_core::{
    action::{Action, Slot, Task},
    brain::{Alarm, Turn},
    state::{Apply, Capture, Incoming, LoadError, Loading, Rows, Store},
};
use serde::{Deserialize, Serialize};

/// Suspends an agent's [`Mind`], so that it does only what it is ordered to. The plan ends, and all
/// that it held is free. Needs go on rising, and the mind plans again once this is removed.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[type_path = "bevy_throng::plan::suspend"]
#[reflect(Component, Debug)]
pub struct Drafted;

/// Does the same for as long as it runs.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Suspend;

impl Action for Suspend {
    const NAME: &'static str = "plan.suspend";
    const SLOTS: &'static [Slot] = &[];
}

/// Makes a [`Task`] take its agent away from its [`Mind`].
pub trait PlanTaskExt {
    /// Suspends the agent's [`Mind`] until this order has ended, so that it does not walk off during a
    /// wait of a scripted sequence.
    fn keeping_agent(self) -> Task;
}

impl PlanTaskExt for Task {
    fn keeping_agent(self) -> Task {
        self.beside(Suspend)
    }
}

/// Wakes the mind of an agent that is drafted or let go.
pub(super) fn wake<E: EntityEvent>(
    change: On<E, Drafted>,
    mut minds: Query<&mut Alarm, (With<Mind>, Allow<Disabled>)>,
    loading: Option<Res<Loading>>,
) {
    if let (Ok(mut alarm), None) = (minds.get_mut(change.event_target()), loading) {
        alarm.ring();
    }
}

pub(super) struct DraftStore;

impl Store for DraftStore {
    const IS_STORED_BY_POSITION: bool = true;
    const IS_HASHED_IN_STRETCHES: bool = true;
    const TURN: Turn = super::TURN.then("drafts");
    /// Version 1: who is drafted, and the operators that each mind has bids for.
    type Record = (Rows<()>, Rows<Vec<u16>>);

    fn name() -> String {
        "drafts_and_claims".into()
    }

    fn capture(capture: &mut Capture) -> Self::Record {
        let mut bids = capture.rows(|_, _, mind: &Mind| mind.bids().to_vec());
        bids.retain(|(_, operators)| !operators.is_empty());
        (capture.marked::<Drafted>(), bids)
    }

    fn prepare((drafted, bids): Self::Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        incoming.expect_members(&drafted)?;
        incoming.expect_members(&bids)?;
        Ok(Box::new(|restore| {
            restore.attach(drafted, |_, ()| Drafted);
            restore.finally(|restore| {
                for (agent, operators) in bids {
                    if let Some(mut mind) = restore.world.get_mut::<Mind>(restore.entity(agent)) {
                        mind.memory.get_or_insert_default().bids = operators.into();
                    }
                }
            });
        }))
    }
}
