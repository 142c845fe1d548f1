//! A loaded world goes on as the saved one does.

use crate::kit::*;
use bevy_throng::{
    mob::Loot,
    movement::ClaimsCell,
    nav::RouteQuery,
    route::{RouteFound, Routes},
    save::SaveError,
    state::{Loading, ModelId, Remap},
};
use throng_scenes::{Rules, SceneCommand};

/// Loads `original` into `copy`, and compares the two after each of so many ticks.
#[track_caller]
fn assert_goes_on_alike(original: &mut Sim, copy: &mut Sim, ticks: u32) {
    let save = original.save();
    copy.load(&save);
    assert!(
        copy.save().as_bytes() == save.as_bytes(),
        "a save of a load differs"
    );
    for _ in 0..ticks {
        original.run(1);
        copy.run(1);
        original.assert_same(copy);
    }
}

#[test]
fn every_scene_goes_on_from_any_tick_as_if_it_had_never_been_saved() {
    for &(_, rules) in Rules::NAMED {
        let [mut saved, mut untouched] = [(); 2].map(|()| Sim::scene(&config(rules, 400, 3)));
        // It runs another scene at first, and then what it was last given.
        let mut copy = Sim::scene(&config(Rules::Dungeon, 100, 9));
        copy.run(7);
        for gap in [0, 0, 1, 30, 90, 254] {
            saved.hurry(gap);
            assert_goes_on_alike(&mut saved, &mut copy, 12);
        }
        untouched.hurry(saved.tick());
        saved.assert_same(&mut untouched);
    }
}

#[test]
fn what_is_spawned_ordered_and_commanded_during_a_pause_is_in_the_save() {
    let [mut saved, mut untouched] = [(); 2].map(|()| Sim::scene(&config(Rules::Wander, 20, 1)));
    for sim in [&mut saved, &mut untouched] {
        sim.run(5);
        let (gone, cell) = (sim.agents()[0], sim.agents()[1]);
        let newcomer = sim.spawn(sim.cell(cell), ());
        sim.world().despawn(gone);
        sim.start(
            newcomer,
            Task::sequence([Wait(secs(0.5)).into(), Follow::new(cell, 1).into()]),
        );
        sim.order(|orders| orders.stun(cell, secs(0.3)));
        sim.command(SceneCommand::SetAgents(25));
    }
    let mut copy = Sim::empty();
    assert_goes_on_alike(&mut saved, &mut copy, 15);
    untouched.run(15);
    copy.assert_same(&mut untouched);
    assert_eq!(copy.agents().len(), 25);
}

#[test]
fn queues_tasks_claims_stuns_and_the_stranded_are_kept() {
    let mut sim = workshop();
    let [a, b, c] = [1, 2, 3].map(|x| sim.spawn(at(x, 1), ClaimsCell));
    let doomed = sim.world().spawn(Zone::new(Grid::open(3, 3).unwrap())).id();
    let unready = sim.world().spawn(Zone::default()).id();
    for zone in [doomed, unready] {
        sim.world()
            .spawn((Agent::at(at(1, 1)).in_zone(zone), Mind::wander()));
    }
    let errand = |y| {
        let both = Task::all([
            GoTo::nearest_of([at(30, y), at(9, y)]).into(),
            Chop(9).into(),
        ]);
        let race = Task::race([Wait(secs(1.5)).into(), Task::new(Chop(40)).target(c)]);
        let chase = Task::new(Follow::new(c, 0)).until(Criterion::Within(c.into(), 2));
        Task::sequence([both, race.timeout(secs(9.0)), Task::sequence([]), chase])
    };
    sim.start(a, errand(5));
    sim.start(b, errand(6).until(Criterion::Elapsed(secs(4.0))));
    sim.start(b, Task::new(Chop(5)).priority(-3));
    sim.start(c, GoTo::new(at(20, 20)).within(2).running());
    sim.run(2);
    sim.world().despawn(doomed);
    sim.order(|orders| orders.stun(c, secs(1.0)));
    for _ in 0..8 {
        assert_goes_on_alike(&mut sim, &mut workshop(), 9);
    }
    assert!(sim.doing(a).is_empty() && sim.cell(a).distance(sim.cell(c)) <= 2);
}

