//! The models that tests use: the demo's, outside ones, and odd ones made here.

use bevy::prelude::*;
use bevy_throng_render::{BakeError, BakeLimits, BakedCharacter, Character, CharacterModel, Fit};
use serde_json::{Value, json};
use std::{
    fs,
    path::{Path, PathBuf},
};

pub const CAST: [&str; 6] = ["villager", "hero", "goblin", "skeleton", "wolf", "ogre"];
pub const FOX: &str = "fox/Fox.glb";
pub const SOLDIER: &str = "kenney-soldier/character-soldier.glb";

pub fn demo_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../assets/models")
}

pub fn outside_folder() -> PathBuf {
    Path::new(&std::env::var("THRONG_DATA").expect("THRONG_DATA is not set")).join("models")
}

pub fn demo_model(name: &str) -> Vec<u8> {
    fs::read(demo_folder().join(name).with_extension("glb")).unwrap()
}

pub fn outside_model(file: &str) -> Vec<u8> {
    fs::read(outside_folder().join(file)).unwrap()
}

/// For baking by hand, where the handle is not used.
pub fn character() -> Character {
    Character::new(Handle::default()).with_fit(Fit::AsAuthored)
}

pub fn bake(glb: &[u8], character: &Character) -> BakedCharacter {
    let model = CharacterModel::from_bytes(glb).unwrap();
    bake_model(character.clone(), &model, BakeLimits::default()).unwrap()
}

pub fn bake_model(
    character: Character,
    model: &CharacterModel,
    limits: BakeLimits,
) -> Result<BakedCharacter, BakeError> {
    let mut models = Assets::default();
    // The handle that `character` gives its characters.
    models.insert(&Handle::default(), model.clone()).unwrap();
    character.bake_from(&models, limits)
}

#[derive(Clone)]
pub struct GltfFile {
    pub json: Value,
    pub binary: Vec<u8>,
}

