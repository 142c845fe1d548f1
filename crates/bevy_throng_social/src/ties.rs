//! The social graph: each agent's few strongest ties.

use super::SocialSettings;
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_reflect::Reflect;
use bevy_throng_core::{
    Agent, AgentId, OrderError, Orders, TickClock, elapsed, spatial::Faction, state::Thawed,
};

/// The most ties that an agent has. A new one pushes out the weakest, unless it is weaker still.
pub const MAX_TIES: usize = 8;
const STRONGEST: u16 = 1_000;

/// Lets an agent be chosen as a partner, and keeps its ties. [`Social`](super::Social) reads them.
#[derive(Component, Clone, Debug, Default, Reflect)]
#[type_path = "bevy_throng::social::ties"]
#[reflect(opaque, Component, Debug)]
#[require(Faction)]
pub struct Ties(pub(super) Vec<FadingTie>);

/// One agent's regard for another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tie {
    /// The other agent, who may be gone.
    pub other: AgentId,
    /// From 1 to 1,000.
    pub strength: u16,
}

/// A tie fades by being read against the clock, so it costs nothing per tick.
#[derive(Clone, Copy, Debug)]
pub(super) struct FadingTie {
    pub(super) other: AgentId,
    pub(super) strength: u16,
    pub(super) since: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Fading {
    now: u32,
    per_minute: u64,
    ticks_per_minute: u64,
}

impl SocialSettings {
    pub(super) fn fading(&self, clock: &TickClock) -> Fading {
        Fading {
            now: clock.tick(),
            per_minute: self.fade_per_minute.into(),
            ticks_per_minute: u64::from(clock.rate()) * 60,
        }
    }
}

impl Fading {
    fn apply(self, tie: &FadingTie) -> u16 {
        let lost =
            u64::from(elapsed(tie.since, self.now)) * self.per_minute / self.ticks_per_minute;
        u64::from(tie.strength).saturating_sub(lost) as u16
    }
}

impl Ties {
    pub(super) fn strength(&self, other: AgentId, fading: Fading) -> u16 {
        self.0
            .iter()
            .find(|tie| tie.other == other)
            .map_or(0, |tie| fading.apply(tie))
    }

    pub(super) fn set(&mut self, other: AgentId, strength: u16, fading: Fading) {
        let (strength, since) = (strength.min(STRONGEST), fading.now);
        self.0
            .retain(|tie| tie.other != other && fading.apply(tie) > 0);
        if self.0.len() >= MAX_TIES {
            let weakest = self.0.iter().map(|tie| fading.apply(tie)).zip(0..).min();
            match weakest {
                Some((weakest, position)) if weakest <= strength => _ = self.0.remove(position),
                _ => return,
            }
        }
        // Most agents have few, and there may be a million agents.
        self.0.reserve_exact(usize::from(strength > 0));
        self.0.extend((strength > 0).then_some(FadingTie {
            other,
            strength,
            since,
        }));
    }

    pub(super) fn strengthen(&mut self, other: AgentId, gain: u16, fading: Fading) {
        self.set(
            other,
            self.strength(other, fading).saturating_add(gain),
            fading,
        );
    }

    /// In no meaningful order.
    pub(super) fn iter(&self, fading: Fading) -> impl Iterator<Item = Tie> {
        let ties = self.0.iter().map(move |tie| Tie {
            other: tie.other,
            strength: fading.apply(tie),
        });
        ties.filter(|tie| tie.strength > 0)
    }

    pub(super) fn list(&self, fading: Fading) -> Vec<Tie> {
        let mut ties: Vec<_> = self.iter(fading).collect();
        ties.sort_by_key(|tie| (std::cmp::Reverse(tie.strength), tie.other));
        ties
    }
}

/// The orders for ties.
pub trait SocialOrders {
    /// Sets the strength of an agent's tie to another, up to 1,000; 0 removes it. The agent needs
    /// [`Ties`]. The other's tie to it does not change.
    fn set_tie(&mut self, agent: Entity, other: Entity, strength: u16);
}

impl SocialOrders for Orders<'_> {
    fn set_tie(&mut self, agent: Entity, other: Entity, strength: u16) {
        self.push_fallible(agent, set_tie, (agent, other, strength));
    }
}

fn set_tie(
    In((agent, other, strength)): In<(Entity, Entity, u16)>,
    mut ties: Query<&mut Ties, Allow<Disabled>>,
    agents: Query<&Agent, Allow<Disabled>>,
    (settings, clock): (Res<SocialSettings>, Res<TickClock>),
) -> Result<(), OrderError> {
    let other = agents.get(other).ok().and_then(Agent::id);
    let (mut ties, other) = ties
        .get_mut(agent)
        .ok()
        .zip(other)
        .ok_or(OrderError::NoSuchAgent)?;
    ties.set(other, strength, settings.fading(&clock));
    Ok(())
}

pub(super) fn thaw(thawed: On<Thawed>, mut all: Query<&mut Ties>) {
    if let Ok(mut ties) = all.get_mut(thawed.entity) {
        ties.0
            .iter_mut()
            .for_each(|tie| tie.since = thawed.past(tie.since));
    }
}
