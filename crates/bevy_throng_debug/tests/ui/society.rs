use crate::{
    game::Game,
    overlays::{has_corner_at, shade, show_only},
};
use bevy::prelude::*;
use bevy_throng::{pose::cell_center, prelude::*, spatial::Provokes};
use bevy_throng_debug::Overlay;

#[test]
fn reservations_and_ties_are_shown_and_a_tie_leads_to_the_friend() {
    let mut game = Game::new();
    let (zone, far) = (game.zone, Cell::new(20, 9));
    game.world()
        .spawn(Place::new("hammock", zone, Cell::new(7, 8), 2));
    let [agent, friend] = [Cell::new(9, 9), far].map(|cell| game.spawn(cell, Ties::default()));
    game.ticks(2);
    game.order(|orders| orders.start(agent, Reserve::nearest("hammock")))
        .unwrap();
    game.order(|orders| orders.set_tie(agent, friend, 640));
    game.ticks(3);
    show_only(&mut game, Overlay::Ties);
    assert!(has_corner_at(&game, cell_center(far, 2.0) + Vec3::Y * 0.6));

    game.ui().inspect(agent);
    game.settle();
    game.assert_shows("1 of 2 taken\nhammock at 7,8");
    game.assert_shows("strength 640 with\nAgent #1");
    game.press("Agent #1");
    assert_eq!(game.ui().selected, Some(friend));
}

#[test]
fn the_presence_grid_marks_the_block_of_a_player() {
    let mut game = Game::new();
    game.spawn(Cell::new(17, 9), Provokes);
    game.ticks(3);
    show_only(&mut game, Overlay::Presence);
    assert!(shade(&game, Cell::new(21, 13)).is_some());
    assert!(shade(&game, Cell::new(12, 4)).is_none());
}
