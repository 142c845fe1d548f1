//! The record of mobs, players, spawn areas and loot.

use super::{
    AlwaysAwake, Loot, Mob, MobSettings, Player, Servant,
    component::{Memo, Mood, Quarry, Temper},
    life::Lives,
    spawns::{Rule, Spawns},
};
use crate::{
    Agent, AgentId, ThrongRng,
    action::{Owner, Slots, pool::IntentPool},
    spatial::Dead,
    state::{Capture, EntityRef, NameRef, Store, ensure},
    zone::Zones,
};
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use throng_nav::Cell;

pub(super) struct MobStore;

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    settings: MobSettings,
    /// Whether each agent is a player, and its mob.
    agents: Vec<(bool, Option<Box<MobRecord>>)>,
    awake_zones: Vec<EntityRef>,
    /// The item, its zone and its cell.
    loot: Vec<(EntityRef, EntityRef, Cell)>,
    corpses: Vec<(u32, AgentId)>,
    areas: Vec<(u32, EntityRef, Rule, ThrongRng)>,
    owed: Vec<((u32, u32), u32)>,
    next_area: u32,
}

#[derive(Serialize, Deserialize)]
struct MobRecord {
    species: NameRef,
    phase: u8,
    mood: Mood,
    wake: u32,
    memo: Memo,
    /// The target, the attacker, the item and the home zone.
    entities: [Option<EntityRef>; 4],
    /// Whether it is a summon, and its master.
    servant: Option<(bool, EntityRef)>,
}

impl MobRecord {
    fn new(world: &World, capture: &mut Capture, entity: Entity) -> Option<Box<Self>> {
        let (mob, temper, quarry) = (
            world.get::<Mob>(entity)?,
            world.get::<Temper>(entity)?,
            world.get::<Quarry>(entity)?,
        );
        let servant = world.get::<Servant>(entity);
        Some(Box::new(Self {
            species: capture.interned(mob.species),
            phase: mob.phase,
            mood: mob.mood,
            wake: mob.wake,
            memo: temper.memo,
            entities: [quarry.0, temper.attacker, temper.item, temper.home_zone]
                .map(|other| Some(capture.entity(world, other?))),
            servant: servant.map(|servant| {
                (
                    matches!(servant, Servant::Summon(_)),
                    capture.entity(world, servant.master()),
                )
            }),
        }))
    }
}

impl Store for MobStore {
    const NAME: &'static str = "mobs";
    type Record = Record;

    fn capture(world: &World, capture: &mut Capture) -> Record {
        let (spawns, agents) = (world.resource::<Spawns>(), capture.agents());
        let agents = agents.iter().map(|&agent| {
            (
                world.get::<Player>(agent).is_some(),
                MobRecord::new(world, capture, agent),
            )
        });
        let agents = agents.collect();
        let awake = world
            .resource::<Zones>()
            .iter()
            .filter(|&(zone, _)| world.get::<AlwaysAwake>(zone).is_some());
        let awake_zones = awake.map(|(zone, _)| capture.entity(world, zone)).collect();
        let items = capture.others();
        let loot = items.iter().filter_map(|&item| {
            let &Loot { zone, cell } = world.get(item)?;
            Some((
                capture.entity(world, item),
                capture.entity(world, zone),
                cell,
            ))
        });
        let loot = loot.collect();
        let areas = spawns.areas.iter().map(|(&key, (zone, rule, rng))| {
            (key, capture.entity(world, *zone), *rule, rng.clone())
        });
        Record {
            settings: world.resource::<MobSettings>().clone(),
            agents,
            awake_zones,
            loot,
            corpses: world.resource::<Lives>().corpses.iter().copied().collect(),
            areas: areas.collect(),
            owed: spawns
                .owed
                .iter()
                .map(|(&when, &count)| (when, count))
                .collect(),
            next_area: spawns.next_key,
        }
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
