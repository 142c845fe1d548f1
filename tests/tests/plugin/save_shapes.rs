//! A game's values are read by name, or refused with the type and the field.

use crate::kit::*;
use bevy_throng::state::{Apply, Capture, Incoming, LoadError, OldData, Store, StoreAppExt};
use serde::de::DeserializeOwned;
use std::{collections::BTreeMap, fmt::Debug, marker::PhantomData};

trait Data: Clone + Debug + Serialize + DeserializeOwned + Send + Sync + 'static {}
impl<T: Clone + Debug + Serialize + DeserializeOwned + Send + Sync + 'static> Data for T {}

/// One name in saves for the type before a change and after it.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
struct Kept<T, const VERSION: u32 = 1>(T);

impl<T: Data, const VERSION: u32> Saved for Kept<T, VERSION> {
    const NAME: &'static str = "kept";
    const VERSION: u32 = VERSION;

    fn migrate(old: OldData) -> Result<Self, String> {
        old.read()
    }
}

impl<T: Data> Action for Kept<T> {
    const NAME: &'static str = "kept";
    const SLOTS: &'static [Slot] = &[Slot::HANDS];
}

fn save_all<T: Data>(values: &[T]) -> Result<Save, String> {
    let mut sim = Sim::open(4);
    sim.app.save_component::<Kept<T>>();
    for value in values {
        sim.spawn(at(1, 1), Kept::<T>(value.clone()));
    }
    Save::of_world(sim.world()).map_err(|error| error.to_string())
}

fn load_as<T: Data, const VERSION: u32>(save: &Save) -> Result<Vec<T>, String> {
    let mut sim = Sim::open(4);
    sim.app.save_component::<Kept<T, VERSION>>();
    let save = Save::from_bytes(save.as_bytes().to_vec()).unwrap();
    let loaded = save.load_world(sim.world());
    let agents = loaded.map_err(|error| error.to_string())?.agents;
    let value = |&agent| sim.app.world().get::<Kept<T, VERSION>>(agent).unwrap();
    Ok(agents.iter().map(|agent| value(agent).0.clone()).collect())
}

fn changed<New: Data>(old: impl Data) -> Result<New, String> {
    load_as::<New, 1>(&save_all(&[old])?).map(|mut all| all.remove(0))
}

#[track_caller]
fn assert_names<T: Debug>(result: Result<T, String>, names: &[&str]) {
    let error = result.unwrap_err();
    assert!(names.iter().all(|name| error.contains(name)), "{error}");
}

