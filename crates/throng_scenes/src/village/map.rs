//! The village's map: one hamlet for every hundred villagers, joined by roads.

use super::Furniture;
use crate::maps::{OpenCells, blob, block, fill, room};
use bevy_throng::{ThrongRng, nav::GridSize, prelude::*};

const HAMLET: u16 = 48;
const VILLAGERS_PER_HAMLET: u64 = 100;
/// The largest square of two levels that a grid can be.
const MOST_HAMLETS_A_SIDE: u64 = 170;

pub(crate) struct Layout {
    pub(crate) grid: Grid,
    pub(crate) furniture: Vec<(Furniture, Cell)>,
    /// A home and a square for each villager.
    pub(crate) homes: Vec<(Cell, Cell)>,
}

pub(super) fn hamlets(villagers: u64, rng: &mut ThrongRng) -> Layout {
    let count = villagers
        .div_ceil(VILLAGERS_PER_HAMLET)
        .clamp(1, MOST_HAMLETS_A_SIDE.pow(2));
    let columns = (count - 1).isqrt() + 1;
    let [width, height] =
        [columns, count.div_ceil(columns)].map(|hamlets| hamlets * u64::from(HAMLET));
    let size = GridSize::new(width, height, 2).expect("the count is clamped to a valid size");
    let ground = |cell: Cell| match (cell.level, cell.x % HAMLET, cell.y % HAMLET) {
        (1.., ..) => Terrain::VOID,
        (_, 23 | 24, _) | (_, _, 23 | 24) => Terrain::ROAD,
        _ => Terrain::GROUND,
    };
    let mut layout = Layout {
        grid: Grid::from_fn(size, ground),
        furniture: Vec::new(),
        homes: Vec::new(),
    };
    for hamlet in 0..count {
        let [x, y] = [hamlet % columns, hamlet / columns].map(|at| at as u16 * HAMLET);
        Hamlet {
            layout: &mut layout,
            corner: Cell::new(x, y),
        }
        .build(rng);
    }
    layout
}

/// Scatters the same furniture over a map of the user's.
pub(super) fn furnish(grid: Grid, villagers: u64, rng: &mut ThrongRng) -> Layout {
    use Furniture::{Bed, Privy, Seat, Stall, Workbench};
    let (open, mut furniture, mut homes) = (OpenCells::new(&grid), Vec::new(), Vec::new());
    for _ in 0..villagers.div_ceil(12).max(1) {
        let Some(square) = open.draw(rng) else { break };
        let view = grid.view(MoveClass::WALKER);
        for kind in [
            Bed, Bed, Bed, Bed, Bed, Seat, Seat, Stall, Stall, Workbench, Workbench, Workbench,
            Privy,
        ] {
            let mut near = (0..16).map(|_| rng.cell_in(Area::around(square, 12)));
            let cell = near.find(|&cell| view.is_some_and(|view| view.connected(square, cell)));
            furniture.push((kind, cell.unwrap_or(square)));
        }
        let beds = &furniture[furniture.len() - 13..][..4];
        homes.extend(beds.iter().flat_map(|&(_, bed)| [(bed, square); 3]));
    }
    Layout {
        grid,
        furniture,
        homes,
    }
}

struct Hamlet<'a> {
    layout: &'a mut Layout,
    corner: Cell,
}

impl Hamlet<'_> {
    fn at(&self, x: u16, y: u16) -> Cell {
        Cell::new(self.corner.x + x, self.corner.y + y)
    }

    fn set(&mut self, cell: Cell, terrain: Terrain) {
        let _ = self.layout.grid.set_terrain(cell, terrain);
    }

    fn room(&mut self, corner: Cell, width: u16, height: u16, door: Option<Cell>) {
        room(&mut self.layout.grid, corner, width, height);
        door.into_iter()
            .for_each(|door| self.set(door, Terrain::DOOR));
    }

    /// Furniture in columns and rows, so many cells apart.
    fn furnish(&mut self, kind: Furniture, first: Cell, (columns, rows): (u16, u16), gap: u16) {
        for spot in block(Cell::default(), columns, rows).cells() {
            let cell = Cell {
                x: first.x + spot.x * gap,
                y: first.y + spot.y * gap,
                ..first
            };
            self.layout.furniture.push((kind, cell));
        }
    }

    fn build(&mut self, rng: &mut ThrongRng) {
        let first_piece = self.layout.furniture.len();
        for (x, y) in [(2, 3), (12, 3), (2, 13), (12, 13)] {
            self.room(self.at(x, y), 9, 7, Some(self.at(x + 4, y + 6)));
            self.furnish(Furniture::Bed, self.at(x + 2, y + 2), (3, 2), 2);
        }
        self.tavern();
        for y in [3, 8, 13, 18] {
            self.room(self.at(43, y), 4, 3, Some(self.at(43, y + 1)));
            self.furnish(Furniture::Privy, self.at(45, y + 1), (1, 1), 0);
        }
        for x in [2, 12] {
            self.room(self.at(x, 27), 9, 8, Some(self.at(x + 4, 27)));
            self.furnish(Furniture::Workbench, self.at(x + 2, 30), (3, 2), 2);
        }
        let (field, market) = (block(self.at(2, 37), 19, 8), block(self.at(25, 25), 17, 17));
        fill(&mut self.layout.grid, field, Terrain::MUD);
        self.furnish(Furniture::Workbench, self.at(4, 39), (5, 2), 3);
        fill(&mut self.layout.grid, market, Terrain::ROAD);
        for (x, y) in [(27, 27), (27, 39)] {
            self.furnish(Furniture::Stall, self.at(x, y), (5, 1), 3);
        }
        let (square, pond) = (self.at(33, 33), self.at(44, 44));
        blob(
            &mut self.layout.grid,
            pond,
            rng.between(1, 2) as u16,
            Terrain::WATER,
        );
        for along in (0..HAMLET)
            .step_by(2)
            .filter(|along| !(20..28).contains(along))
        {
            for cell in [self.at(along, 0), self.at(0, along), self.at(along, 46)] {
                if rng.below(3) == 0 && self.layout.grid.terrain(cell) == Some(Terrain::GROUND) {
                    self.set(cell, Terrain::TREE);
                }
            }
        }
        let Layout {
            furniture, homes, ..
        } = &mut *self.layout;
        let beds = furniture[first_piece..]
            .iter()
            .filter(|piece| piece.0 == Furniture::Bed);
        homes.extend(
            beds.cycle()
                .take(VILLAGERS_PER_HAMLET as usize)
                .map(|&(_, bed)| (bed, square)),
        );
    }

    /// Seats below, and beds on an upper floor.
    fn tavern(&mut self) {
        let (corner, stairs) = (self.at(27, 4), self.at(39, 5));
        self.room(corner, 14, 15, Some(self.at(33, 18)));
        self.set(self.at(27, 11), Terrain::DOOR);
        self.furnish(Furniture::Seat, self.at(29, 7), (5, 5), 2);
        self.room(corner.on_level(1), 14, 9, None);
        self.furnish(Furniture::Bed, self.at(29, 6).on_level(1), (5, 3), 2);
        for level in [0, 1] {
            self.set(stairs.on_level(level), Terrain::STAIRS);
        }
        let _ = self.layout.grid.link(stairs, stairs.on_level(1));
    }
}
