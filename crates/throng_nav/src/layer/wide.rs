//! The costs of a class that is wider than a cell.

use super::Layer;
use crate::{Area, Cell, Cost, Grid, GridSize};

/// Turns the costs of cells into those of the squares whose top left cells they are.
pub(super) fn widen(costs: &mut [u8], size: GridSize, side: u8) {
    // Less one, a closed cell is the dearest of all.
    let dearer = |a: u8, b: u8| a.wrapping_sub(1).max(b.wrapping_sub(1)).wrapping_add(1);
    let width = usize::from(size.width());
    for level in costs.chunks_mut(width * usize::from(size.height())) {
        for _ in 1..side {
            for row in level.chunks_mut(width) {
                (1..width).for_each(|x| row[x - 1] = dearer(row[x - 1], row[x]));
                row[width - 1] = 0;
            }
            let last_row = level.len() - width;
            (0..last_row).for_each(|at| level[at] = dearer(level[at], level[at + width]));
            level[last_row..].fill(0);
        }
    }
}

impl Layer {
    /// Follows the grid, in which an area has just been filled with one terrain.
    pub(crate) fn refill_wide(&mut self, area: Area, grid: &Grid) {
        let (class, cost) = (self.class, grid.cost(self.class.with_side(1), area.min));
        let touched = class.cells_touching(area);
        if cost == Cost::CLOSED {
            return self.fill(touched, cost, &grid.passages);
        }
        let inset = 1 - i32::from(class.side());
        let inner = area
            .max
            .offset(inset, inset)
            .filter(|&max| area.contains(max));
        let inner = inner.map(|max| Area { max, ..area });
        inner.inspect(|&inner| self.fill(inner, cost, &grid.passages));
        let rim = touched
            .cells()
            .filter(|&cell| inner.is_none_or(|inner| !inner.contains(cell)));
        self.refill(rim, grid);
    }

    /// Follows the grid in these cells, a run of equal ones at a time.
    pub(crate) fn refill(&mut self, mut cells: impl Iterator<Item = Cell>, grid: &Grid) {
        let (class, mut next) = (self.class, cells.next());
        while let Some(min) = next {
            let (cost, mut max) = (grid.cost(class, min), min);
            let goes_on = |cell: Cell, max: Cell| cell.y == max.y && cell.x == max.x + 1;
            next = cells.find(|&cell| {
                let is_same = goes_on(cell, max) && grid.cost(class, cell) == cost;
                max = if is_same { cell } else { max };
                !is_same
            });
            self.fill(Area { min, max }, cost, &grid.passages);
        }
    }
}
