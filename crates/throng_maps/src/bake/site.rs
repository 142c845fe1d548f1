//! The meshes of a level, where they lie on its grid, and which of their triangles touch each tile.

use super::{
    BakeError, BakeSettings, SAMPLES,
    column::{self, Column},
    levels::Columns,
    raster::{Point, Raster},
    settings::Limits,
};
use crate::{LevelMesh, mesh::cross};
use std::collections::BTreeMap;
use throng_nav::{Area, Cell, Footing, GridSize, GridSpace};

/// The side of a tile, in cells.
const TILE: u16 = 16;
/// No height is further from the origin, in cells, so sums of them fit.
const HIGHEST: f64 = (1 << 21) as f64;
/// Further out, a double is too coarse for the samples of a cell.
const FURTHEST: f64 = (1_u64 << 36) as f64;
/// How many cells all faces may cover together.
const MOST_COVERED: f64 = (1 << 28) as f64;
/// A mesh may overhang the grid by so much of a cell.
const SLACK: f64 = 1e-4;

/// The lowest and the highest corner of a box.
#[derive(Clone, Copy)]
pub(super) struct Bounds([f64; 3], [f64; 3]);

impl Bounds {
    /// Of a mesh's faces, if it has any.
    pub(super) fn of(mesh: &LevelMesh) -> Result<Option<Self>, BakeError> {
        let mut corners = mesh.triangles.as_flattened().iter();
        corners.try_fold(None, |bounds: Option<Self>, &index| {
            let at = mesh.positions.get(index as usize);
            let &at = at.ok_or_else(|| BakeError::NoSuchVertex(name_of(mesh)))?;
            match at.iter().all(|along| along.is_finite()) {
                true => Ok(Some(bounds.unwrap_or(Self(at, at)).union(Self(at, at)))),
                false => Err(BakeError::NotFinite(name_of(mesh))),
            }
        })
    }

    fn union(self, other: Self) -> Self {
        Self(
            [0, 1, 2].map(|axis| self.0[axis].min(other.0[axis])),
            [0, 1, 2].map(|axis| self.1[axis].max(other.1[axis])),
        )
    }

    fn extent(self) -> [f64; 3] {
        [0, 1, 2].map(|axis| self.1[axis] - self.0[axis])
    }
}

fn name_of(mesh: &LevelMesh) -> String {
    let name = mesh.names.get(1).or(mesh.names.first());
    name.map_or("a mesh".into(), |name| {
        format!("the mesh `{}`", throng_text::excerpt(name))
    })
}

pub(super) fn check_room(bytes: u64, size: GridSize) -> Result<(), BakeError> {
    let checked = throng_text::check_memory(bytes, format_args!("{} cells", size.cell_count()));
    checked.map_err(|error| BakeError::Memory(error.cause))
}

pub(super) struct Site {
    /// Of one level.
    pub(super) size: GridSize,
    pub(super) space: GridSpace,
    /// The place of each key's mesh.
    places: BTreeMap<u64, u32>,
    meshes: Vec<LevelMesh>,
    free_places: Vec<u32>,
    /// Row by row: the place of a mesh, and the index of a triangle.
    tiles: Vec<Vec<[u32; 2]>>,
    raster: Raster,
}

impl Site {
    pub(super) fn new(
        meshes: BTreeMap<u64, LevelMesh>,
        &BakeSettings { cell_size, .. }: &BakeSettings,
        limits: &Limits,
    ) -> Result<Self, BakeError> {
        let mut all = Vec::new();
        for mesh in meshes.values() {
            all.extend(Bounds::of(mesh)?.map(|bounds| (bounds, mesh)));
        }
        let bounds = all.iter().map(|one| one.0).reduce(Bounds::union);
        let bounds = bounds.ok_or(BakeError::NoFaces)?;
        let first = bounds.0.map(|low| (low / cell_size + SLACK).floor());
        let cells = [0, 1, 2].map(|axis| (bounds.1[axis] / cell_size - SLACK).ceil() - first[axis]);
        let size = GridSize::new(cells[0].max(1.0) as u64, cells[2].max(1.0) as u64, 1).ok();
        let is_near = cells[1] < HIGHEST && first.iter().all(|at| at.abs() < FURTHEST);
        let size = size.filter(|_| is_near).ok_or_else(|| {
            let width = |one: &&(Bounds, _)| one.0.extent().into_iter().fold(0.0, f64::max) as u64;
            BakeError::TooLarge {
                extent: bounds.extent(),
                cell_size,
                largest: all
                    .iter()
                    .max_by_key(width)
                    .map(|one| name_of(one.1))
                    .unwrap_or_default(),
            }
        })?;
        let tiles = [size.width(), size.height()].map(|side| usize::from(side.div_ceil(TILE)));
        let mut site = Self {
            size,
            space: GridSpace {
                origin: first.map(|cells| cells * cell_size),
                cell_size,
                agent_height: (limits.height + 1) as u16,
                rise: limits.rise.min(u16::MAX.into()) as u16,
            },
            places: BTreeMap::new(),
            meshes: Vec::new(),
            free_places: Vec::new(),
            tiles: vec![Vec::new(); tiles[0] * tiles[1]],
            raster: Raster::default(),
        };
        let (covered, entries) = site.cost(meshes.values());
        if covered > MOST_COVERED || entries as f64 > MOST_COVERED {
            return Err(BakeError::TooDense);
        }
        let columns = size.cell_count() * size_of::<Column>();
        check_room(columns as u64 + 16 * entries + 32 * covered as u64, size)?;
        meshes
            .into_iter()
            .for_each(|(key, mesh)| _ = site.replace(key, Some(mesh)));
        Ok(site)
    }

