//! One map: terrain, links between levels, portals, and edits to all three.

use crate::{
    Area, Cell, ClassView, Cost, Direction, MoveClass, Spot, Terrain, TerrainTable, layer::Layer,
};
use smallvec::SmallVec;
use std::{collections::BTreeMap, fmt, sync::OnceLock};

/// The most columns or rows that a grid can have.
pub const MAX_SIDE: u16 = 16_384;
/// The most levels that a grid can have.
pub const MAX_LEVELS: u16 = 1_024;
/// The most cells that a grid can have, over all levels: twice 8192 × 8192.
pub const MAX_CELLS: u64 = 1 << 27;

/// Why a grid could not be made or changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GridError {
    /// A side is zero, or the size is over a limit.
    #[error(
        "a map of {width} × {height} × {levels} cells is not allowed: sides are 1 to {MAX_SIDE}, \
         levels 1 to {MAX_LEVELS}, and cells at most {MAX_CELLS}"
    )]
    Size {
        /// The columns that were asked for.
        width: u64,
        /// The rows.
        height: u64,
        /// The levels.
        levels: u64,
    },
    /// The cell is not on the grid.
    #[error("cell {0} is off the map")]
    OffMap(Cell),
    /// Both ends of a link are one cell.
    #[error("cell {0} cannot be linked to itself")]
    SelfLink(Cell),
}

/// A checked size of a grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GridSize {
    width: u16,
    height: u16,
    levels: u16,
}

impl GridSize {
    /// Checks a size against the limits, before anything is allocated for it.
    pub fn new(width: u64, height: u64, levels: u64) -> Result<Self, GridError> {
        let within = |value, limit| (1..=u64::from(limit)).contains(&value);
        if within(width, MAX_SIDE)
            && within(height, MAX_SIDE)
            && within(levels, MAX_LEVELS)
            && width * height * levels <= MAX_CELLS
        {
            return Ok(Self {
                width: width as u16,
                height: height as u16,
                levels: levels as u16,
            });
        }
        Err(GridError::Size {
            width,
            height,
            levels,
        })
    }

    /// Columns.
    #[inline]
    pub fn width(self) -> u16 {
        self.width
    }

    /// Rows.
    #[inline]
    pub fn height(self) -> u16 {
        self.height
    }

    /// Levels.
    #[inline]
    pub fn levels(self) -> u16 {
        self.levels
    }

    /// Cells on all levels.
    pub fn cell_count(self) -> usize {
        usize::from(self.width) * usize::from(self.height) * usize::from(self.levels)
    }

    /// Whether the cell is on a grid of this size.
    #[inline]
    pub fn contains(self, cell: Cell) -> bool {
        (cell.x < self.width) & (cell.y < self.height) & (cell.level < self.levels)
    }

    /// The whole of one level.
    #[inline]
    pub fn area(self, level: u16) -> Area {
        Area {
            min: Cell::new(0, 0).on_level(level),
            max: Cell::new(self.width - 1, self.height - 1).on_level(level),
        }
    }

    /// The part of an area that is on a grid of this size.
    #[inline]
    pub fn clip(self, area: Area) -> Option<Area> {
        self.area(area.min.level.min(self.levels - 1))
            .intersection(area)
    }

    /// Every cell, level by level and row by row.
    pub fn cells(self) -> impl Iterator<Item = Cell> {
        (0..self.levels).flat_map(move |level| self.area(level).cells())
    }

    /// The cell's position in [`cells`](Self::cells), if it is on the grid.
    #[inline]
    pub fn index_of(self, cell: Cell) -> Option<usize> {
        self.contains(cell).then(|| self.index(cell))
    }

    #[inline]
    pub(crate) fn index(self, cell: Cell) -> usize {
        let row = usize::from(cell.level) * usize::from(self.height) + usize::from(cell.y);
        row * usize::from(self.width) + usize::from(cell.x)
    }

