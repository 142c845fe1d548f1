//! Stretches of ids that no two worlds of a cluster share.

/// One of 16,384 stretches of 2³⁴ ids. Worlds that [have](super::ThrongSettings::ids) different ones
/// can pass agents and zones to each other with their ids.
// Together 48 bits, which is what a `Blocker` keeps of an id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct IdRange(u16);

impl IdRange {
    /// How many there are.
    pub const COUNT: u16 = 1 << 14;
    const SHIFT: u32 = 34;

    /// The range of a number under [`COUNT`](Self::COUNT). The default is 0.
    pub const fn new(number: u16) -> Option<Self> {
        if number < Self::COUNT {
            Some(Self(number))
        } else {
            None
        }
    }

    /// Its number.
    pub const fn number(self) -> u16 {
        self.0
    }

    pub(crate) fn first(self) -> u64 {
        u64::from(self.0) << Self::SHIFT
    }

    pub(crate) fn is_shared_by(a: u64, b: u64) -> bool {
        a >> Self::SHIFT == b >> Self::SHIFT
    }

    /// Whether a world would give an id later on, if `next` is the next that it gives.
    pub(crate) fn is_yet_to_come(id: u64, next: u64) -> bool {
        id >= next && Self::is_shared_by(id, next)
    }
}
