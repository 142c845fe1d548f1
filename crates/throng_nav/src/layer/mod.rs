//! What is prepared for one movement class on one grid, and how an edit mends it.

mod blocks;
mod jumps;
mod refresh;
mod regions;
mod survey;
mod view;
mod wide;

pub(crate) use blocks::Blocks;
pub use regions::Region;
pub use view::ClassView;

use crate::{Area, Cell, Cost, Directions, Grid, GridSize, MoveClass, passages::Passages};
use jumps::Jumps;
use regions::Regions;
use smallvec::SmallVec;

/// A bit of [`Layer::junctions`]: an open neighbour's cost differs.
pub(crate) const COST_CHANGES: u8 = 1;
/// A bit of [`Layer::junctions`]: a link or portal starts here.
pub(crate) const PASSAGE: u8 = 2;

#[derive(Clone)]
pub(crate) struct Layer {
    pub(crate) size: GridSize,
    pub(crate) class: MoveClass,
    pub(crate) directions: Directions,
    pub(crate) costs: Vec<u8>,
    /// One bit per direction in which a step from the cell is legal, so no search checks an edge.
    pub(crate) moves: Vec<u8>,
    /// Why jumping over the cell is unsafe, or zero.
    pub(crate) junctions: Vec<u8>,
    pub(crate) jumps: Jumps,
    pub(crate) blocks: Blocks,
    pub(crate) regions: Regions,
    cells_by_cost: Box<[u32; 256]>,
    pub(crate) lowest_cost: u8,
    /// The cost of more open cells than any other.
    pub(crate) usual_cost: u8,
    pub(crate) has_one_cost: bool,
    /// Whether more than one open cell in 64 has another cost than the usual one.
    pub(crate) is_varied: bool,
    pub(crate) has_tolls: bool,
    /// Whether a change of level adds to the length of a way, as it does on a grid without heights.
    pub(crate) counts_levels: bool,
}

impl Layer {
    #[cold]
    pub(crate) fn build(grid: &Grid, class: MoveClass) -> Self {
        let size = grid.size();
        let cost_of: [u8; 256] =
            std::array::from_fn(|kind| grid.table().cost(class, crate::Terrain(kind as u8)).0);
        // Closed rows, such as most of an upper floor, are never written and so take no memory.
        let (width, mut costs) = (usize::from(size.width()), vec![0; size.cell_count()]);
        let cost = |kind: &crate::Terrain| cost_of[usize::from(kind.0)];
        for (row, kinds) in costs.chunks_mut(width).zip(grid.terrains().chunks(width)) {
            if kinds.iter().any(|kind| cost(kind) != 0) {
                row.iter_mut()
                    .zip(kinds)
                    .for_each(|(own, kind)| *own = cost(kind));
            }
        }
        if let Some(heights) = grid.heights() {
            for (index, cost) in costs.iter_mut().enumerate().filter(|(_, cost)| **cost != 0) {
                *cost = heights.at(index).charge(Cost(*cost)).0;
            }
        }
        grid.tolls.charge(class, &mut costs);
        wide::widen(&mut costs, size, class.side());
        if grid.heights().is_some() && class.side() > 1 {
            // There a body may stand on two levels.
            let ends = grid.passages.link_ends().map(|end| Area::around(end, 0));
            for cell in ends.flat_map(|end| class.cells_touching(end).cells()) {
                costs[size.index(cell)] = grid.cost(class, cell).0;
            }
        }
        let mut layer = Self {
            size,
            class,
            directions: grid.table().directions(class),
            moves: vec![0; size.cell_count()],
            junctions: vec![0; size.cell_count()],
            jumps: Jumps::default(),
            blocks: Blocks::new(size),
            regions: Regions::build(size, &costs, &grid.passages),
            cells_by_cost: tally(&costs),
            costs,
            lowest_cost: 0,
            usual_cost: 0,
            has_one_cost: true,
            is_varied: false,
            has_tolls: grid.tolls.has_any(class),
            counts_levels: grid.heights().is_none(),
        };
        layer.summarise_costs();
        for cell in grid.passages.starts() {
            layer.junctions[size.index(cell)] = PASSAGE;
        }
        for area in (0..size.levels()).map(|level| size.area(level)) {
            for (y, cells) in (0..).zip(size.rows(area)) {
                if layer.costs[cells].iter().any(|&cost| cost != 0) {
                    layer.survey(Area::new(Cell { y, ..area.min }, Cell { y, ..area.max }));
                }
            }
            layer.blocks.refresh(area, &layer.costs, &layer.junctions);
        }
        layer.build_jumps();
        layer
    }

