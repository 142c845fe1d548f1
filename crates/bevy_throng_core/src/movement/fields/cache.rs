//! The fields that are kept. Which exist, and how far each has spread, decides in which tick a route
//! arrives, and so is part of the model. Their costs follow from that and the maps.

use crate::{
    diagnostics::Counters,
    tick::{TickClock, elapsed, parallel},
    zone::Zones,
};
use bevy_ecs::prelude::*;
use throng_nav::{Area, Cell, GoalField, MapId, Maps};

const MOST_FIELDS: usize = 64;
pub(super) const MOST_BYTES: usize = 128 << 20;
/// How long a field is kept after its last readers should have arrived.
pub(super) const KEPT_SECONDS: u32 = 30;
/// What the fields may change between them after one intake's edits. One that would change more
/// starts again, and spreads by budget once it is needed.
const CELLS_MENDED: u64 = 48_000;
/// A field that the game reads is needed whole and at once, so it is mended while that is the less work.
const MENDED_SHARE_OF_READ: u64 = 4;

pub(crate) struct KeptField {
    pub(crate) field: GoalField,
    /// The lowest cell that was asked for, which a field to the closest cells does not hold.
    pub(super) aim: Cell,
    /// The tag of the march to whose places it leads, or 0.
    pub(super) march: u16,
    pub(super) is_read_by_game: bool,
    /// Ticks.
    pub(super) used: u32,
    pub(super) expires: u32,
}

impl KeptField {
    pub(super) fn new(field: GoalField) -> Self {
        Self {
            aim: field.goal().cells().first().copied().unwrap_or_default(),
            field,
            march: 0,
            is_read_by_game: false,
            used: 0,
            expires: 0,
        }
    }

    /// Notes that it has been used, and keeps it for so many ticks at least.
    pub(crate) fn renew(&mut self, clock: &TickClock, ticks: u32) {
        self.used = clock.tick();
        self.expires = self.expires.max(self.used.saturating_add(ticks));
    }
}

#[derive(Resource, Default)]
pub(crate) struct FieldCache {
    /// The one that was used last comes last.
    pub(super) kept: Vec<KeptField>,
    /// Yet to be counted.
    made: u64,
    pub(crate) cells_spread: u64,
    pub(super) routes_read: u64,
}

impl FieldCache {
    pub(super) fn position(&self, wanted: &GoalField) -> Option<usize> {
        self.kept.iter().position(|KeptField { field, .. }| {
            (field.map(), field.class()) == (wanted.map(), wanted.class())
                && field.goal() == wanted.goal()
        })
    }

    /// The kept field that has the goal and the class of `wanted`.
    pub(crate) fn get(&self, wanted: &GoalField) -> Option<&GoalField> {
        Some(&self.kept[self.position(wanted)?].field)
    }

    /// Takes that field out, or begins it.
    pub(crate) fn take(&mut self, wanted: GoalField) -> KeptField {
        let Some(position) = self.position(&wanted) else {
            self.made += 1;
            return KeptField::new(wanted);
        };
        self.kept.remove(position)
    }

    /// Keeps a field that has just been used, unless those in use leave no room. Returns whether it has.
    pub(crate) fn put(&mut self, kept: KeptField) -> bool {
        let (tick, must_stay) = (kept.used, kept.is_read_by_game);
        self.kept.push(kept);
        let stays = self.trim(tick) || must_stay;
        self.kept.truncate(self.kept.len() - usize::from(!stays));
        stays
    }

    pub(super) fn bytes(&self) -> usize {
        self.kept.iter().map(|kept| kept.field.memory()).sum()
    }

    /// Drops those that were used longest ago, but none that is in use. Returns whether the rest fit.
    fn trim(&mut self, tick: u32) -> bool {
        let (mut count, mut bytes) = (self.kept.len(), self.bytes());
        let fit = |count, bytes| count <= MOST_FIELDS && bytes <= MOST_BYTES;
        self.kept.retain(|kept| {
            let goes = !fit(count, bytes) && elapsed(kept.used, tick) > 1;
            if goes {
                (count, bytes) = (count - 1, bytes - kept.field.memory());
            }
            !goes
        });
        fit(count, bytes)
    }
}

/// How many cells a mend looks at for an edit, whatever that has changed.
fn cells_around(Area { min, max }: Area) -> u64 {
    (u64::from(max.x.abs_diff(min.x)) + 3) * (u64::from(max.y.abs_diff(min.y)) + 3)
}

pub(crate) fn mend(
    mut cache: ResMut<FieldCache>,
    zones: Res<Zones>,
    mut counters: ResMut<Counters>,
) {
    let (log, atlas) = (&zones.log, zones.atlas());
    if cache.kept.is_empty() || log.is_empty() {
        return;
    }
    let _span = tracing::info_span!("mend_fields").entered();
    let kept = &mut cache.kept;
    kept.retain(|kept| atlas.grid(kept.field.map()).is_some());
    let is_concerned = |KeptField { field, .. }: &&mut KeptField| {
        let mut maps = (log.areas.iter().map(|(map, _)| map)).chain(&log.renewed);
        field.horizon() > 0 && (field.goal().map().is_some() || maps.any(|&map| map == field.map()))
    };
    let concerned = Vec::from_iter(kept.iter_mut().filter(is_concerned));
    let share = CELLS_MENDED / concerned.len().max(1) as u64;
    let mended = parallel::map(concerned, |kept| {
        let field = &mut kept.field;
        log.renewed.iter().for_each(|&map| field.forget_map(map));
        let most = match kept.is_read_by_game {
            true => share.max(field.cells() / MENDED_SHARE_OF_READ),
            false => share,
        };
        let is_in_reach =
            |&&(map, _): &&(MapId, Area)| map == field.map() || field.goal().map().is_some();
        let edited = log
            .areas
            .iter()
            .filter(is_in_reach)
            .map(|&(_, area)| cells_around(area));
        let Some(most) = most.checked_sub(edited.sum()) else {
            field.clear();
            return 0;
        };
        field.mend(atlas, &log.areas, most).unwrap_or(most)
    });
    counters.add("field_cells_mended", mended.sum());
}

/// Drops the fields that nobody needs any more, and counts the tick's work.
pub(crate) fn tidy(
    mut cache: ResMut<FieldCache>,
    clock: Res<TickClock>,
    mut counters: ResMut<Counters>,
) {
    if cache.kept.is_empty() && cache.made == 0 && counters.get("fields_kept") == 0 {
        return;
    }
    cache.kept.retain(|kept| kept.expires > clock.tick());
    cache.trim(clock.tick());
    counters.set("fields_kept", cache.kept.len() as u64);
    counters.add("fields", std::mem::take(&mut cache.made));
    counters.add("field_cells", std::mem::take(&mut cache.cells_spread));
    counters.add("field_routes", std::mem::take(&mut cache.routes_read));
}
