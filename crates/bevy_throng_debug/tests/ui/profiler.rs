use crate::game::{Game, TICK};
use bevy::prelude::*;
use bevy_throng::{diagnostics::Counters, prelude::*};

#[test]
fn the_export_has_every_tick_and_keeps_names_as_text() {
    let mut game = Game::new();
    let count = |mut counters: ResMut<Counters>, clock: Res<TickClock>| {
        counters.add("=SUM(1,\"2\")", clock.tick().into())
    };
    game.app
        .add_systems(ThrongTick, count.in_set(ThrongSystems::Act));
    game.spawn(Cell::new(4, 4), Mind::wander());
    (0..10).for_each(|_| game.frame(TICK * 2));
    game.assert_shows("1 agents");
    let folder = tempfile::tempdir().unwrap();
    game.ui().export_path = folder.path().join("ticks.csv");
    game.press("Export CSV");

    let table = std::fs::read_to_string(&game.ui().export_path).unwrap();
    let header = table.lines().next().unwrap();
    assert!(header.starts_with("tick,tick_ms,commands_ms,"));
    assert!(
        header.contains(",first_step_ms,\"'=SUM(1,\"\"2\"\")\","),
        "{header}"
    );
    for (row, tick) in table.lines().rev().take(20).zip((0..=game.tick()).rev()) {
        let fields: Vec<_> = row.split(',').collect();
        assert_eq!([fields[0], fields[11]], [&tick.to_string(); 2]);
        assert!(fields[1].parse::<f32>().unwrap() > 0.0);
    }
    assert!(table.lines().count() > 20);
}

#[test]
fn an_export_that_fails_names_the_file() {
    let mut game = Game::new();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("missing/ticks.csv");
    game.ui().export_path = path.clone();
    game.settle();
    game.press("Export CSV");
    game.assert_shows(&format!("Cannot write {}", path.display()));
}

#[test]
fn an_export_never_replaces_an_earlier_one() {
    let (mut game, folder) = (Game::new(), tempfile::tempdir().unwrap());
    let path = |name| folder.path().join(name);
    std::fs::write(path("ticks.csv"), "earlier").unwrap();
    game.ui().export_path = path("ticks.csv");
    game.press("Export CSV");
    let [first, second] =
        ["ticks.csv", "ticks-2.csv"].map(|name| std::fs::read_to_string(path(name)).unwrap());
    assert!(first == "earlier" && second.starts_with("tick,"));
}
