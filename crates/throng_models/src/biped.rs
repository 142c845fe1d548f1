//! The rig, the limbs and the seven clips that everyone on two legs shares.

use std::f32::consts::FRAC_PI_2;

use bevy_math::prelude::*;

use crate::{
    figure::{BoneId, Figure, Paint},
    motion::{Gait, Leg, Pose, ease, wave},
    shape::Shape,
};

const ANKLE_HEIGHT: f32 = 0.06;
/// Pairs of limbs are left, then right.
const SIDES: [(&str, f32); 2] = [("left", 1.0), ("right", -1.0)];

/// Lengths are in cells; widths are from the middle.
#[derive(Clone, Copy)]
pub struct Build {
    pub leg: f32,
    pub torso: f32,
    pub arm: f32,
    pub hip_width: f32,
    pub shoulder_width: f32,
    /// Half the thickness of a leg.
    pub limb: f32,
    /// How far it bends forward, in radians.
    pub stoop: f32,
    /// Stretches every clip: a giant is slow.
    pub slowness: f32,
}

pub struct Biped {
    build: Build,
    root: BoneId,
    pub hips: BoneId,
    pub chest: BoneId,
    pub head: BoneId,
    pub upper_arms: [BoneId; 2],
    pub forearms: [BoneId; 2],
    pub hands: [BoneId; 2],
    pub legs: [Leg; 2],
}

impl Biped {
    /// A figure with bones and clips, and nothing on it yet.
    pub fn new(build: Build) -> (Self, Figure) {
        let mut figure = Figure::default();
        let root = figure.bone("root", None, Vec3::ZERO);
        let hips = figure.bone("hips", Some(root), Vec3::Y * (build.leg + ANKLE_HEIGHT));
        let chest = figure.bone("chest", Some(hips), Vec3::ZERO);
        let head = figure.bone("head", Some(chest), Vec3::Y * build.torso);
        let [left, right] = SIDES.map(|(side, x)| {
            let shoulder = vec3(x * build.shoulder_width, build.torso * 0.86, 0.0);
            let segment = Vec3::NEG_Y * build.arm / 2.0;
            let upper = figure.bone(format!("{side} arm"), Some(chest), shoulder);
            let fore = figure.bone(format!("{side} forearm"), Some(upper), segment);
            [
                upper,
                fore,
                figure.bone(format!("{side} hand"), Some(fore), segment),
            ]
        });
        let [upper_arms, forearms, hands] = [0, 1, 2].map(|part| [left[part], right[part]]);
        let legs = SIDES.map(|(side, x)| {
            Leg::new(
                &mut figure,
                side,
                hips,
                Vec3::X * x * build.hip_width,
                build.leg,
            )
        });
        let biped = Self {
            build,
            root,
            hips,
            chest,
            head,
            upper_arms,
            forearms,
            hands,
            legs,
        };
        let clips: [(_, _, fn(&Self, &mut Pose, f32)); 7] = [
            ("idle", 2.8, Self::idle),
            ("walk", 0.8, Self::walk),
            ("run", 0.55, Self::run),
            ("talk", 2.0, Self::talk),
            ("work", 1.1, Self::work),
            ("attack", 0.8, Self::attack),
            ("die", 0.9, Self::die),
        ];
        for (name, seconds, act) in clips {
            figure.animate(name, seconds * build.slowness, |pose, phase| {
                act(&biped, pose, phase)
            });
        }
        (biped, figure)
    }

    pub fn add_arms(&self, figure: &mut Figure, sleeves: Paint, hands: Paint) {
        let (length, half) = (self.build.arm, self.build.limb * 0.85);
        let rings = [(-length, 0.8), (-length / 2.0, 0.95), (half, 1.1)];
        let arm = Shape::stack(4, &rings.map(|(y, out)| (y, out * half, out * half)));
        for side in 0..2 {
            figure.add_limb(
                [self.upper_arms[side], self.forearms[side]],
                sleeves,
                arm.clone(),
            );
        }
        let size = half.max(0.035);
        let fist = Shape::stack(
            4,
            &[
                (-1.3 * size, 0.75 * size, 0.8 * size),
                (0.4 * size, size, size),
            ],
        );
        figure.add_pair(self.hands, hands, fist);
    }

