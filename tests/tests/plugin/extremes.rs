//! The timing wheel, the intent pool and the lists of neighbours, at the edges of what they hold.

use crate::kit::*;
use bevy_throng::spatial::{Faction, Nearby, Provokes};
use std::collections::BTreeSet;

#[test]
fn a_wait_of_any_length_ends_on_its_tick() {
    let mut sim = Sim::open(4);
    let waits = (1..=600).map(|ticks| {
        let agent = sim.spawn(at(1, 1), ());
        let time = std::time::Duration::from_millis(100) * ticks;
        (ticks, sim.start(agent, Wait(time)))
    });
    let waits: Vec<_> = waits.collect();
    sim.hurry(610);
    let lateness = |&(ticks, handle)| sim.ended(handle).unwrap().0 - ticks;
    assert_eq!(BTreeSet::from_iter(waits.iter().map(lateness)).len(), 1);
    assert!(lateness(&waits[0]) <= 1);
}

#[test]
fn the_pool_takes_exactly_its_limit() {
    let mut settings = ThrongSettings::default();
    settings.max_intents = 3_000;
    let mut sim = Sim::with(App::new(), Grid::open(4, 4).unwrap(), settings);
    let agents = Vec::from_iter((0..4_000).map(|_| sim.spawn(at(1, 1), ())));
    let taken = sim.order(|orders| {
        let tries = agents.iter().map(|&one| orders.start(one, Wait(secs(9.0))));
        tries.filter(Result::is_ok).count()
    });
    assert_eq!(taken, 3_000);
    sim.run(1);
}

#[test]
fn a_crowded_block_lists_exactly_those_who_are_in_it() {
    let (mut sim, mut rng) = (Sim::open(4), ThrongRng::new(1, 0));
    let (zone, mut crowd) = (sim.zone, BTreeSet::new());
    for _ in 0..100 {
        for _ in 0..rng.below(8) {
            let agent = sim.spawn(at(1, 1), Faction::MOBS);
            if rng.below(5) < 2 {
                sim.world().entity_mut(agent).insert(Provokes);
            }
            crowd.insert(agent);
        }
        for _ in 0..rng.below(5).min(crowd.len() as u32) {
            let gone = *crowd
                .iter()
                .nth(rng.below(crowd.len() as u32) as usize)
                .unwrap();
            crowd.remove(&gone);
            sim.world().despawn(gone);
        }
        sim.run(1);
        let found = sim.read(move |nearby: Nearby| {
            BTreeSet::from_iter(
                nearby
                    .within(zone, at(1, 1), 1)
                    .iter()
                    .map(|one| one.entity),
            )
        });
        assert_eq!(found, crowd);
    }
    assert!(crowd.len() > 100);
}
