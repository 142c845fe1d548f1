//! Ways that weigh more than the map: traffic, danger and bodies.
//!
//! Such costs differ by direction and from tick to tick, so nothing can be prepared or jumped over.
//! The search goes cell by cell within a window of one level, and leans towards its goal.

use crate::{Area, Cell, ClassView, Direction, Directions, Route, RouteStep};

/// What a straight step on normal ground costs a [`Steerer`].
pub const STEER_STEP: u32 = 70;

/// Totals that differ in fewer bits than this count as equal.
const BUCKET_SHIFT: u32 = 4;
/// A dearer way counts as none.
const MOST_COST: u32 = 1 << 24;
/// Keeps a lane straight where it makes no other difference.
const TURN: u32 = 3;

// A cell's mark is its cost, whether it is expanded, and the step into it.
const UNREACHED: u32 = u32::MAX;
const COST_SHIFT: u32 = 4;
const EXPANDED: u32 = 8;
const END_OF_BUCKET: u32 = u32::MAX;

/// What a [`Steerer`] is to do.
#[derive(Clone, Copy, Debug)]
pub struct SteerQuery<'a> {
    /// Where the way may begin, all on one level.
    pub starts: &'a [Cell],
    /// Where the search leans.
    pub toward: Cell,
    /// How hard: the way that is left counts as so many sixteenths of its cost on open ground. Over 16,
    /// the search is quicker and may miss the cheapest way.
    pub lean: u8,
    /// How far it may stray from the box round those.
    pub margin: u16,
    /// How many cells it may expand.
    pub most_cells: u32,
}

/// A way that a [`Steerer`] has found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Steered {
    /// Its steps.
    pub route: Route,
    /// Where it ends.
    pub end: Cell,
}

/// Why a [`Steerer`] has found no way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SteerError {
    /// There is none within the margin.
    #[error("no way within the margin leads to the goal")]
    ShutIn,
    /// It has expanded as many cells as it may.
    #[error("the search has run out of work")]
    OutOfWork,
}

/// Finds cheap ways under costs of the caller's. They need not be the cheapest. Keep one per thread.
#[derive(Default)]
pub struct Steerer {
    window: Option<Area>,
    /// For the window, row by row.
    marks: Vec<u32>,
    /// Each cell that was opened, as a column and a row of the window, with the next of its bucket.
    entries: Vec<([u16; 2], u32)>,
    /// The newest entry of each total.
    buckets: Vec<u32>,
    expanded: u32,
}

impl ClassView<'_> {
    /// What a step into an open cell costs, in the units of [`STEER_STEP`].
    #[inline]
    pub fn steer_cost(self, direction: Direction, to: Cell) -> u32 {
        length(direction) * u32::from(self.open_cost(to).0)
    }
}

#[inline]
fn length(direction: Direction) -> u32 {
    [7, 10][usize::from(direction.is_diagonal())]
}

impl Steerer {
    /// How many cells the last search has expanded.
    pub fn expanded(&self) -> u32 {
        self.expanded
    }

    /// Whether the last search has found some way to a cell.
    pub fn has_reached(&self, cell: Cell) -> bool {
        let window = self.window.filter(|window| window.contains(cell));
        window.is_some_and(|window| self.marks[slot(window, within(window, cell))] != UNREACHED)
    }

