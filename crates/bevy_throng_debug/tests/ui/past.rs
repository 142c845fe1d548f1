use crate::game::{Game, TICK};
use bevy::prelude::*;
use bevy_throng::{prelude::*, save::History, state::state_hash};
use bevy_throng_debug::Tab;

fn finish_search(game: &mut Game) {
    for _ in 0..1_000 {
        game.settle();
        if !game.text().contains("Searching the past") {
            return;
        }
    }
    panic!("the search does not end");
}

#[test]
fn time_goes_back_by_steps_and_by_the_strip_and_comes_to_the_same_present() {
    let mut game = Game::new();
    game.spawn(Cell::new(5, 5), Mind::wander());
    game.ticks(60);
    let (end, hash) = (game.tick(), state_hash(game.world()));
    game.press("Back");
    assert_eq!(game.tick(), end - 1);
    game.press("Drag to go back, up to 0:06");
    assert!(game.tick().abs_diff(end / 2) <= 2, "{}", game.tick());
    game.press("To the present");
    assert_eq!(state_hash(game.world()), hash);

    game.ui().is_open = false;
    game.settle();
    assert!(!game.world().contains_resource::<History>());
    (game.ui().is_open, game.ui().records_up_to) = (true, 0);
    game.settle();
    assert!(!game.world().contains_resource::<History>());
    game.press("Record the past of 1 agents");
    assert!(game.world().contains_resource::<History>());
}

#[test]
fn why_leads_to_the_start_of_what_failed_before_the_agent_was_selected() {
    let mut game = Game::new();
    let agent = game.spawn(Cell::new(0, 0), ());
    game.ticks(20);
    let walk = Task::new(GoTo::new(Cell::new(30, 0))).timeout(TICK * 15);
    game.order(|orders| orders.start(agent, walk)).unwrap();
    let started = game.tick() + 1;
    game.ticks(50);
    game.ui().inspect(agent);
    game.settle();
    game.press("Why did this happen?");
    finish_search(&mut game);
    assert!(
        game.tick().abs_diff(started) <= 1,
        "{} {started}",
        game.tick()
    );
    game.assert_shows("go_to 30,0 fails");
}

#[test]
fn one_who_was_despawned_is_selected_again_in_the_past() {
    let mut game = Game::new();
    let agent = game.spawn(Cell::new(5, 5), (Mind::wander(), Name::new("Ada")));
    game.ticks(10);
    game.ui().inspect(agent);
    game.ticks(10);
    game.world().despawn(agent);
    game.ticks(10);
    game.press("Why did this happen?");
    finish_search(&mut game);
    game.assert_shows("is despawned");
    game.assert_shows("Ada #");
    assert!(game.ui().selected.is_some_and(|new| new != agent));
}

#[test]
fn time_stops_in_the_tick_in_which_someone_enters_a_clicked_cell() {
    let mut game = Game::new();
    let agent = game.spawn(Cell::new(0, 20), ());
    game.open(Tab::Past);
    game.press("anyone enters a cell");
    game.click(game.on_screen(vec3(9.5, 0.0, 20.5)));
    game.assert_shows("anyone enters 9,20");
    game.press("16×");
    game.order(|orders| orders.go_to(agent, Cell::new(30, 20)))
        .unwrap();
    game.ticks(20);
    assert_eq!(
        game.world().get::<Position>(agent).unwrap().cell(),
        Cell::new(9, 20)
    );
    assert_eq!(game.ui().selected, Some(agent));
}

#[test]
fn an_exported_minute_opens_in_another_game() {
    let folder = tempfile::tempdir().unwrap();
    let [mut game, mut other] = [(); 2].map(|()| Game::new());
    game.spawn(Cell::new(5, 5), Mind::wander());
    game.ticks(30);
    for (game, button) in [(&mut game, "Export the last minute"), (&mut other, "Open")] {
        game.ui().history_path = folder.path().join("bug.history");
        game.open(Tab::Past);
        game.press(button);
    }
    other.press("To the present");
    assert_eq!(state_hash(other.world()), state_hash(game.world()));
}
