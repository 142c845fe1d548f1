//! No message is lost or doubled because a save and a load lie between its writer and its reader.

use crate::kit::*;
use bevy_throng::{
    brain::Turn,
    job::{Job, JobDone, Worker},
    movement::{Displaced, Stepped, Stranded},
    nav::{Goal, RouteQuery},
    route::{RouteFound, Routes},
    state::{IntakeReader, SavedMessage, StoreAppExt},
};

#[derive(Message, Clone, Serialize, Deserialize)]
struct Shout(Entity);

impl SavedMessage for Shout {
    const NAME: &'static str = "shout";
}

#[derive(Resource, Default)]
struct Log(Vec<(u32, &'static str)>);

fn log<M: Message>(mut all: MessageReader<M>, clock: Res<TickClock>, mut log: ResMut<Log>) {
    let name = std::any::type_name::<M>().rsplit("::").next().unwrap();
    log.0.extend(all.read().map(|_| (clock.tick(), name)));
}

fn log_intake(mut shouts: IntakeReader<Shout>, clock: Res<TickClock>, mut log: ResMut<Log>) {
    log.0
        .extend(shouts.read().map(|_| (clock.tick(), "intake")));
}

/// What the intake and the readers in `Act` hear in 40 ticks.
fn heard(reloads: bool) -> Vec<(u32, &'static str)> {
    let mut sim = yard(ascii("......\n......\n......"));
    let readers = (
        log::<JobDone>,
        log::<RouteFound>,
        log::<Displaced>,
        log::<Stranded>,
        log::<Stepped>,
        log::<Shout>,
        |mut shouts: MessageReader<Shout>, agents: Query<&Agent>| {
            assert!(shouts.read().all(|shout| agents.contains(shout.0)));
        },
    );
    sim.app
        .init_resource::<Log>()
        .save_message::<Shout>()
        .add_intake(Turn::GAME, |_| true, log_intake)
        .add_systems(ThrongTick, readers.chain().in_set(ThrongSystems::Act));
    let first = sim.zone;
    let zone = Zone::new(Grid::open(6, 3).unwrap()).reporting_steps();
    sim.zone = sim.world().spawn(zone).id();
    let zone = sim.zone;
    hire(&mut sim, at(0, 0), Worker::default());
    sim.spawn(at(5, 2), ());
    sim.world().spawn(Job::new("dig", zone, at(3, 0)));
    sim.world().despawn(first);
    for tick in 0..40 {
        let zone = sim.zone;
        if tick == 3 {
            let agent = sim.agents()[0];
            sim.world().write_message(Shout(agent));
            sim.edit(MapEdit::Set(at(5, 2), Terrain::WALL));
            sim.read(move |mut routes: Routes, zones: Res<Zones>| {
                let from = zones.spot(zone, at(0, 1)).unwrap();
                routes.request(RouteQuery::new(from, Goal::nearest_of([at(4, 1)])), 0);
            });
        }
        if reloads {
            let save = sim.save();
            sim.load(&save);
        }
        // It comes behind the one that the load sends again.
        if tick == 3 {
            let agent = sim.agents()[0];
            sim.world().write_message(Shout(agent));
        }
        sim.run(1);
    }
    std::mem::take(&mut sim.world().resource_mut::<Log>().0)
}

#[test]
fn a_game_that_is_reloaded_before_every_tick_hears_the_same() {
    let plain = heard(false);
    for name in ["JobDone", "RouteFound", "Displaced", "Stepped", "Shout"] {
        assert!(plain.iter().any(|entry| entry.1 == name), "{name}");
    }
    assert_eq!(plain.iter().filter(|entry| entry.1 == "intake").count(), 2);
    assert_eq!(heard(true), plain);
}
