//! The public, read-only face of a layer.

use super::{Layer, Region};
use crate::{Area, Cell, Cost, Direction, Grid};

/// A grid as one movement class sees it. See [`Grid::view`].
#[derive(Clone, Copy)]
pub struct ClassView<'a> {
    pub(crate) grid: &'a Grid,
    pub(crate) layer: &'a Layer,
}

impl<'a> ClassView<'a> {
    /// The grid behind the view.
    #[inline]
    pub fn grid(self) -> &'a Grid {
        self.grid
    }

    /// The class that sees it.
    #[inline]
    pub fn class(self) -> crate::MoveClass {
        self.layer.class
    }

    /// What a step into the cell costs; closed if it is off the grid.
    #[inline]
    pub fn cost(self, cell: Cell) -> Cost {
        let index = self.layer.size.index_of(cell);
        index.map_or(Cost::CLOSED, |index| Cost(self.layer.costs[index]))
    }

    /// [`cost`](Self::cost) for a cell that is known to be open. It reads no memory of the cell's
    /// own where all around it costs the same.
    #[inline]
    pub fn open_cost(self, cell: Cell) -> Cost {
        let layer = self.layer;
        self.uniform_cost().unwrap_or_else(|| {
            let cost = |index| Cost(layer.blocks.only_cost(cell, &layer.costs[index]));
            layer.size.index_of(cell).map_or(Cost::CLOSED, cost)
        })
    }

    /// The time that a step into an open cell takes, which is its cost without any [`Toll`].
    ///
    /// [`Toll`]: crate::Toll
    #[inline]
    pub fn step_time(self, cell: Cell) -> Cost {
        match self.layer.has_tolls {
            true => self.grid.ground_cost(self.layer.class, cell),
            false => self.open_cost(cell),
        }
    }

    /// What the cost of a cell is read from, for a caller to prefetch.
    #[inline]
    pub fn cost_byte(self, cell: Cell) -> Option<&'a u8> {
        self.layer.costs.get(self.layer.size.index(cell))
    }

    /// The cost of every open cell, if they all have the same.
    #[inline]
    pub fn uniform_cost(self) -> Option<Cost> {
        let layer = self.layer;
        layer.has_one_cost.then_some(Cost(layer.lowest_cost))
    }

    /// Whether the class can stand on the cell.
    #[inline]
    pub fn is_open(self, cell: Cell) -> bool {
        self.cost(cell) != Cost::CLOSED
    }

    /// Whether one step is legal: both cells are open and no corner is cut.
    #[inline]
    pub fn can_step(self, from: Cell, direction: Direction) -> bool {
        let index = self.layer.size.index_of(from);
        index.is_some_and(|index| self.layer.moves[index] & direction.bit() != 0)
    }

    /// The region of an open cell.
    #[inline]
    pub fn region(self, cell: Cell) -> Option<Region> {
        let is_on_grid = self.layer.size.contains(cell);
        is_on_grid.then(|| self.layer.regions.at(cell))?
    }

    /// Whether a cell is in this region.
    #[inline]
    pub fn is_in(self, cell: Cell, region: Region) -> bool {
        self.layer.size.contains(cell) && self.layer.regions.contains(region, cell)
    }

    /// What the regions of the cells near one are read from, for a caller to prefetch.
    #[inline]
    pub fn region_words(self, cell: Cell) -> Option<[&'a u64; 3]> {
        let is_on_grid = self.layer.size.contains(cell);
        is_on_grid.then(|| self.layer.regions.words_near(cell))
    }

    /// A byte of each row that a short route between two cells reads, for a caller to prefetch.
    #[inline]
    pub fn bytes_on_the_way(self, from: Cell, to: Cell) -> impl Iterator<Item = &'a u8> {
        const ROWS: usize = 11;
        let (size, first) = (self.layer.size, self.layer.size.index(from));
        let rise = (isize::from(to.y as i16) - isize::from(from.y as i16)).clamp(-10, 10);
        // Always as many, since the end of a loop whose length varies cannot be predicted.
        let offsets = (0..ROWS as isize).map(move |row| row.min(rise.abs()) * rise.signum());
        let indices =
            offsets.map(move |rows| first.wrapping_add_signed(rows * size.width() as isize));
        let layer = self.layer;
        // Where costs keep changing, a search also reads them some way beyond both ends.
        const COST_ROWS: usize = 18;
        let width = usize::from(size.width());
        let (x, y) = (from.x.midpoint(to.x), from.y.midpoint(to.y));
        let middle = size.index(Cell { x, y, ..from });
        let top = middle.wrapping_sub(COST_ROWS / 2 * width);
        let rows = 0..COST_ROWS * usize::from(layer.is_varied);
        let costs = rows.filter_map(move |row| layer.costs.get(top.wrapping_add(row * width)));
        indices
            .filter_map(|index| layer.moves.get(index))
            .chain(costs)
    }

    /// Whether there is a way from one cell to the other on this grid. Takes no search.
    #[inline]
    pub fn connected(self, a: Cell, b: Cell) -> bool {
        self.region(a).is_some_and(|region| self.is_in(b, region))
    }

    /// The two straight legs of a shortest way between two cells on open ground.
    #[inline]
    pub fn legs(self, from: Cell, to: Cell) -> [(Direction, u16); 2] {
        crate::search::legs(self.layer.directions, from, to)
    }

    /// The open cell that is nearest to `goal`, on its level or else on the nearest that has one; of
    /// one region, or of any.
    pub fn closest(self, goal: Cell, region: Option<Region>) -> Option<Cell> {
        let mut levels: Vec<_> = (0..self.layer.size.levels()).collect();
        levels.sort_by_key(|level| level.abs_diff(goal.level));
        levels.into_iter().find_map(|level| {
            let accept = |found| region.is_none_or(|region| region == found);
            Some(
                self.layer
                    .regions
                    .nearest(self.layer.size.area(level), goal, &mut 0, accept)?
                    .1,
            )
        })
    }

    /// One of a region's cells in an area, other than `except`, at a cost that follows the chunks of
    /// the area and not its cells. `choose` gets their number, and gives one under it.
    pub fn choose_cell(
        self,
        region: Region,
        (area, except): (Area, Cell),
        choose: impl FnOnce(u32) -> u32,
    ) -> Option<Cell> {
        let rows = self
            .layer
            .regions
            .rows_of(region, self.layer.size.clip(area)?);
        let rows = rows.map(|(first, bits)| {
            let own = Cell {
                x: first.x,
                ..except
            } == first
                && except.x.wrapping_sub(first.x) < 64;
            (first, bits & !(u64::from(own) << (except.x % 64)))
        });
        let rows: Vec<_> = rows.collect();
        let mut left = choose(rows.iter().map(|(_, bits)| bits.count_ones()).sum());
        let mut rows = rows.into_iter();
        let (first, bits) = rows.find(|(_, bits)| {
            left.checked_sub(bits.count_ones())
                .map(|rest| left = rest)
                .is_none()
        })?;
        let column = (0..64)
            .filter(|column| bits >> column & 1 == 1)
            .nth(left as usize)?;
        Some(Cell {
            x: first.x + column,
            ..first
        })
    }

    /// How many regions there are.
    pub fn region_count(self) -> usize {
        self.layer.regions.count()
    }

    /// How many cells the class can stand on.
    pub fn open_cells(self) -> usize {
        self.layer.open_cells()
    }
}
