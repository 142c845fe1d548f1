//! Every built-in section of a save, in every version that has been written. The files in
//! `tests/sections` are never changed: a new version gets a new one.

use crate::kit::*;
use bevy_asset::prelude::*;
use bevy_ecs::entity_disabling::Disabled;
use bevy_throng::{
    brain::{Actors, Brain, BrainAppExt},
    combat::{Blow, Breakable, Building, Gate, Health, Missile, Wall, Weapon},
    job::{Job, JobOrders, Storage, Stow, TakeJob, Worker},
    mob::{Attack, Loot, Player, Servant, SpawnArea, SpawnList, ZoneSpawns},
    movement::{ClaimsCell, DangerMap, Fields},
    nav::{Direction, Goal, RouteQuery, Toll},
    route::Routes,
    sense::{Cone, FogOfWar, Hearing, Lookout, Noise},
    spatial::Faction,
    travel::TravelsWith,
    unit::{Unit, UnitOrder},
    zone::{Address, ZoneName},
};
use std::{collections::BTreeSet, path::PathBuf};
use throng_scenes::load_scene;

/// The file that today's versions are in. After raising one, name a new file here.
const NEWEST: &str = "sections/11.save";

#[derive(Component, Clone, Serialize, Deserialize)]
struct Foreman(u8);

impl Brain for Foreman {
    const NAME: &'static str = "foreman";
    type Decision = ();
    type Scratch = ();
}

impl Saved for Foreman {
    const NAME: &'static str = "foreman";
}

#[derive(Resource, Clone, Serialize, Deserialize)]
struct Weather(i32);

impl Saved for Weather {
    const NAME: &'static str = "weather";
}

fn path(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), name].iter().collect()
}

fn game() -> Sim {
    let mut app = App::new();
    app.add_plugins(AssetPlugin {
        watch_for_changes_override: Some(false),
        ..Default::default()
    });
    let mut settings = ThrongSettings::default();
    (settings.route_budget, settings.background_route_budget) = (0, 1);
    let mut sim = Sim::with(app, Grid::open(24, 24).unwrap(), settings);
    add_chop(&mut sim);
    let mut crow = Species::new("crow");
    crow.looter = true;
    const HUNGER: Fact<i32> = Fact::new("hunger");
    let stray = Method::new("stray").then(Step::go_to(Aim::cell(at(99, 99))));
    let live = Compound::ordered("live")
        .method(stray)
        .method(Method::new("nap").then(Step::wait(9, 9)));
    let queue = Method::new("queue")
        .then(Step::hold(Reserve::nearest("bed")))
        .then(Step::wait(9, 9));
    let toil = Compound::ordered("live")
        .method(queue)
        .method(TakeJob::any().method("work"));
    sim.app
        .add_domain(Domain::new("porter").task(toil))
        .unwrap();
    sim.app
        .add_brain::<Foreman>()
        .save_component::<Foreman>()
        .save_resource::<Weather>()
        .add_condition("always", |In(_)| true);
    sim.app.add_species(SpeciesList::new([crow])).unwrap();
    sim.app
        .add_domain(Domain::new("sleeper").need(HUNGER, 6.0).task(live))
        .unwrap();
    sim
}

/// A zone in which a crowd makes for a gate.
fn add_traffic(sim: &mut Sim) -> Entity {
    let mut grid = Grid::open(120, 20).unwrap();
    grid.fill(Area::new(at(90, 1), at(90, 19)), Terrain::WALL)
        .unwrap();
    let road = sim.world().spawn(Zone::new(grid)).id();
    for cell in Area::new(at(0, 0), at(14, 19)).cells() {
        let agent = sim.world().spawn(Agent::at(cell).in_zone(road)).id();
        if cell.x == 14 {
            sim.world().entity_mut(agent).insert(Solid::default());
        }
        sim.start(agent, GoTo::new(at(110, 5)));
    }
    road
}