impl GltfFile {
    /// One triangle that does not move, a cell tall.
    pub fn statue() -> Self {
        let json = json!({
            "asset": { "version": "2.0" },
            "scenes": [{ "nodes": [0] }],
            "nodes": [{ "mesh": 0 }],
            "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        });
        let mut file = Self {
            json,
            binary: Vec::new(),
        };
        file.floats(&[[-0.3, 0.0, 0.0], [0.3, 0.0, 0.0], [0.0, 1.0, 0.0]]);
        file
    }

    pub fn from_glb(glb: &[u8]) -> Self {
        let glb = gltf::Glb::from_slice(glb).unwrap();
        let json = serde_json::from_slice(&glb.json).unwrap();
        Self {
            json,
            binary: glb.bin.unwrap().into(),
        }
    }

    /// The statue, with an animation of each name that slides it `distance` forward in a second.
    pub fn sliding(names: &[&str], distance: f32) -> Self {
        let mut file = Self::statue();
        for name in names {
            let slide = file.floats(&[[0.0; 3], [0.0, 0.0, distance]]);
            file.animate(name, "LINEAR", &[0.0, 1.0], &[(0, "translation", slide)]);
        }
        file
    }

    /// A skinned column with a morph target, a mirrored accessory on a bone, and a part that moves by
    /// itself, in every kind of interpolation.
    pub fn oddity() -> Self {
        let mut file = Self::statue();
        let column = file.floats(&[
            [-0.2, 0.0, 0.0],
            [0.2, 0.0, 0.1],
            [-0.2, 1.0, 0.1],
            [0.2, 1.0, 0.0],
            [-0.2, 2.0, 0.0],
            [0.2, 2.0, 0.1],
        ]);
        let joints = file.accessor(&[[0_u8, 1, 0, 0]; 6], 5121, "VEC4");
        let weights = file.accessor(
            &[u16::MAX, u16::MAX, 40_000, 20_000, 0, 0].map(|low| [low, u16::MAX - low, 0, 0]),
            5123,
            "VEC4",
        );
        file.json["accessors"][weights]["normalized"] = true.into();
        let binds = file.floats(
            &[Mat4::IDENTITY, Mat4::from_translation(Vec3::NEG_Y)].map(|it| it.to_cols_array()),
        );
        let (places, bulges) = (
            file.accessor(&[2_u8, 5], 5121, "SCALAR"),
            file.floats(&[[-0.5, 0.0, 0.0], [0.3, 0.2, 0.0]]),
        );
        let fan = file.accessor(&[0_u8, 1, 3, 2], 5121, "SCALAR");
        let bulge = file.push("accessors", json!({
            "componentType": 5126, "type": "VEC3", "count": 6,
            "sparse": { "count": 2, "indices": { "bufferView": places, "componentType": 5121 }, "values": { "bufferView": bulges } },
        }));
        file.push(
            "meshes",
            json!({ "weights": [0.25], "primitives": [{
                "mode": 5, "material": 0, "targets": [{ "POSITION": bulge }],
                "attributes": { "POSITION": column, "JOINTS_0": joints, "WEIGHTS_0": weights },
            }]}),
        );
        file.push(
            "meshes",
            json!({ "primitives": [
                { "mode": 6, "material": 1, "indices": fan, "attributes": { "POSITION": column } },
                { "mode": 1, "attributes": { "POSITION": column } },
            ]}),
        );
        let tilt = Mat4::from_rotation_translation(Quat::from_rotation_z(0.2), Vec3::X * 0.1);
        file.json["materials"] =
            json!([{ "name": "skin" }, { "name": "flag", "doubleSided": true }]);
        file.json["skins"] = json!([{ "joints": [2, 3], "inverseBindMatrices": binds }]);
        file.json["nodes"] = json!([
            { "mesh": 0, "translation": [1, 0, 0] },
            { "matrix": tilt.to_cols_array(), "children": [2] },
            { "children": [3] },
            { "translation": [0, 1, 0], "children": [4] },
            { "mesh": 2, "translation": [0.3, 0.8, 0], "scale": [-0.3, 0.3, 0.3] },
            // The transform of a skinned mesh's own node must be ignored.
            { "mesh": 1, "skin": 0, "translation": [5, 5, 5] },
            // In no scene.
            { "mesh": 0, "translation": [9, 9, 9] },
        ]);
        file.json["scenes"] = json!([{ "nodes": [0, 1, 5] }]);

        let turns = [0.0, 2.0, -0.6].map(|angle| Quat::from_rotation_x(angle).to_array());
        let moves = [[1.0, 0.0, 0.0], [1.0, 0.7, 0.4], [0.5, 0.0, -0.3]];
        let sizes = [[1.0, 1.0, 1.0], [1.3, 0.8, 1.0], [1.0, 1.2, 0.7]];
        for (name, interpolation) in [
            ("linear", "LINEAR"),
            ("step", "STEP"),
            ("spline", "CUBICSPLINE"),
        ] {
            let channels = [
                (3, "rotation", file.keys(interpolation, &turns)),
                (0, "translation", file.keys(interpolation, &moves)),
                (2, "scale", file.keys(interpolation, &sizes)),
                (
                    5,
                    "weights",
                    file.keys(interpolation, &[[0.0], [1.0], [0.4]]),
                ),
            ];
            file.animate(name, interpolation, &[2.0, 2.37, 3.5], &channels);
        }
        file
    }

    pub fn push(&mut self, list: &str, item: Value) -> usize {
        let mut items = self.json[list].as_array().cloned().unwrap_or_default();
        items.push(item);
        self.json[list] = items.into();
        self.json[list].as_array().unwrap().len() - 1
    }

    pub fn floats<const N: usize>(&mut self, elements: &[[f32; N]]) -> usize {
        let shape = match N {
            1 => "SCALAR".into(),
            16 => "MAT4".into(),
            _ => format!("VEC{N}"),
        };
        let index = self.accessor(elements.as_flattened(), 5126, &shape);
        self.json["accessors"][index]["count"] = elements.len().into();
        index
    }

    /// Stores a file's bytes as an image.
    pub fn image(&mut self, bytes: &[u8]) -> usize {
        let accessor = self.accessor(bytes, 5121, "SCALAR");
        let view = self.json["accessors"][accessor]["bufferView"].clone();
        self.push("images", json!({ "bufferView": view }))
    }

    pub fn glb(&self) -> Vec<u8> {
        let mut json = self.json.clone();
        json["buffers"] = json!([{ "byteLength": self.binary.len() }]);
        let mut text = json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |number: usize| (number as u32).to_le_bytes();
        let header = [
            *b"glTF",
            word(2),
            word(28 + text.len() + self.binary.len()),
            word(text.len()),
            *b"JSON",
        ];
        [
            header.as_flattened(),
            &text,
            &word(self.binary.len()),
            b"BIN\0",
            &self.binary,
        ]
        .concat()
    }

    pub fn accessor<T: bytemuck::Pod>(
        &mut self,
        elements: &[T],
        component: u32,
        shape: &str,
    ) -> usize {
        let view = json!({ "buffer": 0, "byteOffset": self.binary.len(), "byteLength": size_of_val(elements) });
        let view = self.push("bufferViews", view);
        self.binary.extend(bytemuck::cast_slice(elements));
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        let count = elements.len();
        self.push("accessors", json!({ "bufferView": view, "componentType": component, "count": count, "type": shape }))
    }

    fn keys<const N: usize>(&mut self, interpolation: &str, values: &[[f32; N]]) -> usize {
        if interpolation != "CUBICSPLINE" {
            return self.floats(values);
        }
        let with_tangents: Vec<_> = values
            .iter()
            .flat_map(|&value| [[-0.7; N], value, [1.1; N]])
            .collect();
        self.floats(&with_tangents)
    }

    fn animate(
        &mut self,
        name: &str,
        interpolation: &str,
        times: &[f32],
        outputs: &[(usize, &str, usize)],
    ) {
        let input = self.floats(times.as_chunks::<1>().0);
        let (mut samplers, mut channels) = (Vec::new(), Vec::new());
        for (node, path, output) in outputs {
            channels.push(
                json!({ "sampler": samplers.len(), "target": { "node": node, "path": path } }),
            );
            samplers
                .push(json!({ "input": input, "output": output, "interpolation": interpolation }));
        }
        self.push(
            "animations",
            json!({ "name": name, "samplers": samplers, "channels": channels }),
        );
    }
}
