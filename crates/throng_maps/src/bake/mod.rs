//! Triangles to a grid with heights, and again for the part that changes.

mod cells;
mod column;
mod levels;
mod raster;
mod settings;
mod site;

pub use settings::{BakeError, BakeSettings};

use crate::LevelMesh;
use cells::{LONGEST_DROP, Link};
use levels::Columns;
use site::{Bounds, Site};
use std::collections::{BTreeMap, BTreeSet};
use throng_nav::{Area, Cell, Footing, Grid, GridPatch, GridSize, Heights, LinkKind, Terrain};

/// A cell is looked at in so many samples a side.
const SAMPLES: usize = 3;

/// Bakes meshes into a [`Grid`] with [`Heights`], and keeps what it needs to bake a part of it again.
///
/// ```
/// use throng_maps::{BakeSettings, Baker, LevelMesh, Rebaked};
///
/// let hills = LevelMesh::height_map([40, 40], 0.6, |x, _| 0.1 * f64::from(x));
/// let mut baker = Baker::new(BakeSettings::default(), [(0, hills)])?;
/// let mut grid = baker.grid().clone();
///
/// let house = LevelMesh::cuboid([6.0, 0.0, 6.0], [12.0, 6.0, 12.0]);
/// match baker.update([(1, Some(house))])? {
///     Rebaked::Patch(patch) => grid.patch(&patch)?,
///     Rebaked::Whole { grid: larger, .. } => grid = *larger,
/// }
/// assert_eq!(grid.heights(), baker.grid().heights());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Baker {
    settings: BakeSettings,
    site: Site,
    columns: Columns,
    links: BTreeSet<Link>,
    grid: Grid,
}

/// What a change of meshes has done to a grid.
#[derive(Clone, Debug)]
pub enum Rebaked {
    /// These cells and links differ.
    Patch(GridPatch),
    /// A mesh reaches beyond the old grid, so all has been baked again.
    Whole {
        /// The new grid.
        grid: Box<Grid>,
        /// The old one as it was baked, by which a game's own edits are told from it.
        former: Option<Box<Grid>>,
    },
}

impl Baker {
    /// Bakes meshes, each under a key of the caller's. The grid covers them all, and its cells lie at whole
    /// multiples of their size.
    pub fn new(
        settings: BakeSettings,
        meshes: impl IntoIterator<Item = (u64, LevelMesh)>,
    ) -> Result<Self, BakeError> {
        let limits = settings.limits()?;
        let mut site = Site::new(meshes.into_iter().collect(), &settings, &limits)?;
        let (mut columns, whole) = (Columns::new(site.size, limits), site.size.area(0));
        site.survey(whole, &mut columns);
        let [width, height] = [site.size.width(), site.size.height()].map(u64::from);
        let size = GridSize::new(width, height, columns.arrange(whole))?;
        site::check_room(size.cell_count() as u64 * crate::PEAK_BYTES_PER_CELL, size)?;
        let mut heights = Heights::new(size, site.space);
        let mut terrain = vec![Terrain::VOID; size.cell_count()];
        let mut levels = vec![Default::default(); size.levels().into()];
        let (mut links, mut has_floor) = (Vec::new(), false);
        for column in whole.cells() {
            columns.cells(column, &mut levels);
            columns.links(column, &mut links);
            for (level, &(kind, footing)) in (0..).zip(&levels) {
                let cell = column.on_level(level);
                terrain[size.index_of(cell).unwrap_or_default()] = kind;
                has_floor |= footing.is_floor();
                if footing != Footing::NONE {
                    heights.set(cell, footing);
                }
            }
        }
        has_floor.then_some(()).ok_or(BakeError::NoFloor)?;
        let mut grid = Grid::from_terrain(size, terrain);
        grid.set_heights(heights)?;
        (links.iter()).try_for_each(|&(a, b, kind)| grid.link_as(a, b, kind))?;
        Ok(Self {
            settings,
            site,
            columns,
            links: links.into_iter().collect(),
            grid,
        })
    }

    /// The grid of the meshes as they are now.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The same, for a caller that will bake nothing again.
    pub fn into_grid(self) -> Grid {
        self.grid
    }

