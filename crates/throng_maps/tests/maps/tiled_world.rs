//! Tiled's `.world` files.
#![cfg(feature = "tiled")]

use crate::{
    files::{letters, parse_world},
    tiled::{layer, tmx},
};
use throng_maps::*;
use throng_nav::*;

const WORLD: &str = r#"{"type": "world", "maps": [
    {"fileName": "west.tmx", "x": -32, "y": 8}, {"fileName": "maps/east.tmx", "x": 0.0, "y": 8.0}]}"#;

fn walls(tiles: &str) -> String {
    tmx(&layer("walls", tiles))
}

fn read(settings: &MapSettings, world: &str, [west, east]: [&str; 2]) -> Result<MapWorld, String> {
    let files = [
        ("a.world", world),
        ("west.tmx", west),
        ("maps/east.tmx", east),
    ];
    parse_world(settings, &files).map_err(|error| error.to_string())
}

fn summary(world: &MapWorld) -> String {
    let maps = world.maps.iter();
    let maps = maps.map(|map| format!("{} {:?} {}, ", map.name, map.origin, letters(map)));
    format!(
        "{}{} crossings",
        maps.collect::<String>(),
        world.crossings.len()
    )
}

#[test]
fn the_maps_of_a_world_are_placed_and_joined() {
    let (all, maps) = (
        MapSettings::default,
        [&*walls("1,0,0,0"), &walls("0,0,0,0")],
    );
    let world = read(&all(), WORLD, maps).unwrap();
    assert_eq!(
        summary(&world),
        "west (-4, 1) #..., maps/east (0, 1) ...., 2 crossings"
    );
    let start = Spot {
        map: MapId(0),
        cell: Cell::new(1, 0),
    };
    let query = RouteQuery::new(start, Goal::from(Cell::new(3, 0)).on_map(MapId(1)));
    let mut route = Route::default();
    Searcher::default()
        .find(&world.atlas(), &query, &mut route)
        .unwrap();
    assert_eq!(route.steps().count(), 6);

    let one = read(all().level("west"), WORLD, maps).unwrap();
    assert_eq!(summary(&one), "west (-4, 1) #..., 0 crossings");
}

#[test]
fn isometric_maps_are_joined_along_their_slanted_edges() {
    let map =
        walls("0,1,0,0").replacen("tilewidth='8'", "orientation='isometric' tilewidth='16'", 1);
    let world = WORLD.replace(r#"-32, "y": 8"#, r#"-32, "y": -8"#);
    let world = read(&MapSettings::default(), &world, [&map, &map]).unwrap();
    let cells = world
        .crossings
        .iter()
        .map(|(from, _)| (from.map.0, from.cell.x));
    assert_eq!(Vec::from_iter(cells), [(0, 3), (1, 0)]);
}

#[test]
fn patterns_find_the_maps_beside_the_world() {
    let folder = tempfile::tempdir().unwrap();
    let world = r#"{"patterns": [{"regexp": "p(-?\\d+)_(\\d+)\\.tmx",
        "multiplierX": 32, "multiplierY": 8, "offsetY": -16}]}"#;
    let map = walls("0,1,0,0");
    for (name, text) in [
        ("a.world", world),
        ("p-1_2.tmx", &map),
        ("p0_2.tmx", &map),
        ("q.tmx", ""),
    ] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let read = MapReader::default().read_world(folder.path().join("a.world"));
    assert_eq!(
        summary(&read.unwrap()),
        "p-1_2 (-4, 0) .#.., p0_2 (0, 0) .#.., 2 crossings"
    );
    let unlisted = parse_world(&MapSettings::default(), &[("a.world", world)]);
    assert!(unlisted.unwrap_err().cause.contains("list its maps"));
}

#[test]
fn a_world_that_cannot_be_read_rightly_is_refused_with_the_file_and_the_cause() {
    let (good, open) = (walls("1,0,0,0"), walls("0,0,0,0"));
    let unmarked = tmx(&layer("Layer 1", "1,0,0,0"));
    let coarse = good.replacen("tilewidth='8'", "tilewidth='16'", 1);
    let gone = WORLD.replace("west", "gone");
    for (world, maps, expected) in [
        (
            WORLD,
            [&good, &unmarked],
            "maps/east.tmx: nothing marks walls",
        ),
        (WORLD, [&open, &open], "a.world: nothing marks walls"),
        (
            WORLD,
            [&good, &coarse],
            "a.world: `west` and `maps/east` touch and have tiles of different",
        ),
        (
            &gone,
            [&good, &good],
            "a.world: its map `gone.tmx` cannot be opened",
        ),
        ("{}", [&good, &good], "a.world: the world has no map"),
    ] {
        let refusal = read(&MapSettings::default(), world, maps.map(String::as_str)).unwrap_err();
        assert!(refusal.starts_with(expected), "{refusal}");
    }
}
