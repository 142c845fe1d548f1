//! Maps from the Tiled editor.

use super::{
    FileError, MapFile, MapReader, Marker, OpenFile, decode_text, link_stairs, tmx_check,
    tmx_markers::{marker, tile_size},
};
use crate::{Cell, Cost, Grid, GridSize, Terrain, TerrainTable};
use std::{cell::RefCell, collections::HashMap, io, path::Path};
use tiled::{ChunkData, LayerTile, LayerType, ObjectShape, Properties, PropertyValue, TileLayer};

/// A template can name itself, and the loader would follow it for ever.
const MAX_FILES: usize = 128;
/// By all rectangles together, each of which is a few bytes and may cover the map.
const MAX_COVERED: usize = 1 << 28;

/// A tileset's index and a tile's id.
type TileKey = (usize, u32);

pub(super) fn parse(
    reader: &MapReader,
    path: &Path,
    bytes: &[u8],
    open: &OpenFile,
) -> Result<MapFile, FileError> {
    let map = load(path, bytes, open)?;
    if map.orientation == tiled::Orientation::Hexagonal
        || map.orientation == tiled::Orientation::Staggered
    {
        return Err(FileError::new(
            "hexagonal and staggered maps are not square grids: use an orthogonal or isometric map",
        ));
    }
    let mut painter = Painter {
        reader,
        table: reader.table.clone(),
        sheets: Vec::new(),
        tile_meanings: HashMap::new(),
        markers: Vec::new(),
        covered: 0,
        says_what_is_closed: false,
    };
    painter.collect(map.layers(), None, 0)?;
    let (origin, size) = extent(&map, &painter.sheets)?;
    super::check_room(size)?;
    let mut terrain = vec![Terrain::VOID; size.cell_count()];
    terrain[..size.cell_count() / usize::from(size.levels())].fill(Terrain::GROUND);
    for sheet in std::mem::take(&mut painter.sheets) {
        painter.paint(&sheet, origin, size, &mut terrain)?;
    }
    if !painter.says_what_is_closed {
        let names: Vec<_> = map.layers().map(|layer| layer.name.clone()).collect();
        return Err(FileError::new(format!(
            "nothing marks walls: name a layer `walls`, or give a layer or a tile the property \
             `walkable` = false or `terrain` = \"wall\" (the layers are: {})",
            names.join(", ")
        )));
    }
    let mut grid = Grid::from_terrain(size, terrain).with_table(painter.table);
    link_stairs(&mut grid)?;
    let markers = painter.markers;
    Ok(MapFile { grid, markers })
}

fn load(path: &Path, bytes: &[u8], open: &OpenFile) -> Result<tiled::Map, FileError> {
    let mut checker = tmx_check::Checker::default();
    let mut checked = |bytes: &[u8]| {
        let xml = decode_text(bytes)?.into_owned();
        checker.check(&xml).map(|()| xml.into_bytes())
    };
    let root = Some(checked(bytes)?);
    let state = RefCell::new((root, checked, 0));
    let mut loader = tiled::Loader::with_reader(|wanted: &Path| {
        let (root, checked, opened) = &mut *state.borrow_mut();
        *opened += 1;
        let xml = match root.take() {
            Some(root) => root,
            None if *opened > MAX_FILES => {
                return Err(io::Error::other("the map refers to too many files"));
            }
            None => checked(&open(wanted)?).map_err(io::Error::other)?,
        };
        Ok(io::Cursor::new(xml))
    });
    loader.load_tmx_map(path).map_err(FileError::new)
}

/// A tile or object layer, with what it inherits from its groups.
struct Sheet<'map> {
    layer: tiled::Layer<'map>,
    terrain: Option<Terrain>,
    level: u16,
}

struct Painter<'a> {
    reader: &'a MapReader,
    table: TerrainTable,
    sheets: Vec<Sheet<'a>>,
    tile_meanings: HashMap<TileKey, Option<Terrain>>,
    markers: Vec<Marker>,
    covered: usize,
    says_what_is_closed: bool,
}

impl<'a> Painter<'a> {
    fn collect(
        &mut self,
        layers: impl Iterator<Item = tiled::Layer<'a>>,
        inherited: Option<Terrain>,
        level: u16,
    ) -> Result<(), FileError> {
        for layer in layers {
            let mut wall_names = self.reader.wall_layers.iter();
            let is_wall = wall_names.any(|name| name.eq_ignore_ascii_case(layer.name.trim()));
            self.says_what_is_closed |= is_wall;
            let terrain = self.meaning(&layer.properties)?;
            let terrain = terrain.or(is_wall.then_some(Terrain::WALL)).or(inherited);
            let level = match property(&layer.properties, "level") {
                None => level,
                Some(text) => text
                    .parse()
                    .map_err(|_| invalid("level", &text, "0 or more"))?,
            };
            match layer.layer_type() {
                LayerType::Group(group) => self.collect(group.layers(), terrain, level)?,
                _ => self.sheets.push(Sheet {
                    layer,
                    terrain,
                    level,
                }),
            }
        }
        Ok(())
    }

