//! The siege, played with a mouse.

use crate::{desk::Desk, in_own_process};
use bevy::prelude::*;
use bevy_egui::egui::Pos2;
use bevy_throng::{
    prelude::*,
    unit::{Unit, UnitOrder},
};
use bevy_throng_debug::ZoneViews;
use bevy_throng_render::AgentScale;
use throng_scenes::{Role, Siege};

/// The cell so far from the middle of the town, and where it is on the screen.
fn spot(desk: &Desk, right: i32, down: i32) -> (Cell, Pos2) {
    desk.wait_for("the town", move |siege: Res<Siege>, views: ZoneViews| {
        let (view, cell) = (
            views.get(siege.zone())?,
            siege.middle().offset(right, down)?,
        );
        Some((cell, view.project(view.center(cell))?))
    })
}

fn count(desk: &Desk, role: Role) -> usize {
    desk.look(move |roles: Query<&Role>| roles.iter().filter(|&&own| own == role).count())
}

#[test]
#[ignore = "needs a display, a Vulkan driver and xdotool"]
fn the_player_builds_sends_the_defenders_out_and_loses() {
    in_own_process(|| {
        let desk = Desk::open("throng_demo siege --agents 600 --size 900x600".into());
        desk.wait_until(
            "the ground",
            |stats: Res<bevy_throng_render::CrowdStats>| {
                stats.ready && stats.pipelines_waiting == 0
            },
        );
        desk.press("Pause");
        desk.press("Take over");
        desk.find("Let it play itself");
        desk.wait_until("the fog", |agents: Query<(&Role, &AgentScale)>| {
            agents
                .iter()
                .filter(|(role, scale)| **role == Role::Ghoul && scale.0 == 0.0)
                .count()
                > 400
        });

        let (towers, [from, to]) = (
            count(&desk, Role::Tower),
            [-4, 4].map(|right| spot(&desk, right, 16)),
        );
        desk.press("Wall");
        desk.drag(from.1, to.1);
        desk.wait_until("the wall", move |siege: Res<Siege>, zones: Res<Zones>| {
            let grid = zones.grid(siege.zone()).unwrap();
            Area::new(from.0, to.0)
                .cells()
                .all(|cell| !grid.is_open(MoveClass::WALKER, cell))
        });
        desk.press("Tower");
        desk.click(spot(&desk, 10, 2).1, 1);
        desk.wait_until("the tower", move |roles: Query<&Role>| {
            roles.iter().filter(|&&own| own == Role::Tower).count() > towers
        });

        desk.press("Select");
        desk.drag(Pos2::new(270.0, 70.0), Pos2::new(890.0, 500.0));
        desk.press("Move");
        desk.press("Line");
        desk.click(spot(&desk, 34, 0).1, 3);
        desk.wait_until("the order", |units: Query<&Unit>| {
            units
                .iter()
                .filter(|unit| matches!(unit.orders().next(), Some(UnitOrder::Move(_))))
                .count()
                > 10
        });
        desk.check_layout("siege-orders");
        desk.press("16×");
        desk.find("The keep has fallen");
        desk.check_layout("siege-lost");
        desk.press("New game");
        desk.find("Take over");
    });
}

#[test]
#[ignore = "needs a display, a Vulkan driver and xdotool"]
fn the_town_is_held_by_hand() {
    in_own_process(|| {
        let desk = Desk::open("throng_demo siege --agents 600 --size 900x600".into());
        desk.press("Take over");
        desk.press("Tower");
        for (right, down) in [(10, 2), (-10, 2)] {
            desk.click(spot(&desk, right, down).1, 1);
        }
        desk.press("16×");
        // Each wait has its own limit, and the whole siege takes longer.
        for wave in 1..20 {
            desk.wait_until(
                "the next minute",
                move |siege: Res<Siege>, clock: Res<TickClock>| {
                    siege.end().is_some() || clock.tick() > wave * 400
                },
            );
        }
        desk.find("The town has held!");
        desk.check_layout("siege-won");
    });
}
