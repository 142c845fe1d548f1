//! Broken files give errors that name the cause, and never a panic.

use bevy_throng_render::{BakeLimits, CharacterModel};
use serde_json::{Value, json};

use crate::files::*;

#[test]
fn each_fault_is_named() {
    let faults = [
        (
            "/accessors/0/count",
            json!(4),
            "accessor 0 lies outside its buffer view",
        ),
        ("/accessors/0/count", json!(1_u64 << 40), "and the limit is"),
        (
            "/accessors/0/type",
            json!("VEC2"),
            "2 components where 3 are needed",
        ),
        (
            "/bufferViews/0/byteOffset",
            json!(1 << 20),
            "buffer view 0 lies outside its buffer",
        ),
        ("/nodes/0/mesh", json!(8), "Mesh 8 does not exist"),
        ("/nodes/3/children", json!([1]), "its own ancestor"),
        ("/nodes/3/children", json!([2]), "node 2 has two parents"),
        ("/skins/0/joints", json!([2]), "uses joint 1 of 1"),
        ("/scenes/0/nodes", json!([]), "no triangles"),
        (
            "/animations/0/samplers/0/output",
            json!(0),
            r#"animation "linear" does not have one value for each key"#,
        ),
    ];
    for (pointer, value, cause) in faults {
        let mut file = GltfFile::oddity();
        *file.json.pointer_mut(pointer).unwrap() = value;
        let error = CharacterModel::from_bytes(&file.glb())
            .err()
            .expect(cause)
            .to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn compressed_meshes_are_refused_by_name() {
    let mut file = GltfFile::statue();
    file.json["extensionsRequired"] = json!(["KHR_draco_mesh_compression"]);
    let error = CharacterModel::from_bytes(&file.glb())
        .err()
        .unwrap()
        .to_string();
    assert!(error.contains("KHR_draco_mesh_compression"), "{error}");
}

#[test]
fn a_file_cut_anywhere_is_an_error() {
    let mut glb = GltfFile::oddity().glb();
    for length in (0..glb.len()).step_by(7) {
        assert!(
            CharacterModel::from_bytes(&glb[..length]).is_err(),
            "cut to {length} bytes"
        );
    }
    glb[8..12].copy_from_slice(&3_u32.to_le_bytes());
    assert!(CharacterModel::from_bytes(&glb).is_err());
}

fn pointers_to_numbers(value: &Value, here: String) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Number(_) => return vec![here],
        Value::Array(items) => items
            .iter()
            .enumerate()
            .map(|(at, item)| (at.to_string(), item))
            .collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, item)| (key.clone(), item))
            .collect(),
        _ => Vec::new(),
    };
    children
        .into_iter()
        .flat_map(|(key, child)| pointers_to_numbers(child, format!("{here}/{key}")))
        .collect()
}

#[test]
fn any_number_may_be_wrong_and_the_outcome_is_an_error_or_finite_vertices() {
    let mut whole = GltfFile::oddity();
    for (index, name) in ["idle", "walk", "run"].into_iter().enumerate() {
        whole.json["animations"][index]["name"] = name.into();
    }
    let (mut baked_count, mut refused) = (0, 0);
    for pointer in pointers_to_numbers(&whole.json, String::new()) {
        for wrong in [
            json!(0),
            json!(3),
            json!(500),
            json!(u64::MAX),
            json!(-1e38),
        ] {
            let mut file = whole.clone();
            *file.json.pointer_mut(&pointer).unwrap() = wrong;
            let model = CharacterModel::from_bytes(&file.glb()).ok();
            let mut limits = BakeLimits::default();
            limits.max_texture_side = 128;
            let Some(baked) =
                model.and_then(|model| crate::files::bake_model(character(), &model, limits).ok())
            else {
                refused += 1;
                continue;
            };
            let corners = baked
                .triangles(bevy_throng::action::Clip::WALK, 0.4)
                .into_flattened();
            assert!(corners.iter().all(|corner| corner.is_finite()), "{pointer}");
            baked_count += 1;
        }
    }
    assert!(
        baked_count > 100 && refused > 100,
        "{baked_count} baked, {refused} refused"
    );
}
