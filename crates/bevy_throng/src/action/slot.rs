//! Slots, and the component that holds an agent's.

use super::{Failure, handle::PoolIndex};
use crate::tick::due::{MoveDue, SlotDue, ThinkDue};
use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use std::fmt;

/// The most intents that one agent can have, queued and running.
pub const MAX_QUEUED: usize = 250;

/// A part of an agent that does one thing at a time. A game declares its own as constants; there
/// can be 64 in all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot(&'static str);

impl Slot {
    /// Moving.
    pub const LEGS: Self = Self("Legs");
    /// Being in a conversation.
    pub const SOCIAL: Self = Self("Social");
    /// Considering an invitation.
    pub const SOCIAL_REQUESTS: Self = Self("SocialRequests");
    /// Speaking.
    pub const MOUTH: Self = Self("Mouth");
    /// Working and fighting.
    pub const HANDS: Self = Self("Hands");
    /// For a game's own actions.
    pub const BLADDER: Self = Self("Bladder");
    /// For a game's own actions.
    pub const BOWELS: Self = Self("Bowels");
    /// For a game's own actions.
    pub const MIND: Self = Self("Mind");

    pub(super) const BUILT_IN: [Self; 8] = [
        Self::LEGS,
        Self::SOCIAL,
        Self::SOCIAL_REQUESTS,
        Self::MOUTH,
        Self::HANDS,
        Self::BLADDER,
        Self::BOWELS,
        Self::MIND,
    ];

    /// The slot of this name. It exists once an action that needs it is added.
    pub const fn new(name: &'static str) -> Self {
        Self(name)
    }

    /// Its name.
    pub const fn name(self) -> &'static str {
        self.0
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

/// An agent's busy slots and the head of its intents. [`Agents`](crate::Agents) reads the details.
#[derive(Component, Clone, Debug, Reflect)]
#[reflect(opaque, Component, Debug)]
#[require(SlotDue, MoveDue, ThinkDue)]
pub struct Slots {
    pub(crate) busy: u64,
    pub(crate) head: Option<PoolIndex>,
    /// Nothing starts before this tick: the agent is stunned, or with `u32::MAX` in no zone.
    pub(crate) held_until: u32,
    pub(crate) last_failure: Option<Failure>,
    pub(crate) failures_in_a_row: u8,
    /// The plan's intents that it is waiting for.
    pub(crate) plan_pending: u8,
    pub(crate) plan_verdict: PlanVerdict,
    pub(crate) flags: SlotFlags,
}

/// The worst that has happened to the plan's intents since it last looked.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    serde::Serialize,
    serde::Deserialize,
)]
pub(crate) enum PlanVerdict {
    #[default]
    Fine,
    /// Stopped from outside, which is no fault of the plan.
    Disturbed,
    Failed,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default)]
    pub(crate) struct SlotFlags: u8 {
        /// The agent has a [`Timeline`](super::Timeline).
        const WATCHED = 1;
        /// Whatever route the agent has or awaits is void.
        const NEW_MOVE = 2;
    }
}

impl Default for Slots {
    fn default() -> Self {
        Self {
            busy: 0,
            head: None,
            held_until: u32::MAX,
            last_failure: None,
            failures_in_a_row: 0,
            plan_pending: 0,
            plan_verdict: PlanVerdict::Fine,
            flags: SlotFlags::default(),
        }
    }
}

impl Slots {
    /// One bit per busy slot, in the order of [`Agents::slots`](crate::Agents::slots).
    #[inline]
    pub fn busy_mask(&self) -> u64 {
        self.busy
    }

    /// Whether the agent has no intent, running or queued.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.head.is_none()
    }

    /// Why an action last failed. Being cancelled or interrupted does not count.
    #[inline]
    pub fn last_failure(&self) -> Option<Failure> {
        self.last_failure
    }

    /// How many actions have failed since one last succeeded, up to 255.
    #[inline]
    pub fn failures_in_a_row(&self) -> u8 {
        self.failures_in_a_row
    }
}