    /// How far the index moves with one step.
    #[inline]
    pub(crate) fn stride(self, direction: Direction) -> isize {
        let (dx, dy) = direction.offset();
        dy as isize * self.width as isize + dx as isize
    }
}

/// The ways off a cell other than a step to a neighbour.
#[derive(Clone, Debug, Default)]
pub(crate) struct Passages {
    /// Both ways round, and sorted, so that a search does not depend on the order of edits.
    links: BTreeMap<Cell, SmallVec<[Cell; 2]>>,
    portals: BTreeMap<Cell, Spot>,
}

impl Passages {
    pub(crate) fn links_from(&self, cell: Cell) -> &[Cell] {
        self.links.get(&cell).map_or(&[], |ends| ends)
    }

    pub(crate) fn start_at(&self, cell: Cell) -> bool {
        self.links.contains_key(&cell) || self.portals.contains_key(&cell)
    }

    pub(crate) fn starts(&self) -> impl Iterator<Item = Cell> {
        self.links.keys().chain(self.portals.keys()).copied()
    }
}

/// A map of width × height × levels cells.
///
/// Regions and search data are built for a movement class when it is first used, and are then
/// mended locally with each edit.
#[derive(Clone)]
pub struct Grid {
    size: GridSize,
    terrain: Vec<Terrain>,
    table: TerrainTable,
    pub(crate) passages: Passages,
    layers: Vec<OnceLock<Layer>>,
}

impl fmt::Debug for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Grid").field(&self.size).finish()
    }
}

impl Grid {
    /// One level of open ground.
    pub fn open(width: u16, height: u16) -> Result<Self, GridError> {
        let size = GridSize::new(width.into(), height.into(), 1)?;
        Ok(Self::from_fn(size, |_| Terrain::GROUND))
    }

    /// A grid whose terrain comes from a closure, called in the order of [`GridSize::cells`].
    pub fn from_fn(size: GridSize, mut terrain_at: impl FnMut(Cell) -> Terrain) -> Self {
        let mut terrain = Vec::with_capacity(size.cell_count());
        size.cells().for_each(|cell| terrain.push(terrain_at(cell)));
        Self::from_terrain(size, terrain)
    }

    pub(crate) fn from_terrain(size: GridSize, terrain: Vec<Terrain>) -> Self {
        let grid = Self {
            size,
            terrain,
            table: TerrainTable::default(),
            passages: Passages::default(),
            layers: Vec::new(),
        };
        grid.with_table(TerrainTable::default())
    }

    /// The same map with other costs, kinds or classes.
    pub fn with_table(mut self, table: TerrainTable) -> Self {
        self.layers = table.classes().map(|_| OnceLock::new()).collect();
        self.table = table;
        self
    }

    /// Width, height and levels.
    #[inline]
    pub fn size(&self) -> GridSize {
        self.size
    }

    /// The terrain kinds and movement classes.
    #[inline]
    pub fn table(&self) -> &TerrainTable {
        &self.table
    }

    /// What a cell is made of, if it is on the grid.
    #[inline]
    pub fn terrain(&self, cell: Cell) -> Option<Terrain> {
        Some(self.terrain[self.size.index_of(cell)?])
    }

    /// The terrain of every cell, in the order of [`GridSize::cells`].
    pub fn terrains(&self) -> &[Terrain] {
        &self.terrain
    }