/// A zone in which a fight has begun, and its raider.
fn add_battle(sim: &mut Sim) -> (Entity, Entity) {
    let mut grid = Grid::open(40, 12).unwrap();
    grid.fill(Area::new(at(20, 1), at(20, 11)), Terrain::CHASM)
        .unwrap();
    let walls = Breakable::new([Wall::new(Terrain::CHASM, 20)]);
    let field = sim
        .world()
        .spawn((Zone::new(grid), walls, FogOfWar::default()))
        .id();
    let agent = |x, y| Agent::at(at(x, y)).in_zone(field);
    let bow = Weapon::new(Blow::new(1), secs(9.0))
        .reaching(9)
        .shooting(Missile::new(2))
        .loud(9);
    sim.world()
        .spawn((agent(23, 5).side(2), Building, Unit::default(), bow));
    sim.world().spawn((agent(20, 0), Gate, Health::new(9)));
    let senses = (
        Lookout::default(),
        Hearing::default(),
        Cone::new(90, Direction::East),
    );
    let raider = sim
        .world()
        .spawn((agent(19, 8), Unit::default(), Faction::MOBS, senses))
        .id();
    sim.world().spawn((agent(1, 1), Hearing::default()));
    let pair = [3, 4].map(|y| sim.world().spawn((agent(30, y), Unit::default())).id());
    sim.order(|orders| {
        orders.command([raider], UnitOrder::Storm(at(38, 8)));
        orders.command(pair, UnitOrder::Move(at(38, 9)).formation(Formation::Line));
    });
    let rest = Task::new(Wait(secs(9.0))).only_while(Criterion::Game("always"));
    sim.start(raider, Task::fallback([rest]).repeat(2).resuming());
    (field, raider)
}

/// A zone with heights and drops, in which one agent ends off the centre of its cell and one is moved from outside.
fn add_bridge(sim: &mut Sim) {
    let bridge = Zone::new(crate::heights::bridge(5.0).into_grid());
    let bridge = sim.world().spawn(bridge).id();
    let agent = |x| Agent::at(at(x, 1)).in_zone(bridge);
    sim.world().spawn((agent(8), FollowsTransform::Upright));
    let walker = sim.world().spawn(agent(1)).id();
    sim.start(walker, GoTo::new(at(2, 1)).ending_at([0.2, 0.4].into()));
}

