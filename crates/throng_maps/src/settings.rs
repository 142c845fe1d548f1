//! What a game says about the layers, properties, values and levels of its maps.

use crate::BakeSettings;
use serde::{Deserialize, Serialize};

/// Says what counts as terrain in Tiled and LDtk maps, over and against what the reader would
/// take by itself. Names match in any case, and terrain is named as in the terrain table.
/// A map that leaves open what is wall is refused, with the settings that would decide.
///
/// For a mesh they say how it is baked, and a layer is a mesh, a node or a material.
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
    cell_size: Option<Number>,
    agent_height: Option<Number>,
    step: Option<Number>,
    slope: Option<Number>,
    drop: Option<Number>,
    pub(super) height_map: Option<Number>,
}

/// A float that equals itself, whatever it is.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Number(pub(super) f64);

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_bits() == other.0.to_bits()
    }
}

impl Eq for Number {}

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

    /// For a mesh: [`BakeSettings::cell_size`].
    pub fn cell_size(&mut self, side: f64) -> &mut Self {
        self.cell_size = Some(Number(side));
        self
    }

    /// For a mesh: [`BakeSettings::agent_height`].
    pub fn agent_height(&mut self, height: f64) -> &mut Self {
        self.agent_height = Some(Number(height));
        self
    }

    /// For a mesh: [`BakeSettings::step`].
    pub fn step(&mut self, height: f64) -> &mut Self {
        self.step = Some(Number(height));
        self
    }

    /// For a mesh: [`BakeSettings::slope`].
    pub fn slope(&mut self, degrees: f64) -> &mut Self {
        self.slope = Some(Number(degrees));
        self
    }

    /// For a mesh: [`BakeSettings::drop`].
    pub fn drop(&mut self, height: f64) -> &mut Self {
        self.drop = Some(Number(height));
        self
    }

    /// A PNG is a height map of one pixel a cell, in which black is at 0 and white is this high.
    pub fn height_map(&mut self, white: f64) -> &mut Self {
        self.height_map = Some(Number(white));
        self
    }

    /// How a mesh is baked.
    pub fn baking(&self) -> BakeSettings {
        let usual = BakeSettings::default();
        let given = |own: Option<Number>, usual| own.map_or(usual, |Number(own)| own);
        BakeSettings {
            cell_size: given(self.cell_size, usual.cell_size),
            agent_height: given(self.agent_height, usual.agent_height),
            step: given(self.step, usual.step),
            slope: given(self.slope, usual.slope),
            drop: given(self.drop, usual.drop),
        }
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
        self.cell_size = later.cell_size.or(self.cell_size);
        self.agent_height = later.agent_height.or(self.agent_height);
        self.step = later.step.or(self.step);
        self.slope = later.slope.or(self.slope);
        self.drop = later.drop.or(self.drop);
        self.height_map = later.height_map.or(self.height_map);
        self
    }
}

/// Settings that are added again and again must not pile up.
fn append<T: PartialEq>(list: &mut Vec<T>, later: Vec<T>) {
    list.retain(|old| !later.contains(old));
    list.extend(later);
}
