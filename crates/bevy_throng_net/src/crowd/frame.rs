//! One tick's news for one client: a [`Head`], and then changes to the end. Each change follows the
//! distance from the last one's slot to its own. A slot is a client's small number for an agent.

use super::map::{Patch, Ways};
use bevy_throng::{prelude::*, zone::ZoneName};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(crate) struct Head<'a> {
    pub(crate) tick: u32,
    #[serde(borrow)]
    pub(crate) map: MapNews<'a>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum MapNews<'a> {
    None,
    /// With the links and portals, if they have changed.
    Edited(Vec<Patch>, Option<Ways>),
    /// The client forgets all that it knew.
    Opening {
        avatar: AgentId,
        tick_rate: u8,
        name: Option<ZoneName>,
        /// The names of the shown components, by their numbers.
        components: Vec<String>,
        map: &'a [u8],
    },
}

/// The client applies a tick's changes, and then lets every agent walk.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Change<'a> {
    Enter(AgentId),
    Leave,
    /// One step, as a [`Direction`](bevy_throng::nav::Direction), and no more.
    Step(u8),
    /// The runs of a [`Path`](super::walker::Path) from its cell.
    Route(&'a [u8]),
    /// Whatever the others cannot say. Its step ends so many subticks after the tick began.
    Place(Cell, u32, &'a [u8]),
    Pace {
        pace: u32,
        runs: bool,
    },
    /// Its class and its side.
    Body(MoveClass, u8),
    /// A clip other than idle, and where it looks.
    Gesture(Option<Clip>, Option<Cell>),
    Dead(bool),
    Component(u8, Option<&'a [u8]>),
}

/// The plugin's own types cannot fail to be written.
pub(crate) fn write(bytes: &mut Vec<u8>, value: &impl Serialize) {
    *bytes = postcard::to_extend(value, std::mem::take(bytes)).unwrap_or_default();
}

/// Adds to the changes of one agent, which go into a frame after a single distance.
pub(crate) fn append(changes: &mut Vec<u8>, change: Change) {
    if !changes.is_empty() {
        write(changes, &0_i32);
    }
    write(changes, &change);
}
