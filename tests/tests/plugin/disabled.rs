//! Bevy's `Disabled` on agents, zones and places: frozen, out of sight, and saved whole.

use crate::kit::*;
use bevy_ecs::entity_disabling::Disabled;
use bevy_throng::{
    Page,
    mob::{Mobs, Player, Servant},
    movement::Stranded,
    place::{PlaceFailure, Places},
    spatial::{Faction, Nearby},
    state::ModelId,
};
use throng_scenes::Rules;

fn switch(sim: &mut Sim, entity: Entity, is_disabled: bool) {
    match is_disabled {
        true => _ = sim.world().entity_mut(entity).insert(Disabled),
        false => _ = sim.world().entity_mut(entity).remove::<Disabled>(),
    }
}

#[test]
fn an_agent_and_a_zone_that_are_spawned_disabled_join_when_enabled_also_after_a_save() {
    for is_saved in [false, true] {
        let mut sim = Sim::open(8);
        sim.listen::<Stranded>();
        let mut zone = sim
            .world()
            .spawn((Zone::new(Grid::open(5, 5).unwrap()), Disabled))
            .id();
        let mut late = sim.spawn(at(1, 1), (Mind::wander(), Disabled));
        let mut guest = sim
            .world()
            .spawn((Agent::at(at(2, 2)).in_zone(zone), Mind::wander()))
            .id();
        sim.run(5);
        if is_saved {
            let loaded = sim.save().load_world(sim.world()).unwrap();
            (late, guest, zone) = (loaded.agents[0], loaded.agents[1], loaded.others[1]);
            sim.run(5);
        }
        assert_eq!(
            (sim.agents(), sim.zones().len(), sim.count("steps")),
            (vec![guest], 1, 0)
        );
        switch(&mut sim, zone, false);
        switch(&mut sim, late, false);
        sim.run(2);
        assert_eq!((sim.agents(), sim.zones().len()), (vec![late, guest], 2));
        assert_eq!([late, guest].map(|agent| sim.doing(agent)), [["go_to"]; 2]);
        assert!(sim.heard::<Stranded>().is_empty());
    }
}

/// The oracle is the same world with nobody frozen.
#[test]
fn whatever_a_frozen_agent_does_ends_later_by_just_the_ticks_that_it_missed() {
    const HUNGER: Fact<i32> = Fact::new("hunger");
    let run = |missed: u32| {
        let mut sim = workshop();
        let rest = Compound::ordered("live").method(Method::new("rest"));
        sim.app
            .add_domain(Domain::new("eater").need(HUNGER, 600.0).task(rest))
            .unwrap();
        let (agent, dazed) = (
            sim.spawn(at(0, 0), Mind::new("eater")),
            sim.spawn(at(0, 5), ()),
        );
        sim.order(|orders| orders.stun(dazed, secs(2.0)));
        let orders = [
            sim.start(agent, GoTo::new(at(12, 0))),
            sim.start(agent, Chop(25)),
            sim.start(agent, Wait(secs(3.0))),
            sim.start(agent, Task::new(Chop(900)).timeout(secs(4.5))),
            sim.start(
                agent,
                Task::new(Wait(secs(90.0))).until(Criterion::Elapsed(secs(5.0))),
            ),
            sim.start(dazed, Chop(1)),
        ];
        sim.run(11);
        for is_disabled in [true, false].into_iter().filter(|_| missed > 0) {
            let cell = sim.cell(agent);
            [agent, dazed]
                .into_iter()
                .for_each(|one| switch(&mut sim, one, is_disabled));
            sim.run(missed * u32::from(is_disabled));
            assert_eq!(sim.cell(agent), cell);
        }
        sim.run(50);
        let ends = orders.map(|order| {
            sim.ended(order)
                .map(|(tick, end)| (tick - missed, end))
                .unwrap()
        });
        (ends, sim.read(move |minds: Minds| minds.get(agent, HUNGER)))
    };
    assert_eq!(run(1), run(0));
    assert_eq!(run(300), run(0));
}

