//! What the grid holds for a column whose floors have their levels.

use super::{
    column::{Gap, Standing},
    levels::{Columns, WAYS},
};
use throng_nav::{Cell, Footing, LinkKind, Terrain};

/// A drop clears the closed cells at the top of a cliff and at its foot.
pub(super) const LONGEST_DROP: u16 = 3;
const STEEPEST_EFFORT: f64 = 20.0;

pub(super) type Link = (Cell, Cell, LinkKind);

impl Columns {
    /// Fills in one terrain and one footing for each level.
    pub(super) fn cells(&self, column: Cell, levels: &mut [(Terrain, Footing)]) {
        levels.fill((Terrain::VOID, Footing::NONE));
        let gaps = self.gaps(column);
        if gaps.is_empty() {
            levels[0].1 = Footing::ABYSS;
            return;
        }
        for gap in self.floors(column, Standing::Open) {
            levels[usize::from(gap.level)] = (gap.terrain, gap.footing(self.effort(column, gap)));
        }
        // The others take the levels that are left, in order of height where they can.
        for are_roomy in [true, false] {
            let mut next = 0;
            for gap in gaps {
                if gap.standing == Standing::Open {
                    next = usize::from(gap.level) + 1;
                } else if self.is_roomy(gap) == are_roomy {
                    let mut places = (next..levels.len()).chain((0..next).rev());
                    if let Some(free) = places.find(|&level| levels[level].1 == Footing::NONE) {
                        (levels[free].1, next) = (gap.footing(0), free + 1);
                    }
                }
            }
        }
        if levels.iter().all(|(_, footing)| footing.is_floor()) {
            return;
        }
        // A wall is what those beside it cannot see over.
        let beside = WAYS
            .iter()
            .flat_map(|&way| self.floors(column.toward(way, 1), Standing::Open));
        for viewer in beside {
            let eye = viewer.height + self.limits.height * 9 / 10;
            let (terrain, footing) = &mut levels[usize::from(viewer.level)];
            if !footing.is_floor() && !gaps.iter().any(|gap| gap.holds(eye, eye)) {
                *terrain = Terrain::WALL;
            }
        }
    }

    /// The length of the surface across a cell, in tenths of its side.
    fn effort(&self, column: Cell, gap: &Gap) -> u8 {
        let slopes = [0, 1].map(|way| {
            let ends = [way, way + 2].map(|way| self.step((column, gap), way, Standing::Post));
            let [ahead, behind] = ends.map(|end| end.map_or(gap.height, |(_, end)| end.height));
            let cells = ends.iter().flatten().count().max(1) as i32;
            f64::from(ahead - behind) / f64::from(cells * Footing::PER_CELL)
        });
        let length = (1.0 + slopes[0] * slopes[0] + slopes[1] * slopes[1]).sqrt();
        (10.0 * length + 0.5).min(STEEPEST_EFFORT) as u8
    }

    /// Adds the links that start in a column. One that leads both ways starts at its north or west end.
    pub(super) fn links(&self, column: Cell, links: &mut Vec<Link>) {
        for gap in self.floors(column, Standing::Open) {
            let ways = if self.limits.drop > 0 { 0..4 } else { 0..2 };
            for way in ways {
                let end = match self.step((column, gap), way, Standing::Open) {
                    Some((next, far)) => (way < 2 && far.level != gap.level)
                        .then_some((next.on_level(far.level), LinkKind::Walk)),
                    None => self
                        .landing(column, gap, way)
                        .map(|end| (end, LinkKind::Drop)),
                };
                links.extend(end.map(|(end, kind)| (column.on_level(gap.level), end, kind)));
            }
        }
    }

    /// Where one lands who walks on in a direction, past the edge of a floor.
    fn landing(&self, column: Cell, from: &Gap, way: usize) -> Option<Cell> {
        let (knee, head) = (
            from.height + self.limits.step,
            from.height + self.limits.height,
        );
        for cells in (1..=LONGEST_DROP).take_while(|_| self.limits.drop > 0) {
            let next = column.toward(WAYS[way], cells);
            let gap = self.gaps(next).iter().find(|gap| gap.holds(knee, head))?;
            if gap.standing == Standing::Open {
                let is_drop =
                    (self.limits.step + 1..=self.limits.drop).contains(&(from.height - gap.height));
                return is_drop.then_some(next.on_level(gap.level));
            }
        }
        None
    }
}
