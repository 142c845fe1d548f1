//! Groups: formations, pace and shared fields.

use crate::kit::*;
use std::collections::BTreeSet;

fn troop(sim: &mut Sim, area: Area) -> Vec<Entity> {
    area.cells().map(|cell| solid(sim, cell)).collect()
}

/// Marches until all have arrived and stand. Returns their cells, and the box round those.
fn settle(sim: &mut Sim, troop: &[Entity], march: March) -> (BTreeSet<Cell>, Area) {
    for walk in sim
        .order(|orders| orders.march(troop.to_vec(), march))
        .unwrap()
    {
        assert_eq!(sim.finish(walk), Ok(()));
    }
    sim.run(60);
    let cells: BTreeSet<_> = troop.iter().map(|&agent| sim.cell(agent)).collect();
    assert_eq!(cells.len(), troop.len());
    let corner = |pick: fn(u16, u16) -> u16| {
        cells
            .iter()
            .copied()
            .reduce(|a, b| at(pick(a.x, b.x), pick(a.y, b.y)))
            .unwrap()
    };
    let bounds = Area::new(corner(u16::min), corner(u16::max));
    (cells, bounds)
}

#[test]
fn each_formation_has_its_shape_and_faces_the_way_that_the_group_came() {
    for (formation, width, height) in [
        (Formation::Box, 6, 6),
        (Formation::Line, 1, 36),
        (Formation::Blob, 7, 7),
    ] {
        for is_solid in [true, false] {
            let mut sim = Sim::open(60);
            let troop = troop(&mut sim, Area::new(at(2, 20), at(5, 28)));
            for &agent in troop.iter().filter(|_| !is_solid) {
                sim.world().entity_mut(agent).remove::<Solid>();
            }
            let (cells, Area { min, max }) =
                settle(&mut sim, &troop, March::to(at(45, 30)).formation(formation));
            assert_eq!(
                (max.x - min.x + 1, max.y - min.y + 1),
                (width, height),
                "{formation:?}"
            );
            assert!(cells.contains(&at(45, 30)));
        }
    }
}

#[test]
fn a_box_that_marches_straight_on_keeps_its_order_and_nobody_gives_way() {
    let mut sim = Sim::open(60);
    let troop = troop(&mut sim, Area::new(at(2, 28), at(6, 32)));
    let before: Vec<_> = troop.iter().map(|&agent| sim.cell(agent)).collect();
    settle(
        &mut sim,
        &troop,
        March::to(at(44, 30)).formation(Formation::Box),
    );
    for (agent, cell) in troop.into_iter().zip(before) {
        assert_eq!(sim.cell(agent), at(cell.x + 40, cell.y));
    }
    assert_eq!(sim.count("steps"), 25 * 40);
}

#[test]
fn places_are_on_the_goals_side_of_a_wall_and_fill_up_through_a_door() {
    let mut grid = Grid::open(60, 40).unwrap();
    grid.fill(Area::new(at(30, 1), at(30, 39)), Terrain::WALL)
        .unwrap();
    let mut sim = Sim::new(grid);
    let troop = troop(&mut sim, Area::new(at(2, 5), at(11, 14)));
    let (cells, bounds) = settle(&mut sim, &troop, March::to(at(31, 25)));
    assert!(bounds.min.x == 31 && bounds.max.x <= 40, "{bounds:?}");
    let mut core = Area::new(at(31, 21), at(35, 29)).cells();
    assert!(core.all(|cell| cells.contains(&cell)), "{cells:?}");
}

#[test]
fn big_and_small_get_places_of_their_own_and_can_keep_to_the_slowest() {
    let mut sim = Sim::open(60);
    let mut troop = troop(&mut sim, Area::new(at(2, 2), at(4, 4)));
    let ogre = Agent::at(at(2, 7)).side(2).speed(Speed::new(1.0).unwrap());
    troop.push(sim.world().spawn((ogre, Solid::default())).id());
    let march = March::to(at(50, 6)).keeping_pace();
    sim.order(|orders| orders.march(troop.clone(), march))
        .unwrap();
    sim.run(200);
    assert!(
        troop
            .iter()
            .all(|&agent| (19..=25).contains(&sim.cell(agent).x))
    );
    let (_, bounds) = settle(&mut sim, &troop, march);
    assert!(bounds.min.distance(bounds.max) <= 6, "{bounds:?}");
}

/// A wall that takes a search to get round.
fn divided(side: u16) -> Sim {
    let mut grid = Grid::open(side, side).unwrap();
    grid.fill(
        Area::new(at(side / 2, 0), at(side / 2, side * 2 / 3)),
        Terrain::WALL,
    )
    .unwrap();
    let mut settings = ThrongSettings::default();
    (settings.route_budget, settings.background_route_budget) = (0, 1);
    Sim::with(App::new(), grid, settings)
}

