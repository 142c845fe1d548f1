//! Agents on a baked grid.

use crate::{
    kit::*,
    poses::{frame, framed},
};
use bevy_math::Vec3;
use bevy_throng::{
    nav::{
        LinkKind,
        formats::{BakeSettings, Baker, LevelMesh, Rebaked},
    },
    sense::{Fog, FogOfWar, Hearing, Noise, Seen, SenseOrders, Senses, Sight},
    spatial::{Faction, Nearby},
    zone::ZonePoints,
};
use bevy_transform::prelude::*;
use std::collections::BTreeSet;

/// A ramp along +X leads to a deck that is 4 over the ground. Cells are half a unit wide.
pub fn bridge(drop: f64) -> Baker {
    let ramp = vec![
        [2.0, 0.0, 8.0],
        [2.0, 0.0, 12.0],
        [10.0, 4.0, 12.0],
        [10.0, 4.0, 8.0],
    ];
    let meshes = [
        LevelMesh::cuboid([-4.0, -1.0, 0.0], [22.0, 0.0, 20.0]),
        LevelMesh::new(ramp, vec![[0, 1, 2], [0, 2, 3]]),
        LevelMesh::cuboid([10.0, 3.7, 8.0], [18.0, 4.0, 12.0]),
    ];
    let settings = BakeSettings {
        cell_size: 0.5,
        step: 0.3,
        drop,
        ..BakeSettings::default()
    };
    Baker::new(settings, (0..).zip(meshes)).unwrap()
}

const UNDER: Vec3 = Vec3::new(15.25, 0.0, 10.25);
const ON: Vec3 = Vec3::new(15.25, 4.0, 10.25);

fn on(grid: &Grid) -> Sim {
    let mut sim = framed(30, 64.0);
    sim.edit(MapEdit::Replace(grid.clone().into()));
    sim.run(1);
    sim.app.update();
    sim
}

pub fn cell_at(sim: &mut Sim, point: Vec3) -> Cell {
    let zone = sim.zone;
    sim.read(move |points: ZonePoints| points.cell(zone, point, MoveClass::WALKER).unwrap().0)
}

fn feet(sim: &mut Sim, agent: Entity) -> Vec3 {
    sim.world().get::<Transform>(agent).unwrap().translation
}

#[test]
fn a_body_follows_the_surface_up_to_another_level_and_ends_at_a_point() {
    for is_solid in [false, true] {
        let mut sim = on(bridge(0.0).grid());
        let (zone, goal, start) = (
            sim.zone,
            ON + Vec3::new(0.2, 0.0, -0.1),
            cell_at(&mut sim, UNDER),
        );
        let agent = sim.spawn(start, PoseTransform::Upright);
        if is_solid {
            sim.world().entity_mut(agent).insert(Solid::default());
        }
        let (cell, offset) =
            sim.read(move |points: ZonePoints| points.cell(zone, goal, MoveClass::WALKER).unwrap());
        (0..9).for_each(|_| sim.app.update());
        sim.start(agent, GoTo::new(cell).ending_at(offset).running());
        let mut last = UNDER;
        for _ in 0..30 * 16 {
            sim.app.update();
            let now = feet(&mut sim, agent);
            let is_up = (8.0..12.0).contains(&now.z) && now.y > 0.0;
            let surface = ((now.x - 2.0) / 2.0).clamp(0.0, 4.0) * f32::from(is_up);
            assert!(
                (now.y - surface).abs() < 0.2 && now.distance(last) < 0.16,
                "from {last} to {now}"
            );
            last = now;
        }
        assert!(
            last.distance(goal) < 0.03 && sim.cell(agent).level == 1,
            "{last}"
        );
    }
}

