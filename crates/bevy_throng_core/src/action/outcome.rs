//! How an action ends.

use super::IntentHandle;
use crate::{agent::AgentId, text::names::interned_name};
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use throng_nav::RouteError;

/// Success, or the reason for none.
pub type Outcome = Result<(), Failure>;

interned_name! {
    /// A game's own reason for a failure. See [`Failure::game`].
    Reason, &[
        "unknown",
        "no such place is free and in reach",
        "nobody near is free to talk",
        "the invitation was declined",
        "the partner left",
        "no method of the plan applies",
    ]
}

// Saves of formats 1 and 2 hold these by number, so the core has to know them.
impl Reason {
    /// A reservation has found no place.
    pub const NO_PLACE: Self = Self(1);
    /// A talk has found no partner.
    pub const NO_PARTNER: Self = Self(2);
    /// An invitation to talk was declined.
    pub const DECLINED: Self = Self(3);
    /// The partner has left a conversation.
    pub const PARTNER_LEFT: Self = Self(4);
    /// A mind has found no plan.
    pub const NO_PLAN: Self = Self(5);
}

/// Why an action did not succeed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, thiserror::Error)]
#[serde(from = "StoredFailure", into = "StoredFailure")]
#[non_exhaustive]
pub enum Failure {
    /// It was stopped by an order, or by the task or plan that started it.
    #[error("it was stopped")]
    Cancelled,
    /// An intent of higher priority took its slot.
    #[error("an intent of higher priority took its slot")]
    Interrupted,
    /// The agent was stunned.
    #[error("the agent was stunned")]
    Stunned,
    /// The agent was teleported.
    #[error("the agent was teleported")]
    Teleported,
    /// Its timeout has passed.
    #[error("it timed out")]
    TimedOut,
    /// The agent is gone.
    #[error("the agent is gone")]
    Despawned,
    /// The target is gone.
    #[error("the target is gone")]
    TargetGone,
    /// The zone is gone.
    #[error("the zone is gone")]
    ZoneGone,
    /// The goal is off the map.
    #[error("the goal is off the map")]
    GoalOffMap,
    /// The goal is a closed cell.
    #[error("the goal is a closed cell")]
    GoalClosed,
    /// No way leads to the goal.
    #[error("no way leads to the goal")]
    Unreachable,
    /// The agent stands on a closed cell or off the map.
    #[error("the agent stands on a closed cell or off the map")]
    Stuck,
    /// The zone has no such movement class.
    #[error("the zone has no such movement class")]
    NoSuchClass,
    /// The agent has too many intents.
    #[error("the agent has too many intents")]
    QueueFull,
    /// The intent pool is full.
    #[error("the intent pool is full")]
    PoolFull,
    /// The action needs a target and has none.
    #[error("the action needs a target and has none")]
    NoTarget,
    /// The target is out of range.
    #[error("the target is out of range")]
    OutOfRange,
    /// What an action that a brain holds had found, such as a place, is gone.
    #[error("the place is gone")]
    PlaceGone,
    /// A reason of a brain or of the game. See [`Failure::game`].
    #[error("{0}")]
    Game(Reason),
    /// A solid agent bars the way, and there is none round it.
    #[error("agent {} bars the way", .0.id())]
    Blocked(Blocker),
}

/// The stored form of a [`Failure`], by position, so new variants go last. Those with a [`Reason`] are
/// those of brains, and are only read.
macro_rules! stored_failure {
    ($($variant:ident $(($type:ident))?,)*; $($kept:ident $(($value:ident))?),*; $($old:ident $reason:ident),*) => {
        #[derive(Serialize, Deserialize)]
        #[serde(rename = "Failure")]
        enum StoredFailure {
            $($variant $(($type))?),*
        }

        impl From<Failure> for StoredFailure {
            fn from(failure: Failure) -> Self {
                match failure {
                    $(Failure::$kept $(($value))? => Self::$kept $(($value))?),*
                }
            }
        }

        impl From<StoredFailure> for Failure {
            fn from(stored: StoredFailure) -> Self {
                match stored {
                    $(StoredFailure::$kept $(($value))? => Self::$kept $(($value))?,)*
                    $(StoredFailure::$old => Self::Game(Reason::$reason)),*
                }
            }
        }
    };
}
stored_failure! {
    Cancelled, Interrupted, Stunned, Teleported, TimedOut, Despawned, TargetGone, ZoneGone, GoalOffMap,
    GoalClosed, Unreachable, Stuck, NoSuchClass, QueueFull, PoolFull, NoTarget, OutOfRange, NoPlace,
    PlaceGone, NoPartner, Declined, PartnerLeft, NoPlan, Game(Reason), Blocked(Blocker),;
    Cancelled, Interrupted, Stunned, Teleported, TimedOut, Despawned, TargetGone, ZoneGone, GoalOffMap,
    GoalClosed, Unreachable, Stuck, NoSuchClass, QueueFull, PoolFull, NoTarget, OutOfRange, PlaceGone,
    Game(reason), Blocked(blocker);
    NoPlace NO_PLACE, NoPartner NO_PARTNER, Declined DECLINED, PartnerLeft PARTNER_LEFT, NoPlan NO_PLAN
}

/// Who [blocks](Failure::Blocked) a move. [`Agents::by_id`](crate::Agents::by_id) finds it.
// Six bytes, since every agent keeps its last failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Blocker([u16; 3]);

impl Blocker {
    pub(crate) fn new(AgentId(id): AgentId) -> Self {
        Self([0, 16, 32].map(|shift| (id >> shift) as u16))
    }

    /// Its id.
    pub fn id(self) -> AgentId {
        AgentId(
            self.0
                .iter()
                .rfold(0, |id, &part| id << 16 | u64::from(part)),
        )
    }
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