    /// Searches until `is_goal` accepts a cell. `surcharge` gets the cell from which a step is taken
    /// and its direction, and gives what it costs beyond the map's own, or `None` to forbid it.
    pub fn find(
        &mut self,
        view: ClassView,
        query: SteerQuery,
        is_goal: impl Fn(Cell) -> bool,
        surcharge: impl Fn(Cell, Direction) -> Option<u32>,
    ) -> Result<Steered, SteerError> {
        let (layer, size) = (view.layer, view.layer.size);
        let window = self.restart(view, query).ok_or(SteerError::ShutIn)?;
        let (last, toward) = (within(window, window.max), query.toward);
        let rate = u32::from(layer.usual_cost) * u32::from(query.lean);
        let diagonal_extra = if layer.directions == Directions::Four {
            7
        } else {
            3
        };
        let estimate = |Cell { x, y, .. }| {
            let [dx, dy] = [x.abs_diff(toward.x), y.abs_diff(toward.y)].map(u32::from);
            (7 * dx.max(dy) + diagonal_extra * dx.min(dy))
                .saturating_mul(rate)
                .min(16 * MOST_COST)
                / 16
        };
        let mut lowest = usize::MAX;
        for &start in query.starts.iter().filter(|&&start| window.contains(start)) {
            lowest = lowest.min(self.open(window, start, 0, estimate(start)));
        }
        while self.expanded < query.most_cells {
            let place @ [x, y] = self.pop(&mut lowest).ok_or(SteerError::ShutIn)?;
            let mark = self.marks[slot(window, place)];
            if mark & EXPANDED != 0 {
                continue;
            }
            self.marks[slot(window, place)] |= EXPANDED;
            let cell = Cell::new(window.min.x + x, window.min.y + y).on_level(window.min.level);
            if is_goal(cell) {
                return Ok(self.trace(window, cell));
            }
            self.expanded += 1;
            let index = size.index(cell);
            let mut moves = layer.moves[index];
            if x == 0 || y == 0 || x == last[0] || y == last[1] {
                let leaves = |&way: &Direction| !window.contains(cell.toward(way, 1));
                (Direction::ALL.into_iter().filter(leaves)).for_each(|way| moves &= !way.bit());
            }
            while moves != 0 {
                let way = Direction::from_bits(moves.trailing_zeros() as u8);
                moves &= moves - 1;
                let next = cell.toward(way, 1);
                let known = self.marks[slot(window, within(window, next))];
                let ground = layer.costs[index.wrapping_add_signed(size.stride(way))];
                let is_turn = mark & 7 != way as u32 && mark >> COST_SHIFT != 0;
                let cost = (mark >> COST_SHIFT)
                    + length(way) * u32::from(ground)
                    + TURN * u32::from(is_turn);
                if known != UNREACHED && known & EXPANDED != 0 || cost >= known >> COST_SHIFT {
                    continue;
                }
                let cost = cost.saturating_add(surcharge(cell, way).unwrap_or(MOST_COST));
                if cost < MOST_COST.min(known >> COST_SHIFT) {
                    let mark = cost << COST_SHIFT | way as u32;
                    lowest = lowest.min(self.open(window, next, mark, cost + estimate(next)));
                }
            }
        }
        Err(SteerError::OutOfWork)
    }

    fn restart(&mut self, view: ClassView, query: SteerQuery) -> Option<Area> {
        if let Some(window) = self.window.take() {
            let opened = self.entries.drain(..);
            opened.for_each(|(place, _)| self.marks[slot(window, place)] = UNREACHED);
        }
        self.buckets.clear();
        self.expanded = 0;
        let first = Area::around(*query.starts.first()?, 0);
        let ends = query.starts.iter().chain([&query.toward]);
        let ends = ends.fold(first, |ends, &cell| ends.union(Area::around(cell, 0)));
        let window = (view.layer.size).widen(view.layer.size.clip(ends)?, query.margin);
        let cells = slot(window, within(window, window.max)) + 1;
        self.marks.resize(self.marks.len().max(cells), UNREACHED);
        self.window = Some(window);
        self.window
    }

    /// Returns its bucket.
    #[inline(always)]
    fn open(&mut self, window: Area, cell: Cell, mark: u32, total: u32) -> usize {
        let (place, bucket) = (within(window, cell), (total >> BUCKET_SHIFT) as usize);
        self.marks[slot(window, place)] = mark;
        if bucket >= self.buckets.len() {
            self.buckets.resize(bucket + 64, END_OF_BUCKET);
        }
        let next = std::mem::replace(&mut self.buckets[bucket], self.entries.len() as u32);
        self.entries.push((place, next));
        bucket
    }

    #[inline(always)]
    fn pop(&mut self, lowest: &mut usize) -> Option<[u16; 2]> {
        while *self.buckets.get(*lowest)? == END_OF_BUCKET {
            *lowest += 1;
        }
        let (place, next) = self.entries[self.buckets[*lowest] as usize];
        self.buckets[*lowest] = next;
        Some(place)
    }

    fn trace(&self, window: Area, end: Cell) -> Steered {
        let (mut route, mut at) = (Route::default(), end);
        loop {
            let mark = self.marks[slot(window, within(window, at))];
            if mark >> COST_SHIFT == 0 {
                return Steered { route, end };
            }
            let way = Direction::from_bits(mark as u8);
            route.prepend(RouteStep::Walk(way), 1);
            at = at.toward(way.turned(4), 1);
        }
    }
}

#[inline(always)]
fn within(window: Area, cell: Cell) -> [u16; 2] {
    [cell.x - window.min.x, cell.y - window.min.y]
}

#[inline(always)]
fn slot(window: Area, [x, y]: [u16; 2]) -> usize {
    usize::from(y) * (usize::from(window.max.x - window.min.x) + 1) + usize::from(x)
}
