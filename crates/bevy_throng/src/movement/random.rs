//! Choosing somewhere to go.

use crate::{action::Failure, agent::ThrongRng};
use throng_nav::{Area, Cell, ClassView};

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
    let chosen = rng.cell_where(area, |cell| view.is_in(cell, region) && cell != from);
    chosen.ok_or(Failure::Unreachable)
}
