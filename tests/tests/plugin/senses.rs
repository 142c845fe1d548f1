//! Sight, fog, noise and memory, beside plain and slow oracles.

use crate::kit::*;
use bevy_ecs::entity_disabling::Disabled;
use bevy_throng::{
    life::Dead,
    nav::{Direction, GridSize},
    plan::{FOE, FOE_LAST_SEEN, NOISE},
    sense::{Cone, Fog, FogOfWar, Hearing, Lookout, Noise, Notice, Noticed, Seen, Senses, Sight},
    spatial::{Faction, Provokes},
};
use std::collections::{BTreeMap, BTreeSet};

fn thicket(side: u64, walls_in_100: u32, rng: &mut ThrongRng) -> Grid {
    let size = GridSize::new(side, side - 7, 1).unwrap();
    Grid::from_fn(size, |_| match rng.below(100) {
        dice if dice < walls_in_100 => [Terrain::WALL, Terrain::DOOR][dice as usize % 2],
        _ => Terrain::GROUND,
    })
}

/// From the geometry alone: a wall hides what lies behind it if the line between the centres passes through its
/// inside, and two do if it passes through the corner in which they meet.
fn is_clear(grid: &Grid, a: Cell, b: Cell) -> bool {
    let is_wall = |cell| {
        grid.terrain(cell)
            .is_some_and(|terrain| grid.table().blocks_sight(terrain))
    };
    let (dx, dy) = (
        i32::from(b.x) - i32::from(a.x),
        i32::from(b.y) - i32::from(a.y),
    );
    Area::new(a, b)
        .cells()
        .filter(|&cell| cell != a && cell != b && is_wall(cell))
        .all(|wall| {
            let side = 2
                * (dx * (i32::from(wall.y) - i32::from(a.y))
                    - dy * (i32::from(wall.x) - i32::from(a.x)));
            // The cell across the line from it, if the line only touches its corner.
            let towards = side.signum();
            let across = wall.offset(towards * dy.signum(), -towards * dx.signum());
            side.abs() > dx.abs() + dy.abs()
                || side.abs() == dx.abs() + dy.abs() && !across.is_some_and(is_wall)
        })
}

struct Viewer {
    faction: Faction,
    body: Area,
    range: u8,
    cone: Option<(u16, Direction)>,
}

impl Viewer {
    fn sees_from(&self, grid: &Grid, from: Cell, to: Cell) -> bool {
        let (x, y) = (
            f64::from(to.x) - f64::from(from.x),
            f64::from(to.y) - f64::from(from.y),
        );
        let is_faced = self.cone.is_none_or(|(degrees, facing)| {
            let (ahead_x, ahead_y) = facing.offset();
            let (along, across) = (
                x * f64::from(ahead_x) + y * f64::from(ahead_y),
                x * f64::from(ahead_y) - y * f64::from(ahead_x),
            );
            from == to || across.abs().atan2(along).to_degrees() <= f64::from(degrees) / 2.0 + 1e-9
        });
        x.hypot(y).round() <= self.range.into() && is_faced && is_clear(grid, from, to)
    }
}

#[derive(Component)]
struct Width(u16);

fn viewers(sim: &mut Sim) -> Vec<(Entity, Viewer)> {
    sim.read(
        |all: Query<
            (
                Entity,
                &Position,
                &Motion,
                &Faction,
                &Sight,
                Option<(&Cone, &Width)>,
            ),
            Without<Dead>,
        >| {
            let viewers = all
                .iter()
                .map(|(agent, at, motion, &faction, sight, cone)| {
                    let (body, cone) = (
                        motion.class().footprint(at.cell()),
                        cone.map(|(cone, width)| (width.0, cone.facing())),
                    );
                    (
                        agent,
                        Viewer {
                            faction,
                            body,
                            range: sight.range(),
                            cone,
                        },
                    )
                });
            viewers.collect::<Vec<_>>()
        },
    )
}

fn grid(sim: &mut Sim) -> Grid {
    let zone = sim.zone;
    sim.world().resource::<Zones>().grid(zone).unwrap().clone()
}

