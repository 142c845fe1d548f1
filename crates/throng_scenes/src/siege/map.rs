//! The town, and the wilds round it.

use bevy_throng::{
    ThrongRng,
    nav::{Cost, GridSize},
    prelude::*,
};

/// The horde sleeps at least so far from the rampart.
pub(super) const CLEARING: u16 = 20;
/// Houses keep so far from the rampart, and from the middle.
const MUSTER_GROUND: u16 = 13;
const SQUARE: u16 = 7;
/// Gates are so many cells wide, and lie so far apart.
const GATE_WIDTH: u16 = 3;
const GATE_SPACING: u16 = 64;

pub(super) struct Site {
    pub(super) grid: Grid,
    /// With its rampart.
    pub(super) town: Area,
    pub(super) gates: Vec<Cell>,
    pub(super) rampart: Terrain,
    pub(super) rubble: Terrain,
}

pub(super) fn middle(Area { min, max }: Area) -> Cell {
    Cell::new(min.x.midpoint(max.x), min.y.midpoint(max.y))
}

impl Site {
    /// The town is built in the middle of the map, over whatever is there.
    pub(super) fn new(map: Option<Grid>, horde: u32, rng: &mut ThrongRng) -> Self {
        let reach = (horde.isqrt() * 2 / 5).max(22) as u16;
        let grid = map.unwrap_or_else(|| wilds(horde, reach, rng));
        let (size, mut table) = (grid.size(), grid.table().clone());
        let centre = middle(size.area(0));
        let reach = reach.min(centre.x.min(centre.y) / 2);
        // Archers shoot over a rampart. A table that is full has to do with what it has.
        let mut kind = |name, cost, otherwise| {
            table
                .terrain(name)
                .or_else(|| table.add_terrain(name, cost, false).ok())
                .unwrap_or(otherwise)
        };
        let (rampart, rubble) = (
            kind("rampart", Cost::CLOSED, Terrain::CHASM),
            kind("rubble", Cost::NORMAL, Terrain::GROUND),
        );
        let (mut grid, town, mut gates) = (
            grid.with_table(table),
            Area::around(centre, reach),
            Vec::new(),
        );
        for cell in town.cells() {
            let (across, down) = (cell.x.abs_diff(centre.x), cell.y.abs_diff(centre.y));
            let is_street = |along: u16| {
                (along + GATE_WIDTH / 2) % GATE_SPACING < GATE_WIDTH && along + 4 < reach
            };
            let is_house = |along: u16| {
                (4..8).contains(&(along % 8)) && along / 8 * 8 + 7 + MUSTER_GROUND <= reach
            };
            let terrain = match cell.distance(centre) {
                _ if is_street(across) || is_street(down) => Terrain::FLOOR,
                distance if distance == reach && reach > 0 => rampart,
                distance if distance <= SQUARE => Terrain::FLOOR,
                _ if is_house(across) && is_house(down) => Terrain::WALL,
                _ => Terrain::GROUND,
            };
            gates.extend(
                (cell.distance(centre) == reach && terrain == Terrain::FLOOR && reach > 0)
                    .then_some(cell),
            );
            let _ = grid.set_terrain(cell, terrain);
        }
        Self {
            grid,
            town,
            gates,
            rampart,
            rubble,
        }
    }

    /// The cells that lie so far inside the rampart, in order round the town.
    pub(super) fn ring(&self, inset: u16) -> impl Iterator<Item = Cell> + use<> {
        let centre = middle(self.town);
        let reach = i32::from((centre.x - self.town.min.x).saturating_sub(inset));
        let sides = [(1, 0), (0, 1), (-1, 0), (0, -1)].into_iter();
        sides.flat_map(move |(x, y)| {
            (-reach..reach).filter_map(move |along| {
                centre.offset(x * along + y * reach, y * along - x * reach)
            })
        })
    }
}

/// Meadows with woods and ponds, in which the horde takes about a cell in four.
fn wilds(horde: u32, reach: u16, rng: &mut ThrongRng) -> Grid {
    let cleared = 2 * u64::from(reach + CLEARING);
    let side = (u64::from(horde) * 15 / 4 + cleared * cleared)
        .isqrt()
        .max(cleared + 64);
    let size = GridSize::new(side, side, 1).expect("the most agents need a side of 6,000");
    let (centre, mut terrain) = (
        middle(size.area(0)),
        vec![Terrain::GROUND; size.cell_count()],
    );
    for _ in 0..size.cell_count() / 900 {
        let (heart, radius, is_pond) = (
            rng.cell_in(size.area(0)),
            rng.between(2, 5) as u16,
            rng.below(5) == 0,
        );
        for cell in Area::around(heart, radius).cells() {
            let is_inside = cell.squared_distance(heart) <= u64::from(radius * radius)
                && cell.distance(centre) > reach + CLEARING / 2;
            if let Some(index) = size
                .index_of(cell)
                .filter(|_| is_inside && (is_pond || rng.below(5) < 2))
            {
                terrain[index] = if is_pond {
                    Terrain::WATER
                } else {
                    Terrain::TREE
                };
            }
        }
    }
    Grid::from_terrain(size, terrain)
}
