//! Births, blows and deaths.

use super::{
    Mob, Servant, TargetChanged,
    component::{Mood, Quarry, Temper},
    species::{Bestiary, Species},
};
use crate::{
    action::{Action, Failure, OrderError, Orders, Slot, Task},
    agent::{Agent, AgentId, Position},
    brain::Actors,
    diagnostics::Counters,
    movement::{Motion, Solid, solid::placing::resize},
    spatial::{Dead, Faction},
    tick::{IntakeAgain, TickClock},
};
use bevy_ecs::{entity::EntityHashMap, entity_disabling::Disabled, prelude::*};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Sent once for each agent that is killed, or that dies with its master.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Died {
    /// Who.
    pub agent: Entity,
    /// Where.
    pub position: Position,
}

/// What the dead do. Nothing outranks it, so they start nothing else on its slots.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Die;

impl Action for Die {
    const NAME: &'static str = "die";
    const SLOTS: &'static [Slot] = &[
        Slot::LEGS,
        Slot::HANDS,
        Slot::MOUTH,
        Slot::SOCIAL,
        Slot::MIND,
    ];
    const CLIP: Option<&'static str> = Some("die");
}

#[derive(Resource, Default)]
pub(super) struct Lives {
    /// Spawned, or still waiting for a zone or a species.
    pub(super) unborn: Vec<Entity>,
    /// The spawn areas of mobs that have gone.
    pub(super) lost: Vec<u32>,
    /// Each master's servants, oldest first. Some may be gone.
    pub(super) retinues: EntityHashMap<Vec<Entity>>,
    /// When each is despawned. By entity, since one that is saved and loaded has a timer of its own.
    pub(super) corpses: BTreeMap<(u32, AgentId), Entity>,
}

impl Orders<'_> {
    /// Tells a mob that it has been hit, so that it may turn on the attacker in its next think.
    pub fn hit(&mut self, victim: Entity, attacker: Entity) {
        self.push(hit, (victim, attacker));
    }

    /// Kills an agent and its servants: their actions end, they play the clip `die`, and they get
    /// [`Dead`]. A mob is despawned after its species' `corpse_time`; others stay for
    /// [`revive`](Self::revive). Killing the dead does nothing.
    pub fn kill(&mut self, agent: Entity) {
        self.push_fallible(agent, kill, agent);
    }

    /// Brings back a dead agent that is no mob.
    pub fn revive(&mut self, agent: Entity) {
        self.push_fallible(agent, revive, agent);
    }
}

fn hit(In((victim, attacker)): In<(Entity, Entity)>, mut mobs: Query<(&mut Mob, &mut Temper)>) {
    if let Ok((mut mob, mut temper)) = mobs.get_mut(victim)
        && mob.mood != Mood::Unborn
        && victim != attacker
    {
        (mob.mood, temper.attacker) = (Mood::Busy, Some(attacker));
    }
}

fn kill(
    In(agent): In<Entity>,
    mut actors: Actors<Mob>,
    living: Query<&Position, (Without<Dead>, Allow<Disabled>)>,
    mut mobs: Query<(&Mob, &mut Temper, &mut Quarry), Allow<Disabled>>,
    clock: Res<TickClock>,
    (mut lives, bestiary, mut counters): (ResMut<Lives>, Res<Bestiary>, ResMut<Counters>),
    (mut deaths, mut changes): (MessageWriter<Died>, MessageWriter<TargetChanged>),
    mut commands: Commands,
) -> Result<(), OrderError> {
    actors.id(agent).ok_or(OrderError::NoSuchAgent)?;
    let (mut doomed, mut next) = (vec![agent], 0);
    while let Some(&agent) = doomed.get(next) {
        next += 1;
        let Ok(&position) = living.get(agent) else {
            continue;
        };
        let id = actors.with(agent, |actor| {
            for (handle, _) in actor.intents() {
                actor.end(handle, Err(Failure::Cancelled));
            }
            let _ = actor.start(Task::new(Die).priority(i8::MAX));
            actor.id()
        });
        if let (Some(id), Ok((mob, mut temper, mut quarry))) = (id, mobs.get_mut(agent)) {
            let corpse_ticks = bestiary
                .get(mob.species)
                .map_or(0, |traits| traits.corpse_ticks);
            lives
                .corpses
                .insert((clock.tick().saturating_add(corpse_ticks), id), agent);
            lives.lost.extend(temper.memo.origin.take());
            changes.write_batch(quarry.0.take().map(|_| TargetChanged {
                mob: agent,
                target: None,
            }));
        }
        let servants = lives.retinues.remove(&agent).into_iter().flatten();
        doomed.extend(
            servants
                .filter(|&servant| servant != doomed[0])
                .collect::<Vec<_>>(),
        );
        commands.entity(agent).try_insert(Dead);
        deaths.write(Died { agent, position });
        counters.add("deaths", 1);
    }
    Ok(())
}

fn revive(
    In(agent): In<Entity>,
    mut actors: Actors<Mob>,
    dead: Query<(), (With<Dead>, Without<Mob>, Allow<Disabled>)>,
    mut commands: Commands,
) -> Result<(), OrderError> {
    dead.get(agent).map_err(|_| OrderError::NoSuchAgent)?;
    actors.with(agent, |actor| actor.cancel(|_| true));
    commands.entity(agent).try_remove::<Dead>();
    Ok(())
}

pub(super) fn has_news(world: &World) -> bool {
    let lives = world.resource::<Lives>();
    !lives.unborn.is_empty() || !lives.lost.is_empty()
}

pub(super) fn take_in(
    mut lives: ResMut<Lives>,
    mut mobs: Query<(
        &mut Mob,
        &mut Temper,
        &mut Quarry,
        &mut Motion,
        &mut Agent,
        &Position,
        Option<&Servant>,
    )>,
    factions: Query<&Faction, Allow<Disabled>>,
    (bestiary, clock): (Res<Bestiary>, Res<TickClock>),
    mut again: ResMut<IntakeAgain>,
    mut commands: Commands,
) {
    let Lives {
        unborn, retinues, ..
    } = &mut *lives;
    unborn.retain(|&entity| {
        let Ok((mut mob, mut temper, mut quarry, mut motion, mut agent, position, servant)) =
            mobs.get_mut(entity)
        else {
            return false;
        };
        if mob.mood != Mood::Unborn {
            return false;
        }
        let Some(traits) = bestiary.get(mob.species).filter(|_| position.is_placed()) else {
            return true;
        };
        (motion.speed, quarry.0) = (traits.speed, None);
        let Species { solid, side, .. } = traits.species;
        if side > 1 {
            commands.queue(move |world: &mut World| {
                _ = world.run_system_cached_with(resize, (entity, side))
            });
        }
        if solid {
            commands.entity(entity).try_insert_if_new(Solid::default());
        }
        again.0 |= solid || side > 1;
        (temper.home_zone, temper.memo.home) = (Some(position.zone), position.cell());
        mob.phase = (agent.id.0 % u64::from(clock.rate())) as u8;
        mob.mood = if servant.is_some() || traits.slaves.is_some() {
            Mood::Busy
        } else {
            Mood::Calm
        };
        // Anywhere in a pause, so that a crowd that is spawned together does not set off together.
        mob.wake = clock.tick() + 1 + agent.rng.below(6 * clock.rate());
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
