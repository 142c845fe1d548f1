//! What is prepared for one movement class on one grid, and how an edit mends it.

mod jumps;
mod regions;
mod view;

pub(crate) use jumps::Jump;
pub use regions::Region;
pub use view::ClassView;

use crate::{Area, Cell, Cost, Direction, Directions, Grid, GridSize, MoveClass, grid::Passages};
use regions::Regions;

#[derive(Clone)]
pub(crate) struct Layer {
    pub(crate) size: GridSize,
    pub(crate) directions: Directions,
    pub(crate) costs: Vec<u8>,
    /// One bit per direction in which a step from the cell is legal, so no search checks an edge.
    pub(crate) moves: Vec<u8>,
    /// Cells where jumping is unsafe: a passage starts there, or a neighbour's cost differs.
    pub(crate) junctions: Vec<bool>,
    /// How far a search can run east, south, west and north without a decision.
    pub(crate) jumps: Vec<[Jump; 4]>,
    pub(crate) regions: Regions,
    cells_by_cost: Box<[u32; 256]>,
    pub(crate) lowest_cost: u8,
    pub(crate) has_one_cost: bool,
}

impl Layer {
    pub(crate) const BYTES_PER_CELL: usize = 11;

    #[cold]
    pub(crate) fn build(grid: &Grid, class: MoveClass) -> Self {
        let size = grid.size();
        let cost_of: [u8; 256] =
            std::array::from_fn(|kind| grid.table().cost(class, crate::Terrain(kind as u8)).0);
        let costs = grid.terrains().iter();
        let mut layer = Self {
            size,
            directions: grid.table().directions(class),
            costs: costs.map(|kind| cost_of[usize::from(kind.0)]).collect(),
            moves: vec![0; size.cell_count()],
            junctions: vec![false; size.cell_count()],
            jumps: vec![[Jump::BLOCKED; 4]; size.cell_count()],
            regions: Regions::default(),
            cells_by_cost: Box::new([0; 256]),
            lowest_cost: Cost::NORMAL.0,
            has_one_cost: true,
        };
        for &cost in &layer.costs {
            layer.cells_by_cost[usize::from(cost)] += 1;
        }
        layer.summarise_costs();
        size.cells().for_each(|cell| layer.survey(cell, false));
        for cell in grid.passages.starts() {
            layer.survey(cell, true);
        }
        layer.build_jumps();
        layer.regions = Regions::build(size, &layer.costs, grid.links());
        layer
    }

    pub(crate) fn set_cost(&mut self, cell: Cell, Cost(cost): Cost, passages: &Passages) {
        let old = std::mem::replace(&mut self.costs[self.size.index(cell)], cost);
        if old == cost {
            return;
        }
        self.cells_by_cost[usize::from(old)] -= 1;
        self.cells_by_cost[usize::from(cost)] += 1;
        self.summarise_costs();
        self.mend_around(cell, passages);
        if old == Cost::CLOSED.0 {
            self.regions.open(cell, passages);
        } else if cost == Cost::CLOSED.0 {
            self.regions.close(cell, passages);
        }
    }

    pub(crate) fn passages_changed(&mut self, a: Cell, b: Cell, passages: &Passages) {
        self.mend_around(a, passages);
        if a != b {
            self.mend_around(b, passages);
            self.regions.link_changed(a, b, passages);
        }
    }

    fn mend_around(&mut self, centre: Cell, passages: &Passages) {
        let Some(area) = self.size.clip(Area::around(centre, 1)) else {
            return;
        };
        for cell in area.cells() {
            self.survey(cell, passages.start_at(cell));
        }
        self.mend_jumps(area);
    }

    /// Works out the legal steps from a cell, and whether it is a junction.
    #[inline]
    fn survey(&mut self, cell: Cell, has_passage: bool) {
        let index = self.size.index(cell);
        let own = self.costs[index];
        let (mut open, mut differs) = (0_u8, has_passage);
        if own != 0 {
            for direction in Direction::ALL {
                if self.size.contains(cell.toward(direction, 1)) {
                    let cost = self.costs[index.wrapping_add_signed(self.size.stride(direction))];
                    open |= u8::from(cost != 0) << direction as u8;
                    differs |= (cost != 0) & (cost != own);
                }
            }
        }
        let diagonals = match self.directions {
            Directions::Four => 0,
            Directions::Eight => open & open.rotate_left(1) & open.rotate_right(1) & 0b1010_1010,
        };
        self.moves[index] = open & 0b0101_0101 | diagonals;
        self.junctions[index] = differs;
    }

    fn summarise_costs(&mut self) {
        let mut used = (1..=u8::MAX).filter(|&cost| self.cells_by_cost[usize::from(cost)] > 0);
        self.lowest_cost = used.next().unwrap_or(Cost::NORMAL.0);
        self.has_one_cost = used.next().is_none();
    }

    fn open_cells(&self) -> usize {
        self.costs.len() - self.cells_by_cost[0] as usize
    }
}