    pub fn add_legs(&self, figure: &mut Figure, trousers: Paint, shoes: Paint) {
        let (length, half) = (self.build.leg, self.build.limb);
        let rings = [(-length, 0.8), (-length / 2.0, 0.95), (0.02, 1.15)];
        let leg = Shape::stack(4, &rings.map(|(y, out)| (y, out * half, out * half)));
        for Leg { thigh, shin, .. } in self.legs {
            figure.add_limb([thigh, shin], trousers, leg.clone());
        }
        let size = half.max(0.04);
        let shoe = Shape::stack(
            4,
            &[
                (-ANKLE_HEIGHT, size * 1.1, size * 1.8),
                (size * 0.6, size, size * 1.1),
            ],
        );
        let toes_ahead =
            |point: Vec3| point + Vec3::Z * size * if point.y < 0.0 { 0.7 } else { 0.1 };
        figure.add_pair(self.legs.map(|leg| leg.foot), shoes, shoe.map(toes_ahead));
    }

    /// Moves the hips and places the feet, all in leg lengths.
    fn stance(&self, pose: &mut Pose, hips: Vec3, feet: [Vec3; 2]) {
        pose.shift(self.hips, hips * self.build.leg);
        for (leg, foot) in self.legs.into_iter().zip(feet) {
            leg.reach(pose, hips, foot);
        }
    }

    /// Bows and twists the chest, while the head mostly keeps looking ahead.
    fn bend(&self, pose: &mut Pose, bow: f32, twist: f32) {
        let bow = bow + self.build.stoop;
        pose.turn(self.chest, bow, twist, 0.0);
        pose.turn(self.head, -0.75 * bow, -0.8 * twist, 0.0);
    }

    /// Raises an arm forward, bends its elbow, and spreads it from the body.
    fn arm(&self, pose: &mut Pose, side: usize, raise: f32, elbow: f32, spread: f32) {
        pose.turn(
            self.upper_arms[side],
            -raise - self.build.stoop,
            0.0,
            SIDES[side].1 * spread,
        );
        pose.pitch(self.forearms[side], -elbow);
    }

    fn idle(&self, pose: &mut Pose, phase: f32) {
        let breath = wave(phase, 2.0);
        self.stance(pose, Vec3::Y * (-0.025 + 0.012 * breath), [Vec3::ZERO; 2]);
        self.bend(pose, 0.015 * breath, 0.0);
        pose.turn(
            self.head,
            -0.75 * self.build.stoop,
            0.35 * wave(phase, 1.0).powi(3),
            0.0,
        );
        (0..2).for_each(|side| self.arm(pose, side, -0.05, 0.4 + 0.05 * breath, 0.14));
    }

    fn walk(&self, pose: &mut Pose, phase: f32) {
        let gait = Gait {
            reach: 0.54,
            lift: 0.24,
            planted: 0.5,
        };
        let hips = Vec3::Y * (-0.105 - 0.06 * wave(phase + 0.125, 2.0));
        self.stance(pose, hips, [gait.foot(phase), gait.foot(phase + 0.5)]);
        let swing = wave(phase + 0.25, 1.0);
        self.bend(pose, 0.07, 0.14 * swing);
        self.arm(pose, 0, -0.65 * swing, 0.5 - 0.2 * swing, 0.14);
        self.arm(pose, 1, 0.65 * swing, 0.5 + 0.2 * swing, 0.14);
    }

    fn run(&self, pose: &mut Pose, phase: f32) {
        let gait = Gait {
            reach: 0.54,
            lift: 0.5,
            planted: 0.3,
        };
        let hips = Vec3::Y * (-0.17 - 0.05 * wave(phase - 0.025, 2.0));
        self.stance(pose, hips, [gait.foot(phase), gait.foot(phase + 0.5)]);
        let swing = wave(phase + 0.3, 1.0);
        self.bend(pose, 0.3, 0.22 * swing);
        self.arm(pose, 0, -0.9 * swing, 1.4, 0.2);
        self.arm(pose, 1, 0.9 * swing, 1.4, 0.2);
    }

