//! What Tiled's layers, tiles and objects mean, and what a game can say against it.
#![cfg(feature = "tiled")]

use crate::files::{letters, parse_world};
use throng_maps::*;
use throng_nav::*;

/// Tile 1 is plain, 2 collides, 3 does not, 4 is a bridge, and 5 is a `Sword` with a price.
const TILESET: &str = "<tileset firstgid='1' tilewidth='8' tileheight='8'>
<tile id='1'><properties><property name='collides' type='bool' value='true'/></properties></tile>
<tile id='2'><properties><property name='collides' type='bool' value='false'/></properties></tile>
<tile id='3'><properties><property name='walkable' type='bool' value='true'/></properties></tile>
<tile id='4' type='Sword'><properties><property name='cost' type='int' value='5'/></properties></tile>
</tileset>";

/// A map of 4 × 1 cells of 8 pixels.
pub fn tmx(inside: &str) -> String {
    format!("<map width='4' height='1' tilewidth='8' tileheight='8'>{TILESET}{inside}</map>")
}

fn read_with(settings: &MapSettings, inside: &str) -> MapFile {
    let world = parse_world(settings, &[("a.tmx", &tmx(inside))]);
    world.unwrap().maps.remove(0)
}

fn read(inside: &str) -> MapFile {
    read_with(MapSettings::default().no_walls(), inside)
}

pub fn layer(name: &str, tiles: &str) -> String {
    format!("<layer name='{name}' width='4' height='1'><data encoding='csv'>{tiles}</data></layer>")
}

pub fn object(attributes: &str, name: &str, value: &str) -> String {
    let property = format!("<property name='{name}' value='{value}'/>");
    format!(
        "<objectgroup><object {attributes}><properties>{property}</properties></object></objectgroup>"
    )
}

#[test]
fn what_does_not_collide_opens_a_wall_only_from_a_layer_of_walls() {
    let walls = layer("walls", "1,1,1,3");
    assert_eq!(
        letters(&read(&(walls.clone() + &layer("rugs", "3,4,0,0")))),
        "#.#."
    );
    assert_eq!(
        letters(&read(&(walls + &layer("Collision", "3,0,0,0")))),
        ".##."
    );
}

#[test]
fn offsets_of_layers_and_groups_add_up() {
    let walls = layer("x", "2,0,0,0").replace("name=", "offsetx='-5' name=");
    let start = "<objectgroup><object name='start' x='1' y='1'/></objectgroup>";
    let map = read(&format!("<group offsetx='22'>{walls}{start}</group>"));
    assert_eq!(letters(&map), "..#.");
    assert_eq!(map.markers[0].cells, [Cell::new(2, 0)]);
}

#[test]
fn a_cost_is_terrain_only_on_land() {
    for (attributes, cost, cells, markers) in [
        ("width='8' height='8'", "3", "$...", 0),
        ("name='swamp' width='16' height='8'", "3", "$$..", 1),
        ("name='potion' width='8' height='8'", "3", "....", 1),
        ("name='estate' width='16' height='8'", "900", "....", 1),
        ("name='potion' x='1' y='1'", "3", "....", 1),
        ("gid='5' y='8'", "3", "....", 1),
    ] {
        let map = read(&object(attributes, "cost", cost));
        assert_eq!(
            (&*letters(&map), map.markers.len()),
            (cells, markers),
            "{attributes}"
        );
    }
}

