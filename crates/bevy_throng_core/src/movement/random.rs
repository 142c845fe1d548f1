//! Choosing somewhere to go.

use crate::{action::Failure, agent::ThrongRng};
use throng_nav::{Area, Cell, ClassView};

/// Up to this, an area in which guessing fails is searched cell by cell.
const SMALL_SIDE: u16 = 32;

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
    let will_do = |cell| view.is_in(cell, region) && cell != from;
    let chosen =
        rng.guess_cell(area, will_do)
            .or_else(|| match area.min.distance(area.max) <= SMALL_SIDE {
                true => rng.search_cell(area, will_do),
                false => view.choose_cell(region, (area, from), |count| rng.below(count)),
            });
    chosen.ok_or(Failure::Unreachable)
}
