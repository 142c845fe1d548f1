//! The columns that say when an agent next needs a pass's attention.

use crate::tick::{TickClock, due::Due};
use bevy_ecs::prelude::*;
use bytemuck::{Pod, Zeroable};

macro_rules! due_column {
    ($(#[$doc:meta])* $visibility:vis $name:ident) => {
        $(#[$doc])*
        #[derive(Component, Clone, Copy, Default, Pod, Zeroable)]
        #[component(clone_behavior = Ignore)]
        #[repr(transparent)]
        $visibility struct $name(pub(crate) Due);
    };
}

due_column! {
    /// A spoke: the step ends then. Now: the route must be found again.
    pub(crate) MoveDue
}
due_column! {
    /// A spoke: a wait, timeout or stun ends then. Now: a queued intent may be able to start.
    pub(crate) SlotDue
}
due_column! {
    /// When an agent's sleeping [`Brain`](crate::brain::Brain) next thinks. Every agent has one.
    pub Alarm
}
due_column! {
    /// Now while the visual has not come to rest. Only agents with a pose have it.
    pub(crate) PoseDue
}

impl Alarm {
    /// Whether it will ring without the end of an intent.
    pub fn is_set(&self) -> bool {
        self.0 != Due::NEVER
    }

    /// Makes the brain due in its next think, such as when something that it relies on has changed.
    #[inline]
    pub fn ring(&mut self) {
        self.0 = Due::NOW;
    }

    /// Makes it due after so many ticks at the latest, so that a crowd need not think all at once.
    #[inline]
    pub fn ring_within(&mut self, ticks: u32, clock: &TickClock) {
        let (now, ticks) = (clock.tick(), ticks.min(Due::SPOKES - 1));
        self.0 = match self.0 {
            _ if ticks == 0 => Due::NOW,
            Due::NEVER => Due::at(now + ticks),
            // The spoke of this very tick may have yet to be visited.
            due if due == Due::NOW || due == Due::at(now) => Due::NOW,
            due => Due::at(now + ticks.min(due.ticks_after(now).into())),
        };
    }
}
