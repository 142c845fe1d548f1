//! The map arguments that `throng map` and `throng route` share.

use crate::Result;
use bevy_throng::nav::{
    ClassView, Grid, MoveClass,
    formats::{FileError, MapReader},
};
use std::path::PathBuf;
use throng_scenes::MapFlags;

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// A Moving AI (.map), ASCII (.txt), PNG, Tiled (.tmx, .tmj, .world) or LDtk (.ldtk) map, or a mesh (.obj, .gltf, .glb).
    pub map: PathBuf,
    /// The movement class: walker, swimmer or flyer.
    #[arg(long, default_value = "walker")]
    class: String,
    #[command(flatten)]
    flags: MapFlags,
}

impl Arguments {
    pub fn reader(&self) -> MapReader {
        MapReader::default().with_settings(self.flags.settings())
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

/// What to add to an error that names settings, which it does as the library has them.
pub fn flags_hint(error: &str) -> &'static str {
    let calls = [
        "set layer(",
        "set value(",
        "set property(",
        "set ignore_",
        "set level(",
    ];
    match calls.iter().any(|call| error.contains(call)) {
        true => {
            " (each setting is a flag: layer(\"A\", \"wall\") is --layer A=wall, and no_walls() is --no-walls)"
        }
        false => "",
    }
}
