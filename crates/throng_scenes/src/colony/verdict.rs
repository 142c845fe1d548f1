//! Whether the player has won or lost.

use super::{Colony, Labour, Marks, Snag};
use bevy_ecs::prelude::*;
use bevy_throng::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// A larger space is outdoors.
pub(super) const LARGEST_ROOM: usize = 300;
/// Beds count within so many cells of the fire.
pub(super) const HOME_RANGE: u16 = 28;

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
    /// Those within walls, in a room that has a door and that a colonist can get into.
    pub beds_indoors: u32,
    /// How many raids have come and gone.
    pub raids_survived: u32,
    /// `None` until the game is decided.
    pub fate: Option<Fate>,
}

pub(super) fn judge(
    mut colony: ResMut<Colony>,
    marks: Res<Marks>,
    zones: Res<Zones>,
    positions: Query<&Position>,
) {
    let Some((camp, grid)) = colony
        .camp()
        .zip(zones.grid(colony.zone))
        .filter(|_| colony.due().next() == Some(0))
    else {
        return;
    };
    let colonists = Vec::from_iter(positions.iter_many(colony.colonists()).map(|at| at.cell()));
    let is_bed = |cell: &Cell| marks.at(*cell).is_some_and(|mark| mark.1 == Labour::Rest);
    let beds = Area::around(camp, HOME_RANGE)
        .cells()
        .filter(is_bed)
        .filter(|&bed| check_bed(grid, bed, camp, &colonists).is_ok())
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

/// Whether a bed counts toward the win.
pub(super) fn check_bed(
    grid: &Grid,
    bed: Cell,
    camp: Cell,
    colonists: &[Cell],
) -> Result<(), Snag> {
    if !Area::around(camp, HOME_RANGE).contains(bed) {
        return Err(Snag::TooFar);
    }
    let (mut seen, mut open, mut has_door) = (BTreeSet::from([bed]), vec![bed], false);
    while let Some(cell) = open.pop() {
        let beside = [(1, 0), (0, 1), (-1, 0), (0, -1)]
            .into_iter()
            .filter_map(|(right, down)| cell.offset(right, down));
        for near in beside.filter(|&near| grid.is_open(MoveClass::WALKER, near)) {
            if grid.terrain(near) == Some(Terrain::DOOR) {
                has_door = true;
            } else if seen.insert(near) {
                open.push(near);
            }
        }
        if seen.len() > LARGEST_ROOM {
            return Err(Snag::Outdoors);
        }
    }
    let view = grid.view(MoveClass::WALKER);
    let is_reached = view.is_some_and(|view| colonists.iter().any(|&at| view.connected(at, bed)));
    match (has_door, is_reached) {
        (false, _) => Err(Snag::NoDoor),
        (true, false) => Err(Snag::NoWay),
        (true, true) => Ok(()),
    }
}
