//! The controls of the siege.

use super::{
    banners::banner,
    headline::grouped,
    menu::{Hint, Page, tools},
    scenes::Scenes,
    theme::{ALARM, GOLD},
};
use crate::play::{Captain, Stance, Tool};
use bevy::prelude::*;
use bevy_egui::egui::{self, Color32};
use bevy_throng::{combat::Health, prelude::*};
use throng_scenes::{
    ActiveScene, SceneCommand, SceneCommands, Siege, SiegeCommand, SiegeEnd, SquadOrder, Work,
};

pub(super) const PAGE: Page = Page {
    story: "Hold the keep against five waves. The noise of your bows and towers wakes more.",
    hint: Hint::Fixed(
        "Drag to select defenders and right click to send them, or build on a breach",
    ),
    status: |world, ui| _ = world.run_system_cached_with(standing, ui),
    controls: |world, ui| {
        let _ = world.run_system_cached_with(building, &mut *ui);
        let _ = world.run_system_cached_with(orders, ui);
    },
    extras: |_, _| {},
    help: &[
        ("Drag", "select, or build a line"),
        ("Right click", "send, focus or guard"),
        ("Shift", "queue the order"),
        ("W A S D", "pan"),
    ],
};

fn standing(
    InMut(ui): InMut<egui::Ui>,
    (siege, scene, bodies): (Res<Siege>, Res<ActiveScene>, Query<&Health>),
    mut scenes: ResMut<Scenes>,
) {
    let next = siege
        .seconds_to_wave()
        .map(|seconds| format!(", the next in {seconds} s"));
    ui.label(format!(
        "Wave {} of {}{}",
        siege.wave(),
        Siege::WAVES,
        next.unwrap_or_default()
    ));
    let mut bar = |text: String, left: u32, all: u32, colour| {
        let bar = egui::ProgressBar::new(left as f32 / all.max(1) as f32).desired_height(16.0);
        ui.add(bar.fill(colour).corner_radius(3).text(text));
    };
    bar(
        format!("Horde {}", grouped(siege.horde_left() as usize)),
        siege.horde_left(),
        siege.horde(),
        Color32::from_rgb(165, 48, 48),
    );
    let keep = bodies
        .get(siege.keep())
        .map_or(Health { now: 0, max: 1 }, |health| *health);
    bar(
        format!("Keep {}", grouped(keep.now as usize)),
        keep.now,
        keep.max,
        Color32::from_rgb(48, 98, 160),
    );
    ui.horizontal(|ui| {
        ui.colored_label(GOLD, format!("Gold {}", grouped(siege.gold() as usize)));
        if let count @ 1.. = siege.breaches().len() {
            ui.colored_label(ALARM, format!("Breaches {count}"));
        }
    });
    let Some(end) = siege.end() else { return };
    banner(
        ui.ctx(),
        match end {
            SiegeEnd::Held => "The town has held!",
            SiegeEnd::Fallen => "The keep has fallen",
        },
    );
    if ui.button("New game").clicked() {
        scenes.start(scene.config.clone());
    }
}

fn building(
    InMut(ui): InMut<egui::Ui>,
    siege: Res<Siege>,
    (mut tool, mut commands): (ResMut<Tool>, ResMut<SceneCommands>),
) {
    let has_steward = siege.has_steward();
    if ui
        .button(if has_steward {
            "Take over"
        } else {
            "Let it play itself"
        })
        .clicked()
    {
        commands.push(SceneCommand::Siege(SiegeCommand::Steward(!has_steward)));
    }
    let works = [
        (Work::Wall, "Wall"),
        (Work::Gate, "Gate"),
        (Work::Tower, "Tower"),
    ];
    let [wall, gate, tower] = works.map(|(work, name)| (Tool::Fortify(work), name));
    tools(
        ui,
        &mut tool,
        &[(Tool::Select, "Select"), wall, gate, tower],
    );
}

fn orders(InMut(ui): InMut<egui::Ui>, mut captain: Captain) {
    if captain.squad.0.is_empty() {
        return;
    }
    ui.horizontal_wrapped(|ui| {
        ui.label(format!("{} selected", captain.squad.0.len()));
        for (order, name) in [(SquadOrder::Hold, "Hold"), (SquadOrder::Flee, "Flee")] {
            if ui.button(name).clicked() {
                captain.order(order);
            }
        }
    });
    ui.horizontal_wrapped(|ui| {
        for (stance, name) in [
            (Stance::AttackMove, "Attack-move"),
            (Stance::Move, "Move"),
            (Stance::Patrol, "Patrol"),
        ] {
            ui.selectable_value(&mut *captain.stance, stance, name);
        }
    });
    ui.horizontal_wrapped(|ui| {
        for formation in [Formation::Blob, Formation::Line, Formation::Box] {
            ui.selectable_value(&mut captain.squad.1, formation, format!("{formation:?}"));
        }
    });
}