#[test]
fn ladders_jumps_and_drops_play_their_clips() {
    let kinds = [
        (LinkKind::Ladder, Clip::CLIMB),
        (LinkKind::Jump, Clip::JUMP),
        (LinkKind::Drop, Clip::FALL),
    ];
    for (kind, clip) in kinds {
        let mut sim = on(bridge(0.0).grid());
        let ends = [
            Vec3::new(17.7, 4.0, 10.2),
            Vec3::new(18.7, 0.0, 10.2),
            ON,
            UNDER,
        ];
        let [top, foot, start, goal] = ends.map(|point| cell_at(&mut sim, point));
        sim.edit(MapEdit::LinkAs(top, foot, kind));
        let agent = sim.spawn(start, Pose::default());
        sim.start(agent, GoTo::new(goal));
        let mut clips = Vec::from_iter((0..30 * 9).map(|_| frame(&mut sim, agent).clip()));
        clips.dedup();
        assert!(
            clips.ends_with(&[Clip::WALK, clip, Clip::WALK, Clip::IDLE]),
            "{clips:?}"
        );
        let (began, back) = (sim.tick(), sim.start(agent, GoTo::new(start)));
        assert!(sim.finish(back).is_ok());
        assert_eq!(sim.tick() - began > 150, kind == LinkKind::Drop);
    }
}

#[test]
fn a_range_spans_levels_by_their_heights() {
    let mut sim = on(bridge(0.0).grid());
    let (zone, [low, high]) = (sim.zone, [UNDER, ON].map(|point| cell_at(&mut sim, point)));
    sim.spawn(high, ());
    sim.run(1);
    let found = |range| sim.read(move |nearby: Nearby| nearby.within(zone, low, range).len());
    assert_eq!([7, 8].map(found), [0, 1]);
}

#[test]
fn a_lookout_and_its_fog_see_between_levels_but_through_no_floor() {
    let mut baker = bridge(0.0);
    let mut sim = on(baker.grid());
    let spots = [
        Vec3::new(15.2, 4.0, 11.7),
        UNDER,
        Vec3::new(15.2, 0.0, 16.0),
    ];
    let [post, hidden, open] = spots.map(|point| cell_at(&mut sim, point));
    let (zone, viewer) = (
        sim.zone,
        sim.spawn(post, (Sight::new(12), Faction::PLAYERS)),
    );
    sim.world().entity_mut(zone).insert(FogOfWar::default());
    let foes = [hidden, open].map(|cell| (cell, sim.spawn(cell, Faction::MOBS)));
    let seen = |sim: &mut Sim| {
        sim.run(2);
        sim.read(move |senses: Senses, fog: Res<Fog>| {
            let in_fog = |cell| fog.seen(zone, Faction::PLAYERS, cell) == Seen::Now;
            foes.map(|(cell, foe)| (senses.sees(viewer, foe), in_fog(cell)))
        })
    };
    assert_eq!(seen(&mut sim), [(false, false), (true, true)]);
    let awning = LevelMesh::cuboid([12.0, 3.0, 13.0], [18.0, 3.1, 18.0]);
    let Ok(Rebaked::Patch(patch)) = baker.update([(9, Some(awning))]) else {
        panic!("the awning is within the level");
    };
    sim.edit(MapEdit::Patch(patch.into()));
    assert_eq!(seen(&mut sim), [(false, false); 2]);
    assert_goes_on_alike(&mut sim, Sim::open(1), 2);
}

#[test]
fn a_crowd_goes_on_alike_after_a_save_while_the_level_is_baked_again_under_it() {
    let mut baker = bridge(5.0);
    let (mut sim, mut rng) = (Sim::new(baker.grid().clone()), ThrongRng::new(3, 0));
    sim.run(1);
    let [low, high] = [UNDER, ON].map(|point| cell_at(&mut sim, point));
    let crowd = Vec::from_iter(Area::around(low, 3).cells().map(|cell| {
        let agent = sim.spawn(cell, Mind::wander());
        if cell.x % 2 == 0 {
            sim.world().entity_mut(agent).insert(Solid::default());
        }
        let goal = GoTo::new(high).within(3).ending_at([0.3, -0.2].into());
        sim.start(agent, goal.running());
        agent
    }));
    let mut climbers = BTreeSet::<Entity>::new();
    for round in 0..30 {
        // A hut that stands on the ground or hovers, and so needs more levels.
        let [x, y, z] = [18, 3, 5].map(|most| f64::from(rng.below(most)));
        let hut = LevelMesh::cuboid(
            [x, y * 3.0, z * 3.0],
            [x + 1.3, y * 3.0 + 2.4, z * 3.0 + 1.3],
        );
        let Ok(Rebaked::Patch(patch)) = baker.update([(9, Some(hut))]) else {
            panic!("the hut is within the level");
        };
        sim.edit(MapEdit::Patch(patch.into()));
        match round % 6 {
            0 => assert_goes_on_alike(&mut sim, Sim::open(1), 10),
            _ => sim.run(10),
        }
        let heights = baker.grid().heights().unwrap();
        climbers.extend(
            crowd
                .iter()
                .filter(|&&agent| heights.world_point(sim.cell(agent))[1] == 4.0),
        );
    }
    assert!(climbers.len() > 30, "{}", climbers.len());
}

