//! What a game says about the layers, properties, values and levels of its maps.

use serde::{Deserialize, Serialize};

/// Says what counts as terrain in Tiled and LDtk maps, over and against what the reader would
/// take by itself. Names match in any case, and terrain is named as in the terrain table.
/// A map that leaves open what is wall is refused, with the settings that would decide.
///
/// ```
/// use throng_maps::{MapReader, MapSettings};
///
/// let mut settings = MapSettings::default();
/// settings
///     .ignore_layer("walls") // Only a picture of walls.
///     .layer("Lake", "water")
///     .property("solid", "wall")
///     .value("lava", "chasm");
/// let reader = MapReader::default().with_settings(settings);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MapSettings {
    pub(super) layers: Vec<(String, String)>,
    pub(super) ignored_layers: Vec<String>,
    pub(super) ignored_layer_names: Vec<String>,
    pub(super) only_layers: Vec<String>,
    pub(super) properties: Vec<(String, String)>,
    pub(super) ignored_properties: Vec<String>,
    pub(super) values: Vec<(String, String)>,
    pub(super) ignored_values: Vec<String>,
    pub(super) ignores_tile_shapes: bool,
    pub(super) ignores_tilesets: bool,
    pub(super) empty_cells: Option<String>,
    pub(super) no_walls: bool,
    pub(super) unlinked_levels: bool,
    pub(super) levels: Vec<String>,
    pub(super) reads_as_0_2: bool,
}

impl MapSettings {
    /// What is on this layer, or in this group, is this terrain unless it says otherwise itself.
    pub fn layer(&mut self, name: &str, terrain: &str) -> &mut Self {
        self.layers.push((name.into(), terrain.into()));
        self
    }

    /// This layer or group gives no terrain. Its markers stay.
    pub fn ignore_layer(&mut self, name: &str) -> &mut Self {
        self.ignored_layers.push(name.into());
        self
    }

    /// The name of this layer or group means nothing. What is on it may still give terrain.
    pub fn ignore_layer_name(&mut self, name: &str) -> &mut Self {
        self.ignored_layer_names.push(name.into());
        self
    }

    /// Only the layers and groups that are named so give terrain.
    pub fn only_layer(&mut self, name: &str) -> &mut Self {
        self.only_layers.push(name.into());
        self
    }

    /// What has this property set to true is this terrain. `name=value` asks for another value,
    /// and `name=` for an empty one.
    pub fn property(&mut self, name: &str, terrain: &str) -> &mut Self {
        self.properties.push((name.into(), terrain.into()));
        self
    }

    /// This property, such as `cost` or `level`, is the game's own.
    pub fn ignore_property(&mut self, name: &str) -> &mut Self {
        self.ignored_properties.push(name.into());
        self
    }

    /// Gives a terrain to the class of a Tiled tile, the name or class of a Tiled object, or an
    /// LDtk enum tag, entity or IntGrid value. The last goes by its name, its group, its number
    /// or `layer:number`. A Tiled tile also goes by the name of its tileset, and by its global id:
    /// `7`, `7-9` or `layer:7`.
    pub fn value(&mut self, name: &str, terrain: &str) -> &mut Self {
        self.values.push((name.into(), terrain.into()));
        self
    }

    /// This name of an object, a class, an entity or a tileset means nothing. An enum tag or an
    /// IntGrid value gives no terrain, whatever its layer is called.
    pub fn ignore_value(&mut self, name: &str) -> &mut Self {
        self.ignored_values.push(name.into());
        self
    }

    /// The shapes from Tiled's collision editor close nothing.
    pub fn ignore_tile_shapes(&mut self) -> &mut Self {
        self.ignores_tile_shapes = true;
        self
    }

    /// Only layers and objects count. The properties, classes and shapes in Tiled's tilesets give
    /// no terrain, and a tileset's file may be missing.
    pub fn ignore_tilesets(&mut self) -> &mut Self {
        self.ignores_tilesets = true;
        self
    }

    /// A cell is this terrain if no layer that counts has a tile or a value there, and nothing
    /// else gives it one.
    pub fn empty_cells(&mut self, terrain: &str) -> &mut Self {
        self.empty_cells = Some(terrain.into());
        self
    }

    /// The map may have no closed cell at all. The walls that it does mark still count.
    pub fn no_walls(&mut self) -> &mut Self {
        self.no_walls = true;
        self
    }

    /// The property `level` lifts a Tiled layer even to a level that no stairs lead to.
    pub fn unlinked_levels(&mut self) -> &mut Self {
        self.unlinked_levels = true;
        self
    }

    /// Gives the grid that version 0.2 read, walls missing or not, for what was recorded on it.
    pub fn read_as_0_2(&mut self) -> &mut Self {
        self.reads_as_0_2 = true;
        self
    }

    /// Only the LDtk levels and worlds, or the maps of a Tiled world, that are named so are read.
    /// `world/level` names one level of one LDtk world.
    pub fn level(&mut self, name: &str) -> &mut Self {
        self.levels.push(name.into());
        self
    }

    /// Adds other settings. Where two name the same thing, the later one holds.
    pub fn extend(&mut self, later: Self) -> &mut Self {
        append(&mut self.layers, later.layers);
        append(&mut self.ignored_layers, later.ignored_layers);
        append(&mut self.only_layers, later.only_layers);
        append(&mut self.properties, later.properties);
        append(&mut self.ignored_properties, later.ignored_properties);
        append(&mut self.values, later.values);
        append(&mut self.ignored_values, later.ignored_values);
        self.ignores_tile_shapes |= later.ignores_tile_shapes;
        append(&mut self.levels, later.levels);
        append(&mut self.ignored_layer_names, later.ignored_layer_names);
        self.ignores_tilesets |= later.ignores_tilesets;
        self.empty_cells = later.empty_cells.or(self.empty_cells.take());
        self.no_walls |= later.no_walls;
        self.unlinked_levels |= later.unlinked_levels;
        self.reads_as_0_2 |= later.reads_as_0_2;
        self
    }
}

/// Settings that are added again and again must not pile up.
fn append<T: PartialEq>(list: &mut Vec<T>, later: Vec<T>) {
    list.retain(|old| !later.contains(old));
    list.extend(later);
}
