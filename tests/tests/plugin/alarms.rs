//! Actions that end by themselves, and actions that sleep.

use crate::kit::*;
use bevy_ecs::entity_disabling::Disabled;
use std::time::Duration;

/// Takes so many tenths of a second.
#[derive(Clone, Serialize, Deserialize)]
struct Saw(u32);

impl Action for Saw {
    const NAME: &'static str = "chop";
    const SLOTS: &'static [Slot] = &[Slot::HANDS];

    fn duration(&self) -> Option<Duration> {
        Some(Duration::from_millis(100) * self.0)
    }
}

/// Notes the ticks in which its system saw it, every seventh.
#[derive(Clone, Serialize, Deserialize)]
struct Drum(Vec<u32>);

impl Action for Drum {
    const NAME: &'static str = "drum";
    const SLOTS: &'static [Slot] = &[Slot::MOUTH];
}

fn drum(mut drums: Running<Drum>) {
    drums.par_for_each(|mut drum| {
        let ticks = drum.ticks();
        drum.0.push(ticks);
        match drum.0.len() {
            4 => drum.succeed(),
            _ => drum.sleep(7),
        }
    });
}

fn mill() -> Sim {
    let mut sim = Sim::open(40);
    sim.app.add_action::<Saw>().add_action::<Drum>();
    sim.app
        .add_systems(ThrongTick, drum.in_set(ThrongSystems::Act));
    sim.listen::<Stopped<Saw>>();
    sim.listen::<Stopped<Drum>>();
    sim
}

#[test]
fn a_timed_action_ends_when_one_with_a_system_would_also_after_a_queue_and_a_freeze() {
    for ticks in [0, 1, 5, 253, 254, 600] {
        let ends = |mut sim: Sim, task: Task| {
            let agent = sim.spawn(at(1, 1), ());
            let handles = [(); 2].map(|()| sim.start(agent, task.clone()));
            sim.run(3);
            sim.world().entity_mut(agent).insert(Disabled);
            sim.run(4);
            sim.world().entity_mut(agent).remove::<Disabled>();
            assert_eq!(sim.finish(handles[1]), Ok(()));
            handles.map(|handle| sim.ended(handle))
        };
        assert_eq!(
            ends(mill(), Saw(ticks).into()),
            ends(workshop(), Chop(ticks).into()),
            "{ticks}"
        );
    }
}

#[test]
fn a_timeout_still_cuts_a_timed_action_short() {
    let mut sim = mill();
    let agent = sim.spawn(at(1, 1), ());
    let sawing = sim.start(agent, Task::new(Saw(50)).timeout(secs(1.0)));
    assert_eq!(sim.finish(sawing), Err(Failure::TimedOut));
}

#[test]
fn an_action_that_was_saved_before_it_had_a_duration_ends_in_its_time() {
    let (mut old, mut new) = (workshop(), mill());
    let agent = old.spawn(at(1, 1), ());
    let handles = [30, 20].map(|ticks| old.start(agent, Chop(ticks)));
    old.run(10);
    new.load(&old.save());
    old.run(60);
    new.run(60);
    let ends = new
        .heard::<Stopped<Saw>>()
        .into_iter()
        .map(|(tick, end)| Some((tick, end.outcome)));
    assert_eq!(
        Vec::from_iter(ends),
        handles.map(|handle| old.ended(handle))
    );
}

#[test]
fn a_sleeper_is_seen_only_when_due_across_a_freeze_and_a_save() {
    let (mut sim, mut loaded) = (mill(), mill());
    let agent = sim.spawn(at(1, 1), ());
    sim.start(agent, Drum(Vec::new()));
    sim.run(4);
    sim.world().entity_mut(agent).insert(Disabled);
    sim.run(20);
    let copy = loaded.load(&sim.save())[0];
    for (sim, agent) in [(&mut sim, agent), (&mut loaded, copy)] {
        sim.world().entity_mut(agent).remove::<Disabled>();
        sim.run(30);
        assert_eq!(sim.heard::<Stopped<Drum>>()[0].1.action.0, [1, 8, 15, 22]);
    }
    sim.assert_same(&mut loaded);
}

#[test]
fn a_domain_cannot_hold_a_timed_action() {
    let live = Compound::ordered("live").method(Method::new("saw").then(Step::hold(Saw(3))));
    let error = mill()
        .app
        .add_domain(Domain::new("sawyer").task(live))
        .err();
    assert!(error.unwrap().cause.contains("cannot be held"));
}

#[test]
fn a_stun_of_a_frozen_agent_lasts_its_time_from_the_thaw() {
    let wait_after_thaw = |frozen_before| {
        let mut sim = mill();
        let agent = sim.spawn(at(1, 1), ());
        sim.run(1);
        sim.world().entity_mut(agent).insert(Disabled);
        sim.run(frozen_before);
        sim.order(|orders| orders.stun(agent, secs(1.0)));
        let sawing = sim.start(agent, Saw(1));
        sim.run(5);
        sim.world().entity_mut(agent).remove::<Disabled>();
        let thawed = sim.tick();
        assert_eq!(sim.finish(sawing), Ok(()));
        sim.tick() - thawed
    };
    assert_eq!([0, 1, 50].map(wait_after_thaw), [12; 3]);
}
