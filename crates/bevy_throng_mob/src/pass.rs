//! The one pass that serves both cadences. Most mobs leave it after a look at their own eight
//! bytes and at the presence grid.

use super::{
    Mob, MobSettings, Servant,
    component::{MobState, MobTarget, Mood},
    decisions::Decision,
    loot::LootIndex,
    species::{Lookout, SpeciesTable},
    think::{Living, MobTurn, Surroundings},
    wakefulness::Wakefulness,
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_throng_ability::sense::Senses;
use bevy_throng_core::{
    Position, TickClock,
    brain::{Batch, Brain, Thinkers},
    diagnostics::Counters,
    nav::Area,
    spatial::{Enmity, Faction, Nearby},
    zone::Zones,
};

impl Brain for Mob {
    const NAME: &'static str = "mob";
    const PRIORITY: i8 = -5;
    /// It keeps watch, and so can share an agent with a mind.
    const SLEEPS: bool = false;
    type Decision = Decision;
    type Scratch = MobScratch;
}

#[derive(Default)]
pub struct MobScratch {
    pub(super) scans: u64,
    pub(super) scans_skipped: u64,
    thinks: [u64; 2],
    /// Room for the rows of those who have something to do, and of calm ones that look out.
    rows: [Vec<u32>; 2],
}

type MobData = (
    &'static mut MobState,
    &'static MobTarget,
    &'static Faction,
    Option<&'static Servant>,
);

/// When mobs are due.
#[derive(Clone, Copy)]
struct Cadence {
    now: u32,
    lazy_phase: u32,
    hard_period: u32,
}

#[inline(always)]
fn is_hard(wakefulness: &Wakefulness, position: &Position, servant: Option<&Servant>) -> bool {
    matches!(servant, Some(Servant::Summon(_))) || wakefulness.is_awake(position.spot())
}

/// Counts the thinks of a batch, and lists who is stirred and who looks out. Returns the lengths of the lists.
// On its own, so that the loop over every mob keeps what it needs in registers.
#[inline(never)]
fn sort_rows(
    batch: &Batch<Mob, MobData>,
    Cadence {
        now,
        lazy_phase,
        hard_period,
    }: Cadence,
    wakefulness: &Wakefulness,
    lookouts: &[Lookout],
    scratch: &mut MobScratch,
) -> (usize, usize) {
    let [stirred_rows, watchers] = scratch.rows.each_mut().map(|rows| {
        rows.resize(rows.len().max(batch.brains.len()), 0);
        &mut rows[..batch.brains.len()]
    });
    let servants = batch.data.3.unwrap_or_default();
    // Which mob does what cannot be predicted, so the rows are sorted without a branch.
    let (mut stirred, mut watching, mut thinks, mut hard_thinks) = (0, 0, 0, 0);
    for (row, (mob, position)) in batch.brains.iter().zip(batch.positions).enumerate() {
        let (is_hard, phase) = (
            is_hard(wakefulness, position, servants.get(row)),
            u32::from(mob.phase),
        );
        let is_due = match is_hard {
            true => hard_period == 1 || (now + phase) % hard_period == 0,
            false => phase == lazy_phase,
        };
        let is_due = is_due & (mob.mood != Mood::Unborn);
        let is_done_strolling = (mob.mood == Mood::Strolling) & batch.stands(row);
        let is_stirred = (mob.mood == Mood::Busy) | (mob.wake <= now) | is_done_strolling;
        let lookout = lookouts.get(mob.species.index());
        let watches = lookout.is_some_and(|own| own.for_enemies | own.for_loot);
        (stirred_rows[stirred], watchers[watching]) = (row as u32, row as u32);
        stirred += usize::from(is_due & is_stirred);
        watching += usize::from(is_due & is_hard & watches & !is_stirred);
        thinks += u64::from(is_due);
        hard_thinks += u64::from(is_due & is_hard);
    }
    scratch.thinks[0] += thinks - hard_thinks;
    scratch.thinks[1] += hard_thinks;
    (stirred, watching)
}

pub(super) fn think(
    mut mobs: Thinkers<Mob, MobData>,
    (living, frozen): (Living, Query<(), With<Disabled>>),
    (nearby, senses, enmity): (Nearby, Senses, Res<Enmity>),
    (zones, species_table, settings): (Res<Zones>, Res<SpeciesTable>, Res<MobSettings>),
    (wakefulness, loot, clock): (Res<Wakefulness>, Res<LootIndex>, Res<TickClock>),
    (mut counters, mut lookouts): (ResMut<Counters>, Local<Vec<Lookout>>),
) {
    let _span = tracing::info_span!("mobs").entered();
    let (now, tick_rate) = (clock.tick(), clock.rate());
    let cadence = Cadence {
        now,
        lazy_phase: now % tick_rate,
        hard_period: (tick_rate + 5).max(10) / 10,
    };
    if species_table.is_changed() {
        *lookouts = species_table.lookouts().collect();
    }
    let lookouts = &lookouts[..];
    let world = Surroundings {
        living: &living,
        frozen: &frozen,
        nearby: &nearby,
        senses: &senses,
        zones: &zones,
        settings: &settings,
        enmity: &enmity,
        loot: &loot,
        tick_rate,
    };
    let pick = |batch: Batch<Mob, MobData>, scratch: &mut MobScratch, rows: &mut Vec<usize>| {
        let (stirred, watching) = sort_rows(&batch, cadence, &wakefulness, lookouts, scratch);
        let (&(_, _, factions, _), [stirred_rows, watchers]) = (batch.data, &scratch.rows);
        rows.extend(stirred_rows[..stirred].iter().map(|&row| row as usize));
        for row in watchers[..watching].iter().map(|&row| row as usize) {
            let (lookout, position) = (
                lookouts[batch.brains[row].species.index()],
                &batch.positions[row],
            );
            let view = Area::around(position.cell(), lookout.range);
            let is_stirred = lookout.for_loot && loot.any_near(position.spot().map, view)
                || lookout.for_enemies
                    && world.may_see_enemy(position, lookout.range, factions[row]);
            scratch.scans_skipped += u64::from(lookout.for_enemies & !is_stirred);
            rows.extend(is_stirred.then_some(row));
        }
    };
    mobs.think_picked(
        pick,
        |agent, mob, (state, mob_target, &faction, servant)| {
            let position = agent.position;
            let view = zones.view(position.spot().map, agent.motion.class());
            if let Some((traits, view)) = species_table.get(mob.species).zip(view) {
                let turn = MobTurn {
                    agent,
                    mob,
                    state,
                    target: mob_target.0,
                    position,
                    faction,
                    servant: servant.copied(),
                    traits,
                    view,
                    world: &world,
                };
                turn.think(is_hard(&wakefulness, position, servant));
            }
        },
    );
    for scratch in mobs.scratches() {
        let [lazy, hard] = std::mem::take(&mut scratch.thinks);
        counters.add("lazy_thinks", lazy);
        counters.add("hard_thinks", hard);
        counters.add("scans", std::mem::take(&mut scratch.scans));
        counters.add("scans_skipped", std::mem::take(&mut scratch.scans_skipped));
    }
}
