//! The tiles of a layer, in each way that Tiled stores them.

use super::schema::Layer;
use crate::{
    FileError,
    editor::{MAX_CELLS, from_json},
};
use base64::Engine;
use std::io::{self, Read};
use throng_nav::GridSize;

/// Of a chunk from the origin, in tiles.
const MAX_DISTANCE: f64 = (1 << 24) as f64;

/// A finite layer, or a chunk of an infinite one.
pub(super) struct Block {
    pub corner: (i32, i32),
    width: usize,
    /// Global ids, with their flips.
    tiles: Vec<u32>,
}

impl Block {
    /// `layer` says how `part` is packed. `total` counts the tiles of all blocks.
    pub fn read(
        layer: &Layer,
        part: &Layer,
        is_chunk: bool,
        total: &mut usize,
    ) -> Result<Self, FileError> {
        let size = size(part.width, part.height)?;
        let (x, y) = if is_chunk {
            (part.x, part.y)
        } else {
            (0.0, 0.0)
        };
        *total += size.cell_count();
        if *total > MAX_CELLS {
            let cause = format!("the layers have more than {MAX_CELLS} tiles in all");
            return Err(FileError::new(cause));
        } else if x.abs().max(y.abs()) > MAX_DISTANCE {
            return Err(FileError::new("a chunk lies too far from the origin"));
        }
        let owed = size.cell_count();
        let raw = part.data.as_ref().map_or("[]", |raw| raw.get());
        let tiles = match raw.strip_prefix('[') {
            Some(list) => from_list(list.trim_end_matches(']'), owed)?,
            None if layer.encoding == "base64" => {
                let unpacked = unpack(&from_json::<String>(raw)?, &layer.compression, owed);
                let damaged = |error| FileError::new(format!("the tile data is damaged: {error}"));
                unpacked.map_err(damaged)?
            }
            None => from_list(&from_json::<String>(raw)?, owed)?,
        };
        let found = match tiles.len() {
            found if found == owed => {
                let (corner, width) = ((x as i32, y as i32), size.width().into());
                return Ok(Self {
                    corner,
                    width,
                    tiles,
                });
            }
            found if found < owed => format!("{found} tiles and its size needs {owed}"),
            _ => format!("more than the {owed} tiles of its size"),
        };
        let cause = format!("this layer has {found}: save the map again in Tiled");
        Err(FileError::new(cause))
    }

    /// The column, row and global id of each tile that is there.
    pub fn tiles(&self) -> impl Iterator<Item = ((i32, i32), u32)> {
        let rows = (self.corner.1..).zip(self.tiles.chunks(self.width));
        let placed = rows.flat_map(|(y, row)| {
            let row = (self.corner.0..).zip(row);
            row.map(move |(x, &gid)| ((x, y), gid))
        });
        placed.filter(|&(_, gid)| gid & super::tiles::ID_BITS != 0)
    }
}

pub(super) fn size(width: f64, height: f64) -> Result<GridSize, FileError> {
    let whole = |name, side: f64| match side >= 0.0 && side.fract() == 0.0 {
        true => Ok(side as u64),
        false => Err(FileError::new(format!(
            "the {name} is `{side}`, and must be a whole number, 0 or more"
        ))),
    };
    GridSize::new(whole("width", width)?, whole("height", height)?, 1).map_err(FileError::new)
}

/// At most one tile more than is owed.
fn from_list(text: &str, owed: usize) -> Result<Vec<u32>, FileError> {
    let tiles = (1..).zip(text.trim().split_terminator(',').take(owed + 1));
    // Some exporters write a flipped tile as a negative number.
    let tiles = tiles.map(|(place, tile)| match tile.trim().parse::<i64>() {
        Ok(gid) if (i32::MIN.into()..=u32::MAX.into()).contains(&gid) => Ok(gid as u32),
        _ => Err(FileError::new(format!(
            "tile {place} of this layer is no number"
        ))),
    });
    tiles.collect()
}

/// Likewise.
fn unpack(text: &str, compression: &str, owed: usize) -> io::Result<Vec<u32>> {
    let letters: Vec<_> = text
        .bytes()
        .filter(|byte| !byte.is_ascii_whitespace())
        .collect();
    let packed = base64::prelude::BASE64_STANDARD.decode(letters);
    let packed = &packed.map_err(io::Error::other)?[..];
    let decoder: Box<dyn Read> = match compression {
        "" => Box::new(packed),
        "zlib" => Box::new(flate2::bufread::ZlibDecoder::new(packed)),
        "gzip" => Box::new(flate2::bufread::GzDecoder::new(packed)),
        "zstd" => {
            Box::new(ruzstd::decoding::StreamingDecoder::new(packed).map_err(io::Error::other)?)
        }
        other => {
            return Err(io::Error::other(format!(
                "`{other}` is no known compression"
            )));
        }
    };
    let mut bytes = Vec::new();
    decoder.take(owed as u64 * 4 + 4).read_to_end(&mut bytes)?;
    let (tiles, _) = bytes.as_chunks();
    Ok(tiles.iter().map(|&tile| u32::from_le_bytes(tile)).collect())
}
