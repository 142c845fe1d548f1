//! Maps from the Tiled editor, in XML or JSON.

mod data;
mod objects;
mod paint;
mod schema;
mod space;
mod tiles;
pub(super) mod world;
mod xml;

use super::{
    FileError, MapFile, MapWorld, OpenFile,
    editor::{
        Basis, Budget, Canvas, LayerRule, Point, Rules, check_cells, first_centre_from, settle,
    },
};
use data::Block;
use paint::Painter;
use schema::{Layer, Map};
use space::Space;
use std::{collections::BTreeSet, path::Path};
use throng_nav::{Grid, GridSize};
use throng_text::excerpt;
use tiles::Library;

/// A map, before it is judged.
struct Painted {
    map: MapFile,
    space: Space,
    budget: Budget,
}

impl AsRef<[MapFile]> for Painted {
    fn as_ref(&self) -> &[MapFile] {
        std::slice::from_ref(&self.map)
    }
}

pub(super) fn parse(
    rules: &mut Rules,
    path: &Path,
    bytes: &[u8],
    open: &OpenFile,
) -> Result<MapWorld, FileError> {
    let paint = |rules: &mut Rules| paint_map(rules, path, bytes, open, Budget::default());
    Ok(settle(rules, false, paint)?.map.into())
}

fn paint_map(
    rules: &mut Rules,
    path: &Path,
    bytes: &[u8],
    open: &OpenFile,
    budget: Budget,
) -> Result<Painted, FileError> {
    let mut map: Map = schema::read(bytes)?;
    let (space, declared) = check(&map).map_err(at(map.line))?;
    let library = Library::load(&mut map, path, open)?;
    let mut stack = Stack {
        rules,
        space,
        is_infinite: map.infinite,
        sheets: Vec::new(),
        tiles: 0,
    };
    stack.add(&map.layers, &Inherited::default())?;
    if let Some(missing) = library.missing.first().filter(|_| stack.needs_tilesets()) {
        let cause = format!(
            "{}; if only layers mark walls, set ignore_tilesets()",
            missing.cause
        );
        return Err(FileError::new(cause));
    }
    let (origin, size) = stack.extent(declared)?;
    check_cells(size.cell_count(), "a Tiled map")?;

    let (rules, mut canvas) = (stack.rules, Canvas::new(size, budget));
    let sorts_pictures = (stack.sheets.iter())
        .any(|sheet| rules.counts(&sheet.rule) && sheet.has_colliding_pictures());
    for sheet in &stack.sheets {
        let painter = Painter {
            rules,
            canvas: &mut canvas,
            library: &library,
            space,
            origin,
            sheet,
            sorts_pictures,
        };
        painter.paint().map_err(on(sheet.layer))?;
    }
    let (mut read, budget) = canvas.finish("", rules)?;
    if !rules.settings.unlinked_levels && !rules.settings.reads_as_0_2 {
        check_levels(&read.grid, &stack.sheets)?;
    }
    if !rules.settings.ignores_tilesets {
        library
            .missing
            .iter()
            .for_each(|missing| read.warn(&missing.cause));
    }
    let (width, height) = (space.tile.0 as u32, space.tile.1 as u32);
    let pixels = |tiles: i32, side: u32| i64::from(tiles) * i64::from(side);
    (read.origin, read.cell_pixels) = (origin, (width, height));
    read.pixel_origin = (pixels(origin.0, width), pixels(origin.1, height));
    Ok(Painted {
        map: read,
        space,
        budget,
    })
}

/// Many games have a `level` of their own, for the order of drawing or for difficulty.
fn check_levels(grid: &Grid, sheets: &[Sheet]) -> Result<(), FileError> {
    let ends = grid.links().map(|(a, b)| a.level.max(b.level));
    let reached: BTreeSet<_> = ends.chain([0]).collect();
    match sheets.iter().find(|sheet| !reached.contains(&sheet.level)) {
        None => Ok(()),
        Some(sheet) => Err(on(sheet.layer)(FileError::new(format!(
            "the property `level` lifts a layer to level {}, to which no stairs lead: set \
             ignore_property(\"level\") if it is the game's own, or else unlinked_levels()",
            sheet.level
        )))),
    }
}

fn check(map: &Map) -> Result<(Space, Result<GridSize, FileError>), FileError> {
    match map.r#type.as_str() {
        "world" => {
            return Err(FileError::new(
                "this is a Tiled world: name the file .world",
            ));
        }
        kind @ ("tileset" | "template") => {
            return Err(FileError::new(format!(
                "this is a Tiled {kind}, and no map"
            )));
        }
        "map" => {}
        _ if !map.orientation.is_empty() => {}
        _ => return Err(FileError::new("this is no map from Tiled or LDtk")),
    }
    // An infinite map needs a size only if it has no tiles.
    match data::size(map.width, map.height) {
        Err(error) if !map.infinite => Err(error),
        size => Ok((Space::of(map)?, size)),
    }
}

/// Gives an error a line, unless it has one. Only XML knows where its parts are.
fn at(line: Option<usize>) -> impl Fn(FileError) -> FileError {
    move |mut error| {
        error.line = error.line.or(line);
        error
    }
}

fn on(layer: &Layer) -> impl Fn(FileError) -> FileError {
    |mut error| {
        error.cause = format!("{} (layer `{}`)", error.cause, layer.name);
        at(layer.line)(error)
    }
}

/// What a layer has from itself and from its groups.
#[derive(Clone, Default)]
struct Inherited {
    rule: LayerRule,
    level: u16,
    is_hidden: bool,
    /// On the screen.
    offset: Point,
}

