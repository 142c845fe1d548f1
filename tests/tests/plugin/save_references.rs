//! Entities, handles and ids in a game's data, with no `remap` or with one.

use crate::kit::*;
use bevy_ecs::entity::{EntityHashMap, EntityHashSet};
use bevy_throng::{
    nav::{Goal, RouteQuery, Spot},
    route::{RouteTicket, Routes},
    save::Ids,
    state::{ModelId, Remap},
};
use serde::{Deserializer, Serializer};
use std::collections::{BTreeMap, HashMap};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
struct Bare(Entity);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Chain {
    End,
    Link { who: Entity, rest: Box<Chain> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
struct Score(u64);

mod as_bits {
    use super::*;

    pub fn serialize<S: Serializer>(entity: &Entity, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_u64(entity.to_bits())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Entity, D::Error> {
        u64::deserialize(from).map(Entity::from_bits)
    }
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Circle {
    friend: Entity,
    #[entities]
    marked: Entity,
    nested: Vec<Option<(u8, [Entity; 2])>>,
    boxed: Box<Entity>,
    bare: Vec<Bare>,
    #[serde(with = "as_bits")]
    by_hand: Entity,
    chain: Chain,
    target: Target,
    debts: HashMap<Entity, u64>,
    ranks: BTreeMap<Entity, u8>,
    hashed: (EntityHashMap<u8>, EntityHashSet),
    /// Numbers that look like entities.
    numbers: (u64, Score, Box<u64>),
}

impl Saved for Circle {
    const NAME: &'static str = "circle";
}

fn circle([a, b, c]: [Entity; 3]) -> Circle {
    let link = |who, rest| Chain::Link {
        who,
        rest: Box::new(rest),
    };
    let number = u64::from(u32::MAX) - 20;
    Circle {
        friend: b,
        marked: c,
        nested: vec![None, Some((1, [c, a]))],
        boxed: Box::new(c),
        bare: vec![Bare(b), Bare(Entity::PLACEHOLDER)],
        by_hand: b,
        chain: link(a, link(b, link(c, Chain::End))),
        target: Target::Agent(c),
        debts: [(a, 1), (b, 2), (c, 3)].into(),
        ranks: [(a, 4), (b, 5), (c, 6)].into(),
        hashed: ([(a, 7), (c, 8)].into(), [a, b].into_iter().collect()),
        numbers: (number, Score(number), Box::new(2)),
    }
}

/// Two worlds that would give one agent different entities.
fn twins(add: fn(&mut App) -> &mut App) -> [Sim; 2] {
    let [mut sim, mut copy] = [(); 2].map(|()| workshop());
    add(&mut sim.app);
    add(&mut copy.app);
    (0..5).for_each(|x| _ = copy.spawn(at(x, 5), Mind::wander()));
    copy.run(30);
    [sim, copy]
}

#[test]
fn an_entity_names_the_same_agent_however_deep_it_lies() {
    let [mut sim, mut copy] = twins(|app| app.save_component::<Circle>());
    let agents = [1, 2, 3].map(|x| sim.spawn(at(x, 1), ()));
    sim.world().entity_mut(agents[0]).insert(circle(agents));
    let loaded = copy.load(&sim.save());
    let expected = circle(loaded.clone().try_into().unwrap());
    assert_eq!(copy.world().get(loaded[0]), Some(&expected));
    sim.assert_same(&mut copy);
    assert_eq!(sim.save().as_bytes(), copy.save().as_bytes());
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Greet(Entity);

impl Action for Greet {
    const NAME: &'static str = "greet";
    const SLOTS: &'static [Slot] = &[Slot::HANDS];
}

#[test]
fn an_entity_in_an_action_names_the_same_agent_whether_that_runs_waits_or_is_yet_to_come() {
    let [mut sim, mut copy] = twins(|app| {
        let greet = |mut all: Running<Greet>| {
            let done = all.iter_mut().filter(|greet| greet.ticks() > 3);
            done.for_each(|greet| greet.succeed());
        };
        app.add_action::<Greet>()
            .add_systems(ThrongTick, greet.in_set(ThrongSystems::Act))
    });
    let agents = [1, 2, 3, 4].map(|x| sim.spawn(at(x, 1), ()));
    sim.start(agents[0], Greet(agents[1]));
    let later = [2, 3].map(|other| Greet(agents[other]).into());
    sim.start(agents[0], Task::sequence(later));
    sim.run(1);
    copy.listen::<Stopped<Greet>>();
    let loaded = copy.load(&sim.save());
    copy.run(30);
    let heard = copy.heard::<Stopped<Greet>>();
    let greeted = Vec::from_iter(heard.iter().map(|(_, stop)| stop.action.0));
    assert_eq!(greeted, loaded[1..]);
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Papers<const SHOWS: bool> {
    ids: Vec<AgentId>,
    tool: ModelId,
    handles: Vec<IntentHandle>,
}

impl<const SHOWS: bool> Saved for Papers<SHOWS> {
    const NAME: &'static str = "papers";

    /// Some of them, as a game may that has outgrown its `remap`.
    fn remap(&mut self, remap: &mut Remap) {
        if SHOWS {
            remap.agent_id(&mut self.ids[1]);
            remap.handle(&mut self.handles[1]);
        }
    }
}

fn papers_follow_a_copy<const SHOWS: bool>() {
    let [mut sim, mut copy] = twins(|app| app.save_component::<Papers<SHOWS>>());
    let agents = Vec::from_iter((0..9).map(|x| sim.spawn(at(x, 1), ())));
    let tool = (ModelId::default(), ChildOf(agents[0]));
    let tool = sim.world().spawn(tool).id();
    let handles = [20, 30].map(|ticks| sim.start(agents[0], Chop(ticks)));
    sim.run(1);
    let id = |sim: &mut Sim, agent| sim.world().get::<Agent>(agent).unwrap().id().unwrap();
    // The copy's new ids overlap the saved ones.
    let papers = Papers::<SHOWS> {
        ids: [5, 0, 8].map(|at| id(&mut sim, agents[at])).into(),
        tool: *sim.world().get(tool).unwrap(),
        handles: handles.into(),
    };
    sim.world().entity_mut(agents[0]).insert(papers);
    let zone = sim.zone;
    let save = Save::of_zone(sim.world(), zone).unwrap();
    let loaded = save.load_zone(copy.world(), Ids::New).unwrap();
    let papers: Papers<SHOWS> = copy.world().get(loaded.agents[0]).cloned().unwrap();
    assert_eq!(
        papers.ids,
        [5, 0, 8].map(|at| id(&mut copy, loaded.agents[at]))
    );
    assert_eq!(copy.world().get(loaded.others[1]), Some(&papers.tool));
    assert!(papers.handles.iter().all(|&one| copy.finish(one).is_ok()));
}

#[test]
fn ids_and_handles_are_translated_once_whether_or_not_the_game_shows_them() {
    papers_follow_a_copy::<false>();
    papers_follow_a_copy::<true>();
}

#[test]
fn a_spot_and_a_ticket_name_nothing_in_another_world_and_stay_in_their_own() {
    #[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
    struct Plan(Spot, RouteTicket);
    impl Saved for Plan {
        const NAME: &'static str = "plan";
    }
    let ask = |sim: &mut Sim| {
        let zone = sim.zone;
        sim.read(move |mut routes: Routes, zones: Res<Zones>| {
            let spot = zones.spot(zone, at(1, 1)).unwrap();
            let query = RouteQuery::new(spot, Goal::nearest_of([at(9, 9)]));
            Plan(spot, routes.request(query, 0))
        })
    };
    let [mut sim, mut copy] = twins(|app| app.save_component::<Plan>());
    sim.run(1);
    let (plan, foreign) = (ask(&mut sim), ask(&mut copy));
    assert_eq!(plan, foreign);
    let (agent, zone) = (sim.spawn(at(1, 1), plan), copy.zone);
    let save = Save::of_agent(sim.world(), agent).unwrap();
    let loaded = save.load_agent(copy.world(), Ids::New, zone, at(1, 1));
    let moved: Plan = *copy.world().get(loaded.unwrap().agents[0]).unwrap();
    assert!(moved.0.map != foreign.0.map && moved.1 != foreign.1);
    let agent = copy.load(&sim.save())[0];
    assert_eq!(copy.world().get(agent), Some(&plan));
}

#[test]
fn an_entity_that_would_not_come_back_fails_the_save_and_one_that_is_gone_stays_gone() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Home {
        chest: Entity,
    }
    impl Saved for Home {
        const NAME: &'static str = "home";
    }
    let [mut sim, mut copy] = twins(|app| app.save_component::<Home>());
    let chest = sim.world().spawn_empty().id();
    sim.spawn(at(1, 1), Home { chest });
    let error = Save::of_world(sim.world()).unwrap_err().to_string();
    let is_clear = error.contains("`Home.chest`") && error.contains("`ModelId::default()`");
    assert!(is_clear, "{error}");
    sim.world().despawn(chest);
    let agent = copy.load(&sim.save())[0];
    let chest = copy.world().get::<Home>(agent).unwrap().chest;
    assert!(copy.world().get_entity(chest).is_err());
}

#[test]
fn a_hash_map_with_keys_that_are_gone_has_one_hash() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Debts(HashMap<Entity, u16>);
    impl Saved for Debts {
        const NAME: &'static str = "debts";
    }
    let [mut sim, mut copy] = twins(|app| app.save_component::<Debts>());
    let dead = Vec::from_iter((0..12).map(|x| sim.spawn(at(x, 1), ())));
    sim.spawn(at(1, 2), Debts(dead.iter().copied().zip(0..).collect()));
    dead.iter().for_each(|&one| _ = sim.world().despawn(one));
    let agent = copy.load(&sim.save())[0];
    assert_eq!(copy.world().get::<Debts>(agent).unwrap().0.len(), 12);
    sim.assert_same(&mut copy);
}
