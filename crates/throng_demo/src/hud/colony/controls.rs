//! The colony's tools, orders and priorities.

use crate::{
    hud::{layout::FINGER, theme::GOLD},
    play::{Brush, Draft, Squad, Tool},
};
use bevy::prelude::*;
use bevy_egui::egui::{self, Align2, Color32, FontId};
use bevy_throng::{job::Worker, prelude::*};
use throng_scenes::{Colony, ColonyCommand, Labour, SceneCommand, SceneCommands, TRADES, counted};

const TOOLS: [(Tool, &str); 10] = [
    (Tool::Select, "Select"),
    (Tool::Zone(Brush::Plan(Labour::Chop)), "Chop"),
    (Tool::Zone(Brush::Plan(Labour::Mine)), "Mine"),
    (Tool::Zone(Brush::Plan(Labour::Sow)), "Field"),
    (Tool::Zone(Brush::Plan(Labour::Wall)), "Wall"),
    (Tool::Zone(Brush::Plan(Labour::Door)), "Door"),
    (Tool::Zone(Brush::Plan(Labour::Bed)), "Bed"),
    (Tool::Zone(Brush::Cancel), "Cancel"),
    (Tool::Zone(Brush::Stockpile), "Stockpile"),
    (Tool::Zone(Brush::Forbid), "Forbid"),
];
const SPACING: f32 = 3.0;
/// Above any job's own priority.
const FIRST: i8 = 3;

pub(super) fn tools_and_orders(
    InMut(ui): InMut<egui::Ui>,
    mut tool: ResMut<Tool>,
    mut draft: Draft,
) {
    ui.spacing_mut().item_spacing.x = SPACING;
    let columns = if ui.available_width() < 300.0 { 4 } else { 5 };
    let width = |columns: usize| (ui.available_width() + SPACING) / columns as f32 - SPACING;
    let height = ui.spacing().interact_size.y.clamp(32.0, FINGER);
    let tool_size = egui::vec2(width(columns).floor(), height);
    let order_size = egui::vec2(width(3).floor(), ui.spacing().interact_size.y.max(24.0));
    for row in TOOLS.chunks(columns) {
        ui.horizontal(|ui| {
            for &(own, name) in row {
                if tool_button(ui, tool_size, (name, price(own)), *tool == own) {
                    *tool = own;
                }
            }
        });
    }
    ui.horizontal(|ui| {
        ui.spacing_mut().button_padding.x = 2.0;
        let has_overseer = draft.colony.has_overseer();
        let button = match has_overseer {
            true => {
                egui::Button::new(egui::RichText::new("Take over").color(Color32::BLACK)).fill(GOLD)
            }
            false => egui::Button::new("Hand back"),
        };
        if ui.add_sized(order_size, button).clicked() {
            draft.order(ColonyCommand::Overseer(!has_overseer));
        }
        let label = if draft.is_on() { "Release" } else { "Draft" };
        let button = egui::Button::new(label).selected(draft.is_on());
        if ui
            .add_sized(order_size, button)
            .on_hover_text("R")
            .clicked()
        {
            draft.toggle();
            *tool = Tool::Select;
        }
        ui.add_enabled_ui(draft.colony.seconds_to_raid().is_some(), |ui| {
            if ui
                .add_sized(order_size, egui::Button::new("Call raid"))
                .clicked()
            {
                draft.order(ColonyCommand::Raid);
            }
        });
    });
}

/// What one cell of a tool's work takes or brings.
fn price(tool: Tool) -> Option<String> {
    let labour = match tool {
        Tool::Zone(Brush::Plan(Labour::Sow)) => Labour::Reap,
        Tool::Zone(Brush::Plan(labour)) => labour,
        _ => return None,
    };
    let signed = |sign, (good, amount): (&str, u32)| format!("{sign}{}", counted(amount, good));
    let cost = labour.cost().map(|goods| signed('−', goods));
    cost.or(labour.gain().map(|goods| signed('+', goods)))
}

fn tool_button(
    ui: &mut egui::Ui,
    size: egui::Vec2,
    (name, price): (&str, Option<String>),
    is_chosen: bool,
) -> bool {
    let button = ui.add_sized(size, egui::Button::new("").selected(is_chosen));
    let write = |text: &str, down: f32, size: f32, colour| {
        let at = button.rect.center() + egui::vec2(0.0, down);
        let font = FontId::proportional(size);
        ui.painter()
            .text(at, Align2::CENTER_CENTER, text, font, colour);
    };
    write(
        name,
        if price.is_some() { -7.0 } else { 0.0 },
        12.5,
        Color32::WHITE,
    );
    if let Some(price) = price {
        write(&price, 7.0, 11.0, Color32::from_rgb(190, 200, 216));
    }
    button.clicked()
}

pub(super) fn priorities(
    InMut(ui): InMut<egui::Ui>,
    mut commands: ResMut<SceneCommands>,
    (colony, squad): (Res<Colony>, Res<Squad>),
    workers: Query<(&Agent, &Worker)>,
) {
    let (chosen, whose) = match squad.0.len() {
        0 => (colony.colonists(), "Everyone's priorities".into()),
        count => (&squad.0[..], format!("Priorities of the {count} selected")),
    };
    ui.label(format!("{whose}: first, or never"));
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = egui::vec2(2.0, 4.0);
        ui.spacing_mut().button_padding.x /= 2.0;
        for (number, trade) in (0..).zip(TRADES) {
            let first = workers.iter_many(chosen).next();
            let (text, next) = match first.map_or(Some(0), |it| it.1.priority(trade.into())) {
                Some(FIRST) => (egui::RichText::new(trade).color(GOLD).underline(), None),
                Some(_) => (trade.into(), Some(FIRST)),
                None => (egui::RichText::new(trade).weak().strikethrough(), Some(0)),
            };
            if ui.button(text).clicked() {
                let ids = workers.iter_many(chosen).filter_map(|it| it.0.id());
                let command = ColonyCommand::Prioritise(ids.collect(), number, next);
                commands.push(SceneCommand::Colony(command));
            }
        }
    });
}
