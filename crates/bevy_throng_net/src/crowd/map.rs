//! A map and its edits, as they travel.

use super::frame::write;
use crate::wire::decode;
use bevy_ecs::entity::Entity;
use bevy_throng::{
    nav::{GridSize, TerrainTable},
    prelude::*,
};
use serde::{Deserialize, Serialize};

/// LZ4 shrinks nothing by more, so a few bytes cannot ask for much memory.
const BEST_RATIO: usize = 255;

/// The links of a map, and the entrances of its portals.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Ways {
    pub(crate) links: Vec<(Cell, Cell)>,
    pub(crate) portals: Vec<Cell>,
}

impl Ways {
    pub(crate) fn of(zones: &Zones, zone: Entity, grid: &Grid) -> Self {
        let named = zones.named_portals(zone).map(|(entrance, _)| entrance);
        let mut portals: Vec<_> = grid
            .portals()
            .map(|(entrance, _)| entrance)
            .chain(named)
            .collect();
        portals.sort_unstable();
        portals.dedup();
        Self {
            links: grid.links().collect(),
            portals,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Image {
    size: [u16; 3],
    table: TerrainTable,
    cells: Vec<Terrain>,
    ways: Ways,
}

pub(crate) fn pack(grid: &Grid, ways: &Ways) -> Vec<u8> {
    let (size, mut bytes) = (grid.size(), Vec::new());
    let image = Image {
        size: [size.width(), size.height(), size.levels()],
        table: grid.table().clone(),
        cells: grid.terrains().into(),
        ways: ways.clone(),
    };
    write(&mut bytes, &image);
    lz4_flex::compress_prepend_size(&bytes)
}

/// The grid has neither links nor portals.
pub(crate) fn unpack(packed: &[u8]) -> Option<(Grid, Ways)> {
    let (length, _) = lz4_flex::block::uncompressed_size(packed).ok()?;
    (length <= packed.len().saturating_mul(BEST_RATIO)).then_some(())?;
    let image: Image = decode(&lz4_flex::decompress_size_prepended(packed).ok()?)?;
    let [width, height, levels] = image.size.map(u64::from);
    let size = GridSize::new(width, height, levels).ok()?;
    (image.cells.len() == size.cell_count()).then_some(())?;
    let mut cells = image.cells.into_iter();
    let grid = Grid::from_fn(size, |_| cells.next().unwrap_or_default());
    Some((grid.with_table(image.table), image.ways))
}

/// A rectangle of one terrain.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Patch(pub(crate) Area, pub(crate) Terrain);

/// Covers an area: with one patch if it is uniform, as most edits leave it, or else row by row.
pub(crate) fn patches(grid: &Grid, area: Area, patches: &mut Vec<Patch>) {
    let cells = grid.size().clip(area).into_iter().flat_map(Area::cells);
    let first = patches.len();
    for (cell, terrain) in cells.filter_map(|cell| Some((cell, grid.terrain(cell)?))) {
        match patches[first..].last_mut() {
            Some(Patch(run, same)) if *same == terrain && run.max.y == cell.y => run.max = cell,
            _ => patches.push(Patch(Area::around(cell, 0), terrain)),
        }
    }
    if let [Patch(top, terrain), .., Patch(bottom, _)] = patches[first..]
        && patches[first..].iter().all(|patch| patch.1 == terrain)
    {
        patches.truncate(first);
        patches.push(Patch(Area::new(top.min, bottom.max), terrain));
    }
}
