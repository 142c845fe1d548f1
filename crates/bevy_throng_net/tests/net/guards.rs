//! Who may join, and what a client may ask.

use crate::lab::*;
use bevy_ecs::prelude::*;
use bevy_throng::{prelude::*, travel::TravelsWith};
use bevy_throng_net::*;
use std::time::{Duration, SystemTime};

fn refusals(lab: &mut Lab) -> Vec<Refusal> {
    let heard = (0..2 * FRAMES_PER_TICK).flat_map(|_| {
        lab.step();
        Vec::from_iter(
            lab.clients[0]
                .app
                .world_mut()
                .resource_mut::<Messages<Refusal>>()
                .drain(),
        )
    });
    heard.collect()
}

#[test]
fn only_a_good_token_joins_and_the_latest_of_a_name_stays() {
    let [key, other] = [1, 2].map(|byte| TokenKey::new(&[byte; 32]).unwrap());
    let (now, mut lab) = (
        SystemTime::now(),
        Lab::field(Admission::Tokens(key.clone()), 9),
    );
    let good = key.issue("Ada L.", now + Duration::from_hours(1)).unwrap();
    let refused = |cause| Status::Closed(Dismissal::Token(cause));
    for (token, status) in [
        (good.clone(), Status::Joined),
        ("Ada L.".into(), refused(TokenError::Signature)),
        (good.replace("Ada", "Eve"), refused(TokenError::Signature)),
        (
            other
                .issue("Ada L.", now + Duration::from_hours(1))
                .unwrap(),
            refused(TokenError::Signature),
        ),
        (
            key.issue("Ada L.", now - Duration::from_secs(5)).unwrap(),
            refused(TokenError::Expired),
        ),
    ] {
        let client = lab.connect(&token);
        assert_eq!(
            (lab.clients[client].status(), lab.clients[0].status()),
            (status, Status::Joined)
        );
    }
    let client = lab.connect(&good);
    assert_eq!(
        [0, client].map(|one| lab.clients[one].status()),
        [Status::Closed(Dismissal::Replaced), Status::Joined]
    );
    assert_eq!(TokenKey::new(b"short").err(), Some(TokenError::ShortKey));
}

#[test]
fn a_client_orders_its_own_party_and_nobody_else() {
    let mut lab = Lab::field(Admission::Anyone, 9);
    let [avatar, pet, stranger] =
        [0, 1, 2].map(|y| lab.world().spawn(Agent::at(Cell::new(0, y))).id());
    lab.world().entity_mut(pet).insert(TravelsWith(avatar));
    lab.seat("ada", avatar, 9);
    for id in [0, 1, 2, 99] {
        assert!(lab.clients[0].order(AgentId(id), &Cell::new(3, 3)));
    }
    assert!(
        lab.clients[0].order(AgentId(0), &"no cell at all")
            && !lab.clients[0].order(AgentId(0), &vec![0_u8; 2_000])
    );
    assert_eq!(
        refusals(&mut lab),
        [
            Refusal::NotYours(AgentId(2)),
            Refusal::NotYours(AgentId(99)),
            Refusal::Unreadable
        ]
    );
    lab.ticks(20);
    assert_eq!(
        [avatar, pet, stranger].map(|agent| lab.world().get::<Position>(agent).unwrap().cell().x),
        [3, 3, 0]
    );
}

#[test]
fn a_burst_is_cut_short_and_a_flood_ends_the_connection() {
    let mut lab = Lab::field(Admission::Anyone, 9);
    let avatar = lab.world().spawn(Agent::at(Cell::new(0, 0))).id();
    lab.seat("ada", avatar, 9);
    (0..100).for_each(|_| _ = lab.clients[0].order(AgentId(0), &Cell::new(3, 3)));
    assert_eq!(
        (refusals(&mut lab), lab.clients[0].status()),
        (vec![Refusal::TooFast; 36], Status::Joined)
    );
    (0..10_000).for_each(|_| _ = lab.clients[0].order(AgentId(0), &Cell::new(3, 3)));
    lab.ticks(1);
    assert_eq!(lab.clients[0].status(), Status::Closed(Dismissal::Flood));
}

#[test]
fn a_client_that_hangs_loses_its_seat_and_the_others_go_on() {
    let mut lab = Lab::field(Admission::Anyone, 9);
    for name in ["ada", "bob"] {
        let avatar = lab.world().spawn(Agent::at(Cell::new(0, 0))).id();
        lab.seat(name, avatar, 9);
    }
    lab.clients[0].is_hung = true;
    lab.ticks(300);
    assert_eq!(lab.world().resource::<Audience>().seats().len(), 1);
    assert!(lab.clients[0].inbox.len() < 110);
    assert_eq!(
        lab.world().resource::<TickClock>().tick(),
        lab.clients[1].replica().tick()
    );
}
