//! One map: terrain, links between levels, portals, and edits to all three.

use crate::{
    Area, Cell, ClassView, Cost, GridSize, MAX_CELLS, MAX_LEVELS, MAX_SIDE, MoveClass, Spot,
    Terrain, TerrainTable, layer::Layer, passages::Passages, toll::Tolls,
};
use std::{fmt, sync::OnceLock};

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
    /// The terrain table lacks the class.
    #[error("the map has no such movement class")]
    NoSuchClass,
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
    pub(crate) tolls: Tolls,
    layers: Vec<OnceLock<Layer>>,
    /// By class, and then by side from 2.
    wide_layers: Vec<[OnceLock<Box<Layer>>; MoveClass::MAX_SIDE as usize - 1]>,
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

    /// A map with this terrain, in the order of [`GridSize::cells`]. Cells for which the list is too
    /// short are void.
    pub fn from_terrain(size: GridSize, mut terrain: Vec<Terrain>) -> Self {
        terrain.resize(size.cell_count(), Terrain::VOID);
        let grid = Self {
            size,
            terrain,
            table: TerrainTable::default(),
            passages: Passages::default(),
            tolls: Tolls::default(),
            layers: Vec::new(),
            wide_layers: Vec::new(),
        };
        grid.with_table(TerrainTable::default())
    }

    /// The same map with other costs, kinds or classes.
    pub fn with_table(mut self, table: TerrainTable) -> Self {
        self.layers = table.classes().map(|_| OnceLock::new()).collect();
        self.wide_layers = table.classes().map(|_| Default::default()).collect();
        self.table = table;
        self
    }

    /// A copy without the regions and search data, which take most of its memory.
    pub fn unprepared(&self) -> Self {
        let grid = Self {
            size: self.size,
            terrain: self.terrain.clone(),
            table: TerrainTable::default(),
            passages: self.passages.clone(),
            tolls: self.tolls.clone(),
            layers: Vec::new(),
            wide_layers: Vec::new(),
        };
        grid.with_table(self.table.clone())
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
        let (index, build) = (usize::from(class.index()), || Layer::build(self, class));
        let layer = match usize::from(class.side()) {
            1 => self.layers.get(index)?.get_or_init(build),
            side => &**self.wide_layers.get(index)?[side - 2].get_or_init(|| Box::new(build())),
        };
        Some(ClassView { grid: self, layer })
    }

    /// Whether a class can stand on a cell.
    pub fn is_open(&self, class: MoveClass, cell: Cell) -> bool {
        self.cost(class, cell) != Cost::CLOSED
    }

    /// Of the dearest cell that the class would cover.
    #[inline]
    pub(crate) fn cost(&self, class: MoveClass, cell: Cell) -> Cost {
        self.dearest(class, cell, |cell, cost| self.toll(class, cell).on(cost))
    }

    /// The same without tolls.
    pub(crate) fn ground_cost(&self, class: MoveClass, cell: Cell) -> Cost {
        self.dearest(class, cell, |_, cost| cost)
    }

    #[inline]
    fn dearest(&self, class: MoveClass, cell: Cell, charge: impl Fn(Cell, Cost) -> Cost) -> Cost {
        let of = |cell| {
            self.terrain(cell).map_or(Cost::CLOSED, |kind| {
                charge(cell, self.table.cost(class, kind))
            })
        };
        if class.side() == 1 {
            return of(cell);
        }
        let costs = class.footprint(cell).cells().map(of);
        costs
            .max_by_key(|cost| cost.0.wrapping_sub(1))
            .unwrap_or(Cost::CLOSED)
    }

    /// Changes one cell and returns what it was.
    pub fn set_terrain(&mut self, cell: Cell, terrain: Terrain) -> Result<Terrain, GridError> {
        let old = self.terrain[self.checked_index(cell)?];
        self.fill(Area::around(cell, 0), terrain).map(|_| old)
    }

    /// Changes every cell of an area that is on the grid, and returns that part of it. This is far
    /// quicker than one cell at a time.
    pub fn fill(&mut self, area: Area, terrain: Terrain) -> Result<Area, GridError> {
        let area = self.size.clip(area).ok_or(GridError::OffMap(area.min))?;
        for row in self.size.rows(area) {
            self.terrain[row].fill(terrain);
        }
        self.mend_layers(|layer, grid| match layer.class {
            class if layer.has_tolls => layer.refill(class.cells_touching(area).cells(), grid),
            class if class.side() > 1 => layer.refill_wide(area, grid),
            class => layer.fill(area, grid.table.cost(class, terrain), &grid.passages),
        });
        Ok(area)
    }

    /// Shows each layer that has been prepared to `mend`.
    pub(crate) fn mend_layers(&mut self, mend: impl Fn(&mut Layer, &Self)) {
        let mut narrow = std::mem::take(&mut self.layers);
        let mut wide = std::mem::take(&mut self.wide_layers);
        let prepared = wide.iter_mut().flatten().filter_map(OnceLock::get_mut);
        let prepared =
            (narrow.iter_mut().filter_map(OnceLock::get_mut)).chain(prepared.map(Box::as_mut));
        prepared.for_each(|layer| mend(layer, self));
        (self.layers, self.wide_layers) = (narrow, wide);
    }

    /// Joins two cells both ways, as stairs or a ladder do. Taking the link is one step, as long
    /// as the sum of the column, row and level differences.
    pub fn link(&mut self, a: Cell, b: Cell) -> Result<(), GridError> {
        self.checked_index(a).and(self.checked_index(b))?;
        if a == b {
            return Err(GridError::SelfLink(a));
        }
        self.passages.link(a, b);
        self.passages_changed(a, b);
        Ok(())
    }

    /// Removes a link, and says whether there was one.
    pub fn unlink(&mut self, a: Cell, b: Cell) -> bool {
        if !self.links_from(a).contains(&b) {
            return false;
        }
        self.passages.unlink(a, b);
        self.passages_changed(a, b);
        true
    }

    /// The cells that are linked to this one.
    pub fn links_from(&self, cell: Cell) -> &[Cell] {
        self.passages.links_from(cell)
    }

    /// Every link, once each.
    pub fn links(&self) -> impl Iterator<Item = (Cell, Cell)> {
        self.passages.links()
    }

    /// Opens a one-way portal, in place of any that the cell had. Taking it is one straight step.
    /// Walking over the cell does not take it.
    pub fn open_portal(&mut self, entrance: Cell, exit: Spot) -> Result<(), GridError> {
        self.checked_index(entrance)?;
        self.passages.open_portal(entrance, exit);
        self.passages_changed(entrance, entrance);
        Ok(())
    }

    /// Closes a portal and returns where it led.
    pub fn close_portal(&mut self, entrance: Cell) -> Option<Spot> {
        let exit = self.passages.close_portal(entrance)?;
        self.passages_changed(entrance, entrance);
        Some(exit)
    }

    /// Where the portal on this cell leads.
    pub fn portal(&self, entrance: Cell) -> Option<Spot> {
        self.passages.portal(entrance)
    }

    /// Every portal's entrance and exit.
    pub fn portals(&self) -> impl Iterator<Item = (Cell, Spot)> {
        self.passages.portals()
    }

    /// Bytes held by the terrain and by the classes prepared so far.
    pub fn memory(&self) -> usize {
        let prepared = self.layers.iter().filter_map(OnceLock::get);
        let wide = self.wide_layers.iter().flatten().filter_map(OnceLock::get);
        let prepared = prepared.chain(wide.map(Box::as_ref));
        self.terrain.len() + prepared.map(Layer::memory).sum::<usize>()
    }

    fn checked_index(&self, cell: Cell) -> Result<usize, GridError> {
        self.size.index_of(cell).ok_or(GridError::OffMap(cell))
    }

    fn passages_changed(&mut self, a: Cell, b: Cell) {
        self.mend_layers(|layer, grid| layer.passages_changed(a, b, &grid.passages));
    }
}
