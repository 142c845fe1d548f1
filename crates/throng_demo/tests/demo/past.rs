//! Going back in time, with a mouse.

use crate::{desk::Desk, in_own_process};
use bevy::prelude::*;
use bevy_egui::egui;
use bevy_throng::{prelude::*, save::History, state::state_hash};
use bevy_throng_render::CrowdStats;

fn drag_back_and_return(scene: &str) -> Desk {
    let desk = Desk::open(format!(
        "throng_demo {scene} --agents 60 --inspect 5 --size 1100x620"
    ));
    desk.wait_until("the ground", |stats: Res<CrowdStats>| {
        stats.ready && stats.pipelines_waiting == 0
    });
    desk.wait_until("a recording", |history: Res<History>| {
        history.ticks().is_some_and(|ticks| ticks.count() > 80)
    });
    desk.press("Back");
    desk.press("To the present");
    let present = |world: &mut World| (world.resource::<TickClock>().tick(), state_hash(world));
    desk.wait_until(
        "the present",
        |clock: Res<TickClock>, history: Res<History>| {
            history
                .ticks()
                .is_some_and(|ticks| *ticks.end() == clock.tick())
        },
    );
    let (end, hash) = desk.look(present);
    // The demo gives no input by itself, or each would cost a checkpoint.
    assert!(desk.look(|history: Res<History>| history.inputs().count()) < 3);

    let strip = desk.find("Drag to go back");
    desk.drag(strip, strip - egui::vec2(120.0, 0.0));
    desk.wait_until("the past", move |clock: Res<TickClock>| {
        clock.tick() < end - 50
    });
    desk.check_layout(&format!("past-{scene}"));
    desk.press("To the present");
    desk.wait_until("the present", move |clock: Res<TickClock>| {
        clock.tick() == end
    });
    assert_eq!(desk.look(present), (end, hash));
    assert_eq!(
        desk.look(|history: Res<History>| history.difference()),
        None
    );
    desk
}

#[test]
#[ignore = "needs a display, a Vulkan driver and xdotool"]
fn the_village_by_hand() {
    in_own_process(|| {
        let desk = drag_back_and_return("village");
        desk.press("Domain");
        desk.find("find a meal");
        desk.keep_picture("graph");
        desk.press("stroll");
        desk.press("Try");
        desk.find("It holds from this tick on");
        desk.keep_picture("text");
    });
}

#[test]
#[ignore = "needs a display, a Vulkan driver and xdotool"]
fn the_colony_by_hand() {
    in_own_process(|| drop(drag_back_and_return("colony")));
}

#[test]
#[ignore = "needs a display, a Vulkan driver and xdotool"]
fn the_dungeon_by_hand() {
    in_own_process(|| drop(drag_back_and_return("dungeon")));
}
