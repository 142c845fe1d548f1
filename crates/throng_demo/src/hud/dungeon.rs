//! The controls of the dungeon.

use super::{menu::Page, theme::banner};
use crate::stage::Stage;
use bevy::prelude::*;
use bevy_egui::egui::{self, Color32};
use bevy_throng::{
    mob::{MobSettings, ThinkMode},
    prelude::*,
};
use throng_scenes::{Adventurer, Dungeon, Health, HeroCommand, SceneCommand, SceneCommands};

pub(super) const PAGE: Page = Page {
    story: "You are the knight. Take the portals to the last zone, and beat the ogre there.",
    controls: |world, ui| {
        let _ = world.run_system_cached_with(hero, &mut *ui);
        ui.separator();
        let _ = world.run_system_cached_with(mobs, ui);
    },
    help: &[
        ("Click", "move, or attack"),
        ("F, G", "spell, summon"),
        ("P, R", "portal, restart"),
        ("Right click", "inspect an agent"),
    ],
};

fn hero(
    InMut(ui): InMut<egui::Ui>,
    mut commands: ResMut<SceneCommands>,
    (stage, dungeon, zones, clock): (Res<Stage>, Res<Dungeon>, Res<Zones>, Res<TickClock>),
    heroes: Query<(&Health, &Adventurer, &Position)>,
) {
    let Some((health, hero, position)) = stage.hero.and_then(|hero| heroes.get(hero).ok()) else {
        ui.label("This scene has no hero.");
        return;
    };
    let zone = zones
        .iter()
        .position(|(zone, _)| zone == position.zone())
        .unwrap_or(0)
        + 1;
    ui.label(format!("Zone {zone} of {}", zones.iter().count()));
    let bar = egui::ProgressBar::new(f32::from(health.now) / f32::from(health.max));
    ui.add(
        bar.fill(Color32::from_rgb(165, 48, 48))
            .corner_radius(3)
            .text(format!("Health {} of {}", health.now, health.max)),
    );
    let deeds = [
        (
            "Spell",
            hero.spell_ready,
            SceneCommand::Hero(HeroCommand::CastSpell),
        ),
        (
            "Summon",
            hero.summon_ready,
            SceneCommand::Hero(HeroCommand::Summon),
        ),
        (
            "Take a portal",
            0,
            SceneCommand::Hero(HeroCommand::TakePortal),
        ),
        ("Restart", 0, SceneCommand::Restart),
    ];
    for pair in deeds.chunks(2) {
        ui.columns(2, |columns| {
            for (ui, (name, ready_at, command)) in columns.iter_mut().zip(pair) {
                let seconds = ready_at.saturating_sub(clock.tick()).div_ceil(clock.rate());
                let label = if seconds > 0 {
                    format!("{name} in {seconds} s")
                } else {
                    (*name).into()
                };
                if ui
                    .add_enabled(seconds == 0, egui::Button::new(label))
                    .clicked()
                {
                    commands.push(command.clone());
                }
            }
        });
    }
    if !hero.is_steered {
        banner(ui.ctx(), "The knight fights alone until you click");
    } else if health.now == 0 {
        banner(ui.ctx(), "You have fallen. Press R to restart");
    } else if dungeon.is_boss_beaten {
        banner(ui.ctx(), "The ogre is beaten! Press R to play again");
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
