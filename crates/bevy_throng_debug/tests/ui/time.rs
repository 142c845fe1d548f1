use crate::game::{Game, TICK};
use bevy::prelude::*;
use bevy_throng::{action::Timeline, prelude::*};

#[test]
fn time_pauses_steps_and_changes_speed() {
    let mut game = Game::new();
    game.press("Pause");
    let paused_at = game.tick();
    game.ticks(5);
    assert_eq!(game.tick(), paused_at);
    game.press("Step");
    game.ticks(5);
    assert_eq!(game.tick(), paused_at + 1);
    game.press("Resume");
    for (speed, ticks) in [("4×", 80), ("¼×", 5)] {
        game.press(speed);
        let before = game.tick();
        game.ticks(20);
        assert_eq!(game.tick() - before, ticks);
    }
}

#[test]
fn a_failure_of_the_selected_agent_stops_time_in_its_tick() {
    let mut game = Game::new();
    let agent = game.spawn(Cell::new(0, 0), ());
    game.ui().inspect(agent);
    game.ticks(2);
    game.press("Pause when it fails");
    game.press("16×");
    let walk = Task::new(GoTo::new(Cell::new(30, 0))).timeout(TICK * 5);
    game.order(|orders| orders.start(agent, walk)).unwrap();
    game.ticks(3);
    let last = *game
        .world()
        .get::<Timeline>(agent)
        .unwrap()
        .entries()
        .last()
        .unwrap();
    assert_eq!(
        (last.outcome, last.tick),
        (Some(Err(Failure::TimedOut)), game.tick())
    );

    game.press("Resume");
    game.ticks(2);
    assert!(!game.world().resource::<Time<Virtual>>().is_paused());
}
