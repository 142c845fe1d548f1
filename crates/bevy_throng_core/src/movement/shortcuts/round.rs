//! Showing some openings to every walker once, for a counted amount of work in each tick.

use super::{ByDistrict, MapOpening, batch::Batches, look::LEAST_SHARE};
use crate::{
    action::{actor::Actor, passes::Select},
    movement::{
        Motion, MoveArgument,
        hits::{SHORT, Sieve},
    },
    tick::{due::Due, parallel::lock},
    zone::{
        Zones,
        damage::{PATCH_SHIFT, Patch},
    },
};
use bevy_ecs::prelude::*;
use std::{collections::VecDeque, sync::Mutex};
use throng_nav::{Area, Cell, Spot};

/// About so many walkers are fetched at a time. Each slice reads every agent's id, so they are few.
const WALKERS_PER_SLICE: u32 = 4_096;
const MOST_SLICES: u32 = 32;
const WORK_PER_SLICE: u64 = 1_000;
const WORK_PER_ROUTE: u64 = 6;
/// How near, and how many, those are who look first.
const NEAR: u16 = 16;
const MOST_NEAR_WALKERS: usize = 128;

/// Each has a round of its own, so that a busy one holds up no other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tier {
    /// Great openings, for those who are near them and could gain much.
    Near,
    /// The same for those anywhere.
    Great,
    /// All openings, for all who could gain.
    Thorough,
}

/// What a round may be charged, in the units of a search.
struct RoundAllowance {
    /// In each tick, for ever.
    steady: u64,
    /// Ahead of that after a rest, in all and in one tick.
    ahead: u64,
    at_once: u64,
}

impl Tier {
    pub(super) const ALL: [Self; 3] = [Self::Near, Self::Great, Self::Thorough];

    fn allowance(self) -> RoundAllowance {
        let (steady, ahead, at_once) = match self {
            Self::Near => (10_000, 500_000, 100_000),
            Self::Great => (20_000, 10_000_000, 200_000),
            Self::Thorough => (15_000, 6_000_000, 100_000),
        };
        RoundAllowance {
            steady,
            ahead,
            at_once,
        }
    }

    /// It searches for those who might save one part in so many.
    pub(super) fn share(self) -> u64 {
        match self {
            Self::Near | Self::Great => 4,
            Self::Thorough => LEAST_SHARE,
        }
    }
}

#[derive(Default)]
pub(super) struct ShortcutRound {
    /// For the next round.
    pub(super) coming: ByDistrict,
    pub(super) openings: Vec<MapOpening>,
    /// The walkers are taken in so many slices, by their ids.
    pub(super) slices: u32,
    pub(super) slices_left: u32,
    /// What is left of the slice in hand.
    pub(super) walkers: VecDeque<Entity>,
    /// The work that it has done ahead of its allowance.
    pub(super) debt: u64,
}

impl ShortcutRound {
    pub(super) fn is_at_rest(&self) -> bool {
        self.coming.is_empty() && self.slices == 0 && self.debt == 0
    }