#[test]
fn a_noise_carries_along_the_floors_to_another_level() {
    let mut sim = on(bridge(0.0).grid());
    let (zone, [foot, high]) = (
        sim.zone,
        [Vec3::new(1.0, 0.0, 10.25), ON].map(|point| cell_at(&mut sim, point)),
    );
    assert_ne!(foot.level, high.level);
    let listener = sim.spawn(high, Hearing::default());
    let heard = [20, 40].map(|loudness| {
        sim.order(|orders| orders.make_noise(zone, Noise::new(foot, loudness)));
        sim.run(2);
        let clue = sim.world().get::<Hearing>(listener).unwrap().last_heard();
        clue.map(|clue| clue.cell)
    });
    assert_eq!(heard, [None, Some(foot)]);
}

fn grow_to_the_west(sim: &mut Sim, baker: &mut Baker) {
    let annex = LevelMesh::cuboid([-9.0, -1.0, -3.0], [-4.0, 0.0, 5.0]);
    let Ok(Rebaked::Whole { grid, former }) = baker.update([(9, Some(annex))]) else {
        panic!("the annex is beyond the level");
    };
    sim.edit(MapEdit::Rebake { grid, former });
}

fn dig_a_cellar(sim: &mut Sim, baker: &mut Baker) {
    let cellar = LevelMesh::cuboid([-4.0, -6.0, 0.0], [22.0, -5.0, 20.0]);
    match baker.update([(9, Some(cellar))]).unwrap() {
        Rebaked::Whole { grid, former } => sim.edit(MapEdit::Rebake { grid, former }),
        Rebaked::Patch(patch) => sim.edit(MapEdit::Patch(patch.into())),
    }
}

#[test]
fn all_stays_on_its_floor_when_a_bake_gives_that_other_cells() {
    use bevy_throng::{job::*, mob::Loot, place::Place, unit::*};
    for change in [grow_to_the_west, dig_a_cellar] {
        let mut baker = bridge(0.0);
        let mut sim = on(baker.grid());
        let points = [
            ON,
            UNDER,
            Vec3::new(0.25, 0.0, 2.25),
            Vec3::new(20.25, 0.0, 17.25),
        ];
        let [site, logs, depot, post] = points.map(|point| cell_at(&mut sim, point));
        let zone = sim.zone;
        let bed = sim.world().spawn(Place::new("bed", zone, post, 1)).id();
        let coin = sim.world().spawn(Loot::new(zone, post)).id();
        let job = Job::new("saw", zone, site).needing("log", 2);
        sim.world()
            .spawn(job.yielding("plank", 1).taking(secs(1.0)));
        (sim.world()).spawn(Storage::stockpile(zone, Area::around(depot, 0)));
        sim.order(|orders| orders.add_items(Stow::Cell(zone, logs), "log", 2));
        let work = Compound::ordered("live").method(TakeJob::any().method("work"));
        (sim.app.add_domain(Domain::new("worker").task(work))).unwrap();
        hire(&mut sim, depot, Worker::default());
        let guard = sim.spawn(depot, Unit::default());
        sim.order(|orders| orders.command([guard], UnitOrder::Move(post)));
        sim.run(10);

        change(&mut sim, &mut baker);
        sim.run(900);
        sim.app.update();
        let [_, _, depot, new_post] = points.map(|point| cell_at(&mut sim, point));
        assert_ne!(new_post, post);
        assert_eq!(sim.world().get::<Place>(bed).unwrap().cell, new_post);
        assert_eq!(sim.world().get::<Loot>(coin).unwrap().cell, new_post);
        assert_eq!(sim.cell(guard), new_post);
        let items = sim.world().resource::<Items>();
        assert_eq!(items.amount(Stow::Cell(zone, depot), "plank"), 1);
    }
}

