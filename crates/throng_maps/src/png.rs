//! Maps of one pixel per cell.

use super::{FileError, LevelMesh, MapReader, check_room};
use image::{ImageDecoder, Limits, codecs::png::PngDecoder};
use throng_nav::{Grid, GridSize, Terrain};

/// How far each channel may be off: colour profiles shift what an editor saves.
const TOLERANCE: u8 = 24;
const OPAQUE: u8 = 128;
/// For what is not pixels. A colour profile is compressed, and could unpack to any size.
const MAX_EXTRA_BYTES: u64 = 16 << 20;

struct Picture {
    size: GridSize,
    pixels: Vec<u8>,
    pixel_bytes: usize,
    /// Whether a channel has 16 bits.
    is_wide: bool,
}

fn decode(bytes: &[u8]) -> Result<Picture, FileError> {
    let unreadable = |error| FileError::new(format!("this is not a readable PNG: {error}"));
    let mut limits = Limits::default();
    limits.max_alloc = Some(MAX_EXTRA_BYTES);
    let decoder = PngDecoder::with_limits(std::io::Cursor::new(bytes), limits);
    let decoder = decoder.map_err(unreadable)?;
    check_palette(bytes)?;
    let (width, height) = decoder.dimensions();
    let size = GridSize::new(width.into(), height.into(), 1).map_err(FileError::new)?;
    // Deflate shrinks by 1,032 at best, and a pixel is at least a bit.
    if size.cell_count() / 8 / 1_032 > bytes.len() {
        let cause = format!("the file is too short for {width} × {height} pixels: is it cut off?");
        return Err(FileError::new(cause));
    }
    let pixel_bytes = usize::from(decoder.color_type().bytes_per_pixel());
    let is_wide = pixel_bytes > decoder.color_type().channel_count().into();
    // Before the pixels are unpacked, which takes seconds. They need less than the map will.
    check_room(size.cell_count())?;
    let mut pixels = vec![0; size.cell_count() * pixel_bytes];
    decoder.read_image(&mut pixels).map_err(unreadable)?;
    Ok(Picture {
        size,
        pixels,
        pixel_bytes,
        is_wide,
    })
}

/// Hills with a patch of this side for each pixel, whose first channel says how high it is.
pub(super) fn parse_heights(bytes: &[u8], side: f64, white: f64) -> Result<LevelMesh, FileError> {
    const BYTES_PER_PATCH: u64 = 48;
    let Picture {
        size,
        pixels,
        pixel_bytes,
        is_wide,
    } = decode(bytes)?;
    let patches = size.cell_count() as u64;
    throng_text::check_memory(patches * BYTES_PER_PATCH, format_args!("{patches} cells"))?;
    let height_at = |x, y| {
        let first = (usize::from(y) * usize::from(size.width()) + usize::from(x)) * pixel_bytes;
        let grey = u16::from_ne_bytes([pixels[first], pixels[first + usize::from(is_wide)]]);
        white * f64::from(grey) / f64::from(u16::MAX)
    };
    Ok(LevelMesh::height_map(
        [size.width(), size.height()],
        side,
        height_at,
    ))
}

pub(super) fn parse(reader: &MapReader, bytes: &[u8]) -> Result<Grid, FileError> {
    let Picture {
        size,
        pixels,
        pixel_bytes,
        is_wide,
    } = decode(bytes)?;
    let width = u32::from(size.width());
    let mut terrain = Vec::with_capacity(size.cell_count());
    let mut is_walls_alone = true;
    let mut last = (&[][..], Terrain::VOID);
    for (index, pixel) in (0..).zip(pixels.chunks_exact(pixel_bytes)) {
        if !pixel.iter().eq(last.0) {
            let [red, green, blue, alpha] = rgba(pixel, is_wide);
            let kind = meaning(reader, [red, green, blue], alpha).ok_or_else(|| {
                let (x, y) = (index % width, index / width);
                FileError::new(format!(
                    "pixel {x},{y} has the colour #{red:02x}{green:02x}{blue:02x}, which is no \
                     terrain: paint ground white and walls black, or give the reader this colour, \
                     or say that this is a height map"
                ))
            })?;
            is_walls_alone &= alpha < OPAQUE || kind == Terrain::WALL;
            last = (pixel, kind);
        }
        terrain.push(last.1);
    }
    // Walls that were painted with no background stand on ground, and not in the void.
    if is_walls_alone {
        let background = terrain.iter_mut().filter(|kind| **kind == Terrain::VOID);
        background.for_each(|kind| *kind = Terrain::GROUND);
    }
    Ok(Grid::from_terrain(size, terrain))
}

/// The decoder panics on a palette that is not a whole number of colours, 256 at most.
fn check_palette(bytes: &[u8]) -> Result<(), FileError> {
    // After the signature, each chunk is a length, a name, its data and a checksum.
    let mut rest = bytes.get(8..).unwrap_or_default();
    while let Some((length, after)) = rest.split_first_chunk() {
        let length = u32::from_be_bytes(*length) as usize;
        if after.starts_with(b"PLTE") && (!length.is_multiple_of(3) || length > 3 * 256) {
            let cause = format!("this is not a readable PNG: its palette has {length} bytes");
            return Err(FileError::new(cause));
        }
        rest = after.get(length.saturating_add(8)..).unwrap_or_default();
    }
    Ok(())
}

/// A grey or coloured pixel, of 8 or 16 bits a channel, with or without alpha.
fn rgba(pixel: &[u8], is_wide: bool) -> [u8; 4] {
    let channel = |at: usize| match is_wide {
        true => (u16::from_ne_bytes([pixel[2 * at], pixel[2 * at + 1]]) >> 8) as u8,
        false => pixel[at],
    };
    match pixel.len() >> u8::from(is_wide) {
        1 => [channel(0), channel(0), channel(0), u8::MAX],
        2 => [channel(0), channel(0), channel(0), channel(1)],
        3 => [channel(0), channel(1), channel(2), u8::MAX],
        _ => [0, 1, 2, 3].map(channel),
    }
}

fn meaning(reader: &MapReader, [red, green, blue]: [u8; 3], alpha: u8) -> Option<Terrain> {
    if alpha < OPAQUE {
        return Some(Terrain::VOID);
    }
    let apart = |[r, g, b]: [u8; 3]| r.abs_diff(red).max(g.abs_diff(green)).max(b.abs_diff(blue));
    let distances = reader
        .colours
        .iter()
        .map(|&(colour, kind)| (apart(colour), kind));
    let (distance, terrain) = distances.min()?;
    (distance <= TOLERANCE).then_some(terrain)
}
