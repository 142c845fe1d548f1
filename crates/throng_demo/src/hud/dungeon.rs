//! The controls of the dungeon.

use super::{
    banners::banner,
    menu::{Hint, Page},
};
use crate::stage::Stage;
use bevy::prelude::*;
use bevy_egui::egui::{self, Color32};
use bevy_throng::{
    mob::{MobSettings, ThinkMode},
    prelude::*,
};
use throng_scenes::{Adventurer, Dungeon, Health, HeroCommand, SceneCommand, SceneCommands};

pub(super) const HINT: Hint = Hint::Fixed("Click to run, and click a monster to attack it");
pub(super) const PAGE: Page = Page {
    story: "You are the knight. Take the portals to the last hall, and beat the ogre there.",
    hint: HINT,
    status: |world, ui| _ = world.run_system_cached_with(progress, ui),
    controls: |world, ui| _ = world.run_system_cached_with(hero, ui),
    extras: |world, ui| _ = world.run_system_cached_with(mobs, ui),
    help: &[
        ("Click", "move, or attack"),
        ("F, G", "spell, summon"),
        ("P, R", "portal, restart"),
        ("Right click", "inspect an agent"),
        ("Space", "pause"),
    ],
};

fn progress(
    InMut(ui): InMut<egui::Ui>,
    mut commands: ResMut<SceneCommands>,
    (stage, zones): (Res<Stage>, Res<Zones>),
) {
    let zone = zones
        .iter()
        .position(|(zone, _)| Some(zone) == stage.zone)
        .unwrap_or(0)
        + 1;
    ui.horizontal(|ui| {
        let halls = zones.iter().count();
        ui.label(format!("Hall {zone} of {halls}: find the ogre"));
        if ui.button("Restart").clicked() {
            commands.push(SceneCommand::Restart);
        }
    });
}

pub(super) fn hero(
    InMut(ui): InMut<egui::Ui>,
    mut commands: ResMut<SceneCommands>,
    (stage, dungeon, clock): (Res<Stage>, Option<Res<Dungeon>>, Res<TickClock>),
    heroes: Query<(&Health, &Adventurer)>,
) {
    let Some((health, hero)) = stage.hero.and_then(|hero| heroes.get(hero).ok()) else {
        return;
    };
    let bar = egui::ProgressBar::new(f32::from(health.now) / f32::from(health.max));
    ui.add(
        bar.fill(Color32::from_rgb(165, 48, 48))
            .corner_radius(3)
            .text(format!("Health {} of {}", health.now, health.max)),
    );
    let deeds = [
        ("Spell", hero.spell_ready, HeroCommand::CastSpell),
        ("Summon", hero.summon_ready, HeroCommand::Summon),
        ("Portal", 0, HeroCommand::TakePortal),
    ];
    ui.horizontal(|ui| {
        for (name, ready_at, command) in deeds {
            let seconds = ready_at.saturating_sub(stage.tick).div_ceil(clock.rate());
            let label = if seconds > 0 {
                format!("{name} {seconds}")
            } else {
                name.into()
            };
            if ui
                .add_enabled(seconds == 0, egui::Button::new(label))
                .clicked()
            {
                commands.push(SceneCommand::Hero(command));
            }
        }
    });
    let Some(dungeon) = dungeon else {
        if health.now == 0 {
            banner(ui.ctx(), "You have fallen, and will rise in a moment");
        }
        return;
    };
    if !hero.is_steered {
        banner(ui.ctx(), "The knight fights alone until you click");
    } else if health.now == 0 {
        banner(ui.ctx(), "You have fallen. Press Restart to try again");
    } else if dungeon.is_boss_beaten {
        banner(ui.ctx(), "The ogre is beaten! Press Restart to play again");
    }
}

fn mobs(
    InMut(ui): InMut<egui::Ui>,
    mut commands: ResMut<SceneCommands>,
    settings: Res<MobSettings>,
) {
    let mut uses_grid = settings.presence_grid;
    let switch = ui.checkbox(&mut uses_grid, "Presence grid");
    if switch
        .on_hover_text("Mobs skip their scans where nobody is near: watch the profiler")
        .changed()
    {
        commands.push(SceneCommand::PresenceGrid(uses_grid));
    }
    ui.horizontal(|ui| {
        ui.label("Think hard");
        for (mode, name) in [
            (ThinkMode::Zone, "all zone"),
            (ThinkMode::Near, "near only"),
        ] {
            if ui.selectable_label(settings.think == mode, name).clicked() {
                commands.push(SceneCommand::Think(mode));
            }
        }
    });
}