#[test]
fn a_marker_keeps_the_properties_of_its_tile_its_template_and_itself() {
    let map = tmx("<objectgroup><object template='kit\\sword.tj' x='8' y='8'><properties>
        <property name='edge' type='float' value='2'/><property name='glow' type='color' value=''/>
        <property name='runes'>a &amp; b</property>
        <property name='hilt' type='class'><properties><property name='gems' type='list'>
          <item type='int' value='7'/><item type='bool' value='true'/></property></properties></property>
        </properties></object></objectgroup>");
    let template = r#"{"type": "template", "tileset": {"firstgid": 11, "source": "set.tsx"},
        "object": {"gid": 15, "name": "Sting", "properties": [
            {"name": "edge", "type": "float", "value": 1}, {"name": "age", "type": "int", "value": 9}]}}"#;
    let files = [
        ("a.tmx", &*map),
        ("kit/sword.tj", template),
        ("kit/set.tsx", TILESET),
    ];
    let world = parse_world(MapSettings::default().no_walls(), &files).unwrap();
    let marker = &world.maps[0].markers[0];
    assert_eq!((&*marker.name, &*marker.class), ("Sting", "Sword"));
    assert_eq!(marker.cells, [Cell::new(1, 0)]);
    let gems = Property::List(vec![Property::Int(7), Property::Bool(true)]);
    let expected = [
        ("age", Property::Int(9)),
        ("cost", Property::Int(5)),
        ("edge", Property::Float(2.0)),
        ("hilt", Property::Class([("gems".into(), gems)].into())),
        ("runes", Property::Text("a & b".into())),
    ];
    assert_eq!(
        marker.properties,
        expected.map(|(name, value)| (name.into(), value)).into()
    );
}

#[test]
fn json_of_every_age_reads_as_xml_does() {
    let class = r#"[{"name": "body", "type": "class", "value": {"collides": true}}]"#;
    for tiles in [
        format!(r#""tiles": [{{"id": 1, "properties": {class}}}]"#),
        r#""tiles": {"0": {}}, "tileproperties": {"1": {"collides": "true"}}"#.into(),
    ] {
        for data in [
            r#""data": [1, 2, 0, 2147483650]"#,
            r#""encoding": "base64", "data": "AQAAAAIAAAAAAAAAAgAAgA==""#,
            r#""chunks": [{"x": -9, "y": 2, "width": 4, "height": 1, "data": [1, 2, 0, 2]}]"#,
        ] {
            let is_infinite = data.contains("chunks");
            let text = format!(
                r#"{{"orientation": "orthogonal", "width": 4, "height": 1, "tilewidth": 8,
                "tileheight": 8, "infinite": {is_infinite}, "tilesets": [{{"firstgid": 1, {tiles}}}],
                "layers": [{{"type": "tilelayer", "width": 4, "height": 1, {data}}}]}}"#
            );
            let world = parse_world(&MapSettings::default(), &[("a.json", &text)]).unwrap();
            assert_eq!(letters(&world.maps[0]), ".#.#");
            assert_eq!(
                world.maps[0].origin,
                if is_infinite { (-9, 2) } else { (0, 0) }
            );
        }
    }
}

#[test]
fn tiles_may_be_elements_or_packed_by_the_reference_zstd() {
    let elements = "<data><tile/><tile gid='2'/><tile gid='0'/><tile gid='2'/></data>";
    let map = read(&format!("<layer width='4' height='1'>{elements}</layer>"));
    assert_eq!(letters(&map), ".#.#");
    let packed = "KLUv/QBodQAAAkEBgBAIgAEBANpDzSU=";
    let data = format!("<data encoding='base64' compression='zstd'>{packed}</data>");
    let map = read(&format!(
        "<layer name='walls' width='4' height='16'>{data}</layer>"
    ));
    assert_eq!(letters(&map), "#..#");
}

