//! Turning one layer's tiles and objects into terrain and markers.

use super::{
    Sheet, at,
    data::Block,
    schema::Object,
    space::{Picture, Space},
    tiles::{Library, Shown},
};
use crate::{
    Terrain,
    formats::{
        FileError, Marker,
        editor::{Brush, Canvas, Cover, Meaning, Outline, Point, Rules, cell_at, weight},
    },
};
use std::collections::HashMap;

pub(super) struct Painter<'a, 'map> {
    pub rules: &'a mut Rules<'map>,
    pub canvas: &'a mut Canvas,
    pub library: &'a Library,
    pub space: Space,
    /// The tile that is cell 0,0.
    pub origin: (i32, i32),
    pub sheet: &'a Sheet<'map>,
}

/// What a tile does to its own cell, and with its shapes to the cells around that.
#[derive(Default)]
struct Stamp {
    brush: Option<Brush>,
    shapes: Vec<(Cover, Brush)>,
}

impl Painter<'_, '_> {
    pub fn paint(mut self) -> Result<(), FileError> {
        let Sheet {
            layer, level, rule, ..
        } = self.sheet;
        let counts = self.rules.counts(rule);
        self.canvas.begin_layer(&layer.name, *level);
        if counts {
            self.tiles()?;
        }
        for object in &layer.objects {
            self.object(object, counts).map_err(at(object.line))?;
        }
        self.canvas.end_layer(counts)
    }

    fn tiles(&mut self) -> Result<(), FileError> {
        let (shift, origin) = (self.sheet.shift(), self.origin);
        let (mut stamps, mut known, mut last) = (Vec::new(), HashMap::new(), (0, 0));
        for ((x, y), gid) in self.sheet.blocks.iter().flat_map(Block::tiles) {
            if last.0 != gid {
                last = (gid, *known.entry(gid).or_insert(stamps.len()));
                if last.1 == stamps.len() {
                    stamps.push(self.stamp(gid)?);
                }
            }
            let (stamp, cell) = (
                &stamps[last.1],
                (x + shift.0 - origin.0, y + shift.1 - origin.1),
            );
            match stamp.brush {
                Some(brush) => self.canvas.paint(cell, brush),
                None => self.canvas.lay_floor(cell),
            }
            for (cover, brush) in &stamp.shapes {
                self.canvas.cover(cover, cell, *brush)?;
            }
        }
        Ok(())
    }

    fn stamp(&mut self, gid: u32) -> Result<Stamp, FileError> {
        self.canvas.budget.spend(size_of::<Stamp>())?;
        let tile = self.library.tile(gid);
        let own = self.tile_meaning(tile, true)?;
        let meaning = self.on_layer(own);
        let mut stamp = Stamp::default();
        if let Some(picture) = tile.map(|tile| self.space.first_picture(tile)) {
            let ((right, down), offset) = (self.sheet.shift(), self.sheet.offset);
            let rest = (offset.0 - f64::from(right), offset.1 - f64::from(down));
            for (outline, brush) in self.shapes(&picture, meaning.as_ref())? {
                let outline = outline.map(|point| moved(self.space.to_cells(point), rest));
                let around = self.canvas.bounds().map(|side| -side.end..side.end);
                let cover = Cover::of(&outline, around, &mut self.canvas.budget)?;
                stamp.shapes.push((cover, brush));
            }
        }
        stamp.brush = meaning
            .map(|meaning| self.canvas.brush(&meaning))
            .transpose()?;
        Ok(stamp)
    }

    fn tile_meaning(
        &mut self,
        shown: Option<Shown>,
        is_strict: bool,
    ) -> Result<Option<Meaning>, FileError> {
        let Some((tile, shown)) = shown.and_then(|shown| Some((shown.tile?, shown))) else {
            return Ok(None);
        };
        self.canvas
            .budget
            .spend(weight(&tile.properties) + shown.class().len())?;
        match self.rules.value(shown.class()) {
            None => self.rules.properties(&tile.properties, is_strict),
            given => Ok(given),
        }
    }

    /// Falls back on the layer. What does not collide on a layer of walls is a gate, and opens.
    fn on_layer(&self, own: Option<Meaning>) -> Option<Meaning> {
        let layer = self.sheet.rule.meaning.as_ref();
        let is_among_walls = layer.is_some_and(|layer| layer.is_closed);
        let own = own.map(|own| Meaning {
            is_weak: own.is_weak && !is_among_walls,
            ..own
        });
        own.or_else(|| layer.cloned())
    }

    /// A tile's collision shapes on the screen. They count where nothing else speaks for the
    /// tile, and say which cells are meant where a tile that is closed reaches over several.
    fn shapes(
        &mut self,
        picture: &Picture,
        meaning: Option<&Meaning>,
    ) -> Result<Vec<(Outline, Brush)>, FileError> {
        let counts = meaning.is_none_or(|own| own.is_closed && picture.is_larger_than_a_cell());
        let group = picture.tile.tile.and_then(|tile| tile.objectgroup.as_ref());
        let group = group.filter(|_| counts && !self.rules.settings.ignores_tile_shapes);
        let mut shapes = Vec::new();
        for shape in group.iter().flat_map(|group| &group.objects) {
            let outline = picture.shape(shape);
            self.canvas
                .budget
                .spend(weight(&shape.properties) + size_of_val(&outline.points[..]) + 1)?;
            let own = self.rules.properties(&shape.properties, false)?;
            let wall = || {
                self.rules
                    .meaning(Terrain::WALL, "the collision shapes of tiles")
            };
            let meaning = own.or_else(|| meaning.cloned()).unwrap_or_else(wall);
            shapes.push((outline, self.canvas.brush(&meaning)?));
        }
        Ok(shapes)
    }

