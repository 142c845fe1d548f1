//! What one client is told of one tick: the tick's number, [`News`] up to its `End`, and then changes to
//! agents. Each change follows the distance from the last one's slot to its own. A slot is a client's small
//! number for an agent.

use super::{
    map::{Patch, WayChanges, Ways},
    piece::Piece,
    thing::{Block, Thing, Window},
};
use bevy_throng::{
    nav::{GridSpace, TerrainTable},
    prelude::*,
    zone::ZoneName,
};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(crate) enum News<'a> {
    End,
    /// The client forgets all that it knew. Nothing comes before it.
    Opening(Box<Opening>),
    Edited(Vec<Patch>, Option<WayChanges>),
    Piece(Piece, &'a [u8]),
    /// The client forgets the things outside it.
    Window(Window),
    /// All that a block now holds.
    Things(Block, Vec<Thing>),
    /// How the avatar moves.
    Legs(Legs),
    /// The order with this mark was looked at in this tick, and so were all before it.
    Taken(u16),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Opening {
    pub(crate) avatar: AgentId,
    pub(crate) tick_rate: u8,
    pub(crate) name: Option<ZoneName>,
    /// The names of the shown components, by their numbers.
    pub(crate) components: Vec<String>,
    pub(crate) size: [u16; 3],
    /// If the map has heights.
    pub(crate) space: Option<GridSpace>,
    pub(crate) table: TerrainTable,
    pub(crate) ways: Ways,
}

/// What a client needs to foresee its avatar's moves.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Legs {
    pub(crate) speed: Speed,
    pub(crate) is_solid: bool,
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
