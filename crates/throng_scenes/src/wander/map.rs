//! The built-in map: lawns, ponds, groves and pavilions.

use crate::maps::{blob, block, fill, room};
use bevy_throng::{ThrongRng, nav::GridSize, prelude::*};

const PLOT: u16 = 20;

/// About five cells an agent, and at least 160 × 160.
pub(super) fn parkland(agents: u64, rng: &mut ThrongRng) -> Grid {
    let plots = ((agents * 5).isqrt().div_ceil(PLOT.into())).clamp(8, 120) as u16;
    let side = u64::from(plots * PLOT);
    let size = GridSize::new(side, side, 1).expect("the side is clamped to a valid one");
    let mut grid = Grid::from_fn(size, |_| Terrain::GROUND);
    for plot in block(Cell::default(), plots, plots).cells() {
        let corner = Cell::new(plot.x * PLOT + 3, plot.y * PLOT + 3);
        let centre = rng.cell_in(Area::around(Cell::new(corner.x + 7, corner.y + 7), 2));
        match rng.below(8) {
            0 => {
                let radius = rng.between(2, 4) as u16;
                blob(&mut grid, centre, radius + 1, Terrain::SHALLOWS);
                blob(&mut grid, centre, radius, Terrain::WATER);
            }
            1 | 2 => pavilion(&mut grid, corner, rng),
            3..=5 => {
                // Trees stand on even cells only, so that they never enclose one.
                for _ in 0..rng.between(4, 12) {
                    let Cell { x, y, .. } = rng.cell_in(Area::around(centre, 6));
                    let _ = grid.set_terrain(Cell::new(x & !1, y & !1), Terrain::TREE);
                }
            }
            _ => {}
        }
    }
    grid
}

/// A room with a gap in each wall.
fn pavilion(grid: &mut Grid, corner: Cell, rng: &mut ThrongRng) {
    let (width, height) = (rng.between(8, 14) as u16, rng.between(8, 14) as u16);
    room(grid, corner, width, height);
    let across = Cell::new(corner.x, corner.y + height / 2 - 1);
    let down = Cell::new(corner.x + width / 2 - 1, corner.y);
    fill(grid, block(across, width, 2), Terrain::FLOOR);
    fill(grid, block(down, 2, height), Terrain::FLOOR);
}