#[test]
fn a_crowd_with_one_far_goal_shares_a_field_and_sets_off_at_once() {
    for is_march in [false, true] {
        let (mut sim, goal) = (divided(200), at(170, 30));
        let troop = troop(&mut sim, Area::new(at(5, 5), at(44, 29)));
        sim.order(|orders| match is_march {
            true => _ = orders.march(troop.clone(), March::to(goal)),
            false => troop
                .iter()
                .for_each(|&agent| _ = orders.go_to(agent, goal)),
        });
        sim.run(1);
        assert_eq!(
            (
                sim.count("fields"),
                sim.count("routes"),
                sim.count("route_queue")
            ),
            (1, 1000, 0)
        );
    }
}

#[test]
fn followers_of_a_far_leader_share_a_field_each_time_that_it_has_moved() {
    let mut sim = divided(200);
    let leader = sim.spawn(at(170, 30), ());
    for cell in Area::new(at(5, 5), at(24, 14)).cells() {
        let follower = sim.spawn(cell, ());
        sim.start(follower, Follow::new(leader, 2));
    }
    sim.start(leader, GoTo::new(at(170, 90)));
    sim.run(60);
    assert!(sim.count("fields") >= 5 && sim.count("route_queue") == 0);
    assert_eq!(sim.count("routes"), 200 * sim.count("fields") + 1);
}

#[test]
fn a_formation_leaves_out_the_cells_of_those_who_stay_and_not_of_those_who_leave() {
    let mut sim = Sim::open(40);
    let [west, east] =
        [at(5, 20), at(30, 20)].map(|middle| troop(&mut sim, Area::around(middle, 1)));
    let statue = solid(&mut sim, at(32, 20));
    sim.order(|orders| {
        orders
            .march(
                west.clone(),
                March::to(at(30, 20)).formation(Formation::Box),
            )
            .unwrap();
        orders
            .march(east.clone(), March::to(at(5, 20)).formation(Formation::Box))
            .unwrap();
    });
    sim.run(200);
    assert!(
        west.iter()
            .all(|&agent| sim.cell(agent).distance(at(30, 20)) <= 1)
    );
    let (cells, _) = settle(&mut sim, &east, March::to(at(32, 20)));
    assert!(!cells.contains(&at(32, 20)) && sim.cell(statue) == at(32, 20));
}

/// 6,000 on their way through the northern of two gates.
fn host_before_gates(is_march: bool) -> (Sim, Vec<Entity>) {
    let mut grid = Grid::open(400, 400).unwrap();
    for (top, bottom) in [(0, 99), (110, 349), (360, 399)] {
        grid.fill(Area::new(at(200, top), at(200, bottom)), Terrain::WALL)
            .unwrap();
    }
    let (mut sim, goal) = (Sim::new(grid), at(340, 40));
    let host = Vec::from_iter(
        Area::new(at(20, 0), at(79, 99))
            .cells()
            .map(|cell| sim.spawn(cell, ())),
    );
    sim.order(|orders| match is_march {
        true => _ = orders.march(host.clone(), March::to(goal)),
        false => host.iter().for_each(|&agent| _ = orders.go_to(agent, goal)),
    });
    sim.hurry(20);
    assert_eq!(sim.count("routes"), 6_000);
    (sim, host)
}

fn set_gate(sim: &mut Sim, top: u16, terrain: Terrain) {
    sim.edit(MapEdit::Fill(
        Area::new(at(200, top), at(200, top + 9)),
        terrain,
    ));
}

fn outcomes(sim: &Sim) -> Vec<bevy_throng::action::Outcome> {
    let ends = sim.heard::<ActionEnded>().into_iter();
    ends.map(|(_, end)| end.outcome).collect()
}

#[test]
fn a_host_whose_gate_shuts_walks_on_while_it_takes_turns_to_find_the_other() {
    for is_march in [false, true] {
        let (mut sim, host) = host_before_gates(is_march);
        set_gate(&mut sim, 100, Terrain::WALL);
        for _ in 0..8 {
            let before = sim.count("routes");
            sim.run(1);
            assert!(sim.count("routes") - before <= 2_048);
            let (tick, world) = (sim.tick(), sim.world());
            assert!(
                host.iter()
                    .all(|&one| world.get::<Motion>(one).unwrap().is_stepping(tick))
            );
        }
        let counts = ["fields", "routes", "route_backlog"].map(|name| sim.count(name));
        assert_eq!(counts, [1, 12_000, 0]);
        sim.hurry(3_500);
        assert_eq!(outcomes(&sim), [Ok(()); 6_000]);
        let cells = BTreeSet::from_iter(host.iter().map(|&one| sim.cell(one)));
        assert_eq!(cells.len(), if is_march { 6_000 } else { 1 });
        assert!(cells.contains(&at(340, 40)));
    }
}

#[test]
fn a_host_turns_back_to_a_gate_that_opens_again_and_fails_if_both_are_shut() {
    let (mut sim, _) = host_before_gates(false);
    set_gate(&mut sim, 100, Terrain::WALL);
    sim.hurry(10);
    set_gate(&mut sim, 100, Terrain::GROUND);
    sim.hurry(20);
    assert_eq!((sim.count("shortcuts"), sim.count("fields")), (6_000, 1));
    set_gate(&mut sim, 100, Terrain::WALL);
    set_gate(&mut sim, 350, Terrain::WALL);
    sim.hurry(5);
    assert_eq!(outcomes(&sim), [Err(Failure::Unreachable); 6_000]);
}
