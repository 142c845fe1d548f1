//! OBJ, glTF and height maps.

use crate::outside_data::data;
use std::fs;
use throng_maps::*;
use throng_nav::*;

fn read(files: &[(&str, &[u8])], settings: &mut MapSettings) -> Result<Grid, FileError> {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    let reader = MapReader::default().with_settings(settings.cell_size(1.0).clone());
    reader.read(folder.path().join(files[0].0))
}

fn floor(grid: &Grid, point: [f64; 3]) -> Option<(Terrain, f64)> {
    let heights = grid.heights().unwrap();
    let cell = heights.cell_at_world(point)?;
    Some((grid.terrain(cell)?, heights.world_point(cell)[1]))
}

#[test]
fn an_obj_has_concave_faces_names_and_every_kind_of_index() {
    let text = "# An L, and a roof over its corner.\r\nmtllib a.mtl\no Yard\nusemtl Road.001\n\
        v 8 0 4\nv 8 0 0\nv 0 0 0\nv 0 0 8\nv 4 0 8\nv 4 0 4\nvn 0 1 0\nf 1//1 2//1 3//1 \\\n4/1/1 5 6\n\
        o Roof\nusemtl Tiles\nv 0 3 0\nv 0 3 3\nv 3 3 3\nv 3 3 0\nf -4 -3 -2 -1";
    let read = |settings: &mut MapSettings| read(&[("a.OBJ", text.as_bytes())], settings);
    let grid = read(&mut MapSettings::default()).unwrap();
    assert_eq!(floor(&grid, [6.5, 0.0, 1.5]), Some((Terrain::ROAD, 0.0)));
    assert_eq!(floor(&grid, [4.5, 0.0, 4.5]), None);
    assert_eq!(floor(&grid, [1.5, 9.0, 1.5]), Some((Terrain::GROUND, 3.0)));
    let grid = read(
        MapSettings::default()
            .ignore_layer("roof")
            .layer("yard", "mud"),
    )
    .unwrap();
    assert_eq!(floor(&grid, [1.5, 9.0, 1.5]), Some((Terrain::MUD, 0.0)));
    let error = read(MapSettings::default().ignore_layer("Sky")).unwrap_err();
    assert!(error.cause.contains("`Sky`"), "{error}");
}

