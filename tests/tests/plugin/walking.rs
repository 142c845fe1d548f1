//! Walking, and the orders that change it.

use crate::kit::*;
use bevy_throng::movement::{ClaimsCell, Stepped, Stranded};

fn ticks_to_walk(grid: Grid, go_to: GoTo) -> u32 {
    let mut settings = ThrongSettings::default();
    settings.arrival_percent = 0;
    let mut sim = Sim::with(App::new(), grid, settings);
    let agent = sim.spawn(at(0, 0), ());
    let walk = sim.start(agent, go_to);
    assert_eq!(sim.finish(walk), Ok(()));
    sim.tick()
}

#[test]
fn one_add_plugins_and_one_spawn_give_a_walking_agent() {
    let mut app = App::new();
    app.add_plugins(ThrongPlugins::default().with_map(Grid::open(32, 32).unwrap()));
    let agent = app
        .world_mut()
        .spawn((Agent::at(at(9, 9)), Mind::wander()))
        .id();
    bevy_throng::run_tick(app.world_mut());
    assert_eq!(
        app.world()
            .get::<Position>(agent)
            .unwrap()
            .cell()
            .distance(at(9, 9)),
        1
    );
}

#[test]
fn time_follows_length_gait_and_terrain() {
    let open = || Grid::open(40, 40).unwrap();
    assert_eq!(ticks_to_walk(open(), GoTo::new(at(30, 0))), 100);
    assert_eq!(ticks_to_walk(open(), GoTo::new(at(30, 30))), 142);
    assert_eq!(ticks_to_walk(open(), GoTo::new(at(30, 0)).running()), 50);
    assert_eq!(ticks_to_walk(ascii(".,,,"), GoTo::new(at(3, 0))), 30);
}

#[test]
fn time_left_over_carries_into_the_next_route() {
    let mut sim = Sim::open(40);
    let agent = sim.spawn(at(0, 0), ());
    let legs = sim.start(
        agent,
        Task::sequence((1..=30).map(|x| GoTo::new(at(x, 0)).into())),
    );
    assert_eq!((sim.finish(legs), sim.tick()), (Ok(()), 100));
}

#[test]
fn a_bad_goal_fails_at_once_with_its_reason() {
    let mut sim = Sim::new(ascii("..#.\n..#."));
    let agent = sim.spawn(at(0, 0), ());
    for (goal, reason) in [
        (at(2, 0), Failure::GoalClosed),
        (at(3, 0), Failure::Unreachable),
        (at(9, 9), Failure::GoalOffMap),
    ] {
        let walk = sim.start(agent, GoTo::new(goal));
        sim.run(1);
        assert_eq!(sim.ended(walk), Some((sim.tick(), Err(reason))));
    }
    let closest = sim.start(agent, GoTo::new(at(3, 1)).or_closest());
    assert_eq!((sim.finish(closest), sim.cell(agent)), (Ok(()), at(1, 1)));
    let nearest = sim.start(agent, GoTo::nearest_of([at(3, 1), at(0, 0), at(0, 1)]));
    assert_eq!((sim.finish(nearest), sim.cell(agent)), (Ok(()), at(0, 1)));
}

#[test]
fn go_to_replaces_and_stop_stun_teleport_and_set_speed_take_effect() {
    let mut sim = Sim::open(60);
    sim.listen::<OrderRefused>();
    let agent = sim.spawn(at(0, 0), ());
    let mut interrupted = |interrupt: &dyn Fn(&mut Orders)| {
        let walk = sim.order(|orders| orders.go_to(agent, at(59, 59))).unwrap();
        sim.run(5);
        sim.order(|orders| interrupt(orders));
        sim.finish(walk)
    };
    assert_eq!(
        interrupted(&|orders| _ = orders.go_to(agent, at(0, 9))),
        Err(Failure::Cancelled)
    );
    assert_eq!(
        interrupted(&|orders| orders.stop(agent)),
        Err(Failure::Cancelled)
    );
    assert_eq!(
        interrupted(&|orders| orders.teleport(agent, at(30, 0))),
        Err(Failure::Teleported)
    );
    assert_eq!(
        interrupted(&|orders| orders.stun(agent, secs(2.0))),
        Err(Failure::Stunned)
    );

    let stunned_at = sim.cell(agent);
    let walk = sim.start(agent, GoTo::new(at(stunned_at.x, stunned_at.y + 40)));
    sim.order(|orders| orders.set_speed(agent, Speed::new(40.0).unwrap()));
    sim.order(|orders| orders.teleport(agent, at(60, 0)));
    sim.run(19);
    assert_eq!(sim.cell(agent), stunned_at);
    sim.run(11);
    assert_eq!(sim.ended(walk).map(|end| end.1), Some(Ok(())));
    assert_eq!(
        sim.heard::<OrderRefused>()[0].1.error,
        OrderError::OffMap(at(60, 0))
    );
}

#[test]
fn a_follower_keeps_up_and_is_told_when_the_leader_vanishes() {
    let mut sim = Sim::open(60);
    let (leader, follower) = (
        sim.spawn(at(30, 30), Mind::wander()),
        sim.spawn(at(28, 28), ()),
    );
    let follow = sim
        .order(|orders| orders.follow(follower, leader, 2))
        .unwrap();
    for _ in 0..600 {
        sim.run(1);
        assert!(sim.cell(leader).distance(sim.cell(follower)) <= 5);
    }
    sim.world().despawn(leader);
    sim.run(1);
    assert_eq!(sim.ended(follow), Some((601, Err(Failure::TargetGone))));
}

