use crate::{
    game::Game,
    inspector::{Juggle, circus},
};
use bevy::{input::keyboard::Key, prelude::*};
use bevy_throng::prelude::*;
use bevy_throng_debug::Tab;

#[test]
fn the_list_is_paged_and_its_filter_searches_everyone() {
    let mut game = Game::new();
    (0..2500).for_each(|_| _ = game.spawn(Cell::new(1, 1), ()));
    let baker = game.spawn(Cell::new(2, 2), Name::new("Baker"));
    game.ticks(2);
    game.open(Tab::Agents);
    game.assert_shows("2,501 found");
    game.press("Next");
    game.assert_shows("Agent #20\n");
    assert!(!game.text().contains("Agent #19\n"));

    game.press("Filter by id, name, domain or action");
    game.key(KeyCode::KeyB, Key::Character("bak".into()));
    game.assert_shows("\n1 found");
    game.press("Baker #2500");
    assert_eq!(
        (game.ui().selected, game.ui().tab),
        (Some(baker), Tab::Inspector)
    );
}

#[test]
fn trouble_is_grouped_by_reason_and_leads_to_the_inspector() {
    let mut game = circus();
    let [lost, also_lost, waiting, fine] = [1, 2, 3, 4].map(|x| game.spawn(Cell::new(x, 1), ()));
    game.ticks(2);
    game.open(Tab::Trouble);
    game.assert_shows("Nobody is in trouble.");
    for agent in [lost, also_lost, lost, also_lost, lost, also_lost, fine] {
        game.order(|orders| orders.go_to(agent, Cell::new(99, 0)))
            .unwrap();
        game.ticks(2);
    }
    (0..2).for_each(|_| _ = game.order(|orders| orders.start(waiting, Juggle)).unwrap());
    game.ticks(50);
    assert!(!game.text().contains("Waits for"));
    game.ticks(55);
    game.assert_shows("Keeps failing: the goal is off the map (2)\nAgent #0\nAgent #1\n");
    game.assert_shows("Waits for a slot: juggle (1)\nAgent #2\n");
    game.press("Agent #2");
    assert_eq!(
        (game.ui().selected, game.ui().tab),
        (Some(waiting), Tab::Inspector)
    );
}

#[test]
fn trouble_lists_unknown_names_and_the_agents_that_stand_for_want_of_them() {
    let mut game = Game::new();
    game.app
        .add_species(SpeciesList::new([Species::new("wolf")]))
        .unwrap();
    game.spawn(Cell::new(1, 1), Mind::new("wnader"));
    game.spawn(Cell::new(2, 1), Mob::new("wolff"));
    game.ticks(25);
    game.open(Tab::Trouble);
    game.assert_shows("unknown domain `wnader`; the nearest known is `wander`");
    game.assert_shows("unknown species `wolff`; the nearest known is `wolf`");
    game.assert_shows("Stands for want of the domain wnader (1)\nAgent #0\n");
    game.assert_shows("Stands for want of the species wolff (1)\nAgent #1\n");
}

#[test]
fn the_filter_finds_what_a_row_says() {
    for (filter, found) in [("agent #1", 1), ("walk", 1), ("idle", 2)] {
        let mut game = Game::new();
        let agents = [0, 1, 2].map(|y| game.spawn(Cell::new(0, y), ()));
        game.order(|orders| orders.go_to(agents[0], Cell::new(30, 0)))
            .unwrap();
        game.ticks(2);
        game.open(Tab::Agents);
        game.press("Filter by id, name, domain or action");
        game.key(KeyCode::KeyA, Key::Character(filter.into()));
        game.assert_shows(&format!("\n{found} found"));
    }
}
