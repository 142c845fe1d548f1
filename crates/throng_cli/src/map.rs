//! `throng map`, and the map arguments that `throng route` shares.

use crate::{Report, Result};
use bevy_throng::nav::{ClassView, Grid, MoveClass, formats::MapReader};
use serde_json::json;
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// A Moving AI (.map), ASCII (.txt), PNG or Tiled (.tmx) map.
    pub map: PathBuf,
    /// The movement class: walker, swimmer or flyer.
    #[arg(long, default_value = "walker")]
    class: String,
    /// Take every tile of this Tiled layer as a wall.
    #[arg(long, value_name = "NAME")]
    wall_layer: Vec<String>,
}

impl Arguments {
    pub fn read(&self) -> Result<Grid> {
        let layers = self.wall_layer.iter();
        let reader = layers.fold(MapReader::default(), |reader, name| reader.wall_layer(name));
        Ok(reader.read(&self.map)?)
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

pub fn run(arguments: Arguments) -> Result<Report> {
    let grid = arguments.read()?;
    let (size, (_, view)) = (grid.size(), arguments.view(&grid)?);
    let (width, height, levels) = (size.width(), size.height(), size.levels());
    let (open_cells, regions) = (view.open_cells(), view.region_count());
    Ok(Report {
        json: json!({
            "width": width, "height": height, "levels": levels,
            "open_cells": open_cells, "regions": regions,
        }),
        text: format!(
            "size        {width} × {height}\nlevels      {levels}\nopen cells  {open_cells}\nregions     {regions}"
        ),
    })
}
