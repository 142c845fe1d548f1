//! Going back in time, with a mouse.

use crate::{by_hand::spot, desk::Desk, in_own_process};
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

#[test]
#[ignore = "needs a display, a Vulkan driver and xdotool"]
fn a_colonist_who_starved_is_saved_by_hand() {
    in_own_process(|| {
        let desk = Desk::open("throng_demo colony --agents 2 --inspect 0 --size 1100x620".into());
        let tick = || desk.look(|clock: Res<TickClock>| clock.tick());
        // Nobody may eat what there is, and nobody sows.
        desk.press("Pause");
        desk.press("Take over");
        desk.press("Forbid");
        desk.drag(spot(&desk, -4, -3).1, spot(&desk, 4, 4).1);
        desk.press("Select");
        desk.keep_picture("forbidden");
        desk.press("16×");
        while desk.look(|agents: Agents| agents.by_id(AgentId(0)).is_some()) {
            let then = tick() + 300;
            assert!(then < 20_000, "nobody starves");
            desk.wait_until("time to pass", move |clock: Res<TickClock>| {
                clock.tick() > then
            });
        }
        desk.find("The selected agent was despawned");
        desk.press("Pause");
        let died = tick();
        desk.keep_picture("dead");
        desk.press("Why did this happen?");
        let news = desk.wait_for_text(|text| text.starts_with("This led to"));
        assert!(news.ends_with("dies"), "{news}");
        desk.keep_picture("why");

        let strip = desk.find("Drag to go back");
        desk.drag(strip, strip - egui::vec2(138.0, 0.0));
        desk.wait_until("the morning", |clock: Res<TickClock>| {
            (100..900).contains(&clock.tick())
        });
        desk.press("Domain");
        desk.press("Text");
        desk.click(desk.find("Change numbers") + egui::vec2(0.0, 60.0), 1);
        // The rate of its hunger is two lines down. An arrow that came at once would move the focus.
        for key in "End End Down Down End Left Left BackSpace".split(' ') {
            desk.key(key);
            desk.look(|| ());
        }
        desk.wait_for_text(|text| text.contains(r#"Need("hunger", 1),"#));
        desk.press("Try");
        desk.find("It holds from this tick on");
        desk.keep_picture("changed");
        desk.press("Close");
        desk.press("16×");
        desk.wait_until("the time of its death", move |clock: Res<TickClock>| {
            clock.tick() > died + 100
        });
        desk.keep_picture("alive");
        assert!(desk.look(|agents: Agents| agents.by_id(AgentId(0)).is_some()));
    });
}
