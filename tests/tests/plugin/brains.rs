//! A game's own brains, parallel actions and stores.

use crate::kit::*;
use bevy_throng::{
    action::Owner,
    brain::{Actors, Alarm, Brain, BrainAppExt, Decisions, Setback, Thinkers, Turn},
    save::Ids,
    state::{
        Apply, Capture, EntityRef, Incoming, IntentRef, LoadError, OldData, Rows, Store,
        StoreAppExt, check_invariants,
    },
};

/// Starts what its script says, one entry at each think in which it waits for nothing.
#[derive(Component, Default)]
struct Scripted {
    script: Vec<Task>,
    sleeps_until: Option<u32>,
    /// The tick of each think, and its setback.
    thinks: Vec<(u32, Option<Setback>)>,
}

impl Brain for Scripted {
    const NAME: &'static str = "scripted";
    const PRIORITY: i8 = -3;
    type Decision = u32;
    type Scratch = ();
}

#[derive(Resource, Default)]
struct Decided(Vec<(Entity, u32)>);

fn stage() -> Sim {
    let think = |mut agents: Thinkers<Scripted>| {
        agents.think_due(|agent, brain, ()| {
            brain.thinks.push((agent.tick(), agent.take_setback()));
            if !agent.is_waiting() && !brain.script.is_empty() {
                let _ = agent.start(brain.script.remove(0));
            }
            agent.decide(1);
            agent.decide(2);
            brain.sleeps_until.filter(|&tick| tick > agent.tick())
        });
    };
    let apply = |mut decisions: Decisions<Scripted>, mut decided: ResMut<Decided>| {
        decided.0.extend(decisions.drain())
    };
    let mut sim = workshop();
    sim.app
        .init_resource::<Decided>()
        .add_brain::<Scripted>()
        .declare_rebuilt::<Scripted>()
        .add_think(Turn::GAME, (think, apply));
    sim
}

fn scripted(script: impl IntoIterator<Item = Task>) -> Scripted {
    let script = script.into_iter().collect();
    Scripted {
        script,
        ..Scripted::default()
    }
}

fn thinks(sim: &mut Sim, agent: Entity) -> Vec<(u32, Option<Setback>)> {
    sim.world().get::<Scripted>(agent).unwrap().thinks.clone()
}

#[test]
fn a_brain_thinks_only_when_its_work_ends_or_fails_or_its_alarm_rings() {
    let mut sim = stage();
    let errand = Task::sequence([Wait(secs(0.5)).into(), Chop(5).into()]);
    let script = [
        Chop(4).into(),
        errand,
        GoTo::new(at(99, 99)).into(),
        Chop(900).into(),
    ];
    let mut brain = scripted(script);
    brain.sleeps_until = Some(40);
    let agent = sim.spawn(at(1, 1), brain);
    sim.run(49);
    sim.start(agent, Chop(1));
    sim.run(10);
    sim.world().get_mut::<Alarm>(agent).unwrap().ring();
    sim.run(300);
    let (failed, disturbed) = (Some(Setback::Failed), Some(Setback::Disturbed));
    // The move fails late in tick 15, and the next action still starts in that tick.
    let expected = [
        (1, None),
        (5, None),
        (15, None),
        (15, failed),
        (40, None),
        (50, disturbed),
        (60, None),
    ];
    assert_eq!(thinks(&mut sim, agent), expected);
}

#[test]
fn its_intents_have_its_name_and_priority_and_end_with_it() {
    let mut sim = stage();
    let agent = sim.spawn(
        at(1, 1),
        scripted([GoTo::nearest_of([at(30, 30), at(20, 1)]).into()]),
    );
    sim.start(agent, Chop(900));
    sim.run(10);
    let intents = sim.read(move |agents: Agents| {
        Vec::from_iter(
            agents
                .intents(agent)
                .map(|one| (one.owner, one.owner_name.to_owned(), one.priority)),
        )
    });
    assert_eq!(
        intents,
        [
            (Owner::Order, "order".into(), 0),
            (Owner::Brain, "scripted".into(), -3)
        ]
    );
    assert!(sim.cell(agent).x > 1 && sim.cell(agent).y == 1);
    let save = sim.save();
    let refused = save.load_world(workshop().world()).unwrap_err();
    assert_eq!(refused, LoadError::UnknownData("brain/scripted".into()));
    sim.world().entity_mut(agent).remove::<Scripted>();
    sim.run(1);
    assert_eq!(sim.doing(agent), ["chop"]);
}

