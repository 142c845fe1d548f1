//! One visit to every scene, since opening a window takes long.

use crate::{desk::Desk, in_own_process};
use bevy::prelude::*;
use bevy_egui::egui::{self, Pos2};
use bevy_throng::pose::TopLevel;
use bevy_throng::{action::Owner, mob::MobSettings, place::Place, prelude::*};
use bevy_throng_debug::{AgentPicker, DebugUi, ZoneViews};
use throng_scenes::{
    Adventurer, Colony, Dungeon, HeroCommand, Labour, Mark, Playback, Role, SceneCommand,
    SceneCommands, Village, empty_app, every_core,
};

/// Between the panels.
const OPEN_VIEW: egui::Rect = egui::Rect {
    min: egui::pos2(300.0, 150.0),
    max: egui::pos2(560.0, 450.0),
};

#[test]
#[ignore = "needs a display, a Vulkan driver and xdotool"]
fn a_visit_with_real_clicks_and_keys() {
    in_own_process(visit);
}

fn visit() {
    let folder = tempfile::tempdir().unwrap();
    let [save, replay] = ["quick.save", "visit.replay"].map(|name| folder.path().join(name));
    let files = format!("--save {} --record {}", save.display(), replay.display());
    let desk = Desk::open(format!(
        "throng_demo wander --agents 1500 --size 960x600 {files}"
    ));
    desk.wait_until("the crowd", |clock: Res<TickClock>| clock.tick() > 3);
    turn_the_zone(&desk);
    pause_and_step(&desk);
    inspect_an_agent(&desk);
    paint_a_wall(&desk);
    order_a_march(&desk);
    save_and_load(&desk);
    change_the_count(&desk);
    build_in_the_village(&desk);
    plan_in_the_colony(&desk);
    keep_the_colony(&desk);
    click_floor_and_portal(&desk);
    play_the_dungeon(&desk);
    desk.key("F3");
    desk.wait_until("the UI to close", |debug: Res<DebugUi>| !debug.is_open);
    drop(desk);
    play_back_without_a_window(&replay);
}

fn save_and_load(desk: &Desk) {
    let (saved_at, saved_map) = (tick(desk), terrains(desk));
    desk.key("F5");
    desk.find(&format!("Saved tick {saved_at}"));
    step(desk);
    desk.press("Load");
    desk.find(&format!("Loaded tick {saved_at}"));
    assert_eq!((tick(desk), terrains(desk)), (saved_at, saved_map));
}

fn play_back_without_a_window(replay: &std::path::Path) {
    let playback = Playback::read(replay).unwrap();
    let mut app = empty_app(playback.seed(), every_core());
    playback.begin(app.world_mut()).unwrap();
    while !app.world().resource::<Playback>().is_over() {
        app.update();
    }
    let playback = app.world().resource::<Playback>();
    assert_eq!((playback.error(), playback.difference()), (None, None));
    assert!(app.world().contains_resource::<Dungeon>());
}

fn tick(desk: &Desk) -> u32 {
    desk.look(|clock: Res<TickClock>| clock.tick())
}

fn step(desk: &Desk) {
    let before = tick(desk);
    desk.press("Step");
    desk.wait_until("a tick", move |clock: Res<TickClock>| clock.tick() > before);
    assert_eq!(tick(desk), before + 1);
}

fn cell_at(desk: &Desk, at: Pos2) -> Cell {
    desk.wait_for("the map", move |views: ZoneViews| {
        views.iter().next()?.cell_at(at.round(), 0)
    })
}

fn terrains(desk: &Desk) -> Vec<Terrain> {
    desk.look(|zones: Res<Zones>| zones.iter().next().unwrap().1.terrains().to_vec())
}

fn turn_the_zone(desk: &Desk) {
    desk.press("Turn the zone");
    desk.wait_until("a turn", |zone: Single<&Transform, With<Zone>>| {
        zone.rotation.to_axis_angle().1 > 0.3
    });
    desk.press("Turn the zone");
}

fn pause_and_step(desk: &Desk) {
    desk.press("Pause");
    desk.find("Resume");
    let paused_at = tick(desk);
    step(desk);
    desk.find(&format!("tick {}", paused_at + 1));
}

fn inspect_an_agent(desk: &Desk) {
    let (agent, id, at) = desk.wait_for(
        "an agent that stands alone",
        |agents: Query<(Entity, &Agent, &Pose)>,
         zone: Single<&GlobalTransform, With<Zone>>,
         camera: Single<(&Camera, &GlobalTransform)>| {
            let seen = agents.iter().filter_map(|(entity, agent, pose)| {
                let chest = zone.transform_point(pose.translation() + Vec3::Y * 0.6);
                let at = camera.0.world_to_viewport(camera.1, chest).ok()?;
                Some((entity, agent.id()?, egui::pos2(at.x, at.y)))
            });
            let seen: Vec<_> = seen.collect();
            let is_alone = |at: Pos2| {
                seen.iter()
                    .filter(|other| other.2.distance(at) < 25.0)
                    .count()
                    == 1
            };
            seen.iter()
                .copied()
                .find(|&(.., at)| OPEN_VIEW.contains(at) && is_alone(at))
        },
    );
    desk.click(at, 1);
    desk.find(&format!("Agent #{id}"));
    assert_eq!(desk.look(|debug: Res<DebugUi>| debug.selected), Some(agent));
    for line in desk.look(move |minds: Minds| minds.explain(agent).unwrap().lines) {
        desk.find(&line.method.map_or(line.label.clone(), |method| {
            format!("{}: {method}", line.label)
        }));
    }
}

