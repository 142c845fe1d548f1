use bevy_math::prelude::*;

use crate::{
    biped::{Biped, Build},
    figure::{Figure, Finish, Paint, matte, metal},
    quadruped::{LEG_LENGTH, PAW_HEIGHT, Quadruped},
    shape::Shape,
};

const IVORY: Paint = matte(0xeee6d0);
const HIDE: Paint = matte(0x70482c);
const SHADE: Paint = matte(0x2b2428);

pub fn goblin() -> Figure {
    let (body, mut figure) = Biped::new(Build {
        leg: 0.32,
        torso: 0.27,
        arm: 0.32,
        hip_width: 0.07,
        shoulder_width: 0.16,
        limb: 0.042,
        stoop: 0.3,
        slowness: 0.85,
    });
    let (skin, dark_skin) = (matte(0x7fb844), matte(0x5f9636));
    body.add_legs(&mut figure, skin, dark_skin);
    body.add_arms(&mut figure, skin, dark_skin);
    figure.add(
        body.hips,
        HIDE,
        Shape::stack(6, &[(-0.09, 0.14, 0.12), (0.05, 0.11, 0.09)]),
    );
    let jerkin = [(0.02, 0.11, 0.095), (0.21, 0.13, 0.1), (0.28, 0.075, 0.06)];
    figure.add(body.chest, matte(0x9a5a34), Shape::stack(6, &jerkin));

    figure.add(
        body.head,
        skin,
        Shape::lump(8, 0.165, 0.125, 0.135).at(0.0, 0.11, 0.02),
    );
    figure.add(
        body.head,
        dark_skin,
        Shape::spike(0.24, 0.055, 0.018)
            .leaned(1.2)
            .at(0.14, 0.12, 0.0)
            .paired(),
    );
    figure.add(
        body.head,
        dark_skin,
        Shape::spike(0.1, 0.026, 0.03)
            .pitched(1.8)
            .at(0.0, 0.1, 0.15),
    );
    let eye = Shape::patch(0.026, 0.015)
        .leaned(-0.35)
        .at(0.05, 0.145, 0.158);
    figure.add(body.head, Paint(0xffd83d, Finish::Glowing), eye.paired());
    figure.add(
        body.head,
        IVORY,
        Shape::spike(0.045, 0.012, 0.01)
            .at(0.05, 0.03, 0.15)
            .paired(),
    );
    figure.add(
        body.head,
        matte(0xb5432c),
        Shape::spike(0.12, 0.025, 0.09)
            .pitched(-0.3)
            .at(0.0, 0.225, 0.0),
    );

    let knife = Shape::stack(
        4,
        &[(0.03, 0.008, 0.02), (0.19, 0.008, 0.045), (0.32, 0.0, 0.0)],
    );
    figure.add(
        body.hands[1],
        metal(0xb9c2c9),
        knife.forward().at(0.0, -0.02, 0.0),
    );
    figure
}

pub fn skeleton() -> Figure {
    let (body, mut figure) = Biped::new(Build {
        leg: 0.46,
        torso: 0.38,
        arm: 0.38,
        hip_width: 0.075,
        shoulder_width: 0.17,
        limb: 0.028,
        stoop: 0.08,
        slowness: 1.1,
    });
    body.add_legs(&mut figure, IVORY, IVORY);
    body.add_arms(&mut figure, IVORY, IVORY);
    let rags = matte(0x5b4a86);
    figure.add(
        body.hips,
        rags,
        Shape::stack(6, &[(-0.11, 0.135, 0.1), (0.04, 0.1, 0.065)]),
    );
    figure.add(
        body.chest,
        IVORY,
        Shape::block(0.02, 0.19, 0.02).at(0.0, 0.2, -0.03),
    );
    for (height, width) in [(0.13, 0.085), (0.2, 0.11), (0.27, 0.125)] {
        let rib = [
            (height, width * 0.9, width * 0.65),
            (height + 0.035, width, width * 0.72),
        ];
        figure.add(body.chest, IVORY, Shape::stack(6, &rib));
    }
    figure.add(
        body.chest,
        rags,
        Shape::stack(6, &[(0.315, 0.18, 0.105), (0.39, 0.07, 0.06)]),
    );

    figure.add(
        body.head,
        IVORY,
        Shape::lump(8, 0.135, 0.115, 0.13).at(0.0, 0.18, 0.0),
    );
    figure.add(
        body.head,
        IVORY,
        Shape::stack(4, &[(0.01, 0.06, 0.05), (0.1, 0.08, 0.07)]).at(0.0, 0.0, 0.045),
    );
    figure.add(
        body.head,
        SHADE,
        Shape::block(0.033, 0.035, 0.012)
            .at(0.052, 0.17, 0.122)
            .paired(),
    );
    figure.add(
        body.head,
        SHADE,
        Shape::patch(0.05, 0.007).at(0.0, 0.05, 0.108),
    );
    figure.add(
        body.head,
        Paint(0x5fe6ff, Finish::Glowing),
        Shape::patch(0.013, 0.013).at(0.05, 0.168, 0.136).paired(),
    );

    let hand = body.hands[1];
    figure.add(
        hand,
        HIDE,
        Shape::block(0.014, 0.014, 0.26).at(0.0, -0.02, 0.18),
    );
    let axe = Shape::stack(4, &[(-0.16, 0.004, 0.1), (0.03, 0.02, 0.035)]);
    figure.add(hand, metal(0x9d948c), axe.at(0.0, -0.02, 0.37));
    figure
}

