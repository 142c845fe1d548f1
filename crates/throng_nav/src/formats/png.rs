//! Maps of one pixel per cell.

use super::{FileError, MapReader};
use crate::{Grid, GridSize, Terrain};
use image::{DynamicImage, ImageDecoder, codecs::png::PngDecoder};

/// How far each channel may be off: colour profiles shift what an editor saves.
const TOLERANCE: u8 = 24;

pub(super) fn parse(reader: &MapReader, bytes: &[u8]) -> Result<Grid, FileError> {
    let unreadable = |error| FileError::new(format!("this is not a readable PNG: {error}"));
    let decoder = PngDecoder::new(std::io::Cursor::new(bytes)).map_err(unreadable)?;
    let (width, height) = decoder.dimensions();
    let size = GridSize::new(width.into(), height.into(), 1).map_err(FileError::new)?;
    // Deflate shrinks by 1,032 at best, and a pixel is at least a bit.
    if size.cell_count() / 8 / 1_032 > bytes.len() {
        let cause = format!("the file is too short for {width} × {height} pixels: is it cut off?");
        return Err(FileError::new(cause));
    }
    let picture = DynamicImage::from_decoder(decoder).map_err(unreadable)?;
    let picture = picture.into_rgba8();
    let terrain = picture.enumerate_pixels().map(|(x, y, pixel)| {
        let [red, green, blue, alpha] = pixel.0;
        if alpha < 128 {
            return Ok(Terrain::VOID);
        }
        let apart = |[r, g, b]: [u8; 3]| r.abs_diff(red).max(g.abs_diff(green)).max(b.abs_diff(blue));
        let distances = reader.colours.iter().map(|&(colour, kind)| (apart(colour), kind));
        match distances.min() {
            Some((distance, terrain)) if distance <= TOLERANCE => Ok(terrain),
            _ => Err(FileError::new(format!(
                "pixel {x},{y} has the colour #{red:02x}{green:02x}{blue:02x}, which is no terrain: \
                 paint ground white and walls black, or give the reader this colour"
            ))),
        }
    });
    Ok(Grid::from_terrain(size, terrain.collect::<Result<_, _>>()?))
}
