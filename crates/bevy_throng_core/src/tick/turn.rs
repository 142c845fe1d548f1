//! The order in which the parts of the model do their work.

use bevy_ecs::prelude::*;
use std::cmp::Ordering;

/// A named system set with a fixed place in every stage, intake and load, whatever the order in which
/// plugins were added. Make one of your own with [`then`](Self::then).
///
/// ```
/// # use bevy_throng::brain::Turn;
/// const WOLVES: Turn = Turn::GAME.then("wolves");
/// const SHEEP: Turn = WOLVES.then("sheep");
/// assert!(Turn::GAME < WOLVES && WOLVES < SHEEP);
/// ```
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Turn(Link);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Link {
    Core(CoreTurn),
    After(&'static Turn, &'static str),
}

macro_rules! core_turns {
    ($($(#[$doc:meta])* $visibility:vis $name:ident $variant:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        enum CoreTurn {
            $($variant),*
        }

        impl Turn {
            $($(#[$doc])* $visibility const $name: Self = Self(Link::Core(CoreTurn::$variant));)*
        }
    };
}
core_turns! {
    pub(crate) FIRST First,
    pub(crate) FREEZING Freezing,
    pub(crate) ZONES Zones,
    pub(crate) AGENTS Agents,
    pub(crate) ORDERS Orders,
    pub(crate) ACTIONS Actions,
    pub(crate) SOLIDS Solids,
    pub(crate) MOVEMENT Movement,
    pub(crate) ROUTES Routes,
    pub(crate) SPATIAL Spatial,
    /// For what serves actions, as places and conversations do. The core has done its work.
    pub SERVICES Services,
    /// For what decides for agents, as minds and mobs do.
    pub BRAINS Brains,
    /// For what shares out work that brains have asked for, as the job board does.
    pub WORK Work,
    /// After all of the plugin's brains.
    pub GAME Game,
    pub(crate) NAMES Names,
    pub(crate) LAST Last,
}

impl Turn {
    /// A turn that follows this one. Those that follow the same turn go in order of name, each with
    /// its own followers.
    pub const fn then(&'static self, name: &'static str) -> Self {
        Self(Link::After(self, name))
    }

    fn path(self) -> (CoreTurn, Vec<&'static str>) {
        match self.0 {
            Link::Core(core) => (core, Vec::new()),
            Link::After(earlier, name) => {
                let (core, mut names) = earlier.path();
                names.push(name);
                (core, names)
            }
        }
    }
}

impl Ord for Turn {
    fn cmp(&self, other: &Self) -> Ordering {
        self.path().cmp(&other.path())
    }
}

impl PartialOrd for Turn {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
