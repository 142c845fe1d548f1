//! Conversations and ties.

use crate::kit::*;
use bevy_throng::social::{Aloof, MAX_TIES, Social, TalkFailure};

fn pair(sim: &mut Sim) -> [Entity; 2] {
    [at(0, 0), at(5, 0)].map(|cell| sim.spawn(cell, Ties::default()))
}

fn talk_to(sim: &mut Sim, agent: Entity, other: Entity) -> IntentHandle {
    sim.start(agent, Task::new(Talk::default()).target(other))
}

fn strengths(sim: &mut Sim, agent: Entity) -> Vec<u16> {
    sim.read(move |social: Social| {
        social
            .ties(agent)
            .iter()
            .map(|tie| tie.strength)
            .collect::<Vec<_>>()
    })
}

#[test]
fn two_meet_and_take_turns_while_hands_work_and_their_tie_grows_and_fades() {
    let mut sim = workshop();
    let [host, guest] = pair(&mut sim);
    sim.start(guest, Chop(9_999));
    let (talk, mut speakers) = (sim.start(host, Talk::default()), Vec::new());
    while sim.ended(talk).is_none() {
        sim.run(1);
        let speaking: Vec<_> = [host, guest]
            .into_iter()
            .filter(|&agent| sim.doing(agent).contains(&"speak"))
            .collect();
        assert!(speaking.len() <= 1 && sim.doing(guest).contains(&"chop"));
        assert!(speaking.is_empty() || sim.cell(host) == at(4, 0));
        speakers.extend(speaking);
    }
    speakers.dedup();
    assert_eq!(
        (sim.finish(talk), speakers),
        (Ok(()), vec![host, guest, host, guest])
    );
    assert_eq!(
        [host, guest].map(|agent| strengths(&mut sim, agent)),
        [[100], [100]]
    );
    sim.hurry(1_800);
    assert_eq!(strengths(&mut sim, host), [70]);
}

#[test]
fn two_who_invite_each_other_in_one_tick_get_one_conversation() {
    for names_partner in [true, false] {
        let mut sim = Sim::open(9);
        let [a, b] = pair(&mut sim);
        let talks = [(a, b), (b, a)].map(|(own, other)| match names_partner {
            true => talk_to(&mut sim, own, other),
            false => sim.start(own, Talk::default()),
        });
        assert_eq!(
            (
                talks.map(|talk| sim.finish(talk)),
                sim.count("conversations")
            ),
            ([Ok(()); 2], 1)
        );
    }
}

#[test]
fn an_invitation_is_declined_or_times_out_and_either_side_may_vanish() {
    let outcome = |disturb: &dyn Fn(&mut Sim, [Entity; 2])| {
        let mut sim = Sim::open(60);
        let [host, guest] = pair(&mut sim);
        let talk = talk_to(&mut sim, host, guest);
        disturb(&mut sim, [host, guest]);
        let outcome = sim.finish(talk);
        sim.run(1);
        assert_eq!(sim.count("conversations_open"), 0);
        outcome.unwrap_err()
    };
    let midway = |sim: &mut Sim, agent: Entity| {
        sim.run(30);
        sim.world().despawn(agent);
    };
    assert_eq!(
        outcome(&|sim, [_, guest]| _ = sim.world().entity_mut(guest).insert(Aloof)),
        TalkFailure::Declined.into()
    );
    assert_eq!(
        outcome(&|sim, [_, guest]| _ = sim.start(guest, GoTo::new(at(59, 59)))),
        Failure::TimedOut
    );
    assert_eq!(
        outcome(&|sim, [_, guest]| midway(sim, guest)),
        TalkFailure::PartnerLeft.into()
    );
    assert_eq!(
        outcome(&|sim, [host, _]| midway(sim, host)),
        Failure::Despawned
    );
    let called_away = |sim: &mut Sim, [_, guest]: [Entity; 2]| {
        sim.run(30);
        sim.start(guest, GoTo::new(at(9, 9)));
    };
    assert_eq!(outcome(&called_away), TalkFailure::PartnerLeft.into());
}

#[test]
fn partners_are_drawn_in_proportion_to_their_ties() {
    let mut sim = Sim::open(9);
    let host = sim.spawn(at(4, 4), Ties::default());
    let guests = [(0, 3), (90, 4), (290, 5)]
        .map(|(strength, x)| (sim.spawn(at(x, 3), Ties::default()), strength));
    let mut chosen = [0.0; 3];
    for _ in 0..2_050 {
        sim.order(|orders| {
            guests
                .iter()
                .for_each(|&(guest, strength)| orders.set_tie(host, guest, strength))
        });
        sim.order(|orders| orders.stop(host));
        sim.start(host, Talk::default());
        sim.run(1);
        let guest = sim
            .read(move |social: Social| social.conversation_of(host))
            .unwrap()
            .guest;
        chosen[guests.iter().position(|other| other.0 == guest).unwrap()] += 1.0;
        sim.order(|orders| orders.stop(host));
        sim.run(1);
    }
    // The weights are 10, 100 and 300. With two degrees of freedom, 13.8 is passed once in 1,000.
    let chi_squared: f64 = chosen
        .iter()
        .zip([50.0, 500.0, 1_500.0])
        .map(|(seen, due): (&f64, f64)| (seen - due).powi(2) / due)
        .sum();
    assert!(chi_squared < 13.8, "{chosen:?}");
}

#[test]
fn only_the_strongest_ties_are_kept() {
    let mut sim = Sim::open(2);
    let agent = sim.spawn(at(0, 0), Ties::default());
    for strength in [50, 10, 90, 20, 80, 30, 70, 40, 60, 5, 2_000] {
        let other = sim.spawn(at(0, 0), ());
        sim.order(|orders| orders.set_tie(agent, other, strength));
    }
    sim.run(1);
    assert_eq!(
        strengths(&mut sim, agent),
        [1_000, 90, 80, 70, 60, 50, 40, 30][..MAX_TIES]
    );
}