#[test]
fn decisions_come_in_order_of_id_from_any_table_and_thread() {
    #[derive(Component)]
    struct Hat;

    let mut sim = stage();
    let agents = Vec::from_iter((0..9_000).map(|_| sim.spawn(at(1, 1), Scripted::default())));
    for &agent in agents.iter().step_by(3) {
        sim.world().entity_mut(agent).insert(Hat);
    }
    sim.run(3);
    let expected = Vec::from_iter(agents.iter().flat_map(|&agent| [(agent, 1), (agent, 2)]));
    assert_eq!(sim.world().resource::<Decided>().0, expected);
}

#[test]
fn a_brain_that_keeps_watch_shares_an_agent_with_a_mind_and_a_second_sleeper_is_reported() {
    #[derive(Component)]
    struct Fidget;
    #[derive(Component)]
    struct Count(u32);

    impl Brain for Fidget {
        const NAME: &'static str = "fidget";
        const SLEEPS: bool = false;
        type Decision = ();
        type Scratch = ();
    }

    let fidget = |mut agents: Thinkers<Fidget, &mut Count>| {
        agents.think_picked(
            |batch, (), rows| {
                rows.extend((0..batch.data.len()).filter(|&row| batch.data[row].0 < 3))
            },
            |agent, _, count| {
                if agent.own_intents().next().is_none() {
                    count.0 += u32::from(agent.act(&Chop(2), None).is_ok());
                }
            },
        );
    };
    let mut sims = [stage(), stage()];
    sims[0]
        .app
        .add_brain::<Fidget>()
        .add_think(Turn::GAME.then("fidget"), fidget);
    let [(cell, count), (unwatched, _)] = sims.each_mut().map(|sim| {
        let agent = sim.spawn(at(20, 20), (Mind::wander(), Fidget, Count(0)));
        sim.run(100);
        (sim.cell(agent), sim.world().get::<Count>(agent).unwrap().0)
    });
    assert_eq!((cell, count), (unwatched, 3));
    sims[0].spawn(at(1, 1), (Mind::wander(), Scripted::default()));
    let cause = check_invariants(sims[0].world()).unwrap_err().cause;
    assert!(cause.contains(r#"["plan", "scripted"]"#), "{cause}");
}

#[test]
fn a_held_action_lets_the_brain_go_on_and_an_unknown_one_is_refused() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Unknown;

    impl Action for Unknown {
        const NAME: &'static str = "unknown";
        const SLOTS: &'static [Slot] = &[];
    }

    let mut sim = stage();
    let (zone, agent) = (sim.zone, sim.spawn(at(1, 1), Scripted::default()));
    sim.world().spawn(Place::new("bed", zone, at(3, 3), 1));
    sim.run(1);
    let held = sim.read(move |mut actors: Actors<Scripted>| {
        actors.with(agent, |actor| {
            assert!(actor.start(Unknown).is_err() && actor.act(&Unknown, None).is_err());
            actor.hold(&Reserve::nearest("bed"), None)
        })
    });
    sim.run(5);
    let found = sim.read(move |actors: Actors<Scripted>| actors.intent(held?.ok()?)?.cell());
    assert_eq!(
        (found, thinks(&mut sim, agent)),
        (Some(at(3, 3)), vec![(1, None), (2, None)])
    );
}

#[test]
fn actions_that_run_in_parallel_give_the_world_that_a_plain_loop_does() {
    fn swing(chop: bevy_throng::action::RunningAction<Chop>) {
        match chop.0 {
            ticks if ticks > chop.ticks() => {}
            3 => chop.fail(Failure::game("blunt")),
            _ => chop.succeed(),
        }
    }

    let mut sims = [Sim::open(8), Sim::open(8)];
    let serial = |mut chops: Running<Chop>| chops.iter_mut().for_each(swing);
    let parallel = |mut chops: Running<Chop>| chops.par_for_each(swing);
    sims[0]
        .app
        .add_systems(ThrongTick, serial.in_set(ThrongSystems::Act));
    sims[1]
        .app
        .add_systems(ThrongTick, parallel.in_set(ThrongSystems::Act));
    let ends = sims.each_mut().map(|sim| {
        sim.app.add_action::<Chop>();
        sim.listen::<Stopped<Chop>>();
        let (agents, mut rng) = (
            Vec::from_iter((0..10_000).map(|_| sim.spawn(at(1, 1), ()))),
            ThrongRng::new(1, 1),
        );
        sim.order(|orders| {
            for &agent in agents.iter().chain(&agents) {
                orders.start(agent, Chop(rng.between(1, 6))).unwrap();
            }
        });
        sim.hurry(7);
        let id = |sim: &Sim, agent| sim.app.world().get::<Agent>(agent).unwrap().id();
        let ends = sim.heard::<Stopped<Chop>>().into_iter();
        Vec::from_iter(ends.map(|(tick, end)| (tick, id(sim, end.agent), end.outcome)))
    });
    assert!(ends[0].len() > 10_000 && ends[0] == ends[1]);
    let [serial, parallel] = &mut sims;
    serial.assert_same(parallel);
}

/// Who owes whom a chop, and by when.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Debt(Entity, IntentHandle, u32);

/// Version 2 forgives the deadlines of version 1.
struct Debts<const VERSION: u32>;

impl<const VERSION: u32> Store for Debts<VERSION> {
    const VERSION: u32 = VERSION;
    type Record = Rows<(EntityRef, Option<IntentRef>, u32)>;

    fn name() -> String {
        "debts".into()
    }

    fn capture(capture: &mut Capture) -> Self::Record {
        capture.rows(|capture, _, debt: &Debt| {
            (capture.entity(debt.0), capture.intent(debt.1), debt.2)
        })
    }

    fn migrate(old: OldData) -> Result<Self::Record, String> {
        let mut rows: Self::Record = old.read()?;
        rows.iter_mut().for_each(|(_, row)| row.2 = u32::MAX);
        Ok(rows)
    }

    fn prepare(record: Self::Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        incoming.expect_members(&record)?;
        Ok(Box::new(|restore| {
            restore.attach(record, |restore, (creditor, chop, due)| {
                let chop = restore.intent(chop.unwrap()).unwrap();
                Debt(restore.entity(creditor), chop, restore.future(due))
            });
        }))
    }

    fn check(world: &mut World) -> Result<(), String> {
        let is_circular = world
            .query::<(Entity, &Debt)>()
            .iter(world)
            .any(|(own, debt)| own == debt.0);
        if is_circular {
            Err("one owes itself".into())
        } else {
            Ok(())
        }
    }
}

#[test]
fn a_store_of_the_game_is_hashed_checked_saved_and_migrated() {
    let (mut sim, mut later) = (workshop(), workshop());
    sim.app.add_store::<Debts<1>>();
    later.app.add_store::<Debts<2>>();
    let [debtor, creditor] = [1, 2].map(|x| sim.spawn(at(x, 1), ()));
    let chop = sim.start(debtor, Chop(900));
    sim.run(1);
    let before = sim.hash();
    sim.world()
        .entity_mut(debtor)
        .insert(Debt(creditor, chop, 50));
    assert_eq!(Vec::from_iter(before.differences(&sim.hash())), ["debts"]);

    let (zone, whole, part) = (
        sim.zone,
        sim.save(),
        Save::of_agent(sim.world(), debtor).unwrap(),
    );
    sim.run(10);
    let copy = part
        .load_agent(sim.world(), Ids::New, zone, at(5, 5))
        .unwrap()
        .agents[0];
    assert_eq!(sim.world().get::<Debt>(copy).unwrap().2, 60);

    let agents = later.load(&whole);
    let Debt(owed, chop, due) = *later.world().get(agents[0]).unwrap();
    let chopper = later.read(move |agents: Agents| agents.intent(chop).unwrap().agent);
    assert_eq!((owed, chopper, due), (agents[1], agents[0], u32::MAX));
    assert!(matches!(
        later.save().load_world(sim.world()),
        Err(LoadError::Newer { .. })
    ));

    later.world().get_mut::<Debt>(agents[0]).unwrap().0 = agents[0];
    assert_eq!(check_invariants(later.world()).unwrap_err().store, "debts");
}
