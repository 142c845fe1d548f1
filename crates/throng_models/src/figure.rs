//! A character under construction: bones, painted faces and clips.

use bevy_math::prelude::*;

use crate::{motion::Pose, shape::Shape};

/// Each becomes a material. Colours are in the vertices.
#[derive(Clone, Copy, PartialEq)]
pub enum Finish {
    Matte,
    Metal,
    /// Takes the agent's tint.
    Dyed,
    Glowing,
}

/// An sRGB colour as `0xRRGGBB`, and a finish.
#[derive(Clone, Copy)]
pub struct Paint(pub u32, pub Finish);

pub const fn matte(color: u32) -> Paint {
    Paint(color, Finish::Matte)
}

pub const fn metal(color: u32) -> Paint {
    Paint(color, Finish::Metal)
}

#[derive(Clone, Copy, PartialEq)]
pub struct BoneId(pub usize);

pub struct Bone {
    pub name: String,
    pub parent: Option<BoneId>,
    /// In the figure's space. No bone is turned at rest.
    pub joint: Vec3,
}

#[derive(Clone, Copy)]
pub struct Corner {
    pub position: Vec3,
    /// It follows both equally, and often they are the same.
    pub bones: [BoneId; 2],
}

pub struct Face {
    pub corners: Vec<Corner>,
    pub paint: Paint,
}

pub struct Clip {
    pub name: &'static str,
    pub seconds: f32,
    /// Evenly spaced, from the start to the end.
    pub keys: Vec<Pose>,
}

#[derive(Default)]
pub struct Figure {
    pub bones: Vec<Bone>,
    pub faces: Vec<Face>,
    pub clips: Vec<Clip>,
}

impl Figure {
    const SPANS_IN_A_CLIP: u8 = 20;

    /// Adds a bone whose joint is `offset` from its parent's.
    pub fn bone(
        &mut self,
        name: impl Into<String>,
        parent: Option<BoneId>,
        offset: Vec3,
    ) -> BoneId {
        let joint = parent.map_or(Vec3::ZERO, |parent| self.bones[parent.0].joint) + offset;
        self.bones.push(Bone {
            name: name.into(),
            parent,
            joint,
        });
        BoneId(self.bones.len() - 1)
    }

    /// Fixes a shape to a bone, with its origin at the joint.
    pub fn add(&mut self, bone: BoneId, paint: Paint, shape: Shape) {
        self.add_skinned(bone, paint, shape, |_| [bone; 2]);
    }

    /// Fixes a shape to a left bone, and its mirror image to the right one.
    pub fn add_pair(&mut self, [left, right]: [BoneId; 2], paint: Paint, shape: Shape) {
        self.add(right, paint, shape.clone().mirrored());
        self.add(left, paint, shape);
    }

    /// Hangs a shape from `upper` so that it bends at the joint of `lower`.
    pub fn add_limb(&mut self, [upper, lower]: [BoneId; 2], paint: Paint, shape: Shape) {
        let bend = self.bones[lower.0].joint.y;
        self.add_skinned(upper, paint, shape, |position| match position.y - bend {
            ..-0.001 => [lower; 2],
            0.001.. => [upper; 2],
            _ => [upper, lower],
        });
    }

    /// Adds a clip from a function that sets the pose at a phase from 0 to 1.
    pub fn animate(&mut self, name: &'static str, seconds: f32, act: impl Fn(&mut Pose, f32)) {
        let key = |key| {
            let mut pose = Pose::rest(self.bones.len());
            act(&mut pose, f32::from(key) / f32::from(Self::SPANS_IN_A_CLIP));
            pose
        };
        let keys = (0..=Self::SPANS_IN_A_CLIP).map(key).collect();
        self.clips.push(Clip {
            name,
            seconds,
            keys,
        });
    }

    fn add_skinned(
        &mut self,
        origin: BoneId,
        paint: Paint,
        shape: Shape,
        bones: impl Fn(Vec3) -> [BoneId; 2],
    ) {
        let joint = self.bones[origin.0].joint;
        for points in shape.map(|point| point + joint).0 {
            let corners = points.into_iter().map(|position| Corner {
                position,
                bones: bones(position),
            });
            self.faces.push(Face {
                corners: corners.collect(),
                paint,
            });
        }
    }
}
