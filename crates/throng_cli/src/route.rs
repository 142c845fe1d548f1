//! `throng route`.

use crate::{
    Report, Result, map,
    picture::route_picture,
    walk::{self, Point},
};
use bevy_throng::nav::{
    Cell, ClassView, Cost, Grid, Route, RouteError, RouteQuery, RouteStep, Searcher,
    formats::{FileError, read_scenario},
};
use serde_json::json;
use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    map: map::Arguments,
    /// The start.
    #[arg(
        long,
        value_name = "X,Y[,LEVEL]",
        requires = "to",
        required_unless_present_any = ["scen", "from_point"],
        allow_hyphen_values = true
    )]
    from: Option<Cell>,
    /// The goal.
    #[arg(
        long,
        value_name = "X,Y[,LEVEL]",
        requires = "from",
        allow_hyphen_values = true
    )]
    to: Option<Cell>,
    /// The start on a mesh, in its own coordinates.
    #[arg(long, value_name = "X,Y,Z", requires = "to_point", conflicts_with_all = ["from", "to"], allow_hyphen_values = true)]
    from_point: Option<Point>,
    /// The goal on a mesh.
    #[arg(
        long,
        value_name = "X,Y,Z",
        requires = "from_point",
        allow_hyphen_values = true
    )]
    to_point: Option<Point>,
    /// Time every query of this scenario file, on one thread.
    #[arg(long, value_name = "FILE", conflicts_with_all = ["from", "to", "from_point", "png"])]
    scen: Option<PathBuf>,
    /// Draw the route on the map.
    #[arg(long, value_name = "FILE.png")]
    png: Option<PathBuf>,
}

pub fn run(arguments: Arguments) -> Result<Report> {
    let grid = arguments.map.read()?;
    let mut cells = arguments.from.zip(arguments.to);
    if let Some((from, to)) = arguments.from_point.zip(arguments.to_point) {
        let view = arguments.map.view(&grid)?.1;
        let cell = |point: Point| {
            point
                .cell(view)
                .map_err(|error| error.in_file(&arguments.map.map))
        };
        cells = Some((cell(from)?, cell(to)?));
    }
    match (cells, &arguments.scen) {
        (Some((from, to)), _) => one(&arguments, &grid, from, to),
        (None, Some(path)) => scenario(&arguments.map, &grid, path),
        (None, None) => Err("give --from and --to, or --scen".into()),
    }
}

fn off_map(grid: &Grid, cells: [Cell; 2]) -> Option<FileError> {
    let size = grid.size();
    let cell = cells.into_iter().find(|&cell| !size.contains(cell))?;
    let (width, height, levels) = (size.width(), size.height(), size.levels());
    Some(FileError::new(format!(
        "cell {cell} is off the map, which is {width} × {height} with {levels} level(s)"
    )))
}

fn one(arguments: &Arguments, grid: &Grid, from: Cell, to: Cell) -> Result<Report> {
    if let Some(error) = off_map(grid, [from, to]) {
        return Err(error.in_file(&arguments.map.map).into());
    }
    let (class, view) = arguments.map.view(grid)?;
    let query = RouteQuery::new(from, to).class(class);
    let mut route = Route::default();
    let found = Searcher::default().find(grid, &query, &mut route);
    if grid.heights().is_some() {
        route.straighten(grid, class, from.into(), 0);
    }
    let steps = route.spots(from).map(|spot| spot.cell);
    let cells: Vec<_> = found.iter().map(|()| from).chain(steps).collect();
    if let Some(path) = &arguments.png {
        let saved = route_picture(grid, &cells).save(path);
        saved.map_err(|error| {
            FileError::new(format!("cannot write the picture: {error}")).in_file(path)
        })?;
    }
    let axes = if grid.size().levels() > 1 { 3 } else { 2 };
    let listed: Vec<_> = cells
        .iter()
        .map(|cell| [cell.x, cell.y, cell.level][..axes].to_vec())
        .collect();
    let length = found.map(|()| length(grid, from, &route));
    let mut text = match length {
        Ok(length) => {
            let cells: Vec<_> = cells.iter().map(Cell::to_string).collect();
            format!(
                "length {length:.4} in {} steps\n{}",
                cells.len() - 1,
                cells.join(" ")
            )
        }
        Err(reason) => format!("no route: {reason}"),
    };
    let reason = found.err().as_ref().map(RouteError::to_string);
    let mut json = json!({ "length": length.ok(), "cells": listed, "reason": reason });
    let ends = [(from, arguments.from_point), (to, arguments.to_point)];
    if let Some(points) = found.ok().and_then(|()| walk::points(view, &route, ends)) {
        let walked = walk::length(&points);
        text += &format!("\nwalked {walked:.3} in the mesh's units");
        (json["walked"], json["points"]) = (json!(walked), json!(points));
    }
    Ok(Report { json, text })
}

