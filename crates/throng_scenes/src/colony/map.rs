//! The land that settlements stand on.

use super::Settlement;
use crate::maps::{OpenCells, blob};
use bevy_throng::{
    ThrongRng,
    nav::{Cost, GridSize, MAX_SIDE},
    prelude::*,
};

/// The side of a settlement's land.
const PLOT: u16 = 36;
/// Wild land all round the map.
const MARGIN: u16 = 10;
/// Nothing grows within so many columns and rows of the fire.
const CLEARING: (u16, u16) = (11, 9);

pub(super) fn rock(grid: &Grid) -> Option<Terrain> {
    grid.table().terrain("rock")
}

/// Plots side by side, the middle one first.
pub(super) fn wilderness(count: usize, rng: &mut ThrongRng) -> (Grid, Vec<Settlement>) {
    // An odd number of plots each way has one in the middle.
    let across = (((count - 1).isqrt() + 1) | 1).min(299) as u16;
    let side = u64::from((across * PLOT + 2 * MARGIN).min(MAX_SIDE));
    let size = GridSize::new(side, side, 1).expect("299 plots each way are within the limits");
    let mut table = bevy_throng::nav::TerrainTable::default();
    let stone = table
        .add_terrain("rock", Cost::CLOSED, true)
        .unwrap_or(Terrain::WALL);
    let mut grid = Grid::from_fn(size, |_| Terrain::GROUND).with_table(table);
    let (plots, middle) = (
        Area::new(Cell::default(), Cell::new(across - 1, across - 1)),
        Cell::new(across / 2, across / 2),
    );
    let camp_of = |plot: Cell| {
        Cell::new(
            MARGIN + plot.x * PLOT + PLOT / 2,
            MARGIN + plot.y * PLOT + PLOT / 2,
        )
    };
    for camp in plots.cells().map(camp_of) {
        let spot = |right: i32, down: i32| camp.offset(right, down).unwrap_or(camp);
        blob(&mut grid, spot(14, -3 - rng.below(6) as i32), 3, stone);
        blob(&mut grid, spot(13, -13), 3, stone);
        blob(
            &mut grid,
            spot(10 + rng.below(4) as i32, 13),
            2,
            Terrain::WATER,
        );
        for (right, down) in [(-14, -6), (-14, 8), (-3, -14), (0, 14)] {
            let grove = Area::around(spot(right, down + rng.below(3) as i32 - 1), 3);
            (0..16).for_each(|_| plant(&mut grid, rng.cell_in(grove), camp));
        }
    }
    let inner = Area::new(
        Cell::new(MARGIN, MARGIN),
        Cell::new(size.width() - MARGIN - 1, size.height() - MARGIN - 1),
    );
    let outer = (1..=MARGIN).flat_map(|out| {
        size.area(0)
            .ring(camp_of(middle), inner.max.x - camp_of(middle).x + out)
    });
    for cell in outer.filter(|&cell| !inner.contains(cell) && rng.below(7) == 0) {
        let _ = grid.set_terrain(cell, Terrain::TREE);
    }
    let mut camps: Vec<_> = (0..across)
        .flat_map(|ring| plots.ring(middle, ring))
        .map(camp_of)
        .take(count)
        .collect();
    // In the order of the map's rows, so that neighbours are near in memory too.
    camps[1..].sort_unstable_by_key(|camp| (camp.y, camp.x));
    let settlements = camps
        .iter()
        .cycle()
        .take(count)
        .map(|&camp| survey(&grid, camp))
        .collect();
    (grid, settlements)
}

/// Camps anywhere on somebody else's map.
pub(super) fn settle(grid: Grid, count: usize, rng: &mut ThrongRng) -> (Grid, Vec<Settlement>) {
    let open = OpenCells::new(&grid);
    let room = |camp: &Cell| {
        Area::around(*camp, 8)
            .cells()
            .filter(|&cell| grid.is_open(MoveClass::WALKER, cell))
            .count()
    };
    let camps = (0..count).map(|_| {
        (0..4)
            .filter_map(|_| open.draw(rng))
            .max_by_key(room)
            .unwrap_or_default()
    });
    let settlements = camps.map(|camp| survey(&grid, camp)).collect();
    (grid, settlements)
}

pub(super) fn is_in_clearing(cell: Cell, camp: Cell) -> bool {
    cell.x.abs_diff(camp.x) <= CLEARING.0 && cell.y.abs_diff(camp.y) <= CLEARING.1
}

fn plant(grid: &mut Grid, cell: Cell, camp: Cell) {
    if grid.terrain(cell) == Some(Terrain::GROUND) && !is_in_clearing(cell, camp) {
        let _ = grid.set_terrain(cell, Terrain::TREE);
    }
}

fn survey(grid: &Grid, camp: Cell) -> Settlement {
    let area = Area::new(
        Area::around(camp, PLOT / 2).min,
        Area::around(camp, PLOT / 2 - 1).max,
    );
    let nearest_first = |terrain: Option<Terrain>| {
        let mut cells: Vec<_> = area
            .cells()
            .filter(|&cell| terrain.is_some() && grid.terrain(cell) == terrain)
            .collect();
        cells.sort_by_key(|cell| cell.squared_distance(camp));
        cells.into()
    };
    Settlement {
        camp,
        area,
        colonists: Vec::new(),
        has_overseer: true,
        trees: nearest_first(Some(Terrain::TREE)),
        rocks: nearest_first(rock(grid)),
        houses_planned: 0,
        wolves: Vec::new(),
        raid_at: 0,
        raids: 0,
    }
}
