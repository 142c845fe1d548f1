//! Who makes intents.

use serde::{Deserialize, Serialize};

/// Who made an intent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Owner {
    /// The game, through [`Orders`](crate::Orders).
    Order,
    /// A task of several actions.
    Task,
    /// A brain, which [`IntentInfo::owner_name`](super::IntentInfo::owner_name) names.
    #[serde(other)]
    Brain,
}

/// The names that have a number in saves, in its order.
pub(super) const WELL_KNOWN: [&str; 5] = ["order", "task", "plan", "social", "mob"];

impl From<OwnerId> for Owner {
    fn from(id: OwnerId) -> Self {
        match id {
            OwnerId::ORDER => Self::Order,
            OwnerId::TASK => Self::Task,
            _ => Self::Brain,
        }
    }
}

/// An owner's position in the register, which depends on the order of registration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct OwnerId(pub(super) u8);

impl OwnerId {
    pub(super) const BITS: u32 = 6;
    pub(crate) const ORDER: Self = Self(0);
    pub(crate) const TASK: Self = Self(1);

    #[inline]
    pub(crate) fn is_game(self) -> bool {
        self.0 <= Self::TASK.0
    }
}

/// On whose behalf intents are made, and their priority unless they name one.
#[derive(Clone, Copy)]
pub(crate) struct Author {
    pub(crate) owner: OwnerId,
    pub(crate) priority: i8,
}

impl Author {
    pub(crate) const GAME: Self = Self {
        owner: OwnerId::ORDER,
        priority: 0,
    };
}

pub(crate) struct Owners {
    names: Vec<&'static str>,
    /// One bit for each owner that sleeps until its intents have ended.
    sleepers: u64,
}

impl Default for Owners {
    fn default() -> Self {
        let names = WELL_KNOWN[..2].to_vec();
        Self { names, sleepers: 0 }
    }
}

impl Owners {
    pub(crate) fn add(
        &mut self,
        name: &'static str,
        sleeps: bool,
    ) -> Result<OwnerId, &'static str> {
        if self.find(name).is_some() {
            return Err("another has that name");
        } else if self.names.len() == 1 << OwnerId::BITS {
            return Err("an app may have 62, the plugin's own included");
        }
        self.sleepers |= u64::from(sleeps) << self.names.len();
        self.names.push(name);
        Ok(OwnerId(self.names.len() as u8 - 1))
    }

    pub(crate) fn find(&self, name: &str) -> Option<OwnerId> {
        let position = self.names.iter().position(|&known| known == name);
        position.map(|position| OwnerId(position as u8))
    }

    pub(crate) fn name(&self, owner: OwnerId) -> &'static str {
        self.names[usize::from(owner.0)]
    }

    #[inline]
    pub(crate) fn sleeps(&self, owner: OwnerId) -> bool {
        self.sleepers >> owner.0 & 1 == 1
    }
}
