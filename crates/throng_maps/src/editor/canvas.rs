//! The terrain of a map while its layers are painted, and what gave each cell its own.

use super::{Basis, Cover, Doubt, Meaning, Outline, Rules, cell_at, doubts::Traces};
use crate::{FileError, MapFile, Marker, Reading, link_stairs};
use std::{collections::HashMap, ops::Range};
use throng_nav::{Cell, Grid, GridSize, Terrain};
use throng_text::excerpt;

/// The work that a file has asked for, in cells painted. A shape is a few bytes and may cover
/// the map, and each object gets a copy of what it inherits.
#[derive(Clone, Copy, Default)]
pub(crate) struct Budget(usize);

impl Budget {
    const MAX: usize = 1 << 28;
    /// The price of something that is kept in a list.
    pub const STORED: usize = 16;

    pub fn spend(&mut self, work: usize) -> Result<(), FileError> {
        self.0 = self.0.saturating_add(work);
        match self.0 <= Self::MAX {
            true => Ok(()),
            false => Err(FileError::new(format!(
                "the shapes and the copies of templates take more work than painting {} cells",
                Self::MAX
            ))),
        }
    }
}

/// A [`Meaning`] or a [`Doubt`] on one layer.
#[derive(Clone, Copy)]
pub(crate) struct Brush {
    terrain: Terrain,
    /// 0 for a brush that only casts doubt.
    source: u16,
    is_weak: bool,
    basis: Basis,
    /// The number of a doubt, or 0. A brush that paints casts it on the cells that it opens.
    doubt: u16,
}

pub(crate) struct Canvas {
    pub size: GridSize,
    pub budget: Budget,
    terrain: Vec<Terrain>,
    sources: Vec<u16>,
    /// Whether a tile or a value lies there.
    is_drawn: Vec<bool>,
    traces: Traces,
    is_closed: [bool; 256],
    readings: Vec<Reading>,
    /// By source.
    is_weak: Vec<bool>,
    /// The layer that is being painted, its level, and its sources by reason.
    layer: (String, u16, HashMap<String, u16>),
    /// A cell to close if it and its neighbour are both open in the end.
    thin_walls: Vec<([u32; 2], Brush)>,
    markers: Vec<Marker>,
    off_the_map: Vec<String>,
}

impl Canvas {
    /// Ground, with void above it.
    pub fn new(size: GridSize, budget: Budget) -> Self {
        let mut terrain = vec![Terrain::VOID; size.cell_count()];
        terrain[..size.cell_count() / usize::from(size.levels())].fill(Terrain::GROUND);
        Self {
            size,
            budget,
            sources: vec![0; terrain.len()],
            is_drawn: vec![false; terrain.len()],
            traces: Traces::new(terrain.len()),
            terrain,
            is_closed: std::array::from_fn(|kind| kind == usize::from(Terrain::VOID.index())),
            readings: Vec::new(),
            is_weak: vec![true],
            layer: Default::default(),
            thin_walls: Vec::new(),
            markers: Vec::new(),
            off_the_map: Vec::new(),
        }
    }

    pub fn begin_layer(&mut self, name: &str, level: u16) {
        let name = &name[..name.floor_char_boundary(255)];
        self.layer = (name.into(), level, HashMap::new());
    }

    /// Notes why a layer gave nothing, if so.
    pub fn end_layer(&mut self, counts: bool) -> Result<(), FileError> {
        match counts {
            _ if !self.layer.2.is_empty() => Ok(()),
            true => self.note("nothing on it marks terrain"),
            false => self.note("the settings leave it out"),
        }
    }

    /// Notes something on the layer that gives no terrain.
    pub fn note(&mut self, reason: &str) -> Result<(), FileError> {
        self.source(reason, None).map(drop)
    }

    pub fn brush(&mut self, meaning: &Meaning) -> Result<Brush, FileError> {
        let source = self.source(&meaning.reason, Some(meaning.terrain))?;
        self.is_closed[usize::from(meaning.terrain.index())] = meaning.is_closed;
        self.is_weak[usize::from(source)] = meaning.is_weak;
        Ok(Brush {
            terrain: meaning.terrain,
            source,
            is_weak: meaning.is_weak,
            basis: meaning.basis,
            doubt: (meaning.if_it_opens.as_ref()).map_or(0, |doubt| self.traces.number(doubt)),
        })
    }

