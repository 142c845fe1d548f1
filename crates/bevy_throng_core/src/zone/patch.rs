//! Applying what a part of a level has been baked to.

use super::{CellsMoved, Zones, damage::Classes};
use crate::action::OrderError;
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use throng_nav::{Area, Cost, GridPatch, MapId, Maps, Spot};

/// Returns the areas that have changed, or `None` if the grid has grown and so is new, and the floors that have
/// another level now.
pub(super) fn apply(
    zones: &mut Zones,
    (zone, map): (Entity, MapId),
    patch: &GridPatch,
) -> Result<(Option<Vec<Area>>, Option<CellsMoved>), OrderError> {
    let grid = zones.atlas.grid(map).ok_or(OrderError::NoSuchZone)?;
    let size = patch.size_on(grid)?;
    let floors = patch.cells.iter().filter_map(|&(cell, _, new)| {
        let old = grid.heights()?.footing(cell);
        (old.is_floor() && (old.height != new.height || !new.is_floor()))
            .then_some((cell, old.height))
    });
    let floors = Vec::from_iter(floors);
    let Some(heights) = grid.heights().filter(|_| size == grid.size()) else {
        let mut taller = grid.clone();
        taller.patch(patch)?;
        zones.set_grid(zone, taller);
        return Ok((None, CellsMoved::between_levels(zones, zone, &floors)));
    };
    let (table, areas) = (grid.table(), patch.areas());
    let changes = patch
        .cells
        .iter()
        .map(|&(cell, kind, new)| (cell, (kind, new)));
    let changes: HashMap<_, _> = changes.collect();
    let costs = |cell| {
        let old = (
            grid.terrain(cell).unwrap_or_default(),
            heights.footing(cell),
        );
        let both = changes.get(&cell).map(|&new| [old, new]).into_iter();
        both.flat_map(|both| {
            let of = move |class| both.map(|(kind, own)| own.charge(table.cost(class, kind)));
            table.classes().map(move |class| (class, of(class)))
        })
    };
    for &area in &areas {
        zones.damage.worsen(map, area, |cell| {
            let is_worse = |[old, new]: [Cost; 2]| old.0 != 0 && (new.0 == 0 || new.0 > old.0);
            Classes::from_iter(
                costs(cell).filter_map(|(class, both)| is_worse(both).then_some(class)),
            )
        });
        zones.damage.touch(map, area);
        zones.log.recost(map, area, costs);
    }
    for &(cell, height) in &floors {
        (zones.damage.former_floors.entry(Spot { map, cell })).or_insert(height);
    }
    for &(start, ..) in &patch.linked {
        zones.log.open_passage(map, start);
    }
    let grid = zones.grid_mut(map).ok_or(OrderError::NoSuchZone)?;
    grid.patch(patch)?;
    Ok((
        Some(areas),
        CellsMoved::between_levels(zones, zone, &floors),
    ))
}
