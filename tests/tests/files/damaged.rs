//! Damaged samples through the bodies of the fuzz targets, which hold the assertions.

use crate::sample;
use proptest::{prelude::*, sample::Index};
use throng_tests::{fuzz, seeded};

const NUMBERS: &[&str] = &[
    "0",
    "-1",
    "255",
    "1000",
    "65535",
    "4294967295",
    "99999999999",
    "1e-40",
    "1e38",
    "NaN",
    "inf",
];

#[derive(Clone, Debug)]
enum Damage {
    Splice(Index, usize, Vec<u8>),
    /// Copies a line over another.
    Line(Index, Index),
    /// Replaces a run of digits.
    Number(Index, &'static str),
    Cut(Index),
}

impl Damage {
    fn apply(&self, bytes: &mut Vec<u8>) {
        match self {
            Self::Splice(at, removed, inserted) => {
                let at = at.index(bytes.len() + 1);
                bytes.splice(at..bytes.len().min(at + removed), inserted.iter().copied());
            }
            Self::Line(from, to) => {
                let mut lines: Vec<_> = bytes.split(|&byte| byte == b'\n').collect();
                *to.get_mut(&mut lines) = *from.get(&lines);
                *bytes = lines.join(&b'\n');
            }
            Self::Number(which, number) => {
                let runs = bytes.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
                let mut runs: Vec<_> = runs.collect();
                let mut numbers: Vec<_> = runs
                    .iter_mut()
                    .filter(|run| run[0].is_ascii_digit())
                    .collect();
                if !numbers.is_empty() {
                    **which.get_mut(&mut numbers) = number.as_bytes();
                }
                *bytes = runs.concat();
            }
            Self::Cut(at) => bytes.truncate(at.index(bytes.len() + 1)),
        }
    }
}

/// One of these samples, damaged. A `+` joins two files.
fn damaged(names: &'static [&str]) -> impl Strategy<Value = Vec<u8>> {
    let bytes = prop::collection::vec(any::<u8>(), 0..3);
    let damage = prop_oneof![
        2 => (any::<Index>(), 0..4_usize, bytes).prop_map(|(at, n, new)| Damage::Splice(at, n, new)),
        2 => any::<(Index, Index)>().prop_map(|(from, to)| Damage::Line(from, to)),
        6 => (any::<Index>(), prop::sample::select(NUMBERS)).prop_map(|(at, n)| Damage::Number(at, n)),
        1 => any::<Index>().prop_map(Damage::Cut),
    ];
    let parts = (
        prop::sample::select(names),
        prop::collection::vec(damage, 1..3),
    );
    parts.prop_map(|(names, damage)| {
        let mut bytes = names.split('+').map(sample).collect::<Vec<_>>().join(&0);
        damage.iter().for_each(|damage| damage.apply(&mut bytes));
        bytes
    })
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn a_damaged_map_is_refused_in_one_line_or_can_be_crossed(bytes in damaged(&[
        "room.map", "tower.txt", "room.png", "layers.tmx", "infinite.tmx+tiles.tsx", "objects.tmx+crate.tx",
        "shapes.tmj", "rooms.ldtk", "town.world+layers.tmx",
    ])) {
        fuzz::map(&bytes);
    }

    #[test]
    fn a_damaged_scenario_is_refused_in_one_line_or_runs(bytes in damaged(&["room.map.scen"])) {
        fuzz::scen(&bytes);
    }

    #[test]
    fn a_damaged_scene_is_refused_in_one_line_or_runs(bytes in damaged(&["raid.scene.ron", "dusk.scene.ron"])) {
        fuzz::scene(&bytes);
    }

    #[test]
    fn damaged_species_and_areas_are_refused_in_one_line_or_run(
        bytes in damaged(&["forest.species.ron+glade.spawns.ron"]),
    ) {
        fuzz::species(&bytes);
    }

    #[test]
    fn a_damaged_domain_is_refused_in_one_line_or_runs(bytes in damaged(&["forager.domain.ron"])) {
        fuzz::domain(&bytes);
    }
}
