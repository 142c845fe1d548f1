//! A map travels in pieces, so that the player's surroundings come first and no message is large.

use crate::wire::decode;
use bevy_throng::{
    nav::{Footing, GridPatch, GridSize},
    prelude::*,
};
use serde::{Deserialize, Serialize};

pub(crate) const SIDE: u16 = 64;
/// A terrain, a height, a headroom and an effort.
const BYTES_WITH_HEIGHT: usize = 8;

/// A square of one level, counted in pieces.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Piece {
    pub(crate) level: u16,
    row: u8,
    column: u8,
}

impl Piece {
    pub(crate) fn of(cell: Cell) -> Self {
        Self {
            level: cell.level,
            row: (cell.y / SIDE) as u8,
            column: (cell.x / SIDE) as u8,
        }
    }

    /// Those that an area of a map touches.
    pub(crate) fn covering(area: Area) -> impl Iterator<Item = Self> {
        let [first, last] = [area.min, area.max].map(Self::of);
        (first.row..=last.row).flat_map(move |row| {
            (first.column..=last.column).map(move |column| Self {
                row,
                column,
                ..first
            })
        })
    }

    pub(crate) fn all(size: GridSize) -> impl Iterator<Item = Self> {
        (0..size.levels()).flat_map(move |level| Self::covering(size.area(level)))
    }

    /// Whatever their levels.
    pub(crate) fn distance(self, other: Self) -> u16 {
        let across = self.column.abs_diff(other.column);
        across.max(self.row.abs_diff(other.row)).into()
    }

    pub(crate) fn area(self, size: GridSize) -> Option<Area> {
        let [x, y] = [self.column, self.row].map(|count| u16::from(count) * SIDE);
        let corners = [(x, y), (x + SIDE - 1, y + SIDE - 1)];
        let [min, max] = corners.map(|(x, y)| Cell::new(x, y).on_level(self.level));
        size.clip(Area::new(min, max))
    }

    pub(crate) fn pack(self, grid: &Grid) -> Box<[u8]> {
        if let Some(patch) = self.patch(grid) {
            return pack_with_heights(&patch);
        }
        let cells = self.area(grid.size()).into_iter().flat_map(Area::cells);
        let kinds = cells.filter_map(|cell| Some(grid.terrain(cell)?.index()));
        lz4_flex::compress(&Vec::from_iter(kinds)).into()
    }

    /// All its cells, if the grid has heights.
    pub(crate) fn patch(self, grid: &Grid) -> Option<GridPatch> {
        let (heights, area) = (grid.heights()?, self.area(grid.size())?);
        let whole = |cell| Some((cell, grid.terrain(cell)?, heights.footing(cell)));
        Some(GridPatch {
            cells: area.cells().filter_map(whole).collect(),
            ..GridPatch::default()
        })
    }

    /// Writes it into the grid, and says whether that has changed. `None` for bytes that no server sends.
    pub(crate) fn unpack(self, packed: &[u8], grid: &mut Grid) -> Option<bool> {
        if let Some(old) = self.patch(grid) {
            let new = unpack_with_heights(packed, old.clone())?;
            return (new == old || grid.patch(&new).is_ok()).then_some(new != old);
        }
        let Area { min, max } = self.area(grid.size())?;
        let width = usize::from(max.x - min.x) + 1;
        let count = width * (usize::from(max.y - min.y) + 1);
        let mut kinds = [0; SIDE as usize * SIDE as usize];
        (lz4_flex::decompress_into(packed, &mut kinds).ok()? == count).then_some(())?;
        let mut has_changed = false;
        for (row, y) in kinds[..count].chunks(width).zip(min.y..) {
            let mut first = Cell::new(min.x, y).on_level(self.level);
            for run in row.chunk_by(|one, next| one == next) {
                let (terrain, start) = (decode(&run[..1])?, grid.size().index_of(first)?);
                let mut last = first;
                last.x += run.len() as u16 - 1;
                if (grid.terrains()[start..][..run.len()].iter()).any(|&old| old != terrain) {
                    grid.fill(Area::new(first, last), terrain).ok()?;
                    has_changed = true;
                }
                first.x = last.x + 1;
            }
        }
        Some(has_changed)
    }
}

/// Each height counts from the one before, and like bytes lie together, so that hills shrink well.
fn pack_with_heights(GridPatch { cells, .. }: &GridPatch) -> Box<[u8]> {
    let (mut planes, mut before) = (vec![0; BYTES_WITH_HEIGHT * cells.len()], 0);
    for (index, (_, terrain, own)) in cells.iter().enumerate() {
        let above = own
            .height
            .wrapping_sub(std::mem::replace(&mut before, own.height));
        let ([a, b, c, d], [e, f]) = (
            (above << 1 ^ above >> 31).to_le_bytes(),
            own.headroom.to_le_bytes(),
        );
        for (plane, byte) in [terrain.index(), a, b, c, d, e, f, own.effort]
            .into_iter()
            .enumerate()
        {
            planes[plane * cells.len() + index] = byte;
        }
    }
    lz4_flex::compress(&planes).into()
}

/// Writes over the cells of a patch.
fn unpack_with_heights(packed: &[u8], mut patch: GridPatch) -> Option<GridPatch> {
    let count = patch.cells.len();
    let (mut planes, mut height) = (vec![0; BYTES_WITH_HEIGHT * count], 0_i32);
    (lz4_flex::decompress_into(packed, &mut planes).ok()? == planes.len()).then_some(())?;
    for (index, (_, terrain, footing)) in patch.cells.iter_mut().enumerate() {
        let [kind, a, b, c, d, e, f, effort] =
            std::array::from_fn(|plane| planes[plane * count + index]);
        let folded = u32::from_le_bytes([a, b, c, d]);
        height = height.wrapping_add((folded >> 1) as i32 ^ -((folded & 1) as i32));
        let headroom = u16::from_le_bytes([e, f]);
        (*terrain, *footing) = (
            decode(&[kind])?,
            Footing {
                height,
                headroom,
                effort,
            },
        );
    }
    Some(patch)
}
