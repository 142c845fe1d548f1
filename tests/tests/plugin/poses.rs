//! The visual, frame by frame, under Bevy's own 64 Hz `FixedUpdate` and under a 10 Hz one.

use crate::kit::*;
use bevy_math::{Quat, Vec2, Vec3};
use bevy_throng::pose::{PoseChanges, PoseFocus, PosedInFocus, flat_cell_at, flat_cell_center};
use bevy_time::{Fixed, Time, TimePlugin, TimeUpdateStrategy};
use bevy_transform::prelude::*;
use std::time::Duration;

pub fn framed(frames_per_second: u32, fixed_hz: f64) -> Sim {
    in_frames(workshop(), frames_per_second, fixed_hz)
}

pub fn in_frames(mut sim: Sim, frames_per_second: u32, fixed_hz: f64) -> Sim {
    sim.app
        .add_plugins(TimePlugin)
        .insert_resource(Time::<Fixed>::from_hz(fixed_hz));
    sim.app.insert_resource(TimeUpdateStrategy::ManualDuration(
        Duration::from_secs(1) / frames_per_second,
    ));
    sim
}

pub fn frame(sim: &mut Sim, agent: Entity) -> Pose {
    sim.app.update();
    *sim.world().get::<Pose>(agent).unwrap()
}

#[test]
fn a_walker_never_stalls_jumps_or_overshoots() {
    for (rate, fixed_hz, speed) in [30, 60, 144].into_iter().flat_map(|rate| {
        [
            (rate, 10.0, 3.0),
            (rate, 64.0, 3.0),
            (rate, 64.0, 7.0),
            (rate, 10.0, 25.0),
        ]
    }) {
        let mut sim = framed(rate, fixed_hz);
        let agent = sim.spawn(at(0, 0), Pose::default());
        sim.order(|orders| orders.set_speed(agent, Speed::new(speed).unwrap()));
        // Straight on through several routes, so that every frame must cover the same distance.
        sim.start(
            agent,
            Task::sequence([3, 4, 11, 20].map(|far| GoTo::new(at(far, far)).into())),
        );
        let poses: Vec<_> = (0..rate * 11).map(|_| frame(&mut sim, agent)).collect();
        let moved = poses
            .windows(2)
            .map(|pair| (pair[1].translation().x - pair[0].translation().x) * 2_f32.sqrt());
        let moved: Vec<_> = moved.skip_while(|&moved| moved == 0.0).collect();
        let (walking, full) = (
            moved.iter().take_while(|&&moved| moved != 0.0).count(),
            speed / rate as f32,
        );
        let case = format!("{rate} frames a second, {fixed_hz} Hz, speed {speed}");
        assert!(
            moved[1..walking - 1]
                .iter()
                .all(|moved| (moved / full - 1.0).abs() < 0.01),
            "{case}: {moved:?}"
        );
        assert!(
            [moved[0], moved[walking - 1]]
                .iter()
                .all(|&moved| moved > 0.0 && moved < full * 1.01),
            "{case}"
        );
        assert!(moved[walking..].iter().all(|&moved| moved == 0.0), "{case}");
        let end = Vec3::new(20.5, 0.0, 20.5);
        let mut under_way = poses.iter().filter(|pose| pose.translation().x > 0.5);
        assert!(
            under_way.all(|pose| pose.clip() == Clip::WALK || pose.translation() == end),
            "{case}"
        );
        assert_eq!(
            poses.last().map(|pose| (pose.translation(), pose.clip())),
            Some((end, Clip::IDLE))
        );
    }
}

#[test]
fn a_wanderer_moves_in_every_frame_and_turns_at_a_limited_rate() {
    for rate in [30, 60, 144] {
        let mut sim = framed(rate, 64.0);
        let agent = sim.spawn(at(20, 20), (Pose::default(), Mind::wander()));
        let poses: Vec<_> = (0..rate * 30)
            .map(|_| frame(&mut sim, agent))
            .skip(rate as usize)
            .collect();
        let (full, mut path) = (3.0 / rate as f32, 0.0);
        for pair in poses.windows(2) {
            let moved = pair[0].translation().distance(pair[1].translation());
            let turned = Quat::from_rotation_y(pair[0].yaw())
                .angle_between(Quat::from_rotation_y(pair[1].yaw()));
            assert!(
                moved < full * 1.01
                    && (2.7..3.01).contains(&pair[1].speed())
                    && pair[1].clip() == Clip::WALK
            );
            assert!(turned < 4.0 * std::f32::consts::PI / rate as f32 + 0.01);
            path += moved;
        }
        // A straight line is up to a twelfth shorter than its steps, and takes their time.
        assert!(path > 0.92 * 3.0 * 29.0, "{path}");
    }
}

