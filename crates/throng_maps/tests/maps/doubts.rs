//! Maps whose walls are marked in a game's own way. Each is read rightly, or refused with the
//! setting that decides.
#![cfg(all(feature = "ldtk", feature = "tiled"))]

use crate::{
    files::{letters, parse_world},
    ldtk,
    tiled::{layer, object, tmx},
};
use serde_json::{Value, json};
use throng_maps::*;

type Setting = fn(&mut MapSettings) -> &mut MapSettings;

fn read(file: &str, setting: Setting) -> Result<String, String> {
    let name = if file.starts_with('<') {
        "a.tmx"
    } else {
        "a.ldtk"
    };
    let world = parse_world(setting(&mut MapSettings::default()), &[(name, file)]);
    world
        .map(|world| letters(&world.maps[0]))
        .map_err(|error| error.to_string())
}

#[track_caller]
fn assert_read(file: &str, expected: &str) {
    assert_eq!(read(file, |all| all).as_deref(), Ok(expected), "{file}");
}

/// The refusal holds all these words, and each setting then gives its map.
#[track_caller]
fn assert_asks(file: &str, words: &[&str], answers: &[(Setting, &str)]) {
    let refusal = read(file, |all| all).expect_err(file);
    assert!(words.iter().all(|word| refusal.contains(word)), "{refusal}");
    for &(setting, expected) in answers {
        assert_eq!(read(file, setting).as_deref(), Ok(expected), "{refusal}");
    }
}

fn with(layer: String, name: &str, value: &str) -> String {
    let property = format!("<properties><property name='{name}' value='{value}'/></properties>");
    layer.replace("<data", &format!("{property}<data"))
}

/// Tile 1 is plain, and tile 2 is this.
fn with_tile(attributes: &str, property: &str, layers: &str) -> String {
    format!(
        "<map width='4' height='1' tilewidth='8' tileheight='8'><tileset firstgid='1'>\
         <tile id='1' {attributes}><properties>{property}</properties></tile></tileset>{layers}</map>"
    )
}

/// One row of digits in an IntGrid whose values have these names.
fn int_grid(layer: &str, names: &[&str], row: &str) -> Value {
    let mut project = ldtk::project(&[ldtk::level("A", (0, 0), row)]);
    let names = (1..).zip(names);
    let values = names.map(|(value, &name)| json!({"value": value, "identifier": Some(name).filter(|it| !it.is_empty())}));
    let land = &mut project["defs"]["layers"][2];
    (land["identifier"], land["intGridValues"]) = (layer.into(), values.collect());
    project
}

#[test]
fn a_layer_of_walls_is_known_by_the_words_in_its_name() {
    let names = "Colliders,Walls 2,wall_01,outerWalls,COLLISION_LAYER,blockedLayer,Tree collision,\
        collisionlayer,Solid,Obstacles3,not walkable,Impassable,Colisiones,castle walls,Walls left";
    for name in names.split(',') {
        assert_read(
            &tmx(&(layer("Walls", "1,0,0,0") + &layer(name, "0,0,1,0"))),
            "#.#.",
        );
    }
    for name in
        "Wall shadows,no collision,NonCollidable,wallpaper,Coliseum,Ground,Swallows".split(',')
    {
        assert_read(
            &tmx(&(layer("Walls", "1,0,0,0") + &layer(name, "0,0,1,0"))),
            "#...",
        );
    }
    let by_class = layer("Layer 1", "0,1,0,0").replace("name=", "class='Collision' name=");
    assert_read(&tmx(&by_class), ".#..");
}

#[test]
fn walls_are_known_by_the_usual_properties_and_classes() {
    let ground = layer("Layer 1", "1,2,1,1");
    for (name, value) in [
        ("collision", "true"),
        ("isSolid", "1"),
        ("blocked", ""),
        ("colides", "yes"),
        ("passable", "false"),
        ("can_walk", "false"),
        ("type", "wall"),
    ] {
        let property = format!("<property name='{name}' value='{value}'/>");
        assert_read(&with_tile("", &property, &ground), ".#..");
        assert_read(
            &tmx(&object("x='8' width='8' height='8'", name, value)),
            ".#..",
        );
        assert_read(
            &tmx(&with(layer("Layer 1", "0,1,0,0"), name, value)),
            ".#..",
        );
    }
    assert_read(&with_tile("class='Solid'", "", &ground), ".#..");
    assert_read(
        &tmx(&object(
            "name='blocker' x='8' width='8' height='8'",
            "a",
            "b",
        )),
        ".#..",
    );
}

