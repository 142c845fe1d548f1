use crate::{
    game::Game,
    overlays::{has_corner_at, show_only},
};
use bevy::prelude::*;
use bevy_egui::egui::Shape;
use bevy_throng::{
    mob::{MobSettings, Player, ThinkMode},
    prelude::*,
};
use bevy_throng_debug::Overlay;

#[test]
fn a_mob_shows_its_target_leash_ranges_and_think_tier() {
    let mut game = Game::with(|app| {
        let mut sentry = Species::new("sentry");
        (sentry.aggressive, sentry.can_move, sentry.view_range) = (true, false, 4);
        app.add_plugins(ThrongPlugins::default())
            .add_species(SpeciesList::new([sentry]))
            .unwrap();
        app.world_mut().resource_mut::<MobSettings>().think = ThinkMode::Near;
    });
    game.spawn(Cell::new(7, 6), (Player, Name::new("Thief")));
    let [near, _] =
        [Cell::new(6, 6), Cell::new(28, 28)].map(|cell| game.spawn(cell, Mob::new("sentry")));
    game.ticks(15);

    show_only(&mut game, Overlay::ThinkTiers);
    let colours = game.shapes().iter().filter_map(|shape| match shape {
        Shape::Circle(dot) if dot.radius == 4.0 => Some(dot.fill),
        _ => None,
    });
    let colours: Vec<_> = colours.collect();
    assert!(
        matches!(colours[..], [one, other] if one != other),
        "{colours:?}"
    );
    show_only(&mut game, Overlay::Ranges);
    assert!(
        has_corner_at(&game, vec3(2.0, 0.0, 2.0)) && has_corner_at(&game, vec3(19.0, 0.0, 19.0))
    );

    game.ui().inspect(near);
    game.settle();
    for text in [
        "aggressive\nsentry",
        "hard\nthinks",
        "target\nThief #0",
        "cells, target 1 away\nleash",
    ] {
        game.assert_shows(text);
    }
}
