//! Working a storm field out, a slice at a time: first each cell's weight, and then the costs, which follow
//! from the weights alone.

use super::{
    Battlefield, StormField, StormGoal,
    field::{COST, LENGTHS, LINKED, WALL},
};
use crate::combat::{Breakable, Wall};
use bevy_throng_core::nav::{Area, Cell, ClassView, Cost, Direction, Directions, Spot, Toll};

/// The cells of one slice.
const WEIGHED: usize = 1 << 18;
const SPREAD: usize = 1 << 16;
/// What a step through a packed block costs more, in tenths. It grows with the square of the crowd.
const CROWDING: u32 = 40;
/// Cells wait in a ring of buckets of this width, which spans the dearest step.
const BUCKET: u32 = 32;
const BUCKETS: usize = 4096;
/// How far from a closed goal an open cell is looked for.
const FURTHEST_SEED: u16 = 8;

pub(super) struct Survey {
    /// Its costs are empty until all its weights are there.
    pub(super) field: StormField,
    goal: Cell,
    has_diagonals: bool,
    /// How many slices have spread.
    pub(super) slices: u32,
    rim: Vec<Vec<u32>>,
    bucket: u32,
    waiting: usize,
}

impl Survey {
    pub(super) fn new(view: ClassView, goal: Cell) -> Self {
        let (grid, size) = (view.grid(), view.grid().size());
        let weights = Vec::with_capacity(StormField::len(size));
        Self {
            field: StormField {
                size,
                weights,
                costs: Vec::new(),
                links: Vec::new(),
            },
            goal,
            has_diagonals: grid.table().directions(view.class()) != Directions::Four,
            slices: 0,
            rim: Vec::new(),
            bucket: 0,
            waiting: 0,
        }
    }

    pub(super) fn is_weighed(&self) -> bool {
        self.field.weights.len() == StormField::len(self.field.size)
    }

    /// Does one tick's work, and returns whether the field is done.
    pub(super) fn work(&mut self, view: ClassView, goal: StormGoal, ground: &Battlefield) -> bool {
        if !self.is_weighed() {
            self.weigh(view, goal, ground);
        }
        self.is_weighed() && self.spread()
    }

    fn weigh(&mut self, view: ClassView, goal: StormGoal, ground: &Battlefield) {
        let (size, walls) = (self.field.size, ground.walls.get(goal.zone).ok());
        let (map, weights) = (
            ground.zones.map(goal.zone).unwrap_or_default(),
            &mut self.field.weights,
        );
        let (width, height) = (
            usize::from(size.width()) + 1,
            usize::from(size.height()) + 1,
        );
        let (first, rows) = (weights.len() / width, usize::from(size.levels()) * height);
        weights.truncate(first * width);
        for row in (first..rows).take(WEIGHED.div_ceil(width)) {
            weights.resize((row + 1) * width, 0);
            let Some(y) = (row % height).checked_sub(1) else {
                continue;
            };
            let start = Cell::new(0, y as u16).on_level((row / height) as u16);
            for (x, block) in (0..)
                .step_by(8)
                .zip(weights[row * width + 1..].chunks_mut(8))
            {
                let crowd = ground
                    .nearby
                    .headcount(
                        Spot {
                            map,
                            cell: Cell { x, ..start },
                        },
                        goal.faction,
                    )
                    .min(64);
                let crowding = (crowd * crowd * CROWDING / (64 * 64)) as u16;
                for (x, weight) in (x..).zip(block) {
                    *weight = match view.cost(Cell { x, ..start }) {
                        Cost::CLOSED => {
                            walls.map_or(0, |walls| breaking(view, walls, Cell { x, ..start }))
                        }
                        Cost(cost) => u16::from(cost) + crowding,
                    };
                }
            }
        }
        if weights.len() >= rows * width {
            weights.resize(StormField::len(size), 0);
            self.add_details(view, goal, ground);
        }
    }

    /// The few cells that the rows do not tell of: damaged walls, buildings, gates and links.
    fn add_details(&mut self, view: ClassView, goal: StormGoal, ground: &Battlefield) {
        let field = &mut self.field;
        let mut change = |cell: Cell, change: &dyn Fn(u16) -> u16| {
            for cell in goal.class.cells_touching(Area::around(cell, 0)).cells() {
                field
                    .index(cell)
                    .into_iter()
                    .for_each(|index| field.weights[index] = change(field.weights[index]));
            }
        };
        if let Ok(walls) = ground.walls.get(goal.zone) {
            for (cell, damage) in walls.damaged() {
                let spared = walls
                    .wall_at(view.grid(), cell)
                    .map_or(0, |wall| wall.cost(0) - wall.cost(damage))
                    as u16;
                change(cell, &|old| {
                    if old & WALL == 0 {
                        old
                    } else {
                        WALL | (old & COST).saturating_sub(spared).max(1)
                    }
                });
            }
        }
        for cell in ground.buildings(goal) {
            change(cell, &|old| {
                if old == 0 {
                    WALL | (10 * Wall::STEPS)
                } else {
                    old
                }
            });
        }
        for (cell, can_break) in ground.gates(goal) {
            change(cell, &|old| {
                if old == 0 || !can_break {
                    0
                } else {
                    WALL | (old & COST).max(10 * Wall::STEPS)
                }
            });
        }
        field.links = view
            .grid()
            .links()
            .flat_map(|(a, b)| [(a, b), (b, a)])
            .collect();
        field.links.sort_unstable();
        for index in Vec::from_iter(
            field
                .links
                .iter()
                .filter_map(|&(cell, _)| field.index(cell)),
        ) {
            field.weights[index] |= LINKED * u16::from(field.weights[index] != 0);
        }
    }

