//! From cells to points of zone space, and back.

use super::{Footing, Heights, in_cells, in_units};
use crate::{Area, Cell, ClassView};

/// The column under a point, which may be off the grid to the east or the south.
#[inline]
fn column_at(x: f32, z: f32) -> Option<Cell> {
    (x >= 0.0 && z >= 0.0).then(|| Cell::new(x as u16, z as u16))
}

impl Heights {
    /// The centre of a cell's surface, in zone space. Its height is 0 if the cell has none.
    #[inline]
    pub fn center(&self, cell: Cell) -> [f32; 3] {
        let footing = self.footing(cell);
        let height = in_cells(footing.height * i32::from(footing.is_surface()));
        [f32::from(cell.x) + 0.5, height, f32::from(cell.y) + 0.5]
    }

    /// The same in the world.
    pub fn world_point(&self, cell: Cell) -> [f64; 3] {
        self.space.to_world(self.center(cell))
    }

    /// The cell whose floor a point of zone space is on or above.
    pub fn cell_at(&self, [x, y, z]: [f32; 3]) -> Option<Cell> {
        let (height, slack) = (i64::from(in_units(y)), i64::from(self.space.rise / 2));
        let floors = self.column(column_at(x, z)?).filter(|(_, own)| {
            own.is_floor() && (i64::from(own.height) - slack..own.ceiling()).contains(&height)
        });
        Some(floors.max_by_key(|(_, own)| own.height)?.0)
    }

    /// The same for a point of the world.
    pub fn cell_at_world(&self, point: [f64; 3]) -> Option<Cell> {
        self.cell_at(self.space.to_zone(point))
    }

    /// The cell that lies where one of `former` lay in the world, or the nearest at the edge. It keeps its level
    /// if its floor has gone.
    pub fn cell_of(&self, former: &Self, cell: Cell) -> Cell {
        let [x, y, z] = self.space.to_zone(former.world_point(cell));
        let (width, height) = (self.size.width(), self.size.height());
        let column = Cell::new((x as u16).min(width - 1), (z as u16).min(height - 1));
        let floor = self.floor_at(column, in_units(y));
        match floor.filter(|_| former.footing(cell).is_surface()) {
            Some((cell, _)) => cell,
            None => column.on_level(cell.level.min(self.size.levels() - 1)),
        }
    }

    /// The height of the ground at a point of zone space, on the floor that is nearest to the point.
    /// It changes smoothly between the centres of cells.
    pub fn ground(&self, [x, y, z]: [f32; 3]) -> Option<f32> {
        let (own, footing) = self.nearest_floor(column_at(x, z)?, in_units(y))?;
        let offsets = [x - f32::from(own.x) - 0.5, z - f32::from(own.y) - 0.5];
        let [dx, dy] = offsets.map(|offset| if offset < 0.0 { -1 } else { 1 });
        let [across, down] = offsets.map(f32::abs);
        let beside = |dx, dy, height: i32| {
            let (cell, rise) = (own.offset(dx, dy)?, self.space.rise.into());
            let goes_on = |same: &Footing| same.is_floor() && same.height.abs_diff(height) <= rise;
            let same = Some(self.footing(cell)).filter(goes_on);
            Some(
                same.or_else(|| Some(self.floor_at(cell, height)?.1))?
                    .height,
            )
        };
        let (in_row, in_column) = (beside(dx, 0, footing.height), beside(0, dy, footing.height));
        let in_corner = in_row.or(in_column).and_then(|by| beside(dx, dy, by));
        let shares = [
            (Some(footing.height), (1.0 - across) * (1.0 - down)),
            (in_row, across * (1.0 - down)),
            (in_column, (1.0 - across) * down),
            (in_corner, across * down),
        ];
        let (mut sum, mut weight) = (0.0, 0.0);
        for (height, share) in shares {
            if let Some(height) = height {
                sum += in_cells(height.saturating_sub(footing.height)) * share;
                weight += share;
            }
        }
        Some(in_cells(footing.height) + sum / weight)
    }