    fn paint(
        &mut self,
        sheet: &Sheet,
        (left, top): (i32, i32),
        size: GridSize,
        terrain: &mut [Terrain],
    ) -> Result<(), FileError> {
        if let Some(tiles) = sheet.layer.as_tile_layer() {
            let mut last = None;
            for (x, y) in places(&tiles) {
                let cell = u16::try_from(x - left)
                    .ok()
                    .zip(u16::try_from(y - top).ok());
                let cell = cell.map(|(x, y)| Cell::new(x, y).on_level(sheet.level));
                let index = cell.and_then(|cell| size.index_of(cell));
                let Some((index, tile)) = index.zip(tiles.get_tile(x, y)) else {
                    continue;
                };
                let key = (tile.tileset_index(), tile.id());
                let own = match last {
                    Some((same, own)) if same == key => own,
                    _ => self.tile_meaning(key, &tile)?,
                };
                last = Some((key, own));
                let slot = &mut terrain[index];
                match own.or(sheet.terrain) {
                    Some(marked) => *slot = marked,
                    None if *slot == Terrain::VOID && sheet.level > 0 => *slot = Terrain::FLOOR,
                    None => {}
                }
            }
        } else if let Some(objects) = sheet.layer.as_object_layer() {
            for object in objects.objects() {
                let Some(marked) = self.meaning(&object.properties)?.or(sheet.terrain) else {
                    self.markers
                        .extend(marker(&object, (left, top), sheet.level, size));
                    continue;
                };
                let [columns, rows] = covered_tiles(&object)?;
                let inside = |span: std::ops::Range<i32>, first: i32, count: u16| {
                    let clamp = |at: i32| at.saturating_sub(first).clamp(0, count.into()) as u16;
                    clamp(span.start)..clamp(span.end)
                };
                let (columns, rows) = (
                    inside(columns, left, size.width()),
                    inside(rows, top, size.height()),
                );
                self.covered += columns.len().max(16) * rows.len();
                if self.covered > MAX_COVERED {
                    let cause =
                        format!("the rectangles cover more than {MAX_COVERED} cells in all");
                    return Err(FileError::new(cause));
                }
                for y in rows {
                    let first = size.index(Cell::new(columns.start, y).on_level(sheet.level));
                    terrain[first..][..columns.len()].fill(marked);
                }
            }
        }
        Ok(())
    }

    fn tile_meaning(
        &mut self,
        key: TileKey,
        tile: &LayerTile,
    ) -> Result<Option<Terrain>, FileError> {
        let Some(tile) = tile.get_tile() else {
            return Ok(None);
        };
        if !self.tile_meanings.contains_key(&key) {
            let meaning = self.meaning(&tile.properties)?;
            self.tile_meanings.insert(key, meaning);
        }
        Ok(self.tile_meanings[&key])
    }

    /// The terrain that the properties of a layer, tile or object ask for.
    fn meaning(&mut self, properties: &Properties) -> Result<Option<Terrain>, FileError> {
        let flag = |name| match property(properties, name) {
            None => Ok(None),
            Some(text) => match text.to_ascii_lowercase().as_str() {
                "true" | "1" => Ok(Some(true)),
                "false" | "0" => Ok(Some(false)),
                _ => Err(invalid(name, &text, "true or false")),
            },
        };
        let walkable = flag("walkable")?.or(flag("collides")?.map(|collides| !collides));
        let terrain = if let Some(name) = property(properties, "terrain") {
            let known = self.table.terrains();
            let known: Vec<_> = known
                .filter_map(|kind| self.table.terrain_name(kind))
                .collect();
            let unknown = || invalid("terrain", &name, &format!("one of {}", known.join(", ")));
            Some(self.table.terrain(&name).ok_or_else(unknown)?)
        } else if walkable == Some(false) {
            Some(Terrain::WALL)
        } else if let Some(text) = property(properties, "cost") {
            let tenths = text.parse().map_or(0.0, |cost: f32| (cost * 10.0).round());
            if !(1.0..=255.0).contains(&tenths) {
                return Err(invalid("cost", &text, "a number from 0.1 to 25.5"));
            }
            let name = format!("cost {}", tenths / 10.0);
            let known = self.table.terrain(&name).ok_or(());
            let added =
                known.or_else(|()| self.table.add_terrain(&name, Cost(tenths as u8), false));
            Some(added.map_err(FileError::new)?)
        } else {
            walkable.map(|_| Terrain::GROUND)
        };
        self.says_what_is_closed |= terrain.is_some();
        Ok(terrain)
    }
}

