//! A mesh serves wherever a map does.

use crate::common::{folder, throng};
use serde_json::json;

/// It rises by 1 in 2 along +X.
const SLOPE: &str = "v -10 0 0\nv -10 0 10\nv 10 10 10\nv 10 10 0\nf 1 2 3 4\n";

#[test]
fn a_mesh_is_reported_routed_and_walked_in_its_own_units() {
    let folder = folder(&[("a.obj", SLOPE)]);
    let throng = |arguments| throng(folder.path(), arguments);
    let map = throng("map a.obj --cell-size 0.5").unwrap();
    assert_eq!(
        (&map["width"], &map["corner"]),
        (&json!(40), &json!([-10.0, 0.0, 0.0]))
    );
    assert!(
        throng("map a.obj --slope 20")
            .unwrap_err()
            .contains("no floor")
    );

    let route = throng("route a.obj --from-point -8,1,1 --to-point 8,9,9").unwrap();
    assert!(
        (route["walked"].as_f64().unwrap() / 384_f64.sqrt() - 1.0).abs() < 0.01,
        "{route}"
    );

    let run = "run wander --map a.obj --cell-size 2 --agents 9 --ticks 20 --record r --save s --trace t.csv";
    let hash = throng(run).unwrap()["state_hash"].clone();
    assert!(!hash.is_null() && throng("run --replay r").unwrap()["state_hash"] == hash);
    let trace = std::fs::read_to_string(folder.path().join("t.csv")).unwrap();
    let mut rows = trace.lines().map(|row| Vec::from_iter(row.split(',')));
    let names = rows.next().unwrap();
    let [x, height] =
        ["x", "height"].map(|name| names.iter().position(|own| *own == name).unwrap());
    for row in rows {
        let [x, height] = [x, height].map(|column| row[column].parse::<f64>().unwrap());
        assert!((height - x - 0.5).abs() < 0.02, "{row:?}");
    }
}
