//! Births, blows and deaths.

use super::{
    Died, Mob, Servant, TargetChanged,
    component::{MobState, MobTarget, Mood},
    species::{Species, SpeciesTable},
};
use bevy_ecs::{
    entity::{EntityHashMap, EntityHashSet},
    entity_disabling::Disabled,
    prelude::*,
};
use bevy_throng_core::{
    Agent, AgentId, Orders, Position, TickClock,
    brain::IntakeAgain,
    movement::{Motion, Solid},
    spatial::{Dead, Faction},
    state::IntakeReader,
};
use std::collections::BTreeMap;

#[derive(Resource, Default)]
pub(super) struct Lives {
    /// Spawned, or still waiting for a zone or a species.
    pub(super) unborn: Vec<Entity>,
    /// Mobs that may have been revived.
    risen: Vec<Entity>,
    /// The spawn areas of mobs that have gone.
    pub(super) lost: Vec<u32>,
    /// Each master's servants, oldest first. Some may be gone.
    pub(super) retinues: EntityHashMap<Vec<Entity>>,
    /// When each is despawned. By entity, since one that is saved and loaded has a timer of its own.
    pub(super) corpses: BTreeMap<(u32, AgentId), Entity>,
}

pub(super) fn hit(
    In((victim, attacker)): In<(Entity, Entity)>,
    mut mobs: Query<(&mut Mob, &mut MobState)>,
) {
    if let Ok((mut mob, mut state)) = mobs.get_mut(victim)
        && mob.mood != Mood::Unborn
        && victim != attacker
    {
        (mob.mood, state.attacker) = (Mood::Busy, Some(attacker));
    }
}

pub(super) fn note_revival(revived: On<Remove, Dead>, mut lives: ResMut<Lives>) {
    if !lives.corpses.is_empty() {
        lives.risen.push(revived.entity);
    }
}

/// A dead mob is despawned after a while, and servants die with their master.
pub(super) fn mourn(
    mut lives: ResMut<Lives>,
    mut dead: Query<(&Agent, &Mob, &mut MobState, &mut MobTarget), (With<Dead>, Allow<Disabled>)>,
    all_dead: Query<(), (With<Dead>, Allow<Disabled>)>,
    mobs: Query<(), (With<Mob>, Allow<Disabled>)>,
    (species_table, clock): (Res<SpeciesTable>, Res<TickClock>),
    (mut deaths, mut changes): (IntakeReader<Died>, MessageWriter<TargetChanged>),
    mut orders: Orders,
) {
    let risen = EntityHashSet::from_iter(lives.risen.drain(..).filter(|&mob| mobs.contains(mob)));
    if !risen.is_empty() {
        lives.corpses.retain(|_, corpse| !risen.contains(corpse));
    }
    for &Died { agent: entity, .. } in deaths.read() {
        if !all_dead.contains(entity) {
            continue;
        }
        if let Ok((agent, mob, mut state, mut mob_target)) = dead.get_mut(entity)
            && let Some(id) = agent.id()
        {
            let ticks = species_table
                .get(mob.species)
                .map_or(0, |traits| traits.corpse_ticks);
            lives
                .corpses
                .insert((clock.tick().saturating_add(ticks), id), entity);
            lives.lost.extend(state.memo.origin.take());
            changes.write_batch(mob_target.0.take().map(|_| TargetChanged {
                mob: entity,
                target: None,
            }));
        }
        let servants = lives.retinues.remove(&entity).into_iter().flatten();
        servants
            .filter(|&servant| mobs.contains(servant))
            .for_each(|servant| orders.kill(servant));
    }
}

pub(super) fn has_news(world: &World) -> bool {
    let lives = world.resource::<Lives>();
    !lives.unborn.is_empty() || !lives.lost.is_empty() || !lives.risen.is_empty()
}

pub(super) fn take_in(
    mut lives: ResMut<Lives>,
    mut mobs: Query<(
        &mut Mob,
        &mut MobState,
        &mut MobTarget,
        &mut Motion,
        &mut Agent,
        &Position,
        Option<&Servant>,
    )>,
    factions: Query<&Faction, Allow<Disabled>>,
    (species_table, clock): (Res<SpeciesTable>, Res<TickClock>),
    mut again: ResMut<IntakeAgain>,
    (mut orders, mut commands): (Orders, Commands),
) {
    let Lives {
        unborn, retinues, ..
    } = &mut *lives;
    unborn.retain(|&entity| {
        let Ok((mut mob, mut state, mut mob_target, mut motion, mut agent, position, servant)) =
            mobs.get_mut(entity)
        else {
            return false;
        };
        if mob.mood != Mood::Unborn {
            return false;
        }
        let Some(traits) = species_table
            .get(mob.species)
            .filter(|_| position.is_placed())
        else {
            return true;
        };
        mob_target.0 = None;
        motion.set_speed(traits.speed);
        let Species { solid, side, .. } = traits.species;
        if side > 1 {
            orders.set_side(entity, side);
        }
        if solid {
            commands.entity(entity).try_insert_if_new(Solid::default());
            again.request();
        }
        (state.home_zone, state.memo.home) = (Some(position.zone()), position.cell());
        mob.phase = (agent.id().map_or(0, |id| id.0) % u64::from(clock.rate())) as u8;
        mob.mood = if servant.is_some() || traits.slaves.is_some() {
            Mood::Busy
        } else {
            Mood::Calm
        };
        // Anywhere in a pause, so that a crowd that is spawned together does not set off together.
        mob.wake = clock.tick() + 1 + agent.rng().below(6 * clock.rate());
        if let Some(master) = servant.map(|servant| servant.master()) {
            let retinue = retinues.entry(master).or_default();
            retinue.retain(|&other| factions.contains(other));
            retinue.push(entity);
            if let Ok(&faction) = factions.get(master) {
                commands.entity(entity).try_insert(faction);
            }
        }
        false
    });
    unborn.shrink_to(1024);
}

pub(super) fn clear_corpses(
    mut lives: ResMut<Lives>,
    clock: Res<TickClock>,
    agents: Query<(), (With<Agent>, Allow<Disabled>)>,
    mut commands: Commands,
) {
    while let Some(due) = lives
        .corpses
        .first_entry()
        .filter(|due| due.key().0 <= clock.tick())
    {
        commands.entity(due.remove()).try_despawn();
    }
    // Only memory hangs on it.
    if clock.tick().is_multiple_of(64) {
        lives.retinues.retain(|&master, _| agents.contains(master));
    }
}
