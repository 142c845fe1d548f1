//! Random numbers that are the same on every platform and in every version.

use bevy_reflect::Reflect;
use serde::{Deserialize, Serialize};
use std::convert::Infallible;
use throng_nav::{Area, Cell};

/// SplitMix64, usable with all of `rand`. Eight bytes per agent, and every hash follows from it, so the
/// algorithm is fixed here and does not follow a dependency.
#[derive(Clone, Debug, Default, PartialEq, Eq, Reflect, Serialize, Deserialize)]
#[type_path = "bevy_throng::agent::rng"]
pub struct ThrongRng(u64);

impl ThrongRng {
    /// One of the independent streams of a seed.
    pub fn new(seed: u64, stream: u64) -> Self {
        Self(Self(Self(seed).draw() ^ stream).draw())
    }

    /// A number from 0 to `limit` − 1; 0 if `limit` is 0.
    #[inline]
    pub fn below(&mut self, limit: u32) -> u32 {
        ((u128::from(self.draw()) * u128::from(limit)) >> 64) as u32
    }

    /// A number from `min` to `max`, both included; `min` if `max` is less.
    #[inline]
    pub fn between(&mut self, min: u32, max: u32) -> u32 {
        min + self.below(max.saturating_sub(min).saturating_add(1))
    }

    /// The position of one of the weights, drawn in proportion to them; `None` if all are 0.
    pub fn weighted(&mut self, mut weights: impl Iterator<Item = u32> + Clone) -> Option<usize> {
        let mut drawn = self.below(weights.clone().fold(0, u32::saturating_add));
        weights.position(|weight| drawn.checked_sub(weight).map(|rest| drawn = rest).is_none())
    }

    /// Any cell of an area.
    #[inline]
    pub fn cell_in(&mut self, Area { min, max }: Area) -> Cell {
        let mut along = |min: u16, max: u16| self.between(min.into(), max.into()) as u16;
        Cell::new(along(min.x, max.x), along(min.y, max.y)).on_level(min.level)
    }

    /// A uniformly random one of the area's cells that `will_do` accepts.
    #[inline]
    pub fn cell_where(&mut self, area: Area, will_do: impl Fn(Cell) -> bool) -> Option<Cell> {
        let guessed = self.guess_cell(area, &will_do);
        guessed.or_else(|| self.search_cell(area, will_do))
    }

    /// The same with no guess.
    #[cold]
    pub(crate) fn search_cell(
        &mut self,
        area: Area,
        will_do: impl Fn(Cell) -> bool,
    ) -> Option<Cell> {
        let accepted = || area.cells().filter(|&cell| will_do(cell));
        accepted().nth(self.below(accepted().count() as u32) as usize)
    }

    /// Like [`cell_where`](Self::cell_where), but it gives up where it would have to search.
    #[inline]
    pub fn guess_cell(&mut self, area: Area, will_do: impl Fn(Cell) -> bool) -> Option<Cell> {
        const GUESSES: usize = 24;
        (0..GUESSES)
            .map(|_| self.cell_in(area))
            .find(|&cell| will_do(cell))
    }

    #[inline]
    fn draw(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }
}

impl rand::TryRng for ThrongRng {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok((self.draw() >> 32) as u32)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(self.draw())
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        for part in bytes.chunks_mut(8) {
            part.copy_from_slice(&self.draw().to_le_bytes()[..part.len()]);
        }
        Ok(())
    }
}
