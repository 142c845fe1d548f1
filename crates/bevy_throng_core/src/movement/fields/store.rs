//! The store of the fields that are kept.

use super::{FieldCache, KeptField, cache::MOST_BYTES, record_v1::FieldRecord};
use crate::{
    state::{Apply, Capture, Incoming, LoadError, Restore, Store, ensure},
    tick::Turn,
    zone::Zones,
};
use bevy_ecs::prelude::*;
use throng_nav::{Goal, GoalField, Maps};

/// A few bytes of a save can ask for a field of any size. Beyond this they start empty.
const MOST_BYTES_LOADED: usize = 8 * MOST_BYTES;

pub(crate) struct FieldStore;

impl Store for FieldStore {
    const IS_STORED_BY_POSITION: bool = true;
    const TURN: Turn = Turn::MOVEMENT.then("fields");
    type Record = Vec<FieldRecord>;

    fn name() -> String {
        "fields".into()
    }

    fn capture(capture: &mut Capture) -> Self::Record {
        let kept = capture.world.resource::<FieldCache>().kept.iter();
        let records = kept.filter(|_| capture.is_whole()).map(|kept| {
            let (field, goal) = (&kept.field, kept.field.goal());
            FieldRecord {
                map: field.map(),
                cells: goal.cells().to_vec(),
                range: goal.range(),
                needs_sight: goal.needs_sight(),
                takes_portals: goal.map().is_some(),
                class: field.class().with_side(1),
                side: field.class().side(),
                horizon: field.horizon(),
                aim: kept.aim,
                march: kept.march,
                is_read_by_game: kept.is_read_by_game,
                used: kept.used,
                expires: kept.expires,
            }
        });
        records.collect()
    }

    fn prepare(record: Self::Record, _: &Incoming) -> Result<Apply, LoadError> {
        Ok(Box::new(|restore| {
            if restore.is_whole() {
                // After the portals.
                restore.finally(|restore| apply(restore, record));
            }
        }))
    }

    fn bytes(world: &World) -> usize {
        world.resource::<FieldCache>().bytes()
    }

    fn check(world: &mut World) -> Result<(), String> {
        let zones = world.resource::<Zones>();
        for KeptField { field, .. } in &world.resource::<FieldCache>().kept {
            ensure!(
                zones.atlas().grid(field.map()).is_some(),
                "a field leads to a zone that is gone"
            );
        }
        Ok(())
    }
}

fn apply(restore: &mut Restore, mut record: Vec<FieldRecord>) {
    let mut zones = restore.world.resource_mut::<Zones>();
    // Putting the maps back was no edit of them.
    zones.log = Default::default();
    let (atlas, mut bytes) = (zones.atlas(), 0);
    record.retain(|saved| atlas.grid(saved.map).is_some());
    let kept = record.into_iter().map(|saved| {
        let mut goal = Goal::nearest_of(saved.cells).within(saved.range);
        if saved.needs_sight {
            goal = goal.in_sight();
        }
        if saved.takes_portals {
            goal = goal.on_map(saved.map);
        }
        let mut field = GoalField::new(saved.map, &goal, saved.class.with_side(saved.side));
        if bytes < MOST_BYTES_LOADED {
            field.spread_to(atlas, saved.horizon);
            bytes += field.memory();
        }
        KeptField {
            field,
            aim: saved.aim,
            march: saved.march,
            is_read_by_game: saved.is_read_by_game,
            used: saved.used,
            expires: saved.expires,
        }
    });
    let kept = kept.collect();
    restore.world.resource_mut::<FieldCache>().kept = kept;
}
