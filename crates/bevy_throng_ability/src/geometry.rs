//! Round ranges, directions and lines.

use bevy_throng_core::{
    Position,
    movement::Motion,
    nav::{Area, Cell, Direction},
};

/// The cells that an agent covers.
#[inline]
pub(crate) fn body_of(position: &Position, motion: &Motion) -> Area {
    motion.class().footprint(position.cell())
}

/// The cell of each area that is nearest to the other.
#[inline]
pub(crate) fn facing_cells(own: Area, other: Area) -> (Cell, Cell) {
    let from = own.nearest_to(other.min);
    (from, other.nearest_to(from))
}

/// Whether a squared distance rounds to `range` or less, so that a range of 1 holds the diagonals.
#[inline]
pub(crate) fn is_within(squared_distance: u64, range: u8) -> bool {
    squared_distance <= u64::from(range) * (u64::from(range) + 1)
}

/// In columns and rows.
#[inline]
pub(crate) fn offset(from: Cell, to: Cell) -> (i32, i32) {
    (
        i32::from(to.x) - i32::from(from.x),
        i32::from(to.y) - i32::from(from.y),
    )
}

/// The nearest of the eight, unless both cells have one column and one row.
pub(crate) fn direction(from: Cell, to: Cell) -> Option<Direction> {
    let (x, y) = offset(from, to);
    let counted = |own: i32, other: i32| own * i32::from(12 * own.abs() > 5 * other.abs());
    ((x, y) != (0, 0)).then(|| Direction::from_signs(counted(x, y), counted(y, x)))
}

/// The offsets that `Grid::line_of_sight` passes on its way to one, which comes last. Each comes with whether
/// the line has entered it through a corner.
pub(crate) fn line((dx, dy): (i32, i32)) -> impl Iterator<Item = ((i32, i32), bool)> {
    let (mut x, mut y) = (0_i32, 0_i32);
    std::iter::from_fn(move || {
        ((x, y) != (dx, dy)).then(|| {
            let crossing =
                |at: i32, other: i32| i64::from(1 + 2 * at.abs()) * i64::from(other.abs());
            let order = crossing(x, dy) - crossing(y, dx);
            x += dx.signum() * i32::from(order <= 0);
            y += dy.signum() * i32::from(order >= 0);
            ((x, y), order == 0)
        })
    })
}
