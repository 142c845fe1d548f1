//! One zone or one agent, loaded into a running world.

use crate::kit::*;
use bevy_throng::{
    action::Slots,
    mob::{Player, Servant},
    place::Places,
    save::{Ids, despawn_zone},
    social::{Social, TalkFailure},
    state::{LoadError, Scope},
};
use throng_scenes::{Health, Rules};

fn census(sim: &mut Sim, zone: Entity) -> Vec<(AgentId, Cell)> {
    sim.read(move |agents: Agents| {
        let inside = agents.iter().filter(|agent| agent.zone == zone);
        inside
            .map(|agent| (agent.id, agent.cell))
            .collect::<Vec<_>>()
    })
}

fn portals(sim: &mut Sim) -> usize {
    let zones = sim.world().resource::<Zones>().iter();
    zones.map(|(_, grid)| grid.portals().count()).sum()
}

#[test]
fn zones_stream_out_and_back_in_any_order_with_their_portals() {
    let mut sim = Sim::scene(&config(Rules::Dungeon, 400, 2));
    sim.run(60);
    let (zones, all_portals) = (sim.zones(), portals(&mut sim));
    let away = [zones[1], zones[2]].map(|zone| {
        let (save, inside) = (
            Save::of_zone(sim.world(), zone).unwrap(),
            census(&mut sim, zone),
        );
        assert_eq!(
            save.load_zone(sim.world(), Ids::Keep),
            Err(LoadError::PartExists)
        );
        despawn_zone(sim.world(), zone).unwrap();
        sim.run(25);
        (save, inside)
    });
    assert!(sim.agents().len() < 250 && portals(&mut sim) < all_portals);
    for (save, inside) in away {
        let zone = save
            .load_zone(sim.world(), Ids::Keep)
            .unwrap()
            .subject
            .unwrap();
        assert_eq!(census(&mut sim, zone), inside);
        sim.run(25);
        assert_ne!(census(&mut sim, zone), inside);
        let whole = sim.save();
        sim.load(&whole);
    }
    assert_eq!(portals(&mut sim), all_portals);
}

#[test]
fn a_copy_of_a_village_has_new_ids_and_its_own_ties_talks_and_reservations() {
    let mut sim = Sim::scene(&config(Rules::Village, 300, 1));
    sim.hurry(400);
    let (zone, originals) = (sim.zone, sim.agents());
    let save = Save::of_zone(sim.world(), zone).unwrap();
    let copies = save.load_zone(sim.world(), Ids::New).unwrap().agents;
    let mut society = |agents: Vec<Entity>, first: u64| {
        sim.read(move |social: Social, places: Places| {
            let each = agents.iter().map(|&agent| {
                let ties = social.ties(agent).into_iter();
                let ties: Vec<_> = ties
                    .map(|tie| (tie.other.0 - first, tie.strength))
                    .collect();
                (
                    ties,
                    social.conversation_of(agent).is_some(),
                    places.reserved_by(agent).count(),
                )
            });
            each.collect::<Vec<_>>()
        })
    };
    let expected = society(originals, 0);
    assert!(expected.iter().any(|one| !one.0.is_empty() && one.1));
    assert!(expected.iter().any(|one| one.2 > 0));
    assert_eq!(society(copies, 300), expected);
    sim.run(100);
}

#[test]
fn villagers_who_are_handed_over_leave_their_talks_and_places_behind() {
    let mut here = Sim::scene(&config(Rules::Village, 300, 1));
    let mut there = Sim::scene(&config(Rules::Village, 50, 2));
    here.hurry(400);
    there.run(3);
    let zone = there.zone;
    let mut reasons = Vec::new();
    for agent in here.agents() {
        let save = Save::of_agent(here.world(), agent).unwrap();
        let loaded = save
            .load_agent(there.world(), Ids::New, zone, at(20, 20))
            .unwrap();
        reasons.extend(
            there
                .world()
                .get::<Slots>(loaded.agents[0])
                .unwrap()
                .last_failure(),
        );
    }
    assert!(
        reasons.contains(&Failure::PlaceGone) && reasons.contains(&TalkFailure::PartnerLeft.into())
    );
    there.run(100);
    assert_eq!(there.agents().len(), 350);
}

