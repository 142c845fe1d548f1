//! The lowest and highest cost in each block of 8 × 8 cells, so that a search can tell what lies
//! around it from a table that stays in cache.

use super::PASSAGE;
use crate::{Area, Cell, GridSize};
use std::ops::Range;

const SIDE: u16 = 8;
/// The side of a district, in blocks.
const DISTRICT: u16 = 4;

#[derive(Clone)]
pub(crate) struct Blocks {
    cells: GridSize,
    size: GridSize,
    /// Of the open cells. Zero where a passage starts, since that may lead to any cost.
    lowest: Vec<u8>,
    /// Zero where no cell is open.
    highest: Vec<u8>,
    districts: GridSize,
    /// The one cost of a district and the eight around it. Zero if they have more, or a passage.
    even_costs: Vec<u8>,
}

/// What the blocks that touch an area hold.
#[derive(Default)]
pub(crate) struct Census {
    pub(crate) open: u64,
    /// Those with a passage or more than one cost.
    pub(crate) mixed: u64,
}

impl Blocks {
    pub(crate) const CELLS: u64 = (SIDE * SIDE) as u64;

    /// How far [`even_cost`](Self::even_cost) looks, at least.
    pub(crate) const EVEN_RANGE: u16 = SIDE * DISTRICT;

    pub(super) fn new(cells: GridSize) -> Self {
        let size = cells.in_squares(SIDE);
        let districts = size.in_squares(DISTRICT);
        Self {
            districts,
            even_costs: vec![0; districts.cell_count()],
            cells,
            size,
            lowest: vec![u8::MAX; size.cell_count()],
            highest: vec![0; size.cell_count()],
        }
    }

    pub(super) fn memory(&self) -> usize {
        self.lowest.len() + self.highest.len() + self.even_costs.len()
    }

    pub(super) fn refresh(&mut self, area: Area, costs: &[u8], junctions: &[u8]) {
        const LANES: usize = SIDE as usize;
        let (blocks, mut has_changed) = (area.in_squares(SIDE), false);
        for block in blocks.cells() {
            // Costs less one, so that closed cells wrap round to the top.
            let (mut lowest, mut highest, mut marks) = ([u8::MAX; LANES], [0; LANES], 0);
            for row in self.cells.rows(self.cells.square(block, SIDE)) {
                let [costs, junctions] = [costs, junctions].map(|all| padded(&all[row.clone()]));
                lowest = std::array::from_fn(|x| lowest[x].min(costs[x].wrapping_sub(1)));
                highest = std::array::from_fn(|x| highest[x].max(costs[x]));
                marks |= u64::from_ne_bytes(junctions);
            }
            let index = self.size.index(block);
            let old = (self.lowest[index], self.highest[index]);
            self.highest[index] = highest.into_iter().fold(0, u8::max);
            self.lowest[index] = match marks & u64::from_ne_bytes([PASSAGE; LANES]) {
                0 => lowest.into_iter().fold(u8::MAX, u8::min).saturating_add(1),
                _ => 0,
            };
            has_changed |= old != (self.lowest[index], self.highest[index]);
        }
        if has_changed {
            let districts = self.districts.widen(blocks.in_squares(DISTRICT), 1);
            (districts.cells()).for_each(|district| self.refresh_district(district));
        }
    }

    fn refresh_district(&mut self, district: Cell) {
        let own = self.size.square(district, DISTRICT);
        let (mut lowest, mut highest) = (u8::MAX, 0);
        for row in self.size.rows(self.size.widen(own, DISTRICT)) {
            lowest = lowest.min(lowest_of(&self.lowest[row.clone()]));
            highest = self.highest[row].iter().copied().fold(highest, u8::max);
        }
        self.even_costs[self.districts.index(district)] = highest * u8::from(lowest == highest);
    }

