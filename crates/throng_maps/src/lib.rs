//! Readers for map files and for Moving AI scenario files.
//!
//! | Extension | Format |
//! |---|---|
//! | `.map` | Moving AI, `type octile` |
//! | `.txt`, `.ascii` | One letter per cell; see [`MapReader::letter`] |
//! | `.png` | One pixel per cell; see [`terrain_color`] |
//! | `.tmx`, `.tmj`, `.json` | Tiled; see [`MapSettings`] |
//! | `.world` | Tiled maps side by side; see [`MapReader::read_world`] |
//! | `.ldtk` | LDtk; see [`MapSettings`] and [`MapReader::read_world`] |
//! | `.obj`, `.gltf`, `.glb` | A level of triangles, which a [`Baker`] turns into cells with heights |

#![cfg_attr(docsrs, feature(doc_cfg))]

mod ascii;
mod bake;
#[cfg(any(feature = "ldtk", feature = "tiled"))]
mod editor;
#[cfg(feature = "ldtk")]
mod ldtk;
mod map_file;
mod mesh;
mod moving_ai;
#[cfg(feature = "png")]
mod png;
mod rows;
mod settings;
#[cfg(feature = "tiled")]
mod tiled;
mod world;

pub use bake::{BakeError, BakeSettings, Baker, Rebaked};
pub use map_file::{MapFile, Marker, Property, Reading};
pub use mesh::{LevelMesh, terrain_by_name};
pub use moving_ai::{ScenarioRow, parse_scenario, read_scenario};
pub use settings::MapSettings;
pub use throng_text::FileError;
pub use world::MapWorld;

use std::{io, path::Path};
use throng_nav::{Cell, Cost, Grid, MoveClass, Terrain, TerrainTable};
use throng_text::{check_memory, decode_text, read_plain_file};

/// A link costs a hundred times what a cell does, and a few bytes of Tiled can ask for millions.
const MAX_STAIRS: usize = 100_000;
/// While a class is prepared on the worst map, a chessboard.
const PEAK_BYTES_PER_CELL: u64 = 22;

/// Letter and colour of each built-in terrain kind, by index.
const LOOKS: [(char, [u8; 3]); 12] = [
    ('.', [255, 255, 255]),
    ('#', [0, 0, 0]),
    ('=', [128, 128, 128]),
    (',', [128, 64, 0]),
    ('~', [0, 0, 255]),
    (':', [128, 0, 128]),
    ('+', [255, 255, 0]),
    ('T', [0, 128, 0]),
    ('_', [192, 192, 192]),
    ('s', [0, 255, 255]),
    ('X', [255, 128, 0]),
    ('^', [128, 192, 255]),
];

/// The colour that stands for a terrain kind in PNG maps. A game's own kinds are pink.
pub fn terrain_color(terrain: Terrain) -> [u8; 3] {
    let look = LOOKS.get(usize::from(terrain.index()));
    look.map_or([255, 192, 203], |&(_, colour)| colour)
}

/// Reads map files. The default knows the built-in terrain; its methods teach it a game's own.
#[derive(Clone, Debug)]
pub struct MapReader {
    table: TerrainTable,
    letters: Vec<(char, Terrain)>,
    colours: Vec<([u8; 3], Terrain)>,
    settings: MapSettings,
}

impl Default for MapReader {
    fn default() -> Self {
        let table = TerrainTable::default();
        let looks = || LOOKS.iter().zip(table.terrains());
        Self {
            letters: looks().map(|(look, terrain)| (look.0, terrain)).collect(),
            colours: looks().map(|(look, terrain)| (look.1, terrain)).collect(),
            settings: MapSettings::default(),
            table,
        }
    }
}

impl MapReader {
    /// Gives every map this table of terrain kinds and classes.
    pub fn with_table(self, table: TerrainTable) -> Self {
        Self { table, ..self }
    }

    /// Adds to what counts as terrain in Tiled and LDtk maps. Where two settings name the same
    /// thing, the later one holds.
    pub fn with_settings(mut self, settings: MapSettings) -> Self {
        self.settings.extend(settings);
        self
    }

    /// Gives a letter of ASCII maps a meaning.
    ///
    /// Built in: `.` ground, `#` wall, `=` road, `,` mud, `~` water, `:` chasm, `+` door, `T` tree,
    /// `_` floor, `s` shallows, `X` stairs and `^` void. A line of `-` begins the next level up,
    /// and stairs directly above stairs are linked.
    pub fn letter(mut self, letter: char, terrain: Terrain) -> Self {
        self.letters.retain(|&(known, _)| known != letter);
        self.letters.push((letter, terrain));
        self
    }