    /// The grid as a class sees it, or `None` for a class that the table lacks.
    /// The first call for a class prepares its regions and search data.
    #[inline]
    pub fn view(&self, class: MoveClass) -> Option<ClassView<'_>> {
        let layer = self.layers.get(usize::from(class.index()))?;
        let layer = layer.get_or_init(|| Layer::build(self, class));
        Some(ClassView { grid: self, layer })
    }

    /// Whether a class can stand on a cell.
    pub fn is_open(&self, class: MoveClass, cell: Cell) -> bool {
        self.terrain(cell)
            .is_some_and(|terrain| self.table.cost(class, terrain) != Cost::CLOSED)
    }

    /// Changes one cell and returns what it was.
    pub fn set_terrain(&mut self, cell: Cell, terrain: Terrain) -> Result<Terrain, GridError> {
        let index = self.checked_index(cell)?;
        for (class, layer) in self.table.classes().zip(&mut self.layers) {
            if let Some(layer) = layer.get_mut() {
                layer.set_cost(cell, self.table.cost(class, terrain), &self.passages);
            }
        }
        Ok(std::mem::replace(&mut self.terrain[index], terrain))
    }

    /// Joins two cells both ways, as stairs or a ladder do. Taking the link is one step, as long
    /// as the sum of the column, row and level differences.
    pub fn link(&mut self, a: Cell, b: Cell) -> Result<(), GridError> {
        self.checked_index(a).and(self.checked_index(b))?;
        if a == b {
            return Err(GridError::SelfLink(a));
        }
        for (from, to) in [(a, b), (b, a)] {
            let ends = self.passages.links.entry(from).or_default();
            if let Err(position) = ends.binary_search(&to) {
                ends.insert(position, to);
            }
        }
        self.passages_changed(a, b);
        Ok(())
    }

    /// Removes a link, and says whether there was one.
    pub fn unlink(&mut self, a: Cell, b: Cell) -> bool {
        if !self.links_from(a).contains(&b) {
            return false;
        }
        for (from, to) in [(a, b), (b, a)] {
            let ends = self.passages.links.entry(from).or_default();
            ends.retain(|end| *end != to);
            if ends.is_empty() {
                self.passages.links.remove(&from);
            }
        }
        self.passages_changed(a, b);
        true
    }

    /// The cells that are linked to this one.
    pub fn links_from(&self, cell: Cell) -> &[Cell] {
        self.passages.links_from(cell)
    }

    /// Every link, once each.
    pub fn links(&self) -> impl Iterator<Item = (Cell, Cell)> {
        let links = self.passages.links.iter();
        links.flat_map(|(&a, ends)| ends.iter().filter(move |&&b| a < b).map(move |&b| (a, b)))
    }

    /// Opens a one-way portal, in place of any that the cell had. Taking it is one straight step.
    /// Walking over the cell does not take it.
    pub fn open_portal(&mut self, entrance: Cell, exit: Spot) -> Result<(), GridError> {
        self.checked_index(entrance)?;
        self.passages.portals.insert(entrance, exit);
        self.passages_changed(entrance, entrance);
        Ok(())
    }

    /// Closes a portal and returns where it led.
    pub fn close_portal(&mut self, entrance: Cell) -> Option<Spot> {
        let exit = self.passages.portals.remove(&entrance)?;
        self.passages_changed(entrance, entrance);
        Some(exit)
    }

    /// Where the portal on this cell leads.
    pub fn portal(&self, entrance: Cell) -> Option<Spot> {
        self.passages.portals.get(&entrance).copied()
    }

    /// Every portal's entrance and exit.
    pub fn portals(&self) -> impl Iterator<Item = (Cell, Spot)> {
        self.passages.portals.iter().map(|(&at, &exit)| (at, exit))
    }

    /// Bytes held by the terrain and by the classes prepared so far.
    pub fn memory(&self) -> usize {
        let prepared = self.layers.iter().filter_map(OnceLock::get).count();
        self.terrain.len() * (1 + prepared * Layer::BYTES_PER_CELL)
    }

    fn checked_index(&self, cell: Cell) -> Result<usize, GridError> {
        self.size.index_of(cell).ok_or(GridError::OffMap(cell))
    }

    fn passages_changed(&mut self, a: Cell, b: Cell) {
        for layer in self.layers.iter_mut().filter_map(OnceLock::get_mut) {
            layer.passages_changed(a, b, &self.passages);
        }
    }
}