#[test]
fn a_solid_thing_stays_a_marker_and_a_solid_actor_closes_nothing() {
    let things = [("chest", 0), ("npc", 8)].map(|(name, x)| {
        object(
            &format!("name='{name}' x='{x}' width='8' height='8'"),
            "solid",
            "true",
        )
    });
    let world = parse_world(
        &MapSettings::default(),
        &[("a.tmx", &tmx(&things.concat()))],
    );
    let map = &world.unwrap().maps[0];
    assert_eq!((&*letters(map), map.markers.len()), ("#...", 2));
}

#[test]
fn a_map_with_no_closed_cell_is_refused_with_all_that_could_be_meant() {
    let file = with_tile(
        "class='Heavy'",
        "<property name='mass' value='true'/>",
        &layer("Layer 1", "1,2,0,3"),
    );
    assert_asks(
        &file,
        &[
            "nothing marks walls",
            "`Layer 1`",
            "`Heavy`",
            "`mass`",
            "no_walls()",
        ],
        &[
            (|all| all.no_walls(), "...."),
            (|all| all.layer("Layer 1", "wall"), "##.#"),
            (|all| all.value("heavy", "wall"), ".#.."),
            (|all| all.property("mass", "wall"), ".#.."),
            (|all| all.value("2-3", "wall"), ".#.#"),
            (
                |all| all.value("Layer 1:3", "wall").value("Other:1", "wall"),
                "...#",
            ),
            (|all| all.empty_cells("wall"), "..#."),
        ],
    );
    for inside in [
        layer("walls", "0,0,0,0"),
        with(layer("bog", "1,0,0,0"), "cost", "2"),
    ] {
        assert_asks(&tmx(&inside), &["nothing marks walls"], &[]);
    }
    let unnamed = int_grid("Land", &[""], "01").to_string();
    assert_asks(
        &unnamed,
        &["Land:1"],
        &[(|all| all.value("Land:1", "wall"), ".#")],
    );
}

#[test]
fn a_map_with_no_open_cell_is_refused() {
    assert_asks(
        &tmx(&layer("collision", "1,5,5,1")),
        &["every cell is closed", "`collision:5`"],
        &[(
            |all| all.ignore_layer_name("collision").value("5", "wall"),
            ".##.",
        )],
    );
}

#[test]
fn empty_cells_are_those_that_no_layer_that_counts_has_anything_on() {
    let file = tmx(&(layer("sky", "1,1,1,1") + &layer("Walkable", "0,1,1,0")));
    assert_asks(
        &file,
        &["`Walkable`", "empty_cells"],
        &[(|all| all.only_layer("walkable").empty_cells("void"), "^..^")],
    );
    let project = int_grid("Land", &["grass", "wall"], "012").to_string();
    assert_eq!(
        read(&project, |all| all.empty_cells("water")).unwrap(),
        "~.#"
    );
    assert!(
        read(&project, |all| all.empty_cells("lava"))
            .unwrap_err()
            .contains("empty cells `lava`")
    );
}

#[test]
fn what_may_be_a_wall_is_asked_about_only_where_a_cell_depends_on_it() {
    let beside = |walls, name, tiles| tmx(&(layer(walls, "1,0,0,0") + &layer(name, tiles)));
    assert_asks(
        &beside("Walls", "Fences", "0,1,0,0"),
        &["the layer `Fences`", "ignore_layer_name"],
        &[
            (|all| all.layer("Fences", "wall"), "##.."),
            (|all| all.ignore_layer_name("Fences"), "#..."),
            (|all| all.only_layer("Walls"), "#..."),
        ],
    );
    assert_read(&beside("Walls", "Fences", "1,0,0,0"), "#...");
    assert_read(&beside("Collisions", "Fences", "0,1,0,0"), "#...");
    assert_asks(
        &beside("Collisions", "Enemy collisions", "0,1,0,0"),
        &["Enemy collisions"],
        &[],
    );

    let walls = layer("Walls", "1,0,0,0");
    let shapes = "<objectgroup name='Layer 2'><object x='8' width='8' height='8'/></objectgroup>";
    assert_asks(
        &tmx(&(walls.clone() + shapes)),
        &["`Layer 2`"],
        &[(|all| all.layer("Layer 2", "wall"), "##..")],
    );
    let mask = "<imagelayer name='Collision mask'/>";
    assert_asks(
        &tmx(&(walls.clone() + mask)),
        &["is an image"],
        &[(|all| all.ignore_layer("Collision mask"), "#...")],
    );
    let ledge = "<property name='collision' value='top'/>";
    assert_asks(
        &with_tile("", ledge, &(walls + &layer("Layer 1", "1,2,1,1"))),
        &["`collision` = `top`"],
        &[
            (|all| all.property("collision=top", "wall"), "##.."),
            (|all| all.ignore_property("collision"), "#..."),
        ],
    );
}

