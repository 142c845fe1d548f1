//! The gaps of air in one column of cells, and which of them have a floor.
//!
//! A cell is judged by the cross of five samples through its centre, along which steps lead. Judging
//! its whole square would shut a diagonal passage of under three cells.

use super::{
    raster::{Raster, Span},
    settings::Limits,
};
use smallvec::SmallVec;
use throng_nav::{Cell, Footing, Terrain};

/// East, south, west and north of the centre.
const ARMS: [[usize; 2]; 4] = [[2, 1], [1, 2], [0, 1], [1, 0]];
/// Each lies between the arm of its index and the next.
const CORNERS: [[usize; 2]; 4] = [[2, 2], [0, 2], [0, 0], [2, 0]];
const CENTRE: [usize; 2] = [1, 1];
/// The ceiling of a gap that has none.
const OPEN_SKY: i32 = i32::MAX;

/// From the bottom up.
pub(super) type Column = SmallVec<[Gap; 1]>;

#[derive(Clone, Copy)]
pub(super) struct Gap {
    /// At the centre of a floor, and otherwise the highest point.
    pub(super) height: i32,
    pub(super) ceiling: i32,
    /// How far the floor is above its centre, on each of its arms.
    arms: [i16; 4],
    pub(super) terrain: Terrain,
    /// A bit for each corner that cannot be stood on.
    pub(super) blocked_corners: u8,
    pub(super) standing: Standing,
    pub(super) level: u16,
}

/// How far a gap has come towards being an open cell.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    NoFloor,
    /// It has a floor, and a post stands in its corner.
    Post,
    /// It has a level, and gives it up since it is the edge of a cliff.
    Rim,
    Open,
}

impl Gap {
    /// Whether a step leads from this floor to one of the column in a direction, which counts as [`ARMS`] do.
    pub(super) fn leads_to(&self, other: &Self, way: usize, limits: &Limits) -> bool {
        let near = self.height + i32::from(self.arms[way]);
        let far = other.height + i32::from(other.arms[way ^ 2]);
        (near - far).abs() <= limits.sample_rise
            && (self.height - other.height).abs() <= limits.rise
            && near.max(far) + limits.height <= self.ceiling.min(other.ceiling)
    }

    /// Whether all between two heights is air.
    pub(super) fn holds(&self, low: i32, high: i32) -> bool {
        self.height <= low && high <= self.ceiling
    }

    pub(super) fn footing(&self, effort: u8) -> Footing {
        let room = self.ceiling.saturating_sub(self.height);
        Footing {
            height: self.height,
            headroom: room.clamp(1, Footing::SKY.into()) as u16,
            effort,
        }
    }
}

/// `solids` is room to work in.
pub(super) fn survey(
    raster: &Raster,
    cell: Cell,
    limits: &Limits,
    solids: &mut Vec<Span>,
) -> Column {
    solids.clear();
    for sample in ARMS.into_iter().chain([CENTRE]) {
        solids.extend_from_slice(raster.spans(cell, sample));
    }
    solids.sort_unstable_by_key(|span| (span.low, span.high, span.floor));
    solids.dedup_by(|upper, lower| {
        let is_one = upper.low - limits.sample_rise <= lower.high;
        if is_one {
            (lower.high, lower.floor) = (lower.high.max(upper.high), lower.floor.max(upper.floor));
        }
        is_one
    });
    let gaps = solids.iter().enumerate().map(|(index, solid)| {
        let above = solids.get(index + 1);
        let gap = Gap {
            height: solid.high,
            ceiling: above.map_or(OPEN_SKY, |above| above.low),
            arms: [0; 4],
            terrain: Terrain::VOID,
            blocked_corners: 0,
            standing: Standing::NoFloor,
            level: 0,
        };
        let is_under_water = above.is_some_and(|above| above.floor.1 == Terrain::WATER);
        let has_room = gap.holds(gap.height, gap.height + limits.height) && !is_under_water;
        let floor = has_room.then(|| floor(raster, cell, gap, limits));
        floor.flatten().unwrap_or(gap)
    });
    gaps.collect()
}

fn floor(raster: &Raster, cell: Cell, gap: Gap, limits: &Limits) -> Option<Gap> {
    // What one stands on in a sample, who is as high as this.
    let support = |sample, height: i32| {
        let spans = raster.spans(cell, sample);
        let above = spans.partition_point(|span| span.low < height + limits.height);
        let span = spans[..above].last()?;
        (span.high - limits.step <= span.floor.0).then_some(span)
    };
    let centre = support(CENTRE, gap.height)?;
    let beside = |sample| {
        let span = support(sample, gap.height)?;
        ((span.high - centre.high).abs() <= limits.sample_rise).then_some(span.high)
    };
    let [east, south, west, north] = ARMS.map(beside);
    let arms = [east?, south?, west?, north?];
    // Steps that are each low enough can still be too steep together.
    let is_even = |way: usize| {
        (arms[way] - arms[way + 2]).abs()
            <= limits.step.max(2 * (limits.rise - limits.step) / 3 + 2)
    };
    let height = match centre.high - limits.sample_rise <= centre.centre {
        true => centre.centre,
        false => centre.floor.0,
    };
    let corners = CORNERS.into_iter().enumerate().map(|(bit, sample)| {
        let is_level = |span: &Span| (span.high - centre.high).abs() <= limits.rise;
        u8::from(!support(sample, gap.height).is_some_and(is_level)) << bit
    });
    let is_on_top = gap.height - centre.high <= limits.sample_rise;
    (is_on_top && is_even(0) && is_even(1)).then(|| Gap {
        height,
        arms: arms.map(|arm| (arm - height).clamp(i16::MIN.into(), i16::MAX.into()) as i16),
        terrain: centre.floor.1,
        blocked_corners: corners.sum(),
        standing: Standing::Open,
        ..gap
    })
}
