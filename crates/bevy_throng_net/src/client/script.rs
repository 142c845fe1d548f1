//! What the replica notes down for the picture, which follows a little later.

use crate::crowd::{
    map::{Patch, WayChanges, Ways},
    piece::Piece,
    thing::{Block, Thing},
    walker::Stride,
};
use bevy_throng::{prelude::*, zone::ZoneName};

pub(super) enum Cue {
    /// It is the first of the script, and is due at once.
    Open(Box<(Grid, Scene)>),
    Edit(Vec<Patch>, Option<WayChanges>),
    /// The replica has it.
    Piece(Piece),
    Things(Block, Vec<Thing>),
    Taken(u16),
    Agent(usize, AgentCue),
}

pub(super) struct Scene {
    pub(super) ways: Ways,
    pub(super) avatar: AgentId,
    pub(super) tick_rate: u8,
    pub(super) name: Option<ZoneName>,
    pub(super) components: Vec<String>,
}

pub(super) enum AgentCue {
    Enter(AgentId),
    Leave,
    Stride(Stride),
    Runs(bool),
    Side(u8),
    Gesture(Option<Clip>, Option<Cell>),
    Dead(bool),
    Component(u8, Option<Vec<u8>>),
}