#[test]
fn a_standing_agent_is_skipped_plays_its_action_and_faces_the_target() {
    let mut sim = framed(60, 64.0);
    let agent = sim.spawn(at(5, 5), Pose::default());
    sim.start(agent, Task::new(Chop(100)).target(at(9, 5)));
    let pose = (0..60).map(|_| frame(&mut sim, agent)).last().unwrap();
    assert_eq!(
        (pose.clip(), pose.yaw()),
        (Clip::WORK, std::f32::consts::FRAC_PI_2)
    );
    assert!(sim.world().resource::<PoseChanges>().is_empty());
}

#[test]
fn a_driven_transform_follows_a_moved_turned_and_scaled_zone() {
    let mut sim = framed(60, 64.0);
    let (zone, agent) = (sim.zone, sim.spawn(at(3, 1), PoseTransform::Upright));
    let sprite = sim.spawn(
        at(3, 1),
        (PoseTransform::Flat, Transform::from_xyz(0.0, 0.0, 7.0)),
    );
    (0..30).for_each(|_| sim.app.update());
    assert_eq!(
        sim.world().get::<Transform>(sprite).unwrap().translation,
        Vec3::new(3.5, -1.5, 7.0)
    );
    let turn = Quat::from_rotation_y(std::f32::consts::FRAC_PI_2);
    let placement = Transform::from_xyz(10.0, 1.0, 0.0)
        .with_rotation(turn)
        .with_scale(Vec3::splat(2.0));
    sim.world().entity_mut(zone).insert(placement);
    sim.app.update();
    let seen = *sim.world().get::<Transform>(agent).unwrap();
    assert!(
        seen.translation
            .abs_diff_eq(Vec3::new(13.0, 1.0, -7.0), 1e-4)
            && seen.rotation.abs_diff_eq(turn, 1e-4)
    );
    assert_eq!(sim.cell(agent), at(3, 1));
}

#[test]
fn a_walker_out_of_focus_keeps_its_pose_until_it_stops_or_either_comes_near() {
    let [mut focused, mut plain] = [(); 2].map(|()| {
        let mut sim = framed(30, 10.0);
        let (zone, road) = (sim.zone, Grid::open(200, 3).unwrap());
        sim.order(|orders| orders.edit(zone, MapEdit::Replace(road.into())));
        let agent = sim.spawn(at(1, 1), (Pose::default(), PosedInFocus));
        sim.start(agent, GoTo::new(at(190, 1)).running());
        (sim, agent)
    });
    let mut unchanged = 0;
    for number in 0..1_000 {
        // The view pans towards the walker, passes it, and later jumps back onto it.
        let left = if (600..650).contains(&number) {
            115.0
        } else {
            110.0 - number as f32 / 9.0
        };
        let focus = PoseFocus {
            min: Vec2::new(left, 0.0),
            max: Vec2::new(left + 20.0, 3.0),
        };
        let zone = focused.0.zone;
        focused.0.world().entity_mut(zone).insert(focus);
        let [shown, exact] =
            [&mut focused, &mut plain].map(|(sim, agent)| frame(sim, *agent).translation());
        let is_seen = |at: Vec3| (focus.min.x..focus.max.x).contains(&at.x);
        assert!(
            shown.abs_diff_eq(exact, 1e-3) || !is_seen(shown) && !is_seen(exact),
            "frame {number}"
        );
        unchanged +=
            u32::from(focused.0.world().resource::<PoseChanges>().is_empty() && exact.x < 60.0);
    }
    assert!(unchanged > 280, "{unchanged}");
    assert_eq!(frame(&mut focused.0, focused.1).translation().x, 190.5);
}

#[test]
fn a_flat_agent_stands_where_the_cursor_finds_its_cell() {
    let mut sim = framed(10, 10.0);
    let agent = sim.spawn(at(3, 5), PoseTransform::Flat);
    (0..4).for_each(|_| sim.app.update());
    let point = sim
        .world()
        .get::<Transform>(agent)
        .unwrap()
        .translation
        .truncate();
    assert_eq!(point, flat_cell_center(at(3, 5)));
    for corner in [Vec2::splat(0.49), Vec2::splat(-0.49)] {
        assert_eq!(flat_cell_at(point + corner), Some(at(3, 5)));
    }
    for outside in [
        Vec2::new(-0.1, -1.0),
        Vec2::ONE,
        Vec2::NAN,
        Vec2::new(1e9, -1.0),
    ] {
        assert_eq!(flat_cell_at(outside), None);
    }
}

