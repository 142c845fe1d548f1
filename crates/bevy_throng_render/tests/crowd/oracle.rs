//! Plain, slow skinning by the glTF specification, on the `gltf` crate's readers. It shares no code
//! with the baker.

use bevy::prelude::*;
use gltf::{
    Animation, Gltf, Node, Primitive,
    animation::{Interpolation, Property, util::ReadOutputs},
    mesh::Mode,
};

/// A model, and perhaps another file whose animations move the nodes of the same names.
pub struct Oracle(Gltf, Option<Gltf>);

impl Oracle {
    pub fn new(glb: &[u8]) -> Self {
        Self(Gltf::from_slice_without_validation(glb).unwrap(), None)
    }

    pub fn with_clips(self, glb: &[u8]) -> Self {
        Self(self.0, Some(Self::new(glb).0))
    }

    /// Every triangle of the scene, at a share of the way from an animation's first key to its last.
    pub fn triangles(&self, animation: &str, phase: f32) -> Vec<[Vec3; 3]> {
        let clips = self.1.as_ref().unwrap_or(&self.0);
        let animation = clips
            .animations()
            .find(|it| it.name() == Some(animation))
            .unwrap();
        let blob = clips.blob.as_deref();
        let channels = animation.channels();
        let times: Vec<_> = channels
            .flat_map(|it| it.reader(|_| blob).read_inputs().unwrap())
            .collect();
        let [start, end] =
            [f32::min, f32::max].map(|pick| times.iter().copied().reduce(pick).unwrap());
        let moment = Moment {
            gltf: &self.0,
            clips: self.1.as_ref(),
            animation,
            time: start.lerp(end, phase),
        };
        let mut nodes: Vec<_> = self.0.scenes().next().unwrap().nodes().collect();
        let mut triangles = Vec::new();
        while let Some(node) = nodes.pop() {
            nodes.extend(node.children());
            for primitive in node.mesh().iter().flat_map(|mesh| mesh.primitives()) {
                triangles.extend(moment.triangles(&node, &primitive));
            }
        }
        triangles
    }
}

struct Moment<'a> {
    gltf: &'a Gltf,
    clips: Option<&'a Gltf>,
    animation: Animation<'a>,
    time: f32,
}

impl Moment<'_> {
    fn triangles(&self, node: &Node, primitive: &Primitive) -> Vec<[Vec3; 3]> {
        let blob = self.gltf.blob.as_deref();
        let reader = primitive.reader(|_| blob);
        let mut points: Vec<_> = reader.read_positions().unwrap().map(Vec3::from).collect();
        let at_rest = node.mesh().unwrap().weights().unwrap_or_default().to_vec();
        let weights = self
            .sample(node, Property::MorphTargetWeights)
            .unwrap_or(at_rest);
        for ((moves, _, _), weight) in reader.read_morph_targets().zip(weights) {
            points
                .iter_mut()
                .zip(moves.unwrap())
                .for_each(|(point, by)| *point += weight * Vec3::from(by));
        }
        let mut mirrored = false;
        if let Some(skin) = node.skin() {
            let binds = skin.reader(|_| blob).read_inverse_bind_matrices().unwrap();
            let matrices: Vec<_> = skin
                .joints()
                .zip(binds)
                .map(|(joint, bind)| self.global(&joint) * Mat4::from_cols_array_2d(&bind))
                .collect();
            let pulls = reader
                .read_joints(0)
                .unwrap()
                .into_u16()
                .zip(reader.read_weights(0).unwrap().into_f32());
            for (point, (joints, weights)) in points.iter_mut().zip(pulls) {
                *point = (0..4)
                    .map(|n| weights[n] * matrices[usize::from(joints[n])].transform_point3(*point))
                    .sum();
            }
        } else {
            let matrix = self.global(node);
            mirrored = matrix.determinant() < 0.0;
            points
                .iter_mut()
                .for_each(|point| *point = matrix.transform_point3(*point));
        }
        if let Some(indices) = reader.read_indices() {
            points = indices
                .into_u32()
                .map(|index| points[index as usize])
                .collect();
        }
        let runs = 0..points.len() - 2;
        let corners: Vec<_> = match primitive.mode() {
            Mode::Triangles => runs.step_by(3).map(|n| [n, n + 1, n + 2]).collect(),
            Mode::TriangleStrip => runs.map(|n| [n, n + 1 + n % 2, n + 2 - n % 2]).collect(),
            Mode::TriangleFan => runs.map(|n| [n + 1, n + 2, 0]).collect(),
            _ => Vec::new(),
        };
        let wound = corners
            .into_iter()
            .map(|[a, b, c]| if mirrored { [a, c, b] } else { [a, b, c] });
        wound
            .map(|corners| corners.map(|corner| points[corner]))
            .collect()
    }

    fn global(&self, node: &Node) -> Mat4 {
        let (translation, rotation, scale) = node.transform().decomposed();
        let value =
            |property, at_rest: &[f32]| self.sample(node, property).unwrap_or(at_rest.to_vec());
        let local = Mat4::from_scale_rotation_translation(
            Vec3::from_slice(&value(Property::Scale, &scale)),
            Quat::from_slice(&value(Property::Rotation, &rotation)).normalize(),
            Vec3::from_slice(&value(Property::Translation, &translation)),
        );
        let parent = self
            .gltf
            .nodes()
            .find(|it| it.children().any(|child| child.index() == node.index()));
        parent.map_or(local, |parent| self.global(&parent) * local)
    }

    fn sample(&self, node: &Node, property: Property) -> Option<Vec<f32>> {
        let channel = self.animation.channels().find(|channel| {
            let target = channel.target().node();
            self.clips.map_or(target.index() == node.index(), |_| {
                target.name() == node.name()
            }) && channel.target().property() == property
        })?;
        let reader = channel.reader(|_| self.clips.unwrap_or(self.gltf).blob.as_deref());
        let times: Vec<_> = reader.read_inputs()?.collect();
        let numbers: Vec<_> = match reader.read_outputs()? {
            ReadOutputs::Translations(values) | ReadOutputs::Scales(values) => {
                values.flatten().collect()
            }
            ReadOutputs::Rotations(values) => values.into_f32().flatten().collect(),
            ReadOutputs::MorphTargetWeights(values) => values.into_f32().collect(),
        };
        let keys: Vec<_> = numbers.chunks(numbers.len() / times.len()).collect();
        let from = times
            .iter()
            .rposition(|&time| time <= self.time)
            .unwrap_or(0);
        let to = (from + 1).min(times.len() - 1);
        let span = times[to] - times[from];
        let t = if span > 0.0 {
            ((self.time - times[from]) / span).max(0.0)
        } else {
            0.0
        };
        let (a, b) = (keys[from], keys[to]);
        Some(match channel.sampler().interpolation() {
            Interpolation::Step => a.to_vec(),
            Interpolation::Linear if property == Property::Rotation => Quat::from_slice(a)
                .slerp(Quat::from_slice(b), t)
                .to_array()
                .to_vec(),
            Interpolation::Linear => a.iter().zip(b).map(|(a, b)| a + (b - a) * t).collect(),
            Interpolation::CubicSpline => {
                let (width, t2, t3) = (a.len() / 3, t * t, t * t * t);
                let hermite = |n: usize| {
                    (2.0 * t3 - 3.0 * t2 + 1.0) * a[width + n]
                        + span * (t3 - 2.0 * t2 + t) * a[2 * width + n]
                        + (3.0 * t2 - 2.0 * t3) * b[width + n]
                        + span * (t3 - t2) * b[n]
                };
                (0..width).map(hermite).collect()
            }
        })
    }
}
