//! Changing a zone's grid while agents walk on it.

use super::{Address, MapChanged, Zones, damage::Classes};
use crate::{
    action::{OrderError, Orders},
    tick::IntakeAgain,
};
use bevy_ecs::prelude::*;
use std::cell::OnceCell;
use throng_nav::{
    Area, Cell, Cost, Grid, GridPatch, LinkKind, MapId, Maps, MoveClass, Terrain, Toll,
};

/// A change to a zone's grid. See [`Orders::edit`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum MapEdit {
    /// Sets one cell.
    Set(Cell, Terrain),
    /// Sets every cell of an area that is on the map.
    Fill(Area, Terrain),
    /// Joins two cells both ways, as stairs do.
    Link(Cell, Cell),
    /// Removes a link.
    Unlink(Cell, Cell),
    /// Opens a one-way portal.
    OpenPortal {
        /// The cell of the edited zone.
        entrance: Cell,
        /// The zone that it leads to.
        zone: Entity,
        /// The cell that it leads to.
        exit: Cell,
    },
    /// Closes the portal on a cell.
    ClosePortal(Cell),
    /// Replaces the whole grid. Portals stay where they still fit.
    Replace(Box<Grid>),
    /// Forbids an area to one movement class, or makes it dearer to route through at the same speed.
    /// A forbidden cell is closed to that class like a wall, but blocks no sight.
    Toll(MoveClass, Area, Toll),
    /// Opens a one-way portal to the zone of a name. While that zone is in this world it is like any
    /// other. Otherwise agents leave the world by it: see `travel`.
    OpenNamedPortal(Cell, Address),
    /// Joins two cells by a ladder, a jump or a one-way drop, in place of any link that they had.
    LinkAs(Cell, Cell, LinkKind),
    /// Changes a part of a grid with heights, as a [`Baker`](throng_maps::Baker) has worked out. An agent
    /// whose floor has another level now stays on that floor.
    Patch(Box<GridPatch>),
    /// Replaces a grid with heights by another bake of the same level. All that is on it stays where it is in the
    /// world, and so do portals, ladders, jumps and tolls. See [`CellsMoved`](super::CellsMoved).
    Rebake {
        /// The new grid.
        grid: Box<Grid>,
        /// The old one as it was baked, by which the game's terrain and other links are known. Without it, each
        /// floor that is as it was keeps its terrain.
        former: Option<Box<Grid>>,
    },
}

impl Orders<'_> {
    /// Changes a zone's grid.
    ///
    /// An agent whose route becomes illegal or dearer finds a new one, or fails with the reason.
    /// One for whom a shortcut has opened takes it. An agent that is built over is
    /// [`Displaced`](crate::movement::Displaced), or [`Stranded`](crate::movement::Stranded) if no cell near is open.
    pub fn edit(&mut self, zone: Entity, edit: MapEdit) {
        self.push_fallible(zone, apply_edit, (zone, edit));
    }
}

