//! The cost from every cell to one goal, from which a crowd reads its routes.

mod borrowed;
mod costs;
mod mend;
mod read;
mod rim;
mod sheet;

use super::{goals, view_of};
use crate::{Area, Goal, MapId, Maps, MoveClass, RouteError, RouteQuery, Spot};
pub use borrowed::Field;
use costs::Costs;
use rim::{Rim, WIDTH};
use sheet::{Entry, FieldSheet};

/// Cheapest routes to one goal from many cells, for the work of one search that covers them all. It
/// can be kept, spread further and [mended](Self::mend) after edits.
///
/// It covers the cells whose cost is under its [`horizon`](Self::horizon). What it answers, and the
/// work that it counts, depend on the maps, the goal and the horizon alone. Costs are in the units of
/// [`Route::cost`](crate::Route::cost), and a cell that costs 2³¹ or more is never covered.
///
/// ```
/// use throng_nav::{Area, Cell, GoalField, Grid, MapId, MoveClass, Terrain};
///
/// let (mut grid, start) = (Grid::open(8, 8)?, Cell::new(0, 0).into());
/// let mut field = GoalField::new(MapId(0), &Cell::new(2, 0).into(), MoveClass::WALKER);
/// field.spread(&grid, &[start], u64::MAX);
///
/// let wall = grid.fill(Area::around(Cell::new(1, 0), 0), Terrain::WALL)?;
/// field.mend(&grid, &[(MapId(0), wall)], u64::MAX);
/// field.spread(&grid, &[start], u64::MAX);
/// assert_eq!(field.route(&grid, start, 0).unwrap().steps().count(), 4);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct GoalField {
    map: MapId,
    /// With its cells in order.
    goal: Goal,
    /// The cells of a goal that has a range.
    range_areas: Vec<Area>,
    costs: Costs,
    rim: Rim,
    horizon: u32,
}

impl GoalField {
    /// The horizon of a field that covers every cell from which its goal can be reached.
    pub const WHOLE: u32 = u32::MAX;

    /// A field that covers nothing yet. It takes portals if the goal is [on a map](Goal::on_map), and
    /// otherwise keeps to `map`. It ignores [`or_closest`](Goal::or_closest), which needs a start.
    pub fn new(map: MapId, goal: &Goal, class: MoveClass) -> Self {
        let mut goal = goal.clone();
        goal.or_closest = false;
        goal.cells.sort_unstable();
        goal.cells.dedup();
        Self {
            map: goal.map.unwrap_or(map),
            costs: Costs {
                class,
                takes_portals: goal.map.is_some(),
                sheets: Default::default(),
            },
            goal,
            range_areas: Vec::new(),
            rim: Rim::default(),
            horizon: 0,
        }
    }

    /// The field that can answer a query, or why there is no route. If the query settles for the
    /// [closest](Goal::or_closest) cells, those are its goal.
    pub fn for_query(maps: &impl Maps, query: &RouteQuery) -> Result<Self, RouteError> {
        let (map, mut areas) = (query.goal.map.unwrap_or(query.from.map), Vec::new());
        let goal = match goals::reachable(maps, query, map, &mut areas, &mut 0)? {
            goals::Reached::Goal => query.goal.clone(),
            goals::Reached::Closest => Goal {
                map: query.goal.map,
                ..Goal::nearest_of(areas.iter().map(|area| area.min))
            },
        };
        Ok(Self::new(map, &goal, query.class))
    }

    /// The map of its goal.
    pub fn map(&self) -> MapId {
        self.map
    }

    /// Its goal, with the cells in order.
    pub fn goal(&self) -> &Goal {
        &self.goal
    }

    /// Whose costs it holds.
    pub fn class(&self) -> MoveClass {
        self.costs.class
    }

    /// It covers the cells that cost less than this.
    pub fn horizon(&self) -> u32 {
        self.horizon
    }

    /// How many cells it covers.
    pub fn cells(&self) -> u64 {
        self.costs.sheets.values().map(FieldSheet::cells).sum()
    }

    /// The bytes that hold the cells that it covers.
    pub fn memory(&self) -> usize {
        self.costs.sheets.values().map(FieldSheet::memory).sum()
    }

    /// Spreads until it covers `starts`, or about `most_cells` more. Returns how many it has added.
    pub fn spread(&mut self, maps: &impl Maps, mut starts: &[Spot], most_cells: u64) -> u64 {
        self.spread_until(maps, Self::WHOLE, |costs, cells| {
            let is_covered = |&&start: &&Spot| costs.get(start).settled().is_some();
            starts = &starts[starts.iter().take_while(is_covered).count()..];
            starts.is_empty() || cells >= most_cells
        })
    }

    /// Spreads to a horizon that a field has had, or to [`WHOLE`](Self::WHOLE). Returns how many
    /// cells it has added.
    pub fn spread_to(&mut self, maps: &impl Maps, horizon: u32) -> u64 {
        self.spread_until(maps, horizon, |_, _| false)
    }

    /// Covers nothing again, and gives its memory back.
    pub fn clear(&mut self) {
        self.costs.sheets.clear();
        (self.rim, self.horizon) = (Rim::default(), 0);
    }

    fn spread_until(
        &mut self,
        maps: &impl Maps,
        horizon: u32,
        mut is_done: impl FnMut(&Costs, u64) -> bool,
    ) -> u64 {
        let (end, mut bucket, mut cells) = (horizon / WIDTH, Vec::new(), 0);
        while self.horizon / WIDTH < end && !is_done(&self.costs, cells) {
            if self.horizon == 0 {
                self.begin(maps);
            }
            let (costs, rim) = (&mut self.costs, &mut self.rim);
            let Some(number) = rim.pop(end, &mut bucket) else {
                self.horizon = end * WIDTH;
                if horizon == Self::WHOLE {
                    (self.rim, self.horizon) = (Rim::default(), Self::WHOLE);
                }
                break;
            };
            for &spot in &bucket {
                let is_due = |cost| cost / WIDTH == number;
                let settled = costs.settle(maps, spot, is_due, |spot, cost| rim.push(spot, cost));
                cells += u64::from(settled.is_some());
            }
            self.horizon = (number + 1) * WIDTH;
        }
        cells
    }

    fn begin(&mut self, maps: &impl Maps) {
        let Ok(view) = view_of(maps, self.map, self.class()) else {
            return;
        };
        self.range_areas = self.find_range_areas(maps);
        let exact = self.goal.cells.iter().filter(|_| self.goal.range == 0);
        let in_range = self.range_areas.iter().flat_map(|area| area.cells());
        for cell in exact.copied().chain(in_range) {
            if view.is_open(cell) {
                let spot = Spot {
                    map: self.map,
                    cell,
                };
                self.costs.put(maps, spot, Entry::offer(0));
                self.rim.push(spot, 0);
            }
        }
    }

    fn find_range_areas(&self, maps: &impl Maps) -> Vec<Area> {
        let (goal, view) = (&self.goal, view_of(maps, self.map, self.class()));
        let Some(view) = view.ok().filter(|_| goal.range > 0) else {
            return Vec::new();
        };
        let areas = |&cell| view.range_areas(cell, goal.range, goal.needs_sight);
        goal.cells.iter().flat_map(areas).collect()
    }

    /// For a spot that is open.
    fn is_goal(&self, Spot { map, cell }: Spot) -> bool {
        map == self.map
            && match self.goal.range {
                0 => self.goal.cells.binary_search(&cell).is_ok(),
                _ => self.range_areas.iter().any(|area| area.contains(cell)),
            }
    }
}