    /// How many cells the faces cover, and how many entries in tiles they need.
    fn cost<'a>(&self, meshes: impl Iterator<Item = &'a LevelMesh>) -> (f64, u64) {
        let faces =
            meshes.flat_map(|mesh| mesh.triangles.iter().map(|face| self.corners(mesh, face)));
        faces.fold((0.0, 0), |(covered, entries), [a, b, c]| {
            let [first, second] = [b, c].map(|to| [to[0] - a[0], to[1] - a[1], 0.0]);
            let (area, Area { min, max }) =
                (cross(first, second)[2].abs() / 2.0, self.under(&[a, b, c]));
            let tiles = |low: u16, high: u16| u64::from(high / TILE - low / TILE) + 1;
            let cells = area / (SAMPLES * SAMPLES) as f64 + f64::from(min.distance(max));
            (
                covered + cells,
                entries + tiles(min.x, max.x) * tiles(min.y, max.y),
            )
        })
    }

    pub(super) fn meshes(&self) -> impl Iterator<Item = (u64, &LevelMesh)> {
        (self.places.iter()).map(|(&key, &place)| (key, &self.meshes[place as usize]))
    }

    /// Whether a box lies over the grid.
    pub(super) fn holds(&self, Bounds(low, high): Bounds) -> bool {
        let [low, high] = [low, high].map(|at| self.space.to_zone(at).map(f64::from));
        let is_within =
            |axis: usize, side: u16| low[axis] >= -SLACK && high[axis] <= f64::from(side) + SLACK;
        is_within(0, self.size.width())
            && is_within(2, self.size.height())
            && low[1].abs().max(high[1].abs()) < HIGHEST
    }

    fn corners(&self, mesh: &LevelMesh, face: &[u32; 3]) -> [Point; 3] {
        let (origin, scale) = (self.space.origin, 1.0 / self.space.cell_size);
        let (across, up) = (scale * SAMPLES as f64, scale * f64::from(Footing::PER_CELL));
        face.map(|index| {
            let [x, y, z] = mesh.positions[index as usize];
            [
                (x - origin[0]) * across,
                (z - origin[2]) * across,
                (y - origin[1]) * up,
            ]
        })
    }

    /// The cells that a triangle may touch.
    fn under(&self, [a, b, c]: &[Point; 3]) -> Area {
        let cell = |pick: fn(f64, f64) -> f64, margin: f64| {
            let [x, y] =
                [0, 1].map(|n| ((pick(pick(a[n], b[n]), c[n]) + margin) / SAMPLES as f64) as u16);
            self.size.area(0).nearest_to(Cell::new(x, y))
        };
        Area {
            min: cell(f64::min, -0.01),
            max: cell(f64::max, 0.01),
        }
    }

    /// Each tile that an area touches, by its index and its cells.
    fn tiles(&self, Area { min, max }: Area) -> impl Iterator<Item = (usize, Area)> + use<> {
        let across = usize::from(self.size.width().div_ceil(TILE));
        let [first, last] = [min, max].map(|cell| Cell::new(cell.x / TILE, cell.y / TILE));
        Area::new(first, last).cells().map(move |tile| {
            let min = Cell::new(tile.x * TILE, tile.y * TILE);
            let max = Cell::new(min.x + TILE - 1, min.y + TILE - 1);
            (
                usize::from(tile.y) * across + usize::from(tile.x),
                Area { min, max },
            )
        })
    }

    /// Returns the mesh that the key had, and the cells under that and under the new one.
    pub(super) fn replace(
        &mut self,
        key: u64,
        new: Option<LevelMesh>,
    ) -> (Option<LevelMesh>, Vec<Area>) {
        let mut areas = Vec::new();
        let old = self.places.remove(&key).map(|place| {
            let mesh = std::mem::take(&mut self.meshes[place as usize]);
            let faces = mesh
                .triangles
                .iter()
                .map(|face| self.under(&self.corners(&mesh, face)));
            areas.extend(faces.reduce(Area::union));
            for (tile, _) in Vec::from_iter(areas.iter().flat_map(|&area| self.tiles(area))) {
                self.tiles[tile].retain(|entry| entry[0] != place);
            }
            self.free_places.push(place);
            mesh
        });
        if let Some(mesh) = new {
            let place = self.free_places.pop().unwrap_or_else(|| {
                self.meshes.push(LevelMesh::default());
                self.meshes.len() as u32 - 1
            });
            let mut covered = None;
            for (index, face) in (0..).zip(&mesh.triangles) {
                let area = self.under(&self.corners(&mesh, face));
                covered = Some(area.union(covered.unwrap_or(area)));
                self.tiles(area)
                    .for_each(|(tile, _)| self.tiles[tile].push([place, index]));
            }
            areas.extend(covered);
            self.places.insert(key, place);
            self.meshes[place as usize] = mesh;
        }
        (old, areas)
    }

    /// Works out the gaps of an area's columns from the triangles.
    pub(super) fn survey(&mut self, area: Area, columns: &mut Columns) {
        let (mut raster, mut solids, limits) =
            (std::mem::take(&mut self.raster), Vec::new(), columns.limits);
        for (tile, cells) in self.tiles(area) {
            let Some(window) = cells.intersection(area) else {
                continue;
            };
            raster.clear(window);
            for &[place, index] in &self.tiles[tile] {
                let mesh = &self.meshes[place as usize];
                let corners = self.corners(mesh, &mesh.triangles[index as usize]);
                if window == cells || self.under(&corners).intersection(window).is_some() {
                    raster.draw(corners, (mesh.terrain, mesh.is_two_sided), &limits);
                }
            }
            for cell in window.cells() {
                *columns.gaps_mut(cell) = column::survey(&raster, cell, &limits, &mut solids);
            }
        }
        self.raster = raster;
    }
}