#[test]
fn a_bad_obj_is_refused_with_its_line() {
    for (text, cause) in [
        ("v 0 0 0\nv 0 nan 0", "a.obj:2: `nan` is no finite number"),
        ("v 0,5 0 0", "a.obj:1: `0,5`"),
        (
            "v 0 0 0\n\nf 1 1 2",
            "a.obj:3: `2` is none of the 1 vertices",
        ),
        ("<html>", "a.obj:1: `<html>` is no keyword"),
        ("v 0 0 0", "no faces"),
    ] {
        let error = read(&[("a.obj", text.as_bytes())], &mut MapSettings::default()).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[cfg(feature = "gltf")]
mod gltf {
    use super::*;
    use serde_json::{Value, json};

    /// A square of side 1 with padded vertices, and its indices.
    fn square() -> Vec<u8> {
        let corners = [[0, 0, 0, 9], [0, 0, 1, 9], [1, 0, 0, 9], [1, 0, 1, 9_u8]];
        let corners = corners
            .as_flattened()
            .iter()
            .flat_map(|&at| f32::from(at).to_le_bytes());
        let indices = [0, 1, 2, 2, 1, 3].into_iter().flat_map(u16::to_le_bytes);
        corners.chain(indices).collect()
    }

    /// The square as a turned yard, and over that as a mirrored strip.
    fn document(buffer: Value) -> Value {
        let half = 0.5_f64.sqrt();
        json!({
            "asset": { "version": "2.0" },
            "scenes": [{ "nodes": [0] }],
            "nodes": [
                { "translation": [100, 2, 0], "children": [1, 2] },
                { "mesh": 0, "scale": [4, 1, 10], "rotation": [0, half, 0, half] },
                { "mesh": 1, "matrix": [-3, 0, 0, 0, 0, 1, 0, 0, 0, 0, 3, 0, 3, 5, -3, 1] },
            ],
            "meshes": [
                { "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1, "material": 0 }] },
                { "primitives": [{ "attributes": { "POSITION": 0 }, "mode": 5 }] },
            ],
            "materials": [{ "name": "Mud" }],
            "accessors": [
                { "bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3" },
                { "bufferView": 1, "componentType": 5123, "count": 6, "type": "SCALAR" },
            ],
            "bufferViews": [
                { "buffer": 0, "byteLength": 64, "byteStride": 16 },
                { "buffer": 0, "byteOffset": 64, "byteLength": 12 },
            ],
            "buffers": [buffer],
        })
    }

    fn glb(document: &Value) -> Vec<u8> {
        let chunk =
            |kind: &[u8], bytes: &[u8]| [&(bytes.len() as u32).to_le_bytes(), kind, bytes].concat();
        let mut text = document.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let chunks = [chunk(b"JSON", &text), chunk(b"BIN\0", &square())].concat();
        [
            &b"glTF\x02\0\0\0"[..],
            &(chunks.len() as u32 + 12).to_le_bytes(),
            &chunks,
        ]
        .concat()
    }

    #[test]
    fn nodes_place_meshes_wherever_their_data_is() {
        use base64::Engine;
        let encoded = base64::engine::general_purpose::STANDARD.encode(square());
        let text = |uri: &str| document(json!({ "uri": uri })).to_string().into_bytes();
        for (name, bytes) in [
            ("a.glb", glb(&document(json!({})))),
            ("a.gltf", text("a%20b.bin")),
            (
                "a.gltf",
                text(&format!("data:application/octet-stream;base64,{encoded}")),
            ),
        ] {
            let grid = read(
                &[(name, &bytes), ("a b.bin", &square())],
                &mut MapSettings::default(),
            )
            .unwrap();
            assert_eq!((grid.size().width(), grid.size().height()), (10, 4));
            assert_eq!(floor(&grid, [108.5, 9.0, -1.5]), Some((Terrain::MUD, 2.0)));
            assert_eq!(
                floor(&grid, [101.5, 9.0, -1.5]),
                Some((Terrain::GROUND, 7.0))
            );
        }
    }

    #[test]
    fn a_bad_file_is_refused_with_the_cause() {
        let refusal = |bytes: &[u8]| {
            read(&[("a.glb", bytes)], &mut MapSettings::default())
                .unwrap_err()
                .cause
        };
        for (pointer, value, cause) in [
            (
                "/nodes/0/children/1",
                json!(0),
                "node 0 is in the scene twice",
            ),
            ("/nodes/1/mesh", json!(7), "lacks mesh 7"),
            ("/accessors/0/count", json!(5), "reaches beyond its data"),
            ("/accessors/0/count", json!(3), "a vertex that it lacks"),
            ("/accessors/0/count", json!(u32::MAX), "more than"),
            (
                "/buffers/0",
                json!({ "uri": "gone.bin" }),
                "cannot read `gone.bin`",
            ),
        ] {
            let mut document = document(json!({}));
            *document.pointer_mut(pointer).unwrap() = value;
            let refusal = refusal(&glb(&document));
            assert!(refusal.contains(cause), "{refusal}");
        }
        let whole = glb(&document(json!({})));
        assert!(
            (4..whole.len())
                .step_by(37)
                .all(|end| refusal(&whole[..end]).contains("cut off"))
        );
    }
}

#[cfg(feature = "png")]
#[test]
fn a_height_map_of_16_bits_keeps_them() {
    let mut png = std::io::Cursor::new(Vec::new());
    let picture = image::ImageBuffer::from_fn(9, 4, |x, _| image::Luma([x as u16 * 100]));
    picture.write_to(&mut png, image::ImageFormat::Png).unwrap();
    let grid = read(
        &[("a.png", png.get_ref())],
        MapSettings::default().height_map(327.675),
    )
    .unwrap();
    assert_eq!(grid.view(MoveClass::WALKER).unwrap().open_cells(), 36);
    let (_, height) = floor(&grid, [5.5, 9.0, 1.5]).unwrap();
    assert!((height - 2.5).abs() < 0.01, "{height}");
}

/// How far a point is over or under the nearest face.
fn off_the_surface(meshes: &[LevelMesh], [x, y, z]: [f64; 3]) -> f64 {
    let faces = meshes.iter().flat_map(|mesh| {
        (mesh.triangles.iter()).map(|face| face.map(|corner| mesh.positions[corner as usize]))
    });
    let heights = faces.filter_map(|[a, b, c]| {
        let area = |p: [f64; 3], q: [f64; 3]| (p[0] - x) * (q[2] - z) - (p[2] - z) * (q[0] - x);
        let shares = [area(b, c), area(c, a), area(a, b)];
        let [u, v, w] = shares.map(|share| share / shares.iter().sum::<f64>());
        (u >= -1e-6 && v >= -1e-6 && w >= -1e-6).then_some(u * a[1] + v * b[1] + w * c[1])
    });
    heights.fold(f64::MAX, |least, height| least.min((height - y).abs()))
}

#[test]
#[ignore = "needs THRONG_DATA"]
fn outside_data_queries_are_walked_as_on_a_navigation_mesh() {
    // The shortest ways across a mesh of `rerecast` for the same agent, seen from above.
    const LENGTHS: [f32; 21] = [
        59.8, 49.7, 43.6, 44.6, 44.0, 17.1, 43.9, 41.6, 39.8, 39.0, 19.6, 29.9, 16.9, 24.0, 23.1,
        34.4, 28.2, 38.8, 25.1, 28.0, 16.9,
    ];
    let (reader, path) = (MapReader::default(), data("meshes/nav_test.obj"));
    let (grid, meshes) = (
        reader.read(&path).unwrap(),
        reader.read_meshes(&path).unwrap().unwrap(),
    );
    let (view, heights) = (
        grid.view(MoveClass::WALKER).unwrap(),
        grid.heights().unwrap(),
    );
    let queries = fs::read_to_string(path.with_file_name("nav_mesh_test.txt")).unwrap();
    let queries = Vec::from_iter(queries.lines().filter(|line| line.starts_with("pf")));
    assert_eq!(queries.len(), LENGTHS.len());
    for (query, wanted) in queries.into_iter().zip(LENGTHS) {
        let numbers = Vec::from_iter(
            query
                .split_whitespace()
                .filter_map(|word| word.parse().ok()),
        );
        let [from, to] = [0, 1].map(|end| {
            let point = heights.space().to_zone(numbers.as_chunks().0[end]);
            Waypoint::center(view.cell_near(point, 1).unwrap(), 0.0)
        });
        let (query, mut route) = (RouteQuery::new(from.cell, to.cell), Route::default());
        Searcher::default().find(&grid, &query, &mut route).unwrap();
        route.straighten(&grid, MoveClass::WALKER, from.cell.into(), 0);
        let walked = route.walked(view, from, to.at);
        let legs = walked
            .windows(2)
            .map(|leg| (leg[0].at[0] - leg[1].at[0]).hypot(leg[0].at[1] - leg[1].at[1]));
        let length = legs.sum::<f32>() * 0.6;
        assert!(
            (length / wanted - 1.0).abs() < 0.05,
            "{length} for {wanted}"
        );
        for Waypoint {
            cell, at: [x, z], ..
        } in walked
        {
            let y = heights.ground([x, heights.center(cell)[1], z]).unwrap();
            assert!(off_the_surface(&meshes, heights.space().to_world([x, y, z])) < 0.2);
        }
    }
}
