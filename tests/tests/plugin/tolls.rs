//! Areas that are forbidden or dear to one class, and changing an agent's class.

use crate::kit::*;
use bevy_throng::nav::Toll;

fn walk(toll: Option<(Area, Toll)>) -> (u32, bool) {
    let mut sim = Sim::open(9);
    let (zone, agent) = (sim.zone, sim.spawn(at(0, 4), ()));
    toll.inspect(|&(area, toll)| {
        sim.order(|orders| orders.edit(zone, MapEdit::Toll(MoveClass::WALKER, area, toll)))
    });
    let mut copy = Sim::open(2);
    copy.load(&sim.save());
    sim.assert_same(&mut copy);
    let (handle, mut was_in_middle) = (sim.start(agent, GoTo::new(at(8, 4))), false);
    while sim.ended(handle).is_none() {
        sim.run(1);
        was_in_middle |= sim.cell(agent) == at(4, 4);
    }
    (sim.tick(), was_in_middle)
}

#[test]
fn a_dear_area_is_avoided_and_no_slower_where_it_cannot_be() {
    let (plain, band) = (walk(None), Area::new(at(4, 0), at(4, 8)));
    assert!(plain.1 && !walk(Some((Area::around(at(4, 4), 1), Toll(60)))).1);
    assert_eq!(walk(Some((band, Toll(60)))), plain);
}

#[test]
fn a_forbidden_area_stops_one_class_until_the_agent_changes_its_own() {
    let mut sim = Sim::open(9);
    let (zone, agent) = (sim.zone, sim.spawn(at(0, 4), ()));
    let under_way = sim.start(agent, GoTo::new(at(8, 4)));
    sim.run(2);
    sim.order(|orders| {
        orders.edit(
            zone,
            MapEdit::Toll(
                MoveClass::WALKER,
                Area::new(at(4, 0), at(4, 8)),
                Toll::FORBIDDEN,
            ),
        )
    });
    assert_eq!(sim.finish(under_way), Err(Failure::Unreachable));
    sim.order(|orders| orders.set_class(agent, MoveClass::SWIMMER));
    let again = sim.start(agent, GoTo::new(at(8, 4)));
    assert_eq!(sim.finish(again), Ok(()));
}
