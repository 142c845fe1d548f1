//! The hill town: villagers on a level that is baked from triangles.

mod buildings;
mod land;

use crate::{
    Furniture, SceneConfig,
    village::{self, Layout},
};
use bevy_ecs::prelude::*;
use bevy_throng::{
    ThrongRng,
    nav::formats::{BakeSettings, Baker, LevelMesh},
    prelude::*,
};
use land::{DISTRICT, Land};
use std::collections::BTreeMap;

pub(crate) const TOWNSFOLK: u64 = 2_400;
const TOWNSFOLK_PER_DISTRICT: u64 = 600;
const MOST_DISTRICTS_A_SIDE: u64 = 16;
/// How the hill town is baked. A cell is a unit, and the demo's people are a little taller than that.
pub const TOWN_SETTINGS: BakeSettings = BakeSettings {
    cell_size: 1.0,
    agent_height: 1.6,
    step: 0.55,
    slope: 45.0,
    drop: 0.0,
};

type Point = [f64; 3];

/// What has been built so far.
#[derive(Default)]
struct Town {
    /// By what they are made of, which is their name.
    meshes: BTreeMap<&'static str, LevelMesh>,
    furniture: Vec<(Furniture, Point)>,
    /// A bed and a square for each place to live.
    homes: Vec<(Point, Point)>,
}

/// Builds in one district, whose own X and Z are mirrored so that neighbours meet.
struct Builder<'a> {
    town: &'a mut Town,
    land: Land,
}

impl Builder<'_> {
    /// A convex face whose corners run anticlockwise.
    fn face(&mut self, material: &'static str, corners: &[Point]) {
        let fan = (2..corners.len() as u32).map(|last| [0, last - 1, last]);
        self.add(material, LevelMesh::new(corners.into(), fan.collect()));
    }

    fn block(&mut self, material: &'static str, a: Point, b: Point) {
        self.add(material, LevelMesh::cuboid(a, b));
    }

    fn add(&mut self, material: &'static str, mesh: LevelMesh) {
        let mesh = mesh.transformed(self.land.placement());
        let all = self.town.meshes.entry(material).or_default();
        let first = all.positions.len() as u32;
        let triangles = mesh
            .triangles
            .iter()
            .map(|face| face.map(|index| first + index));
        all.triangles.extend(triangles);
        all.positions.extend(mesh.positions);
    }

    /// On the cell whose corner this is.
    fn furnish(&mut self, kind: Furniture, [x, y, z]: Point) -> Point {
        let point = self.land.in_town([x + 0.5, y, z + 0.5]);
        self.town.furniture.push((kind, point));
        point
    }
}

impl Town {
    fn new(config: &SceneConfig) -> Self {
        let count = config.agents.div_ceil(TOWNSFOLK_PER_DISTRICT);
        let count = count.clamp(1, MOST_DISTRICTS_A_SIDE.pow(2));
        let columns = (count - 1).isqrt() + 1;
        let mut town = Self::default();
        for district in 0..count.next_multiple_of(columns) {
            let corner = [district % columns, district / columns].map(|at| at as u16 * DISTRICT);
            let (town, land) = (&mut town, Land::new(corner, config.seed));
            let mut builder = Builder { town, land };
            builder.lay_ground();
            builder.build(&mut ThrongRng::new(config.seed, district));
        }
        town
    }

    fn take_meshes(&mut self) -> Vec<LevelMesh> {
        let named = std::mem::take(&mut self.meshes)
            .into_iter()
            .map(|(name, mut mesh)| {
                mesh.names.push(name.into());
                mesh.with_terrain(
                    bevy_throng::nav::formats::terrain_by_name(name).unwrap_or_default(),
                )
            });
        named.collect()
    }
}

/// The town's triangles. Each mesh is named after what it is made of.
pub(crate) fn meshes(config: &SceneConfig) -> Vec<LevelMesh> {
    Town::new(config).take_meshes()
}

pub(crate) fn start(
    world: &mut World,
    config: &SceneConfig,
    map: Option<Grid>,
    rng: &mut ThrongRng,
) {
    if map.is_some() {
        return village::start(world, config, map, rng);
    }
    let mut town = Town::new(config);
    let baker = Baker::new(TOWN_SETTINGS, (0..).zip(town.take_meshes()));
    let grid = baker.expect("the town is within every limit").into_grid();
    let cell = |point| grid.heights()?.cell_at_world(point);
    let furniture = (town.furniture.iter()).filter_map(|&(kind, at)| Some((kind, cell(at)?)));
    let homes = (town.homes.iter()).filter_map(|&(bed, square)| cell(bed).zip(cell(square)));
    let (furniture, mut homes) = (furniture.collect(), Vec::from_iter(homes));
    // So that however few there are, they live all over the town.
    for last in (1..homes.len()).rev() {
        homes.swap(last, rng.below(last as u32 + 1) as usize);
    }
    village::settle(
        world,
        config,
        Layout {
            grid,
            furniture,
            homes,
        },
        rng,
    );
}
