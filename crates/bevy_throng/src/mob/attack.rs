//! Attacking, for mobs and for anyone else.

use super::Mob;
use crate::{
    action::{Action, Failure, Running, Slot, Started, Target},
    agent::Position,
    brain::Actors,
    diagnostics::Counters,
    spatial::Dead,
    tick::TickClock,
    zone::Zones,
};
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::time::Duration;
use throng_nav::Maps;

/// The action of hitting the target agent once. The blow falls as it starts, and the hands then
/// stay busy for the interval. It fails if the target is out of range or dead.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Attack {
    range: u16,
    millis: u32,
}

impl Attack {
    /// Beyond a range of 1 it needs a clear line.
    pub fn new(range: u16, interval: Duration) -> Self {
        let millis = u32::try_from(interval.as_millis()).unwrap_or(u32::MAX);
        Self { range, millis }
    }
}

impl Action for Attack {
    const NAME: &'static str = "attack";
    const SLOTS: &'static [Slot] = &[Slot::HANDS];
    const CLIP: Option<&'static str> = Some("attack");
}

/// A blow has fallen. What it does is the game's to say.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attacked {
    /// Who hit.
    pub attacker: Entity,
    /// Who was hit.
    pub target: Entity,
}

/// Whether `other` is within range, with a clear line if it is further than one cell.
#[inline]
pub(super) fn is_in_reach(zones: &Zones, own: &Position, other: &Position, range: u16) -> bool {
    let has_line = || {
        zones
            .atlas()
            .grid(own.spot().map)
            .is_some_and(|grid| grid.line_of_sight(own.cell(), other.cell()))
    };
    own.distance(other)
        .is_some_and(|distance| distance <= range && (distance <= 1 || has_line()))
}

pub(super) fn strike(
    mut started: MessageReader<Started<Attack>>,
    living: Query<&Position, Without<Dead>>,
    zones: Res<Zones>,
    mut actors: Actors<Mob>,
    mut attacks: MessageWriter<Attacked>,
    mut counters: ResMut<Counters>,
) {
    for start in started.read() {
        let (Some(Target::Agent(target)), Some(_)) = (start.target, actors.intent(start.handle))
        else {
            actors.end(start.handle, Err(Failure::NoTarget));
            continue;
        };
        match living.get_many([start.agent, target]) {
            Ok([own, other]) if is_in_reach(&zones, own, other, start.action.range) => {
                attacks.write(Attacked {
                    attacker: start.agent,
                    target,
                });
                counters.add("attacks", 1);
                // Or the target's death would free the hands before the interval is over.
                actors.with(start.agent, |actor| actor.aim(start.handle, other.cell()));
            }
            Ok(_) => actors.end(start.handle, Err(Failure::OutOfRange)),
            Err(_) => actors.end(start.handle, Err(Failure::TargetGone)),
        }
    }
}

pub(super) fn recover(mut attacks: Running<Attack>, clock: Res<TickClock>) {
    attacks.par_for_each(|attack| {
        if attack.ticks() >= clock.ticks_in_millis(attack.millis) {
            attack.succeed();
        }
    });
}
