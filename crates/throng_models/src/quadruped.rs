//! The rig and the seven clips of an animal on four legs.

use std::f32::consts::FRAC_PI_2;

use bevy_math::prelude::*;

use crate::{
    figure::{BoneId, Figure},
    motion::{Gait, Leg, Pose, ease, wave},
};

pub const LEG_LENGTH: f32 = 0.36;
pub const PAW_HEIGHT: f32 = 0.04;

pub struct Quadruped {
    pub body: BoneId,
    pub head: BoneId,
    pub jaw: BoneId,
    pub tail: BoneId,
    /// Front left, front right, hind left, hind right.
    pub legs: [Leg; 4],
}

impl Quadruped {
    /// A figure with bones and clips, and nothing on it yet.
    pub fn new() -> (Self, Figure) {
        let mut figure = Figure::default();
        let body = figure.bone("body", None, Vec3::Y * (LEG_LENGTH + PAW_HEIGHT));
        let head = figure.bone("head", Some(body), vec3(0.0, 0.14, 0.3));
        let jaw = figure.bone("jaw", Some(head), vec3(0.0, -0.03, 0.16));
        let tail = figure.bone("tail", Some(body), vec3(0.0, 0.12, -0.32));
        let corners = [
            ("front left", 1.0, 1.0),
            ("front right", -1.0, 1.0),
            ("hind left", 1.0, -1.0),
            ("hind right", -1.0, -1.0),
        ];
        let legs = corners.map(|(name, x, z)| Leg {
            knee: -z,
            ..Leg::new(
                &mut figure,
                name,
                body,
                vec3(0.095 * x, 0.0, 0.22 * z),
                LEG_LENGTH,
            )
        });
        let animal = Self {
            body,
            head,
            jaw,
            tail,
            legs,
        };
        let clips: [(_, _, fn(&Self, &mut Pose, f32)); 7] = [
            ("idle", 2.4, Self::idle),
            ("walk", 0.6, Self::trot),
            ("run", 0.45, Self::gallop),
            ("talk", 2.0, Self::howl),
            ("work", 0.7, Self::dig),
            ("attack", 0.7, Self::bite),
            ("die", 0.8, Self::die),
        ];
        for (name, seconds, act) in clips {
            figure.animate(name, seconds, |pose, phase| act(&animal, pose, phase));
        }
        (animal, figure)
    }

    /// Moves the body and places the paws, all in leg lengths.
    fn stance(&self, pose: &mut Pose, body: Vec3, paws: [Vec3; 4]) {
        pose.shift(self.body, body * LEG_LENGTH);
        for (leg, paw) in self.legs.into_iter().zip(paws) {
            leg.reach(pose, body, paw);
        }
    }

    fn idle(&self, pose: &mut Pose, phase: f32) {
        self.stance(
            pose,
            Vec3::Y * (-0.05 + 0.015 * wave(phase, 2.0)),
            [Vec3::ZERO; 4],
        );
        pose.turn(self.head, 0.0, 0.35 * wave(phase, 1.0).powi(3), 0.0);
        pose.turn(self.tail, -0.3, 0.3 * wave(phase, 2.0), 0.0);
    }

    fn trot(&self, pose: &mut Pose, phase: f32) {
        let gait = Gait {
            reach: 0.55,
            lift: 0.3,
            planted: 0.4,
        };
        let paws = [0.0, 0.5, 0.5, 0.0].map(|lag| gait.foot(phase + lag));
        self.stance(pose, Vec3::Y * (-0.19 + 0.02 * wave(phase, 2.0)), paws);
        pose.pitch(self.head, 0.1 + 0.05 * wave(phase, 2.0));
        pose.turn(self.tail, 0.0, 0.25 * wave(phase, 1.0), 0.0);
    }

    fn gallop(&self, pose: &mut Pose, phase: f32) {
        let gait = Gait {
            reach: 0.6,
            lift: 0.45,
            planted: 0.25,
        };
        let paws = [0.0, 0.1, 0.5, 0.6].map(|lag| gait.foot(phase + lag));
        self.stance(pose, Vec3::Y * (-0.25 + 0.05 * wave(phase, 1.0)), paws);
        pose.pitch(self.head, 0.2 + 0.1 * wave(phase, 1.0));
        pose.pitch(self.jaw, 0.3);
        pose.pitch(self.tail, 0.3 - 0.2 * wave(phase, 1.0));
    }

    fn howl(&self, pose: &mut Pose, phase: f32) {
        let howl = ease(phase, &[(0.0, 0.0), (0.25, 1.0), (0.75, 1.0), (1.0, 0.0)]);
        self.stance(pose, vec3(0.0, -0.05, -0.15 * howl), [Vec3::ZERO; 4]);
        pose.pitch(self.head, -0.9 * howl);
        pose.pitch(self.jaw, howl * (0.4 + 0.1 * wave(phase, 4.0)));
        pose.pitch(self.tail, -0.3 - 0.4 * howl);
    }

    fn dig(&self, pose: &mut Pose, phase: f32) {
        let scrape = Gait {
            reach: 0.3,
            lift: 0.3,
            planted: 0.5,
        };
        let front = |lag| scrape.foot(2.0 * phase + lag) + Vec3::Z * 0.2;
        self.stance(
            pose,
            Vec3::Y * -0.25,
            [front(0.0), front(0.5), Vec3::ZERO, Vec3::ZERO],
        );
        pose.pitch(self.head, 0.7);
        pose.turn(self.tail, 0.8, 0.4 * wave(phase, 2.0), 0.0);
    }

    fn bite(&self, pose: &mut Pose, phase: f32) {
        let lunge = ease(
            phase,
            &[(0.0, 0.0), (0.3, -0.6), (0.5, 1.0), (0.6, 1.0), (1.0, 0.0)],
        );
        self.stance(pose, vec3(0.0, -0.22, 0.5 * lunge), [Vec3::ZERO; 4]);
        pose.pitch(self.head, 0.15 - 0.2 * lunge);
        pose.pitch(
            self.jaw,
            ease(phase, &[(0.0, 0.1), (0.45, 0.8), (0.55, 0.0), (1.0, 0.1)]),
        );
        pose.pitch(self.tail, 0.5);
    }

    fn die(&self, pose: &mut Pose, phase: f32) {
        let fall = ease(phase, &[(0.1, 0.0), (0.7, 1.0), (0.85, 0.94), (1.0, 1.0)]);
        self.stance(pose, Vec3::Y * (-0.05 - 0.2 * fall), [Vec3::ZERO; 4]);
        pose.shift(
            self.body,
            vec3(-0.08 * fall, -0.02 - 0.24 * fall * fall, 0.0),
        );
        pose.turn(self.body, 0.0, 0.0, FRAC_PI_2 * fall);
        pose.pitch(self.head, 0.3 * fall);
        pose.pitch(self.jaw, 0.35 * fall);
        pose.pitch(self.tail, -0.3 - 0.4 * fall);
    }
}