fn spawn_viewer(sim: &mut Sim, area: Area, rng: &mut ThrongRng) -> Entity {
    let (cell, side) = (rng.cell_in(area), if rng.below(8) == 0 { 2 } else { 1 });
    let range = [0, 1, 5, 9, 14, 31][rng.below(6) as usize];
    let agent = (
        Agent::at(cell).side(side),
        Faction(rng.below(2) as u8),
        Sight::new(range),
    );
    let mut agent = sim.world().spawn(agent);
    if rng.below(3) == 0 {
        let degrees = [0, 60, 90, 135, 180, 270, 360][rng.below(7) as usize];
        agent.insert((
            Cone::new(degrees, Direction::East.turned(rng.below(8) as u8)),
            Width(degrees),
        ));
    }
    agent.id()
}

#[test]
fn sight_agrees_with_the_geometry_and_is_symmetric_and_the_best_foe_is_the_best() {
    let mut found = 0;
    for seed in 0..6 {
        let rng = &mut ThrongRng::new(seed, 0);
        let mut sim = Sim::new(thicket(48, 4 * seed as u32, rng));
        (0..70).for_each(|_| _ = spawn_viewer(&mut sim, Area::new(at(0, 0), at(44, 38)), rng));
        sim.run(1);
        let (grid, all) = (grid(&mut sim), viewers(&mut sim));
        found +=
            sim.read(move |senses: Senses, ids: Query<&Agent>| {
                let mut found = 0;
                for (agent, own) in &all {
                    let mut foes = Vec::new();
                    for (other, theirs) in all.iter().filter(|other| other.0 != *agent) {
                        let from = own.body.nearest_to(theirs.body.min);
                        let to = theirs.body.nearest_to(from);
                        assert_eq!(
                            senses.sees(*agent, *other),
                            own.sees_from(&grid, from, to),
                            "{from} to {to}"
                        );
                        if (own.range, own.cone, theirs.cone) == (theirs.range, None, None) {
                            assert_eq!(senses.sees(*agent, *other), senses.sees(*other, *agent));
                        }
                        let id = ids.get(*other).unwrap().id().unwrap();
                        foes.extend(
                            (own.faction != theirs.faction && senses.sees(*agent, *other))
                                .then_some((from.squared_distance(to), id, theirs.body.min)),
                        );
                    }
                    let eye = senses.eye(*agent).unwrap();
                    assert_eq!(senses.foes(&eye).count(), foes.len());
                    assert_eq!(
                        senses
                            .nearest_foe(&eye, |foe| foe.id.0 % 3 > 0)
                            .map(|foe| foe.id),
                        foes.iter()
                            .filter(|foe| foe.1.0 % 3 > 0)
                            .min()
                            .map(|foe| foe.1)
                    );
                    let best = foes
                        .iter()
                        .max_by_key(|foe| (foe.2.x % 5, std::cmp::Reverse(foe.1)));
                    assert_eq!(
                        senses
                            .best_foe(&eye, |foe| Some(foe.cell.x % 5))
                            .map(|foe| foe.id),
                        best.map(|foe| foe.1)
                    );
                    found += foes.len();
                }
                found
            });
    }
    assert!(found > 500, "{found}");
}