    /// Gives a colour of PNG maps a meaning.
    pub fn color(mut self, colour: [u8; 3], terrain: Terrain) -> Self {
        self.colours.retain(|&(known, _)| known != colour);
        self.colours.push((colour, terrain));
        self
    }

    /// Reads the grid of a map file, in the format that its extension names.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Grid, FileError> {
        Ok(self.read_with_markers(path)?.grid)
    }

    /// Reads the grid, the markers and the warnings of a file that holds one map.
    pub fn read_with_markers(&self, path: impl AsRef<Path>) -> Result<MapFile, FileError> {
        self.read_world(&path)?.into_only_map(path.as_ref())
    }

    /// Reads every level of an LDtk project, every map of a Tiled world, or the one map of any
    /// other file.
    pub fn read_world(&self, path: impl AsRef<Path>) -> Result<MapWorld, FileError> {
        let path = path.as_ref();
        self.parse_world_in_folder(path, &read_plain_file(path)?, &open_file, &list_folder)
    }

    /// Reads the triangles of a mesh file or a height map, as they would be baked. `None` for a map of
    /// any other kind.
    pub fn read_meshes(&self, path: impl AsRef<Path>) -> Result<Option<Vec<LevelMesh>>, FileError> {
        let path = path.as_ref();
        let meshes = self.parse_meshes(path, &read_plain_file(path)?, &open_file);
        meshes.map_err(|error| error.in_file(path))
    }

    #[cfg_attr(not(feature = "gltf"), expect(unused_variables))]
    fn parse_meshes(
        &self,
        path: &Path,
        bytes: &[u8],
        open: &OpenFile,
    ) -> Result<Option<Vec<LevelMesh>>, FileError> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let mut meshes = match (
            extension.to_str().unwrap_or_default(),
            self.settings.height_map,
        ) {
            ("obj", _) => mesh::obj::parse(&decode_text(bytes)?)?,
            #[cfg(feature = "gltf")]
            ("gltf" | "glb", _) => mesh::gltf::parse(path, bytes, open)?,
            #[cfg(not(feature = "gltf"))]
            ("gltf" | "glb", _) => {
                return Err(FileError::new("glTF levels need the cargo feature `gltf`"));
            }
            #[cfg(feature = "png")]
            ("png", Some(white)) => vec![png::parse_heights(
                bytes,
                self.settings.baking().cell_size,
                white.0,
            )?],
            _ => return Ok(None),
        };
        self.dress(&mut meshes)?;
        Ok(Some(meshes))
    }

    /// Reads a map from memory. `path` gives the format and the name in errors, and `open` fetches
    /// the files that the map refers to, such as Tiled tilesets.
    pub fn parse(&self, path: &Path, bytes: &[u8], open: &OpenFile) -> Result<MapFile, FileError> {
        self.parse_world(path, bytes, open)?.into_only_map(path)
    }

    /// As [`parse`](Self::parse), for all that [`read_world`](Self::read_world) reads.
    pub fn parse_world(
        &self,
        path: &Path,
        bytes: &[u8],
        open: &OpenFile,
    ) -> Result<MapWorld, FileError> {
        let list = |_: &Path| Err(io::ErrorKind::Unsupported.into());
        self.parse_world_in_folder(path, bytes, open, &list)
    }

    /// As [`parse_world`](Self::parse_world), also for a Tiled world that finds its maps by patterns.
    pub fn parse_world_in_folder(
        &self,
        path: &Path,
        bytes: &[u8],
        open: &OpenFile,
        list: &ListFolder,
    ) -> Result<MapWorld, FileError> {
        let world = self.parse_by_extension(path, bytes, open, list);
        let mut world = world.map_err(|error| error.in_file(path))?;
        world.maps.iter_mut().for_each(warn_if_all_is_closed);
        Ok(world)
    }

    #[cfg_attr(not(feature = "tiled"), expect(unused_variables))]
    fn parse_by_extension(
        &self,
        path: &Path,
        bytes: &[u8],
        open: &OpenFile,
        list: &ListFolder,
    ) -> Result<MapWorld, FileError> {
        if let Some(meshes) = self.parse_meshes(path, bytes, open)? {
            let stands_on_edge = stands_on_edge(&meshes);
            let baker = Baker::new(self.settings.baking(), (0..).zip(meshes));
            let grid = baker.map_err(FileError::new)?.into_grid();
            let mut map = MapFile::from(grid.with_table(self.table.clone()));
            if stands_on_edge {
                map.warn("the level is far taller than it is deep: export it with Y up, if Z is up in it");
            }
            return Ok(map.into());
        }
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let format = match extension.to_str().unwrap_or_default() {
            "json" if decode_text(bytes)?.contains("\"jsonVersion\"") => "ldtk",
            "json" | "tmj" | "xml" => "tmx",
            other => other,
        };
        let grid = match format {
            "map" => moving_ai::parse_map(&decode_text(bytes)?),
            "txt" | "ascii" => ascii::parse(self, &decode_text(bytes)?),
            #[cfg(feature = "png")]
            "png" => png::parse(self, bytes),
            #[cfg(feature = "tiled")]
            "tmx" => {
                return editor::read_with_rules(self, |rules| {
                    tiled::parse(rules, path, bytes, open)
                });
            }
            #[cfg(feature = "tiled")]
            "world" => {
                return editor::read_with_rules(self, |rules| {
                    tiled::world::parse(rules, path, bytes, (open, list))
                });
            }
            #[cfg(feature = "ldtk")]
            "ldtk" => {
                return editor::read_with_rules(self, |rules| {
                    ldtk::parse(rules, path, bytes, open)
                });
            }
            #[cfg(not(feature = "png"))]
            "png" => Err(FileError::new("PNG maps need the cargo feature `png`")),
            #[cfg(not(feature = "tiled"))]
            "tmx" | "world" => Err(FileError::new("Tiled maps need the cargo feature `tiled`")),
            #[cfg(not(feature = "ldtk"))]
            "ldtk" => Err(FileError::new("LDtk maps need the cargo feature `ldtk`")),
            "ldtkl" => Err(FileError::new(
                "this is one level of an LDtk project: read the .ldtk file, and name the level",
            )),
            _ => Err(FileError::new(
                "unknown map format: name the file .map (Moving AI), .txt (ASCII), .png, .tmx, \
                 .tmj or .world (Tiled), .ldtk, .obj, .gltf or .glb",
            )),
        }?;
        check_room(grid.size().cell_count())?;
        Ok(MapFile::from(grid.with_table(self.table.clone())).into())
    }

    /// Reads an ASCII map from a string.
    pub fn ascii(&self, text: &str) -> Result<Grid, FileError> {
        Ok(ascii::parse(self, &decode_text(text.as_bytes())?)?.with_table(self.table.clone()))
    }
}

