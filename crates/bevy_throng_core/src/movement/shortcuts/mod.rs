//! Routes that notice a shortcut.
//!
//! An edit is first judged by the detour that it spares, which for most is none. The others are
//! *openings*. A *round* then shows some of them to every walker once, by budget. Only one whose route
//! costs more than the least that a way through an opening could is searched for, and it takes the new
//! route only if that is cheaper.

mod batch;
mod judge;
mod look;
mod record_v1;
mod round;
mod store;

pub(super) use store::ShortcutStore;

use super::{
    fields::{FieldBudget, FieldCache},
    walkers::Walkers,
};
use crate::{
    action::{goals::GoalLists, passes::Select},
    diagnostics::Counters,
    tick::{due::Due, parallel::lock},
    zone::{
        Zones,
        damage::{DISTRICT_SHIFT, District},
    },
};
use batch::Batches;
use bevy_ecs::prelude::*;
use round::{ShortcutRound, Tier};
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Mutex,
};
use throng_nav::{Area, MapId, MoveClass, Spot};

/// Smaller gains add up in their district until they reach this, and are then an opening.
const LEAST_GAIN: u32 = 40;
const GREAT_GAIN: u32 = 160;
/// So many great openings at a time are shown to those near them ahead of the others.
const MOST_NEAR: usize = 128;
/// Those who walk are counted again after a tick for each so many of them.
const WALKERS_PER_CENSUS_TICK: u32 = 8_192;

/// Cells through which a way may have become cheaper.
#[derive(Clone, Copy)]
struct MapOpening {
    map: MapId,
    area: Area,
    /// About the most that it saves a route, where a straight step on normal ground costs 10.
    gain: u32,
}

impl MapOpening {
    /// The gain of one for which no other way is known.
    const BOUNDLESS: u32 = u32::MAX;

    fn district(self) -> District {
        let (map, cell) = (self.map, self.area.min);
        District::of(Spot { map, cell })
    }

    fn widened(self, margin: u16) -> Area {
        self.area.widened(margin)
    }

    /// Joins it with the one of its district, which bounds their number. Returns the sum.
    fn add_to(self, all: &mut ByDistrict) -> Self {
        let join = |known: &mut Self| {
            known.area = known.area.union(self.area);
            known.gain = known.gain.saturating_add(self.gain);
        };
        *all.entry(self.district()).and_modify(join).or_insert(self)
    }
}

type ByDistrict = BTreeMap<District, MapOpening>;

/// Who was walking, a moment ago.
#[derive(Default)]
struct WalkerCensus {
    classes: BTreeSet<MoveClass>,
    walkers: u32,
    /// The tick from which it no longer holds.
    until: u32,
}

impl WalkerCensus {
    fn take(walkers: &mut Walkers, zones: &Zones) -> Self {
        let total = Mutex::new(Self::default());
        walkers.visit(zones, Select::Chunks, |chunk, legs, _, _| {
            let (mut classes, mut count) = (Vec::new(), 0);
            for (due, motion) in chunk.columns.move_due.iter().zip(&*legs.motions) {
                if due.0 != Due::NEVER {
                    count += 1;
                    if !classes.contains(&motion.class) {
                        classes.push(motion.class);
                    }
                }
            }
            let mut total = lock(&total);
            total.classes.extend(classes);
            total.walkers += count;
        });
        let mut census = std::mem::take(&mut *lock(&total));
        let ticks = census.walkers / WALKERS_PER_CENSUS_TICK;
        census.until = walkers.passes.clock.tick().saturating_add(ticks);
        census
    }
}

#[derive(Resource, Default)]
pub(crate) struct Shortcuts {
    census: WalkerCensus,
    small_gains: ByDistrict,
    /// By [`Tier`].
    rounds: [ShortcutRound; Tier::ALL.len()],
}

impl Shortcuts {
    fn note(&mut self, opening: MapOpening) {
        let [near, great, thorough] = &mut self.rounds;
        if opening.gain >= GREAT_GAIN {
            opening.add_to(&mut great.coming);
            opening.add_to(&mut thorough.coming);
            let is_small = opening.area.min.distance(opening.area.max) < 1 << DISTRICT_SHIFT;
            if is_small && near.coming.len() < MOST_NEAR {
                opening.add_to(&mut near.coming);
            }
        } else if opening.gain > 0 {
            let sum = opening.add_to(&mut self.small_gains);
            if sum.gain >= LEAST_GAIN {
                self.small_gains.remove(&sum.district());
                sum.add_to(&mut thorough.coming);
            }
        }
    }

    fn forget_map(&mut self, map: MapId) {
        self.small_gains.retain(|_, opening| opening.map != map);
        for round in &mut self.rounds {
            round.coming.retain(|_, opening| opening.map != map);
            round.openings.retain(|opening| opening.map != map);
        }
    }
}

/// Finds the openings among the edits, and is the last to read their log.
pub(super) fn note_openings(
    mut shortcuts: ResMut<Shortcuts>,
    mut walkers: Walkers,
    mut zones: ResMut<Zones>,
) {
    if zones.log.is_empty() {
        return;
    }
    let log = std::mem::take(&mut zones.log);
    for &map in &log.replaced {
        shortcuts.forget_map(map);
    }
    if log.eased.is_empty() && log.passages.is_empty() && log.replaced.is_empty() {
        return;
    }
    let _span = tracing::info_span!("openings").entered();
    if shortcuts.census.until <= walkers.passes.clock.tick() {
        shortcuts.census = WalkerCensus::take(&mut walkers, &zones);
    }
    for opening in judge::openings(&log, zones.atlas(), &shortcuts.census.classes) {
        shortcuts.note(opening);
    }
}

pub(super) fn look_for_shortcuts(
    mut shortcuts: ResMut<Shortcuts>,
    mut walkers: Walkers,
    (zones, lists): (Res<Zones>, Res<GoalLists>),
    mut cache: ResMut<FieldCache>,
    mut counters: ResMut<Counters>,
) {
    let Shortcuts { census, rounds, .. } = &mut *shortcuts;
    if census.until <= walkers.passes.clock.tick() && rounds.iter().all(ShortcutRound::is_at_rest) {
        *census = WalkerCensus::default();
        return;
    }
    let _span = tracing::info_span!("shortcuts").entered();
    let mut batches = Batches {
        walkers: &mut walkers,
        zones: &zones,
        lists: &lists,
        cache: &mut cache,
        budget: FieldBudget::FOR_WALKERS,
        gainers: 0,
    };
    for (round, tier) in rounds.iter_mut().zip(Tier::ALL) {
        counters.add(
            "shortcut_work",
            round.work(tier, census.walkers, &mut batches),
        );
    }
    counters.add("shortcuts", batches.gainers);
}
