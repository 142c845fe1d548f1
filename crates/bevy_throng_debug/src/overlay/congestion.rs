//! Where solid agents are held up, and by whom.

use super::canvas::Canvas;
use bevy::{platform::collections::HashMap, prelude::*};
use bevy_egui::egui::{Color32, Stroke, ecolor::Hsva};
use bevy_throng::{movement::Crowd, prelude::*};

/// A wait of so many seconds is drawn in full red.
const LONG_WAIT: f32 = 3.0;

pub(super) fn draw(
    InRef(canvas): InRef<Canvas>,
    (crowd, clock): (Crowd, Res<TickClock>),
    solids: Query<(Entity, &Position), With<Solid>>,
) {
    let shown = solids
        .iter()
        .filter(|(_, at)| at.zone() == canvas.view.zone() && canvas.area.contains(at.cell()));
    let waits: HashMap<_, _> = shown
        .filter_map(|(agent, at)| Some((at.cell(), crowd.waited(agent)?)))
        .collect();
    canvas.shade(1, |block| {
        waits
            .get(&block.min)
            .map_or(Color32::TRANSPARENT, |&ticks| {
                let share = (ticks as f32 / clock.rate() as f32 / LONG_WAIT).min(1.0);
                Color32::from(Hsva::new(0.15 * (1.0 - share), 0.95, 1.0, 1.0))
                    .gamma_multiply(0.4 + 0.3 * share)
            })
    });
    for (agent, own) in solids.iter_many(&canvas.marked) {
        if let Some((_, other)) = crowd
            .waits_for(agent)
            .and_then(|other| solids.get(other).ok())
        {
            let [from, to] = [own, other].map(|at| canvas.view.center(at.cell()));
            canvas.line([from, from.lerp(to, 0.7)], Stroke::new(1.5, Color32::WHITE));
        }
    }
}
