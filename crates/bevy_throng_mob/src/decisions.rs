//! What a think decides about others, carried out after the pass in order of agent.

use super::{
    Loot, Looted, Mob, Servant,
    component::{MobState, MobTarget, Mood},
    life::Lives,
    species::SpeciesTable,
    think::fresh_leash,
};
use bevy_ecs::{entity::EntityHashSet, entity_disabling::Disabled, prelude::*};
use bevy_platform::collections::HashMap;
use bevy_throng_core::{
    Agent, Orders, Position,
    action::Target,
    brain::{Actors, Decisions, Intent},
    diagnostics::Counters,
    nav::{Area, Cell, MoveClass},
    spatial::{Dead, Nearby, Neighbor},
    zone::Zones,
};
use serde::{Deserialize, Serialize};

/// A mob has taken, changed or dropped its target.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TargetChanged {
    /// The mob.
    pub mob: Entity,
    /// Its target now.
    pub target: Option<Entity>,
}

impl bevy_throng_core::state::SavedMessage for TargetChanged {
    const NAME: &'static str = "mob.target_changed";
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
    mut mobs: Query<(&mut Mob, &mut MobState, &mut MobTarget), (Without<Dead>, Allow<Disabled>)>,
    (positions, loot): (Query<&Position>, Query<(), With<Loot>>),
    (nearby, zones, species_table, lives): (Nearby, Res<Zones>, Res<SpeciesTable>, Res<Lives>),
    (mut changes, mut looted): (MessageWriter<TargetChanged>, MessageWriter<Looted>),
    (mut actors, mut orders, mut commands): (Actors<Mob>, Orders, Commands),
    mut counters: ResMut<Counters>,
    mut decided: Local<Vec<(Entity, Decision)>>,
) {
    decided.extend(decisions.drain());
    // Targets first, so that only mobs that are idle after their own think are recruited.
    decided.sort_by_key(|(_, decision)| !matches!(decision, Decision::Retarget(_)));
    let (mut taken, mut idle_kin) = (EntityHashSet::new(), HashMap::new());
    for (entity, decision) in decided.drain(..) {
        let (Ok((mob, _, mut mob_target)), Ok(own)) = (mobs.get_mut(entity), positions.get(entity))
        else {
            continue;
        };
        let Some(traits) = species_table.get(mob.species) else {
            continue;
        };
        match decision {
            Decision::Die => orders.kill(entity),
            Decision::Teleport(target) => orders.teleport(entity, target),
            Decision::Retarget(target) => {
                mob_target.0 = target;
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
                let (Ok(enemy), range) = (positions.get(target), traits.species.view_range) else {
                    continue;
                };
                // A pack that calls from one block looks the crowd over once.
                let Cell { x, y, level } = own.cell();
                let [x, y] = [x, y].map(|at| at / 8 * 8 + 4);
                let middle = Cell { x, y, level };
                let idle = idle_kin
                    .entry((own.zone(), middle, traits.name))
                    .or_insert_with(|| {
                        let area = Area::around(middle, range.saturating_add(4));
                        let mut near =
                            Vec::from_iter(nearby.with_faction(own.spot().map, area, |_| true));
                        near.sort_unstable_by_key(|other| other.id);
                        counters.add("assist_looks", near.len() as u64);
                        near.retain(|other| {
                            mobs.get(other.entity)
                                .is_ok_and(|(mob, state, mob_target)| {
                                    mob.species == traits.name
                                        && mob.mood != Mood::Unborn
                                        && mob_target.0.is_none()
                                        && state.item.is_none()
                                })
                        });
                        near
                    });
                let hears = |other: &mut Neighbor| {
                    other.entity != target && other.distance(own.cell()) <= range
                };
                for helper in idle.extract_if(.., hears) {
                    if let Ok((mut mob, mut state, mut mob_target)) = mobs.get_mut(helper.entity)
                        && mob_target.0.is_none()
                    {
                        state.memo.leash =
                            fresh_leash(&traits.species, helper.cell.distance(enemy.cell()));
                        (state.memo.last_cell, mob.mood, mob_target.0) =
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
