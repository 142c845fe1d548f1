//! Going back in one world, beside a run that never does.

use crate::kit::*;
use bevy_ecs::entity_disabling::Disabled;
use bevy_throng::{
    combat::{Building, Gate},
    movement::ClaimsCell,
    nav::Toll,
    save::Checkpoint,
    spatial::Faction,
    state::{LoadError, StateHash},
    zone::MapChanged,
};
use proptest::prelude::*;
use throng_scenes::Rules;

fn take(sim: &mut Sim) -> Checkpoint {
    Checkpoint::take(sim.world()).unwrap()
}

/// What a game does before a tick. It follows from the seed and the model alone.
fn meddle(sim: &mut Sim, seed: u64) {
    let rng = &mut ThrongRng::new(seed, sim.tick().into());
    let mut all = sim
        .world()
        .query_filtered::<(&Agent, Entity, &Position), Allow<Disabled>>();
    let mut agents = Vec::from_iter(
        all.iter(sim.app.world())
            .map(|(own, agent, &at)| (own.id(), agent, at)),
    );
    agents.sort_by_key(|own| own.0);
    let [(_, agent, at), (_, other, there)] =
        [(); 2].map(|()| agents[rng.below(agents.len() as u32) as usize]);
    let (zone, cell) = (at.zone(), rng.cell_in(Area::around(at.cell(), 3)));
    let edit = |sim: &mut Sim, edit| sim.order(|orders| orders.edit(zone, edit));
    let newcomer = Agent::at(cell).in_zone(zone);
    match rng.below(26) {
        0 => _ = sim.world().despawn(agent),
        1 => sim.order(|orders| orders.kill(agent)),
        2 => {
            _ = sim
                .world()
                .spawn((newcomer, Mind::wander(), Solid::default()))
        }
        3 => _ = sim.world().spawn((newcomer, Building, Faction(7))),
        4 => _ = sim.world().spawn((newcomer, Gate, Faction(7))),
        5 => edit(sim, MapEdit::Fill(Area::around(cell, 1), Terrain::WALL)),
        6 => edit(sim, MapEdit::Set(cell, Terrain::GROUND)),
        7 => edit(
            sim,
            MapEdit::Toll(MoveClass::WALKER, Area::around(cell, 2), Toll(30)),
        ),
        8 => edit(sim, MapEdit::Link(cell, at.cell())),
        9 => edit(
            sim,
            MapEdit::OpenPortal {
                entrance: cell,
                zone: there.zone(),
                exit: there.cell(),
            },
        ),
        10 => {
            _ = sim.start(
                agent,
                Task::sequence([GoTo::new(other).within(1).into(), GoTo::new(cell).into()]),
            )
        }
        11 => _ = sim.world().entity_mut(agent).insert(Disabled),
        12 => agents
            .iter()
            .for_each(|own| _ = sim.world().entity_mut(own.1).remove::<Disabled>()),
        13 => _ = sim.world().entity_mut(agent).insert((ClaimsCell, Drafted)),
        14 => _ = sim.world().entity_mut(agent).remove::<(Solid, Mind)>(),
        15 => {
            let cellar = sim.world().spawn(Zone::new(Grid::open(9, 9).unwrap())).id();
            sim.order(|orders| orders.teleport(agent, Target::InZone(cellar, Cell::new(4, 4))));
        }
        16 => {
            let zones = sim.app.world().resource::<Zones>();
            let cellar = zones
                .iter()
                .find(|(_, grid)| grid.size().width() == 9)
                .map(|own| own.0);
            cellar.map(|cellar| sim.world().despawn(cellar));
        }
        _ => {}
    }
}

fn assert_is(sim: &mut Sim, wanted: &StateHash, what: &str) {
    let found = sim.hash();
    let stores = Vec::from_iter(found.differences(wanted));
    assert!(
        stores.is_empty(),
        "{what}, at tick {}: {stores:?}",
        sim.tick()
    );
}

