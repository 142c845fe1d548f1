//! The straight lines that a body walks while its route goes from cell to cell. They are for pictures,
//! and no route depends on them.

use super::{Route, RouteStep};
use crate::{Cell, ClassView, Direction};
use smallvec::SmallVec;

/// How far a line keeps from closed cells, in cells.
const CLEARANCE: f32 = 0.35;
/// The steepest slope costs so many tenths of level ground, and is not worth a bend.
const SLOPE_TENTHS: u16 = 14;

/// A place that a walker passes, and when.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Waypoint {
    /// The cell that it is in.
    pub cell: Cell,
    /// X and Z of zone space, in which the centre of cell `x, y` is at `x + 0.5, y + 0.5`.
    pub at: [f32; 2],
    /// In any unit.
    pub time: f32,
}

impl Waypoint {
    /// So many steps of a route are looked at for a straight line.
    pub const LOOK_AHEAD: usize = 16;
    /// How far a body that passes through others may be from where its steps have it, in cells. Within
    /// that, every route of up to 10 steps over open ground is one straight line.
    pub const STRAY: f32 = 2.25;

    /// At the centre of a cell.
    #[inline]
    pub fn center(cell: Cell, time: f32) -> Self {
        let at = [cell.x, cell.y].map(|along| f32::from(along) + 0.5);
        Self { cell, at, time }
    }

    /// X and Z at a time, on the straight way from here to another.
    #[inline]
    pub fn on_the_way(self, to: Self, time: f32) -> [f32; 2] {
        if time >= to.time {
            return to.at;
        }
        let share = ((time - self.time) / (to.time - self.time)).max(0.0);
        [0, 1].map(|axis| self.at[axis] + (to.at[axis] - self.at[axis]) * share)
    }
}

impl ClassView<'_> {
    /// The index of a far waypoint to which a body can walk straight and at one speed: over open ground
    /// that is no dearer than its route's, and never more than `stray` from the waypoints between. It is 0
    /// if there is none.
    pub fn beeline(self, from: Waypoint, ahead: &[Waypoint], stray: f32) -> usize {
        let will_do = |count: usize| {
            let (between, to) = (&ahead[..count], ahead[count - 1]);
            let is_near = |passed: &Waypoint| {
                let [x, z] = from.on_the_way(to, passed.time);
                let (dx, dz) = (x - passed.at[0], z - passed.at[1]);
                dx * dx + dz * dz <= stray * stray
            };
            let dearest = || {
                let costs = between.iter().map(|passed| self.open_cost(passed.cell).0);
                let dearest = costs.fold(self.cost(from.cell).0, u8::max);
                let tenths = self.grid.heights().map_or(10, |_| SLOPE_TENTHS);
                (u16::from(dearest) * tenths / 10).min(u8::MAX.into()) as u8
            };
            between.iter().all(is_near) && self.sweep(from, to.at, dearest()) == Some(to.cell)
        };
        let (mut good, mut bad) = (1, ahead.len());
        if bad > 1 && will_do(bad) {
            return bad - 1;
        }
        while good + 1 < bad {
            match good.midpoint(bad) {
                middle if will_do(middle) => good = middle,
                middle => bad = middle,
            }
        }
        good - 1
    }

    /// The cell in which a straight line ends, if it keeps clear of those that are closed or dearer.
    fn sweep(self, from: Waypoint, to: [f32; 2], dearest: u8) -> Option<Cell> {
        let [dx, dz] = [0, 1].map(|axis| to[axis] - from.at[axis]);
        let (long, short) = if dx.abs() >= dz.abs() { (0, 1) } else { (1, 0) };
        let (first, last) = (from.at[long], to[long]);
        let slope = (to[short] - from.at[short]) / (last - first);
        let slope = if slope.is_finite() { slope } else { 0.0 };
        let across = |along: f32| {
            let along = along.max(first.min(last)).min(first.max(last));
            from.at[short] + (along - first) * slope
        };
        let go = |mut cell: Cell, axis: usize, goal: f32| loop {
            let apart = goal as i32 - i32::from([cell.x, cell.y][axis]);
            if apart == 0 {
                return Some(cell);
            }
            let way = [(apart, 0), (0, apart)][axis];
            cell = self
                .grid
                .beside(cell, Direction::from_signs(way.0, way.1))?;
            (1..=dearest).contains(&self.cost(cell).0).then_some(())?;
        };
        let (mut cell, onward) = (from.cell, if last < first { -1.0 } else { 1.0 });
        let mut slab = first.floor();
        for _ in 0..=(first as i32).abs_diff(last as i32) {
            let entry = across(slab + 0.5 - 0.5 * onward);
            cell = go(go(cell, short, entry)?, long, slab)?;
            let [a, b] = [slab - CLEARANCE, slab + 1.0 + CLEARANCE].map(across);
            go(cell, short, a.min(b) - CLEARANCE)?;
            go(cell, short, a.max(b) + CLEARANCE)?;
            slab += onward;
        }
        go(cell, short, to[short])
    }

    /// The cell that a body is in, which has walked straight from a waypoint to a point.
    pub fn cell_after(self, from: Waypoint, at: [f32; 2]) -> Cell {
        let (mut cell, goal) = (from.cell, Cell::new(at[0] as u16, at[1] as u16));
        while self.grid.heights().is_some() {
            let dx = i32::from(goal.x) - i32::from(cell.x);
            let dy = i32::from(goal.y) - i32::from(cell.y);
            let mut ways = [(dx, 0), (0, dy)];
            ways.rotate_left(usize::from(dy.abs() > dx.abs()));
            let mut ways = ways.into_iter().filter(|&way| way != (0, 0));
            match ways.find_map(|(dx, dy)| self.grid.beside(cell, Direction::from_signs(dx, dy))) {
                Some(next) => cell = next,
                None => break,
            }
        }
        goal.on_level(cell.level)
    }

    /// Where a step leads, if it is walked like any other and so can be part of a straight line.
    #[inline]
    pub fn walked_to(self, from: Cell, step: RouteStep) -> Option<Cell> {
        match step {
            RouteStep::Walk(direction) => Some(from.toward(direction, 1)),
            RouteStep::Link(to) => self.grid.is_seam(from, to).then_some(to),
            RouteStep::Portal(_) => None,
        }
    }
}

