//! Agents and zones that go to other worlds.

use crate::kit::*;
use bevy_throng::{
    IdRange,
    job::{Items, JobOrders, Stow, Worker},
    mob::{Died, Player, Servant},
    save::{Ids, Snapshot, despawn_zone},
    state::LoadError,
    travel::{Leave, Leaving, TravelsWith},
    zone::{Address, ZoneName},
};
use throng_scenes::Rules;

fn name(text: &str) -> ZoneName {
    ZoneName::new(text).unwrap()
}

fn world(range: u16, zone: &str, grid: Grid) -> Sim {
    let mut settings = ThrongSettings::default();
    settings.ids = IdRange::new(range).unwrap();
    let mut sim = Sim::with(App::new(), grid, settings);
    sim.app
        .add_species(SpeciesList::new([Species::new("spirit")]))
        .unwrap();
    let own = sim.zone;
    sim.world().entity_mut(own).insert(name(zone));
    sim
}

fn field(range: u16, zone: &str) -> Sim {
    world(range, zone, Grid::open(12, 12).unwrap())
}

fn ids(sim: &mut Sim) -> Vec<AgentId> {
    sim.read(|agents: Agents| Vec::from_iter(agents.iter().map(|agent| agent.id)))
}

fn logs(sim: &mut Sim) -> u64 {
    sim.world().resource::<Items>().total("log")
}

#[test]
fn a_party_leaves_whole_and_nobody_dies() {
    let (mut town, mut cave) = (field(1, "town"), field(2, "cave"));
    town.listen::<Died>();
    town.listen::<Leaving>();
    let hero = town.spawn(at(0, 0), Player);
    let mule = town.spawn(at(9, 9), (TravelsWith(hero), Worker::default()));
    town.spawn(at(9, 8), TravelsWith(mule));
    town.spawn(at(1, 1), (Mob::new("spirit"), Servant::Summon(hero)));
    town.spawn(at(5, 5), ());
    cave.spawn(at(5, 5), ());
    let exit = Address {
        zone: name("cave"),
        cell: at(4, 4),
    };
    town.edit(MapEdit::OpenNamedPortal(at(6, 0), exit.clone()));
    town.run(1);
    town.order(|orders| orders.add_items(Stow::Carried(mule), "log", 3));
    let order = town.start(hero, Leave::by(at(6, 0)));
    assert!(town.finish(order).is_ok());
    let leaving = town.heard::<Leaving>();
    assert_eq!(
        (leaving.len(), leaving[0].1.agent, &leaving[0].1.to),
        (1, hero, &exit)
    );

    let (before, zone) = (ids(&mut town), cave.zone);
    assert_eq!(logs(&mut town), 3);
    let party = Save::take_agent(town.world(), hero).unwrap();
    assert_eq!(party.agent_ids().unwrap(), before[..4]);
    let arrived = party
        .load_agent(cave.world(), Ids::Keep, zone, exit.cell)
        .unwrap();
    assert_eq!(
        party.load_agent(cave.world(), Ids::Keep, zone, exit.cell),
        Err(LoadError::AgentExists(before[0]))
    );
    town.run(40);
    cave.run(40);
    assert_eq!((ids(&mut town), ids(&mut cave).len()), (vec![before[4]], 5));
    assert!(town.heard::<Died>().is_empty());
    assert_eq!((logs(&mut town), logs(&mut cave)), (0, 3));
    assert_eq!(
        cave.world().get(arrived.agents[1]),
        Some(&TravelsWith(arrived.agents[0]))
    );
    assert!(
        arrived
            .agents
            .iter()
            .all(|&agent| cave.cell(agent).distance(exit.cell) <= 3)
    );

    // Guests do not move a world out of its own range, also across a save.
    let save = cave.save();
    cave.load(&save);
    let [native, stranger] = [&mut cave, &mut town].map(|sim| {
        let new = sim.spawn(at(0, 0), ());
        sim.run(1);
        sim.world().get::<Agent>(new).unwrap().id().unwrap().0
    });
    assert_eq!((native, stranger), ((2 << 34) + 1, (1 << 34) + 5));
}

