//! The flags that say how a map is read.

use bevy_throng::nav::formats::MapSettings;

/// [`MapSettings`] from the command line.
#[derive(clap::Args, Clone, Debug)]
#[command(about = None, long_about = None)]
#[group(skip)]
pub struct MapFlags {
    /// Take all that is on this layer as a wall
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    wall_layer: Vec<String>,
    /// Take all that is on this layer as this terrain
    #[arg(long, value_name = "NAME=TERRAIN", value_parser = pair, help_heading = HEADING)]
    layer: Vec<(String, String)>,
    /// Take no terrain from this layer or group
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    ignore_layer: Vec<String>,
    /// Let the name of this layer or group mean nothing
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    ignore_layer_name: Vec<String>,
    /// Take terrain only from the layers and groups that are named
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    only_layer: Vec<String>,
    /// Take what has this property set to true, or to this value, as this terrain
    #[arg(long, value_name = "NAME[=VALUE]=TERRAIN", value_parser = pair, help_heading = HEADING)]
    property: Vec<(String, String)>,
    /// Leave this property, such as `cost`, to the game
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    ignore_property: Vec<String>,
    /// Take this IntGrid value, enum tag, entity, class or tile id as this terrain
    #[arg(long, value_name = "NAME=TERRAIN", value_parser = pair, help_heading = HEADING)]
    value: Vec<(String, String)>,
    /// Take no terrain from this IntGrid value, enum tag, entity or class
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    ignore_value: Vec<String>,
    /// Let the shapes from Tiled's collision editor close nothing
    #[arg(long, help_heading = HEADING)]
    ignore_tile_shapes: bool,
    /// Take no terrain from Tiled's tilesets, which may then be missing
    #[arg(long, help_heading = HEADING)]
    ignore_tilesets: bool,
    /// Take the cells on which nothing lies as this terrain
    #[arg(long, value_name = "TERRAIN", help_heading = HEADING)]
    empty_cells: Option<String>,
    /// Accept a map that has no closed cell
    #[arg(long, help_heading = HEADING)]
    no_walls: bool,
    /// Accept upper levels that no stairs lead to
    #[arg(long, help_heading = HEADING)]
    unlinked_levels: bool,
    /// Read only the LDtk levels and worlds, or the maps of a Tiled world, that are named
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    level: Vec<String>,
    /// The side of a cell, in the mesh's units [default: 0.6]
    #[arg(long, value_name = "LENGTH", help_heading = BAKING)]
    cell_size: Option<f64>,
    /// How much air an agent needs over a floor [default: 2]
    #[arg(long, value_name = "LENGTH", help_heading = BAKING)]
    agent_height: Option<f64>,
    /// The highest step that an agent climbs [default: 0.9]
    #[arg(long, value_name = "LENGTH", help_heading = BAKING)]
    step: Option<f64>,
    /// The steepest slope that an agent walks [default: 45]
    #[arg(long, value_name = "DEGREES", help_heading = BAKING)]
    slope: Option<f64>,
    /// The highest ledge that an agent drops from [default: none]
    #[arg(long, value_name = "LENGTH", help_heading = BAKING)]
    drop: Option<f64>,
    /// Take a PNG as a height map in which white is this high
    #[arg(long, value_name = "LENGTH", help_heading = BAKING)]
    height_map: Option<f64>,
}

const HEADING: &str = "Reading the map";
const BAKING: &str = "Baking a mesh";

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (name, terrain) = text.rsplit_once('=').ok_or("it must be NAME=TERRAIN")?;
    Ok((name.into(), terrain.trim().into()))
}

impl MapFlags {
    /// Their ids in clap, whose groups do not nest.
    pub(crate) fn ids() -> Vec<clap::Id> {
        let command = <Self as clap::Args>::augment_args(clap::Command::default());
        command
            .get_arguments()
            .map(|flag| flag.get_id().clone())
            .collect()
    }

    /// What they say.
    pub fn settings(&self) -> MapSettings {
        type Name = for<'a> fn(&'a mut MapSettings, &str) -> &'a mut MapSettings;
        type Pair = for<'a> fn(&'a mut MapSettings, &str, &str) -> &'a mut MapSettings;
        type Switch = fn(&mut MapSettings) -> &mut MapSettings;
        type Number = fn(&mut MapSettings, f64) -> &mut MapSettings;
        let mut settings = MapSettings::default();
        let numbers: [(_, Number); 6] = [
            (self.cell_size, MapSettings::cell_size),
            (self.agent_height, MapSettings::agent_height),
            (self.step, MapSettings::step),
            (self.slope, MapSettings::slope),
            (self.drop, MapSettings::drop),
            (self.height_map, MapSettings::height_map),
        ];
        for (number, set) in numbers {
            number.inspect(|&number| _ = set(&mut settings, number));
        }
        let names: [(&[String], Name); 8] = [
            (&self.wall_layer, |all, name| all.layer(name, "wall")),
            (&self.ignore_layer, MapSettings::ignore_layer),
            (&self.ignore_layer_name, MapSettings::ignore_layer_name),
            (&self.only_layer, MapSettings::only_layer),
            (&self.ignore_property, MapSettings::ignore_property),
            (&self.ignore_value, MapSettings::ignore_value),
            (self.empty_cells.as_slice(), MapSettings::empty_cells),
            (&self.level, MapSettings::level),
        ];
        for (names, set) in names {
            names.iter().for_each(|name| _ = set(&mut settings, name));
        }
        for (pairs, set) in [
            (&self.layer, MapSettings::layer as Pair),
            (&self.property, MapSettings::property),
            (&self.value, MapSettings::value),
        ] {
            for (name, terrain) in pairs {
                set(&mut settings, name, terrain);
            }
        }
        for (is_on, set) in [
            (
                self.ignore_tile_shapes,
                MapSettings::ignore_tile_shapes as Switch,
            ),
            (self.ignore_tilesets, MapSettings::ignore_tilesets),
            (self.no_walls, MapSettings::no_walls),
            (self.unlinked_levels, MapSettings::unlinked_levels),
        ] {
            if is_on {
                set(&mut settings);
            }
        }
        settings
    }
}
