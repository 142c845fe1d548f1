//! Naming an intent from outside.

use bevy_reflect::Reflect;
use serde::{Deserialize, Serialize};
use std::{fmt, num::NonZeroU32};

pub(super) const INDEX_BITS: u32 = 24;

/// The most intents that can be alive at once.
pub const MAX_INTENTS: u32 = (1 << INDEX_BITS) - 1;

/// A position in the intent pool, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PoolIndex(pub(super) NonZeroU32);

/// Names one intent. Once that has ended the handle is stale, and stays so however often its place
/// in the pool is used again.
///
/// It packs a 24-bit pool index and a 40-bit version. The index depends on which thread made the
/// intent, so handles have no order, and logic must not depend on their hash.
///
/// One that is kept in saved data must be shown to [`Remap::handle`](crate::state::Remap::handle).
#[derive(Clone, Copy, PartialEq, Eq, Hash, Reflect, Serialize, Deserialize)]
#[reflect(opaque, Debug)]
pub struct IntentHandle(pub(crate) u64);

impl IntentHandle {
    const LAST_VERSION: u64 = u64::MAX >> INDEX_BITS;

    #[inline]
    pub(crate) fn new(index: PoolIndex, version: u64) -> Self {
        Self(version << INDEX_BITS | u64::from(index.0.get()))
    }

    /// One of the handles that name no intent: a live one's version is odd.
    pub(crate) fn stale(number: u64) -> Self {
        Self::new(PoolIndex(NonZeroU32::MIN), number << 1)
    }

    #[inline]
    pub(crate) fn index(self) -> PoolIndex {
        PoolIndex(NonZeroU32::new(self.0 as u32 & MAX_INTENTS).unwrap_or(NonZeroU32::MIN))
    }

    /// Its entry, once it has ended. One whose version would wrap is retired.
    #[inline]
    pub(super) fn reusable_index(self) -> Option<PoolIndex> {
        (self.version() + 1 < Self::LAST_VERSION).then(|| self.index())
    }

    #[inline]
    pub(crate) fn version(self) -> u64 {
        self.0 >> INDEX_BITS
    }
}

impl fmt::Debug for IntentHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.index().0, self.version())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LAST: PoolIndex = PoolIndex(NonZeroU32::new(MAX_INTENTS).unwrap());

    #[test]
    fn the_index_and_the_version_stay_apart() {
        for index in [PoolIndex(NonZeroU32::MIN), LAST] {
            for version in [0, 1, 256, IntentHandle::LAST_VERSION] {
                let handle = IntentHandle::new(index, version);
                assert_eq!((handle.index(), handle.version()), (index, version));
            }
        }
        assert_eq!(
            crate::tick::ThrongSettings::default().max_intents,
            MAX_INTENTS
        );
    }

    #[test]
    fn an_entry_is_retired_before_its_version_wraps() {
        let reusable = |version| IntentHandle::new(LAST, version).reusable_index();
        assert_eq!(reusable(IntentHandle::LAST_VERSION - 2), Some(LAST));
        assert_eq!(reusable(IntentHandle::LAST_VERSION), None);
    }
}