    /// A brush that leaves the terrain, and refuses the map if a cell under it is open in the end.
    pub fn doubt(&mut self, doubt: &Doubt) -> Brush {
        Brush {
            terrain: Terrain::GROUND,
            source: 0,
            is_weak: true,
            basis: Basis::Hint,
            doubt: self.traces.number(doubt),
        }
    }

    fn source(&mut self, reason: &str, terrain: Option<Terrain>) -> Result<u16, FileError> {
        let (layer, _, sources) = &mut self.layer;
        if let Some(&source) = sources.get(reason) {
            return Ok(source);
        }
        let source = u16::try_from(self.readings.len() + 1);
        let source = source.map_err(|_| FileError::new("the map has too many layers"))?;
        sources.insert(reason.into(), source);
        self.is_weak.push(true);
        self.readings.push(Reading {
            layer: layer.clone(),
            reason: reason.into(),
            terrain,
            cells: 0,
        });
        Ok(source)
    }

    /// The cell of the layer's level at this column and row, if that is on the map.
    pub fn cell(&self, (x, y): (i32, i32)) -> Option<Cell> {
        let cell = Cell::new(x.try_into().ok()?, y.try_into().ok()?).on_level(self.layer.1);
        self.size.contains(cell).then_some(cell)
    }

    fn index(&self, at: (i32, i32)) -> Option<usize> {
        self.size.index_of(self.cell(at)?)
    }

    /// All columns and all rows.
    pub fn bounds(&self) -> [Range<i32>; 2] {
        [self.size.width(), self.size.height()].map(|side| 0..side.into())
    }

    pub fn paint(&mut self, at: (i32, i32), brush: Brush) {
        if let Some(index) = self.index(at) {
            self.set(index, brush);
        }
    }

    /// Notes a tile or a value that means no terrain. In the void of an upper level it is a floor.
    pub fn lay_floor(&mut self, at: (i32, i32)) {
        let Some(index) = self.index(at) else {
            return;
        };
        self.is_drawn[index] = true;
        if self.layer.1 > 0 && self.terrain[index] == Terrain::VOID {
            (self.terrain[index], self.sources[index]) = (Terrain::FLOOR, 0);
        }
    }

    pub fn lay_floors(&mut self, row: i32, columns: Range<i32>) -> Result<(), FileError> {
        let columns = columns.start.max(0)..columns.end.min(self.size.width().into());
        self.budget.spend(columns.len().max(1))?;
        columns.for_each(|column| self.lay_floor((column, row)));
        Ok(())
    }

    pub fn fill(&mut self, row: i32, columns: Range<i32>, brush: Brush) -> Result<(), FileError> {
        let columns = columns.start.max(0)..columns.end.min(self.size.width().into());
        self.budget.spend(columns.len().max(1))?;
        if let Some(first) = self.index((columns.start, row)) {
            (first..first + columns.len()).for_each(|index| self.set(index, brush));
        }
        Ok(())
    }

    /// Paints a shape, moved by so many columns and rows.
    pub fn cover(
        &mut self,
        cover: &Cover,
        (right, down): (i32, i32),
        brush: Brush,
    ) -> Result<(), FileError> {
        for (row, columns) in &cover.spans {
            self.fill(
                row + down,
                columns.start + right..columns.end + right,
                brush,
            )?;
        }
        self.budget.spend(1 + Budget::STORED * cover.gaps.len())?;
        for pair in &cover.gaps {
            let [own, other] = pair.map(|(x, y)| (x + right, y + down));
            if !self.closes(brush.terrain) {
                // A line has no other cells, and a road should be drawn all the same.
                (cover.is_line || brush.source == 0).then(|| self.paint(own, brush));
            } else if let Some((own, other)) = self.index(own).zip(self.index(other)) {
                self.thin_walls.push(([own as u32, other as u32], brush));
            }
        }
        Ok(())
    }

