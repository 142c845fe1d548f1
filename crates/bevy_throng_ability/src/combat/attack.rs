//! The action of attacking.

use super::{
    cooldown::{Recoveries, Recovery},
    weapon::{Armoury, Mark},
};
use crate::geometry::{body_of, facing_cells};
use bevy_ecs::{prelude::*, system::SystemParam};
use bevy_throng_core::{
    Position, TickClock,
    action::{Action, Failure, IntentHandle, Running, Slot, Started, Target},
    brain::{Actors, Brain},
    movement::Motion,
    nav::{Area, Grid, Maps, MoveClass},
    spatial::Dead,
    state::{Capture, EntityRef, Incoming, IntakeReader, LoadError, Revive, StoredMessage},
    zone::Zones,
};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// The action of hitting the target agent, or cell, once. The blow falls as it starts, and the hands then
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

    /// Whether the first agent could strike the second from where they stand.
    #[inline]
    pub fn reaches(self, zones: &Zones, [own, other]: [(&Position, &Motion); 2]) -> bool {
        let widest = u16::from(MoveClass::MAX_SIDE) - 1;
        zones
            .distance(own.0, other.0)
            .is_some_and(|distance| distance.saturating_sub(widest) <= self.range)
            && (zones.atlas().grid(own.0.spot().map)).is_some_and(|grid| {
                self.spans(grid, body_of(own.0, own.1), body_of(other.0, other.1))
            })
    }

    #[inline]
    fn spans(self, grid: &Grid, own: Area, other: Area) -> bool {
        let (from, to) = facing_cells(own, other);
        grid.distance(from, to)
            .is_some_and(|apart| apart <= self.range)
            && grid.line_of_sight(from, to)
    }
}

impl Action for Attack {
    const NAME: &'static str = "attack";
    const SLOTS: &'static [Slot] = &[Slot::HANDS];
    const CLIP: Option<&'static str> = Some("attack");
}

/// An agent has struck at another, or shot at it. What that does is for its [`Weapon`](super::Weapon) or the game to say.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attacked {
    /// Who hit.
    pub attacker: Entity,
    /// Who was hit.
    pub target: Entity,
}

impl StoredMessage for Attacked {
    type Record = [EntityRef; 2];

    fn name() -> String {
        "attacked".into()
    }

    fn capture(&self, capture: &mut Capture) -> Self::Record {
        [self.attacker, self.target].map(|entity| capture.entity(entity))
    }

    fn prepare(record: Self::Record, _: &Incoming) -> Result<Revive<Self>, LoadError> {
        Ok(Box::new(move |restore| {
            let [attacker, target] = record.map(|entity| restore.entity(entity));
            Self { attacker, target }
        }))
    }
}

/// On whose behalf attacks are ended and aimed. It makes no intents.
#[derive(Component)]
pub(super) struct Combat;

impl Brain for Combat {
    const NAME: &'static str = "combat";
    const SLEEPS: bool = false;
    type Decision = ();
    type Scratch = ();
}

#[derive(SystemParam)]
pub(super) struct Blows<'w, 's> {
    living: Query<'w, 's, (&'static Position, &'static Motion), Without<Dead>>,
    zones: Res<'w, Zones>,
    clock: Res<'w, TickClock>,
    actors: Actors<'w, 's, Combat>,
    recoveries: ResMut<'w, Recoveries>,
    attacks: MessageWriter<'w, Attacked>,
    armoury: Armoury<'w, 's>,
}

impl Blows<'_, '_> {
    /// Lets the blow fall, or puts it off until the attacker is ready.
    fn deal(&mut self, attacker: Entity, handle: IntentHandle, attack: Attack) {
        let now = self.clock.tick();
        let Some(target) = self.actors.intent(handle).and_then(|own| own.target()) else {
            return self.actors.end(handle, Err(Failure::NoTarget));
        };
        let found = self.living.get(attacker).ok().and_then(|(own, motion)| {
            let mark = match target {
                Target::Agent(other) => Mark::agent(other, self.living.get(other).ok()?),
                Target::InZone(zone, cell) => Mark::cell(zone, cell),
                Target::Cell(cell) => Mark::cell(own.zone(), cell),
                _ => return None,
            };
            Some((own.zone(), body_of(own, motion), mark))
        });
        let Some((zone, body, mark)) = found else {
            return self.actors.end(handle, Err(Failure::TargetGone));
        };
        let grid = self.zones.grid(zone).filter(|_| zone == mark.zone);
        if !grid.is_some_and(|grid| attack.spans(grid, body, mark.body)) {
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
        if let Target::Agent(target) = target {
            self.attacks.write(Attacked { attacker, target });
        }
        self.armoury.counters.add("attacks", 1);
        self.actors.with(attacker, |actor| {
            // Or the target's death would free the hands before the interval is over.
            actor.aim(handle, mark.body.min);
            self.armoury.wield((attacker, body), mark, actor.rng());
        });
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
