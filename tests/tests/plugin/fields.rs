//! Fields that last: who shares them, what edits and saves do to them, and what a game can read.

use crate::kit::*;
use bevy_throng::{
    movement::Fields,
    nav::{Goal, GoalField, RouteError, RouteQuery, RouteStep},
    route::Routes,
};

const GOAL: Cell = Cell::new(170, 30);

/// A wall that takes a search to get round, in a world whose queue of routes all but stands still.
fn divided() -> Sim {
    let mut grid = Grid::open(200, 200).unwrap();
    grid.fill(Area::new(at(100, 0), at(100, 130)), Terrain::WALL)
        .unwrap();
    let mut settings = ThrongSettings::default();
    (settings.route_budget, settings.background_route_budget) = (0, 1);
    Sim::with(App::new(), grid, settings)
}

fn send(sim: &mut Sim, area: Area, go_to: &GoTo) -> Vec<(Entity, IntentHandle)> {
    let send_one = |cell| {
        let agent = sim.spawn(cell, ());
        (agent, sim.start(agent, go_to.clone()))
    };
    area.cells().map(send_one).collect()
}

fn crowd(sim: &mut Sim, go_to: &GoTo) -> Vec<(Entity, IntentHandle)> {
    send(sim, Area::new(at(5, 5), at(14, 14)), go_to)
}

/// By how much an agent's route is dearer than one that is found afresh.
pub fn excess(sim: &mut Sim, agent: Entity, goal: impl Into<Goal>) -> u64 {
    let goal = goal.into();
    sim.read(
        move |mut routes: Routes, zones: Res<Zones>, agents: Query<(&Position, &Motion)>| {
            let (position, motion) = agents.get(agent).unwrap();
            let (from, class) = (
                zones.spot(position.zone(), position.cell()).unwrap(),
                motion.class(),
            );
            let best = routes
                .find(&RouteQuery::new(from, goal.clone()).class(class))
                .unwrap();
            motion.route().cost(zones.atlas(), class, from) - best.cost(zones.atlas(), class, from)
        },
    )
}

fn kept(sim: &mut Sim) -> usize {
    sim.read(|fields: Fields| fields.iter().count())
}

fn assert_fields_are_fresh(sim: &mut Sim) {
    sim.read(|fields: Fields, zones: Res<Zones>| {
        for field in fields.iter().map(|view| view.field()) {
            let mut fresh = GoalField::new(field.map(), field.goal(), field.class());
            fresh.spread_to(zones.atlas(), field.horizon());
            for (zone, grid) in zones.iter() {
                for spot in grid
                    .size()
                    .cells()
                    .map(|cell| zones.spot(zone, cell).unwrap())
                {
                    assert_eq!(field.cost(spot), fresh.cost(spot), "{spot:?}");
                }
            }
        }
    });
}

#[test]
fn a_late_joiner_reads_an_optimal_route_and_nothing_is_searched_for_it() {
    for go_to in [GoTo::new(GOAL), GoTo::nearest_of([GOAL, at(199, 0)])] {
        let mut sim = divided();
        crowd(&mut sim, &go_to);
        sim.hurry(100);
        sim.edit(MapEdit::Set(at(100, 131), Terrain::WALL));
        sim.run(1);
        let work =
            |sim: &Sim| ["fields", "field_cells", "cells_expanded"].map(|name| sim.count(name));
        let (before, (joiner, _)) = (
            work(&sim),
            send(&mut sim, Area::around(at(60, 60), 0), &go_to)[0],
        );
        sim.run(1);
        assert_eq!((work(&sim), before[0]), (before, 1));
        assert_ne!(sim.cell(joiner), at(60, 60));
        assert_eq!(excess(&mut sim, joiner, GOAL), 0);
    }
}

