//! Attacking, for mobs and for anyone else.

use super::{
    Mob,
    cooldown::{Recoveries, Recovery},
};
use bevy_ecs::{prelude::*, system::SystemParam};
use bevy_throng_core::{
    Position, TickClock,
    action::{Action, Failure, IntentHandle, Running, Slot, Started, Target},
    brain::Actors,
    diagnostics::Counters,
    movement::Motion,
    nav::{Maps, MoveClass},
    spatial::Dead,
    state::IntakeReader,
    zone::Zones,
};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// The action of hitting the target agent once. The blow falls as it starts, and the hands then
/// stay busy for the interval. It fails if the target is out of range, out of sight or dead.
///
/// Ending it early saves no time: the next attack holds its blow until the interval is over.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Attack {
    range: u16,
    millis: u32,
}

impl Attack {
    /// The range is from edge to edge. [`GoTo::in_sight`](bevy_throng_core::movement::GoTo::in_sight) brings the
    /// attacker to where it has a clear line.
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

/// Whether two agents are within range, from edge to edge, and have a clear line.
#[inline]
pub(super) fn is_in_reach(
    zones: &Zones,
    [own, other]: [(&Position, &Motion); 2],
    range: u16,
) -> bool {
    let widest = u16::from(MoveClass::MAX_SIDE) - 1;
    own.0
        .distance(other.0)
        .is_some_and(|distance| distance.saturating_sub(widest) <= range)
        && {
            let [near, far] = [own, other].map(|(at, motion)| motion.class().footprint(at.cell()));
            let from = near.nearest_to(far.min);
            let (to, grid) = (far.nearest_to(from), zones.atlas().grid(own.0.spot().map));
            from.distance(to) <= range && grid.is_some_and(|grid| grid.line_of_sight(from, to))
        }
}

#[derive(SystemParam)]
pub(super) struct Blows<'w, 's> {
    living: Query<'w, 's, (&'static Position, &'static Motion), Without<Dead>>,
    zones: Res<'w, Zones>,
    clock: Res<'w, TickClock>,
    actors: Actors<'w, 's, Mob>,
    recoveries: ResMut<'w, Recoveries>,
    attacks: MessageWriter<'w, Attacked>,
    counters: ResMut<'w, Counters>,
}

impl Blows<'_, '_> {
    /// Lets the blow fall, or puts it off until the attacker is ready.
    fn deal(&mut self, attacker: Entity, handle: IntentHandle, attack: Attack) {
        let now = self.clock.tick();
        let Some(Target::Agent(target)) = self.actors.intent(handle).and_then(|own| own.target())
        else {
            return self.actors.end(handle, Err(Failure::NoTarget));
        };
        let Ok(pair @ [_, (other, _)]) = self.living.get_many([attacker, target]) else {
            return self.actors.end(handle, Err(Failure::TargetGone));
        };
        if !is_in_reach(&self.zones, pair, attack.range) {
            return self.actors.end(handle, Err(Failure::OutOfRange));
        }
        let Recoveries { by_agent, owing } = &mut *self.recoveries;
        if let Some(own) = by_agent.get_mut(&attacker).filter(|own| own.ready > now) {
            own.owes_blow = true;
            return owing.push(attacker);
        }
        let ready = now.saturating_add(self.clock.ticks_in_millis(attack.millis));
        by_agent.insert(
            attacker,
            Recovery {
                ready,
                owes_blow: false,
            },
        );
        self.attacks.write(Attacked { attacker, target });
        self.counters.add("attacks", 1);
        // Or the target's death would free the hands before the interval is over.
        self.actors
            .with(attacker, |actor| actor.aim(handle, other.cell()));
    }
}

pub(super) fn strike(mut started: IntakeReader<Started<Attack>>, mut blows: Blows) {
    started
        .read()
        .for_each(|start| blows.deal(start.agent, start.handle, start.action));
}

/// Deals the blows that were put off, and frees the hands of those who are ready again.
pub(super) fn recover(mut attacks: Running<Attack>, mut blows: Blows) {
    let (now, mut owing) = (
        blows.clock.tick(),
        std::mem::take(&mut blows.recoveries.owing),
    );
    owing.sort_by_cached_key(|&agent| (blows.actors.id(agent), agent));
    owing.dedup();
    for agent in owing {
        let attack = blows.actors.with(agent, |actor| {
            let kinds = actor.kinds();
            actor
                .intents()
                .find(|(_, own)| kinds.name_of(own) == Attack::NAME && own.state().is_running())
        });
        let Recoveries { by_agent, owing } = &mut *blows.recoveries;
        let Some(own) = by_agent.get_mut(&agent).filter(|own| own.owes_blow) else {
            continue;
        };
        let due = attack
            .flatten()
            .map(|(handle, _)| attacks.get_mut(handle).filter(|_| own.ready <= now));
        own.owes_blow = matches!(due, Some(None));
        match due {
            Some(Some(attack)) => blows.deal(agent, attack.handle(), *attack),
            Some(None) => owing.push(agent),
            None => {}
        }
    }
    let (clock, recoveries) = (&*blows.clock, &blows.recoveries.by_agent);
    attacks.par_for_each(|attack| {
        let is_ready = |own: &Recovery| own.ready <= now && !own.owes_blow;
        if attack.ticks() >= clock.ticks_in_millis(attack.millis)
            && recoveries.get(&attack.agent()).is_none_or(is_ready)
        {
            attack.succeed();
        }
    });
}
