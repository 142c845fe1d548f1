//! A map as one faction knows it under fog: void where it has never looked, and elsewhere as it last saw it.

use crate::crowd::map::Ways;
use bevy_throng::{
    nav::{GridPatch, GridSize, Heights},
    prelude::*,
    sense::{FogView, Seen},
};

/// The cells in one answer of [`FogView::seen_run`].
const RUN: u16 = 64;

pub(super) struct Chart {
    pub(super) grid: Grid,
    pub(super) ways: Ways,
    /// As they are now.
    pub(super) true_ways: Ways,
    /// A bit for each cell that may differ from the zone's, in the order of [`runs`].
    doubts: Vec<u64>,
    /// Where the grid has changed, until the atlas takes them.
    pub(super) changes: Vec<Area>,
}

impl Chart {
    /// What has been explored and is out of sight is taken from a former chart, or else as it is now.
    pub(super) fn new(truth: &Grid, true_ways: Ways, fog: FogView, former: Option<Self>) -> Self {
        let space = |grid: &Grid| grid.heights().map(|heights| *heights.space());
        let former = former.filter(|former| space(&former.grid) == space(truth));
        let size = truth.size();
        let mut grid = Grid::from_terrain(size, Vec::new()).with_table(truth.table().clone());
        if let Some(space) = space(truth) {
            let _ = grid.set_heights(Heights::new(size, space));
        }
        let ways = former.as_ref().map_or(&true_ways, |former| &former.ways);
        let mut chart = Self {
            grid,
            ways: ways.touching(|cell| fog.seen(cell) != Seen::Never),
            true_ways,
            doubts: runs(size).map(|_| u64::MAX).collect(),
            changes: Vec::new(),
        };
        for first in runs(size) {
            for cell in cells_of(first, fog.seen_run(first, Seen::Before)) {
                let is_known = |known: &&Grid| {
                    (known.terrain(cell)).is_some_and(|terrain| terrain != Terrain::VOID)
                };
                let known = former.as_ref().map(|former| &former.grid).filter(is_known);
                copy(known.unwrap_or(truth), &mut chart.grid, cell);
            }
        }
        chart
    }

    /// For cells that have been edited.
    pub(super) fn doubt(&mut self, area: Area) {
        for cell in self
            .grid
            .size()
            .clip(area)
            .into_iter()
            .flat_map(Area::cells)
        {
            self.doubts[place(self.grid.size(), cell)] |= 1 << (cell.x % RUN);
        }
    }

    /// Learns all that is in sight.
    pub(super) fn look(&mut self, truth: &Grid, fog: FogView) {
        for (place, first) in runs(self.grid.size()).enumerate() {
            if self.doubts[place] != 0 {
                self.learn(truth, (place, first), fog.seen_run(first, Seen::Now));
            }
        }
        if self.ways != self.true_ways {
            let is_seen = |cell| fog.seen(cell) == Seen::Now;
            let (gone, come) = (
                self.ways.touching(is_seen),
                self.true_ways.touching(is_seen),
            );
            self.ways.change(&[gone, come]);
        }
    }

    /// Learns a cell, in sight or not.
    pub(super) fn uncover(&mut self, truth: &Grid, cell: Cell) {
        let (size, column) = (self.grid.size(), cell.x % RUN);
        if size.contains(cell) {
            let first = Cell::new(cell.x - column, cell.y).on_level(cell.level);
            self.learn(truth, (place(size, cell), first), 1 << column);
        }
    }

    #[inline]
    fn learn(&mut self, truth: &Grid, (place, first): (usize, Cell), bits: u64) {
        let doubted = self.doubts[place] & bits;
        self.doubts[place] ^= doubted;
        let changed = cells_of(first, doubted).filter(|&cell| copy(truth, &mut self.grid, cell));
        let areas = changed.map(|cell| Area::around(cell, 0));
        self.changes.extend(areas.reduce(Area::union));
    }
}

/// The first cell of each run, in the order in which the fog keeps them.
fn runs(size: GridSize) -> impl Iterator<Item = Cell> {
    (0..size.levels()).flat_map(move |level| {
        let columns = (0..size.width()).step_by(RUN.into());
        columns.flat_map(move |x| (0..size.height()).map(move |y| Cell::new(x, y).on_level(level)))
    })
}

/// Of a cell's run among [`runs`].
fn place(size: GridSize, cell: Cell) -> usize {
    let columns = usize::from(size.width().div_ceil(RUN));
    let column = usize::from(cell.level) * columns + usize::from(cell.x / RUN);
    column * usize::from(size.height()) + usize::from(cell.y)
}

fn cells_of(first: Cell, bits: u64) -> impl Iterator<Item = Cell> {
    let columns = bits.trailing_zeros() as u16..RUN - bits.leading_zeros() as u16;
    (columns.filter(move |column| bits >> column & 1 == 1))
        .map(move |column| Cell::new(first.x + column, first.y).on_level(first.level))
}

/// Says whether the cell has changed.
fn copy(from: &Grid, to: &mut Grid, cell: Cell) -> bool {
    let whole = |grid: &Grid| {
        let terrain = grid.terrain(cell)?;
        Some((terrain, grid.heights().map(|heights| heights.footing(cell))))
    };
    match whole(from).filter(|&new| Some(new) != whole(to)) {
        Some((terrain, Some(footing))) => {
            let patch = GridPatch {
                cells: vec![(cell, terrain, footing)],
                ..GridPatch::default()
            };
            to.patch(&patch).is_ok()
        }
        Some((terrain, None)) => to.set_terrain(cell, terrain).is_ok(),
        None => false,
    }
}