#[test]
fn those_who_go_as_close_as_they_can_share_a_field_until_a_way_opens() {
    let (mut sim, go_to) = (divided(), GoTo::new(GOAL).or_closest());
    sim.edit(MapEdit::Fill(Area::around(GOAL, 5), Terrain::WATER));
    crowd(&mut sim, &go_to);
    sim.run(1);
    let (joiner, _) = send(&mut sim, Area::around(at(60, 60), 0), &go_to)[0];
    sim.run(1);
    assert_eq!((sim.count("fields"), sim.count("field_routes")), (1, 101));
    assert_eq!(excess(&mut sim, joiner, Goal::cell(GOAL).or_closest()), 0);
    sim.edit(MapEdit::Fill(Area::around(GOAL, 5), Terrain::GROUND));
    sim.hurry(1_200);
    assert!(
        sim.agents()
            .into_iter()
            .all(|agent| sim.cell(agent) == GOAL)
    );
}

#[test]
fn a_field_leads_through_portals_and_goes_with_its_zone() {
    let mut sim = divided();
    let zone = sim
        .world()
        .spawn(Zone::new(Grid::open(80, 30).unwrap()))
        .id();
    let (entrance, exit) = (GOAL, at(1, 1));
    sim.edit(MapEdit::OpenPortal {
        entrance,
        zone,
        exit,
    });
    let walks = crowd(&mut sim, &GoTo::new(Target::InZone(zone, at(75, 25))));
    sim.run(1);
    assert_eq!(
        (sim.count("field_routes"), sim.count("route_queue")),
        (100, 0)
    );
    sim.hurry(1_400);
    assert!(walks.iter().all(|&(_, walk)| sim.finish(walk) == Ok(())));
    let goal = Goal::cell(at(75, 25)).on_map(sim.world().resource::<Zones>().map(zone).unwrap());
    let first = sim.zone;
    let step = sim.read(move |mut fields: Fields| {
        let field = fields.get(zone, goal.clone(), MoveClass::WALKER).unwrap();
        field.next_step(first, entrance)
    });
    assert!(matches!(step, Some(RouteStep::Portal(_))) && kept(&mut sim) == 1);
    sim.world().despawn(zone);
    sim.run(1);
    assert_eq!(kept(&mut sim), 0);
}

#[test]
fn a_game_reads_costs_and_steps_that_follow_edits() {
    let mut sim = Sim::new(ascii("..#..\n..#..\n..#.."));
    sim.run(1);
    let zone = sim.zone;
    let read = move |mut fields: Fields| {
        let field = fields.get(zone, at(4, 0), MoveClass::WALKER).unwrap();
        assert_eq!(
            (field.zone(), field.next_step(zone, at(4, 0))),
            (zone, None)
        );
        let steps = field
            .route(zone, at(0, 0))
            .map(|route| route.steps().count());
        (
            field.cost(zone, at(0, 0)),
            steps,
            field.next_step(zone, at(0, 0)),
        )
    };
    assert_eq!(sim.read(read), (None, None, None));
    sim.edit(MapEdit::Set(at(2, 0), Terrain::MUD));
    sim.run(1);
    assert!(matches!(
        sim.read(read),
        (Some(60), Some(4), Some(RouteStep::Walk(_)))
    ));
    sim.edit(MapEdit::Unlink(at(0, 0), at(99, 99)));
    sim.edit(MapEdit::Link(at(0, 0), at(4, 0)));
    sim.run(1);
    assert_eq!(
        sim.read(read),
        (Some(40), Some(1), Some(RouteStep::Link(at(4, 0))))
    );
    assert_eq!(sim.count("fields"), 1);
    let refusals = sim.read(move |mut fields: Fields| {
        let asked = [(zone, at(9, 9)), (Entity::PLACEHOLDER, at(0, 0))];
        asked.map(|(zone, cell)| fields.get(zone, cell, MoveClass::WALKER).err())
    });
    assert_eq!(
        refusals,
        [RouteError::GoalOffMap, RouteError::NoSuchMap].map(Some)
    );
}

#[test]
fn fields_are_few_and_the_unused_are_dropped() {
    let mut sim = Sim::open(30);
    sim.run(1);
    let zone = sim.zone;
    for cell in Area::new(at(0, 0), at(9, 9)).cells() {
        sim.read(move |mut fields: Fields| _ = fields.get(zone, cell, MoveClass::WALKER));
        sim.run(1);
    }
    assert_eq!(kept(&mut sim), 64);
    sim.hurry(300);
    assert_eq!((kept(&mut sim), sim.count("fields_kept")), (0, 0));
}