/// Fetches a file that a map refers to.
pub type OpenFile<'a> = dyn Fn(&Path) -> io::Result<Vec<u8>> + 'a;

/// Gives the names of the files in a folder.
pub type ListFolder<'a> = dyn Fn(&Path) -> io::Result<Vec<String>> + 'a;

fn open_file(path: &Path) -> io::Result<Vec<u8>> {
    read_plain_file(path).map_err(|error| io::Error::other(error.cause))
}

fn list_folder(folder: &Path) -> io::Result<Vec<String>> {
    let entries = std::fs::read_dir(Path::new(".").join(folder))?;
    let names = entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    names.collect()
}

/// Refuses a map that could be read, and then not be prepared for routes.
fn check_room(cells: usize) -> Result<(), FileError> {
    let bytes = cells as u64 * PEAK_BYTES_PER_CELL;
    check_memory(bytes, format_args!("{cells} cells"))
}

/// As a level does that was saved with Z up.
fn stands_on_edge(meshes: &[LevelMesh]) -> bool {
    let [x, y, z] = [0, 1, 2].map(|axis| {
        let all = meshes.iter().flat_map(|mesh| &mesh.positions);
        let (min, max) = all.fold((f64::MAX, f64::MIN), |(min, max), point| {
            (min.min(point[axis]), max.max(point[axis]))
        });
        max - min
    });
    x.min(y) > 2.0 * z
}

fn warn_if_all_is_closed(map: &mut MapFile) {
    let table = map.grid.table();
    let is_open = |&kind: &Terrain| table.cost(MoveClass::WALKER, kind) != Cost::CLOSED;
    if !map.grid.terrains().iter().any(is_open) {
        map.warn("no cell is open to walkers");
    }
}

/// Links each cell of stairs to stairs directly above it.
fn link_stairs(grid: &mut Grid) -> Result<(), FileError> {
    let size = grid.size();
    let above = |cell: Cell| cell.on_level(cell.level + 1);
    let is_stairs = |cell| grid.terrain(cell) == Some(Terrain::STAIRS);
    let cells = (0..size.levels() - 1).flat_map(|level| size.area(level).cells());
    let stairs = cells.filter(|&cell| is_stairs(cell) && is_stairs(above(cell)));
    let stairs: Vec<_> = stairs.take(MAX_STAIRS + 1).collect();
    if stairs.len() > MAX_STAIRS {
        let cause = format!("the map has more than {MAX_STAIRS} pairs of stairs");
        return Err(FileError::new(cause));
    }
    let link = |lower| grid.link(lower, above(lower)).map_err(FileError::new);
    stairs.into_iter().try_for_each(link)
}
