use crate::game::{Game, SIDE};
use bevy_throng::{
    prelude::*,
    state::{StateHash, state_hash},
};
use bevy_throng_debug::{Overlay, Tab};

fn hash_after_a_visit(agents: usize, is_open: bool) -> StateHash {
    let mut game = Game::new();
    let cells = Area::new(Cell::new(0, 0), Cell::new(SIDE - 1, SIDE - 1))
        .cells()
        .collect::<Vec<_>>();
    let agents: Vec<_> = cells
        .iter()
        .cycle()
        .take(agents)
        .map(|&cell| game.spawn(cell, Mind::wander()))
        .collect();
    game.ui().overlays.extend(Overlay::all());
    let tabs = [
        Tab::Profiler,
        Tab::Inspector,
        Tab::Agents,
        Tab::Trouble,
        Tab::Overlays,
    ];
    for (&tab, &agent) in tabs.iter().cycle().zip(agents.iter().step_by(7)).take(10) {
        let mut ui = game.ui();
        (ui.is_open, ui.tab, ui.selected, ui.follows) = (is_open, tab, Some(agent), true);
        game.ticks(3);
        assert_eq!(game.shapes().is_empty(), !is_open);
    }
    state_hash(game.world())
}

#[test]
fn the_hash_of_100_000_agents_is_the_same_with_the_ui_open_and_closed() {
    assert_eq!(
        hash_after_a_visit(100_000, true),
        hash_after_a_visit(100_000, false)
    );
}
