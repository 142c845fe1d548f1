//! Choosing somewhere to go.

use crate::{ThrongRng, action::Failure};
use throng_nav::{Area, Cell, ClassView};

const GUESSES: usize = 24;

/// A uniformly random cell of the area, other than `from`, that can be reached from there.
#[inline]
pub(crate) fn random_cell(
    view: ClassView,
    from: Cell,
    area: Area,
    rng: &mut ThrongRng,
) -> Result<Cell, Failure> {
    let region = view.region(from).ok_or(Failure::Stuck)?;
    let area = view.grid().size().clip(area).ok_or(Failure::GoalOffMap)?;
    let will_do = |cell: &Cell| view.is_in(*cell, region) && *cell != from;
    for _ in 0..GUESSES {
        let cell = rng.cell_in(area);
        if will_do(&cell) {
            return Ok(cell);
        }
    }
    let count = area.cells().filter(will_do).count() as u32;
    let chosen = area.cells().filter(will_do).nth(rng.below(count) as usize);
    chosen.ok_or(Failure::Unreachable)
}
