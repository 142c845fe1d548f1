//! What the argument of a typed intent says about how a brain holds it.

use super::{IntentHandle, IntentState, actor::Actor, intent::Intent, kinds::KindId};

/// Zero for an action that is not held.
#[derive(Clone, Copy)]
pub(crate) struct Hold(pub(crate) u32);

impl Hold {
    /// Its brain can do something else until it is ready.
    pub(crate) const MAY_WAIT: u32 = 1 << 29;
    /// Whoever serves it has said that it will take a while.
    pub(crate) const IS_DEFERRED: u32 = 1 << 30;
    /// Its brain does not wait for it, and its failure is no setback. The bits below are the brain's.
    pub(crate) const IS_CLAIM: u32 = 1 << 31;

    #[inline]
    pub(crate) fn of(kind: KindId, argument: u32) -> Self {
        Self(argument * u32::from(kind.is_typed()))
    }

    #[inline]
    pub(crate) fn has(self, flag: u32) -> bool {
        self.0 & flag != 0
    }
}

impl Intent {
    #[inline]
    pub(crate) fn hold(&self) -> Hold {
        Hold::of(self.kind, self.argument)
    }

    #[inline]
    pub(crate) fn is_claim(&self) -> bool {
        self.hold().has(Hold::IS_CLAIM)
    }
}

impl Actor<'_> {
    /// Says that a running action will not be [`ready`](Self::ready) for a while, as when it has joined
    /// a queue. A plan that holds it does its next best thing until then.
    ///
    /// Returns whether its holder can do that. If not, it goes on waiting, unless you end the action.
    pub fn defer(&mut self, handle: IntentHandle) -> bool {
        let found = self.intents().find(|own| own.0 == handle);
        let Some((_, intent)) = found.filter(|(_, intent)| intent.hold().has(Hold::MAY_WAIT))
        else {
            return false;
        };
        if intent.state == IntentState::Active && !intent.hold().has(Hold::IS_DEFERRED) {
            self.slots.awaited = self
                .slots
                .awaited
                .saturating_sub(u8::from(self.is_awaited(&intent)));
            self.set_hold(
                handle,
                Hold(intent.argument | Hold::IS_CLAIM | Hold::IS_DEFERRED),
            );
            self.wake_brain();
        }
        true
    }

    /// The brain must not be waiting for it, before or after.
    pub(crate) fn set_hold(&mut self, handle: IntentHandle, Hold(bits): Hold) {
        self.registers
            .pool
            .update(handle.index(), |entry| entry.argument = bits);
    }
}