#[test]
fn searches_that_are_queued_paused_or_answered_end_in_the_same_ticks() {
    let make = || {
        let (mut settings, mut rng) = (ThrongSettings::default(), ThrongRng::new(1, 1));
        (settings.route_budget, settings.background_route_budget) = (300, 4_000);
        let size = Grid::open(120, 120).unwrap().size();
        let rubble = |cell: Cell| match rng.below(5) == 0 && (2..118).contains(&cell.x) {
            true => Terrain::WALL,
            false => Terrain::GROUND,
        };
        let mut sim = Sim::with(App::new(), Grid::from_fn(size, rubble), settings);
        sim.listen::<RouteFound>();
        sim
    };
    let (mut sim, mut copy) = (make(), make());
    let agents: Vec<_> = (0..20).map(|y| sim.spawn(at(0, y * 6), ())).collect();
    for (&agent, y) in agents.iter().zip(0..) {
        sim.start(agent, GoTo::new(at(119, 119 - y * 6)));
    }
    sim.run(1);
    let query = RouteQuery::new(at(0, 0), at(119, 119));
    let ticket = sim.read(move |mut routes: Routes| routes.request(query.clone(), -2));
    let (mut rounds, zone) = (0, sim.zone);
    while sim.count("route_queue") > 0 {
        if rounds % 4 == 1 {
            sim.order(|orders| orders.edit(zone, MapEdit::Set(at(60, rounds), Terrain::WALL)));
        }
        assert_goes_on_alike(&mut sim, &mut copy, 3);
        rounds += 1;
    }
    assert!(rounds > 3, "the searches were too quick to be caught");
    assert_goes_on_alike(&mut sim, &mut copy, 2);
    assert_eq!(copy.heard::<RouteFound>(), sim.heard::<RouteFound>());
    assert_eq!(copy.heard::<RouteFound>()[0].1.ticket, ticket);
    let mut motions = agents
        .iter()
        .map(|&agent| sim.app.world().get::<Motion>(agent).unwrap());
    assert!(motions.all(|motion| !motion.route().is_empty()));
}

