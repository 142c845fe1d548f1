//! The one pass that serves both cadences. Most mobs leave it after a look at their own eight
//! bytes and at the presence grid.

use super::{
    Mob, MobSettings, Servant,
    component::{MobState, MobTarget, Mood},
    decisions::Decision,
    loot::LootIndex,
    species::{SpeciesTable, Traits},
    think::{Living, MobTurn, Surroundings},
    wakefulness::Wakefulness,
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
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
    /// Calm mobs that look out for enemies or loot.
    watchers: Vec<usize>,
}

type MobData = (
    &'static mut MobState,
    &'static MobTarget,
    &'static Faction,
    Option<&'static Servant>,
);

pub(super) fn think(
    mut mobs: Thinkers<Mob, MobData>,
    (living, frozen): (Living, Query<(), With<Disabled>>),
    (nearby, enmity): (Nearby, Res<Enmity>),
    (zones, species_table, settings): (Res<Zones>, Res<SpeciesTable>, Res<MobSettings>),
    (wakefulness, loot, clock): (Res<Wakefulness>, Res<LootIndex>, Res<TickClock>),
    mut counters: ResMut<Counters>,
) {
    let _span = tracing::info_span!("mobs").entered();
    let (now, tick_rate) = (clock.tick(), clock.rate());
    let (lazy_phase, hard_period) = (now % tick_rate, (tick_rate + 5).max(10) / 10);
    let world = Surroundings {
        living: &living,
        frozen: &frozen,
        nearby: &nearby,
        zones: &zones,
        settings: &settings,
        enmity: &enmity,
        loot: &loot,
        tick_rate,
    };
    let is_hard = |position: &Position, servant: Option<&Servant>| {
        matches!(servant, Some(Servant::Summon(_))) || wakefulness.is_awake(position.spot())
    };
    let pick = |batch: Batch<Mob, MobData>, scratch: &mut MobScratch, rows: &mut Vec<usize>| {
        let (&(_, _, factions, servants), watchers) = (batch.data, &mut scratch.watchers);
        rows.resize(batch.brains.len(), 0);
        watchers.resize(batch.brains.len(), 0);
        // Which mob does what cannot be predicted, so the rows are sorted without a branch.
        let (mut stirred, mut watching, mut thinks, mut hard_thinks) = (0, 0, 0, 0);
        for (row, (mob, position)) in batch.brains.iter().zip(batch.positions).enumerate() {
            let servant = servants.map(|servants| &servants[row]);
            let (is_hard, phase) = (is_hard(position, servant), u32::from(mob.phase));
            let is_due = match is_hard {
                true => hard_period == 1 || (now + phase) % hard_period == 0,
                false => phase == lazy_phase,
            };
            let is_due = is_due & (mob.mood != Mood::Unborn);
            let is_done_strolling = (mob.mood == Mood::Strolling) & batch.stands(row);
            let is_stirred = (mob.mood == Mood::Busy) | (mob.wake <= now) | is_done_strolling;
            let watches = species_table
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
            let Some(Traits { species, .. }) = species_table.get(batch.brains[row].species) else {
                continue;
            };
            let position = &batch.positions[row];
            let view = Area::around(position.cell(), species.view_range);
            let is_stirred = species.looter && loot.any_near(position.spot().map, view)
                || species.aggressive
                    && world.may_see_enemy(position, species.view_range, factions[row]);
            scratch.scans_skipped += u64::from(species.aggressive & !is_stirred);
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
                turn.think(is_hard(position, servant));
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
