//! Whether the player has won or lost.

use super::{Colony, Labour, Marks};
use bevy_ecs::prelude::*;
use bevy_throng::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// A larger space is outdoors.
const LARGEST_ROOM: usize = 300;
/// Beds count within so many cells of the fire.
const HOME_RANGE: u16 = 28;

/// How the game has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fate {
    /// Everyone has had a bed indoors, and a raid has been survived. The game goes on.
    Won,
    /// Nobody is left.
    Lost,
}

/// How the player's settlement is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Standing {
    /// Those within walls and doors.
    pub beds_indoors: u32,
    /// How many raids have come and gone.
    pub raids_survived: u32,
    /// `None` until the game is decided.
    pub fate: Option<Fate>,
}

pub(super) fn judge(mut colony: ResMut<Colony>, marks: Res<Marks>, zones: Res<Zones>) {
    let Some((camp, grid)) = colony
        .camp()
        .zip(zones.grid(colony.zone))
        .filter(|_| colony.due().next() == Some(0))
    else {
        return;
    };
    let is_bed = |cell: &Cell| marks.at(*cell).is_some_and(|mark| mark.1 == Labour::Rest);
    let beds = Area::around(camp, HOME_RANGE)
        .cells()
        .filter(is_bed)
        .filter(|&bed| is_indoors(grid, bed))
        .count();
    let (alive, standing) = (colony.colonists().len(), &mut colony.standing);
    standing.beds_indoors = beds as u32;
    let has_won = beds >= alive && standing.raids_survived > 0;
    standing.fate = if alive == 0 {
        Some(Fate::Lost)
    } else {
        standing.fate.or(has_won.then_some(Fate::Won))
    };
}

fn is_indoors(grid: &Grid, bed: Cell) -> bool {
    let (mut seen, mut open) = (BTreeSet::from([bed]), vec![bed]);
    while let Some(cell) = open.pop().filter(|_| seen.len() <= LARGEST_ROOM) {
        let beside = [(1, 0), (0, 1), (-1, 0), (0, -1)]
            .into_iter()
            .filter_map(|(right, down)| cell.offset(right, down));
        let is_floor = |&near: &Cell| {
            grid.is_open(MoveClass::WALKER, near) && grid.terrain(near) != Some(Terrain::DOOR)
        };
        open.extend(beside.filter(is_floor).filter(|&near| seen.insert(near)));
    }
    seen.len() <= LARGEST_ROOM
}