#[test]
fn fog_equals_sight_worked_out_afresh_while_viewers_walk_die_and_vanish_and_the_map_is_edited() {
    for seed in 0..3 {
        let rng = &mut ThrongRng::new(seed, 1);
        let mut sim = Sim::new(thicket(70, [3, 12, 35][seed as usize], rng));
        let (zone, area) = (sim.zone, Area::new(at(0, 0), at(68, 61)));
        sim.world().entity_mut(zone).insert(FogOfWar::default());
        let mut agents = Vec::from_iter((0..9).map(|_| spawn_viewer(&mut sim, area, rng)));
        let mut explored = BTreeSet::<(Faction, Cell)>::new();
        for tick in 0..50 {
            let (agent, cell) = (
                agents[rng.below(agents.len() as u32) as usize],
                rng.cell_in(area),
            );
            let is_there = sim.world().get_entity(agent).is_ok();
            match rng.below(12) {
                0 => agents.push(spawn_viewer(&mut sim, area, rng)),
                1 => _ = sim.world().despawn(agent),
                2 => sim.order(|orders| orders.kill(agent)),
                3 => sim.order(|orders| orders.revive(agent)),
                4 => sim.order(|orders| orders.teleport(agent, cell)),
                5 if is_there => _ = sim.world().entity_mut(agent).insert(Disabled),
                6 if is_there => {
                    _ = sim
                        .world()
                        .entity_mut(agent)
                        .remove::<Disabled>()
                        .insert((Faction(tick % 2), Sight::new(7)))
                }
                _ => {
                    _ = sim.start(
                        agent,
                        Task::new(GoTo::new(cell).or_closest().running()).replacing(),
                    )
                }
            }
            sim.edit(MapEdit::Fill(
                Area::around(rng.cell_in(area), rng.below(2) as u16),
                Terrain::DOOR,
            ));
            sim.run(1);
            let (grid, mut seen) = (grid(&mut sim), BTreeSet::new());
            for (_, own) in viewers(&mut sim) {
                for from in own.body.cells() {
                    let near = grid
                        .size()
                        .clip(Area::around(from, own.range.into()))
                        .unwrap()
                        .cells();
                    seen.extend(
                        near.filter(|&to| own.sees_from(&grid, from, to))
                            .map(|to| (own.faction, to)),
                    );
                }
            }
            explored.extend(&seen);
            let fog = sim.world().resource::<Fog>();
            for own @ (faction, cell) in grid
                .size()
                .cells()
                .flat_map(|cell| [0, 1].map(|faction| (Faction(faction), cell)))
            {
                let expected = [Seen::Never, Seen::Before, Seen::Now]
                    [usize::from(explored.contains(&own)) + usize::from(seen.contains(&own))];
                assert_eq!(
                    fog.seen(zone, faction, cell),
                    expected,
                    "seed {seed}, tick {tick}, {cell}"
                );
            }
        }
        sim.app.declare_rebuilt::<Width>();
        sim.edit(MapEdit::Fill(Area::around(at(30, 30), 9), Terrain::GROUND));
        assert_goes_on_alike(&mut sim, Sim::open(1), 12);
    }
}

#[test]
fn fog_costs_only_for_those_who_move_and_for_its_own_factions_and_follows_its_zone() {
    let mut sim = Sim::open(100);
    let zone = sim.zone;
    let scout = sim.spawn(at(5, 5), (Faction::PLAYERS, Sight::new(3)));
    (0..50).for_each(|x| _ = sim.spawn(at(x, 50), (Faction::PLAYERS, Sight::new(3))));
    let orc = sim.spawn(at(90, 90), (Faction::MOBS, Sight::new(3)));
    let seen =
        |sim: &mut Sim, faction, cell| sim.world().resource::<Fog>().seen(zone, faction, cell);
    sim.run(1);
    assert_eq!(seen(&mut sim, Faction::PLAYERS, at(99, 0)), Seen::Now);
    sim.world()
        .entity_mut(zone)
        .insert(FogOfWar::only([Faction::PLAYERS]));
    sim.start(scout, GoTo::new(at(15, 5)));
    sim.start(orc, GoTo::new(at(60, 90)));
    sim.run(60);
    assert_eq!(sim.count("fog_views"), 51 + 9);
    assert_eq!(
        [at(4, 5), at(17, 5), at(99, 0)].map(|cell| seen(&mut sim, Faction::PLAYERS, cell)),
        [Seen::Before, Seen::Now, Seen::Never]
    );
    assert_eq!(seen(&mut sim, Faction::MOBS, at(0, 0)), Seen::Now);

    let save = Save::of_zone(sim.world(), zone).unwrap();
    save.load_zone(sim.world(), bevy_throng::save::Ids::New)
        .unwrap();
    let copy = sim.zones()[1];
    sim.edit(MapEdit::Replace(Grid::open(20, 20).unwrap().into()));
    sim.run(2);
    assert_eq!(seen(&mut sim, Faction::PLAYERS, at(4, 5)), Seen::Never);
    let fog = sim.world().resource::<Fog>();
    assert_eq!(
        [at(4, 5), at(17, 5)].map(|cell| fog.seen(copy, Faction::PLAYERS, cell)),
        [Seen::Before, Seen::Now]
    );
    sim.world().despawn(copy);
    sim.world().entity_mut(zone).remove::<FogOfWar>();
    sim.run(2);
    assert_eq!(seen(&mut sim, Faction::PLAYERS, at(4, 5)), Seen::Now);
}