    fn object(&mut self, object: &Object, counts: bool) -> Result<(), FileError> {
        let (object, tile) = self.library.complete(object);
        let name = object.name.as_deref().unwrap_or_default().trim();
        let class = object.r#type.as_ref().or(object.class.as_ref());
        let class = class
            .map(|class| class.trim())
            .filter(|class| !class.is_empty());
        let class = class
            .or(tile.as_ref().map(Shown::class))
            .unwrap_or_default();
        let picture = tile.map(|tile| self.space.picture(&object, tile));
        let (outline, places) = match &picture {
            Some(picture) => {
                let (outline, middle) = picture.footprint();
                (outline, vec![middle])
            }
            None => {
                let outline = self.space.outline(&object);
                let has_corners = object.polygon.is_some() || object.polyline.is_some();
                let places = if has_corners {
                    outline.points.clone()
                } else {
                    vec![middle(&outline)]
                };
                (outline, places)
            }
        };
        let inherited = tile.and_then(|tile| tile.tile).map(|tile| &tile.properties);
        let copied =
            name.len() + class.len() + weight(&object.properties) + inherited.map_or(0, weight);
        self.canvas
            .budget
            .spend(copied + size_of_val(&outline.points[..]))?;

        let is_named = !(name.is_empty() && class.is_empty());
        let counts = counts && object.text.is_none();
        let is_terrain = counts && self.terrain(&object, (name, class), outline, picture)?;
        if is_named && !is_terrain {
            let cells = places.into_iter().map(|place| {
                let (x, y) = self.to_cells(place);
                let [columns, rows] = self.canvas.bounds();
                self.canvas
                    .cell((within(x, columns.end), within(y, rows.end)))
            });
            let cells = cells.collect::<Option<_>>().unwrap_or_default();
            let mut properties = inherited.cloned().unwrap_or_default();
            properties.extend(object.properties.clone());
            let (name, class) = (name.into(), class.into());
            self.canvas.mark(Marker {
                name,
                class,
                cells,
                properties,
            });
        }
        Ok(())
    }

    /// Paints what an object stands for. Says whether it is terrain and nothing else.
    fn terrain(
        &mut self,
        object: &Object,
        (name, class): (&str, &str),
        outline: Outline,
        picture: Option<Picture>,
    ) -> Result<bool, FileError> {
        let is_named = !(name.is_empty() && class.is_empty());
        let outline = outline.map(|point| self.to_cells(point));
        let is_point = outline.points.len() == 1;
        let is_item = is_point || picture.is_some();
        let own = match self.rules.value(name).or(self.rules.value(class)) {
            None => self
                .rules
                .properties(&object.properties, !is_named && !is_item)?,
            given => given,
        };
        // A `cost` is a price, except on what has no name or is drawn as a stretch of land.
        let is_price = is_point || (is_named && (is_item || is_within_a_cell(&outline)));
        let own = own.filter(|own| !(own.is_cost && is_price));
        let is_marker = match &own {
            Some(own) => own.is_cost || is_point,
            None => is_point || self.sheet.rule.meaning.is_none(),
        };
        // An object is placed with care, so its own `collides` = false does open a wall.
        let own = own.map(|own| Meaning {
            is_weak: own.is_weak && is_item,
            ..own
        });
        if is_point {
            if let Some(own) = own {
                let (brush, (x, y)) = (self.canvas.brush(&own)?, outline.points[0]);
                self.canvas.paint((cell_at(x), cell_at(y)), brush);
            }
            return Ok(false);
        }
        let of_tile = self.tile_meaning(picture.as_ref().map(|picture| picture.tile), false)?;
        let meaning = self.on_layer(own.or(of_tile.filter(|of_tile| !of_tile.is_cost)));
        // The shape of a tile that was given a name is the body of a character or an item.
        let picture = picture.filter(|_| name.is_empty() || meaning.is_some());
        let shapes = picture.map(|picture| self.shapes(&picture, meaning.as_ref()));
        let shapes = shapes.transpose()?.unwrap_or_default();
        if let Some(meaning) = meaning.filter(|_| shapes.is_empty()) {
            let brush = self.canvas.brush(&meaning)?;
            self.cover(&outline, brush)?;
        }
        for (shape, brush) in shapes {
            self.cover(&shape.map(|point| self.to_cells(point)), brush)?;
        }
        Ok(!is_marker)
    }

    fn cover(&mut self, outline: &Outline, brush: Brush) -> Result<(), FileError> {
        let cover = Cover::of(outline, self.canvas.bounds(), &mut self.canvas.budget)?;
        self.canvas.cover(&cover, (0, 0), brush)
    }

    /// From the layer's screen to the cells of the map.
    fn to_cells(&self, point: Point) -> Point {
        let back = (-f64::from(self.origin.0), -f64::from(self.origin.1));
        moved(moved(self.space.to_cells(point), self.sheet.offset), back)
    }
}

/// The column or row of a place. The map's far edge belongs to the last one, as its near edge
/// does to the first.
fn within(at: f64, count: i32) -> i32 {
    let is_on_edge = cell_at(at) == count && cell_at(-at) == -count;
    cell_at(at) - i32::from(is_on_edge)
}

fn moved(point: Point, by: Point) -> Point {
    (point.0 + by.0, point.1 + by.1)
}

fn middle(outline: &Outline) -> Point {
    let (x, y) = outline.points.iter().copied().fold((0.0, 0.0), moved);
    let count = outline.points.len() as f64;
    (x / count, y / count)
}

fn is_within_a_cell(outline: &Outline) -> bool {
    let (x, y) = middle(outline);
    let is_near = |point: &Point| (point.0 - x).abs().max((point.1 - y).abs()) < 0.501;
    outline.points.iter().all(is_near)
}
