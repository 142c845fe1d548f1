//! `throng map`.

use crate::{Report, Result, map, picture};
use bevy_throng::nav::{
    Cell, ClassView, Cost, GridSpace, MoveClass, Spot,
    formats::{FileError, MapFile, MapWorld, Property, Reading},
};
use serde_json::{Value, json};
use std::{collections::HashMap, fmt::Write, path::PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    map: map::Arguments,
    /// Draw the map, with a colour for each reason that closed cells.
    #[arg(long, value_name = "FILE.png")]
    png: Option<PathBuf>,
}

/// What one layer gave for one reason, over all levels.
struct Row<'a> {
    reading: &'a Reading,
    terrain: Option<&'a str>,
    cells: usize,
    /// In the picture, if it closes cells.
    colour: Option<[u8; 3]>,
}

pub fn run(arguments: Arguments) -> Result<Report> {
    let world = arguments.map.reader().read_world(&arguments.map.map)?;
    let views = world.maps.iter().map(|map| arguments.map.view(&map.grid));
    let (classes, views): (Vec<_>, Vec<_>) = views.collect::<Result<_>>()?;
    let (rows, rows_of_maps) = rows(&world, classes[0]);
    if let Some(path) = &arguments.png {
        let colour = |map: usize, reading: usize| rows[rows_of_maps[map][reading]].colour;
        let saved =
            picture::world_picture(&world, colour).and_then(|picture| Ok(picture.save(path)?));
        saved.map_err(|error| {
            FileError::new(format!("cannot write the picture: {error}")).in_file(path)
        })?;
    }

    let ((width, height), first) = (picture::extent(&world), &world.maps[0]);
    let levels = first.grid.size().levels();
    let open_cells: usize = views.iter().map(|view| view.open_cells()).sum();
    let regions = joined_regions(&world, &views);
    let markers: Vec<_> = world.maps.iter().flat_map(markers).collect();
    let origins = || world.maps.iter().map(|map| map.origin);
    let origin = [
        origins().map(|at| at.0).min(),
        origins().map(|at| at.1).min(),
    ]
    .map(Option::unwrap_or_default);

    let mut text = format!(
        "size        {width} × {height}\nlevels      {levels}\nopen cells  {open_cells}\nregions     {regions}\n"
    );
    let space = first.grid.heights().map(|heights| heights.space());
    if let Some(&GridSpace {
        origin: [x, y, z],
        cell_size,
        ..
    }) = space
    {
        writeln!(
            text,
            "cell size   {cell_size}\ncorner      {x:.3},{y:.3},{z:.3}"
        )?;
    }
    if !rows.is_empty() {
        writeln!(
            text,
            "origin      {},{}\nmarkers     {}",
            origin[0],
            origin[1],
            markers.len()
        )?;
    }
    let named = world
        .maps
        .iter()
        .zip(&views)
        .filter(|(map, _)| !map.name.is_empty());
    let mut zones = Vec::new();
    for (map, view) in named {
        let (width, height) = (map.grid.size().width(), map.grid.size().height());
        let (open_cells, regions, (x, y)) = (view.open_cells(), view.region_count(), map.origin);
        let name = harmless(&map.name);
        writeln!(
            text,
            "zone        {name}: {width} × {height} at {x},{y}, {open_cells} open cells, {regions} region(s)"
        )?;
        zones.push(json!({
            "name": map.name, "world": map.world, "depth": map.depth, "origin": [x, y],
            "width": width, "height": height, "open_cells": open_cells, "regions": regions,
        }));
    }
    if zones.len() > 1 {
        writeln!(text, "crossings   {}", world.crossings.len())?;
    }
    text += &table(&rows, arguments.png.is_some());
    for warning in world.warnings() {
        write!(text, "\nwarning: {}", harmless(warning))?;
    }
    let layers = rows.iter().map(|row| {
        json!({
            "layer": row.reading.layer, "reason": row.reading.reason, "terrain": row.terrain,
            "cells": row.cells, "closed": row.colour.is_some(), "color": row.colour.map(hex),
        })
    });
    let mut json = json!({
        "width": width, "height": height, "levels": levels,
        "open_cells": open_cells, "regions": regions, "origin": origin, "markers": markers,
        "zones": zones, "crossings": world.crossings.len(), "layers": Value::from_iter(layers),
        "warnings": Value::from_iter(world.warnings()),
    });
    if let Some(space) = space {
        (json["cell_size"], json["corner"]) = (json!(space.cell_size), json!(space.origin));
    }
    Ok(Report { json, text })
}

