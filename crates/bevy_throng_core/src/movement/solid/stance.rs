//! Whether a friend may move one who stands.

use super::Solid;
use crate::action::Slots;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stance {
    Free,
    /// Its hands are busy. It is moved only for one who has waited and has no other way.
    AtWork,
    Stunned,
    Holding,
}

impl Stance {
    /// `hands` is the mask of that slot.
    #[inline]
    pub(crate) fn of_one_who_stands(solid: &Solid, slots: &Slots, hands: u64, now: u32) -> Self {
        match () {
            () if solid.holds_ground() => Self::Holding,
            () if slots.held_until > now => Self::Stunned,
            () if slots.busy & hands != 0 => Self::AtWork,
            () => Self::Free,
        }
    }
}
