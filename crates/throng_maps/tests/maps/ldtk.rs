//! LDtk projects: their values, tags and entities, and how their levels are joined.
#![cfg(feature = "ldtk")]

use crate::files::{letters, parse_world};
use serde_json::{Value, json};
use throng_maps::*;
use throng_nav::*;

/// A level whose IntGrid has these rows of digits, in cells of 8 pixels.
pub fn level(name: &str, (x, y): (i32, i32), rows: &str) -> Value {
    let values: Vec<_> = rows
        .chars()
        .filter_map(|digit| digit.to_digit(10))
        .collect();
    let height = rows.split(' ').count();
    let width = values.len() / height;
    let layer =
        |uid| json!({"layerDefUid": uid, "__cWid": width, "__cHei": height, "__gridSize": 8});
    let mut layers = [layer(1), layer(2), layer(3)];
    layers[2]["intGridCsv"] = values.into();
    json!({
        "identifier": name, "worldX": x * 8, "worldY": y * 8,
        "pxWid": width * 8, "pxHei": height * 8, "layerInstances": layers,
    })
}

pub fn project(levels: &[Value]) -> Value {
    let layer =
        |uid, name, kind| json!({"uid": uid, "identifier": name, "__type": kind, "gridSize": 8});
    let mut land = layer(3, "Land", "IntGrid");
    land["intGridValues"] = json!([
        {"value": 2, "identifier": "Water"}, {"value": 1, "identifier": "walls"},
        {"value": 3, "identifier": "lava"}, {"value": 4, "identifier": "oak", "groupUid": 1},
    ]);
    land["intGridValuesGroups"] = json!([{"uid": 1, "identifier": "Trees"}]);
    let tags = json!([{"enumValueId": "Road", "tileIds": [0, 1]}, {"enumValueId": "Solid", "tileIds": [1]}]);
    json!({
        "jsonVersion": "1.5.3", "defaultGridSize": 16, "worldLayout": "Free", "levels": levels,
        "defs": {
            "layers": [layer(1, "People", "Entities"), layer(2, "Decor", "Tiles"), land],
            "tilesets": [{"uid": 7, "enumTags": tags}],
        },
    })
}

fn read_with(settings: &MapSettings, project: &Value) -> Result<MapWorld, FileError> {
    parse_world(settings, &[("a.ldtk", &project.to_string())])
}

fn read(project: &Value) -> MapWorld {
    read_with(MapSettings::default().no_walls(), project).unwrap()
}

#[test]
fn values_are_terrain_by_their_names_or_by_the_settings() {
    let mut project = project(&[level("A", (0, 0), "01234")]);
    let lava_is_open = || {
        MapSettings::default()
            .no_walls()
            .ignore_value("lava")
            .clone()
    };
    let cases: [(fn(&mut MapSettings) -> &mut MapSettings, _); 6] = [
        (|all| all.ignore_value("lava"), ".#~.T"),
        (|all| all.value("lava", "chasm"), ".#~:T"),
        (
            |all| {
                all.value("land:1", "door")
                    .value("2", "mud")
                    .ignore_value("3")
            },
            ".+,.T",
        ),
        (
            |all| all.ignore_value("trees").ignore_value("lava"),
            ".#~..",
        ),
        (|all| all.layer("Land", "wall"), ".#~#T"),
        (|all| all.ignore_layer("Land").no_walls(), "..."),
    ];
    for (change, expected) in cases {
        let world = read_with(change(&mut MapSettings::default()), &project).unwrap();
        assert!(letters(&world.maps[0]).starts_with(expected), "{expected}");
    }
    let readings = &read_with(&lava_is_open(), &project).unwrap().maps[0].readings;
    assert!(
        readings
            .iter()
            .any(|one| one.reason == "the value 3 `lava` means no terrain")
    );
    project["defs"]["layers"][2]["identifier"] = "Collisions".into();
    assert_eq!(letters(&read(&project).maps[0]), ".#~#T");
}

#[test]
fn a_tagged_tile_is_terrain_and_opens_no_wall() {
    let mut level = level("A", (0, 0), "01000");
    let decor = &mut level["layerInstances"][1];
    let tiles = [(0, 0), (8, 0), (16, 1), (24, 2)];
    decor["gridTiles"] = tiles.map(|(x, id)| json!({"px": [x, 0], "t": id})).into();
    decor["__tilesetDefUid"] = 7.into();
    assert_eq!(letters(&read(&project(&[level.clone()])).maps[0]), "=##..");
    let decor = &mut level["layerInstances"][1];
    (decor["__gridSize"], decor["__pxTotalOffsetX"]) = (16.into(), 8.into());
    assert_eq!(letters(&read(&project(&[level])).maps[0]), ".#=##");
}

#[test]
fn an_entity_is_a_marker_with_its_fields() {
    let mut level = level("A", (5, 5), "100 000");
    let field = |name, kind, value| json!({"__identifier": name, "__type": kind, "__value": value});
    let fields = [
        field("cost", "Int", json!(5)),
        field("pace", "Float", json!(2)),
        field("round", "Array<Point>", json!([{"cx": 2, "cy": 1}])),
        field("unset", "String", Value::Null),
    ];
    level["layerInstances"][0]["entityInstances"] = json!([{
        "__identifier": "Guard", "__grid": [1, 1], "__pivot": [0.5, 1], "px": [12, 16],
        "width": 8, "height": 16, "fieldInstances": fields,
    }]);
    let project = project(&[level]);
    let map = &read(&project).maps[0];
    assert_eq!((&*letters(map), map.origin), ("#.. ...", (5, 5)));
    let guard = &map.markers[0];
    assert_eq!(
        (&*guard.class, &guard.cells[..]),
        ("Guard", &[Cell::new(1, 1)][..])
    );
    let expected = [
        ("cost", Property::Int(5)),
        ("pace", Property::Float(2.0)),
        (
            "round",
            Property::List(vec![Property::Cell(Cell::new(2, 1))]),
        ),
    ];
    assert_eq!(
        guard.properties,
        expected.map(|(name, value)| (name.into(), value)).into()
    );
    let solid = read_with(MapSettings::default().value("guard", "wall"), &project);
    assert_eq!(letters(&solid.unwrap().maps[0]), "##. .#.");
}

