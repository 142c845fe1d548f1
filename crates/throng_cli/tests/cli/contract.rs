//! The `throng` binary against its contract.

use crate::common::{folder, throng};
use bevy_throng::nav::{
    Area, Cell, MoveClass,
    formats::{MapReader, read_scenario},
};
use serde_json::{Value, json};
use std::{collections::HashMap, path::Path};

const MAP: &str = "type octile\nheight 3\nwidth 5\nmap\n..@..\n..@.@\n...@.\n";

#[test]
fn map_and_route_report_as_the_contract_says() {
    let folder = folder(&[("a.map", MAP)]);
    let run = |arguments| throng(folder.path(), arguments).unwrap();
    assert_eq!(
        run("map a.map"),
        json!({
            "width": 5, "height": 3, "levels": 1, "open_cells": 11, "regions": 3, "origin": [0, 0],
            "markers": [], "zones": [], "crossings": 0, "layers": [], "warnings": [],
        })
    );
    let route = run("route a.map --from 1,1 --to 2,2 --png a.png");
    assert_eq!(
        (&route["length"], &route["cells"]),
        (&json!(2.0), &json!([[1, 1], [1, 2], [2, 2]]))
    );
    assert!(
        std::fs::read(folder.path().join("a.png"))
            .unwrap()
            .starts_with(b"\x89PNG")
    );
    let none = run("route a.map --from 0,0 --to 4,0");
    assert_eq!(
        (&none["length"], &none["cells"]),
        (&Value::Null, &json!([]))
    );
}

#[test]
fn a_scenario_reports_lengths_and_costs() {
    let row = |goal| format!("0\ta.txt\t6\t1\t0\t0\t{goal}\t0\t1\n");
    let rows = format!("version 1\n{}{}", row(3), row(5));
    let folder = folder(&[("a.txt", ",=,.#.\n"), ("a.scen", &rows)]);
    let report = throng(folder.path(), "route a.txt --scen a.scen").unwrap();
    assert_eq!(report["lengths"], json!([3.0, null]));
    assert_eq!(report["costs"], json!([4.7, null]));
}

#[test]
fn bad_input_gives_one_line_that_names_the_cause() {
    let (ragged, deep) = (MAP.replace("..@.@", "..@"), "(".repeat(100_000));
    let files = [
        ("a.map", MAP),
        ("ragged.map", &ragged),
        ("walls.txt", "##"),
        ("deep.ron", &deep),
        ("s.ron", "(rules: Wander,\nagnets: 5)"),
    ];
    let folder = folder(&files);
    for (arguments, expected) in [
        ("map none.map", "none.map: cannot read the file"),
        ("map ragged.map", "ragged.map:6: this row has 3 cells"),
        (
            "route a.map --from 0,0 --to 9,9",
            "a.map: cell 9,9 is off the map",
        ),
        ("route a.map --from -1,0 --to 0,0", "`-1,0` is not a cell"),
        (
            "route a.map --scen a.map",
            "a.map:1: a scenario begins with",
        ),
        ("run wonder", "`wonder` is no scene"),
        ("run s.ron", "s.ron:2: Unexpected field named `agnets`"),
        ("run deep.ron", "deep.ron:1: Expected identifier"),
        (
            "run wander --map walls.txt",
            "walls.txt: the map has no open cell",
        ),
        (
            "run wander --agents 99999999999",
            "99999999999 agents are too many",
        ),
        ("run wander --set range=0", "must be all, or a number"),
        ("run village --set solid=maybe", "must be on or off"),
        ("run wander --threads 0", "--threads"),
        ("run wander --ticks-per-frame 0", "from 0.001 to 1000"),
        ("run dungeon --set think=fast", "must be near or zone"),
        (
            "run wander --trace no/folder.csv",
            "no/folder.csv: cannot write",
        ),
    ] {
        let error = throng(folder.path(), arguments).unwrap_err();
        assert!(error.contains(expected), "{arguments}: {error}");
    }
}

#[test]
fn the_hash_follows_the_seed_and_not_the_threads_or_the_frames() {
    let folder = folder(&[]);
    let solid = [
        "wander --set solid=on --set range=40",
        "village --set solid=on",
        "dungeon --set solid=on",
    ];
    for scene in ["wander", "village", "dungeon", "colony", "siege"]
        .into_iter()
        .chain(solid)
    {
        let hash = |flags: &str| {
            let report = throng(
                folder.path(),
                &format!("run {scene} --agents 9000 --warmup 20 --ticks 81 {flags}"),
            )
            .unwrap();
            assert_eq!(report["tick"], 101);
            report["state_hash"].clone()
        };
        let first = hash("--threads 1");
        for flags in [
            "--threads 2 --ticks-per-frame 0.25",
            "--threads 8 --ticks-per-frame 3",
            "--threads 2 --check",
        ] {
            assert_eq!(hash(flags), first, "{scene} {flags}");
        }
        assert_ne!(hash("--seed 1"), first);
    }
}