    fn talk(&self, pose: &mut Pose, phase: f32) {
        self.stance(
            pose,
            Vec3::Y * (-0.03 + 0.015 * wave(phase, 2.0)),
            [Vec3::ZERO; 2],
        );
        self.bend(pose, 0.02, 0.12 * wave(phase, 1.0));
        pose.turn(
            self.head,
            0.12 * wave(phase, 3.0) - self.build.stoop,
            0.0,
            0.1 * wave(phase, 1.0),
        );
        self.arm(pose, 0, 0.2, 0.9 + 0.35 * wave(phase, 1.0), 0.3);
        self.arm(
            pose,
            1,
            0.55 + 0.2 * wave(phase, 1.0),
            1.2 + 0.45 * wave(phase, 2.0),
            0.4,
        );
    }

    fn work(&self, pose: &mut Pose, phase: f32) {
        let up = ease(phase, &[(0.0, 0.0), (0.55, 1.0), (0.8, 0.0), (1.0, 0.0)]);
        self.stance(
            pose,
            vec3(0.0, -0.2 + 0.13 * up, -0.1),
            [Vec3::Z * 0.2, Vec3::Z * -0.25],
        );
        self.bend(pose, 0.6 - 0.55 * up, 0.0);
        pose.pitch(self.head, 0.1 - self.build.stoop);
        self.arm(pose, 0, 0.9 + 0.3 * up, 0.5, -0.1);
        self.arm(pose, 1, 0.95 + 1.2 * up, 0.25 + 0.7 * up, 0.1 + 0.2 * up);
    }

    fn attack(&self, pose: &mut Pose, phase: f32) {
        let wind_up = ease(phase, &[(0.0, 0.0), (0.35, 1.0), (0.55, 0.0), (1.0, 0.0)]);
        let strike = ease(phase, &[(0.35, 0.0), (0.55, 1.0), (0.65, 1.0), (1.0, 0.0)]);
        let hips = vec3(0.0, -0.12 - 0.12 * strike, 0.2 * strike - 0.1 * wind_up);
        self.stance(pose, hips, [Vec3::Z * 0.35, Vec3::Z * -0.3]);
        self.bend(
            pose,
            0.1 - 0.3 * wind_up + 0.35 * strike,
            0.45 * strike - 0.5 * wind_up,
        );
        self.arm(pose, 0, 0.4 - 0.6 * strike, 1.0, 0.35);
        self.arm(
            pose,
            1,
            0.4 + 2.0 * wind_up + 0.8 * strike,
            0.8 - 0.7 * strike,
            0.2 + 0.25 * wind_up,
        );
        pose.pitch(self.hands[1], 0.8 * strike);
    }

    fn die(&self, pose: &mut Pose, phase: f32) {
        let reel = ease(phase, &[(0.0, 0.0), (0.25, 1.0), (0.7, 0.0), (1.0, 0.0)]);
        let fall = ease(phase, &[(0.15, 0.0), (0.7, 1.0), (0.85, 0.94), (1.0, 1.0)]);
        let Build {
            leg,
            shoulder_width,
            stoop,
            ..
        } = self.build;
        self.stance(
            pose,
            Vec3::Y * (-0.02 - 0.25 * reel),
            [Vec3::ZERO, Vec3::Y * 0.12 * fall],
        );
        pose.pitch(self.root, -FRAC_PI_2 * fall);
        // It slides as it falls, so that it lies on its own cell.
        pose.shift(
            self.root,
            vec3(0.0, 0.55 * shoulder_width, 1.2 * leg) * fall,
        );
        pose.pitch(self.chest, stoop * (1.0 - fall) - 0.3 * reel);
        pose.turn(self.head, 0.25 * fall - 0.3 * reel, 0.6 * fall, 0.0);
        for side in 0..2 {
            self.arm(
                pose,
                side,
                1.1 * reel - stoop * fall,
                0.4 - 0.35 * fall,
                0.15 + fall,
            );
            pose.pitch(self.hands[side], 1.5 * fall);
        }
    }
}
