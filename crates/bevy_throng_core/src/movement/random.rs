//! Choosing somewhere to go.

use crate::{action::Failure, agent::ThrongRng};
use throng_nav::{Area, Cell, ClassView};

/// Up to this, an area in which guessing fails is searched cell by cell.
const SMALL_SIDE: u16 = 32;

/// A uniformly random cell of the area, other than `from`, that can be reached from there. On a grid
/// with heights it may be `on_any_level`.
#[inline]
pub(crate) fn random_cell(
    view: ClassView,
    from: Cell,
    (area, on_any_level): (Area, bool),
    rng: &mut ThrongRng,
) -> Result<Cell, Failure> {
    let region = view.region(from).ok_or(Failure::Stuck)?;
    let area = view.grid().size().clip(area).ok_or(Failure::GoalOffMap)?;
    let will_do = |cell| view.is_in(cell, region) && cell != from;
    if let Some(heights) = view.grid().heights().filter(|_| on_any_level) {
        let levels = heights.size().levels();
        // One that has drawn a column with several floors takes any of them.
        let first = rng.below(levels.into()) as u16;
        let floor_of = |column: Cell| {
            let mut cells = (first..levels)
                .chain(0..first)
                .map(|level| column.on_level(level));
            cells.find(|&cell| will_do(cell))
        };
        if let Some(cell) = rng.guess_cell(area, |column| floor_of(column).is_some()) {
            return floor_of(cell).ok_or(Failure::Unreachable);
        }
    }
    let chosen =
        rng.guess_cell(area, will_do)
            .or_else(|| match area.min.distance(area.max) <= SMALL_SIDE {
                true => rng.search_cell(area, will_do),
                false => view.choose_cell(region, (area, from), |count| rng.below(count)),
            });
    chosen.ok_or(Failure::Unreachable)
}
