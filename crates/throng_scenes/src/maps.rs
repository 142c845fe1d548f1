//! Reading a scene's map, and what the map generators share.

use crate::{Rules, SceneConfig, SceneError, config::MapAge};
use bevy_throng::{
    ThrongRng,
    nav::formats::{FileError, LevelMesh, MapSettings, MapWorld},
    prelude::*,
};
use std::path::Path;

/// Only wanderers take several levels. The other scenes get the first that has an open cell.
pub(crate) fn read(path: &Path, config: &SceneConfig) -> Result<MapWorld, SceneError> {
    let (mut world, outdated) = read_by_age(path, config)?;
    let first = world.maps.iter().position(|map| open_cells(&map.grid) > 0);
    let first = first.ok_or_else(|| SceneError::NoOpenCell(path.into()))?;
    let mut warnings = Vec::from_iter(world.warnings().map(str::to_owned).chain(outdated));
    if config.rules != Rules::Wander && world.maps.len() > 1 {
        let map = world.maps.swap_remove(first);
        warnings.push(format!(
            "this scene takes one level, `{}`: `wander` takes all, and the setting `level` picks another",
            map.name
        ));
        world = map.into();
    }
    let copies = if config.rules == Rules::Dungeon {
        crate::dungeon::ZONES
    } else {
        1
    };
    let room = copies
        * world
            .maps
            .iter()
            .map(|map| open_cells(&map.grid) as u64)
            .sum::<u64>();
    if config.solid && config.agents > room {
        return Err(SceneError::NoRoom(path.into(), config.agents, room));
    }
    // A refusal is one line, with no warning before it.
    config.check_memory(Some(&world))?;
    for cause in warnings {
        eprintln!("warning: {}", FileError::new(cause).in_file(path));
    }
    Ok(world)
}

/// The triangles that a scene's map is baked from, if it has any and they can still be read.
pub fn level_meshes(config: &SceneConfig) -> Option<Vec<LevelMesh>> {
    let Some(path) = &config.map else {
        return (config.rules == Rules::Hills).then(|| crate::hills::meshes(config));
    };
    let reader = MapReader::default().with_settings(config.map_settings.clone());
    reader.read_meshes(path).ok()?
}

/// A scene that was stored before maps in doubt were refused still gets its world. It then comes
/// with what the present rules would say.
fn read_by_age(path: &Path, config: &SceneConfig) -> Result<(MapWorld, Option<String>), FileError> {
    let read = |settings: &MapSettings| {
        let reader = MapReader::default().with_settings(settings.clone());
        reader.read_world(path)
    };
    let present = match (read(&config.map_settings), config.map_age()) {
        (present, MapAge::Present) | (present @ Ok(_), MapAge::Unknown) => {
            return Ok((present?, None));
        }
        (present, _) => present,
    };
    let Ok(old) = read(MapSettings::default().read_as_0_2()) else {
        return Ok((present?, None));
    };
    let cause = match present {
        Ok(present) => {
            let mut pairs = present.maps.iter().zip(&old.maps);
            let differs = pairs.any(|(new, old)| new.grid.terrains() != old.grid.terrains());
            differs.then(|| "it would have other walls".to_owned())
        }
        Err(refusal) => Some(format!("it would be refused: {}", refusal.cause)),
    };
    let note = |cause| {
        format!(
            "this map is read as 0.2 read it, for a scene of that time; in one of `version: 3` {cause}"
        )
    };
    Ok((old, cause.map(note)))
}

pub(crate) fn open_cells(grid: &Grid) -> usize {
    let cells = grid.size().cells();
    cells
        .filter(|&cell| grid.is_open(MoveClass::WALKER, cell))
        .count()
}

/// Sets the part of an area that is on the grid.
pub(crate) fn fill(grid: &mut Grid, area: Area, terrain: Terrain) {
    for cell in grid.size().clip(area).into_iter().flat_map(Area::cells) {
        let _ = grid.set_terrain(cell, terrain);
    }
}

/// The area of this size whose top left cell is `corner`.
pub(crate) fn block(corner: Cell, width: u16, height: u16) -> Area {
    let far = Cell::new(corner.x + width - 1, corner.y + height - 1);
    Area::new(corner, far)
}

/// Walls around a floor.
pub(crate) fn room(grid: &mut Grid, corner: Cell, width: u16, height: u16) {
    fill(grid, block(corner, width, height), Terrain::WALL);
    let inside = Cell::new(corner.x + 1, corner.y + 1).on_level(corner.level);
    fill(grid, block(inside, width - 2, height - 2), Terrain::FLOOR);
}

/// A rough disc.
pub(crate) fn blob(grid: &mut Grid, centre: Cell, radius: u16, terrain: Terrain) {
    for cell in Area::around(centre, radius).cells() {
        if cell.squared_distance(centre) <= u64::from(radius * (radius + 1)) {
            let _ = grid.set_terrain(cell, terrain);
        }
    }
}

/// Draws uniformly from the cells of a grid that are open to walkers.
pub(crate) struct OpenCells<'a> {
    grid: &'a Grid,
    /// Only for maps so closed that guessing would take long.
    listed: Option<Vec<Cell>>,
}

impl<'a> OpenCells<'a> {
    pub(crate) fn new(grid: &'a Grid) -> Self {
        let open = || {
            grid.size()
                .cells()
                .filter(|&cell| grid.is_open(MoveClass::WALKER, cell))
        };
        let listed = (open().count() * 16 < grid.size().cell_count()).then(|| open().collect());
        Self { grid, listed }
    }

    /// `None` if no cell is open.
    pub(crate) fn draw(&self, rng: &mut ThrongRng) -> Option<Cell> {
        if let Some(cells) = &self.listed {
            return cells.get(rng.below(cells.len() as u32) as usize).copied();
        }
        let size = self.grid.size();
        let mut guesses = std::iter::repeat_with(|| {
            let level = rng.below(size.levels().into()) as u16;
            rng.cell_in(size.area(level))
        });
        guesses.find(|&cell| self.grid.is_open(MoveClass::WALKER, cell))
    }
}