    /// `walkers` is about how many there are. Returns what it is charged.
    pub(super) fn work(&mut self, tier: Tier, walkers: u32, batches: &mut Batches) -> u64 {
        let allowance = tier.allowance();
        self.debt = self.debt.saturating_sub(allowance.steady);
        let before = self.debt;
        let limit = (allowance.ahead).min(before.saturating_add(allowance.at_once));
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
                false => batches.next(
                    (tier, &self.openings),
                    &mut self.walkers,
                    self.slices_left > 0,
                ),
            };
        }
        self.debt - before
    }

    /// Leaves out those who cannot be concerned. Returns its work.
    fn fetch_slice(&mut self, tier: Tier, batches: &mut Batches) -> u64 {
        self.slices_left -= 1;
        let (slices, slice) = (u64::from(self.slices), u64::from(self.slices_left));
        let within = |margin| {
            let openings = self.openings.iter();
            Sieve::new(openings.flat_map(|one| Patch::over(one.map, one.widened(margin))))
        };
        let (opened, near) = (within(1), (tier == Tier::Near).then(|| within(NEAR)));
        let (total, zones) = (Mutex::new((Vec::new(), 0, 0)), batches.zones);
        batches
            .walkers
            .visit(zones, Select::Chunks, |chunk, legs, _, _| {
                if chunk.columns.is_frozen.0 {
                    return;
                }
                let (mut found, mut routes_read) = (Vec::new(), 0);
                for (row, position) in legs.positions.iter().enumerate() {
                    let (id, spot) = (chunk.columns.agents[row].id, position.spot);
                    let scattered = id.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
                    if (scattered * slices) >> 32 != slice
                        || near.as_ref().is_some_and(|near| !near.may_hold(spot))
                        || chunk.columns.move_due[row].0 == Due::NEVER
                    {
                        continue;
                    }
                    routes_read += 1;
                    let motion = &legs.motions[row];
                    if self.is_in_reach(zones, &opened, spot, motion)
                        || tier != Tier::Thorough
                            && goes_as_close_as_it_can(&chunk.actor(row), spot, motion)
                    {
                        found.push((self.distance(tier, spot), id, chunk.columns.entities[row]));
                    }
                }
                let mut total = lock(&total);
                total.0.append(&mut found);
                total.1 += legs.positions.len() as u64;
                total.2 += routes_read;
            });
        let (mut found, agents, routes_read) = std::mem::take(&mut *lock(&total));
        let others = (self.openings.len() + found.len()) as u64;
        found.sort_unstable_by_key(|&(distance, id, _)| (distance, id));
        if tier == Tier::Near {
            found.truncate(MOST_NEAR_WALKERS);
        }
        self.walkers.extend(found.iter().map(|&(.., agent)| agent));
        WORK_PER_SLICE + agents / 4 + WORK_PER_ROUTE * (routes_read + others)
    }

    /// Whether a walker might get to an opening for what its route costs.
    fn is_in_reach(
        &self,
        zones: &Zones,
        opened: &Sieve<PATCH_SHIFT>,
        from: Spot,
        motion: &Motion,
    ) -> bool {
        let Some(view) = zones.view(from.map, motion.class) else {
            return false;
        };
        let reach = motion.route.is_walk_within(SHORT).then(|| {
            let [here, next] = [0, 1].map(|x| Area::around(Cell::new(x, 0), 0));
            motion.route.cost(zones.atlas(), motion.class, from) / view.least_cost(here, next)
        });
        let Some(steps) = reach
            .filter(|&steps| steps <= SHORT.into())
            .map(|steps| steps as u16)
        else {
            let mut maps = self.openings.iter().map(|opening| opening.map);
            return view.grid().portals().next().is_some() || maps.any(|map| map == from.map);
        };
        let (level, top) = (from.cell.level, view.grid().size().levels() - 1);
        let levels = level.saturating_sub(steps)..=top.min(level.saturating_add(steps));
        let areas = levels.map(|level| Area::around(from.cell.on_level(level), steps));
        let mut patches = areas.flat_map(|area| Patch::over(from.map, area));
        patches.any(|patch| opened.may_hold(patch.corner()))
    }

    /// What a slice is ordered by.
    fn distance(&self, tier: Tier, Spot { map, cell }: Spot) -> u16 {
        let openings = self.openings.iter().take_while(|_| tier == Tier::Near);
        let own = openings.filter(|opening| opening.map == map);
        let distances = own.map(|opening| opening.area.nearest_to(cell).distance(cell));
        distances.min().unwrap_or(u16::MAX)
    }
}

/// Such a walker may go any distance further.
fn goes_as_close_as_it_can(actor: &Actor, from: Spot, motion: &Motion) -> bool {
    actor.active_move().is_some_and(|(_, intent)| {
        MoveArgument::unpack(intent.argument).or_closest
            && intent.cell() != Some(motion.route.end(from).cell)
    })
}
