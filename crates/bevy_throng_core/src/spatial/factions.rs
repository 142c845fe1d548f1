//! Questions about agents that have a [`Faction`]. They pass over the blocks that hold none of those who
//! are wanted, so one in the middle of its own army looks for enemies at next to no cost.

use super::{Faction, Nearby, Neighbor, index::MapIndex};
use crate::movement::walk::BLOCK_SHIFT;
use smallvec::SmallVec;
use throng_nav::{Area, Cell, MapId, MoveClass, Spot};

impl Neighbor {
    /// The square of the distance as the crow flies, from its edge to that of an area.
    #[inline]
    pub fn squared_distance(&self, area: Area) -> u64 {
        squared_gap(self.footprint(), area)
    }
}

#[inline]
fn squared_gap(a: Area, b: Area) -> u64 {
    let near = a.nearest_to(b.min);
    near.squared_distance(b.nearest_to(near))
}

impl MapIndex {
    /// The blocks that hold anybody who is wanted and may touch the area, each with its first cell.
    #[inline]
    fn blocks_with(
        &self,
        area: Area,
        is_wanted: impl Fn(Faction) -> bool + Copy,
    ) -> impl Iterator<Item = (usize, Cell)> {
        let area = self.widened(area);
        let wanted = move || self.members.iter().filter(move |grid| is_wanted(grid.0));
        let is_any = wanted().any(|(_, bits)| bits.any_in(self.blocks, area));
        let [left, top] = [area.min.x, area.min.y].map(|at| at >> BLOCK_SHIFT);
        let rows = self
            .blocks
            .rows_of(area)
            .take_while(move |_| is_any)
            .zip(top..);
        let blocks = rows.flat_map(move |(row, y)| {
            let corner = move |x: u16| {
                Cell::new(x << BLOCK_SHIFT, y << BLOCK_SHIFT).on_level(area.min.level)
            };
            row.zip(left..).map(move |(block, x)| (block, corner(x)))
        });
        blocks.filter(move |&(block, _)| wanted().any(|(_, bits)| bits.count(block) > 0))
    }
}

impl Nearby<'_, '_> {
    /// How many of a faction are in the 8 × 8 block of a cell.
    #[inline]
    pub fn headcount(&self, Spot { map, cell }: Spot, faction: Faction) -> u32 {
        let count = self.index.map(map).and_then(|index| {
            let (_, bits) = index.members.iter().find(|grid| grid.0 == faction)?;
            Some(bits.count(index.blocks.of(cell)?))
        });
        count.unwrap_or(0)
    }

    /// Whether a block near the area holds an agent of a faction that `is_wanted`. It reads a few bits.
    #[inline]
    pub fn may_find(&self, map: MapId, area: Area, is_wanted: impl Fn(Faction) -> bool) -> bool {
        // For the widest that there can be, so that the answer does not depend on who has been here.
        let min = Area::around(area.min, u16::from(MoveClass::MAX_SIDE) - 1).min;
        self.index.map(map).is_some_and(|index| {
            let mut grids = index.members.iter();
            grids.any(|(faction, bits)| {
                is_wanted(*faction) && bits.any_in(index.blocks, Area { min, ..area })
            })
        })
    }

    /// The agents that touch an area and have a faction that `is_wanted`, in no fixed order. On a grid with
    /// heights they may be on any level.
    #[inline]
    pub fn members(
        &self,
        map: MapId,
        area: Area,
        is_wanted: impl Fn(Faction) -> bool + Copy,
    ) -> impl Iterator<Item = Neighbor> {
        let found = self.index.map(map).into_iter().flat_map(move |index| {
            let blocks = index.blocks_with(area, is_wanted);
            blocks.flat_map(move |(block, _)| self.members_of(index, block, is_wanted))
        });
        let spans_levels = self
            .index
            .map(map)
            .is_some_and(|index| index.blocks.spans_levels());
        found.filter(move |one| {
            let nearest = one.footprint().nearest_to(area.min);
            area.contains(if spans_levels {
                nearest.on_level(area.min.level)
            } else {
                nearest
            })
        })
    }

    /// Of the agents within `range` columns and rows of `body` that have a faction that `is_wanted`, the
    /// closest as the crow flies that `accepts` takes; the lowest id among equals. It looks no further than it
    /// must, and shows `accepts` only those that would be the closest so far.
    pub fn closest(
        &self,
        (map, body): (MapId, Area),
        range: u16,
        is_wanted: impl Fn(Faction) -> bool + Copy,
        accepts: impl Fn(&Neighbor) -> bool,
    ) -> Option<Neighbor> {
        let index = self.index.map(map)?;
        let area = body.widened(range);
        let blocks = index.blocks_with(area, is_wanted).map(|(block, min)| {
            let max = Area::around(min, (1 << BLOCK_SHIFT) - 1 + index.overhang).max;
            (squared_gap(Area { min, max }, body) as u32, block as u32)
        });
        let mut blocks = SmallVec::<[_; 128]>::from_iter(blocks);
        blocks.sort_unstable();
        let mut best = None::<(u64, Neighbor)>;
        for (least, block) in blocks {
            if best.is_some_and(|(distance, _)| distance < least.into()) {
                break;
            }
            for one in self.members_of(index, block as usize, is_wanted) {
                let distance = one.squared_distance(body);
                if best.is_none_or(|(known, other)| (distance, one.id) < (known, other.id))
                    && one.footprint().distance(body) <= range
                    && accepts(&one)
                {
                    best = Some((distance, one));
                }
            }
        }
        best.map(|(_, one)| one)
    }

    #[inline]
    fn members_of(
        &self,
        index: &MapIndex,
        block: usize,
        is_wanted: impl Fn(Faction) -> bool,
    ) -> impl Iterator<Item = Neighbor> {
        let entries = index.entries[block].all().iter();
        let wanted = entries.filter(move |entry| entry.has_faction && is_wanted(entry.faction));
        wanted.filter_map(|entry| {
            Some(Neighbor {
                entity: entry.agent,
                id: entry.id,
                cell: self.agents.get(entry.agent).ok()?.cell(),
                side: entry.side,
                faction: entry.faction,
            })
        })
    }
}