    /// Adds or replaces the mesh of each key, or with `None` takes it away, and bakes again where they were
    /// and are. After an error the meshes are as they were.
    pub fn update(
        &mut self,
        changes: impl IntoIterator<Item = (u64, Option<LevelMesh>)>,
    ) -> Result<Rebaked, BakeError> {
        let changes = BTreeMap::from_iter(changes);
        let mut fits = true;
        for mesh in changes.values().flatten() {
            fits &= Bounds::of(mesh)?.is_none_or(|bounds| self.site.holds(bounds));
        }
        if !fits {
            let kept = self
                .site
                .meshes()
                .filter(|(key, _)| !changes.contains_key(key));
            let kept = Vec::from_iter(kept.map(|(key, mesh)| (key, mesh.clone())));
            let new = changes
                .into_iter()
                .filter_map(|(key, mesh)| Some((key, mesh?)));
            let larger = Self::new(self.settings, kept.into_iter().chain(new))?;
            let former = Some(std::mem::replace(self, larger).grid.into());
            let grid = self.grid.clone().into();
            return Ok(Rebaked::Whole { grid, former });
        }
        let (old, areas) = self.swap(changes);
        let patch = self.patch(&areas);
        if patch.is_err() {
            let (_, areas) = self.swap(old);
            self.patch(&areas)?;
        }
        patch.map(Rebaked::Patch)
    }

    /// Returns the meshes that were there, and the areas that it has surveyed again.
    fn swap(&mut self, changes: Changes) -> (Changes, Vec<Area>) {
        let (mut old, mut areas) = (Changes::new(), Vec::new());
        for (key, mesh) in changes {
            let (before, covered) = self.site.replace(key, mesh);
            old.insert(key, before);
            areas.extend(covered);
        }
        let areas = joined(areas);
        (areas.iter()).for_each(|&area| self.site.survey(area, &mut self.columns));
        (old, areas)
    }

    /// Brings the grid up to date with the columns of some areas.
    fn patch(&mut self, changed: &[Area]) -> Result<GridPatch, BakeError> {
        let (whole, old) = (self.site.size.area(0), self.grid.size());
        // A change reaches one cell further for each level, and a few for posts, rims and drops.
        let margin = old.levels()
            + 3
            + if self.columns.limits.drop > 0 {
                LONGEST_DROP
            } else {
                1
            };
        let widened = (changed.iter()).filter_map(|area| whole.intersection(area.widened(margin)));
        let mut areas = joined(widened.collect());
        let needs = areas.iter().map(|&area| self.columns.arrange(area));
        let mut levels = needs.fold(old.levels().into(), u64::max);
        if levels > old.levels().into() {
            (areas, levels) = (
                vec![whole],
                self.columns.arrange(whole).max(old.levels().into()),
            );
        }
        let size = GridSize::new(old.width().into(), old.height().into(), levels)?;
        let mut patch = GridPatch::default();
        let (mut levels, mut links) = (vec![Default::default(); size.levels().into()], Vec::new());
        for &area in &areas {
            links.clear();
            for column in area.cells() {
                self.columns.cells(column, &mut levels);
                self.columns.links(column, &mut links);
                for (level, &(kind, footing)) in (0..).zip(&levels) {
                    let cell = column.on_level(level);
                    let was = self.grid.heights().map(|all| all.footing(cell));
                    if (self.grid.terrain(cell).unwrap_or(Terrain::VOID), was)
                        != (kind, Some(footing))
                    {
                        patch.cells.push((cell, kind, footing));
                    }
                }
            }
            links.sort_unstable();
            let first = |x| (Cell::new(x, 0), Cell::default(), LinkKind::Walk);
            let known = self.links.range(first(area.min.x)..first(area.max.x + 1));
            let gone = known.filter(|link| {
                area.contains(link.0.on_level(0)) && links.binary_search(link).is_err()
            });
            for link @ (a, b, _) in Vec::from_iter(gone.copied()) {
                self.links.remove(&link);
                patch.unlinked.push((a, b));
            }
            patch
                .linked
                .extend(links.iter().filter(|&&link| self.links.insert(link)));
        }
        self.grid.patch(&patch)?;
        Ok(patch)
    }
}

type Changes = BTreeMap<u64, Option<LevelMesh>>;

/// The same cells and more, in areas that do not touch.
fn joined(areas: Vec<Area>) -> Vec<Area> {
    areas.into_iter().fold(Vec::new(), |mut apart, mut area| {
        while let Some(near) = apart
            .iter()
            .position(|other: &Area| other.distance(area) <= 1)
        {
            area = area.union(apart.swap_remove(near));
        }
        apart.push(area);
        apart
    })
}
