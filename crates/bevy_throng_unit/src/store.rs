//! The store of units.

use crate::{
    Unit, UnitOrder,
    component::{Duty, UnitState},
    trail::Trail,
};
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use bevy_throng_core::{
    brain::Turn,
    nav::Cell,
    state::{
        Apply, Capture, EntityRef, Incoming, LoadError, Restore, Rows, Store, component_bytes,
    },
};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Version 1.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Record {
    /// In order of first use.
    trails: Vec<Trail>,
    units: Rows<UnitRecord>,
}

#[derive(Serialize, Deserialize)]
struct UnitRecord {
    duties: Vec<DutyRecord>,
    foe: Option<EntityRef>,
    state: UnitState,
}

#[derive(Serialize, Deserialize)]
struct DutyRecord {
    order: OrderRecord,
    is_way_back: bool,
    is_cut_off: bool,
    trail: Option<u32>,
}

#[derive(Serialize, Deserialize)]
enum OrderRecord {
    Move(Cell),
    AttackMove(Cell),
    Patrol(Cell),
    Hold,
    Guard(EntityRef),
    Attack(EntityRef),
    Flee,
    Storm(Cell),
    Stop,
}

macro_rules! convert_order {
    ($order:expr, $from:ident, $to:ident, $world:expr) => {
        match $order {
            $from::Move(cell) => $to::Move(cell),
            $from::AttackMove(cell) => $to::AttackMove(cell),
            $from::Patrol(cell) => $to::Patrol(cell),
            $from::Hold => $to::Hold,
            $from::Guard(ward) => $to::Guard($world.entity(ward)),
            $from::Attack(target) => $to::Attack($world.entity(target)),
            $from::Flee => $to::Flee,
            $from::Storm(cell) => $to::Storm(cell),
            $from::Stop => $to::Stop,
        }
    };
}

pub(crate) struct UnitStore;

impl Store for UnitStore {
    const IS_STORED_BY_POSITION: bool = true;
    const IS_HASHED_IN_STRETCHES: bool = true;
    const TURN: Turn = crate::TURN;
    type Record = Record;

    fn name() -> String {
        "units".into()
    }

    fn capture(capture: &mut Capture) -> Record {
        let (mut trails, mut numbers) = (Vec::new(), HashMap::new());
        let mut number = |trail: &Arc<Trail>| {
            *numbers.entry(Arc::as_ptr(trail)).or_insert_with(|| {
                trails.push(Trail::clone(trail));
                trails.len() as u32 - 1
            })
        };
        let units = capture.rows(|capture, _, unit: &Unit| {
            let duties = unit.duties.iter().map(|duty| DutyRecord {
                order: convert_order!(duty.order, UnitOrder, OrderRecord, capture),
                is_way_back: duty.is_way_back,
                is_cut_off: duty.is_cut_off,
                trail: duty.trail.as_ref().map(&mut number),
            });
            UnitRecord {
                duties: duties.collect(),
                foe: unit.foe.map(|foe| capture.entity(foe)),
                state: unit.state,
            }
        });
        Record { trails, units }
    }

    fn prepare(record: Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        incoming.expect_members(&record.units)?;
        Ok(Box::new(|restore| {
            let trails = Vec::from_iter(record.trails.into_iter().map(Arc::new));
            restore.attach(record.units, |restore, unit| revive(unit, &trails, restore));
        }))
    }

    fn bytes(world: &World) -> usize {
        component_bytes::<Unit>(world, |unit| {
            usize::from(unit.duties.spilled()) * unit.duties.capacity() * size_of::<Duty>()
        })
    }
}

fn revive(
    UnitRecord {
        duties,
        foe,
        mut state,
    }: UnitRecord,
    trails: &[Arc<Trail>],
    restore: &Restore,
) -> Unit {
    let duties = duties.into_iter().map(|duty| Duty {
        order: convert_order!(duty.order, OrderRecord, UnitOrder, restore),
        is_way_back: duty.is_way_back,
        is_cut_off: duty.is_cut_off,
        trail: duty
            .trail
            .and_then(|number| trails.get(number as usize).cloned()),
    });
    state.calm_at = restore.future(state.calm_at);
    if state.set_out != 0 {
        state.set_out = restore.past(state.set_out);
    }
    Unit {
        duties: duties.collect(),
        foe: foe.map(|foe| restore.entity(foe)),
        state,
    }
}
