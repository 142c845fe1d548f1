//! The panels of the colony.

mod controls;
mod guide;
mod verdict;

pub(super) use verdict::Applause;

use super::{
    banners::{Notices, banner},
    menu::{Hint, Page},
    theme::{ALARM, GOLD},
};
use bevy::prelude::*;
use bevy_egui::egui;
use bevy_throng::job::Items;
use throng_scenes::{Colony, ColonyNews, Fate, GOODS, Marks, counted};

pub(super) const PAGE: Page = Page {
    story: "You win once everyone has a bed in a room with a door, and a raid is over.",
    status: |world, ui| _ = world.run_system_cached_with(status, ui),
    controls: |world, ui| _ = world.run_system_cached_with(controls::tools_and_orders, ui),
    extras: |world, ui| _ = world.run_system_cached_with(controls::priorities, ui),
    hint: Hint::Live(|world, context, free| {
        if !matches!(
            world.run_system_cached_with(verdict::show, (context, free)),
            Ok(true)
        ) {
            guide::show(world, context, free);
        }
    }),
    help: &[("Right click", "do that job, or go"), ("W A S D", "pan")],
};

/// A raid is announced so many seconds before it comes.
const HOWLING_SECONDS: u32 = 20;

fn status(
    InMut(ui): InMut<egui::Ui>,
    (colony, items, marks): (Res<Colony>, Res<Items>, Res<Marks>),
    (mut news, mut notices): (ResMut<ColonyNews>, ResMut<Notices>),
) {
    news.drain().for_each(|news| notices.post(news));
    let (standing, alive) = (colony.standing(), colony.colonists().len());
    let (beds, raids) = (standing.beds_indoors, standing.raids_survived);
    let goal = match standing.fate {
        None if raids > 0 => format!("Goal: {beds} of {alive} beds indoors"),
        None => format!("Goal: {beds} of {alive} beds indoors, {raids} of 1 raid"),
        Some(Fate::Won) => format!("Won! {} survived", counted(raids, "raid")),
        Some(Fate::Lost) => "Lost".into(),
    };
    ui.colored_label(GOLD, goal);
    ui.label(
        GOODS
            .map(|good| counted(colony.stock(good, &items, &marks), good))
            .join(", "),
    );
    let minutes = (colony.hour() * 60.0) as u32;
    let clock = format!("{:02}:{:02}", minutes / 60, minutes % 60);
    match colony.seconds_to_raid() {
        _ if alive == 0 => {}
        None => banner(ui.ctx(), "Wolves!"),
        Some(seconds @ ..=HOWLING_SECONDS) => {
            banner(ui.ctx(), &format!("Howling: wolves come in {seconds} s"))
        }
        Some(_) => {}
    }
    let people = format!("{clock}, {}", counted(alive as u64, "colonist"));
    match (news.starving(), news.hungry()) {
        (0, 0) => ui.weak(people),
        (0, hungry) => ui.colored_label(ALARM, format!("{people}, {hungry} hungry")),
        (starving, _) => ui.colored_label(ALARM, format!("{people}, {starving} starving")),
    };
}
