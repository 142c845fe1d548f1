//! Work follows what has happened. Counters show it, with no clock.

use crate::{kit::*, routes::thicket};
use bevy_throng::{
    mob::{Mobs, Player},
    movement::ClaimsCell,
    spatial::{Faction, Nearby},
};
use std::collections::BTreeSet;

fn route_of(sim: &mut Sim, agent: Entity) -> Vec<Cell> {
    let (from, motion) = (sim.cell(agent), sim.world().get::<Motion>(agent).unwrap());
    Vec::from_iter(motion.route().spots(from).map(|spot| spot.cell))
}

fn is_awaiting(sim: &mut Sim, agent: Entity) -> bool {
    sim.world()
        .get::<Motion>(agent)
        .unwrap()
        .is_awaiting_route()
}

fn edit(sim: &mut Sim, zone: Entity, cell: Cell, terrain: Terrain) {
    sim.order(|orders| orders.edit(zone, MapEdit::Set(cell, terrain)));
}

/// Walkers on routes of every length, who are too slow to arrive.
fn crawlers(side: u16, count: u32, rng: &mut ThrongRng) -> (Sim, Vec<Entity>) {
    let (mut sim, whole) = (Sim::open(side), Area::new(at(0, 0), at(side - 1, side - 1)));
    let agents = Vec::from_iter((0..count).map(|number| {
        let from = rng.cell_in(whole);
        let reach = Area::around(from, [20, 40, side][number as usize % 3]);
        let (agent, goal) = (
            sim.spawn(from, ()),
            rng.cell_in(reach.intersection(whole).unwrap()),
        );
        sim.order(|orders| orders.set_speed(agent, Speed::new(0.1).unwrap()));
        sim.start(agent, GoTo::new(goal).or_closest());
        agent
    }));
    sim.run(2);
    (sim, agents)
}

#[test]
fn scattered_edits_reroute_just_those_whose_route_they_hit() {
    let mut rng = ThrongRng::new(3, 0);
    let (mut sim, agents) = crawlers(200, 900, &mut rng);
    (0..6).for_each(|round| assert_only_the_hit_notice(&mut sim, &agents, &mut rng, round));
    let save = sim.save();
    let agents = sim.load(&save);
    (6..10).for_each(|round| assert_only_the_hit_notice(&mut sim, &agents, &mut rng, round));
}

fn assert_only_the_hit_notice(sim: &mut Sim, agents: &[Entity], rng: &mut ThrongRng, round: u32) {
    let (zone, terrain) = (sim.zone, [Terrain::WALL, Terrain::MUD][round as usize % 2]);
    let grid = sim.world().resource::<Zones>().grid(zone).unwrap().clone();
    let cells = (0..17).map(|_| rng.cell_in(Area::new(at(0, 0), at(199, 199))));
    let mut cells =
        BTreeSet::from_iter(cells.filter(|&cell| grid.terrain(cell) == Some(Terrain::GROUND)));
    agents
        .iter()
        .for_each(|&agent| _ = cells.remove(&sim.cell(agent)));
    let is_hit = |agent: &&Entity| {
        let way = [vec![sim.cell(**agent)], route_of(sim, **agent)].concat();
        way.windows(2).any(|step| match terrain {
            Terrain::WALL => Area::new(step[0], step[1])
                .cells()
                .any(|cell| cells.contains(&cell)),
            _ => cells.contains(&step[1]),
        })
    };
    let (hit, before) = (agents.iter().filter(is_hit).count(), sim.count("routes"));
    cells
        .iter()
        .for_each(|&cell| edit(sim, zone, cell, terrain));
    sim.run(1);
    while sim.count("route_queue") > 0 {
        sim.run(1);
    }
    assert!(hit > 0);
    assert_eq!(sim.count("routes") - before, hit as u64, "round {round}");
}

#[test]
fn an_edit_reads_few_routes() {
    let (mut sim, agents) = crawlers(1024, 3_000, &mut ThrongRng::new(4, 0));
    let zone = sim.zone;
    edit(&mut sim, zone, at(500, 500), Terrain::WALL);
    sim.run(1);
    assert!((1..agents.len() as u64 / 20).contains(&sim.count("checked_after_edits")));
}

#[test]
fn a_flyer_keeps_its_route_over_new_water() {
    let mut sim = Sim::open(100);
    let (zone, flyer) = (sim.zone, Agent::at(at(0, 0)).class(MoveClass::FLYER));
    let flyer = sim.world().spawn(flyer).id();
    sim.start(flyer, GoTo::new(at(99, 0)));
    sim.run(2);
    assert!(route_of(&mut sim, flyer).contains(&at(50, 0)));
    let before = sim.count("routes");
    edit(&mut sim, zone, at(50, 0), Terrain::WATER);
    sim.run(1);
    assert_eq!(sim.count("routes"), before);
}

