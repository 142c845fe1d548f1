//! Listing who a new talk could be with.

use super::{
    SocialSettings, Talk, Ties,
    conversation::{Conversations, Seeker},
};
use crate::{
    Position, TickClock,
    action::{Slot, Slots, Started, Target, kinds::ActionKinds},
    spatial::SpatialIndex,
    tick::{parallel, prefetch::prefetch},
    zone::Zones,
};
use bevy_ecs::{entity::EntityHashSet, prelude::*};
use throng_nav::{Area, Maps};

const PER_JOB: usize = 8;

pub(super) fn choose(
    mut started: MessageReader<Started<Talk>>,
    mut conversations: ResMut<Conversations>,
    index: Res<SpatialIndex>,
    agents: Query<(&Position, &Slots, Option<&Ties>)>,
    (settings, clock, kinds, zones): (
        Res<SocialSettings>,
        Res<TickClock>,
        Res<ActionKinds>,
        Res<Zones>,
    ),
) {
    if started.is_empty() {
        return;
    }
    let starts: Vec<_> = started.read().collect();
    let seeking: EntityHashSet = starts.iter().map(|start| start.agent).collect();
    let (social, otherwise_busy) = (
        kinds.mask(Slot::SOCIAL),
        kinds.mask(Slot::LEGS) | kinds.mask(Slot::MIND),
    );
    let seeker =
        |start: &Started<Talk>| {
            let wanted = match start.target {
                Some(Target::Agent(partner)) => Some(partner),
                _ => None,
            };
            let mut found = Vec::new();
            if let (None, Ok((position, _, ties))) = (wanted, agents.get(start.agent))
                && let Some(grid) = zones.atlas().grid(position.spot.map)
            {
                let area = Area::around(position.cell(), start.action.range);
                let near = index
                    .map(position.spot.map)
                    .into_iter()
                    .flat_map(|map| map.around(area));
                // All are looked up before any is read, so that the cache misses overlap.
                let near: Vec<_> = near.filter(|other| other.agent != start.agent).collect();
                let rows = near
                    .into_iter()
                    .filter_map(|other| Some((other, agents.get(other.agent).ok()?)));
                let rows: Vec<_> = rows
                    .inspect(|(_, (at, slots, _))| {
                        prefetch(*at);
                        prefetch(*slots);
                    })
                    .collect();
                found.extend(
                    rows.into_iter()
                        .filter_map(|(other, (at, slots, other_ties))| {
                            let is_free =
                                slots.busy & social == 0 || seeking.contains(&other.agent);
                            let will_do =
                                is_free && slots.busy & otherwise_busy == 0 && other_ties.is_some();
                            (will_do && area.contains(at.cell())).then_some(())?;
                            let tie = ties
                                .map_or(0, |ties| ties.strength(other.id, settings.fading(&clock)));
                            let weight = u32::from(settings.stranger_weight) + u32::from(tie);
                            (weight > 0 && grid.line_of_sight(position.cell(), at.cell()))
                                .then_some((other.id, other.agent, weight))
                        }),
                );
                found.sort_unstable_by_key(|&(id, ..)| id);
            }
            Seeker {
                agent: start.agent,
                handle: start.handle,
                talk: start.action,
                wanted,
                candidates: found
                    .into_iter()
                    .map(|(_, entity, weight)| (entity, weight))
                    .collect(),
            }
        };
    let batches = parallel::map(starts.chunks(PER_JOB).collect(), |starts| {
        Vec::from_iter(starts.iter().map(|start| seeker(start)))
    });
    conversations.seekers.extend(batches.flatten());
}
