//! Turning one layer's objects into terrain and markers.

use super::{
    Sheet,
    paint::{Painter, moved},
    schema::Object,
    space::Picture,
    tiles::Shown,
};
use crate::{
    FileError, Marker,
    editor::{Basis, Brush, Cover, Doubt, Meaning, Outline, Point, Sense, cell_at, weight},
};
use throng_nav::Terrain;

impl Painter<'_, '_> {
    pub fn object(&mut self, object: &Object, counts: bool) -> Result<(), FileError> {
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
        // A guard or a door that is `solid` moves, and is no part of the map.
        let is_actor = [name, class]
            .iter()
            .any(|name| self.rules.sense(name) == Sense::Harmless);
        let own = own.filter(|own| !(own.basis == Basis::Flag && is_actor));
        let has_no_meaning = !is_point && self.sheet.rule.meaning.is_none();
        let is_marker = match &own {
            Some(own) => own.is_cost || own.basis == Basis::Flag || is_point,
            None => is_point || has_no_meaning,
        };
        let own = own.map(|own| Meaning {
            // An object is placed with care, so its own `collides` = false does open a wall.
            is_weak: own.is_weak && (is_item || own.is_cost || own.basis == Basis::Flag),
            if_it_opens: doubt_of_ground(&own),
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
        let is_own = |it: &Meaning| !(it.is_cost || (it.basis == Basis::Flag && is_actor));
        let mut meaning = self.on_layer(own.or(of_tile.filter(is_own)));
        let tile = picture.as_ref().map(|picture| picture.tile);
        let has_shapes = tile
            .and_then(|it| it.tile)
            .is_some_and(|it| it.objectgroup.is_some());
        if meaning.is_none() && !is_actor && !(has_shapes && name.is_empty()) {
            meaning = self
                .rules
                .wall_by_name(name)
                .or_else(|| self.rules.wall_by_name(class));
            if let Some(doubt) = self
                .object_doubt(object, [name, class], tile)
                .filter(|_| meaning.is_none())
            {
                let brush = self.canvas.doubt(&doubt);
                self.cover(&outline, brush)?;
            }
        }
        // A shape is not seen in the game, so it is no picture: it is there to close cells.
        if let Some(wall) = meaning.as_mut().filter(|it| it.terrain == Terrain::WALL) {
            wall.basis = match wall.basis {
                _ if self.rules.settings.reads_as_0_2 => wall.basis,
                Basis::Stated => Basis::Stated,
                _ if tile.is_none() => Basis::CollisionLayer,
                basis if basis.may_be_a_picture() => Basis::Hint,
                basis => basis,
            };
        }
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

    fn object_doubt(
        &mut self,
        object: &Object,
        names: [&str; 2],
        tile: Option<Shown>,
    ) -> Option<Doubt> {
        let Sheet { layer, rule, .. } = self.sheet;
        // A shape that has nothing to tell it from the next has no use but by its layer.
        let is_bare = names == ["", ""] && tile.is_none() && object.properties.is_empty();
        let is_unsorted = self.sorts_pictures && names == ["", ""] && tile.is_some();
        let doubts = [
            self.rules.doubt_of_properties(&object.properties),
            self.rules.doubt_of_name("object", names[0]),
            self.rules.doubt_of_name("class", names[1]),
            self.tile_doubt(tile),
            rule.doubt.clone(),
            ((is_bare || is_unsorted) && !rule.is_harmless)
                .then(|| Doubt::of_layer(&layer.name).slight_if(is_bare)),
        ];
        doubts.into_iter().flatten().min()
    }

    fn cover(&mut self, outline: &Outline, brush: Brush) -> Result<(), FileError> {
        let cover = Cover::of(outline, self.canvas.bounds(), &mut self.canvas.budget)?;
        self.canvas.graze(outline, brush)?;
        self.canvas.cover(&cover, (0, 0), brush)
    }

    /// From the layer's screen to the cells of the map.
    fn to_cells(&self, point: Point) -> Point {
        let back = (-f64::from(self.origin.0), -f64::from(self.origin.1));
        moved(moved(self.space.to_cells(point), self.sheet.offset), back)
    }
}

/// A stretch of mud may have been drawn across a wall without a thought for it.
fn doubt_of_ground(own: &Meaning) -> Option<Doubt> {
    let kind = own.reason.strip_prefix("`terrain` = ")?;
    (own.terrain == Terrain::MUD).then(|| {
        Doubt::new(format!(
            "a shape of `terrain` = {kind} would open closed cells: move its layer below them, \
             or set property(\"terrain={kind}\", {kind:?})"
        ))
    })
}

/// The column or row of a place. The map's far edge belongs to the last one, as its near edge
/// does to the first.
fn within(at: f64, count: i32) -> i32 {
    let is_on_edge = cell_at(at) == count && cell_at(-at) == -count;
    cell_at(at) - i32::from(is_on_edge)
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
