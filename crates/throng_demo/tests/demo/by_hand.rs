//! A colony is won by one who does only what the screen says, with a mouse and with a finger.

use crate::{desk::Desk, in_own_process};
use bevy::prelude::*;
use bevy_egui::{
    EguiContexts,
    egui::{self, Pos2},
};
use bevy_throng::prelude::*;
use bevy_throng_debug::ZoneViews;
use throng_scenes::{Colony, Labour, Marks};

/// How each piece of advice that asks for something begins, and what the screen says at the end.
const ADVICE: [&str; 10] = [
    "You have won!",
    "Food first",
    "Build a house",
    "The room needs a way in",
    "Everyone needs a bed",
    "Now survive a raid",
    "All is planned",
    "The cooking fire lacks",
    "A planned ",
    "What is planned",
];
/// Where a tree's crown and a rock are aimed at.
const CROWN: f32 = 1.3;
const ROCK: f32 = 0.6;

#[test]
#[ignore = "needs a display, a Vulkan driver and xdotool"]
fn in_a_window() {
    in_own_process(|| play(&Desk::open("throng_demo colony --size 1024x640".into())));
}

#[test]
#[ignore = "needs a display, a Vulkan driver and xdotool"]
fn on_an_upright_phone() {
    in_own_process(|| play(&Desk::open("throng_demo colony --size 390x844".into()).by_touch()));
}

#[test]
#[ignore = "needs a display, a Vulkan driver and xdotool"]
fn on_a_sideways_phone() {
    in_own_process(|| play(&Desk::open("throng_demo colony --size 844x390".into()).by_touch()));
}

fn play(desk: &Desk) {
    // Before the colony has built anything where the house is to stand.
    desk.press("Pause");
    desk.find("Paused");
    desk.find("The colony plays itself");
    desk.wait_until(
        "the ground",
        |stats: Res<bevy_throng_render::CrowdStats>| stats.ready && stats.pipelines_waiting == 0,
    );
    desk.check_layout("start");
    desk.press("Take over");
    desk.find("Food first");
    ask_about_things(desk);
    send_the_drafted(desk);
    let mut is_fast = false;
    for _ in 0..200 {
        let advice = desk.wait_for_text(|text| ADVICE.iter().any(|start| text.starts_with(start)));
        match advice.as_str() {
            "You have won!" => return cheer(desk),
            text if text.ends_with("Use Chop on trees.") => gather(desk, "Chop", Labour::Chop),
            text if text.ends_with("Use Mine on rocks.") => gather(desk, "Mine", Labour::Mine),
            text if text.starts_with("Food") => plan(desk, "Field", [-6, 3, -4, 4]),
            text if text.starts_with("Build") => plan(desk, "Wall", [-4, -7, 3, -3]),
            text if text.starts_with("The room") => plan(desk, "Door", [0, -3, 0, -3]),
            text if text.starts_with("Everyone") => plan(desk, "Bed", [-3, -6, 2, -5]),
            text if text.starts_with("Now survive") => desk.press("Call raid"),
            text if text.starts_with("All is") && !is_fast => {
                desk.check_layout("planned");
                desk.press("16×");
                is_fast = true;
            }
            _ => {}
        }
    }
    panic!("the colony was never won");
}

fn cheer(desk: &Desk) {
    let won_at = desk.look(|clock: Res<TickClock>| clock.tick());
    desk.wait_until("time to pass", move |clock: Res<TickClock>| {
        clock.tick() > won_at + 200
    });
    desk.check_layout("won");
    desk.press("Play on");
    desk.find("Won!");
    if desk.is_by_touch {
        desk.press("Menu");
        desk.find("Dungeon");
        desk.check_layout("menu");
    }
}

/// Where a cell is seen, by how far it is right of the fire and down from it.
pub fn spot(desk: &Desk, right: i32, down: i32) -> (Cell, Pos2) {
    desk.wait_for("the camp", move |views: ZoneViews, colony: Res<Colony>| {
        let (view, cell) = (views.iter().next()?, colony.camp()?.offset(right, down)?);
        Some((cell, view.project(view.center(cell))?))
    })
}

