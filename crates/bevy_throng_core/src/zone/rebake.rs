//! Keeping all where it is in the world when a bake gives floors other cells.

use super::Zones;
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use throng_nav::{Area, Cell, Grid, Heights, LinkKind, MapId, Maps, Spot};

/// Triggered when a bake has given floors of a zone other cells: the level has grown to the west or the north, or a
/// floor has come or gone under another.
///
/// All that the plugin keeps moves by itself. Observe this for the cells that your game keeps.
#[derive(Event)]
pub struct CellsMoved {
    /// The zone.
    pub zone: Entity,
    renumbering: Renumbering,
}

enum Renumbering {
    Levels(HashMap<Cell, Cell>),
    Whole { former: Heights, present: Heights },
}

impl CellsMoved {
    /// The cell that is now where this one was.
    pub fn cell(&self, former_cell: Cell) -> Cell {
        match &self.renumbering {
            Renumbering::Levels(moved) => moved.get(&former_cell).copied().unwrap_or(former_cell),
            Renumbering::Whole { former, present } => present.cell_of(former, former_cell),
        }
    }

    /// The same for an area, on the level of its first cell.
    pub fn area(&self, Area { min, max }: Area) -> Area {
        Area::new(self.cell(min), self.cell(max))
    }

    /// For floors that a patch has changed, each with the height that it had.
    pub(super) fn between_levels(
        zones: &Zones,
        zone: Entity,
        floors: &[(Cell, i32)],
    ) -> Option<Self> {
        let heights = zones.grid(zone)?.heights()?;
        let moved = floors.iter().filter_map(|&(cell, height)| {
            let (new, _) = heights.floor_at(cell, height)?;
            (new != cell).then_some((cell, new))
        });
        let moved = HashMap::from_iter(moved);
        let renumbering = (!moved.is_empty()).then_some(Renumbering::Levels(moved))?;
        Some(Self { zone, renumbering })
    }
}

/// `as_baked` is the present grid without the game's edits.
pub(super) fn apply(
    zones: &mut Zones,
    zone: Entity,
    mut grid: Grid,
    as_baked: Option<&Grid>,
) -> Option<CellsMoved> {
    let old = zones.grid(zone);
    let both = old.and_then(Grid::heights).zip(grid.heights());
    let (Some(old), Some((former, present)), Some(map)) = (old, both, zones.map(zone)) else {
        zones.set_grid(zone, grid);
        return None;
    };
    let (former, present) = (former.clone(), present.clone());
    let renumbering = Renumbering::Whole { former, present };
    let moved = CellsMoved { zone, renumbering };
    keep_edits(&mut grid, old, as_baked, &moved);

    // `set_grid` would keep each portal on its old cell.
    let own = Vec::from_iter(old.portals());
    let old = zones.grid_mut(map)?;
    for (entrance, exit) in own {
        old.close_portal(entrance);
        _ = grid.open_portal(moved.cell(entrance), exit);
    }
    if let Some(named) = zones.directory.portals.get_mut(&zone) {
        let all = std::mem::take(named).into_iter();
        named.extend(all.map(|(entrance, exit)| (moved.cell(entrance), exit)));
    }
    zones.set_grid(zone, grid);
    move_exits(zones, map, &moved);
    Some(moved)
}

/// An edit that no longer fits, as a link between two cells that have become one, is left out.
fn keep_edits(grid: &mut Grid, old: &Grid, as_baked: Option<&Grid>, moved: &CellsMoved) {
    let links = old.links().map(|(a, b)| (a, b, LinkKind::Walk));
    for (a, b, kind) in links.chain(old.link_kinds()) {
        let is_never_baked = matches!(kind, LinkKind::Ladder | LinkKind::Jump);
        if is_never_baked || as_baked.is_some_and(|baked| baked.link_kind(a, b).is_none()) {
            _ = grid.link_as(moved.cell(a), moved.cell(b), kind);
        }
    }
    for (class, area, toll) in old.tolls() {
        _ = grid.set_toll(class, moved.area(area), toll);
    }
    let Some((former, present)) = old.heights().zip(grid.heights().cloned()) else {
        return;
    };
    // With nothing to tell the game's edits by, as after a load, a floor that is as it was keeps its terrain.
    let is_as_it_was = |cell| {
        let new = moved.cell(cell);
        let gap = former.world_point(cell)[1] - present.world_point(new)[1];
        former.footing(cell).is_floor()
            && present.footing(new).is_floor()
            && former.space().cell_size == present.space().cell_size
            && gap.abs() < present.space().cell_size / 16.0
    };
    for (cell, &own) in old.size().cells().zip(old.terrains()) {
        let is_kept = match as_baked {
            Some(baked) => baked.terrain(cell).is_some_and(|baked| baked != own),
            None => is_as_it_was(cell),
        };
        if is_kept && grid.terrain(moved.cell(cell)) != Some(own) {
            _ = grid.set_terrain(moved.cell(cell), own);
        }
    }
}

fn move_exits(zones: &mut Zones, map: MapId, moved: &CellsMoved) {
    let mut named = std::mem::take(&mut zones.directory.portals);
    let exits = named.values_mut().flat_map(|own| own.values_mut());
    for exit in exits {
        if zones.named(&exit.zone) == Some(moved.zone) {
            exit.cell = moved.cell(exit.cell);
        }
    }
    zones.directory.portals = named;
    let mut sources = Vec::from_iter(zones.atlas.maps_leading_to(map).chain([map]));
    sources.sort_unstable();
    sources.dedup();
    for source in sources {
        let portals = zones.atlas.grid(source).into_iter().flat_map(Grid::portals);
        for (entrance, exit) in Vec::from_iter(portals.filter(|(_, exit)| exit.map == map)) {
            let cell = moved.cell(exit.cell);
            zones.damage.touch(source, Area::around(entrance, 0));
            zones.log.open_passage(source, entrance);
            if let Some(grid) = zones.grid_mut(source) {
                _ = grid.open_portal(entrance, Spot { map, cell });
            }
        }
    }
}