fn paint_a_wall(desk: &Desk) {
    desk.press("Wall");
    let before = terrains(desk);
    for label in ["bevy_throng", "Agent #", "Wheel"] {
        // The map lies under each of these.
        cell_at(desk, desk.find(label));
        desk.press(label);
    }
    desk.drag(desk.find("bevy_throng"), OPEN_VIEW.center());
    step(desk);
    assert!(
        terrains(desk) == before,
        "a click on a panel has reached the world"
    );

    let (from, to) = (OPEN_VIEW.left_center(), OPEN_VIEW.right_center());
    let ends = [from, to].map(|at| cell_at(desk, at));
    desk.drag(from, to);
    step(desk);
    let painted = desk
        .look(move |zones: Res<Zones>| ends.map(|end| zones.iter().next().unwrap().1.terrain(end)));
    assert_eq!(painted, [Some(Terrain::WALL); 2]);
    assert!(terrains(desk) != before);
    desk.key("Escape");
    desk.find("Click an agent");
}

fn order_a_march(desk: &Desk) {
    let squad = desk.look(|picker: AgentPicker| picker.within(OPEN_VIEW));
    desk.drag(OPEN_VIEW.min, OPEN_VIEW.max);
    desk.find(&format!("{} selected", squad.len()));
    desk.click(OPEN_VIEW.center_bottom(), 3);
    step(desk);
    let marching = desk.look(|agents: Agents| {
        let has_order = |&agent: &Entity| {
            agents
                .intents(agent)
                .any(|intent| intent.owner == Owner::Order)
        };
        agents
            .iter()
            .map(|agent| agent.entity)
            .filter(has_order)
            .collect::<Vec<_>>()
    });
    assert!(marching.len() > squad.len() / 2 && marching.iter().all(|agent| squad.contains(agent)));
}

fn change_the_count(desk: &Desk) {
    desk.key("space");
    desk.find("Pause");
    let number = desk.find("1500");
    desk.drag(
        number - egui::vec2(100.0, 0.0),
        number - egui::vec2(130.0, 0.0),
    );
    desk.wait_until("fewer agents", |agents: Agents| {
        (1..1500).contains(&agents.len())
    });
    let cells = terrains(desk).len();
    let end = desk.find("Erase").x - 40.0;
    desk.drag(number - egui::vec2(100.0, 0.0), egui::pos2(end, number.y));
    desk.wait_until(
        "a crowd on a larger map",
        move |agents: Agents, zones: Res<Zones>| {
            agents.len() > cells
                && zones
                    .iter()
                    .all(|(_, grid)| grid.size().cell_count() > agents.len())
        },
    );
}

fn build_in_the_village(desk: &Desk) {
    desk.press("Village");
    desk.press("Ring the bell");
    desk.wait_until("the alarm", |village: Res<Village>| village.is_alarmed());
    desk.key("Page_Up");
    desk.wait_until("the upper floor", |shown: Single<&TopLevel>| shown.0 == 1);
    desk.key("Page_Down");
    desk.wait_until("the ground floor", |shown: Single<&TopLevel>| shown.0 == 0);

    let (at, cell) = desk.wait_for(
        "a free cell",
        |views: ZoneViews, zones: Res<Zones>, places: Query<&Place>| {
            let (view, (_, grid)) = views.iter().zip(zones.iter()).next()?;
            let near = Area::around(view.cell_at(OPEN_VIEW.center(), 0)?, 2);
            let cell = near.cells().find(|&cell| {
                grid.is_open(MoveClass::WALKER, cell)
                    && places.iter().all(|place| place.cell != cell)
            })?;
            Some((view.project(view.center(cell))?, cell))
        },
    );
    let stands = move |places: Query<&Place>| places.iter().any(|place| place.cell == cell);
    desk.press("Stall");
    desk.click(at, 1);
    desk.wait_until("the stall", stands);
    desk.press("Wall");
    desk.click(at, 1);
    desk.find("A stall is in the way");
    desk.press("Clear");
    desk.drag(at, at + egui::vec2(30.0, 0.0));
    desk.wait_until("the stall to go", not(stands));
}

