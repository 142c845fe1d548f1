//! Why a plan is not carried out, or a bed does not count, in a player's words.

use super::{Labour, counted};
use bevy_throng::job::Hindrance;
use std::fmt;

/// What holds up a plan or spoils a bed. Where colonists have different ones, the first counts.
///
/// It is displayed as the rest of a sentence, whose subject is the plan or the bed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Snag {
    /// Somebody is in the space that it would close.
    ShutsIn,
    /// So many of these goods are lacking.
    Lacks(&'static str, u32),
    /// These goods are lacking, and the player has forbidden some.
    Forbidden(&'static str),
    /// All who could do it are drafted.
    Drafted,
    /// All who could do it have failed at it lately.
    Failed,
    /// No colonist can get there.
    NoWay,
    /// It lies too far from the fire.
    TooFar,
    /// Everyone's priority for its trade is never.
    NobodyMay,
    /// Another hindrance, in the words of the job board.
    Other(String),
    /// No walls close round the bed.
    Outdoors,
    /// The bed's room has no door.
    NoDoor,
}

impl Snag {
    /// `None` for what passes by itself, such as other work or sleep.
    pub(super) fn of(hindrance: Hindrance, is_drafted: bool) -> Option<Self> {
        Some(match hindrance {
            Hindrance::Busy | Hindrance::NotAsking | Hindrance::Pending if is_drafted => {
                Self::Drafted
            }
            Hindrance::Busy
            | Hindrance::NotAsking
            | Hindrance::Pending
            | Hindrance::Full
            | Hindrance::Owner
            | Hindrance::WouldCutOff
            | Hindrance::Kept(_)
            | Hindrance::NoJob => return None,
            Hindrance::WouldShutIn => Self::ShutsIn,
            Hindrance::Items(kind, amount) => Self::Lacks(kind.name(), amount),
            Hindrance::Failed | Hindrance::Barred => Self::Failed,
            Hindrance::Unreachable => Self::NoWay,
            Hindrance::Area => Self::TooFar,
            Hindrance::Kind => Self::NobodyMay,
            other => Self::Other(other.to_string()),
        })
    }

    /// A few words, for a label on the map.
    pub fn label(&self) -> String {
        match self {
            Self::Lacks("log", _) => return "needs logs".into(),
            Self::Lacks(good, _) => return format!("needs {good}"),
            Self::ShutsIn => "somebody is inside",
            Self::Forbidden(_) => "goods forbidden",
            Self::Drafted => "all drafted",
            Self::Failed => "way blocked",
            Self::NoWay => "no way there",
            Self::TooFar => "too far",
            Self::NobodyMay => "nobody may",
            Self::Other(_) => "stuck",
            Self::Outdoors => "outdoors",
            Self::NoDoor => "no door",
        }
        .into()
    }
}

impl fmt::Display for Snag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match *self {
            Self::Lacks(good, amount) => {
                let remedy = match Labour::source_of(good) {
                    Some(Labour::Chop) => "Use Chop on trees.",
                    Some(Labour::Mine) => "Use Mine on rocks.",
                    _ => "Use Field on grass.",
                };
                return write!(f, "lacks {}. {remedy}", counted(amount, good));
            }
            Self::Forbidden(good) => {
                return write!(
                    f,
                    "needs the {good} that is forbidden. Use Forbid on it again."
                );
            }
            Self::Other(ref words) => return write!(f, "is stuck: {words}."),
            Self::ShutsIn => "would shut somebody in. Plan a Door.",
            Self::Drafted => "waits, since all who could do it are drafted. Release them.",
            Self::Failed => "was blocked when colonists came. They will try again.",
            Self::NoWay => "cannot be reached. Plan a Door, clear a way, or Cancel it.",
            Self::TooFar => "is too far from the fire.",
            Self::NobodyMay => "is work that nobody may do. Change the priorities.",
            Self::Outdoors => "is outdoors, or in a hall too large to count. Put a Wall round it.",
            Self::NoDoor => "is in a room with no door. Put a Door in its wall.",
        })
    }
}
