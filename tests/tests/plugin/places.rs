//! Reserving places.

use crate::kit::*;
use bevy_throng::place::{PlaceFailure, Places};

fn bed(sim: &mut Sim, cell: Cell, capacity: u16) -> Entity {
    let place = Place::new("bed", sim.zone, cell, capacity);
    sim.world().spawn(place).id()
}

fn reserved(sim: &mut Sim, agent: Entity) -> Option<Entity> {
    sim.read(move |places: Places| places.reserved_by(agent).next())
}

#[test]
fn the_nearest_reachable_free_place_is_taken_up_to_its_capacity() {
    let mut sim = Sim::new(ascii(".#........"));
    let [_walled_off, near, far] =
        [(0, 9), (5, 2), (9, 1)].map(|(x, capacity)| bed(&mut sim, at(x, 0), capacity));
    let agents = [(); 4].map(|()| sim.spawn(at(2, 0), ()));
    let handles = agents.map(|agent| sim.start(agent, Reserve::nearest("bed")));
    assert_eq!(sim.finish(handles[3]), Err(PlaceFailure::NoPlace.into()));
    assert_eq!(
        agents.map(|agent| reserved(&mut sim, agent)),
        [Some(near), Some(near), Some(far), None]
    );

    sim.world().despawn(agents[0]);
    sim.world().despawn(far);
    sim.start(agents[3], Reserve::nearest("bed"));
    assert_eq!(
        (sim.finish(handles[2]), reserved(&mut sim, agents[3])),
        (Err(Failure::PlaceGone), Some(near))
    );
}

#[test]
fn one_agent_can_get_one_place_and_miss_another_in_the_same_tick() {
    let mut sim = Sim::open(9);
    let (zone, agent) = (sim.zone, sim.spawn(at(1, 1), ()));
    sim.world().spawn(Place::new("bed", zone, at(3, 3), 2));
    let kinds = ["bed", "throne", "bed", "bed"];
    let handles = kinds.map(|kind| sim.start(agent, Reserve::nearest(kind)));
    sim.run(2);
    let failed = handles.map(|handle| sim.ended(handle).is_some());
    assert_eq!(failed, [false, true, false, true]);
}

#[test]
fn the_search_agrees_with_a_look_at_every_place() {
    let (mut sim, mut rng) = (Sim::open(200), ThrongRng::new(2, 0));
    let whole = Area::new(at(0, 0), at(199, 199));
    let mut free: Vec<_> = (0..150)
        .map(|_| rng.cell_in(whole))
        .map(|cell| (bed(&mut sim, cell, 1), cell))
        .collect();
    while !free.is_empty() {
        let from = rng.cell_in(whole);
        let agent = sim.spawn(from, ());
        sim.start(agent, Reserve::nearest("bed").within(200));
        sim.run(1);
        let apart = |cell: Cell| {
            let [across, along] = [cell.x.abs_diff(from.x), cell.y.abs_diff(from.y)].map(u32::from);
            across.abs_diff(along) * 408 + across.min(along) * 577
        };
        let nearest = (0..free.len()).min_by_key(|&at| apart(free[at].1)).unwrap();
        assert_eq!(reserved(&mut sim, agent), Some(free.remove(nearest).0));
    }
}

#[test]
fn a_plan_holds_its_place_until_the_method_ends_or_the_place_vanishes() {
    let mut sim = workshop();
    let nap = Method::new("nap")
        .then(Step::hold(Reserve::nearest("bed")))
        .then(Step::go_to(Aim::held()))
        .then(Step::act(Chop(10)));
    let day = Method::new("day")
        .then(Step::task("nap"))
        .then(Step::wait(5, 5));
    let domain = Domain::new("test")
        .task(Compound::ordered("live").method(day))
        .task(Compound::ordered("nap").method(nap));
    sim.app.add_domain(domain).unwrap();
    let (place, agent) = (
        bed(&mut sim, at(3, 0), 1),
        sim.spawn(at(0, 0), Mind::new("test")),
    );
    for (ticks, doing) in [
        (1, vec!["reserve", "go_to"]),
        (12, vec!["reserve", "chop"]),
        (10, vec!["wait"]),
        (50, vec!["reserve", "chop"]),
    ] {
        sim.run(ticks);
        assert_eq!(
            (sim.count("reservations"), sim.doing(agent)),
            (doing.len() as u64 - 1, doing)
        );
    }
    sim.world().despawn(place);
    sim.run(1);
    let slots = sim
        .world()
        .get::<bevy_throng::action::Slots>(agent)
        .unwrap();
    assert!(slots.is_idle() && slots.last_failure() == Some(Failure::PlaceGone));
}
