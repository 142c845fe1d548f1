use bevy_math::prelude::*;

use crate::{
    biped::{Biped, Build},
    figure::{Figure, Finish, Paint, matte, metal},
    shape::Shape,
};

const SKIN: Paint = matte(0xf0bd96);
const LEATHER: Paint = matte(0x6b4630);
const GOLD: Paint = metal(0xf0bf4c);

const PERSON: Build = Build {
    leg: 0.42,
    torso: 0.36,
    arm: 0.32,
    hip_width: 0.075,
    shoulder_width: 0.185,
    limb: 0.054,
    stoop: 0.0,
    slowness: 1.0,
};

fn add_face(figure: &mut Figure, body: &Biped) {
    figure.add(
        body.head,
        SKIN,
        Shape::lump(8, 0.15, 0.15, 0.14).at(0.0, 0.14, 0.0),
    );
    figure.add(
        body.head,
        matte(0x30262b),
        Shape::patch(0.016, 0.027).at(0.047, 0.15, 0.143).paired(),
    );
    figure.add(
        body.head,
        matte(0xe6a07c),
        Shape::spike(0.035, 0.02, 0.022)
            .forward()
            .at(0.0, 0.105, 0.138),
    );
}

/// The tunic and the cap take the tint, so that it shows from above too.
pub fn villager() -> Figure {
    let (body, mut figure) = Biped::new(PERSON);
    let (cloth, trim) = (Paint(0xf0ece2, Finish::Dyed), Paint(0xbdb8ad, Finish::Dyed));
    body.add_legs(&mut figure, matte(0x66605c), LEATHER);
    body.add_arms(&mut figure, trim, SKIN);
    figure.add(
        body.hips,
        cloth,
        Shape::stack(8, &[(-0.1, 0.175, 0.14), (0.06, 0.13, 0.095)]),
    );
    figure.add(
        body.chest,
        LEATHER,
        Shape::stack(8, &[(0.04, 0.14, 0.105), (0.09, 0.14, 0.105)]),
    );
    figure.add(
        body.chest,
        GOLD,
        Shape::patch(0.025, 0.025).at(0.0, 0.065, 0.108),
    );
    let tunic = [(0.08, 0.13, 0.097), (0.3, 0.16, 0.11), (0.37, 0.1, 0.075)];
    figure.add(body.chest, cloth, Shape::stack(8, &tunic));

    add_face(&mut figure, &body);
    let hair = Shape::stack(8, &[(0.06, 0.14, 0.1), (0.24, 0.165, 0.125)]);
    figure.add(body.head, matte(0x7d4a2b), hair.at(0.0, 0.0, -0.04));
    let cap = [
        (0.0, 0.185, 0.18),
        (0.05, 0.17, 0.165),
        (0.15, 0.095, 0.095),
        (0.23, 0.0, 0.0),
    ];
    let droop = |point: Vec3| point - Vec3::Z * 2.4 * point.y * point.y;
    figure.add(
        body.head,
        cloth,
        Shape::stack(8, &cap)
            .map(droop)
            .pitched(-0.2)
            .at(0.0, 0.21, -0.01),
    );
    figure
}

pub fn hero() -> Figure {
    let (body, mut figure) = Biped::new(Build {
        leg: 0.46,
        torso: 0.39,
        shoulder_width: 0.21,
        limb: 0.06,
        ..PERSON
    });
    let (steel, blue, red) = (metal(0xcfd8e3), matte(0x2f62c9), matte(0xd43d35));
    body.add_legs(&mut figure, matte(0x4a5266), steel);
    body.add_arms(&mut figure, matte(0x7b879c), LEATHER);
    figure.add(
        body.hips,
        blue,
        Shape::stack(8, &[(-0.12, 0.185, 0.15), (0.06, 0.14, 0.1)]),
    );
    figure.add(
        body.chest,
        GOLD,
        Shape::stack(8, &[(0.04, 0.148, 0.11), (0.085, 0.148, 0.11)]),
    );
    let cuirass = [(0.08, 0.135, 0.1), (0.29, 0.18, 0.135), (0.4, 0.11, 0.08)];
    figure.add(body.chest, steel, Shape::stack(8, &cuirass));
    figure.add_pair(
        body.upper_arms,
        steel,
        Shape::lump(6, 0.085, 0.06, 0.085)
            .leaned(0.4)
            .at(0.015, 0.025, 0.0),
    );
    let cape = Shape::stack(4, &[(-0.62, 0.23, 0.012), (0.0, 0.14, 0.012)]);
    figure.add(body.chest, red, cape.pitched(0.26).at(0.0, 0.38, -0.115));

    add_face(&mut figure, &body);
    let dome = [
        (0.195, 0.172, 0.165),
        (0.28, 0.15, 0.145),
        (0.35, 0.06, 0.06),
    ];
    figure.add(body.head, steel, Shape::stack(8, &dome));
    let neck_guard = Shape::stack(8, &[(0.02, 0.175, 0.125), (0.2, 0.168, 0.125)]);
    figure.add(body.head, steel, neck_guard.at(0.0, 0.0, -0.045));
    let plume = Shape::stack(
        4,
        &[(0.0, 0.02, 0.06), (0.11, 0.03, 0.14), (0.17, 0.012, 0.08)],
    );
    figure.add(body.head, red, plume.pitched(-0.4).at(0.0, 0.32, -0.01));

    let [left, right] = body.hands;
    let blade = Shape::stack(
        4,
        &[(0.07, 0.01, 0.035), (0.48, 0.01, 0.035), (0.57, 0.0, 0.0)],
    );
    figure.add(right, metal(0xf2f6fa), blade.forward().at(0.0, -0.025, 0.0));
    figure.add(
        right,
        GOLD,
        Shape::block(0.02, 0.09, 0.015).at(0.0, -0.025, 0.07),
    );
    let on_forearm = |shape: Shape| {
        shape
            .leaned(std::f32::consts::FRAC_PI_2)
            .at(0.055, 0.05, 0.0)
    };
    figure.add(
        left,
        GOLD,
        on_forearm(Shape::stack(8, &[(0.0, 0.17, 0.17), (0.02, 0.17, 0.17)])),
    );
    figure.add(
        left,
        blue,
        on_forearm(Shape::stack(8, &[(0.02, 0.14, 0.14), (0.06, 0.0, 0.0)])),
    );
    figure
}
