//! A mob's answer to a weapon's blow, and to a noise.

use super::{
    Mob, MobOrders, Servant,
    component::{MobTarget, Mood},
    species::SpeciesTable,
};
use bevy_ecs::prelude::*;
use bevy_throng_ability::{
    combat::Hit,
    sense::{Notice, Noticed},
};
use bevy_throng_core::{Orders, action::Task, brain::Actors, movement::GoTo, state::IntakeReader};

pub(super) fn answer_hits(
    mut hits: IntakeReader<Hit>,
    mobs: Query<(), With<Mob>>,
    mut orders: Orders,
) {
    for hit in hits.read().filter(|hit| mobs.contains(hit.target)) {
        hit.attacker
            .into_iter()
            .for_each(|attacker| orders.hit(hit.target, attacker));
    }
}

/// An idle mob strolls to where a noise was made.
pub(super) fn follow_noises(
    mut notices: MessageReader<Noticed>,
    mut mobs: Query<(&mut Mob, &MobTarget), Without<Servant>>,
    (mut actors, species_table): (Actors<Mob>, Res<SpeciesTable>),
) {
    for noticed in notices.read() {
        if let Notice::Noise(clue) = noticed.notice
            && let Ok((mut mob, MobTarget(None))) = mobs.get_mut(noticed.agent)
            && matches!(mob.mood, Mood::Calm | Mood::Strolling)
            && species_table
                .get(mob.species)
                .is_some_and(|traits| traits.species.can_move)
        {
            let way = Task::new(GoTo::new(clue.cell).within(1).or_closest()).replacing();
            actors.with(noticed.agent, |actor| _ = actor.start(way));
            (mob.mood, mob.wake) = (Mood::Strolling, u32::MAX);
        }
    }
}
