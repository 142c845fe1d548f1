//! Keeping watch for foes, and remembering where one was last seen.

use super::{Clue, Notice, Noticed, Senses, Sight, notice::ClueRecord};
use crate::kept::Kept;
use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use bevy_throng_core::{
    Agent, AgentId, Position, TickClock,
    brain::par_for_each,
    elapsed,
    spatial::Dead,
    state::{Capture, EntityRef, Restore, Thawed},
};
use std::time::Duration;

const MILLIS_BETWEEN_LOOKS: u32 = 300;

/// Has an agent look for foes three times a second. It keeps to one while that is in sight, and otherwise
/// takes the nearest. Each change is [`Noticed`].
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[reflect(opaque, Component, Debug)]
#[require(Sight)]
pub struct Lookout {
    foe: Option<Entity>,
    pub(super) last_seen: Option<Clue>,
    memory_millis: u32,
}

impl Default for Lookout {
    /// It remembers for 10 seconds.
    fn default() -> Self {
        Self::remembering(Duration::from_secs(10))
    }
}

impl Lookout {
    /// One that remembers for so long where a foe was last seen.
    pub fn remembering(time: Duration) -> Self {
        let memory_millis = u32::try_from(time.as_millis()).unwrap_or(u32::MAX);
        Self {
            foe: None,
            last_seen: None,
            memory_millis,
        }
    }

    /// The foe that was in sight at its last look.
    pub fn foe(&self) -> Option<Entity> {
        self.foe
    }

    /// Where it has last seen a foe, unless it has forgotten.
    pub fn last_seen(&self) -> Option<Clue> {
        self.last_seen
    }

    fn look(
        &mut self,
        agent: Entity,
        senses: &Senses,
        living: &Living,
        clock: &TickClock,
    ) -> Option<Notice> {
        let kept = self.foe.filter(|&foe| {
            senses
                .eye(agent)
                .is_some_and(|eye| senses.is_foe(&eye, foe))
                && senses.sees(agent, foe)
        });
        let foe = kept.or_else(|| Some(senses.nearest_foe(&senses.eye(agent)?, |_| true)?.entity));
        let (before, tick) = (std::mem::replace(&mut self.foe, foe), clock.tick());
        if let Some((foe, at)) = foe.and_then(|foe| Some((foe, living.get(foe).ok()?))) {
            self.last_seen = Some(Clue {
                zone: at.zone(),
                cell: at.cell(),
                tick,
            });
            return (before != Some(foe)).then_some(Notice::Foe(foe));
        }
        if let Some(lost) = before {
            self.last_seen.take_if(|_| !living.contains(lost));
            return Some(Notice::LostFoe(self.last_seen));
        }
        let memory = clock.ticks_in_millis(self.memory_millis);
        self.last_seen
            .take_if(|clue| elapsed(clue.tick, tick) >= memory)
            .map(|_| Notice::ForgotFoe)
    }
}

impl Kept for Lookout {
    const NAME: &'static str = "lookouts";
    type Record = (Option<EntityRef>, Option<ClueRecord>, u32);

    fn capture(&self, capture: &mut Capture) -> Self::Record {
        let foe = self.foe.map(|foe| capture.entity(foe));
        (
            foe,
            self.last_seen.map(|clue| clue.capture(capture)),
            self.memory_millis,
        )
    }

    fn restore((foe, last_seen, memory_millis): Self::Record, restore: &Restore) -> Self {
        Self {
            foe: foe.map(|foe| restore.entity(foe)),
            last_seen: last_seen.map(|clue| Clue::restore(clue, restore)),
            memory_millis,
        }
    }
}

type Living<'w, 's> = Query<'w, 's, &'static Position, Without<Dead>>;

pub(super) fn look(
    mut lookouts: Query<(Entity, &Agent, &mut Lookout), Without<Dead>>,
    (senses, living, clock): (Senses, Living, Res<TickClock>),
    mut notices: MessageWriter<Noticed>,
) {
    let period = u64::from(clock.ticks_in_millis(MILLIS_BETWEEN_LOOKS));
    let is_due = |id: &AgentId| id.0 % period == u64::from(clock.tick()) % period;
    let due = lookouts
        .iter_mut()
        .filter_map(|(entity, agent, own)| Some((agent.id().filter(is_due)?, entity, own, None)));
    let mut due = Vec::from_iter(due);
    par_for_each(&mut due, 256, |(_, agent, lookout, notice)| {
        *notice = lookout
            .bypass_change_detection()
            .look(*agent, &senses, &living, &clock);
    });
    due.retain(|own| own.3.is_some());
    due.sort_unstable_by_key(|own| own.0);
    notices.write_batch(due.into_iter().filter_map(|(_, agent, _, notice)| {
        Some(Noticed {
            agent,
            notice: notice?,
        })
    }));
}

pub(super) fn thaw(thawed: On<Thawed>, mut lookouts: Query<&mut Lookout>) {
    if let Ok(mut lookout) = lookouts.get_mut(thawed.entity)
        && let Some(clue) = &mut lookout.last_seen
    {
        clue.tick = thawed.past(clue.tick);
    }
}
