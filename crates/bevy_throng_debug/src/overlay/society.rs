//! Ties between agents.

use super::canvas::Canvas;
use crate::DebugUi;
use bevy::prelude::*;
use bevy_egui::egui::{Color32, Stroke};
use bevy_throng::{prelude::*, social::Social};

const COLOUR: Color32 = Color32::from_rgb(255, 110, 200);

pub(super) fn ties(
    InRef(canvas): InRef<Canvas>,
    (debug, social, agents): (Res<DebugUi>, Social, Agents),
    bodies: Query<(&Position, Option<&Pose>)>,
) {
    let chest = |agent| {
        let (position, pose) = bodies.get(agent).ok()?;
        (position.zone() == canvas.view.zone())
            .then(|| canvas.view.feet(position, pose) + Vec3::Y * 0.6)
    };
    for &agent in &canvas.marked {
        let is_in_front = debug.selected.is_none_or(|selected| selected == agent);
        let colour = COLOUR.gamma_multiply(if is_in_front { 0.9 } else { 0.35 });
        for tie in social.ties(agent) {
            let other = agents
                .by_id(tie.other)
                .and_then(|other| chest(other.entity));
            if let Some(ends) = chest(agent).zip(other) {
                canvas.line(
                    [ends.0, ends.1],
                    Stroke::new(0.8 + f32::from(tie.strength) / 250.0, colour),
                );
            }
        }
    }
}
