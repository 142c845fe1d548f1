//! Mobs' ranges and think tiers.

use super::canvas::Canvas;
use crate::{
    DebugUi,
    widgets::{ACCENT, BAD, COOL},
};
use bevy::prelude::*;
use bevy_egui::egui::Stroke;
use bevy_throng::{mob::Mobs, prelude::*};

type Bodies<'w, 's> = Query<'w, 's, (&'static Position, Option<&'static Pose>)>;

pub(super) fn ranges(
    InRef(canvas): InRef<Canvas>,
    debug: Res<DebugUi>,
    mobs: Mobs,
    bodies: Bodies,
) {
    for &agent in &canvas.marked {
        let Some((mob, (position, pose))) = mobs.get(agent).zip(bodies.get(agent).ok()) else {
            continue;
        };
        let strength = if debug.selected == Some(agent) {
            1.0
        } else {
            0.3
        };
        for (range, colour) in [
            (mob.species.view_range, ACCENT),
            (mob.species.chase_range, BAD),
        ] {
            canvas.frame(
                Area::around(position.cell(), range),
                Stroke::new(1.0 + strength, colour.gamma_multiply(strength)),
            );
        }
        if let Some((other, other_pose)) = mob.target.and_then(|target| bodies.get(target).ok())
            && other.zone() == position.zone()
        {
            let ends = [
                canvas.view.feet(position, pose),
                canvas.view.feet(other, other_pose),
            ];
            canvas.line(ends, Stroke::new(2.0, BAD));
        }
    }
}

pub(super) fn think_tiers(InRef(canvas): InRef<Canvas>, mobs: Mobs, bodies: Bodies) {
    for &agent in &canvas.marked {
        if let Some((mob, (position, pose))) = mobs.get(agent).zip(bodies.get(agent).ok()) {
            let above = canvas.view.feet(position, pose) + Vec3::Y * 1.4;
            canvas.dot(above, 4.0, if mob.thinks_hard { BAD } else { COOL });
        }
    }
}
