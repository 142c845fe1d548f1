//! What one cell cuts off from the rest of the map when it is closed.

use bevy_platform::collections::HashMap;
use bevy_throng_core::nav::{Cell, ClassView, Direction};
use smallvec::SmallVec;

/// A larger space is not followed to its end.
const LARGEST_ENCLOSURE: usize = 4_096;

pub(super) enum Cut {
    Encloses {
        /// Empty if all round the cell stays joined.
        cells: Vec<Cell>,
        /// A cell of what is left, a few steps away.
        outside: Option<Cell>,
    },
    /// It may part two large spaces.
    Unknown,
}

#[derive(Default)]
struct Spread {
    cells: SmallVec<[Cell; 32]>,
    next: usize,
    /// The lowest of the spreads that it has met.
    side: usize,
}

/// Spreads from each neighbour in turn, until all have met or only one goes on.
pub(super) fn cut_by(view: ClassView, cell: Cell, is_shut: impl Fn(Cell) -> bool) -> Cut {
    let is_free = |other: Cell| other != cell && view.is_open(other) && !is_shut(other);
    let ring = Direction::ALL.map(|way| is_free(cell.toward(way, 1)));
    // Of straight neighbours that the corner between them joins, only the last is a start.
    let ends = (0..8).filter(|&way| {
        !Direction::ALL[way].is_diagonal()
            && ring[way]
            && !(ring[(way + 1) % 8] && ring[(way + 2) % 8])
    });
    let starts = ends.map(|way| cell.toward(Direction::ALL[way], 1));
    let mut starts: SmallVec<[Cell; 4]> = starts.collect();
    let links = view.grid().links_from(cell);
    if !links.is_empty() && starts.is_empty() {
        starts.extend(Some(cell.toward(Direction::East, 1)).filter(|&near| is_free(near)));
    }
    starts.extend(links.iter().copied().filter(|&far| is_free(far)));
    if starts.len() < 2 {
        return Cut::Encloses {
            cells: Vec::new(),
            outside: None,
        };
    }
    let mut seen = HashMap::<Cell, usize>::with_capacity(64);
    seen.extend(starts.iter().copied().zip(0..));
    let spreads = starts.iter().zip(0..).map(|(&start, side)| Spread {
        cells: smallvec::smallvec![start],
        next: 0,
        side,
    });
    let mut spreads: Vec<_> = spreads.collect();
    loop {
        let mut going = spreads
            .iter()
            .filter(|own| own.next < own.cells.len())
            .map(|own| own.side);
        let first = going.next();
        if going.all(|side| Some(side) == first) {
            let size = |side| {
                spreads
                    .iter()
                    .filter(|own| own.side == side)
                    .map(|own| own.cells.len())
                    .sum::<usize>()
            };
            let outer = first.or_else(|| (0..spreads.len()).max_by_key(|&side| size(side)));
            let (outside, inside): (Vec<_>, Vec<_>) =
                spreads.iter().partition(|own| Some(own.side) == outer);
            let away = outside.iter().flat_map(|own| own.cells.iter().take(16));
            return Cut::Encloses {
                cells: inside.iter().flat_map(|own| &own.cells).copied().collect(),
                outside: away
                    .copied()
                    .min_by_key(|away| away.distance(cell).abs_diff(3)),
            };
        } else if seen.len() > LARGEST_ENCLOSURE * spreads.len() {
            return Cut::Unknown;
        }
        for own in 0..spreads.len() {
            let Some(&at) = spreads[own].cells.get(spreads[own].next) else {
                continue;
            };
            spreads[own].next += 1;
            let beside = Direction::ALL
                .into_iter()
                .filter(|way| !way.is_diagonal())
                .map(|way| at.toward(way, 1));
            for next in beside
                .chain(view.grid().links_from(at).iter().copied())
                .filter(|&next| is_free(next))
            {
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