#[test]
fn the_game_has_the_last_word() {
    let inside = [
        format!("<group name='Walls'>{}</group>", layer("bricks", "1,0,0,0")),
        layer("props", "0,2,0,0"),
        layer("lake", "0,0,1,0"),
        object("class='Gate' x='24' width='8' height='8'", "Kind", "Lava"),
    ];
    let cases: [(fn(&mut MapSettings) -> &mut MapSettings, _); 8] = [
        (|all| all, "##.."),
        (|all| all.ignore_layer("walls"), ".#.."),
        (|all| all.only_layer("walls"), "#..."),
        (
            |all| {
                all.ignore_property("collides")
                    .only_layer("props")
                    .only_layer("walls")
                    .ignore_layer_name("props")
            },
            "#...",
        ),
        (
            |all| all.layer("LAKE", "mud").layer("lake", "water"),
            "##~.",
        ),
        (
            |all| all.property("collides", "tree").ignore_layer("lake"),
            "#T..",
        ),
        (|all| all.property("kind=lava", "chasm"), "##.:"),
        (|all| all.value("gate", "door"), "##.+"),
    ];
    for (change, expected) in cases {
        let map = read_with(change(&mut MapSettings::default()), &inside.concat());
        assert_eq!((&*letters(&map), &map.warnings[..]), (expected, &[][..]));
    }
    let wrong = parse_world(
        MapSettings::default().layer("a", "lava"),
        &[("a.tmx", &tmx(""))],
    );
    assert!(
        wrong
            .unwrap_err()
            .cause
            .starts_with("the settings make `a` `lava`")
    );
}

#[test]
fn each_cell_is_traced_to_its_layer_and_its_reason() {
    let map = read(
        &[
            layer("walls", "1,1,0,0"),
            layer("sky", "1,1,1,1"),
            layer("props", "0,2,2,0"),
        ]
        .concat(),
    );
    let readings = map.readings.iter();
    let readings = readings.map(|one| (&*one.layer, &*one.reason, one.terrain, one.cells));
    assert_eq!(
        Vec::from_iter(readings),
        [
            ("walls", "the name `walls`", Some(Terrain::WALL), 1),
            ("sky", "nothing on it marks terrain", None, 0),
            ("props", "`collides` = true", Some(Terrain::WALL), 2),
        ]
    );
    let sources = [0, 1, 3, 9].map(|x| map.reading_at(Cell::new(x, 0)));
    assert_eq!(sources, [Some(0), Some(2), None, None]);
}

#[test]
fn a_marker_off_the_map_and_a_setting_that_names_nothing_are_told() {
    let astray = "<objectgroup><object name='cat' x='-4'/></objectgroup>";
    let warnings = read(&(layer("walls", "1,0,0,0") + astray)).warnings;
    assert_eq!(
        warnings,
        ["1 marker(s) reach off the map and are left out, such as `cat`"]
    );
    let map = read_with(
        MapSettings::default().ignore_layer("wals"),
        &layer("walls", "1,0,0,0"),
    );
    assert_eq!(
        map.warnings,
        ["the settings name `wals`, and nothing is so named"]
    );
}

#[test]
fn settings_reach_an_object_by_its_name_and_a_property_with_no_value() {
    let inside = [
        object("name='Blocker' gid='1' y='8'", "tag", "x"),
        object(
            "name='pond' class='Gate' x='8' width='8' height='8'",
            "tag",
            "x",
        ),
        object("x='16' width='8' height='8'", "tag", ""),
        object("x='24' width='8' height='8'", "other", ""),
    ];
    let mut settings = MapSettings::default();
    settings
        .value("blocker", "wall")
        .value("pond", "water")
        .value("gate", "door")
        .property("tag=", "tree");
    let map = read_with(&settings, &inside.concat());
    assert_eq!((&*letters(&map), &map.warnings[..]), ("#~T.", &[][..]));
}

#[test]
fn a_marker_may_touch_every_edge_of_the_map() {
    let marked = |points: &str| {
        let round = format!("<object name='round'><polygon points='{points}'/></object>");
        read(&format!("<objectgroup>{round}</objectgroup>")).markers
    };
    assert_eq!(
        marked("0,0 32,0 16,8")[0].cells,
        [0, 3, 2].map(|x| Cell::new(x, 0))
    );
    assert!(marked("0,0 32.5,0 16,8").is_empty());
    assert!(marked("0,0 32,0 16,8.5").is_empty());
}
