//! The successors of one node: jump point search that never cuts a corner.
//!
//! Jumping is sound only where all neighbours cost the same, so a run stops at a junction, and a
//! junction is expanded in every direction. With four directions, a run along a row takes the part
//! of the diagonal one.

use super::{
    DIAGONAL, STRAIGHT,
    estimate::Estimate,
    frontier::{Arrival, Frontier, Node},
    ways::ways_off,
};
use crate::{Area, Cell, ClassView, Direction, Directions, Maps, MoveClass, Spot, layer::PASSAGE};

/// A sweep that has strayed this many straight steps from the best estimate goes back on
/// the open list, where it usually stays.
const STRAY: u64 = 12;
const WORK_PER_NODE: u64 = 12;
const WORK_PER_OFFER: u64 = 4;

pub(super) struct Expansion<'a> {
    view: ClassView<'a>,
    estimate: &'a Estimate,
    frontier: &'a mut Frontier,
    /// Empty on the other maps.
    goals: &'a [Area],
    id: u32,
    node: Node,
    work: u64,
}

impl<'a> Expansion<'a> {
    #[inline]
    pub(super) fn new(
        view: ClassView<'a>,
        estimate: &'a Estimate,
        frontier: &'a mut Frontier,
        id: u32,
        node: Node,
    ) -> Self {
        let is_on_goal_map = node.spot.map == estimate.map;
        Self {
            view,
            estimate,
            frontier,
            goals: if is_on_goal_map { &estimate.goals } else { &[] },
            id,
            node,
            work: WORK_PER_NODE,
        }
    }

    #[inline]
    pub(super) fn work(&self) -> u64 {
        self.work
    }

    #[inline]
    pub(super) fn run(&mut self, maps: &impl Maps, class: MoveClass, index: usize) {
        let junction = self.view.layer.junctions[index];
        if junction & PASSAGE != 0 {
            self.take_passages(maps, class);
        }
        match self.view.layer.directions {
            Directions::Four => self.walk::<false>(index, junction != 0),
            Directions::Eight => self.walk::<true>(index, junction != 0),
        }
    }

    fn walk<const EIGHT: bool>(&mut self, index: usize, is_junction: bool) {
        let layer = self.view.layer;
        let is_sweep = |direction: Direction| match EIGHT {
            true => direction.is_diagonal(),
            false => matches!(direction, Direction::East | Direction::West),
        };
        let mut directions = layer.moves[index];
        if let Arrival::Walk(direction) = self.node.arrival
            && !is_junction
        {
            let (ahead, turn) = (direction.bit(), if EIGHT { 1 } else { 2 });
            let fan = ahead | ahead.rotate_left(turn) | ahead.rotate_right(turn);
            directions &= if is_sweep(direction) {
                fan
            } else {
                let before = index.wrapping_add_signed(-layer.size.stride(direction));
                let sides =
                    layer.sides_opening(before.min(layer.moves.len() - 1), index, direction);
                ahead | sides | fan & (sides.rotate_left(1) | sides.rotate_right(1))
            };
        }
        while directions != 0 {
            let direction = Direction::from_bits(directions.trailing_zeros() as u8);
            directions &= directions - 1;
            let (cell, cost) = (self.node.spot.cell, self.node.cost);
            // Every cell of a run costs what its first does, or the run would have stopped.
            let price = u64::from(match layer.has_one_cost {
                true => layer.lowest_cost,
                false => layer.costs[index.wrapping_add_signed(layer.size.stride(direction))],
            });
            if is_sweep(direction) {
                self.sweep::<EIGHT>(index, direction, price);
            } else {
                self.run_straight(cell, cost, direction, price);
            }
        }
    }

    #[inline(always)]
    fn run_straight(&mut self, from: Cell, cost: u64, direction: Direction, price: u64) {
        let (mut steps, mut stops) = self.view.layer.jumps.run(from, direction);
        for goal in self.goals {
            let entry = goal.nearest_to(from);
            let is_in_line = match direction {
                Direction::East | Direction::West => entry.y == from.y,
                _ => entry.x == from.x,
            };
            if is_in_line {
                let distance = from.distance(entry);
                if distance <= steps && from.toward(direction, distance) == entry {
                    (steps, stops) = (distance, true);
                }
            }
        }
        if stops {
            let cost = cost + u64::from(steps) * STRAIGHT * price;
            self.offer_walk(from.toward(direction, steps), cost, direction);
        }
    }

    /// Offers what the straight runs to either side find, without a node for each turn.
    #[inline]
    fn sweep<const EIGHT: bool>(&mut self, mut index: usize, direction: Direction, price: u64) {
        let (length, turn) = if EIGHT { (DIAGONAL, 1) } else { (STRAIGHT, 2) };
        let layer = self.view.layer;
        let stride = layer.size.stride(direction);
        let limit = self.frontier.best + STRAY * STRAIGHT * price;
        let (mut spot, mut cost) = (self.node.spot, self.node.cost);
        while layer.moves[index] & direction.bit() != 0 {
            index = index.wrapping_add_signed(stride);
            spot.cell = spot.cell.toward(direction, 1);
            cost += length * price;
            self.work += 1;
            let left = self.estimate.cost_from(self.view, spot);
            if layer.junctions[index] != 0 || left == 0 || cost + left > limit {
                return self.offer_walk(spot.cell, cost, direction);
            }
            self.run_straight(spot.cell, cost, direction.turned(turn), price);
            self.run_straight(spot.cell, cost, direction.turned(8 - turn), price);
        }
    }

    #[cold]
    fn take_passages(&mut self, maps: &impl Maps, class: MoveClass) {
        let Node { spot, cost, .. } = self.node;
        for way in ways_off(maps, class, self.view, spot, self.estimate.takes_portals) {
            self.offer(way.view, way.end, cost + way.cost, way.arrival);
        }
    }

    #[inline]
    fn offer_walk(&mut self, cell: Cell, cost: u64, direction: Direction) {
        let map = self.node.spot.map;
        self.offer(
            self.view,
            Spot { map, cell },
            cost,
            Arrival::Walk(direction),
        );
    }

    #[inline]
    fn offer(&mut self, view: ClassView, spot: Spot, cost: u64, arrival: Arrival) {
        self.work += WORK_PER_OFFER;
        let node = Node::new(spot, cost, self.id, arrival);
        self.frontier
            .offer(node, || self.estimate.cost_from(view, spot));
    }
}