fn apply_edit(
    In((zone, edit)): In<(Entity, MapEdit)>,
    mut zones: ResMut<Zones>,
    mut changed: MessageWriter<MapChanged>,
    mut again: ResMut<IntakeAgain>,
    mut commands: Commands,
) -> Result<(), OrderError> {
    let map = zones.map(zone).ok_or(OrderError::NoSuchZone)?;
    let point = |cell| Area::around(cell, 0);
    let mut areas = smallvec::SmallVec::<[Option<Area>; 2]>::new();
    let mut report = |area| areas.push(area);
    match edit {
        MapEdit::Set(cell, terrain) => report(Some(fill(&mut zones, map, point(cell), terrain)?)),
        MapEdit::Fill(area, terrain) => report(Some(fill(&mut zones, map, area, terrain)?)),
        MapEdit::Toll(class, area, toll) => {
            report(Some(set_toll(&mut zones, map, class, area, toll)?))
        }
        MapEdit::Link(a, b) => link(&mut zones, map, [a, b], LinkKind::Walk)?
            .into_iter()
            .for_each(report),
        MapEdit::LinkAs(a, b, kind) => link(&mut zones, map, [a, b], kind)?
            .into_iter()
            .for_each(report),
        MapEdit::Patch(patch) => {
            let (areas, moved) = super::patch::apply(&mut zones, (zone, map), &patch)?;
            if areas.is_none() || moved.is_some() {
                again.request();
            }
            match areas {
                Some(areas) => areas.into_iter().map(Some).for_each(report),
                None => report(None),
            }
            moved.into_iter().for_each(|moved| commands.trigger(moved));
        }
        MapEdit::Rebake { grid, former } => {
            let moved = super::rebake::apply(&mut zones, zone, *grid, former.as_deref());
            moved.into_iter().for_each(|moved| commands.trigger(moved));
            report(None);
            again.request();
        }
        MapEdit::Unlink(a, b) => {
            grid_mut(&mut zones, map)?.unlink(a, b);
            [a, b].into_iter().for_each(|end| zones.log.touch(map, end));
            [a, b]
                .into_iter()
                .for_each(|end| zones.damage.touch(map, point(end)));
            [a, b].into_iter().for_each(|end| report(Some(point(end))));
        }
        MapEdit::OpenPortal {
            entrance,
            zone: target,
            exit,
        } => {
            let there = zones.spot(target, exit).ok_or(OrderError::NoSuchZone)?;
            if zones
                .grid(target)
                .is_some_and(|grid| !grid.size().contains(exit))
            {
                return Err(OrderError::OffMap(exit));
            }
            if grid_mut(&mut zones, map)?.portal(entrance).is_some() {
                zones.damage.touch(map, point(entrance));
            }
            grid_mut(&mut zones, map)?.open_portal(entrance, there)?;
            zones.log.open_passage(map, entrance);
            zones.forget_named_portal(zone, entrance);
            report(Some(point(entrance)));
        }
        MapEdit::OpenNamedPortal(entrance, exit) => {
            let size = zones.grid(zone).ok_or(OrderError::NoSuchZone)?.size();
            if !size.contains(entrance) {
                return Err(OrderError::OffMap(entrance));
            }
            zones
                .directory
                .portals
                .entry(zone)
                .or_default()
                .insert(entrance, exit);
            zones.bind_portal(zone, entrance);
            report(Some(point(entrance)));
        }
        MapEdit::ClosePortal(entrance) => {
            grid_mut(&mut zones, map)?.close_portal(entrance);
            zones.log.touch(map, entrance);
            zones.forget_named_portal(zone, entrance);
            zones.damage.touch(map, point(entrance));
            report(Some(point(entrance)));
        }
        MapEdit::Replace(grid) => {
            zones.set_grid(zone, *grid);
            report(None);
            again.request();
        }
    }
    let heights = zones.atlas.grid(map).and_then(Grid::heights);
    let levels = heights.map_or(0, |heights| heights.size().levels());
    for area in areas {
        // A wide body may stand on several levels at once.
        for (level, Area { min, max }) in (0..levels).filter_map(|level| Some((level, area?))) {
            zones.damage.touch(map, Area::new(min.on_level(level), max));
        }
        changed.write(MapChanged { zone, area });
    }
    Ok(())
}

/// Returns its two ends.
fn link(
    zones: &mut Zones,
    map: MapId,
    [a, b]: [Cell; 2],
    kind: LinkKind,
) -> Result<[Option<Area>; 2], OrderError> {
    let grid = grid_mut(zones, map)?;
    let shuts_a_way = kind == LinkKind::Drop && grid.link_kind(b, a).is_some();
    grid.link_as(a, b, kind)?;
    zones.log.open_passage(map, a);
    zones.log.touch(map, b);
    if shuts_a_way {
        zones.damage.touch(map, Area::around(b, 0));
    }
    Ok([a, b].map(|end| Some(Area::around(end, 0))))
}

fn grid_mut(zones: &mut Zones, map: MapId) -> Result<&mut Grid, OrderError> {
    zones.grid_mut(map).ok_or(OrderError::NoSuchZone)
}

fn fill(zones: &mut Zones, map: MapId, area: Area, new: Terrain) -> Result<Area, OrderError> {
    let grid = zones.atlas.grid(map).ok_or(OrderError::NoSuchZone)?;
    let area = grid.size().clip(area).ok_or(OrderError::OffMap(area.min))?;
    let (table, losers) = (grid.table(), [const { OnceCell::new() }; 256]);
    let losers_of = |old: Terrain| {
        Classes::from_iter(table.classes().filter(|&class| {
            let (old, new) = (table.cost(class, old), table.cost(class, new));
            old != Cost::CLOSED && (new == Cost::CLOSED || new.0 > old.0)
        }))
    };
    zones.damage.worsen(map, area, |cell| {
        let old = grid.terrain(cell).unwrap_or(new);
        *losers[usize::from(old.index())].get_or_init(|| losers_of(old))
    });
    zones.log.fill(map, grid, area, new);
    Ok(grid_mut(zones, map)?.fill(area, new)?)
}

fn set_toll(
    zones: &mut Zones,
    map: MapId,
    class: MoveClass,
    area: Area,
    toll: Toll,
) -> Result<Area, OrderError> {
    let grid = zones.atlas.grid(map).ok_or(OrderError::NoSuchZone)?;
    let area = grid.size().clip(area).ok_or(OrderError::OffMap(area.min))?;
    zones.damage.worsen(map, area, |cell| {
        Classes::from_iter((toll.0 > grid.toll(class, cell).0).then_some(class))
    });
    zones.log.toll(map, grid, area, (class, toll));
    Ok(grid_mut(zones, map)?.set_toll(class, area, toll)?)
}
