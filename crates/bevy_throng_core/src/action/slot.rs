//! The parts of an agent that do one thing at a time.

use std::fmt;

/// A part of an agent that does one thing at a time. A game declares its own as constants; there
/// can be 64 in all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot(&'static str);

impl Slot {
    /// Moving.
    pub const LEGS: Self = Self("Legs");
    /// Being in a conversation.
    pub const SOCIAL: Self = Self("Social");
    /// Considering an invitation.
    pub const SOCIAL_REQUESTS: Self = Self("SocialRequests");
    /// Speaking.
    pub const MOUTH: Self = Self("Mouth");
    /// Working and fighting.
    pub const HANDS: Self = Self("Hands");
    /// For a game's own actions.
    pub const BLADDER: Self = Self("Bladder");
    /// For a game's own actions.
    pub const BOWELS: Self = Self("Bowels");
    /// For a game's own actions.
    pub const MIND: Self = Self("Mind");

    pub(super) const BUILT_IN: [Self; 8] = [
        Self::LEGS,
        Self::SOCIAL,
        Self::SOCIAL_REQUESTS,
        Self::MOUTH,
        Self::HANDS,
        Self::BLADDER,
        Self::BOWELS,
        Self::MIND,
    ];

    /// The slot of this name. It exists once an action that needs it is added.
    pub const fn new(name: &'static str) -> Self {
        Self(name)
    }

    /// Its name.
    pub const fn name(self) -> &'static str {
        self.0
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}
