//! Turning one layer of a level into terrain and markers.

use super::{
    legend::{LayerLegend, Legend},
    schema::{Entity, Field, Layer},
};
use crate::{
    FileError, Marker, Property,
    editor::{
        Basis, Brush, Canvas, Cover, Outline, Point, Properties, Rules, Sense, cell_at,
        first_centre_from, plain,
    },
};
use serde_json::Value;
use std::collections::{HashMap, hash_map::Entry};
use throng_nav::Cell;

pub(super) struct Painter<'a, 'project> {
    pub rules: &'a mut Rules<'project>,
    pub canvas: &'a mut Canvas,
    pub legend: &'a Legend<'a>,
    pub own: &'a LayerLegend<'a>,
    pub layer: &'a Layer,
}

impl Painter<'_, '_> {
    pub fn paint(mut self) -> Result<(), FileError> {
        let counts = self.rules.counts(&self.own.rule);
        self.canvas.begin_layer(self.own.name, 0);
        if counts {
            self.tiles()?;
            self.values()?;
        }
        for entity in &self.layer.entity_instances {
            self.entity(entity, counts)?;
        }
        self.canvas.end_layer(counts)
    }

    fn tiles(&mut self) -> Result<(), FileError> {
        let Self {
            legend, layer, own, ..
        } = *self;
        // The tiles that rules draw for an IntGrid spill over its edges, and are only its looks.
        let is_looks = !own.values.is_empty();
        let of_layer = own.rule.meaning.as_ref().filter(|_| !is_looks);
        let layer_doubt = own.rule.doubt.as_ref().filter(|_| !is_looks);
        let layer_doubt = layer_doubt.map(|doubt| self.canvas.doubt(doubt));
        for tile in layer.auto_layer_tiles.iter().chain(&layer.grid_tiles) {
            let key = layer.tileset.zip(tile.t);
            let tag = key.and_then(|key| legend.tags.get(&key));
            let meaning = tag.map_or(of_layer, |&tag| legend.tag_meanings[tag].as_ref());
            if let Some(meaning) = meaning {
                let brush = self.canvas.brush(meaning)?;
                self.square(tile.px, Some(brush))?;
                if (1..legend.cell).contains(&layer.grid_size) && meaning.is_closed {
                    let finest = self
                        .rules
                        .hindsight
                        .tile_grid
                        .get_or_insert(layer.grid_size);
                    *finest = layer.grid_size.min(*finest);
                }
                continue;
            }
            let doubt = key.and_then(|key| legend.tag_doubts.get(&key));
            if let Some(doubt) = doubt.map(|doubt| self.canvas.doubt(doubt)).or(layer_doubt) {
                self.square(tile.px, Some(doubt))?;
            }
            if !is_looks {
                self.square(tile.px, None)?;
            }
        }
        Ok(())
    }

