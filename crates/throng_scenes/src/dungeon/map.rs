//! The dungeon's maps: halls with wide arches, one pack to a hall.

use crate::maps::{OpenCells, blob, block, fill};
use bevy_throng::{ThrongRng, mob::SpawnArea, nav::GridSize, prelude::*};

const HALL: u16 = 18;
const PACK: u64 = 8;
const MOST_GATES_A_SIDE: u16 = 6;
/// In the proportions in which they are drawn.
const SPECIES: [&str; 8] = [
    "grazer",
    "grazer",
    "grazer",
    "hunter",
    "hunter",
    "pack beast",
    "pack beast",
    "looter",
];

pub(super) struct Floor {
    pub(super) grid: Grid,
    /// A portal onward, and beside it the cell where one arrives. There is at least one.
    pub(super) gates: Vec<(Cell, Cell)>,
    pub(super) spawns: Vec<SpawnArea>,
}

pub(super) fn halls(mobs: u64, has_boss: bool, rng: &mut ThrongRng) -> Floor {
    // The first gate's hall stays empty, so that a player has a moment to look around.
    let side = ((mobs.div_ceil(PACK)).isqrt() + 1).max(3) as u16;
    let cells = u64::from(side * HALL + 1);
    let size = GridSize::new(cells, cells, 1).expect("the agent limit keeps the side valid");
    let is_wall = |along: u16, across: u16| {
        let is_edge = across == 0 || across == side * HALL;
        across.is_multiple_of(HALL) && (is_edge || !(5..14).contains(&(along % HALL)))
    };
    let mut grid = Grid::from_fn(size, |cell| {
        match is_wall(cell.x, cell.y) || is_wall(cell.y, cell.x) {
            true => Terrain::WALL,
            false => Terrain::FLOOR,
        }
    });
    let spacing = side.div_ceil(MOST_GATES_A_SIDE).max(4);
    let (mut gates, mut lairs) = (Vec::new(), Vec::new());
    for hall in block(Cell::default(), side, side).cells() {
        let corner = Cell::new(hall.x * HALL + 1, hall.y * HALL + 1);
        let centre = Cell::new(corner.x + 8, corner.y + 8);
        if hall.x % spacing == 1 && hall.y % spacing == 1 {
            fill(&mut grid, Area::around(centre, 1), Terrain::SHALLOWS);
            gates.push((centre, Cell::new(centre.x, centre.y + 3)));
            if gates.len() == 1 {
                continue;
            }
        } else {
            decorate(&mut grid, centre, rng);
        }
        lairs.push(block(corner, HALL - 1, HALL - 1));
    }
    let spawns = packs(&lairs, mobs, has_boss, rng);
    Floor {
        grid,
        gates,
        spawns,
    }
}

/// Scatters the packs over a map of the user's.
pub(super) fn populate(grid: Grid, mobs: u64, has_boss: bool, rng: &mut ThrongRng) -> Floor {
    let open = OpenCells::new(&grid);
    let mut draw = || open.draw(rng).unwrap_or_default();
    let gate = draw();
    let lairs: Vec<_> = (0..mobs.div_ceil(PACK).max(1))
        .map(|_| Area::around(draw(), 8))
        .collect();
    let spawns = packs(&lairs, mobs, has_boss, rng);
    Floor {
        grid,
        gates: vec![(gate, gate)],
        spawns,
    }
}

fn decorate(grid: &mut Grid, centre: Cell, rng: &mut ThrongRng) {
    match rng.below(6) {
        0 => blob(grid, centre, 2, Terrain::CHASM),
        1 => blob(grid, centre, 1, Terrain::WATER),
        2 | 3 => {
            for (dx, dy) in [(-4, -4), (4, -4), (-4, 4), (4, 4)] {
                centre
                    .offset(dx, dy)
                    .into_iter()
                    .for_each(|pillar| _ = grid.set_terrain(pillar, Terrain::WALL));
            }
        }
        _ => {}
    }
}

fn packs(lairs: &[Area], mobs: u64, has_boss: bool, rng: &mut ThrongRng) -> Vec<SpawnArea> {
    let bosses = u64::from(has_boss).min(mobs);
    let (others, count) = (mobs - bosses, lairs.len() as u64);
    let packs = (0..).zip(lairs).map(|(number, &lair)| {
        let species = SPECIES[rng.below(SPECIES.len() as u32) as usize];
        SpawnArea::new(species, ((others + number) / count) as u32, lair)
    });
    // Near the first gate, so that the hero can reach it however large the map is.
    let throne = lairs[lairs.len().isqrt().min(lairs.len() - 1)];
    packs
        .chain([SpawnArea::new("boss", bosses as u32, throne)])
        .collect()
}