    /// Zero, or the cost of all open cells near one on the grid, none of which has a passage.
    #[inline]
    pub(crate) fn even_cost(&self, cell: Cell) -> u8 {
        self.even_costs[self.districts.index(cell.in_squares(Self::EVEN_RANGE))]
    }

    /// True only if that holds, with this cost, for every cell of an area on the grid.
    #[inline]
    pub(crate) fn is_even(&self, area: Area, cost: u8, work: &mut u64) -> bool {
        let mut rows = self.districts.rows(area.in_squares(Self::EVEN_RANGE));
        rows.all(|row| {
            *work += 1 + row.len() as u64 / 16;
            self.even_costs[row].iter().all(|&even| even == cost)
        })
    }

    /// False only if no link or portal starts in an area, which is no larger than a block.
    #[inline]
    pub(crate) fn may_have_passage(&self, area: Area) -> bool {
        let Area { min, max } = area.in_squares(SIDE);
        let (first, last) = (self.size.index(min), self.size.index(max));
        let across = usize::from(max.x - min.x);
        let corners = [first, first + across, last - across, last];
        corners.iter().any(|&block| self.lowest[block] == 0)
    }

    /// The cost of every open cell in this cell's block, or else `otherwise`, which is then unread.
    #[inline]
    pub(crate) fn only_cost(&self, cell: Cell, otherwise: &u8) -> u8 {
        let index = self.size.index(cell.in_squares(SIDE));
        let (lowest, highest) = (&self.lowest[index], self.highest[index]);
        *std::hint::select_unpredictable(*lowest == highest, lowest, otherwise)
    }

    /// False only if no cell of an area costs less than `floor`, and none has a passage.
    #[inline]
    pub(crate) fn may_cost_less(&self, area: Area, floor: u8, work: &mut u64) -> bool {
        (self.rows(area, work)).any(|row| lowest_of(&self.lowest[row]) < floor)
    }

    pub(crate) fn census(&self, area: Area, work: &mut u64) -> Census {
        let mut census = Census::default();
        for row in self.rows(area, work) {
            let (mut open, mut mixed) = (0_u16, 0_u16);
            for (&lowest, &highest) in self.lowest[row.clone()].iter().zip(&self.highest[row]) {
                open += u16::from(highest > 0);
                mixed += u16::from(highest > lowest);
            }
            census.open += u64::from(open);
            census.mixed += u64::from(mixed);
        }
        census
    }

    /// Visits each block near an area in which a cell may cost less than `floor`, and says whether
    /// a passage starts in it.
    pub(crate) fn visit_below(
        &self,
        area: Area,
        floor: u8,
        work: &mut u64,
        mut visit: impl FnMut(Area, bool),
    ) {
        let first = area.min.in_squares(SIDE);
        for (y, row) in (first.y..).zip(self.rows(area, work)) {
            let row = &self.lowest[row];
            if lowest_of(row) < floor {
                for (x, &lowest) in (first.x..).zip(row).filter(|(_, lowest)| **lowest < floor) {
                    visit(self.cells.square(Cell { x, y, ..first }, SIDE), lowest == 0);
                }
            }
        }
    }

    /// The rows of blocks that touch an area. Their work is counted whether or not all are read.
    #[inline]
    fn rows(&self, area: Area, work: &mut u64) -> impl Iterator<Item = Range<usize>> + use<> {
        let Area { min, max } = area.in_squares(SIDE);
        *work += u64::from(max.y - min.y + 1) * (1 + u64::from(max.x - min.x) / 32);
        self.size.rows(Area { min, max })
    }
}

#[inline]
fn lowest_of(costs: &[u8]) -> u8 {
    costs.iter().copied().fold(u8::MAX, u8::min)
}

#[inline]
fn padded(row: &[u8]) -> [u8; SIDE as usize] {
    let short = || std::array::from_fn(|x| row.get(x).copied().unwrap_or(0));
    row.first_chunk().copied().unwrap_or_else(short)
}
