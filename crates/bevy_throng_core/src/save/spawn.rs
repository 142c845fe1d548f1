//! Spawning the entities of a save, and giving them what the stores have attached.

use super::{
    Loaded,
    format::{Header, Section},
};
use crate::{
    agent::Roster,
    state::{Extent, Identity, Loading, ModelId, Prepared, References, Restore},
    tick::TickClock,
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use std::collections::BTreeMap;

/// Entities get all their components this many at a time, so that the tables which they pass
/// through stay small.
const BATCH: u32 = 2048;

pub(super) fn spawn(
    world: &mut World,
    header: &Header,
    extent: Extent,
    prepared: Vec<(Option<&Section>, Prepared)>,
) -> Loaded {
    let count = extent.agents as usize + extent.others as usize;
    let mut entities = vec![Entity::PLACEHOLDER];
    entities.extend(world.spawn_batch(std::iter::repeat_n((), count)));
    let outsiders = find_outsiders(world, &header.outsiders, extent.keeps_ids);
    let mut restore = begin(world, extent, entities, outsiders);
    for (section, prepared) in prepared {
        apply(
            &mut restore,
            section.map(|section| &section.references),
            prepared,
        );
    }
    finish(restore)
}

pub(super) fn begin(
    world: &mut World,
    extent: Extent,
    entities: Vec<Entity>,
    outsiders: Vec<Entity>,
) -> Restore<'_> {
    world.insert_resource(Loading);
    Restore {
        now: world.resource::<TickClock>().tick(),
        outsiders,
        successors: Default::default(),
        section: None,
        world,
        extent,
        is_moved: false,
        entities,
        agents: Vec::new(),
        renamed: Default::default(),
        renumbered: BTreeMap::new(),
        staged: Vec::new(),
        learners: Default::default(),
        names: Vec::new(),
        assembler: |_| {},
        early_columns: Vec::new(),
        columns: Vec::new(),
        finishers: Vec::new(),
    }
}

pub(super) fn apply<'w>(
    restore: &mut Restore<'w>,
    section: Option<&'w References>,
    (names, apply): Prepared,
) {
    restore.section = section;
    restore.names = names.into_iter().map(|name| (name, None)).collect();
    apply(restore);
}

pub(super) fn finish(mut restore: Restore) -> Loaded {
    (restore.assembler)(&mut restore);
    insert_columns(&mut restore);
    while !restore.finishers.is_empty() {
        for (section, finisher) in std::mem::take(&mut restore.finishers) {
            restore.section = section;
            finisher(&mut restore);
        }
    }
    restore.world.remove_resource::<Loading>();
    let subject = Some(restore.entity(restore.extent.subject)).filter(|_| !restore.is_whole());
    let others = restore
        .entities
        .split_off(restore.extent.agents as usize + 1);
    restore.entities.remove(0);
    Loaded {
        subject,
        agents: restore.entities,
        others,
    }
}

fn insert_columns(restore: &mut Restore) {
    let mut columns = std::mem::take(&mut restore.early_columns);
    columns.append(&mut restore.columns);
    let members = restore.extent.agents + restore.extent.others;
    for batch in 1..=members.div_ceil(BATCH) {
        let (last, mut is_backwards) = (batch.saturating_mul(BATCH), false);
        for column in &mut columns {
            column(restore.world, &restore.entities, last, &mut is_backwards);
            // What a game's observers insert must not come after what was saved.
            restore.world.flush();
        }
    }
}

/// Each that this world lacks gets a despawned entity of its own.
fn find_outsiders(world: &mut World, outsiders: &[Identity], keeps_ids: bool) -> Vec<Entity> {
    let mut others = BTreeMap::new();
    if outsiders
        .iter()
        .any(|one| matches!(one, Identity::Other(_)))
    {
        let mut all = world.query_filtered::<(&ModelId, Entity), Allow<Disabled>>();
        others.extend(all.iter(world).map(|(&id, entity)| (id, entity)));
    }
    let found = outsiders.iter().map(|outsider| {
        let found = match outsider {
            Identity::Agent(id) if keeps_ids => world.resource::<Roster>().get(*id),
            Identity::Other(id) if keeps_ids => others.get(id).copied(),
            _ => None,
        };
        found.unwrap_or_else(|| {
            let gone = world.spawn_empty().id();
            world.despawn(gone);
            gone
        })
    });
    found.collect()
}