#[test]
fn a_cell_is_seen_until_the_last_of_hundreds_has_left() {
    let mut sim = Sim::open(70);
    let zone = sim.zone;
    sim.world().entity_mut(zone).insert(FogOfWar::default());
    let crowd =
        Vec::from_iter((0..260).map(|_| sim.spawn(at(63, 5), (Faction::PLAYERS, Sight::new(2)))));
    for viewer in crowd {
        sim.run(1);
        assert_eq!(
            sim.world()
                .resource::<Fog>()
                .seen(zone, Faction::PLAYERS, at(64, 6)),
            Seen::Now
        );
        sim.world().despawn(viewer);
    }
    sim.run(1);
    assert_eq!(
        sim.world()
            .resource::<Fog>()
            .seen(zone, Faction::PLAYERS, at(64, 6)),
        Seen::Before
    );
}

#[test]
fn noise_is_heard_as_far_as_a_plain_flood_gets_and_from_the_loudest_source() {
    for seed in 0..4 {
        let rng = &mut ThrongRng::new(seed, 2);
        let map = thicket(60, 10 * seed as u32, rng);
        let mut sim = Sim::new(map.clone());
        let (zone, area) = (sim.zone, map.size().area(0));
        let ears = Vec::from_iter((0..300).map(|number| {
            sim.spawn(
                rng.cell_in(area),
                (Hearing::default(), Faction(number as u8 % 2)),
            )
        }));
        let noises = [9, 14, 25].map(|loudness| (rng.cell_in(area), loudness));
        sim.order(|orders| {
            noises.iter().for_each(|&(cell, loudness)| {
                orders.make_noise(zone, Noise::new(cell, loudness).made_by(Faction(0)))
            })
        });
        sim.run(1);
        let is_wall = |cell| {
            map.terrain(cell)
                .is_none_or(|terrain| map.table().blocks_sight(terrain))
        };
        let floods = noises.map(|(origin, loudness)| {
            let (mut left, mut open) = (
                BTreeMap::new(),
                std::collections::VecDeque::from([(origin, 5 * i32::from(loudness))]),
            );
            while let Some((cell, level)) = open.pop_front() {
                if level >= 0
                    && area.contains(cell)
                    && left.get(&cell).is_none_or(|&known| known < level)
                {
                    left.insert(cell, level);
                    let is_shut = |way: &Direction| {
                        way.is_diagonal()
                            && is_wall(cell.toward(way.turned(1), 1))
                            && is_wall(cell.toward(way.turned(7), 1))
                    };
                    let ways = Direction::ALL
                        .into_iter()
                        .filter(|way| (cell == origin || !is_wall(cell)) && !is_shut(way));
                    open.extend(ways.map(|way| {
                        (
                            cell.toward(way, 1),
                            level - if way.is_diagonal() { 7 } else { 5 },
                        )
                    }));
                }
            }
            (origin, left)
        });
        let mut hearers = 0;
        for (number, ear) in ears.into_iter().enumerate() {
            let (cell, heard) = (
                sim.cell(ear),
                sim.world().get::<Hearing>(ear).unwrap().last_heard(),
            );
            let loudest = floods
                .iter()
                .filter_map(|flood| flood.1.get(&cell))
                .max()
                .filter(|_| number % 2 == 1);
            let source =
                heard.map(|clue| floods.iter().find(|flood| flood.0 == clue.cell).unwrap());
            assert_eq!(
                source.map(|flood| &flood.1[&cell]),
                loudest,
                "seed {seed}, {cell}"
            );
            hearers += u32::from(heard.is_some());
        }
        assert!(hearers > 10);
    }
}

