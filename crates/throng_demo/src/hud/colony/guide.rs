//! The lines at the bottom: what to do next, and what the tool does or the selection is.

use crate::{
    hud::{
        headline,
        layout::{Screen, boxed, overlay},
        theme::GOLD,
    },
    play::{Brush, Findings, Squad, Tool},
};
use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_egui::egui;
use bevy_throng::{
    job::{Duty, Items, Jobs, Storage, Stow},
    prelude::*,
};
use throng_scenes::{
    Advice, Colony, HUNGER, Health, Labour, Mark, Marks, Role, colonist_name, counted,
};

pub(super) fn show(world: &mut World, context: &egui::Context, free: egui::Rect) {
    let is_by_touch = context.input(|input| input.has_touch_screen());
    let detail = world.run_system_cached_with(detail, is_by_touch);
    let advice = world.resource::<Findings>().survey.advice.clone();
    let is_phone = Screen::of_context(context).is_phone();
    let headline = (advice == Advice::TakeOver && !is_phone).then(|| headline::text(world));
    overlay(context, (free, egui::Align2::CENTER_BOTTOM), false, |ui| {
        boxed(ui, |ui| {
            let size = if is_phone { 14.0 } else { 16.0 };
            ui.label(
                egui::RichText::new(advice.to_string())
                    .size(size)
                    .color(GOLD),
            );
            ui.label(detail.unwrap_or_default());
            if let Some(headline) = headline {
                ui.weak(headline);
            }
        })
    });
}

fn detail(
    In(is_by_touch): In<bool>,
    (tool, squad): (Res<Tool>, Res<Squad>),
    subjects: Subjects,
) -> String {
    let (click, right_click) = match is_by_touch {
        true => ("Tap", "Hold a finger on"),
        false => ("Click", "Right click"),
    };
    let is_drafted = |&one: &Entity| subjects.bodies.get(one).is_ok_and(|body| body.3);
    let chosen = match &squad.0[..] {
        [] => subjects.colony.colonists(),
        some => some,
    };
    let orders = match chosen.iter().any(is_drafted) {
        true => format!("{right_click} the ground to send the drafted there, or a wolf to attack."),
        false => format!("{right_click} a plan to have it done now."),
    };
    match (*tool, &squad.0[..], subjects.findings.chosen) {
        (Tool::Zone(brush), ..) => purpose(brush),
        (_, &[one], _) => format!("{} {orders}", subjects.agent(one).unwrap_or_default()),
        (_, [_, ..], _) => format!("{} selected. {orders}", squad.0.len()),
        (.., Some(cell)) => subjects.cell(cell),
        _ if chosen.iter().any(is_drafted) => orders,
        _ if is_by_touch => "Tap anything to ask about it. Two fingers move the view.".into(),
        _ => format!("{click} a colonist or a plan, to see who does what and why."),
    }
}

fn purpose(brush: Brush) -> String {
    match brush {
        Brush::Plan(Labour::Chop) => "Drag over trees to fell them.",
        Brush::Plan(Labour::Mine) => "Drag over rocks. It also takes down walls, doors and beds.",
        Brush::Plan(Labour::Wall) => "Drag from corner to corner. Walls go round the edge.",
        Brush::Plan(Labour::Door) => "Pick one cell of a wall, planned or built.",
        Brush::Plan(Labour::Bed) => "Drag inside a room. Each cell gets a bed.",
        Brush::Plan(_) => "Drag over grass. Each cell bears grain again and again.",
        Brush::Stockpile => "Drag over open ground. Loose goods are brought there.",
        Brush::Forbid => "Drag over goods to have them left alone, and again to allow them.",
        Brush::Cancel => "Drag over plans, fields or stockpiles to take them back.",
    }
    .into()
}

