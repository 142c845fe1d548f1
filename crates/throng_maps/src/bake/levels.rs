//! Putting floors on levels, so that open neighbours on one level are always a step apart.
//!
//! A floor lies on the level over every floor that passes under it, in its own column or beside it. So
//! open country is all on level 0, levels rise with height, and a change reaches only a few cells.

use super::{
    column::{Column, Gap, Standing},
    settings::Limits,
};
use throng_nav::{Area, Cell, Direction, GridSize};

/// In the order of a gap's arms.
pub(super) const WAYS: [Direction; 4] = [
    Direction::East,
    Direction::South,
    Direction::West,
    Direction::North,
];

pub(super) struct Columns {
    /// Of one level.
    pub(super) size: GridSize,
    pub(super) limits: Limits,
    all: Vec<Column>,
}

impl Columns {
    pub(super) fn new(size: GridSize, limits: Limits) -> Self {
        let all = vec![Column::new(); size.cell_count()];
        Self { size, limits, all }
    }

    /// Empty off the grid.
    pub(super) fn gaps(&self, column: Cell) -> &[Gap] {
        self.size
            .index_of(column)
            .map_or(&[], |index| &self.all[index])
    }

    /// For a column on the grid.
    pub(super) fn gaps_mut(&mut self, column: Cell) -> &mut Column {
        let index = self.size.index_of(column).unwrap_or_default();
        &mut self.all[index]
    }

    /// Those that have come at least so far.
    pub(super) fn floors(&self, column: Cell, least: Standing) -> impl Iterator<Item = &Gap> {
        self.gaps(column)
            .iter()
            .filter(move |gap| gap.standing >= least)
    }

    /// The floor that a step leads to from one, and its column.
    pub(super) fn step(
        &self,
        (column, gap): (Cell, &Gap),
        way: usize,
        least: Standing,
    ) -> Option<(Cell, &Gap)> {
        let next = column.toward(WAYS[way], 1);
        let found = self
            .floors(next, least)
            .find(|far| gap.leads_to(far, way, &self.limits));
        Some((next, found?))
    }

    /// Works out anew which floors of an area are open, and their levels. Returns how many levels it needs.
    pub(super) fn arrange(&mut self, area: Area) -> u64 {
        let mut stacked = Vec::new();
        for column in area.cells() {
            for index in 0..self.gaps(column).len() {
                let gap = self.gaps(column)[index];
                if gap.standing == Standing::NoFloor {
                    continue;
                }
                let has_post = self.has_post((column, &gap));
                let own = &mut self.gaps_mut(column)[index];
                (own.standing, own.level) = (
                    if has_post {
                        Standing::Post
                    } else {
                        Standing::Open
                    },
                    0,
                );
                let around = WAYS
                    .iter()
                    .map(|&way| column.toward(way, 1))
                    .chain([column]);
                if !has_post && around.into_iter().any(|near| self.gaps(near).len() > 1) {
                    stacked.push((gap.height, column, index));
                }
            }
        }
        stacked.sort_unstable();
        for (_, column, index) in stacked {
            self.gaps_mut(column)[index].level = self.level((column, &self.gaps(column)[index]));
        }
        let mut levels = 1;
        for column in area.cells() {
            for index in 0..self.gaps(column).len() {
                let gap = &self.gaps(column)[index];
                if gap.standing == Standing::Open && self.is_rim((column, gap)) {
                    self.gaps_mut(column)[index].standing = Standing::Rim;
                }
            }
            // Sight needs the other gaps too.
            let roomy = self.gaps(column).iter().filter(|gap| self.is_roomy(gap));
            let tops = self
                .floors(column, Standing::Open)
                .map(|gap| u64::from(gap.level) + 1);
            levels = tops.fold(levels.max(roomy.count() as u64), u64::max);
        }
        levels
    }

    pub(super) fn is_roomy(&self, gap: &Gap) -> bool {
        gap.holds(gap.height, gap.height + self.limits.height)
    }

    /// Whether something stands in a corner that a diagonal step would pass through.
    fn has_post(&self, own @ (_, gap): (Cell, &Gap)) -> bool {
        let mut corners = (0..4).filter(|corner| gap.blocked_corners >> corner & 1 == 1);
        corners.any(|first| {
            let round = |[first, second]: [usize; 2]| {
                self.step(
                    self.step(own, first, Standing::Post)?,
                    second,
                    Standing::Post,
                )
            };
            let second = (first + 1) % 4;
            round([first, second]).and(round([second, first])).is_some()
        })
    }

    fn level(&self, own @ (column, gap): (Cell, &Gap)) -> u16 {
        let lower = |column| {
            self.floors(column, Standing::Rim)
                .filter(|other| other.height < gap.height)
        };
        let beside = (0..4).flat_map(|way| {
            let (next, goes_on) = (
                column.toward(WAYS[way], 1),
                self.step(own, way, Standing::Rim).is_some(),
            );
            lower(next).filter(move |other| {
                let passes_under = || self.step((next, other), way ^ 2, Standing::Rim).is_some();
                !gap.leads_to(other, way, &self.limits) && (goes_on || passes_under())
            })
        });
        let over = lower(column)
            .chain(beside)
            .map(|other| other.level.saturating_add(1));
        over.max().unwrap_or(0)
    }

    /// Whether a lower floor of its level lies beside it, to which no step leads.
    fn is_rim(&self, (column, gap): (Cell, &Gap)) -> bool {
        (0..4).any(|way| {
            let next = column.toward(WAYS[way], 1);
            self.floors(next, Standing::Rim).any(|other| {
                other.level == gap.level
                    && (other.height, next) < (gap.height, column)
                    && !gap.leads_to(other, way, &self.limits)
            })
        })
    }
}
