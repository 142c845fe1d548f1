//! An estimate that a few cheap cells weaken only where they lie.
//!
//! A route has to cross every ring around its goal. Rings that hold nothing cheaper than the map's
//! usual cost are charged at that cost, and only the band between them at the lowest.

use super::{STRAIGHT, estimate::Rates};
use crate::{
    Area, Cell,
    layer::{Blocks, Layer},
};

pub(super) struct PlainGround {
    /// Gives lengths, in which the rest is measured from the goal.
    unit: Rates,
    lowest: u64,
    /// What the usual cost is above the lowest.
    surplus: u64,
    band_start: u64,
    band_end: u64,
    /// Nothing is known about what lies further out.
    horizon: u64,
}

impl PlainGround {
    /// How far from the goal to look: about twice as far as the start is.
    fn radius(goal: Area, from: Cell) -> u16 {
        2 * from.distance(goal.nearest_to(from)) + 16
    }

    /// With no band.
    fn clear(layer: &Layer, radius: u16) -> Self {
        let horizon = u64::from(radius) * STRAIGHT;
        Self {
            unit: Rates::new(layer, 1),
            lowest: layer.lowest_cost.into(),
            surplus: (layer.usual_cost - layer.lowest_cost).into(),
            band_start: horizon,
            band_end: horizon,
            horizon,
        }
    }

    /// The estimate if a glance shows nothing but the usual cost around.
    pub(super) fn if_even(layer: &Layer, goal: Area, from: Cell, work: &mut u64) -> Option<Self> {
        let radius = Self::radius(goal, from);
        let area = (layer.size).widen(goal, radius.saturating_sub(Blocks::EVEN_RANGE));
        let is_even = layer.blocks.is_even(area, layer.usual_cost, work);
        is_even.then(|| Self::clear(layer, radius))
    }

    pub(super) fn around(layer: &Layer, goal: Area, from: Cell, work: &mut u64) -> Option<Self> {
        if layer.usual_cost == layer.lowest_cost {
            return None;
        }
        let radius = Self::radius(goal, from);
        let (area, clear) = (layer.size.widen(goal, radius), Self::clear(layer, radius));
        let Self { unit, horizon, .. } = clear;
        let (mut band_start, mut band_end, mut cheap_blocks) = (horizon, 0, 0);
        let note = |block: Area, has_passage: bool| {
            let near = block.nearest_to(goal.min);
            let length = unit.between(near, goal.nearest_to(near));
            band_start = band_start.min(length);
            // Across the block and one step more; but a link may come from anywhere.
            let end = length + unit.across(8, 8);
            band_end = band_end.max(if has_passage { horizon } else { end });
            cheap_blocks += 1;
        };
        layer.blocks.visit_below(area, layer.usual_cost, work, note);
        *work += cheap_blocks;
        Some(Self {
            band_start,
            band_end: band_end.clamp(band_start, horizon),
            ..clear
        })
    }

    #[inline]
    pub(super) fn between(&self, cell: Cell, goal: Cell) -> u64 {
        let length = self.unit.between(cell, goal);
        let known = match cell.level == goal.level {
            true => length.min(self.horizon),
            false => self.horizon,
        };
        let plain = known.min(self.band_start) + known.saturating_sub(self.band_end);
        length * self.lowest + plain * self.surplus
    }
}