#[test]
fn what_is_known_of_a_floor_stays_with_it_when_a_bake_gives_that_other_cells() {
    use bevy_throng::movement::{DangerMap, Traffic};
    const HOME: Fact<Option<Target>> = Fact::new("home");
    for change in [grow_to_the_west, dig_a_cellar] {
        let mut baker = bridge(0.0);
        let mut sim = on(baker.grid());
        let points = [Vec3::new(0.25, 0.0, 2.25), Vec3::new(20.25, 0.0, 17.25)];
        let ([home, post], zone) = (points.map(|point| cell_at(&mut sim, point)), sim.zone);
        sim.world().entity_mut(zone).insert(FogOfWar::default());
        let rest = Compound::ordered("live").method(Method::new("stand"));
        (sim.app
            .add_domain(Domain::new("scout").fact(HOME).task(rest)))
        .unwrap();
        let mind = Mind::new("scout").with(HOME, Some(Target::Cell(home)));
        let senses = (Sight::new(3), Hearing::default(), Faction::PLAYERS);
        let scout = sim.spawn(home, (mind, senses));
        sim.order(|orders| orders.set_danger(zone, DangerMap::even(Area::around(home, 0), 50)));
        sim.order(|orders| orders.make_noise(zone, Noise::new(home, 5)));
        sim.run(5);
        let trip = sim.start(scout, GoTo::new(post));
        assert_eq!(sim.finish(trip), Ok(()));

        change(&mut sim, &mut baker);
        sim.run(2);
        sim.app.update();
        let [new_home, post] = points.map(|point| cell_at(&mut sim, point));
        assert_ne!(new_home, home);
        let fact = sim.read(move |minds: Minds| minds.get(scout, HOME));
        assert_eq!(fact, Some(Some(Target::Cell(new_home))));
        let heard = sim.world().get::<Hearing>(scout).unwrap().last_heard();
        assert_eq!(heard.map(|clue| clue.cell), Some(new_home));
        let dangers = sim.read(move |traffic: Traffic| {
            [home, new_home].map(|cell| traffic.danger(zone, cell, Faction::PLAYERS))
        });
        assert_eq!(dangers, [0, 50]);
        let fog = sim.world().resource::<Fog>();
        let seen = [home, new_home, post].map(|cell| fog.seen(zone, Faction::PLAYERS, cell));
        assert_eq!(seen, [Seen::Never, Seen::Before, Seen::Now]);
    }
}

#[test]
fn a_games_own_edits_outlast_a_bake_of_the_whole_level() {
    let mut baker = bridge(0.0);
    let mut sim = on(baker.grid());
    let points = [UNDER, ON, Vec3::new(0.25, 0.0, 2.25)];
    let [low, high, door] = points.map(|point| cell_at(&mut sim, point));
    let zone = sim.zone;
    sim.edit(MapEdit::LinkAs(low, high, LinkKind::Ladder));
    sim.edit(MapEdit::Set(door, Terrain::WALL));
    let (entrance, exit) = (high, low);
    sim.edit(MapEdit::OpenPortal {
        entrance,
        zone,
        exit,
    });
    grow_to_the_west(&mut sim, &mut baker);
    sim.run(1);
    sim.app.update();
    let [low, high] = [UNDER, ON].map(|point| cell_at(&mut sim, point));
    let grid = sim.app.world().resource::<Zones>().grid(zone).unwrap();
    assert_eq!(grid.link_kind(low, high), Some(LinkKind::Ladder));
    let portals = grid.portals().map(|(from, to)| (from, to.cell));
    assert_eq!(Vec::from_iter(portals), [(high, low)]);
    assert_eq!(
        grid.terrain(at(door.x + 10, door.y + 6)),
        Some(Terrain::WALL)
    );
}

#[test]
fn a_walker_keeps_its_goal_when_the_level_grows_to_the_west() {
    let mut baker = bridge(0.0);
    let mut sim = on(baker.grid());
    let [low, high] = [UNDER, ON].map(|point| cell_at(&mut sim, point));
    let walker = sim.spawn(low, ());
    let trip = sim.start(walker, GoTo::new(high));
    sim.run(10);
    grow_to_the_west(&mut sim, &mut baker);
    assert_eq!(sim.finish(trip), Ok(()));
    assert_ne!(sim.cell(walker), high);
    assert_eq!(sim.cell(walker), cell_at(&mut sim, ON));
}