/// A world that has something in every section.
fn sample() -> Save {
    let mut sim = game();
    let (zone, server) = (sim.zone, sim.world().resource::<AssetServer>().clone());
    let links = (
        ZoneMap(server.load("far.map")),
        ZoneSpawns(server.load("far.spawns.ron")),
    );
    let far = sim
        .world()
        .spawn((
            Zone::new(Grid::open(4, 4).unwrap()).reporting_steps(),
            links,
        ))
        .id();
    sim.world().insert_resource(Weather(-3));
    let by_the_wall = bevy_transform::prelude::Transform::from_xyz(3.0, 0.0, 3.0);
    sim.world()
        .spawn((Place::new("bed", zone, at(3, 3), 1), by_the_wall));
    let [host, guest] =
        [at(1, 1), at(2, 1)].map(|cell| sim.spawn(cell, (Ties::default(), ClaimsCell)));
    let (hero, foreman) = (
        sim.spawn(at(9, 9), (Player, Name::new("hero"))),
        sim.spawn(at(5, 5), Foreman(7)),
    );
    let [victim, crow] = [at(10, 9), at(12, 12)].map(|cell| sim.spawn(cell, Mob::new("crow")));
    sim.spawn(at(8, 9), (Mob::new("crow"), Servant::Slave(crow)));
    sim.spawn(at(20, 20), Mind::new("sleeper"));
    let giant = sim
        .world()
        .spawn((Agent::at(at(0, 14)).side(2), Solid::holding_ground()))
        .id();
    sim.start(giant, GoTo::new(at(22, 19)));
    sim.spawn(at(9, 8), TravelsWith(hero));
    sim.world()
        .entity_mut(far)
        .insert(ZoneName::new("far").unwrap());
    let beyond = Address {
        zone: ZoneName::new("beyond").unwrap(),
        cell: at(2, 2),
    };
    sim.edit(MapEdit::OpenNamedPortal(at(23, 0), beyond));
    let frozen = sim.spawn(at(0, 9), ());
    let porter = Worker::default()
        .with_priority("cook", None)
        .with_skill("joinery", 2)
        .within(Area::around(at(9, 9), 20));
    (0..3).for_each(|x| _ = sim.spawn(at(14 + x, 1), (Mind::new("porter"), porter.clone())));
    sim.spawn(at(14, 3), (Mind::new("porter"), Drafted));
    let hired = Worker::specialist().within_cells([at(1, 2), at(7, 2)]);
    sim.spawn(
        at(14, 4),
        hired.working_for(bevy_throng::spatial::Faction(7)),
    );
    let hall = Job::new("raise", zone, at(0, 0)).covering(Area::around(at(4, 21), 1));
    sim.world().spawn(hall.needing("beam", 2));
    sim.world().spawn(
        Job::new("build", zone, at(2, 20))
            .needing("log", 3)
            .yielding("chair", 1)
            .needing_skill("joinery", 1),
    );
    sim.world()
        .spawn(Job::on_agent("cook", crow).for_owner(hero));
    sim.world()
        .spawn(Storage::container(zone, at(20, 12), 30).accepting(["log"]));
    sim.order(|orders| orders.add_items(Stow::Cell(zone, at(15, 2)), "log", 8));
    sim.edit(MapEdit::Toll(
        MoveClass::SWIMMER,
        Area::around(at(6, 18), 1),
        Toll(20),
    ));
    sim.order(|orders| {
        orders.edit(
            zone,
            MapEdit::OpenPortal {
                entrance: at(23, 23),
                zone: far,
                exit: at(1, 1),
            },
        );
        orders.set_spawns(
            zone,
            SpawnList::new([SpawnArea::new("crow", 1, Area::around(at(20, 3), 1))]),
        );
        orders.set_tie(host, guest, 300);
    });
    sim.start(host, Task::new(Talk::default()).target(guest));
    sim.start(hero, Reserve::nearest("bed"));
    sim.start(
        frozen,
        Task::sequence([GoTo::new(at(9, 12)).into(), Chop(3).into()]),
    );
    let road = add_traffic(&mut sim);
    let (field, raider) = add_battle(&mut sim);
    add_bridge(&mut sim);
    sim.run(6);
    sim.world().entity_mut(frozen).insert(Disabled);
    let beside_crow = sim.cell(crow);
    sim.world().spawn(Loot::new(zone, beside_crow));
    sim.start(hero, Task::new(Attack::new(3, secs(1.0))).target(victim));
    sim.read(
        move |mut actors: Actors<Foreman>, mut routes: Routes, zones: Res<Zones>| {
            actors.with(foreman, |actor| actor.act(&Chop(40), None).unwrap());
            let goal = Goal::nearest_of([at(22, 20), at(20, 22)])
                .within(1)
                .or_closest();
            routes.request(
                RouteQuery::new(zones.spot(zone, at(0, 0)).unwrap(), goal),
                2,
            );
        },
    );
    let cut_off = sim.world().spawn(Agent::at(at(89, 9)).in_zone(road)).id();
    sim.start(cut_off, GoTo::new(at(90, 9)).or_closest());
    let stroller = sim.world().spawn(Agent::at(at(0, 0)).in_zone(far)).id();
    sim.start(stroller, GoTo::new(at(1, 0)));
    sim.order(|orders| {
        orders.make_noise(field, Noise::new(at(0, 0), 40));
        orders.command([raider], UnitOrder::Attack(raider));
        orders.command([raider], UnitOrder::Storm(at(38, 8)).queued());
    });
    sim.run(1);
    sim.read(|mut chops: Running<Chop>| chops.iter_mut().for_each(|mut chop| chop.sleep(9)));
    let last = sim.start(guest, Chop(1));
    sim.order(|orders| {
        orders.cancel(last).unwrap();
        orders.kill(victim);
        orders.make_noise(field, Noise::new(at(0, 0), 9));
        orders.blast(field, at(20, 8), Blow::new(30).area(1), None);
        orders.set_danger(road, DangerMap::even(Area::around(at(30, 9), 2), 40));
        orders.edit(road, MapEdit::Set(at(90, 19), Terrain::GROUND));
        orders.edit(road, MapEdit::Set(at(90, 0), Terrain::WALL));
    });
    sim.read(move |mut fields: Fields| fields.get(road, at(3, 3), MoveClass::WALKER).is_ok());
    sim.save()
}

