//! Line of sight.

use crate::{Cell, Grid};

impl Grid {
    /// Whether the line between the centres of two cells on one level is clear.
    ///
    /// The two end cells never block. A line exactly through a corner is blocked only if both
    /// cells beside it block. The answer is the same from either end.
    ///
    /// On a grid with heights the line runs from eye to eye, between any levels, and hills, floors and
    /// ceilings block it too.
    pub fn line_of_sight(&self, from: Cell, to: Cell) -> bool {
        if let Some(heights) = self.heights() {
            return heights.line_of_sight(self, from, to);
        }
        if from.level != to.level || !self.size().contains(from) || !self.size().contains(to) {
            return false;
        }
        let blocks = |x: i32, y: i32| {
            let terrain = from.offset(x, y).and_then(|cell| self.terrain(cell));
            terrain.is_none_or(|terrain| self.table().blocks_sight(terrain))
        };
        let dx = i32::from(to.x) - i32::from(from.x);
        let dy = i32::from(to.y) - i32::from(from.y);
        let (mut x, mut y) = (0_i32, 0_i32);
        while (x, y) != (dx, dy) {
            if (x, y) != (0, 0) && blocks(x, y) {
                return false;
            }
            // Which cell border the line crosses next: a column's, a row's, or both at once.
            let order = (1 + 2 * x.abs()) * dy.abs() - (1 + 2 * y.abs()) * dx.abs();
            if order == 0 && blocks(x + dx.signum(), y) && blocks(x, y + dy.signum()) {
                return false;
            }
            x += if order <= 0 { dx.signum() } else { 0 };
            y += if order >= 0 { dy.signum() } else { 0 };
        }
        true
    }
}
