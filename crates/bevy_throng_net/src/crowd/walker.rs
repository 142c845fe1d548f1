//! An agent as a client plays it. The server keeps the same, and so knows when to correct it.

use super::frame::Change;
use bevy_throng::{
    SUBTICKS,
    movement::step_time,
    nav::{Cost, Direction, RouteStep},
    prelude::*,
};
use smallvec::SmallVec;

const LONGEST_RUN: u8 = 0x1f;

/// Steps to neighbours. A byte holds a direction in its top three bits, and a count in the rest.
#[derive(Clone, Default)]
pub(crate) struct Path(pub(crate) SmallVec<[u8; 16]>);

impl Path {
    pub(crate) fn push(&mut self, way: Direction) {
        match self.0.last_mut() {
            Some(run) if *run >> 5 == way as u8 && *run & LONGEST_RUN < LONGEST_RUN => *run += 1,
            _ => self.0.push((way as u8) << 5 | 1),
        }
    }

    #[inline]
    fn pop(&mut self) -> Option<Direction> {
        let run = self.0.first_mut()?;
        let way = Direction::ALL[usize::from(*run >> 5)];
        match *run & LONGEST_RUN {
            0 | 1 => _ = self.0.remove(0),
            _ => *run -= 1,
        }
        Some(way)
    }
}

/// A step, with its times in subticks.
#[derive(Clone, Copy)]
pub(crate) struct Stride {
    pub(crate) from: Cell,
    pub(crate) to: Cell,
    pub(crate) start: u64,
    pub(crate) end: u64,
}

#[derive(Clone, Default)]
pub(crate) struct Walker {
    pub(crate) cell: Cell,
    /// When its last step ends.
    pub(crate) end: u64,
    pub(crate) pace: u32,
    pub(crate) class: MoveClass,
    pub(crate) path: Path,
}

/// What a step into a cell is foreseen to cost.
#[inline]
pub(crate) fn step_cost(grid: &Grid, class: MoveClass, to: Cell) -> Cost {
    let cost = (grid.table()).cost(class, grid.terrain(to).unwrap_or_default());
    (grid.heights()).map_or(cost, |heights| heights.footing(to).charge(cost))
}

pub(crate) fn start_of(tick: u32) -> u64 {
    u64::from(tick.saturating_sub(1)) * SUBTICKS
}

impl Walker {
    pub(crate) fn apply(&mut self, change: Change, tick: u32) {
        match change {
            Change::Step(way) => self.path = Path([way << 5 | 1].into_iter().collect()),
            Change::Route(runs) => self.path = Path(runs.into()),
            Change::Place(cell, left, runs) => {
                (self.cell, self.end) = (cell, start_of(tick) + u64::from(left));
                self.path = Path(runs.into());
            }
            Change::Pace { pace, .. } => self.pace = pace,
            Change::Body(class, side) => self.class = class.with_side(side),
            _ => {}
        }
    }

    #[inline]
    pub(crate) fn is_due(&self, tick: u32) -> bool {
        !self.path.0.is_empty() && self.end <= start_of(tick) + SUBTICKS
    }

    /// Begins every step that falls in the tick.
    #[inline]
    pub(crate) fn walk(&mut self, tick: u32, grid: &Grid, mut stepped: impl FnMut(Stride)) {
        while self.is_due(tick)
            && let Some(way) = self.path.pop()
        {
            let (from, to) = (self.cell, self.cell.toward(way, 1));
            let cost = step_cost(grid, self.class, to);
            let start = self.end.max(start_of(tick));
            let end = start + u64::from(step_time(self.pace, from, RouteStep::Walk(way), cost));
            (self.cell, self.end) = (to, end);
            stepped(Stride {
                from,
                to,
                start,
                end,
            });
        }
    }
}
