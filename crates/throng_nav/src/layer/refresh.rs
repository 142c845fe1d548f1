//! Following a grid with heights, on which no two cells need cost the same.

use super::Layer;
use crate::{Area, Cell, Grid};

impl Layer {
    /// Reads again all that depends on an area of the grid.
    pub(crate) fn refresh(&mut self, area: Area, grid: &Grid) {
        if self.class.side() == 1 {
            return self.read_again(area, grid);
        }
        // A wide body may stand on several levels at once.
        let Area { min, max } = self.class.cells_touching(area);
        for level in 0..self.size.levels() {
            self.read_again(Area::new(min.on_level(level), max), grid);
        }
    }

    fn read_again(&mut self, area: Area, grid: &Grid) {
        let (mut changed, mut opened, mut closed) = (None, Vec::new(), Vec::new());
        for cell in area.cells() {
            let cost = grid.cost(self.class, cell).0;
            let old = std::mem::replace(&mut self.costs[self.size.index(cell)], cost);
            if old != cost {
                self.cells_by_cost[usize::from(old)] -= 1;
                self.cells_by_cost[usize::from(cost)] += 1;
                let own = Area::around(cell, 0);
                changed = Some(changed.map_or(own, |all: Area| all.union(own)));
                match (old, cost) {
                    (0, _) => add_to_runs(&mut opened, cell),
                    (_, 0) => add_to_runs(&mut closed, cell),
                    _ => {}
                }
            }
        }
        self.regions.touch(area);
        if let Some(changed) = changed {
            self.summarise_costs();
            self.mend_around(changed);
        }
        // Opening first spares cutting a region in two that is then joined again.
        for (runs, is_open) in [(opened, true), (closed, false)] {
            for area in stacked(runs) {
                self.regions.fill(area, is_open, &grid.passages);
            }
        }
    }
}

fn add_to_runs(runs: &mut Vec<Area>, cell: Cell) {
    match runs.last_mut() {
        Some(run) if (run.max.x + 1, run.max.y) == (cell.x, cell.y) => run.max = cell,
        _ => runs.push(Area::around(cell, 0)),
    }
}

/// Joins each run with the same run in the rows below.
fn stacked(mut runs: Vec<Area>) -> Vec<Area> {
    runs.sort_unstable_by_key(|run| (run.min.x, run.max.x, run.min.y));
    runs.dedup_by(|below, above| {
        let next = (above.min.x, above.max.x, above.max.y + 1);
        let goes_on = (below.min.x, below.max.x, below.min.y) == next;
        above.max.y += u16::from(goes_on);
        goes_on
    });
    runs
}
