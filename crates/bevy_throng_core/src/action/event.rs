//! One change to an intent, for whoever follows it.

use super::{
    IntentHandle, Outcome, Target, intent::Intent, kind_id::KindId, owner::OwnerId,
    task::BuiltInData,
};
use crate::agent::AgentId;
use bevy_ecs::prelude::*;

pub(crate) enum Change {
    /// Only an intent with [`BuiltInData`] is heard of this early.
    Queued(BuiltInData),
    Started,
    Ended(Outcome),
    Frozen,
    /// After so many ticks.
    Thawed(u32),
}

pub(crate) struct Event {
    pub(super) id: AgentId,
    /// In a pass over a list, the position of the item that led to it.
    pub(super) item: u32,
    pub(super) handle: IntentHandle,
    pub(super) agent: Entity,
    pub(super) target: Option<Target>,
    pub(super) kind: KindId,
    pub(super) owner: OwnerId,
    pub(super) change: Change,
    pub(super) is_watched: bool,
}

impl Event {
    #[inline]
    pub(super) fn new(id: AgentId, handle: IntentHandle, intent: &Intent, change: Change) -> Self {
        Self {
            id,
            item: 0,
            handle,
            agent: intent.agent,
            target: intent.target(),
            kind: intent.kind,
            owner: intent.owner,
            change,
            is_watched: false,
        }
    }
}