macro_rules! types {
    ($module:ident: $($item:item)*) => {
        #[allow(dead_code)]
        mod $module {
            use serde::{Deserialize, Serialize};
            $(#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)] $item)*
        }
    };
}

types! { old:
    pub struct Purse { pub gold: u32, pub gems: u32 }
    pub enum Weapon { Sword, Bow(u8), Staff { fire: u8, ice: u8 } }
    pub struct Gold(pub u32);
    pub struct Gems(pub u32);
}

types! { new:
    pub struct Purse { pub gems: u64, pub gold: u32 }
    pub enum Weapon { Axe, Staff { ice: u8, fire: u8 }, Sword, Bow(u8) }
    pub struct Grown {
        #[serde(alias = "gold")] pub coins: i64,
        #[serde(default)] pub silver: u8,
        pub gems: Option<u32>,
    }
    pub struct Lean { pub gold: u32 }
    pub struct Rich { pub gold: u32, pub gems: u32, pub land: u32 }
    pub struct Small { pub gold: u8, pub gems: u32 }
    pub struct Haunted { pub gold: u32, pub gems: bevy_ecs::entity::Entity }
    pub enum Blunt { Club }
}

const PURSE: old::Purse = old::Purse { gold: 900, gems: 5 };

#[test]
fn swapped_fields_and_moved_variants_keep_their_values() {
    let purse = new::Purse { gems: 5, gold: 900 };
    assert_eq!(changed(PURSE), Ok(purse.clone()));
    let deep = BTreeMap::from([(1, vec![Some(PURSE)])]);
    assert_eq!(changed(deep), Ok(BTreeMap::from([(1, vec![Some(purse)])])));
    let staff = old::Weapon::Staff { fire: 1, ice: 2 };
    let save = save_all(&[staff, old::Weapon::Sword, old::Weapon::Bow(3)]).unwrap();
    let staff = new::Weapon::Staff { ice: 2, fire: 1 };
    let expected = vec![staff, new::Weapon::Sword, new::Weapon::Bow(3)];
    assert_eq!(load_as::<_, 1>(&save), Ok(expected));
}

#[test]
fn a_field_can_be_renamed_added_widened_or_made_optional() {
    let grown = new::Grown {
        coins: 900,
        silver: 0,
        gems: Some(5),
    };
    assert_eq!(changed(PURSE), Ok(grown));
    assert_eq!(changed((0.5_f64, -3_i32)), Ok((0.5_f32, -3.0_f32)));
    assert_eq!(changed(7_u32), Ok(old::Gold(7)));
    assert_eq!(changed(old::Gold(7)), Ok(old::Gems(7)));
}

#[test]
fn what_cannot_be_matched_is_refused_with_the_type_and_the_field() {
    assert_names(changed::<new::Lean>(PURSE), &["`kept`", "`Lean`", "`gems`"]);
    assert_names(changed::<new::Rich>(PURSE), &["`Rich`", "`land`"]);
    assert_names(changed::<new::Small>(PURSE), &["`Purse.gold`", "900"]);
    assert_names(changed::<new::Haunted>(PURSE), &["`Purse.gems`", "entity"]);
    assert_names(
        changed::<new::Blunt>(old::Weapon::Sword),
        &["`Blunt`", "`Sword`"],
    );
    assert_names(changed::<(u32, u32)>(PURSE), &["fields with names"]);
    assert_names(changed::<old::Purse>((5_u32, 900_u32)), &["`Purse`"]);
    assert_names(changed::<u8>(old::Weapon::Sword), &["an enum"]);
    assert_names(changed::<f32>(1e300_f64), &["too large"]);
    assert_names(changed::<f32>(16_777_217_u64), &["too large"]);
    assert_names(changed::<AgentId>(3_u64), &["an id"]);
    assert_names(changed::<(u8, u8)>((1_u8, 2_u8, 3_u8)), &["3 values"]);
    let pair = (old::Gold(900), old::Gems(5));
    assert_names(
        changed::<(old::Gems, old::Gold)>(pair),
        &["`Gold`", "`Gems`"],
    );
}

#[test]
fn a_migration_reads_by_name_or_as_a_tuple() {
    let save = save_all(&[PURSE]).unwrap();
    let purse = new::Purse { gems: 5, gold: 900 };
    assert_eq!(load_as::<_, 2>(&save), Ok(vec![purse]));
    assert_eq!(load_as::<_, 2>(&save), Ok(vec![(900_u32, 5_u32)]));
    assert_names(load_as::<new::Lean, 2>(&save), &["`gems`"]);
}

#[test]
fn an_action_is_read_by_name_too() {
    let [mut sim, mut later] = [(); 2].map(|()| Sim::open(4));
    sim.app.add_action::<Kept<old::Purse>>();
    later.app.add_action::<Kept<new::Purse>>();
    let agent = sim.spawn(at(1, 1), ());
    sim.start(agent, Kept(PURSE));
    sim.run(1);
    later.load(&sim.save());
    let running = later.read(|mut all: Running<Kept<new::Purse>>| {
        Vec::from_iter(all.iter_mut().map(|one| (one.0.gold, one.0.gems)))
    });
    assert_eq!(running, [(900, 5)]);
}

#[derive(Resource)]
struct Vault<T>(T);

struct VaultStore<T>(PhantomData<T>);

impl<T: Data> Store for VaultStore<T> {
    type Record = Option<T>;

    fn name() -> String {
        "vault".into()
    }

    fn capture(capture: &mut Capture) -> Option<T> {
        let vault = capture.world.get_resource::<Vault<T>>();
        vault.map(|vault| vault.0.clone())
    }

    fn prepare(record: Option<T>, _: &Incoming) -> Result<Apply, LoadError> {
        Ok(Box::new(|restore| {
            restore.world.insert_resource(Vault(record.unwrap()));
        }))
    }
}

#[test]
fn a_games_own_store_is_read_by_name_and_cannot_hold_an_entity() {
    let [mut sim, mut later] = [(); 2].map(|()| Sim::open(4));
    sim.app.add_store::<VaultStore<old::Purse>>();
    later.app.add_store::<VaultStore<new::Purse>>();
    sim.app.insert_resource(Vault(PURSE));
    later.load(&sim.save());
    let purse = &later.world().resource::<Vault<new::Purse>>().0;
    assert_eq!((purse.gold, purse.gems), (900, 5));

    let mut sim = Sim::open(4);
    let zone = sim.zone;
    sim.app.add_store::<VaultStore<Entity>>();
    sim.app.insert_resource(Vault(zone));
    let save = Save::of_world(sim.world()).map_err(|error| error.to_string());
    assert_names(save, &["`vault`", "`Capture::entity`"]);
}

types! { odd:
    #[serde(untagged)] pub enum Either { Number(u8), Text(String) }
    pub struct Sparse { #[serde(skip_serializing_if = "Option::is_none")] pub hat: Option<u8> }
    pub struct Flat { #[serde(flatten)] pub purse: super::old::Purse }
    pub struct Nest(pub Option<Box<Nest>>);
}

#[test]
fn a_value_that_could_not_be_read_back_fails_the_save() {
    assert_names(save_all(&[odd::Either::Number(1)]), &["`kept`", "untagged"]);
    assert_names(save_all(&[odd::Sparse { hat: None }]), &["`Sparse.hat`"]);
    assert_names(save_all(&[odd::Flat { purse: PURSE }]), &["flatten"]);
    let nest = |depth| (0..depth).fold(odd::Nest(None), |one, _| odd::Nest(Some(one.into())));
    assert_eq!(changed(nest(120)), Ok(nest(120)));
    assert_names(save_all(&[nest(130)]), &["256 deep"]);
}

#[test]
fn a_save_holds_the_names_once() {
    let bytes = save_all(&vec![PURSE; 500]).unwrap().into_bytes();
    assert_eq!(bytes.windows(4).filter(|word| word == b"gems").count(), 1);
}
