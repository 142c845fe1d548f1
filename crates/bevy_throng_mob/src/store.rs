//! The store of mobs, players, spawn areas and loot.

use super::{
    AlwaysAwake, Loot, Mob, MobSettings, Player, Servant, ThinkMode,
    component::{Memo, MobState, MobTarget, Mood},
    life::Lives,
    record_v1::{
        AreaRecord, MemoRecord, MobRecord, MoodRecord, Record, SettingsRecord, ThinkModeRecord,
    },
    spawns::Spawns,
    species::SpeciesTable,
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_throng_core::{
    Agent,
    action::Slots,
    brain::{ActionKinds, Brain, IntentPool, Turn},
    ensure, same_fields, same_variants,
    spatial::Dead,
    state::{Apply, Capture, EntityRef, Incoming, LoadError, Scope, Store, component_bytes},
};
use std::collections::BTreeMap;

pub(super) struct MobStore;

same_variants!(
    Mood,
    MoodRecord {
        Unborn,
        Calm,
        Strolling,
        Busy
    }
);
same_variants!(ThinkMode, ThinkModeRecord { Zone, Near });
same_fields!(
    Memo,
    MemoRecord {
        home,
        last_cell,
        leash,
        next_recruit,
        next_call,
        origin
    }
);

impl MobRecord {
    fn new(capture: &mut Capture, entity: Entity, mob: &Mob) -> Self {
        let state: MobState = capture.world.get(entity).copied().unwrap_or_default();
        let mob_target: MobTarget = capture.world.get(entity).copied().unwrap_or_default();
        Self {
            species: capture.interned(mob.species),
            phase: mob.phase,
            mood: mob.mood.into(),
            wake: mob.wake,
            memo: state.memo.into(),
            entities: [mob_target.0, state.attacker, state.item, state.home_zone]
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
                    species: rule.species.name().into(),
                    area: rule.area,
                    count: rule.count,
                    delay: rule.delay,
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
    const IS_STORED_BY_POSITION: bool = true;
    const IS_HASHED_IN_STRETCHES: bool = true;
    const TURN: Turn = super::TURN;
    type Record = Record;

    fn name() -> String {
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
            .filter_map(|name| world.resource::<SpeciesTable>().get(name));
        let speeds = traits.map(|traits| (capture.interned(traits.name), traits.speed));
        let speeds = speeds.collect();
        let mut record = Record {
            speeds,
            mobs,
            servants: capture.rows(|capture, _, servant: &Servant| {
                (
                    matches!(servant, Servant::Summon(_)),
                    capture.entity(servant.master()),
                )
            }),
            players: capture.marked::<Player>(),
            awake_zones: capture.marked::<AlwaysAwake>(),
            loot: capture.rows(|capture, _, loot: &Loot| (capture.entity(loot.zone), loot.cell)),
            ..Record::default()
        };
        if !capture.is_first_stretch() {
            return record;
        }
        let corpses = world.resource::<Lives>().corpses.iter();
        let corpses =
            corpses.filter_map(|(&(tick, _), &corpse)| Some((tick, capture.member(corpse)?)));
        record.corpses = corpses.collect();
        (record.retinues, record.areas) = (retinues(capture), areas(capture));
        if capture.is_whole() {
            let settings = world.resource::<MobSettings>();
            record.settings = SettingsRecord {
                think: settings.think.into(),
                near_range: settings.near_range,
                ..SettingsRecord::default()
            };
            record.next_area = world.resource::<Spawns>().next_key;
        }
        record
    }

    fn forget(world: &mut World) {
        *world.resource_mut() = super::loot::LootIndex::default();
        // Or each would count as lost to its spawn area when it is replaced.
        let mut states = world.query::<&mut MobState>();
        states
            .iter_mut(world)
            .for_each(|mut state| state.memo.origin = None);
    }

    fn prepare(record: Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        super::restore::prepare(record, incoming)
    }

    fn belongings(world: &mut World, scope: Scope, subject: Entity) -> Vec<Entity> {
        if scope == Scope::Agent {
            let servants = world.resource::<Lives>().retinues.get(&subject);
            return servants.cloned().unwrap_or_default();
        }
        let mut items = world.query_filtered::<(Entity, &Loot), Allow<Disabled>>();
        let inside = items.iter(world).filter(|(_, loot)| loot.zone == subject);
        inside.map(|(item, _)| item).collect()
    }

    fn bytes(world: &World) -> usize {
        component_bytes::<Mob>(world, |_| 0)
            + component_bytes::<MobState>(world, |_| 0)
            + component_bytes::<MobTarget>(world, |_| 0)
    }

    fn check(world: &mut World) -> Result<(), String> {
        let mut mobs = world
            .query_filtered::<(&Agent, &Mob, &MobState, &MobTarget, &Slots, Has<Dead>), Allow<Disabled>>(
            );
        let (spawns, pool) = (world.resource::<Spawns>(), world.resource::<IntentPool>());
        let kinds = world.resource::<ActionKinds>();
        let mut population = BTreeMap::<u32, u32>::new();
        for (agent, mob, state, mob_target, slots, is_dead) in mobs.iter(world) {
            let id = agent.id().map_or(u64::MAX, |id| id.0);
            state
                .memo
                .origin
                .into_iter()
                .for_each(|key| *population.entry(key).or_default() += 1);
            let is_moving = pool
                .of(slots)
                .any(|(_, intent)| kinds.owner_of(&intent) == Mob::NAME && intent.is_move());
            ensure!(
                !is_dead || mob_target.0.is_none() && !is_moving,
                "mob {id} is dead and still hunts"
            );
            ensure!(
                is_dead || mob_target.0.is_none() || mob.mood == Mood::Busy,
                "mob {id} has a target and does not think"
            );
        }
        spawns
            .owed
            .iter()
            .for_each(|(&(_, key), count)| *population.entry(key).or_default() += count);
        for (key, (_, rule, _)) in &spawns.areas {
            let (found, wanted) = (population.get(key).copied().unwrap_or(0), rule.count);
            ensure!(
                found == wanted,
                "spawn area {key} has {found} mobs alive or owed, and not {wanted}"
            );
        }
        Ok(())
    }
}