#[test]
fn solid_poses_round_corners_and_pass_through_no_body_and_no_wall() {
    let mut sim = framed(60, 64.0);
    let (zone, walls) = (
        sim.zone,
        [(at(8, 0), at(10, 3)), (at(8, 5), at(10, 39))].map(|(a, b)| Area::new(a, b)),
    );
    sim.order(|orders| {
        walls
            .iter()
            .for_each(|&wall| orders.edit(zone, MapEdit::Fill(wall, Terrain::WALL)))
    });
    let crowd = (0..6).flat_map(|y| [(at(3, 2 * y), at(16, y)), (at(15, 2 * y), at(2, y))]);
    let crowd = Vec::from_iter(crowd.map(|(from, to)| {
        let agent = sim.spawn(from, (Solid::default(), Pose::default()));
        sim.start(agent, GoTo::new(to));
        agent
    }));
    (0..10).for_each(|_| sim.app.update());
    let (mut last, mut nearest, mut oblique) = (Vec::<Vec3>::new(), f32::MAX, 0);
    for _ in 0..60 * 16 {
        sim.app.update();
        let feet = Vec::from_iter(
            crowd
                .iter()
                .map(|&agent| sim.world().get::<Pose>(agent).unwrap().translation()),
        );
        for (index, own) in feet.iter().enumerate() {
            nearest = feet[..index]
                .iter()
                .fold(nearest, |least, other| least.min(own.distance(*other)));
            assert!(
                walls
                    .iter()
                    .all(|wall| !wall.contains(at(own.x as u16, own.z as u16)))
            );
            let moved = (*own - *last.get(index).unwrap_or(own)).abs();
            assert!(moved.length() < 0.1, "a jump of {moved}");
            oblique +=
                usize::from(moved.x.min(moved.z) > 0.005 && (moved.x - moved.z).abs() > 0.005);
        }
        last = feet;
    }
    assert!(sim.count("trades") > 0 && oblique > 500);
    assert!(nearest > 0.4, "{nearest}");
    for (agent, feet) in crowd.into_iter().zip(last) {
        assert_eq!(feet, bevy_throng::pose::cell_center(sim.cell(agent), 0.0));
    }
}

#[test]
fn a_transform_or_a_pose_that_the_game_reads_goes_on_out_of_focus() {
    let mut sim = framed(10, 10.0);
    sim.edit(MapEdit::Replace(Grid::open(250, 3).unwrap().into()));
    let (zone, min, max) = (sim.zone, Vec2::ZERO, Vec2::splat(20.0));
    sim.world().entity_mut(zone).insert(PoseFocus { min, max });
    let driven = sim.spawn(at(1, 1), (PoseTransform::Upright, PosedInFocus));
    let posed = sim.spawn(at(1, 1), Pose::default());
    let late = sim.spawn(at(1, 1), (Pose::default(), PosedInFocus));
    for agent in [driven, posed, late] {
        sim.start(agent, GoTo::new(at(249, 1)).running());
    }
    while sim.cell(driven).x < 221 {
        sim.app.update();
    }
    assert!(frame(&mut sim, late).translation().x < 50.0);
    sim.world().entity_mut(late).insert(PoseTransform::Upright);
    let pose = frame(&mut sim, posed).translation();
    assert!(pose.x > 219.0);
    for agent in [driven, late] {
        assert_eq!(
            sim.world().get::<Transform>(agent).unwrap().translation,
            pose
        );
    }
}

#[test]
fn an_agent_that_is_spawned_late_in_a_frame_is_drawn_in_its_place_at_once() {
    let mut sim = framed(60, 64.0);
    let zone = sim.zone;
    sim.world()
        .entity_mut(zone)
        .insert(Transform::from_scale(Vec3::splat(10.0)));
    let spawn =
        |mut commands: Commands| _ = commands.spawn((Agent::at(at(3, 5)), PoseTransform::Flat));
    sim.app
        .add_systems(Update, spawn.after(PoseSystems).run_if(run_once));
    for _ in 0..12 {
        sim.app.update();
        let at = sim.read(|agent: Single<&Transform, With<Agent>>| agent.translation);
        assert_eq!(at, Vec3::new(35.0, -55.0, 0.0));
    }
}