pub fn wolf() -> Figure {
    let (body, mut figure) = Quadruped::new();
    let (fur, dark, pale) = (matte(0x8791a1), matte(0x596273), matte(0xdfe2e6));
    let trunk = [
        (-0.35, 0.07, 0.07),
        (-0.25, 0.125, 0.115),
        (-0.02, 0.11, 0.1),
        (0.14, 0.13, 0.13),
    ];
    figure.add(
        body.body,
        fur,
        Shape::stack(6, &trunk).forward().at(0.0, 0.05, 0.0),
    );
    let ruff = [(0.03, 0.12, 0.12), (0.14, 0.165, 0.175), (0.35, 0.1, 0.11)];
    figure.add(
        body.body,
        dark,
        Shape::stack(6, &ruff).pitched(1.4).at(0.0, 0.03, 0.0),
    );
    let rings = [
        (-LEG_LENGTH, 0.028, 0.028),
        (-LEG_LENGTH / 2.0, 0.033, 0.038),
        (0.04, 0.048, 0.075),
    ];
    for leg in body.legs {
        figure.add_limb([leg.thigh, leg.shin], fur, Shape::stack(4, &rings));
        let paw = Shape::stack(4, &[(-PAW_HEIGHT, 0.038, 0.055), (0.02, 0.032, 0.038)]);
        figure.add(leg.foot, pale, paw.at(0.0, 0.0, 0.012));
    }
    let backward = |shape: Shape| shape.pitched(-1.6);
    figure.add(
        body.tail,
        dark,
        backward(Shape::stack(5, &[(-0.03, 0.025, 0.025), (0.2, 0.06, 0.06)])),
    );
    figure.add(
        body.tail,
        pale,
        backward(Shape::stack(5, &[(0.2, 0.06, 0.06), (0.35, 0.0, 0.0)])),
    );

    figure.add(
        body.head,
        fur,
        Shape::lump(6, 0.115, 0.11, 0.1)
            .forward()
            .at(0.0, 0.04, 0.08),
    );
    let muzzle = Shape::stack(4, &[(0.0, 0.055, 0.04), (0.15, 0.035, 0.026)]);
    figure.add(body.head, pale, muzzle.forward().at(0.0, 0.015, 0.17));
    figure.add(
        body.head,
        SHADE,
        Shape::block(0.022, 0.016, 0.016).at(0.0, 0.035, 0.32),
    );
    figure.add(
        body.head,
        dark,
        Shape::spike(0.13, 0.04, 0.022)
            .leaned(0.25)
            .at(0.065, 0.11, 0.04)
            .paired(),
    );
    let eye = Shape::block(0.018, 0.01, 0.012)
        .leaned(-0.35)
        .at(0.052, 0.085, 0.178);
    figure.add(body.head, Paint(0xffb52e, Finish::Glowing), eye.paired());
    figure.add(
        body.jaw,
        pale,
        Shape::stack(4, &[(0.0, 0.045, 0.02), (0.14, 0.028, 0.01)]).forward(),
    );
    figure
}

