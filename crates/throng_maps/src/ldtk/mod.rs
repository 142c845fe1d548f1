//! Projects from the LDtk editor. Each level is a map.

mod legend;
mod paint;
mod schema;

use super::{
    FileError, MapFile, MapWorld, OpenFile,
    editor::{
        Budget, Canvas, MAX_FILES, Plot, Rules, beside, check_cells, crossings, from_json,
        open_all, settle,
    },
};
use legend::Legend;
use paint::Painter;
use schema::{Level, Project, World};
use std::path::Path;
use throng_nav::GridSize;
use throng_text::{decode_text, excerpt};

/// Between the levels of a list, in cells.
const GAP: i64 = 2;

/// A level that is to be read.
struct Chosen<'a> {
    world: &'a str,
    level: &'a Level,
    size: GridSize,
}

pub(super) fn parse(
    rules: &mut Rules,
    path: &Path,
    bytes: &[u8],
    open: &OpenFile,
) -> Result<MapWorld, FileError> {
    let text = decode_text(bytes)?;
    let mut project: Project = from_json(&text).map_err(|error| too_old(&text).unwrap_or(error))?;
    project.worlds.push(World {
        identifier: String::new(),
        world_layout: project.world_layout.take(),
        levels: std::mem::take(&mut project.levels),
    });
    settle(rules, false, |rules| {
        paint_project(&project, path, open, rules)
    })
}

fn paint_project(
    project: &Project,
    path: &Path,
    open: &OpenFile,
    rules: &mut Rules,
) -> Result<MapWorld, FileError> {
    let legend = Legend::new(&project.defs, project.default_grid_size, rules)?;
    let (chosen, plots) = choose(&project.worlds, legend.cell, rules)?;
    let cells = chosen.iter().map(|one| one.size.cell_count());
    check_cells(cells.fold(0, usize::saturating_add), "an LDtk project")?;

    let file_of = |level: &Level| {
        let named = level.external_rel_path.as_ref();
        named
            .filter(|_| level.layer_instances.is_none())
            .map(|named| beside(path, named))
    };
    let paths: Vec<_> = chosen.iter().filter_map(|one| file_of(one.level)).collect();
    let mut files = open_all(&paths, "level file", open)?.into_iter();
    let (mut maps, mut budget) = (Vec::new(), Budget::default());
    for (Chosen { world, level, size }, plot) in chosen.into_iter().zip(&plots) {
        let apart = file_of(level).and_then(|path| Some((path, files.next()?)));
        let apart = apart.map(|(path, bytes)| {
            let read = decode_text(&bytes).and_then(|text| from_json::<Level>(&text));
            read.map_err(|error| error.in_file(path))
        });
        let (apart, canvas) = (apart.transpose()?, Canvas::new(size, budget));
        let painted = paint(apart.as_ref().unwrap_or(level), canvas, &legend, rules);
        let (map, left) = painted.map_err(in_level(level))?;
        let origin = plot
            .corner
            .map(|at| at.div_euclid(legend.cell.into()) as i32);
        budget = left;
        maps.push(MapFile {
            world: excerpt(world).into(),
            depth: level.world_depth,
            origin: origin.into(),
            pixel_origin: plot.corner.into(),
            cell_pixels: (legend.cell, legend.cell),
            ..map
        });
    }
    let crossings = crossings(&maps, &plots)?;
    Ok(MapWorld { maps, crossings })
}

fn too_old(text: &str) -> Option<FileError> {
    let version = from_json::<schema::Heading>(text).ok()?.json_version;
    let minor: u32 = version
        .strip_prefix("0.")?
        .split('.')
        .next()?
        .parse()
        .ok()?;
    let cause =
        format!("LDtk {version} saved this, and 0.6 is the oldest that is read: save it again");
    (minor < 6).then(|| FileError::new(cause))
}

/// The levels that the settings ask for, and where each lies.
fn choose<'a>(
    worlds: &'a [World],
    cell: u32,
    rules: &mut Rules,
) -> Result<(Vec<Chosen<'a>>, Vec<Plot>), FileError> {
    let wanted = &rules.settings.levels;
    let (mut chosen, mut plots, mut names) = (Vec::new(), Vec::new(), Vec::new());
    for (index, world) in worlds.iter().enumerate() {
        let list_axis = match world.world_layout.as_deref() {
            Some("LinearVertical") => Some(1),
            Some("LinearHorizontal") | None => Some(0),
            Some(_) => None,
        };
        let mut next = [0; 2];
        for level in &world.levels {
            let (name, world) = (level.identifier.as_str(), world.identifier.as_str());
            let size = [level.px_wid, level.px_hei].map(i64::from);
            let mut corner = [level.world_x, level.world_y].map(i64::from);
            if let Some(axis) = list_axis {
                corner = next;
                next[axis] += size[axis] + GAP * i64::from(cell);
            }
            names.push(name);
            let called = [name, world, &format!("{}/{name}", excerpt(world))];
            let is_listed = called.map(|called| rules.is_listed(wanted, called));
            if wanted.is_empty() || is_listed.contains(&true) {
                let sheet = list_axis.is_none().then_some((index, level.world_depth));
                plots.push(Plot {
                    sheet,
                    corner,
                    size,
                });
                let [width, height] = size.map(|side| (side as u64).div_ceil(cell.into()));
                let size = GridSize::new(width, height, 1).map_err(FileError::new);
                let size = size.map_err(in_level(level))?;
                chosen.push(Chosen { world, level, size });
            }
        }
    }
    let cause = match (
        wanted.iter().find(|name| !rules.has_used(name)),
        chosen.len(),
    ) {
        (Some(name), _) => {
            let names = names.join(", ");
            format!("no level or world is named `{name}` (the levels are: {names})")
        }
        (None, 0) => "the project has no level".into(),
        (None, 1..=MAX_FILES) => return Ok((chosen, plots)),
        (None, _) => format!("the project has more than {MAX_FILES} levels: name those to read"),
    };
    Err(FileError::new(cause))
}

fn paint(
    level: &Level,
    mut canvas: Canvas,
    legend: &Legend,
    rules: &mut Rules,
) -> Result<(MapFile, Budget), FileError> {
    let layers = level.layer_instances.as_ref();
    let layers = layers.ok_or_else(|| FileError::new("it has no layers, and names no file"))?;
    for layer in layers.iter().rev() {
        let unknown = || FileError::new("it has a layer that the project does not define");
        let painter = Painter {
            rules,
            canvas: &mut canvas,
            legend,
            own: legend
                .layers
                .get(&layer.layer_def_uid)
                .ok_or_else(unknown)?,
            layer,
        };
        painter.paint()?;
    }
    canvas.finish(&level.identifier, rules)
}

fn in_level(level: &Level) -> impl Fn(FileError) -> FileError {
    |mut error| {
        error.cause = format!("level `{}`: {}", level.identifier, error.cause);
        error
    }
}
