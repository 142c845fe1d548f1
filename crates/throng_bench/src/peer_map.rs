//! A map as a careful user of `pathfinding` would keep it: legal moves and regions worked out
//! once, cells as single integers, and no allocation for successors.

use bevy_throng::{
    ThrongRng,
    nav::{Area, Cell, Direction, Directions, Grid, MoveClass},
};

pub struct PeerMap {
    width: u32,
    area: Area,
    moves: Vec<u8>,
    /// 0 where closed.
    regions: Vec<u32>,
    costs: Vec<u8>,
    lowest_cost: u32,
    /// What a diagonal, or the two steps in its place, is longer than a straight step.
    diagonal_extra: u32,
}

impl PeerMap {
    pub fn new(grid: &Grid) -> Self {
        let view = grid
            .view(MoveClass::WALKER)
            .expect("every table has walkers");
        let moves = |cell| {
            let legal = Direction::ALL
                .into_iter()
                .filter(|&to| view.can_step(cell, to));
            legal.fold(0, |mask, to| mask | 1 << to as u8)
        };
        let region = |cell| view.region(cell).map_or(0, |region| region.index());
        let costs: Vec<_> = grid.size().cells().map(|cell| view.cost(cell).0).collect();
        let lowest = costs.iter().filter(|&&cost| cost > 0).min();
        Self {
            width: grid.size().width().into(),
            area: grid.size().area(0),
            moves: grid.size().cells().map(moves).collect(),
            regions: grid.size().cells().map(region).collect(),
            lowest_cost: lowest.map_or(1, |&cost| cost.into()),
            costs,
            diagonal_extra: match grid.table().directions(MoveClass::WALKER) {
                Directions::Four => 408,
                _ => 169,
            },
        }
    }

    pub fn index(&self, cell: Cell) -> u32 {
        u32::from(cell.y) * self.width + u32::from(cell.x)
    }

    pub fn cell(&self, index: u32) -> Cell {
        Cell::new((index % self.width) as u16, (index / self.width) as u16)
    }

    pub fn random_open_cell(&self, rng: &mut ThrongRng) -> u32 {
        let mut guesses = std::iter::repeat_with(|| self.index(rng.cell_in(self.area)));
        guesses
            .find(|&cell| self.regions[cell as usize] != 0)
            .expect("the guesses never end")
    }

    /// Another reachable cell within 10.
    pub fn wander_goal(&self, from: u32, rng: &mut ThrongRng) -> Option<u32> {
        let near = self.area.intersection(Area::around(self.cell(from), 10))?;
        let mut guesses = (0..64).map(|_| self.index(rng.cell_in(near)));
        guesses.find(|&to| to != from && self.regions[to as usize] == self.regions[from as usize])
    }

    pub fn is_diagonal(&self, from: u32, to: u32) -> bool {
        let apart = from.abs_diff(to);
        apart != 1 && apart != self.width
    }

    /// What a step into a cell costs.
    pub fn price(&self, direction: Direction, to: u32) -> u32 {
        length(direction) * u32::from(self.costs[to as usize])
    }

    /// A shortest route by `pathfinding`'s A*, start included.
    pub fn astar(&self, from: u32, to: u32) -> Option<Vec<u32>> {
        let found = self.search(from, to, 1, |direction, _| length(direction));
        found.map(|(route, _)| route)
    }

    /// A cheapest route and its cost.
    pub fn weighted_astar(&self, from: u32, to: u32) -> Option<(Vec<u32>, u32)> {
        self.search(from, to, self.lowest_cost, |direction, to| {
            self.price(direction, to)
        })
    }

    #[inline]
    fn search(
        &self,
        from: u32,
        to: u32,
        lowest_cost: u32,
        price: impl Fn(Direction, u32) -> u32 + Copy,
    ) -> Option<(Vec<u32>, u32)> {
        let goal = self.cell(to);
        let successors = |&at: &u32| {
            let moves = self.moves[at as usize];
            let legal = Direction::ALL
                .into_iter()
                .filter(move |&to| moves >> to as u8 & 1 == 1);
            legal.map(move |direction| {
                let (dx, dy) = direction.offset();
                let next = at.wrapping_add_signed(dy * self.width as i32 + dx);
                (next, price(direction, next))
            })
        };
        let estimate = |&at: &u32| {
            let cell = self.cell(at);
            let (dx, dy) = (
                u32::from(cell.x.abs_diff(goal.x)),
                u32::from(cell.y.abs_diff(goal.y)),
            );
            (dx.max(dy) * 408 + dx.min(dy) * self.diagonal_extra) * lowest_cost
        };
        pathfinding::prelude::astar(&from, successors, estimate, |&at| at == to)
    }
}

fn length(direction: Direction) -> u32 {
    if direction.is_diagonal() { 577 } else { 408 }
}