/// Sends so many across the thicket.
fn march(sim: &mut Sim, count: u16) -> Vec<IntentHandle> {
    let send = |number: u16| {
        let agent = sim.spawn(at(0, 1 + number % 40), ());
        // Too few have any one goal to share a field.
        let goal = at(119, 118 - number % 40);
        sim.start(
            agent,
            GoTo::new(Target::InZone(sim.zone, goal)).within(number / 400),
        )
    };
    (0..count).map(send).collect()
}

#[test]
fn edits_in_another_zone_cost_a_search_nothing() {
    let work = [false, true].map(|is_edited| {
        let mut sim = thicket(2_000);
        let other = sim.world().spawn(Zone::new(Grid::open(8, 8).unwrap())).id();
        march(&mut sim, 12);
        let by_tick = (0..40).map(|tick| {
            if is_edited {
                edit(
                    &mut sim,
                    other,
                    at(1, 1),
                    [Terrain::WALL, Terrain::GROUND][tick % 2],
                );
            }
            sim.run(1);
            sim.count("search_work")
        });
        by_tick.collect::<Vec<_>>()
    });
    assert_eq!(work[0], work[1]);
}

#[test]
fn short_urgent_and_other_zones_routes_do_not_wait_behind_far_orders() {
    let mut sim = thicket(1_000_000);
    let (zone, world) = (sim.zone, sim.world());
    let grid = world.resource::<Zones>().grid(zone).unwrap().clone();
    let elsewhere = world.spawn(Zone::new(grid)).id();
    let player = world.spawn(Agent::at(at(0, 5)).in_zone(elsewhere)).id();
    let claimant = sim.spawn(at(0, 9), ClaimsCell);
    let [chooser, lord, commoner] = [0; 3].map(|_| sim.spawn(at(0, 9), ()));
    march(&mut sim, 4_000);
    sim.hurry(2);
    let far = GoTo::new(at(119, 99));
    let orders = [
        (claimant, GoTo::new(at(0, 11))),
        (chooser, GoTo::nearest_of([at(0, 11), at(119, 0)])),
        (player, far.clone()),
        (lord, far.clone().urgent()),
        (commoner, far),
    ];
    orders
        .iter()
        .for_each(|(agent, go_to)| _ = sim.start(*agent, go_to.clone()));
    sim.hurry(2);
    let waits = orders.map(|(agent, _)| is_awaiting(&mut sim, agent));
    assert_eq!(waits, [false, false, false, false, true]);
}

/// The tick of arrival, for a walker that is given these goals in turn.
fn arrival(budget: u64, goal_in: impl Fn(u32) -> Option<Cell>, last: Cell) -> u32 {
    let mut sim = thicket(budget);
    let agent = sim.spawn(at(0, 3), ());
    let arrival = (0..2_000).find(|&tick| {
        if let Some(goal) = goal_in(tick) {
            sim.order(|orders| orders.go_to(agent, goal)).unwrap();
        }
        sim.run(1);
        sim.cell(agent) == last
    });
    arrival.expect("it never arrives")
}

#[test]
fn an_order_that_is_repeated_in_every_tick_makes_the_progress_of_one() {
    let goal = at(119, 110);
    for budget in [1_000, 8_000, 1_000_000] {
        let once = arrival(budget, |tick| (tick == 0).then_some(goal), goal);
        assert_eq!(
            arrival(budget, |_| Some(goal), goal),
            once,
            "budget {budget}"
        );
        let trembling = |tick| Some(at(119, 110 - u16::from(tick < 200) * (tick % 3) as u16));
        assert!(
            arrival(budget, trembling, goal) <= once + once / 20,
            "budget {budget}"
        );
    }
}

#[test]
fn a_far_follower_does_not_stop_for_its_routes_and_a_save_changes_nothing() {
    let (mut sim, mut twin) = (thicket(8_000), thicket(8_000));
    let (leader, follower) = (sim.spawn(at(119, 119), ()), sim.spawn(at(0, 60), ()));
    sim.start(leader, GoTo::new(at(119, 0)));
    sim.order(|orders| orders.follow(follower, leader, 1))
        .unwrap();
    while sim.cell(follower) == at(0, 60) {
        sim.run(1);
    }
    let mut ticks_awaiting = 0;
    for _ in 0..200 {
        twin.load(&sim.save());
        sim.run(1);
        twin.run(1);
        sim.assert_same(&mut twin);
        ticks_awaiting += u32::from(is_awaiting(&mut sim, follower));
        let tick = sim.tick();
        assert!(
            sim.world()
                .get::<Motion>(follower)
                .unwrap()
                .is_stepping(tick)
        );
    }
    assert!(ticks_awaiting > 20);
}