#[test]
fn a_player_goes_to_another_server_with_its_health_and_its_summon() {
    let [mut here, mut there] = [1, 2].map(|seed| Sim::scene(&config(Rules::Dungeon, 100, seed)));
    here.run(20);
    there.run(90);
    let player = here.read(
        |servants: Query<&Servant, With<Mob>>, players: Query<(), With<Player>>| {
            let mut masters = servants.iter().map(|servant| servant.master());
            masters.find(|&master| players.contains(master)).unwrap()
        },
    );
    here.world().get_mut::<Health>(player).unwrap().now = 17;
    let save = Save::of_agent(here.world(), player).unwrap();
    let (host, id) = (
        there.agents()[0],
        here.world().get::<Agent>(player).unwrap().id(),
    );
    let (zone, cell) = (there.position(host).zone(), there.cell(host));
    let mut load = |ids, zone| save.load_agent(there.world(), ids, zone, cell);
    assert_eq!(
        load(Ids::Keep, zone),
        Err(LoadError::AgentExists(id.unwrap()))
    );
    assert_eq!(load(Ids::New, host), Err(LoadError::NoSuchZone));
    let loaded = load(Ids::New, zone).unwrap();
    let [player, summon] = loaded.agents[..] else {
        panic!("{loaded:?}");
    };
    assert_eq!((loaded.subject, there.cell(player)), (Some(player), cell));
    assert_eq!(there.world().get::<Health>(player).unwrap().now, 17);
    assert_eq!(there.world().get(summon), Some(&Servant::Summon(player)));
    let (found, wanted) = (Scope::Agent, Scope::World);
    assert_eq!(
        save.load_world(there.world()),
        Err(LoadError::WrongScope { found, wanted })
    );
    there.run(50);
}

#[test]
fn no_time_passes_for_an_agent_whether_the_other_clock_is_ahead_or_behind() {
    const THIRST: Fact<i32> = Fact::new("thirst");
    let make = |ticks| {
        let drink = Method::new("drink")
            .when(THIRST.at_least(40))
            .then(THIRST.set(0));
        let live = Compound::ordered("live")
            .method(drink)
            .method(Method::new("rest").then(Step::wait(99.0, 99.0)));
        let mut sim = workshop();
        sim.app
            .add_domain(Domain::new("camel").need(THIRST, 60.0).task(live))
            .unwrap();
        sim.hurry(ticks);
        sim
    };
    let story = |sim: &mut Sim, agent| {
        let moments = (0..150).map(|_| {
            sim.run(1);
            let thirst = sim.read(move |minds: Minds| minds.get(agent, THIRST));
            (thirst, sim.doing(agent), sim.cell(agent))
        });
        moments.collect::<Vec<_>>()
    };
    let mut home = make(500);
    let agent = home.spawn(at(1, 1), Mind::new("camel"));
    home.start(
        agent,
        Task::sequence([Chop(320).into(), GoTo::new(at(9, 1)).into()]),
    );
    home.start(agent, Wait(secs(35.0)));
    home.start(agent, Task::new(Wait(secs(99.0))).timeout(secs(37.0)));
    home.start(
        agent,
        Task::new(Wait(secs(99.0))).until(Criterion::Elapsed(secs(39.0))),
    );
    home.hurry(300);
    let save = Save::of_agent(home.world(), agent).unwrap();
    let expected = story(&mut home, agent);
    assert!(
        expected.windows(2).any(|pair| pair[1].0 < pair[0].0),
        "it never drank"
    );
    for ticks in [1, 5_000] {
        let mut abroad = make(ticks);
        let zone = abroad.zone;
        let loaded = save
            .load_agent(abroad.world(), Ids::New, zone, at(1, 1))
            .unwrap();
        assert_eq!(story(&mut abroad, loaded.agents[0]), expected);
    }
}

#[test]
fn a_corpse_that_was_away_lies_for_the_rest_of_its_time() {
    let mut sim = Sim::open(5);
    sim.app
        .add_species(SpeciesList::new([Species::new("rat")]))
        .unwrap();
    let (zone, rat) = (sim.zone, sim.spawn(at(1, 1), Mob::new("rat")));
    sim.run(1);
    sim.order(|orders| orders.kill(rat));
    sim.run(5);
    let save = Save::of_zone(sim.world(), zone).unwrap();
    despawn_zone(sim.world(), zone).unwrap();
    sim.run(10);
    save.load_zone(sim.world(), Ids::Keep).unwrap();
    sim.run(15);
    assert_eq!(sim.agents().len(), 1);
    sim.run(1);
    assert_eq!(sim.agents().len(), 0);
}
