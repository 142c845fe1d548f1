//! Maps whose answers were worked out apart from the reader.
#![cfg(all(feature = "ldtk", feature = "png", feature = "tiled"))]

use crate::outside_data::data;
use serde_json::{Value, json};
use throng_maps::*;
use throng_nav::*;

fn check(name: &str, map: &MapFile, expected: &Value) {
    let view = map.grid.view(MoveClass::WALKER).unwrap();
    let pair = |cell: &Cell| json!([cell.x, cell.y]);
    let cells = |is_open| {
        let cells = map
            .grid
            .size()
            .cells()
            .filter(|&cell| view.is_open(cell) == is_open);
        Value::from_iter(cells.map(|cell| pair(&cell)))
    };
    let markers = map.markers.iter();
    let markers = markers.map(|one| (&one.name, Value::from_iter(one.cells.iter().map(pair))));
    let patrols = map.markers.iter().filter_map(|one| {
        let Property::List(points) = one.properties.get("patrol")? else {
            return None;
        };
        let points = points.iter().map(|point| match point {
            Property::Cell(cell) => pair(cell),
            _ => Value::Null,
        });
        Some((&one.name, Value::from_iter(points)))
    });
    let found = json!({
        "width": map.grid.size().width(), "height": map.grid.size().height(),
        "open_cells": view.open_cells(), "regions": view.region_count(), "origin": map.origin,
        "open": cells(true), "closed": cells(false),
        "markers": Value::from_iter(markers), "patrol": Value::from_iter(patrols),
    });
    for (key, value) in expected.as_object().unwrap() {
        if !["why", "source", "licence", "refused"].contains(&key.as_str()) {
            assert_eq!(&found[key], value, "{key} of {name}");
        }
    }
}

#[test]
#[ignore = "needs THRONG_DATA"]
fn outside_data_has_the_expected_cells_and_markers() {
    for folder in ["map_cases", "map_doubts", "game_maps"].map(data) {
        let cases = std::fs::read(folder.join("expected.json")).unwrap();
        let cases: serde_json::Map<_, _> = serde_json::from_slice(&cases).unwrap();
        for (name, case) in cases.iter().filter(|(name, _)| !name.ends_with(".scen")) {
            let world = match MapReader::default().read_world(folder.join(name)) {
                Ok(world) => world,
                Err(error) => {
                    let word = case["refused"].as_str();
                    assert!(
                        word.is_some_and(|word| error.cause.contains(word)),
                        "{error}"
                    );
                    continue;
                }
            };
            assert!(
                case["refused"].is_null() || case["also_right"].is_object(),
                "{name}"
            );
            let levels = case["per_level"].as_object();
            assert_eq!(world.maps.len(), levels.map_or(1, |levels| levels.len()));
            for map in &world.maps {
                let whole = case.get("also_right").unwrap_or(case);
                check(name, map, levels.map_or(whole, |levels| &levels[&map.name]));
            }
        }
    }
}
