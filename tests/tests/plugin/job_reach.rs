//! Whose items and storage a worker uses, and where: in its area, and through portals.

use crate::kit::*;
use bevy_throng::{job::*, spatial::Faction};

const RED: Faction = Faction(5);
const BLUE: Faction = Faction(6);

fn stacks(sim: &Sim, stow: Stow) -> Vec<(Option<Faction>, u32)> {
    let stacks = sim.app.world().resource::<Items>().at(stow).iter();
    stacks.map(|stack| (stack.owner, stack.amount)).collect()
}

fn open_portal(sim: &mut Sim, (from, entrance): (Entity, Cell), (zone, exit): (Entity, Cell)) {
    sim.order(|orders| {
        orders.edit(
            from,
            MapEdit::OpenPortal {
                entrance,
                zone,
                exit,
            },
        )
    });
}

/// So many zones, each joined to the next both ways.
fn chain(sim: &mut Sim, count: usize) -> Vec<Entity> {
    let mut zones = vec![sim.zone];
    zones.extend((1..count).map(|_| {
        sim.world()
            .spawn(Zone::new(Grid::open(20, 20).unwrap()))
            .id()
    }));
    for pair in zones.windows(2) {
        open_portal(sim, (pair[0], at(19, 0)), (pair[1], at(1, 0)));
        open_portal(sim, (pair[1], at(0, 0)), (pair[0], at(18, 0)));
    }
    zones
}

#[test]
fn a_faction_stores_its_gold_in_its_own_depot_and_only_its_builders_take_it() {
    for crew in [1, 70] {
        let mut sim = yard(Grid::open(30, 20).unwrap());
        let zone = sim.zone;
        let [red_depot, blue_depot] = [(RED, 25), (BLUE, 3)].map(|(faction, x)| {
            let depot = Storage::container(zone, at(x, 0), 99).for_faction(faction);
            Stow::In(sim.world().spawn(depot).id())
        });
        let [_, blue] = [(RED, 1), (BLUE, 9)].map(|(faction, y)| {
            let hired = (0..crew).map(|n| {
                sim.spawn(
                    at(n % 20, y + n / 20),
                    (Mind::new("worker"), Worker::default(), faction),
                )
            });
            hired.last().unwrap()
        });
        post(
            &mut sim,
            Job::new("mine", zone, at(0, 0))
                .yielding("gold", 8)
                .for_faction(RED),
        );
        let [theirs, ours] = [BLUE, RED].map(|faction| {
            Job::new("build", zone, at(5, 5))
                .needing("gold", 3)
                .for_faction(faction)
        });
        let theirs = post(&mut sim, theirs);
        sim.hurry(200);
        assert_eq!(
            [red_depot, blue_depot].map(|own| stacks(&sim, own)),
            [vec![(Some(RED), 8)], vec![]]
        );
        assert_eq!(
            why(&mut sim, blue, theirs),
            Some(Hindrance::Items("gold".into(), 3))
        );
        let ours = post(&mut sim, ours);
        assert!(is_done_within(&mut sim, ours, 20));
        let captured = Storage::container(zone, at(25, 0), 99).for_faction(BLUE);
        let Stow::In(depot) = red_depot else {
            unreachable!()
        };
        sim.world().entity_mut(depot).insert(captured);
        assert!(is_done_within(&mut sim, theirs, 20));
        assert_eq!(stacks(&sim, red_depot), [(Some(BLUE), 2)]);
    }
}

#[test]
fn items_keep_their_owner_in_common_storage_and_across_a_save_until_they_are_given_away() {
    let mut sim = yard(Grid::open(9, 3).unwrap());
    let (zone, pile) = (sim.zone, Stow::Cell(sim.zone, at(4, 1)));
    sim.world()
        .spawn(Storage::stockpile(zone, Area::around(at(4, 1), 0)));
    for (faction, x) in [(RED, 0), (BLUE, 8)] {
        hire(&mut sim, at(x, 0), Worker::default().working_for(faction));
        post(
            &mut sim,
            Job::new("mine", zone, at(x, 2))
                .yielding("gold", faction.0.into())
                .for_faction(faction),
        );
    }
    let job = post(
        &mut sim,
        Job::new("build", zone, at(0, 0)).needing("gold", 11),
    );
    sim.run(8);
    let mut copy = yard(Grid::open(2, 2).unwrap());
    copy.load(&sim.save());
    [&mut sim, &mut copy]
        .into_iter()
        .for_each(|sim| sim.hurry(60));
    sim.assert_same(&mut copy);
    assert_eq!(stacks(&sim, pile), [(Some(RED), 5), (Some(BLUE), 6)]);
    sim.order(|orders| orders.set_owner(pile, "gold", None));
    assert!(is_done_within(&mut sim, job, 10));
}