impl Route {
    /// Where a body that passes through others is at the start and after each step, up to the first
    /// portal. It sets out from `from` and ends at X and Z of `end`, which are in the route's last cell.
    pub fn walked(&self, view: ClassView, from: Waypoint, end: [f32; 2]) -> Vec<Waypoint> {
        let (mut passed, mut steps) = (from, Vec::new());
        for step in self.steps() {
            let cell = match step {
                RouteStep::Portal(_) => break,
                _ => step.destination(passed.cell.into()).cell,
            };
            let length = match step {
                RouteStep::Link(to) => view.grid.link_length(passed.cell, to) as f32,
                _ => step.length(passed.cell) as f32,
            };
            let is_walked = view.walked_to(passed.cell, step).is_some();
            let time = passed.time + length * f32::from(view.step_time(cell).0);
            passed = Waypoint::center(cell, time);
            steps.push((passed, is_walked));
        }
        if steps.is_empty() {
            steps.push((from, false));
        }
        steps
            .last_mut()
            .into_iter()
            .for_each(|last| last.0.at = end);
        let (mut body, mut places) = (from, vec![from]);
        for (taken, &(next, _)) in steps.iter().enumerate() {
            let ahead = steps[taken..].iter().take(Waypoint::LOOK_AHEAD);
            let ahead = ahead.map_while(|&(passed, is_walked)| is_walked.then_some(passed));
            let ahead = SmallVec::<[_; Waypoint::LOOK_AHEAD]>::from_iter(ahead);
            let corner = ahead.get(view.beeline(body, &ahead, Waypoint::STRAY));
            body = corner.map_or(next, |&corner| {
                let at = body.on_the_way(corner, next.time);
                let cell = view.cell_after(body, at);
                Waypoint { cell, at, ..next }
            });
            places.push(body);
        }
        places
    }
}
