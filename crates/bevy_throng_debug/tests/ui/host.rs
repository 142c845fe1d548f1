//! The plugins as guests in a game that has its own fixed rate and its own egui.

use crate::game::Game;
use bevy::prelude::*;
use bevy_egui::{EguiContexts, EguiPlugin, EguiPrimaryContextPass, egui};
use bevy_throng::prelude::*;
use std::time::Duration;

#[derive(Resource, Default)]
struct PhysicsSteps(u32);

fn show_inventory(mut contexts: EguiContexts) -> Result {
    egui::Window::new("Inventory").show(contexts.ctx_mut()?, |ui| ui.label("three apples"));
    Ok(())
}

#[test]
fn the_game_keeps_its_64_hz_and_its_own_windows() {
    let mut game = Game::with(|app| {
        let step = |mut steps: ResMut<PhysicsSteps>| steps.0 += 1;
        app.add_plugins((EguiPlugin::default(), ThrongPlugins::default()))
            .insert_resource(Time::<Fixed>::from_hz(64.0))
            .init_resource::<PhysicsSteps>()
            .add_systems(FixedUpdate, step)
            .add_systems(EguiPrimaryContextPass, show_inventory);
    });
    let agent = game.spawn(Cell::new(0, 0), ());
    game.order(|orders| orders.go_to(agent, Cell::new(12, 0)))
        .unwrap();
    let (first_tick, first_step) = (game.tick(), game.world().resource::<PhysicsSteps>().0);
    (0..250).for_each(|_| game.frame(Duration::from_millis(20)));

    assert_eq!(
        game.world().resource::<PhysicsSteps>().0 - first_step,
        5 * 64
    );
    assert_eq!(game.tick() - first_tick, 5 * 10);
    let seen = game.world().get::<Pose>(agent).unwrap().translation();
    assert_eq!(seen, vec3(12.5, 0.0, 0.5));
    game.assert_shows("three apples");
    game.assert_shows("Profiler");
}