fn crossings(world: &MapWorld) -> Vec<String> {
    let name = |spot: Spot| format!("{}{}", world.maps[usize::from(spot.map.0)].name, spot.cell);
    let crossings = world.crossings.iter();
    crossings
        .map(|&(from, to)| format!("{}>{}", name(from), name(to)))
        .collect()
}

#[test]
fn levels_are_joined_where_they_touch_and_both_sides_are_open() {
    let mut project = project(&[
        level("A", (-2, 0), "00 00 01"),
        level("B", (0, 1), "00 00"),
        level("C", (-3, 3), "00"),
        level("D", (2, 3), "0"),
    ]);
    let world = read(&project);
    assert_eq!(
        crossings(&world),
        ["A0,2>C1,0", "A1,1>B0,0", "B0,0>A1,1", "C1,0>A0,2"]
    );
    assert_eq!(world.layout(), [(1, 0), (3, 1), (0, 3), (5, 3)]);

    let spot = |map, x, y| Spot {
        map: MapId(map),
        cell: Cell::new(x, y),
    };
    let (mut route, query) = (
        Route::default(),
        RouteQuery::new(spot(2, 0, 0), Goal::from(Cell::new(1, 1)).on_map(MapId(1))),
    );
    Searcher::default()
        .find(&world.atlas(), &query, &mut route)
        .unwrap();
    assert_eq!(route.steps().count(), 6);

    project["levels"][1]["worldDepth"] = 1.into();
    assert_eq!(crossings(&read(&project)), ["A0,2>C1,0", "C1,0>A0,2"]);
    project["worldLayout"] = "LinearVertical".into();
    assert!(read(&project).crossings.is_empty());
}

#[test]
fn a_corner_that_touches_two_levels_leads_to_the_one_that_has_no_other_way_in() {
    let levels = [
        level("A", (0, 0), "00 00"),
        level("B", (2, 0), "0 0"),
        level("C", (1, 2), "0"),
    ];
    let crossings = crossings(&read(&project(&levels)));
    assert_eq!(crossings[..2], ["A1,0>B0,0", "A1,1>C0,0"]);
}

#[test]
fn levels_are_chosen_by_name_from_worlds_and_from_files_of_their_own() {
    let (mut apart, mut project) = (level("B", (2, 0), "02"), project(&[]));
    let file = apart.to_string();
    (apart["layerInstances"], apart["externalRelPath"]) = (Value::Null, "a/B.ldtkl".into());
    project["worlds"] = json!([
        {"identifier": "Up", "worldLayout": "Free", "levels": [level("A", (0, 0), "10"), apart]},
        {"identifier": "Down", "worldLayout": "Free", "levels": [level("A", (4, 0), "01")]},
    ]);
    let files = [("a.ldtk", &*project.to_string()), ("a/B.ldtkl", &file)];
    let chosen = |settings: &MapSettings| {
        let world = parse_world(settings, &files).unwrap();
        let maps = world
            .maps
            .iter()
            .map(|map| format!("{}/{} {}", map.world, map.name, letters(map)));
        (Vec::from_iter(maps).join(", "), world.crossings.len())
    };
    let all = MapSettings::default;
    assert_eq!(chosen(&all()), ("Up/A #., Up/B .~, Down/A .#".into(), 2));
    assert_eq!(
        chosen(all().level("down").level("B")),
        ("Up/B .~, Down/A .#".into(), 0)
    );
    assert_eq!(chosen(all().level("Up/A")), ("Up/A #.".into(), 0));
    for (error, expected) in [
        (
            parse_world(all().level("E"), &files),
            "no level or world is named `E`",
        ),
        (
            read_with(&all(), &project),
            "its level file `a/B.ldtkl` cannot be opened",
        ),
    ] {
        assert!(error.unwrap_err().cause.starts_with(expected));
    }
}

#[test]
fn a_project_that_cannot_be_read_is_refused_with_the_cause() {
    let two = project(&[level("A", (0, 0), "10"), level("B", (2, 0), "00")]).to_string();
    for (text, expected) in [
        (two.clone(), "the project has 2 levels"),
        (
            two.replace("[1,0]", "[1]"),
            "level `A`: layer `Land` has 1 values",
        ),
        (
            two.replace("\"pxHei\":8", "\"pxHei\":999999"),
            "level `A`: a map of 2 × 125000",
        ),
        (
            two.replace("\"gridSize\":8", "\"gridSize\":0"),
            "the project's grid has no size",
        ),
        (
            two.replace("1.5.3", "0.4.0").replace("__type", "t"),
            "LDtk 0.4.0 saved this",
        ),
        (two[..99].into(), "the JSON ends early"),
    ] {
        let cause = crate::files::parse("a.json", text).unwrap_err().cause;
        assert!(cause.starts_with(expected), "{cause}");
    }
}