    fn values(&mut self) -> Result<(), FileError> {
        let layer = self.layer;
        let owed = u64::from(layer.columns) * u64::from(layer.rows);
        let listed = layer.int_grid_csv.as_deref().unwrap_or_default();
        if !listed.is_empty() && listed.len() as u64 != owed {
            return Err(FileError::new(format!(
                "layer `{}` has {} values and its size needs {owed}: save the project again in LDtk",
                self.own.name,
                listed.len()
            )));
        }
        let old = layer.int_grid.iter().filter(|_| listed.is_empty());
        let old = old.map(|cell| (cell.coord_id, cell.v.saturating_add(1)));
        let cells = (0..).zip(listed.iter().copied()).chain(old);
        let (mut brushes, columns) = (HashMap::new(), layer.columns.max(1));
        let has_empty = self.own.empty.is_some();
        for (index, value) in cells.filter(|&(_, value)| value != 0 || has_empty) {
            let [brush, doubt] = match brushes.entry(value) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => *new.insert(self.brushes(value)?),
            };
            let pixels = |cells: u32| f64::from(cells) * f64::from(layer.grid_size);
            let corner = (pixels(index % columns), pixels(index / columns));
            if brush.is_some() || value != 0 {
                self.square(corner, brush)?;
            }
            if doubt.is_some() {
                self.square(corner, doubt)?;
            }
        }
        Ok(())
    }

    /// For the value's meaning, and for the doubt about it.
    fn brushes(&mut self, value: u32) -> Result<[Option<Brush>; 2], FileError> {
        let known = match value {
            0 => self.own.empty.as_ref(),
            _ => self.own.values.get(&value),
        };
        let Some(known) = known else {
            self.canvas
                .note("a value that the project does not define")?;
            return Ok([None; 2]);
        };
        let brush = match &known.meaning {
            Some(meaning) => Some(self.canvas.brush(meaning)?),
            None => {
                self.canvas
                    .note(&format!("{} means no terrain", known.words))?;
                None
            }
        };
        Ok([
            brush,
            known.doubt.as_ref().map(|doubt| self.canvas.doubt(doubt)),
        ])
    }

    /// Paints the cells whose centres lie in one square of the layer's grid. With no brush it
    /// notes that they are not empty.
    fn square(&mut self, corner: Point, brush: Option<Brush>) -> Result<(), FileError> {
        if brush.is_none() && self.rules.settings.empty_cells.is_none() {
            return Ok(());
        }
        let side = f64::from(self.layer.grid_size);
        let [(left, top), (right, bottom)] =
            [corner, (corner.0 + side, corner.1 + side)].map(|point| {
                let (x, y) = self.to_cells(point);
                (first_centre_from(x), first_centre_from(y))
            });
        let mut rows = top.max(0)..bottom.min(self.canvas.size.height().into());
        rows.try_for_each(|row| match brush {
            Some(brush) => self.canvas.fill(row, left..right, brush),
            None => self.canvas.lay_floors(row, left..right),
        })
    }

    fn entity(&mut self, entity: &Entity, counts: bool) -> Result<(), FileError> {
        let fields = entity.field_instances.iter();
        let fields =
            fields.filter_map(|field| Some((field.identifier.clone(), self.field(field)?)));
        let properties: Properties = fields.collect();
        let own = match self.rules.value(&entity.identifier) {
            None => self.rules.properties(&properties, false)?,
            given => given,
        };
        // A guard or a door that is `solid` moves, and is no part of the map.
        let is_actor = self.rules.sense(&entity.identifier) == Sense::Harmless;
        let own = own.filter(|own| !(own.is_cost || (own.basis == Basis::Flag && is_actor)));
        let meaning = own.or(self.own.rule.meaning.clone());
        let brush = match meaning.or_else(|| self.rules.wall_by_name(&entity.identifier)) {
            _ if !counts => None,
            Some(meaning) => Some(self.canvas.brush(&meaning)?),
            None if is_actor => None,
            None => {
                let doubts = [
                    self.rules.doubt_of_name("entity", &entity.identifier),
                    self.rules.doubt_of_properties(&properties),
                    self.own.rule.doubt.clone(),
                ];
                (doubts.iter().flatten().min()).map(|doubt| self.canvas.doubt(doubt))
            }
        };
        if let Some(brush) = brush {
            let side = f64::from(self.layer.grid_size);
            let size = (entity.width.unwrap_or(side), entity.height.unwrap_or(side));
            let (at, pivot) = (entity.px, entity.pivot);
            let corner = (at.0 - pivot.0 * size.0, at.1 - pivot.1 * size.1);
            let outline = Outline::rectangle(corner, size).map(|point| self.to_cells(point));
            let cover = Cover::of(&outline, self.canvas.bounds(), &mut self.canvas.budget)?;
            self.canvas.cover(&cover, (0, 0), brush)?;
        }
        self.canvas.mark(Marker {
            name: entity.identifier.clone(),
            class: entity.identifier.clone(),
            cells: self.cell(entity.grid).into_iter().collect(),
            properties,
        });
        Ok(())
    }

    fn field(&self, field: &Field) -> Option<Property> {
        let is_float = matches!(field.kind.as_str(), "Float" | "Array<Float>");
        plain(&field.value, &|value: &Value| match value.as_f64() {
            Some(number) => is_float.then_some(Property::Float(number)),
            None => {
                (self.cell(value["cx"].as_f64().zip(value["cy"].as_f64())?)).map(Property::Cell)
            }
        })
    }

    /// The cell of a square of the layer's grid; the first, if it has several.
    fn cell(&self, (column, row): Point) -> Option<Cell> {
        let side = f64::from(self.layer.grid_size);
        let half = side.min(self.legend.cell.into()) / 2.0;
        let (x, y) = self.to_cells((column * side + half, row * side + half));
        self.canvas.cell((cell_at(x), cell_at(y)))
    }

    /// From the layer's pixels.
    fn to_cells(&self, (x, y): Point) -> Point {
        let (layer, cell) = (self.layer, f64::from(self.legend.cell));
        ((x + layer.offset_x) / cell, (y + layer.offset_y) / cell)
    }
}
