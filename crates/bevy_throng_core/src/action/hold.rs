//! What the argument of a typed intent says: how a brain holds it, or when it ends by itself.

use super::{intent::Intent, kind_id::KindId};

/// How a sleeping brain holds an action. It waits for one that it holds only until that is
/// [`ready`](super::actor::Actor::ready). An action that has a [`duration`](super::Action::duration) is never held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hold(pub(crate) u32);

impl Hold {
    /// Not held.
    pub const NONE: Self = Self(0);
    pub(super) const MAY_WAIT: u32 = 1 << 29;
    pub(super) const IS_DEFERRED: u32 = 1 << 30;
    pub(super) const IS_BID: u32 = 1 << 31;
    /// Only a bid is ever deferred, so this pattern is free to mark a timer in the bits below.
    const IS_TIMER: u32 = Self::IS_DEFERRED;

    /// Held, with a number of the brain's own from 1 to 2²⁹ − 1, which is saved with the intent.
    #[inline]
    pub const fn tagged(tag: u32) -> Self {
        Self(tag & (Self::MAY_WAIT - 1))
    }

    /// Lets whoever serves the action [`defer`](super::actor::Actor::defer) it, which makes it a bid.
    #[inline]
    pub const fn deferrable(self) -> Self {
        Self(self.0 | Self::MAY_WAIT)
    }

    /// A *bid* runs beside what the brain does, to find out whether something can be had. The brain does
    /// not wait for it, is woken when it is ready or ends, and suffers no setback by its failure.
    #[inline]
    pub const fn as_bid(self) -> Self {
        Self(self.0 | Self::MAY_WAIT | Self::IS_BID)
    }

    /// The brain's number.
    #[inline]
    pub const fn tag(self) -> u32 {
        Self::tagged(self.0).0
    }

    /// Whether it is a bid.
    #[inline]
    pub const fn is_bid(self) -> bool {
        self.0 & Self::IS_BID != 0
    }

    /// Whether its server has said that it will take a while.
    #[inline]
    pub const fn is_deferred(self) -> bool {
        self.0 & Self::IS_DEFERRED != 0
    }

    #[inline]
    pub(crate) fn of(kind: KindId, argument: u32) -> Self {
        Self(argument * u32::from(kind.is_typed() && argument >> 30 != 1))
    }
}

impl Intent {
    /// How its brain holds it.
    #[inline]
    pub fn hold(&self) -> Hold {
        Hold::of(self.kind, self.argument)
    }

    /// The ticks from its queueing to its success, for a wait or a timed action that runs.
    #[inline]
    pub(super) fn timer(&self) -> Option<u32> {
        match self.kind {
            KindId::WAIT => Some(self.argument),
            kind if kind.is_typed() && self.argument >> 30 == 1 => {
                Some(self.argument - Hold::IS_TIMER)
            }
            _ => None,
        }
    }

    /// For a typed one.
    #[inline]
    pub(super) fn set_timer(&mut self, ticks: u32) {
        self.argument = Hold::IS_TIMER | ticks.min(Hold::IS_TIMER - 1);
    }
}
