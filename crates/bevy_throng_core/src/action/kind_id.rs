//! The number of an action type.

/// An action type's position in the register, which depends on the order of registration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct KindId(pub(super) u16);

impl KindId {
    pub(crate) const WAIT: Self = Self(0);
    /// A task of several actions.
    pub(crate) const GROUP: Self = Self(1);
    pub(crate) const GO_TO: Self = Self(2);
    pub(crate) const FOLLOW: Self = Self(3);
    pub(super) const LAST: u16 = (1 << 14) - 1;

    pub(super) fn all() -> impl Iterator<Item = Self> {
        (0..=Self::LAST).map(Self)
    }

    #[inline]
    pub(super) fn index(self) -> usize {
        self.0.into()
    }

    /// Whether it is an [`Action`](super::Action), and so has a table.
    #[inline]
    pub(crate) fn is_typed(self) -> bool {
        self > Self::FOLLOW
    }

    /// Whether it moves the agent along a route.
    #[inline]
    pub(crate) fn is_move(self) -> bool {
        self == Self::GO_TO || self == Self::FOLLOW
    }
}
