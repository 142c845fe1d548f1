//! How a formation keeps its shape: all follow one route, each beside it by its own offset, and none leaves
//! a halt before the slowest could have.

use bevy_throng_core::{
    SUBTICKS,
    movement::step_time,
    nav::{Cell, ClassView, Direction, Route, Spot},
};
use serde::{Deserialize, Serialize};

const STEPS_PER_LEG: usize = 6;
/// Each leg gets so many ticks to spare, or the slowest would never make up for a sidestep.
const SLACK: u64 = 2;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Trail {
    /// The middle of the formation at each halt, with the ticks after setting out at which it may leave.
    pub(crate) halts: Vec<(Cell, u32)>,
    /// Its middle at the goal.
    pub(crate) end: Cell,
}

impl Trail {
    /// `pace` is that of the slowest, and `forming` the ticks that forming up at the start takes.
    pub(crate) fn along(
        route: &Route,
        (view, start): (ClassView, Spot),
        pace: u32,
        forming: u32,
    ) -> Self {
        let (mut at, mut time, mut halts) = (start, 0, Vec::new());
        for (number, step) in route.steps().enumerate() {
            if number % STEPS_PER_LEG == 0 {
                halts.push((at.cell, forming.saturating_add((time / SUBTICKS) as u32)));
                time += SLACK * SUBTICKS;
            }
            let next = step.destination(at);
            time += u64::from(step_time(pace, at.cell, step, view.step_time(next.cell)));
            at = next;
        }
        Self {
            halts,
            end: at.cell,
        }
    }

    /// Where one stands at a halt whose place at the goal is `place`: as far out as walls allow.
    pub(crate) fn beside(&self, view: ClassView, halt: Cell, place: Cell) -> Cell {
        let [x, y] = [(place.x, self.end.x), (place.y, self.end.y)]
            .map(|(own, middle)| i64::from(own) - i64::from(middle));
        let (steps, mut at) = (x.abs().max(y.abs()), halt);
        for step in 1..=steps {
            let [dx, dy] =
                [x, y].map(|part| (part * step / steps - part * (step - 1) / steps) as i32);
            let way = Direction::from_signs(dx, dy);
            if !view.can_step(at, way) {
                // A lone tree in the way does not narrow a formation, and a wall does.
                let wanted = halt.offset(x as i32, y as i32);
                return wanted
                    .filter(|&cell| is_short_walk(view, at, cell, way))
                    .unwrap_or(at);
            }
            at = at.toward(way, 1);
        }
        at
    }
}

/// Whether a cell is in reach, and what lies ahead of `at` on the way there can be stepped round.
fn is_short_walk(view: ClassView, at: Cell, cell: Cell, way: Direction) -> bool {
    let has_room = |turn| {
        view.can_step(at, way.turned(turn)) && view.can_step(at.toward(way.turned(turn), 1), way)
    };
    view.connected(at, cell) && has_room(2) && has_room(6)
}
