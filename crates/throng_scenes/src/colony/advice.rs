//! What a player should do next.

use super::{Holdup, Labour, Snag, counted};
use std::fmt;

/// The next step toward winning.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Advice {
    /// The settlement plays itself.
    #[default]
    TakeOver,
    /// Wolves are here.
    Fight,
    /// So many more cells of field are needed to feed everyone.
    Sow(u32),
    /// This plan or bed needs the player.
    Mend(Holdup),
    /// The rooms, built or planned, are too few or too small for everyone.
    Wall,
    /// No room has a door.
    Door,
    /// So many more beds are needed.
    Beds(u32),
    /// The plans take so many more of these goods than are in stock or marked.
    Gather(&'static str, u32),
    /// All that is needed is planned.
    Wait,
    /// Only the raid is lacking, which comes in so many seconds.
    Raid(u32),
    /// The game is won.
    PlayOn,
    /// Nobody is left.
    BeginAgain,
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match *self {
            Self::Sow(cells) => {
                let (cells, recipe) = (counted(cells, "more cell"), Labour::recipe());
                return write!(f, "Food first: use Field on {cells} of grass. {recipe}");
            }
            Self::Mend(ref holdup) => return write!(f, "{holdup}"),
            Self::Beds(beds) => {
                let cells = counted(beds, "more cell");
                return write!(f, "Everyone needs a bed: use Bed on {cells} inside a room.");
            }
            Self::Gather(good, amount) => {
                return write!(f, "What is planned {}", Snag::Lacks(good, amount));
            }
            Self::Raid(seconds) => {
                let when = format!("Wolves come in {seconds} s, or when you press Call raid.");
                return write!(f, "Now survive a raid. {when}");
            }
            Self::TakeOver => "The colony plays itself. Press Take over to play.",
            Self::Fight => "Colonists fight by themselves. Draft them to give the orders.",
            Self::Wall => "Build a house: drag out about 8 × 5 cells with Wall.",
            Self::Door => "The room needs a way in: use Door on one of its walls.",
            Self::Wait => "All is planned. Press 16× to let time fly.",
            Self::PlayOn => "You have won. The raids go on, and grow.",
            Self::BeginAgain => "Nobody is left.",
        })
    }
}