#[test]
fn nobody_sees_a_frozen_agent_until_it_is_enabled() {
    let mut sim = Sim::open(30);
    let mut wolves = Species::new("wolf");
    (wolves.aggressive, wolves.wanders) = (true, false);
    sim.app.add_species(SpeciesList::new([wolves])).unwrap();
    let (zone, player) = (sim.zone, sim.spawn(at(5, 5), Player));
    sim.spawn(at(29, 29), Player);
    let (wolf, fan) = (
        sim.spawn(at(9, 5), Mob::new("wolf")),
        sim.spawn(at(0, 9), Faction::NEUTRAL),
    );
    let pet = sim.spawn(at(4, 5), (Mob::new("wolf"), Servant::Summon(player)));
    let follow = sim.start(fan, Follow::new(player, 1));
    let seen = |sim: &mut Sim| {
        sim.read(move |agents: Agents, nearby: Nearby, mobs: Mobs| {
            let near = nearby
                .within(zone, at(5, 5), 0)
                .iter()
                .any(|one| one.entity == player);
            let listed = agents
                .page(Page { skip: 0, take: 1 })
                .any(|one| one.entity == player);
            (
                near,
                listed,
                agents.len(),
                mobs.get(wolf).unwrap().target == Some(player),
            )
        })
    };
    sim.run(3);
    assert_eq!(seen(&mut sim), (true, true, 5, true));
    switch(&mut sim, player, true);
    sim.run(40);
    assert_eq!(seen(&mut sim), (false, false, 4, false));
    assert_eq!(sim.ended(follow).unwrap().1, Err(Failure::TargetGone));
    assert!(sim.agents().contains(&pet));
    switch(&mut sim, player, false);
    sim.run(3);
    assert_eq!(seen(&mut sim), (true, true, 5, true));
}

#[test]
fn a_frozen_agent_that_is_despawned_gives_up_all_that_it_had() {
    let mut sim = workshop();
    let (zone, agent) = (sim.zone, sim.spawn(at(1, 1), Mind::wander()));
    let bed = sim.world().spawn(Place::new("bed", zone, at(3, 3), 1)).id();
    let holders = |sim: &mut Sim| sim.read(move |places: Places| places.holders(bed).count());
    let orders = [
        sim.start(agent, Reserve::nearest("bed")),
        sim.start(agent, Chop(9)),
    ];
    sim.run(2);
    switch(&mut sim, agent, true);
    sim.run(20);
    assert_eq!(holders(&mut sim), 1);
    sim.world().despawn(agent);
    sim.run(1);
    assert_eq!(
        orders.map(|order| sim.ended(order).unwrap().1),
        [Err(Failure::Despawned); 2]
    );
    assert_eq!((holders(&mut sim), sim.count("intents")), (0, 0));
    let save = sim.save();
    assert_eq!(sim.load(&save), []);
}

#[test]
fn a_disabled_place_cannot_be_reserved() {
    let mut sim = Sim::open(8);
    let (zone, agent) = (sim.zone, sim.spawn(at(1, 1), ()));
    let bed = sim.world().spawn(Place::new("bed", zone, at(3, 3), 1)).id();
    let first = sim.start(agent, Reserve::nearest("bed"));
    sim.run(1);
    switch(&mut sim, bed, true);
    let second = sim.start(agent, Reserve::nearest("bed"));
    assert_eq!(
        [first, second].map(|order| sim.finish(order)),
        [Err(Failure::PlaceGone), Err(PlaceFailure::NoPlace.into())]
    );
    switch(&mut sim, bed, false);
    sim.start(agent, Reserve::nearest("bed"));
    sim.run(1);
    assert_eq!(sim.count("reservations"), 1);
}

/// One world is never saved, and the other keeps being replaced by its own save.
#[test]
fn scenes_in_which_anything_is_switched_at_random_go_on_alike_across_saves() {
    for rules in [Rules::Wander, Rules::Village, Rules::Dungeon] {
        let mut sims = [(); 2].map(|()| Sim::scene(&config(rules, 120, 3)));
        for round in 0..40 {
            for sim in &mut sims {
                sim.run(4);
                let mut query =
                    sim.world()
                        .query::<(Entity, Option<&Agent>, Option<&ModelId>, Has<Disabled>)>();
                let members = query
                    .iter(sim.world())
                    .filter(|row| row.1.is_some() || row.2.is_some());
                let members = members.map(|(entity, agent, id, is_off)| {
                    ((agent.and_then(Agent::id), id.copied()), entity, is_off)
                });
                let (mut members, mut rng) = (Vec::from_iter(members), ThrongRng::new(round, 0));
                members.sort_by_key(|member| member.0);
                for ((agent, _), entity, is_off) in members {
                    match rng.below(200) {
                        0 if agent.is_some() => _ = sim.world().despawn(entity),
                        draw if draw < if is_off { 60 } else { 16 } => switch(sim, entity, !is_off),
                        _ => {}
                    }
                }
            }
            let [kept, reloaded] = &mut sims;
            let save = reloaded.save();
            reloaded.load(&save);
            kept.assert_same(reloaded);
        }
        assert!(sims[0].count("actions") > 100);
    }
}