/// A layer that is no group.
struct Sheet<'a> {
    layer: &'a Layer,
    rule: LayerRule,
    level: u16,
    is_hidden: bool,
    /// In cells.
    offset: Point,
    blocks: Vec<Block>,
}

impl Sheet<'_> {
    /// Whether it is a layer of collisions whose objects are there to be seen.
    fn has_colliding_pictures(&self) -> bool {
        let basis = self.rule.meaning.as_ref().map(|meaning| meaning.basis);
        let mut objects = self.layer.objects.iter();
        basis == Some(Basis::CollisionLayer)
            && !self.is_hidden
            && objects.any(|it| it.gid.is_some())
    }

    /// The cell whose centre the layer's tile 0,0 covers.
    fn shift(&self) -> (i32, i32) {
        (
            first_centre_from(self.offset.0),
            first_centre_from(self.offset.1),
        )
    }
}

struct Stack<'a, 'reader> {
    rules: &'a mut Rules<'reader>,
    space: Space,
    is_infinite: bool,
    /// From the lowest up.
    sheets: Vec<Sheet<'a>>,
    tiles: usize,
}

impl<'a> Stack<'a, '_> {
    /// Not if the settings choose the layers, and each of those says itself what it is.
    fn needs_tilesets(&self) -> bool {
        let settings = self.rules.settings;
        let mut counted = self
            .sheets
            .iter()
            .filter(|sheet| self.rules.counts(&sheet.rule));
        !settings.ignores_tilesets
            && (settings.only_layers.is_empty()
                || counted.any(|sheet| sheet.rule.meaning.is_none()))
    }

    fn add(&mut self, layers: &'a [Layer], group: &Inherited) -> Result<(), FileError> {
        for layer in layers {
            let own = self.inherit(layer, group).map_err(on(layer))?;
            if layer.r#type == "group" {
                self.add(&layer.layers, &own)?;
                continue;
            }
            // An isometric map shows the height of an upper level by moving it up the screen.
            let is_raised = self.space.is_isometric && own.level > 0;
            let offset = if is_raised { (0.0, 0.0) } else { own.offset };
            let blocks = self.blocks(layer).map_err(on(layer))?;
            self.sheets.push(Sheet {
                layer,
                rule: own.rule,
                level: own.level,
                is_hidden: own.is_hidden,
                offset: self.space.to_cells(offset),
                blocks,
            });
        }
        Ok(())
    }

    fn inherit(&mut self, layer: &Layer, group: &Inherited) -> Result<Inherited, FileError> {
        Ok(Inherited {
            rule: self.rules.layer(
                (&layer.name, &layer.class),
                layer.r#type == "tilelayer",
                &layer.properties,
                &group.rule,
            )?,
            level: self.rules.level(&layer.properties)?.unwrap_or(group.level),
            is_hidden: group.is_hidden || layer.visible == Some(false),
            offset: (
                group.offset.0 + layer.offsetx,
                group.offset.1 + layer.offsety,
            ),
        })
    }

    fn blocks(&mut self, layer: &Layer) -> Result<Vec<Block>, FileError> {
        let is_blank = |text: &str| {
            text.trim_matches(['"', '[', ']', ' ', '\\', 'n', 't'])
                .is_empty()
        };
        let has_data = layer
            .data
            .as_ref()
            .is_some_and(|data| !is_blank(data.get()));
        if layer.r#type != "tilelayer" && has_data {
            return Err(FileError::new(format!(
                "this layer has tiles, so its type must be `tilelayer`, and not `{}`",
                excerpt(&layer.r#type)
            )));
        }
        let is_whole = layer.chunks.is_empty() && (has_data || !self.is_infinite);
        if layer.r#type == "tilelayer" && is_whole {
            return Ok(vec![Block::read(layer, layer, false, &mut self.tiles)?]);
        }
        let chunks = layer.chunks.iter();
        let read = |chunk| Block::read(layer, chunk, true, &mut self.tiles).map_err(at(chunk.line));
        let mut blocks = chunks.map(read).collect::<Result<Vec<_>, _>>()?;
        // They come in any order, and costs are numbered in the order in which they are met.
        blocks.sort_by_key(|block| block.corner);
        Ok(blocks)
    }

    /// The tile that becomes cell 0,0 and the size. An infinite map is cut to the tiles it has.
    fn extent(
        &self,
        declared: Result<GridSize, FileError>,
    ) -> Result<((i32, i32), GridSize), FileError> {
        let (mut min, mut max) = ((i32::MAX, i32::MAX), (i32::MIN, i32::MIN));
        for sheet in self.sheets.iter().filter(|_| self.is_infinite) {
            let (right, down) = sheet.shift();
            for ((x, y), _) in sheet.blocks.iter().flat_map(Block::tiles) {
                let (x, y) = (x + right, y + down);
                (min, max) = ((min.0.min(x), min.1.min(y)), (max.0.max(x), max.1.max(y)));
            }
        }
        if min.0 > max.0 {
            let last = declared?.area(0).max;
            (min, max) = ((0, 0), (last.x.into(), last.y.into()));
        }
        let side = |min: i32, max: i32| u64::from(max.abs_diff(min)) + 1;
        let levels = self.sheets.iter().map(|sheet| u64::from(sheet.level) + 1);
        let size = GridSize::new(
            side(min.0, max.0),
            side(min.1, max.1),
            levels.max().unwrap_or(1),
        );
        Ok((min, size.map_err(FileError::new)?))
    }
}
