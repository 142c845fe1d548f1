//! Poses, curves, and legs that keep their feet planted.

use std::f32::consts::{PI, TAU};

use bevy_math::prelude::*;

use crate::figure::{BoneId, Figure};

/// For each bone, its turn and how far it has left its place.
pub struct Pose {
    pub rotations: Vec<Quat>,
    pub shifts: Vec<Vec3>,
}

impl Pose {
    pub fn rest(bones: usize) -> Self {
        Self {
            rotations: vec![Quat::IDENTITY; bones],
            shifts: vec![Vec3::ZERO; bones],
        }
    }

    /// A positive pitch bows a spine forward and swings a hanging limb back. A positive roll swings
    /// a hanging limb to the figure's left, +X.
    pub fn turn(&mut self, bone: BoneId, pitch: f32, yaw: f32, roll: f32) {
        self.rotations[bone.0] = Quat::from_euler(EulerRot::YXZ, yaw, pitch, roll);
    }

    pub fn pitch(&mut self, bone: BoneId, pitch: f32) {
        self.turn(bone, pitch, 0.0, 0.0);
    }

    pub fn shift(&mut self, bone: BoneId, shift: Vec3) {
        self.shifts[bone.0] = shift;
    }
}

/// A sine with `cycles` periods as the phase goes from 0 to 1.
pub fn wave(phase: f32, cycles: f32) -> f32 {
    (phase * cycles * TAU).sin()
}

/// Eases through (phase, value) points.
pub fn ease(phase: f32, points: &[(f32, f32)]) -> f32 {
    let next = points
        .iter()
        .position(|&(at, _)| at >= phase)
        .unwrap_or(points.len() - 1)
        .max(1);
    let ((start, from), (end, to)) = (points[next - 1], points[next]);
    let share = ((phase - start) / (end - start)).clamp(0.0, 1.0);
    from.lerp(to, share * share * (3.0 - 2.0 * share))
}

/// How a foot moves through one cycle. Distances are shares of the leg's length.
#[derive(Clone, Copy)]
pub struct Gait {
    /// How far ahead of the hip it lands, and how far behind it leaves.
    pub reach: f32,
    pub lift: f32,
    /// The share of the cycle that it spends on the ground.
    pub planted: f32,
}

impl Gait {
    /// Where the foot is, from its place at rest. On the ground it moves at a constant speed.
    pub fn foot(self, phase: f32) -> Vec3 {
        let phase = phase.fract();
        if phase <= self.planted {
            return Vec3::Z * self.reach * (1.0 - 2.0 * phase / self.planted);
        }
        let swing = (phase - self.planted) / (1.0 - self.planted) * PI;
        vec3(0.0, self.lift * swing.sin(), -self.reach * swing.cos())
    }
}

/// Two equal segments and a foot that stays level.
#[derive(Clone, Copy)]
pub struct Leg {
    pub thigh: BoneId,
    pub shin: BoneId,
    pub foot: BoneId,
    /// 1 if the knee bends forward, and -1 if backward.
    pub knee: f32,
}

impl Leg {
    /// `length` is from the hip to the ankle.
    pub fn new(figure: &mut Figure, name: &str, body: BoneId, hip: Vec3, length: f32) -> Self {
        let segment = Vec3::NEG_Y * length / 2.0;
        let thigh = figure.bone(format!("{name} thigh"), Some(body), hip);
        let shin = figure.bone(format!("{name} shin"), Some(thigh), segment);
        let foot = figure.bone(format!("{name} foot"), Some(shin), segment);
        Self {
            thigh,
            shin,
            foot,
            knee: 1.0,
        }
    }

    /// Bends the leg so that its foot is at `foot` while its hip is at `hip`. Both are measured from
    /// their places at rest, in leg lengths.
    pub fn reach(self, pose: &mut Pose, hip: Vec3, foot: Vec3) {
        let span = foot - hip - Vec3::Y;
        let aim = (-span.z).atan2(-span.y);
        let bend = span.length().min(1.0).acos() * self.knee;
        pose.pitch(self.thigh, aim - bend);
        pose.pitch(self.shin, 2.0 * bend);
        pose.pitch(self.foot, -aim - bend);
    }
}
