//! Map files that others published.

use std::path::PathBuf;
use throng_maps::*;
use throng_nav::*;

pub fn data(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("THRONG_DATA").expect("THRONG_DATA")).join(path)
}

#[test]
#[ignore = "needs THRONG_DATA"]
fn odd_maps_read_or_are_refused_by_name() {
    let read = |name| MapReader::default().read(data(name));
    let plain = read("maps/Berlin_0_256.map").unwrap();
    assert_eq!(
        read("odd/Berlin_0_256-crlf.map").unwrap().terrains(),
        plain.terrains()
    );
    let wet = read("odd/battleground.map").unwrap();
    assert!(
        [Terrain::SHALLOWS, Terrain::WATER]
            .iter()
            .all(|kind| wet.terrains().contains(kind))
    );
    let error = read("odd/battleground-octile-corner.map").unwrap_err();
    assert!(
        error
            .to_string()
            .contains(".map:1: unknown map type `octile-corner`")
    );
}

#[test]
#[ignore = "needs THRONG_DATA"]
fn tiled_maps_are_refused_until_a_layer_is_named_as_walls() {
    for (name, layer, size, walls) in [
        (
            "northstar/demo_128.tmx",
            "Tile Layer 1",
            (128, 128),
            128 * 128,
        ),
        ("rs-tiled/tiled_flipped.tmx", "Tile Layer 1", (2, 2), 4),
        (
            "rs-tiled/tiled_base64_zlib_infinite.tmx",
            "Background",
            (48, 48),
            48 * 48,
        ),
    ] {
        let path = data("tiled").join(name);
        let error = MapReader::default().read(&path).unwrap_err().to_string();
        assert!(
            error.contains("nothing marks walls") && error.contains(layer),
            "{error}"
        );
        let grid = MapReader::default()
            .with_settings(MapSettings::default().layer(layer, "wall").clone())
            .read(&path)
            .unwrap();
        assert_eq!((grid.size().width(), grid.size().height()), size, "{name}");
        let closed = grid
            .terrains()
            .iter()
            .filter(|&&kind| kind == Terrain::WALL);
        assert_eq!(closed.count(), walls, "{name}");
    }
}
