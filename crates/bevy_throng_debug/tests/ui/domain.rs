use crate::game::Game;
use bevy::{input::keyboard::Key, prelude::*};
use bevy_throng::{plan::Fact, prelude::*};
use std::path::Path;

const TEXT: &str = r#"// Kept.
Domain(name: "eater", facts: [Need("hunger", 600)], tasks: [
    Task(name: "live", methods: [
        Method(name: "eat", when: [AtLeast("hunger", 90)], steps: [Do("chew")]),
        Method(name: "idle", steps: [Wait(1, 1)]),
    ]),
    Task(name: "chew", methods: [Method(name: "slowly", steps: [Wait(900, 900)])]),
])
"#;

fn game_with(path: &Path) -> (Game, Entity) {
    std::fs::write(path, TEXT).unwrap();
    let mut game = Game::new();
    game.app
        .add_domain(Domain::from_ron(path, TEXT.as_bytes()).unwrap())
        .unwrap();
    let eaters = Vec::from_iter((0..37).map(|_| game.spawn(Cell::new(1, 1), Mind::new("eater"))));
    game.ticks(3);
    (game, eaters[0])
}

#[test]
fn the_graph_counts_the_crowd_and_the_text_is_tried_and_saved_with_its_comments() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("eater.domain.ron");
    let (mut game, _) = game_with(&path);
    game.press("Domain");
    game.assert_shows("37\nidle");
    game.ticks(120);
    game.assert_shows("37\nslowly");

    game.press("eat");
    game.click(game.find(TEXT));
    let type_in =
        |game: &mut Game, text: &str| game.key(KeyCode::KeyA, Key::Character(text.into()));
    game.key(KeyCode::End, Key::End);
    type_in(&mut game, "?");
    game.press("Save to");
    game.assert_shows("eater.domain.ron:");
    assert_eq!(std::fs::read_to_string(&path).unwrap(), TEXT);

    game.press("Undo my edits");
    game.click(game.find(TEXT));
    game.key(KeyCode::End, Key::End);
    type_in(&mut game, "// New.");
    std::fs::write(&path, "edited elsewhere").unwrap();
    game.press("Save to");
    game.assert_shows("holds something else");
    std::fs::write(&path, TEXT).unwrap();
    game.press("Save to");
    let saved = std::fs::read_to_string(&path).unwrap();
    assert!(
        saved.contains("// New.") && saved.replace("// New.", "") == TEXT,
        "{saved}"
    );
}

#[test]
fn a_domain_built_in_code_has_a_text_that_reads_back() {
    let mut game = Game::new();
    let text = game.run(|minds: Minds| minds.domains().next().unwrap().to_ron().unwrap());
    assert_eq!(
        Domain::from_ron("wander", text.as_bytes()).unwrap().name(),
        "wander"
    );
}

#[test]
fn time_stops_when_a_chosen_fact_changes() {
    let folder = tempfile::tempdir().unwrap();
    let (mut game, eater) = game_with(&folder.path().join("eater.domain.ron"));
    let hunger = move |minds: Minds| minds.get(eater, Fact::<i32>::new("hunger")).unwrap();
    (game.ui().selected, game.ui().pauses_on_fact) = (Some(eater), Some("hunger"));
    game.settle();
    let before = game.run(hunger);
    game.ticks(10);
    assert_eq!(game.run(hunger), before + 1);
}
