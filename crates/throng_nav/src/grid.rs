//! One map: terrain, links between levels, portals, and edits to all three.

use crate::{
    Area, Cell, ClassView, Cost, Direction, Footing, GridSize, Heights, LinkKind, MAX_CELLS,
    MAX_LEVELS, MAX_SIDE, MoveClass, RouteStep, Spot, Terrain, TerrainTable, layer::Layer,
    passages::Passages, toll::Tolls,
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
    /// The edit is for a grid with heights.
    #[error("the map has no heights")]
    NoHeights,
    /// The heights are those of a grid of another size.
    #[error("the heights are of another size than the map")]
    OtherHeights,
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
    heights: Option<Box<Heights>>,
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
            heights: None,
            passages: Passages::default(),
            tolls: Tolls::default(),
            layers: Vec::new(),
            wide_layers: Vec::new(),
        };
        grid.with_table(TerrainTable::default())
    }

    /// The same map with other costs, kinds or classes.
    pub fn with_table(mut self, table: TerrainTable) -> Self {
        self.table = table;
        self.forget_layers();
        self
    }

    /// A copy without the regions and search data, which take most of its memory.
    pub fn unprepared(&self) -> Self {
        let grid = Self {
            size: self.size,
            terrain: self.terrain.clone(),
            table: TerrainTable::default(),
            heights: self.heights.clone(),
            passages: self.passages.clone(),
            tolls: self.tolls.clone(),
            layers: Vec::new(),
            wide_layers: Vec::new(),
        };
        grid.with_table(self.table.clone())
    }

    /// Gives each cell a height. Those that have no floor are then closed, and slopes cost more.
    pub fn set_heights(&mut self, heights: Heights) -> Result<(), GridError> {
        if heights.size() != self.size {
            return Err(GridError::OtherHeights);
        }
        self.heights = Some(Box::new(heights));
        self.forget_layers();
        Ok(())
    }

    /// Those of a grid that was baked from a mesh.
    #[inline]
    pub fn heights(&self) -> Option<&Heights> {
        self.heights.as_deref()
    }

    fn forget_layers(&mut self) {
        self.layers = self.table.classes().map(|_| OnceLock::new()).collect();
        self.wide_layers = self.table.classes().map(|_| Default::default()).collect();
    }

    pub(crate) fn add_levels(&mut self, size: GridSize) {
        self.size = size;
        self.terrain.resize(size.cell_count(), Terrain::VOID);
        self.tolls.add_levels(size);
        self.heights.iter_mut().for_each(|all| all.add_levels(size));
        self.forget_layers();
    }

    /// Changes a cell that is on the grid, and leaves the layers to the caller.
    pub(crate) fn put(&mut self, cell: Cell, terrain: Terrain, footing: Footing) {
        self.terrain[self.size.index(cell)] = terrain;
        (self.heights.iter_mut()).for_each(|all| all.set(cell, footing));
    }

    /// How many cells apart two are, for a range. Without heights that is their [`Cell::distance`], and
    /// `None` for two levels. With heights, what one lies above the other counts on another level.
    #[inline]
    pub fn distance(&self, a: Cell, b: Cell) -> Option<u16> {
        match a.level == b.level {
            true => Some(a.distance(b)),
            false => Some(a.distance(b).max(self.heights()?.climb(a, b))),
        }
    }

    /// The next cell in a row or a column. With heights, that is the floor that goes on from this one, on
    /// whatever level, and `None` if there is none.
    #[inline]
    pub fn beside(&self, cell: Cell, direction: Direction) -> Option<Cell> {
        let next = cell.toward(direction, 1);
        match self.heights() {
            Some(heights) if !heights.footing(next).is_floor() => {
                let (far, _) = heights.floor_at(next, heights.footing(cell).height)?;
                self.is_seam(cell, far).then_some(far)
            }
            _ => Some(next),
        }
    }

    /// Whether a link is only a floor going on at another level.
    pub(crate) fn is_seam(&self, a: Cell, b: Cell) -> bool {
        self.is_one_step(a, b) && self.link_kind(a, b) == Some(LinkKind::Walk)
    }

    fn is_one_step(&self, a: Cell, b: Cell) -> bool {
        self.heights().is_some_and(|heights| {
            let apart = heights
                .footing(a)
                .height
                .abs_diff(heights.footing(b).height);
            a.squared_distance(b) == 1 && apart <= heights.space().rise.into()
        })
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

    /// The same without tolls, which is the time that a step into the cell takes.
    pub fn ground_cost(&self, class: MoveClass, cell: Cell) -> Cost {
        self.dearest(class, cell, |_, cost| cost)
    }

    #[inline]
    fn dearest(&self, class: MoveClass, cell: Cell, charge: impl Fn(Cell, Cost) -> Cost) -> Cost {
        let of = |cell| {
            self.terrain(cell).map_or(Cost::CLOSED, |kind| {
                let cost = self.table.cost(class, kind);
                let sloped = |heights: &Heights| heights.footing(cell).charge(cost);
                charge(cell, self.heights().map_or(cost, sloped))
            })
        };
        if class.side() == 1 {
            return of(cell);
        }
        let side = usize::from(class.side());
        let line = |first, way| {
            let cells = std::iter::successors(first, move |&at| self.beside(at, way));
            cells.map(Some).chain(std::iter::repeat(None)).take(side)
        };
        let covered = line(Some(cell), Direction::East).flat_map(|top| line(top, Direction::South));
        let costs = covered.map(|cell| cell.map_or(Cost::CLOSED, of));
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
            _ if grid.heights.is_some() => layer.refresh(area, grid),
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

    /// Joins two cells both ways, as stairs do. Taking the link is one step of its
    /// [length](Self::link_length).
    pub fn link(&mut self, a: Cell, b: Cell) -> Result<(), GridError> {
        self.link_as(a, b, LinkKind::Walk)
    }

    /// Joins two cells by a link of any kind, in place of any that they had.
    pub fn link_as(&mut self, a: Cell, b: Cell, kind: LinkKind) -> Result<(), GridError> {
        self.checked_index(a).and(self.checked_index(b))?;
        if a == b {
            return Err(GridError::SelfLink(a));
        }
        self.passages.link(a, b, kind);
        self.passages_changed(a, b);
        Ok(())
    }

    /// Removes a link, and says whether there was one.
    pub fn unlink(&mut self, a: Cell, b: Cell) -> bool {
        if self.link_kind(a, b).or(self.link_kind(b, a)).is_none() {
            return false;
        }
        self.passages.unlink(a, b);
        self.passages_changed(a, b);
        true
    }

    /// The kind of the link that leads from one cell to another.
    pub fn link_kind(&self, from: Cell, to: Cell) -> Option<LinkKind> {
        self.passages.kind(from, to)
    }

    /// Every ladder, jump and drop, once each.
    pub fn link_kinds(&self) -> impl Iterator<Item = (Cell, Cell, LinkKind)> {
        self.passages.kinds()
    }

    /// How many cells long a link is: the sum of the column, row and level differences. With heights, the
    /// difference in height takes the place of that in level, unless the cells are a step apart.
    #[inline]
    pub fn link_length(&self, a: Cell, b: Cell) -> u32 {
        let Some(heights) = self.heights() else {
            return RouteStep::link_length(a, b);
        };
        let climb = heights.climb(a, b) * u16::from(!self.is_one_step(a, b));
        (RouteStep::link_length(a, b.on_level(a.level)) + u32::from(climb)).max(1)
    }

    /// The cells that are linked to this one both ways.
    pub fn links_from(&self, cell: Cell) -> &[Cell] {
        self.passages.links_from(cell)
    }

    /// Every link that leads both ways, once each.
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

    /// Bytes held by the terrain, the heights and by the classes prepared so far.
    pub fn memory(&self) -> usize {
        let prepared = self.layers.iter().filter_map(OnceLock::get);
        let wide = self.wide_layers.iter().flatten().filter_map(OnceLock::get);
        let prepared = prepared.chain(wide.map(Box::as_ref));
        let heights = self.heights().map_or(0, Heights::memory);
        self.terrain.len() + heights + prepared.map(Layer::memory).sum::<usize>()
    }

    fn checked_index(&self, cell: Cell) -> Result<usize, GridError> {
        self.size.index_of(cell).ok_or(GridError::OffMap(cell))
    }

    fn passages_changed(&mut self, a: Cell, b: Cell) {
        self.mend_layers(|layer, grid| {
            layer.passages_changed(a, b, &grid.passages);
            if grid.heights.is_some() && layer.class.side() > 1 {
                layer.refresh(Area::around(a, 0), grid);
                layer.refresh(Area::around(b, 0), grid);
            }
        });
    }
}