    /// Spreads one slice, and returns whether that was the last.
    pub(super) fn spread(&mut self) -> bool {
        if self.slices == 0 {
            self.seed();
        }
        self.slices += 1;
        let strides = Direction::ALL.map(|way| self.field.stride(way));
        let mut left = SPREAD;
        while self.waiting > 0 && left > 0 {
            let Some(index) = self.rim[self.bucket as usize % BUCKETS].pop() else {
                self.bucket += 1;
                continue;
            };
            self.waiting -= 1;
            let (index, cost) = (index as usize, self.field.costs[index as usize]);
            if cost / BUCKET != self.bucket {
                continue;
            }
            left -= 1;
            let own = self.field.weights[index];
            let beside = strides.map(|stride| index.wrapping_add_signed(stride));
            let weights = beside.map(|index| self.field.weights.get(index).copied().unwrap_or(0));
            let is_open = |weight: u16| weight != 0 && weight & WALL == 0;
            for way in [0, 2, 4, 6] {
                self.offer(beside[way], weights[way], cost, LENGTHS[0]);
                if self.has_diagonals
                    && [own, weights[way], weights[way + 1], weights[(way + 2) % 8]]
                        .into_iter()
                        .all(is_open)
                {
                    self.offer(beside[way + 1], weights[way + 1], cost, LENGTHS[1]);
                }
            }
            if own & LINKED != 0 {
                self.take_links(index, cost);
            }
        }
        self.waiting == 0
    }

    fn seed(&mut self) {
        (self.field.costs, self.rim) = (
            vec![u32::MAX; self.field.weights.len()],
            vec![Vec::new(); BUCKETS],
        );
        let field = &self.field;
        let open_within = |range| {
            let indices = Area::around(self.goal, range)
                .cells()
                .filter_map(|cell| field.index(cell));
            indices.filter(move |&index| {
                field.weights[index] != 0 && (range == 0 || field.weights[index] & WALL == 0)
            })
        };
        // A little further, so that a building is come at from every side.
        let nearest = (0..=FURTHEST_SEED).find(|&range| open_within(range).next().is_some());
        let seeds = nearest
            .into_iter()
            .flat_map(|range| open_within(range + u16::from(range > 0)));
        self.rim[0] = seeds.map(|index| index as u32).collect();
        self.rim[0]
            .iter()
            .for_each(|&index| self.field.costs[index as usize] = 0);
        self.waiting = self.rim[0].len();
    }

    #[inline]
    fn offer(&mut self, index: usize, weight: u16, beyond: u32, length: u32) {
        let cost = beyond.saturating_add(u32::from(weight & COST) * length);
        if weight & COST != 0 && cost < self.field.costs[index] {
            self.field.costs[index] = cost;
            self.rim[(cost / BUCKET) as usize % BUCKETS].push(index as u32);
            self.waiting += 1;
        }
    }

    #[cold]
    fn take_links(&mut self, index: usize, cost: u32) {
        let (width, height) = (
            usize::from(self.field.size.width()) + 1,
            usize::from(self.field.size.height()) + 1,
        );
        let [x, y] =
            [index % width, index / width % height].map(|padded| (padded as u16).wrapping_sub(1));
        let (cell, field) = (
            Cell::new(x, y).on_level((index / width / height) as u16),
            &self.field,
        );
        let own = field.links[field.links.partition_point(|link| link.0 < cell)..]
            .iter()
            .take_while(|link| link.0 == cell);
        for far in Vec::from_iter(own.filter_map(|link| field.index(link.1))) {
            self.offer(far, self.field.weights[far], cost, LENGTHS[0]);
        }
    }
}

/// The weight of a cell that is closed to a class, which is 0 unless breaking walls would open it.
fn breaking(view: ClassView, walls: &Breakable, cell: Cell) -> u16 {
    let (grid, narrow) = (view.grid(), view.class().with_side(1));
    let closed = view
        .class()
        .footprint(cell)
        .cells()
        .filter(|&cell| !grid.is_open(narrow, cell));
    let costs = closed.map(|cell| {
        let mut wall = walls
            .wall_at(grid, cell)
            .filter(|_| grid.toll(narrow, cell) != Toll::FORBIDDEN)?;
        let mut cost = 0;
        // What a wall leaves may be a wall again, but not for ever.
        for _ in 0..8 {
            cost += wall.cost(0);
            match grid.table().cost(narrow, wall.leaves) {
                Cost::CLOSED => wall = walls.wall_of(wall.leaves)?,
                Cost(step) => return Some(cost + u32::from(step)),
            }
        }
        None
    });
    costs
        .sum::<Option<u32>>()
        .map_or(0, |cost| WALL | cost.clamp(1, COST.into()) as u16)
}
