//! Writes a figure as binary glTF.

use bevy_math::prelude::*;
use bytemuck::{Pod, cast_slice};
use serde_json::{Value, json};

use crate::figure::{Bone, Clip, Face, Figure, Finish};

const UNSIGNED_BYTE: u32 = 5121;
const UNSIGNED_SHORT: u32 = 5123;
const FLOAT: u32 = 5126;

pub fn encode(name: &str, figure: &Figure) -> Vec<u8> {
    let mut data = Data::default();
    let (mut primitives, mut materials) = (Vec::new(), Vec::new());
    for finish in [Finish::Matte, Finish::Metal, Finish::Dyed, Finish::Glowing] {
        let faces: Vec<_> = figure
            .faces
            .iter()
            .filter(|face| face.paint.1 == finish)
            .collect();
        if let Some(first) = faces.first() {
            primitives.push(primitive(&faces, materials.len(), &mut data));
            materials.push(material(finish, first.paint.0));
        }
    }
    let bones = figure.bones.len();
    let mut nodes: Vec<_> = (0..bones).map(|bone| node(figure, bone)).collect();
    nodes.push(json!({ "name": name, "mesh": 0, "skin": 0 }));
    let unbind = |bone: &Bone| Mat4::from_translation(-bone.joint).to_cols_array();
    let inverse_binds = data.floats(figure.bones.iter().map(unbind));
    let animations: Vec<_> = figure
        .clips
        .iter()
        .map(|clip| animation(figure, clip, &mut data))
        .collect();
    let document = json!({
        "asset": { "version": "2.0", "generator": "throng_models" },
        "scene": 0,
        "scenes": [{ "nodes": [0, bones] }],
        "nodes": nodes,
        "meshes": [{ "name": name, "primitives": primitives }],
        "materials": materials,
        "skins": [{ "joints": (0..bones).collect::<Vec<_>>(), "inverseBindMatrices": inverse_binds }],
        "animations": animations,
        "accessors": data.accessors,
        "bufferViews": data.views,
        "buffers": [{ "byteLength": data.bytes.len() }],
    });
    let mut text = document.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let length = |bytes: usize| (bytes as u32).to_le_bytes();
    let total = length(28 + text.len() + data.bytes.len());
    let header = [
        *b"glTF",
        2_u32.to_le_bytes(),
        total,
        length(text.len()),
        *b"JSON",
    ];
    [
        header.as_flattened(),
        &text,
        &length(data.bytes.len()),
        b"BIN\0",
        &data.bytes,
    ]
    .concat()
}

fn material(finish: Finish, color: u32) -> Value {
    let (name, metallic, roughness) = match finish {
        Finish::Matte => ("matte", 0.0, 0.9),
        // Only a little metallic, since the demo has no environment for metal to mirror.
        Finish::Metal => ("metal", 0.25, 0.45),
        Finish::Dyed => ("tint", 0.0, 0.9),
        Finish::Glowing => ("glow", 0.0, 1.0),
    };
    let glow = if finish == Finish::Glowing {
        linear(color)
    } else {
        [0.0; 3]
    };
    json!({
        "name": name,
        "pbrMetallicRoughness": { "metallicFactor": metallic, "roughnessFactor": roughness },
        "emissiveFactor": glow.map(round),
    })
}

fn primitive(faces: &[&Face], material: usize, data: &mut Data) -> Value {
    let corners = || {
        faces
            .iter()
            .flat_map(|face| face.corners.iter().map(move |corner| (face, corner)))
    };
    let mut indices = Vec::new();
    let mut first = 0;
    for count in faces.iter().map(|face| face.corners.len() as u16) {
        indices.extend((first + 2..first + count).flat_map(|last| [first, last - 1, last]));
        first += count;
    }
    let bytes = |shares: [f32; 4]| shares.map(|share| (share * 255.0).round() as u8);
    let joints = corners().map(|(_, corner)| match corner.bones.map(|bone| bone.0 as u8) {
        [a, b] if a == b => ([a, 0, 0, 0], [u8::MAX, 0, 0, 0]),
        [a, b] => ([a, b, 0, 0], [128, 127, 0, 0]),
    });
    let (joints, weights): (Vec<_>, Vec<_>) = joints.unzip();
    let colors =
        corners().map(|(face, _)| bytes(Vec3::from(linear(face.paint.0)).extend(1.0).into()));
    json!({
        "attributes": {
            "POSITION": data.floats(corners().map(|(_, corner)| corner.position.to_array())),
            "NORMAL": data.floats(corners().map(|(face, _)| normal(face).to_array())),
            "COLOR_0": data.shares(&colors.collect::<Vec<_>>()),
            "JOINTS_0": data.accessor(&joints, UNSIGNED_BYTE, "VEC4"),
            "WEIGHTS_0": data.shares(&weights),
        },
        "indices": data.accessor(&indices, UNSIGNED_SHORT, "SCALAR"),
        "material": material,
    })
}

