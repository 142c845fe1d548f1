//! Whether a file that has been painted is known to be as its author meant it.

use super::Rules;
use crate::{FileError, MapFile, MapReader, MapWorld};
use std::collections::BTreeSet;
use throng_nav::{Cost, MoveClass};

const HOW_TO_MARK: &str = "set layer(NAME, \"wall\"), value(NAME, \"wall\") or \
    property(NAME, \"wall\") for what is wall, only_layer(NAME) and empty_cells(\"wall\") for \
    a layer that says where one may walk, or no_walls() if there are none";

/// What shows only once a file has been painted, and changes how it must be painted.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Hindsight {
    /// Layers that are named as walls, and are only their picture.
    pub pictures: BTreeSet<String>,
    /// The finest LDtk grid on which a tagged tile gave terrain, if it is finer than a cell.
    pub tile_grid: Option<u32>,
}

/// Paints one file, once more if hindsight asks for it, and refuses it if it is in doubt.
/// `is_part` says that it is a map of a world, which may have no wall of its own.
pub(crate) fn settle<T: AsRef<[MapFile]>>(
    rules: &mut Rules,
    is_part: bool,
    paint: impl Fn(&mut Rules) -> Result<T, FileError>,
) -> Result<T, FileError> {
    rules.hindsight = Hindsight::default();
    let paint_anew = |rules: &mut Rules| {
        rules.begin_file();
        paint(rules)
    };
    let mut painted = paint_anew(rules)?;
    if rules.settings.reads_as_0_2 {
        return Ok(painted);
    }
    rules.hindsight.pictures = rules.findings.pictures().cloned().collect();
    if rules.hindsight != Hindsight::default() {
        drop(painted);
        painted = paint_anew(rules)?;
    }
    let (maps, findings) = (painted.as_ref(), &rules.findings);
    let has_walls = maps.iter().any(has_walls) || (is_part && findings.has_wall_layer);
    let candidates = findings.candidates();
    let cause = match (findings.questions(), has_walls || rules.settings.no_walls) {
        (Some(questions), true) => format!("the settings must decide what is wall: {questions}"),
        (Some(questions), false) => format!("nothing marks walls: {questions}{candidates}"),
        (None, false) => format!("nothing marks walls: {HOW_TO_MARK}{candidates}"),
        (None, true) if is_part || rules.gives_terrain() || maps.iter().any(has_room) => {
            return Ok(painted);
        }
        (None, true) => format!(
            "every cell is closed: set ignore_layer_name(NAME) for a layer that is not all walls, \
             and value(NAME, \"wall\") for what is{candidates}"
        ),
    };
    Err(FileError::new(cause))
}

/// Runs a reader, and tells on the first map what concerns the whole file.
pub(crate) fn read_with_rules(
    reader: &MapReader,
    read: impl FnOnce(&mut Rules) -> Result<MapWorld, FileError>,
) -> Result<MapWorld, FileError> {
    let mut rules = Rules::new(reader)?;
    let mut world = read(&mut rules)?;
    let unused = rules.unused_settings();
    let unused = unused.map(|name| format!("the settings name `{name}`, and nothing is so named"));
    let mut warnings: Vec<_> = unused.collect();
    if !rules.settings.no_walls && !world.maps.iter().any(has_walls) {
        match rules.settings.reads_as_0_2 {
            true => warnings.push("nothing marks walls".into()),
            false => {
                return Err(FileError::new(format!(
                    "nothing marks walls: {HOW_TO_MARK}"
                )));
            }
        }
    }
    if let Some(first) = world.maps.first_mut() {
        first.warnings.extend(warnings);
    }
    Ok(world)
}

fn has_walls(map: &MapFile) -> bool {
    let is_closed = |kind| map.grid.table().cost(MoveClass::WALKER, kind) == Cost::CLOSED;
    let mut readings = map.readings.iter();
    readings.any(|one| one.cells > 0 && one.terrain.is_some_and(is_closed))
}

/// Whether any class can stand anywhere.
fn has_room(map: &MapFile) -> bool {
    let table = map.grid.table();
    let is_open = |kind| (table.classes()).any(|class| table.cost(class, kind) != Cost::CLOSED);
    let open: Vec<_> = table.terrains().map(is_open).collect();
    let mut cells = map.grid.terrains().iter();
    cells.any(|kind| open[usize::from(kind.index())])
}
