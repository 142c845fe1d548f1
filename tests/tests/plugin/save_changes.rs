//! Saves of an earlier version of the game.

use crate::kit::*;
use bevy_throng::{
    action::IntentState,
    plan::FactAppExt,
    save::SaveError,
    state::{LoadError, OldData},
};

macro_rules! action {
    ($type:ident($($field:ty),*), $name:literal, $slots:expr $(, $more:item)*) => {
        #[derive(Clone, Debug, Serialize, Deserialize)]
        struct $type($($field),*);

        impl Action for $type {
            const NAME: &'static str = $name;
            const SLOTS: &'static [Slot] = $slots;
            $($more)*
        }
    };
}

action!(Sing(), "sing", &[Slot::new("Voice")]);
action!(Wag(), "wag", &[Slot::new("Tail"), Slot::new("Ears")]);
action!(SingAndWave(), "sing", &[Slot::new("Voice"), Slot::HANDS]);
action!(ChopUnversioned(u32, u32), "chop", &[Slot::HANDS]);
action!(
    ChopUnmigrated(u32),
    "chop",
    &[Slot::HANDS],
    const VERSION: u32 = 2;
);
action!(
    ChopWithTool(String, u32),
    "chop",
    &[Slot::HANDS],
    const VERSION: u32 = 2;,
    fn migrate(old: OldData) -> Result<Self, String> {
        Ok(Self(
            format!("axe {}", old.version()),
            old.read::<Chop>()?.0,
        ))
    }
);

/// One agent who chops and sings, with a task behind each.
fn singer() -> Sim {
    let mut sim = workshop();
    sim.app.add_action::<Sing>();
    let agent = sim.spawn(at(1, 1), ());
    sim.start(agent, Task::sequence([Chop(20).into(), Chop(7).into()]));
    sim.start(agent, Sing());
    sim.start(agent, Sing());
    sim.run(3);
    sim
}

fn app_with(add: impl FnOnce(&mut App) -> &mut App) -> Sim {
    let mut sim = Sim::open(5);
    add(&mut sim.app);
    sim
}

#[test]
fn a_save_loads_after_a_slot_and_an_action_were_added_and_the_others_reordered() {
    let mut old = singer();
    let mut new = app_with(|app| app.add_action::<Wag>().add_action::<Sing>());
    add_chop(&mut new);
    let agent = new.load(&old.save())[0];
    for _ in 0..30 {
        old.run(1);
        new.run(1);
        old.assert_same(&mut new);
    }
    new.start(agent, Wag());
    new.run(1);
    assert_eq!(new.doing(agent), ["sing", "wag"]);
}

#[test]
fn an_action_that_now_needs_a_busy_slot_goes_back_into_the_queue() {
    let mut new = app_with(|app| app.add_action::<SingAndWave>());
    add_chop(&mut new);
    let agent = new.load(&singer().save())[0];
    new.run(1);
    let states = new.read(move |agents: Agents| {
        let intents = agents
            .intents(agent)
            .filter(|intent| !intent.slots.is_empty());
        intents.map(|intent| intent.state).collect::<Vec<_>>()
    });
    assert_eq!(
        states,
        [
            IntentState::Active,
            IntentState::Queued,
            IntentState::Queued
        ]
    );
}

#[test]
fn running_and_waiting_actions_are_migrated() {
    let mut new = app_with(|app| app.add_action::<ChopWithTool>().add_action::<Sing>());
    new.load(&singer().save());
    for ticks in [20, 7] {
        let seen = new.read(|mut chops: Running<ChopWithTool>| {
            let chop = chops.iter_mut().next().unwrap();
            let seen = (chop.0.clone(), chop.1);
            chop.succeed();
            seen
        });
        assert_eq!(seen, ("axe 1".into(), ticks));
        new.run(2);
    }
}

