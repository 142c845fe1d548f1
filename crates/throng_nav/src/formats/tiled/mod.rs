//! Maps from the Tiled editor, in XML or JSON.

mod data;
mod paint;
mod schema;
mod space;
mod tiles;
mod xml;

use super::{
    FileError, MapReader, MapWorld, OpenFile,
    editor::{Budget, Canvas, LayerRule, Point, Rules, check_cells, first_centre_from},
    text::excerpt,
};
use crate::GridSize;
use data::Block;
use paint::Painter;
use schema::{Layer, Map};
use space::Space;
use std::path::Path;
use tiles::Library;

const CURE: &str = "name a layer `walls`, give a layer or a tile the property `collides` = true";

pub(super) fn parse(
    reader: &MapReader,
    path: &Path,
    bytes: &[u8],
    open: &OpenFile,
) -> Result<MapWorld, FileError> {
    let mut map: Map = schema::read(bytes)?;
    let (space, declared) = check(&map).map_err(at(map.line))?;
    let library = Library::load(&mut map, path, open)?;
    let mut stack = Stack {
        rules: Rules::new(reader)?,
        space,
        is_infinite: map.infinite,
        sheets: Vec::new(),
        tiles: 0,
    };
    stack.add(&map.layers, &Inherited::default())?;
    let (origin, size) = stack.extent(declared)?;
    check_cells(size.cell_count(), "a Tiled map")?;

    let (mut rules, mut canvas) = (stack.rules, Canvas::new(size, Budget::default()));
    for sheet in &stack.sheets {
        let painter = Painter {
            rules: &mut rules,
            canvas: &mut canvas,
            library: &library,
            space,
            origin,
            sheet,
        };
        painter.paint().map_err(on(sheet.layer))?;
    }
    let (mut read, _) = canvas.finish("", rules.table.clone())?;
    let (width, height) = (space.tile.0 as u32, space.tile.1 as u32);
    let pixels = |tiles: i32, side: u32| i64::from(tiles) * i64::from(side);
    (read.origin, read.cell_pixels) = (origin, (width, height));
    read.pixel_origin = (pixels(origin.0, width), pixels(origin.1, height));
    let mut world = MapWorld::from(read);
    rules.warn(&mut world.maps, CURE);
    Ok(world)
}

fn check(map: &Map) -> Result<(Space, Result<GridSize, FileError>), FileError> {
    match map.r#type.as_str() {
        kind @ ("tileset" | "template" | "world") => {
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
    move |error| FileError {
        line: error.line.or(line),
        ..error
    }
}

fn on(layer: &Layer) -> impl Fn(FileError) -> FileError {
    |error| {
        let cause = format!("{} (layer `{}`)", error.cause, layer.name);
        at(layer.line)(FileError { cause, ..error })
    }
}

/// What a layer has from itself and from its groups.
#[derive(Clone, Default)]
struct Inherited {
    rule: LayerRule,
    level: u16,
    /// On the screen.
    offset: Point,
}

/// A layer that is no group.
struct Sheet<'a> {
    layer: &'a Layer,
    rule: LayerRule,
    level: u16,
    /// In cells.
    offset: Point,
    blocks: Vec<Block>,
}

impl Sheet<'_> {
    /// The cell whose centre the layer's tile 0,0 covers.
    fn shift(&self) -> (i32, i32) {
        (
            first_centre_from(self.offset.0),
            first_centre_from(self.offset.1),
        )
    }
}

struct Stack<'a> {
    rules: Rules<'a>,
    space: Space,
    is_infinite: bool,
    /// From the lowest up.
    sheets: Vec<Sheet<'a>>,
    tiles: usize,
}

impl<'a> Stack<'a> {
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
                offset: self.space.to_cells(offset),
                blocks,
            });
        }
        Ok(())
    }

    fn inherit(&mut self, layer: &Layer, group: &Inherited) -> Result<Inherited, FileError> {
        Ok(Inherited {
            rule: self
                .rules
                .layer(&layer.name, &layer.properties, &group.rule)?,
            level: self.rules.level(&layer.properties)?.unwrap_or(group.level),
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