/// The rows, and for each map the row of each of its readings.
fn rows(world: &MapWorld, class: MoveClass) -> (Vec<Row<'_>>, Vec<Vec<usize>>) {
    let (mut rows, mut known, mut rows_of_maps) = (Vec::new(), HashMap::new(), Vec::new());
    let mut colours = picture::CLOSED.into_iter().cycle();
    for map in &world.maps {
        let table = map.grid.table();
        let own = map.readings.iter().map(|reading| {
            let index = *known
                .entry((&reading.layer, &reading.reason))
                .or_insert(rows.len());
            if index == rows.len() {
                let closed = reading
                    .terrain
                    .filter(|&kind| table.cost(class, kind) == Cost::CLOSED);
                rows.push(Row {
                    reading,
                    terrain: reading.terrain.and_then(|kind| table.terrain_name(kind)),
                    cells: 0,
                    colour: closed.and_then(|_| colours.next()),
                });
            }
            rows[index].cells += reading.cells;
            index
        });
        rows_of_maps.push(own.collect());
    }
    (rows, rows_of_maps)
}

fn table(rows: &[Row], shows_colours: bool) -> String {
    let names: Vec<_> = rows
        .iter()
        .map(|row| harmless(&row.reading.layer))
        .collect();
    let Some(width) = names.iter().map(|name| name.chars().count().max(5)).max() else {
        return String::new();
    };
    let mut text = format!(
        "\n{:width$}  {:>8}  {:16}  why\n",
        "layer", "cells", "taken as"
    );
    for (row, name) in rows.iter().zip(names) {
        let (cells, taken) = match (row.terrain, row.colour) {
            (Some(kind), Some(_)) => (row.cells.to_string(), format!("closed, {kind}")),
            (Some(kind), None) => (row.cells.to_string(), format!("open, {kind}")),
            (None, _) => Default::default(),
        };
        let colour = row.colour.filter(|_| shows_colours);
        let colour = colour.map_or(String::new(), |colour| format!(" ({})", hex(colour)));
        let why = harmless(&row.reading.reason);
        text += &format!("{name:width$}  {cells:>8}  {taken:16}  {why}{colour}\n");
    }
    text
}

/// The regions of all maps, with those that a crossing joins counted as one.
fn joined_regions(world: &MapWorld, views: &[ClassView]) -> usize {
    let region = |spot: Spot| Some((spot.map, views[usize::from(spot.map.0)].region(spot.cell)?));
    let mut merged_into = HashMap::new();
    for (a, b) in (world.crossings.iter()).filter_map(|&(a, b)| region(a).zip(region(b))) {
        let [a, b] = [a, b].map(|start| {
            let chain = std::iter::successors(Some(start), |part| merged_into.get(part).copied());
            chain.last().unwrap_or(start)
        });
        if a != b {
            merged_into.insert(a, b);
        }
    }
    views.iter().map(|view| view.region_count()).sum::<usize>() - merged_into.len()
}

fn markers(map: &MapFile) -> impl Iterator<Item = Value> {
    let axes = if map.grid.size().levels() > 1 { 3 } else { 2 };
    map.markers.iter().map(move |marker| {
        json!({
            "name": marker.name, "class": marker.class, "zone": map.name,
            "cells": Value::from_iter(marker.cells.iter().map(|&at| cell(at, axes))),
            "properties": property(&Property::Class(marker.properties.clone())),
        })
    })
}

fn cell(cell: Cell, axes: usize) -> Value {
    [cell.x, cell.y, cell.level][..axes].into()
}

fn property(value: &Property) -> Value {
    match value {
        Property::Bool(flag) => json!(flag),
        Property::Int(number) => json!(number),
        Property::Float(number) => json!(number),
        Property::Text(text) => json!(text),
        Property::Cell(at) => cell(*at, 2),
        Property::List(items) => items.iter().map(property).collect(),
        Property::Class(all) => (all.iter().map(|(name, value)| (name, property(value)))).collect(),
        _ => Value::Null,
    }
}

fn hex([red, green, blue]: [u8; 3]) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// Text from a file, as one short line with no control codes.
fn harmless(text: &str) -> String {
    FileError::new(text).to_string()
}
