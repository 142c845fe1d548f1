//! One district's land: a river between two hills, one of which has a cave. It takes no sine, which would
//! differ between platforms.

use super::{Builder, Point};
use bevy_throng::{ThrongRng, prelude::*};

pub(super) const DISTRICT: u16 = 96;
/// The middle of the river, which runs along Z.
pub(super) const RIVER: f64 = 48.0;
pub(super) const CAVE_FLOOR: f64 = 3.0;
const CAVE_CEILING: f64 = 5.6;
/// The centre, the radius and the height of each.
const HILLS: [([f64; 2], f64, f64); 2] = [([16.0, 52.0], 30.0, 6.0), ([78.0, 64.0], 21.0, 9.0)];
/// The side of the swells of the open land.
const SWELL: f64 = 20.0;

pub(super) const TUNNEL: [Cell; 2] = [Cell::new(76, 43), Cell::new(79, 84)];
pub(super) const CHAMBER: [Cell; 2] = [Cell::new(71, 59), Cell::new(84, 68)];
pub(super) const ROADS: [[Cell; 2]; 3] = [
    [Cell::new(0, 19), Cell::new(95, 21)],
    [Cell::new(17, 22), Cell::new(20, 38)],
    [Cell::new(76, 22), Cell::new(79, 42)],
];

#[derive(Clone, Copy)]
pub(super) struct Land {
    corner: [u16; 2],
    seed: u64,
}

fn smooth(share: f64) -> f64 {
    let share = share.clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

pub(super) fn is_in(areas: &[[Cell; 2]], cell: Cell) -> bool {
    areas.iter().any(|&[a, b]| Area::new(a, b).contains(cell))
}

impl Land {
    pub(super) fn new(corner: [u16; 2], seed: u64) -> Self {
        Self { corner, seed }
    }

    /// From the district's own space to the town's.
    pub(super) fn placement(self) -> [Point; 4] {
        let [(along_x, x), (along_z, z)] = self.corner.map(|first| match first / DISTRICT % 2 {
            0 => (1.0, f64::from(first)),
            _ => (-1.0, f64::from(first + DISTRICT)),
        });
        [
            [along_x, 0.0, 0.0],
            [0.0, 1.0, 0.0],
            [0.0, 0.0, along_z],
            [x, 0.0, z],
        ]
    }

    pub(super) fn in_town(self, [x, y, z]: Point) -> Point {
        let [along_x, _, along_z, origin] = self.placement();
        [origin[0] + x * along_x[0], y, origin[2] + z * along_z[2]]
    }

    pub(super) fn height(self, x: f64, z: f64) -> f64 {
        let bumps = HILLS.map(|([cx, cz], radius, height)| {
            let apart = ((x - cx) * (x - cx) + (z - cz) * (z - cz)).sqrt();
            (height * smooth(1.0 - apart / radius), apart / radius)
        });
        // The cave's mouths lie on level ground.
        let swell = self.swell(x, z) * smooth((bumps[1].1 - 1.1) * 2.0);
        let land = CAVE_FLOOR + 2.4 * swell + bumps[0].0 + bumps[1].0;
        -0.8 + (land + 0.8) * smooth(((x - RIVER).abs() - 2.0) / 14.0)
    }

    /// From −0.25 to 1.
    fn swell(self, x: f64, z: f64) -> f64 {
        let [x, _, z] = self.in_town([x, 0.0, z]).map(|along| along / SWELL);
        let at = |dx: u64, dz: u64| {
            let knot = (x as u64 + dx) << 32 | (z as u64 + dz);
            f64::from(ThrongRng::new(self.seed, knot).below(1_250)) / 1_000.0 - 0.25
        };
        let mix = |a: f64, b: f64, along: f64| a + (b - a) * smooth(along.fract());
        mix(mix(at(0, 0), at(1, 0), x), mix(at(0, 1), at(1, 1), x), z)
    }

    /// The corners of a cell's ground, anticlockwise from above. Its edges face west, south, east and north.
    fn corners(self, cell: Cell) -> [Point; 4] {
        [(0, 0), (0, 1), (1, 1), (1, 0)].map(|(dx, dz)| {
            let [x, z] = [cell.x + dx, cell.y + dz].map(f64::from);
            [x, self.height(x, z), z]
        })
    }

    fn is_roofed(self, cell: Cell) -> bool {
        (self.corners(cell).iter()).all(|corner| corner[1] > CAVE_CEILING + 0.3)
    }
}

impl Builder<'_> {
    pub(super) fn lay_ground(&mut self) {
        for cell in Area::new(Cell::default(), Cell::new(DISTRICT - 1, DISTRICT - 1)).cells() {
            let corners = self.land.corners(cell);
            let is_cave = is_in(&[TUNNEL, CHAMBER], cell);
            if is_cave {
                self.dig(cell, corners);
            }
            let from_river = (corners[0][0] + 0.5 - RIVER).abs();
            let material = match corners[0][1] {
                _ if is_cave && !self.land.is_roofed(cell) => continue,
                _ if is_in(&ROADS, cell) && from_river > 16.0 => "road",
                ..0.45 => "sand",
                _ => "grass",
            };
            self.face(material, &corners);
        }
        let (west, east, end) = (RIVER - 8.0, RIVER + 8.0, DISTRICT.into());
        self.face(
            "water",
            &[
                [west, 0.0, 0.0],
                [west, 0.0, end],
                [east, 0.0, end],
                [east, 0.0, 0.0],
            ],
        );
    }

    /// One cell of the cave, or of the cutting that leads to it.
    fn dig(&mut self, cell: Cell, corners: [Point; 4]) {
        let at = |[x, _, z]: Point, y| [x, y, z];
        let is_roofed = self.land.is_roofed(cell);
        self.face("gravel", &corners.map(|corner| at(corner, CAVE_FLOOR)));
        if is_roofed {
            self.face("rock", &[3, 2, 1, 0].map(|n| at(corners[n], CAVE_CEILING)));
        }
        for (edge, (dx, dy)) in [(-1, 0), (0, 1), (1, 0), (0, -1)].into_iter().enumerate() {
            let (a, b, next) = (
                corners[edge],
                corners[(edge + 1) % 4],
                cell.offset(dx, dy).unwrap_or(cell),
            );
            let [low, high_a, high_b] = match (is_in(&[TUNNEL, CHAMBER], next), is_roofed) {
                (false, true) => [CAVE_FLOOR, CAVE_CEILING, CAVE_CEILING],
                (false, false) => [CAVE_FLOOR, a[1], b[1]],
                // Over the mouth.
                (true, false) if self.land.is_roofed(next) => [CAVE_CEILING, a[1], b[1]],
                (true, _) => continue,
            };
            self.face(
                "rock",
                &[at(b, low), at(a, low), at(a, high_a), at(b, high_b)],
            );
        }
    }
}
