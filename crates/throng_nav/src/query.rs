//! What to search for, and why a search can fail.

use crate::{Cell, MapId, MoveClass, Spot};
use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

/// Where a route may end.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "StoredGoal", into = "StoredGoal")]
pub struct Goal {
    pub(crate) cells: SmallVec<[Cell; 1]>,
    pub(crate) range: u16,
    pub(crate) map: Option<MapId>,
    pub(crate) or_closest: bool,
    pub(crate) needs_sight: bool,
}

/// Games store goals by the position of these fields, so a need of sight is a last cell that no
/// map has.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Goal")]
struct StoredGoal {
    cells: Vec<Cell>,
    range: u16,
    map: Option<MapId>,
    or_closest: bool,
}

const SIGHT_MARK: Cell = Cell::new(0x5ee5, 0x5ee5).on_level(u16::MAX);

impl From<Goal> for StoredGoal {
    fn from(goal: Goal) -> Self {
        let mark = goal.needs_sight.then_some(SIGHT_MARK);
        Self {
            cells: goal.cells.into_iter().chain(mark).collect(),
            range: goal.range,
            map: goal.map,
            or_closest: goal.or_closest,
        }
    }
}

impl From<StoredGoal> for Goal {
    fn from(mut stored: StoredGoal) -> Self {
        Self {
            needs_sight: stored.cells.pop_if(|last| *last == SIGHT_MARK).is_some(),
            cells: stored.cells.into(),
            range: stored.range,
            map: stored.map,
            or_closest: stored.or_closest,
        }
    }
}

impl Goal {
    /// This cell, on the map of the start, which the route will not leave.
    #[inline]
    pub fn cell(cell: Cell) -> Self {
        Self::of(smallvec![cell])
    }

    /// Whichever of these cells is cheapest to reach. A search slows with their number.
    pub fn nearest_of(cells: impl IntoIterator<Item = Cell>) -> Self {
        Self::of(cells.into_iter().collect())
    }

    #[inline]
    fn of(cells: SmallVec<[Cell; 1]>) -> Self {
        Self {
            cells,
            range: 0,
            map: None,
            or_closest: false,
            needs_sight: false,
        }
    }

    /// Any cell within `range` of the goal will do, by [`Cell::distance`] and on its level.
    /// The goal itself may then be closed. A wide class is in range if any of its cells is.
    ///
    /// A range of up to 31 goes round walls, and not between two that meet at a corner. A wall is
    /// what is closed to the class and blocks sight, so a range does reach over water.
    #[inline]
    pub fn within(self, range: u16) -> Self {
        Self { range, ..self }
    }

    /// Only those cells of the range will do that have a [line of sight](crate::Grid::line_of_sight)
    /// to the goal, and that are 31 away at most.
    #[inline]
    pub fn in_sight(self) -> Self {
        let needs_sight = true;
        Self {
            needs_sight,
            ..self
        }
    }

    /// The goal is on this map, and the route may take portals.
    #[inline]
    pub fn on_map(self, map: MapId) -> Self {
        let map = Some(map);
        Self { map, ..self }
    }

    /// If there is no way, go to the reachable cell that is closest as the crow flies, on the
    /// nearest level that has one. Of equally close cells, it takes the cheapest to reach.
    #[inline]
    pub fn or_closest(self) -> Self {
        let or_closest = true;
        Self { or_closest, ..self }
    }

    /// The cells that were asked for.
    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }

    /// What [`within`](Self::within) set.
    pub fn range(&self) -> u16 {
        self.range
    }

    /// Whether it was made with [`or_closest`](Self::or_closest).
    pub fn is_or_closest(&self) -> bool {
        self.or_closest
    }

    /// Whether it was made with [`in_sight`](Self::in_sight).
    pub fn needs_sight(&self) -> bool {
        self.needs_sight
    }

    /// What [`on_map`](Self::on_map) set.
    pub fn map(&self) -> Option<MapId> {
        self.map
    }
}

impl From<Cell> for Goal {
    #[inline]
    fn from(cell: Cell) -> Self {
        Self::cell(cell)
    }
}

/// A request for a route.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RouteQuery {
    /// Where the route starts.
    pub from: Spot,
    /// Where it may end.
    pub goal: Goal,
    /// Who takes it.
    pub class: MoveClass,
}

impl RouteQuery {
    /// A request for a walker.
    #[inline]
    pub fn new(from: impl Into<Spot>, goal: impl Into<Goal>) -> Self {
        Self {
            from: from.into(),
            goal: goal.into(),
            class: MoveClass::WALKER,
        }
    }

    /// The same request for another class.
    #[inline]
    pub fn class(self, class: MoveClass) -> Self {
        Self { class, ..self }
    }
}

/// Why there is no route.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum RouteError {
    /// The map does not exist.
    #[error("the map does not exist")]
    NoSuchMap,
    /// The map has no such movement class.
    #[error("the map has no such movement class")]
    NoSuchClass,
    /// The start is off the map.
    #[error("the start is off the map")]
    StartOffMap,
    /// The start is a closed cell.
    #[error("the start is a closed cell")]
    StartClosed,
    /// The goal is off the map.
    #[error("the goal is off the map")]
    GoalOffMap,
    /// The goal is a closed cell.
    #[error("the goal is a closed cell")]
    GoalClosed,
    /// No way leads to the goal.
    #[error("no way leads to the goal")]
    Unreachable,
}