/// Each step's length times the cost of the cell that it enters, plain ground being 1.
fn cost(view: ClassView, from: Cell, route: &Route) -> f64 {
    let steps = lengths(view.grid(), from, route);
    let tenths = steps.fold(0.0, |sum, (length, to)| {
        sum + length * f64::from(view.cost(to).0)
    });
    tenths / f64::from(Cost::NORMAL.0)
}

/// In cells.
fn length(grid: &Grid, from: Cell, route: &Route) -> f64 {
    match grid.heights() {
        Some(_) => lengths(grid, from, route).fold(0.0, |sum, (length, _)| sum + length),
        None => route.length(from),
    }
}

/// The length of each step, and the cell that it enters.
fn lengths(grid: &Grid, mut at: Cell, route: &Route) -> impl Iterator<Item = (f64, Cell)> {
    route.steps().zip(route.spots(at)).map(move |(step, to)| {
        let from = std::mem::replace(&mut at, to.cell);
        match step {
            RouteStep::Link(to) => (grid.link_length(from, to).into(), to),
            _ => (step.length(from), to.cell),
        }
    })
}

fn scenario(map: &map::Arguments, grid: &Grid, path: &Path) -> Result<Report> {
    let rows = read_scenario(path)?;
    let size = (grid.size().width(), grid.size().height());
    let off = rows.iter().find_map(|row| {
        let ((width, height), (columns, rows)) = (row.map_size, size);
        let other_map = (row.map_size != size).then(|| {
            FileError::new(format!(
                "this row is for a map of {width} × {height}, and the map is {columns} × {rows}"
            ))
        });
        Some(
            off_map(grid, [row.from, row.to])
                .or(other_map)?
                .at_line(row.line),
        )
    });
    if let Some(error) = off {
        return Err(error.in_file(path).into());
    }
    let start = Instant::now();
    let (class, view) = map.view(grid)?;
    let (mut searcher, mut route) = (Searcher::default(), Route::default());
    let prepare_ms = start.elapsed().as_secs_f64() * 1e3;

    let (mut spent, progress) = (Duration::ZERO, crate::progress(rows.len() as u64));
    let find = |row: &bevy_throng::nav::formats::ScenarioRow| {
        let start = Instant::now();
        let found = searcher.find(
            grid,
            &RouteQuery::new(row.from, row.to).class(class),
            &mut route,
        );
        spent += start.elapsed();
        let measures = |()| (length(grid, row.from, &route), cost(view, row.from, &route));
        found.ok().map(measures).unzip()
    };
    let (lengths, costs): (Vec<_>, Vec<_>) = progress.wrap_iter(rows.iter()).map(find).collect();
    let (queries, mean_us) = (
        rows.len(),
        spent.as_secs_f64() * 1e6 / rows.len().max(1) as f64,
    );
    let agreeing = rows.iter().zip(&lengths).filter(|(row, length)| {
        length.is_some_and(|length| {
            (length - row.length).abs() <= f64::max(0.0051, 5e-6 * row.length)
        })
    });
    let agreeing = agreeing.count();
    Ok(Report {
        json: json!({ "queries": queries, "prepare_ms": prepare_ms, "mean_us": mean_us, "lengths": lengths, "costs": costs }),
        text: format!(
            "queries     {queries}\nas in file  {agreeing}\nprepare     {prepare_ms:.2} ms\nmean query  {mean_us:.2} µs"
        ),
    })
}