proptest! {
    #![proptest_config(seeded(2))]
    #[test]
    fn every_scene_goes_on_as_it_did_from_any_checkpoint(seed in any::<u64>().no_shrink()) {
        const TICKS: usize = 60;
        for (rules, agents) in [(Rules::Wander, 40), (Rules::Village, 60), (Rules::Dungeon, 60), (Rules::Colony, 12), (Rules::Siege, 150), (Rules::Hills, 40)] {
            let mut config = config(rules, agents, seed);
            config.solid |= seed % 2 == 0;
            let (mut sim, rng) = (Sim::scene(&config), &mut ThrongRng::new(seed, 1));
            sim.hurry(rng.between(1, 150));
            let (mut hashes, mut checkpoints, mut now) = (Vec::new(), Vec::new(), 0);
            while hashes.len() < TICKS {
                match hashes.get(now) {
                    Some(hash) => assert_is(&mut sim, hash, &format!("{rules:?} has gone another way")),
                    None => {
                        hashes.push(sim.hash());
                        checkpoints.push(take(&mut sim));
                    }
                }
                if rng.below(7) == 0 {
                    // It may lie ahead, too.
                    now = hashes.len().saturating_sub(1 + rng.below(9) as usize);
                    checkpoints[now].restore(sim.world()).unwrap();
                    assert_is(&mut sim, &hashes[now], &format!("{rules:?} has not come back"));
                }
                meddle(&mut sim, seed);
                sim.run(1);
                now += 1;
            }
        }
    }
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Errand {
    to: Entity,
    walk: IntentHandle,
    gold: u32,
    #[serde(skip)]
    note: &'static str,
}

impl Saved for Errand {
    const NAME: &'static str = "errand";
}

#[derive(Component)]
struct Look;

#[derive(Resource, Default)]
struct Dressed(u32);

#[test]
fn entities_and_handles_stay_and_the_despawned_come_back() {
    let mut sim = Sim::open(30);
    sim.app
        .save_component::<Errand>()
        .init_resource::<Dressed>();
    sim.app.add_observer(
        |new: On<Add, Agent>, mut dressed: ResMut<Dressed>, mut commands: Commands| {
            dressed.0 += 1;
            commands.entity(new.entity).insert(Look).with_child(Look);
        },
    );
    let [porter, clerk, buyer] = [1, 2, 3].map(|y| sim.spawn(at(1, y), ()));
    let (walk, lamp) = (
        sim.start(porter, GoTo::new(at(9, 1))),
        sim.world().spawn_empty().id(),
    );
    for (agent, to) in [(porter, buyer), (clerk, lamp)] {
        sim.world().entity_mut(agent).insert(Errand {
            to,
            walk,
            gold: 5,
            note: "kept",
        });
    }
    sim.run(5);
    let (checkpoint, cell) = (take(&mut sim), sim.cell(porter));
    assert_eq!(sim.finish(walk), Ok(()));
    sim.world().get_mut::<Errand>(clerk).unwrap().gold = 0;
    sim.world().despawn(buyer);
    let stranger = sim.spawn(at(5, 5), ());
    sim.world().entity_mut(clerk).insert(ChildOf(stranger));
    sim.run(1);

    let successors = checkpoint.restore(sim.world()).unwrap().successors;
    let [(gone, back)] = successors[..] else {
        panic!("{successors:?}")
    };
    assert_eq!(
        (gone, sim.cell(back), sim.cell(porter)),
        (buyer, at(1, 3), cell)
    );
    assert!(sim.world().get_entity(stranger).is_err());
    let [porters, clerks] =
        [porter, clerk].map(|agent| sim.world().get::<Errand>(agent).unwrap().clone());
    assert_eq!((porters.to, porters.walk), (back, walk));
    assert_eq!((clerks.to, clerks.gold, clerks.note), (lamp, 5, "kept"));
    assert!(sim.read(move |agents: Agents| agents.intent(walk).is_some()));
    // Once each for the three, the stranger and the one who has come back.
    assert_eq!(sim.world().resource::<Dressed>().0, 5);
    assert_eq!(
        sim.world().query::<&Look>().iter(sim.app.world()).count(),
        6
    );
    assert_eq!(
        checkpoint.restore(sim.world()).unwrap().successors,
        successors
    );
    sim.order(|orders| orders.cancel(walk)).unwrap();
    sim.run(40);
    assert!(sim.cell(porter).x < 9);
}

#[test]
fn only_what_has_been_edited_of_a_map_is_copied_and_reported() {
    let mut sim = Sim::open(300);
    sim.run(1);
    let (first, second) = (take(&mut sim), take(&mut sim));
    assert!(
        first.bytes() > 90_000 && second.bytes() < 1_000,
        "{first:?} {second:?}"
    );
    let wall = Area::new(at(4, 7), at(9, 7));
    sim.edit(MapEdit::Fill(wall, Terrain::WALL));
    sim.run(1);
    sim.listen::<MapChanged>();
    sim.run(2);
    let before = sim.heard::<MapChanged>().len();
    second.restore(sim.world()).unwrap();
    sim.run(2);
    let heard = sim.heard::<MapChanged>().into_iter().skip(before);
    assert_eq!(
        Vec::from_iter(heard.map(|(_, change)| change.area)),
        [Some(wall)]
    );
    let walker = sim.spawn(at(5, 5), ());
    let walk = sim.start(walker, GoTo::new(at(5, 7)));
    assert_eq!(sim.finish(walk), Ok(()));
}

#[test]
fn a_checkpoint_outlasts_a_load_and_is_refused_by_another_world() {
    let mut sim = Sim::scene(&config(Rules::Village, 30, 1));
    sim.run(5);
    let (save, mut other) = (sim.save(), Sim::empty());
    sim.run(5);
    let (checkpoint, hash) = (take(&mut sim), sim.hash());
    sim.load(&save);
    checkpoint.restore(sim.world()).unwrap();
    assert_is(&mut sim, &hash, "after a load");
    sim.run(5);
    assert_eq!(
        checkpoint.restore(other.world()),
        Err(LoadError::OtherWorld)
    );
}

#[test]
fn a_pose_glides_to_where_a_rollback_has_put_its_agent() {
    let mut sim = crate::poses::framed(60, 10.0);
    let agent = sim.spawn(at(5, 5), Pose::default());
    let place = |sim: &mut Sim| crate::poses::frame(sim, agent).translation();
    let start = (0..12).map(|_| place(&mut sim)).last().unwrap();
    let before = take(&mut sim);
    sim.start(agent, GoTo::new(at(8, 5)));
    let mut last = (0..120).map(|_| place(&mut sim)).last().unwrap();
    assert_eq!(last.distance(start), 3.0);
    before.restore(sim.world()).unwrap();
    for _ in 0..40 {
        let now = place(&mut sim);
        assert!(now.distance(last) < 0.6, "from {last} to {now}");
        last = now;
    }
    assert_eq!(last, start);
}

#[test]
fn a_game_can_follow_an_entity_that_comes_back_again_and_again_and_names_go_back() {
    let mut sim = Sim::open(8);
    let mut held = sim.spawn(at(1, 1), ());
    let other = sim.spawn(at(2, 2), Name::new("Al"));
    let mut undos = Vec::new();
    for _ in 0..2 {
        sim.run(1);
        undos.push(Checkpoint::take(sim.world()).unwrap());
    }
    for undo in [1, 1, 0, 1, 0] {
        sim.world().despawn(held);
        sim.world().entity_mut(other).insert(Name::new("Bob"));
        let rewound = undos[undo].restore(sim.world()).unwrap();
        held = (rewound
            .successors
            .iter()
            .find(|pair| pair.0 == held)
            .unwrap())
        .1;
        assert_eq!(sim.cell(held), at(1, 1));
        assert_eq!(sim.world().get::<Name>(other).unwrap().as_str(), "Al");
    }
}
