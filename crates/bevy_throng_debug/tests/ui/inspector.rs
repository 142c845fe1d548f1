use crate::game::Game;
use bevy::prelude::*;
use bevy_throng::{action::Timeline, plan::PlanPlugin, prelude::*};
use serde::{Deserialize, Serialize};

const THIRST: Fact<i32> = Fact::new("thirst");

#[derive(Clone, Serialize, Deserialize)]
pub struct Juggle;

impl Action for Juggle {
    const NAME: &'static str = "juggle";
    const SLOTS: &'static [Slot] = &[Slot::new("Wrists")];
}

pub fn circus() -> Game {
    Game::with(|app| {
        let live = Compound::ordered("live")
            .method(
                Method::new("drink")
                    .when(THIRST.at_least(70))
                    .then(THIRST.set(0)),
            )
            .method(Method::new("perform").then(Step::act(Juggle)));
        app.add_plugins((ThrongPlugins::default(), bevy_egui::EguiPlugin::default()))
            .add_action::<Juggle>();
        app.add_domain(Domain::new("clown").fact(THIRST).task(live))
            .unwrap();
    })
}

#[test]
fn a_games_own_plan_actions_slots_and_facts_appear_by_name() {
    let mut game = circus();
    let agent = game.spawn(
        Cell::new(4, 5),
        (Name::new("Clown"), Mind::new("clown").with(THIRST, 12)),
    );
    game.ui().inspect(agent);
    game.ticks(3);
    game.order(|orders| orders.start(agent, Task::new(Juggle).priority(-20)))
        .unwrap();
    game.ticks(3);
    for text in [
        "Clown #0\nat 4,5 of zone 0",
        "live: perform",
        "not drink: needs thirst >= 70 (thirst is 12)",
        "Wrists\njuggle\n",
        "Wrists\nqueued: juggle\n",
        "\n12\nthirst\n",
        "juggle started",
    ] {
        game.assert_shows(text);
    }
}

#[test]
fn the_route_and_the_reason_of_a_failure_are_shown() {
    let mut game = Game::with(|app| {
        _ = app.add_plugins(ThrongPlugins::default().build().disable::<PlanPlugin>())
    });
    let agent = game.spawn(Cell::new(0, 0), ());
    game.ui().inspect(agent);
    game.order(|orders| orders.go_to(agent, Cell::new(99, 0)))
        .unwrap();
    game.ticks(3);
    game.assert_shows("99,0 failed: the goal is off the map");
    game.order(|orders| orders.go_to(agent, Cell::new(30, 0)))
        .unwrap();
    game.ticks(3);
    game.assert_shows("cells, to 30,0");
}

#[test]
fn despawning_the_selected_agent_clears_the_selection() {
    let mut game = Game::new();
    let agent = game.spawn(Cell::new(4, 5), Mind::wander());
    game.ui().inspect(agent);
    game.ui().follows = true;
    game.ticks(5);
    game.world().despawn(agent);
    game.ticks(2);
    assert_eq!(game.ui().selected, None);
    game.assert_shows("The selected agent was despawned.");
}

#[test]
fn closing_removes_its_own_timeline_and_leaves_the_games() {
    let mut game = Game::new();
    let agents = [
        game.spawn(Cell::new(1, 1), ()),
        game.spawn(Cell::new(2, 2), Timeline::default()),
    ];
    for (agent, is_the_games) in agents.into_iter().zip([false, true]) {
        game.ui().inspect(agent);
        game.ticks(2);
        assert!(game.world().entity(agent).contains::<Timeline>());
        game.key(KeyCode::F3, bevy::input::keyboard::Key::F3);
        assert_eq!(
            game.world().entity(agent).contains::<Timeline>(),
            is_the_games
        );
        assert_eq!(game.shapes().len(), 0);
    }
}

#[test]
fn a_section_of_the_game_is_shown_for_the_agents_that_it_is_about() {
    #[derive(Component)]
    struct Gold(u32);

    fn show(
        (InMut(ui), In(agent)): (InMut<bevy_egui::egui::Ui>, In<Entity>),
        purses: Query<&Gold>,
    ) {
        ui.label(format!("{} coins", purses.get(agent).unwrap().0));
    }

    let mut game = Game::new();
    bevy_throng_debug::InspectorAppExt::add_inspector_section::<Gold, _>(
        &mut game.app,
        "Purse",
        show,
    );
    let (rich, poor) = (
        game.spawn(Cell::new(3, 3), Gold(12)),
        game.spawn(Cell::new(4, 3), ()),
    );
    game.ticks(2);
    game.ui().inspect(rich);
    game.settle();
    game.assert_shows("Purse\n12 coins");
    game.ui().inspect(poor);
    game.settle();
    assert!(!game.text().contains("Purse"));
}

#[test]
fn a_task_is_shown_as_a_tree_and_a_unit_with_its_orders() {
    use bevy_throng::{
        combat::Health,
        unit::{Unit, UnitOrder},
    };
    let mut game = circus();
    let agent = game.spawn(Cell::new(4, 5), (Unit::default(), Health::new(30)));
    game.ui().inspect(agent);
    let act = Task::sequence([Juggle.into(), GoTo::new(Cell::new(1, 1)).into()]);
    game.order(|orders| orders.start(agent, act.repeat(3)))
        .unwrap();
    game.order(|orders| orders.command([agent], UnitOrder::Hold));
    game.ticks(3);
    for text in [
        "repeat, 2 more\nsequence\njuggle\nthen go_to",
        "30 of 30",
        "hold",
    ] {
        game.assert_shows(text);
    }
}
