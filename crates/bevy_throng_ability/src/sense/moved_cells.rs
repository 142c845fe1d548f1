//! What has been seen and heard stays where it was when a bake gives floors other cells.

use super::{Clue, Fog, Hearing, Lookout, Seen, shadows::Walls};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_throng_core::zone::{CellsMoved, Zones};

pub(super) fn move_clues(
    moved: On<CellsMoved>,
    mut lookouts: Query<&mut Lookout, Allow<Disabled>>,
    mut ears: Query<&mut Hearing, Allow<Disabled>>,
) {
    let follow = |clue: &mut Option<Clue>| {
        if let Some(clue) = clue.as_mut().filter(|clue| clue.zone == moved.zone) {
            clue.cell = moved.cell(clue.cell);
        }
    };
    lookouts
        .iter_mut()
        .for_each(|mut own| follow(&mut own.last_seen));
    ears.iter_mut()
        .for_each(|mut own| follow(&mut own.last_heard));
}

pub(super) fn move_fog(moved: On<CellsMoved>, fog: ResMut<Fog>, zones: Res<Zones>) {
    let fog = fog.into_inner();
    let Some((own, grid)) = fog.zones.get_mut(&moved.zone).zip(zones.grid(moved.zone)) else {
        return;
    };
    let former = std::mem::replace(&mut own.walls, Walls::of(grid)).size;
    for old in std::mem::take(&mut own.sheets) {
        let new = own.sheet(old.faction);
        let explored = former.cells().filter(|&cell| old.seen(cell) != Seen::Never);
        explored.for_each(|cell| new.explore(moved.cell(cell)));
    }
    fog.viewers.uncount(|zone| zone == moved.zone);
}
