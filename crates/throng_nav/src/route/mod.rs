//! A route: the steps that are left, packed small.

mod beeline;
mod line;
mod straighten;
mod truncate;

use crate::{Area, Cell, Direction, MapId, Maps, MoveClass, Spot};
pub use beeline::Waypoint;
use line::Line;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use std::{f64::consts::SQRT_2, fmt};

/// One move of a route.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RouteStep {
    /// To a neighbour.
    Walk(Direction),
    /// Along a link, to this cell.
    Link(Cell),
    /// Through a portal, to this spot.
    Portal(Spot),
}

impl RouteStep {
    /// Where the step leads from `from`.
    #[inline]
    pub fn destination(self, from: Spot) -> Spot {
        let cell = match self {
            Self::Walk(direction) => from.cell.toward(direction, 1),
            Self::Link(cell) => cell,
            Self::Portal(exit) => return exit,
        };
        Spot { cell, ..from }
    }

    /// The step's length in cells, whatever the terrain.
    pub fn length(self, from: Cell) -> f64 {
        match self {
            Self::Walk(direction) if direction.is_diagonal() => SQRT_2,
            Self::Walk(_) | Self::Portal(_) => 1.0,
            Self::Link(to) => Self::link_length(from, to).into(),
        }
    }

    /// Whether a class that stands at `from` may take the step.
    #[inline]
    pub fn is_legal(self, maps: &impl Maps, class: MoveClass, from: Spot) -> bool {
        let view = |map| maps.grid(map).and_then(|grid| grid.view(class));
        view(from.map).is_some_and(|here| match self {
            Self::Walk(direction) => here.can_step(from.cell, direction),
            Self::Link(to) => here.is_open(to) && here.grid.link_kind(from.cell, to).is_some(),
            Self::Portal(exit) => {
                here.grid.portal(from.cell) == Some(exit)
                    && view(exit.map).is_some_and(|there| there.is_open(exit.cell))
            }
        })
    }

    /// The length in cells of a link between two cells of a grid without heights. See
    /// [`Grid::link_length`](crate::Grid::link_length).
    #[inline]
    pub fn link_length(a: Cell, b: Cell) -> u32 {
        let apart = |a: u16, b: u16| u32::from(a.abs_diff(b));
        apart(a.x, b.x) + apart(a.y, b.y) + apart(a.level, b.level)
    }
}

// A byte holds a direction in its top three bits and a count of steps in the rest. A count of
// zero marks a link or portal, whose destination is in the eight bytes before it, or a line
// in the three bytes before it.
const LONGEST_RUN: u8 = 0x1f;
const LINK: u8 = 0;
const PORTAL: u8 = 0x20;
const LINE: u8 = 0x40;

/// Steps from a start that the holder knows. Up to 16 straight runs need no allocation.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Route {
    /// Last step first, so that walking pops from the end.
    #[serde(with = "as_list")]
    bytes: SmallVec<[u8; 16]>,
}

impl fmt::Debug for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.steps()).finish()
    }
}

impl Route {
    /// Whether no step is left.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// Drops every step and keeps the memory.
    #[inline]
    pub fn clear(&mut self) {
        self.bytes.clear();
    }

    /// Bytes held outside the value itself.
    #[inline]
    pub fn heap_bytes(&self) -> usize {
        usize::from(self.bytes.spilled()) * self.bytes.capacity()
    }

    /// Whether the steps would fit in a route that holds no memory of its own.
    #[inline]
    pub fn fits_inline(&self) -> bool {
        self.bytes.len() <= self.bytes.inline_size()
    }

    /// Becomes a copy of `other`, in the memory that it has.
    #[inline]
    pub fn copy_from(&mut self, other: &Self) {
        self.bytes.clear();
        self.bytes.extend_from_slice(&other.bytes);
    }

    /// The steps, packed as saves hold them. Every later version reads this form.
    #[inline]
    pub fn to_bytes(&self) -> SmallVec<[u8; 16]> {
        self.bytes.clone()
    }

