//! What stands on one district's land: a bridge, a market on a terrace, houses and trees.

use super::{
    Builder, Point,
    land::{CAVE_FLOOR, CHAMBER, DISTRICT, RIVER, ROADS, TUNNEL},
};
use crate::Furniture;
use bevy_throng::{ThrongRng, prelude::*};

const TERRACE: [Cell; 2] = [Cell::new(5, 40), Cell::new(29, 66)];
/// The terrace with its stairs, the valley, and the cave with the way to its south mouth.
const KEPT_CLEAR: [[Cell; 2]; 6] = [
    [Cell::new(4, 39), Cell::new(36, 67)],
    [Cell::new(15, 20), Cell::new(22, 84)],
    [Cell::new(37, 0), Cell::new(58, 95)],
    [Cell::new(30, 17), Cell::new(65, 23)],
    [
        Cell::new(TUNNEL[0].x - 1, 22),
        Cell::new(TUNNEL[1].x + 1, 88),
    ],
    CHAMBER,
];
const HOUSE: [u16; 2] = [7, 6];
const WALL_HEIGHT: f64 = 2.0;
/// Two of them to a cell.
const RISER: f64 = 0.24;

fn is_clear(area: Area, taken: &[Area]) -> bool {
    let fixed = KEPT_CLEAR
        .iter()
        .chain(&ROADS)
        .map(|&[a, b]| Area::new(a, b));
    let mut all = fixed.chain(taken.iter().copied());
    area.max.x.max(area.max.y) < DISTRICT && all.all(|other| other.intersection(area).is_none())
}

