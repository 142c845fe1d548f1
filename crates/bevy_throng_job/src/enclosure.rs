//! What some cells cut off from the rest of their region when they are closed.

use super::areas::neighbours;
use bevy_platform::collections::HashMap;
use bevy_throng_core::nav::{Area, Cell, ClassView, Region};
use smallvec::SmallVec;

/// A larger space is not followed to its end.
pub(super) const LARGEST_ENCLOSURE: usize = 4_096;

#[derive(Default)]
pub(super) struct Cut {
    /// Empty if all round the closed cells stays joined.
    pub(super) inside: Vec<Cell>,
    /// A cell of what is left, beside them.
    pub(super) outside: Option<Cell>,
    /// What is left may be in several large parts.
    pub(super) may_part_more: bool,
}

struct Spread {
    cells: SmallVec<[Cell; 32]>,
    next: usize,
    /// That of the cells that it has been through.
    weight: usize,
    /// The lowest of the spreads that it has met.
    side: usize,
}

/// Spreads from each opening in turn, until all have met or the heaviest is known. That is the outside.
/// A side that lies beside the closed cells, and so can work on them, counts twice.
pub(super) fn cut_by(
    view: ClassView,
    (closed, region): (Area, Region),
    is_shut: impl Fn(Cell) -> bool,
    weight: impl Fn(Cell) -> usize,
) -> Cut {
    let is_free = |cell: Cell| !closed.contains(cell) && view.is_in(cell, region) && !is_shut(cell);
    let starts = openings(view, closed, is_free);
    if starts.len() < 2 {
        return Cut {
            outside: starts.first().copied(),
            ..Cut::default()
        };
    }
    let mut seen = HashMap::<Cell, usize>::with_capacity(64);
    seen.extend(starts.iter().copied().zip(0..));
    let spread = |(&start, side)| Spread {
        cells: smallvec::smallvec![start],
        next: 0,
        weight: 0,
        side,
    };
    let mut spreads = Vec::from_iter(starts.iter().zip(0..).map(spread));
    loop {
        // By side: its weight, and whether it goes on.
        let mut sides = SmallVec::<[Option<(usize, bool)>; 4]>::from_elem(None, spreads.len());
        for own in &spreads {
            let (weight, goes_on) = sides[own.side].get_or_insert_default();
            (*weight, *goes_on) = (*weight + own.weight, *goes_on || own.next < own.cells.len());
        }
        let going = sides.iter().flatten().filter(|side| side.1).count();
        let is_vast = seen.len() > LARGEST_ENCLOSURE * spreads.len();
        let size = |&side: &usize| {
            let is_beside = closed.widened(1).contains(starts[side]);
            sides[side]
                .map(|(weight, goes_on)| (is_vast && goes_on, weight << usize::from(is_beside)))
        };
        let outer = (0..sides.len()).max_by_key(size).unwrap_or(0);
        let goes_on = |side: usize| sides[side].is_some_and(|side| side.1);
        if is_vast || going == usize::from(goes_on(outer)) {
            let inside = spreads
                .iter()
                .filter(|own| own.side != outer && !goes_on(own.side));
            return Cut {
                inside: inside.flat_map(|own| &own.cells).copied().collect(),
                outside: Some(starts[outer]),
                may_part_more: going > 1,
            };
        }
        for own in 0..spreads.len() {
            let Some(&at) = spreads[own].cells.get(spreads[own].next) else {
                continue;
            };
            spreads[own].next += 1;
            spreads[own].weight += weight(at);
            for next in neighbours(view, at).filter(|&next| is_free(next)) {
                if let Some(&other) = seen.get(&next) {
                    let sides = [spreads[own].side, spreads[other].side];
                    let joined = spreads
                        .iter_mut()
                        .filter(|spread| sides.contains(&spread.side));
                    joined.for_each(|spread| spread.side = sides[0].min(sides[1]));
                } else {
                    seen.insert(next, own);
                    spreads[own].cells.push(next);
                }
            }
        }
    }
}

/// A cell of each free stretch of the ring round an area that leads into it, and the far ends of its links.
fn openings(
    view: ClassView,
    area @ Area { min, max }: Area,
    is_free: impl Fn(Cell) -> bool,
) -> SmallVec<[Cell; 4]> {
    let (width, height) = (i32::from(max.x - min.x) + 1, i32::from(max.y - min.y) + 1);
    let ring = ((-1..width).map(|x| (x, -1)))
        .chain((-1..height).map(|y| (width, y)))
        .chain((0..=width).rev().map(|x| (x, height)))
        .chain((0..=height).rev().map(|y| (-1, y)));
    let ring = ring.map(|(x, y)| min.offset(x, y).filter(|&cell| is_free(cell)));
    let mut ring = SmallVec::<[Option<Cell>; 8]>::from_iter(ring);
    let first_gap = ring.iter().position(Option::is_none).unwrap_or(0);
    ring.rotate_left(first_gap);
    let leads_in = |cell: &Cell| {
        let inner = area.nearest_to(*cell);
        (inner.x == cell.x || inner.y == cell.y) && view.is_open(inner)
    };
    let stretches = ring.split(Option::is_none);
    let mut starts: SmallVec<_> = stretches
        .filter_map(|stretch| stretch.iter().flatten().copied().find(leads_in))
        .collect();
    let linked = area.cells().filter(|&cell| view.is_open(cell));
    for &far in linked.flat_map(|cell| view.grid().links_from(cell)) {
        starts.extend((is_free(far) && !starts.contains(&far)).then_some(far));
    }
    starts
}
