//! Listing who a new talk could be with.

use super::{
    SocialSettings, Talk, Ties,
    conversation::{Conversations, Seeker},
};
use crate::{
    action::{Slot, Slots, Started, Target},
    agent::Position,
    brain::prefetch,
    population::Agents,
    spatial::Nearby,
    tick::{TickClock, parallel},
    zone::Zones,
};
use bevy_ecs::{entity::EntityHashSet, prelude::*};
use throng_nav::{Area, Maps};

const PER_JOB: usize = 8;

pub(super) fn choose(
    mut started: MessageReader<Started<Talk>>,
    mut conversations: ResMut<Conversations>,
    (nearby, all): (Nearby, Agents),
    agents: Query<(&Position, &Slots, Option<&Ties>)>,
    (settings, clock, zones): (Res<SocialSettings>, Res<TickClock>, Res<Zones>),
) {
    if started.is_empty() {
        return;
    }
    let starts: Vec<_> = started.read().collect();
    let seeking: EntityHashSet = starts.iter().map(|start| start.agent).collect();
    let mask = |slot| {
        all.slots()
            .iter()
            .position(|&known| known == slot)
            .map_or(0, |bit| 1_u64 << bit)
    };
    let (social, otherwise_busy) = (mask(Slot::SOCIAL), mask(Slot::LEGS) | mask(Slot::MIND));
    let candidates = |start: &Started<Talk>| {
        let (position, _, ties) = agents.get(start.agent).ok()?;
        let grid = zones.atlas().grid(position.spot().map)?;
        let near = nearby.with_faction(
            position.spot().map,
            Area::around(position.cell(), start.action.range),
        );
        let rows = near.filter(|other| other.entity != start.agent);
        let rows = rows.filter_map(|other| Some((other, agents.get(other.entity).ok()?)));
        // All are looked up before any is read, so that the cache misses overlap.
        let mut rows: Vec<_> = rows
            .inspect(|(_, (_, slots, _))| prefetch(*slots))
            .collect();
        rows.sort_unstable_by_key(|(other, _)| other.id);
        let found = rows
            .into_iter()
            .filter_map(|(other, (_, slots, other_ties))| {
                let is_free = slots.busy_mask() & social == 0 || seeking.contains(&other.entity);
                other_ties.filter(|_| is_free && slots.busy_mask() & otherwise_busy == 0)?;
                let tie = ties.map_or(0, |ties| ties.strength(other.id, settings.fading(&clock)));
                let weight = u32::from(settings.stranger_weight) + u32::from(tie);
                (weight > 0 && grid.line_of_sight(position.cell(), other.cell))
                    .then_some((other.entity, weight))
            });
        Some(found.collect())
    };
    let seeker = |start: &&Started<Talk>| {
        let (wanted, candidates) = match start.target {
            Some(Target::Agent(partner)) => (Some(partner), Vec::new()),
            _ => (None, candidates(start).unwrap_or_default()),
        };
        Seeker {
            agent: start.agent,
            handle: start.handle,
            talk: start.action,
            wanted,
            candidates,
        }
    };
    let batches = parallel::map(starts.chunks(PER_JOB).collect(), |starts| {
        Vec::from_iter(starts.iter().map(seeker))
    });
    conversations.seekers.extend(batches.flatten());
}
