//! Putting minds and facts back.

use super::{
    FactValue, Mind,
    compiled::Compiled,
    domains::{DomainName, Domains},
    fact::{FactName, ZoneFacts},
    migration::Migrations,
    mind::Memory,
    record_v1::{MemoryRecord, MindRecord, Record, ValueRecord},
    store::is_well_formed,
    stored_fact::StoredFact,
};
use bevy_throng_core::{
    brain::Alarm,
    state::{Apply, Incoming, LoadError, NameRef, Restore},
};
use smallvec::SmallVec;

pub(super) fn prepare(record: Record, incoming: &Incoming) -> Result<Apply, LoadError> {
    incoming.expect_members(&record.minds)?;
    incoming.expect_members(&record.zone_facts)?;
    let migrations = Migrations::new(incoming.world, &record.versions)?;
    Ok(Box::new(move |restore| apply(restore, record, &migrations)))
}

fn apply(restore: &mut Restore, record: Record, migrations: &Migrations) {
    let mut is_any_zone_migrated = false;
    for (zone, facts) in record.zone_facts {
        let stored = facts.into_iter().map(|(name, number)| StoredFact {
            name: restore.name(name, FactName::new),
            value: FactValue::Number(number),
            since: 0,
        });
        let mut stored: Vec<_> = stored.collect();
        for new in migrations.of(&stored) {
            stored.retain(|old| old.name != new.name);
            stored.push(new);
            is_any_zone_migrated = true;
        }
        let facts = stored.iter().map(|fact| (fact.name, fact.value.number()));
        let zone = restore.entity(zone);
        restore
            .world
            .resource_mut::<ZoneFacts>()
            .0
            .insert(zone, facts.collect());
    }
    let mut unchanged = record.domains;
    unchanged.retain(|&(name, fingerprint)| {
        let name = restore.name(name, DomainName::new);
        let domain = compiled(restore, name);
        domain.is_some_and(|domain| domain.fingerprint == fingerprint) && !is_any_zone_migrated
    });
    let unchanged: Vec<NameRef> = unchanged.into_iter().map(|(name, _)| name).collect();
    let mut replanning = Vec::new();
    let rows = record
        .minds
        .into_iter()
        .map(|(at, saved)| (at, (at, saved)));
    restore.attach_early(rows, |restore, (at, saved)| {
        let (was_bound, is_unchanged) = (saved.is_bound, unchanged.contains(&saved.domain));
        let mut mind = mind(restore, saved);
        let memory = mind.memory.iter().filter(|_| !migrations.is_empty());
        let facts = memory
            .flat_map(|memory| &memory.facts)
            .map(|fact| fact.unpack());
        let migrated = migrations.of(&Vec::from_iter(facts));
        mind.is_bound &= is_unchanged && migrated.is_empty() && fits_domain(restore, &mind);
        for StoredFact { name, value, since } in migrated {
            mind.store_by_name(name, value, since);
        }
        let has_domain = || compiled(restore, mind.domain).is_some();
        // One that was saved unbound may have waited for a domain that this app has.
        if !mind.is_bound && (was_bound || !is_unchanged && has_domain()) {
            replanning.push(restore.entity(at));
        }
        mind
    });
    restore.finally(|restore| {
        for agent in replanning {
            let due = restore.world.get_mut::<Alarm>(agent);
            due.into_iter().for_each(|mut due| due.ring());
        }
    });
}

fn compiled<'a>(restore: &'a Restore, name: DomainName) -> Option<&'a Compiled> {
    restore.world.resource::<Domains>().get(name)
}

fn fits_domain(restore: &Restore, mind: &Mind) -> bool {
    let facts = mind.memory.as_ref().map_or(&[][..], |memory| &memory.facts);
    compiled(restore, mind.domain).is_some_and(|domain| {
        let own = domain.facts.iter().filter(|info| !info.is_of_zone);
        let mut pairs = own.clone().zip(facts);
        let mut cooldowns = mind.memory.iter().flat_map(|memory| &memory.cooldowns);
        facts.len() >= own.count()
            && cooldowns.all(|cooldown| usize::from(cooldown.method) < domain.methods.len())
            && pairs.all(|(info, stored)| info.name == stored.name)
            && mind.plan.len() < usize::from(u16::MAX)
            && is_well_formed(&mind.plan, domain)
    })
}

fn mind(restore: &mut Restore, saved: MindRecord) -> Mind {
    let domain = restore.name(saved.domain, DomainName::new);
    Mind {
        plan: SmallVec::from_slice(&saved.plan),
        memory: saved
            .memory
            .map(|saved| Box::new(memory(restore, saved, domain))),
        domain,
        cursor: saved.cursor,
        is_bound: saved.is_bound,
        is_stale: saved.is_stale,
        is_resting: saved.is_resting,
        put_off: saved.put_off,
    }
}

fn memory(restore: &mut Restore, mut saved: MemoryRecord, domain: DomainName) -> Memory {
    let facts = saved
        .facts
        .iter()
        .map(|&(name, ref value, since)| StoredFact {
            name: restore.name(name, FactName::new),
            value: match *value {
                ValueRecord::Bool(value) => FactValue::Bool(value),
                ValueRecord::Number(value) => FactValue::Number(value),
                ValueRecord::Target(target) => {
                    FactValue::Target(target.map(|to| restore.target(to)))
                }
            },
            // 0 stands for a fact that has yet to begin rising.
            since: if since == 0 {
                0
            } else {
                restore.past(since).max(1)
            },
        });
    let facts: SmallVec<[_; 16]> = facts.map(StoredFact::pack).collect();
    // Older saves have a place for each of the zone's facts too.
    let known = compiled(restore, domain).map_or(&[][..], |own| &own.facts);
    let is_of_zone = |name| {
        known
            .iter()
            .any(|info| info.is_of_zone && info.name == name)
    };
    let facts = facts
        .into_iter()
        .filter(|fact| !is_of_zone(fact.name))
        .collect();
    for cooldown in &mut saved.cooldowns {
        cooldown.until = restore.future(cooldown.until);
    }
    Memory {
        facts,
        read: saved.read,
        wake: restore.future(saved.wake),
        zone: saved.zone.map(|zone| restore.entity(zone)),
        cooldowns: saved.cooldowns.into_iter().map(Into::into).collect(),
        bids: Default::default(),
    }
}
