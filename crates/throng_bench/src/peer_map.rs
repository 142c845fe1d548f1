//! A map as a careful user of `pathfinding` would keep it: legal moves and regions worked out
//! once, cells as single integers, and no allocation for successors.

use bevy_throng::{
    ThrongRng,
    nav::{Area, Cell, Direction, Grid, MoveClass},
};

pub struct PeerMap {
    width: u32,
    area: Area,
    moves: Vec<u8>,
    /// 0 where closed.
    regions: Vec<u32>,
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
        Self {
            width: grid.size().width().into(),
            area: grid.size().area(0),
            moves: grid.size().cells().map(moves).collect(),
            regions: grid.size().cells().map(region).collect(),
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

    /// An optimal route by `pathfinding`'s A*, start included.
    pub fn astar(&self, from: u32, to: u32) -> Option<Vec<u32>> {
        let goal = self.cell(to);
        let successors = |&at: &u32| {
            let moves = self.moves[at as usize];
            let legal = Direction::ALL
                .into_iter()
                .filter(move |&to| moves >> to as u8 & 1 == 1);
            legal.map(move |direction| {
                let (dx, dy) = direction.offset();
                let cost: u32 = if direction.is_diagonal() { 577 } else { 408 };
                (at.wrapping_add_signed(dy * self.width as i32 + dx), cost)
            })
        };
        let octile = |&at: &u32| {
            let cell = self.cell(at);
            let (dx, dy) = (
                u32::from(cell.x.abs_diff(goal.x)),
                u32::from(cell.y.abs_diff(goal.y)),
            );
            dx.max(dy) * 408 + dx.min(dy) * 169
        };
        pathfinding::prelude::astar(&from, successors, octile, |&at| at == to)
            .map(|(route, _)| route)
    }
}