#[test]
fn what_cannot_be_read_is_named_and_leaves_the_world_as_it_was() {
    let save = singer().save();
    let refusal = |mut sim: Sim, save: &Save| {
        let agent = sim.spawn(at(2, 2), Mind::wander());
        sim.run(4);
        let before = sim.hash();
        let error = save.load_world(sim.world()).unwrap_err().to_string();
        assert_eq!((sim.hash(), sim.agents()), (before, vec![agent]));
        sim.run(1);
        error
    };
    let unknown = refusal(workshop(), &save);
    assert!(unknown.contains("the action `sing`"), "{unknown}");
    let changed = refusal(
        app_with(|app| app.add_action::<ChopUnversioned>().add_action::<Sing>()),
        &save,
    );
    assert!(
        changed.contains("`chop`") && changed.contains("VERSION"),
        "{changed}"
    );
    let newer_app = || app_with(|app| app.add_action::<ChopUnmigrated>().add_action::<Sing>());
    let mut newer = newer_app();
    let agent = newer.spawn(at(1, 1), ());
    newer.start(agent, ChopUnmigrated(1));
    let too_new = refusal(workshop(), &newer.save());
    assert!(too_new.contains("version 2 of `chop`"), "{too_new}");
    let unmigrated = refusal(newer_app(), &save);
    assert!(
        unmigrated.contains("no migration from version 1"),
        "{unmigrated}"
    );
    let mut settings = ThrongSettings::default();
    settings.max_intents = 2;
    let mut small = Sim::with(App::new(), Grid::open(5, 5).unwrap(), settings.clone());
    small.app.add_action::<Chop>().add_action::<Sing>();
    assert_eq!(refusal(small, &save), LoadError::PoolFull.to_string());
    settings.tick_rate = 20.try_into().unwrap();
    let faster = refusal(
        Sim::with(App::new(), Grid::open(5, 5).unwrap(), settings),
        &save,
    );
    assert!(faster.contains("10 ticks a second"), "{faster}");
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Gold(u32);

impl Saved for Gold {
    const NAME: &'static str = "purse";
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Purse {
    silver: u64,
}

impl Saved for Purse {
    const NAME: &'static str = "purse";
    const VERSION: u32 = 2;

    fn migrate(old: OldData) -> Result<Self, String> {
        old.read().map(|Gold(gold)| Self {
            silver: u64::from(gold) * 12,
        })
    }
}

#[derive(Resource, Clone, Serialize, Deserialize)]
#[serde(untagged)]
enum Weather {
    Rain(u8),
}

impl Saved for Weather {
    const NAME: &'static str = "weather";
}

#[test]
fn components_are_migrated_and_none_is_dropped_in_silence() {
    let mut old = app_with(|app| app.save_component::<Gold>());
    old.spawn(at(1, 1), Gold(5));
    let save = old.save();
    let mut new = app_with(|app| app.save_component::<Purse>().save_resource::<Weather>());
    new.app.insert_resource(Weather::Rain(1));
    let agent = new.load(&save)[0];
    assert_eq!(new.world().get(agent), Some(&Purse { silver: 60 }));
    assert!(
        new.world().contains_resource::<Weather>(),
        "the old game did not save it"
    );
    let forgetful = save.load_world(Sim::open(5).world());
    assert_eq!(
        forgetful,
        Err(LoadError::UnknownData("component/purse".into()))
    );

    let named = |sim: &mut Sim| match Save::of_world(sim.world()) {
        Err(SaveError::GameData { name, .. }) => name,
        other => panic!("{other:?}"),
    };
    assert_eq!(named(&mut new), "weather");
    old.app.save_component::<Purse>();
    assert_eq!(named(&mut old), "component/purse");
}

#[test]
fn minds_of_a_changed_domain_plan_again_with_their_migrated_facts() {
    const FULLNESS: Fact<i32> = Fact::new("fullness");
    const HUNGER: Fact<i32> = Fact::new("hunger");
    let with_domain = |fact, goal: Cell| {
        let walk = Method::new("walk")
            .then(Step::go_to(Aim::cell(goal)))
            .then(Step::wait(99.0, 99.0));
        let domain = Domain::new("walker")
            .fact(fact)
            .task(Compound::ordered("live").method(walk));
        let mut sim = Sim::open(40);
        sim.app.add_domain(domain).unwrap();
        sim
    };
    let mut old = with_domain(FULLNESS, at(39, 1));
    old.spawn(at(1, 1), Mind::new("walker").with(FULLNESS, 30));
    old.run(10);
    let mut new = with_domain(HUNGER, at(1, 9));
    new.app
        .migrate_fact(HUNGER, 2, |old| Some(100 - old.get(FULLNESS)?));
    new.load(&old.save());
    new.run(50);
    // A save of the new version is not migrated again.
    let agent = new.agents()[0];
    assert_eq!(
        new.read(move |minds: Minds| minds.get(agent, HUNGER)),
        Some(70)
    );
    new.order(|orders| orders.set_fact(agent, HUNGER, 5));
    let save = new.save();
    let agent = new.load(&save)[0];
    assert_eq!(new.cell(agent), at(1, 9));
    assert_eq!(
        new.read(move |minds: Minds| minds.get(agent, HUNGER)),
        Some(5)
    );
}

#[test]
fn mobs_take_the_speed_that_their_species_has_now() {
    let with_speed = |speed| {
        let mut rat = Species::new("rat");
        rat.speed = speed;
        app_with(|app| app.add_species(SpeciesList::new([rat])).unwrap())
    };
    let (mut old, mut new) = (with_speed(1.0), with_speed(4.0));
    old.spawn(at(1, 1), Mob::new("rat"));
    let rat = new.load(&old.save())[0];
    assert_eq!(new.world().get::<Motion>(rat).unwrap().speed().walk(), 4.0);
}
