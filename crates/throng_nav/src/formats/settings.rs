//! What a game says about the layers, properties, values and levels of its maps.

use serde::{Deserialize, Serialize};

/// Says what counts as terrain in Tiled and LDtk maps, over and against what the reader would
/// take by itself. Names match in any case, and terrain is named as in the terrain table.
///
/// ```
/// use throng_nav::formats::{MapReader, MapSettings};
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
    pub(super) only_layers: Vec<String>,
    pub(super) properties: Vec<(String, String)>,
    pub(super) ignored_properties: Vec<String>,
    pub(super) values: Vec<(String, String)>,
    pub(super) ignored_values: Vec<String>,
    pub(super) ignores_tile_shapes: bool,
    pub(super) levels: Vec<String>,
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
    /// or `layer:number`.
    pub fn value(&mut self, name: &str, terrain: &str) -> &mut Self {
        self.values.push((name.into(), terrain.into()));
        self
    }

    /// This enum tag or IntGrid value gives no terrain, whatever it or its layer is called.
    pub fn ignore_value(&mut self, name: &str) -> &mut Self {
        self.ignored_values.push(name.into());
        self
    }

    /// The shapes from Tiled's collision editor close nothing.
    pub fn ignore_tile_shapes(&mut self) -> &mut Self {
        self.ignores_tile_shapes = true;
        self
    }

    /// Only the LDtk levels and worlds that are named so are read. `world/level` names one level
    /// of one world.
    pub fn level(&mut self, name: &str) -> &mut Self {
        self.levels.push(name.into());
        self
    }

    pub(super) fn add(&mut self, later: Self) {
        self.layers.extend(later.layers);
        self.ignored_layers.extend(later.ignored_layers);
        self.only_layers.extend(later.only_layers);
        self.properties.extend(later.properties);
        self.ignored_properties.extend(later.ignored_properties);
        self.values.extend(later.values);
        self.ignored_values.extend(later.ignored_values);
        self.ignores_tile_shapes |= later.ignores_tile_shapes;
        self.levels.extend(later.levels);
    }
}