    /// Undoes [`to_bytes`](Self::to_bytes).
    #[inline]
    pub fn from_bytes(bytes: SmallVec<[u8; 16]>) -> Self {
        Self { bytes }
    }

    /// Removes and returns the next step.
    #[inline]
    pub fn pop_step(&mut self) -> Option<RouteStep> {
        let last = self.bytes.last_mut()?;
        let direction = Direction::from_bits(*last >> 5);
        if *last & LONGEST_RUN == 0 {
            return self.pop_marked();
        }
        *last -= 1;
        let is_spent = *last & LONGEST_RUN == 0;
        self.bytes
            .truncate(self.bytes.len() - usize::from(is_spent));
        Some(RouteStep::Walk(direction))
    }

    fn pop_marked(&mut self) -> Option<RouteStep> {
        let mut runs = self.runs();
        let ((step, _), rest, left) = (runs.next()?, runs.bytes.len(), runs.line.steps);
        match left {
            0 => self.bytes.truncate(rest),
            _ => self.bytes[rest + 2] = left,
        }
        Some(step)
    }

    /// What the next step is read from, for a caller to prefetch.
    #[inline]
    pub fn next_byte(&self) -> Option<&u8> {
        self.bytes.last()
    }

    /// The next step.
    #[inline]
    pub fn next_step(&self) -> Option<RouteStep> {
        self.runs().next().map(|(step, _)| step)
    }

    /// The steps that are left, in order.
    pub fn steps(&self) -> impl Iterator<Item = RouteStep> {
        self.runs()
            .flat_map(|(step, count)| std::iter::repeat_n(step, count.into()))
    }

    /// Where each step ends, for a walker that is at `from`.
    pub fn spots(&self, from: impl Into<Spot>) -> impl Iterator<Item = Spot> {
        self.steps().scan(from.into(), |at, step| {
            *at = step.destination(*at);
            Some(*at)
        })
    }

    /// The length in cells, whatever the terrain.
    pub fn length(&self, from: impl Into<Spot>) -> f64 {
        let lengths = self.placed_runs(from.into());
        lengths.fold(0.0, |sum, (at, step, count)| {
            sum + step.length(at.cell) * f64::from(count)
        })
    }

    /// Whether every step is still legal for a class that starts at `from`.
    pub fn is_walkable(&self, maps: &impl Maps, class: MoveClass, from: Spot) -> bool {
        self.placed_runs(from).all(|(at, step, count)| {
            (0..count).all(|taken| step.is_legal(maps, class, run_end(at, step, taken)))
        })
    }

    /// Whether it has so many steps at most, and no link, portal or packed line.
    #[inline]
    pub fn is_walk_within(&self, steps: u16) -> bool {
        let mut runs = self.bytes.iter().rev().map(|byte| byte & LONGEST_RUN);
        let left = runs.try_fold(steps, |left, run| {
            left.checked_sub(run.into()).filter(|_| run > 0)
        });
        left.is_some()
    }

    /// Where the last step ends, for a walker that is at `from`.
    pub fn end(&self, from: Spot) -> Spot {
        let runs = self.runs();
        runs.fold(from, |at, (step, count)| run_end(at, step, count))
    }

    /// Puts all of `first` in front of the steps that the route has.
    pub fn begin_with(&mut self, first: &Self) {
        self.bytes.extend_from_slice(&first.bytes);
    }

    /// The bounding box of each straight run, and the two ends of each link or portal. An edit
    /// outside them all cannot have touched the route.
    pub fn bounds(&self, from: Spot) -> impl Iterator<Item = (MapId, Area)> {
        self.placed_runs(from).flat_map(|(at, step, count)| {
            let end = run_end(at, step, count);
            let point = |spot: Spot| (spot.map, Area::around(spot.cell, 0));
            match step {
                RouteStep::Walk(_) => [Some((at.map, Area::new(at.cell, end.cell))), None],
                _ => [Some(point(at)), Some(point(end))],
            }
            .into_iter()
            .flatten()
        })
    }