    /// The first surface that a ray of zone space meets, and the point at which it does. It passes
    /// through the levels above `top_level`.
    pub fn hit(&self, from: [f32; 3], way: [f32; 3], top_level: u16) -> Option<(Cell, [f32; 3])> {
        let (from, way, range) = (from.map(f64::from), way.map(f64::from), self.range());
        let rise = f64::from(in_cells(self.space.rise.into()));
        let bounds = [
            (0.0, f64::from(self.size.width())),
            (
                f64::from(*range.start()) - rise,
                f64::from(*range.end()) + rise,
            ),
            (0.0, f64::from(self.size.height())),
        ];
        let (mut near, mut far) = (0.0_f64, f64::MAX);
        for (axis, (low, high)) in bounds.into_iter().enumerate() {
            let [a, b] = [low, high].map(|side| (side - from[axis]) / way[axis]);
            (near, far) = (near.max(a.min(b)), far.min(a.max(b)));
        }
        let point = |along: f64| [0, 1, 2].map(|axis| from[axis] + way[axis] * along);
        // A quarter of a cell, across the grid.
        let stride = 0.25 / way[0].abs().max(way[2].abs());
        let strides = 4 * (u32::from(self.size.width()) + u32::from(self.size.height()));
        let starts = std::iter::successors(Some(near), |start| Some(start + stride));
        let mut starts = starts.take(strides as usize).take_while(|&at| at < far);
        starts.find_map(|start| {
            let ([x, first, z], [_, last, _]) = (point(start), point((start + stride).min(far)));
            // A ray that comes in from the side may be a little under the centre of a slope.
            let crossed = first.min(last)..=first.max(last) + rise;
            let met = self.column(column_at(x as f32, z as f32)?);
            let met = met.filter(|(cell, own)| {
                let height = in_cells(own.height).into();
                cell.level <= top_level && own.is_surface() && crossed.contains(&height)
            });
            let (cell, own) = met.max_by_key(|(_, own)| own.height)?;
            Some((cell, [x as f32, in_cells(own.height), z as f32]))
        })
    }
}

impl ClassView<'_> {
    /// On a grid with heights, the open cell that a point of zone space is on or above, or else the
    /// nearest within so many columns and rows.
    pub fn cell_near(self, point: [f32; 3], range: u16) -> Option<Cell> {
        self.cell_near_from(point, range, None)
    }

    /// The same for one who comes from a cell. Of cells that are about as near, it takes one that can be reached from
    /// there, and so stays on its side of a wall.
    pub fn cell_near_from(self, point: [f32; 3], range: u16, from: Option<Cell>) -> Option<Cell> {
        /// In cells squared.
        const CUT_OFF: f32 = 2.0;
        let heights = self.grid.heights()?;
        let under = heights.cell_at(point).filter(|&cell| self.is_open(cell));
        under.or_else(|| {
            let [x, y, z] = point;
            let around = Area::around(Cell::new(x as u16, z as u16), range);
            let columns = self.layer.size.clip(around)?.cells();
            let cells = columns.flat_map(|column| heights.column(column));
            let distances = cells.filter_map(|(cell, _)| {
                let [cx, cy, cz] = heights.center(cell);
                let (across, above) = ((cx - x).abs().max((cz - z).abs()), y - cy);
                // The point may be anywhere in a body that stands there.
                let body = in_cells(heights.space.agent_height.into()) / 2.0;
                let up = above - above.clamp(0.0, body);
                let apart = (cx - x) * (cx - x) + (cz - z) * (cz - z) + up * up;
                let is_near = across <= f32::from(range) + 0.5 && apart.is_finite();
                let is_cut_off = || from.is_some_and(|from| !self.connected(from, cell));
                (is_near && self.is_open(cell))
                    .then(|| (apart + CUT_OFF * f32::from(is_cut_off()), cell))
            });
            Some(distances.min_by(|a, b| a.0.total_cmp(&b.0))?.1)
        })
    }
}
