//! Putting mobs, loot and spawn areas back.

use super::{
    AlwaysAwake, Loot, Mob, MobSettings, Player, Servant,
    component::{Memo, MobState, MobTarget, Mood},
    life::Lives,
    record_v1::{AreaRecord, MobRecord, Record, SettingsRecord},
    spawns::{SpawnRule, Spawns},
    species::{SpeciesName, SpeciesTable},
};
use bevy_throng_core::{
    MAX_AGENTS,
    movement::Motion,
    spatial::Enmity,
    state::{Apply, EntityRef, Incoming, LoadError, Restore, Scope},
};
use std::collections::BTreeMap;

pub(super) fn prepare(mut record: Record, incoming: &Incoming) -> Result<Apply, LoadError> {
    incoming.expect_members(&record.mobs)?;
    incoming.expect_members(&record.servants)?;
    incoming.expect_members(&record.players)?;
    incoming.expect_members(&record.awake_zones)?;
    incoming.expect_members(&record.loot)?;
    if incoming.scope() == Scope::Agent {
        let known = incoming.world.resource::<SpeciesTable>().by_text();
        let mut names = record
            .mobs
            .iter()
            .filter_map(|(_, mob)| incoming.name(mob.species));
        if let Some(unknown) = names.find(|name| !known.contains_key(*name)) {
            return Err(LoadError::UnknownSpecies(unknown.into()));
        }
    }
    let mut alive = BTreeMap::<u32, u64>::new();
    let origins = record.mobs.iter().filter_map(|(_, mob)| mob.memo.origin);
    origins.for_each(|key| *alive.entry(key).or_default() += 1);
    for (key, area) in &mut record.areas {
        let owed: u64 = area.owed.iter().map(|&(_, count)| u64::from(count)).sum();
        let found = owed + alive.get(key).unwrap_or(&0);
        let missing = u64::from(area.count).checked_sub(found);
        let is_possible = missing.is_some_and(|missing| missing == 0 || !incoming.is_whole());
        let is_small = area.count as usize <= MAX_AGENTS;
        LoadError::unless(is_possible && is_small, "a spawn area is miscounted")?;
        SpeciesName::try_new(&area.species).map_err(LoadError::Malformed)?;
        // Those that were in another zone are replaced.
        let missing = missing.filter(|&missing| missing > 0);
        area.owed.extend(missing.map(|missing| (0, missing as u32)));
    }
    LoadError::unless(record.next_area < 1 << 31, "there are too many spawn areas")?;
    Ok(Box::new(|restore| apply(restore, record)))
}

fn apply(restore: &mut Restore, record: Record) {
    if restore.is_whole() {
        restore.world.insert_resource(MobSettings {
            think: record.settings.think.into(),
            near_range: record.settings.near_range,
            presence_grid: restore.world.resource::<MobSettings>().presence_grid,
            ..MobSettings::default()
        });
        // Only older saves have their enemies here.
        if record.settings.enemies != SettingsRecord::default().enemies {
            restore
                .world
                .insert_resource(Enmity::only(record.settings.enemies));
        }
        let next_key = record.next_area;
        restore.world.insert_resource(Spawns {
            next_key,
            ..Spawns::default()
        });
        restore.world.insert_resource(Lives::default());
    }
    let keys = install_areas(restore, record.areas);
    for (master, servants) in record.retinues {
        let servants: Vec<_> = servants.iter().map(|&one| restore.entity(one)).collect();
        let master = restore.entity(master);
        let mut lives = restore.world.resource_mut::<Lives>();
        lives.retinues.entry(master).or_default().extend(servants);
    }
    for (tick, corpse) in record.corpses {
        let (tick, entity) = (restore.future(tick), restore.entity(corpse));
        let timer = restore
            .whereabouts(corpse)
            .map(|(id, _)| ((tick, id), entity));
        let mut lives = restore.world.resource_mut::<Lives>();
        lives.corpses.extend(timer);
    }
    // Before the mobs, which are taken in with their masters.
    restore.attach(
        record.servants,
        |restore, (is_summon, master)| match is_summon {
            true => Servant::Summon(restore.entity(master)),
            false => Servant::Slave(restore.entity(master)),
        },
    );
    let mut new_speeds = Vec::new();
    let rows = record.mobs.into_iter().map(|(at, saved)| (at, (at, saved)));
    restore.attach(rows, |restore, (at, mut saved)| {
        let (species, origin) = (saved.species, saved.memo.origin);
        let name = restore.name(species, SpeciesName::new);
        let speed = restore
            .world
            .resource::<SpeciesTable>()
            .get(name)
            .map(|traits| traits.speed);
        let changed = speed.filter(|&speed| !record.speeds.contains(&(species, speed)));
        new_speeds.extend(changed.map(|speed| (restore.entity(at), speed)));
        if !restore.is_whole() {
            saved.memo.origin = origin.and_then(|key| keys.get(&key).copied());
        }
        mob(restore, at, saved)
    });
    restore.finally(|restore| {
        for (mob, speed) in new_speeds {
            let motion = restore.world.get_mut::<Motion>(mob);
            motion
                .into_iter()
                .for_each(|mut motion| motion.set_speed(speed));
        }
    });
    restore.attach(record.players, |_, ()| Player);
    restore.attach(record.awake_zones, |_, ()| AlwaysAwake);
    restore.attach(record.loot, |restore, (zone, cell)| Loot {
        zone: restore.entity(zone),
        cell,
    });
}

/// Returns the key that each saved one now has.
fn install_areas(restore: &mut Restore, areas: BTreeMap<u32, AreaRecord>) -> BTreeMap<u32, u32> {
    let (is_whole, mut keys) = (restore.is_whole(), BTreeMap::new());
    for (old, area) in areas {
        let owed = area
            .owed
            .iter()
            .map(|&(tick, count)| (restore.future(tick), count));
        let (owed, zone): (Vec<_>, _) = (owed.collect(), restore.entity(area.zone));
        let mut spawns = restore.world.resource_mut::<Spawns>();
        let key = if is_whole { old } else { spawns.next_key };
        spawns.next_key += u32::from(!is_whole);
        let rule = SpawnRule {
            species: SpeciesName::new(&area.species),
            area: area.area,
            count: area.count,
            delay: area.delay,
        };
        spawns.areas.insert(key, (zone, rule, area.rng));
        for (tick, count) in owed {
            *spawns.owed.entry((tick, key)).or_default() += count;
        }
        keys.insert(old, key);
    }
    keys
}

fn mob(restore: &mut Restore, at: EntityRef, saved: MobRecord) -> (Mob, MobState, MobTarget) {
    let [target, attacker, item, mut home_zone] = saved
        .entities
        .map(|other| other.map(|other| restore.entity(other)));
    let (mut memo, mood) = (Memo::from(saved.memo), Mood::from(saved.mood));
    memo.next_recruit = restore.future(memo.next_recruit);
    memo.next_call = restore.future(memo.next_call);
    let is_gone = |zone| restore.world.get_entity(zone).is_err();
    let is_homeless = home_zone.is_some_and(is_gone) && !restore.is_whole();
    if let Some((_, position)) = restore
        .whereabouts(at)
        .filter(|_| is_homeless && mood != Mood::Unborn)
    {
        (home_zone, memo.home) = (Some(position.zone()), position.cell());
    }
    let mob = Mob {
        species: restore.name(saved.species, SpeciesName::new),
        phase: saved.phase,
        mood,
        wake: restore.future(saved.wake),
    };
    (
        mob,
        MobState {
            attacker,
            item,
            home_zone,
            memo,
        },
        MobTarget(target),
    )
}
