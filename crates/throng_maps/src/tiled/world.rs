//! Tiled's `.world` files: maps that lie side by side.

use super::{Painted, paint_map};
use crate::{
    FileError, ListFolder, MapFile, MapWorld, OpenFile,
    editor::{
        Budget, MAX_FILES, Plot, Rules, beside, check_cells, crossings, from_json, open_all, settle,
    },
};
use regex_lite::RegexBuilder;
use serde::Deserialize;
use std::{collections::BTreeSet, path::Path};
use throng_text::{decode_text, excerpt};

const MAX_PATTERNS: usize = 64;
const MAX_PATTERN_BYTES: usize = 1 << 16;

#[derive(Deserialize)]
struct World {
    #[serde(default)]
    maps: Vec<Entry>,
    #[serde(default)]
    patterns: Vec<Pattern>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    file_name: String,
    #[serde(default)]
    x: f64,
    #[serde(default)]
    y: f64,
}

/// Finds maps in the world's folder. The two numbers in a file's name give its place.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Pattern {
    regexp: String,
    multiplier_x: Option<f64>,
    multiplier_y: Option<f64>,
    #[serde(default)]
    offset_x: f64,
    #[serde(default)]
    offset_y: f64,
}

impl Entry {
    /// The file's path without its extension.
    fn name(&self) -> &str {
        let parts = self.file_name.rsplit_once('.');
        parts.map_or(&self.file_name, |(name, _)| name)
    }
}

pub(crate) fn parse(
    rules: &mut Rules,
    path: &Path,
    bytes: &[u8],
    (open, list): (&OpenFile, &ListFolder),
) -> Result<MapWorld, FileError> {
    let entries = choose(
        entries(from_json(&decode_text(bytes)?)?, path, list)?,
        rules,
    )?;
    let paths = entries.iter().map(|entry| beside(path, &entry.file_name));
    let paths: Vec<_> = paths.collect();
    let files = open_all(&paths, "map", open)?;
    let (mut maps, mut plots) = (Vec::<MapFile>::new(), Vec::new());
    let (mut cells, mut budget) = (0, Budget::default());
    for ((entry, path), bytes) in entries.iter().zip(&paths).zip(files) {
        let paint = |rules: &mut Rules| paint_map(rules, path, &bytes, open, budget);
        let painted = settle(rules, true, paint).map_err(|error| error.in_file(path))?;
        let Painted {
            map,
            space,
            budget: spent,
        } = painted;
        let size = map.grid.size();
        (cells, budget) = (cells + size.cell_count(), spent);
        check_cells(cells, "a Tiled world")?;

        let cell = <[u32; 2]>::from(map.cell_pixels).map(|side| i64::from(side.max(1)));
        let (x, y) = space.in_world((entry.x, entry.y));
        let corner = [x + map.pixel_origin.0, y + map.pixel_origin.1];
        plots.push(Plot {
            sheet: Some((0, 0)),
            corner,
            size: [
                i64::from(size.width()) * cell[0],
                i64::from(size.height()) * cell[1],
            ],
        });
        let mut map = MapFile {
            name: entry.name().into(),
            origin: [0, 1]
                .map(|axis| corner[axis].div_euclid(cell[axis]) as i32)
                .into(),
            pixel_origin: corner.into(),
            ..map
        };
        for warning in std::mem::take(&mut map.warnings) {
            map.warn(warning);
        }
        maps.push(map);
    }
    let crossings = crossings(&maps, &plots)?;
    Ok(MapWorld { maps, crossings })
}

/// The maps that are listed, and then those that the patterns find. Each file counts once.
fn entries(world: World, path: &Path, list: &ListFolder) -> Result<Vec<Entry>, FileError> {
    let mut entries = world.maps;
    if world.patterns.len() > MAX_PATTERNS {
        let cause = format!("the world has more than {MAX_PATTERNS} patterns");
        return Err(FileError::new(cause));
    }
    if !world.patterns.is_empty() {
        let mut names = list(path.parent().unwrap_or(Path::new(""))).map_err(|error| {
            FileError::new(format!(
                "its folder cannot be searched for its patterns, so list its maps: {error}"
            ))
        })?;
        names.sort();
        for pattern in &world.patterns {
            entries.extend(pattern.find(&names)?);
        }
    }
    let mut known = BTreeSet::new();
    entries.retain(|entry| known.insert(entry.file_name.clone()));
    Ok(entries)
}

impl Pattern {
    fn find(&self, names: &[String]) -> Result<Vec<Entry>, FileError> {
        let bad = |cause: &dyn std::fmt::Display| {
            FileError::new(format!("the pattern `{}`: {cause}", excerpt(&self.regexp)))
        };
        let regex = RegexBuilder::new(&self.regexp)
            .size_limit(MAX_PATTERN_BYTES)
            .build();
        let regex = regex.map_err(|error| bad(&error))?;
        if regex.captures_len() != 3 {
            return Err(bad(&"it must capture two numbers, x and y"));
        }
        let found = names
            .iter()
            .filter_map(|name| Some((name, regex.captures(name)?)));
        let entries = found.map(|(name, numbers)| {
            let place = |index, multiplier: Option<f64>, offset: f64| {
                let number: i32 = numbers.get(index)?.as_str().parse().ok()?;
                Some(f64::from(number) * multiplier.unwrap_or(1.0) + offset)
            };
            let x = place(1, self.multiplier_x, self.offset_x);
            let place = x.zip(place(2, self.multiplier_y, self.offset_y));
            let (x, y) = place.ok_or_else(|| bad(&format!("it gives `{name}` no place")))?;
            let file_name = name.clone();
            Ok(Entry { file_name, x, y })
        });
        match entries.collect::<Result<Vec<_>, _>>()? {
            none if none.is_empty() => Err(bad(&"it matches no file beside the world")),
            entries => Ok(entries),
        }
    }
}

/// Those that the settings ask for, by their names or by the last part of that.
fn choose(mut entries: Vec<Entry>, rules: &mut Rules) -> Result<Vec<Entry>, FileError> {
    let wanted = &rules.settings.levels;
    let names = Vec::from_iter(entries.iter().map(Entry::name)).join(", ");
    entries.retain(|entry| {
        let last = entry.name().rsplit(['/', '\\']).next().unwrap_or_default();
        let called = [&entry.file_name, entry.name(), last];
        wanted.is_empty()
            || called
                .map(|name| rules.is_listed(wanted, name))
                .contains(&true)
    });
    let unknown = wanted.iter().find(|name| !rules.has_used(name));
    Err(FileError::new(match (unknown, entries.len()) {
        (Some(name), _) => format!("no map is named `{name}` (the maps are: {names})"),
        (None, 0) => "the world has no map".into(),
        (None, 1..=MAX_FILES) => return Ok(entries),
        (None, _) => format!("the world has more than {MAX_FILES} maps: name those to read"),
    }))
}
