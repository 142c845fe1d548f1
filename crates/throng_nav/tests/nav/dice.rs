//! Random choices from one seed.

use proptest::{prelude::*, test_runner::TestRng};
use throng_nav::*;

pub struct Dice(TestRng);

impl Dice {
    pub fn below(&mut self, limit: u16) -> u16 {
        (self.0.next_u32() % u32::from(limit)) as u16
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[usize::from(self.below(choices.len() as u16))]
    }

    pub fn spot(&mut self, atlas: &Atlas) -> Spot {
        let map = MapId(self.below(atlas.grids().count() as u16));
        let cell = self.cell(atlas.grid(map).unwrap().size());
        Spot { map, cell }
    }

    pub fn cell(&mut self, size: GridSize) -> Cell {
        Cell::new(self.below(size.width()), self.below(size.height()))
            .on_level(self.below(size.levels()))
    }

    pub fn terrain(&mut self, has_costs: bool) -> Terrain {
        use Terrain as T;
        let kinds = [T::WALL, T::GROUND, T::WATER, T::ROAD, T::MUD, T::DOOR];
        self.pick(&kinds[..if has_costs { 6 } else { 3 }])
    }
}

pub fn dice() -> impl Strategy<Value = [u8; 32]> {
    any::<[u8; 32]>().no_shrink()
}

pub fn roll(seed: [u8; 32]) -> Dice {
    Dice(TestRng::from_seed(
        proptest::test_runner::RngAlgorithm::ChaCha,
        &seed,
    ))
}
