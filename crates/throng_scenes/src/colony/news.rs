//! What the player of the colony is told when it happens.

use super::{Refusal, Snag};
use bevy_ecs::prelude::*;
use bevy_throng::{prelude::*, save::Rewound};
use std::{collections::VecDeque, fmt};

/// Where nobody reads the news, older ones are dropped.
const MOST_KEPT: usize = 32;
const NAMES: [&str; 24] = [
    "Ada", "Bram", "Cleo", "Dario", "Edda", "Finn", "Greta", "Hugo", "Ines", "Jory", "Kaya",
    "Lars", "Mira", "Nils", "Oona", "Pavel", "Quinn", "Rosa", "Sami", "Tove", "Uma", "Vito",
    "Wren", "Yara",
];

/// One thing that has happened in the player's settlement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum News {
    /// A command has done nothing.
    Refused(Refusal),
    /// A plan has left out so many of its cells.
    LeftOut(usize, Refusal),
    /// A colonist cannot do the job that it was sent to.
    CannotWork(Snag),
    /// So many have found nothing to eat, which is more than before.
    Hungry(u32),
    /// So many lose health from hunger, which is more than before.
    Starving(u32),
    /// Hunger has ended the draft for so many.
    LeftDraft(u32),
    /// Hunger has killed this colonist.
    Starved(AgentId),
    /// Wolves have killed this colonist.
    Killed(AgentId),
    /// The wolves are dead, or have given up.
    RaidOver,
}

/// The [`News`] that nobody has read yet. It is no part of the model.
#[derive(Resource, Default)]
pub struct ColonyNews {
    unread: VecDeque<News>,
    hungry: u32,
    starving: u32,
}

impl ColonyNews {
    /// Takes them out, the oldest first.
    pub fn drain(&mut self) -> impl Iterator<Item = News> {
        self.unread.drain(..)
    }

    /// How many colonists had looked for a meal in vain, at the last count.
    pub fn hungry(&self) -> u32 {
        self.hungry
    }

    /// How many were losing health from hunger.
    pub fn starving(&self) -> u32 {
        self.starving
    }

    pub(super) fn tell(&mut self, news: News) {
        if self.unread.len() == MOST_KEPT {
            self.unread.pop_front();
        }
        self.unread.push_back(news);
    }

    pub(super) fn count_hunger(&mut self, hungry: u32, starving: u32) {
        if hungry > std::mem::replace(&mut self.hungry, hungry) {
            self.tell(News::Hungry(hungry));
        }
        if starving > std::mem::replace(&mut self.starving, starving) {
            self.tell(News::Starving(starving));
        }
    }
}

/// It would tell of the future.
pub(super) fn forget(_: On<Rewound>, mut news: ResMut<ColonyNews>) {
    *news = ColonyNews::default();
}

/// No two of one settlement have the same.
pub fn colonist_name(id: AgentId) -> &'static str {
    NAMES[(id.0 % NAMES.len() as u64) as usize]
}

/// An amount with its noun, such as `1 log`, `5 logs` or `2 stone`.
pub fn counted(amount: impl Into<u64>, noun: &str) -> String {
    match (amount.into(), noun) {
        (amount @ 1, _) | (amount, "stone" | "grain") => format!("{amount} {noun}"),
        (amount, _) => format!("{amount} {noun}s"),
    }
}

impl fmt::Display for News {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let who = |count: u32, one: &str, many: &str| {
            let verb = if count == 1 { one } else { many };
            format!("{} {verb}", counted(count, "colonist"))
        };
        match *self {
            Self::Refused(why) => write!(f, "{why}"),
            Self::LeftOut(cells, why) => {
                write!(f, "{} left out. {why}", counted(cells as u64, "cell"))
            }
            Self::CannotWork(ref snag) => write!(f, "That work {snag}"),
            Self::Hungry(count) => write!(f, "{} nothing to eat.", who(count, "finds", "find")),
            Self::Starving(count) => write!(f, "{} starving!", who(count, "is", "are")),
            Self::LeftDraft(count) => {
                write!(f, "{} left the draft to eat.", who(count, "has", "have"))
            }
            Self::Starved(id) => write!(f, "{} has starved to death.", colonist_name(id)),
            Self::Killed(id) => write!(f, "Wolves have killed {}.", colonist_name(id)),
            Self::RaidOver => write!(f, "The raid is over."),
        }
    }
}
