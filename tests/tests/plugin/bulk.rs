//! Work on whole crowds, against the same work done one at a time.

use crate::kit::*;
use bevy_throng::{
    brain::{ByKey, Refusals},
    place::Places,
    social::{Social, TalkFailure},
    state::memory,
};
use std::collections::{BTreeMap, BTreeSet};

#[test]
fn settling_by_key_gives_what_a_loop_does() {
    let mut rng = ThrongRng::new(1, 2);
    let (mut stock, mut plain) = (ByKey::default(), BTreeMap::new());
    for count in [0, 5, 100, 20_000] {
        let key = |rng: &mut ThrongRng| Some(rng.below(300)).filter(|&key| key > 9);
        let mut requests =
            Vec::from_iter((0..count).map(|_| (key(&mut rng), u64::from(rng.below(99)))));
        let serve = |total: &mut u64, amount: &mut u64| {
            *amount = std::mem::replace(total, *total / 2 + *amount)
        };
        let mut expected = requests.clone();
        for (key, amount) in &mut expected {
            key.inspect(|&key| serve(plain.entry(key).or_default(), amount));
        }
        stock.settle(
            &mut requests,
            |own| own.0,
            |entry, own| serve(entry.or_default(), &mut own.1),
        );
        assert_eq!(requests, expected);
        assert_eq!(
            BTreeMap::from_iter(stock.iter().map(|(key, &total)| (key, total))),
            plain
        );
    }
}

#[test]
fn orders_in_bulk_do_what_they_do_one_at_a_time() {
    let run = |is_in_bulk: bool| {
        let (mut sim, mut rng) = (workshop(), ThrongRng::new(3, 4));
        sim.listen::<ActionEnded>();
        let area = Area::new(at(0, 0), at(39, 39));
        // In two tables, and some solid.
        let agents = Vec::from_iter((0..700).map(|number| match number % 3 {
            0 => solid(&mut sim, rng.cell_in(area)),
            _ => sim.spawn(rng.cell_in(area), Ties::default()),
        }));
        for round in 0..14 {
            sim.order(|orders| {
                for _ in 0..500 {
                    let (agent, cell) = (agents[rng.below(700) as usize], rng.cell_in(area));
                    match round % 7 {
                        0 | 3 => _ = orders.go_to(agent, cell),
                        1 => _ = orders.start(agent, Chop(9)),
                        2 => orders.teleport(agent, cell),
                        4 => orders.stun(agent, secs(0.3)),
                        5 => orders.stop(agent),
                        _ => orders.kill(agent),
                    }
                    if !is_in_bulk {
                        orders.push(|In(())| {}, ());
                    }
                }
            });
            sim.run(2);
        }
        let place = |agent| agents.iter().position(|&known| known == agent);
        let ends = sim.heard::<ActionEnded>().into_iter();
        let ends = Vec::from_iter(
            ends.map(|(tick, end)| (tick, place(end.agent), end.action, end.outcome)),
        );
        assert!(ends.len() > 1_500 && sim.count("deaths") > 400);
        (sim.hash(), ends)
    };
    assert!(run(true) == run(false));
}

#[test]
fn a_games_bulk_order_keeps_its_place_among_the_others_and_reports_refusals() {
    #[derive(Resource, Default)]
    struct Log(Vec<Vec<u32>>);
    fn note(
        InMut(numbers): InMut<Vec<(Entity, u32)>>,
        mut log: ResMut<Log>,
        mut refusals: Refusals,
    ) {
        log.0.push(numbers.iter().map(|own| own.1).collect());
        refusals.report(numbers[0].0, Err(OrderError::Game("no".into())));
    }
    let mut sim = Sim::open(4);
    sim.app.init_resource::<Log>();
    sim.listen::<OrderRefused>();
    let agent = sim.spawn(at(0, 0), ());
    sim.order(|orders| {
        (1..=2).for_each(|number| orders.push_bulk(note, (agent, number)));
        orders.push(|In(one), mut log: ResMut<Log>| log.0.push(vec![one]), 3);
        orders.push_bulk(note, (agent, 4));
    });
    sim.run(1);
    assert_eq!(
        sim.world().resource::<Log>().0,
        [vec![1, 2], vec![3], vec![4]]
    );
    assert_eq!(sim.heard::<OrderRefused>().len(), 2);
}

