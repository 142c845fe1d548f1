//! Bodies that walk straight lines, and those that something else moves.

use crate::{
    heights::{bridge, cell_at},
    kit::*,
    poses::{frame, in_frames},
};
use bevy_math::Vec3;
use bevy_throng::{
    mob::{Attacked, Player},
    movement::CellFollowed,
    nav::formats::{BakeSettings, Baker, LevelMesh},
};
use bevy_transform::prelude::*;

#[test]
fn on_open_ground_a_walked_line_is_within_a_hundredth_of_the_straight_one() {
    let plain = LevelMesh::height_map([70, 40], 0.6, |_, _| 0.0);
    let baked = Baker::new(BakeSettings::default(), [(0, plain)])
        .unwrap()
        .into_grid();
    for grid in [baked, Grid::open(70, 40).unwrap()] {
        let mut sim = in_frames(Sim::new(grid), 20, 10.0);
        sim.run(1);
        let goals = [
            (2, 1),
            (5, 2),
            (10, 4),
            (9, 7),
            (13, 5),
            (24, 10),
            (17, 30),
            (60, 25),
            (61, 3),
        ];
        let mut walks = goals.map(|(x, y)| {
            let agent = sim.spawn(at(2, 2), Pose::default());
            sim.start(agent, GoTo::new(at(2 + x, 2 + y)).running());
            (agent, Vec3::new(2.5, 0.0, 2.5), 0.0)
        });
        (0..3).for_each(|_| sim.app.update());
        for _ in 0..20 * 14 {
            frame(&mut sim, walks[0].0);
            for (agent, last, length) in &mut walks {
                let now = sim.world().get::<Pose>(*agent).unwrap().translation();
                *length += std::mem::replace(last, now).distance(now);
            }
        }
        for ((x, y), (.., length)) in goals.into_iter().zip(walks) {
            let ratio = length / f32::from(x).hypot(y.into());
            assert!((0.999..1.01).contains(&ratio), "{ratio} to {x}, {y}");
        }
    }
}

/// A wolf on the ground, some solid strollers, and the cell of a player.
fn hunt() -> (Sim, Cell) {
    let mut sim = Sim::new(bridge(0.0).into_grid());
    let mut wolf = Species::new("wolf");
    (wolf.aggressive, wolf.wanders) = (true, false);
    sim.app.add_species(SpeciesList::new([wolf])).unwrap();
    sim.listen::<Attacked>();
    sim.listen::<CellFollowed>();
    sim.run(1);
    sim.app.update();
    let [den, start] = [-2.0, 0.2].map(|x| cell_at(&mut sim, Vec3::new(x, 0.0, 10.2)));
    sim.spawn(den, Mob::new("wolf"));
    for x in 0..6 {
        let cell = cell_at(&mut sim, Vec3::new(11.2 + x as f32, 4.0, 10.2));
        sim.spawn(cell, Solid::default());
    }
    (sim, start)
}

#[test]
fn a_player_under_a_controller_is_hunted_up_a_ramp_and_its_moves_replay() {
    let (mut sim, start) = hunt();
    let player = sim.spawn(start, (Player, FollowsTransform::Upright));
    for tick in 0..200 {
        let x = (0.2 + tick as f32 / 8.0).min(17.2);
        let waist = Vec3::new(x, ((x - 2.0) / 2.0).clamp(0.0, 4.0) + 1.0, 10.2);
        sim.world()
            .get_mut::<Transform>(player)
            .unwrap()
            .translation = waist;
        sim.run(1);
        assert!(
            sim.cell(player).distance(cell_at(&mut sim, waist)) <= 1,
            "at {x}"
        );
    }
    assert_eq!(
        sim.cell(player),
        cell_at(&mut sim, Vec3::new(17.2, 4.0, 10.2))
    );
    assert!(
        sim.heard::<Attacked>()
            .last()
            .is_some_and(|&(tick, _)| tick > 170)
    );

    let (mut replay, _) = hunt();
    let player = replay.spawn(start, (Player, Solid::holding_ground()));
    let log = sim.heard::<CellFollowed>();
    let obey = move |mut orders: Orders, clock: Res<TickClock>| {
        let due = log.iter().filter(|(tick, _)| *tick == clock.tick());
        due.for_each(|(_, moved)| orders.set_cell(player, moved.cell));
    };
    replay
        .app
        .add_systems(ThrongTick, obey.in_set(ThrongSystems::Commands));
    replay.run(200);
    replay.assert_same(&mut sim);
    assert_goes_on_alike(&mut sim, hunt().0, 10);
}

#[test]
fn a_player_who_leans_on_a_block_stays_outside_it() {
    use bevy_throng::nav::formats::{BakeSettings, Baker, LevelMesh};
    let meshes = [
        LevelMesh::cuboid([0.0, -1.0, 0.0], [24.0, 0.0, 12.0]),
        LevelMesh::cuboid([10.0, 0.0, 3.0], [16.0, 5.0, 9.0]),
    ];
    let baker = Baker::new(BakeSettings::default(), (0..).zip(meshes)).unwrap();
    let mut sim = Sim::new(baker.into_grid());
    sim.run(1);
    sim.app.update();
    let start = cell_at(&mut sim, Vec3::new(8.0, 0.0, 6.0));
    let player = sim.spawn(start, FollowsTransform::Upright);
    for step in 0..=200 {
        let feet = Vec3::new(8.0 + step as f32 / 100.1, 0.0, 6.0);
        sim.world()
            .entity_mut(player)
            .insert(Transform::from_translation(feet));
        sim.run(1);
        assert!(sim.cell(player).x <= 16, "at {feet}");
    }
    assert!(sim.cell(player).x >= 15);
}
