//! The triangles of a level, and the files that hold them.

#[cfg(feature = "gltf")]
pub(crate) mod gltf;
pub(crate) mod obj;

use crate::{FileError, MapReader};
use throng_nav::Terrain;

/// The kinds that a mesh or a material gives by its name alone. A `wall` or a `door` is an obstacle
/// by its shape.
const NAMED_KINDS: [(&str, Terrain); 4] = [
    ("road", Terrain::ROAD),
    ("mud", Terrain::MUD),
    ("water", Terrain::WATER),
    ("shallows", Terrain::SHALLOWS),
];

/// Some triangles of a level, in the world's units and with Y up. A triangle can be walked on from the
/// side on which its corners run anticlockwise.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LevelMesh {
    /// The corners.
    pub positions: Vec<[f64; 3]>,
    /// Indices of corners.
    pub triangles: Vec<[u32; 3]>,
    /// What its floors are made of; ground.
    pub terrain: Terrain,
    /// Whether both sides can be walked on; false.
    pub is_two_sided: bool,
    /// Those of its material, its mesh and the nodes over it, in that order.
    pub names: Vec<String>,
}

impl LevelMesh {
    /// A mesh of ground.
    pub fn new(positions: Vec<[f64; 3]>, triangles: Vec<[u32; 3]>) -> Self {
        Self {
            positions,
            triangles,
            ..Self::default()
        }
    }

    /// The same with floors of this terrain.
    pub fn with_terrain(self, terrain: Terrain) -> Self {
        Self { terrain, ..self }
    }

    /// Hills of so many square patches of one side, from the origin along +X and +Z. The closure gives
    /// the height at the centre of each.
    pub fn height_map(
        [columns, rows]: [u16; 2],
        side: f64,
        mut height_at: impl FnMut(u16, u16) -> f64,
    ) -> Self {
        // A rim of corners carries the outermost patches to their edges.
        let lines = |count: u16| {
            let centres = (0..count).map(|at| (at, f64::from(at) + 0.5));
            let rim = [(0, 0.0), (count.saturating_sub(1), f64::from(count))];
            (rim.into_iter().take(1).chain(centres).chain([rim[1]])).take_while(move |_| count > 0)
        };
        let corners = lines(rows).flat_map(|row| lines(columns).map(move |column| (column, row)));
        let positions =
            corners.map(|((column, x), (row, z))| [x * side, height_at(column, row), z * side]);
        let (positions, width) = (Vec::from_iter(positions), u32::from(columns) + 2);
        let firsts = (0..=u32::from(rows)).flat_map(|row| row * width..(row + 1) * width - 1);
        let triangles = (firsts.take_while(|_| !positions.is_empty()))
            .flat_map(|at| {
                [
                    [at, at + width, at + 1],
                    [at + 1, at + width, at + width + 1],
                ]
            })
            .collect();
        Self::new(positions, triangles)
    }

    /// A box between two opposite corners.
    pub fn cuboid(a: [f64; 3], b: [f64; 3]) -> Self {
        let side = |corner: usize, axis: usize| match corner >> axis & 1 {
            0 => a[axis].min(b[axis]),
            _ => a[axis].max(b[axis]),
        };
        let positions = (0..8).map(|corner| [0, 1, 2].map(|axis| side(corner, axis)));
        let faces = [
            [0, 4, 6, 2],
            [1, 3, 7, 5],
            [0, 1, 5, 4],
            [2, 6, 7, 3],
            [0, 2, 3, 1],
            [4, 5, 7, 6],
        ];
        let triangles = faces
            .iter()
            .flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]);
        Self::new(positions.collect(), triangles.collect())
    }

    /// The same after a transform, whose columns are the images of the three axes and of the origin. A
    /// mirrored mesh keeps its upper sides.
    pub fn transformed(mut self, [x, y, z, origin]: [[f64; 3]; 4]) -> Self {
        for at in &mut self.positions {
            *at = [0, 1, 2].map(|n| x[n] * at[0] + y[n] * at[1] + z[n] * at[2] + origin[n]);
        }
        let normal = cross(x, y);
        if normal[0] * z[0] + normal[1] * z[1] + normal[2] * z[2] < 0.0 {
            (self.triangles.iter_mut()).for_each(|corners| corners.swap(1, 2));
        }
        self
    }
}

pub(crate) fn cross(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    [
        a[1] * b[2] - a[2] * b[1],
        a[2] * b[0] - a[0] * b[2],
        a[0] * b[1] - a[1] * b[0],
    ]
}

/// The kind of terrain that the name of a mesh or a material gives: `road`, `mud`, `water` or
/// `shallows`, in any case and with any number after it, such as `Road.001`.
pub fn terrain_by_name(name: &str) -> Option<Terrain> {
    let mut kinds = NAMED_KINDS.into_iter();
    kinds.find_map(|(known, kind)| is_called(name, known).then_some(kind))
}

fn is_called(name: &str, wanted: &str) -> bool {
    let stem = name.trim_end_matches(|letter: char| !letter.is_alphabetic());
    name.eq_ignore_ascii_case(wanted) || stem.eq_ignore_ascii_case(wanted)
}

impl MapReader {
    /// Leaves out the meshes that the settings ignore, and gives the others their terrain.
    pub(crate) fn dress(&self, meshes: &mut Vec<LevelMesh>) -> Result<(), FileError> {
        let settings = &self.settings;
        let has = |mesh: &LevelMesh, wanted: &String| {
            (mesh.names.iter()).any(|name| is_called(name, wanted))
        };
        let named = settings.layers.iter().map(|(name, _)| name);
        let mut named = (named.chain(&settings.ignored_layers)).chain(&settings.only_layers);
        if let Some(name) = named.find(|name| !meshes.iter().any(|mesh| has(mesh, name))) {
            let cause = format!("the settings name `{name}`, which is no mesh, node or material");
            return Err(FileError::new(cause));
        }
        meshes.retain(|mesh| {
            let is_in = |names: &[String]| names.iter().any(|name| has(mesh, name));
            !is_in(&settings.ignored_layers)
                && (settings.only_layers.is_empty() || is_in(&settings.only_layers))
        });
        for mesh in meshes {
            let is_muted = |name: &&String| {
                (settings.ignored_layer_names.iter()).any(|muted| is_called(name, muted))
            };
            let mut names = mesh.names.iter().filter(|name| !is_muted(name));
            let own = names.find_map(|name| terrain_by_name(name));
            mesh.terrain = match settings.layers.iter().rfind(|(name, _)| has(mesh, name)) {
                Some((_, kind)) => (self.table.terrain(kind))
                    .ok_or_else(|| FileError::new(format!("`{kind}` is no kind of terrain")))?,
                None => own.unwrap_or_default(),
            };
        }
        Ok(())
    }
}
