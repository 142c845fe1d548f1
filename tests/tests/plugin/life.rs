//! Enemies and death, in a game that has no mobs.

use crate::kit::*;
use bevy_throng::{
    CorePlugin,
    life::Died,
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
