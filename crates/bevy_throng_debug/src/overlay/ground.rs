//! Regions, costs and the presence grid.

use super::canvas::Canvas;
use crate::{
    DebugUi,
    widgets::{BAD, COOL, GOOD},
};
use bevy::{
    ecs::{entity::EntityHashMap, system::SystemParam},
    platform::collections::HashMap,
    prelude::*,
};
use bevy_egui::egui::{Color32, ecolor::Hsva};
use bevy_throng::{
    nav::{ClassView, Cost, Region},
    prelude::*,
    spatial::{Faction, Nearby, Provokes},
};
use std::collections::BTreeSet;

/// The ground as the selected agent sees it, or else a walker.
#[derive(SystemParam)]
pub(super) struct Ground<'w, 's> {
    debug: Res<'w, DebugUi>,
    zones: Res<'w, Zones>,
    motions: Query<'w, 's, &'static Motion>,
}

impl Ground<'_, '_> {
    fn of(&self, canvas: &Canvas) -> Option<ClassView<'_>> {
        let motion = self
            .debug
            .selected
            .and_then(|agent| self.motions.get(agent).ok());
        let class = motion.map_or(MoveClass::WALKER, Motion::class);
        self.zones.grid(canvas.view.zone())?.view(class)
    }
}

const HUES: usize = 10;

/// The hue of each region on screen, by zone. One that comes into view takes a hue that the fewest others have.
type Hues = EntityHashMap<HashMap<Region, usize>>;

pub(super) fn regions(InRef(canvas): InRef<Canvas>, ground: Ground, mut hues: Local<Hues>) {
    let Some(ground) = ground.of(canvas) else {
        return;
    };
    let known = hues.remove(&canvas.view.zone()).unwrap_or_default();
    let (mut shown, mut uses) = (HashMap::new(), [0; HUES]);
    known.values().for_each(|&hue| uses[hue] += 1);
    canvas.shade(1, |block| {
        let Some(region) = ground.region(block.min) else {
            return Color32::TRANSPARENT;
        };
        let hue = *shown.entry(region).or_insert_with(|| {
            known.get(&region).copied().unwrap_or_else(|| {
                let rarest = (0..HUES).min_by_key(|&hue| uses[hue]).unwrap_or(0);
                uses[rarest] += 1;
                rarest
            })
        });
        // In steps of three, so that the first few are far apart.
        let hue = (hue * 3 % HUES) as f32 / HUES as f32;
        Color32::from(Hsva::new(hue, 0.9, 0.9, 1.0)).gamma_multiply(0.35)
    });
    hues.insert(canvas.view.zone(), shown);
}

pub(super) fn costs(InRef(canvas): InRef<Canvas>, ground: Ground) {
    let Some(ground) = ground.of(canvas) else {
        return;
    };
    canvas.shade(1, |block| match ground.cost(block.min) {
        Cost::CLOSED => BAD.gamma_multiply(0.45),
        Cost::NORMAL => Color32::TRANSPARENT,
        Cost(cost) if cost < Cost::NORMAL.0 => GOOD.gamma_multiply(0.5),
        Cost(cost) => Color32::ORANGE.gamma_multiply((0.2 + f32::from(cost) / 100.0).min(0.8)),
    });
}

pub(super) fn presence(
    InRef(canvas): InRef<Canvas>,
    nearby: Nearby,
    provokers: Query<&Faction, With<Provokes>>,
) {
    const BLOCK: u16 = 8;
    let factions: BTreeSet<_> = provokers.iter().copied().collect();
    canvas.shade(BLOCK, |block| {
        let counts = factions
            .iter()
            .map(|&faction| nearby.presence(canvas.view.zone(), block.min, faction));
        match counts.sum::<u32>() {
            0 if (block.min.x / BLOCK + block.min.y / BLOCK).is_multiple_of(2) => {
                Color32::from_white_alpha(8)
            }
            0 => Color32::TRANSPARENT,
            count => COOL.gamma_multiply(0.2 + 0.08 * count.min(5) as f32),
        }
    });
}