#[test]
fn walls_that_collisions_were_drawn_over_are_a_picture() {
    let both = |walls, collisions| tmx(&(layer("Walls", walls) + &layer("collision", collisions)));
    assert_read(&both("1,1,1,0", "1,0,1,0"), "#.#.");
    let shapes = "<objectgroup name='Walls'><object width='16' height='8'/></objectgroup>";
    let pictures = layer("Walls", "1,1,1,0") + &layer("Trees", "0,0,0,1");
    assert_read(&tmx(&(pictures + shapes)), "##..");
    let unseen = both("1,1,1,0", "1,0,1,0").replace("name='Walls'", "visible='0' name='Walls'");
    assert_read(&unseen, "###.");
    let short = "<objectgroup name='collision'><object width='18' height='8'/></objectgroup>";
    assert_read(&tmx(&(layer("Walls", "1,1,1,0") + short)), "###.");
    assert_read(&both("1,0,0,0", "1,1,0,0"), "##..");
    assert_read(&both("1,0,0,0", "0,0,1,0"), "#.#.");
    assert_asks(
        &both("1,1,0,0", "1,0,0,0"),
        &["`Walls` may be only a picture", "1 of its 2"],
        &[
            (|all| all.layer("walls", "wall"), "##.."),
            (|all| all.ignore_layer("walls"), "#..."),
        ],
    );
    assert_asks(
        &tmx(&layer("Walls", "2,2,1,0")),
        &["2 of its tiles are marked as walls and 1 are not"],
        &[
            (|all| all.layer("walls", "wall"), "###."),
            (|all| all.ignore_layer_name("walls"), "##.."),
        ],
    );
}

#[test]
fn where_one_layer_of_pictures_collides_the_others_may_too() {
    let pictures = [("Colliding", 0), ("Cellar", 8), ("Decor", 16)].map(|(name, x)| {
        format!("<objectgroup name='{name}'><object gid='1' x='{x}' y='8'/></objectgroup>")
    });
    assert_asks(
        &tmx(&pictures.concat()),
        &["the layer `Cellar`"],
        &[
            (|all| all.layer("Cellar", "wall"), "##.."),
            (|all| all.ignore_layer_name("Cellar"), "#..."),
        ],
    );
}

#[test]
fn a_cost_opens_no_wall() {
    let walls = layer("walls", "0,1,0,0");
    let swamp = object("name='swamp' width='24' height='8'", "cost", "2");
    assert_read(&tmx(&(walls.clone() + &swamp)), "$#$.");
    assert_read(&tmx(&(walls.clone() + &layer("bog", "5,5,0,0"))), "$#..");
    assert_read(&tmx(&layer("walls", "5,1,0,0")), "##..");
    let mud = object("width='24' height='8'", "terrain", "mud");
    assert_read(&tmx(&(mud.clone() + &walls)), ",#,.");
    assert_asks(
        &tmx(&(walls + &mud)),
        &["`terrain` = mud"],
        &[(|all| all.property("terrain=mud", "mud").no_walls(), ",,,.")],
    );
}

#[test]
fn a_hidden_layer_closes_cells_and_opens_none_unasked() {
    let hidden = |layer: String| format!("<group visible='0'>{layer}</group>");
    let road = |tiles| hidden(with(layer("old roads", tiles), "terrain", "road"));
    let walls = hidden(layer("walls", "1,1,0,0"));
    assert_read(&tmx(&(walls.clone() + &road("0,0,1,0"))), "##=.");
    assert_asks(
        &tmx(&(walls + &road("0,1,1,0"))),
        &["the hidden layer `old roads`"],
        &[
            (|all| all.ignore_layer("old roads"), "##.."),
            (|all| all.layer("old roads", "road"), "#==."),
        ],
    );
}