#[test]
fn one_order_crosses_stairs_and_portals_and_each_step_is_reported() {
    let mut sim = Sim::new(ascii("..X\n---\n..X"));
    sim.listen::<Stepped>();
    let (home, away) = (
        sim.zone,
        sim.world()
            .spawn(Zone::new(ascii("...")).reporting_steps())
            .id(),
    );
    let portal = MapEdit::OpenPortal {
        entrance: at(0, 0).on_level(1),
        zone: away,
        exit: at(0, 0),
    };
    sim.order(|orders| orders.edit(home, portal));
    let agent = sim.spawn(at(0, 0), ());
    let walk = sim.start(agent, GoTo::new(Target::InZone(away, at(2, 0))));
    assert_eq!(
        (sim.finish(walk), sim.position(agent).zone()),
        (Ok(()), away)
    );
    let steps = sim
        .heard::<Stepped>()
        .into_iter()
        .map(|(_, step)| (step.from.zone(), step.to.cell().x));
    assert_eq!(steps.collect::<Vec<_>>(), [(home, 0), (away, 1), (away, 2)]);
    assert_eq!(sim.count("steps"), 8);
}

#[test]
fn agents_of_a_despawned_zone_are_stranded_until_teleported() {
    let mut sim = Sim::open(9);
    sim.listen::<Stranded>();
    let (old, new) = (
        sim.zone,
        sim.world()
            .spawn(Zone::new(Grid::open(20, 20).unwrap()))
            .id(),
    );
    let agent = sim.spawn(at(0, 0), Mind::wander());
    let walk = sim.start(agent, GoTo::new(at(8, 8)));
    sim.run(3);
    sim.world().despawn(old);
    assert_eq!(sim.finish(walk), Err(Failure::ZoneGone));
    assert_eq!(sim.heard::<Stranded>()[0].1.reason, Failure::ZoneGone);
    sim.order(|orders| orders.teleport(agent, Target::InZone(new, at(15, 15))));
    sim.run(1);
    assert_eq!(sim.doing(agent), ["go_to"]);
}

#[test]
fn agents_that_claim_cells_surround_their_goal() {
    let mut sim = Sim::open(20);
    let agents = [(); 8].map(|()| sim.spawn(at(0, 0), ClaimsCell));
    agents
        .iter()
        .for_each(|&agent| _ = sim.start(agent, GoTo::new(at(10, 10)).within(1)));
    sim.run(80);
    let mut cells = agents.map(|agent| sim.cell(agent)).to_vec();
    cells.sort();
    cells.dedup();
    assert!(cells.len() == 8 && cells.iter().all(|cell| cell.distance(at(10, 10)) == 1));
}

#[test]
fn change_detection_sees_exactly_the_agents_that_stepped() {
    let mut sim = Sim::open(9);
    let (walker, _stander) = (sim.spawn(at(0, 0), ()), sim.spawn(at(0, 0), ()));
    let moved = |agents: Query<Entity, Changed<Position>>| agents.iter().collect::<Vec<_>>();
    let moved = sim.world().register_system(moved);
    sim.start(walker, GoTo::new(at(8, 0)));
    let mut tick = |ticks| {
        sim.run(ticks);
        sim.world().run_system(moved).unwrap()
    };
    assert_eq!((tick(1).len(), tick(2), tick(1)), (2, vec![], vec![walker]));
}

/// From the first zone to another, or to itself.
pub fn open_portal(sim: &mut Sim, entrance: Cell, zone: Option<Entity>, exit: Cell) {
    let zone = zone.unwrap_or(sim.zone);
    sim.edit(MapEdit::OpenPortal {
        entrance,
        zone,
        exit,
    });
}

#[test]
fn a_follower_takes_a_portal_within_its_own_zone() {
    for is_solid in [false, true] {
        let mut sim = Sim::new(ascii("....#...."));
        open_portal(&mut sim, at(3, 0), None, at(5, 0));
        let [pet, leader] = [0, 1].map(|x| sim.spawn(at(x, 0), ()));
        if is_solid {
            sim.world()
                .insert_batch([pet, leader].map(|one| (one, Solid::default())));
        }
        let follow = sim.start(pet, Follow::new(leader, 1));
        sim.start(leader, GoTo::new(Target::InZone(sim.zone, at(8, 0))));
        sim.run(60);
        assert_eq!([sim.cell(pet), sim.cell(leader)], [at(7, 0), at(8, 0)]);
        assert_eq!(sim.ended(follow), None);
    }
}

#[test]
fn a_move_to_an_agent_takes_a_portal_that_is_a_short_cut_or_the_only_way() {
    let mut sim = Sim::open(60);
    open_portal(&mut sim, at(1, 0), None, at(58, 0));
    let [walker, goal] = [0, 59].map(|x| sim.spawn(at(x, 0), ()));
    let trip = sim.start(walker, GoTo::new(goal));
    assert_eq!(sim.finish(trip), Ok(()));
    assert!(sim.count("steps") <= 3);

    let mut sim = Sim::new(ascii("....#...."));
    let (home, cellar) = (sim.zone, sim.world().spawn(Zone::new(ascii("..."))).id());
    open_portal(&mut sim, at(3, 0), Some(cellar), at(0, 0));
    sim.zone = cellar;
    open_portal(&mut sim, at(2, 0), Some(home), at(5, 0));
    sim.zone = home;
    let [walker, goal] = [0, 8].map(|x| sim.spawn(at(x, 0), ()));
    let refused = sim.start(walker, GoTo::new(goal).in_own_zone());
    assert_eq!(sim.finish(refused), Err(Failure::Unreachable));
    let trip = sim.start(walker, GoTo::new(goal));
    assert_eq!((sim.finish(trip), sim.cell(walker)), (Ok(()), at(8, 0)));
}
