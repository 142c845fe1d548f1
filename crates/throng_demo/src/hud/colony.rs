//! The controls of the colony.

use super::{
    menu::{Page, tools},
    theme::{GOLD, banner},
};
use crate::play::{Brush, Squad, Tool, toggle_draft};
use bevy::prelude::*;
use bevy_egui::egui;
use bevy_throng::{
    job::{Items, Worker},
    prelude::*,
};
use throng_scenes::{
    Colony, ColonyCommand, Fate, GOODS, Labour, SceneCommand, SceneCommands, TRADES,
};

pub(super) const PAGE: Page = Page {
    story: "Give everyone a bed indoors, keep them fed, and survive a raid.",
    hint: "Click a colonist or a plan, to see who does what and why",
    controls: |world, ui| {
        let _ = world.run_system_cached_with(status, &mut *ui);
        let _ = world.run_system_cached_with(controls, ui);
    },
    help: &[
        ("Drag", "select, or plan"),
        ("Right click", "do that job, or go"),
        ("R", "draft"),
        ("W A S D", "pan"),
        ("Space", "pause"),
    ],
};

const TOOLS: [(Tool, &str); 10] = [
    (Tool::Select, "Select"),
    (Tool::Zone(Brush::Plan(Labour::Chop)), "Chop"),
    (Tool::Zone(Brush::Plan(Labour::Mine)), "Mine"),
    (Tool::Zone(Brush::Plan(Labour::Sow)), "Field"),
    (Tool::Zone(Brush::Plan(Labour::Wall)), "Wall"),
    (Tool::Zone(Brush::Plan(Labour::Door)), "Door"),
    (Tool::Zone(Brush::Plan(Labour::Bed)), "Bed"),
    (Tool::Zone(Brush::Stockpile), "Stockpile"),
    (Tool::Zone(Brush::Forbid), "Forbid"),
    (Tool::Zone(Brush::Cancel), "Cancel"),
];
/// Above any job's own priority.
const FIRST: i8 = 3;
/// News of a win stays for so many ticks.
const CHEER_TICKS: u32 = 150;

fn status(
    InMut(ui): InMut<egui::Ui>,
    mut won_at: Local<Option<u32>>,
    (colony, items, clock): (Res<Colony>, Res<Items>, Res<TickClock>),
) {
    let (minutes, standing, alive) = (
        (colony.hour() * 60.0) as u32,
        colony.standing(),
        colony.colonists().len(),
    );
    ui.horizontal(|ui| {
        ui.heading(format!("{:02}:{:02}", minutes / 60, minutes % 60));
        ui.colored_label(
            GOLD,
            format!(
                "{} of {alive} beds, raids: {}",
                standing.beds_indoors, standing.raids_survived
            ),
        );
    });
    ui.label(
        GOODS
            .map(|kind| format!("{} {kind}", items.total(kind)))
            .join(", "),
    );
    *won_at = (standing.fate == Some(Fate::Won)).then(|| won_at.unwrap_or(clock.tick()));
    match colony.seconds_to_raid() {
        _ if standing.fate == Some(Fate::Lost) => {
            banner(ui.ctx(), "Nobody is left. Press New to begin again")
        }
        None => banner(ui.ctx(), "Wolves!"),
        _ if won_at.is_some_and(|tick| clock.tick().saturating_sub(tick) < CHEER_TICKS) => {
            banner(
                ui.ctx(),
                "You have won: all are housed, and the wolves are beaten",
            );
        }
        Some(seconds @ ..=20) => banner(ui.ctx(), &format!("Howling: wolves come in {seconds} s")),
        Some(_) => {}
    }
}

fn controls(
    InMut(ui): InMut<egui::Ui>,
    (mut commands, mut tool): (ResMut<SceneCommands>, ResMut<Tool>),
    (colony, squad): (Res<Colony>, Res<Squad>),
    (agents, workers): (Query<(&Agent, Has<Drafted>)>, Query<&Worker>),
) {
    tools(ui, &mut tool, &TOOLS);
    let chosen = if squad.0.is_empty() {
        colony.colonists()
    } else {
        &squad.0
    };
    ui.weak(match squad.0.len() {
        0 => "Everyone's priorities".into(),
        count => format!("Priorities of the {count} selected"),
    });
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = egui::vec2(2.0, 4.0);
        ui.spacing_mut().button_padding.x = 3.0;
        for (number, trade) in (0..).zip(TRADES) {
            let now = workers
                .iter_many(chosen)
                .next()
                .map_or(Some(0), |worker| worker.priority(trade.into()));
            let (text, next) = match now {
                Some(FIRST) => (egui::RichText::new(trade).color(GOLD).underline(), None),
                Some(_) => (trade.into(), Some(FIRST)),
                None => (egui::RichText::new(trade).weak().strikethrough(), Some(0)),
            };
            if ui
                .button(text)
                .on_hover_text("Click for first, never, or as usual")
                .clicked()
            {
                let ids = agents
                    .iter_many(chosen)
                    .filter_map(|(agent, _)| agent.id())
                    .collect();
                commands.push(SceneCommand::Colony(ColonyCommand::Prioritise(
                    ids, number, next,
                )));
            }
        }
    });
    ui.horizontal(|ui| {
        let are_drafted = agents.iter_many(chosen).all(|(_, is_drafted)| is_drafted);
        if ui
            .button(if are_drafted { "Release" } else { "Draft" })
            .clicked()
        {
            commands.push(toggle_draft(chosen, &agents));
        }
        if ui.button("Raid").clicked() {
            commands.push(SceneCommand::Colony(ColonyCommand::Raid));
        }
        let mut plays_itself = colony.has_overseer();
        if ui.checkbox(&mut plays_itself, "Plays itself").changed() {
            commands.push(SceneCommand::Colony(ColonyCommand::Overseer(plays_itself)));
        }
    });
}
