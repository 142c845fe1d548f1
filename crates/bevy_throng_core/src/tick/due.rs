//! One-byte columns that say when an agent next needs a stage's attention.
//!
//! Each is a timing wheel laid out as a component. A stage compares sixteen agents at a time and
//! visits only those that match, in table order, with no list that a despawn could spoil. The
//! wheel has 254 spokes, so whoever waits longer is visited early and must check the real time.

use bytemuck::{Pod, Zeroable};

/// A spoke of the wheel, or one of two marks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Due(u8);

impl Due {
    pub(crate) const SPOKES: u32 = 254;
    pub(crate) const NEVER: Self = Self(0);
    /// Something changed: visit in the next pass.
    pub(crate) const NOW: Self = Self(u8::MAX);

    #[inline]
    pub(crate) fn at(tick: u32) -> Self {
        Self((tick % Self::SPOKES) as u8 + 1)
    }

    /// How many ticks after `now` this spoke comes round: 1 to 254.
    pub(crate) fn ticks_after(self, now: u32) -> u8 {
        ((u32::from(self.0) + 2 * Self::SPOKES - 2 - now % Self::SPOKES) % Self::SPOKES) as u8 + 1
    }

    /// The spoke of `tick`, but no sooner than the next tick; never for `u32::MAX`.
    #[inline]
    pub(crate) fn after(now: u32, tick: u32) -> Self {
        match tick {
            u32::MAX => Self::NEVER,
            _ => Self::at(tick.max(now.saturating_add(1))),
        }
    }
}

/// The one or two values that a pass looks for.
#[derive(Clone, Copy)]
pub(crate) struct Wanted(pub Due, pub Due);

impl Wanted {
    pub(crate) const NOW: Self = Self(Due::NOW, Due::NOW);

    pub(crate) fn at(tick: u32) -> Self {
        Self(Due::at(tick), Due::at(tick))
    }

    pub(crate) fn now_or_at(tick: u32) -> Self {
        Self(Due::NOW, Due::at(tick))
    }

    /// Whether any row matches.
    pub(crate) fn is_in(self, column: &[impl Pod]) -> bool {
        // No early exit within a block, so that the compiler compares a vector at a time.
        let mut blocks = bytemuck::cast_slice::<_, u8>(column).chunks(512);
        blocks.any(|block| block.iter().fold(0, |any, &due| any | self.matches(due)) != 0)
    }

    /// How many rows match.
    pub(crate) fn count(self, column: &[impl Pod]) -> usize {
        let blocks = bytemuck::cast_slice::<_, u8>(column).chunks(128);
        let in_block = |block: &[u8]| block.iter().fold(0_u8, |sum, &due| sum + self.matches(due));
        blocks.map(|block| usize::from(in_block(block))).sum()
    }

    /// Replaces `rows` with those that match.
    #[inline]
    pub(crate) fn find(self, column: &[impl Pod], rows: &mut Vec<usize>) {
        rows.clear();
        for (block, mut mask) in (0..).zip(self.masks(column)) {
            rows.extend((0..mask.count_ones()).map(|_| {
                let row = block * 64 + mask.trailing_zeros() as usize;
                mask &= mask - 1;
                row
            }));
        }
    }

    #[inline]
    fn matches(self, due: u8) -> u8 {
        u8::from(due == self.0.0) | u8::from(due == self.1.0)
    }

    /// One bit per row, 64 rows at a time.
    #[inline]
    fn masks(self, column: &[impl Pod]) -> impl Iterator<Item = u64> {
        let (blocks, rest) = bytemuck::cast_slice::<_, u8>(column).as_chunks::<64>();
        let mut padded = [Due::NEVER.0; 64];
        padded[..rest.len()].copy_from_slice(rest);
        let mask = move |block: &[u8; 64]| {
            let hits = block.map(|due| self.matches(due));
            // The product gathers the low bit of each byte in the top byte.
            let eights = hits.as_chunks::<8>().0.iter().rev();
            eights.fold(0, |mask, &eight| {
                mask << 8 | u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56
            })
        };
        blocks.iter().map(mask).chain([mask(&padded)])
    }
}