#[test]
fn every_version_of_every_section_has_a_fixture() {
    let sample = sample();
    let names = Vec::from_iter(sample.sections().map(|(name, _)| name)).join(" ");
    let expected = "action_alarms agents bodies breakable buildings component/foreman cooldowns danger disabled \
        drafts_and_claims enmity factions fields fog followed_transforms gates hearing heights hit_points \
        intents jobs labels layout link_kinds lookouts map_files minds mobs motion noises offsets_in_cells \
        parties place_queues places projectiles resource/weather \
        route_backlog routes shortcuts sight sight_cones social spawn_files steering storm_fields tolls \
        units unread/action_ended unread/attacked unread/combat.breached unread/combat.hit unread/died \
        unread/looted unread/movement.fell_short unread/movement.stepped unread/sense.noticed \
        unread/started/attack unread/started/chop unread/stopped/chop unread/unit.order_ended weapons \
        zone_names zones";
    assert_eq!(names, expected);
    if !path(NEWEST).exists() {
        sample.write(path(NEWEST)).unwrap();
        panic!("{NEWEST} was missing and has been written");
    }
    let mut stored = BTreeSet::new();
    for folder in ["format_1", "sections"] {
        let files = path(folder)
            .read_dir()
            .unwrap()
            .map(|file| file.unwrap().path());
        for file in files.filter(|file| file.extension().is_some_and(|end| end == "save")) {
            let save = Save::read(file).unwrap();
            stored.extend(
                save.sections()
                    .map(|(name, version)| (name.to_owned(), version)),
            );
        }
    }
    for (name, newest) in sample.sections() {
        for version in 1..=newest {
            assert!(
                stored.contains(&(name.into(), version)),
                "no fixture has version {version} of `{name}`"
            );
        }
    }
}

/// It fails if a record, or any type in one, changes its shape under the same version.
#[test]
fn every_fixture_opens_and_the_newest_is_written_back_byte_for_byte() {
    for file in path("sections").read_dir().unwrap() {
        let (file, mut sim) = (file.unwrap().path(), game());
        let save = Save::read(&file).unwrap();
        sim.load(&save);
        assert!(file != path(NEWEST) || sim.save().as_bytes() == save.as_bytes());
        sim.run(60);
        assert!(sim.count("steps") > 0);
    }
}

#[test]
fn an_old_version_of_a_section_is_migrated_and_saved_as_the_new() {
    let version = |save: &Save| save.sections().find(|one| one.0 == "intents").unwrap().1;
    for name in ["format_1/village.save", "format_1/dungeon.save"] {
        let (mut old, mut new) = (Sim::empty(), Sim::empty());
        load_scene(old.world(), &path(name)).unwrap();
        let save = old.save();
        assert_eq!(
            (version(&Save::read(path(name)).unwrap()), version(&save)),
            (1, 3)
        );
        new.load(&save);
        old.run(30);
        new.run(30);
        old.assert_same(&mut new);
    }
}
