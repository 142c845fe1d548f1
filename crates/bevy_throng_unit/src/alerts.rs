//! What makes a unit look up: a blow, or a noise.

use crate::{Unit, UnitOrder};
use bevy_ecs::prelude::*;
use bevy_throng_ability::{
    combat::{Building, Hit},
    sense::{Notice, Noticed},
};
use bevy_throng_core::{
    Position,
    brain::Alarm,
    spatial::{Enmity, Faction},
    state::IntakeReader,
};

/// One that is hit by an enemy whom it does not fight goes to look for that one.
pub(crate) fn answer_hits(
    mut hits: IntakeReader<Hit>,
    mut units: Query<(&mut Unit, &mut Alarm)>,
    (agents, enmity): (Query<(&Position, &Faction)>, Res<Enmity>),
) {
    for hit in hits.read() {
        if let Ok((mut unit, mut alarm)) = units.get_mut(hit.target)
            && unit.foe.is_none()
            && let Some([own, other]) = hit
                .attacker
                .and_then(|attacker| agents.get_many([hit.target, attacker]).ok())
            && own.0.distance(other.0).is_some()
            && enmity.are_enemies(*own.1, *other.1)
        {
            unit.state.last_seen = Some(other.0.cell());
            alarm.ring();
        }
    }
}

pub(crate) fn follow_noises(
    mut notices: MessageReader<Noticed>,
    mut units: Query<(&mut Unit, &mut Alarm), Without<Building>>,
) {
    for noticed in notices.read() {
        if let Notice::Noise(clue) = noticed.notice
            && let Ok((mut unit, mut alarm)) = units.get_mut(noticed.agent)
            && unit.duties.is_empty()
            && unit.foe.is_none()
            && unit.state.anchor.is_none()
        {
            unit.begin_next();
            unit.duties.push(UnitOrder::AttackMove(clue.cell).into());
            alarm.ring();
        }
    }
}
