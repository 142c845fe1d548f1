//! Terrain for maps that have only walls and ground. Walls stay, so their scenarios stay solvable.

use bevy_throng::{
    ThrongRng,
    nav::{Area, Cell, Grid, MoveClass, Terrain},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Plain,
    /// One cell of road.
    OneRoad,
    /// A road about every 32 cells each way, and a pool of mud for every 1,500 open cells.
    Roads,
    /// Each cell is road or mud with a chance of one in eight each.
    Noisy,
}

impl Style {
    pub fn name(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::OneRoad => "one-road",
            Self::Roads => "roads",
            Self::Noisy => "noisy",
        }
    }

    pub fn paint(self, plain: &Grid) -> Grid {
        let (size, mut rng) = (plain.size(), ThrongRng::new(1, 0));
        let is_open = |cell: &Cell| plain.is_open(MoveClass::WALKER, *cell);
        let open: Vec<_> = size.cells().filter(is_open).collect();
        let strokes: Vec<(Cell, Terrain)> = match self {
            Self::Plain => Vec::new(),
            Self::OneRoad => open.iter().take(1).map(|&at| (at, Terrain::ROAD)).collect(),
            Self::Roads => {
                let mut strokes = pools(&open, &mut rng);
                let [columns, rows] = [size.width(), size.height()].map(|to| streets(to, &mut rng));
                let on_street = |at: &&Cell| columns.contains(&at.x) || rows.contains(&at.y);
                strokes.extend(open.iter().filter(on_street).map(|&at| (at, Terrain::ROAD)));
                strokes
            }
            Self::Noisy => {
                let kinds = [Terrain::ROAD, Terrain::MUD];
                let speck = |&at| Some((at, *kinds.get(rng.below(8) as usize)?));
                open.iter().filter_map(speck).collect()
            }
        };
        let mut grid = plain.clone().with_table(plain.table().clone());
        for (cell, terrain) in strokes.into_iter().filter(|(cell, _)| is_open(cell)) {
            (grid.set_terrain(cell, terrain)).expect("an open cell is on the map");
        }
        grid
    }
}

fn pools(open: &[Cell], rng: &mut ThrongRng) -> Vec<(Cell, Terrain)> {
    let pool = |_| {
        let centre = open[rng.below(open.len() as u32) as usize];
        let radius = rng.between(3, 12) as u16;
        let is_wet = move |cell: &Cell| cell.squared_distance(centre) <= u64::from(radius).pow(2);
        Area::around(centre, radius).cells().filter(is_wet)
    };
    let wet = (0..open.len() / 1500).flat_map(pool);
    wet.map(|cell| (cell, Terrain::MUD)).collect()
}

fn streets(extent: u16, rng: &mut ThrongRng) -> Vec<u16> {
    let firsts = (0..extent).step_by(32);
    firsts.map(|first| first + rng.below(16) as u16).collect()
}
