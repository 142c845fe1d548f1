//! Who goes first, and may move whom.

use super::{Solid, SolidFlags};
use throng_nav::MoveClass;

/// The lesser goes first. Ties are broken by id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank(u64);

impl Rank {
    /// First come those who have been cornered, the latest first. Then come the wide before the
    /// narrow, each by the age of their trips, and last those who have no trip.
    #[inline]
    pub(super) fn of(solid: &Solid, class: MoveClass) -> Self {
        let (row, place) = match solid.trip_since {
            Solid::NO_TRIP => (u8::MAX, 0),
            since if solid.flags.contains(SolidFlags::CORNERED) => (0, !since),
            since => (1 + MoveClass::MAX_SIDE - class.side(), since),
        };
        Self(u64::from(row) << 32 | u64::from(place))
    }
}