#[test]
fn a_level_that_no_stairs_lead_to_may_be_the_games_own() {
    assert_asks(
        &tmx(&with(layer("walls", "0,1,0,0"), "level", "1")),
        &["`level`", "layer `walls`"],
        &[
            (|all| all.ignore_property("level"), ".#.."),
            (|all| all.unlinked_levels(), ".... ^#^^"),
        ],
    );
}

#[test]
fn a_missing_tileset_passes_when_only_layers_count() {
    let layers = layer("Ground", "1,1,1,1") + &layer("Walls", "0,1,0,0");
    let file = tmx(&format!(
        "<tileset firstgid='9' source='gone.tsx'/>{layers}"
    ));
    assert_asks(
        &file,
        &["`gone.tsx` cannot be opened", "ignore_tilesets()"],
        &[
            (|all| all.ignore_tilesets(), ".#.."),
            (|all| all.only_layer("Walls"), ".#.."),
        ],
    );
    assert!(
        read(&file, |all| all.only_layer("Ground"))
            .unwrap_err()
            .contains("gone.tsx")
    );
    let marked = tmx(&(layers + &layer("Layer 3", "2,0,0,0")));
    assert_eq!(read(&marked, |all| all.ignore_tilesets()).unwrap(), ".#..");
}

#[test]
fn where_the_only_value_is_walkable_the_empty_cells_are_walls() {
    assert_read(
        &int_grid("Collision", &["WALKABLE"], "0111").to_string(),
        "#...",
    );
    assert_asks(
        &int_grid("Land", &["walkable", "wall"], "012").to_string(),
        &["`walkable`", "Land:0"],
        &[
            (|all| all.value("Land:0", "wall"), "#.#"),
            (|all| all.ignore_value("Land:0"), "..#"),
        ],
    );
}

#[test]
fn an_unknown_value_does_not_become_ground_unasked() {
    let land = |row| int_grid("Land", &["StoneWall", "fence", "grass"], row).to_string();
    assert_read(&land("103"), "#..");
    assert_asks(
        &land("123"),
        &["`fence`", "ignore_value"],
        &[
            (|all| all.value("fence", "wall"), "##."),
            (|all| all.ignore_value("fence"), "#.."),
        ],
    );
    assert_read(
        &int_grid("Collisions", &["dirt", "stone"], "012").to_string(),
        ".##",
    );
    for name in ["ground", "grass", "spawn"] {
        assert_asks(
            &int_grid("Collisions", &["wall", name], "012").to_string(),
            &[name],
            &[],
        );
    }
}

#[test]
fn tagged_tiles_on_a_finer_grid_than_the_default_keep_their_cells() {
    let mut project = int_grid("Land", &[], "0000 0000");
    project["defs"]["layers"][2]["__type"] = "Tiles".into();
    let decor = &mut project["levels"][0]["layerInstances"][1];
    (decor["__tilesetDefUid"], decor["gridTiles"]) = (7.into(), json!([{"px": [16, 0], "t": 1}]));
    assert_read(&project.to_string(), "..#. ....");
    project["defs"]["tilesets"][0] =
        json!({"uid": 7, "customData": [{"tileId": 1, "data": "solid\n"}]});
    assert_read(&project.to_string(), "..#. ....");
}

#[test]
fn a_map_can_be_read_as_0_2_read_it() {
    let swamp = object("name='swamp' width='16' height='8'", "cost", "2");
    for (file, expected) in [
        (tmx(&layer("Colliders", "1,0,0,0")), "...."),
        (
            tmx(&(layer("Walls", "1,1,1,0") + &layer("collision", "1,0,1,0"))),
            "###.",
        ),
        (tmx(&(layer("walls", "0,1,1,0") + &swamp)), "$$#."),
        (
            tmx(&with(layer("walls", "0,1,0,0"), "level", "1")),
            ".... ^#^^",
        ),
        (int_grid("Collision", &["WALKABLE"], "01").to_string(), ".#"),
        (int_grid("Land", &["wall", "fence"], "12").to_string(), "#."),
    ] {
        assert_eq!(read(&file, |all| all.read_as_0_2()).unwrap(), expected);
    }
}