fn normal(face: &Face) -> Vec3 {
    let hub = face.corners[0].position;
    let fan = face
        .corners
        .array_windows()
        .map(|[a, b]| (a.position - hub).cross(b.position - hub));
    fan.sum::<Vec3>().normalize()
}

fn linear(color: u32) -> [f32; 3] {
    let [_, channels @ ..] = color.to_be_bytes();
    channels.map(|channel| (f32::from(channel) / 255.0).powf(2.2))
}

fn offset(figure: &Figure, bone: usize) -> Vec3 {
    let Bone { parent, joint, .. } = figure.bones[bone];
    joint - parent.map_or(Vec3::ZERO, |parent| figure.bones[parent.0].joint)
}

fn node(figure: &Figure, bone: usize) -> Value {
    let translation = offset(figure, bone).to_array().map(round);
    let mut node = json!({ "name": figure.bones[bone].name, "translation": translation });
    let is_child = |child: &usize| {
        figure.bones[*child]
            .parent
            .is_some_and(|parent| parent.0 == bone)
    };
    let children: Vec<_> = (0..figure.bones.len()).filter(is_child).collect();
    if !children.is_empty() {
        node["children"] = children.into();
    }
    node
}

/// Whatever moves in any clip has a channel in all, so that a player that blends them needs no rest pose.
fn animation(figure: &Figure, clip: &Clip, data: &mut Data) -> Value {
    let spans = (clip.keys.len() - 1) as f32;
    let input = data.floats((0..clip.keys.len()).map(|key| [clip.seconds * key as f32 / spans]));
    let every_key = || figure.clips.iter().flat_map(|clip| &clip.keys);
    let (mut samplers, mut channels) = (Vec::new(), Vec::new());
    let mut channel = |node: usize, path: &str, output: usize| {
        channels
            .push(json!({ "sampler": samplers.len(), "target": { "node": node, "path": path } }));
        samplers.push(json!({ "input": input, "output": output }));
    };
    for bone in 0..figure.bones.len() {
        if every_key().any(|key| key.rotations[bone] != Quat::IDENTITY) {
            let rotations = clip.keys.iter().map(|key| key.rotations[bone].to_array());
            channel(bone, "rotation", data.floats(rotations));
        }
        if every_key().any(|key| key.shifts[bone] != Vec3::ZERO) {
            let places = clip
                .keys
                .iter()
                .map(|key| (offset(figure, bone) + key.shifts[bone]).to_array());
            channel(bone, "translation", data.floats(places));
        }
    }
    json!({ "name": clip.name, "samplers": samplers, "channels": channels })
}

/// Drops the last bits, in which sines differ between platforms, and the sign of zero.
fn round(number: f32) -> f32 {
    (number * 8192.0).round() / 8192.0 + 0.0
}

/// The binary chunk. Each method returns the index of a new accessor.
#[derive(Default)]
struct Data {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

impl Data {
    fn accessor<T: Pod>(&mut self, elements: &[T], component: u32, shape: &str) -> usize {
        let index = self.accessors.len();
        let (start, length) = (self.bytes.len(), size_of_val(elements));
        self.views
            .push(json!({ "buffer": 0, "byteOffset": start, "byteLength": length }));
        self.bytes.extend(cast_slice(elements));
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        let count = elements.len();
        self.accessors.push(json!({ "bufferView": index, "componentType": component, "count": count, "type": shape }));
        index
    }

    fn shares(&mut self, elements: &[[u8; 4]]) -> usize {
        let index = self.accessor(elements, UNSIGNED_BYTE, "VEC4");
        self.accessors[index]["normalized"] = true.into();
        index
    }

    fn floats<const N: usize>(&mut self, elements: impl Iterator<Item = [f32; N]>) -> usize
    where
        [f32; N]: Pod,
    {
        let elements: Vec<_> = elements.map(|element| element.map(round)).collect();
        let shape = match N {
            1 => "SCALAR",
            3 => "VEC3",
            4 => "VEC4",
            _ => "MAT4",
        };
        let index = self.accessor(&elements, FLOAT, shape);
        // Positions and times must state their bounds.
        if N <= 3 {
            for (name, pick) in [("min", f32::min as fn(_, _) -> _), ("max", f32::max)] {
                let bound = |axis: usize| elements.iter().map(|element| element[axis]).reduce(pick);
                self.accessors[index][name] = (0..N).filter_map(bound).collect();
            }
        }
        index
    }
}
