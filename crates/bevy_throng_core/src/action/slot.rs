//! Slots, and the component that holds an agent's.

use super::kinds::ActionKinds;
use super::{
    Failure,
    alarm::{Alarm, MoveDue, SlotDue},
    handle::PoolIndex,
    pool::IntentPool,
};
use crate::text::unknown::{NameKind, UnknownNames};
use bevy_ecs::{lifecycle::HookContext, prelude::*, world::DeferredWorld};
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
///
/// `Changed<Slots>` never fires, since tracking it would double the memory that a tick touches. Read
/// [`ActionEnded`](super::ActionEnded), [`Started`](super::Started) and [`Stopped`](super::Stopped), or
/// ask [`Agents::activity`](crate::Agents::activity).
#[derive(Component, Clone, Debug, Reflect)]
#[type_path = "bevy_throng::action::slot"]
#[reflect(opaque, Component, Debug)]
#[component(on_insert = forget_if_copied)]
#[require(SlotDue, MoveDue, Alarm)]
pub struct Slots {
    pub(crate) busy: u64,
    pub(crate) head: Option<PoolIndex>,
    /// Nothing starts before this tick: the agent is stunned, or with `u32::MAX` in no zone.
    pub(crate) held_until: u32,
    pub(crate) last_failure: Option<Failure>,
    pub(crate) failures_in_a_row: u8,
    /// How many intents the agent's sleeping brain waits for.
    pub(crate) awaited: u8,
    pub(crate) setback: Option<Setback>,
    pub(crate) flags: SlotFlags,
}

/// The worst that has happened to a sleeping brain's intents since it last looked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Setback {
    /// One was stopped from outside, which is no fault of the brain's.
    Disturbed,
    /// One has failed, and [`Slots::last_failure`] says why.
    Failed,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default)]
    pub(crate) struct SlotFlags: u8 {
        /// The agent has a [`Timeline`](super::Timeline).
        const WATCHED = 1;
        /// Whatever route the agent has or awaits is void.
        const NEW_MOVE = 2;
        /// Its sleeping brain is woken when an order comes or goes.
        const HEEDS_ORDERS = 4;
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
            awaited: 0,
            setback: None,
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

    /// Whether the agent's sleeping brain waits for an intent.
    #[inline]
    pub fn is_awaited(&self) -> bool {
        self.awaited > 0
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

/// A copy, such as that of a cloned entity, must not share the original's intents.
fn forget_if_copied(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let Some(head) = world.get::<Slots>(entity).and_then(|slots| slots.head) else {
        return;
    };
    let first = world
        .get_resource::<IntentPool>()
        .and_then(|pool| pool.occupant(head));
    if first.is_none_or(|(_, intent)| intent.agent != entity)
        && let Some(mut slots) = world.get_mut::<Slots>(entity)
    {
        let flags = slots.flags;
        *slots = Slots {
            flags,
            ..Slots::default()
        };
    }
}

/// `Slot::new("hands")` would leave the hands free.
pub(super) fn check_names(kinds: Res<ActionKinds>, mut names: ResMut<UnknownNames>) {
    for slot in Slot::BUILT_IN {
        names.declare(&NameKind::SLOT, slot.name());
    }
    for slot in &kinds.slots {
        names.mention(&NameKind::SLOT, slot.name());
    }
}
