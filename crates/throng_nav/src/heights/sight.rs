//! Line of sight over hills and between floors.

use super::Heights;
use crate::{Cell, Grid};

impl Heights {
    /// Whether the line between the eyes of two who stand on these cells stays in the air.
    pub(crate) fn line_of_sight(&self, grid: &Grid, from: Cell, to: Cell) -> bool {
        let eye = |cell| {
            let own = Some(self.footing(cell)).filter(|own| own.is_surface())?;
            let above = (u32::from(self.space.agent_height) * 9 / 10).min(own.headroom.into());
            Some(i128::from(own.height) + i128::from(above))
        };
        let (Some(first), Some(last)) = (eye(from), eye(to)) else {
            return from == to && self.size.contains(from);
        };
        let dx = i32::from(to.x) - i32::from(from.x);
        let dy = i32::from(to.y) - i32::from(from.y);
        // The line is cut into so many parts that it crosses every border after a whole number.
        let [columns, rows] = [dx, dy].map(|apart| i128::from(apart.abs().max(1)));
        let parts = 2 * columns * rows;
        let is_clear = |x: i32, y: i32, stretch: [i128; 2]| {
            let [a, b] = stretch.map(|part| first * parts + (last - first) * part);
            let is_end = (x, y) == (0, 0) || (x, y) == (dx, dy);
            let mut column = from.offset(x, y).into_iter().flat_map(|at| self.column(at));
            column.any(|(cell, own)| {
                let is_opaque = |kind| own.is_floor() && grid.table().blocks_sight(kind);
                own.headroom > 0
                    && i128::from(own.height) * parts <= a.min(b)
                    && a.max(b) <= i128::from(own.ceiling()) * parts
                    && (is_end || !grid.terrain(cell).is_some_and(is_opaque))
            })
        };
        let (mut x, mut y, mut entered) = (0_i32, 0_i32, 0);
        while (x, y) != (dx, dy) {
            let border = |at: i32, end: i32, others: i128| match at == end {
                true => parts,
                false => i128::from(1 + 2 * at.abs()) * others,
            };
            let (by_column, by_row) = (border(x, dx, rows), border(y, dy, columns));
            let left = by_column.min(by_row);
            let is_shut = by_column == by_row
                && !is_clear(x + dx.signum(), y, [left; 2])
                && !is_clear(x, y + dy.signum(), [left; 2]);
            if is_shut || !is_clear(x, y, [entered, left]) {
                return false;
            }
            x += dx.signum() * i32::from(by_column == left);
            y += dy.signum() * i32::from(by_row == left);
            entered = left;
        }
        is_clear(x, y, [entered, parts])
    }
}