    /// Notes the cells that the edges of a collision shape run through. A wall tile there is one
    /// that the shape stands for, though the shape may miss its centre.
    pub fn graze(&mut self, outline: &Outline, brush: Brush) -> Result<(), FileError> {
        const STEPS_PER_CELL: f64 = 4.0;
        const MAX_STEPS: usize = 1 << 16;
        if brush.basis != Basis::CollisionLayer || !self.closes(brush.terrain) {
            return Ok(());
        }
        let points = &outline.points;
        let ends = points
            .iter()
            .skip(1)
            .chain(points.first().filter(|_| outline.is_filled));
        for (from, to) in points.iter().zip(ends) {
            let (across, down) = (to.0 - from.0, to.1 - from.1);
            let steps =
                ((across.abs().max(down.abs()) * STEPS_PER_CELL) as usize).min(MAX_STEPS) + 1;
            self.budget.spend(steps)?;
            for step in 0..steps {
                let share = (step as f64 + 0.5) / steps as f64;
                let (x, y) = (from.0 + across * share, from.1 + down * share);
                let is_inside = x.fract() != 0.0 && y.fract() != 0.0;
                if let Some(index) = self.index((cell_at(x), cell_at(y))).filter(|_| is_inside) {
                    self.traces.close(index, brush.source, brush.basis);
                }
            }
        }
        Ok(())
    }

    fn closes(&self, terrain: Terrain) -> bool {
        self.is_closed[usize::from(terrain.index())]
    }

    fn set(&mut self, index: usize, brush: Brush) {
        if brush.source == 0 {
            return self.traces.doubt(index, brush.doubt);
        }
        let old = self.terrain[index];
        let was_closed = old != Terrain::VOID && self.closes(old);
        if self.closes(brush.terrain) {
            self.traces.close(index, brush.source, brush.basis);
        } else if was_closed && brush.doubt > 0 {
            self.traces.doubt(index, brush.doubt);
        }
        if !(was_closed && brush.is_weak && brush.terrain != Terrain::WALL) {
            (self.terrain[index], self.sources[index]) = (brush.terrain, brush.source);
        }
    }

    fn fill_empty_cells(&mut self, meaning: &Meaning) -> Result<(), FileError> {
        self.begin_layer("", 0);
        let brush = self.brush(meaning)?;
        for index in 0..self.size.cell_count() / usize::from(self.size.levels()) {
            if !self.is_drawn[index] && self.sources[index] == 0 {
                // It says nothing of what is drawn, so no doubt about that is void.
                (self.terrain[index], self.sources[index]) = (brush.terrain, brush.source);
            }
        }
        Ok(())
    }

    /// Keeps a marker, or notes that it has no cells because one is off the map.
    pub fn mark(&mut self, marker: Marker) {
        if marker.cells.is_empty() {
            let name = Some(&marker.name).filter(|name| !name.is_empty());
            let name = excerpt(name.unwrap_or(&marker.class));
            self.off_the_map.push(format!("`{name}`"));
        } else {
            self.markers.push(marker);
        }
    }

    pub fn finish(mut self, name: &str, rules: &mut Rules) -> Result<(MapFile, Budget), FileError> {
        if let Some(empty) = rules.empty_cells() {
            self.fill_empty_cells(&empty)?;
        }
        for (pair, brush) in std::mem::take(&mut self.thin_walls) {
            let [own, other] = pair.map(|index| index as usize);
            let source = self.sources[own];
            let is_painted_over = source > brush.source && !self.is_weak[usize::from(source)];
            if !is_painted_over
                && !self.closes(self.terrain[own])
                && !self.closes(self.terrain[other])
            {
                self.set(own, brush);
            }
        }
        for &source in self.sources.iter().filter(|&&source| source > 0) {
            self.readings[usize::from(source) - 1].cells += 1;
        }
        self.traces.report(
            |cell| !self.is_closed[usize::from(self.terrain[cell].index())],
            |source| &self.readings[usize::from(source) - 1].layer,
            &mut rules.findings,
        );
        let mut grid = Grid::from_terrain(self.size, self.terrain).with_table(rules.table.clone());
        link_stairs(&mut grid)?;
        let mut map = MapFile {
            name: name.into(),
            markers: self.markers,
            readings: self.readings,
            sources: self.sources,
            ..grid.into()
        };
        if !self.off_the_map.is_empty() {
            let (count, first) = (self.off_the_map.len(), &self.off_the_map[0]);
            map.warn(format!(
                "{count} marker(s) reach off the map and are left out, such as {first}"
            ));
        }
        Ok((map, self.budget))
    }
}