#[test]
fn a_whole_crowd_that_seeks_partners_is_paired_in_range_until_no_two_are_left() {
    for (side, range) in [(80, 6), (80, 20), (1, 3)] {
        let (mut sim, mut rng) = (Sim::open(80), ThrongRng::new(5, 6));
        let area = Area::new(at(0, 0), at(side - 1, side - 1));
        let agents =
            Vec::from_iter((0..5_001).map(|_| sim.spawn(rng.cell_in(area), Ties::default())));
        let cells = BTreeMap::from_iter(agents.iter().map(|&agent| (agent, sim.cell(agent))));
        let talks = Vec::from_iter(
            agents
                .iter()
                .map(|&agent| sim.start(agent, Talk::new(range, 2))),
        );
        sim.run(1);
        let pairs = sim.read(|social: Social| Vec::from_iter(social.conversations()));
        let paired = BTreeSet::from_iter(pairs.iter().flat_map(|pair| [pair.host, pair.guest]));
        assert_eq!(paired.len(), 2 * pairs.len());
        assert!(
            pairs
                .iter()
                .all(|pair| cells[&pair.host].distance(cells[&pair.guest]) <= range)
        );
        let left = Vec::from_iter((0..agents.len()).filter(|&at| !paired.contains(&agents[at])));
        for &one in &left {
            let is_near = |&other: &usize| {
                other != one && cells[&agents[one]].distance(cells[&agents[other]]) <= range
            };
            assert!(!left.iter().any(is_near), "{side} {range}");
            assert_eq!(sim.finish(talks[one]), Err(TalkFailure::NoPartner.into()));
        }
        sim.hurry(170);
        sim.check();
        assert_eq!(sim.count("conversations"), pairs.len() as u64);
        assert_eq!(sim.count("conversations_open"), 0);
    }
}

#[test]
fn a_crowd_fills_every_place_before_anyone_is_turned_away() {
    for side in [1, 40] {
        let (mut sim, mut rng) = (Sim::open(40), ThrongRng::new(7, 8));
        let zone = sim.zone;
        let cells = Area::new(at(0, 0), at(39, 9)).cells();
        let beds = Vec::from_iter(
            cells.map(|cell| sim.world().spawn(Place::new("bed", zone, cell, 2)).id()),
        );
        for _ in 0..900 {
            let agent = sim.spawn(rng.cell_in(Area::new(at(0, 0), at(side - 1, side - 1))), ());
            sim.start(agent, Reserve::nearest("bed"));
        }
        sim.run(2);
        assert!(
            sim.read(move |places: Places| beds
                .iter()
                .all(|&bed| places.holders(bed).count() == 2))
        );
        assert_eq!(sim.count("failures"), 100);
    }
}

#[test]
fn the_bytes_of_a_store_follow_what_it_holds() {
    let mut sim = Sim::open(40);
    let mut bytes_with = |count| {
        (0..count).for_each(|_| _ = sim.spawn(at(1, 1), Mind::wander()));
        sim.run(1);
        BTreeMap::from_iter(memory(sim.world()))
    };
    let (few, many) = (bytes_with(100), bytes_with(100));
    assert!(few["minds"] >= 100 * size_of::<Mind>() && few["zones"] >= 40 * 40);
    assert_eq!(
        (many["minds"], many["zones"]),
        (2 * few["minds"], few["zones"])
    );
}

#[test]
fn a_save_carries_the_messages_of_talks_and_reservations_and_serves_none_twice() {
    #[derive(Resource, Clone, Default, Serialize, Deserialize)]
    struct Tally(ByKey<u8, usize>);
    impl Saved for Tally {
        const NAME: &'static str = "tally";
    }
    fn count<M: Message, const KEY: u8>(mut messages: MessageReader<M>, mut tally: ResMut<Tally>) {
        *tally.0.entry(KEY).or_default() += messages.read().count();
    }
    let game = || {
        let mut sim = Sim::open(20);
        let readers = (
            count::<Started<Talk>, 0>,
            count::<Stopped<Talk>, 1>,
            count::<Started<Reserve>, 2>,
            count::<Stopped<Reserve>, 3>,
        );
        sim.app.init_resource::<Tally>().save_resource::<Tally>();
        sim.app
            .add_systems(ThrongTick, readers.chain().in_set(ThrongSystems::Act));
        sim
    };
    let (mut sim, mut loaded) = (game(), game());
    let zone = sim.zone;
    sim.world().spawn(Place::new("bench", zone, at(3, 3), 2));
    for x in [0, 1, 15] {
        let agent = sim.spawn(at(x, 0), Ties::default());
        sim.start(agent, Talk::default());
        sim.start(agent, Reserve::nearest("bench"));
    }
    sim.run(1);
    loaded.load(&sim.save());
    for _ in 0..3 {
        sim.run(1);
        loaded.run(1);
        sim.assert_same(&mut loaded);
    }
    let tally = &loaded.world().resource::<Tally>().0;
    assert_eq!(
        [0, 1, 2, 3].map(|key| tally.get(key).copied()),
        [3, 1, 3, 1].map(Some)
    );
}