#[test]
fn an_area_can_be_any_set_of_cells() {
    for crew in [1, 70] {
        let mut sim = yard(Grid::open(20, 20).unwrap());
        let (zone, centre) = (sim.zone, at(9, 9));
        let own = Worker::default().within_cells(Area::around(centre, 9).ring(centre, 6));
        let worker = (0..crew)
            .map(|n| hire(&mut sim, at(n % 20, n / 20), own.clone()))
            .last()
            .unwrap();
        // More than are tried at once when a log comes free.
        let inside = Area::around(centre, 3)
            .cells()
            .map(|cell| Job::new("build", zone, at(cell.x - 2, cell.y)).needing("log", 1));
        let inside = Vec::from_iter(sim.world().spawn_batch(inside));
        let on_ring = post(
            &mut sim,
            Job::new("build", zone, at(15, 15)).needing("log", 1),
        );
        sim.order(|orders| orders.add_items(Stow::Cell(zone, centre), "log", 9));
        assert!(!is_done_within(&mut sim, on_ring, 5));
        assert_eq!(why(&mut sim, worker, inside[0]), Some(Hindrance::Area));
        sim.order(|orders| orders.add_items(Stow::Cell(zone, at(3, 9)), "log", 1));
        assert!(is_done_within(&mut sim, on_ring, 15) && sim.count("jobs_done") == 1);
        let mut copy = yard(Grid::open(2, 2).unwrap());
        let loaded = copy.load(&sim.save())[0];
        assert_eq!(copy.world().get::<Worker>(loaded), Some(&own));
    }
}

#[test]
fn jobs_items_and_storage_are_found_through_portals_whichever_comes_last() {
    for (crew, last) in [1, 70]
        .into_iter()
        .flat_map(|crew| (0..4).map(move |last| (crew, last)))
    {
        let mut sim = yard(Grid::open(20, 20).unwrap());
        let zones = chain(&mut sim, 3);
        let (store, logs) = (
            Stow::Cell(zones[0], at(15, 5)),
            Stow::Cell(zones[2], at(3, 3)),
        );
        for part in (1..=4).map(|turn| (last + turn) % 4) {
            sim.run(3);
            match part {
                0 => (0..crew).for_each(|n| _ = hire_solid(&mut sim, at(10 + n % 10, 9 + n / 10))),
                1 => {
                    _ = post(
                        &mut sim,
                        Job::new("build", zones[1], at(9, 4))
                            .needing("log", 12)
                            .yielding("chair", 1),
                    )
                }
                2 => sim.order(|orders| orders.add_items(logs, "log", 12)),
                _ => {
                    _ = sim.world().spawn(
                        Storage::stockpile(zones[0], Area::around(at(15, 5), 0))
                            .accepting(["chair"]),
                    )
                }
            }
        }
        sim.hurry(100);
        let mut copy = yard(Grid::open(2, 2).unwrap());
        copy.load(&sim.save());
        [&mut sim, &mut copy]
            .into_iter()
            .for_each(|sim| sim.hurry(450));
        sim.assert_same(&mut copy);
        assert_eq!(
            (stacks(&sim, store), sim.count("jobs_failed")),
            (vec![(None, 1)], 0),
            "{crew} {last}"
        );
    }
}

#[test]
fn a_portal_counts_once_there_is_a_way_back_and_not_for_one_who_has_an_area() {
    let mut sim = yard(Grid::open(20, 20).unwrap());
    let (home, far) = (
        sim.zone,
        sim.world().spawn(Zone::new(Grid::open(9, 9).unwrap())).id(),
    );
    open_portal(&mut sim, (home, at(19, 0)), (far, at(1, 0)));
    let local = hire(
        &mut sim,
        at(18, 0),
        Worker::default().within(Area::around(at(9, 9), 30)),
    );
    let worker = hire(&mut sim, at(9, 0), Worker::default());
    let job = post(&mut sim, Job::new("dig", far, at(5, 5)));
    assert!(!is_done_within(&mut sim, job, 3));
    assert_eq!(
        sim.read(move |jobs: Jobs| jobs.why_nobody(job)),
        [(Hindrance::Unreachable, 2)]
    );
    open_portal(&mut sim, (far, at(0, 0)), (home, at(9, 9)));
    assert!(is_done_within(&mut sim, job, 9));
    assert_eq!(
        [local, worker].map(|own| sim.position(own).zone()),
        [home, far]
    );
}
