//! What a client draws.

use crate::lab::*;
use bevy_throng::prelude::*;
use bevy_throng_net::*;
use throng_scenes::Health;

#[test]
fn a_walker_keeps_its_pace_under_150_ms_of_delay_and_5_percent_loss() {
    let mut lab = Lab::field(Admission::Anyone, 400);
    (lab.delay, lab.loss_percent) = (8, 5);
    let avatar = lab.world().spawn(Agent::at(Cell::new(0, 0))).id();
    lab.seat("ada", avatar, 20);
    lab.order(|orders| _ = orders.go_to(avatar, Cell::new(399, 0)));
    // The first losses teach it how far to trail.
    lab.ticks(150);
    let mut places = Vec::new();
    for _ in 0..1_000 * FRAMES_PER_TICK {
        lab.step();
        let world = lab.clients[0].app.world();
        let pose = world
            .get::<Pose>(world.resource::<Puppeteer>().avatar().unwrap())
            .unwrap();
        assert_eq!(pose.clip(), Clip::WALK);
        places.push(pose.translation().x);
    }
    let usual = 3.0 * FRAME.as_secs_f32();
    let paces = Vec::from_iter(places.windows(2).map(|pair| (pair[1] - pair[0]) / usual));
    assert!(
        paces.iter().all(|pace| (0.0..1.25).contains(pace)),
        "it jumps"
    );
    // Only a frame that is lost twice comes too late.
    let stalls = paces.iter().filter(|&&pace| pace < 0.75).count();
    assert!(
        stalls * 100 < paces.len(),
        "{stalls} of {} frames stall",
        paces.len()
    );
}

#[test]
fn puppets_come_die_and_go_and_the_map_follows_its_edits() {
    let mut lab = Lab::field(Admission::Anyone, 60);
    let avatar = lab.world().spawn(Agent::at(Cell::new(5, 5))).id();
    let other = lab
        .world()
        .spawn((Agent::at(Cell::new(7, 5)), Health { now: 3, max: 9 }))
        .id();
    lab.seat("ada", avatar, 10);
    let others = |lab: &mut Lab| {
        lab.ticks(5);
        let world = lab.clients[0].app.world_mut();
        let mut puppets = world.query::<(&RemoteAgent, &Pose, &Health)>();
        Vec::from_iter(puppets.iter(world).map(|(agent, pose, health)| {
            (agent.is_dead, pose.clip(), pose.translation().x, health.now)
        }))
    };
    assert_eq!(others(&mut lab), [(false, Clip::IDLE, 7.5, 3)]);
    lab.order(|orders| orders.teleport(other, Cell::new(50, 50)));
    assert_eq!(others(&mut lab), []);

    let zone = lab.world().get::<Position>(avatar).unwrap().zone();
    lab.world().get_mut::<Health>(other).unwrap().now = 0;
    lab.order(|orders| {
        orders.teleport(other, Cell::new(9, 5));
        orders.kill(other);
        orders.edit(
            zone,
            MapEdit::Fill(Area::around(Cell::new(40, 40), 1), Terrain::WATER),
        );
    });
    assert_eq!(others(&mut lab), [(true, Clip::DIE, 9.5, 0)]);
    let world = lab.clients[0].app.world();
    let grid = world
        .resource::<Zones>()
        .grid(world.resource::<Puppeteer>().zone().unwrap())
        .unwrap();
    assert_eq!(
        [41, 42].map(|x| grid.terrain(Cell::new(x, 41))),
        [Some(Terrain::WATER), Some(Terrain::GROUND)]
    );
}
