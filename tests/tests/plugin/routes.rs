//! The three ways to ask for a route, and the queue behind the third.

use crate::kit::*;
use bevy_throng::{
    nav::{GridSize, RouteQuery},
    route::{RouteFound, RouteTicket, Routes},
};

/// Speckled with walls, so that a long route takes many ticks of a small budget.
pub fn thicket(budget: u64) -> Sim {
    let mut rng = ThrongRng::new(1, 0);
    let speckle = |cell: Cell| match rng.below(5) == 0
        && !cell.x.is_multiple_of(119)
        && !cell.y.is_multiple_of(119)
    {
        true => Terrain::WALL,
        false => Terrain::GROUND,
    };
    let mut settings = ThrongSettings::default();
    (settings.route_budget, settings.background_route_budget) = (budget / 4, budget);
    let mut sim = Sim::with(
        App::new(),
        Grid::from_fn(GridSize::new(120, 120, 1).unwrap(), speckle),
        settings,
    );
    sim.listen::<RouteFound>();
    sim.run(1);
    sim
}

fn across(number: u16) -> RouteQuery {
    RouteQuery::new(at(0, 1 + number % 40), at(119, 118 - number % 40))
}

fn request(sim: &mut Sim, number: u16, priority: i8) -> RouteTicket {
    sim.read(move |mut routes: Routes| routes.request(across(number), priority))
}

fn arrival(sim: &Sim, ticket: RouteTicket) -> Option<u32> {
    sim.heard::<RouteFound>()
        .iter()
        .find(|(_, found)| found.ticket == ticket)
        .map(|found| found.0)
}

#[test]
fn at_once_in_a_batch_and_in_the_background_give_the_same_route() {
    let mut sim = thicket(20_000);
    let tickets: Vec<_> = (0..40).map(|number| request(&mut sim, number, 0)).collect();
    let (single, batch) = sim.read(|mut routes: Routes| {
        let queries: Vec<_> = (0..40).map(across).collect();
        (
            queries
                .iter()
                .map(|query| routes.find(query))
                .collect::<Vec<_>>(),
            routes.find_all(&queries),
        )
    });
    sim.run(200);
    let mut found = sim.heard::<RouteFound>();
    found.sort_by_key(|(_, found)| found.ticket);
    assert!(single.iter().all(Result::is_ok) && arrival(&sim, tickets[39]) > Some(10));
    assert_eq!(single, batch);
    assert_eq!(
        single,
        found
            .into_iter()
            .map(|(_, found)| found.route)
            .collect::<Vec<_>>()
    );
}

#[test]
fn a_result_arrives_by_work_and_not_by_the_clock() {
    let arrives = |pause| {
        let mut sim = thicket(3_000);
        let ticket = request(&mut sim, 0, 0);
        for _ in 0..60 {
            bevy_throng::run_tick(sim.world());
            std::thread::sleep(secs(pause));
        }
        arrival(&sim, ticket).unwrap()
    };
    assert!(arrives(0.0) > 4);
    assert_eq!(arrives(0.0), arrives(0.002));
}

#[test]
fn priority_comes_first_nothing_starves_and_a_cancelled_ticket_is_not_answered() {
    let mut sim = thicket(40_000);
    let (lowly, cancelled) = (request(&mut sim, 0, -2), request(&mut sim, 1, 0));
    assert!(sim.read(move |mut routes: Routes| routes.cancel(cancelled)));
    let urgent: Vec<_> = (0..16).map(|number| request(&mut sim, number, 2)).collect();
    // More urgent requests than the budget can serve keep coming.
    for tick in 0..150 {
        (0..3).for_each(|number| _ = request(&mut sim, tick + number, 2));
        sim.run(1);
    }
    assert!(sim.count("route_queue") > 50);
    assert!(
        urgent
            .iter()
            .all(|&ticket| arrival(&sim, ticket).unwrap() < arrival(&sim, lowly).unwrap())
    );
    assert_eq!(arrival(&sim, cancelled), None);
}

#[test]
fn a_long_route_is_found_although_the_map_changes_in_every_tick() {
    let mut sim = thicket(1_000);
    let (zone, agent) = (sim.zone, sim.spawn(at(0, 1), ()));
    sim.start(agent, GoTo::new(at(119, 118)));
    for tick in 0..10 {
        sim.order(|orders| orders.edit(zone, MapEdit::Set(at(60 + tick, 60), Terrain::WALL)));
        sim.run(1);
    }
    assert_ne!(sim.cell(agent), at(0, 1));
}
