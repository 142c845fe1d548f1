//! The columns that say when an agent next needs a pass's attention.

use crate::tick::due::Due;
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
    /// Makes the brain due in its next think, such as when something that it relies on has changed.
    #[inline]
    pub fn ring(&mut self) {
        self.0 = Due::NOW;
    }
}
