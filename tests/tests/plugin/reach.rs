//! What walls do to ranges, and what passing troubles do to follows, steps and blows. Each holds for
//! solid agents and for others.

use crate::kit::*;
use bevy_throng::{
    mob::{AlwaysAwake, Attack, Player, Servant},
    movement::{ClaimsCell, Stranded},
};

fn both_ways(grid: Grid, test: impl Fn(&mut Sim, &dyn Fn(&mut Sim, Cell) -> Entity)) {
    test(&mut Sim::new(grid.clone()), &|sim, cell| {
        sim.spawn(cell, ())
    });
    test(&mut Sim::new(grid), &solid);
}

fn set(sim: &mut Sim, area: Area, terrain: Terrain) {
    let zone = sim.zone;
    sim.order(|orders| orders.edit(zone, MapEdit::Fill(area, terrain)));
}

#[test]
fn nobody_ends_within_range_on_the_far_side_of_a_wall() {
    let mut grid = Grid::open(24, 24).unwrap();
    grid.fill(Area::new(at(12, 2), at(12, 23)), Terrain::WALL)
        .unwrap();
    both_ways(grid, |sim, spawn| {
        let crowd: Vec<_> = (0..20).map(|y| spawn(sim, at(20, y))).collect();
        let walks = Vec::from_iter(crowd.iter().map(|&agent| {
            if sim.world().get::<Solid>(agent).is_none() {
                sim.world().entity_mut(agent).insert(ClaimsCell);
            }
            sim.start(agent, GoTo::new(at(11, 12)).within(2))
        }));
        assert!(walks.into_iter().all(|walk| sim.finish(walk).is_ok()));
        assert!(crowd.iter().all(|&agent| sim.cell(agent).x < 12));
    });
}

#[test]
fn a_range_of_one_does_not_reach_between_two_walls_but_does_over_water() {
    both_ways(ascii(".#.\n#..\n..."), |sim, spawn| {
        let [own, other] = [at(0, 0), at(1, 1)].map(|cell| spawn(sim, cell));
        let walk = sim.start(own, GoTo::new(other).within(1));
        let blow = sim.start(own, Task::new(Attack::new(1, secs(1.0))).target(other));
        assert_eq!(
            [sim.finish(walk), sim.finish(blow)],
            [Err(Failure::Unreachable), Err(Failure::OutOfRange)]
        );
    });
    both_ways(ascii("..~~."), |sim, spawn| {
        let own = spawn(sim, at(0, 0));
        let walk = sim.start(own, GoTo::new(at(4, 0)).within(3));
        assert_eq!((sim.finish(walk), sim.cell(own)), (Ok(()), at(1, 0)));
    });
}

#[test]
fn one_who_is_built_over_stays_on_its_own_side() {
    both_ways(ascii(".#...."), |sim, spawn| {
        sim.listen::<Stranded>();
        let agent = spawn(sim, at(2, 0));
        sim.run(1);
        set(sim, Area::new(at(2, 0), at(4, 0)), Terrain::WALL);
        sim.run(1);
        assert_eq!(sim.cell(agent), at(5, 0));
        set(sim, Area::new(at(2, 0), at(5, 0)), Terrain::WALL);
        sim.run(1);
        assert_eq!(
            (sim.cell(agent), sim.heard::<Stranded>().len()),
            (at(5, 0), 1)
        );
    });
}

#[test]
fn of_equally_close_cells_the_nearest_on_foot_is_taken() {
    both_ways(
        ascii("..#..\n..#..\n..#..\n..#..\n..#..\n....."),
        |sim, spawn| {
            for (start, end) in [(at(0, 0), at(1, 0)), (at(4, 0), at(3, 0))] {
                let agent = spawn(sim, start);
                let walk = sim.start(agent, GoTo::new(at(2, 0)).or_closest());
                assert_eq!((sim.finish(walk), sim.cell(agent)), (Ok(()), end));
            }
        },
    );
}

#[test]
fn an_archer_walks_round_cover() {
    both_ways(
        ascii(".......\n.......\n...#...\n.......\n......."),
        |sim, spawn| {
            let [archer, target] = [at(1, 2), at(5, 2)].map(|cell| spawn(sim, cell));
            let shot = Task::new(Attack::new(5, secs(1.0))).target(target);
            let errand = sim.start(
                archer,
                Task::sequence([GoTo::new(target).within(5).in_sight().into(), shot]),
            );
            assert_eq!((sim.finish(errand), sim.count("attacks")), (Ok(()), 1));
            assert!(sim.cell(archer).distance(at(5, 2)) >= 3);
        },
    );
}

#[test]
fn agents_that_follow_each_other_meet_and_stand() {
    for (map, count) in [
        ("..", 2),
        (".\n.", 2),
        ("..\n..", 3),
        ("..\n..", 4),
        ("........", 2),
    ] {
        both_ways(ascii(map), |sim, spawn| {
            let cells: Vec<_> = ascii(map).size().cells().collect();
            let ends = cells.iter().take(count - 1).chain(cells.last());
            let ring: Vec<_> = ends.map(|&cell| spawn(sim, cell)).collect();
            for (&agent, &next) in ring.iter().zip(ring.iter().cycle().skip(1)) {
                sim.start(agent, Follow::new(next, 0));
            }
            sim.run(60);
            let steps = sim.count("steps");
            sim.run(60);
            assert_eq!(sim.count("steps"), steps, "{map:?}, {count}");
            assert!(sim.cell(ring[0]).distance(sim.cell(ring[1])) <= 1);
        });
    }
}

