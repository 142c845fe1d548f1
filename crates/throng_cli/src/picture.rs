//! Pictures of a route on its map, and of what closed the cells of a map.

use crate::Result;
use bevy_throng::nav::{
    Cell, Grid,
    formats::{MapWorld, terrain_color},
};
use image::{Rgb, RgbImage};

const ROUTE: [u8; 3] = [225, 30, 160];
const START: [u8; 3] = [20, 170, 60];
const END: [u8; 3] = [220, 30, 30];
const MARKER: [u8; 3] = ROUTE;
const CROSSING: [u8; 3] = START;
const BETWEEN_LEVELS: [u8; 3] = [205, 215, 225];
/// Dark, so that they stand out from the open kinds of terrain.
pub const CLOSED: [[u8; 3]; 8] = [
    [40, 40, 40],
    [170, 30, 30],
    [30, 70, 170],
    [20, 110, 60],
    [120, 50, 150],
    [190, 100, 0],
    [0, 120, 130],
    [110, 100, 20],
];
const MAX_PIXELS: u64 = 1 << 28;

/// Draws the grid, its levels side by side, and over it these cells: the first green and the last
/// red. Small maps are enlarged to about 1,000 pixels.
pub fn route_picture(grid: &Grid, cells: &[Cell]) -> RgbImage {
    let size = grid.size();
    let (width, height) = (u32::from(size.width()), u32::from(size.height()));
    let columns = width * u32::from(size.levels());
    let scale = (1024 / columns.max(height)).clamp(1, 24);
    let mut picture = RgbImage::new(columns * scale, height * scale);
    let mut paint = |cell: Cell, colour: [u8; 3], margin: u32| {
        let left = (u32::from(cell.level) * width + u32::from(cell.x)) * scale;
        let top = u32::from(cell.y) * scale;
        for y in top.saturating_sub(margin)..top + scale + margin {
            for x in left.saturating_sub(margin)..left + scale + margin {
                if let Some(pixel) = picture.get_pixel_mut_checked(x, y) {
                    *pixel = Rgb(colour);
                }
            }
        }
    };
    for (cell, &terrain) in size.cells().zip(grid.terrains()) {
        paint(cell, terrain_color(terrain), 0);
    }
    let margin = u32::from(scale < 3);
    for &cell in cells {
        paint(cell, ROUTE, margin);
    }
    for (end, colour) in [(cells.first(), START), (cells.last(), END)] {
        end.into_iter().for_each(|&cell| paint(cell, colour, 4));
    }
    picture
}

/// The columns and rows that all the maps take up, laid out as in their editor.
pub fn extent(world: &MapWorld) -> (u64, u64) {
    let maps = world.maps.iter().zip(world.layout());
    maps.fold((0, 0), |(width, height), (map, (x, y))| {
        let size = map.grid.size();
        (
            width.max(x + u64::from(size.width())),
            height.max(y + u64::from(size.height())),
        )
    })
}

/// Draws the maps as they are laid out, with a dot on each marker and each crossing. `colour`
/// gives one for a map's reading, in place of the terrain's own.
pub fn world_picture(
    world: &MapWorld,
    colour: impl Fn(usize, usize) -> Option<[u8; 3]>,
) -> Result<RgbImage> {
    let ((width, height), layout) = (extent(world), world.layout());
    let columns = width * u64::from(world.maps[0].grid.size().levels());
    if columns.saturating_mul(height) > MAX_PIXELS {
        return Err(
            format!("the levels span {columns} × {height} cells: pick some with --level").into(),
        );
    }
    let scale = (1024 / columns.max(height)).clamp(1, 24);
    let size = [columns, height].map(|side| (side * scale) as u32);
    let mut picture = RgbImage::from_pixel(size[0], size[1], Rgb(BETWEEN_LEVELS));
    let mut paint = |map: usize, cell: Cell, colour: [u8; 3], inset: u64| {
        let left = (layout[map].0 + u64::from(cell.level) * width + u64::from(cell.x)) * scale;
        let top = (layout[map].1 + u64::from(cell.y)) * scale;
        for y in top + inset..top + scale - inset {
            for x in left + inset..left + scale - inset {
                picture.put_pixel(x as u32, y as u32, Rgb(colour));
            }
        }
    };
    for (index, map) in world.maps.iter().enumerate() {
        for (cell, &terrain) in map.grid.size().cells().zip(map.grid.terrains()) {
            let own = map
                .reading_at(cell)
                .and_then(|reading| colour(index, reading));
            paint(index, cell, own.unwrap_or(terrain_color(terrain)), 0);
        }
        // A dot would hide a cell of one or two pixels.
        for marker in map.markers.iter().filter(|_| scale >= 3) {
            (marker.cells.iter()).for_each(|&cell| paint(index, cell, MARKER, scale / 3));
        }
    }
    for (entrance, _) in &world.crossings {
        paint(entrance.map.0.into(), entrance.cell, CROSSING, scale / 3);
    }
    Ok(picture)
}
