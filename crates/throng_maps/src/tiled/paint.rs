//! Turning one layer's tiles into terrain.

use super::{
    Sheet, at,
    data::Block,
    space::{Picture, Space},
    tiles::{ID_BITS, Library, Shown},
};
use crate::{
    FileError,
    editor::{Basis, Brush, Canvas, Cover, Doubt, Meaning, Outline, Point, Rules, Sense, weight},
};
use std::collections::HashMap;
use throng_nav::Terrain;
use throng_text::excerpt;

pub(super) struct Painter<'a, 'reader> {
    pub rules: &'a mut Rules<'reader>,
    pub canvas: &'a mut Canvas,
    pub library: &'a Library,
    pub space: Space,
    /// The tile that is cell 0,0.
    pub origin: (i32, i32),
    pub sheet: &'a Sheet<'a>,
    /// The game says of each layer of tile objects whether it collides, so any other one may too.
    pub sorts_pictures: bool,
}

/// What a tile does to its own cell, and with its shapes to the cells around that.
#[derive(Default)]
struct Stamp {
    brush: Option<Brush>,
    doubt: Option<Brush>,
    shapes: Vec<(Cover, Brush)>,
    /// What closes it, if anything does.
    closed_by: Option<Basis>,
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
        if counts
            && layer.r#type == "imagelayer"
            && self.rules.sense(&layer.name) == Sense::Collisions
        {
            let text = format!(
                "the layer `{0}` is an image, from which no walls are read: draw them as tiles or shapes, and set ignore_layer({0:?})",
                layer.name
            );
            self.rules.findings.doubts.insert(Doubt::new(text));
        }
        for object in &layer.objects {
            self.object(object, counts).map_err(at(object.line))?;
        }
        self.canvas.end_layer(counts)
    }

    fn tiles(&mut self) -> Result<(), FileError> {
        let (shift, origin) = (self.sheet.shift(), self.origin);
        let (mut stamps, mut known, mut last) = (Vec::new(), HashMap::new(), (0, 0));
        let (mut by_name, mut by_tile) = (0, 0);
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
            stamp.doubt.inspect(|&doubt| self.canvas.paint(cell, doubt));
            for (cover, brush) in &stamp.shapes {
                self.canvas.cover(cover, cell, *brush)?;
            }
            match stamp.closed_by {
                Some(basis) if basis.may_be_a_picture() => by_name += 1,
                Some(Basis::Stated | Basis::Flag) => by_tile += 1,
                _ => {}
            }
        }
        if (1..by_tile).contains(&by_name) {
            let why = format!("{by_tile} of its tiles are marked as walls and {by_name} are not");
            let doubt = Doubt::of_picture(&self.sheet.layer.name, &why);
            self.rules.findings.doubts.insert(doubt);
        }
        Ok(())
    }

    fn stamp(&mut self, gid: u32) -> Result<Stamp, FileError> {
        self.canvas.budget.spend(size_of::<Stamp>())?;
        let tile = self.library.tile(gid);
        let own = match self
            .rules
            .numbered_tile(&self.sheet.layer.name, gid & ID_BITS)
        {
            None => self.tile_meaning(tile, true)?,
            given => given,
        };
        let meaning = self.on_layer(own);
        if meaning
            .as_ref()
            .is_some_and(|it| it.basis == Basis::CollisionLayer)
        {
            let (layer, id) = (&self.sheet.layer.name, gid & ID_BITS);
            self.rules
                .findings
                .values
                .add(&format!("{}:{id}", excerpt(layer)));
        }
        let mut stamp = Stamp::default();
        if meaning.is_none() {
            let doubt = self
                .tile_doubt(tile)
                .or_else(|| self.sheet.rule.doubt.clone());
            stamp.doubt = doubt.map(|doubt| self.canvas.doubt(&doubt));
        }
        stamp.closed_by = meaning
            .as_ref()
            .filter(|it| it.is_closed)
            .map(|it| it.basis);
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
        stamp.doubt = stamp.doubt.filter(|_| stamp.shapes.is_empty());
        stamp.brush = meaning
            .map(|meaning| self.canvas.brush(&meaning))
            .transpose()?;
        Ok(stamp)
    }

    pub fn tile_meaning(
        &mut self,
        shown: Option<Shown>,
        is_strict: bool,
    ) -> Result<Option<Meaning>, FileError> {
        let Some(shown) = shown.filter(|_| !self.rules.settings.ignores_tilesets) else {
            return Ok(None);
        };
        let own = match shown.tile {
            None => None,
            Some(tile) => {
                let work = weight(&tile.properties) + shown.class().len();
                self.canvas.budget.spend(work)?;
                match self.rules.value(shown.class()) {
                    None => self.rules.properties(&tile.properties, is_strict)?,
                    given => given,
                }
            }
        };
        let own = own.or_else(|| self.rules.value(&shown.set.name));
        // Its shapes say more exactly than its class what is closed.
        let has_shapes = shown.tile.is_some_and(|tile| tile.objectgroup.is_some());
        Ok(own.or_else(|| {
            self.rules
                .wall_by_name(shown.class())
                .filter(|_| !has_shapes)
        }))
    }

    pub fn tile_doubt(&mut self, shown: Option<Shown>) -> Option<Doubt> {
        let shown = shown.filter(|_| !self.rules.settings.ignores_tilesets)?;
        let of_set = self.rules.doubt_of_name("tileset", &shown.set.name);
        let doubts = [
            shown
                .tile
                .and_then(|tile| self.rules.doubt_of_properties(&tile.properties)),
            self.rules.doubt_of_name("class", shown.class()),
            // A tileset of `walls` or `trees` has floors too.
            of_set.filter(|doubt| !doubt.is_slight),
        ];
        doubts.into_iter().flatten().min()
    }

    /// Falls back on the layer. What does not collide on a layer of walls is a gate, and opens.
    pub fn on_layer(&self, own: Option<Meaning>) -> Option<Meaning> {
        let Sheet {
            layer,
            rule,
            is_hidden,
            ..
        } = self.sheet;
        let is_among_walls = rule.meaning.as_ref().is_some_and(|layer| layer.is_closed);
        let mut meaning = self.rules.over(own, rule.meaning.as_ref())?;
        meaning.is_weak &= !is_among_walls;
        if *is_hidden && !is_among_walls && !rule.is_chosen {
            meaning.if_it_opens = Some(Doubt::of_hidden(&layer.name));
        }
        if let Some(layer) = rule
            .meaning
            .as_ref()
            .filter(|it| it.basis == Basis::CollisionLayer)
        {
            meaning.basis = layer.basis;
        }
        // What is not seen is no picture.
        if *is_hidden && meaning.basis.may_be_a_picture() {
            meaning.basis = Basis::CollisionLayer;
        }
        Some(meaning)
    }

    /// A tile's collision shapes on the screen. They count where nothing else speaks for the
    /// tile, and say which cells are meant where a tile that is closed reaches over several.
    pub fn shapes(
        &mut self,
        picture: &Picture,
        meaning: Option<&Meaning>,
    ) -> Result<Vec<(Outline, Brush)>, FileError> {
        let counts = meaning.is_none_or(|own| own.is_closed && picture.is_larger_than_a_cell());
        let group = picture.tile.tile.and_then(|tile| tile.objectgroup.as_ref());
        let settings = self.rules.settings;
        let group =
            group.filter(|_| counts && !settings.ignores_tile_shapes && !settings.ignores_tilesets);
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
}

pub(super) fn moved(point: Point, by: Point) -> Point {
    (point.0 + by.0, point.1 + by.1)
}
