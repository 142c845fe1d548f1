//! The component that holds an agent's busy slots and its queue.

use super::{
    Failure, IntentHandle,
    alarm::{Alarm, MoveDue, SlotDue},
    handle::PoolIndex,
    intent::Intent,
    pool::IntentPool,
};
use bevy_ecs::{lifecycle::HookContext, prelude::*, world::DeferredWorld};
use bevy_reflect::Reflect;

/// The most intents that one agent can have, queued and running.
pub const MAX_QUEUED: usize = 250;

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

impl IntentPool {
    /// An agent's intents, by priority and then by age.
    pub fn of(&self, slots: &Slots) -> impl Iterator<Item = (IntentHandle, Intent)> + use<'_> {
        self.list(slots.head)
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
