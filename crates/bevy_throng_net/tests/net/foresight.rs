//! The player's own moves, under 160 ms of delay each way.

use crate::lab::*;
use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use bevy_throng::{pose::cell_center, prelude::*};
use bevy_throng_net::*;
use std::time::Duration;

/// How far a walker gets in a frame.
const STEP: f32 = 3.0 * FRAME.as_secs_f32();

/// A field with a wall across most of it.
fn field() -> (Lab, Entity) {
    let (mut lab, mut grid) = (Lab::new(Admission::Anyone), Grid::open(60, 60).unwrap());
    let wall = Area::new(Cell::new(20, 0), Cell::new(20, 20));
    grid.fill(wall, Terrain::WALL).unwrap();
    lab.world().spawn(Zone::new(grid));
    (lab.delay, lab.delay_up) = (8, 8);
    let avatar = lab.world().spawn(Agent::at(Cell::new(10, 10))).id();
    lab.seat("ada", avatar, 20);
    lab.ticks(10);
    (lab, avatar)
}

fn shown(lab: &Lab) -> Vec3 {
    let client = &lab.clients[0];
    let pose = client
        .app
        .world()
        .get::<Pose>(client.stage().avatar().unwrap());
    pose.unwrap().translation()
}

/// The server is sent one goal, and the client expects another.
fn click(lab: &mut Lab, sent: Cell, expected: Cell) {
    let avatar = lab.clients[0].replica().avatar().unwrap();
    let mut connection = lab.clients[0].app.world_mut().resource_mut::<Connection>();
    assert!(connection.order_move(avatar, &sent, Course::to(expected)));
}

/// The picture's move in each frame.
fn watch(lab: &mut Lab, frames: u32) -> Vec<Vec3> {
    let step = |_| {
        let before = shown(lab);
        lab.step();
        shown(lab) - before
    };
    (0..frames).map(step).collect()
}

#[track_caller]
fn assert_rests_where_the_server_has_it(lab: &mut Lab, avatar: Entity) -> Cell {
    let cell = lab.world().get::<Position>(avatar).unwrap().cell();
    assert_eq!(shown(lab), cell_center(cell, 2.0));
    cell
}

#[test]
fn a_click_shows_in_the_next_frame_and_the_walk_keeps_its_pace_round_a_wall() {
    let ((mut lab, avatar), goal) = (field(), Cell::new(30, 10));
    click(&mut lab, goal, goal);
    let moves = watch(&mut lab, 700);
    let walking = moves.iter().take_while(|way| way.length() > 0.0).count();
    assert!(walking > 400, "{walking}");
    for way in &moves[..walking - 1] {
        // A frame that holds a turn cuts its corner.
        assert!((0.7..1.01).contains(&(way.length() / STEP)), "{way}");
    }
    assert!(moves[walking..].iter().all(|way| *way == Vec3::ZERO));
    assert_eq!(assert_rests_where_the_server_has_it(&mut lab, avatar), goal);
}

#[test]
fn a_player_who_keeps_changing_its_mind_is_never_jerked_about() {
    let (mut lab, avatar) = field();
    let (mut moves, mut goal) = (Vec::new(), Cell::default());
    for _ in 0..40 {
        goal = lab
            .rng
            .cell_in(Area::new(Cell::new(0, 25), Cell::new(59, 59)));
        click(&mut lab, goal, goal);
        let frames = lab.rng.between(3, 40);
        moves.extend(watch(&mut lab, frames));
    }
    let stalls = moves.iter().filter(|way| way.length() < 0.3 * STEP).count();
    assert!(stalls * 20 < moves.len(), "{stalls} of {}", moves.len());
    moves.extend(watch(&mut lab, 1_000));
    let longest = moves.iter().map(|way| way.length()).fold(0.0, f32::max);
    assert!(longest < 0.5, "{longest}");
    assert_eq!(assert_rests_where_the_server_has_it(&mut lab, avatar), goal);
}

#[test]
fn a_guess_that_the_server_does_not_follow_is_taken_back_without_a_jump() {
    let (start, goal) = (Cell::new(10, 10), Cell::new(10, 50));
    let faults: [fn(&mut Lab, Entity); 4] = [
        |lab, _| click(lab, Cell::new(10, 10), Cell::new(10, 50)),
        |lab, _| click(lab, Cell::new(0, 0), Cell::new(10, 50)),
        |lab, avatar| {
            click(lab, Cell::new(10, 50), Cell::new(10, 50));
            lab.ticks(10);
            lab.order(|orders| orders.stun(avatar, Duration::from_secs(60)));
        },
        |lab, _| {
            let link = lab.clients[0].link;
            lab.world().resource_mut::<Audience>().unseat(link);
            click(lab, Cell::new(10, 50), Cell::new(10, 50));
        },
    ];
    for fault in faults {
        let (mut lab, avatar) = field();
        fault(&mut lab, avatar);
        let mut furthest = 0.0_f32;
        for _ in 0..400 {
            assert!(watch(&mut lab, 1)[0].length() < 1.0);
            furthest = furthest.max(shown(&lab).z - f32::from(start.y));
        }
        assert!((1.0..8.0).contains(&furthest), "{furthest}");
        assert_ne!(assert_rests_where_the_server_has_it(&mut lab, avatar), goal);
    }
}
