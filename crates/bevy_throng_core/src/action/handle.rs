//! Naming an intent from outside.

use bevy_reflect::Reflect;
use serde::Deserialize;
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
#[derive(Clone, Copy, PartialEq, Eq, Hash, Reflect, Deserialize)]
#[type_path = "bevy_throng::action::handle"]
#[reflect(opaque, Debug)]
pub struct IntentHandle(pub(crate) u64);

crate::agent::reference::serialize_marked!(IntentHandle, OfIntent);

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

// The last version and the last index fill a handle between them.
const _: () = assert!(IntentHandle::LAST_VERSION << INDEX_BITS | MAX_INTENTS as u64 == u64::MAX);

impl fmt::Debug for IntentHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.index().0, self.version())
    }
}