    /// Every buffer but the regions' lists of runs, which take time to add up and are small.
    pub(crate) fn memory(&self) -> usize {
        3 * self.costs.len() + self.jumps.memory() + self.blocks.memory() + self.regions.memory()
    }

    /// Whether a link or portal starts on a cell that is on the grid.
    #[inline]
    pub(crate) fn has_passage(&self, cell: Cell) -> bool {
        self.junctions[self.size.index(cell)] & PASSAGE != 0
    }

    /// The cells of a small area on the grid on which a link or portal starts.
    pub(crate) fn passages_in(&self, area: Area) -> SmallVec<[Cell; 4]> {
        let mut found = SmallVec::new();
        for (y, row) in (area.min.y..).zip(self.size.rows(area)) {
            let columns = (area.min.x..).zip(&self.junctions[row]);
            let starts = columns.filter(|(_, junction)| *junction & PASSAGE != 0);
            starts.for_each(|(x, _)| found.push(Cell { x, y, ..area.min }));
        }
        found
    }

    /// Gives one cost to an area that is on the grid.
    pub(crate) fn fill(&mut self, area: Area, Cost(cost): Cost, passages: &Passages) {
        let (mut changes, mut opens_or_closes) = (false, false);
        for index in self.size.rows(area).flatten() {
            let old = std::mem::replace(&mut self.costs[index], cost);
            changes |= old != cost;
            opens_or_closes |= (old == 0) != (cost == 0);
            self.cells_by_cost[usize::from(old)] -= 1;
            self.cells_by_cost[usize::from(cost)] += 1;
        }
        self.regions.touch(area);
        if changes {
            self.summarise_costs();
            self.mend_around(area);
        }
        if opens_or_closes {
            self.regions.fill(area, cost != 0, passages);
        }
    }

    pub(crate) fn passages_changed(&mut self, a: Cell, b: Cell, passages: &Passages) {
        for cell in [a, b] {
            let junction = &mut self.junctions[self.size.index(cell)];
            *junction = *junction & !PASSAGE | (PASSAGE * u8::from(passages.start_at(cell)));
            self.mend_around(Area::around(cell, 0));
        }
        if a != b {
            self.regions.link_changed(a, b, passages);
        }
    }

    fn mend_around(&mut self, changed: Area) {
        let area = self.size.widen(changed, 1);
        self.survey(area);
        self.mend_jumps(area);
        self.blocks.refresh(changed, &self.costs, &self.junctions);
    }

    fn summarise_costs(&mut self) {
        let cells = |cost: u8| self.cells_by_cost[usize::from(cost)] as usize;
        let mut used = (1..=u8::MAX).filter(|&cost| cells(cost) > 0);
        let lowest = used.next().unwrap_or(Cost::NORMAL.0);
        let (mut highest, mut usual) = (lowest, lowest);
        used.for_each(|cost| {
            highest = cost;
            if cells(cost) > cells(usual) {
                usual = cost;
            }
        });
        self.is_varied = (self.open_cells() - cells(usual)) * 64 > self.open_cells();
        (self.lowest_cost, self.usual_cost) = (lowest, usual);
        self.has_one_cost = lowest == highest;
    }

    fn open_cells(&self) -> usize {
        self.costs.len() - self.cells_by_cost[0] as usize
    }
}

/// A bit for each of up to 64 bytes that has any bit of `mask`.
#[inline]
fn bits(bytes: &[u8], mask: u8) -> u64 {
    let mut flags = [0; 64];
    for (flag, &byte) in flags.iter_mut().zip(bytes) {
        *flag = u8::from(byte & mask != 0);
    }
    // The product gathers the lowest bit of each of eight bytes in its top byte.
    let gather = |&bytes| u64::from_le_bytes(bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    let bytes = flags.as_chunks().0.iter().map(gather);
    bytes.rfold(0, |bits, byte| bits << 8 | byte)
}

fn tally(costs: &[u8]) -> Box<[u32; 256]> {
    let mut cells = Box::new([0; 256]);
    // Counting one by one would wait for the same counter, cell after cell.
    for stretch in costs.chunk_by(u8::eq) {
        cells[usize::from(stretch[0])] += stretch.len() as u32;
    }
    cells
}