/// Where a layer stores tiles, which may be far fewer places than the map has.
fn places(layer: &TileLayer) -> impl Iterator<Item = (i32, i32)> + use<> {
    let (mut corners, width, height) = match layer {
        TileLayer::Finite(layer) => (vec![(0, 0)], layer.width(), layer.height()),
        TileLayer::Infinite(layer) => {
            let corners = layer.chunks().map(|(corner, _)| corner).collect();
            (corners, ChunkData::WIDTH, ChunkData::HEIGHT)
        }
    };
    // They come in any order, and costs are numbered in the order in which they are met.
    corners.sort_unstable();
    let (width, height) = (width as i32, height as i32);
    corners.into_iter().flat_map(move |(column, row)| {
        let rows = row * height..(row + 1) * height;
        rows.flat_map(move |y| (column * width..(column + 1) * width).map(move |x| (x, y)))
    })
}

/// The columns and rows whose centres a rectangle covers.
fn covered_tiles(object: &tiled::Object) -> Result<[std::ops::Range<i32>; 2], FileError> {
    let (ObjectShape::Rect { width, height }, 0.0) = (&object.shape, object.rotation) else {
        return Err(FileError::new(format!(
            "object {} marks terrain and is not an upright rectangle: paint it with tiles",
            object.id()
        )));
    };
    let (tile_width, tile_height) = tile_size(object.map());
    // Tiled anchors a tile object at its bottom.
    let top = object.y - object.tile_data().map_or(0.0, |_| *height);
    let span = |start: f32, length: f32, tile: f32| {
        let first_centre_after = |at: f32| (at / tile - 0.5).ceil() as i32;
        first_centre_after(start)..first_centre_after(start + length)
    };
    Ok([
        span(object.x, *width, tile_width),
        span(top, *height, tile_height),
    ])
}

/// The tile that becomes cell 0,0 and the size. An infinite map is cut to the tiles that it has.
fn extent(map: &tiled::Map, sheets: &[Sheet]) -> Result<((i32, i32), GridSize), FileError> {
    let (mut min, mut max) = ((i32::MAX, i32::MAX), (i32::MIN, i32::MIN));
    let (chunk_width, chunk_height) = (ChunkData::WIDTH as i32, ChunkData::HEIGHT as i32);
    for sheet in sheets {
        if let Some(TileLayer::Infinite(layer)) = sheet.layer.as_tile_layer() {
            for ((column, row), chunk) in layer.chunks() {
                let tiles = (0..chunk_height).flat_map(|y| (0..chunk_width).map(move |x| (x, y)));
                for (x, y) in tiles.filter(|&(x, y)| chunk.get_tile(x, y).is_some()) {
                    let (x, y) = (column * chunk_width + x, row * chunk_height + y);
                    (min, max) = ((min.0.min(x), min.1.min(y)), (max.0.max(x), max.1.max(y)));
                }
            }
        }
    }
    if min.0 > max.0 {
        (min, max) = ((0, 0), (map.width as i32 - 1, map.height as i32 - 1));
    }
    let side = |min: i32, max: i32| u64::from(max.abs_diff(min)) + 1;
    let levels = sheets.iter().map(|sheet| u64::from(sheet.level) + 1).max();
    let size = GridSize::new(side(min.0, max.0), side(min.1, max.1), levels.unwrap_or(1));
    match size.map_err(FileError::new)? {
        size if size.cell_count() <= tmx_check::MAX_TILES => Ok((min, size)),
        size => Err(FileError::new(format!(
            "the map has {} cells, and a Tiled map may have {}",
            size.cell_count(),
            tmx_check::MAX_TILES
        ))),
    }
}

/// A property as text, whatever its type in Tiled and the case of its name.
fn property(properties: &Properties, name: &str) -> Option<String> {
    let named = properties.iter();
    let named = named.filter(|(key, _)| key.trim().eq_ignore_ascii_case(name));
    Some(match named.min_by_key(|(key, _)| *key)?.1 {
        PropertyValue::BoolValue(value) => value.to_string(),
        PropertyValue::FloatValue(value) => value.to_string(),
        PropertyValue::IntValue(value) => value.to_string(),
        PropertyValue::StringValue(value) => value.trim().into(),
        other => format!("{other:?}"),
    })
}

fn invalid(name: &str, value: &str, wanted: &str) -> FileError {
    FileError::new(format!(
        "the property `{name}` is `{value}`, and must be {wanted}"
    ))
}