/// Describes what a player can click on.
#[derive(SystemParam)]
struct Subjects<'w, 's> {
    colony: Res<'w, Colony>,
    findings: Res<'w, Findings>,
    marks: Res<'w, Marks>,
    items: Res<'w, Items>,
    zones: Res<'w, Zones>,
    jobs: Jobs<'w, 's>,
    minds: Minds<'w, 's>,
    plans: Query<'w, 's, &'static Mark>,
    storages: Query<'w, 's, &'static Storage>,
    bodies: Query<'w, 's, (&'static Agent, &'static Role, &'static Health, Has<Drafted>)>,
}

impl Subjects<'_, '_> {
    fn name(&self, colonist: Entity) -> Option<&'static str> {
        self.bodies.get(colonist).ok()?.0.id().map(colonist_name)
    }

    fn agent(&self, agent: Entity) -> Option<String> {
        let (_, _, health, is_drafted) = self.bodies.get(agent).ok()?;
        let method = || self.minds.explain(agent)?.lines.into_iter().next()?.method;
        let doing = match self.jobs.duty(agent) {
            _ if is_drafted => "is drafted".into(),
            Some(Duty::Job(job)) => {
                let subject = self.plans.get(job).ok()?.labour.subject();
                format!("works on {}", subject.to_lowercase())
            }
            Some(Duty::Haul(good, amount, _)) => format!("hauls {}", counted(amount, good.name())),
            _ => match method().as_deref() {
                Some("fight") => "fights",
                Some("eat") => "eats",
                Some("sleep in a bed") => "sleeps in a bed",
                Some("sleep by the fire") => "sleeps by the fire",
                Some("sit by the fire") => "sits by the fire",
                _ => "has no work",
            }
            .into(),
        };
        let (name, hunger) = (self.name(agent)?, self.minds.get(agent, HUNGER)?);
        Some(format!(
            "{name} {doing}. Health {}, hunger {hunger} of 100.",
            health.now
        ))
    }

    fn cell(&self, cell: Cell) -> String {
        let goods = self.items.at(Stow::Cell(self.colony.zone(), cell)).iter();
        let goods = goods.filter(|stack| stack.amount > 0).map(|stack| {
            let ban = if stack.is_forbidden {
                ", forbidden"
            } else {
                ""
            };
            format!("Goods: {}{ban}.", counted(stack.amount, stack.kind.name()))
        });
        let first = self.plan(cell).unwrap_or_else(|| self.ground(cell).into());
        Vec::from_iter([first].into_iter().chain(goods)).join(" ")
    }

    fn plan(&self, cell: Cell) -> Option<String> {
        let (job, labour) = self.marks.at(cell)?;
        let mut holdups = self.findings.survey.holdups.iter();
        let worker = self.jobs.workers(job).find_map(|one| self.name(one));
        let subject = labour.subject();
        let state = match (holdups.find(|own| own.cell == cell), worker, labour) {
            (Some(holdup), ..) => holdup.to_string(),
            (_, Some(name), _) => format!("{subject}. {name} is on it."),
            (.., Labour::Rest) => format!("{subject} indoors, which counts toward the goal."),
            (.., Labour::Grow) => format!("{subject}. It needs only time."),
            _ => format!("{subject} waits until a colonist is free."),
        };
        Some(match labour {
            Labour::Cook => format!("{state} {}", Labour::recipe()),
            _ => state,
        })
    }

    fn ground(&self, cell: Cell) -> &'static str {
        let Some(grid) = self.zones.grid(self.colony.zone()) else {
            return "";
        };
        match grid.terrain(cell) {
            Some(Terrain::TREE) => "A tree. Chop turns it into logs.",
            Some(Terrain::WALL) => "A wall. Door opens it, and Mine takes it down.",
            Some(Terrain::DOOR) => "A door. Wolves can use it too.",
            _ if Labour::Mine.suits(grid, cell) => "Rock. Mine turns it into stone.",
            _ if self.storages.iter().any(|own| own.area().contains(cell)) => "A stockpile.",
            _ if Labour::Wall.suits(grid, cell) => "Open ground.",
            _ => "Nobody can walk here.",
        }
    }
}
