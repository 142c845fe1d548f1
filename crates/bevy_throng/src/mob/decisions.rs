//! What a think decides about others, carried out after the pass in order of agent.

use super::{
    Loot, Looted, Mob, Servant,
    component::{Mood, Quarry, Temper},
    life::Lives,
    species::Bestiary,
    think::fresh_leash,
};
use crate::{
    action::{Orders, Target},
    agent::{Agent, Position},
    brain::{Actors, Decisions, Intent},
    spatial::{Dead, Nearby},
    zone::Zones,
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use throng_nav::{Area, MoveClass};

/// A mob has taken, changed or dropped its target.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TargetChanged {
    /// The mob.
    pub mob: Entity,
    /// Its target now.
    pub target: Option<Entity>,
}

#[derive(Clone, Copy)]
pub enum Decision {
    Retarget(Option<Entity>),
    Recruit(Entity),
    PickUp(Entity),
    Teleport(Target),
    CallSlaves,
    Die,
}

pub(super) fn carry_out(
    mut decisions: Decisions<Mob>,
    mut mobs: Query<(&mut Mob, &mut Temper, &mut Quarry), (Without<Dead>, Allow<Disabled>)>,
    (positions, loot): (Query<&Position>, Query<(), With<Loot>>),
    (nearby, zones, bestiary, lives): (Nearby, Res<Zones>, Res<Bestiary>, Res<Lives>),
    (mut changes, mut looted): (MessageWriter<TargetChanged>, MessageWriter<Looted>),
    (mut actors, mut orders, mut commands): (Actors<Mob>, Orders, Commands),
    mut decided: Local<Vec<(Entity, Decision)>>,
) {
    decided.extend(decisions.drain());
    // Targets first, so that only mobs that are idle after their own think are recruited.
    decided.sort_by_key(|(_, decision)| !matches!(decision, Decision::Retarget(_)));
    let mut taken = bevy_ecs::entity::EntityHashSet::new();
    for (entity, decision) in decided.drain(..) {
        let (Ok((mob, _, mut quarry)), Ok(own)) = (mobs.get_mut(entity), positions.get(entity))
        else {
            continue;
        };
        let Some(traits) = bestiary.get(mob.species) else {
            continue;
        };
        match decision {
            Decision::Die => orders.kill(entity),
            Decision::Teleport(target) => orders.teleport(entity, target),
            Decision::Retarget(target) => {
                quarry.0 = target;
                changes.write(TargetChanged {
                    mob: entity,
                    target,
                });
            }
            Decision::PickUp(item) => {
                if loot.contains(item) && taken.insert(item) {
                    commands.entity(item).try_remove::<Loot>();
                    looted.write(Looted { mob: entity, item });
                }
            }
            Decision::Recruit(target) => {
                for helper in nearby.within(own.zone(), own.cell(), traits.species.view_range) {
                    if let (Ok((mut mob, mut temper, mut quarry)), Ok(enemy)) =
                        (mobs.get_mut(helper.entity), positions.get(target))
                        && mob.species == traits.name
                        && mob.mood != Mood::Unborn
                        && quarry.0.is_none()
                        && temper.item.is_none()
                        && helper.entity != target
                    {
                        temper.memo.leash =
                            fresh_leash(&traits.species, helper.cell.distance(enemy.cell()));
                        (temper.memo.last_cell, mob.mood, quarry.0) =
                            (helper.cell, Mood::Busy, Some(target));
                        actors.with(helper.entity, |actor| actor.cancel(Intent::is_move));
                        changes.write(TargetChanged {
                            mob: helper.entity,
                            target: Some(target),
                        });
                    }
                }
            }
            Decision::CallSlaves => {
                let (Some((species, count)), Some(view)) =
                    (traits.slaves, zones.view(own.spot().map, MoveClass::WALKER))
                else {
                    continue;
                };
                let living = lives
                    .retinues
                    .get(&entity)
                    .into_iter()
                    .flatten()
                    .filter(|&&slave| mobs.contains(slave));
                for _ in living.count()..count.into() {
                    let near = Area::around(own.cell(), 2);
                    let cell = actors.with(entity, |actor| {
                        actor
                            .rng()
                            .cell_where(near, |cell| view.connected(own.cell(), cell))
                    });
                    let agent = Agent::at(cell.flatten().unwrap_or(own.cell())).in_zone(own.zone());
                    commands.spawn((agent, Mob::of(species), Servant::Slave(entity)));
                }
            }
        }
    }
}