    /// Puts `count` times the same step in front of those that the route has.
    #[inline]
    pub fn prepend(&mut self, step: RouteStep, mut count: u16) {
        let (Spot { map, cell }, mark) = match step {
            RouteStep::Link(cell) => (cell.into(), LINK),
            RouteStep::Portal(exit) => (exit, PORTAL),
            RouteStep::Walk(direction) => {
                if let Some(last) = self.bytes.last_mut()
                    && *last >> 5 == direction as u8
                    && *last & LONGEST_RUN != 0
                {
                    let joined = count.min((LONGEST_RUN - (*last & LONGEST_RUN)).into());
                    *last += joined as u8;
                    count -= joined;
                }
                while count > 0 {
                    let run = count.min(LONGEST_RUN.into());
                    self.bytes.push((direction as u8) << 5 | run as u8);
                    count -= run;
                }
                return;
            }
        };
        for _ in 0..count {
            let words = [map.0, cell.x, cell.y, cell.level];
            self.bytes
                .extend(words.into_iter().flat_map(u16::to_le_bytes));
            self.bytes.push(mark);
        }
    }

    #[inline]
    fn runs(&self) -> Runs<'_> {
        let (bytes, line) = (&self.bytes[..], Line::default());
        Runs { bytes, line }
    }

    /// Each run of equal steps, which is 31 long at most, with its start.
    #[inline]
    pub fn placed_runs(&self, from: Spot) -> impl Iterator<Item = (Spot, RouteStep, u8)> {
        self.runs().scan(from, |at, (step, count)| {
            let start = std::mem::replace(at, run_end(*at, step, count));
            Some((start, step, count))
        })
    }
}

#[inline]
fn run_end(from: Spot, step: RouteStep, count: u8) -> Spot {
    match step {
        _ if count == 0 => from,
        RouteStep::Walk(direction) => Spot {
            cell: from.cell.toward(direction, count.into()),
            ..from
        },
        _ => step.destination(from),
    }
}

/// Each step with how often it comes in a row.
struct Runs<'a> {
    bytes: &'a [u8],
    /// What is left of the one in hand.
    line: Line,
}

impl Iterator for Runs<'_> {
    type Item = (RouteStep, u8);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if let Some(direction) = self.line.next() {
            return Some((RouteStep::Walk(direction), 1));
        }
        let (&last, rest) = self.bytes.split_last()?;
        if last & LONGEST_RUN != 0 {
            self.bytes = rest;
            return Some((
                RouteStep::Walk(Direction::from_bits(last >> 5)),
                last & LONGEST_RUN,
            ));
        } else if last == LINE {
            let (rest, &line) = rest.split_last_chunk()?;
            (self.bytes, self.line) = (rest, Line::from_bytes(line));
            return Some((RouteStep::Walk(self.line.next()?), 1));
        }
        let (rest, words) = rest.split_last_chunk::<8>()?;
        let [map, x, y, level] =
            [0, 2, 4, 6].map(|at| u16::from_le_bytes([words[at], words[at + 1]]));
        let (map, cell) = (MapId(map), Cell { x, y, level });
        self.bytes = rest;
        match last {
            LINK => Some((RouteStep::Link(cell), 1)),
            _ => Some((RouteStep::Portal(Spot { map, cell }), 1)),
        }
    }
}

/// Serialises a `SmallVec` without its `serde` feature, which would rebuild all of Bevy for a game.
mod as_list {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub(crate) fn serialize<T: Serialize, S: Serializer>(
        list: &[T],
        to: S,
    ) -> Result<S::Ok, S::Error> {
        list.serialize(to)
    }

    pub(crate) fn deserialize<
        'de,
        T: Deserialize<'de>,
        L: FromIterator<T>,
        D: Deserializer<'de>,
    >(
        from: D,
    ) -> Result<L, D::Error> {
        Ok(Vec::<T>::deserialize(from)?.into_iter().collect())
    }
}