#[test]
fn a_pack_that_calls_for_help_looks_at_each_mob_a_few_times() {
    let (mut sim, mut rng, mut wolf) = (Sim::open(64), ThrongRng::new(1, 0), Species::new("wolf"));
    (wolf.aggressive, wolf.assist) = (true, true);
    sim.app.add_species(SpeciesList::new([wolf])).unwrap();
    let den = Area::around(at(32, 32), 6);
    let pack = Vec::from_iter((0..1_000).map(|_| sim.spawn(rng.cell_in(den), Mob::new("wolf"))));
    let player = sim.spawn(at(32, 32), Player);
    sim.hurry(50);
    let hunts = move |mobs: Mobs| {
        pack.iter()
            .all(|&wolf| mobs.get(wolf).unwrap().target == Some(player))
    };
    assert!(sim.read(hunts));
    assert!((1..=4 * 1_001 * 50).contains(&sim.count("assist_looks")));
}

#[test]
fn a_heap_of_followers_stays_in_the_index() {
    let mut sim = Sim::open(64);
    let (zone, leader) = (sim.zone, sim.spawn(at(2, 2), Player));
    for number in 0..300 {
        let follower = match number % 3 {
            0 => sim.spawn(at(number % 5, 1), Player),
            _ => sim.spawn(at(number % 5, 1), Faction::NEUTRAL),
        };
        sim.order(|orders| orders.follow(follower, leader, 1))
            .unwrap();
    }
    sim.start(leader, GoTo::new(at(40, 30)));
    sim.run(220);
    let position = sim.position(leader);
    let found = sim.read(move |nearby: Nearby| {
        let provoking = nearby.scan_provoking(&position, 1, |_| true).count();
        (nearby.within(zone, at(40, 30), 1).len(), provoking)
    });
    assert_eq!(found, (301, 101));
}

#[test]
fn a_fact_of_every_zone_reaches_a_crowd_over_a_few_ticks() {
    const RAIN: Fact<bool> = Fact::new("rain");
    let mut sim = Sim::open(4);
    let shelter = Method::new("shelter")
        .when(RAIN.is_true())
        .then(Step::wait(90, 90));
    let bask = Method::new("bask").then(Step::wait(90, 90));
    let live = Compound::ordered("live").method(shelter).method(bask);
    sim.app
        .add_domain(Domain::new("idler").zone_bool(RAIN).task(live))
        .unwrap();
    let grid = Grid::open(4, 4).unwrap();
    let zones = Vec::from_iter((0..200).map(|_| sim.world().spawn(Zone::new(grid.clone())).id()));
    let homes = zones.iter().cycle().take(12_000);
    sim.world()
        .spawn_batch(homes.map(|&zone| (Agent::at(at(1, 1)).in_zone(zone), Mind::new("idler"))));
    sim.run(2);
    sim.order(|orders| {
        zones
            .iter()
            .for_each(|&zone| orders.set_zone_fact(zone, RAIN, true))
    });
    let plans = [0; 4].map(|_| {
        let before = sim.count("plans");
        sim.run(1);
        sim.count("plans") - before
    });
    assert_eq!(plans.iter().sum::<u64>(), 12_000, "{plans:?}");
    assert!(plans.iter().all(|&count| count <= 8_192), "{plans:?}");
}

#[test]
fn the_hash_of_a_large_crowd_covers_each_agent_and_survives_a_save() {
    let (mut sim, mut twin) = (Sim::open(8), Sim::open(8));
    let agents = Vec::from_iter((0..17_000).map(|_| sim.spawn(at(1, 1), Faction::NEUTRAL)));
    sim.run(1);
    twin.load(&sim.save());
    sim.assert_same(&mut twin);
    for place in [0, 8_191, 8_192, 16_999] {
        let before = sim.hash();
        sim.world().entity_mut(agents[place]).insert(Faction::MOBS);
        assert_eq!(
            Vec::from_iter(sim.hash().differences(&before)),
            ["factions"]
        );
    }
}

#[test]
fn a_grid_is_prepared_ahead_for_the_classes_of_the_settings() {
    let mut settings = ThrongSettings::default();
    settings.prepared_classes = vec![MoveClass::WALKER, MoveClass::FLYER];
    let mut sim = Sim::with(App::new(), Grid::open(64, 64).unwrap(), settings);
    sim.run(1);
    let before = sim.count("bytes/zones");
    sim.world()
        .spawn(Agent::at(at(1, 1)).class(MoveClass::FLYER));
    sim.run(1);
    assert_eq!(sim.count("bytes/zones"), before);
    sim.world()
        .spawn(Agent::at(at(1, 1)).class(MoveClass::SWIMMER));
    sim.run(1);
    assert!(sim.count("bytes/zones") > before);
}