/// Those that suit a labour, have no plan and are not behind a panel, the nearest to the fire first.
fn in_sight(desk: &Desk, labour: Labour) -> Vec<(Cell, Pos2)> {
    let height = if labour == Labour::Chop { CROWN } else { ROCK };
    desk.look(
        move |(views, mut contexts): (ZoneViews, EguiContexts),
              (colony, zones, marks): (Res<Colony>, Res<Zones>, Res<Marks>)| {
            let (view, camp) = (views.iter().next().unwrap(), colony.camp().unwrap());
            let (grid, context) = (
                zones.grid(view.zone()).unwrap(),
                contexts.ctx_mut().unwrap(),
            );
            let is_free = |at: Pos2| {
                let layer = context.layer_id_at(at);
                context.content_rect().shrink(8.0).contains(at)
                    && layer.is_none_or(|layer| layer.order == egui::Order::Background)
            };
            let cells = Area::around(camp, 18).cells().filter(|&cell| {
                labour.suits(grid, cell) && marks.at(cell).is_none() && cell.distance(camp) > 8
            });
            let seen = cells.map(|cell| (cell, view.project(view.center(cell) + Vec3::Y * height)));
            let seen = seen.filter_map(|(cell, at)| Some((cell, at.filter(|&at| is_free(at))?)));
            let mut seen = Vec::from_iter(seen);
            seen.sort_by_key(|(cell, _)| cell.squared_distance(camp));
            seen
        },
    )
}

fn wait_for_other_advice(desk: &Desk, give: impl FnOnce()) {
    let before = desk.look(|clock: Res<TickClock>| clock.tick());
    give();
    desk.wait_until("a tick", move |clock: Res<TickClock>| clock.tick() > before);
    let then = desk.look(|time: Res<Time<Real>>| time.elapsed_secs());
    desk.wait_until("a survey", move |time: Res<Time<Real>>| {
        time.elapsed_secs() > then + 0.4
    });
}

fn plan(desk: &Desk, tool: &str, [left, top, right, bottom]: [i32; 4]) {
    desk.press(tool);
    let [(first, from), (last, to)] = [spot(desk, left, top), spot(desk, right, bottom)];
    wait_for_other_advice(desk, || match first == last {
        true => desk.click(from, 1),
        false => desk.drag_and(from, to, || desk.check_layout(tool)),
    });
    let is_planned = move |marks: Res<Marks>| marks.at(first).and(marks.at(last)).is_some();
    assert!(desk.look(is_planned), "{tool} has missed");
}

/// Drags the box that has the most of the nearest trees or rocks.
fn gather(desk: &Desk, tool: &str, labour: Labour) {
    desk.press(tool);
    let seen = in_sight(desk, labour);
    let near = &seen[..seen.len().min(30)];
    let pairs = near
        .iter()
        .flat_map(|from| near.iter().map(move |to| (from, to)));
    let pairs = pairs.filter(|(from, to)| from.0.distance(to.0) <= 5);
    let count = |area: Area| seen.iter().filter(|one| area.contains(one.0)).count();
    let (from, to) = pairs
        .max_by_key(|(from, to)| count(Area::new(from.0, to.0)))
        .unwrap();
    wait_for_other_advice(desk, || desk.drag(from.1, to.1));
}

fn ask_about_things(desk: &Desk) {
    let trees = in_sight(desk, Labour::Chop);
    let is_alone = |tree: &&(Cell, Pos2)| {
        trees
            .iter()
            .filter(|it| it.1.distance(tree.1) < 16.0)
            .count()
            == 1
    };
    let &(tree, crown) = trees.iter().find(is_alone).unwrap();
    desk.press("Bed");
    desk.click(crown, 1);
    desk.find("A tree is in the way");
    desk.find("needs logs");
    desk.check_layout("refused");
    desk.press("Select");
    desk.press("needs logs");
    desk.find("The cooking fire lacks 1 log. Use Chop on trees. The fire cooks 2 meals");
    desk.press("Chop");
    desk.click(crown, 1);
    desk.wait_until("the tree's mark", move |marks: Res<Marks>| {
        marks.at(tree).is_some()
    });
    desk.press("Select");
    desk.click(crown, 1);
    desk.find("A tree to chop");
}

fn send_the_drafted(desk: &Desk) {
    desk.press("Draft");
    desk.find("Release");
    let (goal, at) = spot(desk, 6, 4);
    desk.click(at, 3);
    desk.press("4×");
    desk.wait_until(
        "the march",
        move |drafted: Query<&Position, With<Drafted>>| {
            drafted
                .iter()
                .filter(|at| at.cell().distance(goal) <= 3)
                .count()
                == 12
        },
    );
    desk.press("Pause");
    desk.press("Release");
    desk.find("Draft");
}