#[test]
fn zones_that_are_gone_stay_gone_and_stay_apart() {
    let mut sim = Sim::open(4);
    let doomed = [(); 2].map(|()| sim.world().spawn(Zone::new(Grid::open(3, 3).unwrap())).id());
    sim.world()
        .spawn_batch(doomed.map(|zone| Agent::at(at(1, 1)).in_zone(zone)));
    sim.run(1);
    doomed
        .into_iter()
        .for_each(|zone| _ = sim.world().despawn(zone));
    let save = sim.save();
    let agents = sim.load(&save);
    let [a, b] = [0, 1].map(|row| sim.position(agents[row]));
    assert_eq!(a.distance(&b), None);
    let companion = sim
        .world()
        .spawn(Agent::at(a.cell()).in_zone(a.zone()))
        .id();
    sim.run(1);
    assert_ne!(sim.position(companion).zone(), sim.zone);
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Job {
    tool: Entity,
    boss: Entity,
    sprite: Entity,
    handles: [IntentHandle; 2],
}

impl Saved for Job {
    const NAME: &'static str = "job";

    fn remap(&mut self, remap: &mut Remap) {
        for entity in [&mut self.tool, &mut self.boss, &mut self.sprite] {
            remap.entity(entity);
        }
        self.handles
            .iter_mut()
            .for_each(|handle| remap.handle(handle));
    }
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Owner(#[entities] Entity);

impl Saved for Owner {
    const NAME: &'static str = "owner";
}

#[test]
fn a_games_entities_and_handles_name_the_same_things_after_loading() {
    let [mut sim, mut copy] = [(); 2].map(|()| workshop());
    for sim in [&mut sim, &mut copy] {
        sim.app.save_component::<Job>().save_component::<Owner>();
    }
    copy.spawn(at(5, 5), Mind::wander());
    copy.run(30);
    let [boss, worker] = [1, 2].map(|x| sim.spawn(at(x, 1), ()));
    let handles = [1, 20].map(|ticks| sim.start(worker, Chop(ticks)));
    let tool = sim
        .world()
        .spawn((ModelId::default(), Owner(worker), ChildOf(worker)))
        .id();
    let sprite = sim.world().spawn_empty().id();
    sim.world().entity_mut(worker).insert(Job {
        tool,
        boss,
        sprite,
        handles,
    });
    sim.run(5);

    let agents = copy.load(&sim.save());
    let job = copy.world().get::<Job>(agents[1]).unwrap().clone();
    assert_eq!((job.boss, job.sprite), (agents[0], Entity::PLACEHOLDER));
    assert_eq!(copy.world().get(job.tool), Some(&Owner(agents[1])));
    assert_eq!(copy.world().get(job.tool), Some(&ChildOf(agents[1])));
    assert_eq!(
        copy.order(|orders| orders.cancel(job.handles[0])),
        Err(OrderError::StaleHandle)
    );
    assert_eq!(
        (sim.finish(handles[1]), copy.finish(job.handles[1])),
        (Ok(()), Ok(()))
    );
    sim.assert_same(&mut copy);
}

/// How many starts, stops and ends the readers of one stage have seen.
#[derive(Resource, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Seen([[usize; 3]; 2]);

impl Saved for Seen {
    const NAME: &'static str = "seen";
}

#[test]
fn readers_in_act_and_in_the_last_stage_hear_each_message_once_across_a_save() {
    let make = || {
        let mut sim = workshop();
        for (row, stage) in [ThrongSystems::Act, ThrongSystems::FirstStep]
            .into_iter()
            .enumerate()
        {
            let count = move |mut started: MessageReader<Started<Chop>>,
                              mut stopped: MessageReader<Stopped<Chop>>,
                              mut ended: MessageReader<ActionEnded>,
                              mut seen: ResMut<Seen>| {
                seen.0[row][0] += started.read().count();
                seen.0[row][1] += stopped.read().count();
                seen.0[row][2] += ended.read().count();
            };
            sim.app.add_systems(ThrongTick, count.in_set(stage));
        }
        sim.app.init_resource::<Seen>().save_resource::<Seen>();
        sim
    };
    let mut sim = make();
    let agent = sim.spawn(at(1, 1), ());
    let handles = [1, 2, 1, 30, 1].map(|ticks| sim.start(agent, Chop(ticks)));
    for tick in 0..12 {
        if tick == 8 {
            sim.order(|orders| orders.cancel(handles[3])).unwrap();
        }
        assert_goes_on_alike(&mut sim, &mut make(), 1);
    }
    assert_eq!(*sim.world().resource::<Seen>(), Seen([[5; 3]; 2]));
}

#[test]
fn saved_values_win_over_what_observers_give_to_new_agents() {
    let mut sim = workshop();
    let equip = |added: On<Add, Agent>, loading: Option<Res<Loading>>, mut commands: Commands| {
        commands
            .entity(added.entity)
            .insert(Owner(Entity::PLACEHOLDER));
        if loading.is_none() {
            commands.spawn(Loot::new(Entity::PLACEHOLDER, at(0, 0)));
        }
    };
    sim.app.save_component::<Owner>().add_observer(equip);
    let agent = sim.spawn(at(1, 1), ());
    sim.world().entity_mut(agent).insert(Owner(agent));
    let save = sim.save();
    let agent = sim.load(&save)[0];
    assert_eq!(sim.world().get(agent), Some(&Owner(agent)));
    assert_eq!(sim.read(|loot: Query<&Loot>| loot.count()), 1);
}

#[test]
fn a_save_is_refused_inside_a_tick_and_made_right_after_one() {
    #[derive(Resource, Default)]
    struct Tries(Vec<Result<u32, SaveError>>);
    fn try_saving(world: &mut World) {
        let tick = Save::of_world(world).map(|save| save.tick());
        world.get_resource_or_init::<Tries>().0.push(tick);
    }
    let mut sim = Sim::open(4);
    sim.app
        .add_systems(ThrongTick, try_saving)
        .add_systems(bevy_throng::AfterTick, try_saving);
    sim.run(1);
    assert_eq!(
        sim.world().resource::<Tries>().0,
        [Err(SaveError::NotBetweenTicks), Ok(1)]
    );
    assert_eq!(
        Save::of_world(&mut World::new()).unwrap_err(),
        SaveError::NotBetweenTicks
    );
}