fn plan_in_the_colony(desk: &Desk) {
    desk.key("4");
    desk.press("Take over");
    desk.wait_until("an empty field", |marks: Query<&Mark>| {
        marks.iter().len() == 1
    });
    let [from, to] = desk.wait_for("the camp", |views: ZoneViews, colony: Res<Colony>| {
        let (view, camp) = (views.iter().next()?, colony.camp()?);
        let [from, to] = [(-3, -7), (1, -4)]
            .map(|(right, down)| view.project(view.center(camp.offset(right, down)?)));
        Some([from?, to?])
    });
    desk.press("Wall");
    desk.drag(from, to);
    desk.wait_until("the walls", |marks: Query<&Mark>| {
        marks
            .iter()
            .filter(|mark| mark.labour == Labour::Wall)
            .count()
            == 14
    });
    desk.press("Select");
    desk.key("r");
    desk.wait_until("the draft", |drafted: Query<&Drafted>| {
        drafted.iter().len() == 12
    });
    desk.find("all drafted");
    desk.press("Release");
    desk.wait_until("the draft to end", |drafted: Query<&Drafted>| {
        drafted.is_empty()
    });
}

fn keep_the_colony(desk: &Desk) {
    let is_own_game = |colony: Option<Res<Colony>>| colony.is_some_and(|it| !it.has_overseer());
    desk.press("Colony");
    desk.key("4");
    desk.press("New");
    desk.press("No");
    assert!(desk.look(is_own_game));
    desk.press("Village");
    desk.wait_until(
        "the bell of the village",
        |village: Option<Res<Village>>| village.is_some(),
    );
    desk.press("Colony");
    desk.wait_until("the colony as it was left", is_own_game);
    desk.press("New");
    desk.press("Yes");
    desk.wait_until("a new colony", |colony: Res<Colony>| colony.has_overseer());
}

/// What the clicks since the last call have asked for. The game is paused, so they wait.
fn take_commands(desk: &Desk) -> Vec<SceneCommand> {
    desk.look(|mut commands: ResMut<SceneCommands>| Vec::from_iter(commands.drain()))
}

/// Cells of the knight's zone that are in open view, each with how far the nearest agent is.
fn cells_in_view(
    views: ZoneViews,
    zones: Res<Zones>,
    agents: Query<&Position>,
) -> Vec<(Cell, Pos2, bool, u16)> {
    let Some(view) = views.iter().next() else {
        return Vec::new();
    };
    let grid = zones.grid(view.zone()).unwrap();
    let cells = view.visible_area(0).into_iter().flat_map(Area::cells);
    let open = cells.filter(|&cell| grid.is_open(MoveClass::WALKER, cell));
    let seen = open.filter_map(|cell| Some((cell, view.project(view.center(cell))?)));
    let seen = seen
        .filter(|&(_, at)| OPEN_VIEW.contains(at))
        .map(|(cell, at)| {
            let here = agents.iter().filter(|at| at.zone() == view.zone());
            let room = here.map(|at| at.cell().distance(cell)).min().unwrap();
            (cell, at, grid.portal(cell).is_some(), room)
        });
    seen.collect()
}

fn click_floor_and_portal(desk: &Desk) {
    desk.key("3");
    desk.find("Hall 1 of 4");
    desk.key("F3");
    desk.key("space");
    desk.find("Resume");
    // Back to the start, where the portal is in view.
    desk.key("r");
    (0..4).for_each(|_| step(desk));
    assert!(desk.look(|mobs: Query<&Mob>| mobs.iter().len()) > 100);
    let seen = desk.look(cells_in_view);
    let (portal, at, ..) = *seen.iter().find(|cell| cell.2).unwrap();
    let floor = seen
        .iter()
        .filter(|cell| cell.3 >= 3 && cell.0.distance(portal) > 1);
    let floor = Vec::from_iter(floor);
    for &&(cell, at, ..) in [floor.first(), floor.last()].map(Option::unwrap) {
        desk.click(at, 3);
        assert_eq!(desk.look(|debug: Res<DebugUi>| debug.selected), None);
        desk.click(at, 1);
        assert_eq!(
            take_commands(desk),
            [SceneCommand::Hero(HeroCommand::MoveTo(cell))]
        );
    }
    desk.click(at, 1);
    desk.key("space");
    desk.find("Hall 2 of 4");
}

fn play_the_dungeon(desk: &Desk) {
    let hero = |holds: fn(&Adventurer) -> bool| {
        move |players: Query<(&Role, &Adventurer)>| {
            players
                .iter()
                .any(|(&role, state)| role == Role::Hero && holds(state))
        }
    };
    desk.key("r");
    desk.find("The knight fights alone");
    desk.click(OPEN_VIEW.center(), 1);
    desk.wait_until("the hero to obey", hero(|state| state.is_steered));
    desk.press("Presence grid");
    desk.wait_until("the grid to go", |settings: Res<MobSettings>| {
        !settings.presence_grid
    });
    desk.key("p");
    desk.find("Hall 2 of 4");
    desk.key("r");
    desk.find("Hall 1 of 4");
    desk.key("f");
    desk.wait_until(
        "the spell",
        hero(|state| state.is_steered && state.last_spell.is_some()),
    );
}
