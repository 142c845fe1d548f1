//! The looks of items, and of what is planned on a cell.

use super::{
    outline::{MARKER, marker},
    shapes::{Paint, Shapes},
    surface::Surface::{Glow, Plain, Soil},
};
use bevy::prelude::*;
use bevy_throng::{job::Stack, pose::cell_center, prelude::Cell};
use throng_scenes::Labour;

const BLUEPRINT: Paint = Paint(Glow, 0x8fc8ff);
const CLEARING: Paint = Paint(Glow, 0xffb347);
const EARTH: Paint = Paint(Soil, 0x80603f);
const SPOTS: [Vec2; 4] = [
    vec2(-0.22, -0.22),
    vec2(0.22, 0.22),
    vec2(0.22, -0.22),
    vec2(-0.22, 0.22),
];

/// A heap that grows with its amount.
pub(super) fn stack(shapes: &mut Shapes, foot: Vec3, stack: &Stack, scale: f32) {
    let pieces = (stack.amount + 1).isqrt().clamp(1, 7) as usize + usize::from(stack.amount > 1);
    for piece in 0..pieces.min(stack.amount as usize) {
        let heaped = foot + SPOTS[piece % 4].extend((piece / 4) as f32 * 0.24).xzy() * scale;
        let mut round = |colour, rings: &[(f32, f32)]| {
            let rings = Vec::from_iter(
                rings
                    .iter()
                    .map(|(height, radius)| (height * scale, radius * scale)),
            );
            shapes.turned(Paint(Plain, colour), heaped, piece as f32, &rings);
        };
        match stack.kind.name() {
            "stone" => round(0xa9adb5, &[(0.0, 0.2), (0.16, 0.24), (0.3, 0.0)]),
            "grain" => round(
                0xe3c25a,
                &[(0.0, 0.16), (0.18, 0.22), (0.34, 0.07), (0.42, 0.0)],
            ),
            "meal" => {
                round(0xf4eee0, &[(0.0, 0.1), (0.12, 0.21)]);
                round(0xd9622b, &[(0.11, 0.2), (0.2, 0.0)]);
            }
            _ => {
                let (across, up) = [
                    (-0.12, 0.0),
                    (0.12, 0.0),
                    (0.0, 0.2),
                    (0.36, 0.0),
                    (-0.36, 0.0),
                    (0.24, 0.2),
                    (-0.24, 0.2),
                    (0.0, 0.4),
                ][piece];
                let bark = Paint(Plain, [0x94633a, 0xa87445][piece % 2]);
                shapes.block(
                    bark,
                    foot + vec3(0.0, up, across) * scale,
                    vec3(0.85, 0.2, 0.2) * scale,
                );
            }
        }
    }
    if stack.is_forbidden {
        shapes.turned(
            Paint(Glow, 0xf0483e),
            foot,
            0.0,
            &[(0.6, 0.01), (0.75, 0.14), (0.9, 0.0)],
        );
    }
}

pub(super) fn mark(shapes: &mut Shapes, cell: Cell, labour: Labour) {
    let foot = cell_center(cell, 0.0);
    if let Some(middle) = marker(cell, labour) {
        shapes.turned(CLEARING, foot + middle, 0.0, &MARKER);
    }
    let mut crop = |colour, height: f32| {
        shapes.block(EARTH, foot, vec3(0.94, 0.04, 0.94));
        for spot in SPOTS.into_iter().filter(|_| height > 0.0) {
            let rings = [
                (0.0, 0.04),
                (height * 0.6, 0.08 + height * 0.14),
                (height, 0.0),
            ];
            shapes.turned(
                Paint(Plain, colour),
                foot + spot.extend(0.0).xzy(),
                spot.x,
                &rings,
            );
        }
    };
    match labour {
        Labour::Sow => crop(0, 0.0),
        Labour::Grow => crop(0x6fbf4a, 0.32),
        Labour::Reap => crop(0xe8c64f, 0.62),
        Labour::Chop => frame(shapes, CLEARING, foot, Vec2::splat(0.9), 0.04),
        Labour::Wall => frame(shapes, BLUEPRINT, foot, Vec2::splat(0.92), 0.1),
        Labour::Door => frame(shapes, Paint(Glow, 0xffe29a), foot, Vec2::splat(0.7), 0.1),
        Labour::Bed => frame(shapes, BLUEPRINT, foot, vec2(0.6, 0.9), 0.04),
        Labour::Cook => fire(shapes, foot),
        Labour::Mine | Labour::Rest => {}
    }
}

/// Four thin bars round a rectangle.
pub(super) fn frame(shapes: &mut Shapes, paint: Paint, middle: Vec3, size: Vec2, height: f32) {
    for side in [-0.5, 0.5] {
        shapes.block(
            paint,
            middle + Vec3::Z * side * size.y,
            vec3(size.x + 0.06, height, 0.06),
        );
        shapes.block(
            paint,
            middle + Vec3::X * side * size.x,
            vec3(0.06, height, size.y),
        );
    }
}

fn fire(shapes: &mut Shapes, foot: Vec3) {
    for stone in 0..7u8 {
        let around = Vec2::from_angle(f32::from(stone) * 0.9) * 0.44;
        shapes.turned(
            Paint(Plain, 0x77797f),
            foot + around.extend(0.0).xzy(),
            around.x,
            &[(0.0, 0.14), (0.12, 0.13), (0.2, 0.0)],
        );
    }
    shapes.turned(
        Paint(Glow, 0xff8a2b),
        foot,
        0.0,
        &[(0.0, 0.22), (0.2, 0.28), (0.4, 0.16)],
    );
    shapes.turned(Paint(Glow, 0xffd66b), foot, 0.0, &[(0.4, 0.16), (0.8, 0.0)]);
    shapes.lamps.push(foot + Vec3::Y * 1.8);
}
