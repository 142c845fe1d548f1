//! Enemies and death, in a game that has no mobs.

use crate::kit::*;
use bevy_throng::{
    CorePlugin,
    brain::{Brain, BrainAppExt, Thinkers, Turn},
    life::Died,
    place::{PlaceFailure, Places},
    run_tick,
    spatial::{Dead, Enmity, Faction},
};

fn corridor(enmity: Option<Enmity>) -> (App, [Entity; 2]) {
    let mut app = App::new();
    app.add_plugins(CorePlugin::default().with_map(ascii(".......")));
    enmity
        .into_iter()
        .for_each(|own| _ = app.insert_resource(own));
    let agents = [(0, 3), (3, 4)].map(|(x, side)| {
        app.world_mut()
            .spawn((Agent::at(at(x, 0)), Solid::default(), Faction(side)))
            .id()
    });
    (app, agents)
}

fn walks_past(app: &mut App, walker: Entity) -> bool {
    let world = app.world_mut();
    let send = |In(walker), mut orders: Orders| _ = orders.go_to(walker, at(6, 0));
    world.run_system_cached_with(send, walker).unwrap();
    (0..200).for_each(|_| run_tick(world));
    world.get::<Position>(walker).unwrap().cell() == at(6, 0)
}

#[test]
fn two_factions_block_each_other_unless_they_are_at_peace_or_one_is_dead() {
    let (mut app, [walker, guard]) = corridor(None);
    assert!(!walks_past(&mut app, walker));
    let world = app.world_mut();
    let kill = |In(agent), mut orders: Orders| (0..2).for_each(|_| orders.kill(agent));
    world.run_system_cached_with(kill, guard).unwrap();
    run_tick(world);
    assert!(world.entity(guard).contains::<Dead>());
    assert_eq!(world.resource::<Messages<Died>>().len(), 1);
    assert!(walks_past(&mut app, walker));

    let mut truce = Enmity::default();
    truce.set_enemies(Faction(4), Faction(3), false);
    for enmity in [truce, Enmity::only([])] {
        let (mut app, [walker, _]) = corridor(Some(enmity));
        assert!(walks_past(&mut app, walker));
    }
}

#[test]
fn enmity_is_saved_and_the_neutral_have_no_enemies() {
    let (mut sim, mut loaded) = (Sim::open(4), Sim::open(4));
    let mut enmity = sim.world().resource_mut::<Enmity>();
    assert!((0..=255).all(|other| !enmity.are_enemies(Faction(other), Faction::NEUTRAL)));
    enmity.set_enemies(Faction(7), Faction(7), true);
    loaded.load(&sim.save());
    let enmity = loaded.world().resource::<Enmity>();
    assert!(
        enmity.are_enemies(Faction(7), Faction(7)) && enmity.are_enemies(Faction(7), Faction(8))
    );
    assert!(!enmity.are_enemies(Faction(8), Faction(8)));
}

#[test]
fn a_corpse_keeps_its_time_across_a_save_and_a_revived_mob_stays() {
    let game = || {
        let mut sim = Sim::open(20);
        sim.app
            .add_species(SpeciesList::new([Species::new("wolf")]))
            .unwrap();
        sim
    };
    let (mut sim, mut loaded) = (game(), game());
    let [doomed, lucky] = [1, 5].map(|x| sim.spawn(at(x, 1), Mob::new("wolf")));
    sim.run(2);
    // Late in a tick, so that the save carries the messages.
    let kill =
        move |mut orders: Orders| [doomed, lucky].into_iter().for_each(|mob| orders.kill(mob));
    sim.app.add_systems(
        ThrongTick,
        kill.run_if(run_once).in_set(ThrongSystems::FirstStep),
    );
    sim.run(1);
    sim.order(|orders| orders.revive(lucky));
    loaded.load(&sim.save());
    for _ in 0..30 {
        sim.run(1);
        loaded.run(1);
        sim.assert_same(&mut loaded);
    }
    assert_eq!(sim.agents(), [lucky]);
    assert!(!sim.world().entity(lucky).contains::<Dead>());
}

#[derive(Component, Clone, Default, Serialize, Deserialize)]
struct Sitter(u32);

impl Brain for Sitter {
    const NAME: &'static str = "sitter";
    type Decision = ();
    type Scratch = ();
}

fn sit(mut sitters: Thinkers<Sitter>) {
    sitters.think_due(|agent, sitter, ()| {
        sitter.0 += 1;
        if agent.own_intents().next().is_none() {
            let _ = agent.hold(&Reserve::nearest("bench"), None);
        }
        Some(agent.tick() + 2)
    });
}

#[test]
fn the_dead_stay_down_think_nothing_and_hold_no_place_until_they_are_revived() {
    let mut sim = Sim::open(20);
    sim.app.add_brain::<Sitter>().add_think(Turn::GAME, sit);
    let (zone, agent) = (sim.zone, sim.spawn(at(1, 1), Sitter::default()));
    let bench = sim
        .world()
        .spawn(Place::new("bench", zone, at(3, 3), 1))
        .id();
    let sitters = |sim: &mut Sim| sim.read(move |places: Places| places.holders(bench).count());
    sim.order(|orders| orders.stun(agent, secs(900.0)));
    sim.run(2);
    sim.order(|orders| orders.kill(agent));
    sim.run(1);
    let thinks = sim.world().get::<Sitter>(agent).unwrap().0;
    sim.order(|orders| (orders.stop(agent), orders.stun(agent, secs(0.1))));
    let (walk, reserve) = (
        sim.start(agent, GoTo::new(at(5, 1))),
        sim.start(agent, Reserve::nearest("bench")),
    );
    sim.run(30);
    assert_eq!(
        (sim.doing(agent), sim.cell(agent), sitters(&mut sim)),
        (vec!["die"], at(1, 1), 0)
    );
    assert_eq!(sim.finish(reserve), Err(PlaceFailure::NoPlace.into()));
    assert_eq!(sim.world().get::<Sitter>(agent).unwrap().0, thinks);
    sim.order(|orders| orders.revive(agent));
    assert_eq!(sim.finish(walk), Ok(()));
    assert_eq!(sitters(&mut sim), 1);
}