#[test]
fn an_arrival_on_a_wall_off_the_map_or_of_an_unknown_species_is_refused() {
    let (mut town, mut cave) = (field(1, "town"), world(2, "cave", ascii("..#\n...")));
    town.app
        .add_species(SpeciesList::new([Species::new("yeti")]))
        .unwrap();
    let [plain, yeti] = [
        town.spawn(at(0, 0), ()),
        town.spawn(at(1, 1), Mob::new("yeti")),
    ];
    town.run(2);
    cave.run(1);
    let (before, zone) = (cave.hash(), cave.zone);
    for (agent, cell, error) in [
        (plain, at(2, 0), LoadError::Closed(at(2, 0))),
        (plain, at(3, 0), LoadError::OffMap(at(3, 0))),
        (yeti, at(0, 0), LoadError::UnknownSpecies("yeti".into())),
    ] {
        let save = Save::of_agent(town.world(), agent).unwrap();
        assert_eq!(
            save.load_agent(cave.world(), Ids::Keep, zone, cell),
            Err(error)
        );
        assert!(cave.hash() == before);
    }
}

#[test]
fn a_zone_moves_to_another_world_and_its_portal_finds_its_name_there() {
    let (mut first, mut second) = (field(1, "town"), field(2, "moor"));
    let (town, walker) = (first.zone, first.spawn(at(0, 0), ()));
    let cave = || (Zone::new(Grid::open(5, 5).unwrap()), name("cave"));
    let (entrance, zone, exit) = (at(3, 0), first.world().spawn(cave()).id(), at(2, 2));
    first.edit(MapEdit::OpenPortal {
        entrance,
        zone,
        exit,
    });
    first.run(1);
    let id = first.world().get::<Agent>(walker).unwrap().id();
    let save = Save::of_zone(first.world(), town).unwrap();
    despawn_zone(first.world(), town).unwrap();

    second.spawn(at(1, 1), ());
    second.run(1);
    let loaded = save.load_zone(second.world(), Ids::Keep).unwrap();
    let (town, walker) = (loaded.subject.unwrap(), loaded.agents[0]);
    second.run(1);
    let zones = second.world().resource::<Zones>();
    assert_eq!(
        (
            zones.named(&name("town")),
            zones.grid(town).unwrap().portal(entrance)
        ),
        (Some(town), None)
    );
    assert_eq!(
        zones.named_portal(town, entrance),
        Some(&Address {
            zone: name("cave"),
            cell: exit
        })
    );
    assert_eq!(second.world().get::<Agent>(walker).unwrap().id(), id);

    let cave = second.world().spawn(cave()).id();
    second.run(1);
    let order = second.start(walker, GoTo::new(Target::InZone(cave, at(4, 4))));
    assert!(second.finish(order).is_ok());
    assert_eq!(second.position(walker).zone(), cave);
}

#[test]
fn leaving_where_there_is_no_portal_fails() {
    let mut town = field(1, "town");
    let agent = town.spawn(at(0, 0), ());
    let order = town.start(agent, Leave);
    assert_eq!(town.finish(order), Err(Failure::NoTarget));
    assert!(
        ["", "a\nb", &"x".repeat(256)]
            .iter()
            .all(|bad| ZoneName::new(bad).is_err())
    );
}

#[test]
fn a_snapshot_that_is_encoded_later_and_elsewhere_is_the_save_of_its_tick() {
    for &(_, rules) in Rules::NAMED {
        let mut sim = Sim::scene(&config(rules, 60, 1));
        sim.run(40);
        let (snapshot, save) = (Snapshot::of_world(sim.world()).unwrap(), sim.save());
        sim.run(10);
        let encoded = std::thread::spawn(|| snapshot.encode()).join().unwrap();
        assert!(encoded.as_bytes() == save.as_bytes(), "{rules:?}");
    }
}
