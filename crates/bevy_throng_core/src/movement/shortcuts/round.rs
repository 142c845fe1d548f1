//! Showing some openings to every walker once, for a counted amount of work in each tick.

use super::{ByDistrict, Opening, batch::Batches};
use crate::{
    action::passes::Select,
    movement::hits::{SHORT, Sieve},
    tick::{due::Due, parallel::lock},
    zone::damage::District,
};
use bevy_ecs::prelude::*;
use std::{collections::VecDeque, sync::Mutex};
use throng_nav::{Maps, Spot};

/// About so many walkers are fetched at a time. Each slice reads every agent's id, so they are few.
const WALKERS_PER_SLICE: u32 = 4_096;
const MOST_SLICES: u32 = 32;
const WORK_PER_SLICE: u64 = 1_000;
const NEAR: u16 = 16;
/// The most that a round is charged in one tick, in the units of a search.
const CHARGE_PER_TICK: u64 = 200_000;

/// Each has a round of its own, so that a busy one holds up no other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tier {
    /// Great openings, for those who are near them.
    Near,
    Great,
    Lesser,
}

impl Tier {
    pub(super) const ALL: [Self; 3] = [Self::Near, Self::Great, Self::Lesser];

    /// The work that it may do in each tick for ever, and what it may do ahead of that after a rest.
    fn allowance(self) -> (u64, u64) {
        match self {
            Self::Near => (10_000, 600_000),
            Self::Great => (30_000, 20_000_000),
            Self::Lesser => (10_000, 1_000_000),
        }
    }
}

#[derive(Default)]
pub(super) struct Round {
    /// For the next round.
    pub(super) coming: ByDistrict,
    pub(super) openings: Vec<Opening>,
    /// The walkers are taken in so many slices, by their ids.
    pub(super) slices: u32,
    pub(super) slices_left: u32,
    /// What is left of the slice in hand.
    pub(super) walkers: VecDeque<Entity>,
    /// The work that it has done ahead of its allowance.
    pub(super) debt: u64,
}

impl Round {
    pub(super) fn is_at_rest(&self) -> bool {
        self.coming.is_empty() && self.slices == 0 && self.debt == 0
    }

    /// `walkers` is about how many there are. Returns what it is charged.
    pub(super) fn work(&mut self, tier: Tier, walkers: u32, batches: &mut Batches) -> u64 {
        let (per_tick, ahead) = tier.allowance();
        self.debt = self.debt.saturating_sub(per_tick);
        let (before, limit) = (
            self.debt,
            ahead.min(self.debt.saturating_add(CHARGE_PER_TICK)),
        );
        while self.debt < limit {
            if self.openings.is_empty() || self.slices_left == 0 && self.walkers.is_empty() {
                (self.slices, self.slices_left, self.walkers) = Default::default();
                self.openings = std::mem::take(&mut self.coming).into_values().collect();
                if self.openings.is_empty() {
                    break;
                }
                self.slices = match tier {
                    Tier::Near => 1,
                    _ => MOST_SLICES.min(1 + walkers / WALKERS_PER_SLICE),
                };
                self.slices_left = self.slices;
            }
            self.debt += match self.walkers.is_empty() {
                true => self.fetch_slice(tier, batches),
                false => batches.next(&self.openings, &mut self.walkers, self.slices_left > 0),
            };
        }
        self.debt - before
    }

    /// Leaves out those whose routes are too short to reach an opening. Returns its work.
    fn fetch_slice(&mut self, tier: Tier, batches: &mut Batches) -> u64 {
        self.slices_left -= 1;
        let (slices, slice) = (u64::from(self.slices), u64::from(self.slices_left));
        let reach = if tier == Tier::Near { NEAR } else { SHORT };
        let around = self.openings.iter();
        let near = Sieve::new(around.flat_map(|one| District::over(one.map, one.widened(reach))));
        let is_in_reach = |map| {
            let grid = batches.zones.atlas().grid(map);
            self.openings.iter().any(|opening| opening.map == map)
                || grid.is_some_and(|grid| grid.portals().next().is_some())
        };
        let total = Mutex::new((Vec::new(), 0, 0));
        batches
            .walkers
            .visit(batches.zones, Select::Chunks, |chunk, legs, _, _| {
                let (columns, mut found, mut routes_read) = (&chunk.columns, Vec::new(), 0);
                if columns.is_frozen.0 {
                    return;
                }
                for (row, agent) in columns.agents.iter().enumerate() {
                    let scattered = agent.id.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
                    if (scattered * slices) >> 32 != slice || columns.move_due[row].0 == Due::NEVER
                    {
                        continue;
                    }
                    let spot = legs.positions[row].spot;
                    let is_concerned = near.may_hold(spot)
                        || tier != Tier::Near && {
                            routes_read += 1;
                            !legs.motions[row].route.is_walk_within(SHORT) && is_in_reach(spot.map)
                        };
                    if is_concerned {
                        found.push((self.distance(tier, spot), agent.id, columns.entities[row]));
                    }
                }
                let mut total = lock(&total);
                total.0.append(&mut found);
                total.1 += columns.agents.len() as u64;
                total.2 += routes_read;
            });
        let (mut found, agents, routes_read) = std::mem::take(&mut *lock(&total));
        found.sort_unstable_by_key(|&(distance, id, _)| (distance, id));
        self.walkers.extend(found.iter().map(|&(.., agent)| agent));
        let others = self.openings.len() + found.len();
        WORK_PER_SLICE + agents / 4 + 2 * routes_read + 4 * others as u64
    }

    /// What a slice is ordered by.
    fn distance(&self, tier: Tier, Spot { map, cell }: Spot) -> u16 {
        let openings = self.openings.iter().take_while(|_| tier == Tier::Near);
        let own = openings.filter(|opening| opening.map == map);
        let distances = own.map(|opening| opening.area.nearest_to(cell).distance(cell));
        distances.min().unwrap_or(u16::MAX)
    }
}
