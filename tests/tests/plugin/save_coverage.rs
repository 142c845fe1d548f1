//! What a game puts on an agent comes back, is declared as rebuilt, or fails the save.

use crate::kit::*;
use bevy_ecs::entity_disabling::Disabled;
use bevy_throng::{
    save::{Ids, SaveError, Snapshot},
    state::ModelId,
    travel::TravelsWith,
};
use bevy_transform::prelude::Transform;

#[derive(Component, Default)]
struct Health;

#[derive(Component)]
#[require(Health)]
struct Body;

#[derive(Component, Clone, Serialize, Deserialize)]
#[require(Health)]
struct Hero;

impl Saved for Hero {
    const NAME: &'static str = "hero";
}

#[derive(Component)]
struct Hat;

fn failure(sim: &mut Sim) -> String {
    Save::of_world(sim.world()).unwrap_err().to_string()
}

#[test]
fn an_undeclared_component_fails_every_kind_of_save_with_the_lines_that_mend_it() {
    let mut sim = Sim::open(8);
    let (agent, zone) = (sim.spawn(at(1, 1), (Health, Disabled)), sim.zone);
    let error = failure(&mut sim);
    let lines = [
        "`plugin::save_coverage::Health`",
        "`app.save_component::<Health>()`",
        "`app.declare_rebuilt::<Health>()`",
        "`app.declare_crate_rebuilt(\"plugin\")`",
    ];
    assert!(lines.iter().all(|line| error.contains(line)), "{error}");
    assert!(Save::of_zone(sim.world(), zone).is_err());
    assert!(Save::of_agent(sim.world(), agent).is_err());
    assert!(Snapshot::of_world(sim.world()).is_err());
    sim.app.declare_rebuilt::<Health>();
    sim.save();
}

#[test]
fn a_zone_and_an_item_are_checked_too_and_only_what_is_in_the_save() {
    let mut sim = Sim::open(8);
    let (agent, zone) = (sim.spawn(at(1, 1), ()), sim.zone);
    sim.world().spawn(Health);
    sim.world().spawn((Transform::default(), ChildOf(zone)));
    sim.save();
    let item = sim.world().spawn((ModelId::default(), Hat)).id();
    assert!(failure(&mut sim).contains("Hat"));
    sim.world().despawn(item);
    sim.world().entity_mut(zone).insert(Health);
    assert!(failure(&mut sim).contains("Health"));
    assert!(Save::of_agent(sim.world(), agent).is_ok());
}

#[test]
fn one_line_covers_a_crate_or_what_a_rebuilt_component_requires() {
    let lines: [fn(&mut App) -> &mut App; 2] = [
        |app| app.declare_rebuilt::<(Body, Hat)>(),
        |app| app.declare_crate_rebuilt("plugin"),
    ];
    for line in lines {
        let mut sim = Sim::open(8);
        line(&mut sim.app);
        sim.spawn(at(1, 1), (Body, children![(Hat, children![()])]));
        sim.save();
    }
}

#[test]
fn a_required_component_is_covered_only_beside_a_rebuilt_one() {
    let mut sim = Sim::open(8);
    sim.app.save_component::<Hero>().declare_rebuilt::<Body>();
    sim.spawn(at(1, 1), Hero);
    assert!(failure(&mut sim).contains("Health"));
}

#[test]
fn a_child_comes_back_with_an_id_and_fails_the_save_without_one() {
    let mut sim = Sim::open(8);
    let agent = sim.spawn(at(1, 1), (Name::new("Ada"), Transform::default()));
    let place = Transform::from_xyz(1.0, 2.0, 3.0);
    let sword = (Name::new("sword"), place, ChildOf(agent));
    let sword = sim.world().spawn(sword).id();
    assert!(failure(&mut sim).contains("`app.declare_rebuilt::<Children>()`"));
    sim.world().entity_mut(sword).insert(ModelId::default());
    let hat = sim.world().spawn((Hat, ChildOf(sword))).id();
    assert!(failure(&mut sim).contains("`app.declare_rebuilt::<Hat>()`"));
    sim.world().despawn(hat);

    let save = sim.save();
    let agent = sim.load(&save)[0];
    let world = sim.world();
    let sword = world.get::<Children>(agent).unwrap()[0];
    let names = [agent, sword].map(|one| world.get::<Name>(one).unwrap().as_str());
    assert_eq!((names, world.get(sword)), (["Ada", "sword"], Some(&place)));

    let socket = world.spawn(ChildOf(agent)).id();
    sim.app.declare_rebuilt::<Children>();
    sim.save();
    sim.world().entity_mut(sword).insert(ChildOf(socket));
    assert!(failure(&mut sim).contains("without its parent"));
}

#[test]
fn a_saved_relationship_brings_back_its_other_end() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[relationship(relationship_target = Pupils)]
    struct PupilOf(Entity);
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[relationship_target(relationship = PupilOf)]
    struct Pupils(Vec<Entity>);
    impl Saved for PupilOf {
        const NAME: &'static str = "pupil_of";
    }
    impl Saved for Pupils {
        const NAME: &'static str = "pupils";
    }
    let mut sim = Sim::open(8);
    let master = sim.spawn(at(1, 1), ());
    sim.spawn(at(2, 1), PupilOf(master));
    assert!(failure(&mut sim).contains("save_component::<PupilOf>"));
    sim.app.save_component::<PupilOf>();
    for _ in 0..2 {
        let save = sim.save();
        let agents = sim.load(&save);
        assert_eq!(sim.world().get::<Pupils>(agents[0]).unwrap().0, [agents[1]]);
        sim.app.save_component::<Pupils>();
    }
}

#[test]
fn a_failed_hand_over_leaves_the_whole_party_as_it_was() {
    let mut sim = workshop();
    let hero = sim.spawn(at(1, 1), ());
    let pet = sim.spawn(at(2, 1), (TravelsWith(hero), Health));
    let chop = sim.start(hero, Chop(5));
    sim.run(1);
    let before = sim.hash();
    let error = Save::take_agent(sim.world(), hero).unwrap_err();
    assert!(matches!(error, SaveError::UndeclaredComponent { entity, .. } if entity == pet));
    assert_eq!(sim.hash(), before);
    assert!(sim.world().get::<Health>(pet).is_some());
    assert_eq!(sim.finish(chop), Ok(()));
}

#[test]
fn an_agent_that_is_a_child_of_one_who_leaves_is_not_lost() {
    let mut sim = Sim::open(8);
    let (horse, zone) = (sim.spawn(at(1, 1), ()), sim.zone);
    let rider = sim.spawn(at(1, 1), ChildOf(horse));
    let save = Save::take_agent(sim.world(), horse).unwrap();
    sim.run(1);
    assert_eq!(sim.agents(), [rider]);
    save.load_agent(sim.world(), Ids::Keep, zone, at(2, 2))
        .unwrap();
    assert_eq!(sim.agents().len(), 2);
}