/// The boss: twice a villager's height.
pub fn ogre() -> Figure {
    let (body, mut figure) = Biped::new(Build {
        leg: 0.72,
        torso: 0.98,
        arm: 0.86,
        hip_width: 0.23,
        shoulder_width: 0.58,
        limb: 0.16,
        stoop: 0.2,
        slowness: 1.5,
    });
    let (skin, dark_skin, iron) = (matte(0xc2503f), matte(0x96382f), metal(0x5d616e));
    body.add_legs(&mut figure, dark_skin, iron);
    body.add_arms(&mut figure, skin, dark_skin);
    figure.add(
        body.hips,
        HIDE,
        Shape::stack(8, &[(-0.26, 0.47, 0.38), (0.1, 0.39, 0.31)]),
    );
    figure.add(
        body.chest,
        iron,
        Shape::stack(8, &[(0.04, 0.42, 0.34), (0.18, 0.43, 0.36)]),
    );
    figure.add(
        body.chest,
        metal(0xf0bf4c),
        Shape::lump(6, 0.11, 0.03, 0.1)
            .forward()
            .at(0.0, 0.11, 0.36),
    );
    let trunk = [
        (0.16, 0.39, 0.33),
        (0.42, 0.44, 0.38),
        (0.8, 0.52, 0.33),
        (1.02, 0.28, 0.2),
    ];
    figure.add(body.chest, skin, Shape::stack(8, &trunk));
    let on_shoulder = |shape: Shape| shape.leaned(0.45).at(0.03, 0.08, 0.0);
    figure.add_pair(
        body.upper_arms,
        iron,
        on_shoulder(Shape::lump(6, 0.23, 0.13, 0.22)),
    );
    figure.add_pair(
        body.upper_arms,
        IVORY,
        on_shoulder(Shape::spike(0.36, 0.08, 0.08)),
    );
    figure.add_pair(
        body.hands,
        iron,
        Shape::block(0.135, 0.08, 0.135).at(0.0, 0.14, 0.0),
    );

    let head = body.head;
    figure.add(
        head,
        skin,
        Shape::lump(8, 0.22, 0.21, 0.21).at(0.0, 0.18, 0.12),
    );
    figure.add(
        head,
        dark_skin,
        Shape::lump(4, 0.2, 0.08, 0.14).at(0.0, 0.04, 0.24),
    );
    figure.add(
        head,
        IVORY,
        Shape::spike(0.15, 0.03, 0.03)
            .leaned(0.2)
            .at(0.13, 0.08, 0.35)
            .paired(),
    );
    figure.add(
        head,
        SHADE,
        Shape::block(0.07, 0.02, 0.025)
            .leaned(-0.35)
            .at(0.08, 0.275, 0.325)
            .paired(),
    );
    let eye = Shape::block(0.036, 0.02, 0.012)
        .leaned(-0.35)
        .at(0.075, 0.225, 0.325);
    figure.add(head, Paint(0xffe14d, Finish::Glowing), eye.paired());
    let horn = Shape::stack(
        5,
        &[
            (0.0, 0.07, 0.07),
            (0.16, 0.06, 0.06),
            (0.3, 0.04, 0.04),
            (0.42, 0.0, 0.0),
        ],
    );
    let curl = |point: Vec3| point - Vec3::X * 1.5 * point.y * point.y;
    figure.add(
        head,
        IVORY,
        horn.map(curl).leaned(1.1).at(0.15, 0.3, 0.1).paired(),
    );

    let hand = body.hands[1];
    let club = [
        (-0.2, 0.05, 0.05),
        (0.35, 0.06, 0.06),
        (0.85, 0.16, 0.16),
        (1.0, 0.1, 0.1),
    ];
    figure.add(
        hand,
        matte(0x8a6240),
        Shape::stack(6, &club).forward().at(0.0, -0.07, 0.0),
    );
    for turn in 0..5 {
        let stud = Shape::spike(0.27, 0.07, 0.07).leaned(turn as f32 * std::f32::consts::TAU / 5.0);
        figure.add(hand, iron, stud.at(0.0, -0.07, 0.8));
    }
    figure
}
