//! A picture of a route on its map.

use bevy_throng::nav::{Cell, Grid, formats::terrain_color};
use image::{Rgb, RgbImage};

const ROUTE: [u8; 3] = [225, 30, 160];
const START: [u8; 3] = [20, 170, 60];
const END: [u8; 3] = [220, 30, 30];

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