#[test]
fn map_reports_and_draws_what_closed_each_cell_and_takes_the_games_word() {
    let folder = folder(&[(
        "a.ldtk",
        include_str!("../../../../tests/samples/rooms.ldtk"),
    )]);
    let run =
        |flags: &str| throng(folder.path(), format!("map a.ldtk {flags}").trim_end()).unwrap();
    let report = run("--png a.png");
    let totals = ["width", "height", "open_cells", "regions", "crossings"].map(|key| &report[key]);
    assert_eq!(json!(totals), json!([7, 3, 11, 1, 2]));
    assert_eq!(report["zones"][1]["origin"], json!([4, 1]));
    assert_eq!(
        report["markers"][0]["properties"],
        json!({"round": [[3, 1]]})
    );
    assert_eq!(
        report["layers"][1],
        json!({
            "layer": "Land", "reason": "the value 1 `walls`", "terrain": "wall", "cells": 6,
            "closed": true, "color": "#282828",
        })
    );
    let picture = image::open(folder.path().join("a.png"))
        .unwrap()
        .into_rgb8();
    let colours = [(0, 0), (0, 1), (0, 2)].map(|(x, y)| picture[(x * 24, y * 24)].0);
    assert_eq!(colours, [[40; 3], [255; 3], [170, 30, 30]]);

    assert_eq!(run("--level cellar")["open_cells"], 5);
    assert_eq!(
        run("--value walls=mud --ignore-value water --no-walls")["open_cells"],
        18
    );
    let refusal = throng(folder.path(), "map a.ldtk --ignore-layer land").unwrap_err();
    assert!(refusal.contains("nothing marks walls") && refusal.contains("--no-walls"));
}

#[test]
fn a_scenario_for_a_map_of_another_size_is_refused() {
    let folder = folder(&[
        ("a.map", MAP),
        ("a.scen", "version 1\n0 b.map 48 48 0 0 1 0 1"),
    ]);
    let error = throng(folder.path(), "route a.map --scen a.scen").unwrap_err();
    assert!(
        error.contains("a.scen:2: this row is for a map of 48 × 48"),
        "{error}"
    );
}

#[test]
fn every_scene_runs_from_a_scene_file_on_a_map_of_the_users() {
    for rules in ["Wander", "Village", "Dungeon"] {
        let scene = format!("Scene(rules: {rules}, map: \"a.map\", agents: 20)");
        let folder = folder(&[("a.map", MAP), ("s.ron", &scene)]);
        let report = throng(
            Path::new("/"),
            &format!("run {} --check", folder.path().join("s.ron").display()),
        )
        .unwrap();
        assert!(report["counters"]["steps"].as_u64() > Some(0));
    }
}

#[test]
fn every_traced_step_goes_to_an_open_neighbour_and_cuts_no_corner() {
    let pillars = |y: usize| {
        (0..80)
            .map(|x| if x % 5 < 2 && y % 7 < 2 { '#' } else { '.' })
            .collect::<String>()
    };
    let map = (0..80).map(pillars).collect::<Vec<_>>().join("\n");
    let (folder, grid) = (
        folder(&[("a.txt", &map)]),
        MapReader::default().ascii(&map).unwrap(),
    );
    throng(
        folder.path(),
        "run wander --map a.txt --agents 500 --ticks 200 --trace t.csv",
    )
    .unwrap();
    let trace = std::fs::read_to_string(folder.path().join("t.csv")).unwrap();
    assert!(
        trace.starts_with("tick,agent,zone,x,y,level\n1,0,0,")
            && trace.lines().count() == 1 + 500 * 200
    );
    let (mut cells, mut steps) = (HashMap::new(), 0.0);
    for line in trace.lines().skip(1) {
        let fields: Vec<u16> = line
            .split(',')
            .map(|field| field.parse().unwrap())
            .collect();
        let to = Cell::new(fields[3], fields[4]);
        let from = cells.insert(fields[1], to).unwrap_or(to);
        assert!(
            from.distance(to) <= 1
                && Area::new(from, to)
                    .cells()
                    .all(|cell| grid.is_open(MoveClass::WALKER, cell))
        );
        steps += f64::from(from != to);
    }
    assert!((0.22..0.29).contains(&(steps / (500.0 * 200.0))), "{steps}");
}

#[test]
#[ignore = "needs THRONG_DATA"]
fn a_scenario_of_outside_data_gives_the_published_lengths() {
    let maps = Path::new(&std::env::var_os("THRONG_DATA").unwrap()).join("maps");
    let report = throng(&maps, "route den520d.map --scen den520d.map.scen").unwrap();
    let rows = read_scenario(maps.join("den520d.map.scen")).unwrap();
    assert_eq!(report["queries"], rows.len());
    for (row, length) in rows.iter().zip(report["lengths"].as_array().unwrap()) {
        assert!((length.as_f64().unwrap() - row.length).abs() < 0.0051);
    }
}

#[test]
fn going_back_with_every_tick_changes_no_result() {
    let folder = folder(&[]);
    let hash = |flags: &str| {
        let arguments = format!("run siege --agents 200 --ticks 30{flags}");
        throng(folder.path(), &arguments).unwrap()["state_hash"].clone()
    };
    assert_eq!(hash(" --rollback 3"), hash(""));
}
