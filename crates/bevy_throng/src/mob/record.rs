//! The record of mobs, players, spawn areas and loot.

use super::{
    AlwaysAwake, Loot, Mob, MobSettings, Player, Servant,
    component::{Memo, Mood, Quarry, Temper},
    life::Lives,
    spawns::{Rule, Spawns},
    species::Bestiary,
};
use crate::{
    Agent, ThrongRng,
    action::{Owner, Slots, pool::IntentPool},
    movement::Speed,
    spatial::Dead,
    state::{Capture, EntityRef, NameRef, Rows, Store, ensure},
};
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::{borrow::Cow, collections::BTreeMap};
use throng_nav::Cell;

pub(super) struct MobStore;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) settings: MobSettings,
    /// Of the species in use, since their mobs follow a change.
    pub(super) speeds: Vec<(NameRef, Speed)>,
    pub(super) mobs: Rows<MobRecord>,
    /// Whether each is a summon, and its master.
    pub(super) servants: Rows<(bool, EntityRef)>,
    /// Each master's servants, oldest first.
    pub(super) retinues: Vec<(EntityRef, Vec<EntityRef>)>,
    pub(super) players: Rows<()>,
    pub(super) awake_zones: Rows<()>,
    /// The zone and the cell.
    pub(super) loot: Rows<(EntityRef, Cell)>,
    /// When each is despawned.
    pub(super) corpses: Vec<(u32, EntityRef)>,
    pub(super) areas: BTreeMap<u32, AreaRecord>,
    pub(super) next_area: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct MobRecord {
    pub(super) species: NameRef,
    pub(super) phase: u8,
    pub(super) mood: Mood,
    pub(super) wake: u32,
    pub(super) memo: Memo,
    /// The target, the attacker, the item and the home zone.
    pub(super) entities: [Option<EntityRef>; 4],
}

#[derive(Serialize, Deserialize)]
pub(super) struct AreaRecord {
    pub(super) zone: EntityRef,
    pub(super) rule: Rule,
    pub(super) rng: ThrongRng,
    /// How many mobs are owed, by tick.
    pub(super) owed: Vec<(u32, u32)>,
}

impl MobRecord {
    fn new(capture: &mut Capture, entity: Entity, mob: &Mob) -> Self {
        let temper: Temper = capture.world.get(entity).copied().unwrap_or_default();
        let quarry: Quarry = capture.world.get(entity).copied().unwrap_or_default();
        Self {
            species: capture.interned(mob.species),
            phase: mob.phase,
            mood: mob.mood,
            wake: mob.wake,
            memo: temper.memo,
            entities: [quarry.0, temper.attacker, temper.item, temper.home_zone]
                .map(|other| Some(capture.entity(other?))),
        }
    }
}

fn areas(capture: &mut Capture) -> BTreeMap<u32, AreaRecord> {
    let (spawns, mut areas) = (capture.world.resource::<Spawns>(), BTreeMap::new());
    for (&key, &(zone, rule, ref rng)) in &spawns.areas {
        if let Some(zone) = capture
            .member(zone)
            .or(capture.is_whole().then(Default::default))
        {
            let (rng, owed) = (rng.clone(), Vec::new());
            areas.insert(
                key,
                AreaRecord {
                    zone,
                    rule,
                    rng,
                    owed,
                },
            );
        }
    }
    for (&(tick, key), &count) in &spawns.owed {
        areas
            .entry(key)
            .and_modify(|area| area.owed.push((tick, count)));
    }
    areas
}

fn retinues(capture: &mut Capture) -> Vec<(EntityRef, Vec<EntityRef>)> {
    let all = capture.world.resource::<Lives>().retinues.iter();
    let retinues = all.filter_map(|(&master, servants)| {
        let servants: Vec<_> = servants
            .iter()
            .filter_map(|&one| capture.member(one))
            .collect();
        // Those of a master who is gone die by their own thinking.
        let is_kept = !servants.is_empty() && capture.world.get_entity(master).is_ok();
        is_kept.then_some((master, servants))
    });
    let mut retinues: Vec<_> = retinues.collect();
    retinues.sort_unstable_by(|a, b| a.1.cmp(&b.1));
    let named = retinues.into_iter();
    named
        .map(|(master, servants)| (capture.entity(master), servants))
        .collect()
}

impl Store for MobStore {
    type Record = Record;

    fn name() -> Cow<'static, str> {
        "mobs".into()
    }

    fn capture(capture: &mut Capture) -> Record {
        let (world, mut used) = (capture.world, Vec::new());
        let mobs = capture.rows(|capture, entity, mob: &Mob| {
            used.extend((!used.contains(&mob.species)).then_some(mob.species));
            MobRecord::new(capture, entity, mob)
        });
        let traits = used
            .into_iter()
            .filter_map(|name| world.resource::<Bestiary>().get(name));
        let speeds = traits.map(|traits| (capture.interned(traits.name), traits.speed));
        let speeds = speeds.collect();
        let corpses = world.resource::<Lives>().corpses.iter();
        let corpses =
            corpses.filter_map(|(&(tick, _), &corpse)| Some((tick, capture.member(corpse)?)));
        let mut record = Record {
            corpses: corpses.collect(),
            speeds,
            mobs,
            servants: capture.rows(|capture, _, servant: &Servant| {
                (
                    matches!(servant, Servant::Summon(_)),
                    capture.entity(servant.master()),
                )
            }),
            retinues: retinues(capture),
            players: capture.marked::<Player>(),
            awake_zones: capture.marked::<AlwaysAwake>(),
            loot: capture.rows(|capture, _, loot: &Loot| (capture.entity(loot.zone), loot.cell)),
            areas: areas(capture),
            ..Record::default()
        };
        if capture.is_whole() {
            record.settings = world.resource::<MobSettings>().clone();
            record.next_area = world.resource::<Spawns>().next_key;
        }
        record
    }

    fn check(world: &mut World) -> Result<(), String> {
        let mut mobs = world.query::<(&Agent, &Mob, &Temper, &Quarry, &Slots, Has<Dead>)>();
        let (spawns, pool) = (world.resource::<Spawns>(), world.resource::<IntentPool>());
        let mut population = BTreeMap::<u32, u32>::new();
        for (Agent { id, .. }, mob, temper, quarry, slots, is_dead) in mobs.iter(world) {
            temper
                .memo
                .origin
                .into_iter()
                .for_each(|key| *population.entry(key).or_default() += 1);
            let is_moving = pool
                .list(slots.head)
                .any(|(_, intent)| intent.owner == Owner::Mob && intent.kind.is_move());
            ensure!(
                !is_dead || quarry.0.is_none() && !is_moving,
                "mob {id} is dead and still hunts"
            );
            ensure!(
                is_dead || quarry.0.is_none() || mob.mood == Mood::Busy,
                "mob {id} has a target and does not think"
            );
        }
        spawns
            .owed
            .iter()
            .for_each(|(&(_, key), count)| *population.entry(key).or_default() += count);
        for &key in spawns.areas.keys() {
            let (found, wanted) = (
                population.get(&key).copied().unwrap_or(0),
                spawns.count_of(key),
            );
            ensure!(
                found == wanted,
                "spawn area {key} has {found} mobs alive or owed, and not {wanted}"
            );
        }
        Ok(())
    }
}
