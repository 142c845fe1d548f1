//! Settings for a map reach it from flags, scene files and replays, and older files keep their worlds.

use crate::common::{folder, throng};
use std::{collections::BTreeSet, fs, path::Path};

/// A row of four cells, of which this layer has a tile on all but the first.
fn tmx(layer: &str) -> String {
    format!(
        "<map width='4' height='1' tilewidth='8' tileheight='8'>\
         <layer name='{layer}' width='4' height='1'><data encoding='csv'>0,1,1,1</data></layer></map>"
    )
}

/// How many columns the agents of a run stand in.
fn columns(folder: &Path, arguments: &str) -> Result<usize, String> {
    throng(folder, &format!("run {arguments} --ticks 3 --trace t.csv"))?;
    let trace = fs::read_to_string(folder.join("t.csv")).unwrap();
    let mut rows = trace.lines().map(|row| row.split(','));
    let x = rows.next().unwrap().position(|name| name == "x").unwrap();
    Ok(BTreeSet::from_iter(rows.map(|mut row| row.nth(x))).len())
}

fn scene(more: &str) -> String {
    format!(r#"Scene(rules: Wander, agents: 40, map: "a.tmx", {more})"#)
}

#[test]
fn a_scene_takes_settings_from_flags_or_its_file_and_a_replay_and_a_save_keep_them() {
    let folder = folder(&[
        ("a.tmx", &tmx("Rocks")),
        ("bare.ron", &scene("version: 3")),
        (
            "set.ron",
            &scene(r#"map_settings: (layers: [("Rocks", "wall")])"#),
        ),
    ]);
    let columns = |arguments| columns(folder.path(), arguments);
    for arguments in ["bare.ron", "wander --map a.tmx", "set.ron --map a.tmx"] {
        assert!(columns(arguments).unwrap_err().contains("`Rocks`"));
    }
    assert_eq!(
        columns("bare.ron --layer Rocks=wall --record r --save s"),
        Ok(1)
    );
    for arguments in [
        "set.ron",
        "--replay r",
        "--load s",
        "--load s --map a.tmx --layer Rocks=wall",
    ] {
        assert_eq!(columns(arguments), Ok(1), "{arguments}");
    }
    assert_eq!(
        columns("bare.ron --no-walls --ignore-layer-name Rocks"),
        Ok(4)
    );
    assert!(
        columns("--replay r --no-walls")
            .unwrap_err()
            .contains("cannot be used with")
    );
    assert!(
        columns("wander --no-walls")
            .unwrap_err()
            .contains("no map file")
    );
}

#[test]
fn a_scene_or_a_replay_of_0_2_still_begins_on_the_grid_that_it_had() {
    let replay = r#"Replay(version:2,made_by:"0.2.0",seed:0)
Start(0,(version:2,rules:Wander,map:Some("a.tmx"),agents:40,seed:0,hour:12,players:None,presence_grid:true,think:Zone,solid:false,trading:true,range:10))"#;
    // The first would now be refused, and the second has walls that 0.2 did not see.
    for (layer, with_no_version) in [("Rocks", 4), ("Colliders", 1)] {
        let folder = folder(&[
            ("a.tmx", &tmx(layer)),
            ("old.ron", &scene("version: 2")),
            ("any.ron", &scene("")),
            ("old.replay", replay),
        ]);
        let columns = |arguments| columns(folder.path(), arguments);
        for arguments in ["old.ron --record r", "--replay r", "--replay old.replay"] {
            assert_eq!(columns(arguments), Ok(4), "{arguments}");
        }
        assert_eq!(columns("any.ron"), Ok(with_no_version));
    }
}
