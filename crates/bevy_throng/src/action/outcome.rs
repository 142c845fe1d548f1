//! How an action ends.

use super::IntentHandle;
use crate::names::interned_name;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use throng_nav::RouteError;

/// Success, or the reason for none.
pub type Outcome = Result<(), Failure>;

interned_name! {
    /// A game's own reason for a failure. See [`Failure::game`].
    Reason, &["unknown"]
}

/// Why an action did not succeed.
// The state hash holds the position of a variant, so new ones go last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Failure {
    #[error("it was stopped")]
    Cancelled,
    #[error("an intent of higher priority took its slot")]
    Interrupted,
    #[error("the agent was stunned")]
    Stunned,
    #[error("the agent was teleported")]
    Teleported,
    #[error("it timed out")]
    TimedOut,
    #[error("the agent is gone")]
    Despawned,
    #[error("the target is gone")]
    TargetGone,
    #[error("the zone is gone")]
    ZoneGone,
    #[error("the goal is off the map")]
    GoalOffMap,
    #[error("the goal is a closed cell")]
    GoalClosed,
    #[error("no way leads to the goal")]
    Unreachable,
    #[error("the agent stands on a closed cell or off the map")]
    Stuck,
    #[error("the zone has no such movement class")]
    NoSuchClass,
    #[error("the agent has too many intents")]
    QueueFull,
    #[error("the intent pool is full")]
    PoolFull,
    #[error("the action needs a target and has none")]
    NoTarget,
    #[error("the target is out of range")]
    OutOfRange,
    #[error("no such place is free and in reach")]
    NoPlace,
    #[error("the place is gone")]
    PlaceGone,
    #[error("nobody near is free to talk")]
    NoPartner,
    #[error("the invitation was declined")]
    Declined,
    #[error("the partner left")]
    PartnerLeft,
    #[error("no method of the plan applies")]
    NoPlan,
    #[error("{0}")]
    Game(Reason),
}

impl Failure {
    /// A reason of the game's own, shown by the inspector as it is written here.
    pub fn game(reason: &'static str) -> Self {
        Self::Game(Reason::new(reason))
    }

    /// Whether the action was stopped from outside, and did nothing wrong.
    #[inline]
    pub fn is_disturbance(self) -> bool {
        use Failure::{Cancelled, Interrupted, Stunned, Teleported};
        matches!(self, Cancelled | Interrupted | Stunned | Teleported)
    }
}

impl From<RouteError> for Failure {
    fn from(error: RouteError) -> Self {
        match error {
            RouteError::NoSuchMap => Self::ZoneGone,
            RouteError::NoSuchClass => Self::NoSuchClass,
            RouteError::StartOffMap | RouteError::StartClosed => Self::Stuck,
            RouteError::GoalOffMap => Self::GoalOffMap,
            RouteError::GoalClosed => Self::GoalClosed,
            _ => Self::Unreachable,
        }
    }
}

/// Sent exactly once for every handle that [`Orders`](crate::Orders) gave out.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ActionEnded {
    /// The agent, which may be gone.
    pub agent: Entity,
    /// The handle, which is now stale.
    pub handle: IntentHandle,
    /// The action's name.
    pub action: &'static str,
    /// How it ended.
    pub outcome: Outcome,
}
