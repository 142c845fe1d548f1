//! A field for one use.

use super::GoalField;
use crate::{Cell, Goal, Grid, MapId, Maps, Route, RouteError, RouteQuery, Spot};

/// A [`GoalField`] for one use, which holds on to its grid. It takes links and no portals.
pub struct Field<'a> {
    grid: &'a Grid,
    field: GoalField,
}

impl<'a> Field<'a> {
    /// Spreads from the goal of `query` until it covers `starts`, or `most_cells` cells.
    pub fn new(
        maps: &'a impl Maps,
        query: &RouteQuery,
        starts: &[Cell],
        most_cells: u64,
    ) -> Result<Self, RouteError> {
        let grid = maps.grid(query.from.map).ok_or(RouteError::NoSuchMap)?;
        let mut query = query.clone();
        query.from.map = MapId(0);
        query.goal = Goal {
            map: None,
            ..query.goal
        };
        let mut field = GoalField::for_query(grid, &query)?;
        let starts = starts.iter().filter(|&&cell| grid.size().contains(cell));
        let starts = Vec::from_iter(starts.copied().map(Spot::from));
        field.spread(grid, &starts, most_cells);
        Ok(Self { grid, field })
    }

    /// How many cells it covers.
    pub fn cells(&self) -> u64 {
        self.field.cells()
    }

    /// The route from a cell that it covers, but for its last steps, which are `spared` long at most.
    pub fn route(&self, at: Cell, spared: u16) -> Option<Route> {
        self.field.route(self.grid, at.into(), spared)
    }
}
