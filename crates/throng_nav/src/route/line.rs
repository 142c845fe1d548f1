//! Steps in two directions, mixed as evenly as can be and packed in four bytes.

use crate::Direction;

/// It is counted from its end, so that taking a step only shortens it.
#[derive(Clone, Copy, Default)]
pub(super) struct Line {
    pub(super) steps: u8,
    /// The share of steps in the second direction, in 256ths.
    slope: u8,
    /// Three bits each.
    directions: u8,
}

impl Line {
    /// `seconds` of the `steps` go in the second direction, and not all.
    pub(super) fn new([first, second]: [Direction; 2], steps: u8, seconds: u8) -> Self {
        let slope = (256 * u32::from(seconds))
            .saturating_sub(128)
            .div_ceil(steps.into());
        Self {
            steps,
            slope: slope as u8,
            directions: first as u8 | (second as u8) << 3,
        }
    }

    #[inline]
    pub(super) fn from_bytes([directions, slope, steps]: [u8; 3]) -> Self {
        Self {
            steps,
            slope,
            directions,
        }
    }

    pub(super) fn to_bytes(self) -> [u8; 3] {
        [self.directions, self.slope, self.steps]
    }
}

impl Iterator for Line {
    type Item = Direction;

    #[inline]
    fn next(&mut self) -> Option<Direction> {
        self.steps = self.steps.checked_sub(1)?;
        let error = self.steps.wrapping_mul(self.slope).wrapping_add(128);
        let (_, is_second) = error.overflowing_add(self.slope);
        Some(Direction::from_bits(
            self.directions >> (3 * u8::from(is_second)),
        ))
    }
}
