//! Reading a storm field.

use crate::combat::Breakable;
use bevy_throng_core::{
    ThrongRng,
    nav::{Cell, ClassView, Direction, GridSize},
};

/// The low bits of a weight are its cost in tenths of a step, and 0 closes the cell.
pub(super) const COST: u16 = (1 << 14) - 1;
/// It must be broken, and so cannot be passed on a diagonal.
pub(super) const WALL: u16 = 1 << 14;
pub(super) const LINKED: u16 = 1 << 15;
/// What a weight is multiplied by for a straight step, and for a diagonal one.
pub(super) const LENGTHS: [u32; 2] = [5, 7];

/// Longer routes would be booked as traffic, which the field has counted already.
const LONGEST_LEG: u8 = 8;
/// Steps that differ by less than this are drawn by lot, so that a horde does not walk in files.
const LOT: u32 = 16;

/// The cost from every cell of a zone to a [`StormGoal`](super::StormGoal), by walking and by breaking walls.
pub struct StormField {
    pub(super) size: GridSize,
    /// By cell, with a closed row before each level and after the last, and a closed cell before each row.
    pub(super) weights: Vec<u16>,
    pub(super) costs: Vec<u32>,
    /// Both ways, and in order.
    pub(super) links: Vec<(Cell, Cell)>,
}

/// What a member of a horde should do next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Advance {
    /// Walk to this cell, which is a few steps away and free.
    Walk(Cell),
    /// Attack this cell beside it.
    Break(Cell),
    /// Stand, since it is there or others are in the way.
    Wait,
    /// No way leads to the goal, even through walls.
    NoWay,
}

impl StormField {
    pub(super) fn len(size: GridSize) -> usize {
        (usize::from(size.levels()) * (usize::from(size.height()) + 1) + 1)
            * (usize::from(size.width()) + 1)
            + 1
    }

    #[inline]
    pub(super) fn index(&self, cell: Cell) -> Option<usize> {
        let row = usize::from(cell.level) * (usize::from(self.size.height()) + 1)
            + usize::from(cell.y)
            + 1;
        self.size
            .contains(cell)
            .then(|| row * (usize::from(self.size.width()) + 1) + usize::from(cell.x) + 1)
    }

    #[inline]
    pub(super) fn stride(&self, way: Direction) -> isize {
        let (x, y) = way.offset();
        y as isize * (self.size.width() as isize + 1) + x as isize
    }

    /// What the way from a cell costs, in tenths of a step; `None` if there is none.
    pub fn cost(&self, cell: Cell) -> Option<u32> {
        Some(self.costs[self.index(cell)?])
            .filter(|&cost| cost != u32::MAX)
            .map(|cost| cost / LENGTHS[0])
    }

    /// What one who stands on a cell should do, on the map as it is now. It keeps off the cells that
    /// `is_taken`, so a horde that is held up stands still and costs little. One who is held up beside a wall
    /// attacks that.
    pub fn advance(
        &self,
        (view, walls): (ClassView, Option<&Breakable>),
        from: Cell,
        is_taken: impl Fn(Cell) -> bool,
        rng: &mut ThrongRng,
    ) -> Advance {
        let wall_toward = |at: Cell, way: Direction| {
            let (walls, grid, class) = (
                walls.filter(|_| !way.is_diagonal())?,
                view.grid(),
                view.class(),
            );
            let mut ahead = class.footprint(at.toward(way, 1)).cells();
            ahead.find(|&cell| {
                !grid.is_open(class.with_side(1), cell) && walls.wall_at(grid, cell).is_some()
            })
        };
        let (mut at, mut has_way) = (from, false);
        for _ in 0..LONGEST_LEG {
            let Some(index) = self.index(at) else { break };
            let (here, weight, mut lots) =
                (self.costs[index], self.weights[index], rng.below(u32::MAX));
            // Each with its cost: the cheapest free step, and the cheapest wall.
            let (mut step, mut wall) = (None, None);
            for way in Direction::ALL {
                let (next, lot) = (at.toward(way, 1), lots % LOT);
                let beyond = self.costs[index.wrapping_add_signed(self.stride(way))];
                lots /= LOT;
                has_way |= beyond != u32::MAX;
                if beyond >= here {
                    continue;
                }
                let length = LENGTHS[usize::from(way.is_diagonal())];
                let cost = beyond.saturating_add(u32::from(weight & COST).min(50) * length + lot);
                if !view.can_step(at, way) {
                    wall = lesser(wall, wall_toward(at, way).map(|cell| (cost, cell)));
                } else if step.is_none_or(|(known, _)| cost < known) && !is_taken(next) {
                    step = Some((cost, next));
                }
            }
            let linked = if weight & LINKED != 0 {
                view.grid().links_from(at)
            } else {
                &[]
            };
            let links = linked
                .iter()
                .filter_map(|&far| Some((self.costs[self.index(far)?], far)));
            let link = links
                .filter(|&(cost, far)| cost < here && view.is_open(far))
                .min();
            has_way |= here != u32::MAX;
            match lesser(lesser(step, link), wall) {
                Some((_, cell)) if wall.is_some_and(|own| own.1 == cell) => {
                    return if at == from {
                        Advance::Break(cell)
                    } else {
                        Advance::Walk(at)
                    };
                }
                Some((_, cell)) => at = cell,
                None => break,
            }
        }
        let Some(index) = self.index(from).filter(|_| has_way) else {
            return Advance::NoWay;
        };
        if at != from {
            return Advance::Walk(at);
        }
        let leads_in = |way: &Direction| {
            let beside = index.wrapping_add_signed(self.stride(*way));
            let (weight, cost) = (self.weights[beside], self.costs[beside]);
            weight & WALL != 0
                && cost.saturating_sub(u32::from(weight & COST) * LENGTHS[0]) < self.costs[index]
        };
        let wall = Direction::ALL
            .into_iter()
            .filter(leads_in)
            .find_map(|way| wall_toward(from, way));
        wall.map_or(Advance::Wait, Advance::Break)
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.weights[..]) + size_of_val(&self.costs[..])
    }
}

#[inline]
fn lesser(a: Option<(u32, Cell)>, b: Option<(u32, Cell)>) -> Option<(u32, Cell)> {
    a.into_iter().chain(b).min()
}
