//! A steady tick allocates nothing per agent or route.

use crate::{HEAP, take_turn};
use throng_scenes::Rules;
use throng_tests::{Sim, config};

#[test]
fn ten_times_the_wanderers_make_no_more_allocations() {
    let _turn = take_turn();
    let per_tick = |agents| {
        let mut sim = Sim::scene(&config(Rules::Wander, agents, 1));
        (0..100).for_each(|_| sim.app.update());
        let (allocations, routes) = (HEAP.allocations(), sim.count("routes"));
        (0..100).for_each(|_| sim.app.update());
        (
            (HEAP.allocations() - allocations) / 100,
            (sim.count("routes") - routes) / 100,
        )
    };
    let ((few, _), (many, routes)) = (per_tick(5_000), per_tick(50_000));
    assert!(routes > 1_500);
    // Each pass's list of jobs doubles a few more times.
    assert!(
        many <= few + 20,
        "{few} allocations a tick for 5,000 agents, and {many} for 50,000"
    );
}
