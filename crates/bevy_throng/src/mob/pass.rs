//! The one pass that serves both cadences. Most mobs leave it after a look at their own eight
//! bytes and at the presence grid.

use super::{
    Mob, MobSettings, Servant,
    brain::{Brain, Living, Surroundings},
    component::{Mood, Quarry, Temper},
    decisions::Decided,
    loot::LootIndex,
    species::{Bestiary, Traits},
    wakefulness::Wakefulness,
};
use crate::{
    Position,
    action::ledger::{ActorColumns, ActorData, Select, Stage, untracked},
    diagnostics::Counters,
    movement::Motion,
    spatial::{Dead, Faction, Nearby},
    tick::{
        due::Due,
        parallel::{PerThread, impl_columns},
        prefetch::{prefetch, prefetch_ends, staggered},
    },
    zone::Zones,
};
use bevy_ecs::prelude::*;
use throng_nav::Area;

#[derive(Default)]
pub(super) struct Scratch {
    pub(super) decided: Vec<Decided>,
    pub(super) scans: u64,
    pub(super) scans_skipped: u64,
    thinks: [u64; 2],
    /// The rows that need a whole think.
    rows: Vec<usize>,
    /// Calm mobs that look out for enemies or loot.
    watchers: Vec<usize>,
}

#[derive(Resource, Default)]
pub(super) struct Passes(pub(super) PerThread<Scratch>);

struct MobColumns<'a> {
    mobs: &'a mut [Mob],
    tempers: &'a mut [Temper],
    quarries: &'a [Quarry],
    positions: &'a [Position],
    motions: &'a [Motion],
    factions: &'a [Faction],
    servants: Option<&'a [Servant]>,
}
impl_columns!(MobColumns {
    mobs,
    tempers,
    quarries,
    positions,
    motions,
    factions,
    servants
});

type MobData = (
    &'static mut Mob,
    &'static mut Temper,
    &'static Quarry,
    &'static Position,
    &'static Motion,
    &'static Faction,
    Option<&'static Servant>,
);

pub(super) fn think(
    mut stage: Stage,
    mut mobs: Query<(ActorData, MobData), Without<Dead>>,
    living: Living,
    nearby: Nearby,
    (zones, bestiary, settings): (Res<Zones>, Res<Bestiary>, Res<MobSettings>),
    (wakefulness, loot): (Res<Wakefulness>, Res<LootIndex>),
    mut passes: ResMut<Passes>,
    mut counters: ResMut<Counters>,
) {
    let _span = tracing::info_span!("mobs").entered();
    let (now, tick_rate) = (stage.clock.tick(), stage.clock.rate());
    let (lazy_phase, hard_period) = (now % tick_rate, (tick_rate + 5).max(10) / 10);
    let attack = stage.kinds.find("attack");
    let world = Surroundings {
        living: &living,
        nearby: &nearby,
        zones: &zones,
        settings: &settings,
        loot: &loot,
        attack,
        tick_rate,
    };
    let tables = mobs.contiguous_iter_mut().into_iter().flatten();
    let tables = tables.map(
        |(actors, (mobs, tempers, quarries, positions, motions, factions, servants))| {
            let (mobs, tempers) = (untracked(mobs), untracked(tempers));
            (
                ActorColumns::new(actors),
                MobColumns {
                    mobs,
                    tempers,
                    quarries,
                    positions,
                    motions,
                    factions,
                    servants,
                },
            )
        },
    );
    stage.visit(
        tables,
        Select::Chunks,
        &mut passes.0,
        |chunk, own, _, scratch| {
            let mut rows = std::mem::take(&mut scratch.rows);
            let watchers = &mut scratch.watchers;
            rows.resize(own.mobs.len(), 0);
            watchers.resize(own.mobs.len(), 0);
            let is_hard = |row: usize| {
                let is_summon = own
                    .servants
                    .is_some_and(|servants| matches!(servants[row], Servant::Summon(_)));
                is_summon || wakefulness.is_awake(own.positions[row].spot)
            };
            // Which mob does what cannot be predicted, so the rows are sorted without a branch.
            let (mut stirred, mut watching, mut thinks, mut hard_thinks) = (0, 0, 0, 0);
            for (row, (mob, due)) in own.mobs.iter().zip(&*chunk.columns.move_due).enumerate() {
                let (is_hard, phase) = (is_hard(row), u32::from(mob.phase));
                let is_due = match is_hard {
                    true => hard_period == 1 || (now + phase) % hard_period == 0,
                    false => phase == lazy_phase,
                };
                let is_due = is_due & (mob.mood != Mood::Unborn);
                let is_done_strolling = (mob.mood == Mood::Strolling) & (due.0 == Due::NEVER);
                let is_stirred = (mob.mood == Mood::Busy) | (mob.wake <= now) | is_done_strolling;
                let watches = bestiary
                    .get(mob.species)
                    .is_some_and(|traits| traits.species.aggressive | traits.species.looter);
                (rows[stirred], watchers[watching]) = (row, row);
                stirred += usize::from(is_due & is_stirred);
                watching += usize::from(is_due & is_hard & watches & !is_stirred);
                thinks += u64::from(is_due);
                hard_thinks += u64::from(is_due & is_hard);
            }
            scratch.thinks[0] += thinks - hard_thinks;
            scratch.thinks[1] += hard_thinks;
            rows.truncate(stirred);
            for &row in &watchers[..watching] {
                let Some(Traits { species, .. }) = bestiary.get(own.mobs[row].species) else {
                    continue;
                };
                let (map, cell) = (own.positions[row].spot.map, own.positions[row].cell());
                let view = Area::around(cell, species.view_range);
                let is_stirred = species.looter && loot.any_near(map, view)
                    || species.aggressive && world.may_see_enemy(map, view, own.factions[row]);
                scratch.scans_skipped += u64::from(species.aggressive & !is_stirred);
                rows.extend(is_stirred.then_some(row));
            }
            for [first, second, last] in staggered(&rows) {
                if let Some(row) = first {
                    chunk.prefetch_agent(row);
                    prefetch_ends(&own.tempers[row]);
                    prefetch(&own.quarries[row]);
                    prefetch(&own.motions[row]);
                }
                second.inspect(|&row| chunk.prefetch_first_intent(row));
                let Some(row) = last else { continue };
                let (mob, position) = (&mut own.mobs[row], &own.positions[row]);
                let (Some(traits), Some(view)) = (
                    bestiary.get(mob.species),
                    zones.view(position.spot.map, own.motions[row].class),
                ) else {
                    continue;
                };
                let brain = Brain {
                    actor: &mut chunk.actor(row),
                    mob,
                    temper: &mut own.tempers[row],
                    target: own.quarries[row].0,
                    position,
                    faction: own.factions[row],
                    servant: own.servants.map(|servants| servants[row]),
                    traits,
                    view,
                    world: &world,
                    scratch,
                };
                brain.think(is_hard(row));
            }
            scratch.rows = rows;
        },
    );
    for scratch in passes.0.iter_mut() {
        let [lazy, hard] = std::mem::take(&mut scratch.thinks);
        counters.add("lazy_thinks", lazy);
        counters.add("hard_thinks", hard);
        counters.add("scans", std::mem::take(&mut scratch.scans));
        counters.add("scans_skipped", std::mem::take(&mut scratch.scans_skipped));
    }
}
