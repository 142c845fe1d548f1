//! A game's own actions.

use super::{IntentHandle, Outcome, Slot, Target};
use crate::state::{OldData, Remap};
use bevy_ecs::prelude::*;
use serde::{Serialize, de::DeserializeOwned};
use std::time::Duration;

/// Something that an agent can do: a type with data, and the slots that it needs.
///
/// Add it with [`add_action`](super::ActionAppExt::add_action), and run it with ordinary systems in
/// [`ThrongSystems::Act`](crate::ThrongSystems::Act) that take [`Running`](super::Running), and readers of
/// [`Started`] and [`Stopped`]. It is serialisable so that domain files can name it and so that
/// saves and the state hash cover it.
pub trait Action: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {
    /// The stable name in domain files, saves and the inspector.
    const NAME: &'static str;
    /// It starts when it can have all of these.
    const SLOTS: &'static [Slot];
    /// The name of the [`Clip`](super::Clip) that a standing agent plays meanwhile.
    const CLIP: Option<&'static str> = None;
    /// Fields and variants are saved by name. Raise it when a saved one is gone or has another
    /// meaning, and read the earlier ones in [`migrate`](Self::migrate).
    const VERSION: u32 = 1;

    /// The time after its start at which it succeeds by itself. It then needs no system and costs
    /// nothing meanwhile, as a [`Wait`](super::Wait) does. It is asked once, when the action is queued.
    fn duration(&self) -> Option<Duration> {
        None
    }

    /// Reads the action from a save of an earlier version. By default that save is refused.
    fn migrate(old: OldData) -> Result<Self, String> {
        old.refuse()
    }

    /// Shows each tick in the data to `remap`. Entities, handles and ids are found without it.
    fn remap(&mut self, remap: &mut Remap) {
        let _ = remap;
    }
}

/// Sent when an action of this type gets its slots.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct Started<A: Action> {
    /// Who does it.
    pub agent: Entity,
    /// Its handle.
    pub handle: IntentHandle,
    /// Its data at the start.
    pub action: A,
    /// What it is aimed at.
    pub target: Option<Target>,
}

/// Sent exactly once for every intent of this type, however it ends.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct Stopped<A: Action> {
    /// Who did it. The entity may be gone.
    pub agent: Entity,
    /// Its handle, which is now stale.
    pub handle: IntentHandle,
    /// Its data at the end.
    pub action: A,
    /// How it ended.
    pub outcome: Outcome,
    /// Whether it got as far as [`Started`].
    pub had_started: bool,
}