impl Builder<'_> {
    pub(super) fn build(&mut self, rng: &mut ThrongRng) {
        self.bridge();
        let squares = [self.market(), self.tavern()];
        let mut taken = Vec::new();
        for _ in 0..900 {
            let corner = rng.cell_in(Area::new(Cell::new(1, 1), Cell::new(DISTRICT, DISTRICT)));
            // With a lane round it, and room for the steps to its door.
            let far = Cell::new(corner.x + HOUSE[0], corner.y + HOUSE[1] + 3);
            let plot = Area::new(Cell::new(corner.x - 1, corner.y - 1), far);
            if is_clear(plot, &taken) && self.house(corner, taken.len(), squares) {
                taken.push(plot);
            }
        }
        for _ in 0..260 {
            let cell = rng.cell_in(Area::new(Cell::new(1, 1), Cell::new(DISTRICT, DISTRICT)));
            if is_clear(Area::around(cell, 1), &taken) {
                taken.push(Area::around(cell, 0));
                self.tree(cell, 1.0 + f64::from(rng.below(60)) / 100.0);
            }
        }
    }

    /// High enough for a path along each bank beneath it.
    fn bridge(&mut self) {
        let (west, east, [north, south]) = (RIVER - 17.0, RIVER + 17.0, [17.0, 24.0]);
        let ends = [west, east].map(|x| self.land.height(x, 20.5));
        let deck = |x: f64| {
            let share = (x - west) / (east - west);
            ends[0] + (ends[1] - ends[0]) * share + 8.0 * share * (1.0 - share)
        };
        for x in (west as u16..east as u16).map(f64::from) {
            // A box that is sheared along the slope of the deck.
            let shear = [
                [1.0, deck(x + 1.0) - deck(x), 0.0],
                [0.0, 1.0, 0.0],
                [0.0, 0.0, 1.0],
                [x, deck(x), 0.0],
            ];
            let mut part = |material, [low, high]: [f64; 2], [near, far]: [f64; 2]| {
                let block = bevy_throng::nav::formats::LevelMesh::cuboid(
                    [0.0, low, near],
                    [1.0, high, far],
                );
                self.add(material, block.transformed(shear));
            };
            part("paving", [-0.5, 0.0], [north + 1.0, south - 1.0]);
            part("stone", [-0.7, 0.7], [north + 0.5, north + 1.0]);
            part("stone", [-0.7, 0.7], [south - 1.0, south - 0.5]);
        }
        for x in [RIVER - 5.0, RIVER + 4.0] {
            self.block(
                "stone",
                [x, -1.0, north + 0.3],
                [x + 1.0, deck(x) - 0.6, south - 0.3],
            );
        }
    }

    /// Returns its middle.
    fn market(&mut self) -> Point {
        let ([west, north], [east, south]) = (
            [TERRACE[0].x, TERRACE[0].y].map(f64::from),
            [TERRACE[1].x + 1, TERRACE[1].y + 1].map(f64::from),
        );
        let top = self.highest(Area::new(TERRACE[0], TERRACE[1])) + 0.3;
        self.block("stone", [west, 0.0, north], [east, top - 0.1, south]);
        self.block("paving", [west, top - 0.1, north], [east, top, south]);
        self.stairs([16.0, top, north], 6.0, -1.0);
        self.stairs([16.0, top, south], 6.0, 1.0);
        for z in [north, south - 0.4] {
            for [from, to] in [[west, 16.0], [22.0, east]] {
                self.block("stone", [from, top, z], [to, top + 0.7, z + 0.4]);
            }
        }
        for x in [west, east - 0.4] {
            self.block("stone", [x, top, north], [x + 0.4, top + 0.7, south]);
        }
        for (x, z) in [8.0, 11.0, 14.0, 23.0, 26.0]
            .into_iter()
            .flat_map(|x| [44.0, 49.0, 57.0, 62.0].map(|z| (x, z)))
        {
            self.furnish(Furniture::Stall, [x, top, z]);
        }
        self.land.in_town([18.5, top, 53.5])
    }

    /// In the cave. Returns a spot before its north mouth.
    fn tavern(&mut self) -> Point {
        let seats = Area::new(CHAMBER[0], CHAMBER[1]).cells();
        let seats = seats.filter(|cell| {
            cell.x % 2 == 0 && cell.y % 2 == 0 && !(TUNNEL[0].x..=TUNNEL[1].x).contains(&cell.x)
        });
        for cell in seats {
            self.furnish(Furniture::Seat, [cell.x.into(), CAVE_FLOOR, cell.y.into()]);
        }
        // There is work on the banks of the river.
        for z in (28..92).step_by(4).map(f64::from) {
            for x in [RIVER - 10.0, RIVER + 9.0] {
                self.furnish(
                    Furniture::Workbench,
                    [x, self.land.height(x + 0.5, z + 0.5), z],
                );
            }
        }
        self.land
            .in_town([77.5, self.land.height(77.5, 34.5), 34.5])
    }

    fn highest(&self, Area { min, max }: Area) -> f64 {
        let corners = Area::new(min, Cell::new(max.x + 1, max.y + 1)).cells();
        corners
            .map(|at| self.land.height(at.x.into(), at.y.into()))
            .fold(0.0, f64::max)
    }

    /// From the west end of an edge down to the ground, along Z.
    fn stairs(&mut self, [x, mut y, mut z]: Point, width: f64, onward: f64) {
        let lowest = |builder: &Self, z| {
            builder
                .land
                .height(x, z)
                .min(builder.land.height(x + width, z))
        };
        while y - RISER > lowest(self, z) {
            y -= RISER;
            self.block("paving", [x, y - 0.1, z], [x + width, y, z + onward / 2.0]);
            self.block(
                "stone",
                [x, -1.0, z],
                [x + width, y - 0.1, z + onward / 2.0],
            );
            z += onward / 2.0;
        }
    }

    /// Returns whether the ground is level enough for it.
    fn house(&mut self, corner: Cell, number: usize, squares: [Point; 2]) -> bool {
        let far = Cell::new(corner.x + HOUSE[0] - 1, corner.y + HOUSE[1] - 1);
        let [west, north, east, south] = [corner.x, corner.y, far.x + 1, far.y + 1].map(f64::from);
        let (floor, door) = (self.highest(Area::new(corner, far)) + 0.05, west + 2.0);
        if !(0.0..0.9).contains(&(floor - self.land.height(door + 1.5, south + 1.0))) {
            return false;
        }
        let (eaves, plaster) = (floor + WALL_HEIGHT, ["plaster", "ochre"][number % 2]);
        self.block("stone", [west, -1.0, north], [east, floor - 0.05, south]);
        self.block("boards", [west, floor - 0.05, north], [east, floor, south]);
        self.stairs([door, floor, south], 3.0, 1.0);
        for ([x, z], [to_x, to_z]) in [
            ([west, north], [east, north + 0.3]),
            ([west, north], [west + 0.3, south]),
            ([east - 0.3, north], [east, south]),
            ([west, south - 0.3], [door, south]),
            ([door + 3.0, south - 0.3], [east, south]),
        ] {
            self.block(plaster, [x, floor, z], [to_x, eaves, to_z]);
        }
        for (x, z) in [(west - 0.03, north + 2.4), (east - 0.27, north + 2.4)] {
            self.block(
                "timber",
                [x, floor + 0.9, z],
                [x + 0.3, floor + 1.6, z + 1.2],
            );
        }
        // Too steep to stand on.
        let (middle, ridge) = (north.midpoint(south), eaves + 3.4);
        let (left, right, roof) = (
            west - 0.3,
            east + 0.3,
            ["tiles", "slate", "tiles"][number % 3],
        );
        let [near, beyond] = [north - 0.2, south + 0.2];
        self.face(
            roof,
            &[
                [left, eaves, near],
                [left, ridge, middle],
                [right, ridge, middle],
                [right, eaves, near],
            ],
        );
        self.face(
            roof,
            &[
                [right, eaves, beyond],
                [right, ridge, middle],
                [left, ridge, middle],
                [left, eaves, beyond],
            ],
        );
        self.face(
            plaster,
            &[
                [west, eaves, north],
                [west, eaves, south],
                [west, ridge - 0.2, middle],
            ],
        );
        self.face(
            plaster,
            &[
                [east, eaves, south],
                [east, eaves, north],
                [east, ridge - 0.2, middle],
            ],
        );
        for (x, z) in [1.0, 3.0, 5.0]
            .into_iter()
            .flat_map(|x| [(west + x, north + 1.0), (west + x, north + 3.0)])
        {
            let bed = self.furnish(Furniture::Bed, [x, floor, z]);
            // A few spend their day across the river.
            let is_east = (west > RIVER) != (z > north + 2.0 && x == west + 3.0);
            self.town.homes.push((bed, squares[usize::from(is_east)]));
        }
        self.furnish(
            Furniture::Privy,
            [east, self.land.height(east + 0.5, north + 1.5), north + 1.0],
        );
        true
    }

    fn tree(&mut self, cell: Cell, size: f64) {
        let [x, z] = [cell.x, cell.y].map(|along| f64::from(along) + 0.5);
        let foot = self.land.height(x, z);
        self.block(
            "timber",
            [x - 0.15, foot - 0.3, z - 0.15],
            [x + 0.15, foot + 2.2, z + 0.15],
        );
        let around = [
            (1.0, 0.0),
            (0.5, -0.87),
            (-0.5, -0.87),
            (-1.0, 0.0),
            (-0.5, 0.87),
            (0.5, 0.87),
            (1.0, 0.0),
        ];
        for (low, width) in [(2.2, size), (2.2 + size, size * 0.75)] {
            let rim = around.map(|(dx, dz)| [x + dx * width, foot + low, z + dz * width]);
            for &[a, b] in rim.array_windows() {
                self.face("leaves", &[a, b, [x, foot + low + 2.2 * width, z]]);
            }
        }
    }
}