#[test]
fn a_follow_outlasts_a_passing_block_and_not_a_lasting_one() {
    both_ways(ascii("......+..."), |sim, spawn| {
        let ([follower, leader], door) = (
            [at(0, 0), at(9, 0)].map(|cell| spawn(sim, cell)),
            Area::around(at(6, 0), 0),
        );
        let follow = sim.start(follower, Follow::new(leader, 1));
        for terrain in [Terrain::WALL, Terrain::DOOR] {
            sim.run(2);
            set(sim, door, terrain);
        }
        sim.run(200);
        assert_eq!((sim.cell(follower), sim.ended(follow)), (at(8, 0), None));
        sim.order(|orders| orders.teleport(leader, at(0, 0)));
        set(sim, door, Terrain::WALL);
        let (shut, searches) = (sim.tick(), sim.count("routes_searched"));
        assert_eq!(sim.finish(follow), Err(Failure::Unreachable));
        assert!(
            (100..=120).contains(&(sim.tick() - shut)) && sim.count("routes_searched") == searches
        );
    });
}

fn add_wolf(sim: &mut Sim, attack_interval: f32) {
    let mut wolf = Species::new("wolf");
    (wolf.aggressive, wolf.attack_interval) = (true, attack_interval);
    sim.app.add_species(SpeciesList::new([wolf])).unwrap();
    let zone = sim.zone;
    sim.world().entity_mut(zone).insert(AlwaysAwake);
}

#[test]
fn a_summon_that_is_cut_off_backs_off_until_a_way_opens() {
    both_ways(ascii("....#......"), |sim, spawn| {
        add_wolf(sim, 1.0);
        let [summon, master] = [at(0, 0), at(10, 0)].map(|cell| spawn(sim, cell));
        sim.world().entity_mut(master).insert(Player);
        sim.world()
            .entity_mut(summon)
            .insert((Mob::new("wolf"), Servant::Summon(master)));
        sim.run(605);
        assert!(sim.count("routes") <= 13);
        set(sim, Area::around(at(4, 0), 0), Terrain::GROUND);
        sim.run(2);
        assert_eq!(sim.cell(summon), at(1, 0));
    });
}

#[test]
fn a_new_speed_counts_for_the_rest_of_the_step() {
    both_ways(ascii("..."), |sim, spawn| {
        let agent = spawn(sim, at(0, 0));
        for (before, after, ticks) in [(0.05, 3.0, 3..=5), (1.0, 0.1, 60..=90)] {
            sim.order(|orders| orders.set_speed(agent, Speed::new(before).unwrap()));
            let next = at(sim.cell(agent).x + 1, 0);
            let walk = sim.start(agent, GoTo::new(next));
            sim.run(3);
            let changed = sim.tick();
            sim.order(|orders| orders.set_speed(agent, Speed::new(after).unwrap()));
            assert_eq!(sim.finish(walk), Ok(()));
            assert!(
                ticks.contains(&(sim.tick() - changed)),
                "{}",
                sim.tick() - changed
            );
            sim.run(20);
        }
    });
}

#[test]
fn no_interruption_shortens_a_cooldown() {
    let interruptions: [fn(&mut Orders, Entity); 3] = [
        |_, _| {},
        |orders, mob| orders.stun(mob, secs(0.2)),
        |orders, mob| orders.stop(mob),
    ];
    for interrupt in interruptions {
        both_ways(ascii(".."), |sim, spawn| {
            add_wolf(sim, 3.0);
            let [mob, hero] = [at(0, 0), at(1, 0)].map(|cell| spawn(sim, cell));
            sim.world().entity_mut(mob).insert(Mob::new("wolf"));
            sim.world().entity_mut(hero).insert(Player);
            for _ in 0..24 {
                sim.run(5);
                let save = sim.save();
                let mob = sim.load(&save)[0];
                sim.order(|orders| interrupt(orders, mob));
            }
            assert_eq!(sim.count("attacks"), 4);
        });
    }
}

#[test]
fn an_action_can_be_aimed_at_a_door_and_done_from_beside_it() {
    both_ways(ascii("...#."), |sim, spawn| {
        add_chop(sim);
        let (agent, door) = (spawn(sim, at(0, 0)), at(3, 0));
        sim.listen::<Started<Chop>>();
        let errand = sim.start(
            agent,
            Task::sequence([
                GoTo::new(door).within(1).into(),
                Task::new(Chop(2)).target(door),
            ]),
        );
        assert_eq!((sim.finish(errand), sim.cell(agent)), (Ok(()), at(2, 0)));
        assert_eq!(
            sim.heard::<Started<Chop>>()[0].1.target,
            Some(Target::Cell(door))
        );
    });
}

#[test]
fn a_wanderer_in_a_closet_of_a_large_map_draws_every_cell_of_it_alike() {
    let mut grid = Grid::open(300, 300).unwrap();
    let closet = Area::new(at(127, 63), at(129, 64));
    grid.fill(Area::new(at(126, 62), at(130, 65)), Terrain::WALL)
        .unwrap();
    grid.fill(closet, Terrain::GROUND).unwrap();
    let mut sim = Sim::new(grid);
    let roam = Method::new("roam").then(Step::go_to(Aim::random(u16::MAX)));
    sim.app
        .add_domain(Domain::new("far").task(Compound::ordered("far").method(roam)))
        .unwrap();
    let agents = Vec::from_iter((0..1000).map(|_| sim.spawn(closet.min, Mind::new("far"))));
    sim.run(1);
    let goals = sim.read(move |all: Agents| {
        Vec::from_iter(
            agents
                .iter()
                .flat_map(|&agent| all.intents(agent))
                .map(|trip| trip.target),
        )
    });
    for cell in closet.cells() {
        let count = goals
            .iter()
            .filter(|&&goal| goal == Some(Target::Cell(cell)))
            .count();
        assert!(
            if cell == closet.min {
                count == 0
            } else {
                (150..250).contains(&count)
            },
            "{cell}: {count}"
        );
    }
}