const YARD: &str = "\
..............................
..............................
..........#########...........
..........#...................
..........#...................
..........#...................";

#[test]
fn a_lookout_remembers_where_it_lost_a_foe_and_then_forgets() {
    let mut sim = Sim::new(ascii(YARD));
    sim.listen::<Noticed>();
    let guard = sim.spawn(
        at(4, 0),
        (
            Faction::PLAYERS,
            Sight::new(20),
            Lookout::remembering(secs(3.0)),
        ),
    );
    let thief = sim.spawn(at(20, 0), Faction::MOBS);
    sim.run(4);
    assert_eq!(
        sim.world().get::<Lookout>(guard).unwrap().foe(),
        Some(thief)
    );
    sim.start(thief, GoTo::new(at(14, 5)));
    sim.run(18);
    assert_goes_on_alike(&mut sim, Sim::open(1), 50);
    let notices = Vec::from_iter(
        sim.heard::<Noticed>()
            .into_iter()
            .map(|(tick, noticed)| (tick, noticed.notice)),
    );
    let [
        (_, Notice::Foe(foe)),
        (_, Notice::LostFoe(Some(clue))),
        (forgot, Notice::ForgotFoe),
    ] = notices[..]
    else {
        panic!("{notices:?}")
    };
    assert!(
        foe == thief && clue.cell.y <= 2 && forgot == clue.tick + 30,
        "{notices:?}"
    );
}

#[test]
fn a_plan_reads_what_its_mind_has_noticed() {
    let mut sim = Sim::new(ascii(YARD));
    let live = Compound::ordered("live")
        .method(
            Method::new("stare")
                .during(FOE.is_set())
                .then(Step::wait(9, 9)),
        )
        .method(
            Method::new("search")
                .when(FOE_LAST_SEEN.is_set())
                .then(Step::go_to(FOE_LAST_SEEN.aim())),
        )
        .method(
            Method::new("listen")
                .when(NOISE.is_set())
                .then(Step::go_to(NOISE.aim()))
                .then(NOISE.clear()),
        )
        .method(Method::new("rest").then(Step::wait(90, 90)));
    sim.app
        .add_domain(
            Domain::new("guard")
                .fact(FOE)
                .fact(FOE_LAST_SEEN)
                .fact(NOISE)
                .task(live),
        )
        .unwrap();
    let (zone, senses) = (
        sim.zone,
        (
            Lookout::remembering(secs(4.0)),
            Hearing::default(),
            Faction::PLAYERS,
        ),
    );
    let guard = sim.spawn(at(2, 5), (Mind::new("guard"), senses));
    sim.order(|orders| orders.make_noise(zone, Noise::new(at(12, 0), 15)));
    sim.run(60);
    assert_eq!(sim.cell(guard), at(12, 0));
    let thief = sim.spawn(at(20, 0), Faction::MOBS);
    sim.run(5);
    assert_eq!(
        sim.read(move |minds: Minds| minds.get(guard, FOE)),
        Some(Some(thief.into()))
    );
    sim.order(|orders| orders.teleport(thief, at(0, 5)));
    sim.run(50);
    assert_eq!(sim.cell(guard), at(20, 0));
}

#[test]
fn a_mob_sees_only_within_its_cone_and_goes_to_a_noise() {
    let mut sim = Sim::open(30);
    let mut wolf = Species::new("wolf");
    (wolf.aggressive, wolf.wanders) = (true, false);
    sim.app.add_species(SpeciesList::new([wolf])).unwrap();
    let zone = sim.zone;
    sim.world()
        .entity_mut(zone)
        .insert(bevy_throng::mob::AlwaysAwake);
    sim.spawn(
        at(15, 15),
        (
            Mob::new("wolf"),
            Cone::new(90, Direction::East),
            Hearing::default(),
        ),
    );
    sim.spawn(at(8, 15), Provokes);
    sim.run(40);
    assert_eq!(sim.count("attacks"), 0);
    sim.order(|orders| orders.make_noise(zone, Noise::new(at(12, 15), 6)));
    sim.run(50);
    assert!(sim.count("attacks") > 0);
}