#[test]
fn a_game_that_shares_no_goal_has_no_field() {
    let mut sim = divided();
    for y in 0..100 {
        send(&mut sim, Area::around(at(5, y), 0), &GoTo::new(at(170, y)));
    }
    sim.run(3);
    assert_eq!((sim.count("fields"), sim.count("route_queue")), (0, 100));
    let is_ours = |name: &str| ["fields", "route_backlog", "shortcuts"].contains(&name);
    assert!(!sim.save().sections().any(|(name, _)| is_ours(name)));
}

fn random_edit(sim: &mut Sim, rng: &mut ThrongRng) {
    let (zones, whole) = (sim.zones(), Area::new(at(0, 0), at(119, 119)));
    let [own, zone] = [0; 2].map(|_| zones[rng.below(zones.len() as u32) as usize]);
    let (cell, other) = (rng.cell_in(whole), rng.cell_in(whole));
    let gate = at(60, 10 + 20 * rng.below(5) as u16);
    let kinds = [
        Terrain::WALL,
        Terrain::GROUND,
        Terrain::GROUND,
        Terrain::MUD,
    ];
    let terrain = kinds[rng.below(4) as usize];
    let edit = match rng.below(16) {
        0 => MapEdit::OpenPortal {
            entrance: gate,
            zone,
            exit: other,
        },
        1 => MapEdit::ClosePortal(gate),
        2 => MapEdit::Link(at(59, gate.y + 3), at(61, gate.y + 3)),
        3 => MapEdit::Unlink(at(59, gate.y + 3), at(61, gate.y + 3)),
        4 => {
            let toll = bevy_throng::nav::Toll([0, 0, 60][rng.below(3) as usize]);
            MapEdit::Toll(MoveClass::WALKER, Area::around(gate, 2), toll)
        }
        5 => MapEdit::Fill(Area::around(cell, 3), terrain),
        6..=10 => MapEdit::Set(gate, terrain),
        _ => MapEdit::Set(cell, terrain),
    };
    sim.order(|orders| orders.edit(own, edit));
}

#[test]
fn fields_shortcuts_and_the_backlog_survive_a_save_under_random_edits() {
    let mut grid = Grid::open(120, 120).unwrap();
    grid.fill(Area::new(at(60, 0), at(60, 117)), Terrain::WALL)
        .unwrap();
    let (mut sim, mut twin) = (Sim::new(grid.clone()), Sim::open(1));
    let other = sim.world().spawn(Zone::new(grid)).id();
    let troop = Vec::from_iter(
        Area::new(at(2, 40), at(9, 49))
            .cells()
            .map(|cell| solid(&mut sim, cell)),
    );
    sim.order(|orders| orders.march(troop, March::to(at(110, 30))))
        .unwrap();
    send(
        &mut sim,
        Area::new(at(2, 2), at(21, 21)),
        &GoTo::new(at(110, 10)).or_closest(),
    );
    let beyond = GoTo::new(Target::InZone(other, at(110, 50))).within(2);
    let mut waited = 0;
    for round in 0..40 {
        twin.load(&sim.save());
        for tick in 0..3 {
            for game in [&mut sim, &mut twin] {
                let mut rng = ThrongRng::new(round, tick);
                (0..rng.below(6)).for_each(|_| random_edit(game, &mut rng));
                game.run(1);
            }
            sim.assert_same(&mut twin);
            waited += sim.count("route_backlog");
        }
        assert_fields_are_fresh(&mut sim);
        if round % 8 == 7 {
            send(&mut sim, Area::around(at(30, 100), 3), &beyond);
        }
    }
    let counts = ["shortcuts", "field_cells_mended", "field_routes"].map(|name| sim.count(name));
    assert!(
        waited > 0 && counts.iter().all(|&count| count > 400),
        "{waited} {counts:?}"
    );
}
