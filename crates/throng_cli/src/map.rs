//! The map arguments that `throng map` and `throng route` share.

use crate::Result;
use bevy_throng::nav::{
    ClassView, Grid, MoveClass,
    formats::{FileError, MapReader, MapSettings},
};
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// A Moving AI (.map), ASCII (.txt), PNG, Tiled (.tmx, .tmj) or LDtk (.ldtk) map.
    pub map: PathBuf,
    /// The movement class: walker, swimmer or flyer.
    #[arg(long, default_value = "walker")]
    class: String,
    /// Take all that is on this layer as a wall.
    #[arg(long, value_name = "NAME")]
    wall_layer: Vec<String>,
    /// Take all that is on this layer as this terrain.
    #[arg(long, value_name = "NAME=TERRAIN", value_parser = pair)]
    layer: Vec<(String, String)>,
    /// Take no terrain from this layer or group.
    #[arg(long, value_name = "NAME")]
    ignore_layer: Vec<String>,
    /// Take terrain only from the layers and groups that are named.
    #[arg(long, value_name = "NAME")]
    only_layer: Vec<String>,
    /// Take what has this property set to true, or to this value, as this terrain.
    #[arg(long, value_name = "NAME[=VALUE]=TERRAIN", value_parser = pair)]
    property: Vec<(String, String)>,
    /// Leave this property, such as `cost`, to the game.
    #[arg(long, value_name = "NAME")]
    ignore_property: Vec<String>,
    /// Take this IntGrid value, enum tag, entity or Tiled class as this terrain.
    #[arg(long, value_name = "NAME=TERRAIN", value_parser = pair)]
    value: Vec<(String, String)>,
    /// Take no terrain from this IntGrid value or enum tag.
    #[arg(long, value_name = "NAME")]
    ignore_value: Vec<String>,
    /// Let the shapes from Tiled's collision editor close nothing.
    #[arg(long)]
    ignore_tile_shapes: bool,
    /// Read only the LDtk levels and worlds that are named.
    #[arg(long, value_name = "NAME")]
    level: Vec<String>,
}

fn pair(text: &str) -> std::result::Result<(String, String), &'static str> {
    let (name, terrain) = text.rsplit_once('=').ok_or("it must be NAME=TERRAIN")?;
    Ok((name.into(), terrain.trim().into()))
}

impl Arguments {
    pub fn reader(&self) -> MapReader {
        type Change = for<'a> fn(&'a mut MapSettings, &str) -> &'a mut MapSettings;
        let mut settings = MapSettings::default();
        for (names, change) in [
            (&self.ignore_layer, MapSettings::ignore_layer as Change),
            (&self.only_layer, MapSettings::only_layer),
            (&self.ignore_property, MapSettings::ignore_property),
            (&self.ignore_value, MapSettings::ignore_value),
            (&self.level, MapSettings::level),
        ] {
            names
                .iter()
                .for_each(|name| _ = change(&mut settings, name));
        }
        for (name, terrain) in &self.layer {
            settings.layer(name, terrain);
        }
        for (name, terrain) in &self.property {
            settings.property(name, terrain);
        }
        for (name, terrain) in &self.value {
            settings.value(name, terrain);
        }
        if self.ignore_tile_shapes {
            settings.ignore_tile_shapes();
        }
        let reader = MapReader::default().with_settings(settings);
        (self.wall_layer.iter()).fold(reader, |reader, name| reader.wall_layer(name))
    }

    /// The grid of a file that holds one map. Its warnings go to standard error.
    pub fn read(&self) -> Result<Grid> {
        let map = self.reader().read_with_markers(&self.map)?;
        for warning in &map.warnings {
            eprintln!("warning: {}", FileError::new(warning).in_file(&self.map));
        }
        Ok(map.grid)
    }

    /// Prepares the grid for the chosen class.
    pub fn view<'a>(&self, grid: &'a Grid) -> Result<(MoveClass, ClassView<'a>)> {
        let class = grid.table().class(&self.class);
        let unknown = || {
            format!(
                "unknown class `{}`: use walker, swimmer or flyer",
                self.class
            )
        };
        Ok(class
            .and_then(|class| Some((class, grid.view(class)?)))
            .ok_or_else(unknown)?)
    }
}
